//===- StoreByTma.cpp - Descriptor stores through buffers -----------------===//

#include "tilewright/analysis/gpu/GlobalAccess.h"
#include "tilewright/passes/gpu/support/DevicePass.h"
#include "tilewright/passes/gpu/support/TmaArray.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tilewright::gpu {

#define GEN_PASS_DEF_STOREBYTMAPASS
#include "tilewright/passes/gpu/Passes.h.inc"

/// Whether `tile` has a dot's layout, whose rows are too short for wide stores.
static bool comesFromDot(Value tile) {
  SetVector<Value> values;
  values.insert(tile);
  for (size_t i = 0; i < values.size(); ++i) {
    Operation *op = values[i].getDefiningOp();
    if (isa_and_present<DotOp, DotWaitOp>(op))
      return true;
    if (auto loop = dyn_cast_if_present<scf::ForOp>(op))
      values.insert(
          loop.getYieldedValues()[cast<OpResult>(values[i]).getResultNumber()]);
    else if (op && (op->hasTrait<OpTrait::Elementwise>() ||
                    isa<tile::ReshapeOp, tile::PermuteOp, tile::SliceOp>(op)))
      values.insert_range(op->getOperands());
  }
  return false;
}

using Stores = llvm::MapVector<Operation *, TmaArray>;

/// Whether nothing in the kernel could tell that `store` ends late, if the
/// other `stores` go by TMA too.
static bool isUnobserved(func::FuncOp kernel, Operation *store,
                         const Stores &stores) {
  tile::PointerOrigin written = GlobalEffect::get(store)->origin;
  bool hasRun = !!store->getParentOfType<LoopLikeOpInterface>();
  auto observes = [&](Operation *op) {
    hasRun |= op == store;
    std::optional<GlobalEffect> effect = GlobalEffect::get(op);
    auto flag = dyn_cast<tile::StoreOp>(op);
    return WalkResult(
        failure((flag && flag.getIsCoherent()) || mayObserveOthers(op) ||
                (effect && (hasRun || effect->writes) && !stores.contains(op) &&
                 effect->origin.mayOverlap(written))));
  };
  return !kernel.walk(observes).wasInterrupted();
}

namespace {
struct StoreByTmaPass
    : DevicePass<impl::StoreByTmaPassBase<StoreByTmaPass>, Stage::Padded> {
  using DevicePass::DevicePass;

  void run(func::FuncOp kernel, const Device &device) final {
    SmallVector<tile::DescriptorStoreOp> stores;
    kernel.walk([&](tile::DescriptorStoreOp op) { stores.push_back(op); });
    if (!device.hasTma || stores.empty())
      return markAllAnalysesPreserved();
    BitAnalysis facts(kernel);
    int spareMaps = countSpareMaps(kernel);
    Stores chosen;
    for (tile::DescriptorStoreOp op : stores) {
      tile::MakeDescriptorOp array = op.getArray();
      RankedTensorType type = op.getValue().getType();
      int64_t bytes = tile::getElementBytes(type.getElementType());
      std::optional<TmaArray> tma =
          TmaArray::find(array, op.getOffsets(), facts);
      // The hardware writes whole vectors at the end of a row.
      if (tma && tma->isKnownAtLaunch() && isZero(array.getPadding()) &&
          (comesFromDot(op.getValue()) ||
           (tma->isLarge(device) &&
            !op->getParentOfType<LoopLikeOpInterface>())) &&
          std::ssize(chosen) < spareMaps &&
          facts.get(array.getSizes().back()).zeros >=
              llvm::Log2_64(vectorBytes / bytes) &&
          type.getNumElements() * bytes <= device.sharedBytes / 2 &&
          !isInDivergentRegion(op))
        chosen.insert({op, *tma});
    }
    // One that stays an ordinary store may then observe another.
    for (size_t count = 0;
         std::exchange(count, chosen.size()) != chosen.size();)
      for (tile::DescriptorStoreOp op : stores)
        if (chosen.contains(op) && !isUnobserved(kernel, op, chosen))
          chosen.erase(op);
    for (auto &[store, tma] : chosen) {
      auto op = cast<tile::DescriptorStoreOp>(store);
      TileBuilder b(op);
      Value map = tma.createMap(op).getMap();
      Value buffer =
          AllocOp::create(b, BufferType::get(1, op.getValue().getType(),
                                             *tma.getPlacement().invert()));
      WriteOp::create(b, op.getValue(), buffer, b.i32(0));
      bool isLast = stores.size() == 1 && op->getParentOp() == kernel;
      TmaStoreOp::create(b, map, buffer, b.i32(0),
                         llvm::to_vector(llvm::reverse(op.getOffsets())),
                         isLast);
      op.erase();
    }
    tile::eraseDeadOps(kernel);
  }
};
} // namespace

} // namespace tilewright::gpu
