//===- SimBackend.h - Compiling for the simulator ---------------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_GPU_SIMBACKEND_H
#define TILEWRIGHT_TARGETS_GPU_SIMBACKEND_H

#include "tilewright/targets/gpu/GpuBackend.h"

namespace tilewright::gpu {

/// The back end `sim`. It hands each architecture to the vendor that knows it,
/// and keeps the text that the vendor's assembler would have been given.
std::unique_ptr<Backend>
createSimBackend(std::vector<std::unique_ptr<GpuBackend>> vendors);

} // namespace tilewright::gpu

#endif // TILEWRIGHT_TARGETS_GPU_SIMBACKEND_H
