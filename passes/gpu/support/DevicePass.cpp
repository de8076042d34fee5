//===- DevicePass.cpp - What the GPU passes share -------------------------===//

#include "tilewright/passes/gpu/support/DevicePass.h"
#include "tilewright/analysis/gpu/DotPlan.h"
#include "tilewright/analysis/gpu/Rearrangement.h"
#include "tilewright/analysis/gpu/Scratch.h"
#include "tilewright/analysis/gpu/Uniformity.h"

using namespace mlir;

namespace tilewright::gpu {

/// A thread has about 256 registers, and an assembler's time grows with the
/// square of what spills: to minutes, beyond these limits. Most tiles can be
/// made and used a part at a time, but a dot's accumulator cannot.
constexpr int64_t maxPerThread = 2048, maxSumsPerThread = 1024;

static LogicalResult needs(Operation *op, StringRef pass) {
  return op->emitOpError("needs tilewright-gpu-") << pass << " to run first";
}

/// Whether the layouts of `op`'s results are those that its operands' imply.
static bool hasMatchingLayouts(Operation *op, const Device &device) {
  auto holds = [&](ValueRange values, const Distribution &layout) {
    return llvm::all_of(values, [&](Value value) {
      return !isTile(value) || device.getDistribution(value) == layout;
    });
  };
  if (op->getNumResults() == 0 || op->getNumOperands() == 0 ||
      isa<RegionBranchOpInterface, ConvertLayoutOp, tile::HistogramOp>(op))
    return true;
  Distribution result = device.getDistribution(op->getResult(0));
  if (std::optional<Rearrangement> moves = Rearrangement::get(op))
    return holds(op->getOperands(), moves->getSourceLayout(result));
  if (auto dot = dyn_cast<DotOp>(op))
    return result == dot.getLayout().getDistribution() &&
           holds(dot.getLhs(),
                 DotPlan(dot, device).getOperandLayout(DotPlan::Lhs, result));
  if (auto gather = dyn_cast<tile::GatherOp>(op))
    return holds(gather.getIndices(), result);
  if (auto reduce = dyn_cast<tile::ReduceOp>(op)) {
    Distribution source = device.getDistribution(op->getOperand(0));
    return holds(op->getOperands(), source) &&
           holds(op->getResults(), getReducedLayout(reduce, source));
  }
  return holds(op->getOperands(), result) && holds(op->getResults(), result);
}

static LogicalResult checkShare(Value tile, int64_t held) {
  int64_t limit = isa_and_present<tile::DotOp, DotOp>(tile.getDefiningOp())
                      ? maxSumsPerThread
                      : maxPerThread;
  if (held <= limit)
    return success();
  return tile::emitOutOfResources(tile.getLoc())
         << "each thread would hold " << held
         << " elements of this tile, and the limit is " << limit
         << "; use a smaller tile or more warps";
}

static LogicalResult checkValue(Operation *op, Value value,
                                const Device &device, Stage stage) {
  if (!isa<ShapedType>(value.getType()))
    return success();
  if (!tile::isTileType(value.getType()))
    return op->emitOpError("has a value that is no tile: ") << value.getType();
  if (stage >= Stage::Padded && !llvm::isPowerOf2_32(getIndexMask(value) + 1))
    return needs(op, "pad-tiles");
  LayoutAttr layout = getLayout(value.getType());
  if (stage < Stage::WithLayouts && layout)
    return op->emitOpError("already has a layout");
  if (stage == Stage::Tile)
    return success();
  if (stage < Stage::WithLayouts)
    return checkShare(value, (getIndexMask(value) + 1) / device.getThreads());
  if (!layout || std::ssize(layout.getLanes()) != device.laneBits ||
      std::ssize(layout.getWarps()) != device.warpBits)
    return needs(op, "assign-layouts");
  return checkShare(value, int64_t{1} << layout.getRegisters().size());
}

static LogicalResult checkOp(Operation *op, const Device &device, Stage stage) {
  for (Region &region : op->getRegions())
    if (!region.empty() && !region.hasOneBlock())
      return op->emitOpError("has several blocks; use 'scf' for control flow");
  SmallVector<Value> values;
  forEachDefinedValue(op, [&](Value value) { values.push_back(value); });
  for (Value value : values)
    if (failed(checkValue(op, value, device, stage)))
      return failure();
  if (failed(tile::checkDecomposed(op)))
    return failure();
  if (isa<func::CallOp>(op))
    return op->emitOpError("needs the inliner to run first");
  if (!op->isRegistered() ||
      (isa<RegionBranchOpInterface>(op) && getDecidingOperands(op).empty()))
    return op->emitOpError("cannot be lowered for a GPU");
  if (stage >= Stage::Padded && isa<tile::SliceOp, tile::ConcatOp>(op) &&
      !Rearrangement::get(op))
    return needs(op, "pad-tiles");
  if (stage >= Stage::Expanded &&
      isa<tile::BlockAccessOpInterface, tile::MakeDescriptorOp, tile::DotOp>(
          op))
    return needs(op, isa<tile::DotOp>(op) ? "buffer-dots" : "expand-blocks");
  if (stage >= Stage::WithLayouts && !hasMatchingLayouts(op, device))
    return op->emitOpError("has operands in other layouts than it needs");
  if (stage >= Stage::Allocated && !getSharedOffset(op) &&
      (isa<AllocOp>(op) || getScratchBytes(op, device) != 0))
    return needs(op, "allocate-shared");
  return success();
}

LogicalResult checkStage(func::FuncOp kernel, const Device &device,
                         Stage stage) {
  if (failed(tile::checkHasNoPhases(kernel)))
    return failure();
  if (kernel.getNumResults() != 0 ||
      !llvm::all_of(kernel.getArgumentTypes(), tile::isElementType))
    return kernel.emitError("a kernel takes scalars and returns nothing");
  WalkResult walk = kernel.walk<WalkOrder::PreOrder>(
      [&](Operation *op) { return WalkResult(checkOp(op, device, stage)); });
  if (!walk.wasInterrupted() && stage >= Stage::Allocated) {
    UniformityAnalysis uniformity(kernel);
    walk = kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
      return WalkResult(uniformity.isUnresolved(op)
                            ? needs(op, "resolve-divergence")
                            : success());
    });
  }
  return failure(walk.wasInterrupted());
}

} // namespace tilewright::gpu
