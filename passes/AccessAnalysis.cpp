//===- AccessAnalysis.cpp - The structure of addresses and masks ----------===//

#include "tilewright/passes/AccessAnalysis.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::tile;

/// How far the analysis follows a chain of ops.
constexpr unsigned maxDepth = 128;

namespace {
/// A tile of integers or pointers whose element `i` is
/// `base + sum(i[d] * axes[d].stride + axes[d].offsets[i[d]])`, with wrapping.
/// Null terms are zero. The terms of pointers are `i64`.
struct Separable {
  struct Axis {
    Value stride;
    Value offsets;
    bool varies() const { return stride || offsets; }
  };

  bool isUniform() const {
    return llvm::none_of(axes, [](const Axis &axis) { return axis.varies(); });
  }
  bool hasOffsets() const {
    return llvm::any_of(axes, [](const Axis &axis) { return !!axis.offsets; });
  }

  Value base;
  SmallVector<Axis, 2> axes;
  Value guard;
};

/// A mask that is true where `whole`, every axis's bounds and `rest` all hold.
/// Null parts always hold.
struct Box {
  struct Axis {
    Value lower;
    Value upper;
  };

  Value whole;
  SmallVector<Axis, 2> axes;
  Value rest;
  Value guard;
};

/// The bounds, as `i64`, of a `Separable` evaluated without wrapping.
struct Extent {
  Value least;
  Value greatest;
  /// Whether those values fit its type, so that nothing did wrap.
  Value exact;
};

class Analyzer {
public:
  Analyzer(ScalarBuilder &builder, bool speculate)
      : b(builder), speculate(speculate) {}

  std::optional<Separable> getSeparable(Value tile);
  Box getBox(Value mask);

  Value obstacle;
  /// Whether to guess only at divisions whose periods hold whole tiles.
  bool wantsWholePeriods = false;

private:
  std::optional<Separable> explain(Value tile);
  std::optional<Separable> explainBinary(Operation *op);
  std::optional<Separable> explainSlice(SliceOp op);
  std::optional<Separable> speculateOn(Operation *op);
  std::optional<Separable> getOpaque(Value tile);
  std::optional<Box> explainMask(Value mask);
  std::optional<Box> explainComparison(arith::CmpIOp op);

  Separable transform(Separable form, function_ref<Value(Value)> fn);
  Separable add(Separable lhs, const Separable &rhs);
  Separable scale(const Separable &form, Value factor);
  Separable extend(const Separable &form, ArrayRef<int64_t> shape, Type element,
                   bool isSigned);
  Extent getExtent(const Separable &form, ArrayRef<int64_t> shape);
  Value getWholeTest(const Box &box, ArrayRef<int64_t> shape);
  Value getScalar(Value tile);

  ScalarBuilder &b;
  /// Whether to assume, under the guard, that `%`, `//` and clamps do not bite.
  bool speculate;
  unsigned depth = 0;
  DenseMap<Value, std::optional<Separable>> separables;
  DenseMap<Value, Box> boxes;
};
} // namespace

static SmallVector<size_t> getLongAxes(ArrayRef<int64_t> shape) {
  SmallVector<size_t> axes;
  for (auto [axis, size] : llvm::enumerate(shape))
    if (size != 1)
      axes.push_back(axis);
  return axes;
}

/// Carries per-axis facts through a reshape that only adds or drops unit axes.
template <typename Axes>
static bool moveAxes(ReshapeOp op, Axes &axes) {
  ArrayRef<int64_t> from = op.getSource().getType().getShape();
  ArrayRef<int64_t> to = op.getType().getShape();
  Axes moved(to.size());
  bool sameSizes = llvm::all_of_zip(getLongAxes(from), getLongAxes(to),
                                    [&](size_t source, size_t result) {
                                      moved[result] = axes[source];
                                      return from[source] == to[result];
                                    });
  axes = moved;
  return sameSizes;
}

/// A lower bound on the trailing zero bits of a scalar.
static unsigned countTrailingZeros(Value value, unsigned budget = 8) {
  APInt constant;
  if (matchPattern(value, m_ConstantInt(&constant)))
    return constant.countr_zero();
  if (budget == 0)
    return 0;
  auto count = [&](Value other) {
    return countTrailingZeros(other, budget - 1);
  };
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    return std::min(count(loop.getLowerBound()), count(loop.getStep()));
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::AddIOp, arith::SubIOp>(op))
    return std::min(count(op->getOperand(0)), count(op->getOperand(1)));
  if (isa_and_present<arith::MulIOp>(op))
    return count(op->getOperand(0)) + count(op->getOperand(1));
  if (isa_and_present<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op))
    return count(op->getOperand(0));
  return 0;
}

//===----------------------------------------------------------------------===//
// Arithmetic on separable tiles
//===----------------------------------------------------------------------===//

/// Applies a linear function to each term.
Separable Analyzer::transform(Separable form, function_ref<Value(Value)> fn) {
  form.base = fn(form.base);
  for (Separable::Axis &axis : form.axes)
    for (Value *term : {&axis.stride, &axis.offsets})
      if (*term)
        *term = fn(*term);
  return form;
}

Separable Analyzer::add(Separable lhs, const Separable &rhs) {
  auto sum = [&](Value x, Value y) {
    if (!x || !y)
      return x ? x : y;
    return b.add(x, y);
  };
  lhs.base = isa<PointerType>(lhs.base.getType())
                 ? b.advance(lhs.base, rhs.base)
                 : b.add(lhs.base, rhs.base);
  for (auto [x, y] : llvm::zip_equal(lhs.axes, rhs.axes))
    x = {sum(x.stride, y.stride), sum(x.offsets, y.offsets)};
  lhs.guard = b.both(lhs.guard, rhs.guard);
  return lhs;
}

Separable Analyzer::scale(const Separable &form, Value factor) {
  return transform(form, [&](Value term) {
    ArrayRef<int64_t> shape = getShape(term.getType());
    return b.mul(term, shape.empty() ? factor : b.splat(factor, shape));
  });
}

Extent Analyzer::getExtent(const Separable &form, ArrayRef<int64_t> shape) {
  unsigned width = form.base.getType().getIntOrFloatBitWidth();
  Value exact;
  // Terms of 32 bits cannot overflow these sums; wider ones must be modest.
  auto widen = [&](Value term, int bits) {
    if (width == 64)
      exact = b.both(exact, b.both(b.gt(term, -(int64_t{1} << bits)),
                                   b.lt(term, int64_t{1} << bits)));
    return b.toI64(term);
  };
  Value below = b.i64(0), above = below;
  for (auto [axis, size] : llvm::zip_equal(form.axes, shape)) {
    if (axis.stride) {
      Value reach = b.mul(widen(axis.stride, 36), size - 1);
      below = b.add(below, b.min(reach, 0));
      above = b.add(above, b.max(reach, 0));
    }
    if (axis.offsets) {
      auto [least, greatest] = b.getExtremes(axis.offsets);
      below = b.add(below, widen(least, 56));
      above = b.add(above, widen(greatest, 56));
    }
  }

  // A ramp that only fills the base's low zero bits carries into no others.
  std::optional<int64_t> span = getConstantIntValue(above);
  unsigned zeros = std::min(countTrailingZeros(form.base), width - 1);
  bool fills = span && isZeroInteger(below) && *span >> zeros == 0;
  Value base = fills ? b.toI64(form.base) : widen(form.base, 61);
  Extent extent{b.add(base, below), b.add(base, above), exact};
  if (!fills && width < 64)
    extent.exact = b.both(b.ge(extent.least, llvm::minIntN(width)),
                          b.le(extent.greatest, llvm::maxIntN(width)));
  return extent;
}

Separable Analyzer::extend(const Separable &form, ArrayRef<int64_t> shape,
                           Type element, bool isSigned) {
  if (form.isUniform() && !isSigned)
    return transform(form, [&](Value base) {
      return b.createOrFold<arith::ExtUIOp>(element, base);
    });
  Extent extent = getExtent(form, shape);
  Separable wide =
      transform(form, [&](Value term) { return b.resize(term, element); });
  wide.guard = b.both(form.guard, extent.exact);
  if (!isSigned)
    wide.guard = b.both(wide.guard, b.ge(extent.least, 0));
  return wide;
}

//===----------------------------------------------------------------------===//
// Addresses
//===----------------------------------------------------------------------===//

/// The scalar that is known to fill `tile`, or null.
Value Analyzer::getScalar(Value tile) {
  OpFoldResult element = getSplatElement(tile);
  if (auto constant = dyn_cast_if_present<Attribute>(element))
    return arith::ConstantOp::create(b, cast<TypedAttr>(constant));
  return dyn_cast_if_present<Value>(element);
}

std::optional<Separable> Analyzer::getSeparable(Value tile) {
  if (!isTileType(tile.getType()))
    return std::nullopt;
  if (auto known = separables.find(tile); known != separables.end())
    return known->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  std::optional<Separable> form;
  if (depth < maxDepth && !getElementTypeOrSelf(tile).isInteger(1))
    form = explain(tile);
  if (!form || ScalarBuilder::isFalse(form->guard))
    form = getOpaque(tile);
  return separables[tile] = form;
}

/// A tile that varies along only one axis is its own table of offsets.
std::optional<Separable> Analyzer::getOpaque(Value tile) {
  ArrayRef<int64_t> shape = getShape(tile.getType());
  SmallVector<size_t> longAxes = getLongAxes(shape);
  Type element = getElementTypeOrSelf(tile);
  Separable form{{}, SmallVector<Separable::Axis, 2>(shape.size()), {}};
  if (element.isInteger(1))
    return std::nullopt;
  if (longAxes.empty()) {
    form.base = b.createOrFold<UnsplatOp>(element, tile);
    return form;
  }
  if (!obstacle)
    obstacle = tile;
  if (longAxes.size() > 1 || !element.isInteger())
    return std::nullopt;
  form.base = b.constant(element, 0);
  form.axes[longAxes[0]].offsets = b.reshape(tile, shape[longAxes[0]]);
  return form;
}

std::optional<Separable> Analyzer::explain(Value tile) {
  using Result = std::optional<Separable>;
  ArrayRef<int64_t> shape = getShape(tile.getType());
  Type element = getElementTypeOrSelf(tile);
  if (Value scalar = getScalar(tile))
    return Separable{scalar, SmallVector<Separable::Axis, 2>(shape.size()), {}};
  Operation *op = tile.getDefiningOp();
  if (!op)
    return std::nullopt;

  auto fromSource = [&](function_ref<Result(Separable &)> fn) -> Result {
    Result source = getSeparable(op->getOperand(0));
    return source ? fn(*source) : std::nullopt;
  };
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](IotaOp) {
        Value stride = shape[0] == 1 ? Value() : b.constant(element, 1);
        return Separable{b.constant(element, 0), {{stride, {}}}, {}};
      })
      .Case([&](BroadcastOp op) { return getSeparable(op.getSource()); })
      .Case([&](ReshapeOp op) {
        return fromSource([&](Separable &form) {
          return moveAxes(op, form.axes) ? Result(form) : std::nullopt;
        });
      })
      .Case([&](PermuteOp op) {
        return fromSource([&](Separable &form) {
          applyPermutationToVector(form.axes, op.getOrder());
          return form;
        });
      })
      .Case([&](SliceOp op) { return explainSlice(op); })
      .Case([&](arith::TruncIOp) {
        return fromSource([&](Separable &form) {
          return transform(form,
                           [&](Value term) { return b.resize(term, element); });
        });
      })
      .Case<arith::ExtSIOp, arith::ExtUIOp>([&](auto) {
        return fromSource([&](Separable &form) -> Result {
          // A table is extended as a whole, which needs no test.
          if (form.hasOffsets() && getLongAxes(shape).size() == 1)
            return std::nullopt;
          return extend(form, shape, element, isa<arith::ExtSIOp>(op));
        });
      })
      .Case([&](PtrCastOp op) -> Result {
        auto from = dyn_cast<PointerType>(getElementTypeOrSelf(op.getSource()));
        auto to = dyn_cast<PointerType>(element);
        if (!from || !to)
          return std::nullopt;
        return fromSource([&](Separable &form) -> Result {
          if (!form.isUniform() && getElementBytes(from.getPointee()) !=
                                       getElementBytes(to.getPointee()))
            return std::nullopt;
          form.base = b.pointTo(form.base, to.getPointee());
          return form;
        });
      })
      .Case<AddPtrOp, arith::AddIOp, arith::SubIOp, arith::MulIOp,
            arith::ShLIOp>([&](auto) { return explainBinary(op); })
      .Default([&](Operation *) {
        return speculate ? speculateOn(op) : std::nullopt;
      });
}

std::optional<Separable> Analyzer::explainBinary(Operation *op) {
  std::optional<Separable> lhs = getSeparable(op->getOperand(0));
  std::optional<Separable> rhs = getSeparable(op->getOperand(1));
  if (!lhs || !rhs)
    return std::nullopt;
  Type type = rhs->base.getType();
  if (isa<AddPtrOp>(op) && !type.isInteger(64))
    return add(*lhs, extend(*rhs, getShape(op->getResult(0).getType()),
                            b.getI64Type(), /*isSigned=*/true));
  if (isa<AddPtrOp, arith::AddIOp>(op))
    return add(*lhs, *rhs);
  if (isa<arith::SubIOp>(op))
    return add(*lhs, scale(*rhs, b.constant(type, -1)));

  if (isa<arith::MulIOp>(op) && lhs->isUniform())
    std::swap(lhs, rhs);
  if (!rhs->isUniform())
    return std::nullopt;
  Value factor = rhs->base;
  if (isa<arith::ShLIOp>(op))
    factor = b.createOrFold<arith::ShLIOp>(b.constant(type, 1), factor);
  lhs->guard = b.both(lhs->guard, rhs->guard);
  return scale(*lhs, factor);
}

std::optional<Separable> Analyzer::explainSlice(SliceOp op) {
  std::optional<Separable> form = getSeparable(op.getSource());
  if (!form || form->hasOffsets())
    return std::nullopt;
  for (auto [axis, start, step, size] :
       llvm::zip_equal(form->axes, op.getStarts(), op.getSteps(),
                       op.getType().getShape())) {
    if (!axis.stride)
      continue;
    Value skipped = b.mul(axis.stride, start);
    form->base = isa<PointerType>(form->base.getType())
                     ? b.advance(form->base, skipped)
                     : b.add(form->base, skipped);
    axis.stride = size == 1 ? Value() : b.mul(axis.stride, step);
  }
  return form;
}

/// Explains the ops that keep an index in range, for the tiles that they leave
/// in one piece.
std::optional<Separable> Analyzer::speculateOn(Operation *op) {
  ArrayRef<int64_t> shape = getShape(op->getResult(0).getType());
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    if (getShape(select.getCondition().getType()).empty())
      return std::nullopt;
    Box box = getBox(select.getCondition());
    std::optional<Separable> form = getSeparable(select.getTrueValue());
    if (!form || box.rest)
      return std::nullopt;
    form->guard = b.both(form->guard, getWholeTest(box, shape));
    return form;
  }
  if (!isa<arith::RemSIOp, arith::RemUIOp, arith::DivSIOp, arith::DivUIOp,
           arith::MinSIOp, arith::MaxSIOp>(op))
    return std::nullopt;

  std::optional<Separable> form = getSeparable(op->getOperand(0));
  std::optional<Separable> rhs = getSeparable(op->getOperand(1));
  if (!form || !rhs || form->hasOffsets() || !rhs->isUniform())
    return std::nullopt;
  Type type = form->base.getType();
  Extent extent = getExtent(*form, shape);
  Value limit = b.toI64(rhs->base);
  Value holds;
  if (isa<arith::MinSIOp>(op)) {
    holds = b.le(extent.greatest, limit);
  } else if (isa<arith::MaxSIOp>(op)) {
    holds = b.ge(extent.least, limit);
  } else {
    // The whole tile must lie within one period of the divisor.
    std::optional<int64_t> period = getConstantIntValue(limit);
    if (period && llvm::any_of(llvm::zip(form->axes, shape), [&](auto axis) {
          return std::get<0>(axis).stride && std::get<1>(axis) > *period;
        }))
      return std::nullopt;
    if (wantsWholePeriods && !form->isUniform() &&
        (!period || *period % ShapedType::getNumElements(shape) != 0))
      return std::nullopt;
    Value quotient = b.div(b.resize(extent.least, type), rhs->base);
    Value start = b.mul(quotient, rhs->base);
    holds = b.both(b.both(b.ge(extent.least, 0), b.gt(limit, 0)),
                   b.lt(b.sub(extent.greatest, b.toI64(start)), limit));
    if (isa<arith::RemSIOp, arith::RemUIOp>(op)) {
      form->base = b.sub(form->base, start);
    } else {
      form->base = quotient;
      llvm::fill(form->axes, Separable::Axis());
    }
  }
  form->guard =
      b.both(b.both(form->guard, rhs->guard), b.both(extent.exact, holds));
  return form;
}

//===----------------------------------------------------------------------===//
// Masks
//===----------------------------------------------------------------------===//

/// Whether a box without a `rest` is true everywhere.
Value Analyzer::getWholeTest(const Box &box, ArrayRef<int64_t> shape) {
  Value holds = b.both(box.guard, box.whole);
  for (auto [axis, size] : llvm::zip_equal(box.axes, shape)) {
    if (axis.lower)
      holds = b.both(holds, b.le(axis.lower, 0));
    if (axis.upper)
      holds = b.both(holds, b.ge(axis.upper, size));
  }
  return holds;
}

Box Analyzer::getBox(Value mask) {
  if (auto known = boxes.find(mask); known != boxes.end())
    return known->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  std::optional<Box> box = depth < maxDepth ? explainMask(mask) : std::nullopt;
  if (!box || ScalarBuilder::isFalse(box->guard)) {
    box = Box{{}, {}, mask, {}};
    box->axes.resize(getShape(mask.getType()).size());
  }
  return boxes[mask] = *box;
}

std::optional<Box> Analyzer::explainMask(Value mask) {
  size_t rank = getShape(mask.getType()).size();
  if (Value scalar = getScalar(mask))
    return Box{scalar, SmallVector<Box::Axis, 2>(rank), {}, {}};
  Operation *op = mask.getDefiningOp();
  if (auto comparison = dyn_cast_if_present<arith::CmpIOp>(op))
    return explainComparison(comparison);

  if (isa_and_present<arith::AndIOp>(op)) {
    Box box = getBox(op->getOperand(0)), other = getBox(op->getOperand(1));
    for (auto [x, y] : llvm::zip_equal(box.axes, other.axes)) {
      if (y.lower)
        x.lower = x.lower ? b.max(x.lower, y.lower) : y.lower;
      if (y.upper)
        x.upper = x.upper ? b.min(x.upper, y.upper) : y.upper;
    }
    return Box{b.both(box.whole, other.whole), box.axes,
               b.both(box.rest, other.rest), b.both(box.guard, other.guard)};
  }

  if (!isa_and_present<BroadcastOp, ReshapeOp, PermuteOp>(op))
    return std::nullopt;
  Box box = getBox(op->getOperand(0));
  if (auto reshape = dyn_cast<ReshapeOp>(op);
      reshape && !moveAxes(reshape, box.axes))
    return std::nullopt;
  if (auto permute = dyn_cast<PermuteOp>(op))
    applyPermutationToVector(box.axes, permute.getOrder());
  if (box.rest) {
    Operation *rearranged = b.clone(*op);
    rearranged->setOperand(0, box.rest);
    box.rest = rearranged->getResult(0);
  }
  return box;
}

/// Solves `base + i * stride < limit`, and its kin, for `i`.
std::optional<Box> Analyzer::explainComparison(arith::CmpIOp op) {
  using enum arith::CmpIPredicate;
  ArrayRef<int64_t> shape = getShape(op.getType());
  std::optional<Separable> lhs = getSeparable(op.getLhs());
  std::optional<Separable> rhs = getSeparable(op.getRhs());
  if (!lhs || !rhs || lhs->hasOffsets() || rhs->hasOffsets())
    return std::nullopt;
  Box box{{},
          SmallVector<Box::Axis, 2>(shape.size()),
          {},
          b.both(lhs->guard, rhs->guard)};
  arith::CmpIPredicate predicate = op.getPredicate();
  if (lhs->isUniform() && rhs->isUniform()) {
    box.whole = b.compare(predicate, lhs->base, rhs->base);
    return box;
  }

  bool isBelow = llvm::is_contained({slt, sle, ult, ule}, predicate);
  bool isStrict = llvm::is_contained({slt, sgt, ult, ugt}, predicate);
  if (lhs->isUniform()) {
    std::swap(lhs, rhs);
    isBelow = !isBelow;
  }
  auto varies = [](const Separable::Axis &axis) { return axis.varies(); };
  if (predicate == eq || predicate == ne || !rhs->isUniform() ||
      llvm::count_if(lhs->axes, varies) != 1)
    return std::nullopt;
  size_t axis = llvm::find_if(lhs->axes, varies) - lhs->axes.begin();
  int64_t stride = getConstantIntValue(lhs->axes[axis].stride).value_or(0);
  if (stride == 0 || stride > maxTileElements || stride < -maxTileElements)
    return std::nullopt;

  Extent extent = getExtent(*lhs, shape);
  box.guard = b.both(box.guard, extent.exact);
  Value base = b.toI64(lhs->base), limit = b.toI64(rhs->base);
  if (llvm::is_contained({ult, ule, ugt, uge}, predicate))
    box.guard =
        b.both(box.guard, b.both(b.ge(extent.least, 0), b.ge(limit, 0)));

  // Count the leading elements that have not yet reached, or passed, the limit.
  bool rises = stride > 0, holdsAtFirst = isBelow == rises;
  bool countsEqual = holdsAtFirst != isStrict;
  Value count;
  if (lhs->base.getType().isInteger(64)) {
    // A limit beyond the tile would overflow the distance, so pull it in.
    Value near = b.clamp(limit, extent.least, extent.greatest);
    Value isPast = rises ? b.compare(countsEqual ? sge : sgt, limit, near)
                         : b.compare(countsEqual ? sle : slt, limit, near);
    count = b.add(rises ? b.sub(near, base) : b.sub(base, near),
                  b.select(isPast, b.i64(1), 0));
  } else {
    count = b.add(rises ? b.sub(limit, base) : b.sub(base, limit), countsEqual);
  }
  int64_t step = std::abs(stride);
  // Truncation is right here: any count below one means none.
  count = b.div(b.add(count, step - 1), step);
  (holdsAtFirst ? box.axes[axis].upper : box.axes[axis].lower) = count;
  return box;
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

static bool hasContiguousAxis(const Separable &form) {
  return llvm::any_of(form.axes, [](const Separable::Axis &axis) {
    return axis.stride && !axis.offsets && isOneInteger(axis.stride);
  });
}

std::optional<StructuredAccess> tile::analyzeAccess(ScalarBuilder &b,
                                                    Value pointers, Value mask,
                                                    Value &obstacle) {
  // A table of row offsets is always right, so prefer it to a guess, unless the
  // guess is what would make an axis contiguous.
  Analyzer analyzer(b, /*speculate=*/false);
  std::optional<Separable> form = analyzer.getSeparable(pointers);
  obstacle = analyzer.obstacle;
  ArrayRef<int64_t> shape = getShape(pointers.getType());
  StructuredAccess access;
  if (!form || (form->hasOffsets() && !hasContiguousAxis(*form))) {
    // A single row is better walked a period at a time than guessed wrongly.
    Analyzer guesser(b, /*speculate=*/true);
    guesser.wantsWholePeriods = getLongAxes(shape).size() == 1;
    std::optional<Separable> guess = guesser.getSeparable(pointers);
    if (guess && (hasContiguousAxis(*guess) ||
                  (!guess->hasOffsets() &&
                   !(guesser.wantsWholePeriods && guess->isUniform())))) {
      form = guess;
      access.speculates = true;
    }
  }
  // Reading only through the last axis's table is a gather by another name.
  if (!form || (form->hasOffsets() && !hasContiguousAxis(*form) &&
                form->axes[getLongAxes(shape).back()].offsets))
    return std::nullopt;

  Box box = mask ? analyzer.getBox(mask)
                 : Box{{}, SmallVector<Box::Axis, 2>(shape.size()), {}, {}};
  if (box.whole) {
    Value &upper = box.axes.front().upper;
    upper = b.select(box.whole, upper ? upper : b.i64(shape.front()), 0);
  }
  auto orElse = [&](Value value, int64_t otherwise) -> OpFoldResult {
    return value ? getAsOpFoldResult(value) : b.getI64IntegerAttr(otherwise);
  };
  access.view.base = form->base;
  for (auto [terms, bounds, size] :
       llvm::zip_equal(form->axes, box.axes, shape))
    access.view.axes.push_back({orElse(terms.stride, 0),
                                orElse(bounds.lower, 0),
                                orElse(bounds.upper, size), terms.offsets});
  access.mask = box.rest;
  Value guard = b.both(form->guard, box.guard);
  access.guard = ScalarBuilder::isTrue(guard) ? Value() : guard;
  return access;
}
