//===- Combiners.h - What is known of a reduction ---------------*- C++ -*-===//

#ifndef TILEWRIGHT_ANALYSIS_COMBINERS_H
#define TILEWRIGHT_ANALYSIS_COMBINERS_H

#include "tilewright/dialects/tile/TileOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace tilewright::tile {

/// The value that `op`'s region leaves others unchanged with, if the region is
/// one well-known op. Such a region also commutes exactly.
mlir::TypedAttr getIdentityValue(ReduceOp op);

/// One for each result, if each is one such op on its own source; else none.
llvm::SmallVector<mlir::TypedAttr> getIdentityValues(ReduceOp op);

/// If `op` takes values and indices, and gives the extreme value and the least
/// signed index that has it, how it picks that value. It goes by what the
/// region does for each order of its arguments, not by how that is spelled.
std::optional<mlir::arith::AtomicRMWKind> getSearchKind(ReduceOp op);

} // namespace tilewright::tile

#endif // TILEWRIGHT_ANALYSIS_COMBINERS_H
