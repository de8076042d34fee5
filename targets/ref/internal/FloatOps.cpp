//===- FloatOps.cpp - Arithmetic on floats --------------------------------===//
//
// Everything is computed in f64 and then rounded. That is exact for the basic
// operations on f32, and nearly so for the C library's functions.
//
//===----------------------------------------------------------------------===//

#include "tilewright/dialects/tile/TileOps.h"
#include "tilewright/targets/ref/internal/Translator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

namespace tilewright::ref {

using Unary = double (*)(double);
using Binary = double (*)(double, double);

static Unary findUnary(StringRef name) {
  static const llvm::StringMap<Unary> functions = {
      {"absf", ::fabs},
      {"acos", ::acos},
      {"acosh", ::acosh},
      {"asin", ::asin},
      {"asinh", ::asinh},
      {"atan", ::atan},
      {"atanh", ::atanh},
      {"cbrt", ::cbrt},
      {"ceil", ::ceil},
      {"cos", ::cos},
      {"cosh", ::cosh},
      {"erf", ::erf},
      {"erfc", ::erfc},
      {"exp", ::exp},
      {"exp10", ::exp10},
      {"exp2", ::exp2},
      {"expm1", ::expm1},
      {"floor", ::floor},
      {"j0", ::j0},
      {"j1", ::j1},
      {"lgamma", ::lgamma},
      {"log", ::log},
      {"log10", ::log10},
      {"log1p", ::log1p},
      {"log2", ::log2},
      {"logb", ::logb},
      {"round", ::round},
      {"roundeven", ::nearbyint},
      {"sin", ::sin},
      {"sinh", ::sinh},
      {"sqrt", ::sqrt},
      {"tan", ::tan},
      {"tanh", ::tanh},
      {"tgamma", ::tgamma},
      {"trunc", ::trunc},
      {"y0", ::y0},
      {"y1", ::y1},
      {"negf", [](double x) { return -x; }},
      {"rsqrt", [](double x) { return 1 / std::sqrt(x); }}};
  return functions.lookup(name);
}

/// Passes over NaN, and puts -0 below +0.
static double takeLarger(double a, double b) {
  return std::isnan(a) || a < b || (a == b && std::signbit(a)) ? b : a;
}

static double takeSmaller(double a, double b) { return -takeLarger(-a, -b); }

static int toOrder(double n) {
  return std::abs(n) < INT32_MAX ? static_cast<int>(n) : 0;
}

static Binary findBinary(StringRef name) {
  static const llvm::StringMap<Binary> functions = {
      {"addf", [](double a, double b) { return a + b; }},
      {"subf", [](double a, double b) { return a - b; }},
      {"mulf", [](double a, double b) { return a * b; }},
      {"divf", [](double a, double b) { return a / b; }},
      {"maximumf",
       [](double a, double b) {
         return std::isunordered(a, b) ? a + b : takeLarger(a, b);
       }},
      {"minimumf",
       [](double a, double b) {
         return std::isunordered(a, b) ? a + b : takeSmaller(a, b);
       }},
      {"jn", [](double n, double x) { return ::jn(toOrder(n), x); }},
      {"yn", [](double n, double x) { return ::yn(toOrder(n), x); }},
      {"maxnumf", takeLarger},
      {"minnumf", takeSmaller},
      {"remf", ::fmod},
      {"atan2", ::atan2},
      {"copysign", ::copysign},
      {"hypot", ::hypot},
      {"powf", ::pow},
      {"remainder", ::remainder}};
  return functions.lookup(name);
}

static bool compare(arith::CmpFPredicate predicate, double a, double b) {
  return arith::applyCmpPredicate(predicate, APFloat(a), APFloat(b));
}

static llvm::RoundingMode getRounding(arith::TruncFOp op) {
  switch (op.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even)) {
  case arith::RoundingMode::to_nearest_even:
    return llvm::RoundingMode::NearestTiesToEven;
  case arith::RoundingMode::to_nearest_away:
    return llvm::RoundingMode::NearestTiesToAway;
  case arith::RoundingMode::downward:
    return llvm::RoundingMode::TowardNegative;
  case arith::RoundingMode::upward:
    return llvm::RoundingMode::TowardPositive;
  case arith::RoundingMode::toward_zero:
    return llvm::RoundingMode::TowardZero;
  }
  llvm_unreachable("unknown rounding mode");
}

namespace {
class FloatOps {
public:
  FloatOps(Translator &translator, Operation *op)
      : translator(translator), op(op), from(op->getOperand(0).getType()),
        to(op->getResult(0).getType()) {}

  Step translate();

private:
  /// `compute` makes the result's bits from the operands' values.
  template <size_t Arity, typename Compute>
  Step decode(Compute compute) {
    return translator.mapLanes<Arity>(
        op, [=, from = from](const auto &...lanes) -> uint64_t {
          return compute(from.toDouble(lanes.bits)...);
        });
  }

  template <size_t Arity, typename Compute>
  Step arithmetic(Compute compute) {
    return decode<Arity>([=, to = to](auto... values) {
      return to.fromResult(compute(values...));
    });
  }

  /// For functions whose result depends on the precision that they work in.
  template <size_t Arity, typename Compute>
  Step inOwnPrecision(Compute compute) {
    if (from.getWidth() == 64)
      return arithmetic<Arity>(compute);
    return arithmetic<Arity>(
        [=](auto... values) { return compute(static_cast<float>(values)...); });
  }

  Step convert(llvm::RoundingMode mode) {
    return decode<1>([=, to = to](double x) { return to.fromDouble(x, mode); });
  }

  /// Saturates, as GPUs do.
  Step toInteger(bool isSigned) {
    return decode<1>([=, width = to.getWidth()](double x) {
      APSInt result(width, !isSigned);
      bool isExact = false;
      APFloat(x).convertToInteger(result, APFloat::rmTowardZero, &isExact);
      return result.getZExtValue();
    });
  }

  Step fromInteger(bool isSigned) {
    return translator.mapLanes<1>(op, [=, from = from, to = to](const Lane &x) {
      return to.fromInteger(APInt(from.getWidth(), x.bits), isSigned);
    });
  }

  Step byName(StringRef name) {
    if (name == "nextafter")
      return inOwnPrecision<2>(
          [](auto a, auto b) { return std::nextafter(a, b); });
    if (Unary function = findUnary(name))
      return arithmetic<1>(function);
    if (Binary function = findBinary(name))
      return arithmetic<2>(function);
    return nullptr;
  }

  Translator &translator;
  Operation *op;
  Element from, to;
};
} // namespace

Step FloatOps::translate() {
  return TypeSwitch<Operation *, Step>(op)
      .Case(
          [&](arith::ExtFOp) { return convert(APFloat::rmNearestTiesToEven); })
      .Case([&](arith::TruncFOp cast) { return convert(getRounding(cast)); })
      .Case([&](arith::FPToSIOp) { return toInteger(true); })
      .Case([&](arith::FPToUIOp) { return toInteger(false); })
      .Case([&](arith::SIToFPOp) { return fromInteger(true); })
      .Case([&](arith::UIToFPOp) { return fromInteger(false); })
      .Case([&](arith::CmpFOp cmp) {
        return decode<2>(std::bind_front(compare, cmp.getPredicate()));
      })
      .Case([&](math::IsNaNOp) {
        return decode<1>([](double x) { return std::isnan(x); });
      })
      .Case([&](math::IsInfOp) {
        return decode<1>([](double x) { return std::isinf(x); });
      })
      .Case([&](math::IsFiniteOp) {
        return decode<1>([](double x) { return std::isfinite(x); });
      })
      .Case([&](math::FmaOp) {
        return inOwnPrecision<3>([](auto... x) { return std::fma(x...); });
      })
      .Case([&](math::ClampFOp) {
        return arithmetic<3>([](double x, double low, double high) {
          return std::min(std::max(x, low), high);
        });
      })
      .Case([&](tile::LibmOp call) {
        return byName(stringifyLibmFunction(call.getFunction()));
      })
      .Default(
          [&](Operation *) { return byName(op->getName().stripDialect()); });
}

Step translateFloatOp(Translator &translator, Operation *op) {
  if (!op->hasTrait<OpTrait::Elementwise>())
    return nullptr;
  return FloatOps(translator, op).translate();
}

} // namespace tilewright::ref
