//===- Sampler.cpp - Where threads are inside a CPU kernel ----------------===//

#include "tilewright/runtime/profiler/Sampler.h"

#include <ucontext.h>
#include <unistd.h>

using namespace tilewright::runtime;
using namespace tilewright::runtime::profiler;

static constexpr int64_t nanosecondsInSecond = 1'000'000'000;

namespace {
/// It lasts as long as its thread, so that a late signal finds it.
struct ThreadState {
  std::atomic<Samples *> samples = nullptr;
  uintptr_t entry = 0;
  /// The timer resumes where the last launch left it, so that launches shorter
  /// than the interval get their share of samples.
  timespec untilNext = {};
};
} // namespace

static thread_local ThreadState threadState;

static uintptr_t getProgramCounter(const ucontext_t &context) {
#if defined(__x86_64__)
  return context.uc_mcontext.gregs[REG_RIP];
#else
  return context.uc_mcontext.pc;
#endif
}

static void takeSample(int, siginfo_t *signal, void *context) {
  if (signal->si_code != SI_TIMER)
    return;
  // Not by name: finding a shared library's thread-local may allocate.
  auto &state = *static_cast<ThreadState *>(signal->si_value.sival_ptr);
  uintptr_t address = getProgramCounter(*static_cast<ucontext_t *>(context));
  if (Samples *samples = state.samples)
    ++samples->hits[samples->table.findPlace(address - state.entry)];
}

/// Zero if all are taken.
static int getSignal() {
  static int claimed = [] {
    struct sigaction action = {};
    action.sa_sigaction = takeSample;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (int number = SIGRTMAX - 1; number >= SIGRTMIN; --number)
      if (struct sigaction old = {}; sigaction(number, nullptr, &old) == 0 &&
                                     old.sa_handler == SIG_DFL &&
                                     sigaction(number, &action, nullptr) == 0)
        return number;
    return 0;
  }();
  return claimed;
}

Status Sampler::prepare() {
  if (getSignal() != 0)
    return {};
  return makeError(ErrorKind::System,
                   "cannot sample kernels: no real-time signal is free");
}

Sampler::Sampler(Samples &samples, uintptr_t entry) {
  sigevent event = {};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = getSignal();
  event.sigev_value.sival_ptr = &threadState;
  event._sigev_un._tid = gettid();
  timer_t created = {};
  if (timer_create(CLOCK_MONOTONIC, &event, &created) != 0)
    return;
  timer = created;
  // The pool's workers block every signal that they can.
  sigset_t own;
  sigemptyset(&own);
  sigaddset(&own, getSignal());
  pthread_sigmask(SIG_UNBLOCK, &own, &savedMask);
  int64_t nanoseconds = samples.microseconds * 1000;
  timespec interval = {nanoseconds / nanosecondsInSecond,
                       nanoseconds % nanosecondsInSecond};
  timespec left = threadState.untilNext;
  auto order = [](timespec time) {
    return std::pair(time.tv_sec, time.tv_nsec);
  };
  bool resumes = order({}) < order(left) && order(left) < order(interval);
  itimerspec schedule = {interval, resumes ? left : interval};
  timer_settime(created, 0, &schedule, nullptr);
  // Last, and undone first, so that these system calls get no samples.
  threadState.entry = entry;
  threadState.samples = &samples;
}

Sampler::~Sampler() {
  if (!timer)
    return;
  threadState.samples = nullptr;
  itimerspec schedule = {};
  timer_gettime(*timer, &schedule);
  timer_delete(*timer);
  pthread_sigmask(SIG_SETMASK, &savedMask, nullptr);
  threadState.untilNext = schedule.it_value;
}
