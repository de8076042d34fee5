//===- TmaArray.h - Descriptor accesses that TMA can make -------*- C++ -*-===//

#ifndef TILEWRIGHT_PASSES_GPU_SUPPORT_TMAARRAY_H
#define TILEWRIGHT_PASSES_GPU_SUPPORT_TMAARRAY_H

#include "tilewright/analysis/gpu/BitAnalysis.h"
#include "tilewright/passes/gpu/support/TileBuilder.h"

namespace tilewright::gpu {

/// A descriptor's array, as the tensor memory accelerator sees it. That lists
/// axes innermost first, and takes a block as rows along its last axis.
class TmaArray {
public:
  /// Fails if no tensor map could describe the array, or unless the column in
  /// `offsets` is known to be aligned.
  static std::optional<TmaArray> find(tile::MakeDescriptorOp array,
                                      mlir::ValueRange offsets,
                                      BitAnalysis &facts);

  /// Whether the kernel's arguments say all that a launch needs for the map.
  bool isKnownAtLaunch() const;

  /// Whether a block is worth a trip through shared memory that it would not
  /// otherwise make.
  bool isLarge(const Device &device) const;

  /// Has copies use `placement`, from a block's index to an offset in a buffer.
  /// Fails if they cannot.
  bool usePlacement(const LinearMap &placement);
  LinearMap getPlacement() const;

  /// Builds the map before `user`, and before as many loops as it can.
  TensorMapOp createMap(mlir::Operation *user) const;

private:
  mutable tile::MakeDescriptorOp array;
  /// The block, with all axes but its last as one.
  mlir::RankedTensorType rows;
  int64_t rowBytes = 0;
};

mlir::Value createMbarriers(TileBuilder &b, int slots);

/// How many more tensor maps a kernel's parameters have room for.
int countSpareMaps(mlir::Operation *kernel);

} // namespace tilewright::gpu

#endif // TILEWRIGHT_PASSES_GPU_SUPPORT_TMAARRAY_H
