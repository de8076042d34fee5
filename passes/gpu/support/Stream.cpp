//===- Stream.cpp - A load that becomes a copy to a buffer ----------------===//

#include "tilewright/passes/gpu/support/Stream.h"
#include "tilewright/analysis/gpu/GlobalAccess.h"
#include "tilewright/analysis/gpu/Rearrangement.h"
#include "tilewright/analysis/gpu/Swizzle.h"

using namespace mlir;

namespace tilewright::gpu {

Stream::Stream(Operation *load) : load(load) {
  auto getOnlyUser = [&](Operation *op) {
    return op->hasOneUse() && op->user_begin()->getBlock() == load->getBlock()
               ? *op->user_begin()
               : nullptr;
  };
  Operation *user = getOnlyUser(load);
  reshape = dyn_cast_if_present<tile::ReshapeOp>(user);
  if (reshape)
    user = getOnlyUser(user);
  permute = dyn_cast_if_present<tile::PermuteOp>(user);
  if (permute)
    user = getOnlyUser(user);
  write = dyn_cast_if_present<WriteOp>(user);
  if (write)
    type = write.getBuffer().getType();
}

LinearMap Stream::getToLoad() const {
  return permute ? Rearrangement::get(permute)->toSource
                 : LinearMap{getBits(getIndexMask(load->getResult(0)))};
}

void Stream::readBack(const LinearMap &placement) {
  write = nullptr;
  reshape = nullptr;
  permute = nullptr;
  type =
      BufferType::get(1, cast<RankedTensorType>(load->getResult(0).getType()),
                      *placement.invert());
}

bool Stream::tryTma(BitAnalysis &facts, bool buildsMaps) {
  auto op = dyn_cast<tile::DescriptorLoadOp>(load);
  if (!op)
    return false;
  // TMA pads with zeros. Padding that is not constant is tested at run time.
  if (Value padding = op.getArray().getPadding();
      !isZero(padding) && matchPattern(padding, m_Constant()))
    return false;
  std::optional<TmaArray> array =
      TmaArray::find(op.getArray(), op.getOffsets(), facts);
  if (!array || !(buildsMaps || array->isKnownAtLaunch()))
    return false;
  if (TmaArray direct = *array;
      write && direct.usePlacement(type.getLayout().getPlacement().after(
                   *getToLoad().invert())))
    array = direct;
  else
    readBack(array->getPlacement());
  tma = array;
  return true;
}

bool Stream::tryCopy(BitAnalysis &facts) {
  auto op = cast<tile::LoadOp>(load);
  GlobalAccess access = *GlobalAccess::get(op);
  Indices vector = access.getVectorBits(facts);
  int64_t bytes = access.getElementBytes();
  if (op.getIsCoherent() || bytes << vector.size() < bankBytes)
    return false;
  if (write && isZero(op.getOther())) {
    Indices stored = getToLoad()(
        getSharedVectorBits(type.getLayout().getPlacement(), ~Index{0}, bytes));
    if (vector.size() <= stored.size() &&
        llvm::equal(vector, ArrayRef(stored).take_front(vector.size())))
      return true;
  }
  // It is read back in a layout that is not known yet. Rows are swizzled, in
  // case that runs across them.
  Indices order = access.getContiguousBits(facts);
  Indices rows = getBits(getIndexMask(op) & ~unite(order));
  order.append(rows);
  readBack(getSwizzledPlacement(order, llvm::Log2_64(vectorBytes / bytes),
                                bytes, rows));
  return true;
}

ValueRange Stream::getAddress() const {
  return load->getOperands().drop_front(tma.has_value());
}

void Stream::allocate(TileBuilder &b, int slots) {
  buffer = AllocOp::create(
      b, BufferType::get(b.getContext(), slots, type.getTile()));
}

void Stream::issue(TileBuilder &b, Value slot, Value mbarriers,
                   function_ref<Value(Value)> lookUp, bool isSlow) const {
  Location outer = b.getLoc();
  b.setLoc(load->getLoc());
  if (tma) {
    auto position = llvm::map_to_vector(llvm::reverse(getAddress()), lookUp);
    TmaLoadOp::create(b, map.getMap(), buffer, mbarriers, slot, position,
                      isSlow);
  } else {
    auto get = [&](Value tile) {
      tile = tile ? lookUp(tile) : tile;
      if (tile && reshape)
        tile = b.reshape(tile, getShape(reshape));
      return tile && permute ? b.permute(tile, permute.getOrder()) : tile;
    };
    auto op = cast<tile::LoadOp>(load);
    Value pointers = get(op.getPointer());
    AsyncCopyOp::create(b, pointers, buffer, slot, get(op.getMask()), isSlow);
  }
  b.setLoc(outer);
}

Value Stream::consume(TileBuilder &b, Value slot) {
  if (write) {
    Value replaced = write.getBuffer();
    write.erase();
    for (OpOperand &use : llvm::make_early_inc_range(replaced.getUses())) {
      if (isa<DotOp>(use.getOwner()))
        use.getOwner()->setOperand(use.getOperandNumber() + 1, slot);
      use.set(buffer);
    }
    return {};
  }
  Value tile = ReadOp::create(b, load->getResult(0).getType(), buffer, slot);
  if (auto op = dyn_cast<tile::LoadOp>(load);
      op && op.getMask() && !isZero(op.getOther()))
    return b.select(op.getMask(), tile, op.getOther());
  return tile;
}

tile::LoadOp dropRepeats(tile::LoadOp load, BitAnalysis &facts) {
  Index constant = getIndexMask(load);
  for (Value operand : load->getOperands())
    constant &= facts.get(operand).getConstantBits();
  ArrayRef<int64_t> shape = getShape(load);
  SmallVector<int64_t> starts(shape.size()), steps, sizes, thin, full;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    Index bits = getAxisMask(shape, axis);
    int64_t repeats =
        bits ? 1 << std::countr_one((constant & bits) >> std::countr_zero(bits))
             : 1;
    steps.push_back(repeats);
    sizes.push_back(size / repeats);
    thin.push_back(size / repeats);
    full.push_back(size / repeats);
    if (repeats > 1) {
      thin.push_back(1);
      full.push_back(repeats);
    }
  }
  if (thin == full || load.getIsVolatile())
    return nullptr;

  TileBuilder b(load);
  auto operands = llvm::map_to_vector(load->getOperands(), [&](Value tile) {
    return Value(tile::SliceOp::create(
        b, cast<RankedTensorType>(tile.getType()).clone(sizes), tile, starts,
        steps));
  });
  auto type = cast<RankedTensorType>(load.getType());
  auto smaller = cast<tile::LoadOp>(b.clone(*load));
  smaller->setOperands(operands);
  smaller.getResult().setType(type.clone(sizes));
  if (!Stream(smaller).tryCopy(facts))
    return nullptr;
  load.replaceAllUsesWith(b.reshape(
      tile::BroadcastOp::create(b, type.clone(full), b.reshape(smaller, thin)),
      shape));
  return smaller;
}

} // namespace tilewright::gpu
