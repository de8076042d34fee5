//===- Recorder.cpp - The open profiles of the process --------------------===//

#include "tilewright/runtime/profiler/internal/Recorder.h"
#include "tilewright/runtime/profiler/RecordLaunch.h"

#include <algorithm>
#include <pthread.h>

using namespace tilewright::runtime;
using namespace tilewright::runtime::profiler;

std::atomic<bool> profiler::isRecording = false;

/// The profiles are the parent's to write, and their events are its to destroy.
static void forgetInChild() {
  Recorder &recorder = Recorder::get();
  for (std::unique_ptr<OpenProfile> &profile : recorder.profiles)
    (void)profile.release();
  recorder.profiles.clear();
  recorder.announce();
  recorder.mutex.unlock();
}

Recorder &Recorder::get() {
  // Never destroyed: other threads may launch while the process exits.
  static Recorder *recorder = [] {
    pthread_atfork([] { get().mutex.lock(); }, [] { get().mutex.unlock(); },
                   forgetInChild);
    return new Recorder;
  }();
  return *recorder;
}

const std::shared_ptr<ThreadContext> &Recorder::getContext() {
  static thread_local std::shared_ptr<ThreadContext> context;
  if (!context)
    context = std::make_shared<ThreadContext>(threads++, epoch);
  if (context->epoch != epoch)
    *context = {context->number, epoch};
  return context;
}

Expected<OpenProfile *> Recorder::find(ProfileId id) {
  auto found = std::ranges::find(profiles, id, &Profile::id);
  if (found != profiles.end())
    return found->get();
  // Scripts written for Proton look for its words.
  return makeError(ErrorKind::Unsupported,
                   "Session has not been initialized: ", id);
}

void Recorder::announce() {
  bool callStack = false, work = false;
  int64_t interval = 0;
  for (const auto &profile : getActive()) {
    const Options &options = profile->options;
    callStack |= options.usesCallStack;
    work |= options.countsWork;
    if (options.detail != Detail::Kernels &&
        (interval == 0 || options.sampleMicroseconds < interval))
      interval = options.sampleMicroseconds;
  }
  demands.callStack = callStack;
  demands.work = work;
  demands.sampleMicroseconds = interval;
  isRecording = !getActive().empty();
  hasProfiles = !profiles.empty();
  epoch += profiles.empty();
}

Position::Position(bool needsCallStack)
    : callStack(needsCallStack && recorder.demands.callStack &&
                        recorder.host.getCallStack
                    ? recorder.host.getCallStack()
                    : std::vector<std::string>()),
      lock(recorder.mutex), thread(*recorder.getContext()) {}

void Position::forEachName(
    const OpenProfile &profile,
    const std::function<void(std::string_view)> &visit) const {
  bool usesCallStack = profile.options.usesCallStack;
  if (usesCallStack)
    std::ranges::for_each(callStack, visit);
  for (const OpenScope &scope :
       thread.scopes.empty() ? profile.starter->scopes : thread.scopes)
    if (profile.id < scope.firstBlind &&
        (!usesCallStack || scope.kind == ScopeKind::Phase))
      visit(scope.name);
}

Node &Position::locate(OpenProfile &profile) const {
  Node *node = &profile.getRoot();
  auto descend = [&](std::string_view name) {
    node = &profile.getChild(*node, name);
  };
  forEachName(profile, descend);
  if (!thread.states.empty())
    descend(thread.states.back());
  return *node;
}
