//===- Coalescing.cpp - Layouts that suit global memory -------------------===//

#include "tilewright/analysis/gpu/Coalescing.h"
#include "tilewright/analysis/Slice.h"
#include "tilewright/analysis/gpu/Rearrangement.h"
#include "tilewright/analysis/gpu/Swizzle.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilewright::gpu {

/// Whether `access` only fills a buffer, and so combines with no other tile.
static bool standsAlone(Operation *access) {
  if (!isa<tile::LoadOp, tile::PermuteOp>(access))
    return isa<AsyncCopyOp, WriteOp>(access);
  return llvm::all_of(access->getUsers(), [](Operation *user) {
    return isa<scf::YieldOp, scf::ForOp>(user) ||
           (!isa<tile::LoadOp, AsyncCopyOp>(user) && standsAlone(user));
  });
}

/// The bits of `tile` that one write to shared memory can cover, if filling a
/// buffer is all that it is for.
static Indices getStoredBits(Value tile, bool wasCarried = false) {
  if (!tile.hasOneUse())
    return {};
  OpOperand &use = *tile.use_begin();
  Operation *user = use.getOwner();
  if (auto write = dyn_cast<WriteOp>(user)) {
    BufferType type = write.getBuffer().getType();
    return getSharedVectorBits(type.getLayout().getPlacement(), ~Index{0},
                               type.getElementBytes());
  }
  if (isa<tile::PermuteOp>(user))
    return Rearrangement::get(user)->toSource(
        getStoredBits(user->getResult(0), wasCarried));
  bool isYielded = isa<scf::YieldOp>(user);
  auto loop = dyn_cast<scf::ForOp>(isYielded ? user->getParentOp() : user);
  // A tile that has been carried once already may go round for ever.
  if (!loop || wasCarried)
    return {};
  return getStoredBits(isYielded ? loop.getRegionIterArg(use.getOperandNumber())
                                 : loop.getTiedLoopRegionIterArg(&use),
                       true);
}

/// Groups the tiles of data that meet element by element, and so should share a
/// layout. Addresses and masks are not among them, since those can be computed
/// again in any.
static llvm::EquivalenceClasses<Value> groupData(Operation *kernel) {
  llvm::EquivalenceClasses<Value> groups;
  auto join = [&](Value tile, Value other) {
    if (groups.contains(other) && getShape(tile) == getShape(other))
      groups.unionSets(tile, other);
  };
  SmallVector<Value> carried;
  kernel->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<tile::BroadcastOp>(op))
      return;
    bool isData = !isMemoryEffectFree(op) || op->getNumRegions() != 0 ||
                  llvm::any_of(op->getOperands(), [&](Value operand) {
                    return groups.contains(operand);
                  });
    forEachDefinedValue(op, [&](Value value) {
      if (!isData || !isTile(value))
        return;
      groups.insert(value);
      if (isa<RegionBranchOpInterface>(op))
        return carried.push_back(value);
      for (Value operand : op->getOperands())
        join(value, operand);
    });
  });
  for (Value tile : carried)
    for (Value source : tile::getIncomingValues(tile))
      join(tile, source);
  return groups;
}

Coalescer::Coalescer(Operation *kernel, const Device &device,
                     BitAnalysis &facts)
    : device(device), facts(facts) {
  llvm::EquivalenceClasses<Value> groups = groupData(kernel);
  // By group and first contiguous bit.
  llvm::MapVector<std::pair<Value, Index>, SmallVector<Operation *>> accesses;
  kernel->walk([&](Operation *op) {
    TypeSwitch<Operation *>(op).Case<tile::ReduceOp, tile::ScanOp>(
        [&](auto op) {
          ArrayRef<int64_t> shape = getShape(op.getOperand(0));
          combinedBits[shape] |= getAxisMask(shape, op.getAxis());
        });
    std::optional<GlobalAccess> access = GlobalAccess::get(op);
    if (!access || standsAlone(op))
      return;
    Indices contiguous = access->getContiguousBits(facts);
    if (contiguous.empty())
      return;
    auto store = dyn_cast<tile::StoreOp>(op);
    Value data = store ? store.getValue() : op->getResult(0);
    accesses[{groups.getOrInsertLeaderValue(data), contiguous.front()}]
        .push_back(op);
  });
  for (auto &[key, group] : accesses) {
    // A longer run than an access can use would spread its lanes over sectors.
    unsigned least = ~0U;
    for (Operation *op : group)
      least = std::min<unsigned>(
          least, GlobalAccess::get(op)->getVectorBits(facts).size());
    for (Operation *op : group)
      runBits[op] = least;
    if (key.second == 1 && !isInSlowRegion(group.front())) {
      unsigned &usual =
          usualRunBits.try_emplace(getShape(key.first), least).first->second;
      usual = std::min(usual, least);
    }
  }
}

/// Deals out `order`, and then the other bits: a run to each thread, then the
/// lanes, then the warps.
Distribution Coalescer::spread(ArrayRef<int64_t> shape, Indices order,
                               unsigned runBits, bool keepsRowsApart,
                               int leastRunBits) const {
  Index mask = getIndexMask(shape);
  order.append(getBits(mask & ~unite(order)));
  int spare = std::popcount(mask) - device.laneBits - device.warpBits;
  ArrayRef<Index> rest = ArrayRef(order).drop_front(
      std::min<int>(std::max(spare, leastRunBits), runBits));
  Indices lanes(rest.take_front(device.laneBits));
  Indices warps(rest.drop_front(lanes.size()));
  // Warps take the outermost rows, so that a thread's rows are neighbours and
  // it can load what belongs to them together.
  Index row = 0;
  for (unsigned axis : llvm::seq<unsigned>(shape.size()))
    if (!order.empty() && (getAxisMask(shape, axis) & order.front()))
      row = getAxisMask(shape, axis);
  if (!keepsRowsApart)
    std::reverse(llvm::find_if(warps, [&](Index bit) { return !(bit & row); }),
                 warps.end());
  // A reduction that stays within each warp needs no barrier.
  if (auto combined = combinedBits.find(shape); combined != combinedBits.end())
    for (Index bit : Indices(warps))
      if (bit & combined->second)
        std::rotate(llvm::find(warps, bit), llvm::find(warps, bit) + 1,
                    warps.end());
  lanes.resize(device.laneBits);
  warps.resize(device.warpBits);
  return Distribution::get(mask, lanes, warps);
}

/// Each thread gets a block: vectors along `contiguous` to load, which it
/// writes as vectors along `stored`.
Distribution Coalescer::spreadBlocks(const GlobalAccess &load,
                                     ArrayRef<Index> contiguous,
                                     ArrayRef<Index> stored) const {
  int64_t bytes = load.getElementBytes();
  int spare = std::max(0, std::popcount(getIndexMask(load.pointer)) -
                              device.laneBits - device.warpBits);
  // Less than a word at a time would be slow to write.
  int word = llvm::Log2_64(std::max<int64_t>(bankBytes / bytes, 1));
  int along = std::min<int>(load.getVectorBits(facts).size(),
                            spare - std::min(word, spare / 2));
  int across = std::min<int>(stored.size(), spare - along);
  Indices order(contiguous.take_front(along));
  llvm::append_range(order, stored.take_front(across));
  // Together, the first lanes write a whole vector to each group of banks.
  llvm::append_range(order,
                     contiguous.drop_front(along).take_front(llvm::Log2_64(
                         device.operandRowBytes / bytes >> stored.size())));
  llvm::append_range(order, stored.drop_front(across));
  order.append(getBits(unite(contiguous) & ~unite(order)));
  return spread(getShape(load.pointer), order, along + across);
}

/// Neighbouring rows tend to share a mask, and distant ones a swizzle. A thread
/// gets those for which it must keep the fewer masks and addresses.
Distribution Coalescer::spreadCopy(AsyncCopyOp copy) const {
  GlobalAccess access = *GlobalAccess::get(copy);
  LinearMap placement = copy.getBuffer().getType().getLayout().getPlacement();
  Indices vector = access.getVectorBits(facts);
  Index masked =
      access.mask ? ~facts.getAssuming(access.mask).getConstantBits() : 0;
  auto count = [&](const Distribution &layout) {
    Index runs = layout.registers & ~unite(vector);
    Index varying = unite(placement(layout.getThreadMap().bases));
    auto swizzled = llvm::count_if(
        getBits(runs), [&](Index bit) { return placement(bit) & varying; });
    return (1 << std::popcount(runs & masked)) + (1 << swizzled);
  };
  // Less than a word cannot be copied asynchronously, so threads rather idle.
  int word =
      llvm::Log2_64(llvm::divideCeil(bankBytes, access.getElementBytes()));
  auto deal = [&](bool keepsRowsApart) {
    return spread(getShape(access.pointer), access.getContiguousBits(facts),
                  vector.size(), keepsRowsApart, word);
  };
  return deal(count(deal(true)) < count(deal(false)));
}

Distribution Coalescer::getForAccess(Operation *op) const {
  GlobalAccess access = *GlobalAccess::get(op);
  ArrayRef<int64_t> shape = getShape(access.pointer);
  Indices contiguous = access.getContiguousBits(facts);
  if (contiguous.empty())
    return getDefault(shape);
  if (auto copy = dyn_cast<AsyncCopyOp>(op))
    return spreadCopy(copy);
  if (auto load = dyn_cast<tile::LoadOp>(op))
    if (Indices stored = getStoredBits(load);
        !stored.empty() && !(unite(stored) & unite(contiguous)))
      return spreadBlocks(access, contiguous, stored);
  return spread(shape, contiguous,
                standsAlone(op) ? access.getVectorBits(facts).size()
                                : runBits.at(op));
}

Distribution Coalescer::getForBuffer(BufferType buffer) const {
  LinearMap placement = buffer.getLayout().getPlacement();
  ArrayRef<int64_t> shape = buffer.getTile().getShape();
  Indices order = getBits(getIndexMask(shape));
  llvm::sort(order,
             [&](Index x, Index y) { return placement(x) < placement(y); });
  return spread(
      shape, order,
      getSharedVectorBits(placement, ~Index{0}, buffer.getElementBytes())
          .size());
}

Distribution Coalescer::getDefault(ArrayRef<int64_t> shape) const {
  auto run = usualRunBits.find(shape);
  if (run != usualRunBits.end() || shape.size() < 2)
    return spread(shape, {}, run == usualRunBits.end() ? 0 : run->second);
  // Lanes take the outermost rows too, as no access needs them together.
  Index row = getAxisMask(shape, shape.size() - 1);
  Indices order = getBits(row);
  Indices rows = getBits(getIndexMask(shape) & ~row);
  int taken = std::clamp<int>(device.laneBits + device.warpBits - order.size(),
                              0, rows.size());
  llvm::append_range(order, ArrayRef(rows).take_back(taken));
  return spread(shape, order, 0, /*keepsRowsApart=*/true);
}

} // namespace tilewright::gpu
