//===- Lowerings.h - How each op is lowered ---------------------*- C++ -*-===//

#ifndef TILEWRIGHT_CONVERSION_TILE_TO_THREADS_INTERNAL_LOWERINGS_H
#define TILEWRIGHT_CONVERSION_TILE_TO_THREADS_INTERNAL_LOWERINGS_H

#include "tilewright/analysis/gpu/Scratch.h"
#include "tilewright/conversion/tile_to_threads/Emitter.h"
#include "tilewright/conversion/tile_to_threads/Interfaces.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>

namespace tilewright::gpu {

/// Whether `op` makes each element by itself, without another thread's help.
bool hasElementLowering(mlir::Operation *op);
/// Whether such an op's elements are computed on demand.
bool isLazy(mlir::Operation *op);
/// The results of a lazy op, or of a pure op on scalars, at `offset`.
Values computeElements(ThreadBuilder &b, mlir::Operation *op, Index offset);
/// Its results at `offset` and at `offset | bit`, by one instruction on two
/// 16-bit floats. Empty if that would not save any.
Values computePair(ThreadBuilder &b, mlir::Operation *op, Index offset,
                   Index bit);

/// Whether any thread can compute any element of `source`, which may be null.
bool isFunctionOfIndex(mlir::Value source);
/// The element of such a tile at `index`, a run-time `i32`.
mlir::Value computeAtIndex(ThreadBuilder &b, mlir::Value source,
                           mlir::Value index);

/// The elements of several tiles, by offset.
using Parts = std::map<Index, Values>;

/// Moves the parts that `getPart` gives through the scratch space of `op`. Only
/// threads for which `writes` holds give theirs.
Parts exchange(ThreadBuilder &b, mlir::Operation *op, const Traffic &traffic,
               llvm::function_ref<Values(Index)> getPart,
               mlir::Value writes = {});

/// Lowers any op that is not lazy.
void lowerOp(ThreadBuilder &b, mlir::Operation *op);

/// Each attaches the lowerings of the source file of that name.
void attachCombinerLowerings(mlir::MLIRContext &context);
void attachControlFlowLowerings(mlir::MLIRContext &context);
void attachDebuggingLowerings(mlir::MLIRContext &context);
void attachDotLowerings(mlir::MLIRContext &context);
void attachElementLowerings(mlir::MLIRContext &context);
void attachExchangeLowerings(mlir::MLIRContext &context);
void attachGlobalAccessLowerings(mlir::MLIRContext &context);
void attachInlineAsmLowerings(mlir::MLIRContext &context);
void attachSynchronizationLowerings(mlir::MLIRContext &context);

} // namespace tilewright::gpu

#endif // TILEWRIGHT_CONVERSION_TILE_TO_THREADS_INTERNAL_LOWERINGS_H
