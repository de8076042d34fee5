//===- TilesToLoops.cpp - Turn roots into fused loop nests ----------------===//

#include "tilewright/conversion/tile_to_vector/Passes.h"
#include "tilewright/conversion/tile_to_vector/internal/Roots.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tilewright::cpu {
#define GEN_PASS_DEF_TILESTOLOOPSPASS
#include "tilewright/conversion/tile_to_vector/Passes.h.inc"
} // namespace tilewright::cpu

using namespace mlir;
using namespace tilewright;
using namespace tilewright::cpu;
using tile::ScalarBuilder;

Values cpu::mapLanes(ScalarBuilder &b, Operation *op, const VectorUnit &unit,
                     function_ref<Values(LaneEvaluator &, Values)> compute) {
  AffineMap index = getIdentityIndex(getRootShape(op), op->getContext());
  ResultBuffers results(b, op->getResultTypes());
  LoopNest(b, op, index, unit).forEachVector([&](LaneEvaluator &evaluator) {
    Values values =
        compute(evaluator, evaluator.evaluate(MutableOperandRange(op), index));
    if (!op->use_empty())
      results.write(evaluator, index, values);
  });
  return results.load(b);
}

static Values lowerAssert(ScalarBuilder &b, tile::AssertOp op,
                          const VectorUnit &unit) {
  return mapLanes(b, op, unit, [&](LaneEvaluator &evaluator, Values operands) {
    const Lanes &lanes = evaluator.lanes;
    Value holds = lanes.select(evaluator.active, operands[0], b.boolean(true));
    tile::AssertOp::create(b, lanes.all(holds), op.getMessage());
    return Values();
  });
}

static Values lowerHistogram(ScalarBuilder &b, tile::HistogramOp op,
                             const VectorUnit &unit) {
  TileBuffer counts(b, op.getType());
  Value base = counts.getView().base;
  int64_t bins = op.getType().getNumElements();
  b.loop(b.i64(0), b.i64(bins), 1, [&](Value bin) {
    tile::StoreOp::create(b, b.advance(base, bin), b.zero(b.getI32Type()),
                          Value());
  });
  AffineMap index = getIdentityIndex(getRootShape(op), op.getContext());
  LoopNest(b, op, index, unit).forEachVector([&](LaneEvaluator &evaluator) {
    Value bin = evaluator.evaluate(op.getSource(), index);
    b.when(b.compare(arith::CmpIPredicate::ult, bin, bins), [&] {
      Value count = b.advance(base, bin);
      tile::StoreOp::create(b, count, b.add(tile::LoadOp::create(b, count), 1),
                            Value());
    });
  });
  return {counts.load(b)};
}

static Values lowerAnyRoot(ScalarBuilder &b, Operation *root,
                           const VectorUnit &unit) {
  return TypeSwitch<Operation *, Values>(root)
      .Case<tile::BlockStoreOp, tile::StoreOp, tile::ReduceOp, tile::ScanOp>(
          [&](auto op) { return lowerRoot(b, op, unit); })
      .Case([&](tile::AssertOp op) { return lowerAssert(b, op, unit); })
      .Case([&](tile::HistogramOp op) { return lowerHistogram(b, op, unit); })
      .Case([&](tile::UnsplatOp op) {
        AffineMap index = getIdentityIndex(getRootShape(op), op.getContext());
        return LaneEvaluator(Lanes(b, 1), {}, {}, {})
            .evaluate(MutableOperandRange(op), index);
      })
      .Case([&](tile::MapOp op) {
        return mapLanes(b, op, unit,
                        [&](LaneEvaluator &evaluator, const Values &in) {
                          return evaluator.lanes.apply(op.getRegion(), in);
                        });
      })
      .Default([&](Operation *op) {
        // Atomics and volatile loads, an element at a time.
        return mapLanes(b, op, unit,
                        [&](LaneEvaluator &evaluator, const Values &in) {
                          return evaluator.lanes.apply(op, in);
                        });
      });
}

/// The format that `KernelContext::print` takes.
static std::string getPrintFormat(tile::PrintOp op) {
  std::string format;
  llvm::raw_string_ostream os(format);
  os << (op.getHex() ? "#" : "");
  Type type = op.getValue() ? op.getValue().getType() : Type();
  Type element = type ? getElementTypeOrSelf(type) : Type();
  if (!element || isa<tile::PointerType>(element))
    os << (element ? "ptr" : "none");
  else if (op.getIsUnsigned() && element.isInteger() && !element.isInteger(1))
    os << 'u' << element.getIntOrFloatBitWidth();
  else
    os << element;
  os << ' ';
  if (!type || type == element)
    os << '-';
  else
    llvm::interleave(tile::getShape(type), os, "x");
  os << ' ' << op.getPrefix();
  return format;
}

/// Has `op` print from a buffer, which a store fills.
static void bufferPrint(tile::PrintOp op) {
  ScalarBuilder b(op);
  Value value = op.getValue() ? op.getValue() : b.i64(0);
  if (!isTile(value))
    value = b.splat(value, 1);
  TileBuffer buffer(b, value.getType());
  buffer.store(b, value);
  PrintOp::create(b, getPrintFormat(op), buffer.getView().base);
  op.erase();
}

/// Has a constant whose elements differ be read from a table.
static void tabulate(arith::ConstantOp op) {
  auto elements = dyn_cast<DenseElementsAttr>(op.getValue());
  if (!elements || !isTile(op) || elements.isSplat())
    return;
  ScalarBuilder b(op);
  bool isMask = elements.getElementType().isInteger(1);
  if (isMask)
    elements = elements.mapValues(b.getI8Type(),
                                  [](const APInt &bit) { return bit.zext(8); });
  auto type = cast<RankedTensorType>(elements.getType());
  Value table =
      TableOp::create(b, tile::PointerType::get(type.getElementType()),
                      cast<DenseIntOrFPElementsAttr>(elements));
  Value tile = tile::BlockLoadOp::create(
      b, type, tile::BlockView::getDense(table, type.getShape()));
  op.replaceAllUsesWith(isMask ? b.resize(tile, b.getI1Type()) : tile);
  op.erase();
}

/// Reports what the passes before this one should have removed.
static WalkResult checkPrepared(Operation *op) {
  if (isa<tile::DotOp>(op))
    return op->emitOpError("needs tilewright-cpu-pack-dots to run first");
  if (!isFusible(op) && !isRoot(op) &&
      (llvm::any_of(op->getOperands(), isTile) ||
       llvm::any_of(op->getResults(), isTile))) {
    Operation *owner =
        op->hasTrait<OpTrait::IsTerminator>() ? op->getParentOp() : op;
    if (!isa<scf::ForOp, scf::WhileOp, scf::IfOp>(owner))
      return op->emitOpError("is not supported on tiles");
    return op->emitOpError(
        "passes a tile, and so needs "
        "tilewright-cpu-bufferize-control-flow to run first");
  }
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (llvm::any_of(block.getArguments(), isTile))
        return op->emitOpError("cannot have a block that takes a tile");
  if (auto gather = dyn_cast<tile::GatherOp>(op);
      gather && !readsWholeBuffer(gather.getSource()))
    return op->emitOpError("needs tilewright-cpu-plan-fusion to run first");
  return WalkResult::advance();
}

namespace {
struct TilesToLoopsPass : cpu::impl::TilesToLoopsPassBase<TilesToLoopsPass> {
  using TilesToLoopsPassBase::TilesToLoopsPassBase;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (llvm::any_of(kernel.getArguments(), isTile)) {
      kernel.emitError("a kernel cannot take a tile");
      return signalPassFailure();
    }
    if (kernel.walk(checkPrepared).wasInterrupted())
      return signalPassFailure();
    kernel.walk(bufferPrint);
    kernel.walk(tabulate);

    VectorUnit unit(features);
    kernel.walk([&](Operation *op) {
      if (!isRoot(op))
        return;
      ScalarBuilder b(op);
      op->replaceAllUsesWith(lowerAnyRoot(b, op, unit));
      op->erase();
    });
    tile::eraseDeadOps(kernel);
    kernel.walk(
        [](scf::IfOp op) { op->removeAttr(tile::nearlyAlwaysAttrName); });
  }
};
} // namespace
