//===- TileBuilder.h - Index arithmetic on whole tiles ----------*- C++ -*-===//

#ifndef TILEWRIGHT_PASSES_GPU_SUPPORT_TILEBUILDER_H
#define TILEWRIGHT_PASSES_GPU_SUPPORT_TILEBUILDER_H

#include "tilewright/dialects/tile_gpu/TileGPUOps.h"
#include "tilewright/passes/ScalarBuilder.h"

namespace tilewright::gpu {

class TileBuilder : public tile::ScalarBuilder {
public:
  using ScalarBuilder::ScalarBuilder;

  Value i32(int64_t value) { return constant(getI32Type(), value); }
  /// The numbers below `size`, as a tile of `i32`.
  Value iota(int64_t size);
  /// A one-axis tile, laid along `axis` of `shape` and repeated along the rest.
  Value along(Value tile, llvm::ArrayRef<int64_t> shape, unsigned axis);
  /// Each element's position along `axis`.
  Value position(llvm::ArrayRef<int64_t> shape, unsigned axis) {
    return along(iota(shape[axis]), shape, axis);
  }
  /// `value`, in the shape of `like` if that is a tile.
  Value splatLike(Value value, Value like) {
    return isTile(like) ? splat(value, getShape(like)) : value;
  }
  Value permute(Value tile, llvm::ArrayRef<int64_t> order);
};

/// Whether `value` is zero, or a tile of zeros, or null.
bool isZero(mlir::Value value);

/// Whether GPUs can do `op` to two 16-bit floats at once.
bool takesPairs(mlir::Operation *op);

/// The tile that a block or a descriptor access moves; null for any other op.
mlir::RankedTensorType getAccessedBlock(mlir::Operation *op);

/// Replaces such an access by one through a tile of pointers, and returns that.
/// The original is left, unused, for the caller to erase.
mlir::Operation *expandToPointers(mlir::Operation *access);

} // namespace tilewright::gpu

#endif // TILEWRIGHT_PASSES_GPU_SUPPORT_TILEBUILDER_H
