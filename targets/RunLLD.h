//===- RunLLD.h - Linking in memory -----------------------------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_RUNLLD_H
#define TILEWRIGHT_TARGETS_RUNLLD_H

#include "tilewright/runtime/Status.h"

#include "llvm/ADT/ArrayRef.h"

#include <string>
#include <vector>

namespace tilewright {

/// Runs `ld.lld`, as a library, on the contents of object files, and returns
/// its output. It reads and writes no disk.
runtime::Expected<std::string> linkWithLLD(std::vector<std::string> arguments,
                                           llvm::ArrayRef<std::string> inputs);

} // namespace tilewright

#endif // TILEWRIGHT_TARGETS_RUNLLD_H
