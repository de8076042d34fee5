//===- Slopes.cpp - What counts up between two carries --------------------===//

#include "tilewright/passes/cpu/Slopes.h"
#include "tilewright/passes/Combiners.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::cpu;

/// A mostly empty vector still beats a gather. It does not repay the empty
/// lanes of much arithmetic, or of another gather.
constexpr int64_t shortPeriod = 4, longPeriod = 32;
constexpr int64_t lightCost = 96;
constexpr unsigned maxDepth = 256;

bool cpu::isQuotient(Operation *op) {
  return isa<arith::DivSIOp, arith::DivUIOp>(op);
}

bool cpu::isDivision(Operation *op) {
  return isQuotient(op) || isa<arith::RemSIOp, arith::RemUIOp>(op);
}

bool cpu::mayPickCopy(Operation *op) {
  return isa<arith::SelectOp>(op) && !isTile(op->getOperand(0)) &&
         isa<tile::PointerType>(getElementTypeOrSelf(op->getResult(0)));
}

std::optional<int64_t> cpu::getSmallConstant(Value tile) {
  APInt constant;
  if (matchPattern(tile, m_ConstantInt(&constant)) && constant.isSignedIntN(32))
    return constant.getSExtValue();
  return std::nullopt;
}

/// Their operands are not evaluated at every position.
static bool picksAmongOperands(Operation *op) {
  return isa<tile::ConcatOp, tile::GatherOp>(op);
}

Slopes::Slopes(Operation *root, AffineMap index)
    : vectorAxis(getVectorAxis(root)) {
  rowLength = getRootShape(root)[vectorAxis];
  // These have nothing to put in the lanes that are left over.
  auto reduce = dyn_cast<tile::ReduceOp>(root);
  takesPartialVectors =
      !isa<tile::ScanOp>(root) && (!reduce || tile::getIdentityValue(reduce));

  bool divides = false;
  walkFused(root, index, [&](Operation *op, AffineMap at) {
    divides |= isDivision(op) && at.isFunctionOfDim(vectorAxis);
    if (!isa<tile::LoadOp>(op) &&
        isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
      arithmetic += getCost(op);
    return !picksAmongOperands(op);
  });
  if (!divides || rowLength < 2 * shortPeriod)
    return;
  bool isLight = takesPartialVectors && arithmetic <= lightCost;
  auto [regular, all] =
      analyze(root, index, isLight ? shortPeriod : longPeriod);
  isGatherFree = regular == all;
  if (isLight && !isGatherFree)
    analyze(root, index, longPeriod);
  if (all == 0 || llvm::none_of(limits, [](const Limit &limit) {
        return isDivision(limit.op);
      }))
    known.clear();
}

std::pair<unsigned, unsigned> Slopes::analyze(Operation *root, AffineMap index,
                                              int64_t period) {
  shortestPeriod = period;
  longestPeriod = rowLength;
  fixedMasks.clear();
  known.clear();
  limits.clear();
  limitsLoad = false;
  unsigned regular = 0, all = 0;
  auto visit = [&](Operation *op, AffineMap at) {
    if (op != root)
      find(op->getResult(0), at);
    if (isa<tile::LoadOp, tile::StoreOp>(op) &&
        at.isFunctionOfDim(vectorAxis)) {
      regular += find(op->getOperand(0), at).has_value();
      ++all;
      auto load = dyn_cast<tile::LoadOp>(op);
      Value mask = load ? load.getMask() : cast<tile::StoreOp>(op).getMask();
      if (std::optional<Slope> slope = mask ? find(mask, at) : std::nullopt;
          slope && slope->step == 0)
        fixedMasks.insert({mask, at});
    }
    all += isa<tile::GatherOp>(op);
    return !picksAmongOperands(op);
  };
  visit(root, index);
  walkFused(root, index, visit);
  return {regular, all};
}

std::optional<Slope> Slopes::lookup(Value tile, AffineMap index) const {
  return known.lookup({tile, index});
}

std::optional<Slope> Slopes::find(Value tile, AffineMap index) {
  if (!isTile(tile) || !index.isFunctionOfDim(vectorAxis) ||
      tile::getSplatElement(tile))
    return Slope();
  if (auto *found = known.find({tile, index}); found != known.end())
    return found->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  std::optional<Slope> slope;
  if (Operation *op = tile.getDefiningOp(); isFusible(op) && depth < maxDepth)
    slope = compute(op, index);
  if (slope && !llvm::isInt<24>(slope->step))
    slope.reset();
  return known[{tile, index}] = slope;
}

std::optional<Slope> Slopes::compute(Operation *op, AffineMap index) {
  if (isa<tile::IotaOp>(op))
    return getRampStart(index.getResult(0), vectorAxis)
               ? std::optional(Slope{1})
               : std::nullopt;
  if (mayPickCopy(op)) {
    std::optional<Slope> slope = find(op->getOperand(1), index);
    if (slope)
      limits.push_back({op, index, 0});
    return slope;
  }
  bool passesOn = isa<tile::BroadcastOp, tile::ReshapeOp, tile::PermuteOp,
                      tile::SliceOp, arith::TruncIOp>(op);
  if (!passesOn && !isa<tile::LoadOp>(op) &&
      !op->hasTrait<OpTrait::Elementwise>())
    return std::nullopt;
  SmallVector<Slope, 3> in;
  for (OpOperand &operand : op->getOpOperands()) {
    std::optional<Slope> slope =
        isTile(operand.get())
            ? find(operand.get(), getOperandIndex(operand, index))
            : Slope();
    if (!slope)
      return std::nullopt;
    in.push_back(*slope);
  }
  size_t numLimits = limits.size();
  std::optional<Slope> slope = Slope();
  if (llvm::any_of(in, [](Slope operand) { return operand.step != 0; }))
    slope = passesOn ? in[0] : combine(op, index, in);
  if (slope) {
    slope->isLoaded = isa<tile::LoadOp>(op) ||
                      llvm::any_of(in, std::mem_fn(&Slope::isLoaded));
    limitsLoad |= slope->isLoaded && limits.size() > numLimits;
  }
  return slope;
}

std::optional<Slope> Slopes::combine(Operation *op, AffineMap index,
                                     ArrayRef<Slope> in) {
  Slope lhs = in.front(), rhs = in.back();
  bool restarts = lhs.restarts || rhs.restarts;
  Type ramp = getElementTypeOrSelf(op->getOperand(0));
  std::optional<int64_t> constant = getSmallConstant(op->getOperands().back());
  if (isa<arith::AddIOp>(op))
    return Slope{lhs.step + rhs.step, restarts};
  if (isa<arith::SubIOp>(op))
    return Slope{lhs.step - rhs.step, restarts};
  if (isa<arith::MulIOp>(op) && constant)
    return Slope{lhs.step * *constant, restarts};
  if (isa<tile::AddPtrOp>(op)) {
    Type offset = getElementTypeOrSelf(op->getOperand(1));
    if (rhs.step == 0 || offset.isInteger(64) ||
        addLimit(op, index, offset, rhs.step))
      return Slope{lhs.step + rhs.step, restarts};
  }
  if ((isa<arith::ExtSIOp>(op) || (isa<arith::ExtUIOp>(op) && lhs.step > 0)) &&
      addLimit(op, index, ramp, lhs.step))
    return lhs;
  if (lhs.step <= 0 || rhs.step != 0)
    return std::nullopt;
  if (isDivision(op) && (!constant || *constant >= lhs.step * shortestPeriod) &&
      addLimit(op, index, ramp, lhs.step)) {
    if (constant)
      longestPeriod = std::min(longestPeriod, *constant / lhs.step);
    return isQuotient(op) ? Slope() : Slope{lhs.step, /*restarts=*/true};
  }
  // A test of a remainder would cut each period again, into slivers.
  using enum arith::CmpIPredicate;
  if (auto test = dyn_cast<arith::CmpIOp>(op);
      test && !restarts && takesPartialVectors &&
      llvm::is_contained({slt, sle, sgt, sge}, test.getPredicate()) &&
      addLimit(op, index, ramp, lhs.step))
    return Slope();
  return std::nullopt;
}

bool Slopes::addLimit(Operation *op, AffineMap index, Type ramp, int64_t step) {
  if (ramp.getIntOrFloatBitWidth() < 32 || !llvm::isInt<31>(step * rowLength))
    return false;
  limits.push_back({op, index, step});
  return true;
}
