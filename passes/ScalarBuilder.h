//===- ScalarBuilder.h - Terse, folding integer arithmetic ------*- C++ -*-===//

#ifndef TILEWRIGHT_PASSES_SCALARBUILDER_H
#define TILEWRIGHT_PASSES_SCALARBUILDER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

#include <concepts>

namespace tilewright::tile {

/// Builds the arithmetic of addresses, bounds and run-time tests. It folds as
/// it goes, so a caller can ask whether a result came out constant.
class ScalarBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;
  using Predicate = mlir::arith::CmpIPredicate;

  /// An operand: a value, or a constant that takes the other operand's type.
  struct Operand {
    template <std::derived_from<Value> T>
    Operand(T value) : value(value) {}
    Operand(int64_t constant) : constant(constant) {}
    Value value;
    int64_t constant = 0;
  };

  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// Inserts before `op`, with its location.
  explicit ScalarBuilder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  /// An integer, or a vector or tile of them, wrapped to `type`'s width.
  Value constant(mlir::Type type, int64_t value);
  Value i64(int64_t value) { return constant(getI64Type(), value); }
  Value i64(mlir::OpFoldResult value);
  Value boolean(bool value) { return constant(getI1Type(), value); }
  /// Zero, or the null pointer.
  Value zero(mlir::Type type);

  Value add(Value a, Operand b) { return binary<mlir::arith::AddIOp>(a, b); }
  Value sub(Value a, Operand b) { return binary<mlir::arith::SubIOp>(a, b); }
  Value mul(Value a, Operand b) { return binary<mlir::arith::MulIOp>(a, b); }
  Value div(Value a, Operand b) { return binary<mlir::arith::DivSIOp>(a, b); }
  Value rem(Value a, Operand b) { return binary<mlir::arith::RemSIOp>(a, b); }
  Value min(Value a, Operand b) { return binary<mlir::arith::MinSIOp>(a, b); }
  Value max(Value a, Operand b) { return binary<mlir::arith::MaxSIOp>(a, b); }
  Value clamp(Value a, Operand low, Operand high) {
    return min(max(a, low), high);
  }
  /// Rounds to a multiple of `power`, which is a power of two.
  Value alignDown(Value a, int64_t power) {
    return binary<mlir::arith::AndIOp>(a, -power);
  }
  Value alignUp(Value a, int64_t power) {
    return alignDown(add(a, power - 1), power);
  }

  Value compare(Predicate predicate, Value a, Operand b) {
    return createOrFold<mlir::arith::CmpIOp>(predicate, a, like(a, b));
  }
  Value eq(Value a, Operand b) { return compare(Predicate::eq, a, b); }
  Value lt(Value a, Operand b) { return compare(Predicate::slt, a, b); }
  Value le(Value a, Operand b) { return compare(Predicate::sle, a, b); }
  Value gt(Value a, Operand b) { return compare(Predicate::sgt, a, b); }
  Value ge(Value a, Operand b) { return compare(Predicate::sge, a, b); }

  /// Conjunction, in which null stands for true.
  Value both(Value a, Value b);
  Value either(Value a, Value b) { return binary<mlir::arith::OrIOp>(a, b); }
  Value negate(Value a) { return binary<mlir::arith::XOrIOp>(a, 1); }
  Value select(Value condition, Value a, Operand b) {
    return createOrFold<mlir::arith::SelectOp>(condition, a, like(a, b));
  }

  /// Sign-extends or truncates the elements of `a` to `element`.
  Value resize(Value a, mlir::Type element);
  Value toI64(Value a) { return resize(a, getI64Type()); }

  /// `pointer` advanced by `offset` elements.
  Value advance(Value pointer, Value offset);
  /// The same address as a pointer to `pointee`.
  Value pointTo(Value pointer, mlir::Type pointee);

  /// A tile of `shape` filled with `scalar`.
  Value splat(Value scalar, llvm::ArrayRef<int64_t> shape);
  Value reshape(Value tile, llvm::ArrayRef<int64_t> shape);
  /// The least and the greatest element of a one-axis tile of integers.
  std::pair<Value, Value> getExtremes(Value tile);

  using Values = llvm::SmallVector<Value>;

  /// An `scf.for`, or just its body if it is known to run once.
  Values loop(Value begin, Value end, int64_t step, mlir::ValueRange initial,
              llvm::function_ref<Values(Value, mlir::ValueRange)> body);
  void loop(Value begin, Value end, int64_t step,
            llvm::function_ref<void(Value)> body);
  /// An `scf.if`, or just one branch if the condition is known.
  Values branch(Value condition, llvm::function_ref<Values()> ifTrue,
                llvm::function_ref<Values()> ifFalse);
  void when(Value condition, llvm::function_ref<void()> body);

  static bool isTrue(Value condition);
  static bool isFalse(Value condition);

private:
  Value like(Value a, Operand b) {
    return b.value ? b.value : constant(a.getType(), b.constant);
  }

  template <typename OpT>
  Value binary(Value a, Operand b) {
    return createOrFold<OpT>(a, like(a, b));
  }
};

/// Moves the effect-free ops that compute `value` up to before `op`. Returns
/// whether `value` is then available there.
bool hoistBefore(mlir::Value value, mlir::Operation *op);

/// Erases the ops under `root` that nothing needs.
void eraseDeadOps(mlir::Operation *root);

} // namespace tilewright::tile

#endif // TILEWRIGHT_PASSES_SCALARBUILDER_H
