//===- SameThread.cpp - Accesses that need no barrier ---------------------===//

#include "tilewright/passes/gpu/SameThread.h"

using namespace mlir;

namespace tilewright::gpu {

namespace {
/// Pointers as a base plus offsets.
struct Sum {
  explicit Sum(Value pointers) : base(pointers) {
    while (
        isa_and_present<tile::AddPtrOp, tile::SplatOp>(base.getDefiningOp())) {
      if (auto sum = base.getDefiningOp<tile::AddPtrOp>())
        offsets.push_back(sum.getOffset());
      base = base.getDefiningOp()->getOperand(0);
    }
  }

  Value base;
  SmallVector<Value> offsets;
};
} // namespace

/// Whether the elements of a tile are all the numbers from its first on.
static bool isDense(const Facts &facts, Index mask) {
  Indices steps;
  for (int64_t step : facts.steps)
    steps.push_back(step > 0 && step <= mask ? step : 0);
  llvm::sort(steps);
  return facts.exact == mask && steps == getBits(mask);
}

bool meetOnlyWithinThreads(Operation *earlier, Operation *later,
                           Operation *loop, const Device &device,
                           IndexFacts &facts) {
  std::optional<GlobalAccess> first = GlobalAccess::get(earlier);
  std::optional<GlobalAccess> second = GlobalAccess::get(later);
  if (!first || !second || isa<CopyOp>(earlier) || isa<CopyOp>(later))
    return false;
  // Every copy of an element is loaded, but only the first is stored.
  Distribution layout = device.getDistribution(first->pointer);
  if (layout != device.getDistribution(second->pointer) ||
      (layout.getCopyMask() != 0 &&
       (isa<tile::LoadOp>(earlier) || isa<tile::LoadOp>(later))))
    return false;
  Index mask = layout.getMask();
  if (layout.getThreadMask() == 0)
    return true;

  auto isUnchanged = [&](Value value) {
    return !loop || !loop->isAncestor(value.getParentBlock()->getParentOp());
  };
  auto isUniform = [&](Value value) {
    return facts.get(value).getConstantBits() == getIndexMask(value);
  };
  std::array sums{Sum(first->pointer), Sum(second->pointer)};
  if (sums[0].base != sums[1].base || !isUnchanged(sums[0].base) ||
      !isUniform(sums[0].base))
    return false;
  llvm::erase_if(sums[0].offsets, [&](Value offset) {
    Value *same = llvm::find(sums[1].offsets, offset);
    if (same == sums[1].offsets.end() || !isUnchanged(offset) ||
        !isUniform(offset))
      return false;
    sums[1].offsets.erase(same);
    return true;
  });

  // Either the tiles are one and the same, or they lie on one grid.
  if (sums[0].offsets.size() == 1 && sums[0].offsets == sums[1].offsets &&
      isUnchanged(sums[0].offsets[0]) &&
      isDense(facts.get(sums[0].offsets[0]), mask))
    return true;
  const Facts *ramps[2] = {};
  for (auto [sum, ramp] : llvm::zip_equal(sums, ramps)) {
    for (Value offset : sum.offsets) {
      const Facts &known = facts.get(offset);
      if (int(known.zeros) < std::popcount(mask) ||
          (!isUniform(offset) && std::exchange(ramp, &known)))
        return false;
    }
    if (!ramp || !isDense(*ramp, mask))
      return false;
  }
  return ramps[0]->steps == ramps[1]->steps;
}

} // namespace tilewright::gpu
