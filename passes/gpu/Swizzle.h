//===- Swizzle.h - Layouts in shared memory ---------------------*- C++ -*-===//

#ifndef TILEWRIGHT_PASSES_GPU_SWIZZLE_H
#define TILEWRIGHT_PASSES_GPU_SWIZZLE_H

#include "tilewright/passes/gpu/Device.h"

namespace tilewright::gpu {

/// A placement, from index to offset, that stores the bits of `order` from the
/// lowest up. Its first `vectorBits` stay together. Above them it is swizzled,
/// so that lanes that differ in the bits of `phase` meet in no bank.
LinearMap getSwizzledPlacement(llvm::ArrayRef<Index> order, unsigned vectorBits,
                               int64_t elementBytes,
                               llvm::ArrayRef<Index> phase,
                               int64_t rowBytes = bankRowBytes);

/// The bits of the lanes that are served together when each accesses `bytes`.
Indices getPhase(const Distribution &layout, int64_t bytes,
                 int64_t rowBytes = bankRowBytes);

/// A placement in which `reader` finds its runs along `depth` in one piece. If
/// the tile arrives in vectors along another axis, `across`, then lanes with
/// neighbouring vectors can write it without meeting in a bank too.
LinearMap getPlacementForRuns(const Distribution &reader, Index depth,
                              Index across, int64_t elementBytes,
                              int64_t rowBytes);

/// The register bits that one access covers: those at the lowest offsets.
Indices getSharedVectorBits(const LinearMap &placement, Index registers,
                            int64_t elementBytes);

/// The layouts that warp-group products read and bulk copies write. A matrix is
/// cut along its contiguous axis into columns of `rowBytes`, in which each 16
/// bytes are swizzled by the address's higher bits.
struct CanonicalSwizzle {
  static std::optional<CanonicalSwizzle> match(BufferType buffer);
  LinearMap getPlacement(mlir::RankedTensorType tile) const;

  unsigned contiguousAxis;
  /// 32, 64 or 128.
  int64_t rowBytes;
};

/// How values get from one layout to another through shared memory.
struct Exchange {
  /// Picks the placement with the least work for both sides. The register bits
  /// in `rounds` are left out of it.
  static Exchange plan(const Distribution &from, const Distribution &to,
                       int64_t elementBytes, Index rounds = 0);

  LinearMap placement;
  int64_t bytes;
};

} // namespace tilewright::gpu

#endif // TILEWRIGHT_PASSES_GPU_SWIZZLE_H
