//===- RecordLaunch.h - The profiler in the launch path ---------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_PROFILER_RECORDLAUNCH_H
#define TILEWRIGHT_RUNTIME_PROFILER_RECORDLAUNCH_H

#include "tilewright/runtime/Driver.h"

#include <atomic>

namespace tilewright::runtime::profiler {

/// All that a launch reads while no profile is active.
extern std::atomic<bool> isRecording;

/// Runs a checked launch, and adds it to each active profile if it succeeds.
Status recordLaunch(const Kernel &kernel, const Launch &launch);

/// Whether an active profile counts bytes, which `Launch::extents` would bound.
bool wantsExtents();

} // namespace tilewright::runtime::profiler

#endif // TILEWRIGHT_RUNTIME_PROFILER_RECORDLAUNCH_H
