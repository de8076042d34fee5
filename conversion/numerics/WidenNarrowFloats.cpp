//===- WidenNarrowFloats.cpp - Compute narrow floats in f32 ---------------===//

#include "tilewright/conversion/numerics/Passes.h"
#include "tilewright/conversion/numerics/internal/Expr.h"
#include "tilewright/conversion/numerics/internal/Machine.h"
#include "tilewright/dialects/tile/TileOps.h"

namespace tilewright::numerics {
#define GEN_PASS_DEF_WIDENNARROWFLOATS
#include "tilewright/conversion/numerics/Passes.h.inc"
} // namespace tilewright::numerics

using namespace mlir;
using namespace tilewright;
using namespace tilewright::numerics;

/// Whether `op` depends on the values of its floats, and is no conversion
/// between float types or from integers.
static bool computes(Operation *op) {
  if (isa<arith::SelectOp, arith::BitcastOp, arith::ExtFOp, arith::TruncFOp>(
          op))
    return false;
  return isa_and_present<arith::ArithDialect, math::MathDialect>(
             op->getDialect()) ||
         isa<vector::FMAOp, vector::ReductionOp, tile::LibmOp>(op);
}

/// Changes only the sign bit of a 16-bit float, if that is all `op` does.
static std::optional<Expr> changeSign(Operation *op, const Expr &x) {
  if (!isa<arith::NegFOp, math::AbsFOp>(op) || x.getWidth() != 16)
    return std::nullopt;
  Expr bits = isa<arith::NegFOp>(op) ? x.bits() ^ 0x8000 : x.bits() & 0x7fff;
  return bits.asFloat(x.getElement());
}

static std::optional<Expr> widen(Operation *op, ArrayRef<Expr> operands) {
  if (!computes(op) || llvm::none_of(op->getOperandTypes(), isNarrowFloat))
    return std::nullopt;
  if (std::optional<Expr> result = changeSign(op, operands.front()))
    return result;
  // LLVM narrows the others again, where the target has them.
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(op) &&
      operands.front().getWidth() == 16 &&
      Machine(TargetAttr::lookup(op)).nvptx)
    return std::nullopt;

  ImplicitLocOpBuilder &builder = operands.front().getBuilder();
  auto wideOperands = llvm::map_to_vector(operands, [](const Expr &x) -> Value {
    return isNarrowFloat(x.getType()) ? x.resizeFloat(32) : x;
  });
  Operation *wide = builder.clone(*op);
  wide->setOperands(wideOperands);
  Value result = wide->getResult(0);
  Type type = result.getType();
  if (isNarrowFloat(type))
    result.setType(withElement(type, builder.getF32Type()));
  return Expr(builder, result)
      .convert<arith::TruncFOp>(getElementTypeOrSelf(type));
}

namespace {
struct WidenNarrowFloats
    : numerics::impl::WidenNarrowFloatsBase<WidenNarrowFloats> {
  void runOnOperation() override { expandOps(getOperation(), widen); }
};
} // namespace
