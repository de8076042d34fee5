//===- Integers.cpp - Integer arithmetic of any width ---------------------===//

#include "tilewright/simulator/internal/engine/Integers.h"

#include <algorithm>
#include <limits>

using namespace tilewright::simulator;

static unsigned getSlotBits(Value a) { return a.isWide() ? 64 : 32; }

Value Integers::trim(Value a, unsigned bits) {
  if (a.isWide() && bits <= 32)
    a = mapFast(32, {a}, [](uint64_t x) { return uint32_t(x); });
  if (bits < a.bits) {
    a.bits = getSlotBits(a);
    a = bitAnd(a, constant(lowBits(bits), a.bits));
  }
  a.bits = bits;
  return a;
}

Value Integers::resize(Value a, unsigned bits, Sign sign) {
  if (bits <= a.bits)
    return trim(a, bits);
  if (a.isConstant()) {
    bool isNegative = sign == Sign::Signed && a.number >> (a.bits - 1);
    return constant(a.number | (isNegative ? ~lowBits(a.bits) : 0), bits);
  }
  if (sign == Sign::Unsigned) {
    if (bits > 32 && !a.isWide())
      a = mapFast(64, {a}, [](uint32_t x) { return uint64_t(x); });
    a.bits = bits;
    return a;
  }
  if (a.isWide())
    a = map(64, {a, {}, {}, 64U - a.bits}, [](uint64_t x, Immediate spare) {
      return int64_t(x << spare.value) >> spare.value;
    });
  else if (a.bits < 32)
    a = mapFast(32, {a, {}, {}, 32U - a.bits}, [](uint32_t x, Immediate spare) {
      return int32_t(x << spare.value) >> spare.value;
    });
  if (bits > 32 && !a.isWide())
    a = mapFast(64, {a}, [](int32_t x) { return int64_t(x); });
  return trim(a, bits);
}

Value Integers::extract(Value a, unsigned first, unsigned bits) {
  if (!first)
    return trim(a, bits);
  a = shiftRight(a, constant(first));
  if (!a.isWide())
    a.bits = std::max<int>(a.bits - first, bits);
  return trim(a, bits);
}

Value Integers::concatenate(std::span<const Value> parts) {
  Value whole = parts.front();
  for (Value part : parts.subspan(1)) {
    Operands operands = {whole, part, {}, whole.bits};
    unsigned bits = whole.bits + part.bits;
    if (bits <= 32)
      whole = mapFast(bits, operands, [](uint32_t x, uint32_t y, Immediate at) {
        return x | y << at.value;
      });
    else
      whole = mapFast(bits, operands, [](uint64_t x, uint64_t y, Immediate at) {
        return x | y << at.value;
      });
  }
  return whole;
}

Values Integers::regroup(std::span<const Value> parts, unsigned bits) {
  Values groups, pieces;
  unsigned filled = 0;
  for (Value part : parts) {
    for (unsigned first = 0; first < part.bits;) {
      unsigned taken = std::min(part.bits - first, bits - filled);
      pieces.push_back(extract(part, first, taken));
      first += taken;
      filled += taken;
      if (filled < bits)
        continue;
      groups.push_back(concatenate(pieces));
      pieces.clear();
      filled = 0;
    }
  }
  if (filled)
    groups.push_back(concatenate(pieces));
  return groups;
}

template <Sign sign, typename Function>
Value Integers::apply(unsigned bits, Value a, Value b, Function) {
  using Narrow = std::conditional_t<sign == Sign::Signed, int32_t, uint32_t>;
  using Wide = std::conditional_t<sign == Sign::Signed, int64_t, uint64_t>;
  unsigned slot = getSlotBits(a);
  Operands operands = {resize(a, slot, sign), resize(b, slot, sign)};
  if (slot == 64)
    return mapFast(bits, operands,
                   [](Wide x, Wide y) { return Function()(x, y); });
  return mapFast(bits, operands,
                 [](Narrow x, Narrow y) { return Function()(x, y); });
}

template <typename Function>
Value Integers::apply(Sign sign, unsigned bits, Value a, Value b,
                      Function function) {
  return sign == Sign::Signed ? apply<Sign::Signed>(bits, a, b, function)
                              : apply<Sign::Unsigned>(bits, a, b, function);
}

Value Integers::plus(Value a, Value b) {
  return trim(apply<Sign::Unsigned>(getSlotBits(a), a, b, std::plus()), a.bits);
}

Value Integers::minus(Value a, Value b) {
  return trim(apply<Sign::Unsigned>(getSlotBits(a), a, b, std::minus()),
              a.bits);
}

Value Integers::times(Value a, Value b) {
  return trim(apply<Sign::Unsigned>(getSlotBits(a), a, b, std::multiplies()),
              a.bits);
}

Value Integers::timesWide(Value a, Value b, Sign sign) {
  if (a.bits != 32)
    return times(resize(a, 2 * a.bits, sign), resize(b, 2 * a.bits, sign));
  if (sign == Sign::Signed)
    return mapFast(64, {a, b},
                   [](int32_t x, int32_t y) { return int64_t(x) * y; });
  return mapFast(64, {a, b},
                 [](uint32_t x, uint32_t y) { return uint64_t(x) * y; });
}

Value Integers::timesHigh(Value a, Value b, Sign sign) {
  if (!a.isWide())
    return extract(timesWide(a, b, sign), a.bits, a.bits);
  if (sign == Sign::Signed)
    return map(64, {a, b}, [](int64_t x, int64_t y) {
      return int64_t(__int128_t(x) * y >> 64);
    });
  return map(64, {a, b}, [](uint64_t x, uint64_t y) {
    return uint64_t(__uint128_t(x) * y >> 64);
  });
}

Value Integers::divide(Value a, Value b, Sign sign) {
  auto quotient = []<typename T>(T x, T y) -> T {
    if (std::is_signed_v<T> && y == T(-1))
      return -std::make_unsigned_t<T>(x);
    return y ? x / y : T(-1);
  };
  return trim(apply(sign, getSlotBits(a), a, b, quotient), a.bits);
}

Value Integers::remainder(Value a, Value b, Sign sign) {
  return minus(a, times(divide(a, b, sign), b));
}

Value Integers::minimum(Value a, Value b, Sign sign) {
  auto least = [](auto x, auto y) { return x < y ? x : y; };
  return trim(apply(sign, getSlotBits(a), a, b, least), a.bits);
}

Value Integers::maximum(Value a, Value b, Sign sign) {
  auto most = [](auto x, auto y) { return x < y ? y : x; };
  return trim(apply(sign, getSlotBits(a), a, b, most), a.bits);
}

Value Integers::saturate(Value a, Sign from, unsigned bits, Sign to) {
  unsigned digits = bits - (to == Sign::Signed);
  if (digits < a.bits - unsigned(from == Sign::Signed))
    a = minimum(a, constant(lowBits(digits), a.bits), from);
  if (from == Sign::Signed && to == Sign::Unsigned)
    a = maximum(a, constant(0, a.bits), from);
  else if (from == Sign::Signed && bits < a.bits)
    a = maximum(a, constant(~lowBits(digits), a.bits), from);
  return resize(a, bits, from);
}

Value Integers::bitAnd(Value a, Value b) {
  return apply<Sign::Unsigned>(a.bits, a, b, std::bit_and());
}

Value Integers::bitOr(Value a, Value b) {
  return apply<Sign::Unsigned>(a.bits, a, b, std::bit_or());
}

Value Integers::bitXor(Value a, Value b) {
  return apply<Sign::Unsigned>(a.bits, a, b, std::bit_xor());
}

Value Integers::shiftLeft(Value a, Value amount) {
  auto shift = []<typename T>(T x, T n) -> T {
    return n < sizeof(T) * 8 ? x << n : 0;
  };
  return trim(apply<Sign::Unsigned>(getSlotBits(a), a, amount, shift), a.bits);
}

Value Integers::shiftRight(Value a, Value amount, Sign sign) {
  if (sign == Sign::Unsigned)
    return apply<Sign::Unsigned>(a.bits, a, amount, []<typename T>(T x, T n) {
      return n < sizeof(T) * 8 ? x >> n : 0;
    });
  auto shift = []<typename T>(T x, T n) -> T {
    return x >> std::min<std::make_unsigned_t<T>>(n, sizeof(T) * 8 - 1);
  };
  unsigned slot = getSlotBits(a);
  return trim(apply<Sign::Signed>(slot, a, resize(amount, slot), shift),
              a.bits);
}

Value Integers::countOnes(Value a) {
  return map(a.bits, {a}, [](uint64_t x) { return std::popcount(x); });
}

Value Integers::countLeadingZeros(Value a) {
  return map(a.bits, {a, {}, {}, a.bits}, [](uint64_t x, Immediate bits) {
    return uint32_t(bits.value - std::bit_width(x));
  });
}

Value Integers::reverseBits(Value a) {
  return map(a.bits, {a, {}, {}, a.bits}, [](uint64_t x, Immediate bits) {
    return __builtin_bitreverse64(x) >> (64 - bits.value);
  });
}

Value Integers::compare(unsigned relation, Value a, Value b, Sign sign) {
  switch (relation) {
  case Equal:
    return apply<Sign::Unsigned>(1, a, b, std::equal_to());
  case Less | Greater:
    return apply<Sign::Unsigned>(1, a, b, std::not_equal_to());
  case Less:
    return apply(sign, 1, a, b, std::less());
  case Less | Equal:
    return apply(sign, 1, a, b, std::less_equal());
  default:
    return compare(relation ^ (Less | Greater), b, a, sign);
  }
}

Value Integers::select(Value condition, Value a, Value b) {
  if (condition.isConstant())
    return condition.number ? a : b;
  if (a.isWide())
    return mapFast(
        a.bits, {condition, a, b},
        [](uint32_t c, uint64_t x, uint64_t y) { return c ? x : y; });
  return mapFast(a.bits, {condition, a, b},
                 [](uint32_t c, uint32_t x, uint32_t y) { return c ? x : y; });
}

Value Integers::dotProduct(std::span<const Value> a, Sign aSign,
                           std::span<const Value> b, Sign bSign, Value sum) {
  for (size_t i = 0; i < a.size(); ++i)
    sum = plus(sum, times(resize(a[i], sum.bits, aSign),
                          resize(b[i], sum.bits, bSign)));
  return sum;
}
