//===- SharedObject.cpp - Loading code from memory ------------------------===//

#include "tilewright/runtime/cpu/SharedObject.h"
#include "tilewright/runtime/DiskCache.h"
#include "tilewright/runtime/internal/Envelope.h"
#include "tilewright/runtime/internal/Environment.h"

#include <atomic>
#include <dlfcn.h>
#include <filesystem>
#include <sys/mman.h>

using namespace tilewright::runtime;
namespace fs = std::filesystem;

/// A debugger that attaches later needs the file still open, but thousands of
/// kernels must not use up the process's descriptors.
static constexpr int maxKeptDescriptor = 128;

void SharedObject::Closer::operator()(void *handle) const { dlclose(handle); }

void *SharedObject::findSymbol(const std::string &name) const {
  return dlsym(handle.get(), name.c_str());
}

Expected<SharedObject> SharedObject::open(const std::string &path) {
  SharedObject object;
  object.handle.reset(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
  if (object.handle)
    return object;
  std::string_view reason = dlerror();
  if (reason.starts_with(path + ": "))
    reason.remove_prefix(path.size() + 2);
  return makeError(ErrorKind::System, reason);
}

/// A path to `descriptor` that has never been used. Numbers are reused, and for
/// a path that it has seen the loader would hand back the earlier object.
static std::string getFreshPath(int descriptor) {
  static std::atomic<uint64_t> serial = 0;
  // To a debugger, "self" would be the debugger.
  std::error_code error;
  std::string process = fs::read_symlink("/proc/self", error);
  std::string path = "/proc/" + (error ? "self" : process) + "/fd/";
  for (uint64_t bits = serial++; bits != 0; bits >>= 1)
    path += bits & 1 ? "./" : "/";
  return path + std::to_string(descriptor);
}

Expected<SharedObject> SharedObject::loadFromMemory(std::string_view bytes) {
  FileDescriptor file(memfd_create("tilewright", MFD_CLOEXEC));
  if (!file || !writeAll(file.get(), bytes))
    return makeSystemError("create a file in memory for", "the kernel");
  Expected<SharedObject> object = open(getFreshPath(file.get()));
  if (object && file.get() < maxKeptDescriptor)
    object->file = std::move(file);
  return object;
}

Expected<SharedObject> SharedObject::loadFromFile(const std::string &directory,
                                                  std::string_view bytes) {
  std::error_code ignored;
  fs::create_directories(directory, ignored);
  std::string path = directory + "/" + getDigest(bytes) + ".so";
  // A profiler takes a file that has been replaced for one that is gone.
  if (Expected<std::string> present = readFile(path);
      !present || *present != bytes)
    if (Status status = replaceFile(path, bytes); status.failed())
      return status;
  return open(path);
}

/// `perf report` reads symbols after the process has ended, so it needs files.
static std::string getObjectDirectory() {
  std::string directory = getEnvironment("TILEWRIGHT_OBJECT_DIR");
  bool underPerf = !getEnvironment("PERF_BUILDID_DIR").empty();
  if (!directory.empty() || !underPerf)
    return directory;
  std::string cache = DiskCache::fromEnvironment().getDirectory();
  return cache.empty() ? cache : cache + "/objects";
}

Expected<SharedObject> SharedObject::load(std::string_view bytes) {
  if (std::string directory = getObjectDirectory(); !directory.empty())
    if (Expected<SharedObject> object = loadFromFile(directory, bytes))
      return object;
  return loadFromMemory(bytes);
}
