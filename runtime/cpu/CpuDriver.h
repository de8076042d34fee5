//===- CpuDriver.h - Runs kernels on this machine's cores -------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_CPU_CPUDRIVER_H
#define TILEWRIGHT_RUNTIME_CPU_CPUDRIVER_H

#include "tilewright/runtime/Driver.h"

namespace tilewright::runtime {

std::unique_ptr<Driver> createCpuDriver();

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_CPU_CPUDRIVER_H
