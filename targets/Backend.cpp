//===- Backend.cpp - What a target supplies to the compiler ---------------===//

#include "tilewright/targets/Backend.h"
#include "tilewright/runtime/Registry.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SHA256.h"

using namespace tilewright;
using runtime::Expected;
using runtime::invalidInput;

std::string OptionDescription::listValues(llvm::StringRef separator) const {
  std::vector<std::string> all = values;
  if (maxNumber)
    all.push_back("0.." + std::to_string(maxNumber));
  return all.empty() ? "TEXT" : llvm::join(all, separator);
}

Backend::~Backend() = default;

Expected<TargetDescription>
Backend::describe(const runtime::Target &target) const {
  if (!target.architecture.empty())
    return invalidInput("target '", target.kind,
                        "' takes no architecture, but got '",
                        target.architecture, "'");
  return TargetDescription{target};
}

std::string Backend::hash(const TargetDescription &target,
                          const BackendOptions &options) const {
  std::vector<std::string> parts = {target.target.str(), target.triple,
                                    target.processor, target.tuning};
  llvm::append_range(parts, target.features);
  for (const auto &[name, value] : options)
    parts.push_back((llvm::Twine(name) + "=" + value).str());
  return llvm::toHex(
      llvm::SHA256::hash(llvm::arrayRefFromStringRef(llvm::join(parts, "\n"))),
      /*LowerCase=*/true);
}

Expected<BackendOptions>
Backend::resolveOptions(const BackendOptions &options) const {
  BackendOptions resolved = options;
  std::vector<std::string> known;
  for (const OptionDescription &option : getOptions()) {
    known.push_back(option.name);
    if (option.values.empty()) {
      resolved.try_emplace(option.name);
      continue;
    }
    const std::string &value =
        resolved.try_emplace(option.name, option.values.front()).first->second;
    unsigned number = 0;
    bool isInRange = option.maxNumber && llvm::to_integer(value, number, 10) &&
                     number <= option.maxNumber;
    if (!isInRange && !llvm::is_contained(option.values, value))
      return invalidInput("option '", option.name, "' must be one of ",
                          option.listValues(", "), ", but is '", value, "'");
  }
  for (const std::string &name : llvm::make_first_range(options))
    if (!llvm::is_contained(known, name))
      return invalidInput(
          "target '", getName().str(), "' has no option '", name,
          "'; it has: ", known.empty() ? "none" : llvm::join(known, ", "));
  return resolved;
}

static constinit runtime::Registry<Backend> registry;

void tilewright::registerBackend(std::unique_ptr<Backend> backend) {
  registry.add(std::move(backend));
}

Expected<Backend *> tilewright::findBackend(llvm::StringRef name) {
  return registry.find(name, "backend", "back end");
}

std::vector<Backend *> tilewright::getBackends() { return registry.getAll(); }

std::vector<std::string> tilewright::getBackendNames() {
  return registry.getNames();
}
