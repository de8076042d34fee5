//===- DeviceLibrary.cpp - Linking a vendor's bitcode ---------------------===//

#include "tilewright/targets/gpu/DeviceLibrary.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace tilewright;

const Function *gpu::findUndefined(const Module &module, StringRef prefix) {
  for (const Function &function : module)
    if (function.isDeclaration() && !function.use_empty() &&
        function.getName().starts_with(prefix))
      return &function;
  return nullptr;
}

runtime::Status gpu::linkDeviceLibrary(Module &module, const std::string &path,
                                       StringRef prefix) {
  auto refuse = [&](const std::string &reason) {
    return runtime::makeError(runtime::ErrorKind::Compilation, "cannot link '",
                              path, "': ", reason);
  };
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!file)
    return refuse(file.getError().message());
  auto library = getLazyBitcodeModule(**file, module.getContext(),
                                      /*ShouldLazyLoadMetadata=*/true);
  if (!library)
    return refuse(toString(library.takeError()));
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());

  auto internalize = [](Module &linked, const StringSet<> &names) {
    for (StringRef name : names.keys()) {
      GlobalValue *value = linked.getNamedValue(name);
      if (!value || value->isDeclaration())
        continue;
      value->setLinkage(GlobalValue::InternalLinkage);
      auto *function = dyn_cast<Function>(value);
      if (function && !function->hasFnAttribute(Attribute::NoInline))
        function->addFnAttr(Attribute::AlwaysInline);
    }
  };
  if (Linker::linkModules(module, std::move(*library), Linker::LinkOnlyNeeded,
                          internalize))
    return refuse("it does not fit the kernel's module");
  if (const Function *missing = findUndefined(module, prefix))
    return refuse("it has no function '" + missing->getName().str() + "'");
  return {};
}
