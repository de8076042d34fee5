//===- ThreadCount.h - How many threads to use ------------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_CPU_THREADCOUNT_H
#define TILEWRIGHT_RUNTIME_CPU_THREADCOUNT_H

#include <optional>
#include <string>

namespace tilewright::runtime {

inline constexpr unsigned maxThreads = 1024;

/// What the environment says about threads.
struct ThreadLimits {
  /// `TILEWRIGHT_NUM_THREADS`, which overrides all else.
  std::optional<unsigned> requested;
  /// The control group's quota of processor time, in cores; for one of the
  /// `LOCAL_WORLD_SIZE` ranks of a job, its share of that or of the machine.
  unsigned quota = maxThreads;
  /// The least of the quota, the affinity mask's size and `OMP_NUM_THREADS`.
  unsigned available = 1;

  static ThreadLimits detect();
};

/// The tightest quota on the groups in `membership`, which reads as
/// /proc/self/cgroup does, or on their ancestors under `mount`.
unsigned readCpuQuota(const std::string &membership, const std::string &mount);

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_CPU_THREADCOUNT_H
