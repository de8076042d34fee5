//===- Swizzle.cpp - Layouts in shared memory -----------------------------===//

#include "tilewright/passes/gpu/Swizzle.h"

using namespace mlir;

namespace tilewright::gpu {

/// How many bits of an offset lie within `bytes`.
static unsigned countBits(int64_t bytes, int64_t elementBytes) {
  return llvm::Log2_64(std::max<int64_t>(bytes / elementBytes, 1));
}

LinearMap getSwizzledPlacement(ArrayRef<Index> order, unsigned vectorBits,
                               int64_t elementBytes, ArrayRef<Index> phase,
                               int64_t rowBytes) {
  LinearMap placement = LinearMap::getPacking(order);
  Index row = rowBytes / elementBytes - 1;
  Index together =
      (Index{1} << std::max(vectorBits, countBits(bankBytes, elementBytes))) -
      1;
  Index unused = row & ~together & ~unite(placement(phase));
  for (Index bit : phase) {
    if (placement(bit) <= row)
      continue;
    placement.bases[std::countr_zero(bit)] |= unused & -unused;
    unused &= unused - 1;
  }
  return placement;
}

Indices getPhase(const Distribution &layout, int64_t bytes, int64_t rowBytes) {
  Indices phase = layout.lanes;
  llvm::erase(phase, 0U);
  phase.truncate(std::min<size_t>(
      phase.size(), countBits(rowBytes, std::max(bytes, bankBytes))));
  return phase;
}

Indices getSharedVectorBits(const LinearMap &placement, Index registers,
                            int64_t elementBytes) {
  Indices bits;
  while (bits.size() < countBits(vectorBytes, elementBytes)) {
    Index offset = Index{1} << bits.size();
    const Index *basis = llvm::find(placement.bases, offset);
    if (basis == placement.bases.end() ||
        llvm::count_if(placement.bases,
                       [&](Index other) { return other & offset; }) != 1)
      break;
    Index bit = Index{1} << (basis - placement.bases.begin());
    if (!(registers & bit))
      break;
    bits.push_back(bit);
  }
  return bits;
}

LinearMap getPlacementForRuns(const Distribution &reader, Index depth,
                              Index across, int64_t elementBytes,
                              int64_t rowBytes) {
  Indices order = getBits(depth);
  llvm::copy_if(reader.lanes, std::back_inserter(order),
                [&](Index bit) { return bit & ~depth; });
  order.append(getBits(reader.getMask() & ~unite(order)));
  size_t vectorBits = getSharedVectorBits(LinearMap::getPacking(order),
                                          reader.registers, elementBytes)
                          .size();
  int64_t bytes = std::max(elementBytes << vectorBits, bankBytes);
  Indices phase = getPhase(reader, bytes, rowBytes);
  LinearMap placement =
      getSwizzledPlacement(order, vectorBits, elementBytes, phase, rowBytes);

  // Each further bit moves to other banks than those that it may share a phase
  // with. The lowest two are within the writer's vectors.
  Index row = rowBytes / elementBytes - 1,
        banks = row & -(bytes / elementBytes);
  Indices bits = getBits(across);
  int count = std::ssize(bits), reach = std::popcount(banks) - 1;
  for (int i = 2; i < count; ++i) {
    if (placement(bits[i]) & row)
      continue;
    Index unused = banks;
    for (int j = std::max(i - reach, 2); j < std::min(i + reach + 1, count);
         ++j)
      unused &= ~placement(bits[j]);
    placement.bases[std::countr_zero(bits[i])] |= unused & -unused;
  }
  return placement;
}

LinearMap CanonicalSwizzle::getPlacement(RankedTensorType tile) const {
  int64_t elementBytes = tile::getElementBytes(tile.getElementType());
  Indices order = getBits(getAxisMask(tile.getShape(), contiguousAxis));
  Indices rows = getBits(getAxisMask(tile.getShape(), 1 - contiguousAxis));
  order.insert(order.begin() + countBits(rowBytes, elementBytes), rows.begin(),
               rows.end());
  LinearMap placement = LinearMap::getPacking(order);
  for (Index &offset : placement.bases)
    offset ^= (offset * elementBytes / bankRowBytes * vectorBytes % rowBytes) /
              elementBytes;
  return placement;
}

std::optional<CanonicalSwizzle> CanonicalSwizzle::match(BufferType buffer) {
  RankedTensorType tile = buffer.getTile();
  if (tile.getRank() != 2)
    return std::nullopt;
  for (unsigned axis : {1, 0})
    for (int64_t rowBytes : {128, 64, 32})
      if (CanonicalSwizzle swizzle{axis, rowBytes};
          tile.getDimSize(axis) * buffer.getElementBytes() >= rowBytes &&
          tile.getDimSize(1 - axis) >= 8 &&
          swizzle.getPlacement(tile) == buffer.getLayout().getPlacement())
        return swizzle;
  return std::nullopt;
}

/// The instructions and passes over the banks that `layout` takes.
static int64_t getCost(const LinearMap &placement, const Distribution &layout,
                       int64_t elementBytes) {
  size_t vectorBits =
      getSharedVectorBits(placement, layout.registers, elementBytes).size();
  int64_t bytes = elementBytes << vectorBits;
  LinearMap words{placement(getPhase(layout, bytes))}, banks;
  for (Index &word : words.bases) {
    word = word * elementBytes / bankBytes;
    banks.bases.push_back(word % (bankRowBytes / bankBytes));
  }
  int64_t passes = llvm::divideCeil(bytes, bankBytes)
                   << (words.getRank() - banks.getRank());
  return (1 + passes) << (std::popcount(layout.registers) - vectorBits);
}

Exchange Exchange::plan(const Distribution &from, const Distribution &to,
                        int64_t elementBytes, Index rounds) {
  Distribution writer = from.within(~rounds), reader = to.within(~rounds);
  Index common = writer.registers & reader.registers;
  Exchange best{{}, elementBytes << std::popcount(reader.getMask())};
  int64_t leastCost = INT64_MAX;
  for (auto [own, other] : {std::pair(reader, writer), {writer, reader}}) {
    Indices vector = getBits(common);
    vector.append(getBits(own.registers & ~common));
    vector.truncate(
        std::min<size_t>(vector.size(), countBits(vectorBytes, elementBytes)));
    for (size_t count = vector.size() + 1; count-- > 0;) {
      Indices order(ArrayRef(vector).take_front(count));
      llvm::copy_if(own.lanes, std::back_inserter(order), std::identity());
      order.append(getBits(own.getMask() & ~unite(order)));
      size_t shared = std::min<size_t>(count, std::popcount(common));
      LinearMap placement = getSwizzledPlacement(
          order, count, elementBytes, getPhase(other, elementBytes << shared));
      int64_t cost = getCost(placement, own, elementBytes) +
                     getCost(placement, other, elementBytes);
      if (cost < leastCost) {
        leastCost = cost;
        best.placement = placement;
      }
    }
  }
  return best;
}

} // namespace tilewright::gpu
