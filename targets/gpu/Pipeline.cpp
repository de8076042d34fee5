//===- Pipeline.cpp - From tile to the LLVM dialect, for GPUs -------------===//

#include "tilewright/targets/gpu/Pipeline.h"

using namespace tilewright;

std::vector<LoweringStage> gpu::getStages(const PipelineOptions &) {
  return {{"llvm", [](mlir::OpPassManager &) {}}};
}
