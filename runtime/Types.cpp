//===- Types.cpp - Element and parameter types ----------------------------===//

#include "tilewright/runtime/Types.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>
#include <limits>

using namespace tilewright;
using namespace tilewright::runtime;

namespace {
/// Where a float type keeps its infinities and NaNs.
enum class Specials : uint8_t {
  IEEE,
  AllOnesIsNaN,     ///< No infinities.
  NegativeZeroIsNaN ///< No infinities, and one zero.
};

struct Layout {
  std::string_view name;
  int bits;
  int fractionBits = 0;
  int bias = 0;
  Specials specials = Specials::IEEE;

  uint64_t getSignBit() const { return uint64_t{1} << (bits - 1); }
  uint64_t getFractionMask() const { return (uint64_t{1} << fractionBits) - 1; }
  uint64_t getInfinity() const {
    return (getSignBit() - 1) & ~getFractionMask();
  }
  uint64_t getLargest() const {
    if (specials == Specials::IEEE)
      return getInfinity() - 1;
    return getSignBit() - (specials == Specials::AllOnesIsNaN ? 2 : 1);
  }
  uint64_t getNaN() const {
    if (specials == Specials::IEEE)
      return getInfinity() | uint64_t{1} << (fractionBits - 1);
    return getLargest() + 1;
  }
};
} // namespace

/// In the order of `ElementType`.
static constexpr Layout layouts[] = {
    {"i1", 1},
    {"i8", 8},
    {"i16", 16},
    {"i32", 32},
    {"i64", 64},
    {"u8", 8},
    {"u16", 16},
    {"u32", 32},
    {"u64", 64},
    {"f8E4M3FN", 8, 3, 7, Specials::AllOnesIsNaN},
    {"f8E4M3FNUZ", 8, 3, 8, Specials::NegativeZeroIsNaN},
    {"f8E5M2", 8, 2, 15},
    {"f8E5M2FNUZ", 8, 2, 16, Specials::NegativeZeroIsNaN},
    {"f16", 16, 10, 15},
    {"bf16", 16, 7, 127},
    {"f32", 32, 23, 127},
    {"f64", 64, 52, 1023}};

static const Layout &getLayout(ElementType type) {
  return layouts[static_cast<size_t>(type)];
}

std::string_view runtime::getName(ElementType type) {
  return getLayout(type).name;
}

std::optional<ElementType> runtime::parseElementType(std::string_view name) {
  const Layout *found = std::ranges::find(layouts, name, &Layout::name);
  if (found == std::end(layouts))
    return std::nullopt;
  return static_cast<ElementType>(found - layouts);
}

unsigned runtime::getBytes(ElementType type) {
  return (getLayout(type).bits + 7) / 8;
}

bool runtime::isFloat(ElementType type) {
  return getLayout(type).fractionBits > 0;
}

bool runtime::isUnsigned(ElementType type) { return getName(type)[0] == 'u'; }

static double decodeFloat(const Layout &layout, uint64_t bits) {
  uint64_t magnitude = bits & (layout.getSignBit() - 1);
  double sign = bits & layout.getSignBit() ? -1 : 1;
  if (layout.specials == Specials::IEEE && magnitude == layout.getInfinity())
    return sign * std::numeric_limits<double>::infinity();
  if (magnitude > layout.getLargest() || bits == layout.getNaN())
    return std::numeric_limits<double>::quiet_NaN();
  int exponent = static_cast<int>(magnitude >> layout.fractionBits);
  uint64_t significand = magnitude & layout.getFractionMask();
  if (exponent > 0)
    significand += layout.getFractionMask() + 1;
  return sign *
         std::ldexp(static_cast<double>(significand),
                    std::max(exponent, 1) - layout.bias - layout.fractionBits);
}

double runtime::decodeNumber(ElementType type, uint64_t bits) {
  if (type == ElementType::I1)
    return (bits & 0xff) != 0;
  const Layout &layout = getLayout(type);
  int unused = 64 - layout.bits;
  bits <<= unused;
  if (isFloat(type))
    return decodeFloat(layout, bits >> unused);
  if (isUnsigned(type))
    return static_cast<double>(bits >> unused);
  return static_cast<double>(static_cast<int64_t>(bits) >> unused);
}

uint64_t runtime::encodeFloat(ElementType type, double value) {
  assert(isFloat(type) && "expected a float type");
  if (type == ElementType::F64)
    return std::bit_cast<uint64_t>(value);
  const Layout &layout = getLayout(type);
  if (std::isnan(value))
    return layout.getNaN();
  uint64_t sign = std::signbit(value) ? layout.getSignBit() : 0;
  // Denormals share the lowest exponent, and a significand that rounds up to
  // the next power of two carries into the exponent's bits.
  int exponent = std::clamp(std::ilogb(value), 1 - layout.bias, 1024);
  double magnitude =
      std::nearbyint(
          std::ldexp(std::abs(value), layout.fractionBits - exponent)) +
      std::ldexp(exponent + layout.bias - 1, layout.fractionBits);
  if (magnitude > static_cast<double>(layout.getLargest()))
    return sign | (layout.getLargest() + 1);
  if (magnitude == 0 && layout.specials == Specials::NegativeZeroIsNaN)
    return 0;
  return sign | static_cast<uint64_t>(magnitude);
}

std::string ParameterType::str() const {
  return std::string(indirection, '*').append(getName(element));
}

std::optional<ParameterType> ParameterType::parse(std::string_view text) {
  size_t stars = std::min(text.find_first_not_of('*'), text.size());
  std::optional<ElementType> element = parseElementType(text.substr(stars));
  if (!element)
    return std::nullopt;
  return ParameterType{*element, static_cast<unsigned>(stars)};
}
