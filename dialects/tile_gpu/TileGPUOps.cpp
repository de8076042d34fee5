//===- TileGPUOps.cpp - Moving tiles between threads ----------------------===//

#include "tilewright/dialects/tile_gpu/TileGPUOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Builders.h"

using namespace mlir;

#define GET_OP_CLASSES
#include "tilewright/dialects/tile_gpu/TileGPUOps.cpp.inc"

namespace tilewright::gpu {

std::optional<int64_t> getSharedOffset(Operation *op) {
  if (auto buffer = dyn_cast<AllocOp>(op))
    return buffer.getOffset();
  auto offset = op->getAttrOfType<IntegerAttr>(
      TileGPUDialect::OffsetAttrHelper::getNameStr());
  return offset ? std::optional(offset.getInt()) : std::nullopt;
}

void setSharedOffset(Operation *op, int64_t offset) {
  if (auto buffer = dyn_cast<AllocOp>(op))
    return buffer.setOffset(offset);
  op->setDiscardableAttr(TileGPUDialect::OffsetAttrHelper::getNameStr(),
                         Builder(op).getI64IntegerAttr(offset));
}

bool mayUse(Operation *op, bool Device::*feature) {
  const Device *device = Device::lookup(op);
  return !device || device->*feature;
}

void forEachDefinedValue(Operation *op, function_ref<void(Value)> visit) {
  llvm::for_each(op->getResults(), visit);
  for (Region &region : op->getRegions())
    llvm::for_each(region.getArguments(), visit);
}

MutableArrayRef<OpOperand> getDecidingOperands(Operation *op) {
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return loop.getConditionOp().getConditionMutable();
  return op->getOpOperands().take_front(isa<scf::ForOp>(op) ? 3
                                        : isa<scf::IfOp, tile::GuardOp>(op)
                                            ? 1
                                            : 0);
}

bool diverges(Operation *op) {
  return llvm::any_of(getDecidingOperands(op), [](OpOperand &operand) {
    return !!operand.get().getDefiningOp<DivergentOp>();
  });
}

bool isInDivergentRegion(Operation *op) {
  while ((op = op->getParentOp()))
    if (diverges(op))
      return true;
  return false;
}

bool isInSlowRegion(Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto guard = dyn_cast_if_present<tile::GuardOp>(op->getParentOp());
        guard && op->getParentRegion() == &guard.getSlow())
      return true;
  return false;
}

LogicalResult DivergentOp::verify() {
  if (!llvm::all_of(getResult().getUsers(), // C1
                    llvm::IsaPred<scf::IfOp, scf::ForOp, scf::ConditionOp,
                                  tile::GuardOp>))
    return emitOpError("may only decide branches and loops");
  return success();
}

LogicalResult PrintOp::verify() {
  if (!llvm::all_of_zip(getSizes(), getValue().getType().getShape(),
                        [](int64_t size, int64_t padded) { // C1
                          return size > 0 && size <= padded;
                        }))
    return emitOpError("needs a size within the tile for each axis");
  return success();
}

static LogicalResult verifyFits(Operation *op, Type tile, BufferType buffer) {
  if (cast<RankedTensorType>(tile).dropEncoding() !=
      buffer.getTile().dropEncoding()) // C1
    return op->emitOpError("needs a tile like those of its buffer");
  return success();
}

LogicalResult WriteOp::verify() {
  return verifyFits(*this, getValue().getType(), getBuffer().getType());
}

LogicalResult ReadOp::verify() {
  return verifyFits(*this, getType(), getBuffer().getType());
}

LogicalResult AsyncCopyOp::verify() {
  return verifyFits(*this, tile::getPointeeType(getPointer().getType()),
                    getBuffer().getType());
}

Index PartnerOp::getIndexBit() {
  return getBit() *
         llvm::product_of(getType().getShape().drop_front(getAxis() + 1));
}

LogicalResult PartnerOp::verify() {
  if (getAxis() >= getType().getRank() || !llvm::isPowerOf2_64(getBit()) ||
      getBit() > uint64_t(getType().getDimSize(getAxis())) ||
      getType().getDimSize(getAxis()) % (2 * getBit()) != 0) // C1
    return emitOpError("needs a bit of the positions along an axis");
  return success();
}

BlockArgument TensorMapOp::findArgument(Value operand) {
  if (auto extension = operand.getDefiningOp<arith::ExtSIOp>();
      extension && extension.getIn().getType().isInteger(32))
    operand = extension.getIn();
  auto argument = dyn_cast<BlockArgument>(operand);
  return argument && argument.getOwner()->isEntryBlock() &&
                 isa<FunctionOpInterface>(argument.getOwner()->getParentOp())
             ? argument
             : nullptr;
}

bool TensorMapOp::canMakeAtLaunch(Value origin, ValueRange sizes,
                                  ValueRange strides) {
  auto isKnown = [](Value number) {
    return findArgument(number) || matchPattern(number, m_Constant());
  };
  return findArgument(origin) && llvm::all_of(sizes, isKnown) &&
         llvm::all_of(strides, isKnown);
}

LogicalResult TensorMapOp::verify() {
  if (getSizes().empty() || getSizes().size() != getBox().size()) // C1
    return emitOpError("needs a size, a stride and a box size for each axis");
  if (getAtLaunch() &&
      !canMakeAtLaunch(getOrigin(), getSizes(), getStrides())) // C2
    return emitOpError("can be made at launch only of arguments and constants");
  if (getPadding() &&
      getPadding().getType() != getOrigin().getType().getPointee()) // C3
    return emitOpError("must pad with an element of its array");
  return success();
}

static LogicalResult verifyTmaCopy(Operation *op, ValueRange position) {
  auto map = op->getOperand(0).getDefiningOp<TensorMapOp>();
  if (!map || map.getMap() != op->getOperand(0) ||
      map.getBox().size() != position.size())
    return op->emitOpError("needs a tensor map, and a position along its axes");
  return success();
}

LogicalResult TmaLoadOp::verify() {
  return verifyTmaCopy(*this, getPosition());
}

LogicalResult TmaStoreOp::verify() {
  return verifyTmaCopy(*this, getPosition());
}

RankedTensorType DotOp::getLhsTile() {
  if (auto buffer = dyn_cast<BufferType>(getLhs().getType()))
    return buffer.getTile();
  return cast<RankedTensorType>(getLhs().getType());
}

static LogicalResult verifyForTarget(DotOp op, const Device &device) {
  if (op.getInstruction() != "fma" &&
      !device.findInstruction(op.getInstruction())) // C3
    return op.emitOpError("names an instruction that the target lacks");
  if (op.getIsAsync() && !isForWarpGroup(op, device)) // C3
    return op.emitOpError("can be asynchronous only for a warp group");
  if (std::ssize(op.getLayout().getLanes()) != device.laneBits ||
      std::ssize(op.getLayout().getWarps()) != device.warpBits) // C3
    return op.emitOpError("needs a layout over the target's ")
           << device.getThreads() << " threads";
  return success();
}

LogicalResult DotOp::verify() {
  if (const Device *device = Device::lookup(*this);
      device && failed(verifyForTarget(*this, *device)))
    return failure();
  if (getPartial() && (!llvm::isPowerOf2_32(*getPartial()) || getIsAsync() ||
                       !getType().getElementType().isFloat())) // C2
    return emitOpError("sums in parts only floats, a power of two at a time, "
                       "and not asynchronously");
  return tile::verifyProductShapes(*this, getLhsTile().getShape(),
                                   getRhsTile().getShape(),
                                   getType().getShape());
}

} // namespace tilewright::gpu
