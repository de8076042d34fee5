//===- OrderAccesses.cpp - Keep program order under fusion ----------------===//

#include "tilewright/passes/cpu/Fusion.h"
#include "tilewright/passes/cpu/Passes.h"
#include "tilewright/passes/cpu/TileBuffer.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace tilewright::cpu {
#define GEN_PASS_DEF_ORDERACCESSESPASS
#include "tilewright/passes/cpu/Passes.h.inc"
} // namespace tilewright::cpu

using namespace mlir;
using namespace tilewright;
using namespace tilewright::cpu;
using tile::BlockView;
using tile::ScalarBuilder;

/// More run-time tests than this for one load cost more than its copy.
constexpr size_t maxTests = 8;
/// A masked-off row's stride or offset may be anything, and so must be limited
/// before it can overflow a test. No address is this many elements away.
constexpr int64_t farthest = int64_t{1} << 52;

namespace {
/// A root that evaluates a load, and where.
struct Consumer {
  Operation *root;
  AffineMap index;
};

/// The writes that happen after a load, but before its last consumer is done.
struct Hazards {
  SmallVector<tile::BlockStoreOp> stores;
  /// Guards whose fallback writes.
  SmallVector<Value> guards;
  /// Whether there is a write that cannot be tested for.
  bool isOpaque = false;
};

class Orderer {
public:
  explicit Orderer(func::FuncOp kernel);
  void run();

private:
  Hazards findHazards(Operation *load, Operation *last);
  void order(Operation *load, ArrayRef<Consumer> consumers);

  llvm::MapVector<Operation *, SmallVector<Consumer>> consumersOfLoads;
  /// For each block, the ops that write or hold a write, in order.
  DenseMap<Block *, SetVector<Operation *>> writers;
};
} // namespace

static bool holdsWrite(Region &region, const Storage &storage) {
  return region
      .walk([&](Operation *op) {
        return storage.mayBeWrittenBy(op) ? WalkResult::interrupt()
                                          : WalkResult::advance();
      })
      .wasInterrupted();
}

Orderer::Orderer(func::FuncOp kernel) {
  kernel.walk([&](Operation *op) {
    if (hasEffect<MemoryEffects::Write>(op) ||
        Storage::getExternal().mayBeWrittenBy(op))
      for (Operation *at = op; at != kernel; at = at->getParentOp())
        writers[at->getBlock()].insert(at);
    if (!isRoot(op))
      return;
    walkFused(op, getIdentityIndex(getRootShape(op), op->getContext()),
              [&](Operation *fused, AffineMap index) {
                if (isa<tile::LoadOp, tile::BlockLoadOp>(fused))
                  consumersOfLoads[fused].push_back({op, index});
                return true;
              });
  });
}

Hazards Orderer::findHazards(Operation *load, Operation *last) {
  Storage storage(load->getOperand(0));
  Hazards hazards;
  for (Operation *op : writers[load->getBlock()]) {
    if (op->isBeforeInBlock(load) || last->isBeforeInBlock(op))
      continue;
    if (storage.mayBeWrittenBy(op)) {
      if (auto store = dyn_cast<tile::BlockStoreOp>(op))
        hazards.stores.push_back(store);
      else
        hazards.isOpaque = true;
    }
    for (Region &region : op->getRegions()) {
      if (!holdsWrite(region, storage))
        continue;
      if (getPath(&region.front().front()) == Path::Hot)
        hazards.isOpaque = true;
      else
        hazards.guards.push_back(cast<scf::IfOp>(op).getCondition());
    }
  }
  return hazards;
}

/// How far `steps` strides lead, up to about `farthest`.
static Value getReach(ScalarBuilder &b, Value stride, int64_t steps) {
  int64_t longest = farthest / std::max<int64_t>(steps, 1);
  return b.mul(b.clamp(stride, -longest, longest), steps);
}

/// The first byte that a tile spans, and one past the last, whatever its box.
static std::pair<Value, Value> getSpan(ScalarBuilder &b,
                                       tile::BlockAccessOpInterface access) {
  BlockView view = access.getView();
  RankedTensorType type = access.getTileType();
  Value below = b.i64(0), above = b.i64(1);
  for (auto [axis, size] : llvm::zip_equal(view.axes, type.getShape())) {
    Value reach = getReach(b, b.i64(axis.stride), size - 1);
    below = b.add(below, b.min(reach, 0));
    above = b.add(above, b.max(reach, 0));
    if (axis.offsets) {
      auto [least, greatest] = b.getExtremes(axis.offsets);
      below = b.add(below, b.clamp(least, -farthest, farthest));
      above = b.add(above, b.clamp(greatest, -farthest, farthest));
    }
  }
  auto address = [&](Value offset) -> Value {
    return tile::PtrCastOp::create(b, b.getI64Type(),
                                   b.advance(view.base, offset));
  };
  return {address(below), address(above)};
}

/// Whether both accesses give each element the same address, and no two
/// elements share one.
static Value testSamePlaces(ScalarBuilder &b, tile::BlockLoadOp load,
                            tile::BlockStoreOp store) {
  BlockView from = load.getView(), to = store.getView();
  if (load.getType() != store.getTileType() || from.hasOffsets() ||
      to.hasOffsets())
    return b.boolean(false);
  auto address = [&](Value pointer) {
    return b.createOrFold<tile::PtrCastOp>(b.getI64Type(), pointer);
  };
  Value same = from.base == to.base
                   ? b.boolean(true)
                   : b.eq(address(from.base), address(to.base));
  Value covered = b.i64(1);
  for (auto [x, y, size] : llvm::reverse(
           llvm::zip_equal(from.axes, to.axes, load.getType().getShape()))) {
    if (size == 1)
      continue;
    Value stride = b.i64(x.stride);
    same = b.both(same,
                  b.both(b.eq(stride, b.i64(y.stride)), b.ge(stride, covered)));
    covered = getReach(b, stride, size);
  }
  return same;
}

/// Whether all that places `store`'s tile can be had before `load`.
static bool hoistPlace(tile::BlockStoreOp store, Operation *load) {
  return tile::hoistBefore(store.getBase(), load) &&
         llvm::all_of(
             llvm::concat<Value>(store.getStrides(), store.getOffsets()),
             [&](Value part) { return tile::hoistBefore(part, load); });
}

/// Builds the test that `load` may be delayed past `hazards`. `updater` reads
/// each element only to write that same element, or is null.
static Value testSafety(tile::BlockLoadOp load, const Hazards &hazards,
                        Operation *updater) {
  ScalarBuilder b(load);
  Value safe = b.boolean(true);
  for (Value guard : hazards.guards)
    safe =
        b.both(safe, tile::hoistBefore(guard, load) ? guard : b.boolean(false));
  for (tile::BlockStoreOp store : hazards.stores) {
    if (!hoistPlace(store, load))
      return b.boolean(false);
    Value harmless =
        store == updater ? testSamePlaces(b, load, store) : b.boolean(false);
    if (Storage(load.getBase()).isExternal && !b.isTrue(harmless)) {
      auto [readBegin, readEnd] = getSpan(b, load);
      auto [writeBegin, writeEnd] = getSpan(b, store);
      harmless = b.either(harmless, b.either(b.le(readEnd, writeBegin),
                                             b.le(writeEnd, readBegin)));
    }
    safe = b.both(safe, harmless);
  }
  return safe;
}

/// Has `load` read from a copy unless `safe` holds.
static void copyUnless(tile::BlockLoadOp load, Value safe, unsigned axis) {
  ScalarBuilder b(load);
  BlockView view = load.getView();
  BlockView copy = TileBuffer(b, load.getType(), axis).getView();
  for (auto [from, to] : llvm::zip_equal(view.axes, copy.axes))
    to = {to.stride, from.lower, from.upper};
  unless(b, safe, /*nearlyAlways=*/false, [&] {
    tile::BlockStoreOp::create(b, copy, b.clone(*load)->getResult(0));
  });
  load.replaceAllUsesWith(
      tile::BlockLoadOp::create(b, load.getType(),
                                selectView(b, safe, view, copy), load.getMask(),
                                load.getOther())
          .getResult());
}

void Orderer::order(Operation *load, ArrayRef<Consumer> consumers) {
  Operation *last = load;
  bool leavesBlock = false;
  for (const Consumer &consumer : consumers) {
    Operation *at = load->getBlock()->findAncestorOpInBlock(*consumer.root);
    leavesBlock |= !at;
    if (at && last->isBeforeInBlock(at))
      last = at;
  }
  Hazards hazards = findHazards(load, last);
  hazards.isOpaque |= leavesBlock;
  size_t tests = hazards.stores.size() + hazards.guards.size();
  if (!hazards.isOpaque && tests == 0)
    return;

  Value tile = load->getResult(0);
  ArrayRef<int64_t> shape = tile::getShape(tile.getType());
  auto block = dyn_cast<tile::BlockLoadOp>(load);
  if (block && !hazards.isOpaque && tests <= maxTests) {
    AffineMap identity = getIdentityIndex(shape, load->getContext());
    bool updates = llvm::all_of(consumers, [&](const Consumer &consumer) {
      return consumer.root != last || consumer.index == identity;
    });
    Value safe = testSafety(block, hazards, updates ? last : nullptr);
    if (ScalarBuilder::isTrue(safe))
      return;
    std::optional<unsigned> axis = getContiguousAxis(block.getView(), shape);
    if (axis && !ScalarBuilder::isFalse(safe))
      return copyUnless(block, safe, *axis);
  }
  materialize(tile, getPreferredAxis(tile));
}

void Orderer::run() {
  for (auto &[load, consumers] : consumersOfLoads)
    order(load, consumers);
}

namespace {
struct OrderAccessesPass : cpu::impl::OrderAccessesPassBase<OrderAccessesPass> {
  void runOnOperation() override {
    Orderer(getOperation()).run();
    tile::eraseDeadOps(getOperation());
  }
};
} // namespace
