//===- CudaDriver.cpp - Runs kernels on NVIDIA GPUs -----------------------===//

#include "tilewright/runtime/cuda/CudaDriver.h"
#include "tilewright/runtime/cuda/Api.h"

#include <atomic>
#include <mutex>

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

/// As `inContext`, for calls that would otherwise spoil a graph's capture.
template <typename Task>
static Status besideCapture(int device, const Task &task) {
  return inContext(device, [&]() -> Status {
    int32_t mode = relaxedCapture;
    TILEWRIGHT_RETURN_IF_FAILED(api().cuThreadExchangeStreamCaptureMode(&mode));
    Status status = task();
    Status restored = api().cuThreadExchangeStreamCaptureMode(&mode);
    return status.failed() ? status : restored;
  });
}

/// Code for a major version also runs on its later minor ones.
static std::string getArchitecture(int64_t major, int64_t minor) {
  if (major > 8)
    minor = 0;
  else if (major == 8 && minor == 8)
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
/// Its modules are never unloaded: a queue or a graph may still refer to them.
class CudaKernel final : public Kernel {
public:
  explicit CudaKernel(Artifact artifact)
      : Kernel(std::move(artifact)), functions(getMachine().gpus.size()) {}

private:
  Status run(const Launch &launch) const final {
    TILEWRIGHT_RETURN_IF_FAILED(checkCudaGrid(launch.grid));
    Status status =
        inContext(launch.queue.device, [&] { return enqueue(launch); });
    return status.failed()
               ? status.at("cannot launch '" + getArtifact().name + "'")
               : status;
  }

  Status enqueue(const Launch &launch) const {
    std::atomic<Handle> &function = functions[launch.queue.device];
    if (!function)
      TILEWRIGHT_RETURN_IF_FAILED(besideCapture(
          launch.queue.device, [&] { return load(launch.queue.device); }));
    // The driver copies from each slot as many bytes as the parameter has.
    static thread_local std::vector<void *> slots;
    slots.clear();
    for (const uint64_t &slot : launch.arguments)
      slots.push_back(const_cast<uint64_t *>(&slot));
    auto [x, y, z] = launch.grid;
    return api().cuLaunchKernel(
        function, x, y, z, getArtifact().threadsPerProgram, 1, 1,
        getArtifact().scratchBytes, launch.queue.stream,
        slots.empty() ? nullptr : slots.data(), nullptr);
  }

  Status load(int device) const {
    std::lock_guard lock(loading);
    if (functions[device])
      return {};
    const Artifact &artifact = getArtifact();
    Expected<DeviceProperties> gpu = describeGpu(device);
    if (!gpu)
      return gpu.getError();
    TILEWRIGHT_RETURN_IF_FAILED(
        checkSharedMemory(artifact, gpu->maxScratchBytes));
    Handle module = nullptr, function = nullptr;
    if (Status status = api().cuModuleLoadData(&module, artifact.code.data());
        status.failed())
      return status.at("its code is for '" + artifact.target.str() +
                       "' and the GPU is an " + gpu->architecture +
                       ", whose driver must be as new as ptxas");
    TILEWRIGHT_RETURN_IF_FAILED(api().cuModuleGetFunction(
        &function, module, artifact.getGpuSymbol().c_str()));
    if (artifact.scratchBytes > defaultSharedBytes)
      TILEWRIGHT_RETURN_IF_FAILED(api().cuFuncSetAttribute(
          function, dynamicSharedLimit,
          static_cast<int32_t>(artifact.scratchBytes)));
    functions[device] = function;
    return {};
  }

  /// By device; null until its first launch there.
  mutable std::vector<std::atomic<Handle>> functions;
  mutable std::mutex loading;
};

class CudaEvent final : public Event {
public:
  explicit CudaEvent(int device) : device(device) {}
  // A destructor has nobody to tell, and a lost context fails the next call
  // too.
  ~CudaEvent() final {
    if (event)
      (void)inContext(device, [&] { return api().cuEventDestroy_v2(event); });
  }

  Status record(void *stream) {
    return inContext(device, [&]() -> Status {
      TILEWRIGHT_RETURN_IF_FAILED(api().cuEventCreate(&event, 0));
      return api().cuEventRecord(event, stream);
    });
  }

  Expected<bool> hasPassed() const final {
    Result result = success;
    TILEWRIGHT_RETURN_IF_FAILED(besideCapture(device, [&] {
      result = api().cuEventQuery.unchecked(event);
      return result == notReady ? Status() : toStatus(result, "cuEventQuery");
    }));
    return result == success;
  }

  Expected<double> getSecondsSince(const Event &start) const final {
    float milliseconds = 0;
    TILEWRIGHT_RETURN_IF_FAILED(besideCapture(device, [&]() -> Status {
      TILEWRIGHT_RETURN_IF_FAILED(api().cuEventSynchronize(event));
      return api().cuEventElapsedTime(
          &milliseconds, static_cast<const CudaEvent &>(start).event, event);
    }));
    return milliseconds / 1e3;
  }

private:
  int device;
  Handle event = nullptr;
};

class CudaBuffer final : public DeviceBuffer {
public:
  CudaBuffer(int device, Address address, size_t bytes)
      : device(device), address(address), bytes(bytes) {}
  ~CudaBuffer() final {
    (void)besideCapture(device, [&] { return api().cuMemFree_v2(address); });
  }

  uint64_t getAddress() const final { return address; }
  Status write(const void *source) final {
    return inContext(
        device, [&] { return api().cuMemcpyHtoD_v2(address, source, bytes); });
  }
  Status read(void *destination) const final {
    return inContext(device, [&] {
      return api().cuMemcpyDtoH_v2(destination, address, bytes);
    });
  }
  Status clear(void *stream) final {
    return inContext(device, [&] {
      return api().cuMemsetD8Async(address, 0, bytes, stream);
    });
  }

private:
  int device;
  Address address;
  size_t bytes;
};

class CudaDriver final : public GpuDriver {
public:
  std::string_view getName() const final { return "cuda"; }
  bool isActive() const final { return static_cast<bool>(findGpu(0)); }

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

  Expected<std::unique_ptr<Kernel>> load(Artifact artifact) final {
    if (Expected<Gpu *> gpu = findGpu(0); !gpu)
      return gpu.getError().at("cannot load kernel '" + artifact.name + "'");
    return std::make_unique<CudaKernel>(std::move(artifact));
  }

  bool canReachHostMemory(uint64_t address, int device) const final {
    Address mapped = 0;
    Status status = inContext(device, [&] {
      return api().cuPointerGetAttribute(&mapped, devicePointer, address);
    });
    return status.succeeded() && mapped == address;
  }

  Expected<std::unique_ptr<DeviceBuffer>> allocate(int device,
                                                   size_t bytes) final {
    Address address = 0;
    TILEWRIGHT_RETURN_IF_FAILED(besideCapture(device, [&] {
      return api().cuMemAlloc_v2(&address, std::max<size_t>(bytes, 1));
    }));
    return std::make_unique<CudaBuffer>(device, address, bytes);
  }

  Expected<bool> isCapturing(Queue queue) const final {
    int32_t state = notCapturing;
    TILEWRIGHT_RETURN_IF_FAILED(inContext(queue.device, [&] {
      return api().cuStreamIsCapturing(queue.stream, &state);
    }));
    return state != notCapturing;
  }

  Expected<std::unique_ptr<Event>> recordEvent(Queue queue) final {
    TILEWRIGHT_RETURN_IF_FAILED(refuseCapture(queue));
    auto event = std::make_unique<CudaEvent>(queue.device);
    TILEWRIGHT_RETURN_IF_FAILED(event->record(queue.stream));
    return event;
  }

  Status synchronize(Queue queue) final {
    TILEWRIGHT_RETURN_IF_FAILED(refuseCapture(queue));
    return besideCapture(
        queue.device, [&] { return api().cuStreamSynchronize(queue.stream); });
  }

private:
  Status refuseCapture(Queue queue) const {
    Expected<bool> capturing = isCapturing(queue);
    if (!capturing)
      return capturing.getError();
    if (!*capturing)
      return {};
    return makeError(ErrorKind::Unsupported,
                     "cannot time or await a stream while a graph captures it; "
                     "launch an autotuned kernel once beforehand");
  }
};
} // namespace

std::unique_ptr<GpuDriver> runtime::createCudaDriver() {
  return std::make_unique<CudaDriver>();
}
