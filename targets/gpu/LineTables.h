//===- LineTables.h - Source lines for GPU code -----------------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_GPU_LINETABLES_H
#define TILEWRIGHT_TARGETS_GPU_LINETABLES_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace tilewright::gpu {

/// Gives `kernel` the debug information that becomes `.file` and `.loc`. Each
/// op keeps one line: the innermost outside the language's own library.
void addLineTables(mlir::LLVM::LLVMFuncOp kernel);

} // namespace tilewright::gpu

#endif // TILEWRIGHT_TARGETS_GPU_LINETABLES_H
