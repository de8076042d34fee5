//===- Driver.h - The simulator as the target `sim` -------------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_DRIVER_H
#define TILEWRIGHT_SIMULATOR_DRIVER_H

#include "tilewright/runtime/Driver.h"
#include "tilewright/simulator/Simulator.h"

namespace tilewright::simulator {

/// Runs artifacts on host memory. A kernel may touch the extents of its
/// arguments; if one is unknown, or the kernel makes pointers of its own, any
/// memory that the process has mapped.
std::unique_ptr<runtime::Driver> createDriver();

/// All that this process can read.
std::vector<MemoryRange> findMappedMemory();

} // namespace tilewright::simulator

#endif // TILEWRIGHT_SIMULATOR_DRIVER_H
