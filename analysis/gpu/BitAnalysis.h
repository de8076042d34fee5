//===- BitAnalysis.h - Facts about bits and alignment -----------*- C++ -*-===//
//
// A thread may access several elements at once only if the compiler can prove
// that they are neighbours, aligned, and masked alike. For
//
//   p + pid * 1024 + arange(1024)
//
// with `p` aligned to 16 bytes, setting bit `i` of the index adds `4 << i`
// bytes, and the first address has four trailing zeros. A mask `i < n`, where
// 16 divides `n`, does not depend on the low four bits.
//
// The CPU's analysis tests at run time what it cannot prove, and falls back to
// a rolled loop. A GPU cannot index its registers, so it has no such cheap
// fallback, and it needs alignment, which a CPU does not. Hence this one.
//
// It finds its fixed point over `RegionBranchOpInterface` itself. MLIR's
// `DataFlowSolver` answers only for the values that it was run on, and passes
// ask about the addresses that they have just built, so each would have to
// solve the whole kernel again.
//
// `--tilewright-gpu-print-bits` shows what it finds.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_ANALYSIS_GPU_BITANALYSIS_H
#define TILEWRIGHT_ANALYSIS_GPU_BITANALYSIS_H

#include "tilewright/dialects/tile_gpu/TileGPUOps.h"

namespace tilewright::gpu {

/// What is known of a scalar or a tile. Pointers are counted in bytes.
struct BitFacts {
  /// The bits that the value does not depend on.
  Index getConstantBits() const;
  int64_t getStep(Index bit) const { return steps[std::countr_zero(bit)]; }
  /// What setting all of `bits`, whose steps are known, adds.
  int64_t sumSteps(Index bits) const;
  /// The trailing zeros of the elements whose `clear` bits are clear.
  unsigned getZeros(Index clear = 0) const;
  /// Gives up the exact steps of all other bits.
  void keep(Index bits);

  bool operator==(const BitFacts &) const = default;

  /// What setting each bit of the index adds to the value, with wrapping.
  llvm::SmallVector<int64_t, 12> steps;
  /// The bits whose steps always hold, and those whose steps hold unless
  /// something overflows or wraps around, which is enough to choose a layout.
  Index exact = 0, likely = 0;
  /// The trailing zeros of the elements whose exact bits are clear.
  unsigned zeros = 0;
  /// Tiles that must have no negative element for these facts to hold, each
  /// with the bits that do not change its sign.
  llvm::SmallVector<std::pair<mlir::Value, Index>, 0> assumptions;
};

/// Whether the range of an integer, or of a tile of them, shows that.
bool isNeverNegative(mlir::Value value);

/// Finds `BitFacts` for the values of a kernel whose sizes are powers of two.
/// It also answers for values made later, so long as none has been erased.
class BitAnalysis {
public:
  explicit BitAnalysis(mlir::Operation *kernel);

  /// What always holds.
  const BitFacts &get(mlir::Value value) { return find(value).proven; }
  /// What holds if its assumptions and the kernel's hints do. A signed `%` or
  /// `//` keeps runs of elements together only while its dividend is not
  /// negative.
  const BitFacts &getAssuming(mlir::Value value) { return find(value).assumed; }

private:
  struct Entry {
    BitFacts proven, assumed;
  };

  Entry &find(mlir::Value value);
  void visit(mlir::Block &block);
  void visitRegions(mlir::RegionBranchOpInterface op);
  void compute(mlir::Value value);
  void computeHint(tile::HintOp op);
  void set(mlir::Value value, const BitFacts &facts);
  bool join(mlir::ValueRange targets);

  llvm::DenseMap<mlir::Value, std::unique_ptr<Entry>> entries;
};

} // namespace tilewright::gpu

#endif // TILEWRIGHT_ANALYSIS_GPU_BITANALYSIS_H
