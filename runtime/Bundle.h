//===- Bundle.h - One kernel for several targets ----------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_BUNDLE_H
#define TILEWRIGHT_RUNTIME_BUNDLE_H

#include "tilewright/runtime/Driver.h"

namespace tilewright::runtime {

/// Artifacts of one kernel, with one signature. It is never empty.
class Bundle {
public:
  static Expected<Bundle> create(std::vector<Artifact> artifacts);

  /// A bundle of one is stored as that artifact, and any artifact reads as one.
  std::string serialize() const;
  static Expected<Bundle> deserialize(std::string_view bytes);
  static bool hasMagic(std::string_view bytes);

  const std::vector<Artifact> &getArtifacts() const { return artifacts; }

  /// Loads the best artifact that this machine can run on `device`, among those
  /// for `target`. That is a kind, such as `cpu`, or a whole name; if it is
  /// empty, the kind of the first. The error says why each was refused.
  Expected<std::unique_ptr<Kernel>> load(std::string_view target = {},
                                         int device = 0) const;

  /// A C header with typed functions that load and launch the kernel.
  std::string writeHeader() const;

private:
  explicit Bundle(std::vector<Artifact> artifacts)
      : artifacts(std::move(artifacts)) {}

  std::vector<Artifact> artifacts;
};

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_BUNDLE_H
