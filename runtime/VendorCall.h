//===- VendorCall.h - A function of a GPU's library -------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_VENDORCALL_H
#define TILEWRIGHT_RUNTIME_VENDORCALL_H

#include "tilewright/runtime/Status.h"

#include <dlfcn.h>

namespace tilewright::runtime {

/// A function that returns zero, or the code of an error.
template <typename... Parameters>
struct VendorCall {
  const char *name;
  /// Success, or an error that names the call and gives the library's reason.
  Status (*explain)(int32_t result, const char *name);
  int32_t (*unchecked)(Parameters...) = nullptr;

  Status operator()(Parameters... arguments) const {
    return explain(unchecked(arguments...), name);
  }

  /// Looks the function up. Names it in `missing` if it is the first to fail.
  void bind(void *library, const char *&missing) {
    unchecked = reinterpret_cast<decltype(unchecked)>(dlsym(library, name));
    if (!unchecked && !missing)
      missing = name;
  }
};

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_VENDORCALL_H
