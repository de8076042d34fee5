//===- Pipeline.h - From tile to the LLVM dialect, for CPUs -----*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_CPU_PIPELINE_H
#define TILEWRIGHT_TARGETS_CPU_PIPELINE_H

#include "mlir/Pass/PassManager.h"

#include <string>

namespace tilewright::cpu {

/// The entry's attribute that says how many bytes of arena a thread needs.
inline constexpr char scratchBytesAttrName[] = "tilewright.scratch_bytes";

struct PipelineOptions {
  /// LLVM's names for the features that the code may use, implied ones
  /// included, such as `avx2`, `avx512f`, `avx512bf16` and `neon`.
  llvm::SmallVector<std::string> features;
};

/// Lowers the module's kernels to `scf` loops over `vector`s.
void buildVectorPipeline(mlir::OpPassManager &pm,
                         const PipelineOptions &options);

/// Lowers those loops to the LLVM dialect. Each kernel becomes one
/// `runtime::KernelEntry`.
void buildLLVMPipeline(mlir::OpPassManager &pm, const PipelineOptions &options);

} // namespace tilewright::cpu

#endif // TILEWRIGHT_TARGETS_CPU_PIPELINE_H
