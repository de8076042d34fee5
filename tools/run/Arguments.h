//===- Arguments.h - Binding values to a kernel's parameters ----*- C++ -*-===//

#ifndef TILEWRIGHT_TOOLS_RUN_ARGUMENTS_H
#define TILEWRIGHT_TOOLS_RUN_ARGUMENTS_H

#include "tilewright/runtime/Driver.h"
#include "tilewright/tools/run/Array.h"

#include "llvm/ADT/StringRef.h"

namespace tilewright::tools {

/// The arguments of a launch, and the arrays behind them.
class Arguments {
public:
  /// Each of `specs` is `name=value`, or a value for the first parameter that
  /// is still without one. `artifact` must outlive the result.
  static runtime::Expected<Arguments> bind(const runtime::Artifact &artifact,
                                           llvm::ArrayRef<std::string> specs,
                                           uint64_t seed);

  runtime::Launch getLaunch(const runtime::Grid &grid) const {
    return {grid, slots, extents};
  }

  /// The array passed for the parameter with this name or number.
  runtime::Expected<const Array *> findArray(llvm::StringRef reference) const;

  /// Returns a function that gives the arrays their present contents again.
  std::function<void()> takeSnapshot();

private:
  explicit Arguments(const runtime::Artifact &artifact);
  std::optional<size_t> findParameter(llvm::StringRef reference) const;
  runtime::Status set(size_t index, llvm::StringRef text, uint64_t seed);

  const runtime::Artifact *artifact;
  std::vector<uint64_t> slots;
  std::vector<runtime::BufferExtent> extents;
  std::vector<std::optional<Array>> arrays;
};

} // namespace tilewright::tools

#endif // TILEWRIGHT_TOOLS_RUN_ARGUMENTS_H
