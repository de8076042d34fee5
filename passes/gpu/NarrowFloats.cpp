//===- NarrowFloats.cpp - Skip float32 where it changes nothing -----------===//

#include "tilewright/passes/gpu/support/DevicePass.h"
#include "tilewright/passes/gpu/support/TileBuilder.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilewright::gpu {

#define GEN_PASS_DEF_NARROWFLOATSPASS
#include "tilewright/passes/gpu/Passes.h.inc"

/// `wide` as a tile of type `narrow`, if it is known to lose nothing so.
static Value getExactly(TileBuilder &b, Value wide, ShapedType narrow) {
  if (auto widened = wide.getDefiningOp<arith::ExtFOp>())
    return widened.getIn().getType() == narrow ? widened.getIn() : Value();
  APFloat number(0.0F);
  bool loses = true;
  if (matchPattern(wide, m_ConstantFloat(&number)))
    number.convert(cast<FloatType>(narrow.getElementType()).getFloatSemantics(),
                   APFloat::rmNearestTiesToEven, &loses);
  return loses ? Value()
               : arith::ConstantOp::create(
                     b, DenseElementsAttr::get(narrow, number));
}

static void narrow(arith::TruncFOp rounding) {
  Operation *op = rounding.getIn().getDefiningOp();
  auto type = dyn_cast<RankedTensorType>(rounding.getType());
  if (!op || !type || !type.getElementType().isFloat(16) || !op->hasOneUse() ||
      rounding.getRoundingmode() || !takesPairs(op) ||
      !getElementTypeOrSelf(op->getResult(0)).isF32())
    return;
  TileBuilder b(op);
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return getExactly(b, operand, type);
  });
  if (llvm::is_contained(operands, Value()))
    return;
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(type);
  // The kernel rounds here, so this must not fuse with what follows.
  if (auto flags = dyn_cast<arith::ArithFastMathInterface>(copy))
    copy->setAttr(flags.getFastMathAttrName(),
                  arith::FastMathFlagsAttr::get(b.getContext(),
                                                arith::FastMathFlags::none));
  rounding.replaceAllUsesWith(copy);
}

namespace {
struct NarrowFloatsPass
    : DevicePass<impl::NarrowFloatsPassBase<NarrowFloatsPass>, Stage::Tile> {
  using DevicePass::DevicePass;

  void run(func::FuncOp kernel, const Device &) final {
    kernel.walk(narrow);
    tile::eraseDeadOps(kernel);
  }
};
} // namespace

} // namespace tilewright::gpu
