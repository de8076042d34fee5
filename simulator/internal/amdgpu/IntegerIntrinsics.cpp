//===- IntegerIntrinsics.cpp - LLVM's and AMD's integer functions ---------===//

#include "tilewright/simulator/internal/amdgpu/Call.h"

using namespace tilewright::simulator;
using namespace tilewright::simulator::amdgpu;
using Class = InstructionClass;

template <Value (*body)(Emitter &, const Operands &)>
static Values lift(const Call &call) {
  if (call[0].type.bits > 64)
    call.out.decline("its integers have more than 64 bits");
  return call.each(Class::Integer,
                   [&](const Operands &in) { return body(call.out, in); });
}

template <Value (Integers::*operation)(Value, Value, Sign), Sign sign>
static Value applySigned(Emitter &out, const Operands &in) {
  return (out.*operation)(in.a, in.b, sign);
}

template <Value (Integers::*operation)(Value)>
static Value applyUnary(Emitter &out, const Operands &in) {
  return (out.*operation)(in.a);
}

static Value countTrailingZeros(Emitter &out, const Operands &in) {
  return out.countLeadingZeros(out.reverseBits(in.a));
}

static Value swapBytes(Emitter &out, const Operands &in) {
  Values bytes = out.regroup({&in.a, 1}, 8);
  std::ranges::reverse(bytes);
  return out.concatenate(bytes);
}

template <bool goesLeft>
static Value shiftFunnel(Emitter &out, const Operands &in) {
  Value width = constant(in.a.bits, in.a.bits);
  Value amount = out.remainder(in.c, width, Sign::Unsigned);
  Value rest = out.minus(width, amount);
  return out.bitOr(out.shiftLeft(in.a, goesLeft ? amount : rest),
                   out.shiftRight(in.b, goesLeft ? rest : amount));
}

template <Sign sign>
static Value compareThreeWays(Emitter &out, const Operands &in) {
  return out.minus(out.resize(out.compare(Greater, in.a, in.b, sign), 64),
                   out.compare(Less, in.a, in.b, sign));
}

namespace {
enum class Arithmetic : uint8_t { Add, Subtract, Multiply };
} // namespace

/// The wrapped result, and whether it wrapped.
static std::pair<Value, Value> calculateWrapping(Emitter &out, Arithmetic op,
                                                 Sign sign, Value a, Value b) {
  Value result = op == Arithmetic::Add        ? out.plus(a, b)
                 : op == Arithmetic::Subtract ? out.minus(a, b)
                                              : out.times(a, b);
  Value zero = constant(0, a.bits);
  if (op == Arithmetic::Multiply) {
    if (a.isWide() && a.bits != 64)
      out.decline("it does not take this type");
    Value fill = out.shiftRight(result, constant(a.bits), sign);
    return {result,
            out.compare(Less | Greater, out.timesHigh(a, b, sign), fill)};
  }
  Value moved =
      out.compare(op == Arithmetic::Add ? Less : Greater, result, a, sign);
  return {result, out.bitXor(moved, out.compare(Less, b, zero, sign))};
}

template <Arithmetic op, Sign sign>
static Value calculateSaturating(Emitter &out, const Operands &in) {
  auto [result, wrapped] = calculateWrapping(out, op, sign, in.a, in.b);
  unsigned bits = in.a.bits;
  Value limit = constant(op == Arithmetic::Add ? ~0ULL : 0, bits);
  if (sign == Sign::Signed)
    limit = out.bitXor(out.shiftRight(in.a, constant(bits), sign),
                       constant(lowBits(bits - 1), bits));
  return out.select(wrapped, limit, result);
}

template <Arithmetic op, Sign sign>
static Values calculateWithOverflow(const Call &call) {
  Values flags;
  Values results = call.each(Class::Integer, [&](const Operands &in) {
    auto [result, wrapped] = calculateWrapping(call.out, op, sign, in.a, in.b);
    flags.push_back(call.out.keep(wrapped));
    return result;
  });
  results.insert(results.end(), flags.begin(), flags.end());
  return results;
}

template <Sign sign, unsigned first>
static Value multiply24Bits(Emitter &out, const Operands &in) {
  Value product = out.times(out.resize(out.resize(in.a, 24), 64, sign),
                            out.resize(out.resize(in.b, 24), 64, sign));
  return out.shiftRight(product, constant(first));
}

template <Sign sign>
static Value extractField(Emitter &out, const Operands &in) {
  Value last = constant(in.a.bits - 1);
  Value spare = out.minus(constant(in.a.bits), out.bitAnd(in.c, last));
  Value field = out.shiftRight(in.a, out.bitAnd(in.b, last), sign);
  return out.shiftRight(out.shiftLeft(field, spare), spare, sign);
}

static Value alignBytes(Emitter &out, const Operands &in) {
  return shiftFunnel</*goesLeft=*/false>(
      out, {in.a, in.b, out.shiftLeft(in.c, constant(3))});
}

static Value permuteBytes(Emitter &out, const Operands &in) {
  return out.map(32, in, [](uint32_t high, uint32_t low, uint32_t selectors) {
    uint64_t bytes = uint64_t(high) << 32 | low;
    uint32_t result = 0;
    for (unsigned at = 0; at < 32; at += 8) {
      unsigned chosen = selectors >> at & 255;
      uint32_t byte = chosen < 8    ? bytes >> 8 * chosen
                      : chosen < 12 ? -(bytes >> (16 * chosen - 113) & 1)
                                    : -(chosen != 12);
      result |= (byte & 255) << at;
    }
    return result;
  });
}

/// For `sdot4`, `udot2`, `sudot8` and the like.
static Values takeDotProduct(const Call &call) {
  Emitter &out = call.out;
  bool isMixed = call.name.starts_with("amdgcn.su");
  auto getSign = [&](unsigned index) {
    return Sign(isMixed ? call.getConstant(index) : call.name[7] == 's');
  };
  unsigned bits = 32 / (call.name.back() - '0'),
           last = call.arguments.size() - 1;
  Sign sign = Sign(call.name[7] == 's');
  Value sum =
      out.dotProduct(out.regroup(call[isMixed].values, bits), getSign(0),
                     out.regroup(call[last - 2].values, bits), getSign(2),
                     out.resize(call.get(last - 1), 64, sign));
  return {out.record(call.getConstant(last)
                         ? out.saturate(sum, Sign::Signed, 32, sign)
                         : out.resize(sum, 32),
                     Class::Integer)};
}

void amdgpu::addIntegerIntrinsics(Handlers &handlers) {
  using enum Arithmetic;
  using enum Sign;
  handlers.insert({
      {"smin", lift<applySigned<&Integers::minimum, Signed>>},
      {"smax", lift<applySigned<&Integers::maximum, Signed>>},
      {"umin", lift<applySigned<&Integers::minimum, Unsigned>>},
      {"umax", lift<applySigned<&Integers::maximum, Unsigned>>},
      {"abs", lift<applyUnary<&Integers::magnitude>>},
      {"ctpop", lift<applyUnary<&Integers::countOnes>>},
      {"ctlz", lift<applyUnary<&Integers::countLeadingZeros>>},
      {"cttz", lift<countTrailingZeros>},
      {"bitreverse", lift<applyUnary<&Integers::reverseBits>>},
      {"bswap", lift<swapBytes>},
      {"fshl", lift<shiftFunnel<true>>},
      {"fshr", lift<shiftFunnel<false>>},
      {"scmp", lift<compareThreeWays<Signed>>},
      {"ucmp", lift<compareThreeWays<Unsigned>>},
      {"sadd.sat", lift<calculateSaturating<Add, Signed>>},
      {"uadd.sat", lift<calculateSaturating<Add, Unsigned>>},
      {"ssub.sat", lift<calculateSaturating<Subtract, Signed>>},
      {"usub.sat", lift<calculateSaturating<Subtract, Unsigned>>},
      {"sadd.with.overflow", calculateWithOverflow<Add, Signed>},
      {"uadd.with.overflow", calculateWithOverflow<Add, Unsigned>},
      {"ssub.with.overflow", calculateWithOverflow<Subtract, Signed>},
      {"usub.with.overflow", calculateWithOverflow<Subtract, Unsigned>},
      {"smul.with.overflow", calculateWithOverflow<Multiply, Signed>},
      {"umul.with.overflow", calculateWithOverflow<Multiply, Unsigned>},
      {"amdgcn.mul.i24", lift<multiply24Bits<Signed, 0>>},
      {"amdgcn.mul.u24", lift<multiply24Bits<Unsigned, 0>>},
      {"amdgcn.mulhi.i24", lift<multiply24Bits<Signed, 32>>},
      {"amdgcn.mulhi.u24", lift<multiply24Bits<Unsigned, 32>>},
      {"amdgcn.sbfe", lift<extractField<Signed>>},
      {"amdgcn.ubfe", lift<extractField<Unsigned>>},
      {"amdgcn.alignbyte", lift<alignBytes>},
      {"amdgcn.perm", lift<permuteBytes>},
      {"__ockl_mul_hi_u32", lift<applySigned<&Integers::timesHigh, Unsigned>>},
      {"__ockl_mul_hi_u64", lift<applySigned<&Integers::timesHigh, Unsigned>>},
      {"__ockl_mul_hi_i32", lift<applySigned<&Integers::timesHigh, Signed>>},
      {"__ockl_mul_hi_i64", lift<applySigned<&Integers::timesHigh, Signed>>},
  });
  for (std::string_view name :
       {"amdgcn.sdot2", "amdgcn.sdot4", "amdgcn.sdot8", "amdgcn.udot2",
        "amdgcn.udot4", "amdgcn.udot8", "amdgcn.sudot4", "amdgcn.sudot8"})
    handlers[name] = takeDotProduct;
  handlers["ptrmask"] = [](const Call &call) {
    return call.each(Class::Integer, [&](const Operands &in) {
      return call.out.bitAnd(in.a, in.b);
    });
  };
}

Values amdgpu::emitReduction(const Call &call) {
  Emitter &out = call.out;
  std::string_view op = call.name.substr(14);
  Format format = call.getFormat();
  auto combine = [&](Value a, Value b) {
    if (op == "fadd" || op == "fmul")
      return out.calculateInMode(
          op == "fadd" ? FloatOp::Add : FloatOp::Multiply, format, {a, b});
    if (op == "add" || op == "mul")
      return op == "add" ? out.plus(a, b) : out.times(a, b);
    if (op == "and" || op == "or")
      return op == "and" ? out.bitAnd(a, b) : out.bitOr(a, b);
    if (op == "xor")
      return out.bitXor(a, b);
    // The others have the names of functions of two elements.
    Handler pairwise = findHandler(op.ends_with("mum") ? op.substr(1) : op);
    if (!pairwise)
      out.decline();
    ScalarType type = call[0].type;
    return pairwise({out, op, {{type, {a}}, {type, {b}}}, type, 1}).front();
  };
  std::optional<Value> total;
  for (const Argument &argument : call.arguments)
    for (Value value : argument.values)
      total = total ? out.record(combine(*total, value),
                                 op[0] == 'f' ? Class::Float : Class::Integer)
                    : value;
  return {*total};
}
