//===- TargetPipeline.h - A target's stages, ready to run -------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_TARGETPIPELINE_H
#define TILEWRIGHT_TARGETS_TARGETPIPELINE_H

#include "tilewright/targets/Backend.h"

namespace tilewright {

/// A back end, configured. `compile` and `kernel-opt` both lower through this.
struct TargetPipeline {
  Backend *backend;
  TargetDescription target;
  BackendOptions options;
  /// `tile`, then the back end's own. Each ends by updating the manifest.
  std::vector<LoweringStage> stages;

  static runtime::Expected<TargetPipeline> create(const runtime::Target &target,
                                                  const BackendOptions &options,
                                                  const std::string &kernel);

  /// How many stages there are up to and including the one called `name`.
  runtime::Expected<size_t> countStagesThrough(llvm::StringRef name) const;
};

/// Inlines every call and drops the callees, but optimises nothing.
void addInliningPasses(mlir::OpPassManager &pm);

/// Registers `tilewright-<name>-pipeline` for each back end.
void registerTargetPipelines();

} // namespace tilewright

#endif // TILEWRIGHT_TARGETS_TARGETPIPELINE_H
