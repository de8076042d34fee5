//===- Execution.h - One launch in progress ---------------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_CPU_EXECUTION_H
#define TILEWRIGHT_RUNTIME_CPU_EXECUTION_H

#include "tilewright/runtime/Driver.h"
#include "tilewright/runtime/KernelABI.h"
#include "tilewright/runtime/cpu/Accumulator.h"
#include "tilewright/runtime/cpu/Arena.h"
#include "tilewright/runtime/cpu/Schedule.h"
#include "tilewright/runtime/profiler/Sampler.h"

namespace tilewright::runtime {

/// What the threads of a launch share.
class Execution {
public:
  Execution(KernelEntry entry, const Artifact &artifact, const Launch &launch)
      : entry(entry), scratchBytes(artifact.scratchBytes), launch(launch),
        atomics(artifact, launch.grid[0] * launch.grid[1] * launch.grid[2]) {}

  bool hasFailed() const { return failed.load(std::memory_order_relaxed); }
  /// The first error. Read it only when every thread has left.
  const Status &getStatus() const { return status; }

private:
  friend class Participant;

  void fail(Status error) {
    if (!failed.exchange(true))
      status = std::move(error);
  }

  KernelEntry entry;
  uint64_t scratchBytes;
  const Launch &launch;
  AtomicAccess atomics;
  std::atomic<bool> failed = false;
  Status status;
};

/// The calling thread's part in a launch. While it lives, the thread rounds to
/// nearest and keeps denormals, whatever other libraries have asked for.
class Participant : KernelContext {
public:
  explicit Participant(Execution &execution);
  ~Participant();

  /// Returns false, perhaps having run nothing, once the launch has failed.
  bool run(Chunk chunk);

private:
  Execution &execution;
  ArenaLease arena;
  std::unique_ptr<Accumulator> accumulator;
  uint64_t savedFloatMode;
  std::optional<profiler::Sampler> sampler;
};

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_CPU_EXECUTION_H
