//===- CpuBackend.h - The back end for CPUs ---------------------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_CPU_CPUBACKEND_H
#define TILEWRIGHT_TARGETS_CPU_CPUBACKEND_H

#include "tilewright/targets/Backend.h"

namespace tilewright::cpu {

/// Serves `cpu`, `cpu:aarch64`, and `cpu:<name>` for any 64-bit x86 or Arm
/// processor that LLVM knows.
std::unique_ptr<Backend> createBackend();

} // namespace tilewright::cpu

#endif // TILEWRIGHT_TARGETS_CPU_CPUBACKEND_H
