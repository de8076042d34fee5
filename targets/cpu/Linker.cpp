//===- Linker.cpp - From an object file to a shared object ----------------===//

#include "tilewright/targets/cpu/Linker.h"
#include "tilewright/runtime/File.h"
#include "tilewright/targets/cpu/HalfConversions.h"

#include "lld/Common/Driver.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ObjectFile.h"

#include <mutex>
#include <pthread.h>
#include <sys/mman.h>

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

static Bytes runLinker(ArrayRef<std::string> inputs, StringRef soname = "") {
  std::vector<std::string> arguments = {
      "ld.lld",        "-shared",        "-o",         "-",
      "--threads=1",   "-Bsymbolic",     "--build-id", "--eh-frame-hdr",
      "--gc-sections", "--no-rosegment", "-znorelro",  "-znoexecstack"};
  if (!soname.empty())
    arguments.push_back(("--soname=" + soname).str());
  std::vector<runtime::FileDescriptor> files;
  for (const std::string &input : inputs) {
    int file = files.emplace_back(memfd_create("object", MFD_CLOEXEC)).get();
    if (file < 0 || !runtime::writeAll(file, input))
      return runtime::makeSystemError("create a file in memory for", "ld.lld");
    arguments.push_back("/proc/self/fd/" + std::to_string(file));
  }

  std::string output, errors;
  raw_string_ostream outputStream(output), errorStream(errors);
  auto argv = map_to_vector(
      arguments, [](const std::string &text) { return text.c_str(); });
  std::lock_guard lock(getLinkerMutex());
  if (lld::lldMain(argv, outputStream, errorStream,
                   {{lld::Gnu, &lld::elf::link}})
          .retCode != 0)
    return runtime::makeError(runtime::ErrorKind::Compilation,
                              "cannot link the kernel: ", errors);
  return output;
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
