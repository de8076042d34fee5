//===- GpuBackend.cpp - What all GPU back ends share ----------------------===//

#include "tilewright/targets/gpu/GpuBackend.h"
#include "tilewright/dialects/tilewright/TilewrightDialect.h"
#include "tilewright/runtime/GpuDriver.h"
#include "tilewright/runtime/TensorMaps.h"
#include "tilewright/targets/RunLLVM.h"
#include "tilewright/targets/gpu/LineTables.h"
#include "tilewright/targets/gpu/Pipeline.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::gpu;
using runtime::Status;

/// The lowering has unrolled each tile and placed each invariant where it wants
/// it, so no loop pass runs.
static constexpr StringLiteral passPipeline =
    "always-inline,globaldce,function(sroa,early-cse,correlated-propagation,"
    "instcombine<no-verify-fixpoint>,simplifycfg,adce)";

Settings::Settings(const BackendOptions &options)
    : warps(std::stoi(options.at("num-warps"))),
      stages(std::stoi(options.at("num-stages"))),
      maxRegisters(std::stoi(options.at("maxnreg"))),
      wavesPerUnit(std::stoi(options.at("waves-per-eu"))),
      ptxasArguments(options.at("ptx-options")),
      isCooperative(options.at("cooperative") == "true"),
      fusesFloats(options.at("fp-fusion") == "true"),
      hasLineTables(options.at("line-info") == "true"),
      remarks(options.at("remarks") == "true") {}

Status gpu::refuseArchitecture(const runtime::Target &target,
                               ArrayRef<StringLiteral> known) {
  return runtime::invalidInput(
      "target '", target.str(), "' names no known architecture; follow '",
      target.kind, ":' with one of ", llvm::join(known, ", "));
}

std::vector<OptionDescription> GpuBackend::getOptions() const {
  return {{"num-warps",
           {"4", "1", "2", "8", "16", "32"},
           "The warps that run each program"},
          {"num-stages", {"3"}, "The iterations that a loop has in flight", 64},
          {"maxnreg", {"0"}, "The most registers for a thread; 0 for any", 512},
          {"waves-per-eu",
           {"0"},
           "On AMD GPUs, the waves to leave registers for",
           32},
          {"ptx-options", {}, "On NVIDIA GPUs, more arguments for ptxas"},
          {"cooperative",
           {"false", "true"},
           "Run all programs of a launch at once, or refuse it"},
          {"fp-fusion",
           {"true", "false"},
           "Let a multiplication and an addition round once"},
          {"line-info", {"true", "false"}, "Record source lines in the code"},
          {"remarks",
           {"false", "true"},
           "Explain, by source line, the accesses and dots that are slow"}};
}

std::vector<LoweringStage>
GpuBackend::getStages(const TargetDescription &target,
                      const BackendOptions &options) const {
  Settings settings(options);
  return gpu::getStages({target.tuning, settings.warps, settings.stages,
                         settings.remarks, buildsTensorMaps(target),
                         getFeatures(target)});
}

Status GpuBackend::emit(ModuleOp module, const TargetDescription &target,
                        const BackendOptions &options,
                        runtime::Artifact &artifact,
                        StageObserver observe) const {
  return emit(module, {target, Settings(options), artifact, observe,
                       /*isSimulated=*/false});
}

static void forbidFusion(llvm::Module &module) {
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (isa<llvm::FPMathOperator>(instruction))
        instruction.setHasAllowContract(false);
}

/// Translates `module` and gives its kernel the name that drivers look for.
static llvm::Function *translate(ModuleOp module, llvm::LLVMContext &context,
                                 const Emission &emission) {
  const runtime::Artifact &artifact = emission.artifact;
  // The context owns a module that nobody else does.
  llvm::Module *translated =
      translateModuleToLLVMIR(module, context, artifact.getGpuSymbol())
          .release();
  if (!translated)
    return nullptr;
  if (!emission.settings.fusesFloats)
    forbidFusion(*translated);
  llvm::Function *kernel = translated->getFunction(artifact.name);
  kernel->setName(artifact.getGpuSymbol());
  kernel->setDoesNotThrow();
  return kernel;
}

Status GpuBackend::emit(ModuleOp module, const Emission &emission) const {
  runtime::Artifact &artifact = emission.artifact;
  auto entry = module.lookupSymbol<LLVM::LLVMFuncOp>(artifact.name);
  ArrayRef<Attribute> maps;
  if (entry && entry->hasAttr(tensorMapsAttrName))
    maps = entry->getAttrOfType<ArrayAttr>(tensorMapsAttrName).getValue();
  if (!entry || entry.isExternal() ||
      entry.getNumArguments() != artifact.parameters.size() + maps.size()) {
    emitError(module.getLoc())
        << "expected the kernel, an 'llvm.func' named '" << artifact.name
        << "' with " << artifact.parameters.size() << " parameters";
    return diagnosed();
  }
  if (auto bytes = entry->getAttrOfType<IntegerAttr>(scratchBytesAttrName))
    artifact.scratchBytes = bytes.getValue().getLimitedValue();
  artifact.threadsPerProgram =
      uint64_t{getWarpSize(emission.target)} * emission.settings.warps;
  if (emission.settings.isCooperative)
    artifact.requiredFeatures.emplace_back(runtime::cooperativeFeature);
  for (Attribute recipe : maps)
    artifact.requiredFeatures.push_back(
        std::string(runtime::TensorMapRecipe::prefix) +
        cast<StringAttr>(recipe).str());

  auto machine = createMachine(emission);
  if (!machine)
    return machine.getError();
  // Translation folds addresses, so it must know the sizes of pointers.
  Builder builder(module);
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  builder.getStringAttr(emission.target.triple));
  module->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      builder.getStringAttr(
          (*machine)->createDataLayout().getStringRepresentation()));
  if (emission.settings.hasLineTables)
    addLineTables(entry);

  return catchFatalErrors([&]() -> Status {
    llvm::LLVMContext context;
    context.setDiscardValueNames(true);
    llvm::Function *kernel = translate(module, context, emission);
    if (!kernel)
      return diagnosed();
    if (Status status = prepare(*kernel, **machine, emission); status.failed())
      return status;
    llvm::Module &code = *kernel->getParent();
    runLLVMPasses(**machine, code, passPipeline);
    emission.observe("llir", ".ll", [&] { return printLLVMModule(code); });
    return generate(*kernel, **machine, emission);
  });
}
