//===- Error.h - A status, as C sees it -------------------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_C_ERROR_H
#define TILEWRIGHT_RUNTIME_C_ERROR_H

#include "tilewright/runtime/Status.h"
#include "tilewright/runtime/c/Runtime.h"

struct TwError {
  std::string message;
};

namespace tilewright::runtime {

inline TwError *toC(const Status &status) {
  return status.failed() ? new TwError{status.getMessage()} : nullptr;
}

/// The error of `function` for a `parameter` that may not be null.
inline TwError *refuseNull(const char *function, const char *parameter) {
  return toC(invalidInput(function, ": '", parameter, "' is null"));
}

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_C_ERROR_H
