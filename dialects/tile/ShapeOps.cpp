//===- ShapeOps.cpp - Verifiers and folders of the shape ops --------------===//

#include "tilewright/dialects/tile/TileOps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::tile;

OpFoldResult tile::getSplatElement(Value tile) {
  Operation *op = tile.getDefiningOp();
  while (isa_and_present<BroadcastOp, ReshapeOp, PermuteOp, SliceOp>(op))
    op = op->getOperand(0).getDefiningOp();
  if (auto splat = dyn_cast_if_present<SplatOp>(op))
    return splat.getSource();
  SplatElementsAttr constant;
  if (op && matchPattern(op, m_Constant(&constant)))
    return constant.getSplatValue<Attribute>();
  return {};
}

/// Rearranging a uniform constant only changes its shape.
static OpFoldResult foldSplatConstant(Attribute source, ShapedType type) {
  if (auto constant = dyn_cast_if_present<SplatElementsAttr>(source))
    return constant.resizeSplat(type);
  return {};
}

/// For ops whose result type says all that they do: the last of a chain
/// suffices, and one that keeps the type does nothing.
template <typename OpT>
static OpFoldResult foldChain(OpT op, Attribute source) {
  if (op.getSource().getType() == op.getType())
    return op.getSource();
  if (auto previous = op.getSource().template getDefiningOp<OpT>()) {
    if (previous.getSource().getType() == op.getType())
      return previous.getSource();
    op.getSourceMutable().assign(previous.getSource());
    return op.getResult();
  }
  return foldSplatConstant(source, op.getType());
}

/// Whether two shapes are equal everywhere but along `axis`.
static bool agreeOffAxis(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs,
                         size_t axis) {
  return lhs.size() == rhs.size() &&
         lhs.take_front(axis) == rhs.take_front(axis) &&
         lhs.drop_front(axis + 1) == rhs.drop_front(axis + 1);
}

LogicalResult IotaOp::verify() {
  if (getType().getRank() != 1) // iota C1
    return emitOpError("must have one axis, but has ") << getType().getRank();
  return success();
}

OpFoldResult SplatOp::fold(FoldAdaptor adaptor) {
  if (isa_and_present<IntegerAttr, FloatAttr>(adaptor.getSource()))
    return SplatElementsAttr::get(getType(), adaptor.getSource());
  return {};
}

LogicalResult UnsplatOp::verify() {
  int64_t elements = getSource().getType().getNumElements();
  if (elements != 1) // unsplat C1
    return emitOpError("needs one element, but the tile has ") << elements;
  return success();
}

OpFoldResult UnsplatOp::fold(FoldAdaptor) {
  return getSplatElement(getSource());
}

LogicalResult BroadcastOp::verify() {
  ArrayRef<int64_t> from = getSource().getType().getShape();
  ArrayRef<int64_t> to = getType().getShape();
  if (from.size() != to.size()) // broadcast C1
    return emitOpError("cannot change the rank from ")
           << from.size() << " to " << to.size();
  for (auto [axis, size] : llvm::enumerate(from))
    if (size != 1 && size != to[axis]) // broadcast C2
      return emitOpError("cannot stretch axis ")
             << axis << " from " << size << " to " << to[axis];
  return success();
}

OpFoldResult BroadcastOp::fold(FoldAdaptor adaptor) {
  return foldChain(*this, adaptor.getSource());
}

LogicalResult ReshapeOp::verify() {
  int64_t from = getSource().getType().getNumElements();
  if (from != getType().getNumElements()) // reshape C1
    return emitOpError("cannot change the number of elements from ")
           << from << " to " << getType().getNumElements();
  return success();
}

OpFoldResult ReshapeOp::fold(FoldAdaptor adaptor) {
  return foldChain(*this, adaptor.getSource());
}

LogicalResult PermuteOp::verify() {
  ArrayRef<int64_t> from = getSource().getType().getShape();
  auto axes = llvm::seq<int64_t>(from.size());
  if (!std::is_permutation(getOrder().begin(), getOrder().end(), axes.begin(),
                           axes.end())) // permute C1
    return emitOpError("order must name each of the ")
           << from.size() << " axes once";
  RankedTensorType want = getType().clone(applyPermutation(from, getOrder()));
  if (getType() != want) // permute C2
    return emitOpError("result must be ") << want << ", but is " << getType();
  return success();
}

OpFoldResult PermuteOp::fold(FoldAdaptor adaptor) {
  if (isIdentityPermutation(getOrder()))
    return getSource();
  if (auto previous = getSource().getDefiningOp<PermuteOp>()) {
    SmallVector<int64_t> order =
        applyPermutation(previous.getOrder(), getOrder());
    if (isIdentityPermutation(order))
      return previous.getSource();
    setOrder(order);
    getSourceMutable().assign(previous.getSource());
    return getResult();
  }
  return foldSplatConstant(adaptor.getSource(), getType());
}

LogicalResult SliceOp::verify() {
  ArrayRef<int64_t> from = getSource().getType().getShape();
  ArrayRef<int64_t> to = getType().getShape();
  if (!llvm::all_equal({from.size(), to.size(), getStarts().size(),
                        getSteps().size()})) // slice C1
    return emitOpError("needs a start, a step and a size for each of the ")
           << from.size() << " axes";
  for (auto [axis, start, step] : llvm::enumerate(getStarts(), getSteps())) {
    int64_t size = from[axis];
    auto inside = [&](int64_t i) { return i >= 0 && i < size; };
    if (step == 0 || step > maxTileElements || step < -maxTileElements ||
        !inside(start) || !inside(start + (to[axis] - 1) * step)) // slice C2
      return emitOpError("cannot take ")
             << to[axis] << " elements from " << start << " by " << step
             << " along axis " << axis << ", whose size is " << size;
  }
  return success();
}

OpFoldResult SliceOp::fold(FoldAdaptor adaptor) {
  if (getType() == getSource().getType() &&
      llvm::all_of(getStarts(), [](int64_t start) { return start == 0; }))
    return getSource();
  return foldSplatConstant(adaptor.getSource(), getType());
}

LogicalResult ConcatOp::verify() {
  ArrayRef<int64_t> lhs = getLhs().getType().getShape();
  ArrayRef<int64_t> rhs = getRhs().getType().getShape();
  ArrayRef<int64_t> result = getType().getShape();
  size_t axis = getAxis();
  if (axis >= lhs.size()) // concat C1
    return emitOpError("axis must be below the rank, ") << lhs.size();
  if (!agreeOffAxis(lhs, rhs, axis) || !agreeOffAxis(lhs, result, axis) ||
      lhs[axis] + rhs[axis] != result[axis]) // concat C2
    return emitOpError("sizes must add up along axis ")
           << axis << " and be equal along the others";
  return success();
}

LogicalResult GatherOp::verify() {
  ArrayRef<int64_t> source = getSource().getType().getShape();
  if (getAxis() >= source.size()) // gather C1
    return emitOpError("axis must be below the rank, ") << source.size();
  if (!agreeOffAxis(source, getType().getShape(), getAxis())) // gather C2
    return emitOpError("source and indices may differ only along axis ")
           << getAxis();
  return success();
}
