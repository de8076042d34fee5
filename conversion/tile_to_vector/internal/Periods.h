//===- Periods.h - Divisions along a row ------------------------*- C++ -*-===//
//
// Kernels take a flat index apart with `i // n` and `i % n`. For `n` elements
// at a time, the first is one scalar and the second counts up. A row is
// therefore walked a period at a time, with one scalar division for each. What
// the results address is then a broadcast or a contiguous access instead of a
// gather.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_CONVERSION_TILE_TO_VECTOR_INTERNAL_PERIODS_H
#define TILEWRIGHT_CONVERSION_TILE_TO_VECTOR_INTERNAL_PERIODS_H

#include "tilewright/conversion/tile_to_vector/internal/LaneEvaluator.h"

namespace tilewright::cpu {

/// A stretch of a row in which no quotient changes.
struct Period {
  /// Has `evaluator`, `offset` elements into the period, divide nothing.
  void apply(LaneEvaluator &evaluator, mlir::Value offset) const;

  /// Its elements, as an `i64`. Zero if the divisions are not that regular.
  mlir::Value length;
  /// Whether no later period of the row will fill a vector either.
  mlir::Value isHopeless;

  struct Result {
    mlir::Value tile;
    mlir::AffineMap index;
    /// It is `start + slope * offset`.
    mlir::Value start;
    int64_t slope;
  };
  llvm::SmallVector<Result> results;
};

/// The divisions, fused into one root, of an even ramp by a uniform value.
class Periods {
public:
  Periods(mlir::Operation *root, mlir::AffineMap index, unsigned vectorAxis,
          int64_t lanes);

  bool empty() const { return divisions.empty(); }
  /// Builds the period that starts where `scalars` stands.
  Period find(LaneEvaluator &scalars) const;

private:
  using IndexedTile = std::pair<mlir::Value, mlir::AffineMap>;

  /// What each step along the row adds to `tile` within a period, if that is
  /// a known constant.
  std::optional<int64_t> getSlope(mlir::Value tile, mlir::AffineMap index);
  std::optional<int64_t> computeSlope(mlir::Operation *op,
                                      mlir::AffineMap index);
  std::optional<int64_t> addLimit(mlir::Operation *op, mlir::AffineMap index,
                                  int64_t slope);

  /// A division or an extension, which is regular until its operand, rising by
  /// `slope`, wraps.
  struct Limit {
    mlir::Operation *op;
    mlir::AffineMap index;
    int64_t slope;
  };

  unsigned vectorAxis;
  int64_t lanes;
  llvm::DenseMap<IndexedTile, std::optional<int64_t>> slopes;
  llvm::SmallVector<Limit> limits;
  llvm::SmallVector<IndexedTile> divisions;
};

} // namespace tilewright::cpu

#endif // TILEWRIGHT_CONVERSION_TILE_TO_VECTOR_INTERNAL_PERIODS_H
