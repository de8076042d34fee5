/*===- Compiler.h - Compiling kernels from C ----------------------*- C -*-===*\
|*                                                                            *|
|* Link with libTilewrightCompiler. Errors are those of runtime/c/Runtime.h.  *|
|*                                                                            *|
\*===----------------------------------------------------------------------===*/

#ifndef TILEWRIGHT_TARGETS_C_COMPILER_H
#define TILEWRIGHT_TARGETS_C_COMPILER_H

#include "tilewright/runtime/c/Runtime.h"

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/** For those who build `tile` IR with MLIR's own C API. */
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Tile, tile);

/** Compiles the text of a module for `target`, such as "cpu", to an artifact
 * that twKernelLoad takes and `free` releases. `kernel` names the function, and
 * may be null if only one is public. `options` is null, or a list of
 * "name=value" that ends with null. */
TwError *twCompile(const char *text, const char *target, const char *kernel,
                   const char *const *options, void **artifact, size_t *size);

/** The same for a module in memory, which is left as it was. */
TwError *twCompileModule(MlirModule module, const char *target,
                         const char *kernel, const char *const *options,
                         void **artifact, size_t *size);

#ifdef __cplusplus
}
#endif

#endif /* TILEWRIGHT_TARGETS_C_COMPILER_H */
