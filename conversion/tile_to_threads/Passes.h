//===- Passes.h - Tiles to the code of one thread ---------------*- C++ -*-===//

#ifndef TILEWRIGHT_CONVERSION_TILE_TO_THREADS_PASSES_H
#define TILEWRIGHT_CONVERSION_TILE_TO_THREADS_PASSES_H

#include "tilewright/passes/gpu/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace tilewright::gpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilewright/conversion/tile_to_threads/Passes.h.inc"

} // namespace tilewright::gpu

#endif // TILEWRIGHT_CONVERSION_TILE_TO_THREADS_PASSES_H
