//===- GuardIntegers.cpp - Keep integers from traps and poison ------------===//

#include "tilewright/conversion/numerics/Passes.h"
#include "tilewright/conversion/numerics/internal/Expr.h"
#include "tilewright/dialects/tilewright/TilewrightDialect.h"

#include "mlir/IR/Matchers.h"

namespace tilewright::numerics {
#define GEN_PASS_DEF_GUARDINTEGERS
#include "tilewright/conversion/numerics/Passes.h.inc"
} // namespace tilewright::numerics

using namespace mlir;
using namespace tilewright;
using namespace tilewright::numerics;

/// Whether `x` is a constant, all of whose elements pass `test`.
static bool isConstantWhere(Value x, function_ref<bool(const APInt &)> test) {
  APInt scalar;
  if (matchPattern(x, m_ConstantInt(&scalar)))
    return test(scalar);
  DenseIntElementsAttr elements;
  return matchPattern(x, m_Constant(&elements)) && llvm::all_of(elements, test);
}

/// The test looks only at the divisor, so divisions by one number share it, and
/// on a GPU its reciprocal too.
static std::optional<Expr> guardDivisor(Operation *op, const Expr &d) {
  bool isSigned = isa<arith::DivSIOp, arith::RemSIOp>(op);
  if (isConstantWhere(d, [&](const APInt &value) {
        return !value.isZero() && !(isSigned && value.isAllOnes());
      }))
    return std::nullopt;
  Expr traps = (d + isSigned).compare(arith::CmpIPredicate::ule, isSigned);
  op->setOperand(1, select(traps, 1, d));
  if (!isa<arith::DivSIOp>(op))
    return std::nullopt;
  Expr quotient(d.getBuilder(), d.getBuilder().clone(*op)->getResult(0));
  return quotient * select(equal(d, -1), -1, d.like(1));
}

/// These forms are single instructions with AVX2, and match what GPUs give.
static std::optional<Expr> guardShift(Operation *op, const Expr &x,
                                      const Expr &amount) {
  unsigned width = x.getWidth();
  if (isConstantWhere(amount,
                      [&](const APInt &value) { return value.ult(width); }))
    return std::nullopt;
  if (isa<arith::ShRSIOp>(op))
    return x.shiftRightSigned(amount.apply<arith::MinUIOp>(width - 1));
  return select(amount.compare(arith::CmpIPredicate::ult, width),
                isa<arith::ShLIOp>(op) ? x << amount : x >> amount, 0);
}

static std::optional<Expr> guard(Operation *op, ArrayRef<Expr> operands) {
  const Expr &x = operands.front();
  if (x.getElement().isIndex())
    return std::nullopt;
  if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
    return guardShift(op, x, operands[1]);
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return x.emit<LLVM::FreezeOp>(x.getBuilder().clone(*op)->getResult(0));
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op))
    return guardDivisor(op, operands[1]);
  return std::nullopt;
}

bool numerics::needsIntegerGuard(Operation *op) {
  if (!isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp, arith::DivSIOp,
           arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op) ||
      op->getParentOfType<FunctionOpInterface>()->hasAttr(
          guardsIntegersAttrName))
    return false;
  bool isShift = isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op);
  return !isConstantWhere(op->getOperand(1), [&](const APInt &value) {
    return isShift ? value.ult(value.getBitWidth())
                   : value.isStrictlyPositive();
  });
}

namespace {
struct GuardIntegers : numerics::impl::GuardIntegersBase<GuardIntegers> {
  void runOnOperation() override {
    expandOps(getOperation(), guard);
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      if (!function.isExternal())
        function->setAttr(guardsIntegersAttrName, UnitAttr::get(&getContext()));
  }
};
} // namespace
