//===- Signs.cpp - Testing the signs of dividends before a loop -----------===//

#include "tilewright/passes/gpu/support/Signs.h"

using namespace mlir;

namespace tilewright::gpu {

bool canTestSign(Value tile, BitAnalysis &facts) {
  const BitFacts &known = facts.get(tile);
  return known.exact == getIndexMask(tile) &&
         getElementTypeOrSelf(tile).getIntOrFloatBitWidth() >= 32 &&
         llvm::all_of(known.steps, llvm::isUInt<24>);
}

Value testSign(TileBuilder &b, Value tile, BitAnalysis &facts) {
  auto type = cast<RankedTensorType>(tile.getType());
  SmallVector<int64_t> zeros(type.getRank(), 0), ones(type.getRank(), 1);
  Value first = b.createOrFold<tile::UnsplatOp>(
      type.getElementType(),
      b.createOrFold<tile::SliceOp>(type.clone(ones), tile, zeros, ones));
  return b.compare(arith::CmpIPredicate::ule, first,
                   llvm::maxIntN(type.getElementTypeBitWidth()) -
                       facts.get(tile).sumSteps(getIndexMask(tile)));
}

Value SignTests::test(TileBuilder &b, ArrayRef<Operation *> accesses) {
  SmallVector<Value> tiles;
  for (Operation *op : accesses) {
    GlobalAccess access = *GlobalAccess::get(op);
    bool gains = access.getVectorBits(facts) !=
                 access.getVectorBits(facts, ~Index{0}, /*mayAssume=*/false);
    for (Value tile : {access.pointer, access.mask}) {
      tiles.push_back(tile);
      if (tile && gains)
        dividends.insert_range(
            llvm::make_first_range(facts.getAssuming(tile).assumptions));
    }
  }
  for (Value tile : tiles)
    dropSigns(tile);
  isSettled = true;
  Value all;
  for (Value condition : conditions)
    all = b.both(all, condition);
  return all;
}

Value SignTests::dropSigns(Value tile) {
  Operation *op = tile ? tile.getDefiningOp() : nullptr;
  if (dividends.empty() || !op || !isTile(tile) || op->getNumResults() != 1 ||
      op->getNumRegions() != 0 || !isMemoryEffectFree(op))
    return tile;
  if (Value known = rebuilt.lookup(tile))
    return known;
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return dropSigns(operand); });
  TileBuilder b(op);
  bool isWanted = isa<arith::DivSIOp, arith::RemSIOp>(op) && !isSettled &&
                  !loop->isAncestor(op) &&
                  dividends.contains(op->getOperand(0));
  auto doubtful = llvm::filter_to_vector(operands, [&](Value operand) {
    return isWanted && !results.contains(operand) && !isNeverNegative(operand);
  });
  Value result = tile;
  if (isWanted && llvm::all_of(doubtful, [&](Value operand) {
        return canTestSign(operand, facts);
      })) {
    for (Value operand : doubtful)
      conditions.push_back(testSign(b, operand, facts));
    result = isa<arith::DivSIOp>(op)
                 ? Value(arith::DivUIOp::create(b, operands[0], operands[1]))
                 : arith::RemUIOp::create(b, operands[0], operands[1]);
    results.insert(result);
  } else if (!llvm::equal(operands, op->getOperands())) {
    Operation *copy = b.clone(*op);
    copy->setOperands(operands);
    result = copy->getResult(0);
  }
  return rebuilt[tile] = result;
}

} // namespace tilewright::gpu
