//===- DerivedBackend.cpp - A back end that alters another ----------------===//

#include "tilewright/targets/DerivedBackend.h"
#include "tilewright/targets/Registration.h"

using namespace tilewright;
using runtime::Expected;

static Expected<Backend *> findBase(llvm::StringRef name,
                                    llvm::StringRef baseName) {
  if (name == baseName)
    return runtime::invalidInput("a back end cannot derive from itself");
  registerAllTargets();
  return findBackend(baseName);
}

DerivedBackend::DerivedBackend(llvm::StringRef name, llvm::StringRef baseName)
    : name(name), base(findBase(name, baseName)) {}

Expected<TargetDescription>
DerivedBackend::describe(const runtime::Target &target) const {
  if (!base)
    return base.getError().at("the base of target '" + name + "'");
  return (*base)->describe({(*base)->getName().str(), target.architecture});
}

std::vector<OptionDescription> DerivedBackend::getOptions() const {
  return base ? (*base)->getOptions() : Backend::getOptions();
}

void DerivedBackend::registerDialects(mlir::DialectRegistry &registry) const {
  if (base)
    (*base)->registerDialects(registry);
}

std::vector<LoweringStage>
DerivedBackend::getStages(const TargetDescription &target,
                          const BackendOptions &options) const {
  return (*base)->getStages(target, options);
}

runtime::Status DerivedBackend::emit(mlir::ModuleOp module,
                                     const TargetDescription &target,
                                     const BackendOptions &options,
                                     runtime::Artifact &artifact,
                                     StageObserver observe) const {
  return (*base)->emit(module, target, options, artifact, observe);
}
