//===- Api.h - The part of NVIDIA's driver that is used ---------*- C++ -*-===//
//
// Declared here so that building needs no toolkit. A test checks each line
// against cuda.h.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_RUNTIME_CUDA_API_H
#define TILEWRIGHT_RUNTIME_CUDA_API_H

#include "tilewright/runtime/VendorCall.h"

namespace tilewright::runtime::cuda {

using Result = int32_t;
using Device = int32_t;
/// A context, module, function, stream or event.
using Handle = void *;
using Address = uint64_t;

// X(our name, NVIDIA's name, value)
#define TILEWRIGHT_CUDA_CONSTANTS(X)                                           \
  X(success, CUDA_SUCCESS, 0)                                                  \
  X(invalidValue, CUDA_ERROR_INVALID_VALUE, 1)                                 \
  X(outOfMemory, CUDA_ERROR_OUT_OF_MEMORY, 2)                                  \
  X(notReady, CUDA_ERROR_NOT_READY, 600)                                       \
  X(launchOutOfResources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701)             \
  X(assertionFailed, CUDA_ERROR_ASSERT, 710)                                   \
  X(cooperativeGridTooLarge, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, 720)     \
  X(registersPerBlock, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 12)        \
  X(clockRate, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 13)                             \
  X(multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)             \
  X(memoryClockRate, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36)                \
  X(memoryBusWidth, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37)           \
  X(cacheBytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                         \
  X(majorVersion, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)            \
  X(minorVersion, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)            \
  X(sharedLimit, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)    \
  X(dynamicSharedLimit, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)    \
  X(devicePointer, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                     \
  X(plainLayout, CU_TENSOR_MAP_INTERLEAVE_NONE, 0)                             \
  X(fetchLines, CU_TENSOR_MAP_L2_PROMOTION_L2_128B, 2)                         \
  X(fillZeros, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE, 0)                           \
  X(relaxedCapture, CU_STREAM_CAPTURE_MODE_RELAXED, 2)                         \
  X(notCapturing, CU_STREAM_CAPTURE_STATUS_NONE, 0)

// X(the symbol, its parameters). Each returns a `Result`.
#define TILEWRIGHT_CUDA_FUNCTIONS(X)                                           \
  X(cuInit, uint32_t)                                                          \
  X(cuGetErrorName, Result, const char **)                                     \
  X(cuGetErrorString, Result, const char **)                                   \
  X(cuDeviceGetCount, int32_t *)                                               \
  X(cuDeviceGet, Device *, int32_t)                                            \
  X(cuDeviceGetName, char *, int32_t, Device)                                  \
  X(cuDeviceGetAttribute, int32_t *, int32_t, Device)                          \
  X(cuDevicePrimaryCtxRetain, Handle *, Device)                                \
  X(cuCtxGetCurrent, Handle *)                                                 \
  X(cuCtxSetCurrent, Handle)                                                   \
  X(cuCtxGetDevice, Device *)                                                  \
  X(cuModuleLoadData, Handle *, const void *)                                  \
  X(cuModuleGetFunction, Handle *, Handle, const char *)                       \
  X(cuFuncSetAttribute, Handle, int32_t, int32_t)                              \
  X(cuLaunchKernel, Handle, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,  \
    uint32_t, uint32_t, Handle, void **, void **)                              \
  X(cuLaunchCooperativeKernel, Handle, uint32_t, uint32_t, uint32_t, uint32_t, \
    uint32_t, uint32_t, uint32_t, Handle, void **)                             \
  X(cuTensorMapEncodeTiled, void *, int32_t, uint32_t, void *,                 \
    const uint64_t *, const uint64_t *, const uint32_t *, const uint32_t *,    \
    int32_t, int32_t, int32_t, int32_t)                                        \
  X(cuThreadExchangeStreamCaptureMode, int32_t *)                              \
  X(cuStreamIsCapturing, Handle, int32_t *)                                    \
  X(cuStreamSynchronize, Handle)                                               \
  X(cuEventCreate, Handle *, uint32_t)                                         \
  X(cuEventDestroy_v2, Handle)                                                 \
  X(cuEventRecord, Handle, Handle)                                             \
  X(cuEventQuery, Handle)                                                      \
  X(cuEventSynchronize, Handle)                                                \
  X(cuEventElapsedTime, float *, Handle, Handle)                               \
  X(cuPointerGetAttribute, void *, int32_t, Address)                           \
  X(cuMemAlloc_v2, Address *, size_t)                                          \
  X(cuMemFree_v2, Address)                                                     \
  X(cuMemAllocAsync, Address *, size_t, Handle)                                \
  X(cuMemFreeAsync, Address, Handle)                                           \
  X(cuMemcpyHtoD_v2, Address, const void *, size_t)                            \
  X(cuMemcpyDtoH_v2, void *, Address, size_t)                                  \
  X(cuMemsetD8Async, Address, uint8_t, size_t, Handle)

#define TILEWRIGHT_DECLARE(name, official, value)                              \
  inline constexpr int32_t name = value;
TILEWRIGHT_CUDA_CONSTANTS(TILEWRIGHT_DECLARE)
#undef TILEWRIGHT_DECLARE

/// Success, or an error that names the call and gives the driver's reason.
Status toStatus(Result result, const char *call);

struct Api {
#define TILEWRIGHT_DECLARE(name, ...)                                          \
  VendorCall<__VA_ARGS__> name{#name, toStatus};
  TILEWRIGHT_CUDA_FUNCTIONS(TILEWRIGHT_DECLARE)
#undef TILEWRIGHT_DECLARE

  /// Loads `$TILEWRIGHT_LIBCUDA`, or else `libcuda.so.1`, the first time.
  static const Expected<Api> &get();
};

} // namespace tilewright::runtime::cuda

#endif // TILEWRIGHT_RUNTIME_CUDA_API_H
