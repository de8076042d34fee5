//===- Periods.cpp - Divisions along a row --------------------------------===//

#include "tilewright/conversion/tile_to_vector/internal/Periods.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::cpu;
using tile::ScalarBuilder;

/// Whether adding up to `change` to `value` cannot wrap.
static Value staysInRange(ScalarBuilder &b, Value value, int64_t change) {
  unsigned width = value.getType().getIntOrFloatBitWidth();
  return change > 0 ? b.le(value, llvm::maxIntN(width) - change)
                    : b.ge(value, llvm::minIntN(width) - change);
}

/// How far `value` can rise with no change in its comparison with `bound`.
static Value getRoom(ScalarBuilder &b, arith::CmpIPredicate predicate,
                     Value value, Value bound) {
  using enum arith::CmpIPredicate;
  bool isStrict = predicate == slt || predicate == sge;
  Value distance = b.sub(b.sub(b.toI64(bound), b.toI64(value)), isStrict);
  Value far = b.i64(INT64_MAX);
  return b.select(b.compare(isStrict ? slt : sle, value, bound),
                  b.createOrFold<arith::MinUIOp>(distance, far), far);
}

/// Whether `division` carries only when one by a smaller divisor does.
static bool isCoarser(const Slopes::Limit &division, const Slopes &slopes) {
  std::optional<int64_t> divisor = getSmallConstant(division.op->getOperand(1));
  return divisor &&
         llvm::any_of(slopes.limits, [&](const Slopes::Limit &other) {
           if (!isDivision(other.op) || other.index != division.index ||
               other.op->getOperand(0) != division.op->getOperand(0))
             return false;
           int64_t finer =
               getSmallConstant(other.op->getOperand(1)).value_or(*divisor);
           return finer < *divisor && *divisor % finer == 0;
         });
}

Period::Period(const Slopes &slopes, LaneEvaluator &scalars) : slopes(slopes) {
  ScalarBuilder &b = scalars.lanes.b;
  Value steps = b.i64(slopes.rowLength), isRegular = b.boolean(true);
  isHopeless = b.boolean(false);
  for (const Slopes::Limit &limit : slopes.limits) {
    auto [op, index, step] = limit;
    if (mayPickCopy(op)) {
      isHopeless = b.either(isHopeless, b.negate(op->getOperand(0)));
      continue;
    }
    Values in = scalars.evaluate(MutableOperandRange(op), index);
    Value ramp = in[isa<tile::AddPtrOp>(op) ? 1 : 0], room;
    isRegular =
        b.both(isRegular, staysInRange(b, ramp, step * slopes.rowLength));
    // Signed and unsigned agree on what is not negative.
    if (isDivision(op) || isa<arith::ExtUIOp>(op))
      isRegular = b.both(isRegular, b.ge(ramp, 0));
    if (isDivision(op)) {
      Value rest = b.createOrFold<arith::RemUIOp>(ramp, in[1]);
      if (!isCoarser(limit, slopes))
        room = b.toI64(b.sub(b.sub(in[1], rest), 1));
      // That is quicker, but wrong where the row is irregular. It must not
      // reach a load before that is known.
      if (!slopes.limitsLoad)
        scalars.assume(op->getResult(0), index,
                       isQuotient(op)
                           ? b.createOrFold<arith::DivUIOp>(ramp, in[1])
                           : rest);
      isHopeless = b.either(isHopeless,
                            b.lt(b.toI64(in[1]), step * slopes.shortestPeriod));
    } else if (auto test = dyn_cast<arith::CmpIOp>(op)) {
      room = getRoom(b, test.getPredicate(), ramp, in[1]);
    }
    if (room)
      steps = b.min(steps, b.div(room, step));
  }
  isRegular = b.both(isRegular, b.negate(isHopeless));
  length = b.select(isRegular, b.add(steps, 1), 0);
}

void Period::begin(LaneEvaluator &scalars, Value position) {
  origin = position;
  for (auto [indexed, slope] : slopes.known) {
    if (!slope)
      continue;
    auto [tile, index] = indexed;
    if (Operation *op = tile.getDefiningOp(); mayPickCopy(op))
      scalars.assume(tile, index, scalars.evaluate(op->getOperand(1), index));
    starts.push_back({indexed, scalars.evaluate(tile, index), slope->step});
  }
  ScalarBuilder &b = scalars.lanes.b;
  areMasksTrue = b.boolean(true);
  for (auto [mask, index] : slopes.fixedMasks)
    areMasksTrue = b.both(areMasksTrue, scalars.evaluate(mask, index));
}

void Period::apply(LaneEvaluator &evaluator, Value position,
                   bool dropsMasks) const {
  const Lanes &lanes = evaluator.lanes;
  ScalarBuilder &b = lanes.b;
  Value offset = b.sub(position, origin);
  for (auto [indexed, start, step] : starts) {
    auto [tile, index] = indexed;
    Type type = start.getType();
    if (step == 0) {
      evaluator.assume(tile, index, start);
    } else if (isa<tile::PointerType>(type)) {
      evaluator.assumePointers(tile, index,
                               b.advance(start, b.mul(offset, step)), step);
    } else {
      Value first = b.add(start, b.mul(b.resize(offset, type), step));
      evaluator.assume(tile, index, lanes.add(first, lanes.ramp(type, step)));
    }
  }
  if (dropsMasks)
    for (auto [mask, index] : slopes.fixedMasks)
      evaluator.assume(mask, index, b.boolean(true));
}
