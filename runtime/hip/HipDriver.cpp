//===- HipDriver.cpp - Launching on AMD GPUs ------------------------------===//

#include "tilewright/runtime/hip/HipDriver.h"
#include "tilewright/runtime/hip/Api.h"
#include "tilewright/runtime/internal/Environment.h"

#include <unistd.h>

using namespace tilewright;
using namespace tilewright::runtime;

/// Only for use once `countDevices` has succeeded.
static const hip::Api &api() { return *hip::Api::get(); }

static Expected<size_t> findDevices() {
  if (!hip::Api::get())
    return hip::Api::get().getError();
  int32_t count = 0;
  TILEWRIGHT_RETURN_IF_FAILED(api().hipGetDeviceCount(&count));
  if (count <= 0)
    return hip::toStatus(hip::noDevice, "hipGetDeviceCount");
  return static_cast<size_t>(count);
}

namespace {
class HipDriver final : public ModuleDriver {
public:
  std::string_view getName() const final { return "hip"; }

  /// The library is slow to load, and cannot work without the kernel's driver.
  bool isActive() const final {
    return (access("/dev/kfd", F_OK) == 0 || access("/dev/dxg", F_OK) == 0 ||
            !getEnvironment("TILEWRIGHT_LIBHIP").empty()) &&
           ModuleDriver::isActive();
  }

  Expected<size_t> countDevices() const final {
    static const auto *count = new Expected<size_t>(findDevices());
    return *count;
  }

  const ModuleCalls &getCalls() const final { return api(); }

  int getCurrentDevice() const final {
    int32_t current = 0;
    return countDevices() && api().hipGetDevice(&current).succeeded() ? current
                                                                      : 0;
  }

  Status onDevice(int device, const Task &task) const final {
    TILEWRIGHT_RETURN_IF_FAILED(checkDevice(device));
    int32_t before = 0;
    TILEWRIGHT_RETURN_IF_FAILED(api().hipGetDevice(&before));
    if (before == device)
      return task();
    TILEWRIGHT_RETURN_IF_FAILED(api().hipSetDevice(device));
    Status status = task();
    Status restored = api().hipSetDevice(before);
    return status.failed() ? status : restored;
  }

  Expected<DeviceProperties> getProperties(const Target &,
                                           int device) const final {
    TILEWRIGHT_RETURN_IF_FAILED(checkDevice(device));
    hip::Properties gpu{};
    TILEWRIGHT_RETURN_IF_FAILED(api().hipGetDeviceProperties(&gpu, device));
    // Such as `gfx942:sramecc+:xnack-`. Our code runs with either setting.
    std::string architecture = gpu.gcnArchName.data();
    return DeviceProperties{gpu.name.data(),
                            gpu.multiProcessorCount,
                            static_cast<int64_t>(gpu.sharedMemPerBlock),
                            architecture.substr(0, architecture.find(':')),
                            {{"max_num_regs", gpu.regsPerBlock},
                             {"warpSize", gpu.warpSize},
                             {"l2_cache_bytes", gpu.l2CacheSize},
                             {"sm_clock_rate", gpu.clockRate},
                             {"mem_clock_rate", gpu.memoryClockRate},
                             {"mem_bus_width", gpu.memoryBusWidth}}};
  }

  Expected<bool> canReach(uint64_t address, int device) const final {
    void *host = reinterpret_cast<void *>(address), *mapped = nullptr;
    Status status = onDevice(device, [&] {
      return api().hipHostGetDevicePointer(&mapped, host, 0);
    });
    return status.succeeded() && mapped == host;
  }

  Status checkGrid(const Grid &grid, uint64_t threads) const final {
    if (grid[0] * threads <= UINT32_MAX)
      return {};
    return invalidInput("on an AMD GPU, axis 0 of a grid may have at most ",
                        UINT32_MAX / threads, " programs of ", threads,
                        " threads, but has ", grid[0]);
  }

  Status loadFunction(const Artifact &artifact, const DeviceProperties &gpu,
                      void *&function) const final {
    if (artifact.target.architecture != gpu.architecture)
      return invalidInput("its code is for '", artifact.target.str(),
                          "' and the GPU is a ", gpu.architecture);
    void *module = nullptr;
    TILEWRIGHT_RETURN_IF_FAILED(
        api().hipModuleLoadData(&module, artifact.code.data()));
    return api().hipModuleGetFunction(&function, module,
                                      artifact.getGpuSymbol().c_str());
  }

private:
  Status checkDevice(int device) const {
    Expected<size_t> count = countDevices();
    if (!count)
      return count.getError();
    if (device < 0 || static_cast<size_t>(device) >= *count)
      return invalidInput("there is no AMD GPU number ", device, "; there are ",
                          *count);
    return {};
  }
};
} // namespace

std::unique_ptr<GpuDriver> runtime::createHipDriver() {
  return std::make_unique<HipDriver>();
}
