//===- DerivedBackend.h - A back end that alters another --------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_DERIVEDBACKEND_H
#define TILEWRIGHT_TARGETS_DERIVEDBACKEND_H

#include "tilewright/targets/Backend.h"

namespace tilewright {

/// Does all that its base does, under another name. A subclass overrides what
/// differs: `getStages`, say, to add to the base's stages or replace some.
class DerivedBackend : public Backend {
public:
  /// `baseName` is a kind of target, such as `cpu`, and not `name` itself. If
  /// there is no such back end, `describe` says so.
  DerivedBackend(llvm::StringRef name, llvm::StringRef baseName);

  llvm::StringRef getName() const final { return name; }

  /// The result names the base's target, with the same architecture.
  runtime::Expected<TargetDescription>
  describe(const runtime::Target &target) const override;
  std::vector<OptionDescription> getOptions() const override;
  void registerDialects(mlir::DialectRegistry &registry) const override;
  std::vector<LoweringStage>
  getStages(const TargetDescription &target,
            const BackendOptions &options) const override;
  runtime::Status emit(mlir::ModuleOp module, const TargetDescription &target,
                       const BackendOptions &options,
                       runtime::Artifact &artifact,
                       StageObserver observe) const override;

private:
  std::string name;
  runtime::Expected<Backend *> base;
};

} // namespace tilewright

#endif // TILEWRIGHT_TARGETS_DERIVEDBACKEND_H
