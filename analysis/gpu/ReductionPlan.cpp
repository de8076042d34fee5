//===- ReductionPlan.cpp - How threads share a reduction ------------------===//

#include "tilewright/analysis/gpu/ReductionPlan.h"
#include "tilewright/analysis/Combiners.h"

using namespace mlir;

namespace tilewright::gpu {

/// A shuffle takes as long as so many plain instructions that wait for it.
constexpr int64_t shuffleLatency = 3;

/// Chooses how many lane bits split the results, and how many fold what warps
/// have left.
static std::pair<int, int> chooseSteps(tile::ReduceOp op, const Device &device,
                                       const Distribution &layout, Index axis) {
  int lanes = std::popcount(unite(layout.lanes) & axis),
      warps = std::popcount(unite(layout.warps) & axis),
      results = std::popcount(layout.registers & ~axis),
      copies = int(llvm::count(layout.lanes, 0));
  int64_t move = op.getNumResults(),
          fold = llvm::range_size(op.getRegion().front().without_terminator());
  Type element = getElementTypeOrSelf(op.getResult(0));
  bool takesOneStep = device.reducesIntegers && lanes == device.laneBits &&
                      element.isInteger() &&
                      element.getIntOrFloatBitWidth() <= 32 &&
                      tile::getIdentityValue(op);
  auto count = [&](int splits, int second) {
    int64_t all = int64_t{1} << results, own = all >> splits,
            parts = own << (warps - second);
    int64_t cost = (all - own) * (3 * move + fold) +
                   (splits ? 2 * move * all + shuffleLatency : 0);
    cost += takesOneStep && splits == 0
                ? own
                : (lanes - splits) * own * (move + fold);
    if (warps != 0)
      cost += move * (own + parts / 4) + (parts - own) * fold +
              second * (own * (move + fold) + shuffleLatency);
    return cost;
  };
  std::pair best(0, 0);
  for (int splits = 0; splits <= std::min(lanes, results); ++splits)
    for (int second = 0; second <= std::min(warps, copies + lanes - splits);
         ++second)
      if (count(splits, second) < count(best.first, best.second))
        best = {splits, second};
  return best;
}

ReductionPlan::ReductionPlan(tile::ReduceOp op, const Device &device) {
  Value source = op.getOperand(0);
  Index axis = getAxisMask(getShape(source), op.getAxis());
  written = device.getDistribution(source);
  auto [splitCount, secondCount] = chooseSteps(op, device, written, axis);

  written.registers &= ~axis;
  for (auto [bit, basis] : llvm::enumerate(written.lanes)) {
    if (!(basis & axis))
      continue;
    basis =
        std::ssize(splits) < splitCount ? getLowestBit(written.registers) : 0;
    written.registers &= ~basis;
    if (basis != 0)
      splits.push_back({Index{1} << bit, basis});
    else
      firstLanes |= 1 << bit;
  }

  read = written.within(~axis);
  Index left = unite(written.warps) & axis;
  for (auto [bit, basis] : llvm::enumerate(read.lanes)) {
    if (basis != 0 || std::popcount(secondLanes) == secondCount)
      continue;
    basis = llvm::bit_floor(left);
    left &= ~basis;
    secondLanes |= 1 << bit;
  }
  read.registers |= left;
}

} // namespace tilewright::gpu
