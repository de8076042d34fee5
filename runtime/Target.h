//===- Target.h - Names of compilation targets ------------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_TARGET_H
#define TILEWRIGHT_RUNTIME_TARGET_H

#include "tilewright/runtime/Status.h"

#include <string>
#include <string_view>

namespace tilewright::runtime {

/// A name such as `cpu`, `cpu:x86-64-v3`, `ref` or `cuda:sm_90`.
struct Target {
  /// Selects the back end and the driver.
  std::string kind = "cpu";
  /// Empty for the device at hand.
  std::string architecture;

  /// Checks the form only; the back end knows which architectures exist.
  static Expected<Target> parse(std::string_view text);
  std::string str() const;

  /// The name, plus a description of this machine if the code depends on it.
  /// Targets with equal identities get equal code, so caches key on this.
  std::string getIdentity() const;

  bool operator==(const Target &) const = default;
};

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_TARGET_H
