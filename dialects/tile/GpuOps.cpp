//===- GpuOps.cpp - What only GPUs make use of ----------------------------===//

#include "tilewright/dialects/tile/TileOps.h"

using namespace mlir;
using namespace tilewright::tile;

LogicalResult HintOp::verify() {
  size_t expected = std::max<size_t>(getShape(getType()).size(), 1);
  if (getValues().size() != expected || *llvm::min_element(getValues()) < 1)
    return emitOpError("expected ") // hint C1
           << expected << " positive values, but found [" << getValues() << "]";
  return success();
}

OpFoldResult HintOp::fold(FoldAdaptor adaptor) {
  // A constant speaks for itself.
  return adaptor.getSource();
}

LogicalResult InlineAsmOp::verify() {
  if (getNumResults() == 0) // inline_asm C1
    return emitOpError("expected at least one result");
  ArrayRef<int64_t> shape = getShape(getResult(0).getType());
  for (Type type : getOperandTypes())
    if (getShape(type) != shape) // inline_asm C1
      return emitOpError("expected operands of the results' shape, but found ")
             << type;
  return success();
}

void InlineAsmOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getPure())
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}
