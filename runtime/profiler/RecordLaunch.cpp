//===- RecordLaunch.cpp - The profiler in the launch path -----------------===//

#include "tilewright/runtime/profiler/RecordLaunch.h"
#include "tilewright/runtime/profiler/Sampler.h"
#include "tilewright/runtime/profiler/internal/Recorder.h"

using namespace tilewright::runtime;
using namespace tilewright::runtime::profiler;

namespace {
/// One launch, measured once for all profiles.
class Measurement {
public:
  Measurement(const Kernel &kernel, const Launch &launch)
      : kernel(kernel), artifact(kernel.getArtifact()), launch(launch) {
    this->launch.isRecorded = false;
  }

  Status runOnHost();
  Status runOnGpu(GpuDriver &gpu);
  void countWork();
  void record();

private:
  void addWork(Node &node, const Label *label, bool countsWork) const;
  void addSamples(Profile &profile, Node &kernelNode) const;

  const Kernel &kernel;
  const Artifact &artifact;
  Launch launch;

  int64_t start = 0, end = 0;
  /// In place of those two, on a GPU.
  std::shared_ptr<QueuedLaunch> queued;
  Counters counters;
  std::optional<Expected<Work>> work;
  std::optional<Samples> samples;
  Status samplingError;
};
} // namespace

Status Measurement::runOnHost() {
  const Kernel *chosen = &kernel;
  if (int64_t interval = Recorder::get().demands.sampleMicroseconds;
      interval != 0 && artifact.target.kind == "cpu") {
    if (Expected<SampledKernel> &twin =
            kernel.getProbes().getSampled(artifact)) {
      chosen = twin->kernel.get();
      launch.samples = &samples.emplace(twin->table, interval);
    } else {
      samplingError = twin.getError();
    }
  }
  Counters *callers = std::exchange(launch.counters, &counters);
  start = now();
  Status status = chosen->launch(launch);
  end = now();
  if (callers)
    for (const auto &[name, count] : counters)
      (*callers)[name] += count;
  return status;
}

Status Measurement::runOnGpu(GpuDriver &gpu) {
  // Otherwise the first launch's time would include loading its code.
  TILEWRIGHT_RETURN_IF_FAILED(kernel.prepare(launch.queue));
  int64_t queuedAt = now();
  Expected<std::unique_ptr<Event>> before = gpu.recordEvent(launch.queue);
  if (!before)
    return before.getError();
  TILEWRIGHT_RETURN_IF_FAILED(kernel.launch(launch));
  Expected<std::unique_ptr<Event>> after = gpu.recordEvent(launch.queue);
  if (!after)
    return after.getError();
  queued = std::make_shared<QueuedLaunch>(std::move(*before), std::move(*after),
                                          launch.queue, queuedAt);
  return {};
}

static const Label *findLabel(const Position &here) {
  const auto &labels = here.thread.labels;
  return labels.empty() || !labels.back() ? nullptr : &*labels.back();
}

void Measurement::countWork() {
  if (Position here(/*needsCallStack=*/false);
      findLabel(here) && !findLabel(here)->work.empty())
    return;
  auto &counter = kernel.getProbes().getCounter(artifact);
  work.emplace(counter ? (*counter)->count(launch, /*isOnHost=*/!queued)
                       : counter.getError());
}

void Measurement::addWork(Node &node, const Label *label,
                          bool countsWork) const {
  if (label)
    for (const auto &[name, amount] : label->work)
      node.totals[name] += amount;
  if (!work || !countsWork)
    return;
  if (!*work) {
    node.metrics["not_counted"] = work->getError().getMessage();
    return;
  }
  for (size_t width = 0; width < node.counted.flops.size(); ++width)
    node.counted.flops[width] += (*work)->flops[width];
  node.counted.bytes += (*work)->bytes;
}

void Measurement::addSamples(Profile &profile, Node &kernelNode) const {
  if (samplingError.failed())
    kernelNode.metrics["not_sampled"] = samplingError.getMessage();
  if (!samples)
    return;
  bool showsLines = profile.options.detail == Detail::Lines;
  // A scope shows even if no sample ever falls in it.
  bool listsAll = !showsLines && kernelNode.launches == 1;
  for (size_t index = 0; index < samples->hits.size(); ++index) {
    uint32_t hits = samples->hits[index];
    if (hits == 0 && !listsAll)
      continue;
    Node *node = &kernelNode;
    for (const LineTable::Frame &frame : samples->table.places[index])
      if (frame.isScope())
        node = &profile.getChild(
            *node, frame.file.substr(LineTable::scopePrefix.size()));
      else if (showsLines)
        node = &profile.getChild(*node, frame.file + ":" +
                                            std::to_string(frame.line) + "@" +
                                            artifact.name);
    node->totals["num_samples"] += hits;
  }
}

void Measurement::record() {
  Position here;
  const Label *label = findLabel(here);
  for (const auto &profile : here.recorder.getActive()) {
    Node &node = profile->getKernel(
        here.locate(*profile), label ? label->name : artifact.name,
        artifact.target,
        queued ? std::optional(launch.queue.device) : std::nullopt);
    if (queued)
      profile->addQueued(node, queued);
    else
      profile->addLaunch(node, {&node, start, end - start, here.thread.number,
                                /*isLaunch=*/true});
    for (const auto &[name, count] : counters)
      node.totals[name] += static_cast<double>(count);
    addWork(node, label, profile->options.countsWork);
    if (profile->options.detail != Detail::Kernels)
      addSamples(*profile, node);
  }
  if (label)
    here.thread.labels.back().reset();
}

Status profiler::recordLaunch(const Kernel &kernel, const Launch &launch) {
  GpuDriver *gpu = kernel.getGpu();
  // A graph's launches run later, and its stream cannot be timed.
  if (Expected<bool> isCaptured = gpu ? gpu->isCapturing(launch.queue) : false;
      !isCaptured || *isCaptured) {
    Launch plain = launch;
    plain.isRecorded = false;
    return kernel.launch(plain);
  }
  Measurement measurement(kernel, launch);
  TILEWRIGHT_RETURN_IF_FAILED(gpu ? measurement.runOnGpu(*gpu)
                                  : measurement.runOnHost());
  if (Recorder::get().demands.work)
    measurement.countWork();
  measurement.record();
  return {};
}

bool profiler::wantsExtents() { return Recorder::get().demands.work; }
