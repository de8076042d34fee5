//===- Target.cpp - Names of compilation targets --------------------------===//

#include "tilewright/runtime/Target.h"
#include "tilewright/runtime/HostCpu.h"
#include "tilewright/runtime/Plugin.h"
#include "tilewright/runtime/cuda/Toolkit.h"
#include "tilewright/runtime/hip/DeviceLibraries.h"

#include <algorithm>
#include <cctype>

using namespace tilewright::runtime;

static bool isWord(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) || c == '-' || c == '_' || c == '.';
  });
}

Expected<Target> Target::parse(std::string_view text) {
  size_t colon = text.find(':');
  Target target{std::string(text.substr(0, colon)), ""};
  bool hasArchitecture = colon != std::string_view::npos;
  if (hasArchitecture)
    target.architecture = text.substr(colon + 1);
  if (!isWord(target.kind) || (hasArchitecture && !isWord(target.architecture)))
    return invalidInput("expected a target such as 'cpu', 'cpu:x86-64-v3' or "
                        "'ref', but found '",
                        text, "'");
  return target;
}

std::string Target::str() const {
  return architecture.empty() ? kind : kind + ":" + architecture;
}

std::string Target::getIdentity() const {
  std::string identity = str();
  // Only the plug-in could tell which built-in target it builds on.
  if (const Plugin *plugin = Plugin::find(kind))
    return identity + " " + plugin->getFingerprint() + " " +
           Target().getIdentity() + cuda::identifyToolkit() +
           hip::identifyDeviceLibraries();
  if (kind == "cuda" || (kind == "sim" && architecture.starts_with("sm_")))
    return identity + cuda::identifyToolkit();
  if (architecture.starts_with("gfx"))
    return identity + hip::identifyDeviceLibraries();
  if (identity != "cpu")
    return identity;
  const HostCpu &host = HostCpu::get();
  identity += " " + host.architecture + " " + host.model;
  for (const std::string &feature : host.features)
    identity += " +" + feature;
  return identity;
}
