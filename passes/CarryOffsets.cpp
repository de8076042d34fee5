//===- CarryOffsets.cpp - Carry a scalar in place of a shifted tile -------===//

#include "tilewright/passes/Passes.h"
#include "tilewright/passes/ScalarBuilder.h"

namespace tilewright::tile {
#define GEN_PASS_DEF_CARRYOFFSETSPASS
#include "tilewright/passes/Passes.h.inc"
} // namespace tilewright::tile

using namespace mlir;
using namespace tilewright;
using namespace tilewright::tile;

namespace {
/// A uniform amount that an iteration adds or subtracts.
struct Step {
  OpFoldResult amount;
  bool subtracts;
};
} // namespace

/// The steps that lead from `carried` to `next`, if they are all uniform.
static std::optional<SmallVector<Step>> findSteps(Value carried, Value next) {
  SmallVector<Step> steps;
  while (next != carried) {
    Operation *op = next.getDefiningOp();
    if (!isa_and_present<AddPtrOp, arith::AddIOp, arith::SubIOp>(op))
      return std::nullopt;
    Value amount = op->getOperand(1);
    next = op->getOperand(0);
    if (isa<arith::AddIOp>(op) && !getSplatElement(amount))
      std::swap(amount, next);
    steps.push_back({getSplatElement(amount), isa<arith::SubIOp>(op)});
    if (!steps.back().amount)
      return std::nullopt;
  }
  return steps;
}

/// Replaces the tile that `loop` carries at `index`, if it only shifts.
static void carryOffset(scf::ForOp loop, unsigned index) {
  BlockArgument carried = loop.getRegionIterArg(index);
  auto type = dyn_cast<RankedTensorType>(carried.getType());
  if (!isTileType(carried.getType()) || isa<FloatType>(type.getElementType()))
    return;
  OpOperand &next = *loop.getTiedLoopYieldedValue(carried);
  std::optional<SmallVector<Step>> steps = findSteps(carried, next.get());
  if (!steps)
    return;

  ScalarBuilder b(loop);
  bool isPointer = isa<PointerType>(type.getElementType());
  Type offsetType = isPointer ? b.getI64Type() : type.getElementType();
  OpOperand &init = *loop.getTiedLoopInit(carried);
  Value start = init.get();
  init.set(b.zero(offsetType));

  auto rebuildTile = [&](Value offset) {
    auto uses = llvm::to_vector(llvm::make_pointer_range(offset.getUses()));
    offset.setType(offsetType);
    b.setInsertionPointAfterValue(offset);
    Value shift = b.splat(offset, type.getShape());
    Value tile = isPointer ? b.advance(start, shift) : b.add(start, shift);
    for (OpOperand *use : uses)
      use->set(tile);
  };
  rebuildTile(carried);
  rebuildTile(loop.getResult(index));

  b.setInsertionPoint(next.getOwner());
  Value offset = carried;
  for (const Step &step : *steps) {
    Value amount = dyn_cast<Value>(step.amount);
    if (!amount)
      amount = arith::ConstantOp::create(
          b, cast<TypedAttr>(cast<Attribute>(step.amount)));
    amount = b.resize(amount, offsetType);
    offset = step.subtracts ? b.sub(offset, amount) : b.add(offset, amount);
  }
  next.set(offset);
}

namespace {
struct CarryOffsetsPass : tile::impl::CarryOffsetsPassBase<CarryOffsetsPass> {
  void runOnOperation() override {
    // Inner loops come first, and then count as one uniform step of the outer.
    getOperation().walk([](scf::ForOp loop) {
      for (unsigned index : llvm::seq(loop.getNumResults()))
        carryOffset(loop, index);
    });
    eraseDeadOps(getOperation());
  }
};
} // namespace
