//===- ReductionPlan.h - How threads share a reduction ----------*- C++ -*-===//

#ifndef TILEWRIGHT_ANALYSIS_GPU_REDUCTIONPLAN_H
#define TILEWRIGHT_ANALYSIS_GPU_REDUCTIONPLAN_H

#include "tilewright/dialects/tile_gpu/TileGPUOps.h"

namespace tilewright::gpu {

/// What follows once each thread has folded its own elements along the axis.
/// Lanes are named by the bits of their numbers.
struct ReductionPlan {
  /// The one with the fewest instructions.
  ReductionPlan(tile::ReduceOp op, const Device &device);

  /// In a *split*, two lanes each fold half of the results that they share, the
  /// half in which a register bit equals their own lane bit. At the end, each
  /// fetches the results that it gave away.
  struct Split {
    Index lane, bit;
  };
  llvm::SmallVector<Split> splits;
  /// The lanes that then fold all of their results, by butterfly.
  Index firstLanes = 0;
  /// Where warps share the axis, the layouts in which their parts are written
  /// to shared memory and read from it. Otherwise the two are equal.
  Distribution written, read;
  /// The lanes that read different warps' parts, and fold them by butterfly.
  Index secondLanes = 0;
};

} // namespace tilewright::gpu

#endif // TILEWRIGHT_ANALYSIS_GPU_REDUCTIONPLAN_H
