//===- Pipeline.cpp - From tile to the LLVM dialect, for GPUs -------------===//

#include "tilewright/targets/gpu/Pipeline.h"
#include "tilewright/conversion/numerics/Passes.h"
#include "tilewright/conversion/tile_to_threads/Passes.h"
#include "tilewright/targets/TargetPipeline.h"

#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace tilewright::gpu {

static void addLayoutPasses(OpPassManager &pm, const PipelineOptions &options) {
  const auto &[arch, warps, stages, remarks, buildsTensorMaps, features] =
      options;
  addInliningPasses(pm);

  OpPassManager &kernel = pm.nest<func::FuncOp>();
  auto tidy = [&] {
    kernel.addPass(createLoopInvariantCodeMotionPass());
    kernel.addPass(createCSEPass());
  };
  kernel.addPass(tile::createSetTargetPass(
      {arch, llvm::to_vector(features), unsigned(warps)}));
  kernel.addPass(createExpandSortsPass());
  kernel.addPass(tile::createDecomposePass());
  kernel.addPass(createNarrowLoopsPass());
  kernel.addPass(createCanonicalizerPass());
  tidy();
  kernel.addPass(createUnrollLoopsPass());
  kernel.addPass(createSimplifyReductionsPass());
  kernel.addPass(createCanonicalizerPass());
  kernel.addPass(tile::createCarryOffsetsPass());
  kernel.addPass(tile::createAccumulateInDotPass());
  kernel.addPass(createNarrowFloatsPass());
  kernel.addPass(createResolveDivergencePass());
  kernel.addPass(createPadTilesPass());
  tidy();
  kernel.addPass(createGuardSignsPass());
  kernel.addPass(createGroupTermsPass());
  kernel.addPass(createBufferDotsPass({remarks}));
  // Before block accesses are expanded, since descriptors may use TMA, and
  // before layouts, since what is read back from a buffer can have any.
  kernel.addPass(createPipelineLoopsPass({stages, buildsTensorMaps}));
  kernel.addPass(createLoadByTmaPass());
  kernel.addPass(createStoreByTmaPass());
  kernel.addPass(createExpandBlocksPass());
  tidy();
  // No canonicalization from here on: folds know nothing of layouts.
  kernel.addPass(createAssignLayoutsPass({remarks}));
  kernel.addPass(createAllocateSharedPass());
  kernel.addPass(createInsertBarriersPass());
}

static void addLLVMPasses(OpPassManager &pm, const PipelineOptions &options) {
  pm.addPass(numerics::createWidenNarrowFloats());
  pm.addPass(numerics::createHoistDivisors());
  pm.addPass(numerics::createGuardIntegers());
  pm.addPass(numerics::createExpandFloatCasts());
  pm.addPass(numerics::createMoveNarrowFloatsAsBits());
  pm.addPass(numerics::createCallMathLibrary());
  pm.addPass(createThreadsToLLVMPass());
}

std::vector<LoweringStage> getStages(const PipelineOptions &options) {
  return {
      {"tile_gpu", [=](OpPassManager &pm) { addLayoutPasses(pm, options); }},
      {"threads",
       [=](OpPassManager &pm) { pm.addPass(createTilesToThreadsPass()); }},
      {"llvm", [=](OpPassManager &pm) { addLLVMPasses(pm, options); }}};
}

} // namespace tilewright::gpu
