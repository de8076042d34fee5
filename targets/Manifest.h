//===- Manifest.h - A module's record of its compilation --------*- C++ -*-===//
//
// Lowering erases the signature of a kernel, and a pipe between two tools
// carries nothing but IR. So the module itself records what the next tool
// needs:
//
//   module attributes {tilewright.manifest = {
//     kernel = "add", parameters = ["x: *f32", "n: i32"],
//     target = "cpu", options = ["fp-fusion=true"], stage = "vector"}}
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_TARGETS_MANIFEST_H
#define TILEWRIGHT_TARGETS_MANIFEST_H

#include "tilewright/targets/Backend.h"

namespace tilewright {

/// The stage that every target starts from.
inline constexpr llvm::StringLiteral tileStageName = "tile";

struct Manifest {
  std::string kernel;
  std::vector<runtime::Parameter> parameters;
  runtime::Target target;
  BackendOptions options;
  /// The last stage that has run.
  std::string stage = tileStageName.str();
  /// As in `runtime::Artifact`.
  bool programsMayWait = false;
  bool makesPointers = false;

  /// A module without a manifest gives the default one, which names no kernel.
  /// A malformed manifest is reported as a diagnostic.
  static mlir::FailureOr<Manifest> read(mlir::ModuleOp module);
  void write(mlir::ModuleOp module) const;

  bool isLowered() const { return stage != tileStageName; }
};

/// Converts between options and a list of `name=value`.
BackendOptions parseOptions(llvm::ArrayRef<std::string> assignments);
llvm::SmallVector<std::string> printOptions(const BackendOptions &options);

} // namespace tilewright

#endif // TILEWRIGHT_TARGETS_MANIFEST_H
