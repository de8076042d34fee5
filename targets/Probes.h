//===- Probes.h - Compiling for the profiler --------------------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_PROBES_H
#define TILEWRIGHT_TARGETS_PROBES_H

#include "tilewright/runtime/profiler/Profiler.h"

namespace tilewright {

/// Derives a probe from an artifact that has kept its `tile` stage. It suits
/// `profiler::Host::compileProbe`. Call `registerAllTargets` first.
runtime::Expected<runtime::Artifact>
compileProbe(const runtime::Artifact &artifact, runtime::profiler::Probe probe);

} // namespace tilewright

#endif // TILEWRIGHT_TARGETS_PROBES_H
