//===- BitAnalysis.cpp - Facts about bits and alignment -------------------===//

#include "tilewright/analysis/gpu/BitAnalysis.h"
#include "tilewright/analysis/IndexAnalysis.h"
#include "tilewright/analysis/Slice.h"
#include "tilewright/analysis/gpu/Rearrangement.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilewright::gpu {

static unsigned countZeros(int64_t value) {
  return std::countr_zero(static_cast<uint64_t>(value));
}

Index BitFacts::getConstantBits() const {
  Index constant = 0;
  for (auto [bit, step] : llvm::enumerate(steps))
    constant |= Index{step == 0} << bit;
  return constant & exact;
}

int64_t BitFacts::sumSteps(Index bits) const {
  uint64_t sum = 0;
  for (Index bit : getBits(bits))
    sum += getStep(bit);
  return static_cast<int64_t>(sum);
}

unsigned BitFacts::getZeros(Index clear) const {
  unsigned least = zeros;
  for (Index bit : getBits(exact & ~clear))
    least = std::min(least, countZeros(getStep(bit)));
  return least;
}

void BitFacts::keep(Index bits) {
  zeros = getZeros(bits);
  exact &= bits;
}

static unsigned getWidth(Value value) {
  Type element = getElementTypeOrSelf(value);
  return element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 64;
}

static BitFacts getUnknown(Value value) {
  BitFacts facts;
  facts.steps.resize(std::bit_width(getIndexMask(value)));
  return facts;
}

static BitFacts getUniform(Value value, unsigned zeros) {
  BitFacts facts = getUnknown(value);
  facts.exact = facts.likely = getIndexMask(value);
  facts.zeros = zeros;
  return facts;
}

/// The facts that hold of both.
static BitFacts meet(BitFacts lhs, const BitFacts &rhs) {
  lhs.likely &= rhs.likely;
  for (Index bit : getBits(lhs.likely))
    if (lhs.getStep(bit) != rhs.getStep(bit))
      lhs.likely &= ~bit;
  Index exact = lhs.exact & rhs.exact & lhs.likely;
  lhs.keep(exact);
  lhs.zeros = std::min(lhs.zeros, rhs.getZeros(exact));
  return lhs;
}

static BitFacts scale(BitFacts facts, uint64_t factor) {
  for (int64_t &step : facts.steps)
    step = static_cast<int64_t>(step * factor);
  facts.zeros += std::countr_zero(factor);
  return facts;
}

static BitFacts add(BitFacts lhs, const BitFacts &rhs) {
  lhs.keep(rhs.exact);
  lhs.zeros = std::min(lhs.zeros, rhs.getZeros(lhs.exact));
  lhs.likely &= rhs.likely;
  for (auto [x, y] : llvm::zip_equal(lhs.steps, rhs.steps))
    x = static_cast<int64_t>(static_cast<uint64_t>(x) + y);
  return lhs;
}

/// Keeps only steps that stay within the value's low `limit` zero bits, and so
/// cannot carry it past a multiple of `2^limit`.
static BitFacts keepWithin(BitFacts facts, unsigned limit) {
  Indices bits = getBits(facts.exact);
  llvm::sort(bits, [&](Index x, Index y) {
    return uint64_t(facts.getStep(x)) < uint64_t(facts.getStep(y));
  });
  for (; !bits.empty(); bits.pop_back()) {
    unsigned clear = std::min({facts.getZeros(unite(bits)), limit, 56U});
    if (uint64_t(facts.getStep(bits.back())) >> clear == 0 &&
        facts.sumSteps(unite(bits)) >> clear == 0)
      break;
  }
  facts.keep(unite(bits));
  return facts;
}

static std::optional<int64_t> getConstant(Value value) {
  OpFoldResult element = isTile(value) ? tile::getSplatElement(value) : value;
  return element ? getConstantIntValue(element) : std::nullopt;
}

bool isNeverNegative(Value value) {
  return tile::IndexAnalysis(getShape(value)).get(value).getRange().least >= 0;
}

namespace {
/// The facts of one op's result, from those of its operands.
class Rules {
public:
  Rules(Value result, ArrayRef<BitFacts> operands, bool mayAssume)
      : result(result), op(result.getDefiningOp()), operands(operands),
        mayAssume(mayAssume) {}

  BitFacts apply();

private:
  BitFacts dispatch();
  BitFacts elementwise(unsigned zeros = 0);
  BitFacts rearrange(const Rearrangement &moves);
  BitFacts multiply();
  BitFacts divide(const BitFacts &divisor, std::optional<int64_t> constant,
                  bool isRemainder, bool isSigned);
  BitFacts compare(arith::CmpIPredicate predicate);
  BitFacts extend(unsigned number) {
    return keepWithin(operands[number], getWidth(op->getOperand(number)) - 1);
  }

  Value result;
  Operation *op;
  ArrayRef<BitFacts> operands;
  bool mayAssume;
};
} // namespace

/// Any function of elements is constant where they all are.
BitFacts Rules::elementwise(unsigned zeros) {
  BitFacts facts = getUniform(result, zeros);
  for (auto [value, operand] : llvm::zip_equal(op->getOperands(), operands)) {
    if (!isTile(value))
      continue;
    facts.exact &= operand.getConstantBits();
    for (Index bit : getBits(facts.likely))
      if (!(operand.likely & bit) || operand.getStep(bit) != 0)
        facts.likely &= ~bit;
  }
  return facts;
}

BitFacts Rules::rearrange(const Rearrangement &moves) {
  BitFacts source =
      operands.size() == 1 ? operands[0] : meet(operands[0], operands[1]);
  BitFacts facts = getUniform(result, source.getZeros(~moves.fixed));
  for (auto [bit, basis] : llvm::enumerate(moves.toSource.bases)) {
    if (basis == 0)
      continue;
    facts.steps[bit] = source.getStep(basis);
    facts.exact &= ~(Index{!(source.exact & basis)} << bit);
    facts.likely &= ~(Index{!(source.likely & basis)} << bit);
  }
  facts.exact &= ~moves.selector;
  facts.likely &= ~moves.selector;
  return facts;
}

BitFacts Rules::multiply() {
  for (unsigned side : {0, 1})
    if (std::optional<int64_t> factor = getConstant(op->getOperand(side)))
      return scale(operands[1 - side], *factor);
  return elementwise(operands[0].getZeros() + operands[1].getZeros());
}

BitFacts Rules::divide(const BitFacts &divisor, std::optional<int64_t> constant,
                       bool isRemainder, bool isSigned) {
  // A run that lies between two multiples of the divisor stays together.
  BitFacts facts = operands[0];
  facts.keep(divisor.getConstantBits());
  facts.likely &= divisor.getConstantBits();
  unsigned sign = getWidth(result) - 1;
  Index together = keepWithin(facts, std::min(divisor.getZeros(), sign)).exact;
  // Steps of whole divisors are exact too, unless they wrap.
  Index whole = 0;
  for (Index bit : getBits(constant > 0 ? keepWithin(facts, sign).exact : 0))
    if (facts.getStep(bit) % *constant == 0)
      whole |= bit;
  facts.keep(together | whole);
  if (isSigned && facts.exact != facts.getConstantBits() &&
      !isNeverNegative(op->getOperand(0))) {
    if (mayAssume)
      facts.assumptions = {{op->getOperand(0), facts.exact}};
    else
      facts.keep(facts.getConstantBits());
  }
  if (isRemainder)
    facts.zeros = std::min(facts.zeros, divisor.getZeros());
  else if (constant > 0 && llvm::isPowerOf2_64(*constant))
    facts.zeros -= std::min(facts.zeros, countZeros(*constant));
  else
    facts.zeros = 0;
  for (Index bit : getBits(facts.likely)) {
    int64_t &step = facts.steps[std::countr_zero(bit)];
    bool crosses = constant > 0 && step >= *constant;
    if (!isRemainder)
      step = crosses ? step / *constant : 0;
    else if (crosses && (facts.exact & bit))
      step = 0;
    else if (crosses)
      facts.likely &= ~bit;
  }
  return facts;
}

BitFacts Rules::compare(arith::CmpIPredicate predicate) {
  using enum arith::CmpIPredicate;
  BitFacts facts = elementwise();
  if (predicate == eq || predicate == ne)
    return facts;
  // As `run < limit` or its negation, where the limit starts a run of its own.
  bool isMirrored = llvm::is_contained({sgt, sle, ugt, ule}, predicate);
  BitFacts run = operands[isMirrored];
  const BitFacts &limit = operands[!isMirrored];
  run.keep(limit.getConstantBits());
  facts.exact |= keepWithin(run, std::min(limit.getZeros(),
                                          getWidth(op->getOperand(0)) - 1))
                     .exact;
  facts.likely |= facts.exact;
  return facts;
}

BitFacts Rules::dispatch() {
  if (std::optional<Rearrangement> moves = Rearrangement::get(op))
    return rearrange(*moves);
  std::optional<int64_t> rhs =
      operands.size() == 2 ? getConstant(op->getOperand(1)) : std::nullopt;
  bool isShift = rhs >= 0 && rhs < std::min(getWidth(result), 63U);
  auto divideByPower = [&](int64_t power, bool isRemainder) {
    return divide(getUniform(result, countZeros(power)), power, isRemainder,
                  /*isSigned=*/false);
  };
  if (getWidth(result) == 1 && op->hasTrait<OpTrait::Elementwise>() &&
      !isa<arith::CmpIOp>(op))
    return elementwise();
  return TypeSwitch<Operation *, BitFacts>(op)
      .Case([&](arith::ConstantOp) {
        if (std::optional<int64_t> value = getConstant(result))
          return getUniform(result, countZeros(*value));
        return tile::getSplatElement(result) ? getUniform(result, 0)
                                             : getUnknown(result);
      })
      .Case([&](tile::IotaOp) {
        BitFacts facts = getUniform(result, 64);
        llvm::copy(getBits(facts.exact), facts.steps.begin());
        return facts;
      })
      .Case<tile::SplatOp, tile::UnsplatOp>(
          [&](auto) { return getUniform(result, operands[0].zeros); })
      .Case<ConvertLayoutOp, tile::PtrCastOp, arith::TruncIOp>(
          [&](auto) { return operands[0]; })
      .Case<arith::ExtSIOp, arith::ExtUIOp>([&](auto) { return extend(0); })
      .Case([&](tile::AddPtrOp sum) {
        Type pointee =
            tile::getPointeeType(getElementTypeOrSelf(sum.getType()));
        return add(
            operands[0],
            scale(getWidth(sum.getOffset()) == 64 ? operands[1] : extend(1),
                  tile::getElementBytes(pointee)));
      })
      .Case([&](arith::AddIOp) { return add(operands[0], operands[1]); })
      .Case([&](arith::SubIOp) {
        return add(operands[0], scale(operands[1], -1));
      })
      .Case([&](arith::MulIOp) { return multiply(); })
      .Case([&](arith::ShLIOp) {
        return isShift ? scale(operands[0], uint64_t{1} << *rhs)
                       : elementwise(operands[0].getZeros());
      })
      .Case<arith::ShRSIOp, arith::ShRUIOp>([&](auto) {
        return isShift ? divideByPower(int64_t{1} << *rhs, false)
                       : elementwise();
      })
      .Case<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(
          [&](auto) {
            return divide(operands[1], rhs,
                          isa<arith::RemSIOp, arith::RemUIOp>(op),
                          isa<arith::DivSIOp, arith::RemSIOp>(op));
          })
      .Case([&](arith::AndIOp) {
        if (rhs > 0 && rhs < INT64_MAX && llvm::isMask_64(*rhs))
          return divideByPower(*rhs + 1, true);
        return elementwise(
            std::max(operands[0].getZeros(), operands[1].getZeros()));
      })
      .Case<arith::OrIOp, arith::XOrIOp, arith::MinSIOp, arith::MaxSIOp,
            arith::MinUIOp, arith::MaxUIOp>([&](auto) {
        return elementwise(
            std::min(operands[0].getZeros(), operands[1].getZeros()));
      })
      .Case([&](arith::CmpIOp op) { return compare(op.getPredicate()); })
      .Case([&](arith::SelectOp op) {
        BitFacts facts = meet(operands[1], operands[2]);
        if (isTile(op.getCondition()))
          facts.keep(operands[0].getConstantBits());
        return facts;
      })
      .Case([&](tile::LoadOp op) {
        return op.getIsVolatile() ? getUnknown(result) : elementwise();
      })
      .Default([&](Operation *) {
        return op->hasTrait<OpTrait::Elementwise>() && isPure(op)
                   ? elementwise()
                   : getUnknown(result);
      });
}

BitFacts Rules::apply() {
  BitFacts facts = dispatch();
  unsigned width = getWidth(result);
  facts.zeros = std::min(facts.zeros, width);
  for (auto [bit, step] : llvm::enumerate(facts.steps))
    step = facts.likely >> bit & 1 ? llvm::SignExtend64(step, width) : 0;
  for (const BitFacts &operand : operands)
    for (const auto &assumption : operand.assumptions)
      if (!llvm::is_contained(facts.assumptions, assumption))
        facts.assumptions.push_back(assumption);
  return facts;
}

BitAnalysis::BitAnalysis(Operation *kernel) {
  auto function = cast<func::FuncOp>(kernel);
  for (BlockArgument argument : function.getArguments()) {
    BitFacts facts = getUnknown(argument);
    if (auto pointer = dyn_cast<tile::PointerType>(argument.getType()))
      facts.zeros = countZeros(tile::getElementBytes(pointer.getPointee()));
    if (auto divisor = function.getArgAttrOfType<IntegerAttr>(
            argument.getArgNumber(), tile::divisibilityAttrName))
      facts.zeros = std::max(facts.zeros, divisor.getValue().countr_zero());
    set(argument, facts);
  }
  visit(function.front());
}

void BitAnalysis::set(Value value, const BitFacts &facts) {
  entries[value] = std::make_unique<Entry>(Entry{facts, facts});
}

BitAnalysis::Entry &BitAnalysis::find(Value value) {
  if (!entries.contains(value))
    compute(value);
  return *entries[value];
}

/// Adds one hint's promise about the elements along the bits `axis`.
static void promise(BitFacts &facts, tile::HintKind kind, uint64_t value,
                    Index axis, int64_t unit) {
  Indices bits = getBits(axis);
  unsigned zeros = std::countr_zero(value);
  if (kind != tile::HintKind::MultipleOf) {
    for (auto [number, bit] :
         llvm::enumerate(ArrayRef(bits).take_front(zeros))) {
      facts.steps[std::countr_zero(bit)] =
          kind == tile::HintKind::MaxContiguous ? unit << number : 0;
      facts.exact |= bit;
      facts.likely |= bit;
    }
    return;
  }
  // Only the start of a run is promised, and a known run may be part of one.
  auto countRun = [&](Index known) {
    unsigned count = 0;
    while (count < bits.size() && (known & bits[count]) &&
           facts.getStep(bits[count]) == unit << count)
      ++count;
    return count;
  };
  if (countRun(facts.likely) != 0 && countRun(facts.exact) != bits.size())
    zeros = std::min(zeros, countZeros(unit) + countRun(facts.exact));
  facts.zeros = std::max(facts.zeros, zeros);
}

/// Promises about tiles are often false at an array's edge, where they are
/// meant to do no more than widen accesses. So they are never taken as proven.
void BitAnalysis::computeHint(tile::HintOp op) {
  SmallVector<tile::HintOp> hints{op};
  while (auto inner = hints.back().getSource().getDefiningOp<tile::HintOp>())
    hints.push_back(inner);
  Entry entry = find(hints.back().getSource());
  Type element = getElementTypeOrSelf(op.getType());
  int64_t unit = isa<tile::PointerType>(element)
                     ? tile::getElementBytes(tile::getPointeeType(element))
                     : 1;
  for (bool takesMultiples : {false, true})
    for (tile::HintOp hint : hints)
      if ((hint.getKind() == tile::HintKind::MultipleOf) == takesMultiples &&
          !isa<FloatType>(element))
        for (auto [axis, value] : llvm::enumerate(hint.getValues()))
          promise(entry.assumed, hint.getKind(), value,
                  isTile(op) ? getAxisMask(getShape(op), axis) : 0, unit);
  if (!isTile(op))
    entry.proven = entry.assumed;
  entries[op] = std::make_unique<Entry>(entry);
}

void BitAnalysis::compute(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() != 0)
    return set(value, getUnknown(value));
  if (auto hint = dyn_cast<tile::HintOp>(op))
    return computeHint(hint);
  auto derive = [&](BitFacts Entry::*kind) {
    auto operands = llvm::map_to_vector<3>(
        op->getOperands(), [&](Value operand) { return find(operand).*kind; });
    return Rules(value, operands,
                 kind == &Entry::assumed && !isInSlowRegion(op))
        .apply();
  };
  BitFacts proven = derive(&Entry::proven), assumed = derive(&Entry::assumed);
  // An assumption is tested by the thread that holds it, and must gain
  // something.
  if (isa<ConvertLayoutOp>(op) ||
      (assumed.exact == proven.exact && assumed.zeros == proven.zeros))
    assumed = proven;
  entries[value] = std::make_unique<Entry>(Entry{proven, assumed});
}

/// Weakens `targets` to hold of all that is known so far to flow into them.
/// Returns whether any changed.
bool BitAnalysis::join(ValueRange targets) {
  bool changed = false;
  for (Value target : targets) {
    std::optional<BitFacts> old;
    if (entries.contains(target))
      old = get(target);
    std::optional<BitFacts> facts = old;
    // What a back edge brings is not known on the first visit.
    for (Value source : tile::getIncomingValues(target))
      if (entries.contains(source))
        facts = facts ? meet(*facts, get(source)) : get(source);
    if (old && facts == old)
      continue;
    set(target, facts.value_or(getUnknown(target)));
    changed = true;
  }
  return changed;
}

void BitAnalysis::visitRegions(RegionBranchOpInterface op) {
  for (bool changed = true; changed;) {
    for (Region &region : op->getRegions()) {
      join(region.getArguments());
      for (Block &block : region)
        visit(block);
    }
    changed = false;
    for (Region &region : op->getRegions())
      changed |= join(region.getArguments());
  }
  join(op->getResults());
}

void BitAnalysis::visit(Block &block) {
  for (Operation &op : block) {
    // Control flow that is not structured is not followed.
    auto branch = dyn_cast<RegionBranchOpInterface>(op);
    if (branch && llvm::all_of(op.getRegions(), [](Region &region) {
          return region.empty() || region.hasOneBlock();
        }))
      visitRegions(branch);
    else
      for (Value result : op.getResults())
        compute(result);
  }
}

} // namespace tilewright::gpu
