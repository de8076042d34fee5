//===- Linker.cpp - From an object file to a shared object ----------------===//

#include "tilewright/targets/cpu/Linker.h"
#include "tilewright/runtime/File.h"
#include "tilewright/targets/cpu/HalfConversions.h"

#include "lld/Common/Driver.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ObjectFile.h"

#include <fcntl.h>
#include <future>
#include <mutex>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

LLD_HAS_DRIVER(elf)

using namespace llvm;
using namespace tilewright;
using namespace tilewright::cpu;
using Bytes = runtime::Expected<std::string>;

/// lld keeps its state in globals. A `fork` waits for the link in progress, so
/// that the child finds them tidy.
static std::mutex &getLinkerMutex() {
  static std::mutex mutex;
  [[maybe_unused]] static int registered = pthread_atfork(
      [] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return mutex;
}

static std::string getPath(const runtime::FileDescriptor &file) {
  return "/proc/self/fd/" + std::to_string(file.get());
}

/// Returns lld's output, which comes through a pipe: for a regular file, even
/// one in memory, lld would want to create a temporary beside it.
static Bytes invokeLLD(std::vector<std::string> arguments) {
  std::lock_guard lock(getLinkerMutex());
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    return runtime::makeSystemError("create a pipe for", "ld.lld");
  runtime::FileDescriptor source(ends[0]), sink(ends[1]);
  std::future<Bytes> output = std::async(std::launch::async, runtime::readToEnd,
                                         std::cref(source), "ld.lld");

  arguments.push_back("--output=" + getPath(sink));
  auto argv = map_to_vector(
      arguments, [](const std::string &text) { return text.c_str(); });
  std::string errors;
  raw_string_ostream errorStream(errors);
  lld::Result result =
      lld::lldMain(argv, nulls(), errorStream, {{lld::Gnu, &lld::elf::link}});
  sink = runtime::FileDescriptor();
  if (result.retCode != 0)
    return runtime::makeError(runtime::ErrorKind::Compilation,
                              "cannot link the kernel: ", errors);
  return output.get();
}

static Bytes runLinker(ArrayRef<std::string> inputs, StringRef soname = "") {
  std::vector<std::string> arguments = {
      "ld.lld",     "-shared",        "--threads=1",   "-Bsymbolic",
      "--build-id", "--eh-frame-hdr", "--gc-sections", "--no-rosegment",
      "-znorelro",  "-znoexecstack"};
  if (!soname.empty())
    arguments.push_back(("--soname=" + soname).str());
  std::vector<runtime::FileDescriptor> files;
  for (const std::string &input : inputs) {
    auto &file = files.emplace_back(memfd_create("object", MFD_CLOEXEC));
    if (!file || !runtime::writeAll(file.get(), input))
      return runtime::makeSystemError("create a file in memory for", "ld.lld");
    arguments.push_back(getPath(file));
  }
  return invokeLLD(std::move(arguments));
}

static std::vector<std::string> getUndefinedSymbols(StringRef bytes) {
  std::vector<std::string> names;
  auto file =
      cantFail(object::ObjectFile::createELFObjectFile({bytes, "kernel"}));
  for (object::SymbolRef symbol : file->symbols())
    if (cantFail(symbol.getFlags()) & object::SymbolRef::SF_Undefined)
      names.emplace_back(cantFail(symbol.getName()));
  return names;
}

Bytes cpu::linkSharedObject(StringRef object, CodeGenerator &generator) {
  std::vector<std::string> inputs = {object.str()};
  std::vector<std::string> undefined = getUndefinedSymbols(object);
  LLVMContext context;
  auto compile = [&](Module &module) {
    generator.optimize(module, /*sanitize=*/false);
    return generator.emitObject(module);
  };

  if (Module helpers("helpers", context);
      defineHalfConversions(helpers, undefined)) {
    Bytes helperObject = compile(helpers);
    if (!helperObject)
      return helperObject;
    inputs.push_back(std::move(*helperObject));
  }
  if (undefined.empty())
    return runLinker(inputs);

  // An empty library with the right name makes the loader bring in the real
  // one. libm in turn brings in libc.
  Module empty("empty", context);
  Bytes emptyObject = compile(empty);
  if (!emptyObject)
    return emptyObject;
  SmallVector<StringRef> libraries = {"libm.so.6"};
  if (any_of(undefined,
             [](StringRef name) { return name.starts_with("_ZGV"); }))
    libraries.push_back("libmvec.so.1");
  for (StringRef library : libraries) {
    Bytes standIn = runLinker(*emptyObject, library);
    if (!standIn)
      return standIn;
    inputs.push_back(std::move(*standIn));
  }
  return runLinker(inputs);
}
