//===- Workarounds.cpp - Steering clear of faults in LLVM -----------------===//

#include "tilewright/targets/cpu/Workarounds.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

/// With AVX-512, LLVM 22 turns a masked store of one known lane into a scalar
/// store, but forgets a truncation that it has folded in and so writes too many
/// bytes (llvm-project#179489). This makes the scalar store first.
static void scalarizeIfOneLane(IntrinsicInst &store) {
  auto *mask = dyn_cast<Constant>(store.getArgOperand(2));
  if (!mask)
    return;
  SmallVector<unsigned> live;
  unsigned lanes = cast<FixedVectorType>(mask->getType())->getNumElements();
  for (unsigned lane = 0; lane < lanes; ++lane)
    if (Constant *bit = mask->getAggregateElement(lane);
        !bit || bit->isOneValue())
      live.push_back(lane);
  if (live.size() != 1)
    return;

  IRBuilder<> builder(&store);
  Value *element =
      builder.CreateExtractElement(store.getArgOperand(0), live.front());
  Value *address = builder.CreateConstGEP1_32(
      element->getType(), store.getArgOperand(1), live.front());
  builder.CreateAlignedStore(element, address, Align(1));
  store.eraseFromParent();
}

void tilewright::cpu::avoidCodeGeneratorFaults(Module &module) {
  for (Function &function : module)
    if (function.getIntrinsicID() == Intrinsic::masked_store)
      for (User *call : make_early_inc_range(function.users()))
        scalarizeIfOneLane(*cast<IntrinsicInst>(call));
}
