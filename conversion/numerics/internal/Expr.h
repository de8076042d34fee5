//===- Expr.h - Formulas that emit IR ---------------------------*- C++ -*-===//
//
// Lets an expansion read as the formula that it computes: `(x >> 16) & 1` emits
// two ops and their constants. The same code serves scalars and vectors.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_CONVERSION_NUMERICS_INTERNAL_EXPR_H
#define TILEWRIGHT_CONVERSION_NUMERICS_INTERNAL_EXPR_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

#include <concepts>
#include <optional>
#include <variant>

namespace tilewright::numerics {

/// Whether `type` is, or holds, floats of fewer than 32 bits.
bool isNarrowFloat(mlir::Type type);

/// `element` in the shape of `type`.
mlir::Type withElement(mlir::Type type, mlir::Type element);

class Operand;

/// A value, and the builder that emits what is computed from it. Integers are
/// signed unless a name says otherwise, and comparisons with NaN are false.
class Expr {
public:
  Expr(mlir::ImplicitLocOpBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}

  operator mlir::Value() const { return value; }
  mlir::ImplicitLocOpBuilder &getBuilder() const { return *builder; }
  mlir::Type getType() const { return value.getType(); }
  mlir::Type getElement() const { return getElementTypeOrSelf(value); }
  unsigned getWidth() const { return getElement().getIntOrFloatBitWidth(); }
  /// One for a scalar.
  int64_t getLanes() const;

  /// Emits any op that has one result.
  template <typename Op, typename... Args>
  Expr emit(Args &&...args) const {
    return {*builder, Op::create(*builder, std::forward<Args>(args)...)};
  }
  /// Emits `Op` on this value, and on others of its type.
  template <typename Op, typename... Others>
  Expr apply(const Others &...others) const {
    return emit<Op>(value, like(others).value...);
  }
  /// Emits the cast `Op` to another element type.
  template <typename Op>
  Expr convert(mlir::Type element) const {
    if (element == getElement())
      return *this;
    return emit<Op>(withElement(getType(), element), value);
  }
  /// `operand` itself, or for a number a constant of this value's type.
  Expr like(const Operand &operand) const;

  /// The bits of a float, as an integer.
  Expr bits() const;
  /// The float of type `element` that has these bits.
  Expr asFloat(mlir::Type element) const;
  Expr asF32() const { return asFloat(builder->getF32Type()); }
  /// Extends or truncates an integer.
  Expr resize(unsigned width, bool isSigned = false) const;
  /// Extends a float, or rounds it to nearest.
  Expr resizeFloat(unsigned width) const;

  Expr abs() const;
  Expr isNaN() const;
  Expr shiftRightSigned(const Operand &amount) const;
  Expr compare(mlir::arith::CmpIPredicate predicate, const Operand &rhs) const;
  Expr compare(mlir::arith::CmpFPredicate predicate, const Operand &rhs) const;
  /// Clamps a float with one instruction on x86. NaN stays NaN.
  Expr atMost(const Operand &limit) const;
  Expr atLeast(const Operand &limit) const;

private:
  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;
};

/// An expression, or a number that takes its type from a neighbour.
class Operand : public std::variant<Expr, int64_t, double> {
public:
  Operand(const Expr &expr) : variant(expr) {}
  Operand(std::integral auto number) : variant(static_cast<int64_t>(number)) {}
  Operand(double number) : variant(number) {}
};

Expr operator-(const Expr &x);
Expr operator+(const Expr &lhs, const Operand &rhs);
Expr operator-(const Expr &lhs, const Operand &rhs);
Expr operator*(const Expr &lhs, const Operand &rhs);
/// For floats only.
Expr operator/(const Expr &lhs, const Operand &rhs);
Expr operator&(const Expr &lhs, const Operand &rhs);
Expr operator|(const Expr &lhs, const Operand &rhs);
Expr operator^(const Expr &lhs, const Operand &rhs);
Expr operator<<(const Expr &lhs, const Operand &rhs);
/// Shifts zeros in.
Expr operator>>(const Expr &lhs, const Operand &rhs);
Expr operator<(const Expr &lhs, const Operand &rhs);
Expr operator>(const Expr &lhs, const Operand &rhs);
Expr equal(const Expr &lhs, const Operand &rhs);
Expr unequal(const Expr &lhs, const Operand &rhs);

/// One of the choices must be an expression.
Expr select(const Expr &condition, const Operand &yes, const Operand &no);

/// Replaces ops under `root` by what `expand` makes of them and their operands;
/// it returns nothing to keep an op. Only ops with one result are offered, and
/// new ops are not.
void expandOps(mlir::Operation *root,
               llvm::function_ref<std::optional<Expr>(
                   mlir::Operation *, llvm::ArrayRef<Expr> operands)>
                   expand);

} // namespace tilewright::numerics

#endif // TILEWRIGHT_CONVERSION_NUMERICS_INTERNAL_EXPR_H
