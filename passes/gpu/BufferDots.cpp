//===- BufferDots.cpp - Instructions and buffers for dots -----------------===//

#include "tilewright/analysis/gpu/DotPlan.h"
#include "tilewright/analysis/gpu/GlobalAccess.h"
#include "tilewright/analysis/gpu/Rearrangement.h"
#include "tilewright/analysis/gpu/Swizzle.h"
#include "tilewright/passes/gpu/support/DevicePass.h"
#include "tilewright/passes/gpu/support/TileBuilder.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace tilewright::gpu {

#define GEN_PASS_DEF_BUFFERDOTSPASS
#include "tilewright/passes/gpu/Passes.h.inc"

static OperandKind getKind(Type element, tile::DotPrecision precision) {
  using enum OperandKind;
  if (element.isF32())
    return precision == tile::DotPrecision::TF32 ? TF32 : F32;
  if (element.isFloat(8))
    return isa<Float8E4M3FNType, Float8E5M2Type>(element) ? F8 : F8FNUZ;
  return element.isF64()    ? F64
         : element.isF16()  ? F16
         : element.isBF16() ? BF16
                            : I8;
}

/// Whether a value that passes through elementwise ops reaches one that
/// `test`s.
static bool flowsTo(Value start, function_ref<bool(OpOperand &)> test) {
  SetVector<Value> values;
  values.insert(start);
  for (size_t i = 0; i < values.size(); ++i) {
    for (OpOperand &use : Value(values[i]).getUses()) {
      if (test(use))
        return true;
      if (use.getOwner()->hasTrait<OpTrait::Elementwise>())
        values.insert_range(use.getOwner()->getResults());
    }
  }
  return false;
}

/// The first op that `test`s among those that `tile` is made of, element by
/// element.
static Operation *findSource(Value tile, function_ref<bool(Operation *)> test) {
  SetVector<Value> values;
  values.insert(tile);
  for (size_t i = 0; i < values.size(); ++i) {
    Operation *op = values[i].getDefiningOp();
    if (op && test(op))
      return op;
    if (op && op->hasTrait<OpTrait::Elementwise>())
      values.insert_range(op->getOperands());
  }
  return nullptr;
}

/// The axis along which `tile` lies in memory, or else its last.
static unsigned getContiguousAxis(Value tile, BitAnalysis &facts) {
  ArrayRef<int64_t> shape = getShape(tile);
  Operation *source = findSource(
      tile, llvm::IsaPred<tile::PermuteOp, tile::LoadOp, tile::BlockLoadOp,
                          tile::DescriptorLoadOp>);
  if (auto permute = dyn_cast_if_present<tile::PermuteOp>(source))
    return llvm::find(permute.getOrder(),
                      getContiguousAxis(permute.getSource(), facts)) -
           permute.getOrder().begin();
  for (unsigned axis : llvm::reverse(llvm::seq<unsigned>(shape.size()))) {
    if (auto block = dyn_cast_if_present<tile::BlockLoadOp>(source)) {
      if (isOneInteger(block.getView().axes[axis].stride))
        return axis;
    } else if (auto load =
                   dyn_cast_if_present<tile::DescriptorLoadOp>(source)) {
      if (isOneInteger(load.getArray().getStrides()[axis]))
        return axis;
    } else if (source && isTile(source->getResult(0))) {
      Indices bits = GlobalAccess::get(source)->getContiguousBits(facts);
      if (!bits.empty() && (bits.front() & getAxisMask(shape, axis)))
        return axis;
    }
  }
  return shape.size() - 1;
}

/// The load that `tile` is, but for its shape; or null.
static Operation *findLoad(Value tile) {
  Operation *op = tile.getDefiningOp();
  while (isa_and_present<tile::PermuteOp, tile::ReshapeOp>(op))
    op = op->getOperand(0).getDefiningOp();
  return isa_and_present<tile::LoadOp, tile::BlockLoadOp,
                         tile::DescriptorLoadOp>(op)
             ? op
             : nullptr;
}

/// Makes three `tf32` dots of a `tf32x3` one: of the operands' leading bits,
/// and of each one's leading bits with the other's rest.
static void splitPrecision(tile::DotOp op) {
  TileBuilder b(op);
  auto getFloats = [&](Value like, float value) -> Value {
    return arith::ConstantOp::create(
        b, DenseElementsAttr::get(cast<ShapedType>(like.getType()), value));
  };
  auto split = [&](Value x) -> std::array<Value, 2> {
    Type words = cast<ShapedType>(x.getType()).clone(b.getI32Type());
    // The product makes dropping 13 bits round nearly to nearest.
    Value raised = arith::MulFOp::create(b, x, getFloats(x, 0x1.0018p0F));
    Value leading = arith::BitcastOp::create(
        b, x.getType(),
        b.alignDown(arith::BitcastOp::create(b, words, raised), 1 << 13));
    return {leading, arith::SubFOp::create(b, x, leading)};
  };
  auto multiply = [&](Value lhs, Value rhs, Value acc) -> Value {
    auto dot = tile::DotOp::create(b, lhs, rhs, acc);
    dot.setPrecision(tile::DotPrecision::TF32);
    return dot;
  };
  auto [lhs, lhsRest] = split(op.getLhs());
  auto [rhs, rhsRest] = split(op.getRhs());
  Value zero = getFloats(op, 0);
  Value small = multiply(lhs, rhsRest, multiply(lhsRest, rhs, zero));
  // An infinite operand has NaN for its rest.
  small = b.select(
      arith::CmpFOp::create(b, arith::CmpFPredicate::ORD, small, small), small,
      zero);
  op.replaceAllUsesWith(
      arith::AddFOp::create(b, multiply(lhs, rhs, small), op.getAcc())
          .getResult());
  op.erase();
}

namespace {
class DotBufferer {
public:
  DotBufferer(tile::DotOp op, const Device &device, BitAnalysis &facts)
      : op(op), device(device), facts(facts), b(op), lhs(op.getLhs()),
        rhs(op.getRhs()) {}

  void run(bool remarks);

private:
  const MatrixInstruction *findInstruction(std::optional<OperandKind> kind);
  const MatrixInstruction *chooseInstruction();
  std::optional<int64_t>
  choosePartialDepth(const MatrixInstruction *instruction);
  Value resizeFloat(Value tile, Type element);
  LinearMap choosePlacement(const DotPlan &plan, DotPlan::Side side, Value tile,
                            const Distribution &acc);
  bool isWorthComputingInPlace(const DotPlan &plan,
                               const Distribution &acc) const;
  bool isWorthHolding(const DotPlan &plan, const Distribution &acc) const;
  bool fitsThrough(Operation *loop, Value tile) const;
  bool canWait(WriteOp write, Operation *point) const;
  Value buffer(Value tile, const LinearMap &placement);

  tile::DotOp op;
  const Device &device;
  BitAnalysis &facts;
  TileBuilder b;
  Value lhs, rhs;
  /// Whether each row of the result should stay in one warp.
  bool byRows = false;
  bool isOnMatrixUnit = false;
};
} // namespace

Value DotBufferer::resizeFloat(Value tile, Type element) {
  auto type = cast<RankedTensorType>(tile.getType());
  if (type.getElementType() == element)
    return tile;
  if (type.getElementTypeBitWidth() < element.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(b, type.clone(element), tile);
  return arith::TruncFOp::create(b, type.clone(element), tile);
}

const MatrixInstruction *
DotBufferer::findInstruction(std::optional<OperandKind> kind) {
  DotPlan sizes(getShape(lhs), getShape(rhs), nullptr, false);
  int64_t share =
      (byRows ? sizes.m : sizes.m * sizes.n) * sizes.batch >> device.warpBits;
  const MatrixInstruction *best = nullptr;
  for (const MatrixInstruction &instruction : device.instructions) {
    // A group needs whole warps of its own, and rows of 32 bytes to swizzle.
    bool suitsGroup = getShape(lhs).size() == 2 && sizes.n >= 16 &&
                      16 << device.warpBits >= instruction.m &&
                      sizes.m * sizes.n >= 16 * 16 << device.warpBits;
    // A thinner dot works on copies of its rows, which wide types do not repay.
    int64_t waste = instruction.isForWarpGroup ? 1
                    : instruction.kind == OperandKind::F32 ||
                            instruction.kind == OperandKind::F64
                        ? 2
                        : 16;
    if (instruction.kind != kind ||
        std::min(sizes.m, instruction.m) * std::min(sizes.n, instruction.n) *
                waste <
            instruction.m * instruction.n ||
        sizes.k < instruction.k ||
        (instruction.isForWarpGroup && !suitsGroup) ||
        (instruction.isImprecise &&
         op.getMaxImprecise().value_or(instruction.k) < instruction.k))
      continue;
    if (!best || instruction.m < best->m)
      best = &instruction;
    // A smaller one is better only if this one would leave warps without work.
    if (best->isForWarpGroup || share >= best->m * (byRows ? 1 : best->n))
      break;
  }
  return best;
}

/// Widens operands for which there is none.
const MatrixInstruction *DotBufferer::chooseInstruction() {
  std::optional<OperandKind> kind =
      getKind(getElementTypeOrSelf(lhs), op.getPrecision());
  if (kind != getKind(getElementTypeOrSelf(rhs), op.getPrecision()))
    kind.reset();
  if (const MatrixInstruction *instruction = findInstruction(kind))
    return instruction;
  if (kind == OperandKind::TF32)
    return findInstruction(OperandKind::F32);
  if (!getElementTypeOrSelf(lhs).isFloat(8))
    return nullptr;
  // Every 8-bit float is exactly an f16.
  lhs = resizeFloat(lhs, b.getF16Type());
  rhs = resizeFloat(rhs, b.getF16Type());
  return findInstruction(OperandKind::F16);
}

/// Whether `op` continues a sum of nothing but its own products.
static bool continuesOwnSum(tile::DotOp op) {
  auto carried = dyn_cast<BlockArgument>(op.getAcc());
  auto loop = carried ? dyn_cast<scf::ForOp>(carried.getOwner()->getParentOp())
                      : nullptr;
  return loop && loop.getTiedLoopYieldedValue(carried)->get() == op &&
         matchPattern(loop.getTiedLoopInit(carried)->get(), m_AnyZeroFloat());
}

/// How many products to sum from zero before the accumulator gets them, if it
/// cannot take them as they come.
std::optional<int64_t>
DotBufferer::choosePartialDepth(const MatrixInstruction *instruction) {
  int64_t depth = getShape(op.getLhs()).back();
  bool startsAtZero = matchPattern(op.getAcc(), m_AnyZeroFloat());
  std::optional<int64_t> limit = op.getMaxImprecise();
  if (instruction && instruction->isImprecise) {
    if (!limit || (startsAtZero && *limit >= depth))
      return std::nullopt;
    return std::min<int64_t>(llvm::bit_floor(uint64_t(*limit)), depth);
  }
  // Added one by one, products would be lost against a large accumulator.
  bool addsSingly = !instruction || instruction->kind == OperandKind::F32 ||
                    instruction->kind == OperandKind::F64;
  if (addsSingly && op.getType().getElementType().isFloat() && !startsAtZero &&
      !continuesOwnSum(op))
    return depth;
  return std::nullopt;
}

LinearMap DotBufferer::choosePlacement(const DotPlan &plan, DotPlan::Side side,
                                       Value tile, const Distribution &acc) {
  auto type = cast<RankedTensorType>(tile.getType());
  int64_t bytes = tile::getElementBytes(type.getElementType());
  unsigned axis = getContiguousAxis(tile, facts);
  Distribution layout = plan.getOperandLayout(side, acc);
  if (plan.instruction && plan.instruction->isForWarpGroup) {
    // Only 16-bit operands can be read across K.
    unsigned depth = side == DotPlan::Lhs;
    axis = bytes == 2 ? axis : depth;
    int64_t run = type.getDimSize(axis);
    if (axis != depth)
      run = side == DotPlan::Lhs
                ? plan.instruction->m
                : run >> std::popcount(unite(acc.warps) & Index(plan.n - 1));
    return CanonicalSwizzle{axis, std::min(run * bytes, bankRowBytes)}
        .getPlacement(type);
  }

  // TMA has only these swizzles, which suit `ldmatrix` too.
  if (int64_t rowBytes = type.getDimSize(axis) * bytes;
      plan.instruction && device.hasTma && type.getRank() == 2 &&
      rowBytes >= 32 && type.getDimSize(1 - axis) >= 8 &&
      isa_and_present<tile::DescriptorLoadOp>(findLoad(tile)))
    return CanonicalSwizzle{axis, std::min(rowBytes, bankRowBytes)}
        .getPlacement(type);

  Index contiguous = getAxisMask(type.getShape(), axis);
  if (plan.instruction && !device.hasLdmatrix) {
    Index depth = plan.atDepth(side, plan.k - 1);
    return getPlacementForRuns(layout, depth, contiguous & ~depth, bytes,
                               device.operandRowBytes);
  }
  Indices order = getBits(contiguous);
  order.append(getBits(getIndexMask(tile) & ~contiguous));
  unsigned vectorBits = llvm::Log2_64(vectorBytes / bytes);
  size_t readBits =
      getSharedVectorBits(LinearMap::getPacking(order), layout.registers, bytes)
          .size();
  Indices phase = getPhase(layout, bytes << readBits);
  // A transposing load reads the rows of a register's elements together too.
  if (plan.instruction && readBits == 0 && bytes == 2)
    phase.push_back(plan.atDepth(side, 1));
  return getSwizzledPlacement(order, vectorBits, bytes, phase);
}

static int64_t getBytes(Value tile) {
  auto type = cast<RankedTensorType>(tile.getType());
  return type.getNumElements() * tile::getElementBytes(type.getElementType());
}

/// Whether `tile` can keep its buffer while the other dots of `loop` run.
bool DotBufferer::fitsThrough(Operation *loop, Value tile) const {
  return !loop->walk([&](tile::DotOp other) {
                int64_t bytes = getBytes(other.getRhs());
                // A matrix unit takes one dot's result as the next's operand.
                if (!isOnMatrixUnit)
                  bytes += getBytes(other.getLhs());
                return WalkResult(
                    failure(other != op &&
                            getBytes(tile) + bytes > device.sharedBytes));
              })
              .wasInterrupted();
}

/// Whether what `write` left has room beside the dots up to `point`. A loop's
/// pipeline leaves room only for the buffers that the loop uses.
bool DotBufferer::canWait(WriteOp write, Operation *point) const {
  int64_t bytes = 0;
  for (Operation *op = write; op != point; op = op->getNextNode()) {
    if (auto other = dyn_cast<WriteOp>(op))
      bytes += getBytes(other.getValue());
    if (op->getNumRegions() != 0 && !isMemoryEffectFree(op) &&
        llvm::none_of(write.getBuffer().getUsers(),
                      std::bind_front(&Operation::isAncestor, op)))
      return false;
  }
  return bytes <= device.sharedBytes / 2;
}

Value DotBufferer::buffer(Value tile, const LinearMap &placement) {
  Operation *point = op;
  while (
      isa<LoopLikeOpInterface>(point->getParentOp()) &&
      !point->getParentOp()->isAncestor(tile.getParentBlock()->getParentOp()) &&
      fitsThrough(point->getParentOp(), tile))
    point = point->getParentOp();
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(point);
  auto type = BufferType::get(1, cast<RankedTensorType>(tile.getType()),
                              *placement.invert());
  // Another dot may have left the tile there, which then needs no registers.
  for (Operation *user : tile.getUsers())
    if (auto write = dyn_cast<WriteOp>(user);
        write && write.getBuffer().getType() == type &&
        write->getBlock() == point->getBlock() &&
        write->isBeforeInBlock(point) && canWait(write, point))
      return write.getBuffer();
  Value space = AllocOp::create(b, type);
  WriteOp::create(b, tile, space, b.i32(0));
  return space;
}

/// Whether the left operand, if arithmetic makes it of a load in each step, is
/// best made by the threads that multiply it.
bool DotBufferer::isWorthComputingInPlace(const DotPlan &plan,
                                          const Distribution &acc) const {
  Operation *source = findSource(lhs, [](Operation *op) {
    return isTile(op->getResult(0)) && findLoad(op->getResult(0));
  });
  return plan.instruction && device.hasLdmatrix && source && !findLoad(lhs) &&
         source->getBlock() == op->getBlock() &&
         isa<scf::ForOp>(op->getParentOp()) &&
         llvm::count(plan.getOperandLayout(DotPlan::Lhs, acc).warps, 0) <= 1;
}

/// Whether the left operand, if no step of the loop changes it, should stay in
/// registers and leave shared memory to those that do change.
bool DotBufferer::isWorthHolding(const DotPlan &plan,
                                 const Distribution &acc) const {
  constexpr int64_t maxBytesPerThread = 256;
  auto loop = op->getParentOfType<LoopLikeOpInterface>();
  if (!plan.instruction || plan.instruction->isForWarpGroup || !loop ||
      !loop.isDefinedOutsideOfLoop(lhs) ||
      tile::getElementBytes(getElementTypeOrSelf(lhs)) << std::popcount(
          plan.getOperandLayout(DotPlan::Lhs, acc).registers) >
          maxBytesPerThread)
    return false;
  int64_t unchanging = 0;
  loop.walk([&](tile::DotOp other) {
    for (Value operand : {other.getLhs(), other.getRhs()})
      unchanging += loop.isDefinedOutsideOfLoop(operand) * getBytes(operand);
  });
  return unchanging > device.sharedBytes / 3;
}

void DotBufferer::run(bool remarks) {
  Operation *previous = findSource(lhs, llvm::IsaPred<DotOp>);
  byRows = previous || flowsTo(op, [](OpOperand &use) {
             return isa<tile::ReduceOp>(use.getOwner()) ||
                    (isa<tile::DotOp>(use.getOwner()) &&
                     use.getOperandNumber() == 0);
           });
  const MatrixInstruction *instruction = chooseInstruction();
  isOnMatrixUnit = instruction != nullptr;
  if (remarks && !instruction)
    emitRemark(op.getLoc(), "this dot runs without the matrix unit, which does "
                            "not take its types, precision or small size");
  DotPlan plan(getShape(lhs), getShape(rhs), instruction, false);
  Distribution layout = plan.chooseLayout(device, byRows);
  DotPlan chained(getShape(lhs), getShape(rhs), instruction, true);
  bool keepsLhs = previous && chained.chains() &&
                  chained.getOperandLayout(DotPlan::Lhs, layout) ==
                      cast<DotOp>(previous).getLayout().getDistribution();
  if (keepsLhs || isWorthHolding(chained, layout))
    plan = chained;
  else if (previous || !isWorthComputingInPlace(plan, layout))
    lhs = buffer(lhs, choosePlacement(plan, DotPlan::Lhs, lhs, layout));
  rhs = buffer(rhs, choosePlacement(plan, DotPlan::Rhs, rhs, layout));

  Type sum = op.getType().getElementType();
  Value acc = resizeFloat(op.getAcc(), sum.isF16() ? b.getF32Type() : sum);
  Value first = b.i32(0);
  std::optional<int64_t> partial = choosePartialDepth(instruction);
  Value result = DotOp::create(
      b, lhs, first, rhs, first, acc, instruction ? instruction->name : "fma",
      LayoutAttr::get(op.getContext(), getShape(acc), layout),
      /*is_async=*/false,
      partial ? b.getI32IntegerAttr(int32_t(*partial)) : nullptr);
  op.replaceAllUsesWith(resizeFloat(result, sum));
}

namespace {
struct BufferDotsPass
    : DevicePass<impl::BufferDotsPassBase<BufferDotsPass>, Stage::Padded> {
  using DevicePass::DevicePass;

  void run(func::FuncOp kernel, const Device &device) final {
    kernel.walk([&](tile::DotOp op) {
      auto fits = [&](const MatrixInstruction &instruction) {
        return instruction.kind == OperandKind::TF32 &&
               instruction.k <= getShape(op.getLhs()).back();
      };
      // Each operand takes two buffers, or three with its pipeline.
      if (op.getPrecision() == tile::DotPrecision::TF32x3 &&
          getElementTypeOrSelf(op.getLhs()).isF32() &&
          3 * (getBytes(op.getLhs()) + getBytes(op.getRhs())) <=
              device.sharedBytes &&
          llvm::any_of(device.instructions, fits))
        splitPrecision(op);
    });
    SmallVector<tile::DotOp> dots;
    kernel.walk([&](tile::DotOp op) { dots.push_back(op); });
    if (dots.empty())
      return markAllAnalysesPreserved();
    BitAnalysis facts(kernel);
    for (tile::DotOp op : dots)
      DotBufferer(op, device, facts).run(remarks);
    for (tile::DotOp op : dots)
      op.erase();
  }
};
} // namespace

} // namespace tilewright::gpu
