//===- Floats.h - Floating-point arithmetic ---------------------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_FLOATS_H
#define TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_FLOATS_H

#include "tilewright/simulator/internal/engine/Formats.h"
#include "tilewright/simulator/internal/engine/Integers.h"

namespace tilewright::simulator {

enum class FloatOp : uint8_t {
  Add,
  Subtract,
  Multiply,
  MultiplyAdd,
  Divide,
  SquareRoot,
  /// These two pass over a NaN, and take -0 to be less than +0.
  Minimum,
  Maximum,
};

/// Kinds of number, of either sign. The bits are those of `llvm.is.fpclass`.
enum FloatClass : uint16_t {
  Nans = 0x003,
  Infinities = 0x204,
  Normals = 0x108,
  Subnormals = 0x090,
  Zeros = 0x060,
};

using MathFunction = double (*)(double, double);

/// Emits arithmetic on F64, F32, F16 and BF16, rounded once, and conversions
/// between all formats.
class Floats : public Integers {
public:
  using Integers::Integers;

  Value calculate(FloatOp op, Format format, const Operands &operands,
                  Rounding rounding = Rounding::NearestEven);
  /// Evaluates `function` in double precision.
  Value evaluate(MathFunction function, Format format, Value a, Value b = {});
  Value compareFloats(unsigned relation, Format format, Value a, Value b);
  /// `result`, or NaN where `a` or `b` is one.
  Value propagateNan(Format format, Value result, Value a, Value b);

  Value flipSign(Value a);
  Value clearSign(Value a);
  Value copySign(Value a, Value signSource);
  /// Turns subnormal numbers into zeros of the same sign.
  Value flush(Format format, Value a);
  /// Turns negative numbers into 0. NaN stays.
  Value rectify(Format format, Value a);
  /// Whether `a` is of one of the `FloatClass`es in `classes`.
  Value isInClass(Format format, Value a, Value classes);
  /// Clamps to [0, 1]. NaN becomes 0.
  Value clampToUnit(Format format, Value a);

  Value convert(Value a, Format from, Encoding to);
  Value roundToIntegral(Value a, Format format, Rounding rounding);
  Value fromInteger(Value a, Sign sign, Encoding to);
  /// Saturates. NaN becomes 0.
  Value toInteger(Value a, Format from, unsigned bits, Sign sign,
                  Rounding rounding);

  static Value getFloat(Format format, double value) {
    return constant(Encoding{format}.encode(value), getBits(format));
  }

private:
  template <typename T>
  Value calculateAs(FloatOp op, const Operands &operands, Rounding rounding);
  /// Exact, into F32 or F64.
  Value widen(Value a, Format from, Format to);
  /// The bits of an F32 NaN that an operation makes up.
  uint32_t getNan();
};

} // namespace tilewright::simulator

#endif // TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_FLOATS_H
