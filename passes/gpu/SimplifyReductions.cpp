//===- SimplifyReductions.cpp - Fewer and cheaper steps between threads ---===//

#include "tilewright/analysis/Combiners.h"
#include "tilewright/passes/gpu/support/DevicePass.h"
#include "tilewright/passes/gpu/support/TileBuilder.h"

using namespace mlir;

namespace tilewright::gpu {

#define GEN_PASS_DEF_SIMPLIFYREDUCTIONSPASS
#include "tilewright/passes/gpu/Passes.h.inc"

/// Has `outer` reduce two neighbouring axes as one, in place of the reduction
/// that feeds it.
static void mergeWithInner(tile::ReduceOp outer) {
  auto inner = outer.getOperand(0).getDefiningOp<tile::ReduceOp>();
  if (!inner || inner->getBlock() != outer->getBlock() ||
      !llvm::equal(outer.getOperands(), inner.getResults()) ||
      !llvm::all_of(inner.getResults(), std::mem_fn(&Value::hasOneUse)) ||
      (inner.getAxis() != outer.getAxis() &&
       inner.getAxis() != outer.getAxis() + 1) ||
      !OperationEquivalence::isRegionEquivalentTo(
          &inner.getRegion(), &outer.getRegion(),
          OperationEquivalence::IgnoreLocations))
    return;
  auto shape = llvm::to_vector(getShape(inner.getOperand(0)));
  // Otherwise the reshape would move elements.
  if (!llvm::isPowerOf2_64(shape[outer.getAxis() + 1]) ||
      !llvm::isPowerOf2_64(shape[outer.getAxis()]))
    return;
  shape[outer.getAxis()] *= shape[outer.getAxis() + 1];
  shape.erase(shape.begin() + outer.getAxis() + 1);
  TileBuilder b(outer);
  outer->setOperands(llvm::map_to_vector(
      inner.getOperands(), [&](Value tile) { return b.reshape(tile, shape); }));
}

static Value reduce(TileBuilder &b, Value tile, tile::ReduceOp like,
                    arith::AtomicRMWKind kind) {
  Type element = getElementTypeOrSelf(tile), type = like.getResult(0).getType();
  auto shaped = dyn_cast<RankedTensorType>(type);
  auto op = tile::ReduceOp::create(b, shaped ? shaped.clone(element) : element,
                                   tile, like.getAxis());
  OpBuilder::InsertionGuard guard(b);
  Block *body = b.createBlock(&op.getRegion(), {}, {element, element},
                              {b.getLoc(), b.getLoc()});
  tile::YieldOp::create(b, arith::getReductionOp(kind, b, b.getLoc(),
                                                 body->getArgument(0),
                                                 body->getArgument(1)));
  return op.getResult(0);
}

/// Finds the best value, and then the least index that has it. Each step of
/// those takes one instruction, where a step on pairs takes a dozen.
static void splitSearch(tile::ReduceOp op) {
  using enum arith::AtomicRMWKind;
  std::optional<arith::AtomicRMWKind> kind = tile::getSearchKind(op);
  Value values = op.getOperand(0);
  if (!kind || getElementTypeOrSelf(values).isFloat(8))
    return;
  TileBuilder b(op);
  Value best = reduce(b, values, op, *kind), indices = op.getOperand(1);
  auto thin = llvm::to_vector(getShape(values));
  thin[op.getAxis()] = 1;
  Value wanted = isTile(best) ? b.createOrFold<tile::BroadcastOp>(
                                    values.getType(), b.reshape(best, thin))
                              : b.splat(best, getShape(values));
  Value isBest;
  if (getElementTypeOrSelf(values).isInteger()) {
    isBest = b.eq(values, wanted);
  } else {
    using Predicate = arith::CmpFPredicate;
    // If NaN loses, it is the best only where there is nothing else.
    Value tested = *kind == maxnumf || *kind == minnumf ? wanted : values;
    isBest = b.either(arith::CmpFOp::create(b, Predicate::OEQ, values, wanted),
                      arith::CmpFOp::create(b, Predicate::UNO, tested, tested));
  }
  int64_t last =
      llvm::maxIntN(getElementTypeOrSelf(indices).getIntOrFloatBitWidth());
  op->replaceAllUsesWith(
      ValueRange{best, reduce(b, b.select(isBest, indices, last), op, mins)});
}

namespace {
struct SimplifyReductionsPass
    : DevicePass<impl::SimplifyReductionsPassBase<SimplifyReductionsPass>,
                 Stage::Tile> {
  using DevicePass::DevicePass;

  void run(func::FuncOp kernel, const Device &) final {
    kernel.walk(mergeWithInner);
    tile::eraseDeadOps(kernel);
    kernel.walk(splitSearch);
    tile::eraseDeadOps(kernel);
  }
};
} // namespace

} // namespace tilewright::gpu
