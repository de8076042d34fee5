//===- FloatIntrinsics.cpp - LLVM's, AMD's and ocml's float functions -----===//

#include "tilewright/simulator/internal/amdgpu/Call.h"

#include <cmath>
#include <numbers>

using namespace tilewright::simulator;
using namespace tilewright::simulator::amdgpu;
using Class = InstructionClass;

template <FloatOp op, Class kind = Class::Float>
static Values calculate(const Call &call) {
  return call.each(kind, [&](const Operands &in) {
    return call.out.calculateInMode(op, call.getFormat(), in);
  });
}

template <FloatOp op>
static Values chooseOrNan(const Call &call) {
  Format format = call.getFormat();
  return call.each(Class::Float, [&](const Operands &in) {
    return call.out.propagateNan(format, call.out.calculate(op, format, in),
                                 in.a, in.b);
  });
}

template <Rounding rounding>
static Values roundOff(const Call &call) {
  return call.each(Class::Float, [&](const Operands &in) {
    return call.out.roundToIntegral(in.a, call.getFormat(), rounding);
  });
}

template <Rounding rounding, Sign sign = Sign::Signed>
static Values roundToInteger(const Call &call) {
  return call.each(Class::Conversion, [&](const Operands &in) {
    return call.out.toInteger(in.a, call.getFormat(), call.resultType.bits,
                              sign, rounding);
  });
}

template <MathFunction function>
static Values evaluate(const Call &call) {
  return call.each(Class::Transcendental, [&](const Operands &in) {
    return call.out.evaluate(function, call.getFormat(), in.a, in.b);
  });
}

template <double (*function)(double)>
static double ignoreSecond(double x, double) {
  return function(x);
}
template <double (*function)(double)>
static constexpr Handler unary = evaluate<ignoreSecond<function>>;

/// The hardware's approximations, which take no subnormal F32 and give none.
template <double (*function)(double)>
static Values approximate(const Call &call) {
  Emitter &out = call.out;
  Format format = call.getFormat();
  auto flush = [&](Value x) {
    return format == Format::F32 ? out.flush(format, x) : x;
  };
  return call.each(Class::Transcendental, [&](const Operands &in) {
    return flush(out.evaluate(ignoreSecond<function>, format, flush(in.a)));
  });
}

/// For a function whose second argument is an integer.
template <MathFunction function>
static Values evaluateWithInteger(const Call &call) {
  Emitter &out = call.out;
  Format format = call.getFormat();
  return call.each(Class::Float, [&](const Operands &in) {
    Value result = out.evaluate(
        function, Format::F64, out.convert(in.a, format, {Format::F64}),
        out.fromInteger(in.b, Sign::Signed, {Format::F64}));
    return out.convert(result, Format::F64, {format});
  });
}

/// For a function whose result is an integer.
template <double (*function)(double)>
static Values evaluateToInteger(const Call &call) {
  Emitter &out = call.out;
  return call.each(Class::Float, [&](const Operands &in) {
    Value result =
        out.evaluate(ignoreSecond<function>, Format::F64,
                     out.convert(in.a, call.getFormat(), {Format::F64}));
    return out.toInteger(result, Format::F64, 32, Sign::Signed, Rounding::Zero);
  });
}

static double getReciprocal(double x) { return 1 / x; }
static double getReciprocalRoot(double x) { return 1 / std::sqrt(x); }
static double getReciprocalCubeRoot(double x) { return 1 / std::cbrt(x); }
static double getPowerOfTen(double x) { return std::pow(10, x); }
static double getNormalCdf(double x) {
  return std::erfc(-x / std::numbers::sqrt2) / 2;
}
static double getSinPi(double x) {
  double turn = std::remainder(x, 2);
  if (std::abs(turn) > 0.5)
    turn = std::copysign(1, turn) - turn;
  return turn == 0 ? std::copysign(0, x) : std::sin(std::numbers::pi * turn);
}
static double getCosPi(double x) {
  return getSinPi(0.5 - std::abs(std::remainder(x, 2)));
}
static double getSinOfTurns(double x) { return getSinPi(2 * x); }
static double getCosOfTurns(double x) { return getCosPi(2 * x); }
static double getMantissa(double x) {
  int exponent = 0;
  return std::frexp(x, &exponent);
}
static double getExponent(double x) {
  return std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0;
}
static double getIntegerLog(double x) {
  return std::isnan(x) ? INT32_MIN : std::logb(x);
}
static double scale(double x, double exponent) {
  return std::ldexp(x, int(std::clamp(exponent, -1e5, 1e5)));
}

/// 53 bits of 2/pi, chosen and scaled for reducing `x`.
static double getReductionBits(double x, double segment) {
  static constexpr uint64_t twoOverPi[] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
      0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c,
      0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
      0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
      0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08,
      0x56033046fc7b6bab};
  int exponent = std::bit_cast<uint64_t>(x) >> 52 & 0x7ff;
  int shift = (int(segment) & 31) * 53 + std::max(exponent - 1077, 0);
  uint64_t digits = 0;
  for (int bit = shift; bit < shift + 53; ++bit)
    digits =
        2 * digits + (bit < 1201 && twoOverPi[bit / 64] >> (63 - bit % 64) & 1);
  return std::ldexp(digits, (exponent >= 1968 ? 128 : 0) - 53 - shift);
}

static Values takeFraction(const Call &call) {
  Emitter &out = call.out;
  Format format = call.getFormat();
  Value one = Floats::getFloat(format, 1);
  return call.each(Class::Float, [&](const Operands &in) {
    Value rest = out.calculate(
        FloatOp::Subtract, format,
        {in.a, out.roundToIntegral(in.a, format, Rounding::Down)});
    return out.select(out.compare(Equal, rest, one),
                      constant(one.number - 1, one.bits), rest);
  });
}

static Values takeMedian(const Call &call) {
  auto pick = [&](FloatOp op, Value a, Value b) {
    return call.out.calculate(op, call.getFormat(), {a, b});
  };
  return call.each(Class::Float, [&](const Operands &in) {
    using enum FloatOp;
    Value least = pick(Minimum, in.a, in.b);
    Value median =
        pick(Maximum, least, pick(Minimum, pick(Maximum, in.a, in.b), in.c));
    // With a NaN among the three, the hardware gives the least.
    Value hasNan = call.out.bitOr(
        call.out.compareFloats(Unordered, call.getFormat(), in.a, in.b),
        call.out.compareFloats(Unordered, call.getFormat(), in.c, in.c));
    return call.out.select(hasNan, pick(Minimum, least, in.c), median);
  });
}

static Values takeNextAfter(const Call &call) {
  Emitter &out = call.out;
  Format format = call.getFormat();
  return call.each(Class::Float, [&](const Operands &in) {
    Value one = constant(1, in.a.bits);
    Value grows = out.bitXor(out.compareFloats(Less, format, in.a, in.b),
                             out.extract(in.a, in.a.bits - 1, 1));
    Value next =
        out.select(out.isNonzero(out.clearSign(in.a)),
                   out.select(grows, out.plus(in.a, one), out.minus(in.a, one)),
                   out.copySign(one, in.b));
    return out.propagateNan(
        format,
        out.select(out.compareFloats(Equal, format, in.a, in.b), in.b, next),
        in.a, in.b);
  });
}

/// The classes are the second argument, if they are 0 here.
template <unsigned classes>
static Values testClass(const Call &call) {
  return call.each(Class::Float, [&](const Operands &in) {
    return call.out.isInClass(call.getFormat(), in.a,
                              classes ? constant(classes) : in.b);
  });
}

template <Format format>
static Values takeDotProduct(const Call &call) {
  Emitter &out = call.out;
  if (call.arguments.size() > 3 && call.getConstant(3))
    out.decline("it clamps");
  Value sum = out.convert(call.get(2), call[2].type.format, {Format::F64});
  for (unsigned i = 0; i < 2; ++i)
    sum = out.calculate(FloatOp::MultiplyAdd, Format::F64,
                        {out.convert(call[0].values[i], format, {Format::F64}),
                         out.convert(call[1].values[i], format, {Format::F64}),
                         sum});
  Format result = call.resultType.bits == 32 ? Format::F32 : format;
  return {out.record(out.convert(sum, Format::F64, {result}), Class::Float)};
}

/// Names that `llvm.` and `__ocml_` share. Both prefixes are gone here.
static void addLibraryFunctions(Handlers &handlers) {
  using enum FloatOp;
  handlers.insert({
      {"sqrt", calculate<SquareRoot, Class::Transcendental>},
      {"fma", calculate<MultiplyAdd>},
      {"fmuladd", calculate<MultiplyAdd>},
      {"mad", calculate<MultiplyAdd>},
      {"minnum", calculate<Minimum>},
      {"maxnum", calculate<Maximum>},
      {"minimumnum", calculate<Minimum>},
      {"maximumnum", calculate<Maximum>},
      {"fmin", calculate<Minimum>},
      {"fmax", calculate<Maximum>},
      {"minimum", chooseOrNan<Minimum>},
      {"maximum", chooseOrNan<Maximum>},
      {"floor", roundOff<Rounding::Down>},
      {"ceil", roundOff<Rounding::Up>},
      {"trunc", roundOff<Rounding::Zero>},
      {"round", roundOff<Rounding::NearestAway>},
      {"roundeven", roundOff<Rounding::NearestEven>},
      {"rint", roundOff<Rounding::NearestEven>},
      {"nearbyint", roundOff<Rounding::NearestEven>},
      {"lrint", roundToInteger<Rounding::NearestEven>},
      {"llrint", roundToInteger<Rounding::NearestEven>},
      {"lround", roundToInteger<Rounding::NearestAway>},
      {"llround", roundToInteger<Rounding::NearestAway>},
      {"fptosi.sat", roundToInteger<Rounding::Zero>},
      {"fptoui.sat", roundToInteger<Rounding::Zero, Sign::Unsigned>},
      {"is.fpclass", testClass<0>},
      {"isnan", testClass<Nans>},
      {"isinf", testClass<Infinities>},
      {"isfinite", testClass<Zeros | Subnormals | Normals>},
      {"nextafter", takeNextAfter},
      {"ilogb", evaluateToInteger<getIntegerLog>},
      {"ldexp", evaluateWithInteger<scale>},
      {"scalbn", evaluateWithInteger<scale>},
      {"powi", evaluateWithInteger<std::pow>},
      {"pown", evaluateWithInteger<std::pow>},
      {"pow", evaluate<std::pow>},
      {"atan2", evaluate<std::atan2>},
      {"hypot", evaluate<std::hypot>},
      {"fmod", evaluate<std::fmod>},
      {"remainder", evaluate<std::remainder>},
      {"fdim", evaluate<std::fdim>},
      {"rsqrt", unary<getReciprocalRoot>},
      {"cbrt", unary<std::cbrt>},
      {"rcbrt", unary<getReciprocalCubeRoot>},
      {"exp", unary<std::exp>},
      {"exp2", unary<std::exp2>},
      {"exp10", unary<getPowerOfTen>},
      {"expm1", unary<std::expm1>},
      {"log", unary<std::log>},
      {"log2", unary<std::log2>},
      {"log10", unary<std::log10>},
      {"log1p", unary<std::log1p>},
      {"logb", unary<std::logb>},
      {"sin", unary<std::sin>},
      {"cos", unary<std::cos>},
      {"tan", unary<std::tan>},
      {"sinpi", unary<getSinPi>},
      {"cospi", unary<getCosPi>},
      {"asin", unary<std::asin>},
      {"acos", unary<std::acos>},
      {"atan", unary<std::atan>},
      {"sinh", unary<std::sinh>},
      {"cosh", unary<std::cosh>},
      {"tanh", unary<std::tanh>},
      {"asinh", unary<std::asinh>},
      {"acosh", unary<std::acosh>},
      {"atanh", unary<std::atanh>},
      {"erf", unary<std::erf>},
      {"erfc", unary<std::erfc>},
      {"ncdf", unary<getNormalCdf>},
      {"lgamma", unary<std::lgamma>},
      {"tgamma", unary<std::tgamma>},
      {"j0", unary<j0>},
      {"j1", unary<j1>},
      {"y0", unary<y0>},
      {"y1", unary<y1>},
  });
}

void amdgpu::addFloatIntrinsics(Handlers &handlers) {
  addLibraryFunctions(handlers);
  handlers.insert({
      {"amdgcn.rcp", approximate<getReciprocal>},
      {"amdgcn.rsq", approximate<getReciprocalRoot>},
      {"amdgcn.sqrt", approximate<std::sqrt>},
      {"amdgcn.exp2", approximate<std::exp2>},
      {"amdgcn.log", approximate<std::log2>},
      {"amdgcn.sin", approximate<getSinOfTurns>},
      {"amdgcn.cos", approximate<getCosOfTurns>},
      {"amdgcn.fdiv.fast", calculate<FloatOp::Divide, Class::Transcendental>},
      {"amdgcn.fract", takeFraction},
      {"amdgcn.fmed3", takeMedian},
      {"amdgcn.class", testClass<0>},
      {"amdgcn.frexp.mant", unary<getMantissa>},
      {"amdgcn.frexp.exp", evaluateToInteger<getExponent>},
      {"amdgcn.trig.preop", evaluateWithInteger<getReductionBits>},
      {"amdgcn.fdot2", takeDotProduct<Format::F16>},
      {"amdgcn.fdot2.f16.f16", takeDotProduct<Format::F16>},
      {"amdgcn.fdot2.f32.bf16", takeDotProduct<Format::BF16>},
      {"amdgcn.fdot2c.f32.bf16", takeDotProduct<Format::BF16>},
  });
  handlers["fabs"] = [](const Call &call) {
    return call.each(Class::Float, [&](const Operands &in) {
      return call.out.clearSign(in.a);
    });
  };
  handlers["copysign"] = [](const Call &call) {
    return call.each(Class::Float, [&](const Operands &in) {
      return call.out.copySign(in.a, in.b);
    });
  };
  handlers["signbit"] = [](const Call &call) {
    return call.each(Class::Integer, [&](const Operands &in) {
      return call.out.extract(in.a, in.a.bits - 1, 1);
    });
  };
  handlers["canonicalize"] = [](const Call &call) {
    Format format = call.getFormat();
    return call.each(Class::Float, [&](const Operands &in) {
      return call.out.calculateInMode(FloatOp::Multiply, format,
                                      {in.a, Floats::getFloat(format, 1)});
    });
  };
  handlers["frexp"] = [](const Call &call) {
    Values both = unary<getMantissa>(call);
    for (Value exponent : evaluateToInteger<getExponent>(call))
      both.push_back(exponent);
    return both;
  };
  handlers["fptrunc.round"] = [](const Call &call) {
    Encoding to = {call.resultType.format, Rounding(call.getConstant(1))};
    return call.each(Class::Conversion, [&](const Operands &in) {
      return call.out.convert(in.a, call.getFormat(), to);
    });
  };
  handlers["amdgcn.cvt.pkrtz"] = [](const Call &call) {
    Emitter &out = call.out;
    Encoding to = {Format::F16, Rounding::Zero};
    return Values{out.keep(out.convert(call.get(0), Format::F32, to)),
                  out.record(out.convert(call.get(1), Format::F32, to),
                             Class::Conversion)};
  };
}

/// The name ends in the result's type and then the source's, as `pk.f32.fp8`.
Values amdgpu::emitFp8Conversion(const Call &call) {
  Emitter &out = call.out;
  std::string_view rest = call.name.substr(11);
  auto take = [&](std::string_view prefix) {
    bool isThere = rest.starts_with(prefix);
    rest.remove_prefix(isThere ? prefix.size() : 0);
    return isThere;
  };
  bool isScaled = take("scalef32."), isPair = take("pk.");
  call.require(isScaled ? 0x950 : 0x942, 0x950);
  bool isOcp = out.getCode().architecture.version == 0x950;
  auto takeFormat = [&] {
    using enum Format;
    take(".");
    for (auto [name, format] : {std::pair("f32", F32),
                                {"f16", F16},
                                {"bf16", BF16},
                                {"fp4", E2M1},
                                {"fp8", isOcp ? E4M3 : E4M3FNUZ},
                                {"bf8", isOcp ? E5M2 : E5M2FNUZ}})
      if (take(name))
        return format;
    out.decline();
  };
  Format to = takeFormat(), from = takeFormat();
  unsigned bits = std::min(getBits(to), getBits(from));
  if (!rest.empty() || bits > 8 || (!isPair && to != Format::F32) ||
      (!isScaled && to != Format::F32 && from != Format::F32))
    out.decline();
  size_t last = call.arguments.size() - 1;
  unsigned width = bits << isPair, first = call.getConstant(last) * width % 32;
  // Only the exponent of a scale counts.
  Value scale = Floats::getFloat(Format::F64, 1);
  if (isScaled)
    scale = out.convert(
        out.maximum(out.bitAnd(call.get(last - 1), constant(0x7f800000)),
                    constant(0x00400000), Sign::Unsigned),
        Format::F32, {Format::F64});
  auto rescale = [&](FloatOp op, Value x) {
    return out.calculate(op, Format::F64,
                         {out.convert(x, from, {Format::F64}), scale});
  };

  Values results;
  if (getBits(from) == bits) {
    for (unsigned at = first; at < first + width; at += bits)
      results.push_back(out.keep(out.convert(
          rescale(FloatOp::Multiply, out.extract(call.get(0), at, bits)),
          Format::F64, {to})));
    out.count(Class::Conversion);
    return results;
  }
  Values sources = from == Format::F32
                       ? Values{call.get(isScaled), call.get(isScaled + 1)}
                       : call[1].values;
  Values fields = out.regroup(call[isScaled ? 0 : 2].values, bits);
  for (unsigned i = 0; i < 2; ++i) {
    Value x = rescale(FloatOp::Divide, sources[i]);
    Value clamps = out.bitAnd(out.getClampMode(),
                              out.isInClass(Format::F64, x, constant(Normals)));
    fields[first / bits + i] = out.select(
        clamps, out.convert(x, Format::F64, {to, Rounding::NearestEven, true}),
        out.convert(x, Format::F64, {to}));
  }
  results = out.regroup(fields, call.resultType.bits);
  out.count(Class::Conversion);
  return results;
}
