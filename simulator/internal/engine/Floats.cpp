//===- Floats.cpp - Floating-point arithmetic -----------------------------===//

#include "tilewright/simulator/internal/engine/Floats.h"

#include <cfenv>
#include <cmath>

using namespace tilewright::simulator;
using std::bit_cast;

static uint64_t pack(Encoding encoding) {
  return unsigned(encoding.format) | unsigned(encoding.rounding) << 8 |
         unsigned(encoding.saturates) << 16;
}

static Encoding unpack(Immediate packed) {
  return {Format(packed.value), Rounding(packed.value >> 8),
          bool(packed.value >> 16)};
}

uint32_t Floats::getNan() {
  return getCode().architecture.isAmd ? 0x7fc00000 : 0x7fffffff;
}

/// Hosts differ in the NaNs that they make, and code can tell.
static uint32_t settle(float x, Immediate nan) {
  return std::isnan(x) ? uint32_t(nan.value) : bit_cast<uint32_t>(x);
}
static uint64_t settle(double x, Immediate) {
  return std::isnan(x) ? 0x7ff8000000000000 : bit_cast<uint64_t>(x);
}

template <typename T>
static T calculateDirected(FloatOp op, Rounding rounding, T a, T b, T c) {
#pragma STDC FENV_ACCESS ON
  std::fesetround(rounding == Rounding::Zero   ? FE_TOWARDZERO
                  : rounding == Rounding::Down ? FE_DOWNWARD
                                               : FE_UPWARD);
  volatile T result = op == FloatOp::Add           ? a + b
                      : op == FloatOp::Subtract    ? a - b
                      : op == FloatOp::Multiply    ? a * b
                      : op == FloatOp::MultiplyAdd ? std::fma(a, b, c)
                      : op == FloatOp::Divide      ? a / b
                                                   : std::sqrt(a);
  std::fesetround(FE_TONEAREST);
  return result;
}

template <typename T>
static T pick(T a, T b, bool wantsLess) {
  bool isLess = a < b || (a == b && std::signbit(a));
  return std::isnan(b) || (!std::isnan(a) && isLess == wantsLess) ? a : b;
}

template <typename T>
Value Floats::calculateAs(FloatOp op, const Operands &operands,
                          Rounding rounding) {
  constexpr unsigned bits = sizeof(T) * 8;
  Operands in = operands;
  in.immediate = getNan();
  if (rounding != Rounding::NearestEven) {
    in.immediate |= uint64_t(op) << 32 | uint64_t(rounding) << 40;
    return map(bits, in, [](T a, T b, T c, Immediate how) {
      return settle(calculateDirected(FloatOp(how.value >> 32),
                                      Rounding(how.value >> 40), a, b, c),
                    how);
    });
  }
  using Nan = Immediate;
  switch (op) {
  case FloatOp::Add:
    return mapFast(bits, in, [](T a, T b, Nan n) { return settle(a + b, n); });
  case FloatOp::Subtract:
    return mapFast(bits, in, [](T a, T b, Nan n) { return settle(a - b, n); });
  case FloatOp::Multiply:
    return mapFast(bits, in, [](T a, T b, Nan n) { return settle(a * b, n); });
  case FloatOp::Divide:
    return mapFast(bits, in, [](T a, T b, Nan n) { return settle(a / b, n); });
  case FloatOp::MultiplyAdd:
    return mapFast(bits, in, [](T a, T b, T c, Nan n) {
      return settle(std::fma(a, b, c), n);
    });
  case FloatOp::SquareRoot:
    return map(bits, in, [](T a, Nan n) { return settle(std::sqrt(a), n); });
  case FloatOp::Minimum:
    return mapFast(bits, in,
                   [](T a, T b, Nan n) { return settle(pick(a, b, true), n); });
  case FloatOp::Maximum:
    break;
  }
  return mapFast(bits, in,
                 [](T a, T b, Nan n) { return settle(pick(a, b, false), n); });
}

/// `a * b + c`, made odd if it is inexact, so that rounding it again to a much
/// narrower format gives what rounding once would.
static float multiplyAddToOdd(float a, float b, float c) {
  double product = double(a) * b, sum = product + c, share = sum - product;
  double error = (product - (sum - share)) + (c - share);
  auto rounded = float(sum);
  double residue = (sum - rounded) + error;
  auto bits = bit_cast<uint32_t>(rounded);
  if (residue != 0 && std::isfinite(rounded) && bits % 2 == 0)
    bits += std::signbit(residue) == std::signbit(rounded) ? 1 : -1;
  return bit_cast<float>(bits);
}

Value Floats::calculate(FloatOp op, Format format, const Operands &operands,
                        Rounding rounding) {
  if (format == Format::F64)
    return calculateAs<double>(op, operands, rounding);
  if (format == Format::F32)
    return calculateAs<float>(op, operands, rounding);
  Operands wide = {widen(operands.a, format, Format::F32),
                   widen(operands.b, format, Format::F32),
                   widen(operands.c, format, Format::F32)};
  // F32 has over twice the digits, so only a fused operation can round twice.
  Value result = op == FloatOp::MultiplyAdd && rounding == Rounding::NearestEven
                     ? map(32, wide,
                           [](float a, float b, float c) {
                             return multiplyAddToOdd(a, b, c);
                           })
                     : calculateAs<float>(op, wide, rounding);
  return convert(result, Format::F32, {format, rounding});
}

Value Floats::evaluate(MathFunction function, Format format, Value a, Value b) {
  Value result =
      map(64,
          {widen(a, format, Format::F64),
           widen(b, format, Format::F64),
           {},
           bit_cast<uint64_t>(function)},
          [](double x, double y, Immediate callee) {
            return settle(bit_cast<MathFunction>(callee.value)(x, y), {});
          });
  return convert(result, Format::F64, {format});
}

template <typename T>
static bool holds(T a, T b, uint32_t relation) {
  return relation & (a < b    ? Less
                     : a > b  ? Greater
                     : a == b ? Equal
                              : Unordered);
}

Value Floats::compareFloats(unsigned relation, Format format, Value a,
                            Value b) {
  if (format == Format::F64)
    return mapFast(
        1, {a, b, {}, relation},
        [](double x, double y, Immediate r) { return holds(x, y, r.value); });
  return mapFast(
      1,
      {widen(a, format, Format::F32),
       widen(b, format, Format::F32),
       {},
       relation},
      [](float x, float y, Immediate r) { return holds(x, y, r.value); });
}

Value Floats::propagateNan(Format format, Value result, Value a, Value b) {
  return select(compareFloats(Unordered, format, a, b),
                convert(getFloat(Format::F64, NAN), Format::F64, {format}),
                result);
}

Value Floats::flipSign(Value a) {
  return bitXor(a, constant(~lowBits(a.bits - 1), a.bits));
}

Value Floats::clearSign(Value a) {
  return bitAnd(a, constant(lowBits(a.bits - 1), a.bits));
}

Value Floats::copySign(Value a, Value signSource) {
  return bitOr(clearSign(a), bitXor(signSource, clearSign(signSource)));
}

Value Floats::flush(Format format, Value a) {
  Value exponent = getFloat(format, INFINITY);
  Value sign = constant(~lowBits(a.bits - 1), a.bits);
  if (a.isWide())
    return select(isNonzero(bitAnd(a, exponent)), a, bitAnd(a, sign));
  return mapFast(
      a.bits, {a, exponent, sign},
      [](uint32_t x, uint32_t e, uint32_t s) { return x & e ? x : x & s; });
}

Value Floats::rectify(Format format, Value a) {
  return propagateNan(
      format, calculate(FloatOp::Maximum, format, {a, getFloat(format, 0)}), a,
      a);
}

Value Floats::isInClass(Format format, Value a, Value classes) {
  return map(1, {a, getFloat(format, INFINITY), classes},
             [](uint64_t x, uint64_t infinity, uint32_t wanted) {
               uint64_t sign = std::bit_floor(infinity) << 1;
               uint64_t leastNormal = infinity & -infinity;
               uint64_t size = x & (sign - 1);
               unsigned rank = size == infinity      ? 3
                               : size >= leastNormal ? 2
                                                     : size != 0;
               unsigned bit = size > infinity ? (size & leastNormal >> 1) != 0
                              : x & sign      ? 5 - rank
                                              : 6 + rank;
               return wanted >> bit & 1;
             });
}

Value Floats::clampToUnit(Format format, Value a) {
  a = calculate(FloatOp::Maximum, format, {a, getFloat(format, 0)});
  return calculate(FloatOp::Minimum, format, {a, getFloat(format, 1)});
}

Value Floats::widen(Value a, Format from, Format to) {
  if (from == to)
    return a;
  if (a.is(0))
    return constant(0, getBits(to));
  if (from == Format::F16)
    a = mapFast(32, {a}, [](uint32_t x) { return widenHalf(x); });
  else if (from == Format::BF16)
    a = mapFast(32, {a}, [](uint32_t x) { return x << 16; });
  else if (from != Format::F32)
    a = map(32, {a, {}, {}, unsigned(from)}, [](uint32_t x, Immediate format) {
      return float(decodeFloat(Format(format.value), x));
    });
  if (to == Format::F32)
    return a;
  return mapFast(64, {a}, [](float x) { return double(x); });
}

static uint32_t narrowToHalf(uint32_t bits, uint32_t nan) {
  uint32_t magnitude = bits & 0x7fffffff;
  uint32_t normal =
      (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  // The unit in the last place of 0.5 is that of a subnormal half.
  uint32_t subnormal =
      bit_cast<uint32_t>(bit_cast<float>(magnitude) + 0.5F) - 0x3f000000;
  uint32_t half = magnitude < 113 << 23 ? subnormal : std::min(normal, 0x7c00U);
  return magnitude > 0x7f800000 ? nan : half | (bits >> 16 & 0x8000);
}

Value Floats::convert(Value a, Format from, Encoding to) {
  bool isPlain = to.rounding == Rounding::NearestEven && !to.saturates;
  if (!to.saturates && (to.format == from || to.format == Format::F64 ||
                        (to.format == Format::F32 && from != Format::F64)))
    return widen(a, from, to.format);
  Operands in = {a, {}, {}, getNan()};
  if (isPlain && to.format == Format::F32)
    return mapFast(32, in,
                   [](double x, Immediate n) { return settle(float(x), n); });
  if (isPlain && from == Format::F32 && to.format == Format::F16)
    return mapFast(16, in, [](uint32_t x, Immediate nan) {
      return narrowToHalf(x, (nan.value >> 13) & 0x7fff);
    });
  if (isPlain && from == Format::F32 && to.format == Format::BF16)
    return mapFast(16, in, [](uint32_t x, Immediate nan) {
      bool isNan = (x & 0x7fffffff) > 0x7f800000;
      return (isNan ? uint32_t(nan.value) : x + 0x7fff + (x >> 16 & 1)) >> 16;
    });
  return map(getBits(to.format),
             {widen(a, from, Format::F64), {}, {}, pack(to)},
             [](double x, Immediate how) { return unpack(how).encode(x); });
}

Value Floats::roundToIntegral(Value a, Format format, Rounding rounding) {
  static constexpr MathFunction functions[] = {
      [](double x, double) { return std::nearbyint(x); },
      [](double x, double) { return std::trunc(x); },
      [](double x, double) { return std::floor(x); },
      [](double x, double) { return std::ceil(x); },
      [](double x, double) { return std::round(x); }};
  return evaluate(functions[unsigned(rounding)], format, a);
}

Value Floats::fromInteger(Value a, Sign sign, Encoding to) {
  if (to.format == Format::F32 && to.rounding == Rounding::NearestEven &&
      a.bits + (sign == Sign::Unsigned) <= 32)
    return mapFast(32, {resize(a, 32, sign)},
                   [](int32_t x) { return float(x); });
  return map(
      getBits(to.format),
      {resize(a, 64, sign), constant(sign == Sign::Signed), {}, pack(to)},
      [](uint64_t x, uint32_t isSigned, Immediate how) {
        bool isNegative = isSigned && x >> 63;
        return unpack(how).encode(isNegative, isNegative ? -x : x, 0);
      });
}

Value Floats::toInteger(Value a, Format from, unsigned bits, Sign sign,
                        Rounding rounding) {
  a = widen(a, from, Format::F64);
  if (rounding != Rounding::Zero)
    a = roundToIntegral(a, Format::F64, rounding);
  if (sign == Sign::Signed)
    a = map(64, {a}, [](double x) {
      return std::isnan(x)  ? 0
             : x >= 0x1p63  ? INT64_MAX
             : x <= -0x1p63 ? INT64_MIN
                            : int64_t(x);
    });
  else
    a = map(64, {a}, [](double x) {
      return x >= 0x1p64 ? UINT64_MAX : x > 0 ? uint64_t(x) : 0;
    });
  return saturate(a, sign, bits, sign);
}
