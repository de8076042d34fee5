//===- Passes.h - Tiles to loops over vectors -------------------*- C++ -*-===//

#ifndef TILEWRIGHT_CONVERSION_TILE_TO_VECTOR_PASSES_H
#define TILEWRIGHT_CONVERSION_TILE_TO_VECTOR_PASSES_H

#include "tilewright/passes/cpu/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace tilewright::cpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilewright/conversion/tile_to_vector/Passes.h.inc"

} // namespace tilewright::cpu

#endif // TILEWRIGHT_CONVERSION_TILE_TO_VECTOR_PASSES_H
