//===- Mma.cpp - mma.sync and wgmma ---------------------------------------===//

#include "tilewright/analysis/gpu/Swizzle.h"
#include "tilewright/conversion/tile_to_threads/Dots.h"
#include "tilewright/targets/nvidia/internal/NvidiaEmitter.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tilewright::gpu {

constexpr int64_t maxGroupColumns = 256;

static StringRef getTypeName(Type element) {
  if (element.isFloat(8))
    return isa<Float8E4M3FNType>(element) ? "e4m3" : "e5m2";
  return element.isF64()    ? "f64"
         : element.isF32()  ? "tf32"
         : element.isF16()  ? "f16"
         : element.isBF16() ? "bf16"
                            : "s8";
}

Values NvidiaEmitter::mma(DotOp op, const MatrixInstruction &instruction,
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
    for (Value word :
         element.isF64() ? b.fromWords(words, element) : Values(words))
      arguments.push_back(element.isF16()
                              ? b.bitcast(word, VectorType::get(2, element))
                              : word);
  llvm::append_range(arguments, acc);
  return unpackStruct(
      b,
      callIntrinsic("mma.m" + Twine(instruction.m) + "n8k" +
                        Twine(instruction.k) + ".row.col." + types,
                    getStructType(llvm::to_vector(acc.getTypes())), arguments));
}

namespace {
/// The descriptors by which a warp group reads an operand from shared memory.
class Descriptors {
public:
  Descriptors(ThreadBuilder &b, DotOp op, const DotPlan &plan,
              DotPlan::Side side, CanonicalSwizzle swizzle, Value warp);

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

Descriptors::Descriptors(ThreadBuilder &b, DotOp op, const DotPlan &plan,
                         DotPlan::Side side, CanonicalSwizzle swizzle,
                         Value warp)
    : isTransposed(swizzle.contiguousAxis != (side == DotPlan::Lhs)), b(b) {
  Value buffer = op.getOperand(2 * side);
  auto type = cast<BufferType>(buffer.getType());
  placement = type.getLayout().getPlacement();
  bytes = type.getElementBytes();

  // The first two warp bits count the warps within a group.
  LinearMap groups{Indices(b.device.laneBits + 2)};
  Distribution layout = b.getDistribution(op);
  for (Index basis : ArrayRef(layout.warps).drop_front(2))
    groups.bases.push_back(placement(plan.project(side, basis)) * bytes);

  // From one column to the next, which only a transposed read crosses; from one
  // eight rows to the next; and the swizzle.
  int64_t leading =
      type.getTile().getDimSize(1 - swizzle.contiguousAxis) * swizzle.rowBytes;
  int64_t stride = 8 * swizzle.rowBytes;
  int64_t mode = 8 - llvm::Log2_64(swizzle.rowBytes);
  Value firstSlot = b.beforeLoops([&] {
    Value start = LLVM::PtrToIntOp::create(b, b.getI32Type(),
                                           b.getShared(buffer.getDefiningOp()));
    start = b.createOrFold<arith::ShRUIOp>(b.add(start, b.map(groups, warp)),
                                           b.i32(4));
    return b.add(b.both(start, b.i32(0x3fff)), (leading >> 4 & 0x3fff) << 16);
  });
  Value low = b.add(firstSlot, b.mul(b.get(op.getOperand(2 * side + 1)),
                                     type.getSlotBytes() >> 4));
  first = b.either(arith::ExtUIOp::create(b, b.getI64Type(), low),
                   b.i64(int64_t(uint64_t(stride >> 4 | mode << 30) << 32)));
}

/// Passes `values` through an instruction, so that nothing that makes or uses
/// them is moved across it.
static Values pin(ThreadBuilder &b, ValueRange values,
                  const Twine &instruction) {
  InlinePtx ptx(b);
  ptx.addUpdated(values);
  return ptx.build(instruction);
}

namespace {
/// The `wgmma`s of one dot. A *block* is the part of the result that one makes.
class Wgmma {
public:
  Wgmma(ThreadBuilder &b, DotOp op, Value warp);
  void lower();

private:
  /// Runs one group of instructions, for `steps` of each of `blocks`. `sums` is
  /// their accumulators end to end, or empty for zeros.
  Values run(ArrayRef<Index> blocks, ArrayRef<Index> steps, ValueRange sums);
  Values multiply(Index block, Index step, ValueRange lhs, ValueRange sum);

  ThreadBuilder &b;
  DotOp op;
  DotPlan plan;
  std::optional<Descriptors> descriptors[2];
  /// The register bits of a block.
  Indices own;
};
} // namespace

Wgmma::Wgmma(ThreadBuilder &b, DotOp op, Value warp)
    : b(b), op(op), plan(op, b.device) {
  for (DotPlan::Side side : {DotPlan::Lhs, DotPlan::Rhs}) {
    auto type = dyn_cast<BufferType>(op.getOperand(2 * side).getType());
    if (!type)
      continue;
    std::optional<CanonicalSwizzle> swizzle = CanonicalSwizzle::match(type);
    if (!swizzle) {
      op.emitOpError("has an operand in a layout that warp groups cannot read");
      b.hasFailed = true;
    }
    descriptors[side].emplace(b, op, plan, side,
                              swizzle.value_or(CanonicalSwizzle{0, 32}), warp);
  }
  // A partial sum needs registers beside the accumulator's.
  int64_t columns = std::min(plan.n, maxGroupColumns >> !!op.getPartial());
  own = plan.locate(DotPlan::Acc, plan.instruction->acc.registers);
  own.append(
      getBits(b.getDistribution(op).registers & (columns - 1) & ~unite(own)));
}

Values Wgmma::multiply(Index block, Index step, ValueRange lhs,
                       ValueRange sum) {
  Type element = op.getLhsTile().getElementType();
  std::string options = element.isInteger() ? "" : ", 1, 1";
  for (const std::optional<Descriptors> &operand : descriptors)
    if (operand && element.isFloat(16))
      options += operand->isTransposed ? ", 1" : ", 0";
  InlinePtx ptx(b);
  std::string result = sum.empty() ? ptx.addResults(SmallVector<Type>(
                                         1 << own.size(), b.getElementType(op)))
                                   : ptx.addUpdated(sum);
  std::string left = descriptors[0]
                         ? ptx.add(descriptors[0]->get(
                               plan.project(DotPlan::Lhs, block) | step))
                         : ptx.addList(lhs);
  std::string right = ptx.add(descriptors[1]->get(
      plan.project(DotPlan::Rhs, block) | plan.atDepth(DotPlan::Rhs, step)));
  return ptx.build(llvm::formatv(
      "wgmma.mma_async.sync.aligned.m64n{0}k{1}.{2}.{3}.{4} {5}, {6}, {7}, "
      "{8}{9};",
      2 << own.size(), plan.instruction->k, element.isInteger() ? "s32" : "f32",
      getTypeName(element), getTypeName(op.getRhsTile().getElementType()),
      result, left, right, int{!sum.empty()}, options));
}

Values Wgmma::run(ArrayRef<Index> blocks, ArrayRef<Index> steps,
                  ValueRange sums) {
  // Registers must be ready before the fence, and stay untouched until the
  // wait.
  Values inputs = sums;
  DenseMap<Index, size_t> lhsPlaces;
  Indices lhsFragment = getCombinations(
      plan.locate(DotPlan::Lhs, plan.instruction->lhs.registers));
  for (Index block : isTile(op.getLhs()) ? blocks : ArrayRef<Index>())
    for (Index step : steps)
      if (Index offset = plan.project(DotPlan::Lhs, block) | step;
          lhsPlaces.try_emplace(offset, inputs.size()).second)
        inputs.append(b.toWords(b.getEach(op.getLhs(), lhsFragment, offset)));
  inputs = pin(b, inputs, "wgmma.fence.sync.aligned;");

  size_t given = sums.size() / blocks.size(),
         lhsWords = lhsPlaces.empty() ? 0 : 4;
  Values results;
  for (auto [number, block] : llvm::enumerate(blocks)) {
    Values sum(ArrayRef(inputs).slice(number * given, given));
    for (Index step : steps) {
      size_t place = lhsPlaces.lookup(plan.project(DotPlan::Lhs, block) | step);
      sum = multiply(block, step, ArrayRef(inputs).slice(place, lhsWords), sum);
    }
    results.append(sum);
  }
  pin(b, {}, "wgmma.commit_group.sync.aligned;");
  if (!op.getIsAsync())
    return pin(b, results, "wgmma.wait_group.sync.aligned 0;");
  pin(b, {}, "wgmma.wait_group.sync.aligned 1;");
  return results;
}

void Wgmma::lower() {
  Indices fragment = getCombinations(own);
  Indices blocks = getSubsets(b.getDistribution(op).registers & ~unite(own));
  Indices steps = getSubsets(plan.getDepthSteps());
  bool startsAtZero = matchPattern(op.getAcc(), m_PosZeroFloat()) ||
                      matchPattern(op.getAcc(), m_Zero());
  Values sums;
  for (Index block : startsAtZero && !op.getPartial() ? Indices() : blocks) {
    Values sum = b.getEach(op.getAcc(), fragment, block);
    size_t length = countStepsPerSum(op, plan);
    for (size_t first = 0; op.getPartial() && first < steps.size();
         first += length)
      sum = addPartialSums(
          b, sum, run(block, ArrayRef(steps).slice(first, length), {}));
    sums.append(sum);
  }
  if (!op.getPartial())
    sums = run(blocks, steps, sums);
  for (auto [number, sum] : llvm::enumerate(sums))
    b.set(op,
          blocks[number / fragment.size()] | fragment[number % fragment.size()],
          sum);
}

void NvidiaEmitter::emitWarpGroupDot(DotOp op) {
  Wgmma(b, op, getWarpStart()).lower();
}

void NvidiaEmitter::emit(DotWaitOp op) {
  if (llvm::none_of(b.device.instructions,
                    std::mem_fn(&MatrixInstruction::isForWarpGroup)))
    return refuse(op);
  Indices offsets = getSubsets(b.getDistribution(op).registers);
  Values sums = pin(b, b.getEach(op.getAcc(), offsets),
                    "wgmma.wait_group.sync.aligned 0;");
  for (auto [offset, sum] : llvm::zip_equal(offsets, sums))
    b.set(op, offset, sum);
}

} // namespace tilewright::gpu
