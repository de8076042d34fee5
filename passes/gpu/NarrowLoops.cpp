//===- NarrowLoops.cpp - Count in 32 bits ---------------------------------===//

#include "tilewright/analysis/gpu/BitAnalysis.h"
#include "tilewright/passes/gpu/support/DevicePass.h"
#include "tilewright/passes/gpu/support/TileBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace tilewright::gpu {

#define GEN_PASS_DEF_NARROWLOOPSPASS
#include "tilewright/passes/gpu/Passes.h.inc"

static bool fitsWord(Value bound) {
  if (auto widened = bound.getDefiningOp<arith::ExtSIOp>())
    return widened.getIn().getType().getIntOrFloatBitWidth() <= 32;
  return llvm::isInt<32>(getConstantIntValue(bound).value_or(INT64_MAX));
}

static void narrow(scf::ForOp loop) {
  Value counter = loop.getInductionVar();
  // With a step of three or more, the number of steps fits too.
  int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  if (!counter.getType().isInteger(64) || loop.getUnsignedCmp() || step < 3 ||
      !llvm::all_of(loop->getOperands().take_front(3), fitsWord))
    return;
  TileBuilder b(loop);
  Value first = b.resize(loop.getLowerBound(), b.getI32Type()),
        end = b.resize(loop.getUpperBound(), b.getI32Type());
  auto divide = [&](Value distance) {
    return b.createOrFold<arith::DivUIOp>(distance, b.i32(step));
  };
  loop.setUpperBound(
      isNeverNegative(first)
          ? divide(b.add(b.sub(b.max(end, first), first), step - 1))
          : b.select(b.lt(first, end),
                     b.add(divide(b.sub(b.sub(end, first), 1)), 1), 0));
  loop.setLowerBound(b.i32(0));
  loop.setStep(b.i32(1));

  auto uses = llvm::to_vector(llvm::make_pointer_range(counter.getUses()));
  counter.setType(b.getI32Type());
  b.setInsertionPointToStart(loop.getBody());
  Value wide = b.toI64(b.add(b.mul(counter, step), first));
  for (OpOperand *use : uses)
    use->set(wide);
}

namespace {
struct NarrowLoopsPass
    : DevicePass<impl::NarrowLoopsPassBase<NarrowLoopsPass>, Stage::Tile> {
  using DevicePass::DevicePass;

  void run(func::FuncOp kernel, const Device &) final {
    // An inner loop's bound may be the counter of the one around it.
    kernel.walk<WalkOrder::PreOrder>(narrow);
  }
};
} // namespace

} // namespace tilewright::gpu
