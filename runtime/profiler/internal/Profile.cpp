//===- Profile.cpp - What one profile has recorded ------------------------===//

#include "tilewright/runtime/profiler/internal/Profile.h"

#include <algorithm>
#include <cmath>

using namespace tilewright::runtime;
using namespace tilewright::runtime::profiler;

/// Events are first asked about when this many launches are queued. Past the
/// second number, which is more than a GPU's queue holds, they are awaited.
static constexpr size_t fewQueued = 64, maxQueued = 4096;

Profile::Profile(ProfileId id, Options options)
    : id(id), options(std::move(options)) {
  nodes.emplace_back().name = "ROOT";
}

Node &Profile::getChild(Node &parent, std::string_view name) {
  if (auto found = parent.childrenByName.find(name);
      found != parent.childrenByName.end())
    return *found->second;
  Node &child = nodes.emplace_back();
  child.name = name;
  child.parent = &parent;
  parent.children.push_back(&child);
  parent.childrenByName[child.name] = &child;
  return child;
}

const Device &Profile::getDevice(const Target &target, std::optional<int> gpu) {
  int others = 0;
  for (const Device &device : devices) {
    if (device.target.kind != target.kind)
      continue;
    if (gpu ? device.number == *gpu : device.target == target)
      return device;
    ++others;
  }
  return devices.emplace_back(target, gpu.value_or(others));
}

Node &Profile::getKernel(Node &parent, std::string_view name,
                         const Target &target, std::optional<int> gpu) {
  const Device &device = getDevice(target, gpu);
  Node *kernel = &getChild(parent, name);
  if (kernel->device && kernel->device != &device)
    kernel =
        &getChild(parent, kernel->name + " on " +
                              (gpu ? target.kind + ":" + std::to_string(*gpu)
                                   : target.str()));
  kernel->device = &device;
  return *kernel;
}

Status Profile::check(const Node &node, std::span<const Metric> metrics) const {
  for (const Metric &metric : metrics) {
    if (std::ranges::count(metrics, metric.name, &Metric::name) > 1)
      return invalidInput("metric '", metric.name, "' is given twice");
    if (auto known = metricKinds.find(metric.name);
        known != metricKinds.end() && known->second != metric.kind)
      return invalidInput("type mismatch for metric '", metric.name,
                          "': it was ", describe(known->second),
                          ", and is now ", describe(metric.kind));
    if (!node.metrics.contains(metric.name))
      continue;
    if (auto sum = metric.addTo(node.metrics.at(metric.name)); !sum)
      return sum.getError();
  }
  return {};
}

void Profile::add(Node &node, std::span<const Metric> metrics) {
  for (const Metric &metric : metrics) {
    metricKinds[metric.name] = metric.kind;
    auto [entry, isNew] = node.metrics.try_emplace(metric.name, metric.value);
    if (!isNew)
      entry->second = *metric.addTo(entry->second);
  }
}

void Profile::addToTrace(const Span &span) {
  if (options.traces)
    trace.push_back(span);
}

void Profile::addLaunch(Node &kernel, const Span &span) {
  ++kernel.launches;
  kernel.nanoseconds += span.nanoseconds;
  addToTrace(span);
}

void Profile::addTimedScope(Node &scope, const Span &span) {
  scope.cpuNanoseconds = scope.cpuNanoseconds.value_or(0) + span.nanoseconds;
  addToTrace(span);
}

Status Profile::collectOldest() {
  auto [kernel, launch] = std::move(queued.front());
  queued.pop_front();
  Expected<double> seconds = launch->end->getSecondsSince(*launch->start);
  if (!seconds)
    return seconds.getError();
  // Events tell only differences, and in few digits, so each start is measured
  // from the one before.
  int64_t start = launch->queuedAt;
  if (options.traces) {
    Anchor &anchor = anchors[{launch->queue.device, launch->queue.stream}];
    if (anchor.first)
      if (auto gap = launch->start->getSecondsSince(*anchor.first->start))
        start = anchor.second + std::llround(*gap * 1e9);
    anchor = {launch, start};
  }
  addLaunch(*kernel, {kernel, start, std::llround(*seconds * 1e9),
                      reinterpret_cast<uintptr_t>(launch->queue.stream),
                      /*isLaunch=*/true, /*isOnGpu=*/true});
  return {};
}

void Profile::addQueued(Node &kernel,
                        std::shared_ptr<const QueuedLaunch> launch) {
  queued.emplace_back(&kernel, std::move(launch));
  while (queued.size() > fewQueued) {
    Expected<bool> hasPassed = queued.front().second->end->hasPassed();
    if (hasPassed && !*hasPassed && queued.size() <= maxQueued)
      break;
    if (Status status = collectOldest(); deviceError.succeeded())
      deviceError = status;
  }
}

void Profile::awaitQueued() {
  while (!queued.empty())
    if (Status status = collectOldest(); deviceError.succeeded())
      deviceError = status;
}
