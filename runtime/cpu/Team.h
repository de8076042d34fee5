//===- Team.h - The threads that serve a launch -----------------*- C++ -*-===//
//
// Two pools that spin on the same cores starve each other. So if the process
// has an OpenMP runtime, as it does once PyTorch is loaded, launches borrow its
// threads and follow its thread count. Otherwise they use the ThreadPool.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_RUNTIME_CPU_TEAM_H
#define TILEWRIGHT_RUNTIME_CPU_TEAM_H

#include "tilewright/runtime/cpu/ThreadPool.h"

namespace tilewright::runtime {

class Team {
public:
  /// The team for a launch from the calling thread, now.
  static Team get();

  unsigned getSize() const { return size; }

  /// Runs `job` on at most `threads` of the team, and waits for them.
  void run(Job &job, unsigned threads) const;

  struct OpenMP;

private:
  Team(const OpenMP *openMP, unsigned size) : openMP(openMP), size(size) {}

  const OpenMP *openMP;
  unsigned size;
};

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_CPU_TEAM_H
