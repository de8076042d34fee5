//===- AtomicAccess.cpp - A launch's right to update memory ---------------===//

#include "tilewright/runtime/cpu/AtomicAccess.h"
#include "tilewright/runtime/cpu/Team.h"

#include <algorithm>
#include <bit>
#include <pthread.h>
#include <sched.h>

using namespace tilewright::runtime;

/// More stripes would be waited for less, but taken more often.
static constexpr unsigned stripesPerThread = 4, maxStripes = 256;

void StripeLock::lock() {
  // The holder may be waiting for this very core.
  for (unsigned tries = 1; !tryLock(); ++tries)
    if (tries % 4096 == 0)
      sched_yield();
}

static std::shared_mutex &getMutex() {
  // A child has none of the launches that held its parent's.
  static std::shared_mutex *mutex = [] {
    pthread_atfork(nullptr, nullptr, [] { mutex = new std::shared_mutex; });
    return new std::shared_mutex;
  }();
  return *mutex;
}

AtomicAccess::AtomicAccess(const Artifact &artifact, int64_t programs) {
  if (artifact.accumulates && !artifact.programsMayWait)
    exclusive = std::unique_lock(getMutex(), std::try_to_lock);
  if (!isExclusive() && (artifact.accumulates || artifact.hasAtomics))
    shared = std::shared_lock(getMutex());
  if (isExclusive() && programs > 1)
    stripes = std::vector<StripeLock>(std::min(
        std::bit_ceil(Team::get().getSize() * stripesPerThread), maxStripes));
}
