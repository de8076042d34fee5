//===- HoistDivisors.cpp - Multiply where a loop divides by one number ----===//
//
// The formulas are those of Granlund and Montgomery, "Division by invariant
// integers using multiplication" (1994).
//
//===----------------------------------------------------------------------===//

#include "tilewright/conversion/numerics/Passes.h"
#include "tilewright/conversion/numerics/internal/Expr.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace tilewright::numerics {
#define GEN_PASS_DEF_HOISTDIVISORS
#include "tilewright/conversion/numerics/Passes.h.inc"
} // namespace tilewright::numerics

using namespace mlir;
using namespace tilewright;
using namespace tilewright::numerics;

namespace {
/// What takes the place of a divisor.
class Reciprocal {
public:
  /// The magnitude of `d` must fit in 32 bits. Zero counts as one.
  static Reciprocal get(const Expr &d, bool isSigned);

  Expr divide(const Expr &n, bool isRemainder) const;

  bool isSigned;
  Expr magnitude, multiplier, shift;
  /// If signed, one or minus one. Otherwise the first of two shifts.
  Expr extra;
};
} // namespace

Reciprocal Reciprocal::get(const Expr &d, bool isSigned) {
  unsigned width = d.getWidth();
  Expr magnitude = (isSigned ? d.abs() : d).apply<arith::MaxUIOp>(1);
  Expr wide = magnitude.resize(64);
  Expr bits = wide.like(64) - (wide - 1).apply<math::CountLeadingZerosOp>();

  // The fraction of `2^bits / magnitude`, by long division in base 2^32.
  Expr rest = (wide.like(1) << bits) - wide, fraction = wide.like(0);
  for (unsigned done = 0; done < width; done += 32) {
    Expr digit = (rest << 32).apply<arith::DivUIOp>(wide);
    rest = (rest << 32) - digit * wide;
    fraction = fraction << 32 | digit;
  }
  fraction = fraction.resize(width);
  bits = bits.resize(width);

  Expr first = bits.apply<arith::MinUIOp>(1);
  Expr shift = (bits - first) & 31;
  if (!isSigned)
    return {false, magnitude, fraction + 1, shift, first};
  return {true, magnitude, (fraction >> 1 | first << (width - 1)) + 1, shift,
          d.shiftRightSigned(width - 1) | 1};
}

Expr Reciprocal::divide(const Expr &n, bool isRemainder) const {
  ImplicitLocOpBuilder &builder = n.getBuilder();
  auto getQuotient = [&] {
    if (isSigned) {
      Expr high(
          builder,
          arith::MulSIExtendedOp::create(builder, n, multiplier).getHigh());
      return (high + n).shiftRightSigned(shift) + (n >> (n.getWidth() - 1));
    }
    Expr high(builder,
              arith::MulUIExtendedOp::create(builder, n, multiplier).getHigh());
    return (high + ((n - high) >> extra)) >> shift;
  };
  Expr quotient = getQuotient();
  if (isRemainder)
    return n - quotient * magnitude;
  return isSigned ? quotient * extra : quotient;
}

/// The outermost of the loops directly around `op` that leave `divisor` alone;
/// or null. A branch in between may be one that is rarely taken.
static Operation *findLoop(Operation *op, Value divisor) {
  Operation *outermost = nullptr;
  while (auto loop = dyn_cast<LoopLikeOpInterface>(op->getParentOp())) {
    auto hints =
        loop->getAttrOfType<LLVM::LoopAnnotationAttr>("loop_annotation");
    if (!loop.isDefinedOutsideOfLoop(divisor) || (hints && hints.getLicm()))
      break;
    op = outermost = loop;
  }
  return outermost;
}

static bool fitsWord(Value divisor, bool isSigned) {
  Operation *op = divisor.getDefiningOp();
  bool isWidened =
      divisor.getType().isInteger(64) && op &&
      (isa<arith::ExtUIOp>(op) || (isSigned && isa<arith::ExtSIOp>(op)));
  return (isWidened ? op->getOperand(0) : divisor).getType().isInteger(32);
}

namespace {
struct HoistDivisors : numerics::impl::HoistDivisorsBase<HoistDivisors> {
  void runOnOperation() override {
    DenseMap<std::tuple<Operation *, Value, int>, Reciprocal> known;
    auto expand = [&](Operation *op,
                      ArrayRef<Expr> operands) -> std::optional<Expr> {
      bool isSigned = isa<arith::DivSIOp, arith::RemSIOp>(op);
      if (!isSigned && !isa<arith::DivUIOp, arith::RemUIOp>(op))
        return std::nullopt;
      Value divisor = operands[1];
      Operation *loop = findLoop(op, divisor);
      if (!loop || !fitsWord(divisor, isSigned) ||
          matchPattern(divisor, m_Constant()))
        return std::nullopt;
      std::tuple key(loop, divisor, int{isSigned});
      if (!known.contains(key)) {
        OpBuilder::InsertionGuard guard(operands[1].getBuilder());
        operands[1].getBuilder().setInsertionPoint(loop);
        known.try_emplace(key, Reciprocal::get(operands[1], isSigned));
      }
      return known.at(key).divide(operands[0],
                                  isa<arith::RemSIOp, arith::RemUIOp>(op));
    };
    expandOps(getOperation(), expand);
  }
};
} // namespace
