//===- Expr.cpp - Formulas that emit IR -----------------------------------===//

#include "tilewright/conversion/numerics/internal/Expr.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace tilewright::numerics {

bool isNarrowFloat(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    type = vector.getElementType();
  return isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 32;
}

Type withElement(Type type, Type element) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

static bool isFloat(const Expr &x) { return isa<FloatType>(x.getElement()); }

int64_t Expr::getLanes() const {
  auto vector = dyn_cast<VectorType>(getType());
  return vector ? vector.getNumElements() : 1;
}

Expr Expr::like(const Operand &operand) const {
  if (const auto *expr = std::get_if<Expr>(&operand))
    return *expr;
  const auto *integer = std::get_if<int64_t>(&operand);
  TypedAttr attr;
  if (isFloat(*this))
    attr = FloatAttr::get(getElement(), integer ? static_cast<double>(*integer)
                                                : std::get<double>(operand));
  else
    attr = IntegerAttr::get(getElement(),
                            APInt(64, *integer).zextOrTrunc(getWidth()));
  if (auto shaped = dyn_cast<ShapedType>(getType()))
    attr = DenseElementsAttr::get(shaped, attr);
  return emit<arith::ConstantOp>(attr);
}

Expr Expr::bits() const {
  return convert<arith::BitcastOp>(builder->getIntegerType(getWidth()));
}

Expr Expr::asFloat(Type element) const {
  return convert<arith::BitcastOp>(element);
}

Expr Expr::resize(unsigned width, bool isSigned) const {
  Type element = builder->getIntegerType(width);
  if (width < getWidth())
    return convert<arith::TruncIOp>(element);
  return isSigned ? convert<arith::ExtSIOp>(element)
                  : convert<arith::ExtUIOp>(element);
}

Expr Expr::resizeFloat(unsigned width) const {
  Type element = width == 64 ? builder->getF64Type() : builder->getF32Type();
  return width < getWidth() ? convert<arith::TruncFOp>(element)
                            : convert<arith::ExtFOp>(element);
}

Expr Expr::abs() const {
  return isFloat(*this) ? apply<math::AbsFOp>() : apply<math::AbsIOp>();
}

Expr Expr::isNaN() const { return compare(CmpFPredicate::UNO, *this); }

Expr Expr::shiftRightSigned(const Operand &amount) const {
  return apply<arith::ShRSIOp>(amount);
}

Expr Expr::compare(CmpIPredicate predicate, const Operand &rhs) const {
  return emit<arith::CmpIOp>(predicate, value, like(rhs));
}

Expr Expr::compare(CmpFPredicate predicate, const Operand &rhs) const {
  return emit<arith::CmpFOp>(predicate, value, like(rhs));
}

Expr Expr::atMost(const Operand &limit) const {
  Expr bound = like(limit);
  return select(*this > bound, bound, *this);
}

Expr Expr::atLeast(const Operand &limit) const {
  Expr bound = like(limit);
  return select(*this < bound, bound, *this);
}

Expr operator-(const Expr &x) {
  return isFloat(x) ? x.apply<arith::NegFOp>() : x.like(0) - x;
}

Expr operator+(const Expr &lhs, const Operand &rhs) {
  return isFloat(lhs) ? lhs.apply<arith::AddFOp>(rhs)
                      : lhs.apply<arith::AddIOp>(rhs);
}

Expr operator-(const Expr &lhs, const Operand &rhs) {
  return isFloat(lhs) ? lhs.apply<arith::SubFOp>(rhs)
                      : lhs.apply<arith::SubIOp>(rhs);
}

Expr operator*(const Expr &lhs, const Operand &rhs) {
  return isFloat(lhs) ? lhs.apply<arith::MulFOp>(rhs)
                      : lhs.apply<arith::MulIOp>(rhs);
}

Expr operator/(const Expr &lhs, const Operand &rhs) {
  return lhs.apply<arith::DivFOp>(rhs);
}

Expr operator&(const Expr &lhs, const Operand &rhs) {
  return lhs.apply<arith::AndIOp>(rhs);
}

Expr operator|(const Expr &lhs, const Operand &rhs) {
  return lhs.apply<arith::OrIOp>(rhs);
}

Expr operator^(const Expr &lhs, const Operand &rhs) {
  return lhs.apply<arith::XOrIOp>(rhs);
}

Expr operator<<(const Expr &lhs, const Operand &rhs) {
  return lhs.apply<arith::ShLIOp>(rhs);
}

Expr operator>>(const Expr &lhs, const Operand &rhs) {
  return lhs.apply<arith::ShRUIOp>(rhs);
}

Expr operator<(const Expr &lhs, const Operand &rhs) {
  return isFloat(lhs) ? lhs.compare(CmpFPredicate::OLT, rhs)
                      : lhs.compare(CmpIPredicate::slt, rhs);
}

Expr operator>(const Expr &lhs, const Operand &rhs) {
  return isFloat(lhs) ? lhs.compare(CmpFPredicate::OGT, rhs)
                      : lhs.compare(CmpIPredicate::sgt, rhs);
}

Expr equal(const Expr &lhs, const Operand &rhs) {
  return isFloat(lhs) ? lhs.compare(CmpFPredicate::OEQ, rhs)
                      : lhs.compare(CmpIPredicate::eq, rhs);
}

Expr unequal(const Expr &lhs, const Operand &rhs) {
  return isFloat(lhs) ? lhs.compare(CmpFPredicate::ONE, rhs)
                      : lhs.compare(CmpIPredicate::ne, rhs);
}

Expr select(const Expr &condition, const Operand &yes, const Operand &no) {
  Expr typed = std::get<Expr>(std::holds_alternative<Expr>(yes) ? yes : no);
  return condition.emit<arith::SelectOp>(condition, typed.like(yes),
                                         typed.like(no));
}

void expandOps(
    Operation *root,
    function_ref<std::optional<Expr>(Operation *, ArrayRef<Expr>)> expand) {
  ImplicitLocOpBuilder builder(root->getLoc(), root->getContext());
  SmallVector<Expr> operands;
  root->walk([&](Operation *op) {
    if (op->getNumResults() != 1 || op->getNumOperands() == 0)
      return;
    builder.setLoc(op->getLoc());
    builder.setInsertionPoint(op);
    operands.clear();
    for (Value operand : op->getOperands())
      operands.emplace_back(builder, operand);
    if (std::optional<Expr> result = expand(op, operands)) {
      op->getResult(0).replaceAllUsesWith(*result);
      op->erase();
    }
  });
}

} // namespace tilewright::numerics
