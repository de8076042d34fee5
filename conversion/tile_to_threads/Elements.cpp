//===- Elements.cpp - Elements of pure ops --------------------------------===//

#include "tilewright/conversion/tile_to_threads/internal/Lowerings.h"
#include "tilewright/passes/gpu/Rearrangement.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilewright::gpu {

bool isLazy(Operation *op) {
  return op->getNumResults() != 0 && isTile(op->getResult(0)) && isPure(op) &&
         (op->hasTrait<OpTrait::Elementwise>() || Rearrangement::get(op) ||
          isa<arith::ConstantOp, tile::HintOp, tile::IotaOp, tile::SplatOp>(
              op));
}

static Value computeConstant(ThreadBuilder &b, arith::ConstantOp op,
                             Index offset) {
  auto elements = cast<DenseElementsAttr>(op.getValue());
  if (elements.isSplat())
    return arith::ConstantOp::create(b, elements.getSplatValue<TypedAttr>());
  Type element = elements.getElementType();
  int64_t bytes = b.getBytes(element);
  std::string data;
  if (element.isInteger(1))
    llvm::append_range(data, elements.getValues<bool>());
  else
    llvm::append_range(data, elements.getRawData());
  Value table =
      b.getGlobal(LLVM::LLVMArrayType::get(b.getI8Type(), data.size()),
                  b.getStringAttr(data), /*alignment=*/8);
  Value address = b.addBytes(table, b.mul(b.getIndex(op, offset), bytes));
  return b.fromWords(b.loadWords(address, bytes), element).front();
}

static Value rearrange(ThreadBuilder &b, Operation *op, Index offset) {
  Rearrangement moves = *Rearrangement::get(op);
  Index source = moves.toSource(offset) | moves.fixed;
  LinearMap threads = b.getDistribution(op->getResult(0)).getThreadMap();
  const Index *selector = llvm::find(threads.bases, moves.selector);
  if (moves.selector == 0 || selector == threads.bases.end())
    return b.get(op->getOperand((offset & moves.selector) != 0), source);
  Values sides = b.get(op->getOperands(), source);
  return b.select(b.hasClear(1 << (selector - threads.bases.begin())), sides[0],
                  sides[1]);
}

static Value castPointer(ThreadBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (type.isInteger())
    return LLVM::PtrToIntOp::create(b, type, value);
  return LLVM::IntToPtrOp::create(b, type, value);
}

/// The vendor's quick form of `op`, if the op allows one. Otherwise null.
static Value approximate(ThreadBuilder &b, Operation *op, ValueRange operands) {
  auto fast = dyn_cast<arith::ArithFastMathInterface>(op);
  Type type = b.getElementType(op->getResult(0)), f32 = b.getF32Type();
  if (!fast || !fast.getFastMathFlagsAttr() ||
      !bitEnumContainsAll(fast.getFastMathFlagsAttr().getValue(),
                          arith::FastMathFlags::afn) ||
      !isa<FloatType>(type) || type.isF64() ||
      !llvm::all_of(operands, [&](Value x) { return x.getType() == type; }))
    return {};
  auto wide = llvm::map_to_vector(operands, [&](Value x) -> Value {
    return type == f32 ? x : arith::ExtFOp::create(b, f32, x);
  });
  Value result = b.emitter->approximate(op, wide);
  return !result || type == f32 ? result
                                : arith::TruncFOp::create(b, type, result);
}

Values computeElements(ThreadBuilder &b, Operation *op, Index offset) {
  auto cloneOnScalars = [&](Operation *) -> Values {
    Values operands = b.get(op->getOperands(), offset);
    if (Value quick = approximate(b, op, operands))
      return {quick};
    Operation *scalar = b.clone(*op);
    scalar->setOperands(operands);
    for (Value result : scalar->getResults())
      result.setType(b.getElementType(result));
    return scalar->getResults();
  };
  return TypeSwitch<Operation *, Values>(op)
      .Case([&](arith::ConstantOp op) {
        return isTile(op) ? Values{computeConstant(b, op, offset)}
                          : cloneOnScalars(op);
      })
      .Case([&](tile::IotaOp op) { return Values{b.getIndex(op, offset)}; })
      .Case<tile::HintOp, tile::SplatOp, tile::UnsplatOp>(
          [&](auto) { return b.get(op->getOperands(), offset); })
      .Case<tile::BroadcastOp, tile::ReshapeOp, tile::PermuteOp, tile::SliceOp,
            tile::ConcatOp>(
          [&](auto) { return Values{rearrange(b, op, offset)}; })
      .Case([&](tile::AddPtrOp sum) -> Values {
        Values operands = b.get(op->getOperands(), offset);
        Type pointee =
            tile::getPointeeType(getElementTypeOrSelf(sum.getType()));
        return {LLVM::GEPOp::create(
            b, operands[0].getType(),
            b.getIntegerType(8 * tile::getElementBytes(pointee)), operands[0],
            operands[1])};
      })
      .Case([&](tile::PtrCastOp op) {
        return Values{castPointer(b, b.get(op.getSource(), offset),
                                  b.getElementType(op))};
      })
      .Case([&](tile::ProgramIdOp op) {
        return Values{b.emitter->getProgramId(op.getAxis())};
      })
      .Case([&](tile::NumProgramsOp op) {
        return Values{b.emitter->getNumPrograms(op.getAxis())};
      })
      .Default(cloneOnScalars);
}

} // namespace tilewright::gpu
