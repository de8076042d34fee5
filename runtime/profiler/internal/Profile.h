//===- Profile.h - What one profile has recorded ----------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_PROFILER_INTERNAL_PROFILE_H
#define TILEWRIGHT_RUNTIME_PROFILER_INTERNAL_PROFILE_H

#include "tilewright/runtime/GpuDriver.h"
#include "tilewright/runtime/profiler/Probes.h"
#include "tilewright/runtime/profiler/Profiler.h"

#include <deque>
#include <unordered_map>

namespace tilewright::runtime::profiler {

struct Device {
  Target target;
  /// A GPU's number. For other targets, the order of first use within a kind.
  int number = 0;
};

/// A scope, kernel or line, with what happened in it but not in its children.
struct Node {
  std::string name;
  Node *parent = nullptr;
  /// In order of first use.
  std::vector<Node *> children;
  std::unordered_map<std::string_view, Node *> childrenByName;
  bool isAside = false;

  std::map<std::string, MetricValue> metrics;
  /// Inclusive metrics that no scope gave: labels, counters and samples.
  std::map<std::string, double, std::less<>> totals;
  std::optional<int64_t> cpuNanoseconds;

  /// Null unless it is a kernel.
  const Device *device = nullptr;
  int64_t launches = 0;
  int64_t nanoseconds = 0;
  /// Of the launches without a label that states it.
  Work counted;
};

/// One entry of a trace.
struct Span {
  const Node *node;
  int64_t start, nanoseconds;
  /// The thread's number, or on a GPU the stream.
  uintptr_t lane;
  bool isLaunch = false;
  bool isOnGpu = false;
};

/// The events around a launch that a GPU may not have run yet.
struct QueuedLaunch {
  std::unique_ptr<Event> start, end;
  Queue queue;
  int64_t queuedAt;
};

class Profile {
public:
  Profile(ProfileId id, Options options);

  Node &getRoot() { return nodes.front(); }
  const Node &getRoot() const { return nodes.front(); }
  Node &getChild(Node &parent, std::string_view name);
  /// `gpu` is the device's number, if it is one.
  Node &getKernel(Node &parent, std::string_view name, const Target &target,
                  std::optional<int> gpu);

  /// `add` takes only what `check` has passed.
  Status check(const Node &node, std::span<const Metric> metrics) const;
  void add(Node &node, std::span<const Metric> metrics);

  void addLaunch(Node &kernel, const Span &span);
  void addTimedScope(Node &scope, const Span &span);
  void addToTrace(const Span &span);
  /// Also collects earlier launches that have finished.
  void addQueued(Node &kernel, std::shared_ptr<const QueuedLaunch> launch);
  void awaitQueued();

  const ProfileId id;
  const Options options;
  const int64_t startTime = now();
  bool isActive = true;
  /// The first error that lost a launch.
  Status deviceError;

  std::deque<Device> devices;
  std::map<std::string, MetricKind> metricKinds;
  std::deque<Span> trace;

private:
  const Device &getDevice(const Target &target, std::optional<int> gpu);
  Status collectOldest();

  /// A launch, and when it began by the host's clock.
  using Anchor = std::pair<std::shared_ptr<const QueuedLaunch>, int64_t>;

  std::deque<Node> nodes;
  std::deque<std::pair<Node *, std::shared_ptr<const QueuedLaunch>>> queued;
  /// The latest on each device and stream.
  std::map<std::pair<int, void *>, Anchor> anchors;
};

std::string writeHatchet(const Profile &profile);
std::string writeChromeTrace(const Profile &profile);

} // namespace tilewright::runtime::profiler

#endif // TILEWRIGHT_RUNTIME_PROFILER_INTERNAL_PROFILE_H
