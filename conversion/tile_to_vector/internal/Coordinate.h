//===- Coordinate.h - A position in each lane -------------------*- C++ -*-===//

#ifndef TILEWRIGHT_CONVERSION_TILE_TO_VECTOR_INTERNAL_COORDINATE_H
#define TILEWRIGHT_CONVERSION_TILE_TO_VECTOR_INTERNAL_COORDINATE_H

#include "tilewright/conversion/tile_to_vector/internal/Lanes.h"

#include "mlir/IR/AffineExpr.h"

namespace tilewright::cpu {

/// A position along one axis for each lane: `base + pattern[lane]`, plus
/// `varying[lane]`. Keeping the constant pattern apart is what shows that an
/// access is contiguous, or is a shuffle of one that is.
struct Coordinate {
  /// `start + step * lane`. `start` is known to be a multiple of `multiple`.
  static Coordinate get(const Lanes &lanes, mlir::Value start,
                        int64_t multiple = 1, int64_t step = 0);
  static Coordinate getConstant(const Lanes &lanes, int64_t value);
  /// `expr`, with `dims` for its dimensions.
  static Coordinate get(const Lanes &lanes, mlir::AffineExpr expr,
                        llvm::ArrayRef<Coordinate> dims);

  bool isConstant() const { return !base && !varying; }
  bool isUniform() const { return !varying && llvm::all_equal(pattern); }

  /// Only the lanes in `picks`, in that order.
  Coordinate pick(const Lanes &lanes, llvm::ArrayRef<int64_t> picks) const;

  /// The positions as an `i64` scalar or an `i32` vector.
  mlir::Value materialize(const Lanes &lanes) const;
  /// Whether each position is below `bound`, an `i64` no larger than a tile.
  mlir::Value isBelow(const Lanes &lanes, mlir::Value bound) const;

  /// An `i64`, or null for zero.
  mlir::Value base;
  /// What `base` is a multiple of. Zero is a multiple of everything.
  int64_t multiple = 0;
  llvm::SmallVector<int64_t, 16> pattern;
  /// A vector of `i32`, or null for zero.
  mlir::Value varying;
};

} // namespace tilewright::cpu

#endif // TILEWRIGHT_CONVERSION_TILE_TO_VECTOR_INTERNAL_COORDINATE_H
