//===- Probes.h - Kernels that measure a kernel -----------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_PROFILER_PROBES_H
#define TILEWRIGHT_RUNTIME_PROFILER_PROBES_H

#include "tilewright/runtime/Driver.h"
#include "tilewright/runtime/profiler/LineTable.h"

#include <mutex>
#include <optional>

namespace tilewright::runtime::profiler {

struct Work {
  /// On operands of 8, 16, 32 and 64 bits.
  std::array<double, 4> flops = {};
  double bytes = 0;
};

/// Runs what `tilewright-count-work` has made of a kernel.
class WorkCounter {
public:
  /// Metadata with a `0` or `1` for each of the kernel's parameters: whether
  /// the counter uses it, and whether the kernel writes through it.
  static constexpr char usedKey[] = "used-parameters";
  static constexpr char writtenKey[] = "written-parameters";

  static Expected<std::unique_ptr<WorkCounter>> load(Artifact counter);

  /// Call it once `launch` has succeeded, so that what it reads is in bounds.
  /// A buffer of known extent counts as read once and written once at most.
  Expected<Work> count(const Launch &launch, bool isOnHost);

private:
  using Totals = std::vector<int64_t>;

  Status checkReadable(const Launch &launch, bool isOnHost) const;
  Expected<Totals> run(const Launch &launch) const;

  std::unique_ptr<Kernel> kernel;
  std::vector<size_t> usedScalars, usedPointers, written;
  std::mutex mutex;
  /// By the grid and `usedScalars`, if there are no `usedPointers`.
  std::map<std::vector<uint64_t>, Totals> remembered;
};

struct SampledKernel {
  static Expected<SampledKernel> load(Artifact artifact);

  std::unique_ptr<Kernel> kernel;
  LineTable table;
};

/// A kernel's probes. Each is compiled when it is first asked for.
class Probes {
public:
  Expected<std::unique_ptr<WorkCounter>> &getCounter(const Artifact &artifact);
  Expected<SampledKernel> &getSampled(const Artifact &artifact);

private:
  std::once_flag counterOnce, sampledOnce;
  std::optional<Expected<std::unique_ptr<WorkCounter>>> counter;
  std::optional<Expected<SampledKernel>> sampled;
};

} // namespace tilewright::runtime::profiler

#endif // TILEWRIGHT_RUNTIME_PROFILER_PROBES_H
