//===- HalfConversions.h - Helpers for 16-bit floats ------------*- C++ -*-===//
//
// Where a processor cannot convert to or from a 16-bit float, LLVM calls a
// function of the compiler's runtime. Not every machine has those, so a kernel
// carries its own.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_TARGETS_CPU_HALFCONVERSIONS_H
#define TILEWRIGHT_TARGETS_CPU_HALFCONVERSIONS_H

#include "llvm/ADT/ArrayRef.h"

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace tilewright::cpu {

/// Defines in `module` those of `symbols` that are such functions, and removes
/// them from the list. Returns whether there were any.
bool defineHalfConversions(llvm::Module &module,
                           std::vector<std::string> &symbols);

} // namespace tilewright::cpu

#endif // TILEWRIGHT_TARGETS_CPU_HALFCONVERSIONS_H
