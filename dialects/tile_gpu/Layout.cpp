//===- Layout.cpp - Linear maps between bits ------------------------------===//

#include "tilewright/dialects/tile_gpu/Layout.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

using llvm::ArrayRef;

namespace tilewright::gpu {

Indices getBits(Index mask) {
  Indices bits;
  for (; mask != 0; mask &= mask - 1)
    bits.push_back(mask & -mask);
  return bits;
}

Index unite(ArrayRef<Index> bits) {
  return llvm::accumulate(bits, Index{0}, std::bit_or());
}

Indices getCombinations(ArrayRef<Index> bits) {
  Indices combinations{0};
  for (Index bit : bits)
    for (size_t i = 0, size = combinations.size(); i < size; ++i)
      combinations.push_back(combinations[i] ^ bit);
  return combinations;
}

Index getAxisMask(ArrayRef<int64_t> shape, unsigned axis) {
  return (shape[axis] - 1) * llvm::product_of(shape.drop_front(axis + 1));
}

Index getIndexMask(ArrayRef<int64_t> shape) {
  return llvm::product_of(shape) - 1;
}

LinearMap LinearMap::getPacking(ArrayRef<Index> bits) {
  LinearMap map{Indices(std::bit_width(unite(bits)))};
  for (auto [position, bit] : llvm::enumerate(bits))
    map.bases[std::countr_zero(bit)] = Index{1} << position;
  return map;
}

Index LinearMap::operator()(Index input) const {
  Index output = 0;
  for (auto [bit, basis] : llvm::enumerate(bases))
    output ^= input >> bit & 1 ? basis : 0;
  return output;
}

Indices LinearMap::operator()(ArrayRef<Index> inputs) const {
  Indices outputs;
  for (Index input : inputs)
    outputs.push_back((*this)(input));
  return outputs;
}

unsigned LinearMap::getRank() const {
  Indices independent;
  for (Index basis : bases) {
    for (Index earlier : independent)
      basis = std::min(basis, basis ^ earlier);
    if (basis != 0)
      independent.push_back(basis);
  }
  return independent.size();
}

std::optional<LinearMap> LinearMap::invert() const {
  // Gauss-Jordan elimination, with `inputs[i]` always mapping to `outputs[i]`.
  size_t size = bases.size();
  if (size >= 32 || unite(bases) >> size != 0)
    return std::nullopt;
  Indices outputs = bases, inputs = getBits((Index{1} << size) - 1);
  for (size_t bit = 0; bit < size; ++bit) {
    size_t pivot = bit;
    while (pivot < size && !(outputs[pivot] >> bit & 1))
      ++pivot;
    if (pivot == size)
      return std::nullopt;
    std::swap(outputs[bit], outputs[pivot]);
    std::swap(inputs[bit], inputs[pivot]);
    for (size_t row = 0; row < size; ++row) {
      if (row != bit && outputs[row] >> bit & 1) {
        outputs[row] ^= outputs[bit];
        inputs[row] ^= inputs[bit];
      }
    }
  }
  return LinearMap{inputs};
}

Distribution Distribution::get(Index mask, ArrayRef<Index> lanes,
                               ArrayRef<Index> warps) {
  return {mask & ~unite(lanes) & ~unite(warps), Indices(lanes), Indices(warps)};
}

LinearMap Distribution::getThreadMap() const {
  LinearMap map{lanes};
  map.bases.append(warps);
  return map;
}

Index Distribution::getCopyMask() const {
  Index copies = 0;
  LinearMap threads = getThreadMap();
  for (auto [bit, basis] : llvm::enumerate(threads.bases))
    copies |= Index{basis == 0} << bit;
  return copies;
}

Distribution Distribution::within(Index mask) const {
  Distribution part = *this;
  part.registers &= mask;
  for (Index &basis : llvm::concat<Index>(part.lanes, part.warps))
    basis &= mask;
  return part;
}

} // namespace tilewright::gpu
