//===- Environment.h - Reading environment variables ------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_INTERNAL_ENVIRONMENT_H
#define TILEWRIGHT_RUNTIME_INTERNAL_ENVIRONMENT_H

#include <cstdint>
#include <string>

#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>

namespace tilewright::runtime {

/// Empty if the variable is unset.
inline std::string getEnvironment(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

/// The value of `text`, if all of it is a decimal number of at least zero.
inline std::optional<int64_t> parseCount(std::string_view text) {
  int64_t count = 0;
  auto [stop, error] =
      std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || stop != text.data() + text.size() || count < 0)
    return std::nullopt;
  return count;
}

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_INTERNAL_ENVIRONMENT_H
