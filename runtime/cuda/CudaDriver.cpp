//===- CudaDriver.cpp - Runs kernels on NVIDIA GPUs -----------------------===//

#include "tilewright/runtime/cuda/CudaDriver.h"
#include "tilewright/runtime/ModuleDriver.h"
#include "tilewright/runtime/cuda/Api.h"

#include <atomic>

using namespace tilewright;
using namespace tilewright::runtime;
using namespace tilewright::runtime::cuda;

/// What a kernel may use without asking.
static constexpr uint64_t defaultSharedBytes = 48 << 10;

/// Only for use once `getMachine` has succeeded.
static const Api &api() { return *Api::get(); }

namespace {
struct Gpu {
  Device device = 0;
  /// Retained at first use, and never released.
  std::atomic<Handle> context = nullptr;
};

struct Machine {
  Status status;
  std::vector<Gpu> gpus;
};
} // namespace

static Status findGpus(std::vector<Gpu> &gpus) {
  if (!Api::get())
    return Api::get().getError();
  int32_t count = 0;
  TILEWRIGHT_RETURN_IF_FAILED(api().cuInit(0));
  TILEWRIGHT_RETURN_IF_FAILED(api().cuDeviceGetCount(&count));
  gpus = std::vector<Gpu>(count);
  for (int32_t index = 0; index < count; ++index)
    TILEWRIGHT_RETURN_IF_FAILED(api().cuDeviceGet(&gpus[index].device, index));
  return {};
}

static Machine &getMachine() {
  static Machine *machine = [] {
    auto *found = new Machine;
    found->status = findGpus(found->gpus);
    return found;
  }();
  return *machine;
}

static Expected<Gpu *> findGpu(int device) {
  Machine &machine = getMachine();
  TILEWRIGHT_RETURN_IF_FAILED(machine.status);
  if (device < 0 || static_cast<size_t>(device) >= machine.gpus.size())
    return invalidInput("there is no NVIDIA GPU number ", device,
                        "; there are ", machine.gpus.size());
  return &machine.gpus[device];
}

/// Runs `task` in a device's primary context. A thread that had another context
/// gets it back.
template <typename Task>
static Status inContext(int device, const Task &task) {
  Expected<Gpu *> gpu = findGpu(device);
  if (!gpu)
    return gpu.getError();
  Handle primary = (*gpu)->context, before = nullptr;
  if (!primary) {
    // Threads that race here get the same context.
    TILEWRIGHT_RETURN_IF_FAILED(
        api().cuDevicePrimaryCtxRetain(&primary, (*gpu)->device));
    (*gpu)->context = primary;
  }
  TILEWRIGHT_RETURN_IF_FAILED(api().cuCtxGetCurrent(&before));
  if (before == primary)
    return task();
  TILEWRIGHT_RETURN_IF_FAILED(api().cuCtxSetCurrent(primary));
  Status status = task();
  Status restored = api().cuCtxSetCurrent(before);
  return status.failed() ? status : restored;
}

/// Code for sm_86 also runs on 8.8. From sm_90 on, code uses instructions that
/// only its own architecture has.
static std::string getArchitecture(int64_t major, int64_t minor) {
  if (major == 8 && minor == 8)
    minor = 6;
  return "sm_" + std::to_string(10 * major + minor);
}

static Expected<DeviceProperties> describeGpu(int device) {
  Expected<Gpu *> gpu = findGpu(device);
  if (!gpu)
    return gpu.getError();
  std::array<char, 256> name{};
  TILEWRIGHT_RETURN_IF_FAILED(
      api().cuDeviceGetName(name.data(), name.size() - 1, (*gpu)->device));
  std::map<std::string, int64_t> values;
  for (auto [key, attribute] : {std::pair("major", majorVersion),
                                {"minor", minorVersion},
                                {"multiprocessor_count", multiprocessors},
                                {"max_shared_mem", sharedLimit},
                                {"max_num_regs", registersPerBlock},
                                {"l2_cache_bytes", cacheBytes},
                                {"sm_clock_rate", clockRate},
                                {"mem_clock_rate", memoryClockRate},
                                {"mem_bus_width", memoryBusWidth}}) {
    int32_t value = 0;
    TILEWRIGHT_RETURN_IF_FAILED(
        api().cuDeviceGetAttribute(&value, attribute, (*gpu)->device));
    values[key] = value;
  }
  return DeviceProperties{
      name.data(), values["multiprocessor_count"], values["max_shared_mem"],
      getArchitecture(values["major"], values["minor"]), values};
}

namespace {
class CudaDriver final : public ModuleDriver {
public:
  std::string_view getName() const final { return "cuda"; }

  Expected<size_t> countDevices() const final {
    if (Expected<Gpu *> gpu = findGpu(0); !gpu)
      return gpu.getError();
    return getMachine().gpus.size();
  }

  const ModuleCalls &getCalls() const final {
    static_assert(ModuleCalls::notReady == notReady &&
                  ModuleCalls::relaxedCapture == relaxedCapture &&
                  ModuleCalls::notCapturing == notCapturing &&
                  ModuleCalls::cooperativeGridTooLarge ==
                      cooperativeGridTooLarge);
    static const ModuleCalls calls{
        .launch = api().cuLaunchKernel,
        .launchCooperatively = api().cuLaunchCooperativeKernel,
        .exchangeCaptureMode = api().cuThreadExchangeStreamCaptureMode,
        .isCapturing = api().cuStreamIsCapturing,
        .synchronizeStream = api().cuStreamSynchronize,
        .createEvent = api().cuEventCreate,
        .destroyEvent = api().cuEventDestroy_v2,
        .recordEvent = api().cuEventRecord,
        .queryEvent = api().cuEventQuery,
        .synchronizeEvent = api().cuEventSynchronize,
        .getElapsedTime = api().cuEventElapsedTime,
        .allocate = api().cuMemAlloc_v2,
        .free = api().cuMemFree_v2,
        .allocateAsync = api().cuMemAllocAsync,
        .freeAsync = api().cuMemFreeAsync,
        .copyToDevice = api().cuMemcpyHtoD_v2,
        .copyToHost = api().cuMemcpyDtoH_v2,
        .fill = api().cuMemsetD8Async};
    return calls;
  }

  Status onDevice(int device, const Task &task) const final {
    return inContext(device, task);
  }

  int getCurrentDevice() const final {
    // The call fails in a thread with no context, whose device is the first.
    Device current = 0;
    if (!isActive() || api().cuCtxGetDevice.unchecked(&current) != success)
      return 0;
    const std::vector<Gpu> &gpus = getMachine().gpus;
    for (size_t index = 0; index < gpus.size(); ++index)
      if (gpus[index].device == current)
        return static_cast<int>(index);
    return 0;
  }

  Expected<DeviceProperties> getProperties(const Target &,
                                           int device) const final {
    return describeGpu(device);
  }

  Expected<bool> canReach(uint64_t address, int device) const final {
    Address mapped = 0;
    TILEWRIGHT_RETURN_IF_FAILED(inContext(device, [&] {
      const auto &query = api().cuPointerGetAttribute;
      Result result = query.unchecked(&mapped, devicePointer, address);
      // Any other error is the context's, such as an earlier kernel's fault.
      return toStatus(result == invalidValue ? success : result, query.name);
    }));
    return mapped == address;
  }

  Status checkGrid(const Grid &grid, uint64_t) const final {
    return checkCudaGrid(grid);
  }

  Status encodeTensorMap(const TensorMapFields &fields,
                         TensorMap &map) const final {
    static constexpr std::array<uint32_t, TensorMapFields::maxRank> steps{
        1, 1, 1, 1, 1};
    return api().cuTensorMapEncodeTiled(
        &map, int32_t(fields.dataType), fields.rank, fields.address,
        fields.sizes.data(), fields.strides.data(), fields.box.data(),
        steps.data(), plainLayout, int32_t(fields.swizzle), fetchLines,
        fillZeros);
  }

  Status loadFunction(const Artifact &artifact, const DeviceProperties &gpu,
                      Handle &function) const final {
    Handle module = nullptr;
    if (Status status = api().cuModuleLoadData(&module, artifact.code.data());
        status.failed())
      return status.at("its code is for '" + artifact.target.str() +
                       "' and the GPU is an " + gpu.architecture +
                       ", whose driver must be as new as ptxas");
    TILEWRIGHT_RETURN_IF_FAILED(api().cuModuleGetFunction(
        &function, module, artifact.getGpuSymbol().c_str()));
    if (artifact.scratchBytes <= defaultSharedBytes)
      return {};
    return api().cuFuncSetAttribute(
        function, dynamicSharedLimit,
        static_cast<int32_t>(artifact.scratchBytes));
  }
};
} // namespace

std::unique_ptr<GpuDriver> runtime::createCudaDriver() {
  return std::make_unique<CudaDriver>();
}
