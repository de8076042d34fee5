//===- Coalescing.h - Layouts that suit global memory -----------*- C++ -*-===//

#ifndef TILEWRIGHT_ANALYSIS_GPU_COALESCING_H
#define TILEWRIGHT_ANALYSIS_GPU_COALESCING_H

#include "tilewright/analysis/gpu/GlobalAccess.h"

#include <map>

namespace tilewright::gpu {

/// Chooses layouts for the tiles that no dot decides. Tiles that meet get the
/// same one where they can, so that combining them needs no conversion.
class Coalescer {
public:
  Coalescer(mlir::Operation *kernel, const Device &device, BitAnalysis &facts);

  /// A layout in which a warp's lanes access neighbouring vectors.
  Distribution getForAccess(mlir::Operation *access) const;
  /// The same for a buffer, whatever its swizzle.
  Distribution getForBuffer(BufferType buffer) const;
  /// A layout for a tile that nothing else has a say in.
  Distribution getDefault(llvm::ArrayRef<int64_t> shape) const;

private:
  using Shape = std::vector<int64_t>;

  Distribution spread(llvm::ArrayRef<int64_t> shape, Indices order,
                      unsigned runBits, bool keepsRowsApart = false,
                      int leastRunBits = 0) const;
  Distribution spreadCopy(AsyncCopyOp copy) const;
  Distribution spreadBlocks(const GlobalAccess &load,
                            llvm::ArrayRef<Index> contiguous,
                            llvm::ArrayRef<Index> stored) const;

  const Device &device;
  BitAnalysis &facts;
  /// For each access, the shortest run of any whose data meets its own.
  llvm::DenseMap<mlir::Operation *, unsigned> runBits;
  /// For each shape, the shortest run of any access along its last axis.
  std::map<Shape, unsigned> usualRunBits;
  /// For each shape, the bits along which it is reduced or scanned.
  std::map<Shape, Index> combinedBits;
};

} // namespace tilewright::gpu

#endif // TILEWRIGHT_ANALYSIS_GPU_COALESCING_H
