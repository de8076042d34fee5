//===- Addends.h - The arithmetic of atomic additions -----------*- C++ -*-===//
//
// A *format* adds elements that are held as their bits, and names the bits
// that add `nothing`, which for floats are those of minus zero. A float has
// enough digits that rounding a narrow sum twice does no harm.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_RUNTIME_CPU_ADDENDS_H
#define TILEWRIGHT_RUNTIME_CPU_ADDENDS_H

#include "tilewright/runtime/KernelABI.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tilewright::runtime::addends {

inline uint32_t toBits(float value) { return std::bit_cast<uint32_t>(value); }
inline float fromBits(uint32_t bits) { return std::bit_cast<float>(bits); }

/// Drops the low `count` bits, with ties to even.
inline uint32_t roundOff(uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

template <typename Number, typename BitsT>
struct Native {
  using Bits = BitsT;
  static constexpr Bits nothing = std::bit_cast<Bits>(-Number{0});
  static Bits add(Bits x, Bits y) {
    return std::bit_cast<Bits>(std::bit_cast<Number>(x) +
                               std::bit_cast<Number>(y));
  }
};

struct Brain {
  using Bits = uint16_t;
  static constexpr Bits nothing = 0x8000;
  static Bits add(uint32_t x, uint32_t y) {
    // A NaN's low bits are zero here, so rounding keeps it one.
    return roundOff(toBits(fromBits(x << 16) + fromBits(y << 16)), 16);
  }
};

struct Half {
  using Bits = uint16_t;
  static constexpr Bits nothing = 0x8000, infinity = 0x7c00, nan = 0x7e00;
  /// The difference of the exponents' biases, where a half has its exponent.
  static constexpr uint32_t rebias = (127 - 15) << 10;

  static float widen(uint32_t bits) {
    uint32_t size = bits & 0x7fff;
    float value = size < 0x400 ? static_cast<float>(size) * 0x1p-24F
                               : fromBits((size + rebias) << 13);
    return fromBits(toBits(value) | (size >= infinity ? 0x7f800000 : 0) |
                    (bits & 0x8000) << 16);
  }

  static Bits add(Bits x, Bits y) {
    float sum = widen(x) + widen(y), size = std::abs(sum);
    uint32_t bits =
        size < 0x1p-14F
            ? toBits(size + 0.5F) - toBits(0.5F)
            : std::min<uint32_t>(roundOff(toBits(size), 13) - rebias, infinity);
    return (std::isnan(sum) ? nan : bits) | (toBits(sum) >> 16 & 0x8000);
  }
};

/// Calls `function` with a value of the format for `type`.
template <typename Function>
void withFormat(AddendType type, Function function) {
  switch (type) {
  case AddendType::I32:
    return function(Native<uint32_t, uint32_t>());
  case AddendType::I64:
    return function(Native<uint64_t, uint64_t>());
  case AddendType::F16:
    return function(Half());
  case AddendType::BF16:
    return function(Brain());
  case AddendType::F32:
    return function(Native<float, uint32_t>());
  case AddendType::F64:
    return function(Native<double, uint64_t>());
  }
}

} // namespace tilewright::runtime::addends

#endif // TILEWRIGHT_RUNTIME_CPU_ADDENDS_H
