//===- PackDots.cpp - Dots to packed operands and a matmul ----------------===//

#include "tilewright/passes/cpu/Fusion.h"
#include "tilewright/passes/cpu/Passes.h"
#include "tilewright/passes/cpu/TileBuffer.h"
#include "tilewright/passes/cpu/VectorUnit.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace tilewright::cpu {
#define GEN_PASS_DEF_PACKDOTSPASS
#include "tilewright/passes/cpu/Passes.h.inc"
} // namespace tilewright::cpu

using namespace mlir;
using namespace tilewright;
using namespace tilewright::cpu;
using tile::BlockView;
using tile::ScalarBuilder;

/// How many words along K a loop gathers before it multiplies. More would push
/// a panel out of the first-level cache; fewer spend the time on moving `acc`.
constexpr int64_t gatheredDepth = 128;

namespace {
/// How one dot is computed. Sizes are padded, and `depth` counts words.
struct Scheme {
  Scheme(tile::DotOp op, const VectorUnit &unit);

  /// The batch's shape, followed by `tail`.
  SmallVector<int64_t> getShape(ArrayRef<int64_t> tail) const {
    return llvm::to_vector(llvm::concat<const int64_t>(batch, tail));
  }
  /// Words along K in the buffers.
  int64_t getCapacity() const { return depth * steps; }

  Type operand;
  Type sum;
  /// Operand elements in a word.
  int64_t group;
  bool isBiased;
  ArrayRef<int64_t> batch;
  int64_t rows, columns, depth;
  int64_t panel, blockRows;
  /// Iterations of the enclosing loop that share one product.
  int64_t steps = 1;
};

class DotPacker {
public:
  DotPacker(tile::DotOp op, const VectorUnit &unit)
      : op(op), scheme(op, unit), b(op) {}

  void run();
  void explain() const;

private:
  void lowerAlone();
  void lowerGathered(scf::ForOp loop, unsigned index);
  void findLimits(Value result, Operation *before);

  Value allocate(int64_t words);
  Value convert(Value tile, Type element);
  Value pad(Value tile, ArrayRef<int64_t> shape);
  Value slice(Value tile, ArrayRef<int64_t> shape, int64_t firstRow = 0,
              int64_t rowStep = 1);
  Value swapLastAxes(Value tile);
  Value formWords(Value rhs);
  void packLhs(Value buffer);
  void packRhs(Value buffer);
  void multiply(Value lhs, Value rhs, Value acc, Value depth, bool overwrite);

  tile::DotOp op;
  Scheme scheme;
  ScalarBuilder b;
  /// How much of the result is needed.
  OpFoldResult neededRows, neededColumns;
};
} // namespace

static Type chooseOperandType(Type element, const VectorUnit &unit) {
  Builder types(element.getContext());
  if (element.isInteger()) {
    if (unit.hasByteDot)
      return element;
    return unit.isX86 ? types.getI16Type() : types.getI32Type();
  }
  // Every 8-bit float is exactly a bf16.
  if (unit.hasBF16Dot && (element.isBF16() || element.isFloat(8)))
    return types.getBF16Type();
  return element.isF64() ? element : types.getF32Type();
}

Scheme::Scheme(tile::DotOp op, const VectorUnit &unit) {
  operand = chooseOperandType(getElementTypeOrSelf(op.getLhs()), unit);
  sum = op.getType().getElementType();
  if (sum.isF16())
    sum = Float32Type::get(op.getContext());
  group = tile::getElementBytes(sum) / tile::getElementBytes(operand);
  isBiased = operand.isInteger(8) && unit.isX86;

  ArrayRef<int64_t> shape = op.getType().getShape();
  batch = shape.drop_back(2);
  rows = shape[batch.size()];
  depth = llvm::divideCeil(op.getLhs().getType().getShape().back(), group);
  int64_t lanes = unit.getLanes(tile::getElementBytes(sum));
  if (group == 1)
    lanes = std::min<int64_t>(lanes, llvm::PowerOf2Ceil(shape.back()));
  columns = llvm::alignTo(shape.back(), lanes);
  int64_t vectors = unit.registers / 8;
  while (columns / lanes % vectors != 0)
    --vectors;
  panel = vectors * lanes;
  blockRows = unit.getAccumulatorRows(vectors);
}

//===----------------------------------------------------------------------===//
// Packing
//===----------------------------------------------------------------------===//

Value DotPacker::allocate(int64_t words) {
  return AllocOp::create(b, tile::PointerType::get(scheme.sum),
                         words * llvm::product_of(scheme.batch));
}

Value DotPacker::convert(Value tile, Type element) {
  auto type = cast<RankedTensorType>(tile.getType());
  if (element.isInteger())
    return b.resize(tile, element);
  if (type.getElementType() == element)
    return tile;
  if (type.getElementTypeBitWidth() < element.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(b, type.clone(element), tile);
  return arith::TruncFOp::create(b, type.clone(element), tile);
}

/// Grows `tile` to `shape` with zeros.
Value DotPacker::pad(Value tile, ArrayRef<int64_t> shape) {
  for (auto [axis, size] : llvm::enumerate(shape)) {
    auto type = cast<RankedTensorType>(tile.getType());
    SmallVector<int64_t> sizes(type.getShape());
    sizes[axis] = size - sizes[axis];
    if (sizes[axis] == 0)
      continue;
    Value zeros = b.zero(type.clone(sizes));
    sizes[axis] = size;
    tile = tile::ConcatOp::create(b, type.clone(sizes), tile, zeros, axis);
  }
  return tile;
}

Value DotPacker::slice(Value tile, ArrayRef<int64_t> shape, int64_t firstRow,
                       int64_t rowStep) {
  SmallVector<int64_t> starts(shape.size(), 0), steps(shape.size(), 1);
  starts[scheme.batch.size()] = firstRow;
  steps[scheme.batch.size()] = rowStep;
  return b.createOrFold<tile::SliceOp>(
      cast<RankedTensorType>(tile.getType()).clone(shape), tile, starts, steps);
}

Value DotPacker::swapLastAxes(Value tile) {
  auto type = cast<RankedTensorType>(tile.getType());
  auto order = llvm::to_vector(llvm::seq(type.getRank()));
  SmallVector<int64_t> shape(type.getShape());
  std::swap(order.end()[-2], order.back());
  std::swap(shape.end()[-2], shape.back());
  return b.createOrFold<tile::PermuteOp>(type.clone(shape), tile, order);
}

/// Joins each group of rows of `rhs` into one row of words.
Value DotPacker::formWords(Value rhs) {
  if (scheme.group == 1)
    return rhs;
  auto type = cast<RankedTensorType>(rhs.getType());
  Type word = b.getI32Type();
  if (getPreferredAxis(op.getRhs()) == scheme.batch.size()) {
    // Memory already has K innermost, so the words only need transposing.
    Value columns = swapLastAxes(rhs);
    TileBuffer buffer(b, columns.getType());
    buffer.store(b, columns);
    SmallVector<int64_t> shape =
        scheme.getShape({scheme.columns, scheme.depth});
    return swapLastAxes(tile::BlockLoadOp::create(
        b, RankedTensorType::get(shape, word),
        BlockView::getDense(b.pointTo(buffer.getView().base, word), shape)));
  }

  unsigned bits = type.getElementTypeBitWidth();
  rhs =
      b.createOrFold<arith::BitcastOp>(type.clone(b.getIntegerType(bits)), rhs);
  RankedTensorType wordsType = RankedTensorType::get(
      scheme.getShape({scheme.depth, scheme.columns}), word);
  Value words = b.zero(wordsType);
  for (int64_t member : llvm::seq(scheme.group)) {
    Value part = arith::ExtUIOp::create(
        b, wordsType, slice(rhs, wordsType.getShape(), member, scheme.group));
    words = b.either(words, b.createOrFold<arith::ShLIOp>(
                                part, b.constant(wordsType, member * bits)));
  }
  return words;
}

void DotPacker::packLhs(Value buffer) {
  int64_t length = scheme.depth * scheme.group;
  Value lhs = pad(convert(op.getLhs(), scheme.operand),
                  scheme.getShape({scheme.rows, length}));
  if (scheme.isBiased)
    lhs = b.add(lhs, 128);
  BlockView view = BlockView::getDense(
      b.pointTo(buffer, scheme.operand),
      scheme.getShape({scheme.rows, length * scheme.steps}));
  // Whole blocks of rows, so that no product is made of stale denormals.
  view.axes[scheme.batch.size()].upper =
      getAsOpFoldResult(b.add(b.i64(neededRows), scheme.blockRows - 1));
  tile::BlockStoreOp::create(b, view, lhs);
}

void DotPacker::packRhs(Value buffer) {
  int64_t panels = scheme.columns / scheme.panel;
  Value words = formWords(
      pad(convert(op.getRhs(), scheme.operand),
          scheme.getShape({scheme.depth * scheme.group, scheme.columns})));
  words =
      b.reshape(words, scheme.getShape({scheme.depth, panels, scheme.panel}));
  BlockView view = BlockView::getDense(
      b.pointTo(buffer, getElementTypeOrSelf(words)),
      scheme.getShape({panels, scheme.getCapacity(), scheme.panel}));
  size_t first = scheme.batch.size();
  view.axes[first].upper = getAsOpFoldResult(
      b.div(b.add(b.i64(neededColumns), scheme.panel - 1), scheme.panel));
  std::swap(view.axes[first], view.axes[first + 1]);
  tile::BlockStoreOp::create(b, view, words);
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

/// The one store that all of `tile` flows into, element by element, or null.
static tile::BlockStoreOp findOnlyStore(Value tile) {
  tile::BlockStoreOp only;
  SetVector<Value> tiles;
  tiles.insert(tile);
  for (size_t i = 0; i < tiles.size(); ++i) {
    for (OpOperand &use : Value(tiles[i]).getUses()) {
      auto store = dyn_cast<tile::BlockStoreOp>(use.getOwner());
      if (use.getOwner()->hasTrait<OpTrait::Elementwise>())
        tiles.insert_range(use.getOwner()->getResults());
      else if (store && &use == &store.getValueMutable() && !only)
        only = store;
      else
        return nullptr;
    }
  }
  return only;
}

void DotPacker::findLimits(Value result, Operation *before) {
  neededRows = b.getI64IntegerAttr(scheme.rows);
  neededColumns = b.getI64IntegerAttr(scheme.columns);
  tile::BlockStoreOp store = before ? findOnlyStore(result) : nullptr;
  if (!store)
    return;
  b.setInsertionPoint(before);
  BlockView view = store.getView();
  for (auto [needed, axis] :
       llvm::zip_equal(std::array{&neededRows, &neededColumns},
                       ArrayRef(view.axes).take_back(2))) {
    auto bound = dyn_cast<Value>(axis.upper);
    if (!bound || tile::hoistBefore(bound, before))
      *needed =
          getAsOpFoldResult(b.clamp(b.i64(axis.upper), 0, b.i64(*needed)));
  }
}

void DotPacker::multiply(Value lhs, Value rhs, Value acc, Value depth,
                         bool overwrite) {
  int64_t capacity = scheme.getCapacity();
  b.loop(b.i64(0), b.i64(llvm::product_of(scheme.batch)), 1, [&](Value item) {
    auto at = [&](Value buffer, int64_t size) {
      return b.advance(buffer, b.mul(item, size));
    };
    MatmulOp::create(b, at(lhs, scheme.rows * capacity),
                     at(rhs, capacity * scheme.columns),
                     at(acc, scheme.rows * scheme.columns), b.i64(neededRows),
                     b.i64(neededColumns), depth,
                     ArrayRef<int64_t>{scheme.rows, scheme.columns, capacity},
                     scheme.panel, scheme.operand, overwrite, scheme.isBiased);
  });
}

/// The outermost loop around `op` that does not change `tile`, or else `op`.
static Operation *findPackingPoint(Operation *op, Value tile) {
  while (isa<scf::ForOp, scf::WhileOp>(op->getParentOp()) &&
         !op->getParentOp()->isAncestor(tile.getParentBlock()->getParentOp()))
    op = op->getParentOp();
  return op;
}

void DotPacker::lowerAlone() {
  Operation *lhsPoint = findPackingPoint(op, op.getLhs());
  Operation *rhsPoint = findPackingPoint(op, op.getRhs());
  findLimits(op, lhsPoint == op && rhsPoint == op ? op : nullptr);
  b.setInsertionPoint(lhsPoint);
  Value lhs = allocate(scheme.rows * scheme.depth);
  packLhs(lhs);
  b.setInsertionPoint(rhsPoint);
  Value rhs = allocate(scheme.depth * scheme.columns);
  packRhs(rhs);

  b.setInsertionPoint(op);
  SmallVector<int64_t> shape = scheme.getShape({scheme.rows, scheme.columns});
  TileBuffer acc(b, RankedTensorType::get(shape, scheme.sum));
  bool overwrite = matchPattern(op.getAcc(), m_PosZeroFloat()) ||
                   matchPattern(op.getAcc(), m_Zero());
  if (!overwrite)
    acc.store(b, pad(convert(op.getAcc(), scheme.sum), shape));
  multiply(lhs, rhs, acc.getView().base, b.i64(scheme.depth), overwrite);
  op.replaceAllUsesWith(convert(slice(acc.load(b), op.getType().getShape()),
                                op.getType().getElementType()));
  op.erase();
}

/// Keeps the accumulator in a buffer. The loop carries, in its place, how many
/// words along K are packed and waiting.
void DotPacker::lowerGathered(scf::ForOp loop, unsigned index) {
  scheme.steps = llvm::divideCeil(gatheredDepth, scheme.depth);
  Value result = loop.getResult(index), waiting = loop.getRegionIterArg(index);
  findLimits(result, loop);
  b.setInsertionPoint(loop);
  SmallVector<int64_t> shape = scheme.getShape({scheme.rows, scheme.columns});
  TileBuffer acc(b, RankedTensorType::get(shape, scheme.sum));
  OpOperand &init = loop.getInitArgsMutable()[index];
  acc.store(b, pad(init.get(), shape));
  init.set(b.i64(0));
  Value lhs = allocate(scheme.rows * scheme.getCapacity());
  Value rhs = allocate(scheme.getCapacity() * scheme.columns);

  b.setInsertionPointAfter(loop);
  result.replaceAllUsesWith(slice(acc.load(b), op.getType().getShape()));
  result.setType(b.getI64Type());
  waiting.setType(b.getI64Type());

  b.setInsertionPoint(op);
  packLhs(b.advance(lhs, waiting));
  packRhs(b.advance(rhs, b.mul(waiting, scheme.panel)));
  Value depth = b.add(waiting, scheme.depth);
  Value isLast = b.compare(arith::CmpIPredicate::ule,
                           b.sub(loop.getUpperBound(), loop.getInductionVar()),
                           loop.getStep());
  Value isDue = b.either(isLast, b.eq(depth, scheme.getCapacity()));
  b.when(isDue, [&] { multiply(lhs, rhs, acc.getView().base, depth, false); });
  op.replaceAllUsesWith(b.select(isDue, b.i64(0), depth));
  op.erase();
}

void DotPacker::run() {
  // Nothing may see the accumulator while products are waiting.
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  auto carried = dyn_cast<BlockArgument>(op.getAcc());
  if (loop && carried && carried.getOwner() == loop.getBody() &&
      carried.hasOneUse() && op->hasOneUse() &&
      loop.getTiedLoopYieldedValue(carried)->get() == op &&
      op.getType().getElementType() == scheme.sum &&
      findPackingPoint(op, op.getLhs()) == op &&
      findPackingPoint(op, op.getRhs()) == op)
    return lowerGathered(loop,
                         loop.getTiedLoopResult(carried).getResultNumber());
  lowerAlone();
}

void DotPacker::explain() const {
  tile::DotOp dot = op;
  Type given = getElementTypeOrSelf(dot.getLhs());
  if (given != scheme.operand)
    emitRemark(dot.getLoc()) << "this CPU cannot multiply " << given
                             << ", so the dot runs in " << scheme.operand;
  int64_t columns = dot.getType().getShape().back();
  if (columns != scheme.columns)
    emitRemark(dot.getLoc())
        << "this dot's " << columns << " columns are padded to "
        << scheme.columns << " to fill whole vectors";
}

namespace {
struct PackDotsPass : cpu::impl::PackDotsPassBase<PackDotsPass> {
  using PackDotsPassBase::PackDotsPassBase;

  void runOnOperation() override {
    VectorUnit unit(features);
    SmallVector<tile::DotOp> dots;
    getOperation().walk([&](tile::DotOp op) { dots.push_back(op); });
    for (tile::DotOp op : dots) {
      DotPacker packer(op, unit);
      if (remarks)
        packer.explain();
      packer.run();
    }
    tile::eraseDeadOps(getOperation());
  }
};
} // namespace
