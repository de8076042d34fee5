//===- GuardSigns.cpp - One test of signs for a whole kernel --------------===//

#include "tilewright/passes/gpu/support/DevicePass.h"
#include "tilewright/passes/gpu/support/Signs.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace tilewright::gpu {

#define GEN_PASS_DEF_GUARDSIGNSPASS
#include "tilewright/passes/gpu/Passes.h.inc"

/// A longer kernel takes too long to compile twice.
constexpr size_t maxOps = 1000;

/// Computes `value` again where `b` stands, if that takes nothing but
/// arithmetic on the kernel's arguments. Otherwise gives null.
static Value recompute(TileBuilder &b, Value value, IRMapping &copies) {
  if (Value copy = copies.lookupOrNull(value))
    return copy;
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() != 0 || !isMemoryEffectFree(op) ||
      isa<tile::InlineAsmOp>(op) ||
      !llvm::all_of(op->getOperands(), [&](Value operand) {
        return recompute(b, operand, copies);
      }))
    return {};
  b.clone(*op, copies);
  return copies.lookup(value);
}

/// Clears the sign bit of `tile` for all of its users, which tells analyses,
/// and LLVM, that it was clear.
static void clearSign(Value tile) {
  TileBuilder b(tile.getDefiningOp());
  b.setInsertionPointAfterValue(tile);
  int64_t most =
      llvm::maxIntN(getElementTypeOrSelf(tile).getIntOrFloatBitWidth());
  auto cleared =
      arith::AndIOp::create(b, tile, b.constant(tile.getType(), most));
  tile.replaceAllUsesExcept(cleared, cleared);
}

static SmallVector<Operation *> findDivisions(func::FuncOp kernel) {
  SmallVector<Operation *> divisions;
  size_t count = 0;
  WalkResult walk = kernel.walk([&](Operation *op) {
    if (isa<arith::DivSIOp, arith::RemSIOp>(op) && isTile(op->getResult(0)))
      divisions.push_back(op);
    return WalkResult(
        failure(isa<tile::DotOp, tile::GuardOp>(op) || ++count > maxOps));
  });
  return walk.wasInterrupted() ? SmallVector<Operation *>() : divisions;
}

namespace {
struct GuardSignsPass
    : DevicePass<impl::GuardSignsPassBase<GuardSignsPass>, Stage::Padded> {
  using DevicePass::DevicePass;

  void run(func::FuncOp kernel, const Device &) final {
    SmallVector<Operation *> divisions = findDivisions(kernel);
    if (divisions.empty())
      return markAllAnalysesPreserved();
    BitAnalysis facts(kernel);
    Block &body = kernel.front();
    Operation *first = &body.front();
    TileBuilder b(first);
    IRMapping copies;
    copies.map(kernel.getArguments(), kernel.getArguments());
    SetVector<Value> tested;
    Value holds;
    for (Operation *op : divisions)
      for (Value tile : op->getOperands())
        if (!tested.contains(tile) && !isNeverNegative(tile) &&
            canTestSign(tile, facts) && recompute(b, tile, copies)) {
          holds = b.both(holds, testSign(b, copies.lookup(tile), facts));
          tested.insert(tile);
        }
    bool gains = llvm::any_of(divisions, [&](Operation *op) {
      return tested.contains(op->getOperand(0)) &&
             !facts.getAssuming(op->getResult(0)).assumptions.empty();
    });
    if (gains) {
      auto nothing = [] { return TileBuilder::Values(); };
      auto guard =
          tile::GuardOp::create(b, TypeRange(), holds,
                                /*nearlyAlways=*/true, nothing, nothing);
      Block &fast = guard.getFast().front();
      fast.getOperations().splice(fast.begin(), body.getOperations(),
                                  first->getIterator(), std::prev(body.end()));
      guard.getSlow().getBlocks().clear();
      IRMapping twins;
      guard.getFast().cloneInto(&guard.getSlow(), twins);
      llvm::for_each(tested, clearSign);
    }
    tile::eraseDeadOps(kernel);
  }
};
} // namespace

} // namespace tilewright::gpu
