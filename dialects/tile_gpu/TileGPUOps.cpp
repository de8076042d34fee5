//===- TileGPUOps.cpp - Moving tiles between threads ----------------------===//

#include "tilewright/dialects/tile_gpu/TileGPUOps.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

#define GET_OP_CLASSES
#include "tilewright/dialects/tile_gpu/TileGPUOps.cpp.inc"

namespace tilewright::gpu {

static LogicalResult verifyFits(Operation *op, Type tile, BufferType buffer) {
  if (cast<RankedTensorType>(tile).dropEncoding() !=
      buffer.getTile().dropEncoding()) // C1
    return op->emitOpError("needs a tile like those of its buffer");
  return success();
}

LogicalResult WriteOp::verify() {
  return verifyFits(*this, getValue().getType(), getBuffer().getType());
}

LogicalResult ReadOp::verify() {
  return verifyFits(*this, getType(), getBuffer().getType());
}

LogicalResult CopyOp::verify() {
  return verifyFits(*this, tile::getPointeeType(getPointer().getType()),
                    getBuffer().getType());
}

LogicalResult TensorMapOp::verify() {
  if (getSizes().empty() || getSizes().size() != getBox().size()) // C1
    return emitOpError("needs a size, a stride and a box size for each axis");
  return success();
}

LogicalResult BulkCopyOp::verify() {
  auto map = getMap().getDefiningOp<TensorMapOp>();
  if (!map || map.getBox().size() != getPosition().size())
    return emitOpError("needs a tensor map, and a position along its axes");
  return success();
}

RankedTensorType DotOp::getLhsTile() {
  if (auto buffer = dyn_cast<BufferType>(getLhs().getType()))
    return buffer.getTile();
  return cast<RankedTensorType>(getLhs().getType());
}

LogicalResult DotOp::verify() {
  return tile::verifyProductShapes(*this, getLhsTile().getShape(),
                                   getRhsTile().getShape(),
                                   getType().getShape());
}

} // namespace tilewright::gpu
