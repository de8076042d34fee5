//===- Api.h - The part of HIP that is used ---------------------*- C++ -*-===//
//
// Declared here so that building needs no ROCm. A test checks each line against
// hip_runtime_api.h.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_RUNTIME_HIP_API_H
#define TILEWRIGHT_RUNTIME_HIP_API_H

#include "tilewright/runtime/ModuleDriver.h"

namespace tilewright::runtime::hip {

// X(our name, HIP's name, value)
#define TILEWRIGHT_HIP_CONSTANTS(X)                                            \
  X(outOfMemory, hipErrorOutOfMemory, 2)                                       \
  X(noDevice, hipErrorNoDevice, 100)                                           \
  X(launchOutOfResources, hipErrorLaunchOutOfResources, 701)                   \
  X(assertionFailed, hipErrorAssert, 710)

// X(the member of `ModuleCalls`, the symbol)
#define TILEWRIGHT_HIP_MODULE_CALLS(X)                                         \
  X(launch, hipModuleLaunchKernel)                                             \
  X(exchangeCaptureMode, hipThreadExchangeStreamCaptureMode)                   \
  X(isCapturing, hipStreamIsCapturing)                                         \
  X(synchronizeStream, hipStreamSynchronize)                                   \
  X(createEvent, hipEventCreateWithFlags)                                      \
  X(destroyEvent, hipEventDestroy)                                             \
  X(recordEvent, hipEventRecord)                                               \
  X(queryEvent, hipEventQuery)                                                 \
  X(synchronizeEvent, hipEventSynchronize)                                     \
  X(getElapsedTime, hipEventElapsedTime)                                       \
  X(allocate, hipMalloc)                                                       \
  X(free, hipFree)                                                             \
  X(copyToDevice, hipMemcpyHtoD)                                               \
  X(copyToHost, hipMemcpyDtoH)                                                 \
  X(fill, hipMemsetD8Async)

// X(the symbol, its parameters)
#define TILEWRIGHT_HIP_FUNCTIONS(X)                                            \
  X(hipGetDeviceCount, int32_t *)                                              \
  X(hipGetDevice, int32_t *)                                                   \
  X(hipSetDevice, int32_t)                                                     \
  X(hipGetDeviceProperties, void *, int32_t)                                   \
  X(hipModuleLoadData, void **, const void *)                                  \
  X(hipModuleGetFunction, void **, void *, const char *)                       \
  X(hipHostGetDevicePointer, void **, void *, uint32_t)

#define TILEWRIGHT_DECLARE(name, official, value)                              \
  inline constexpr int32_t name = value;
TILEWRIGHT_HIP_CONSTANTS(TILEWRIGHT_DECLARE)
#undef TILEWRIGHT_DECLARE

/// HIP 5's `hipDeviceProp_t`, which later versions keep as revision `R0000`.
struct Properties {
  std::array<char, 256> name;
  size_t totalGlobalMem, sharedMemPerBlock;
  int32_t regsPerBlock, warpSize;
  std::array<int32_t, 7> limits;
  int32_t clockRate, memoryClockRate, memoryBusWidth;
  size_t totalConstMem;
  int32_t major, minor, multiProcessorCount, l2CacheSize;
  std::array<int32_t, 13> unused;
  std::array<char, 256> gcnArchName;
  std::array<int32_t, 64> rest;
};

/// Success, or an error that names the call and gives HIP's reason.
Status toStatus(int32_t result, const char *call);

struct Api : ModuleCalls {
#define TILEWRIGHT_DECLARE(name, ...)                                          \
  VendorCall<__VA_ARGS__> name{#name, toStatus};
  TILEWRIGHT_HIP_FUNCTIONS(TILEWRIGHT_DECLARE)
#undef TILEWRIGHT_DECLARE
  VendorCall<> hipGetLastError{"hipGetLastError", toStatus};
  const char *(*hipGetErrorName)(int32_t) = nullptr;

  /// Loads `$TILEWRIGHT_LIBHIP`, or else `libamdhip64`, the first time.
  static const Expected<Api> &get();
};

} // namespace tilewright::runtime::hip

#endif // TILEWRIGHT_RUNTIME_HIP_API_H
