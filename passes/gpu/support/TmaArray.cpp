//===- TmaArray.cpp - Descriptor accesses that TMA can make ---------------===//

#include "tilewright/passes/gpu/support/TmaArray.h"
#include "tilewright/analysis/gpu/Swizzle.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace tilewright::gpu {

constexpr int64_t maxBoxSize = 256, maxRank = 5;
/// A swizzle repeats after so many rows, and has none shorter.
constexpr int64_t leastRows = 8, leastRowBytes = 32;

std::optional<TmaArray> TmaArray::find(tile::MakeDescriptorOp array,
                                       ValueRange offsets, BitAnalysis &facts) {
  RankedTensorType block = array.getType().getBlock();
  ArrayRef<int64_t> outer = block.getShape().drop_back();
  int64_t bytes = tile::getElementBytes(block.getElementType());
  int64_t width = block.getShape().back();
  if (block.getRank() > maxRank || bytes > 4 ||
      block.getElementType().isInteger(1) || width * bytes < leastRowBytes ||
      llvm::product_of(outer) < leastRows ||
      *llvm::max_element(outer) > maxBoxSize ||
      !isOneInteger(array.getStrides().back()))
    return std::nullopt;

  // Each row of a block must start on 16 bytes. What is not known here of the
  // array is tested at run time.
  int64_t perVector = vectorBytes / bytes;
  if (facts.get(offsets.back()).zeros < llvm::Log2_64(perVector) ||
      llvm::any_of(
          array.getStrides().drop_back(),
          [&](Value stride) {
            int64_t known = getConstantIntValue(stride).value_or(0);
            return known < 0 || known % perVector != 0;
          }))
    return std::nullopt;

  TmaArray found;
  found.array = array;
  found.rows = block.clone({llvm::product_of(outer), width});
  found.rowBytes = std::min(width * bytes, bankRowBytes);
  return found;
}

bool TmaArray::isKnownAtLaunch() const {
  return TensorMapOp::canMakeAtLaunch(array.getBase(), array.getSizes(),
                                      array.getStrides());
}

bool TmaArray::isLarge(const Device &device) const {
  return rows.getNumElements() * tile::getElementBytes(rows.getElementType()) >=
         2 * vectorBytes * device.getThreads();
}

LinearMap TmaArray::getPlacement() const {
  return CanonicalSwizzle{1, rowBytes}.getPlacement(rows);
}

bool TmaArray::usePlacement(const LinearMap &placement) {
  while (rowBytes > leastRowBytes && getPlacement() != placement)
    rowBytes /= 2;
  return getPlacement() == placement;
}

TensorMapOp TmaArray::createMap(Operation *user) const {
  while (isa<LoopLikeOpInterface>(user->getParentOp()) &&
         !user->getParentOp()->isAncestor(array))
    user = user->getParentOp();
  TileBuilder b(user);
  auto box =
      llvm::to_vector(llvm::reverse(array.getType().getBlock().getShape()));
  box.front() = rowBytes / tile::getElementBytes(rows.getElementType());
  return TensorMapOp::create(
      b, array.getBase(), llvm::to_vector(llvm::reverse(array.getSizes())),
      llvm::to_vector(llvm::reverse(array.getStrides())),
      isZero(array.getPadding()) ? Value() : array.getPadding(), box,
      isKnownAtLaunch());
}

Value createMbarriers(TileBuilder &b, int slots) {
  return AllocOp::create(
      b, BufferType::get(slots, RankedTensorType::get(1, b.getI64Type()),
                         LinearMap()));
}

int countSpareMaps(Operation *kernel) {
  // They get half of the 4 KiB that all drivers allow.
  int spare = 16;
  kernel->walk([&](TensorMapOp map) { spare -= map.getAtLaunch(); });
  return spare;
}

} // namespace tilewright::gpu
