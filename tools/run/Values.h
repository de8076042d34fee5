//===- Values.h - Arguments as the command line spells them -----*- C++ -*-===//

#ifndef TILEWRIGHT_TOOLS_RUN_VALUES_H
#define TILEWRIGHT_TOOLS_RUN_VALUES_H

#include "tilewright/tools/run/Array.h"

#include "llvm/ADT/StringRef.h"

namespace tilewright::tools {

/// The bits of a number, such as `-3`, `0xff`, `true`, `1e-5` or `nan`. An
/// integer may be in the signed range of its type or in the unsigned one.
runtime::Expected<uint64_t> parseScalar(llvm::StringRef text,
                                        runtime::ElementType type);

/// Sizes of at least zero, with `x` or commas between them.
runtime::Expected<llvm::SmallVector<int64_t>> parseShape(llvm::StringRef text);

/// An array of elements like `type`, from a list such as `[[1, 2], [3, 4]]`, a
/// generator such as `rand:4x8`, or else the path of a .npy file. A file keeps
/// its own type, which `adoptType` checks.
runtime::Expected<Array> parseArray(llvm::StringRef text,
                                    runtime::ElementType type, uint64_t seed);

/// Fails unless a kernel that expects `type` can use the array's bytes as they
/// are. Any integer of the right size will do for an integer, and an unsigned
/// one for a float that NumPy lacks.
runtime::Status adoptType(Array &array, runtime::ElementType type);

} // namespace tilewright::tools

#endif // TILEWRIGHT_TOOLS_RUN_VALUES_H
