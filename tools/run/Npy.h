//===- Npy.h - NumPy's file format ------------------------------*- C++ -*-===//

#ifndef TILEWRIGHT_TOOLS_RUN_NPY_H
#define TILEWRIGHT_TOOLS_RUN_NPY_H

#include "tilewright/tools/run/Array.h"

#include "llvm/ADT/StringRef.h"

namespace tilewright::tools {

/// Reads versions 1 to 3, in either order of axes and of bytes. NumPy stores
/// the floats that it does not know, such as bfloat16, as untyped bytes; these
/// are read as `opaqueType` if that has their size.
runtime::Expected<Array> parseNpy(llvm::StringRef bytes,
                                  runtime::ElementType opaqueType);

std::string serializeNpy(const Array &array);

} // namespace tilewright::tools

#endif // TILEWRIGHT_TOOLS_RUN_NPY_H
