//===- Combiner.cpp - What atomics and reductions compute -----------------===//

#include "tilewright/simulator/internal/engine/Combiner.h"

#include <algorithm>
#include <cmath>
#include <cstring>

using namespace tilewright::simulator;
using Op = Combiner::Op;

static uint64_t combineFloats(const Combiner &how, uint64_t old,
                              uint64_t operand) {
  auto flush = [&](double x) {
    return how.flushesSubnormals && std::abs(x) < 0x1p-126
               ? std::copysign(0.0, x)
               : x;
  };
  double a = flush(decodeFloat(how.format, old));
  double b = flush(decodeFloat(how.format, operand));
  bool isLess = a < b || (a == b && std::signbit(a));
  bool wantsLess = how.op == Op::FloatMin || how.op == Op::FloatMinOrNan;
  double result = isLess == wantsLess ? a : b;
  if (how.op == Op::FloatAdd || how.op == Op::FloatSubtract)
    result = how.op == Op::FloatAdd ? a + b : a - b;
  else if (std::isunordered(a, b))
    result = how.op >= Op::FloatMinOrNan ? NAN : std::fmin(a, b);
  return Encoding{how.format}.encode(flush(result));
}

uint64_t Combiner::combine(uint64_t old, uint64_t operand) const {
  unsigned spare = 64 - 8 * bytes;
  bool isSignedLess = int64_t(old << spare) < int64_t(operand << spare);
  switch (op) {
  case Op::Exchange:
    return operand;
  case Op::Add:
    return old + operand;
  case Op::Subtract:
    return old - operand;
  case Op::And:
    return old & operand;
  case Op::Nand:
    return ~(old & operand);
  case Op::Or:
    return old | operand;
  case Op::Xor:
    return old ^ operand;
  case Op::MinSigned:
    return isSignedLess ? old : operand;
  case Op::MaxSigned:
    return isSignedLess ? operand : old;
  case Op::MinUnsigned:
    return std::min(old, operand);
  case Op::MaxUnsigned:
    return std::max(old, operand);
  case Op::Increment:
    return old >= operand ? 0 : old + 1;
  case Op::Decrement:
    return old == 0 || old > operand ? operand : old - 1;
  default:
    return combineFloats(*this, old, operand);
  }
}

void Combiner::update(uint8_t *memory, const uint8_t *operands,
                      unsigned size) const {
  for (unsigned offset = 0; offset + bytes <= size; offset += bytes) {
    uint64_t old = 0, operand = 0;
    std::memcpy(&old, memory + offset, bytes);
    std::memcpy(&operand, operands + offset, bytes);
    uint64_t result = combine(old, operand);
    std::memcpy(memory + offset, &result, bytes);
  }
}
