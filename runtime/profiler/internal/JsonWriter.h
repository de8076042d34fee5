//===- JsonWriter.h - JSON, written as a stream -----------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_PROFILER_INTERNAL_JSONWRITER_H
#define TILEWRIGHT_RUNTIME_PROFILER_INTERNAL_JSONWRITER_H

#include <cstdint>
#include <string>
#include <string_view>

namespace tilewright::runtime::profiler {

/// The output is valid whatever it is given: a byte that is not UTF-8 becomes
/// U+FFFD, and a number that is not finite becomes `null`.
class JsonWriter {
public:
  void write(std::string_view string);
  void write(int64_t number);
  void write(double number);

  /// Begins a member of an object.
  JsonWriter &key(std::string_view name);
  template <typename Body>
  void object(const Body &body) {
    enclose('{', body, '}');
  }
  template <typename Body>
  void array(const Body &body) {
    enclose('[', body, ']');
  }

  std::string finish() { return std::move(text += '\n'); }

private:
  template <typename Body>
  void enclose(char open, const Body &body, char close) {
    separate();
    text += open;
    body();
    text += close;
  }
  void separate();

  std::string text;
};

} // namespace tilewright::runtime::profiler

#endif // TILEWRIGHT_RUNTIME_PROFILER_INTERNAL_JSONWRITER_H
