//===- Debugging.cpp - Prints and assertions ------------------------------===//

#include "tilewright/conversion/tile_to_threads/internal/Lowerings.h"

using namespace mlir;

namespace tilewright::gpu {

/// Turns `element` into an argument of `printf`, and returns its conversion.
static std::string prepare(ThreadBuilder &b, tile::PrintOp op, Value &element) {
  Type type = element.getType(), i64 = b.getI64Type();
  int64_t bytes = b.getBytes(type);
  bool isHex = op.getHex() || isa<LLVM::LLVMPointerType>(type);
  if (isa<FloatType>(type) && !isHex) {
    if (!type.isF64())
      element = arith::ExtFOp::create(b, b.getF64Type(), element);
    return "%f";
  }
  element =
      b.bitcast(b.toVector(b.toWords(element)), b.getIntegerType(8 * bytes));
  bool isSigned = !isHex && !op.getIsUnsigned();
  element = isSigned || bytes == 8 ? b.toI64(element)
                                   : arith::ExtUIOp::create(b, i64, element);
  return isHex      ? "0x%0" + std::to_string(2 * bytes) + "llx"
         : isSigned ? "%lld"
                    : "%llu";
}

void lower(ThreadBuilder &b, tile::PrintOp op) {
  std::string prefix;
  for (char letter : op.getPrefix())
    prefix.append(letter == '%' ? 2 : 1, letter);
  Values program;
  for (unsigned axis : llvm::seq(3))
    program.push_back(b.emitter->getProgramId(axis));
  std::string start = "pid (%u, %u, %u) ";
  Value value = op.getValue();
  if (!value)
    return b.when(b.hasClear(b.device.getThreads() - 1),
                  [&] { b.emitter->print(start + prefix + "\n", program); });

  ArrayRef<int64_t> shape = getShape(value), unpadded = shape;
  if (auto sizes = op->getAttrOfType<DenseI64ArrayAttr>(unpaddedAttrName))
    unpadded = sizes;
  for (Index offset : getSubsets(b.getDistribution(value).registers)) {
    Values arguments = program;
    std::string format = start + "idx (";
    for (auto [axis, size] : llvm::enumerate(unpadded)) {
      format += (axis ? ", %" : "%") +
                std::to_string(std::to_string(size - 1).size()) + "u";
      arguments.push_back(
          b.map(LinearMap::getPacking(getBits(getAxisMask(shape, axis))),
                b.getIndex(value, offset)));
    }
    format += ") " + prefix +
              prepare(b, op, arguments.emplace_back(b.get(value, offset))) +
              "\n";
    b.when(b.owns(op, value, offset),
           [&] { b.emitter->print(format, arguments); });
  }
}

void lower(ThreadBuilder &b, tile::AssertOp op) {
  Value holds;
  for (Index offset : getSubsets(b.getOwnRegisters(op.getCondition())))
    holds = b.both(holds, b.get(op.getCondition(), offset));
  auto place = op.getLoc()->findInstanceOf<FileLineColLoc>();
  b.when(b.negate(holds), [&] {
    b.emitter->fail(op.getMessage(),
                    place ? place.getFilename().getValue() : "",
                    place ? place.getLine() : 0);
  });
}

} // namespace tilewright::gpu
