//===- TileBuilder.cpp - Index arithmetic on whole tiles ------------------===//

#include "tilewright/passes/gpu/support/TileBuilder.h"
#include "tilewright/dialects/tile/Hints.h"
#include "tilewright/passes/support/Descriptors.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilewright::gpu {

Value TileBuilder::iota(int64_t size) {
  return tile::IotaOp::create(*this, RankedTensorType::get(size, getI32Type()));
}

Value TileBuilder::along(Value tile, ArrayRef<int64_t> shape, unsigned axis) {
  SmallVector<int64_t> thin(shape.size(), 1);
  thin[axis] = shape[axis];
  return createOrFold<tile::BroadcastOp>(
      RankedTensorType::get(shape, getElementTypeOrSelf(tile)),
      reshape(tile, thin));
}

Value TileBuilder::permute(Value tile, ArrayRef<int64_t> order) {
  auto type = cast<RankedTensorType>(tile.getType());
  return createOrFold<tile::PermuteOp>(
      type.clone(applyPermutation(type.getShape(), order)), tile, order);
}

bool isZero(Value value) {
  return !value || matchPattern(value, m_PosZeroFloat()) ||
         matchPattern(value, m_Zero());
}

bool takesPairs(Operation *op) {
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp,
             arith::MaxNumFOp, arith::MinNumFOp, arith::MaximumFOp,
             arith::MinimumFOp, math::AbsFOp>(op);
}

RankedTensorType getAccessedBlock(Operation *op) {
  if (auto block = dyn_cast<tile::BlockAccessOpInterface>(op))
    return block.getTileType();
  if (isa<tile::DescriptorLoadOp, tile::DescriptorStoreOp>(op))
    return cast<tile::DescriptorType>(op->getOperand(0).getType()).getBlock();
  return nullptr;
}

static Operation *createPointerAccess(tile::BlockAccessOpInterface access) {
  TileBuilder b(access);
  tile::BlockView view = access.getView();
  ArrayRef<int64_t> shape = access.getTileType().getShape();
  Value offsets = b.splat(b.i64(0), shape), mask = access.getMask();
  for (auto [number, axis, size] : llvm::enumerate(view.axes, shape)) {
    Value position = b.iota(size), inside;
    Value steps = b.mul(b.toI64(position), b.splat(b.i64(axis.stride), size));
    if (axis.offsets)
      steps = b.add(steps, axis.offsets);
    offsets = b.add(b.along(steps, shape, number), offsets);

    auto getBound = [&](OpFoldResult bound) {
      return b.splat(b.resize(b.clamp(b.i64(bound), 0, size), b.getI32Type()),
                     size);
    };
    if (getConstantIntValue(axis.lower).value_or(1) > 0)
      inside = b.ge(position, getBound(axis.lower));
    if (getConstantIntValue(axis.upper).value_or(0) < size)
      inside = b.both(inside, b.lt(position, getBound(axis.upper)));
    if (inside)
      mask = b.both(mask, b.along(inside, shape, number));
  }
  Value pointers = b.advance(b.splat(view.base, shape), offsets);
  if (auto store = dyn_cast<tile::BlockStoreOp>(*access))
    return tile::StoreOp::create(b, pointers, store.getValue(), mask);
  return tile::LoadOp::create(b, pointers, mask,
                              mask ? cast<tile::BlockLoadOp>(*access).getOther()
                                   : Value());
}

Operation *expandToPointers(Operation *access) {
  auto block = dyn_cast<tile::BlockAccessOpInterface>(access);
  if (!block)
    block = tile::expandDescriptorAccess(access);
  Operation *expanded = createPointerAccess(block);
  tile::setEviction(expanded, tile::getEviction(block));
  block->replaceAllUsesWith(expanded);
  if (block != access)
    block->erase();
  return expanded;
}

} // namespace tilewright::gpu
