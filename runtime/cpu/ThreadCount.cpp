//===- ThreadCount.cpp - How many threads to use --------------------------===//

#include "tilewright/runtime/cpu/ThreadCount.h"
#include "tilewright/runtime/File.h"
#include "tilewright/runtime/internal/Environment.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sched.h>
#include <thread>

using namespace tilewright;
using namespace tilewright::runtime;
namespace fs = std::filesystem;

static std::optional<unsigned> parseThreads(std::string_view text) {
  std::optional<int64_t> count = parseCount(text);
  if (!count || *count == 0)
    return std::nullopt;
  return std::min<int64_t>(*count, maxThreads);
}

/// No limit is "max" in version 2 of control groups, and -1 in version 1.
static unsigned readGroupQuota(const fs::path &group) {
  int64_t quota = 0, period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0)
    return maxThreads;
  return std::min<int64_t>((quota - 1) / period + 1, maxThreads);
}

unsigned runtime::readCpuQuota(const std::string &membership,
                               const std::string &mount) {
  unsigned quota = maxThreads;
  std::istringstream lines(membership);
  for (std::string id, controllers, path; getline(lines, id, ':') &&
                                          getline(lines, controllers, ':') &&
                                          getline(lines, path);) {
    if (!controllers.empty() &&
        ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    fs::path group = fs::path(mount) / controllers;
    for (const fs::path &step : fs::path(path)) {
      group /= step.relative_path();
      quota = std::min(quota, readGroupQuota(group));
    }
  }
  return quota;
}

ThreadLimits ThreadLimits::detect() {
  ThreadLimits limits;
  std::string requested = getEnvironment("TILEWRIGHT_NUM_THREADS");
  limits.requested = parseThreads(requested);
  if (!requested.empty() && !limits.requested)
    std::fprintf(stderr,
                 "warning: ignoring TILEWRIGHT_NUM_THREADS='%s', which is not "
                 "a positive integer\n",
                 requested.c_str());

  if (Expected<std::string> membership = readFile("/proc/self/cgroup"))
    limits.quota = readCpuQuota(*membership, "/sys/fs/cgroup");
  if (std::optional<unsigned> ranks =
          parseThreads(getEnvironment("LOCAL_WORLD_SIZE")))
    limits.quota = std::max(
        std::min(limits.quota, std::thread::hardware_concurrency()) / *ranks,
        1U);
  cpu_set_t mask;
  unsigned cores = sched_getaffinity(0, sizeof(mask), &mask) == 0
                       ? CPU_COUNT(&mask)
                       : std::thread::hardware_concurrency();
  // A list gives a number for each level of nesting.
  std::string openMP = getEnvironment("OMP_NUM_THREADS");
  limits.available = std::min(
      {std::max(cores, 1U), limits.quota,
       parseThreads(openMP.substr(0, openMP.find(','))).value_or(maxThreads)});
  return limits;
}
