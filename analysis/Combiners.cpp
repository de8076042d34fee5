//===- Combiners.cpp - What is known of a reduction -----------------------===//

#include "tilewright/analysis/Combiners.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

static TypedAttr getIdentity(Operation *combiner) {
  // Only a negative zero keeps the sign of a sum of negative zeros.
  if (isa<arith::AddFOp>(combiner))
    return FloatAttr::get(combiner->getResult(0).getType(), -0.0);
  if (combiner->getResult(0).getType().isFloat(8) ||
      !isa<arith::AddIOp, arith::MulIOp, arith::AndIOp, arith::OrIOp,
           arith::XOrIOp, arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp,
           arith::MinUIOp, arith::MulFOp, arith::MaxNumFOp, arith::MinNumFOp,
           arith::MaximumFOp, arith::MinimumFOp>(combiner))
    return {};
  return arith::getNeutralElement(combiner).value_or(TypedAttr());
}

SmallVector<TypedAttr> tilewright::tile::getIdentityValues(ReduceOp op) {
  Block &body = op.getRegion().front();
  unsigned count = op.getNumResults();
  if (!llvm::hasNItems(body, count + 1))
    return {};
  SmallVector<TypedAttr> identities;
  for (auto [number, result] : llvm::enumerate(body.back().getOperands())) {
    Operation *combiner = result.getDefiningOp();
    std::array<Value, 2> own{body.getArgument(number),
                             body.getArgument(count + number)};
    if (!combiner ||
        !std::is_permutation(combiner->operand_begin(), combiner->operand_end(),
                             own.begin(), own.end()) ||
        !identities.emplace_back(getIdentity(combiner)))
      return {};
  }
  return identities;
}

TypedAttr tilewright::tile::getIdentityValue(ReduceOp op) {
  SmallVector<TypedAttr> identities = getIdentityValues(op);
  return identities.size() == 1 ? identities.front() : TypedAttr();
}

namespace {
/// Runs a region on numbers that stand for an order of its arguments. That says
/// all there is to say if it only compares values with values, and indices with
/// indices, and picks among them.
class Trial {
public:
  /// Gives the value and the index that are yielded, or fails.
  static std::optional<std::array<double, 2>> run(Block &body,
                                                  ArrayRef<double> arguments);

private:
  enum class Role : uint8_t { Truth, Value, Index };
  struct Number {
    Role role;
    double value;
  };

  static std::optional<Number> evaluate(Operation *op, ArrayRef<Number> in);
};
} // namespace

std::optional<Trial::Number> Trial::evaluate(Operation *op,
                                             ArrayRef<Number> in) {
  using Result = std::optional<Number>;
  auto truth = [&](bool value) -> Result {
    if (!op->getResult(0).getType().isInteger(1) ||
        (!in.empty() && in.front().role != in.back().role))
      return std::nullopt;
    return Number{Role::Truth, double(value)};
  };
  auto is = [&](unsigned number) { return in[number].value != 0; };
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](arith::ConstantOp) { return truth(matchPattern(op, m_One())); })
      .Case([&](arith::AndIOp) { return truth(is(0) && is(1)); })
      .Case([&](arith::OrIOp) { return truth(is(0) || is(1)); })
      .Case([&](arith::XOrIOp) { return truth(is(0) != is(1)); })
      .Case([&](arith::CmpFOp op) {
        return truth(arith::applyCmpPredicate(
            op.getPredicate(), APFloat(in[0].value), APFloat(in[1].value)));
      })
      .Case([&](arith::CmpIOp op) {
        auto get = [&](unsigned number) {
          return APInt(op.getLhs().getType().getIntOrFloatBitWidth(),
                       int64_t(in[number].value), /*isSigned=*/true,
                       /*implicitTrunc=*/true);
        };
        return truth(
            arith::applyCmpPredicate(op.getPredicate(), get(0), get(1)));
      })
      .Case([&](arith::SelectOp) {
        return in[1].role == in[2].role ? Result(in[is(0) ? 1 : 2])
                                        : std::nullopt;
      })
      .Default(std::nullopt);
}

std::optional<std::array<double, 2>> Trial::run(Block &body,
                                                ArrayRef<double> arguments) {
  DenseMap<Value, Number> numbers;
  for (auto [place, value] : llvm::enumerate(arguments))
    numbers[body.getArgument(place)] = {place % 2 ? Role::Index : Role::Value,
                                        value};
  for (Operation &op : body) {
    SmallVector<Number> operands;
    for (Value operand : op.getOperands()) {
      // Constants may have been moved out of the region.
      std::optional<Number> known = numbers.contains(operand) ? numbers[operand]
                                    : matchPattern(operand, m_Constant())
                                        ? evaluate(operand.getDefiningOp(), {})
                                        : std::nullopt;
      if (!known)
        return std::nullopt;
      operands.push_back(*known);
    }
    if (&op == body.getTerminator()) {
      if (operands[0].role != Role::Value || operands[1].role != Role::Index)
        break;
      return std::array{operands[0].value, operands[1].value};
    }
    std::optional<Number> result = evaluate(&op, operands);
    if (!result)
      break;
    numbers[op.getResult(0)] = *result;
  }
  return std::nullopt;
}

std::optional<arith::AtomicRMWKind>
tilewright::tile::getSearchKind(ReduceOp op) {
  using enum arith::AtomicRMWKind;
  Block &body = op.getRegion().front();
  if (op.getNumResults() != 2)
    return std::nullopt;
  auto isWideInteger = [&](unsigned number) {
    auto type = dyn_cast<IntegerType>(body.getArgument(number).getType());
    return type && type.getWidth() >= 8;
  };
  bool isFloat = isa<FloatType>(body.getArgument(0).getType());
  if (!isWideInteger(1) || !(isFloat || isWideInteger(0)))
    return std::nullopt;

  // These are in every order that two numbers can be in, signed and unsigned.
  const std::array<double, 4> numbers{-2, -1, 1, 2};
  auto values = llvm::to_vector(numbers);
  if (isFloat)
    values.push_back(NAN);
  auto holds = [&](arith::AtomicRMWKind kind) {
    auto rank = [&](double value) {
      if (std::isnan(value))
        return kind == maximumf || kind == minimumf ? 1e3 : -1e3;
      if (value < 0 && (kind == maxu || kind == minu))
        value += 256;
      return llvm::is_contained({maxs, maxu, maxnumf, maximumf}, kind) ? value
                                                                       : -value;
    };
    for (double x : values)
      for (double y : values)
        for (double i : numbers)
          for (double j : numbers) {
            bool wins = std::pair(rank(x), -i) > std::pair(rank(y), -j);
            auto found = Trial::run(body, {x, i, y, j});
            if (!found || rank(found->front()) != rank(wins ? x : y) ||
                found->back() != (wins ? i : j))
              return false;
          }
    return true;
  };
  for (auto kind : isFloat ? std::array{maxnumf, minnumf, maximumf, minimumf}
                           : std::array{maxs, mins, maxu, minu})
    if (holds(kind))
      return kind;
  return std::nullopt;
}
