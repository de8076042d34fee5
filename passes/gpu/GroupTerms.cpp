//===- GroupTerms.cpp - Combine what varies alike first -------------------===//

#include "tilewright/analysis/gpu/BitAnalysis.h"
#include "tilewright/passes/gpu/support/DevicePass.h"
#include "tilewright/passes/gpu/support/TileBuilder.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tilewright::gpu {

#define GEN_PASS_DEF_GROUPTERMSPASS
#include "tilewright/passes/gpu/Passes.h.inc"

/// Whether `op` exists only as a part of its one user, which is of its kind.
static bool isInner(Operation *op) {
  return op->hasOneUse() && op->user_begin()->getName() == op->getName() &&
         op->user_begin()->getBlock() == op->getBlock();
}

static SmallVector<Value> findTerms(Operation *root) {
  SmallVector<Value> terms, pending(llvm::reverse(root->getOperands()));
  while (!pending.empty()) {
    Value term = pending.pop_back_val();
    if (Operation *op = term.getDefiningOp(); op && isInner(op))
      llvm::append_range(pending, llvm::reverse(op->getOperands()));
    else
      terms.push_back(term);
  }
  return terms;
}

static void regroup(Operation *root, BitAnalysis &facts) {
  SmallVector<Value> terms = findTerms(root);
  ArrayRef<int64_t> shape = getShape(root->getResult(0));
  auto getAxes = [&](Value term) {
    Index axes = 0, varying = ~facts.get(term).getConstantBits();
    for (unsigned axis : llvm::seq<unsigned>(shape.size()))
      if (Index bits = getAxisMask(shape, axis); bits & varying)
        axes |= bits;
    return axes;
  };
  bool isMask = isa<arith::AndIOp>(root);
  llvm::MapVector<Index, SmallVector<Value>> groups;
  for (Value term : llvm::drop_begin(terms, !isMask))
    groups[getAxes(term)].push_back(term);
  Index all = getAxes(root->getResult(0));
  if (llvm::none_of(groups, [&](const auto &group) {
        return group.first != all && group.second.size() > 1;
      }))
    return;

  TileBuilder b(root);
  Value total = isMask ? Value() : terms.front();
  for (auto &[axes, group] : groups) {
    Value part = group.front();
    // Each offset is extended by itself, so a sum of them may need more bits.
    for (Value term : llvm::drop_begin(group))
      part = isMask ? b.both(part, term) : b.add(b.toI64(part), b.toI64(term));
    total = isMask ? b.both(total, part) : b.advance(total, part);
  }
  root->getResult(0).replaceAllUsesWith(total);
}

namespace {
struct GroupTermsPass
    : DevicePass<impl::GroupTermsPassBase<GroupTermsPass>, Stage::Padded> {
  using DevicePass::DevicePass;

  void run(func::FuncOp kernel, const Device &) final {
    SmallVector<Operation *> roots;
    kernel.walk([&](Operation *op) {
      if (isa<tile::AddPtrOp, arith::AndIOp>(op) && !isInner(op) &&
          getShape(op->getResult(0)).size() > 1 &&
          (isa<tile::AddPtrOp>(op) ||
           getElementTypeOrSelf(op->getResult(0)).isInteger(1)))
        roots.push_back(op);
    });
    if (roots.empty())
      return markAllAnalysesPreserved();
    BitAnalysis facts(kernel);
    for (Operation *root : roots)
      regroup(root, facts);
    tile::eraseDeadOps(kernel);
  }
};
} // namespace

} // namespace tilewright::gpu
