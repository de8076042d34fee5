//===- Failure.h - Raising faults -------------------------------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_FAILURE_H
#define TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_FAILURE_H

#include "tilewright/simulator/Simulator.h"

#include <concepts>

namespace tilewright::simulator {

struct Hex {
  uint64_t value;
};

inline void append(std::string &text, std::string_view part) { text += part; }
void append(std::string &text, Hex part);
void append(std::string &text, const Dim3 &part);
void append(std::string &text, std::integral auto part) {
  text += std::to_string(part);
}

/// `parts`, one after another.
template <typename... Parts>
std::string join(const Parts &...parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

/// A fault can arise deep in any lane's work and always ends the launch, so it
/// is thrown. `capture` turns it into a value at the library's edge.
template <typename... Parts>
[[noreturn, gnu::cold]] void fail(FaultKind kind, const Parts &...parts) {
  throw Fault{kind, join(parts...), {}};
}

template <typename Body>
auto capture(Body body) -> Result<decltype(body())> {
  try {
    return body();
  } catch (Fault &fault) {
    return std::move(fault);
  } catch (const std::bad_alloc &) {
    return Fault{FaultKind::Unsupported, "the host is out of memory", {}};
  }
}

} // namespace tilewright::simulator

#endif // TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_FAILURE_H
