//===- ExpandDivision.cpp - Divide integer vectors in floating point ------===//

#include "tilewright/conversion/numerics/Passes.h"
#include "tilewright/conversion/numerics/internal/Expr.h"

#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace tilewright::numerics {
#define GEN_PASS_DEF_EXPANDDIVISION
#include "tilewright/conversion/numerics/Passes.h.inc"
} // namespace tilewright::numerics

using namespace mlir;
using namespace tilewright;
using namespace tilewright::numerics;

/// `x` in the shape of `like`.
static Expr spread(const Expr &x, const Expr &like) {
  Type type = withElement(like.getType(), x.getElement());
  return type == x.getType() ? x : x.emit<vector::BroadcastOp>(type, x);
}

static Expr toFloat(const Expr &x, Type element, bool isSigned) {
  if (x.getWidth() < 32)
    return x.resize(32, isSigned).convert<arith::SIToFPOp>(element);
  return isSigned ? x.convert<arith::SIToFPOp>(element)
                  : x.convert<arith::UIToFPOp>(element);
}

/// Up to 32 bits, a float has some to spare. A quotient that is no integer lies
/// further below the next one than any error here reaches, so it is enough that
/// exact quotients are not underestimated.
static Expr divideShort(const Expr &n, const Expr &d, bool isSigned) {
  ImplicitLocOpBuilder &builder = n.getBuilder();
  bool fitsF32 = n.getWidth() <= 16;
  Type element = fitsF32 ? builder.getF32Type() : builder.getF64Type();
  Expr top = toFloat(n, element, isSigned);
  Expr bottom = toFloat(d, element, isSigned);
  Expr aboveOne = bottom.like(fitsF32 ? 1 + 0x1p-20 : 1 + 0x1p-48);
  Expr quotient = d.getType() == n.getType()
                      ? top / bottom
                      : top * spread(aboveOne / bottom, n);
  if (fitsF32)
    return quotient.convert<arith::FPToSIOp>(builder.getI32Type())
        .resize(n.getWidth());
  if (!isSigned)
    return quotient.convert<arith::FPToUIOp>(n.getElement());
  return select(spread(equal(d, -1), n), -n,
                quotient.convert<arith::FPToSIOp>(n.getElement()));
}

/// Unsigned, 64 bits. Each estimate errs low, by at most one part in 2^49. The
/// second divides what the first left over, and is short by at most one.
static Expr divideLong(const Expr &n, const Expr &d) {
  Type f64 = n.getBuilder().getF64Type();
  Expr bottom = toFloat(d, f64, /*isSigned=*/false);
  Expr reciprocal = spread(bottom.like(1 - 0x1p-50) / bottom, n);
  Expr divisor = spread(d, n);
  auto estimate = [&](const Expr &x) {
    return (toFloat(x, f64, /*isSigned=*/false) * reciprocal)
        .convert<arith::FPToUIOp>(n.getElement());
  };
  Expr quotient = estimate(n);
  quotient = quotient + estimate(n - quotient * divisor);
  return quotient + (n - quotient * divisor)
                        .compare(arith::CmpIPredicate::uge, divisor)
                        .resize(64);
}

/// `d` is a vector or a scalar, and not zero.
static Expr divide(const Expr &n, const Expr &d, bool isSigned) {
  if (n.getWidth() <= 32)
    return divideShort(n, d, isSigned);
  if (!isSigned)
    return divideLong(n, d);
  Expr magnitude = divideLong(n.abs(), d.abs());
  return select((n ^ spread(d, n)) < 0, -magnitude, magnitude);
}

static std::optional<Expr> expand(Operation *op, ArrayRef<Expr> operands) {
  if (!isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op))
    return std::nullopt;
  Expr n = operands[0], d = operands[1];
  if (!isa<VectorType>(n.getType()) || n.getElement().isIndex() ||
      n.getWidth() > 64 || matchPattern(Value(d), m_Constant()))
    return std::nullopt;
  auto broadcast = Value(d).getDefiningOp<vector::BroadcastOp>();
  if (broadcast && !isa<VectorType>(broadcast.getSourceType()))
    d = Expr(d.getBuilder(), broadcast.getSource());
  d = d.apply<arith::MaxUIOp>(1);
  Expr quotient = divide(n, d, isa<arith::DivSIOp, arith::RemSIOp>(op));
  return isa<arith::DivSIOp, arith::DivUIOp>(op) ? quotient
                                                 : n - quotient * spread(d, n);
}

namespace {
struct ExpandDivision : numerics::impl::ExpandDivisionBase<ExpandDivision> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
    expandOps(getOperation(), expand);
  }
};
} // namespace
