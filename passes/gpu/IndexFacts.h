//===- IndexFacts.h - How values change across a tile -----------*- C++ -*-===//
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
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_PASSES_GPU_INDEXFACTS_H
#define TILEWRIGHT_PASSES_GPU_INDEXFACTS_H

#include "tilewright/dialects/tile_gpu/TileGPUOps.h"

namespace tilewright::gpu {

/// What is known of a scalar or a tile. Pointers are counted in bytes.
struct Facts {
  /// The bits that the value does not depend on.
  Index getConstantBits() const;
  int64_t getStep(Index bit) const { return steps[std::countr_zero(bit)]; }
  /// What setting all of `bits`, whose steps are known, adds.
  int64_t sumSteps(Index bits) const;
  /// The trailing zeros of the elements whose `clear` bits are clear.
  unsigned getZeros(Index clear = 0) const;
  /// Gives up the exact steps of all other bits.
  void keep(Index bits);

  bool operator==(const Facts &) const = default;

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

/// Finds `Facts` for the values of a kernel whose sizes are powers of two. It
/// also answers for values made later, so long as none has been erased.
class IndexFacts {
public:
  explicit IndexFacts(mlir::Operation *kernel);

  /// What always holds.
  const Facts &get(mlir::Value value) { return find(value).proven; }
  /// What holds if its assumptions and the kernel's hints do. A signed `%` or
  /// `//` keeps runs of elements together only while its dividend is not
  /// negative.
  const Facts &getAssuming(mlir::Value value) { return find(value).assumed; }

private:
  struct Entry {
    Facts proven, assumed;
  };

  Entry &find(mlir::Value value);
  void visit(mlir::Block &block);
  void visitRegions(mlir::Operation *op);
  void compute(mlir::Value value);
  void computeHint(tile::HintOp op);
  void set(mlir::Value value, const Facts &facts);
  bool join(mlir::ValueRange targets, mlir::ValueRange sources);

  llvm::DenseMap<mlir::Value, std::unique_ptr<Entry>> entries;
};

} // namespace tilewright::gpu

#endif // TILEWRIGHT_PASSES_GPU_INDEXFACTS_H
