//===- LoadByTma.cpp - Descriptor loads outside loops ---------------------===//

#include "tilewright/analysis/gpu/GlobalAccess.h"
#include "tilewright/passes/gpu/support/DevicePass.h"
#include "tilewright/passes/gpu/support/Stream.h"

using namespace mlir;

namespace tilewright::gpu {

#define GEN_PASS_DEF_LOADBYTMAPASS
#include "tilewright/passes/gpu/Passes.h.inc"

/// Whether no load may move across `op`.
static bool isObstacle(Operation *op) {
  auto stops = [](Operation *inner) {
    std::optional<GlobalEffect> effect = GlobalEffect::get(inner);
    return WalkResult(
        failure(isa<tile::AssertOp>(inner) || (effect && effect->writes)));
  };
  return op->walk(stops).wasInterrupted();
}

/// The space for tiles that are read back at `point`. That is what earlier
/// buffers have given up, or else little enough not to cost the kernel its
/// neighbours.
static int64_t findRoom(Operation *point, const Device &device) {
  int64_t live = 0, dead = 0;
  for (Operation *op = point; !isa<func::FuncOp>(op); op = op->getParentOp()) {
    Block *block = op->getBlock();
    for (Operation &earlier :
         llvm::make_range(block->begin(), op->getIterator()))
      if (auto buffer = dyn_cast<AllocOp>(earlier)) {
        bool isDead = llvm::all_of(buffer->getUsers(), [&](Operation *user) {
          return block->findAncestorOpInBlock(*user)->isBeforeInBlock(op);
        });
        (isDead ? dead : live) +=
            buffer.getType().getSlots() * buffer.getType().getSlotBytes();
      }
  }
  return std::min(std::max(dead, device.sharedBytes / 4),
                  device.sharedBytes / 2 - live);
}

/// The first op before `end` that needs any of the tiles, or else `end`.
static Operation *findFirstNeed(ArrayRef<Stream> streams, Operation *end) {
  Block *block = end->getBlock();
  for (Stream stream : streams) {
    Value needed = stream.write ? Value(stream.write.getBuffer())
                                : stream.load->getResult(0);
    for (Operation *user : needed.getUsers())
      if (Operation *op = block->findAncestorOpInBlock(*user);
          user != stream.write && op->isBeforeInBlock(end))
        end = op;
    // What is read back gives up its space before a dot takes more.
    for (Operation *op = stream.load; !stream.write && op->isBeforeInBlock(end);
         op = op->getNextNode())
      if (op->walk([](AllocOp) {
              return WalkResult::interrupt();
            }).wasInterrupted())
        end = op;
  }
  return end;
}

/// Issues all of the loads at the first one, with one mbarrier. No obstacle
/// lies between that and `end`.
static void loadTogether(MutableArrayRef<Stream> streams, Operation *end) {
  Operation *first = streams.front().load;
  Operation *need = findFirstNeed(streams, end);
  TileBuilder b(first);
  Value slot = b.i32(0), fits;
  for (Stream &stream : streams) {
    stream.allocate(b, 1);
    stream.map = stream.tma->createMap(first);
    fits = b.both(fits, stream.map.getFits());
  }
  Value mbarrier = createMbarriers(b, 1);
  MbarrierInitOp::create(b, mbarrier, streams.size());
  BarrierOp::create(b);
  auto issue = [&](bool isSlow) {
    for (Stream &stream : streams)
      stream.issue(b, slot, mbarrier, std::identity(), isSlow);
    return TileBuilder::Values();
  };
  b.branch(fits, std::bind_front(issue, false), std::bind_front(issue, true));

  b.setInsertionPoint(need);
  Operation *wait = MbarrierWaitOp::create(b, mbarrier, slot, slot);
  for (Stream &stream : streams) {
    b.setInsertionPointAfter(wait->isBeforeInBlock(stream.load) ? stream.load
                                                                : wait);
    if (Value tile = stream.consume(b, slot))
      stream.load->getResult(0).replaceAllUsesWith(tile);
  }
  // By then another barrier has usually shown that all threads are done
  // waiting.
  b.setInsertionPoint(first->getBlock()->getTerminator());
  MbarrierInvalidateOp::create(b, mbarrier);
}

namespace {
struct LoadByTmaPass
    : DevicePass<impl::LoadByTmaPassBase<LoadByTmaPass>, Stage::Padded> {
  using DevicePass::DevicePass;

  /// Loads that can be issued together, and the op that they cannot pass.
  using Group = std::pair<SmallVector<Stream>, Operation *>;

  static void findGroups(Block &block, const Device &device, BitAnalysis &facts,
                         int &spareMaps, std::vector<Group> &groups) {
    SmallVector<Stream> streams;
    int64_t taken = 0;
    auto close = [&](Operation *end) {
      if (!streams.empty())
        groups.emplace_back(std::exchange(streams, {}), end);
    };
    for (Operation &op : block) {
      if (isObstacle(&op) || &op == block.getTerminator())
        close(&op);
      if (!isa<tile::DescriptorLoadOp>(op) || spareMaps <= 0)
        continue;
      Stream stream(&op);
      if (!stream.tryTma(facts, /*buildsMaps=*/false) ||
          (!stream.write &&
           (!stream.tma->isLarge(device) ||
            taken + stream.type.getSlotBytes() > findRoom(&op, device))))
        continue;
      if (!streams.empty() &&
          !llvm::all_of(op.getOperands(), [&](Value operand) {
            return tile::hoistBefore(operand, streams.front().load);
          }))
        close(&op);
      taken += stream.write ? 0 : stream.type.getSlotBytes();
      --spareMaps;
      streams.push_back(stream);
    }
  }

  void run(func::FuncOp kernel, const Device &device) final {
    SetVector<Block *> blocks;
    kernel.walk([&](tile::DescriptorLoadOp load) {
      if (!load->getParentOfType<LoopLikeOpInterface>() &&
          !isInDivergentRegion(load))
        blocks.insert(load->getBlock());
    });
    if (!device.hasTma || blocks.empty())
      return markAllAnalysesPreserved();
    int spareMaps = countSpareMaps(kernel);
    BitAnalysis facts(kernel);
    std::vector<Group> groups;
    for (Block *block : blocks)
      findGroups(*block, device, facts, spareMaps, groups);
    for (auto &[streams, end] : groups)
      loadTogether(streams, end);
    tile::eraseDeadOps(kernel);
  }
};
} // namespace

} // namespace tilewright::gpu
