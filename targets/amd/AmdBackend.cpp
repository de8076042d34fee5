//===- AmdBackend.cpp - The back end for AMD GPUs -------------------------===//

#include "tilewright/targets/amd/AmdBackend.h"
#include "tilewright/dialects/tile_gpu/TileGPUOps.h"
#include "tilewright/runtime/hip/DeviceLibraries.h"
#include "tilewright/targets/RunLLD.h"
#include "tilewright/targets/RunLLVM.h"
#include "tilewright/targets/amd/internal/Devices.h"
#include "tilewright/targets/gpu/DeviceLibrary.h"

#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h"
#include "llvm/BinaryFormat/MsgPackReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <mutex>

using namespace llvm;
using namespace tilewright;
using gpu::Emission;
using runtime::Status;

static constexpr StringLiteral architectures[] = {"gfx90a", "gfx942", "gfx950",
                                                  "gfx1100"};
/// The oldest version of code objects that every one of those loads.
static constexpr uint32_t codeObjectVersion = 500;

static bool isCdna(const TargetDescription &target) {
  return target.processor.starts_with("gfx9");
}

static const Target &getLLVMTarget(const Triple &triple) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    LLVMInitializeAMDGPUAsmParser();
  });
  std::string error;
  return *TargetRegistry::lookupTarget(triple, error);
}

/// Defines the constants by which the device libraries choose their code.
static void configureLibraries(Module &module,
                               const TargetDescription &target) {
  int digits = std::stoi(target.processor.substr(3), nullptr, 16);
  int major = digits >> 12 ? 10 + (digits >> 8 & 15) : digits >> 8;
  for (GlobalVariable &constant : module.globals()) {
    StringRef name = constant.getName();
    if (!constant.isDeclaration() || !name.consume_front("__oclc_"))
      continue;
    // The others allow inexact results.
    int value =
        StringSwitch<int>(name)
            .Case("ISA_version",
                  1000 * major + 100 * (digits >> 4 & 15) + (digits & 15))
            .Case("ABI_version", codeObjectVersion)
            .Case("wavefrontsize64", isCdna(target))
            .Case("wavefrontsize_log2", isCdna(target) ? 6 : 5)
            .Case("correctly_rounded_sqrt32", 1)
            .Default(0);
    constant.setInitializer(ConstantInt::get(constant.getValueType(), value));
    constant.setLinkage(GlobalValue::InternalLinkage);
  }
}

static Status linkLibraries(Module &module, TargetMachine &machine,
                            const TargetDescription &target) {
  bool hasLinked = false;
  for (std::string name : {"ocml", "ockl"}) {
    std::string prefix = "__" + name + "_";
    if (!gpu::findUndefined(module, prefix))
      continue;
    runtime::Expected<std::string> path = runtime::hip::findDeviceLibrary(name);
    if (!path)
      return path.getError();
    if (Status status = gpu::linkDeviceLibrary(module, *path, prefix);
        status.failed())
      return status;
    hasLinked = true;
  }
  configureLibraries(module, target);
  // Making their choices first leaves less to inline.
  if (hasLinked)
    runLLVMPasses(machine, module, "function(sccp,simplifycfg)");
  return {};
}

/// Spares the registers, and the runtime's work, for what `kernel` never reads.
/// LLVM's own analysis of that takes as long as a small kernel's compilation.
static void declineInputs(Function &kernel) {
  Module &module = *kernel.getParent();
  if (gpu::findUndefined(module, "__ockl_"))
    return;
  for (StringRef input :
       {"completion-action", "default-queue", "dispatch-id", "dispatch-ptr",
        "flat-scratch-init", "heap-ptr", "hostcall-ptr", "lds-kernel-id",
        "multigrid-sync-arg", "queue-ptr", "workitem-id-y", "workitem-id-z"})
    kernel.addFnAttr(("amdgpu-no-" + input).str());
  for (auto [input, intrinsic] : {std::pair("implicitarg-ptr", "implicitarg"),
                                  {"workgroup-id-y", "workgroup.id.y"},
                                  {"workgroup-id-z", "workgroup.id.z"}})
    if (!gpu::findUndefined(module, std::string("llvm.amdgcn.") + intrinsic))
      kernel.addFnAttr(std::string("amdgpu-no-") + input);
}

/// The lowering has made the approximations that it wants. LLVM's own would
/// divide by multiplying with a reciprocal, which overflows.
static void forbidApproximation(Function &kernel) {
  for (Instruction &instruction : instructions(kernel))
    if (isa<FPMathOperator>(instruction))
      instruction.setHasApproxFunc(false);
}

/// Reads figures from the note, in MessagePack, that describes the kernel.
static void recordResources(runtime::Artifact &artifact) {
  StringRef note = artifact.code;
  note = note.substr(note.find("amdhsa.kernels"));
  for (auto [key, field] :
       {std::pair<StringRef, StringRef>("registers", ".vgpr_count"),
        {"scalar-registers", ".sgpr_count"},
        {"spilled-registers", ".vgpr_spill_count"},
        {"local-bytes", ".private_segment_fixed_size"}}) {
    msgpack::Object number;
    if (expectedToOptional(
            msgpack::Reader(note.split(field).second).read(number)) == true)
      artifact.metadata[key.str()] = std::to_string(number.UInt);
  }
}

namespace {
class AmdBackend : public gpu::GpuBackend {
public:
  StringRef getName() const final { return "hip"; }

  ArrayRef<StringLiteral> getArchitectures() const final {
    return architectures;
  }

  runtime::Expected<TargetDescription>
  describe(const runtime::Target &target) const final {
    const std::string &name = target.architecture;
    if (!is_contained(architectures, name))
      return gpu::refuseArchitecture(target, architectures);
    return TargetDescription{target, "amdgcn-amd-amdhsa", name, name, {}};
  }

private:
  unsigned getWarpSize(const TargetDescription &target) const final {
    return isCdna(target) ? 64 : 32;
  }

  std::vector<std::string>
  getFeatures(const TargetDescription &target) const final {
    if (target.processor == "gfx950")
      return {"amdgcn", "amdgcn-bfloat16"};
    return {"amdgcn"};
  }

  runtime::Expected<std::unique_ptr<TargetMachine>>
  createMachine(const Emission &emission) const final {
    Triple triple(emission.target.triple);
    // Triton, whose code has run on these GPUs, does without half registers.
    StringRef features = isCdna(emission.target) ? "" : "-real-true16";
    return std::unique_ptr<TargetMachine>(
        getLLVMTarget(triple).createTargetMachine(
            triple, emission.target.processor, features, TargetOptions(),
            Reloc::PIC_));
  }

  Status prepare(Function &kernel, TargetMachine &machine,
                 const Emission &emission) const final {
    Module &module = *kernel.getParent();
    const gpu::Settings &settings = emission.settings;
    module.setModuleFlag(Module::Error, "amdhsa_code_object_version",
                         codeObjectVersion);
    kernel.setCallingConv(CallingConv::AMDGPU_KERNEL);
    kernel.addFnAttr("uniform-work-group-size", "true");
    std::string threads = std::to_string(emission.artifact.threadsPerProgram);
    kernel.addFnAttr("amdgpu-flat-work-group-size", threads + "," + threads);
    // Sums stay where other instructions can reach them.
    kernel.addFnAttr("amdgpu-agpr-alloc", "0");
    if (settings.wavesPerUnit)
      kernel.addFnAttr("amdgpu-waves-per-eu",
                       std::to_string(settings.wavesPerUnit));
    // On CDNA, LLVM counts in pairs of a vector and an accumulator register.
    if (int registers = settings.maxRegisters)
      kernel.addFnAttr("amdgpu-num-vgpr",
                       std::to_string(registers >> isCdna(emission.target)));
    // These can have their first arguments in registers from the start.
    if (is_contained({"gfx942", "gfx950"}, emission.target.processor))
      for (Argument &argument : kernel.args())
        argument.addAttr(Attribute::InReg);
    declineInputs(kernel);
    forbidApproximation(kernel);
    // A loop that is left from its top keeps two copies of each sum.
    runLLVMPasses(machine, module, "function(loop(loop-rotate))");
    return linkLibraries(module, machine, emission.target);
  }

  Status generate(Function &kernel, TargetMachine &machine,
                  const Emission &emission) const final {
    Module &module = *kernel.getParent();
    emission.observe("amdgcn", ".s", [&] {
      runtime::Expected<std::string> text = emitMachineCode(
          machine, *CloneModule(module), CodeGenFileType::AssemblyFile);
      return text ? *text : "";
    });
    if (emission.isSimulated) {
      emission.artifact.code = printLLVMModule(module);
      return {};
    }
    runtime::Expected<std::string> code =
        emitMachineCode(machine, module, CodeGenFileType::ObjectFile);
    if (code)
      code = linkWithLLD({"-shared", "--no-undefined"}, *code);
    if (!code)
      return code.getError();
    emission.artifact.code = std::move(*code);
    recordResources(emission.artifact);
    return {};
  }
};
} // namespace

std::unique_ptr<gpu::GpuBackend> amd::createBackend() {
  return std::make_unique<AmdBackend>();
}

void amd::registerDialects(mlir::DialectRegistry &registry) {
  mlir::registerROCDLDialectTranslation(registry);
  registry.addExtension(
      +[](mlir::MLIRContext *context, gpu::TileGPUDialect *dialect) {
        context->loadDialect<mlir::ROCDL::ROCDLDialect>();
        dialect->devices.add(gpu::getAmdDevice);
      });
}
