//===- Spans.cpp - The memory that an access may touch --------------------===//

#include "tilewright/passes/cpu/Spans.h"
#include "tilewright/passes/cpu/Fusion.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::cpu;
using tile::ScalarBuilder;

/// A masked-off row's stride or offset may be anything, and so must be limited
/// before it can overflow a test. No address is this many elements away.
constexpr int64_t farthest = int64_t{1} << 52;
constexpr unsigned maxDepth = 64;

Value cpu::getReach(ScalarBuilder &b, Value stride, int64_t steps) {
  int64_t longest = farthest / std::max<int64_t>(steps, 1);
  return b.mul(b.clamp(stride, -longest, longest), steps);
}

namespace {
/// Bounds on a tile's elements, as `i64`. Those of pointers count elements from
/// `base`.
struct Interval {
  Value least;
  Value greatest;
  Value base;
};

/// Interval arithmetic, done at run time.
class Bounder {
public:
  Bounder(ScalarBuilder &b, Operation *place) : b(b), place(place) {}

  std::optional<Interval> find(Value value);
  /// That nothing has wrapped.
  Value guard;

private:
  std::optional<Interval> compute(Value value);
  std::optional<Interval> combine(Operation *op, Interval lhs, Interval rhs);
  void require(const Interval &interval, int64_t least, int64_t greatest);

  ScalarBuilder &b;
  Operation *place;
  DenseMap<Value, std::optional<Interval>> known;
  unsigned depth = 0;
};
} // namespace

void Bounder::require(const Interval &interval, int64_t least,
                      int64_t greatest) {
  guard = b.both(guard, b.both(b.ge(interval.least, least),
                               b.le(interval.greatest, greatest)));
}

std::optional<Interval> Bounder::find(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  Type element = getElementTypeOrSelf(value);
  llvm::SaveAndRestore deeper(depth, depth + 1);
  std::optional<Interval> interval;
  if (depth < maxDepth && (element.isInteger(32) || element.isInteger(64) ||
                           isa<tile::PointerType>(element)))
    interval = compute(value);
  if (interval && element.isInteger(32))
    require(*interval, INT32_MIN, INT32_MAX);
  else if (interval)
    require(*interval, -farthest, farthest);
  return known[value] = interval;
}

std::optional<Interval> Bounder::compute(Value value) {
  if (!isTile(value)) {
    if (!tile::hoistBefore(value, place))
      return std::nullopt;
    if (isa<tile::PointerType>(value.getType()))
      return Interval{b.i64(0), b.i64(0), value};
    Value wide = b.toI64(value);
    return Interval{wide, wide};
  }
  if (auto constant = dyn_cast_if_present<IntegerAttr>(
          dyn_cast_if_present<Attribute>(tile::getSplatElement(value))))
    return Interval{b.i64(constant.getInt()), b.i64(constant.getInt())};
  Operation *op = value.getDefiningOp();
  if (isa_and_present<tile::IotaOp>(op))
    return Interval{b.i64(0), b.i64(tile::getShape(value.getType())[0] - 1)};
  if (isa_and_present<tile::SplatOp, tile::BroadcastOp, tile::ReshapeOp,
                      tile::PermuteOp, tile::SliceOp, arith::ExtSIOp,
                      arith::TruncIOp>(op))
    return find(op->getOperand(0));
  if (!isa_and_present<tile::AddPtrOp, arith::AddIOp, arith::SubIOp,
                       arith::MulIOp, arith::DivSIOp, arith::RemSIOp>(op))
    return std::nullopt;
  std::optional<Interval> lhs = find(op->getOperand(0));
  std::optional<Interval> rhs = lhs ? find(op->getOperand(1)) : std::nullopt;
  return lhs && rhs ? combine(op, *lhs, *rhs) : std::nullopt;
}

std::optional<Interval> Bounder::combine(Operation *op, Interval lhs,
                                         Interval rhs) {
  if (isa<tile::AddPtrOp, arith::AddIOp>(op))
    return Interval{b.add(lhs.least, rhs.least),
                    b.add(lhs.greatest, rhs.greatest), lhs.base};
  if (isa<arith::SubIOp>(op))
    return Interval{b.sub(lhs.least, rhs.greatest),
                    b.sub(lhs.greatest, rhs.least)};
  if (isa<arith::MulIOp>(op) && lhs.least == lhs.greatest)
    std::swap(lhs, rhs);
  if (rhs.least != rhs.greatest &&
      !isEqualConstantIntOrValue(rhs.least, rhs.greatest))
    return std::nullopt;
  if (isa<arith::MulIOp>(op)) {
    require(lhs, INT32_MIN, INT32_MAX);
    require(rhs, INT32_MIN, INT32_MAX);
    Value first = b.mul(lhs.least, rhs.least);
    Value last = b.mul(lhs.greatest, rhs.least);
    return Interval{b.min(first, last), b.max(first, last)};
  }
  require(rhs, 1, farthest);
  if (isa<arith::DivSIOp>(op))
    return Interval{b.div(lhs.least, rhs.least),
                    b.div(lhs.greatest, rhs.least)};
  // A remainder has the sign of its dividend, and is no larger.
  Value largest = b.sub(rhs.least, 1);
  return Interval{b.clamp(lhs.least, b.mul(largest, -1), 0),
                  b.clamp(lhs.greatest, 0, largest)};
}

static Interval boundBlock(ScalarBuilder &b,
                           tile::BlockAccessOpInterface access) {
  tile::BlockView view = access.getView();
  Value below = b.i64(0), above = b.i64(0);
  for (auto [axis, size] :
       llvm::zip_equal(view.axes, access.getTileType().getShape())) {
    Value reach = getReach(b, b.i64(axis.stride), size - 1);
    below = b.add(below, b.min(reach, 0));
    above = b.add(above, b.max(reach, 0));
    if (axis.offsets) {
      auto [least, greatest] = b.getExtremes(axis.offsets);
      below = b.add(below, b.clamp(least, -farthest, farthest));
      above = b.add(above, b.clamp(greatest, -farthest, farthest));
    }
  }
  return {below, above, view.base};
}

/// Whether all that places a block can be had before `place`.
static bool hoistView(const tile::BlockView &view, Operation *place) {
  auto hoist = [&](Value part) {
    return !part || tile::hoistBefore(part, place);
  };
  return hoist(view.base) &&
         llvm::all_of(view.axes, [&](const tile::BlockView::Axis &axis) {
           return hoist(dyn_cast<Value>(axis.stride)) && hoist(axis.offsets);
         });
}

std::optional<Span> cpu::buildSpan(Operation *access, Operation *place) {
  ScalarBuilder b(place);
  Bounder bounder(b, place);
  std::optional<Interval> interval;
  auto block = dyn_cast<tile::BlockAccessOpInterface>(access);
  if (!block)
    interval = bounder.find(access->getOperand(0));
  else if (hoistView(block.getView(), place))
    interval = boundBlock(b, block);
  if (!interval)
    return std::nullopt;
  auto address = [&](Value offset) -> Value {
    return tile::PtrCastOp::create(b, b.getI64Type(),
                                   b.advance(interval->base, offset));
  };
  return Span{address(interval->least), address(b.add(interval->greatest, 1)),
              bounder.guard};
}

Value cpu::areApart(ScalarBuilder &b, const Span &lhs, const Span &rhs) {
  Value apart = b.either(b.le(lhs.end, rhs.begin), b.le(rhs.end, lhs.begin));
  return b.both(apart, b.both(lhs.guard, rhs.guard));
}
