//===- UnrollLoops.cpp - Write out short loops ----------------------------===//

#include "tilewright/dialects/tile/Hints.h"
#include "tilewright/passes/gpu/support/DevicePass.h"

#include "mlir/Dialect/SCF/Utils/Utils.h"

using namespace mlir;

namespace tilewright::gpu {

#define GEN_PASS_DEF_UNROLLLOOPSPASS
#include "tilewright/passes/gpu/Passes.h.inc"

/// The most steps, and the most elements that a thread then computes.
constexpr int64_t maxSteps = 8, maxWork = 1024;

static bool isShort(scf::ForOp loop, const Device &device) {
  std::optional<APInt> steps = loop.getStaticTripCount();
  if (!steps || steps->ugt(maxSteps) || tile::LoopHints::get(loop).stages)
    return false;
  int64_t work = 0;
  WalkResult walk = loop.getBody()->walk([&](Operation *op) {
    if (op->getNumOperands() != 0 && !op->hasTrait<OpTrait::IsTerminator>() &&
        !isa<tile::SplatOp, tile::BroadcastOp, tile::ReshapeOp>(op)) {
      Value sized = op->getNumResults() ? op->getResult(0) : op->getOperand(0);
      work += getIndexMask(sized) / device.getThreads() + 1;
    }
    return WalkResult(failure(isa<tile::DotOp>(op) ||
                              (op->getNumRegions() && !isa<scf::IfOp>(op))));
  });
  return !walk.wasInterrupted() &&
         work * int64_t(steps->getZExtValue()) <= maxWork;
}

namespace {
struct UnrollLoopsPass
    : DevicePass<impl::UnrollLoopsPassBase<UnrollLoopsPass>, Stage::Tile> {
  using DevicePass::DevicePass;

  void run(func::FuncOp kernel, const Device &device) final {
    kernel.walk([&](scf::ForOp loop) {
      if (isShort(loop, device))
        (void)loopUnrollFull(loop);
    });
  }
};
} // namespace

} // namespace tilewright::gpu
