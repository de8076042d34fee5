//===- RecordStage.cpp - Note how far a module has been lowered -----------===//

#include "tilewright/targets/Manifest.h"
#include "tilewright/targets/Passes.h"

namespace tilewright::targets {
#define GEN_PASS_DEF_RECORDSTAGEPASS
#include "tilewright/targets/Passes.h.inc"
} // namespace tilewright::targets

using namespace mlir;
using namespace tilewright;

namespace {
struct RecordStage : targets::impl::RecordStagePassBase<RecordStage> {
  using Base::Base;

  void runOnOperation() final {
    if (failed(record(getOperation())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }

  LogicalResult record(ModuleOp module) {
    FailureOr<Manifest> manifest = Manifest::read(module);
    if (failed(manifest))
      return failure();
    if (manifest->kernel.empty())
      return emitError(
          module.getLoc(),
          "no kernel is selected; run --tilewright-select-kernel first");
    auto parsedTarget = runtime::Target::parse(target.getValue());
    if (!parsedTarget)
      return emitError(module.getLoc(), parsedTarget.getError().getMessage());
    manifest->target = *parsedTarget;
    manifest->options = parseOptions(backendOptions);
    manifest->stage = stage;
    manifest->write(module);
    return success();
  }
};
} // namespace
