//===- HipDriver.h - Launching on AMD GPUs ----------------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_HIP_HIPDRIVER_H
#define TILEWRIGHT_RUNTIME_HIP_HIPDRIVER_H

#include "tilewright/runtime/GpuDriver.h"

namespace tilewright::runtime {

/// The driver `hip`. It loads `libamdhip64` only once it is asked something.
std::unique_ptr<GpuDriver> createHipDriver();

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_HIP_HIPDRIVER_H
