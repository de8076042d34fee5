//===- Main.h - What every tool does first and last -------------*- C++ -*-===//

#ifndef TILEWRIGHT_TOOLS_SUPPORT_MAIN_H
#define TILEWRIGHT_TOOLS_SUPPORT_MAIN_H

#include "tilewright/runtime/Status.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace tilewright::tools {

/// Registers the compiler, runs `body`, prints its error if it has one, and
/// returns the exit code. An error with no message has been printed already.
int runTool(const char *name, llvm::function_ref<runtime::Status()> body);

} // namespace tilewright::tools

#endif // TILEWRIGHT_TOOLS_SUPPORT_MAIN_H
