//===- NvidiaBackend.cpp - The back end for NVIDIA GPUs -------------------===//

#include "tilewright/targets/nvidia/NvidiaBackend.h"
#include "tilewright/runtime/cuda/Toolkit.h"
#include "tilewright/targets/RunLLVM.h"
#include "tilewright/targets/gpu/DeviceLibrary.h"
#include "tilewright/targets/nvidia/Ptxas.h"

#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;
using namespace tilewright;
using namespace tilewright::nvidia;
using gpu::Emission;
using runtime::Status;

static constexpr StringLiteral architectures[] = {
    "sm_80", "sm_86", "sm_87", "sm_89", "sm_90", "sm_100", "sm_120"};

/// The first version of PTX that has all that the lowering uses.
static unsigned getOldestPtx(StringRef architecture) {
  return StringSwitch<unsigned>(architecture)
      .Case("sm_89", 84)
      .Case("sm_100", 86)
      .Case("sm_120", 87)
      .Default(80);
}

static const Target &getLLVMTarget(const Triple &triple) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    // Only this flag gives pointers to shared memory 32 bits.
    if (cl::Option *flag = cl::getRegisteredOptions().lookup("nvptx-short-ptr"))
      flag->addOccurrence(0, flag->ArgStr, "true");
  });
  std::string error;
  return *TargetRegistry::lookupTarget(triple, error);
}

static Status linkLibdevice(Module &module, TargetMachine &machine) {
  if (!gpu::findUndefined(module, "__nv_"))
    return {};
  runtime::Expected<std::string> path = runtime::cuda::findLibdevice();
  if (!path)
    return path.getError();
  if (Status status = gpu::linkDeviceLibrary(module, *path, "__nv_");
      status.failed())
    return status;
  // Its functions ask whether to flush subnormals, and whether `sqrtf` must be
  // exact. Settling that first leaves less to inline.
  module.setModuleFlag(Module::Override, "nvvm-reflect-ftz", uint32_t{0});
  module.setModuleFlag(Module::Override, "nvvm-reflect-prec-sqrt", uint32_t{1});
  runLLVMPasses(machine, module, "nvvm-reflect");
  return {};
}

namespace {
class NvidiaBackend : public gpu::GpuBackend {
public:
  StringRef getName() const final { return "cuda"; }

  ArrayRef<StringLiteral> getArchitectures() const final {
    return architectures;
  }

  runtime::Expected<TargetDescription>
  describe(const runtime::Target &target) const final {
    std::string name =
        target.architecture == "sm_90a" ? "sm_90" : target.architecture;
    if (!is_contained(architectures, name))
      return gpu::refuseArchitecture(target, architectures);
    // Only `sm_90a` has `wgmma`.
    return TargetDescription{target,
                             "nvptx64-nvidia-cuda",
                             name == "sm_90" ? "sm_90a" : name,
                             name,
                             {}};
  }

private:
  unsigned getWarpSize(const TargetDescription &) const final { return 32; }

  runtime::Expected<std::unique_ptr<TargetMachine>>
  createMachine(const Emission &emission) const final {
    const TargetDescription &target = emission.target;
    unsigned version = newestPtxVersion;
    if (!emission.isSimulated) {
      runtime::Expected<Ptxas> ptxas = Ptxas::find();
      if (!ptxas)
        return ptxas.getError();
      version = ptxas->ptxVersion;
      if (unsigned oldest = getOldestPtx(target.tuning); version < oldest)
        return runtime::makeError(runtime::ErrorKind::Assembler, target.tuning,
                                  " needs PTX ", oldest / 10, ".", oldest % 10,
                                  ", but '", ptxas->path, "' reads only ",
                                  version / 10, ".", version % 10);
    }
    Triple triple(target.triple);
    return std::unique_ptr<TargetMachine>(
        getLLVMTarget(triple).createTargetMachine(
            triple, target.processor, "+ptx" + std::to_string(version),
            TargetOptions(), Reloc::PIC_));
  }

  Status prepare(Function &kernel, TargetMachine &machine,
                 const Emission &emission) const final {
    kernel.setCallingConv(CallingConv::PTX_Kernel);
    kernel.addFnAttr("nvvm.reqntid",
                     std::to_string(emission.artifact.threadsPerProgram));
    if (int registers = emission.settings.maxRegisters)
      kernel.addFnAttr("nvvm.maxnreg", std::to_string(registers));
    return linkLibdevice(*kernel.getParent(), machine);
  }

  Status generate(Function &kernel, TargetMachine &machine,
                  const Emission &emission) const final {
    runtime::Expected<std::string> ptx = emitMachineCode(
        machine, *kernel.getParent(), CodeGenFileType::AssemblyFile);
    if (!ptx)
      return ptx.getError();
    emission.observe("ptx", ".ptx", [&] { return *ptx; });
    if (emission.isSimulated) {
      emission.artifact.code = std::move(*ptx);
      return {};
    }
    runtime::Expected<Ptxas> ptxas = Ptxas::find();
    return ptxas ? ptxas->assemble(*ptx, emission) : ptxas.getError();
  }
};
} // namespace

std::unique_ptr<gpu::GpuBackend> nvidia::createBackend() {
  return std::make_unique<NvidiaBackend>();
}

void nvidia::registerDialects(mlir::DialectRegistry &registry) {
  mlir::registerNVVMDialectTranslation(registry);
}
