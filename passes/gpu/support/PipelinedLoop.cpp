//===- PipelinedLoop.cpp - Reshaping a pipelined loop ---------------------===//

#include "tilewright/passes/gpu/support/PipelinedLoop.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tilewright::gpu {

using Values = TileBuilder::Values;

Values carry(scf::ForOp loop, ValueRange initial) {
  Values carried;
  Operation *yield = loop.getBody()->getTerminator();
  for (Value value : initial)
    carried.push_back(
        loop.getBody()->addArgument(value.getType(), value.getLoc()));
  yield->insertOperands(yield->getNumOperands(), carried);
  loop.getInitArgsMutable().append(initial);
  return carried;
}

void yield(scf::ForOp loop, ValueRange carried, ValueRange next) {
  for (auto [argument, value] : llvm::zip_equal(carried, next))
    loop.getTiedLoopYieldedValue(cast<BlockArgument>(argument))->set(value);
}

scf::ForOp growResults(scf::ForOp loop) {
  if (loop.getInitArgs().size() == loop.getNumResults())
    return loop;
  TileBuilder b(loop);
  auto grown = scf::ForOp::create(b, loop.getLowerBound(), loop.getUpperBound(),
                                  loop.getStep(), loop.getInitArgs());
  grown->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  grown.getRegion().takeBody(loop.getRegion());
  loop.replaceAllUsesWith(grown.getResults().take_front(loop.getNumResults()));
  loop.erase();
  return grown;
}

scf::ForOp
addSlowSteps(scf::ForOp loop, Value isFast,
             function_ref<Values(TileBuilder &, ValueRange)> prepare) {
  TileBuilder b(loop);
  Value first = loop.getLowerBound(), end = loop.getUpperBound();
  Value outerEnd = b.select(isFast, b.min(b.add(first, 1), end), end);
  auto outer = scf::ForOp::create(b, first, outerEnd, loop.getStep(),
                                  loop.getInitArgs());

  b.setInsertionPointToStart(outer.getBody());
  Values carried = prepare(b, outer.getRegionIterArgs());
  Value innerEnd = b.select(isFast, end, b.add(outer.getInductionVar(), 1));

  loop = growResults(loop);
  loop->moveBefore(outer.getBody(), outer.getBody()->end());
  loop.setLowerBound(outer.getInductionVar());
  loop.setUpperBound(innerEnd);
  loop.getInitArgsMutable().assign(carried);
  Values next;
  for (auto [result, outside] :
       llvm::zip_equal(loop.getResults(), outer.getResults())) {
    Value finished = result;
    if (result.hasOneUse() && isa<DotWaitOp>(*result.user_begin())) {
      result.user_begin()->moveAfter(loop);
      finished = result.user_begin()->getResult(0);
    }
    finished.replaceAllUsesWith(outside);
    next.push_back(finished);
  }
  scf::YieldOp::create(b, next);
  return outer;
}

void runPrologueAhead(const Pipeline &pipeline,
                      tile::Lookahead::LoadTest mayRunEarly) {
  scf::ForOp prologue = pipeline.prologue, loop = pipeline.loop;
  auto outer = cast<scf::ForOp>(loop->getParentOp());
  SetVector<Value> inputs(llvm::from_range, prologue->getOperands());
  getUsedValuesDefinedAbove(prologue.getRegion(), inputs);
  inputs.remove_if(
      [](Value input) { return isa<BufferType>(input.getType()); });
  tile::Lookahead ahead(outer, std::move(mayRunEarly));
  if (!ahead.add(inputs.getArrayRef()))
    return;

  for (Operation *op : pipeline.setup)
    op->moveBefore(outer);
  for (Operation *op : pipeline.teardown)
    op->moveAfter(outer);

  // Gives the prologue's results, and then the lookahead's next state.
  TileBuilder b(outer);
  auto issue = [&](ValueRange state, Value slot) {
    Values results;
    Values next = ahead.step(b, state, [&](IRMapping copies, Value isLive) {
      Value goesOn =
          b.both(copies.lookupOrDefault(prologue.getInitArgs()[2]), isLive);
      auto copy = cast<scf::ForOp>(b.clone(*prologue, copies));
      copy.getInitArgsMutable()[0].set(slot);
      copy.getInitArgsMutable()[2].set(goesOn);
      results = copy.getResults();
    });
    results.append(next);
    return results;
  };
  Values initial{b.i32(0), b.i32(0)};
  initial.append(issue(ahead.getInitialState(b), b.i32(0)));

  Values carried = carry(outer, initial);
  b.setInsertionPoint(pipeline.end);
  if (pipeline.needsProxyFence)
    ProxyFenceOp::create(b);
  BarrierOp::create(b);
  size_t count = prologue.getNumResults();
  Values next = loop.getResults().take_back(2);
  next.append(issue(ArrayRef(carried).drop_front(2 + count), next.front()));
  yield(outer, carried, next);
  prologue.replaceAllUsesWith(ArrayRef(carried).slice(2, count));
  loop->setOperands(loop->getNumOperands() - 2, 2,
                    ArrayRef(carried).take_front(2));
  prologue.erase();
  growResults(outer);
}

} // namespace tilewright::gpu
