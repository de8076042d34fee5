//===- Coordinate.cpp - A position in each lane ---------------------------===//

#include "tilewright/conversion/tile_to_vector/internal/Coordinate.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <numeric>

using namespace mlir;
using namespace tilewright;
using namespace tilewright::cpu;
using tile::ScalarBuilder;

Coordinate Coordinate::getConstant(const Lanes &lanes, int64_t value) {
  Coordinate result;
  result.pattern.assign(lanes.count, value);
  return result;
}

Coordinate Coordinate::get(const Lanes &lanes, Value start, int64_t multiple,
                           int64_t step) {
  std::optional<int64_t> constant = getConstantIntValue(start);
  Coordinate result = getConstant(lanes, constant.value_or(0));
  for (auto [lane, position] : llvm::enumerate(result.pattern))
    position += step * int64_t(lane);
  if (!constant) {
    result.base = start;
    result.multiple = multiple;
  }
  return result;
}

static Coordinate add(const Lanes &lanes, Coordinate lhs,
                      const Coordinate &rhs) {
  lhs.base = lanes.add(lhs.base, rhs.base);
  lhs.multiple = std::gcd(lhs.multiple, rhs.multiple);
  for (auto [x, y] : llvm::zip_equal(lhs.pattern, rhs.pattern))
    x += y;
  lhs.varying = lanes.add(lhs.varying, rhs.varying);
  return lhs;
}

static Coordinate scale(ScalarBuilder &b, Coordinate result, int64_t factor) {
  for (Value *part : {&result.base, &result.varying})
    if (*part)
      *part = b.mul(*part, factor);
  result.multiple *= std::abs(factor);
  for (int64_t &position : result.pattern)
    position *= factor;
  return result;
}

/// The quotient or the remainder. Positions that matter are never negative.
static Coordinate divide(const Lanes &lanes, Coordinate x, int64_t divisor,
                         bool wantsRemainder) {
  ScalarBuilder &b = lanes.b;
  auto apply = [&](Value value) {
    Value constant = b.constant(value.getType(), divisor);
    return wantsRemainder ? b.createOrFold<arith::RemUIOp>(value, constant)
                          : b.createOrFold<arith::DivUIOp>(value, constant);
  };
  int64_t cell = std::gcd(x.multiple, divisor);
  if (!x.varying && cell == divisor) {
    // The base holds whole periods, so the pattern divides on its own.
    for (int64_t &position : x.pattern)
      position = wantsRemainder ? llvm::mod(position, divisor)
                                : llvm::divideFloorSigned(position, divisor);
    x.base = wantsRemainder || !x.base ? Value() : b.div(x.base, divisor);
    x.multiple = x.base ? x.multiple / divisor : 0;
    return x;
  }

  auto getCellStart = [&](int64_t position) {
    return position - llvm::mod(position, cell);
  };
  if (!x.varying && llvm::all_equal(llvm::map_range(x.pattern, getCellStart))) {
    // All lanes lie in one aligned cell, and so in one period.
    int64_t start = getCellStart(x.pattern.front());
    Value scalar = apply(b.add(x.base, start));
    if (!wantsRemainder)
      return Coordinate::get(lanes, scalar);
    for (int64_t &position : x.pattern)
      position -= start;
    return {scalar, cell, x.pattern};
  }
  Coordinate result = Coordinate::getConstant(lanes, 0);
  result.varying = apply(x.materialize(lanes));
  return result;
}

Coordinate Coordinate::get(const Lanes &lanes, AffineExpr expr,
                           ArrayRef<Coordinate> dims) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return getConstant(lanes, constant.getValue());
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Coordinate lhs = get(lanes, binary.getLHS(), dims);
  if (expr.getKind() == AffineExprKind::Add)
    return add(lanes, lhs, get(lanes, binary.getRHS(), dims));
  int64_t rhs = cast<AffineConstantExpr>(binary.getRHS()).getValue();
  if (expr.getKind() == AffineExprKind::Mul)
    return scale(lanes.b, lhs, rhs);
  return divide(lanes, lhs, rhs, expr.getKind() == AffineExprKind::Mod);
}

Coordinate Coordinate::pick(const Lanes &lanes, ArrayRef<int64_t> picks) const {
  Coordinate result{base, multiple};
  for (int64_t lane : picks)
    result.pattern.push_back(pattern[lane]);
  if (varying)
    result.varying = lanes.shuffle(varying, varying, picks);
  return result;
}

Value Coordinate::materialize(const Lanes &lanes) const {
  ScalarBuilder &b = lanes.b;
  if (isUniform())
    return lanes.add(base, b.i64(pattern.front()));
  Value start = base ? b.resize(base, b.getI32Type()) : Value();
  return lanes.add(lanes.add(start, lanes.constants(b.getI32Type(), pattern)),
                   varying);
}

Value Coordinate::isBelow(const Lanes &lanes, Value bound) const {
  ScalarBuilder &b = lanes.b;
  if (isUniform())
    return b.lt(materialize(lanes), bound);
  Value room = b.resize(base ? b.sub(bound, base) : bound, b.getI32Type());
  return b.lt(lanes.add(lanes.constants(b.getI32Type(), pattern), varying),
              lanes.spread(room));
}
