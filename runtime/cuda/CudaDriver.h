//===- CudaDriver.h - Runs kernels on NVIDIA GPUs ---------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_CUDA_CUDADRIVER_H
#define TILEWRIGHT_RUNTIME_CUDA_CUDADRIVER_H

#include "tilewright/runtime/GpuDriver.h"

namespace tilewright::runtime {

/// The driver `cuda`. It loads `libcuda` only once it is asked something, and
/// works in each device's primary context, as PyTorch does.
std::unique_ptr<GpuDriver> createCudaDriver();

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_CUDA_CUDADRIVER_H
