//===- TileGPUOps.h - Moving tiles between threads --------------*- C++ -*-===//

#ifndef TILEWRIGHT_DIALECTS_TILE_GPU_TILEGPUOPS_H
#define TILEWRIGHT_DIALECTS_TILE_GPU_TILEGPUOPS_H

#include "tilewright/dialects/tile/TileOps.h"
#include "tilewright/dialects/tile_gpu/Device.h"

#include "mlir/IR/TensorEncoding.h"

#include "tilewright/dialects/tile_gpu/TileGPUDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "tilewright/dialects/tile_gpu/TileGPUAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "tilewright/dialects/tile_gpu/TileGPUTypes.h.inc"

namespace tilewright::gpu {

struct SharedMemory : mlir::SideEffects::Resource::Base<SharedMemory> {
  llvm::StringRef getName() final { return "tile_gpu.shared"; }
};

/// The byte at which an `alloc`'s buffer, or another op's scratch space, starts
/// in shared memory; nothing until it has been placed.
std::optional<int64_t> getSharedOffset(mlir::Operation *op);
void setSharedOffset(mlir::Operation *op, int64_t offset);

/// Whether `op`'s function is for a GPU with `feature`, or for none as yet.
bool mayUse(mlir::Operation *op, bool Device::*feature);

/// Visits the results of `op`, and the arguments of its regions.
void forEachDefinedValue(mlir::Operation *op,
                         llvm::function_ref<void(mlir::Value)> visit);

inline bool isTile(mlir::Value value) {
  return isa<mlir::RankedTensorType>(value.getType());
}
inline llvm::ArrayRef<int64_t> getShape(mlir::Value value) {
  return tile::getShape(value.getType());
}
inline Index getIndexMask(mlir::Value value) {
  return getIndexMask(getShape(value));
}

/// The layout of a tile, or of a tile type; null if it has none.
LayoutAttr getLayout(mlir::Type type);

/// The condition of a branch or a `while`, or the bounds and the step of a
/// `for`; nothing for any other op.
llvm::MutableArrayRef<mlir::OpOperand> getDecidingOperands(mlir::Operation *op);
/// Whether a `tile_gpu.divergent` decides `op`, or one of the ops around it.
bool diverges(mlir::Operation *op);
bool isInDivergentRegion(mlir::Operation *op);
/// Whether `op` runs only if a `tile.guard` fails.
bool isInSlowRegion(mlir::Operation *op);

} // namespace tilewright::gpu

#define GET_OP_CLASSES
#include "tilewright/dialects/tile_gpu/TileGPUOps.h.inc"

#endif // TILEWRIGHT_DIALECTS_TILE_GPU_TILEGPUOPS_H
