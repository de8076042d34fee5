//===- Nesting.h - Keeping deep IR from overflowing the stack ---*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_NESTING_H
#define TILEWRIGHT_TARGETS_NESTING_H

#include "tilewright/runtime/Status.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

namespace tilewright {

/// How deep brackets of any kind may nest in IR text, with aliases expanded.
inline constexpr unsigned maxNesting = 1000;

/// MLIR's parser recurses without a limit, so call this first on text from
/// outside. The error's message begins with `line:column`.
runtime::Status checkNesting(llvm::StringRef text);

/// Runs `task` on a stack that is ample for recursion over such IR, and along
/// its chains of values. Blocks until it has finished.
void runWithLargeStack(llvm::function_ref<void()> task);

} // namespace tilewright

#endif // TILEWRIGHT_TARGETS_NESTING_H
