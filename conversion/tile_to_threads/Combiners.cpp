//===- Combiners.cpp - Reductions, scans and maps -------------------------===//

#include "tilewright/analysis/Combiners.h"
#include "tilewright/analysis/gpu/Rearrangement.h"
#include "tilewright/analysis/gpu/ReductionPlan.h"
#include "tilewright/conversion/tile_to_threads/internal/Lowerings.h"

using namespace mlir;

namespace tilewright::gpu {

static Values combine(ThreadBuilder &b, Operation *op, Values earlier,
                      ValueRange later) {
  llvm::append_range(earlier, later);
  return b.apply(op->getRegion(0), earlier);
}

static Parts getParts(ThreadBuilder &b, Operation *op) {
  Parts parts;
  for (Index offset :
       getSubsets(b.getDistribution(op->getOperand(0)).registers))
    parts[offset] = b.get(op->getOperands(), offset);
  return parts;
}

static Values shuffleEach(ThreadBuilder &b, Values values, Value lane) {
  for (Value &value : values)
    value = b.shuffle(value, lane);
  return values;
}

static void lower(ThreadBuilder &b, tile::MapOp op) {
  for (auto &[offset, part] : getParts(b, op))
    b.set(op.getResults(), offset, b.apply(op.getRegion(), part));
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// Combines, in order, the parts whose offsets differ only in `bits`.
static Parts foldRegisters(ThreadBuilder &b, Operation *op, const Parts &parts,
                           Index bits) {
  Parts folded;
  for (const auto &[offset, part] : parts) {
    Values &sum = folded[offset & ~bits];
    sum = sum.empty() ? part : combine(b, op, sum, part);
  }
  return folded;
}

/// Combines `own` with what the lane that differs in `bit` sends.
static Values foldWithLane(ThreadBuilder &b, tile::ReduceOp op,
                           const Values &own, const Values &sent, Index bit) {
  Values part = combine(b, op, own, llvm::map_to_vector(sent, [&](Value value) {
                          return b.shuffleXor(value, bit);
                        }));
  // Copies must agree to the last bit, or threads could part ways on them. A
  // sum that took in a lane's own product unrounded would not.
  if (auto sum = part.front().getDefiningOp<arith::AddFOp>();
      sum && tile::getIdentityValue(op))
    sum.setFastmath(arith::FastMathFlags::none);
  return part;
}

static void foldLanes(ThreadBuilder &b, tile::ReduceOp op, Parts &parts,
                      Index lanes) {
  if (std::popcount(lanes) == b.device.laneBits && tile::getIdentityValue(op)) {
    for (auto &[offset, part] : parts) {
      if (Value all = b.emitter->reduceInWarp(&op.getRegion().front().front(),
                                              part.front())) {
        part = {all};
        lanes = 0;
      }
    }
  }
  for (Index bit : getBits(lanes))
    for (auto &[offset, part] : parts)
      part = foldWithLane(b, op, part, part, bit);
}

static Parts split(ThreadBuilder &b, tile::ReduceOp op, const Parts &parts,
                   ReductionPlan::Split split) {
  Value isLow = b.hasClear(split.lane);
  Parts halves;
  for (const auto &[offset, low] : parts) {
    if (offset & split.bit)
      continue;
    const Values &high = parts.at(offset | split.bit);
    halves[offset] = foldWithLane(b, op, b.selectEach(isLow, low, high),
                                  b.selectEach(isLow, high, low), split.lane);
  }
  return halves;
}

static void lower(ThreadBuilder &b, tile::ReduceOp op) {
  Index axis = getAxisMask(getShape(op.getOperand(0)), op.getAxis());
  ReductionPlan plan(op, b.device);
  Parts parts = foldRegisters(b, op, getParts(b, op), axis);
  Indices splitLanes, splitBits;
  for (ReductionPlan::Split each : plan.splits) {
    parts = split(b, op, parts, each);
    splitLanes.push_back(each.lane);
    splitBits.push_back(each.bit);
  }
  foldLanes(b, op, parts, plan.firstLanes);

  // The lanes whose copies may differ, of which only the first counts.
  bool commutes = !!tile::getIdentityValue(op);
  Index differing = commutes ? 0 : plan.firstLanes;
  if (std::optional<Traffic> traffic = Traffic::get(op, b.device)) {
    parts = exchange(
        b, op, *traffic, [&](Index offset) { return parts[offset]; },
        b.hasClear(differing));
    parts = foldRegisters(b, op, parts, axis);
    foldLanes(b, op, parts, plan.secondLanes);
    differing = commutes ? 0 : plan.secondLanes;
  }

  LinearMap toResult = getReductionMap(op);
  Index chosen = unite(splitLanes) | differing;
  for (auto [lane, bits] : llvm::zip_equal(getCombinations(splitLanes),
                                           getCombinations(splitBits))) {
    Value owner = b.add(b.both(b.thread, b.i32(~chosen)), lane);
    for (auto &[offset, part] : parts)
      b.set(op.getResults(), toResult(offset | bits),
            chosen ? shuffleEach(b, part, owner) : part);
  }
}

//===----------------------------------------------------------------------===//
// Scans
//===----------------------------------------------------------------------===//

namespace {
/// Scans along the bits of the axis from the lowest up, a run of register or
/// lane bits at a time. Each run is scanned on its own, its totals are scanned
/// along the bits above, and the two are then combined.
class Scanner {
public:
  Scanner(ThreadBuilder &b, tile::ScanOp op)
      : b(b), op(op), layout(b.getDistribution(op.getOperand(0))) {}

  /// What comes before a part, or up to and including it.
  struct Prefix {
    /// Empty if nothing does in any thread.
    Values values;
    /// Whether anything does in this one; null for always.
    Value exists;
  };
  using Prefixes = std::map<Index, Prefix>;

  Prefixes scan(Index bits, const Parts &parts, bool includes);

private:
  Prefixes scanRegisters(Index run, Index rest, const Parts &parts,
                         bool includes);
  Prefixes scanLanes(unsigned first, unsigned count, Index rest, Parts parts,
                     bool includes);
  Prefixes scanWarps(Index bits, const Parts &parts, bool includes);
  Values extend(const Prefix &prefix, const Values &part);
  Indices inOrder(Index bits);

  ThreadBuilder &b;
  tile::ScanOp op;
  Distribution layout;
};
} // namespace

Values Scanner::extend(const Prefix &prefix, const Values &part) {
  if (prefix.values.empty())
    return part;
  return b.selectEach(prefix.exists, combine(b, op, prefix.values, part), part);
}

Indices Scanner::inOrder(Index bits) {
  Indices steps = getSubsets(bits);
  if (op.getReverse())
    std::reverse(steps.begin(), steps.end());
  return steps;
}

Scanner::Prefixes Scanner::scanRegisters(Index run, Index rest,
                                         const Parts &parts, bool includes) {
  Parts local, totals;
  for (const auto &[group, part] : parts) {
    if (group & run)
      continue;
    Values &total = totals[group];
    for (Index step : inOrder(run)) {
      Values next = extend({total}, parts.at(group | step));
      local[group | step] = includes ? next : total;
      total = next;
    }
  }
  Prefixes outer = scan(rest, totals, false), prefixes;
  for (auto &[offset, part] : local) {
    const Prefix &before = outer[offset & ~run];
    prefixes[offset] = part.empty() ? before : Prefix{extend(before, part)};
  }
  return prefixes;
}

Scanner::Prefixes Scanner::scanLanes(unsigned first, unsigned count, Index rest,
                                     Parts parts, bool includes) {
  Index last = (1 << count) - 1;
  Value lane = b.thread;
  Value place = b.map(LinearMap::getPacking(getBits(last << first)), lane);
  if (op.getReverse())
    place = b.sub(b.i32(last), place);
  auto fromEarlier = [&](const Values &part, Index distance) {
    int64_t step = int64_t{distance} << first;
    return shuffleEach(b, part, b.add(lane, op.getReverse() ? step : -step));
  };
  for (Index distance : getBits(last)) {
    Value hasEarlier = b.ge(place, distance);
    for (auto &[offset, part] : parts)
      part = extend({fromEarlier(part, distance), hasEarlier}, part);
  }

  Parts totals = parts;
  if (rest != 0) {
    Value end =
        op.getReverse()
            ? b.createOrFold<arith::AndIOp>(lane, b.i32(~(last << first)))
            : b.either(lane, b.i32(last << first));
    for (auto &[offset, total] : totals)
      total = shuffleEach(b, total, end);
  }
  Prefixes prefixes = scan(rest, totals, false);
  Value hasEarlier = b.gt(place, 0);
  for (auto &[offset, prefix] : prefixes) {
    Values own = extend(prefix, includes ? parts[offset]
                                         : fromEarlier(parts[offset], 1));
    if (includes)
      prefix = {own};
    else if (prefix.values.empty())
      prefix = {own, hasEarlier};
    else
      prefix = {b.selectEach(hasEarlier, own, prefix.values),
                prefix.exists ? b.either(prefix.exists, hasEarlier) : Value()};
  }
  return prefixes;
}

/// Every thread scans all the totals that are left, and keeps its own.
Scanner::Prefixes Scanner::scanWarps(Index bits, const Parts &parts,
                                     bool includes) {
  Parts all = exchange(b, op, *Traffic::get(op, b.device),
                       [&](Index offset) { return parts.at(offset); });
  Index threadBits = bits & ~layout.registers;
  Value place = b.mapThread(layout.within(threadBits).getThreadMap());
  Indices steps = inOrder(bits);
  Prefixes prefixes;
  for (const auto &[group, part] : parts) {
    if (group & bits)
      continue;
    Values total;
    for (Index step : steps) {
      Values next = extend({total}, all[group | step]);
      Values given = includes ? next : total;
      Prefix &prefix = prefixes[group | (step & ~threadBits)];
      Value isOwn = b.eq(place, step & threadBits);
      if (given.empty())
        prefix.exists = b.negate(isOwn);
      else
        prefix.values = prefix.values.empty()
                            ? given
                            : b.selectEach(isOwn, given, prefix.values);
      total = next;
    }
  }
  return prefixes;
}

Scanner::Prefixes Scanner::scan(Index bits, const Parts &parts, bool includes) {
  if (bits == 0) {
    Prefixes prefixes;
    for (const auto &[offset, part] : parts)
      prefixes[offset] = {includes ? part : Values()};
    return prefixes;
  }
  Index lowest = bits & -bits, run = 0;
  if (lowest & layout.registers) {
    for (Index bit = lowest; bit & bits & layout.registers; bit *= 2)
      run |= bit;
    return scanRegisters(run, bits & ~run, parts, includes);
  }
  unsigned first = llvm::find(layout.lanes, lowest) - layout.lanes.begin(),
           count = 0;
  for (; first + count < layout.lanes.size() &&
         layout.lanes[first + count] == (bits & lowest << count) &&
         (bits & lowest << count);
       ++count)
    run |= lowest << count;
  return count == 0 ? scanWarps(bits, parts, includes)
                    : scanLanes(first, count, bits & ~run, parts, includes);
}

static void lower(ThreadBuilder &b, tile::ScanOp op) {
  Index axis = getAxisMask(getShape(op.getOperand(0)), op.getAxis());
  for (auto &[offset, prefix] :
       Scanner(b, op).scan(axis, getParts(b, op), true))
    b.set(op.getResults(), offset, prefix.values);
}

void attachCombinerLowerings(MLIRContext &context) {
  attachLowering<tile::MapOp, lower>(context);
  attachLowering<tile::ReduceOp, lower>(context);
  attachLowering<tile::ScanOp, lower>(context);
}

} // namespace tilewright::gpu
