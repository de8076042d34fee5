//===- TileBuffer.cpp - A tile's place in the arena -----------------------===//

#include "tilewright/passes/cpu/TileBuffer.h"
#include "tilewright/passes/Passes.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::cpu;
using tile::BlockView;
using tile::ScalarBuilder;

static RankedTensorType getStoredType(RankedTensorType type) {
  if (!type.getElementType().isInteger(1))
    return type;
  return type.clone(IntegerType::get(type.getContext(), 8));
}

BlockView cpu::getPackedView(Value base, ArrayRef<int64_t> shape,
                             unsigned innermost) {
  SmallVector<int64_t> moved(shape);
  std::rotate(moved.begin() + innermost, moved.begin() + innermost + 1,
              moved.end());
  BlockView view = BlockView::getDense(base, moved);
  std::rotate(view.axes.begin() + innermost, view.axes.end() - 1,
              view.axes.end());
  return view;
}

TileBuffer::TileBuffer(ScalarBuilder &b, Type tileType,
                       std::optional<unsigned> innermost)
    : type(cast<RankedTensorType>(tileType)) {
  Value base = AllocOp::create(
      b, tile::PointerType::get(getStoredType(type).getElementType()),
      type.getNumElements());
  view = getPackedView(base, type.getShape(),
                       innermost.value_or(type.getRank() - 1));
}

void TileBuffer::store(ScalarBuilder &b, Value tile) const {
  if (getStoredType(type) != type)
    tile = arith::ExtUIOp::create(b, getStoredType(type), tile);
  tile::BlockStoreOp::create(b, view, tile);
}

Value TileBuffer::load(ScalarBuilder &b) const {
  Value tile = tile::BlockLoadOp::create(b, getStoredType(type), view);
  if (tile.getType() == type)
    return tile;
  return arith::TruncIOp::create(b, type, tile);
}

bool cpu::readsWholeBuffer(Value tile) {
  auto load = tile.getDefiningOp<tile::BlockLoadOp>();
  return load && !load.getMask() && load.getOffsets().empty() &&
         load.getView().covers(load.getType().getShape()) &&
         !Storage(load.getBase()).isExternal;
}

Value cpu::materialize(Value tile, unsigned innermost) {
  auto uses = llvm::to_vector(llvm::make_pointer_range(tile.getUses()));
  ScalarBuilder b(tile.getLoc(), tile.getContext());
  b.setInsertionPointAfterValue(tile);
  TileBuffer buffer(b, tile.getType(), innermost);
  buffer.store(b, tile);
  Value stored = buffer.load(b);
  for (OpOperand *use : uses)
    use->set(stored);
  return stored;
}

BlockView cpu::selectView(ScalarBuilder &b, Value condition,
                          const BlockView &direct, const BlockView &fallback) {
  auto select = [&](OpFoldResult x, OpFoldResult y) -> OpFoldResult {
    if (isEqualConstantIntOrValue(x, y))
      return x;
    return b.select(condition, b.i64(x), b.i64(y));
  };
  BlockView view{b.select(condition, direct.base, fallback.base), {}};
  for (auto [x, y] : llvm::zip_equal(direct.axes, fallback.axes))
    view.axes.push_back(
        {select(x.stride, y.stride), select(x.lower, y.lower),
         select(x.upper, y.upper),
         x.offsets ? b.select(condition, x.offsets, 0) : Value()});
  return view;
}

void cpu::unless(ScalarBuilder &b, Value guard, bool nearlyAlways,
                 function_ref<void()> fallback) {
  auto choice = scf::IfOp::create(b, guard, /*withElseRegion=*/true);
  choice->setAttr(tile::nearlyAlwaysAttrName, b.getBoolAttr(nearlyAlways));
  OpBuilder::InsertionGuard restore(b);
  b.setInsertionPoint(choice.elseYield());
  fallback();
}

Storage::Storage(Value pointer) {
  SetVector<Value> sources;
  sources.insert(pointer);
  for (size_t i = 0; i < sources.size(); ++i) {
    Value source = sources[i];
    Operation *op = source.getDefiningOp();
    if (isa_and_present<AllocOp>(op))
      buffers.push_back(source);
    else if (isa_and_present<tile::AddPtrOp, tile::PtrCastOp>(op))
      sources.insert(op->getOperand(0));
    else if (isa_and_present<arith::SelectOp>(op))
      sources.insert_range(op->getOperands().drop_front());
    else
      isExternal = true;
  }
}

Storage Storage::getExternal() {
  Storage storage;
  storage.isExternal = true;
  return storage;
}

bool Storage::mayBeWrittenBy(Operation *op) const {
  if (isa<CallOpInterface>(op) || !op->isRegistered())
    return true;
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (auto interface = dyn_cast<MemoryEffectOpInterface>(op))
    interface.getEffects(effects);
  return llvm::any_of(effects, [&](const auto &effect) {
    if (!isa<MemoryEffects::Write>(effect.getEffect()) ||
        effect.getResource() == tile::OutputResource::get())
      return false;
    Storage target =
        effect.getValue() ? Storage(effect.getValue()) : getExternal();
    return (isExternal && target.isExternal) ||
           llvm::any_of(buffers, [&](Value buffer) {
             return llvm::is_contained(target.buffers, buffer);
           });
  });
}
