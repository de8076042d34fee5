//===- Plugin.h - Targets from shared libraries -----------------*- C++ -*-===//
//
// See docs/backends.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_RUNTIME_PLUGIN_H
#define TILEWRIGHT_RUNTIME_PLUGIN_H

#include "tilewright/runtime/Status.h"

#include <string_view>
#include <vector>

/// The symbol under which a plug-in exports a `part`. The number rises with
/// each release that changes a class that plug-ins use, so that one built for
/// another release is refused, not misread.
#define TILEWRIGHT_PLUGIN_SYMBOL(part) tilewright_create_##part##_v1

#define TILEWRIGHT_EXPORT_PART(part, Base, Class)                              \
  extern "C" __attribute__((visibility("default"))) void                       \
  TILEWRIGHT_PLUGIN_SYMBOL(part)(std::unique_ptr<Base> & result) {             \
    result = std::make_unique<Class>();                                        \
  }

/// Makes `Class` the `Backend` of the library that this is compiled into.
#define TILEWRIGHT_EXPORT_BACKEND(Class)                                       \
  TILEWRIGHT_EXPORT_PART(backend, ::tilewright::Backend, Class)
/// Makes `Class` its `Driver`.
#define TILEWRIGHT_EXPORT_DRIVER(Class)                                        \
  TILEWRIGHT_EXPORT_PART(driver, ::tilewright::runtime::Driver, Class)

namespace tilewright::runtime {

/// A file `libtilewright-KIND.so` in a directory that `TILEWRIGHT_BACKEND_PATH`
/// lists. Finding one loads nothing.
class Plugin {
public:
  /// Null if there is none, or if a built-in target has that name. Once one is
  /// found, the answer stays for the life of the process.
  static const Plugin *find(std::string_view kind);
  static std::vector<const Plugin *> findAll();

  Plugin(std::string kind, std::string path);

  const std::string &getName() const { return kind; }
  const std::string &getPath() const { return path; }
  /// Differs between any two builds of the library.
  const std::string &getFingerprint() const { return fingerprint; }

  /// Loads the library, and makes its `backend` or its `driver`.
  template <typename T>
  Expected<std::unique_ptr<T>> create(std::string_view part) const {
    Expected<void *> factory = findFactory(part);
    if (!factory)
      return factory.getError();
    std::unique_ptr<T> result;
    try {
      reinterpret_cast<void (*)(std::unique_ptr<T> &)>(*factory)(result);
    } catch (const std::exception &error) {
      return refuse(error.what());
    }
    if (std::string name(result->getName()); name != kind)
      return refuse("it serves '" + name + "'");
    return result;
  }

private:
  Expected<void *> findFactory(std::string_view part) const;
  Status refuse(const std::string &reason) const;

  std::string kind, path, fingerprint;
};

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_PLUGIN_H
