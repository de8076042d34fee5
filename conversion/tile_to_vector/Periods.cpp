//===- Periods.cpp - Divisions along a row --------------------------------===//

#include "tilewright/conversion/tile_to_vector/internal/Periods.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::cpu;
using tile::ScalarBuilder;

static bool isQuotient(Operation *op) {
  return isa<arith::DivSIOp, arith::DivUIOp>(op);
}

static bool isDivision(Operation *op) {
  return isQuotient(op) || isa<arith::RemSIOp, arith::RemUIOp>(op);
}

/// The constant that fills `tile`, if products of it cannot overflow a slope.
static std::optional<int64_t> getSmallConstant(Value tile) {
  APInt constant;
  if (matchPattern(tile, m_ConstantInt(&constant)) && constant.isSignedIntN(32))
    return constant.getSExtValue();
  return std::nullopt;
}

Periods::Periods(Operation *root, AffineMap index, unsigned vectorAxis,
                 int64_t lanes)
    : vectorAxis(vectorAxis), lanes(lanes) {
  walkFused(root, index, [&](Operation *op, AffineMap at) {
    if (isDivision(op))
      getSlope(op->getResult(0), at);
    // Their operands are not evaluated at every position.
    return !isa<tile::ConcatOp, tile::GatherOp>(op);
  });
}

std::optional<int64_t> Periods::getSlope(Value tile, AffineMap index) {
  if (!isTile(tile) || !index.isFunctionOfDim(vectorAxis) ||
      tile::getSplatElement(tile))
    return 0;
  if (auto known = slopes.find({tile, index}); known != slopes.end())
    return known->second;
  std::optional<int64_t> slope;
  if (Operation *op = tile.getDefiningOp(); isFusible(op))
    slope = computeSlope(op, index);
  if (slope && !llvm::isInt<24>(*slope))
    slope.reset();
  return slopes[{tile, index}] = slope;
}

std::optional<int64_t> Periods::computeSlope(Operation *op, AffineMap index) {
  if (isa<tile::IotaOp>(op))
    return getRampStart(index.getResult(0), vectorAxis)
               ? std::optional<int64_t>(1)
               : std::nullopt;
  bool passesOn = isa<tile::BroadcastOp, tile::ReshapeOp, tile::PermuteOp,
                      tile::SliceOp, arith::TruncIOp>(op);
  if (!passesOn && !op->hasTrait<OpTrait::Elementwise>())
    return std::nullopt;

  SmallVector<int64_t, 3> in;
  for (OpOperand &operand : op->getOpOperands()) {
    std::optional<int64_t> slope =
        isTile(operand.get())
            ? getSlope(operand.get(), getOperandIndex(operand, index))
            : 0;
    if (!slope)
      return std::nullopt;
    in.push_back(*slope);
  }
  if (passesOn)
    return in[0];
  if (isDivision(op)) {
    std::optional<int64_t> divisor = getSmallConstant(op->getOperand(1));
    if (in[1] != 0 || (divisor && *divisor < in[0] * lanes) ||
        !addLimit(op, index, in[0]))
      return std::nullopt;
    divisions.emplace_back(op->getResult(0), index);
    return isQuotient(op) ? 0 : in[0];
  }
  if (llvm::count(in, 0) == std::ssize(in))
    return 0;
  if (isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    return addLimit(op, index, in[0]);
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return isa<arith::AddIOp>(op) ? in[0] + in[1] : in[0] - in[1];
  if (isa<arith::MulIOp>(op))
    if (std::optional<int64_t> factor = getSmallConstant(op->getOperand(1)))
      return in[0] * *factor;
  return std::nullopt;
}

std::optional<int64_t> Periods::addLimit(Operation *op, AffineMap index,
                                         int64_t slope) {
  if (slope < 0 ||
      getElementTypeOrSelf(op->getOperand(0)).getIntOrFloatBitWidth() < 32)
    return std::nullopt;
  if (slope > 0)
    limits.push_back({op, index, slope});
  return slope;
}

Period Periods::find(LaneEvaluator &scalars) const {
  ScalarBuilder &b = scalars.lanes.b;
  Period period{b.i64(tile::maxTileElements), b.boolean(false), {}};
  for (auto [op, index, slope] : limits) {
    Values in = scalars.evaluate(MutableOperandRange(op), index);
    // Signed and unsigned agree on what is not negative.
    Value isRegular = b.ge(in[0], 0);
    Value room =
        b.sub(b.i64(llvm::maxIntN(in[0].getType().getIntOrFloatBitWidth())),
              b.toI64(in[0]));
    if (isDivision(op)) {
      isRegular = b.both(isRegular, b.gt(in[1], 0));
      Value rest = b.rem(in[0], in[1]);
      room = b.min(room, b.toI64(b.sub(b.sub(in[1], rest), 1)));
      period.isHopeless =
          b.either(period.isHopeless, b.lt(b.toI64(in[1]), slope * lanes));
    }
    Value steps = b.min(b.div(room, slope), b.sub(period.length, 1));
    period.length = b.select(isRegular, b.add(steps, 1), 0);
  }
  for (auto [tile, index] : divisions)
    period.results.push_back({tile, index, scalars.evaluate(tile, index),
                              slopes.lookup({tile, index}).value_or(0)});
  return period;
}

void Period::apply(LaneEvaluator &evaluator, Value offset) const {
  const Lanes &lanes = evaluator.lanes;
  ScalarBuilder &b = lanes.b;
  for (auto [tile, index, start, slope] : results) {
    Type type = start.getType();
    Value value = b.add(start, b.mul(b.resize(offset, type), slope));
    evaluator.assume(tile, index,
                     slope == 0 ? value
                                : lanes.add(value, lanes.ramp(type, slope)));
  }
}
