//===- DeviceLibraries.cpp - Finding ROCm's bitcode -----------------------===//

#include "tilewright/runtime/hip/DeviceLibraries.h"
#include "tilewright/runtime/internal/Environment.h"

#include <glob.h>
#include <sys/stat.h>
#include <vector>

using namespace tilewright::runtime;

/// The last path that matches, which is the newest version's; or nothing.
static std::string findMatch(const std::string &pattern) {
  glob_t matches = {};
  std::string path;
  if (glob(pattern.c_str(), 0, nullptr, &matches) == 0)
    path = matches.gl_pathv[matches.gl_pathc - 1];
  globfree(&matches);
  return path;
}

Expected<std::string> hip::findDeviceLibrary(const std::string &name) {
  std::string file = "/" + name + ".bc";
  if (std::string folder = getEnvironment("HIP_DEVICE_LIB_PATH");
      !folder.empty()) {
    if (struct stat status; stat((folder + file).c_str(), &status) == 0)
      return folder + file;
    return makeError(ErrorKind::Compilation, "HIP_DEVICE_LIB_PATH is '", folder,
                     "', which has no ", name, ".bc");
  }
  std::vector<std::string> roots = {"/opt/rocm", "/usr/lib/*-linux-gnu",
                                    "/usr/lib/llvm-*/lib/clang/*",
                                    "/usr/lib64/rocm/llvm/lib/clang/*"};
  if (std::string root = getEnvironment("ROCM_PATH"); !root.empty())
    roots.insert(roots.begin(), root);
  file.insert(0, "/amdgcn/bitcode");
  for (const std::string &root : roots)
    if (std::string path = findMatch(root + file); !path.empty())
      return path;
  return makeError(ErrorKind::Compilation, "cannot find ", name,
                   ".bc; install ROCm or Debian's rocm-device-libs, or set "
                   "HIP_DEVICE_LIB_PATH to its folder");
}

std::string hip::identifyDeviceLibraries() {
  std::ostringstream identity;
  Expected<std::string> path = findDeviceLibrary("ocml");
  if (struct stat status; path && stat(path->c_str(), &status) == 0)
    identity << " " << *path << " " << status.st_size << " " << status.st_mtime;
  return identity.str();
}
