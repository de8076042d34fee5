//===- AsyncDots.cpp - Dots that a loop need not wait for -----------------===//

#include "tilewright/passes/gpu/support/AsyncDots.h"

#include "mlir/Analysis/SliceAnalysis.h"

using namespace mlir;

namespace tilewright::gpu {

/// What the result of `dot` is in the next step, if it has no other use.
static BlockArgument getCarried(scf::ForOp loop, DotOp dot) {
  if (!dot->hasOneUse() ||
      *dot->user_begin() != loop.getBody()->getTerminator())
    return {};
  return loop.getRegionIterArg(dot->use_begin()->getOperandNumber());
}

/// Whether `tile` cannot be computed before a dot of the same step is over.
static bool followsDot(Value tile, Block *body) {
  BackwardSliceOptions options(
      [&](Operation *op) { return op->getBlock() == body; });
  options.omitBlockArguments = options.inclusive = true;
  SetVector<Operation *> slice;
  return tile.getDefiningOp() &&
         succeeded(getBackwardSlice(tile, &slice, options)) &&
         llvm::any_of(slice, llvm::IsaPred<DotOp>);
}

AsyncDots::AsyncDots(scf::ForOp loop, const Device &device,
                     function_ref<bool(Value)> isPipelined)
    : loop(loop) {
  SmallVector<DotOp> dots;
  loop.walk([&](DotOp dot) { dots.push_back(dot); });
  if (!llvm::all_of(dots, [&](DotOp dot) {
        return dot->getBlock() == loop.getBody() && isForWarpGroup(dot, device);
      }))
    return;
  auto staysPut = [&](Value operand) {
    return isTile(operand)
               ? followsDot(operand, loop.getBody())
               : loop.isDefinedOutsideOfLoop(operand) || isPipelined(operand);
  };
  for (DotOp dot : dots) {
    BlockArgument carried = getCarried(loop, dot);
    if (!carried || dot.getPartial() || !staysPut(dot.getLhs()) ||
        !staysPut(dot.getRhs()))
      continue;
    // Attention rescales its sum, but only once it has waited for its scores.
    auto comesAfterWait = [&](Operation *user) {
      return dot == dots.back() && !getCarried(loop, dots.front()) &&
             dots.front()->isBeforeInBlock(
                 loop.getBody()->findAncestorOpInBlock(*user));
    };
    if ((carried == dot.getAcc() && carried.hasOneUse()) ||
        (!carried.use_empty() &&
         llvm::all_of(carried.getUsers(), comesAfterWait)))
      chosen.push_back(dot);
  }
  if (!chosen.empty() && chosen.back() == dots.back())
    endOfOverrun = dots.front();
}

static void waitFor(TileBuilder &b, Value sum, DotOp dot) {
  SmallVector<Value> buffers{dot.getLhs(), dot.getRhs()};
  llvm::erase_if(buffers, isTile);
  auto wait = DotWaitOp::create(b, sum, buffers);
  sum.replaceAllUsesExcept(wait, wait);
}

void AsyncDots::apply(TileBuilder &b) {
  for (DotOp dot : chosen) {
    dot.setIsAsync(true);
    BlockArgument carried = getCarried(loop, dot);
    waitFor(b, loop.getTiedLoopResult(carried), dot);
    if (carried == dot.getAcc() && carried.hasOneUse())
      continue;
    TileBuilder inside(endOfOverrun);
    inside.setInsertionPointAfter(endOfOverrun);
    waitFor(inside, carried, dot);
  }
}

} // namespace tilewright::gpu
