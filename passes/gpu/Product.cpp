//===- Product.cpp - The layouts of a product -----------------------------===//

#include "tilewright/passes/gpu/Product.h"

using namespace mlir;

namespace tilewright::gpu {

/// The run along K that a lane loads at once.
static int64_t getLoadedRun(OperandKind kind) {
  using enum OperandKind;
  return vectorBytes / (kind == F64                   ? 8
                        : kind == F32 || kind == TF32 ? 4
                        : kind == F16 || kind == BF16 ? 2
                                                      : 1);
}

Product::Product(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs,
                 const MatrixInstruction *instruction, bool isLhsInRegisters)
    : instruction(instruction), batch(llvm::product_of(lhs.drop_back(2))),
      m(lhs.end()[-2]), n(rhs.back()), k(lhs.back()) {
  if (!instruction || !instruction->takesLongerRuns)
    return;
  // An operand in registers is an earlier result, and has the runs of that.
  int64_t wanted = isLhsInRegisters
                       ? getBits(unite(instruction->acc.lanes) >> 8).front()
                       : getLoadedRun(instruction->kind);
  stretch = std::max<int64_t>(
      std::min(wanted >> instruction->lhs.registers.size(), k / instruction->k),
      1);
}

Product::Product(DotOp op, const Device &device)
    : Product(op.getLhsTile().getShape(), op.getRhsTile().getShape(),
              device.findInstruction(op.getInstruction()),
              isTile(op.getLhs())) {}

/// A sum has no order, so the instruction's K bits may stand for any of ours.
Index Product::locateDepth(Index bit) const {
  return llvm::is_contained(instruction->lhs.lanes, bitOfK(bit)) ? bit * stretch
                                                                 : bit;
}

Indices Product::locate(Side side, ArrayRef<Index> bits) const {
  Indices located;
  for (Index bit : bits) {
    Index acc = (bit & 0xff) * n + (bit >> 8 & 0xff);
    located.push_back(side == Acc ? acc
                      : acc != 0  ? project(side, acc)
                                  : atDepth(side, locateDepth(bit >> 16)));
  }
  return located;
}

Index Product::project(Side side, Index acc) const {
  return side == Lhs ? acc / n * k : acc / (m * n) * k * n + acc % n;
}

Index Product::getDepthSteps() const {
  Index steps = k - 1;
  for (Index bit : getBits(instruction ? instruction->k - 1 : 0))
    steps &= ~locateDepth(bit);
  return steps;
}

bool Product::chains() const {
  if (!instruction)
    return false;
  return llvm::equal(instruction->acc.lanes, instruction->lhs.lanes,
                     [&](Index acc, Index lhs) {
                       return acc < bitOfN(1)
                                  ? acc == lhs
                                  : acc == bitOfN(locateDepth(lhs >> 16));
                     });
}

Distribution Product::chooseLayout(const Device &device, bool byRows) const {
  Index all = batch * m * n - 1, columns = n - 1, rows = (m - 1) * n;
  Index unused = all;
  Indices lanes, warps;
  // Takes the lowest unused bit of the first mask that has one.
  auto take = [&](ArrayRef<Index> masks) -> Index {
    for (Index mask : masks) {
      if (Index bits = mask & unused) {
        unused &= ~(bits & -bits);
        return bits & -bits;
      }
    }
    return 0;
  };

  // What a thread, or a warp, covers in any case.
  Index kept = 0;
  if (instruction) {
    lanes = locate(Acc, instruction->acc.lanes);
    kept = unite(locate(Acc, instruction->acc.registers)) | unite(lanes);
    unused &= ~kept;
    while (instruction->isForWarpGroup && (16 << warps.size()) < instruction->m)
      warps.push_back(take(rows));
  } else {
    // A run of up to four columns, if that leaves no thread idle.
    int spare = std::popcount(all) - device.laneBits - device.warpBits;
    for (int bit = 0; bit < std::min(spare, 2); ++bit)
      kept |= take(columns);
    for (int bit = 0; bit < device.laneBits; ++bit)
      lanes.push_back(bit < 3 ? take({columns, rows, all}) : take({rows, all}));
  }

  // Square shares load the least for their work. Columns are split from the
  // top, so that each share is in one piece.
  while (std::ssize(warps) < device.warpBits) {
    Index share = unused | kept;
    bool isWide = std::popcount(share & columns) > std::popcount(share & rows);
    bool prefersRows =
        byRows || !isWide || (instruction && instruction->isForWarpGroup);
    Index lastColumn = llvm::bit_floor(unused & columns);
    warps.push_back(take(
        {all & ~rows & ~columns, prefersRows ? rows : 0, lastColumn, rows}));
  }
  return Distribution::get(all, lanes, warps);
}

Distribution Product::getOperandLayout(Side side,
                                       const Distribution &acc) const {
  auto projectAll = [&](Indices bits) {
    for (Index &bit : bits)
      bit = project(side, bit);
    return bits;
  };
  return Distribution::get(
      batch * k * (side == Lhs ? m : n) - 1,
      instruction ? locate(side, side == Lhs ? instruction->lhs.lanes
                                             : instruction->rhs.lanes)
                  : projectAll(acc.lanes),
      projectAll(acc.warps));
}

} // namespace tilewright::gpu
