//===- Lookahead.cpp - A loop's addresses, ahead of time ------------------===//

#include "tilewright/passes/support/Lookahead.h"
#include "tilewright/dialects/tile/TileOps.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilewright::tile {

bool Lookahead::add(ValueRange values) {
  SetVector<Value> grown = slice;
  SmallVector<BlockArgument> moreCarried;
  auto include = [&](ValueRange values) {
    for (Value value : values)
      if (value.getParentBlock() == loop.getBody())
        grown.insert(value);
  };
  include(values);
  for (size_t i = slice.size(); i < grown.size(); ++i) {
    Value value = grown[i];
    if (Operation *op = value.getDefiningOp()) {
      // No division traps, so one may run for a step that never comes.
      if (isa<LoadOp>(op) ? !mayRunEarly(op)
                          : !isMemoryEffectFree(op) || op->getNumRegions() != 0)
        return false;
      include(op->getOperands());
    } else if (value != loop.getInductionVar()) {
      moreCarried.push_back(cast<BlockArgument>(value));
      include(loop.getTiedLoopYieldedValue(moreCarried.back())->get());
    }
  }
  slice = std::move(grown);
  carried.append(moreCarried);
  return true;
}

Lookahead::Values Lookahead::getInitialState(ScalarBuilder &b) const {
  Values state{loop.getLowerBound(),
               b.lt(loop.getLowerBound(), loop.getUpperBound())};
  for (BlockArgument argument : carried)
    state.push_back(loop.getTiedLoopInit(argument)->get());
  return state;
}

Lookahead::Values Lookahead::getCurrentState(ScalarBuilder &b) const {
  Values state{loop.getInductionVar(), b.boolean(true)};
  llvm::append_range(state, carried);
  return state;
}

/// Joins `more` to one factor of `mask`, which has fewer distinct elements.
static Value restrict(ScalarBuilder &b, Value mask, Value more) {
  auto product = mask ? mask.getDefiningOp<arith::AndIOp>() : nullptr;
  return product ? b.both(product.getLhs(), b.both(product.getRhs(), more))
                 : b.both(mask, more);
}

Lookahead::Values
Lookahead::step(ScalarBuilder &b, ValueRange state,
                function_ref<void(const IRMapping &, Value isLive)> use) const {
  Value position = state[0], isLive = state[1];
  IRMapping copies;
  copies.map(loop.getInductionVar(), position);
  copies.map(carried, state.drop_front(2));
  SmallVector<Operation *> ops;
  for (Operation &op : *loop.getBody())
    if (llvm::any_of(op.getResults(),
                     [&](Value result) { return slice.contains(result); }))
      ops.push_back(&op);
  for (Operation *op : ops) {
    auto load = dyn_cast<LoadOp>(op);
    Value mask;
    if (load)
      mask = restrict(
          b, load.getMask() ? copies.lookupOrDefault(load.getMask()) : Value(),
          isTileType(load.getType()) ? b.splat(isLive, getShape(load.getType()))
                                     : isLive);
    Operation *copy = b.clone(*op, copies);
    if (load)
      cast<LoadOp>(copy).getMaskMutable().assign(mask);
  }
  use(copies, isLive);

  // The distance to the end cannot overflow, where a longer step can.
  Value end = loop.getUpperBound(), onward = b.add(position, loop.getStep());
  Value goesOn = matchPattern(loop.getStep(), m_One())
                     ? b.lt(onward, end)
                     : b.compare(arith::CmpIPredicate::ugt,
                                 b.sub(end, position), loop.getStep());
  Values next{onward, b.both(isLive, goesOn)};
  for (BlockArgument argument : carried)
    next.push_back(
        copies.lookupOrDefault(loop.getTiedLoopYieldedValue(argument)->get()));
  return next;
}

} // namespace tilewright::tile
