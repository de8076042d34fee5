//===- AssignLayouts.cpp - Give every tile a layout -----------------------===//

#include "tilewright/analysis/gpu/Coalescing.h"
#include "tilewright/analysis/gpu/DotPlan.h"
#include "tilewright/analysis/gpu/Rearrangement.h"
#include "tilewright/passes/gpu/support/DevicePass.h"

#include "mlir/IR/Iterators.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilewright::gpu {

#define GEN_PASS_DEF_ASSIGNLAYOUTSPASS
#include "tilewright/passes/gpu/Passes.h.inc"

/// Preferences pass through a loop's carried values once in each round.
constexpr int flowRounds = 3;

/// Whether `op` can be run again, to give its tile in another layout.
static bool isRepeatable(Operation *op) {
  if (!op || op->getNumResults() == 0 || !isTile(op->getResult(0)))
    return false;
  if (auto load = dyn_cast<tile::LoadOp>(op))
    return !load.getIsVolatile();
  return isa<ReadOp>(op) ||
         (isPure(op) && op->getNumRegions() == 0 &&
          !isa<tile::GatherOp, tile::HistogramOp, PartnerOp>(op));
}

namespace {
/// The layout in which a tile comes at no extra cost. Many tiles have none.
struct Preference {
  enum Strength : uint8_t { Default, Loaded, Computed, Multiplied };

  /// On a tie the shorter run wins, since a longer one can be loaded in parts.
  bool beats(const Preference &other) const {
    return std::pair(strength, -std::countr_one(layout.registers)) >
           std::pair(other.strength, -std::countr_one(other.layout.registers));
  }

  Distribution layout;
  Strength strength;
};

class LayoutAssigner {
public:
  LayoutAssigner(func::FuncOp kernel, const Device &device)
      : kernel(kernel), device(device), facts(kernel),
        coalescer(kernel, device, facts) {}

  void run(bool remarks);

private:
  std::optional<Preference> getStrongest(ValueRange values) const;
  Distribution getOrDefault(ValueRange values) const;
  void prefer(ValueRange values, const std::optional<Preference> &preference);
  void flow(Operation *op);
  void flowThroughRegions(RegionBranchOpInterface op);
  Distribution chooseForAccess(Operation *op);
  Distribution chooseForReduction(tile::ReduceOp op) const;

  Distribution getSourceLayout(Operation *op, const Distribution &layout) const;
  bool canRepeat(Value tile, const Distribution &layout);
  Value get(Value tile, const Distribution &layout);
  void serveOperands(Operation *op);
  Type getType(Value tile, const Distribution &layout) const {
    return cast<RankedTensorType>(tile.getType())
        .cloneWithEncoding(
            LayoutAttr::get(tile.getContext(), getShape(tile), layout));
  }
  void explain(Operation *op);

  func::FuncOp kernel;
  const Device &device;
  BitAnalysis facts;
  Coalescer coalescer;
  DenseMap<Value, Preference> preferences;
  /// The layout of the sources of each reduction to a tile.
  DenseMap<Operation *, Distribution> reducedLayouts;
  /// Both are keyed by an original tile, and its type in some layout.
  DenseMap<std::pair<Value, Type>, Value> versions;
  DenseMap<std::pair<Value, Type>, bool> repeatable;
  /// The tiles that could be repeated, along with a concatenation.
  DenseSet<Value> concatenated;
};
} // namespace

//===----------------------------------------------------------------------===//
// Forward: what each tile prefers
//===----------------------------------------------------------------------===//

std::optional<Preference>
LayoutAssigner::getStrongest(ValueRange values) const {
  std::optional<Preference> strongest;
  for (Value value : values)
    if (auto found = preferences.find(value);
        found != preferences.end() &&
        (!strongest || found->second.beats(*strongest)))
      strongest = found->second;
  return strongest;
}

Distribution LayoutAssigner::getOrDefault(ValueRange values) const {
  std::optional<Preference> strongest = getStrongest(values);
  return strongest ? strongest->layout
                   : coalescer.getDefault(getShape(values[0]));
}

void LayoutAssigner::prefer(ValueRange values,
                            const std::optional<Preference> &preference) {
  for (Value value : values)
    if (preference && isTile(value))
      preferences.insert_or_assign(value, *preference);
}

/// The layout of an access that is not free to take its consumer's.
Distribution LayoutAssigner::chooseForAccess(Operation *op) {
  std::optional<Preference> given = getStrongest(op->getOperands());
  if (given && !isa<AsyncCopyOp>(op) &&
      GlobalAccess::get(op)->isWellServedBy(facts, given->layout))
    return given->layout;
  return coalescer.getForAccess(op);
}

/// Where control goes from `point`. Of a loop's body and its results, which
/// get the same values, that is the body.
static RegionSuccessor getMainSuccessor(RegionBranchOpInterface op,
                                        RegionBranchPoint point) {
  SmallVector<RegionSuccessor, 2> successors;
  op.getSuccessorRegions(point, successors);
  const auto *inner =
      llvm::find_if_not(successors, std::mem_fn(&RegionSuccessor::isParent));
  return inner == successors.end() ? successors.front() : *inner;
}

/// Visits each tile that a loop or a branch passes on, and where to.
static void
forEachFlow(RegionBranchOpInterface op,
            function_ref<void(OpOperand &source, Value target)> visit) {
  for (RegionBranchPoint point : op.getAllRegionBranchPoints()) {
    RegionSuccessor next = getMainSuccessor(op, point);
    OperandRange sources = op.getSuccessorOperands(point, next);
    for (auto [number, target] : llvm::enumerate(next.getSuccessorInputs()))
      if (isTile(target))
        visit(sources.getBase()[number], target);
  }
}

/// The block arguments whose layouts a loop's results share.
static ValueRange getResultTwins(RegionBranchOpInterface op) {
  for (RegionBranchPoint point : op.getAllRegionBranchPoints()) {
    SmallVector<RegionSuccessor, 2> successors;
    op.getSuccessorRegions(point, successors);
    if (!point.isParent() &&
        llvm::any_of(successors, std::mem_fn(&RegionSuccessor::isParent)))
      return getMainSuccessor(op, point).getSuccessorInputs();
  }
  return op->getResults();
}

void LayoutAssigner::flowThroughRegions(RegionBranchOpInterface op) {
  auto pull = [&](OpOperand &source, Value target) {
    prefer(target, getStrongest({source.get(), target}));
  };
  forEachFlow(op, pull);
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      flow(&inner);
  forEachFlow(op, pull);
  for (auto [result, twin] :
       llvm::zip_equal(op->getResults(), getResultTwins(op)))
    prefer(result, getStrongest(twin));
}

/// Moves register bits to the threads that hold copies. Otherwise each of a
/// series of slices and concatenations would double a thread's share.
static Distribution dealToCopies(Distribution layout) {
  for (Indices *threads : {&layout.lanes, &layout.warps}) {
    for (Index &basis : *threads) {
      if (basis == 0)
        basis = llvm::bit_floor(layout.registers);
      layout.registers &= ~basis;
    }
  }
  return layout;
}

/// Whether all of `tiles` are arithmetic on broadcasts of smaller ones.
static bool areOuterProducts(ValueRange tiles) {
  SetVector<Value> values(llvm::from_range, tiles);
  for (size_t i = 0; i < values.size(); ++i) {
    Operation *op = values[i].getDefiningOp();
    if (!isTile(values[i]) || tile::getSplatElement(values[i]) ||
        isa_and_present<tile::BroadcastOp>(op))
      continue;
    if (!op || !op->hasTrait<OpTrait::Elementwise>() || !isPure(op))
      return false;
    values.insert_range(op->getOperands());
  }
  return true;
}

/// What costs the same in any layout is reduced within each thread, if there
/// are results enough for all.
Distribution LayoutAssigner::chooseForReduction(tile::ReduceOp op) const {
  Value source = op.getOperand(0);
  Index all = getIndexMask(source),
        kept = all & ~getAxisMask(getShape(source), op.getAxis());
  if (std::popcount(kept) < device.laneBits + device.warpBits ||
      !areOuterProducts(op.getOperands()))
    return getOrDefault(op.getOperands());
  return coalescer.getDefault(getShape(op.getResult(0)))
      .through({getBits(kept)}, all);
}

void LayoutAssigner::flow(Operation *op) {
  if (auto branch = dyn_cast<RegionBranchOpInterface>(op))
    return flowThroughRegions(branch);
  if (op->getNumResults() == 0 || !isTile(op->getResult(0)))
    return;
  std::optional<Preference> given = getStrongest(op->getOperands());
  auto computed = [&](const Distribution &layout) {
    return Preference{layout,
                      given ? std::max(given->strength, Preference::Computed)
                            : Preference::Default};
  };
  using Result = std::optional<Preference>;
  prefer(
      op->getResults(),
      TypeSwitch<Operation *, Result>(op)
          .Case([&](tile::BroadcastOp) { return std::nullopt; })
          .Case<tile::ReshapeOp, tile::PermuteOp, tile::SliceOp,
                tile::ConcatOp>([&](auto) {
            if (given)
              given->layout =
                  Rearrangement::get(op)->getResultLayout(given->layout);
            if (given && isa<tile::SliceOp>(op))
              given->layout = dealToCopies(given->layout);
            return given;
          })
          .Case([&](ReadOp read) {
            return Preference{
                coalescer.getForBuffer(read.getBuffer().getType()),
                Preference::Default};
          })
          .Case([&](PartnerOp) {
            return computed(getOrDefault(op->getOperands()));
          })
          .Case([&](DotOp dot) {
            return Preference{dot.getLayout().getDistribution(),
                              Preference::Multiplied};
          })
          .Case([&](tile::ReduceOp reduce) {
            reducedLayouts[op] = chooseForReduction(reduce);
            return computed(getReducedLayout(reduce, reducedLayouts[op]));
          })
          .Case([&](tile::GatherOp gather) {
            return computed(getOrDefault(gather.getIndices()));
          })
          .Case([&](tile::HistogramOp) {
            return computed(coalescer.getDefault(getShape(op->getResult(0))));
          })
          .Default([&](Operation *) -> Result {
            std::optional<GlobalAccess> access = GlobalAccess::get(op);
            if (!isRepeatable(op))
              return computed(
                  access  ? chooseForAccess(op)
                  : given ? given->layout
                          : coalescer.getDefault(getShape(op->getResult(0))));
            if (!access || access->getContiguousBits(facts).empty())
              return given;
            return Preference{coalescer.getForAccess(op), Preference::Loaded};
          }));
}

//===----------------------------------------------------------------------===//
// Backward: what each consumer needs
//===----------------------------------------------------------------------===//

Distribution LayoutAssigner::getSourceLayout(Operation *op,
                                             const Distribution &layout) const {
  std::optional<Rearrangement> moves = Rearrangement::get(op);
  return moves ? moves->getSourceLayout(layout) : layout;
}

/// Whether `tile` is made outside the loop around `user`, so that converting it
/// costs the loop nothing.
static bool isInvariant(Value tile, Operation *user) {
  auto loop = user->getParentOfType<LoopLikeOpInterface>();
  return loop && loop.isDefinedOutsideOfLoop(tile);
}

bool LayoutAssigner::canRepeat(Value tile, const Distribution &layout) {
  auto preferred = preferences.find(tile);
  if (preferred == preferences.end() || preferred->second.layout == layout)
    return true;
  Operation *op = tile.getDefiningOp();
  // Threads on both sides of a concatenation compute both, so repeating a
  // series of them would double the work with each.
  if (!isRepeatable(op) || (isa<tile::ConcatOp>(op) &&
                            llvm::any_of(op->getOperands(), [&](Value side) {
                              return concatenated.contains(side);
                            })))
    return false;
  std::pair key(tile, getType(tile, layout));
  if (auto known = repeatable.find(key); known != repeatable.end())
    return known->second;
  Distribution source = getSourceLayout(op, layout);
  bool can = (!isa<tile::LoadOp>(op) ||
              GlobalAccess::get(op)->isWellServedBy(facts, layout)) &&
             llvm::all_of(op->getOperands(), [&](Value operand) {
               return isInvariant(operand, op) || canRepeat(operand, source);
             });
  return repeatable[key] = can;
}

Value LayoutAssigner::get(Value tile, const Distribution &layout) {
  if (!isTile(tile))
    return tile;
  Type type = getType(tile, layout);
  if (Value version = versions.lookup({tile, type}))
    return version;
  OpBuilder builder(tile.getContext());
  Operation *op = tile.getDefiningOp();
  if (!canRepeat(tile, layout)) {
    Value source = get(tile, preferences.at(tile).layout);
    builder.setInsertionPointAfterValue(source);
    return versions[{tile, type}] =
               ConvertLayoutOp::create(builder, tile.getLoc(), type, source);
  }
  if (!isRepeatable(op))
    return tile;

  Distribution source = getSourceLayout(op, layout);
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return get(operand, source); });
  builder.setInsertionPoint(op);
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  for (auto [original, result] :
       llvm::zip_equal(op->getResults(), copy->getResults())) {
    result.setType(getType(result, layout));
    versions[{original, result.getType()}] = result;
  }
  if (auto constant = dyn_cast<arith::ConstantOp>(copy))
    constant.setValueAttr(cast<DenseElementsAttr>(constant.getValue())
                              .reshape(cast<ShapedType>(type)));
  return versions.at({tile, type});
}

void LayoutAssigner::serveOperands(Operation *op) {
  auto serve = [&](OpOperand &operand, const Distribution &layout) {
    operand.set(get(operand.get(), layout));
  };
  if (auto branch = dyn_cast<RegionBranchOpInterface>(op))
    return forEachFlow(branch, [&](OpOperand &source, Value target) {
      serve(source, preferences.at(target).layout);
    });
  if (op->hasTrait<OpTrait::IsTerminator>() ||
      llvm::none_of(op->getOperands(), isTile))
    return;
  bool hasTileResult = op->getNumResults() != 0 && isTile(op->getResult(0));
  Distribution layout;
  if (hasTileResult && !isa<tile::HistogramOp>(op))
    layout =
        reducedLayouts.lookup_or(op, preferences.at(op->getResult(0)).layout);
  else
    layout = GlobalAccess::get(op) ? chooseForAccess(op)
                                   : getOrDefault(op->getOperands());
  if (auto write = dyn_cast<WriteOp>(op))
    if (Distribution wide = coalescer.getForBuffer(write.getBuffer().getType());
        canRepeat(write.getValue(), wide))
      layout = wide;
  for (OpOperand &operand : op->getOpOperands()) {
    bool isFirst = operand.getOperandNumber() == 0;
    if (auto dot = dyn_cast<DotOp>(op); dot && isFirst)
      serve(operand,
            DotPlan(dot, device).getOperandLayout(DotPlan::Lhs, layout));
    else
      serve(operand, isa<tile::GatherOp>(op) && isFirst
                         ? getOrDefault(operand.get())
                         : layout);
  }
}

void LayoutAssigner::explain(Operation *op) {
  std::optional<GlobalAccess> access = GlobalAccess::get(op);
  if (!access || access->isAtomic ||
      getIndexMask(access->pointer) < Index(device.getThreads()) ||
      !access->getVectorBits(facts).empty())
    return;
  emitRemark(op->getLoc())
      << "this access moves one element at a time: its "
      << (access->getContiguousBits(facts).empty()
              ? "addresses are not known to be consecutive along any axis"
              : "addresses, or the edge of its mask, are not known to be "
                "aligned");
}

void LayoutAssigner::run(bool remarks) {
  auto flowAll = [&] {
    for (Operation &op : kernel.getOps())
      flow(&op);
  };
  for (int round = 0; round < flowRounds; ++round)
    flowAll();
  SmallVector<Operation *> repeated, roots;
  SmallVector<Value> fixed;
  kernel.walk([&](Operation *op) {
    if (remarks)
      explain(op);
    (isRepeatable(op) ? repeated : roots).push_back(op);
    if (isRepeatable(op) &&
        (isa<tile::ConcatOp>(op) ||
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return concatenated.contains(operand);
         })))
      concatenated.insert_range(op->getResults());
    if (!isRepeatable(op))
      forEachDefinedValue(op, [&](Value value) {
        if (isTile(value))
          fixed.push_back(value);
      });
  });
  for (Value tile : fixed)
    if (!preferences.contains(tile))
      prefer(tile, Preference{coalescer.getDefault(getShape(tile)),
                              Preference::Default});
  flowAll();

  for (Value tile : fixed)
    tile.setType(getType(tile, preferences.at(tile).layout));
  for (Operation *op : roots)
    serveOperands(op);
  for (Operation *op : llvm::reverse(repeated))
    op->erase();
}

namespace {
struct AssignLayoutsPass
    : DevicePass<impl::AssignLayoutsPassBase<AssignLayoutsPass>,
                 Stage::Expanded> {
  using DevicePass::DevicePass;

  void run(func::FuncOp kernel, const Device &device) final {
    LayoutAssigner(kernel, device).run(remarks);
  }
};
} // namespace

} // namespace tilewright::gpu
