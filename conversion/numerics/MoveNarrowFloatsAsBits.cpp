//===- MoveNarrowFloatsAsBits.cpp - Move narrow floats as integers --------===//

#include "tilewright/conversion/numerics/Passes.h"
#include "tilewright/conversion/numerics/internal/Expr.h"

#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Iterators.h"

namespace tilewright::numerics {
#define GEN_PASS_DEF_MOVENARROWFLOATSASBITS
#include "tilewright/conversion/numerics/Passes.h.inc"
} // namespace tilewright::numerics

using namespace mlir;
using namespace tilewright;
using namespace tilewright::numerics;

/// Whether `op` would do the same to integers as wide as its floats.
static bool onlyMovesBits(Operation *op) {
  if (isa<scf::YieldOp, scf::ConditionOp>(op))
    op = op->getParentOp();
  return isa<arith::ConstantOp, arith::SelectOp, ub::PoisonOp, scf::ForOp,
             scf::IfOp, scf::WhileOp, vector::BitCastOp, vector::BroadcastOp,
             vector::DeinterleaveOp, vector::ExtractOp,
             vector::ExtractStridedSliceOp, vector::FromElementsOp,
             vector::InsertOp, vector::InsertStridedSliceOp,
             vector::InterleaveOp, vector::ShapeCastOp, vector::ShuffleOp,
             vector::ToElementsOp, vector::TransposeOp, LLVM::LoadOp,
             LLVM::StoreOp, LLVM::MaskedLoadOp, LLVM::MaskedStoreOp,
             LLVM::masked_gather, LLVM::masked_scatter>(op);
}

static Type getBitsType(Type type) {
  unsigned width = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  return withElement(type, IntegerType::get(type.getContext(), width));
}

static TypedAttr getBitsAttr(TypedAttr attr) {
  Type type = getBitsType(attr.getType());
  if (auto scalar = dyn_cast<FloatAttr>(attr))
    return IntegerAttr::get(type, scalar.getValue().bitcastToAPInt());
  return cast<DenseElementsAttr>(attr).bitcast(getElementTypeOrSelf(type));
}

/// Makes `value` an integer. Its users get a cast back, for now.
static void retype(OpBuilder &builder, Value value) {
  Type type = value.getType();
  if (!isNarrowFloat(type))
    return;
  builder.setInsertionPointAfterValue(value);
  value.setType(getBitsType(type));
  auto back = arith::BitcastOp::create(builder, value.getLoc(), type, value);
  value.replaceAllUsesExcept(back, back);
}

static void retype(OpBuilder &builder, Operation *op) {
  builder.setInsertionPoint(op);
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    if (!isNarrowFloat(value.getType()))
      continue;
    operand.set(arith::BitcastOp::create(builder, op->getLoc(),
                                         getBitsType(value.getType()), value));
  }
  auto constant = dyn_cast<arith::ConstantOp>(op);
  if (constant && isNarrowFloat(constant.getType()))
    constant.setValueAttr(getBitsAttr(constant.getValue()));
  for (Value result : op->getResults())
    retype(builder, result);
  for (Region &region : op->getRegions())
    for (Value argument : region.getArguments())
      retype(builder, argument);
}

/// Removes a cast that is unused, or that leads back to where it began.
static void simplify(arith::BitcastOp cast) {
  Value source = cast.getIn();
  while (source.getType() != cast.getType() &&
         source.getDefiningOp<arith::BitcastOp>())
    source = source.getDefiningOp()->getOperand(0);
  if (source.getType() == cast.getType())
    cast.replaceAllUsesWith(source);
  if (cast.use_empty())
    cast.erase();
}

namespace {
struct MoveNarrowFloatsAsBits
    : numerics::impl::MoveNarrowFloatsAsBitsBase<MoveNarrowFloatsAsBits> {
  void runOnOperation() override {
    SmallVector<Operation *> movers;
    getOperation().walk([&](Operation *op) {
      if ((llvm::any_of(op->getOperandTypes(), isNarrowFloat) ||
           llvm::any_of(op->getResultTypes(), isNarrowFloat)) &&
          onlyMovesBits(op))
        movers.push_back(op);
    });
    OpBuilder builder(&getContext());
    for (Operation *op : movers)
      retype(builder, op);
    getOperation().walk<WalkOrder::PostOrder, ReverseIterator>(simplify);
  }
};
} // namespace
