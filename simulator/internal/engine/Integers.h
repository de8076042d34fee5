//===- Integers.h - Integer arithmetic of any width -------------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_INTEGERS_H
#define TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_INTEGERS_H

#include "tilewright/simulator/internal/engine/Builder.h"

namespace tilewright::simulator {

enum class Sign : bool { Unsigned, Signed };

/// The outcomes of a comparison for which it holds. The numbers are those of
/// LLVM's `fcmp` predicates.
enum Relation : uint8_t {
  Equal = 1,
  Greater = 2,
  Less = 4,
  Unordered = 8,
};

/// Emits arithmetic. A result is as wide as the first operand unless said.
class Integers : public Builder {
public:
  using Builder::Builder;

  Value resize(Value a, unsigned bits, Sign sign = Sign::Unsigned);
  /// The `bits` of `a` from `first` up.
  Value extract(Value a, unsigned first, unsigned bits);
  /// `parts` side by side, the first lowest.
  Value concatenate(std::span<const Value> parts);
  /// Cuts the bits of `parts` into pieces of another size.
  Values regroup(std::span<const Value> parts, unsigned bits);

  Value plus(Value a, Value b);
  Value minus(Value a, Value b);
  Value times(Value a, Value b);
  Value timesHigh(Value a, Value b, Sign sign);
  /// Twice as wide as the operands.
  Value timesWide(Value a, Value b, Sign sign);
  /// Dividing by zero gives all ones, and leaves the dividend as remainder.
  Value divide(Value a, Value b, Sign sign);
  Value remainder(Value a, Value b, Sign sign);
  Value minimum(Value a, Value b, Sign sign);
  Value maximum(Value a, Value b, Sign sign);
  Value negate(Value a) { return minus(constant(0, a.bits), a); }
  Value magnitude(Value a) { return maximum(a, negate(a), Sign::Signed); }
  /// The nearest value to `a` that fits in `bits`.
  Value saturate(Value a, Sign from, unsigned bits, Sign to);

  Value bitAnd(Value a, Value b);
  Value bitOr(Value a, Value b);
  Value bitXor(Value a, Value b);
  Value bitNot(Value a) { return bitXor(a, constant(~0ULL, a.bits)); }
  /// Shifting by the width or more leaves only zeros, or the sign.
  Value shiftLeft(Value a, Value amount);
  Value shiftRight(Value a, Value amount, Sign sign = Sign::Unsigned);
  Value countOnes(Value a);
  Value countLeadingZeros(Value a);
  Value reverseBits(Value a);

  /// `relation` is a union of `Relation`s.
  Value compare(unsigned relation, Value a, Value b,
                Sign sign = Sign::Unsigned);
  Value isNonzero(Value a) {
    return compare(Less | Greater, a, constant(0, a.bits));
  }
  Value select(Value condition, Value a, Value b);

  /// `sum` plus the products of corresponding fields, 32 bits wide throughout.
  Value dotProduct(std::span<const Value> a, Sign aSign,
                   std::span<const Value> b, Sign bSign, Value sum);

private:
  /// Calls the 32-bit or the 64-bit instance of a generic lambda, which sees
  /// its operands extended according to `sign`.
  template <Sign sign, typename Function>
  Value apply(unsigned bits, Value a, Value b, Function);
  template <typename Function>
  Value apply(Sign sign, unsigned bits, Value a, Value b, Function function);
  /// Clears what an operation has left above `bits`.
  Value trim(Value a, unsigned bits);
};

} // namespace tilewright::simulator

#endif // TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_INTEGERS_H
