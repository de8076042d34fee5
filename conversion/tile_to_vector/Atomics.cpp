//===- Atomics.cpp - Loops that update tiles atomically -------------------===//

#include "tilewright/conversion/tile_to_vector/internal/Roots.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::cpu;
using tile::ScalarBuilder;

/// How many neighbouring elements of `op` one instruction may update. Adding a
/// float takes a compare-and-exchange, which costs the same at any width.
static int64_t getGroupSize(tile::AtomicRMWOp op, const VectorUnit &unit) {
  Type element = getElementTypeOrSelf(op.getType());
  if (op.getKind() != tile::AtomicKind::Add || !op->use_empty() ||
      !isa<Float32Type, Float64Type>(element))
    return 1;
  return unit.atomicBytes / tile::getElementBytes(element);
}

/// Adds the lanes at once if they are all live, consecutive and aligned, and
/// otherwise builds `oneByOne`.
static void addGroup(LaneEvaluator &evaluator, tile::AtomicRMWOp op,
                     AffineMap index, function_ref<void()> oneByOne) {
  const Lanes &lanes = evaluator.lanes;
  ScalarBuilder &b = lanes.b;
  int64_t bytes = tile::getElementBytes(getElementTypeOrSelf(op.getType()));
  Value addresses = lanes.spread(evaluator.evaluate(op.getPointer(), index));
  Value first = lanes.extract(addresses, 0, b.getI64Type());
  Value aligned = b.alignDown(first, bytes * lanes.count);
  Value fits = lanes.both(
      b.eq(addresses, lanes.add(aligned, lanes.ramp(b.getI64Type(), bytes))),
      evaluator.evaluate(op.getMask(), index));
  auto atOnce = [&] {
    AtomicAddOp::create(b,
                        tile::PtrCastOp::create(
                            b, getElementTypeOrSelf(op.getPointer()), first),
                        lanes.spread(evaluator.evaluate(op.getValue(), index)),
                        op.getOrder());
    return Values();
  };
  b.branch(lanes.all(fits), atOnce, [&] { return oneByOne(), Values(); });
}

Values cpu::lowerRoot(ScalarBuilder &b, tile::AtomicRMWOp op,
                      const VectorUnit &unit) {
  AffineMap index = getIdentityIndex(getRootShape(op), op.getContext());
  LoopNest nest(b, op, index, unit);
  unsigned axis = nest.vectorAxis;
  int64_t group = getGroupSize(op, unit), length = nest.shape[axis];
  if (group == 1 || length % group != 0)
    return mapLanes(b, op, unit,
                    [&](LaneEvaluator &evaluator, const Values &in) {
                      return evaluator.lanes.apply(op, in);
                    });

  nest.forEachRow([&](Values &row) {
    b.loop(b.i64(0), b.i64(length), group, [&](Value first) {
      row[axis] = first;
      LaneEvaluator vectors = nest.getEvaluator(row, axis, group, {}, {});
      addGroup(vectors, op, index, [&] {
        b.loop(first, b.add(first, group), 1, [&](Value position) {
          row[axis] = position;
          LaneEvaluator scalars = nest.getEvaluator(row, axis, 1, {}, {});
          scalars.lanes.apply(op,
                              scalars.evaluate(MutableOperandRange(op), index));
        });
      });
    });
  });
  return ResultBuffers(b, op.getType()).load(b);
}
