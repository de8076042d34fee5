//===- Roots.h - Lowering each kind of root ---------------------*- C++ -*-===//

#ifndef TILEWRIGHT_CONVERSION_TILE_TO_VECTOR_INTERNAL_ROOTS_H
#define TILEWRIGHT_CONVERSION_TILE_TO_VECTOR_INTERNAL_ROOTS_H

#include "tilewright/conversion/tile_to_vector/internal/LoopNest.h"
#include "tilewright/passes/cpu/TileBuffer.h"

namespace tilewright::cpu {

/// A buffer for each of an op's results, which its loops fill.
class ResultBuffers {
public:
  ResultBuffers(tile::ScalarBuilder &b, mlir::Operation *op);

  Values read(LaneEvaluator &evaluator, mlir::AffineMap index) const;
  void write(LaneEvaluator &evaluator, mlir::AffineMap index,
             mlir::ValueRange values) const;
  /// The results, as loads.
  Values load(tile::ScalarBuilder &b) const;

private:
  mlir::Operation *op;
  llvm::SmallVector<TileBuffer> buffers;
};

// Each builds loops at `b`, and returns what replaces the op's results.

Values lowerRoot(tile::ScalarBuilder &b, tile::BlockStoreOp op,
                 const VectorUnit &unit);
Values lowerRoot(tile::ScalarBuilder &b, tile::StoreOp op,
                 const VectorUnit &unit);
Values lowerRoot(tile::ScalarBuilder &b, tile::ReduceOp op,
                 const VectorUnit &unit);
Values lowerRoot(tile::ScalarBuilder &b, tile::ScanOp op,
                 const VectorUnit &unit);

} // namespace tilewright::cpu

#endif // TILEWRIGHT_CONVERSION_TILE_TO_VECTOR_INTERNAL_ROOTS_H
