//===- Products.cpp - mma.sync and wgmma ----------------------------------===//

#include "tilewright/conversion/tile_to_threads/internal/NvidiaEmitter.h"
#include "tilewright/passes/gpu/Product.h"
#include "tilewright/passes/gpu/Swizzle.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tilewright::gpu {

constexpr int64_t maxGroupColumns = 256;

static StringRef getTypeName(Type element) {
  if (element.isFloat(8))
    return isa<Float8E4M3FNType>(element) ? "e4m3" : "e5m2";
  return element.isF32()    ? "tf32"
         : element.isF16()  ? "f16"
         : element.isBF16() ? "bf16"
                            : "s8";
}

Values NvidiaEmitter::multiply(DotOp op, const MatrixInstruction &instruction,
                               ValueRange lhs, ValueRange rhs, ValueRange acc) {
  Type element = op.getLhsTile().getElementType();
  std::string types = getTypeName(element).str();
  if (element.isF16())
    types = "f32.f32";
  else if (element.isFloat(8))
    types = llvm::formatv("f32.{0}.{1}.f32", types,
                          getTypeName(op.getRhsTile().getElementType()));
  Values arguments;
  for (ValueRange words : {lhs, rhs})
    for (Value word : words)
      arguments.push_back(element.isF16()
                              ? b.bitcast(word, VectorType::get(2, element))
                              : word);
  llvm::append_range(arguments, acc);
  return unpackStruct(
      b,
      callIntrinsic("mma.m16n8k" + Twine(instruction.k) + ".row.col." + types,
                    getStructType(llvm::to_vector(acc.getTypes())), arguments));
}

bool NvidiaEmitter::isForWarpGroup(Operation *op) const {
  auto dot = dyn_cast<DotOp>(op);
  const MatrixInstruction *instruction =
      dot ? b.device.findInstruction(dot.getInstruction()) : nullptr;
  return instruction && instruction->isForWarpGroup;
}

namespace {
/// The descriptors by which a warp group reads an operand from shared memory.
class Descriptors {
public:
  Descriptors(ThreadBuilder &b, DotOp op, const Product &product,
              Product::Side side, CanonicalSwizzle swizzle);

  /// For the matrix that starts at `offset` within the group's share.
  Value get(Index offset) {
    return b.add(first, placement(offset) * bytes >> 4);
  }

  bool isTransposed;

private:
  ThreadBuilder &b;
  LinearMap placement;
  int64_t bytes;
  Value first;
};
} // namespace

Descriptors::Descriptors(ThreadBuilder &b, DotOp op, const Product &product,
                         Product::Side side, CanonicalSwizzle swizzle)
    : isTransposed(swizzle.contiguousAxis != (side == Product::Lhs)), b(b) {
  Value buffer = op.getOperand(2 * side);
  auto type = cast<BufferType>(buffer.getType());
  placement = type.getLayout().getPlacement();
  bytes = type.getElementBytes();

  // The first two warp bits count the warps within a group.
  LinearMap groups{Indices(b.device.laneBits + 2)};
  Distribution layout = b.getDistribution(op);
  for (Index basis : ArrayRef(layout.warps).drop_front(2))
    groups.bases.push_back(placement(product.project(side, basis)) * bytes);
  Value start = LLVM::PtrToIntOp::create(
      b, b.getI32Type(), b.getSlot(buffer, op.getOperand(2 * side + 1)));
  start = b.createOrFold<arith::ShRUIOp>(b.add(start, b.mapThread(groups)),
                                         b.i32(4));
  start = b.createOrFold<arith::AndIOp>(start, b.i32(0x3fff));

  // From one column to the next, which only a transposed read crosses; from one
  // eight rows to the next; and the swizzle.
  uint64_t leading =
      type.getTile().getDimSize(1 - swizzle.contiguousAxis) * swizzle.rowBytes;
  uint64_t stride = 8 * swizzle.rowBytes;
  uint64_t mode = 8 - llvm::Log2_64(swizzle.rowBytes);
  uint64_t fields =
      (leading >> 4 & 0x3fff) << 16 | stride >> 4 << 32 | mode << 62;
  first = b.either(arith::ExtUIOp::create(b, b.getI64Type(), start),
                   b.i64(int64_t(fields)));
}

/// Passes `values` through an instruction, so that nothing that makes or uses
/// them is moved across it.
static Values pin(ThreadBuilder &b, ValueRange values,
                  const Twine &instruction) {
  InlinePtx ptx(b);
  ptx.addUpdated(values);
  return ptx.build(instruction);
}

void NvidiaEmitter::lower(DotOp op) {
  Product product(op, b.device);
  const MatrixInstruction &instruction = *product.instruction;
  Distribution layout = b.getDistribution(op);
  std::optional<Descriptors> descriptors[2];
  for (Product::Side side : {Product::Lhs, Product::Rhs}) {
    auto type = dyn_cast<BufferType>(op.getOperand(2 * side).getType());
    if (!type)
      continue;
    std::optional<CanonicalSwizzle> swizzle = CanonicalSwizzle::match(type);
    if (!swizzle) {
      op.emitOpError("has an operand in a layout that warp groups cannot read");
      b.hasFailed = true;
    }
    descriptors[side].emplace(b, op, product, side,
                              swizzle.value_or(CanonicalSwizzle{0, 32}));
  }

  Indices own = product.locate(Product::Acc, instruction.acc.registers);
  own.append(getBits(layout.registers &
                     (std::min(product.n, maxGroupColumns) - 1) & ~unite(own)));
  int64_t columns = int64_t{2} << own.size();
  Indices fragment = getCombinations(own),
          blocks = getSubsets(layout.registers & ~unite(own));
  Indices steps = getSubsets(product.getDepthSteps());

  // Registers must be ready before the fence, and stay untouched until the
  // wait.
  bool startsAtZero = matchPattern(op.getAcc(), m_PosZeroFloat()) ||
                      matchPattern(op.getAcc(), m_Zero());
  Values inputs;
  for (Index block : startsAtZero ? Indices() : blocks)
    inputs.append(b.getEach(op.getAcc(), fragment, block));
  size_t accSize = inputs.size();
  DenseMap<Index, size_t> lhsPlaces;
  Indices lhsFragment =
      getCombinations(product.locate(Product::Lhs, instruction.lhs.registers));
  for (Index block : isTile(op.getLhs()) ? blocks : Indices())
    for (Index step : steps)
      if (Index offset = product.project(Product::Lhs, block) | step;
          lhsPlaces.try_emplace(offset, inputs.size()).second)
        inputs.append(b.toWords(b.getEach(op.getLhs(), lhsFragment, offset)));
  inputs = pin(b, inputs, "wgmma.fence.sync.aligned;");

  Type element = op.getLhsTile().getElementType(),
       sumType = b.getElementType(op);
  std::string options = element.isInteger() ? "" : ", 1, 1";
  for (const std::optional<Descriptors> &operand : descriptors)
    if (operand && element.isFloat(16))
      options += operand->isTransposed ? ", 1" : ", 0";
  Values sums;
  for (auto [number, block] : llvm::enumerate(blocks)) {
    Values sum;
    if (accSize != 0)
      sum = Values(
          ArrayRef(inputs).slice(number * fragment.size(), fragment.size()));
    for (Index step : steps) {
      Index lhs = product.project(Product::Lhs, block) | step;
      Index rhs = product.project(Product::Rhs, block) |
                  product.atDepth(Product::Rhs, step);
      InlinePtx ptx(b);
      std::string result =
          sum.empty()
              ? ptx.addResults(SmallVector<Type>(fragment.size(), sumType))
              : ptx.addUpdated(sum);
      sum = ptx.build(llvm::formatv(
          "wgmma.mma_async.sync.aligned.m64n{0}k{1}.{2}.{3}.{4} {5}, {6}, {7}, "
          "{8}{9};",
          columns, instruction.k, element.isInteger() ? "s32" : "f32",
          getTypeName(element), getTypeName(op.getRhsTile().getElementType()),
          result,
          descriptors[0]
              ? ptx.add(descriptors[0]->get(lhs))
              : ptx.addList(ArrayRef(inputs).slice(lhsPlaces[lhs], 4)),
          ptx.add(descriptors[1]->get(rhs)), int{!sum.empty()}, options));
    }
    sums.append(sum);
  }
  pin(b, {}, "wgmma.commit_group.sync.aligned;");
  if (op.getIsAsync())
    pin(b, {}, "wgmma.wait_group.sync.aligned 1;");
  else
    sums = pin(b, sums, "wgmma.wait_group.sync.aligned 0;");
  for (auto [number, sum] : llvm::enumerate(sums))
    b.set(op,
          blocks[number / fragment.size()] | fragment[number % fragment.size()],
          sum);
}

void NvidiaEmitter::lower(DotWaitOp op) {
  Indices offsets = getSubsets(b.getDistribution(op).registers);
  Values sums = pin(b, b.getEach(op.getAcc(), offsets),
                    "wgmma.wait_group.sync.aligned 0;");
  for (auto [offset, sum] : llvm::zip_equal(offsets, sums))
    b.set(op, offset, sum);
}

} // namespace tilewright::gpu
