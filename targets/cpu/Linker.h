//===- Linker.h - From an object file to a shared object --------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_CPU_LINKER_H
#define TILEWRIGHT_TARGETS_CPU_LINKER_H

#include "tilewright/targets/cpu/CodeGenerator.h"

namespace tilewright::cpu {

/// Links `object`, which `generator` made. The result needs only those of libc,
/// libm and libmvec that it might call, in no particular version. Linking reads
/// and writes no disk, so it works alike for any processor.
runtime::Expected<std::string> linkSharedObject(llvm::StringRef object,
                                                CodeGenerator &generator);

} // namespace tilewright::cpu

#endif // TILEWRIGHT_TARGETS_CPU_LINKER_H
