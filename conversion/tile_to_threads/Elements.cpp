//===- Elements.cpp - Elements of pure ops --------------------------------===//

#include "tilewright/analysis/gpu/Rearrangement.h"
#include "tilewright/conversion/tile_to_threads/internal/Lowerings.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tilewright::gpu {

/// A tile that takes more is not worth computing afresh at each index.
constexpr size_t maxFunctionOps = 96;

bool hasElementLowering(Operation *op) {
  return op->getNumResults() != 0 &&
         (isa<ElementLoweringOpInterface, arith::ConstantOp, tile::IotaOp>(
              op) ||
          op->hasTrait<OpTrait::Elementwise>() || Rearrangement::get(op));
}

bool isLazy(Operation *op) {
  return hasElementLowering(op) && isTile(op->getResult(0)) && isPure(op) &&
         !isa<ThreadLoweringOpInterface>(op);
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

template <typename OpT>
static Value passOn(ThreadBuilder &, OpT, ValueRange operands) {
  return operands.front();
}

static Value lower(ThreadBuilder &b, tile::AddPtrOp op, ValueRange operands) {
  Type pointee = tile::getPointeeType(getElementTypeOrSelf(op.getType()));
  Value sum =
      LLVM::GEPOp::create(b, operands[0].getType(),
                          b.getIntegerType(8 * tile::getElementBytes(pointee)),
                          operands[0], operands[1]);
  // Where a loop can see how its pointers were made, LLVM's strength reduction
  // takes them apart, and makes each again in a worse way.
  auto isInInnerLoop = [&](Operation *user) {
    auto loop = user->getParentOfType<scf::ForOp>();
    return loop && !loop->isAncestor(op);
  };
  if (isTile(op) && llvm::any_of(op->getUsers(), isInInnerLoop))
    return LLVM::FreezeOp::create(b, sum);
  return sum;
}

static Value lower(ThreadBuilder &b, tile::PtrCastOp op, ValueRange operands) {
  Type type = b.getElementType(op);
  if (operands[0].getType() == type)
    return operands[0];
  if (type.isInteger())
    return LLVM::PtrToIntOp::create(b, type, operands[0]);
  return LLVM::IntToPtrOp::create(b, type, operands[0]);
}

static Value lower(ThreadBuilder &b, tile::ProgramIdOp op, ValueRange) {
  return b.emitter->getProgramId(op.getAxis());
}

static Value lower(ThreadBuilder &b, tile::NumProgramsOp op, ValueRange) {
  return b.emitter->getNumPrograms(op.getAxis());
}

void attachElementLowerings(MLIRContext &context) {
  attachElementLowering<tile::HintOp, passOn>(context);
  attachElementLowering<tile::SplatOp, passOn>(context);
  attachElementLowering<tile::UnsplatOp, passOn>(context);
  attachElementLowering<DivergentOp, passOn>(context);
  attachElementLowering<tile::AddPtrOp, lower>(context);
  attachElementLowering<tile::PtrCastOp, lower>(context);
  attachElementLowering<tile::ProgramIdOp, lower>(context);
  attachElementLowering<tile::NumProgramsOp, lower>(context);
}

/// The vendor's quick form of `op`, if the op allows one. Otherwise null.
static Value approximate(ThreadBuilder &b, Operation *op, ValueRange operands) {
  auto fast = dyn_cast<arith::ArithFastMathInterface>(op);
  Type type = b.getElementType(op->getResult(0)), f32 = b.getF32Type();
  bool mayApproximate =
      fast && fast.getFastMathFlagsAttr() &&
      bitEnumContainsAll(fast.getFastMathFlagsAttr().getValue(),
                         arith::FastMathFlags::afn);
  if (!(mayApproximate || isa<math::RoundOp>(op)) || !isa<FloatType>(type) ||
      type.isF64() ||
      !llvm::all_of(operands, [&](Value x) { return x.getType() == type; }))
    return {};
  auto wide = llvm::map_to_vector(
      operands, [&](Value x) { return b.extendFloat(x, f32); });
  Value result = b.emitter->approximate(op, wide);
  return !result || type == f32 ? result
                                : arith::TruncFOp::create(b, type, result);
}

/// Applies an op that looks at no other elements to `operands`.
static Values applyTo(ThreadBuilder &b, Operation *op, const Values &operands) {
  if (auto lowering = dyn_cast<ElementLoweringOpInterface>(op))
    return {lowering.lowerElement(b, operands)};
  if (Value quick = approximate(b, op, operands))
    return {quick};
  if (isa<arith::ExtFOp>(op) && operands[0].getType().isFloat(8))
    if (Value wide =
            b.widenFloat8(operands[0], b.getElementType(op->getResult(0))))
      return {wide};
  Operation *scalar = b.clone(*op);
  scalar->setOperands(operands);
  for (Value result : scalar->getResults())
    result.setType(b.getElementType(result));
  return scalar->getResults();
}

Values computeElements(ThreadBuilder &b, Operation *op, Index offset) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && isTile(constant))
    return {computeConstant(b, constant, offset)};
  if (auto iota = dyn_cast<tile::IotaOp>(op))
    return {b.getIndex(iota, offset)};
  if (Rearrangement::get(op))
    return {rearrange(b, op, offset)};
  return applyTo(b, op, b.get(op->getOperands(), offset));
}

Values computePair(ThreadBuilder &b, Operation *op, Index offset, Index bit) {
  Type element = b.getElementType(op->getResult(0));
  if (!element.isFloat(16) || !takesPairs(op))
    return {};
  auto isRounded = [](Value half) {
    auto narrowed = half.getDefiningOp<arith::TruncFOp>();
    return narrowed && narrowed.getIn().getType().isF32();
  };
  SmallVector<Values> pairs;
  for (Value operand : op->getOperands()) {
    Values &pair = pairs.emplace_back(b.getEach(operand, {0, bit}, offset));
    if (pair[0] != pair[1] && !b.findWord(pair) &&
        !llvm::all_of(pair, isRounded))
      return {};
  }
  auto type = VectorType::get(2, element);
  Operation *packed = op->clone();
  for (auto [number, pair] : llvm::enumerate(pairs))
    packed->setOperand(number, b.bitcast(b.toWords(pair).front(), type));
  b.insert(packed)->getResult(0).setType(type);
  return b.fromWords(b.bitcast(packed->getResult(0), b.getI32Type()), element);
}

bool isFunctionOfIndex(Value source) {
  SetVector<Value> tiles;
  tiles.insert(source);
  for (size_t i = 0; i < tiles.size() && source; ++i) {
    Operation *op = tiles[i].getDefiningOp();
    if (!op || !isLazy(op) || isa<tile::ConcatOp>(op) ||
        tiles.size() > maxFunctionOps ||
        (isa<arith::ConstantOp>(op) && !tile::getSplatElement(tiles[i])))
      return false;
    tiles.insert_range(llvm::make_filter_range(op->getOperands(), isTile));
  }
  return true;
}

Value computeAtIndex(ThreadBuilder &b, Value source, Value index) {
  DenseMap<std::pair<Value, Value>, Value> known;
  auto compute = [&](auto &compute, Value tile, Value at) -> Value {
    if (!tile || !isTile(tile))
      return b.get(tile);
    if (Value element = known.lookup({tile, at}))
      return element;
    Operation *op = tile.getDefiningOp();
    Value element = at;
    if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
      element = computeConstant(b, constant, 0);
    } else if (std::optional<Rearrangement> moves = Rearrangement::get(op)) {
      element = compute(compute, op->getOperand(0),
                        b.add(b.map(moves->toSource, at), moves->fixed));
    } else if (!isa<tile::IotaOp>(op)) {
      auto operands =
          llvm::map_to_vector(op->getOperands(), [&](Value operand) {
            return compute(compute, operand, at);
          });
      element =
          applyTo(b, op, operands)[cast<OpResult>(tile).getResultNumber()];
    }
    return known[{tile, at}] = element;
  };
  return compute(compute, source, index);
}

} // namespace tilewright::gpu
