//===- Linker.cpp - From an object file to a shared object ----------------===//

#include "tilewright/targets/cpu/Linker.h"
#include "tilewright/targets/RunLLD.h"
#include "tilewright/targets/cpu/HalfConversions.h"

#include "llvm/IR/Module.h"
#include "llvm/Object/ObjectFile.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright::cpu;
using Bytes = runtime::Expected<std::string>;

static Bytes runLinker(ArrayRef<std::string> inputs, StringRef soname = "") {
  std::vector<std::string> arguments = {
      "-shared",       "-Bsymbolic",     "--build-id", "--eh-frame-hdr",
      "--gc-sections", "--no-rosegment", "-znorelro",  "-znoexecstack"};
  if (!soname.empty())
    arguments.push_back(("--soname=" + soname).str());
  return linkWithLLD(std::move(arguments), inputs);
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
