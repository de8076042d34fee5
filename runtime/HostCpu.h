//===- HostCpu.h - What this machine's processor can do ---------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_HOSTCPU_H
#define TILEWRIGHT_RUNTIME_HOSTCPU_H

#include <string>
#include <string_view>
#include <vector>

namespace tilewright::runtime {

/// The host's processor, as the processor and the kernel describe it.
struct HostCpu {
  /// `x86_64` or `aarch64`.
  std::string architecture;
  /// Identifies the microarchitecture, which decides how code is tuned.
  std::string model;
  /// LLVM's names for the usable extensions, such as `avx2`.
  std::vector<std::string> features;

  static const HostCpu &get();
  bool has(std::string_view feature) const;
};

/// Whether `HostCpu` can tell if the extension is present, on some machine.
bool isDetectableFeature(std::string_view feature);

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_HOSTCPU_H
