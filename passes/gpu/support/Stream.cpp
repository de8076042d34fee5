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

} // namespace tilewright::gpu
