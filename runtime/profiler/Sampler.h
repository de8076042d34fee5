//===- Sampler.h - Where threads are inside a CPU kernel --------*- C++ -*-===//
//
// Reading a clock around each line would measure another kernel: a tile's ops
// are fused into one loop, and a clock between them would keep them apart. So
// the code stays as it is, and a timer interrupts it.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_RUNTIME_PROFILER_SAMPLER_H
#define TILEWRIGHT_RUNTIME_PROFILER_SAMPLER_H

#include "tilewright/runtime/profiler/LineTable.h"

#include <atomic>
#include <csignal>
#include <ctime>
#include <optional>

namespace tilewright::runtime::profiler {

/// How often the threads of one launch were found at each place.
struct Samples {
  Samples(const LineTable &table, int64_t microseconds)
      : table(table), microseconds(microseconds), hits(table.places.size()) {}

  const LineTable &table;
  int64_t microseconds;
  std::vector<std::atomic<uint32_t>> hits;
};

/// Samples the calling thread for as long as it lives.
class Sampler {
public:
  /// `entry` is the address of the kernel that the table describes.
  Sampler(Samples &samples, uintptr_t entry);
  Sampler(const Sampler &) = delete;
  ~Sampler();

  /// Claims a real-time signal that has no handler, the first time.
  static Status prepare();

private:
  std::optional<timer_t> timer;
  sigset_t savedMask = {};
};

} // namespace tilewright::runtime::profiler

#endif // TILEWRIGHT_RUNTIME_PROFILER_SAMPLER_H
