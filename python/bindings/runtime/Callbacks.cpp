//===- Callbacks.cpp - What the launcher asks of Python -------------------===//

#include "tilewright/python/bindings/runtime/Callbacks.h"

namespace tilewright::python {

Callbacks &getCallbacks() {
  // Never destroyed: by then the interpreter would be gone.
  static auto *callbacks = new Callbacks;
  return *callbacks;
}

nb::handle intern(const char *text) {
  return checked(PyUnicode_InternFromString(text)).release();
}

void fail(const runtime::Status &error) {
  const std::string &bytes = error.getMessage();
  nb::object message =
      checked(PyUnicode_DecodeUTF8(bytes.data(), bytes.size(), "replace"));
  nb::object exception = getCallbacks().makeError(error.getKind(), message);
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  throw nb::python_error();
}

std::string_view viewText(nb::handle text) {
  Py_ssize_t size = 0;
  const char *data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!data)
    throw nb::python_error();
  return {data, static_cast<size_t>(size)};
}

} // namespace tilewright::python
