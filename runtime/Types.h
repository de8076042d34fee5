//===- Types.h - Element and parameter types --------------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_TYPES_H
#define TILEWRIGHT_RUNTIME_TYPES_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tilewright::runtime {

/// Integers in the IR have no sign, so a kernel's parameters use only the `I`
/// kinds. The `U` kinds describe data on the host.
enum class ElementType : uint8_t {
  I1,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F8E4M3FN,
  F8E4M3FNUZ,
  F8E5M2,
  F8E5M2FNUZ,
  F16,
  BF16,
  F32,
  F64,
};

/// MLIR's name for the type, such as `bf16` or `f8E5M2`; or `u8` to `u64`.
std::string_view getName(ElementType type);
std::optional<ElementType> parseElementType(std::string_view name);

/// The bytes that an element takes in memory. A boolean takes one.
unsigned getBytes(ElementType type);
bool isFloat(ElementType type);
bool isUnsigned(ElementType type);

/// The value of the element whose bits are the low ones of `bits`.
double decodeNumber(ElementType type, uint64_t bits);

/// The bits of the float nearest to `value`, with ties to even. What is too
/// large becomes infinity, or NaN in a type that has none.
uint64_t encodeFloat(ElementType type, double value);

struct ParameterType {
  ElementType element = ElementType::I32;
  /// 0 for a scalar, 1 for a pointer, 2 for a pointer to pointers, and so on.
  unsigned indirection = 0;

  bool isPointer() const { return indirection > 0; }
  /// Such as `i32` or `*f32`.
  std::string str() const;
  static std::optional<ParameterType> parse(std::string_view text);

  bool operator==(const ParameterType &) const = default;
};

struct Parameter {
  std::string name;
  ParameterType type;
  /// What the code takes the argument, or the address, to be a multiple of.
  uint64_t multiple = 1;

  bool operator==(const Parameter &) const = default;
};

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_TYPES_H
