//===- Formats.cpp - Floating-point encodings -----------------------------===//

#include "tilewright/simulator/internal/engine/Formats.h"

#include "tilewright/simulator/internal/engine/Code.h"

#include <algorithm>
#include <cmath>

using namespace tilewright::simulator;

namespace {
struct Layout {
  enum class Specials : uint8_t {
    Ieee,
    TopIsNan,
    NegativeZeroIsNan,
    None,
  };
  int exponentBits, fractionBits, bias;
  Specials specials = Specials::Ieee;
  /// Unused bits below the fraction.
  int padding = 0;

  uint64_t getSign() const { return 1ULL << (exponentBits + fractionBits); }
  uint64_t getLargest() const {
    if (specials == Specials::Ieee)
      return (lowBits(exponentBits) << fractionBits) - 1;
    return getSign() - (specials == Specials::TopIsNan ? 2 : 1);
  }
  uint64_t getNan() const {
    return getSign() - (specials != Specials::NegativeZeroIsNan);
  }
};
using Specials = Layout::Specials;
} // namespace

static const Layout &getLayout(Format format) {
  static constexpr Layout layouts[] = {{11, 52, 1023},
                                       {8, 23, 127},
                                       {8, 10, 127, Specials::Ieee, 13},
                                       {5, 10, 15},
                                       {8, 7, 127},
                                       {4, 3, 7, Specials::TopIsNan},
                                       {5, 2, 15},
                                       {4, 3, 8, Specials::NegativeZeroIsNan},
                                       {5, 2, 16, Specials::NegativeZeroIsNan},
                                       {3, 2, 3, Specials::None},
                                       {2, 3, 1, Specials::None},
                                       {2, 1, 1, Specials::None}};
  return layouts[unsigned(format)];
}

unsigned tilewright::simulator::getBits(Format format) {
  const Layout &layout = getLayout(format);
  return 1 + layout.exponentBits + layout.fractionBits + layout.padding;
}

double tilewright::simulator::decodeFloat(Format format, uint64_t bits) {
  if (format == Format::F64)
    return std::bit_cast<double>(bits);
  const Layout &layout = getLayout(format);
  bits >>= layout.padding;
  uint64_t magnitude = bits & (layout.getSign() - 1);
  double sign = bits & layout.getSign() ? -1 : 1;
  if (layout.specials == Specials::NegativeZeroIsNan && sign < 0 && !magnitude)
    return NAN;
  if (magnitude > layout.getLargest()) {
    bool isInfinite = layout.specials == Specials::Ieee &&
                      magnitude == layout.getLargest() + 1;
    return isInfinite ? sign * INFINITY : NAN;
  }
  int field = magnitude >> layout.fractionBits;
  uint64_t significand = magnitude & lowBits(layout.fractionBits);
  if (field)
    significand += 1ULL << layout.fractionBits;
  int exponent = std::max(field, 1) - layout.bias - layout.fractionBits;
  return sign * significand *
         std::bit_cast<double>(uint64_t(exponent + 1023) << 52);
}

/// What stands for a number beyond the largest.
static uint64_t encodeOverflow(const Layout &layout, bool isNegative,
                               bool staysFinite) {
  uint64_t sign = isNegative ? layout.getSign() : 0;
  if (staysFinite || layout.specials == Specials::None)
    return sign | layout.getLargest();
  if (layout.specials == Specials::NegativeZeroIsNan)
    return layout.getNan();
  return sign | (layout.getLargest() + 1);
}

uint64_t Encoding::encode(bool isNegative, uint64_t significand,
                          int exponent) const {
  const Layout &layout = getLayout(format);
  bool isOutward = rounding == (isNegative ? Rounding::Down : Rounding::Up);
  bool isNearest =
      rounding == Rounding::NearestEven || rounding == Rounding::NearestAway;
  uint64_t magnitude = 0;
  if (significand) {
    int top = exponent + std::bit_width(significand) - 1;
    int field = std::max(top + layout.bias, 1);
    int dropped = field - layout.bias - layout.fractionBits - exponent;
    // The high half holds the digits that stay, the low half those that go.
    __uint128_t fixed = __uint128_t(significand) << 64;
    fixed = dropped <= 0   ? fixed << -dropped
            : dropped > 64 ? 1
                           : fixed >> dropped;
    uint64_t kept = fixed >> 64, lost = fixed, half = 1ULL << 63;
    bool tieGoesUp = rounding == Rounding::NearestAway || kept % 2;
    kept += isNearest ? lost > half || (lost == half && tieGoesUp)
                      : isOutward && lost;
    magnitude = (uint64_t(field - 1) << layout.fractionBits) + kept;
  }
  if (magnitude > layout.getLargest())
    return encodeOverflow(layout, isNegative,
                          saturates || !(isNearest || isOutward))
           << layout.padding;
  if (isNegative &&
      (magnitude || layout.specials != Specials::NegativeZeroIsNan))
    magnitude |= layout.getSign();
  return magnitude << layout.padding;
}

uint64_t Encoding::encode(double value) const {
  const Layout &layout = getLayout(format);
  if (std::isnan(value))
    return layout.getNan() << layout.padding;
  if (std::isinf(value))
    return encodeOverflow(layout, value < 0, saturates) << layout.padding;
  auto bits = std::bit_cast<uint64_t>(value);
  int field = (bits >> 52) & 0x7ff;
  return encode(bits >> 63, (bits & lowBits(52)) | uint64_t(field != 0) << 52,
                std::max(field, 1) - 1075);
}
