//===- Api.cpp - The part of NVIDIA's driver that is used -----------------===//

#include "tilewright/runtime/cuda/Api.h"
#include "tilewright/runtime/internal/Environment.h"

#include <dlfcn.h>

using namespace tilewright::runtime;
using namespace tilewright::runtime::cuda;

static Expected<Api> load() {
  std::string path = getEnvironment("TILEWRIGHT_LIBCUDA");
  if (path.empty())
    path = "libcuda.so.1";
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return makeError(ErrorKind::Unsupported,
                     "cannot load NVIDIA's driver: ", dlerror());
  Api api;
  const char *missing = nullptr;
#define TILEWRIGHT_BIND(name, ...) api.name.bind(library, missing);
  TILEWRIGHT_CUDA_FUNCTIONS(TILEWRIGHT_BIND)
#undef TILEWRIGHT_BIND
  if (missing)
    return makeError(ErrorKind::Unsupported, "'", path, "' has no function '",
                     missing, "'");
  return api;
}

const Expected<Api> &Api::get() {
  // Never destroyed, since buffers and events may outlive `main`.
  static const auto *api = new Expected<Api>(load());
  return *api;
}

Status cuda::toStatus(Result result, const char *call) {
  if (result == success)
    return {};
  const Api &api = *Api::get();
  auto describe = [&](const auto &function) -> std::string {
    const char *text = nullptr;
    return function.unchecked(result, &text) == success && text
               ? text
               : "error " + std::to_string(result);
  };
  ErrorKind kind = ErrorKind::Device;
  if (result == outOfMemory || result == launchOutOfResources)
    kind = ErrorKind::OutOfResources;
  else if (result == assertionFailed)
    kind = ErrorKind::AssertionFailed;
  return makeError(kind, call, " failed with ", describe(api.cuGetErrorName),
                   ": ", describe(api.cuGetErrorString));
}
