//===- Elementary.cpp - Elementary functions of f32 -----------------------===//

#include "tilewright/conversion/numerics/internal/Elementary.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <limits>
#include <numbers>

using namespace mlir;
using arith::CmpFPredicate;
using std::numbers::ln2;
using std::numbers::log2e;
using std::numbers::pi;

namespace tilewright::numerics {

// utils/fit_polynomials.py derives these. A tail is what remains of a series
// without its leading terms, divided by the next power.
constexpr double expTail[] = {0.49999994, 0.166665211, 0.0416682623,
                              0.00836867187, 0.00138209655};
constexpr double expm1Tail[] = {0.49999997, 0.166665465, 0.0416674353,
                                0.00836625881, 0.00138706458};
constexpr double exp2Tail[] = {0.693147182,   0.240226477,   0.0555035993,
                               0.00961850584, 0.00133908063, 0.000153264613};
constexpr double logTail[] = {-0.499999881, 0.333333254,  -0.250016093,
                              0.200020134,  -0.166084304, 0.141805962,
                              -0.132475004, 0.129147291,  -0.0762317032};
constexpr double sinTail[] = {-0.166666493, 0.00833183806, -0.000194733337};
constexpr double cosTail[] = {-0.5, 0.0416666381, -0.00138869509,
                              2.43922259e-05};
constexpr double erfNumerator[] = {1.12837911,     0.205695838,
                                   0.0545408167,   0.0043540867,
                                   0.000286470604, 1.78268544e-06};
constexpr double erfDenominator[] = {
    1, 0.515624881, 0.120218687, 0.0161626469, 0.00128316646, 3.53976793e-05};
constexpr double erfLimit = 3.9;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

/// Adding this rounds an f32 to an integer, which lands in the sum's low bits.
constexpr double roundingShift = 0x1.8p23;

/// So few bits of ln 2 that a product with any exponent is exact.
constexpr double ln2High = 0x1.62e4p-1;

/// What rounding to f32 loses of `x`.
static constexpr double lowPart(double x) { return x - static_cast<float>(x); }

//===----------------------------------------------------------------------===//
// Exponentials
//===----------------------------------------------------------------------===//

namespace {
/// An argument as `n` doublings and a small remainder.
struct Reduced {
  /// `n + roundingShift + bias`.
  Expr shifted;
  Expr n;
  Expr remainder;
};
} // namespace

static Reduced reduceByLn2(const Machine &machine, const Expr &x, int bias) {
  Expr shifted = machine.mulAdd(x, log2e, roundingShift + bias);
  Expr n = shifted - (roundingShift + bias);
  Expr high = machine.mulAdd(n, -ln2High, x);
  return {shifted, n, machine.mulAdd(n, ln2High - ln2, high)};
}

/// `value * 2^n` where `live`, and zero elsewhere. The instruction gives
/// infinity for `n = inf` even if `value` is NaN. Lanes that are masked off
/// cannot take the slow path that some CPUs have for underflow.
static Expr scaleWithAvx512(const Expr &value, const Expr &n,
                            const Expr &live) {
  return mapRegisters({value, n, live}, 16, [](ArrayRef<Expr> parts) {
    const Expr &part = parts[0];
    Expr mask = part.emit<LLVM::BitcastOp>(part.getBuilder().getI16Type(),
                                           Value(parts[2]));
    return callIntrinsic(
        "llvm.x86.avx512.mask.scalef.ps.512", part.getElement(), part,
        {parts[1], part.like(0), mask, immediate(part, currentRounding)});
  });
}

/// `e^x` or `2^x`. Every path rounds alike, so lanes and scalars agree.
static Expr emitExponential(const Machine &machine, Expr x, bool natural) {
  constexpr int twoBiases = 2 * 127;
  double doubling = natural ? ln2 : 1;
  double underflow = -151 * doubling;
  // The polynomials have no real root, so however wrong the remainder of a huge
  // argument is, vscalefps makes +inf of it. The portable code needs a clamp,
  // and sends underflow to the exponent at which both of its factors are zero.
  bool canScale = machine.fillsZmm(x);
  if (!canScale)
    x = select(x < underflow, -twoBiases * doubling, x.atMost(129 * doubling));

  auto [shifted, n, r] = [&]() -> Reduced {
    if (natural)
      return reduceByLn2(machine, x, twoBiases);
    Expr shifted = x + (roundingShift + twoBiases);
    Expr n = canScale ? x.apply<math::RoundEvenOp>()
                      : shifted - (roundingShift + twoBiases);
    return {shifted, n, x - n};
  }();
  Expr slope = natural ? machine.mulAdd(machine.polynomial(r, expTail), r, 1)
                       : machine.polynomial(r, exp2Tail);
  Expr value = machine.mulAdd(slope, r, 1);
  if (canScale)
    return scaleWithAvx512(value, n, x.compare(CmpFPredicate::UGE, underflow));

  // Two factors reach the denormals and infinity, with a single rounding.
  Expr exponents = shifted.bits();
  Expr half = exponents >> 1;
  return value * (half << 23).asF32() * ((exponents - half) << 23).asF32();
}

Expr emitExp(const Machine &machine, const Expr &x) {
  return emitExponential(machine, x, /*natural=*/true);
}

Expr emitExp2(const Machine &machine, const Expr &x) {
  return emitExponential(machine, x, /*natural=*/false);
}

/// `(e^x - 1) / 2`, for `x` in [-87, 89]. The half keeps `2^n` finite.
static Expr emitHalfExpm1(const Machine &machine, const Expr &x) {
  auto [shifted, n, r] = reduceByLn2(machine, x, /*bias=*/126);
  Expr small = machine.mulAdd(r * r, machine.polynomial(r, expm1Tail), r);
  Expr scale = (shifted.bits() << 23).asF32();
  return machine.mulAdd(scale, small, scale - 0.5);
}

/// `x` itself where it is so small that an odd series rounds to it. This keeps
/// denormals and the sign of zero.
static Expr unlessTiny(const Expr &x, const Expr &result) {
  return select(x.abs() < 0x1p-25, x, result);
}

Expr emitExpm1(const Machine &machine, const Expr &x) {
  return unlessTiny(x, emitHalfExpm1(machine, x.atLeast(-20).atMost(89)) * 2);
}

Expr emitTanh(const Machine &machine, const Expr &x) {
  Expr half = emitHalfExpm1(machine, x.abs().atMost(10) * 2);
  return (half / (half + 1)).apply<math::CopySignOp>(x);
}

Expr emitErf(const Machine &machine, const Expr &x) {
  // Past the limit the ratio is frozen, so the product grows into the clamp.
  Expr square = (x * x).atMost(erfLimit * erfLimit);
  Expr ratio = machine.polynomial(square, erfNumerator) /
               machine.polynomial(square, erfDenominator);
  return (x * ratio).atMost(1).atLeast(-1);
}

//===----------------------------------------------------------------------===//
// Logarithms and powers
//===----------------------------------------------------------------------===//

/// Splits a positive, finite `x` into `e` and `f`, where `x = 2^e (1 + f)` and
/// `1 + f` lies within a factor of sqrt(2) of one.
static std::pair<Expr, Expr> splitExponent(const Expr &x) {
  constexpr auto lowest =
      std::bit_cast<int32_t>(std::numbers::sqrt2_v<float> / 2);
  Expr isDenormal = x < 0x1p-126;
  Expr bits = select(isDenormal, x * 0x1p23, x).bits();
  Expr exponent = (bits - lowest).shiftRightSigned(23);
  Expr mantissa = (bits - (exponent << 23)).asF32();
  exponent = select(isDenormal, exponent - 23, exponent);
  return {exponent.convert<arith::SIToFPOp>(x.getElement()), mantissa - 1};
}

/// `ln(1 + f) - f`.
static Expr emitLogTail(const Machine &machine, const Expr &f) {
  return f * f * machine.polynomial(f, logTail);
}

/// Corrects a logarithm of `x` where `x` is not positive and finite.
static Expr withLogLimits(const Expr &x, const Expr &result) {
  Expr outside = select(equal(x, 0), -infinity, x.like(notANumber));
  return select(x > 0, select(equal(x, infinity), x, result), outside);
}

/// `e ln 2 + f + tail`, summed from the small end.
static Expr sumLog(const Machine &machine, const Expr &e, const Expr &f,
                   const Expr &tail) {
  return machine.mulAdd(e, ln2High, machine.mulAdd(e, ln2 - ln2High, tail) + f);
}

Expr emitLog(const Machine &machine, const Expr &x) {
  auto [e, f] = splitExponent(x);
  return withLogLimits(x, sumLog(machine, e, f, emitLogTail(machine, f)));
}

Expr emitLog2(const Machine &machine, const Expr &x) {
  auto [e, f] = splitExponent(x);
  Expr low = machine.mulAdd(emitLogTail(machine, f), log2e, f * lowPart(log2e));
  return withLogLimits(x, e + machine.mulAdd(f, log2e, low));
}

Expr emitLog1p(const Machine &machine, const Expr &x) {
  Expr sum = x + 1;
  auto [e, f] = splitExponent(sum);
  Expr lost = (x - (sum - 1)) / sum;
  Expr result = sumLog(machine, e, f, emitLogTail(machine, f) + lost);
  return unlessTiny(x, withLogLimits(sum, result));
}

/// `x^y` for `x >= 0`. The exponent magnifies the logarithm's error, so both
/// halves are Taylor series in f64. That also makes exact powers come out
/// exact.
static Expr emitPositivePow(const Machine &machine, const Expr &x,
                            const Expr &y) {
  SmallVector<double> atanhSeries, exp2Series = {1};
  for (int k : llvm::seq(7))
    atanhSeries.push_back(2 * log2e / (2 * k + 1));
  for (int k : llvm::seq(1, 9))
    exp2Series.push_back(exp2Series.back() * ln2 / k);

  auto [e, narrowF] = splitExponent(x);
  Expr f = narrowF.resizeFloat(64);
  Expr s = f / (f + 2);
  Expr log = machine.mulAdd(s, machine.polynomial(s * s, atanhSeries),
                            withLogLimits(x, e).resizeFloat(64));
  Expr power = (log * y.resizeFloat(64)).atLeast(-200).atMost(200);
  constexpr double shift = 0x1.8p52 + 1023;
  Expr shifted = power + shift;
  Expr value = machine.polynomial(power - (shifted - shift), exp2Series);
  return (value * (shifted.bits() << 52).asFloat(f.getElement()))
      .resizeFloat(32);
}

Expr emitPow(const Machine &machine, const Expr &x, const Expr &y) {
  auto isInteger = [](const Expr &v) {
    return equal(v.apply<math::TruncOp>(), v);
  };
  Expr magnitude = x.abs();
  Expr result = emitPositivePow(machine, magnitude, y);
  result = select(equal(magnitude, 1) & equal(y, y), 1, result);
  Expr withSign =
      select(isInteger(y * 0.5), result, result.apply<math::CopySignOp>(x));
  Expr ofFraction = select((x < 0) & (x > -infinity), notANumber, result);
  result = select(isInteger(y), withSign, ofFraction);
  return select(equal(x, 1) | equal(y, 0), 1, result);
}

//===----------------------------------------------------------------------===//
// Sine and cosine
//===----------------------------------------------------------------------===//

/// `x - n pi/2`. It may cancel almost wholly, so pi needs some 70 bits.
static Expr subtractQuarterTurns(const Machine &machine, const Expr &x,
                                 const Expr &n) {
  constexpr double high = pi / 2;
  constexpr double low = 6.123233995736766e-17; // What `high` leaves out.
  if (machine.fma) {
    Expr r = machine.mulAdd(n, -high, x);
    r = machine.mulAdd(n, -lowPart(high), r);
    return machine.mulAdd(n, -(lowPart(lowPart(high)) + low), r);
  }
  constexpr double leading = 0x1.921fb544p0; // Its product with `n` is exact.
  Expr wide = n.resizeFloat(64);
  return (x.resizeFloat(64) - wide * leading - wide * (high - leading + low))
      .resizeFloat(32);
}

/// `sin(x + turns * pi/2)`.
static Expr emitShiftedSin(const Machine &machine, const Expr &x, int turns) {
  Expr shifted = machine.mulAdd(x, 2 / pi, roundingShift);
  Expr r = subtractQuarterTurns(machine, x, shifted - roundingShift);
  Expr square = r * r;
  Expr sin = machine.mulAdd(r * square, machine.polynomial(square, sinTail), r);
  Expr cos = machine.mulAdd(square, machine.polynomial(square, cosTail), 1);
  Expr quadrant = shifted.bits() + turns;
  Expr value = select(equal(quadrant & 1, 0), sin, cos);
  return (value.bits() ^ ((quadrant & 2) << 30)).asF32();
}

Expr emitSin(const Machine &machine, const Expr &x) {
  return unlessTiny(x, emitShiftedSin(machine, x, 0));
}

Expr emitCos(const Machine &machine, const Expr &x) {
  return emitShiftedSin(machine, x, 1);
}

} // namespace tilewright::numerics
