//===- Runtime.cpp - Loading and launching kernels from C -----------------===//

#include "tilewright/runtime/Bundle.h"
#include "tilewright/runtime/File.h"
#include "tilewright/runtime/c/Error.h"
#include "tilewright/runtime/profiler/Profiler.h"

using namespace tilewright::runtime;

struct TwKernel {
  std::unique_ptr<Kernel> loaded;
  std::string signature, target;
};

const char *twErrorMessage(const TwError *error) {
  return error ? error->message.c_str() : "";
}

void twErrorFree(TwError *error) { delete error; }

static Status load(std::string_view bytes, const char *target,
                   const char *signature, TwKernel *&kernel) {
  Expected<Bundle> bundle = Bundle::deserialize(bytes);
  if (!bundle)
    return bundle.getError();
  std::string found = bundle->getArtifacts().front().getSignature();
  if (signature && found != signature)
    return invalidInput("expected the kernel ", signature, ", but found ",
                        found);
  Expected<std::unique_ptr<Kernel>> loaded = bundle->load(target ? target : "");
  if (!loaded)
    return loaded.getError();
  std::string chosen = (*loaded)->getArtifact().target.str();
  kernel = new TwKernel{std::move(*loaded), found, chosen};
  return {};
}

TwError *twKernelLoad(const void *bytes, size_t size, const char *target,
                      const char *signature, TwKernel **kernel) {
  if (!kernel)
    return refuseNull(__func__, "kernel");
  *kernel = nullptr;
  if (!bytes)
    return refuseNull(__func__, "bytes");
  return toC(load({static_cast<const char *>(bytes), size}, target, signature,
                  *kernel));
}

TwError *twKernelLoadFile(const char *path, const char *target,
                          const char *signature, TwKernel **kernel) {
  if (!kernel)
    return refuseNull(__func__, "kernel");
  *kernel = nullptr;
  if (!path)
    return refuseNull(__func__, "path");
  Expected<std::string> bytes = readFile(path);
  if (!bytes)
    return toC(bytes.getError());
  Status status = load(*bytes, target, signature, *kernel);
  return status.failed() ? toC(status.at(path)) : nullptr;
}

void twKernelFree(TwKernel *kernel) { delete kernel; }

const char *twKernelSignature(const TwKernel *kernel) {
  return kernel ? kernel->signature.c_str() : "";
}

const char *twKernelTarget(const TwKernel *kernel) {
  return kernel ? kernel->target.c_str() : "";
}

TwError *twKernelLaunch(const TwKernel *kernel, TwLaunch launch,
                        const uint64_t *slots, size_t count) {
  if (!kernel || (!slots && count > 0))
    return refuseNull(__func__, kernel ? "slots" : "kernel");
  return toC(kernel->loaded->launch({.grid = std::to_array(launch.grid),
                                     .arguments = {slots, count},
                                     .queue = {launch.device, launch.stream}}));
}

TwError *twProfileStart(const char *name, uint64_t *profile) {
  if (!name || !profile)
    return refuseNull(__func__, name ? "profile" : "name");
  Expected<profiler::ProfileId> id = profiler::start({.name = name});
  if (!id)
    return toC(id.getError());
  *profile = *id;
  return nullptr;
}

TwError *twProfileFinalize(uint64_t profile) {
  return toC(profiler::finalize(profile));
}

TwError *twScopeEnter(const char *name) {
  return name ? toC(profiler::enterScope(name)) : refuseNull(__func__, "name");
}

TwError *twScopeExit() {
  auto key = profiler::exitScope();
  return key ? nullptr : toC(key.getError());
}
