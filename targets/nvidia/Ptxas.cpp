//===- Ptxas.cpp - Running NVIDIA's assembler -----------------------------===//

#include "tilewright/targets/nvidia/Ptxas.h"
#include "tilewright/runtime/File.h"
#include "tilewright/runtime/cuda/Toolkit.h"
#include "tilewright/targets/nvidia/internal/Devices.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

#include <mutex>

using namespace llvm;
using namespace tilewright;
using namespace tilewright::nvidia;
using runtime::Status;

template <typename... Parts>
static Status assemblerError(const Parts &...parts) {
  return runtime::makeError(runtime::ErrorKind::Assembler, parts...);
}

/// Calls `task` with the path, slash included, of an empty temporary folder.
static Status
inTemporaryFolder(function_ref<Status(const std::string &)> task) {
  SmallString<128> folder;
  if (std::error_code error =
          sys::fs::createUniqueDirectory("tilewright", folder))
    return assemblerError("cannot make a temporary folder for ptxas: ",
                          error.message());
  Status status = task((folder + "/").str());
  (void)sys::fs::remove_directories(folder);
  return status;
}

/// Returns what the command printed.
static runtime::Expected<std::string> run(ArrayRef<std::string> command,
                                          const std::string &folder) {
  std::string logPath = folder + "log", reason;
  int code = sys::ExecuteAndWait(
      command.front(), to_vector_of<StringRef>(command), /*Env=*/std::nullopt,
      {StringRef(), StringRef(logPath), StringRef(logPath)},
      /*SecondsToWait=*/0, /*MemoryLimit=*/0, &reason);
  runtime::Expected<std::string> log = runtime::readFile(logPath);
  if (code == 0 && log)
    return log;
  return assemblerError("'", command.front(), "' failed",
                        code > 0 ? " with status " + std::to_string(code)
                                 : ": " + reason,
                        log && !log->empty() ? ":\n" + *log : "");
}

/// The number that the group in `pattern` first matches.
static std::optional<unsigned> findNumber(StringRef text, StringRef pattern) {
  SmallVector<StringRef, 2> groups;
  unsigned number = 0;
  if (Regex(pattern).match(text, &groups) && to_integer(groups[1], number, 10))
    return number;
  return std::nullopt;
}

static unsigned getPtxVersion(unsigned major, unsigned minor) {
  if (major != 12)
    return major > 12 ? newestPtxVersion : 70;
  // CUDA 12.6 brought no new PTX, and there was no 12.7.
  return 80 + std::min(minor < 6 ? minor : minor - 1, 8U);
}

/// Asks each `ptxas` for its version once in a process.
static runtime::Expected<Ptxas> describe(const std::string &path) {
  static std::mutex mutex;
  static StringMap<unsigned> versions;
  if (std::lock_guard lock(mutex); versions.contains(path))
    return Ptxas{path, versions[path]};

  Ptxas ptxas{path, 0};
  Status status = inTemporaryFolder([&](const std::string &folder) -> Status {
    runtime::Expected<std::string> log = run({path, "--version"}, folder);
    if (!log)
      return log.getError();
    auto major = findNumber(*log, "release ([0-9]+)");
    auto minor = findNumber(*log, "release [0-9]+[.]([0-9]+)");
    if (!major || !minor)
      return assemblerError("'", path, "' names no release of CUDA:\n", *log);
    ptxas.ptxVersion = getPtxVersion(*major, *minor);
    return {};
  });
  if (status.failed())
    return status;
  std::lock_guard lock(mutex);
  versions[path] = ptxas.ptxVersion;
  return ptxas;
}

runtime::Expected<Ptxas> Ptxas::find(unsigned wantedPtx) {
  runtime::Expected<std::string> path = runtime::cuda::findProgram("ptxas");
  if (!path)
    return path.getError();
  runtime::Expected<Ptxas> usual = describe(*path);
  std::string newer = *path + "-blackwell";
  if (usual && usual->ptxVersion < wantedPtx && sys::fs::can_execute(newer))
    return describe(newer);
  return usual;
}

static void recordResources(StringRef log, runtime::Artifact &artifact) {
  // The kernel's own figures follow its name; a callee's may come first.
  log = log.substr(log.find("Compiling entry function"));
  for (auto [key, pattern] : {std::pair("registers", "Used ([0-9]+) registers"),
                              {"spilled-bytes", "([0-9]+) bytes spill stores"},
                              {"local-bytes", "([0-9]+) bytes stack frame"}})
    if (std::optional<unsigned> number = findNumber(log, pattern))
      artifact.metadata[key] = std::to_string(*number);
}

static constexpr int64_t allRegisters = 1 << 16;

static int64_t getFigure(const runtime::Artifact &artifact, const char *key) {
  auto found = artifact.metadata.find(key);
  return found == artifact.metadata.end() ? 0 : std::stoll(found->second);
}

/// If a kernel does not fit in the registers, `ptxas` may give up, keep a few
/// of them and spill all the rest.
static bool hasGivenUp(const runtime::Artifact &artifact) {
  int64_t used = getFigure(artifact, "registers");
  int64_t allowed =
      std::min<int64_t>(255, allRegisters / artifact.threadsPerProgram);
  return 2 * used <= allowed && getFigure(artifact, "spilled-bytes") > 4 * used;
}

/// Left to itself, `ptxas` may take a few registers too many for one more
/// program to fit on a multiprocessor. If so, and if few warps fit as it is,
/// gives that greater number of programs.
static std::optional<int64_t> findNearMiss(const gpu::Emission &emission) {
  constexpr int64_t plenty = 128, systemBytes = 1024;
  const runtime::Artifact &artifact = emission.artifact;
  if (getFigure(artifact, "registers") == 0)
    return std::nullopt;
  // They are given out in eights.
  int64_t used = alignTo(getFigure(artifact, "registers"), 8),
          threads = artifact.threadsPerProgram;
  int64_t programs = allRegisters / (used * threads) + 1;
  int64_t allowed = alignDown(allRegisters / (programs * threads), 8);
  int64_t shared = gpu::getNvidiaDevice(emission.target.tuning)->sharedBytes;
  if (allowed < plenty || used > allowed + allowed / 5 ||
      programs * int64_t(artifact.scratchBytes + systemBytes) >
          shared + systemBytes)
    return std::nullopt;
  return programs;
}

Status Ptxas::assemble(StringRef ptx, const gpu::Emission &emission) const {
  return inTemporaryFolder([&](const std::string &folder) -> Status {
    std::string input = folder + "kernel.ptx", output = folder + "kernel.cubin";
    if (Status status = runtime::replaceFile(input, ptx); status.failed())
      return status;
    std::vector<std::string> command = {
        path, "-v", "-arch=" + emission.target.processor, input, "-o", output};
    if (emission.settings.hasLineTables)
      command.emplace_back("-lineinfo");
    if (!emission.settings.fusesFloats)
      command.emplace_back("--fmad=false");
    // Triton found CUDA 13's default register allocator to be faulty.
    if (ptxVersion >= getPtxVersion(13, 0))
      command.emplace_back("--regAllocOptLevel=2");
    SmallVector<StringRef> extras;
    SplitString(emission.settings.ptxasArguments, extras);
    for (StringRef extra : extras)
      command.push_back(extra.str());
    auto assembleInto = [&](runtime::Artifact &artifact) -> Status {
      runtime::Expected<std::string> log = run(command, folder);
      if (!log)
        return log.getError();
      runtime::Expected<std::string> cubin = runtime::readFile(output);
      if (!cubin)
        return assemblerError("'", path, "' wrote no cubin:\n", *log);
      artifact.code = std::move(*cubin);
      recordResources(*log, artifact);
      return {};
    };
    TILEWRIGHT_RETURN_IF_FAILED(assembleInto(emission.artifact));
    if (emission.settings.maxRegisters || !extras.empty())
      return {};
    std::optional<int64_t> programs =
        hasGivenUp(emission.artifact) ? 1 : findNearMiss(emission);
    if (!programs)
      return {};
    command.push_back("--minnctapersm=" + std::to_string(*programs));
    int64_t tolerated =
        programs == 1 ? getFigure(emission.artifact, "spilled-bytes") : 0;
    // A `wgmma` may need more registers than that leaves, which is an error.
    if (runtime::Artifact second = emission.artifact;
        !assembleInto(second).failed() &&
        getFigure(second, "spilled-bytes") <= tolerated)
      emission.artifact = std::move(second);
    return {};
  });
}
