//===- Team.cpp - The threads that serve a launch -------------------------===//

#include "tilewright/runtime/cpu/Team.h"
#include "tilewright/runtime/File.h"
#include "tilewright/runtime/cpu/ThreadCount.h"

#include <algorithm>
#include <chrono>
#include <dlfcn.h>

using namespace tilewright::runtime;

/// GNU's entry points, which LLVM's and Intel's runtimes have too.
struct Team::OpenMP {
  void (*parallel)(void (*body)(void *), void *data, unsigned threads,
                   unsigned flags);
  int (*getMaxThreads)();
  int (*getThreadNumber)();
};

/// Whether this process came from `fork` with no `exec` since, as the kernel's
/// PF_FORKNOEXEC flag tells. The fork may have preceded this library's loading.
static bool wasForked() {
  Expected<std::string> status = readFile("/proc/self/stat");
  if (!status)
    return false;
  // The flags are the seventh field after the parenthesised command.
  std::istringstream fields(status->substr(status->rfind(')') + 1));
  std::string skipped;
  for (int field = 0; field < 6; ++field)
    fields >> skipped;
  uint64_t flags = 0;
  fields >> flags;
  return flags & 0x40;
}

template <typename Function>
static bool bind(Function *&function, const char *name) {
  function = reinterpret_cast<Function *>(dlsym(RTLD_DEFAULT, name));
  return function != nullptr;
}

namespace {
struct Process {
  ThreadLimits limits = ThreadLimits::detect();
  /// In a child, OpenMP would wait for ever for the parent's threads.
  bool isChild = wasForked();
  std::atomic<const Team::OpenMP *> openMP = nullptr;
  std::atomic<std::chrono::steady_clock::time_point> nextSearch;

  static Process &get() {
    // A child looks again, since it may have changed its affinity or
    // environment.
    static std::atomic<Process *> process = [] {
      pthread_atfork(nullptr, nullptr, [] { process = nullptr; });
      return new Process;
    }();
    Process *current = process;
    if (current)
      return *current;
    auto child = std::make_unique<Process>();
    child->isChild = true;
    return process.compare_exchange_strong(current, child.get())
               ? *child.release()
               : *current;
  }

  /// PyTorch may be imported at any time, but a search costs more than a
  /// launch.
  const Team::OpenMP *findOpenMP() {
    if (isChild || openMP)
      return openMP;
    auto now = std::chrono::steady_clock::now();
    if (now < nextSearch.load())
      return nullptr;
    nextSearch = now + std::chrono::milliseconds(20);
    Team::OpenMP found{};
    const Team::OpenMP *none = nullptr;
    if (bind(found.parallel, "GOMP_parallel") &&
        bind(found.getMaxThreads, "omp_get_max_threads") &&
        bind(found.getThreadNumber, "omp_get_thread_num"))
      if (auto *kept = new Team::OpenMP(found);
          !openMP.compare_exchange_strong(none, kept))
        delete kept;
    return openMP;
  }
};
} // namespace

Team Team::get() {
  Process &process = Process::get();
  const OpenMP *openMP = process.findOpenMP();
  unsigned available = openMP ? std::clamp<unsigned>(openMP->getMaxThreads(), 1,
                                                     process.limits.quota)
                              : process.limits.available;
  return {openMP, process.limits.requested.value_or(available)};
}

void Team::run(Job &job, unsigned threads) const {
  if (!openMP || threads <= 1)
    return ThreadPool::get().run(job, threads);
  auto body = [&] {
    if (unsigned thread = openMP->getThreadNumber(); thread < threads)
      job.work(thread);
  };
  // Asking for fewer threads than PyTorch does would end the rest, for it to
  // start again.
  openMP->parallel([](void *data) { (*static_cast<decltype(body) *>(data))(); },
                   &body, std::max<unsigned>(threads, openMP->getMaxThreads()),
                   0);
}
