//===- SameThread.h - Accesses that need no barrier -------------*- C++ -*-===//

#ifndef TILEWRIGHT_PASSES_GPU_SAMETHREAD_H
#define TILEWRIGHT_PASSES_GPU_SAMETHREAD_H

#include "tilewright/passes/gpu/GlobalAccess.h"

namespace tilewright::gpu {

/// Whether each address that both global accesses touch is touched by only one
/// thread, whose own order then keeps them in order. `loop` is the outermost
/// loop that went round between them, or null.
bool meetOnlyWithinThreads(mlir::Operation *earlier, mlir::Operation *later,
                           mlir::Operation *loop, const Device &device,
                           IndexFacts &facts);

} // namespace tilewright::gpu

#endif // TILEWRIGHT_PASSES_GPU_SAMETHREAD_H
