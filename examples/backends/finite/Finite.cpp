//===- Finite.cpp - A target that stops at the first NaN ------------------===//

#include "tilewright/dialects/tile/TileOps.h"
#include "tilewright/runtime/Driver.h"
#include "tilewright/runtime/Plugin.h"
#include "tilewright/targets/DerivedBackend.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;
using namespace tilewright;
using runtime::Expected;

namespace {
/// Asserts, before each `tile.store` of floats, that what it writes is finite.
struct AssertFinite : PassWrapper<AssertFinite, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(AssertFinite)

  explicit AssertFinite(bool allowsInfinity) : allowsInfinity(allowsInfinity) {}

  void runOnOperation() final {
    getOperation().walk([&](tile::StoreOp store) {
      Value value = store.getValue();
      if (!isa<FloatType>(getElementTypeOrSelf(value)))
        return;
      ImplicitLocOpBuilder b(store.getLoc(), store);
      // x - x is NaN exactly where x is not finite.
      if (!allowsInfinity)
        value = arith::SubFOp::create(b, value, value);
      Value isFine =
          arith::CmpFOp::create(b, arith::CmpFPredicate::ORD, value, value);
      // A lane that is masked off may hold anything.
      if (Value mask = store.getMask())
        isFine =
            arith::CmpIOp::create(b, arith::CmpIPredicate::uge, isFine, mask);
      tile::AssertOp::create(b, isFine, "a stored value is not finite");
    });
  }

  bool allowsInfinity;
};

/// The `cpu` back end, with one more option and one more stage.
struct FiniteBackend : DerivedBackend {
  FiniteBackend() : DerivedBackend("finite", "cpu") {}

  std::vector<OptionDescription> getOptions() const final {
    std::vector<OptionDescription> options = DerivedBackend::getOptions();
    options.push_back({"infinity", {"refuse", "allow"}, "Stop only at NaN?"});
    return options;
  }

  std::vector<LoweringStage>
  getStages(const TargetDescription &target,
            const BackendOptions &options) const final {
    std::vector<LoweringStage> stages =
        DerivedBackend::getStages(target, options);
    auto build = [allow = options.at("infinity") == "allow"](auto &pm) {
      pm.addPass(std::make_unique<AssertFinite>(allow));
    };
    stages.insert(stages.begin(), {"asserted", build});
    return stages;
  }
};

/// Runs the code on the `cpu` driver, and counts its programs.
struct CountingKernel : runtime::Kernel {
  explicit CountingKernel(std::unique_ptr<Kernel> inner)
      : Kernel(inner->getArtifact()), inner(std::move(inner)) {}

  runtime::Status run(const runtime::Launch &launch) const final {
    if (auto [x, y, z] = launch.grid; launch.counters)
      (*launch.counters)["programs"] += x * y * z;
    runtime::Launch passed = launch;
    passed.isRecorded = false; // A profile has seen this launch already.
    return inner->launch(passed);
  }

  std::unique_ptr<Kernel> inner;
};

struct FiniteDriver : runtime::Driver {
  std::string_view getName() const final { return "finite"; }

  Expected<runtime::DeviceProperties> getProperties(const runtime::Target &,
                                                    int device) const final {
    return cpu->getProperties({}, device);
  }

  Expected<std::unique_ptr<runtime::Kernel>>
  load(runtime::Artifact artifact) final {
    auto inner = cpu->load(std::move(artifact));
    if (!inner)
      return inner.getError();
    return std::make_unique<CountingKernel>(std::move(*inner));
  }

  Driver *cpu = *runtime::findDriver("cpu");
};
} // namespace

TILEWRIGHT_EXPORT_BACKEND(FiniteBackend)
TILEWRIGHT_EXPORT_DRIVER(FiniteDriver)
