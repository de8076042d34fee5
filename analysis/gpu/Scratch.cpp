//===- Scratch.cpp - Ops that pass data between threads -------------------===//

#include "tilewright/analysis/gpu/Scratch.h"
#include "tilewright/analysis/gpu/GlobalAccess.h"
#include "tilewright/analysis/gpu/ReductionPlan.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilewright::gpu {

/// Whether shuffles and selects can do a conversion, at less than the cost of
/// a barrier.
static bool staysInWarp(const Distribution &from, const Distribution &to) {
  auto keeps = [](ArrayRef<Index> before, ArrayRef<Index> after) {
    return llvm::all_of_zip(before, after,
                            [](Index x, Index y) { return x == 0 || x == y; });
  };
  int steps = std::popcount(to.registers) +
              std::popcount(to.getThreadMask() & from.registers);
  return keeps(from.warps, to.warps) &&
         (keeps(from.lanes, to.lanes) || steps <= 3);
}

static std::optional<Traffic> getConversion(Traffic traffic,
                                            const Device &device) {
  if (staysInWarp(traffic.from, traffic.to))
    return std::nullopt;
  int64_t bytes = tile::getElementBytes(traffic.elements.front())
                  << std::popcount(traffic.from.getMask());
  auto takeRounds = [&](Index writerBits, int64_t limit) {
    for (Index bits = writerBits & traffic.to.registers;
         bytes > limit && bits != 0; bytes /= 2) {
      traffic.rounds |= llvm::bit_floor(bits);
      bits &= ~traffic.rounds;
    }
  };
  takeRounds(traffic.from.registers, roundBytes);
  // These rounds leave writers idle, so they are only for lack of space.
  takeRounds(unite(traffic.from.warps), device.sharedBytes / 2);
  takeRounds(unite(traffic.from.lanes), device.sharedBytes / 2);
  return traffic;
}

/// Every thread gets all the parts along `axis` that are left after `done`.
static std::optional<Traffic> gatherParts(Traffic traffic, Index axis,
                                          Index done) {
  if ((unite(traffic.from.warps) & axis) == 0)
    return std::nullopt;
  traffic.from = traffic.from.within(~done);
  traffic.to = traffic.from.within(~axis);
  traffic.to.registers |= axis & ~done;
  return traffic;
}

std::optional<Traffic> Traffic::get(Operation *op, const Device &device) {
  if (op->getNumResults() == 0 || op->getNumOperands() == 0 ||
      !(isa<ConvertLayoutOp, PartnerOp, UniformOp, tile::ReduceOp,
            tile::ScanOp>(op) ||
        GlobalAccess::get(op)))
    return std::nullopt;
  Value source = op->getOperand(0);
  Traffic traffic{device.getDistribution(source),
                  device.getDistribution(op->getResult(0))};
  for (Value result : op->getResults())
    traffic.elements.push_back(getElementTypeOrSelf(result));
  Index warps = unite(traffic.from.warps);
  return TypeSwitch<Operation *, std::optional<Traffic>>(op)
      .Case([&](ConvertLayoutOp) { return getConversion(traffic, device); })
      .Case([&](UniformOp) { return traffic; })
      .Case([&](PartnerOp op) {
        return op.getIndexBit() & warps ? std::optional(traffic) : std::nullopt;
      })
      .Case([&](tile::ReduceOp op) -> std::optional<Traffic> {
        ReductionPlan plan(op, device);
        if (plan.written == plan.read)
          return std::nullopt;
        return Traffic{plan.written, plan.read, traffic.elements};
      })
      .Case([&](tile::ScanOp op) {
        Index axis = getAxisMask(getShape(source), op.getAxis());
        Index firstWarp = (axis & warps) & -(axis & warps);
        return gatherParts(traffic, axis, axis & (firstWarp - 1));
      })
      .Default([&](Operation *) -> std::optional<Traffic> {
        // One thread performs such an access, and tells those with copies.
        auto load = dyn_cast<tile::LoadOp>(op);
        if ((load && (!load.getIsVolatile() || isInDivergentRegion(op))) ||
            op->use_empty() || traffic.from.getCopyMask() == 0 ||
            tile::isInScalarRegion(op))
          return std::nullopt;
        return traffic;
      });
}

SmallVector<std::pair<Exchange, int64_t>, 2> Traffic::plan() const {
  SmallVector<std::pair<Exchange, int64_t>, 2> plans;
  int64_t start = 0;
  for (Type element : elements) {
    plans.emplace_back(
        Exchange::plan(from, to, tile::getElementBytes(element), rounds),
        start);
    start += llvm::alignTo(plans.back().first.bytes, vectorBytes);
  }
  return plans;
}

int64_t getScratchBytes(Operation *op, const Device &device) {
  auto getBytes = [](RankedTensorType tile) {
    return tile.getNumElements() * tile::getElementBytes(tile.getElementType());
  };
  if (auto gather = dyn_cast<tile::GatherOp>(op))
    return getBytes(gather.getSource().getType());
  if (auto histogram = dyn_cast<tile::HistogramOp>(op))
    return getBytes(histogram.getType());
  if (auto map = dyn_cast<TensorMapOp>(op))
    return map.getAtLaunch() ? 0 : tensorMapBytes;
  std::optional<Traffic> traffic = Traffic::get(op, device);
  if (!traffic)
    return 0;
  auto [last, start] = traffic->plan().back();
  return start + last.bytes;
}

} // namespace tilewright::gpu
