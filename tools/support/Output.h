//===- Output.h - Writing results without losing old ones -------*- C++ -*-===//

#ifndef TILEWRIGHT_TOOLS_SUPPORT_OUTPUT_H
#define TILEWRIGHT_TOOLS_SUPPORT_OUTPUT_H

#include "tilewright/runtime/Status.h"

#include "llvm/ADT/ArrayRef.h"

namespace tilewright::tools {

struct Output {
  /// `-` is standard output.
  std::string path;
  std::string bytes;
};

/// Replaces no file until all have been written in full. A symbolic link is
/// followed; a pipe or a device is written to.
runtime::Status writeOutputs(llvm::ArrayRef<Output> outputs);

} // namespace tilewright::tools

#endif // TILEWRIGHT_TOOLS_SUPPORT_OUTPUT_H
