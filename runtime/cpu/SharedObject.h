//===- SharedObject.h - Loading code from memory ----------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_CPU_SHAREDOBJECT_H
#define TILEWRIGHT_RUNTIME_CPU_SHAREDOBJECT_H

#include "tilewright/runtime/File.h"

namespace tilewright::runtime {

/// A shared object, mapped by the system's loader so that debuggers know of it.
class SharedObject {
public:
  /// Binds every symbol now: a missing one is an error here, not a crash later.
  static Expected<SharedObject> load(std::string_view bytes);

  /// Null if there is none.
  void *findSymbol(const std::string &name) const;

private:
  struct Closer {
    void operator()(void *handle) const;
  };
  static Expected<SharedObject> open(const std::string &path);
  static Expected<SharedObject> loadFromMemory(std::string_view bytes);
  static Expected<SharedObject> loadFromFile(const std::string &directory,
                                             std::string_view bytes);

  FileDescriptor file;
  std::unique_ptr<void, Closer> handle;
};

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_CPU_SHAREDOBJECT_H
