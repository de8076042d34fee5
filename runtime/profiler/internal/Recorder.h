//===- Recorder.h - The open profiles of the process ------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_PROFILER_INTERNAL_RECORDER_H
#define TILEWRIGHT_RUNTIME_PROFILER_INTERNAL_RECORDER_H

#include "tilewright/runtime/profiler/internal/Profile.h"

#include <atomic>
#include <ranges>

namespace tilewright::runtime::profiler {

struct OpenScope {
  std::string name;
  uint64_t key;
  ScopeKind kind;
  int64_t start;
  /// This profile and later ones began inside the scope, and do not see it.
  ProfileId firstBlind;
};

/// Only its thread changes it. Others read `scopes`, under the lock.
struct ThreadContext {
  uintptr_t number = 0;
  /// What it holds is void once the recorder has another.
  uint64_t epoch = 0;
  std::vector<OpenScope> scopes;
  std::vector<std::string> states;
  /// A launch empties the one that it takes, in case nobody pops it.
  std::vector<std::optional<Label>> labels;
};

struct OpenProfile : Profile {
  using Profile::Profile;

  /// A thread with no scope of its own works within this one's, as PyTorch's
  /// backward pass does.
  std::shared_ptr<const ThreadContext> starter;
};

/// What the active profiles ask of a launch, which reads it without the lock.
struct Demands {
  std::atomic<bool> callStack, work;
  /// The least of their intervals; 0 for no samples.
  std::atomic<int64_t> sampleMicroseconds;
};

struct Recorder {
  static Recorder &get();

  /// The calling thread's.
  const std::shared_ptr<ThreadContext> &getContext();
  Expected<OpenProfile *> find(ProfileId id);
  auto getActive() { return profiles | std::views::filter(&Profile::isActive); }
  /// Call it whenever `profiles` or their activity has changed.
  void announce();

  Host host;
  Demands demands;
  std::atomic<bool> hasProfiles;

  /// Guards the members below, the profiles, and `getContext`.
  std::mutex mutex;
  std::vector<std::unique_ptr<OpenProfile>> profiles;
  ProfileId nextId = 0;
  /// Rises when the last profile closes.
  uint64_t epoch = 0;
  uintptr_t threads = 0;
};

/// Where the calling thread is. It holds the recorder's lock.
class Position {
public:
  explicit Position(bool needsCallStack = true);

  /// The names that lead here in `profile`, but for the state.
  void forEachName(const OpenProfile &profile,
                   const std::function<void(std::string_view)> &visit) const;
  Node &locate(OpenProfile &profile) const;

  Recorder &recorder = Recorder::get();

private:
  /// Before the lock: the host may need a lock of its own to tell.
  std::vector<std::string> callStack;
  std::lock_guard<std::mutex> lock;

public:
  ThreadContext &thread;
};

} // namespace tilewright::runtime::profiler

#endif // TILEWRIGHT_RUNTIME_PROFILER_INTERNAL_RECORDER_H
