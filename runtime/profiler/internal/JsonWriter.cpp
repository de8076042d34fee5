//===- JsonWriter.cpp - JSON, written as a stream -------------------------===//

#include "tilewright/runtime/profiler/internal/JsonWriter.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

using namespace tilewright::runtime::profiler;

/// The bytes of the well-formed character that `text` begins with, or 0.
static size_t measureCharacter(std::string_view text) {
  auto lead = static_cast<uint8_t>(text[0]);
  size_t size = std::countl_one(lead);
  if (size == 0)
    return 1;
  if (size == 1 || size > 4 || size > text.size())
    return 0;
  uint32_t code = lead & (0x7f >> size);
  for (char byte : text.substr(1, size - 1)) {
    if ((byte & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (byte & 0x3f);
  }
  constexpr std::array<uint32_t, 5> least = {0, 0, 0x80, 0x800, 0x10000};
  bool isSurrogate = code >= 0xd800 && code < 0xe000;
  return code >= least[size] && code <= 0x10ffff && !isSurrogate ? size : 0;
}

void JsonWriter::separate() {
  if (text.empty() || text.back() == '[' || text.back() == '{' ||
      text.back() == ':')
    return;
  text += text.back() == '}' ? ",\n" : ",";
}

void JsonWriter::write(std::string_view string) {
  separate();
  text += '"';
  while (!string.empty()) {
    size_t size = measureCharacter(string);
    auto first = static_cast<uint8_t>(string[0]);
    constexpr char digits[] = "0123456789abcdef";
    if (size == 0)
      text += "\\ufffd";
    else if (first == '"' || first == '\\')
      text += {'\\', string[0]};
    else if (first < ' ')
      text += {'\\', 'u', '0', '0', digits[first / 16], digits[first % 16]};
    else
      text += string.substr(0, size);
    string.remove_prefix(size == 0 ? 1 : size);
  }
  text += '"';
}

void JsonWriter::write(int64_t number) {
  separate();
  text += std::to_string(number);
}

void JsonWriter::write(double number) {
  separate();
  std::array<char, 32> buffer;
  std::string_view digits(
      buffer.data(),
      std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr);
  if (!std::isfinite(number))
    text += "null";
  else if (text += digits; digits.find_first_of(".e") == digits.npos)
    text += ".0";
}

JsonWriter &JsonWriter::key(std::string_view name) {
  write(name);
  text += ':';
  return *this;
}
