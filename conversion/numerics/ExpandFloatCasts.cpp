//===- ExpandFloatCasts.cpp - Convert narrow floats inline ----------------===//

#include "tilewright/conversion/numerics/Passes.h"
#include "tilewright/conversion/numerics/internal/Machine.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

namespace tilewright::numerics {
#define GEN_PASS_DEF_EXPANDFLOATCASTS
#include "tilewright/conversion/numerics/Passes.h.inc"
} // namespace tilewright::numerics

using namespace mlir;
using namespace tilewright;
using namespace tilewright::numerics;

namespace {
/// How a float of 8 or 16 bits is encoded.
struct Format {
  explicit Format(Type element)
      : type(cast<FloatType>(element)),
        width(static_cast<int>(type.getWidth())),
        mantissa(static_cast<int>(type.getFPMantissaWidth()) - 1),
        bias(1 - APFloat::semanticsMinExponent(type.getFloatSemantics())),
        sign(1 << (width - 1)),
        largest(encode(APFloat::getLargest(type.getFloatSemantics()))),
        nan(encode(APFloat::getQNaN(type.getFloatSemantics()))),
        hasInfinity(APFloat::semanticsHasInf(type.getFloatSemantics())) {}

  static int encode(const APFloat &x) {
    return static_cast<int>(x.bitcastToAPInt().getZExtValue());
  }
  /// Whether NaN takes the place of -0.
  bool hasUnsignedZero() const { return nan == sign; }
  /// How many more mantissa bits an f32 has.
  int getDroppedBits() const { return 23 - mantissa; }
  /// The difference of the exponent biases, in its place in an f32.
  int getRebias() const { return (127 - bias) << 23; }
  double getLeastDenormal() const { return std::ldexp(1, 1 - bias - mantissa); }

  FloatType type;
  int width, mantissa, bias;
  /// Encodings.
  int sign, largest, nan;
  bool hasInfinity;
};
} // namespace

//===----------------------------------------------------------------------===//
// To f32
//===----------------------------------------------------------------------===//

static Expr extendInSoftware(const Expr &x) {
  Format format(x.getElement());
  Expr bits = x.bits().resize(32);
  Expr magnitude = bits & (format.sign - 1);
  Expr moved = magnitude << format.getDroppedBits();
  Expr denormal =
      magnitude.convert<arith::SIToFPOp>(x.getBuilder().getF32Type()) *
      format.getLeastDenormal();
  Expr result = select(magnitude < (1 << format.mantissa), denormal.bits(),
                       moved + format.getRebias());
  if (format.hasInfinity)
    result = select(magnitude > format.largest, moved | 0x7f800000, result);
  else
    result =
        select(equal(format.hasUnsignedZero() ? bits : magnitude, format.nan),
               0x7fc00000, result);
  return (result | ((bits & format.sign) << (32 - format.width))).asF32();
}

static Expr extendToF32(const Machine &machine, const Expr &x) {
  Type element = x.getElement();
  if (element.isBF16())
    return machine.nvptx ? x.resizeFloat(32)
                         : (x.bits().resize(32) << 16).asF32();
  if (!machine.convertsHalves)
    return extendInSoftware(x);
  if (element.isF16())
    return x.resizeFloat(32);

  // Two of the 8-bit types line up with f16, denormals and all.
  Type f16 = x.getBuilder().getF16Type();
  if (isa<Float8E5M2Type>(element))
    return (x.bits().resize(16) << 8).asFloat(f16).resizeFloat(32);
  if (!isa<Float8E4M3FNType>(element))
    return extendInSoftware(x);
  Expr half = (x.bits().resize(16, /*isSigned=*/true) << 7) & 0xbf80;
  half = select(equal(half & 0x3f80, 0x3f80), 0x7e00, half);
  return half.asFloat(f16).resizeFloat(32) * 256;
}

//===----------------------------------------------------------------------===//
// From f32
//===----------------------------------------------------------------------===//

/// `bits >> count`, rounded to the nearest even number or down.
static Expr dropBits(const Expr &bits, int count, bool towardZero) {
  if (towardZero)
    return bits >> count;
  return (bits + ((1 << (count - 1)) - 1) + ((bits >> count) & 1)) >> count;
}

static Expr truncateInSoftware(const Expr &x, Format format, bool towardZero) {
  Expr magnitude = x.abs();
  Expr normal = dropBits(magnitude.bits() - format.getRebias(),
                         format.getDroppedBits(), towardZero);
  // The encoding after the largest f16 is its infinity.
  bool overflows = format.width == 16;
  normal =
      normal.apply<arith::MinSIOp>(format.largest + (overflows && !towardZero));
  if (overflows && towardZero)
    normal = select(equal(magnitude, INFINITY), format.largest + 1, normal);

  // A denormal's encoding counts steps of the least one. A sum whose last place
  // is that step rounds the count to nearest.
  double step = format.getLeastDenormal();
  auto shift = static_cast<float>(0x1p23 * step);
  Expr denormal =
      towardZero ? (magnitude * (1 / step))
                       .convert<arith::FPToSIOp>(normal.getElement())
                 : (magnitude + shift).bits() - std::bit_cast<int32_t>(shift);
  Expr result =
      select(magnitude < std::ldexp(step, format.mantissa), denormal, normal);

  Expr sign = (x.bits() >> (32 - format.width)) & format.sign;
  if (format.hasUnsignedZero())
    sign = select(equal(result, 0), 0, sign);
  return select(x.isNaN(), format.nan, result | sign).resize(format.width);
}

/// The instruction flushes denormals. Given the least normal exponent instead
/// they round just as they should, and it can be taken off afterwards.
static Expr truncateToBF16WithAvx512(const Expr &x) {
  return mapRegisters(x, 16, [](ArrayRef<Expr> parts) {
    Expr bits = parts[0].bits();
    Expr isDenormal = equal(bits & 0x7f800000, 0);
    Expr lifted = select(isDenormal, bits | 0x00800000, bits).asF32();
    Expr result = callIntrinsic("llvm.x86.avx512bf16.cvtneps2bf16.512",
                                bits.getBuilder().getBF16Type(), lifted)
                      .bits();
    return select(isDenormal, result - 0x80, result);
  });
}

/// Whether the low half of any NaN in `value` is zero. A NaN is then an
/// operand's, or the processor's own.
static bool hasShortNaNs(Value value, unsigned depth = 0) {
  Operation *op = value.getDefiningOp();
  if (!op || depth > 6)
    return false;
  if (isa<arith::ExtFOp>(op))
    return getElementTypeOrSelf(op->getOperand(0)).isBF16();
  if (llvm::APFloat constant(0.0F);
      matchPattern(value, m_ConstantFloat(&constant)))
    return !constant.isNaN();
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return true;
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp,
             vector::BroadcastOp, vector::ShuffleOp>(op) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return hasShortNaNs(operand, depth + 1);
         });
}

/// Rounds to `bfloat16` and back with no change of width, which would take
/// several shuffles.
static std::optional<Expr> roundInPlace(Operation *op,
                                        ArrayRef<Expr> operands) {
  auto truncation = op->getOperand(0).getDefiningOp<arith::TruncFOp>();
  if (!isa<arith::ExtFOp>(op) || !truncation || truncation.getRoundingmode() ||
      !operands.front().getElement().isBF16() ||
      !getElementTypeOrSelf(truncation.getIn()).isF32() ||
      truncation.getIn().getType() != op->getResult(0).getType())
    return std::nullopt;
  Expr x(operands.front().getBuilder(), truncation.getIn());
  Expr rounded = dropBits(x.bits(), 16, /*towardZero=*/false) << 16;
  if (!hasShortNaNs(x))
    rounded = select(x.isNaN(), 0x7fc00000, rounded);
  return rounded.asF32();
}

static Expr truncateWithF16C(const Machine &machine, const Expr &x,
                             bool towardZero) {
  bool wide = machine.fillsZmm(x);
  return mapRegisters(x, wide ? 16 : 8, [&](ArrayRef<Expr> parts) {
    Type i16 = x.getBuilder().getI16Type();
    Expr rounding = immediate(x, towardZero ? 3 : 0);
    if (!wide)
      return callIntrinsic("llvm.x86.vcvtps2ph.256", i16, parts[0], {rounding});
    Expr zeros = x.emit<arith::ConstantOp>(
        x.getBuilder().getZeroAttr(VectorType::get(16, i16)));
    return callIntrinsic("llvm.x86.avx512.mask.vcvtps2ph.512", i16, parts[0],
                         {rounding, zeros, immediate(x, -1, 16)});
  });
}

/// The bits of `x`, rounded to a narrow float.
static Expr truncateF32(const Machine &machine, const Expr &x, Type element,
                        bool towardZero) {
  Format format(element);
  if (element.isBF16()) {
    if (machine.roundsToBF16 && !towardZero)
      return x.convert<arith::TruncFOp>(element).bits();
    if (machine.avx512bf16 && machine.fillsZmm(x) && !towardZero)
      return truncateToBF16WithAvx512(x);
    return select(x.isNaN(), format.nan, dropBits(x.bits(), 16, towardZero))
        .resize(16);
  }
  if (machine.nvptxFloat8 && !towardZero && x.getLanes() == 1 &&
      isa<Float8E4M3FNType, Float8E5M2Type>(element))
    return callIntrinsic(isa<Float8E5M2Type>(element)
                             ? "llvm.nvvm.ff.to.e5m2x2.rn"
                             : "llvm.nvvm.ff.to.e4m3x2.rn",
                         x.getBuilder().getI16Type(), x, {x})
        .resize(8);
  if (element.isF16() && machine.f16c)
    return truncateWithF16C(machine, x, towardZero);
  if (element.isF16() && machine.convertsHalves && !towardZero)
    return x.convert<arith::TruncFOp>(element).bits();
  return truncateInSoftware(x, format, towardZero);
}

//===----------------------------------------------------------------------===//
// From wider types
//
// Rounding twice to nearest can be wrong. Rounding first "to odd", which sets
// the last bit of an inexact result, leaves the second rounding right.
//===----------------------------------------------------------------------===//

/// Rounds an f64 to f32, toward zero or else to odd.
static Expr truncateF64(const Expr &x, bool toOdd) {
  Expr nearest = x.resizeFloat(32);
  Expr back = nearest.resizeFloat(64);
  Expr bits = nearest.bits() - (back.abs() > x.abs()).resize(32);
  return (toOdd ? bits | unequal(back, x).resize(32) : bits).asF32();
}

/// An integer as an f32, rounded to odd somewhere below a narrow float's bits.
static Expr convertInteger(const Expr &x, bool isSigned) {
  ImplicitLocOpBuilder &builder = x.getBuilder();
  bool isLong = x.getWidth() > 32;
  Type type = isLong ? builder.getF64Type() : builder.getF32Type();
  Expr exact = x;
  if (x.getWidth() >= 32) {
    int precision = isLong ? 53 : 24;
    int64_t excess = (int64_t{1} << (x.getWidth() - precision)) - 1;
    Expr odd = (x | ((x & excess) + excess)) & ~excess;
    exact = select(equal((isSigned ? x.abs() : x) >> precision, 0), x, odd);
  }
  Expr result = isSigned ? exact.convert<arith::SIToFPOp>(type)
                         : exact.convert<arith::UIToFPOp>(type);
  return isLong ? truncateF64(result, /*toOdd=*/true) : result;
}

namespace {
struct ExpandFloatCasts
    : numerics::impl::ExpandFloatCastsBase<ExpandFloatCasts> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function :
         llvm::to_vector(getOperation().getOps<FunctionOpInterface>())) {
      Machine machine(TargetAttr::lookup(function));
      if (!TargetAttr::lookup(function) ||
          TargetAttr::lookup(function).getWarps() == 0)
        expandOps(function, roundInPlace);
      expandOps(function, [&](Operation *op, ArrayRef<Expr> operands) {
        return expand(machine, op, operands.front());
      });
    }
  }

  std::optional<Expr> expand(const Machine &machine, Operation *op, Expr x) {
    if (!isa<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp>(
            op))
      return std::nullopt;
    Type element = getElementTypeOrSelf(op->getResult(0));
    auto rounding = arith::RoundingMode::to_nearest_even;
    if (auto truncation = dyn_cast<arith::TruncFOp>(op))
      rounding = truncation.getRoundingmode().value_or(rounding);
    bool towardZero = rounding == arith::RoundingMode::toward_zero;
    if (!towardZero && rounding != arith::RoundingMode::to_nearest_even) {
      op->emitError(
          "expected rounding to nearest even or toward zero, but found ")
          << stringifyRoundingMode(rounding);
      signalPassFailure();
      return std::nullopt;
    }

    if (isNarrowFloat(x.getType()))
      x = extendToF32(machine, x);
    if (!isNarrowFloat(element)) {
      if (isa<IntegerType>(x.getElement()))
        return std::nullopt;
      return towardZero ? truncateF64(x, /*toOdd=*/false)
                        : x.resizeFloat(element.getIntOrFloatBitWidth());
    }
    if (isa<IntegerType>(x.getElement()))
      x = convertInteger(x, isa<arith::SIToFPOp>(op));
    else if (x.getElement().isF64())
      x = truncateF64(x, /*toOdd=*/true);
    return truncateF32(machine, x, element, towardZero).asFloat(element);
  }
};
} // namespace
