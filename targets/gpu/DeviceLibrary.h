//===- DeviceLibrary.h - Linking a vendor's bitcode -------------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_GPU_DEVICELIBRARY_H
#define TILEWRIGHT_TARGETS_GPU_DEVICELIBRARY_H

#include "tilewright/runtime/Status.h"

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace tilewright::gpu {

/// A function that `module` calls but does not define, and whose name starts
/// with `prefix`; or null.
const llvm::Function *findUndefined(const llvm::Module &module,
                                    llvm::StringRef prefix);

/// Copies in, as internal functions, what `module` needs from the bitcode file
/// at `path`. The rest of the file is not even parsed. Fails if it lacks
/// a function whose name starts with `prefix`.
runtime::Status linkDeviceLibrary(llvm::Module &module, const std::string &path,
                                  llvm::StringRef prefix);

} // namespace tilewright::gpu

#endif // TILEWRIGHT_TARGETS_GPU_DEVICELIBRARY_H
