//===- Formats.h - Floating-point encodings ---------------------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_FORMATS_H
#define TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_FORMATS_H

#include <bit>
#include <cstdint>

namespace tilewright::simulator {

enum class Format : uint8_t {
  F64,
  F32,
  TF32, ///< In the top 19 of 32 bits.
  F16,
  BF16,
  E4M3,
  E5M2,
  E4M3FNUZ,
  E5M2FNUZ,
  E3M2,
  E2M3,
  E2M1,
};

enum class Rounding : uint8_t { NearestEven, Zero, Down, Up, NearestAway };

unsigned getBits(Format format);

double decodeFloat(Format format, uint64_t bits);

/// How to fit a number into a format.
struct Encoding {
  Format format;
  Rounding rounding = Rounding::NearestEven;
  /// Whether what is too large, even infinite, becomes the largest number.
  bool saturates = false;

  /// `significand` times two to the `exponent`, rounded once.
  uint64_t encode(bool isNegative, uint64_t significand, int exponent) const;
  /// A NaN has all its bits set but the sign, where the format allows.
  uint64_t encode(double value) const;
};

/// Equal to `decodeFloat`, in a form that the compiler can vectorize.
inline float widenHalf(uint32_t bits) {
  uint32_t shifted = (bits & 0x7fff) << 13;
  uint32_t normal = shifted + (shifted >= 0x0f800000 ? 224 << 23 : 112 << 23);
  auto subnormal =
      std::bit_cast<uint32_t>(float(int32_t(bits & 0x3ff)) * 0x1p-24F);
  return std::bit_cast<float>((shifted < 0x00800000 ? subnormal : normal) |
                              (bits & 0x8000) << 16);
}

} // namespace tilewright::simulator

#endif // TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_FORMATS_H
