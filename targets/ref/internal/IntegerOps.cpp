//===- IntegerOps.cpp - Arithmetic on integers ----------------------------===//

#include "tilewright/targets/ref/internal/Translator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilewright::ref {

/// Holds any sum, product or quotient of two elements.
using Wide = __int128;

/// A result that keeps its operands' history.
static Lane derive(uint64_t bits, const Lane &a, const Lane &b) {
  return {bits, a.overflow ? a.overflow : b.overflow, 0,
          std::min(a.argument, b.argument)};
}

namespace {
class IntegerOps {
public:
  IntegerOps(Translator &translator, Operation *op)
      : translator(translator), op(op), from(op->getOperand(0).getType()),
        to(op->getResult(0).getType()) {}

  Step translate();

private:
  /// `compute` takes the operands as signed or as unsigned numbers.
  template <typename Compute>
  Step binary(bool isSigned, Compute compute, unsigned result = 0) {
    return translator.mapLanes<2>(
        op,
        [=, from = from, to = to](const Lane &a, const Lane &b) {
          auto read = [&](const Lane &x) {
            return isSigned ? Wide{from.toSigned(x.bits)} : Wide{x.bits};
          };
          return derive(to.wrap(compute(read(a), read(b))), a, b);
        },
        result);
  }

  /// For the ops that offsets are built from, which note an `i32` overflow. One
  /// that a later op undoes is forgotten.
  template <typename Compute>
  Step tracked(Compute compute) {
    return translator.mapLanes<2>(op, [=, type = from,
                                       site = translator.getSite(op)](
                                          const Lane &a, const Lane &b) {
      Lane result = derive(type.wrap(compute(a.bits, b.bits)), a, b);
      result.wraps = a.wraps || b.wraps;
      if (type.getWidth() != 32)
        return result;
      auto unbounded = [&](const Lane &x) {
        return type.toSigned(x.bits) + (Wide{x.wraps} << 32);
      };
      Wide wraps =
          (compute(unbounded(a), unbounded(b)) - type.toSigned(result.bits)) >>
          32;
      if (wraps == 0 && result.wraps)
        result.overflow = nullptr;
      if (wraps != 0 && !result.overflow)
        result.overflow = site;
      result.wraps =
          static_cast<int32_t>(std::clamp<Wide>(wraps, -(1 << 30), 1 << 30));
      return result;
    });
  }

  /// A zero divisor counts as one.
  template <typename Compute>
  Step division(bool isSigned, Compute compute) {
    return binary(isSigned,
                  [=](Wide a, Wide b) { return compute(a, b ? b : 1); });
  }

  template <typename Compute>
  Step unary(Compute compute) {
    return translator.mapLanes<1>(op, [=, type = from](const Lane &x) {
      return derive(type.wrap(compute(APInt(type.getWidth(), x.bits))), x, x);
    });
  }

  Step resize(bool isSigned) {
    return translator.mapLanes<1>(op, [=, from = from, to = to](Lane x) {
      // Read as unsigned, a value from 2^31 up has not overflowed.
      if (!isSigned && from.getWidth() == 32 && x.wraps == 1 &&
          from.toSigned(x.bits) < 0)
        x = {x.bits};
      x.bits = to.wrap(isSigned ? from.toSigned(x.bits) : x.bits);
      x.wraps = to.getWidth() > 32 && x.wraps;
      return x;
    });
  }

  Step shiftRight(bool isSigned) {
    return binary(isSigned, [](Wide a, Wide b) {
      return a >> (b < 0 || b > 64 ? 64 : b);
    });
  }

  Step multiplyExtended(bool isSigned) {
    auto product = [](Wide a, Wide b) {
      return static_cast<unsigned __int128>(a) * b;
    };
    auto upper = [=, width = from.getWidth()](Wide a, Wide b) {
      return product(a, b) >> width;
    };
    return [low = binary(isSigned, product), high = binary(isSigned, upper, 1)](
               Frame &frame) { return low(frame) && high(frame); };
  }

  Step compare(arith::CmpIPredicate predicate) {
    return translator.mapLanes<2>(
        op, [=, width = from.getWidth()](const Lane &a, const Lane &b) {
          return arith::applyCmpPredicate(predicate, APInt(width, a.bits),
                                          APInt(width, b.bits));
        });
  }

  Translator &translator;
  Operation *op;
  Element from, to;
};
} // namespace

static Wide divideDown(Wide a, Wide b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static Wide divideUp(Wide a, Wide b) { return -divideDown(-a, b); }

Step IntegerOps::translate() {
  auto least = [](Wide a, Wide b) { return std::min(a, b); };
  auto most = [](Wide a, Wide b) { return std::max(a, b); };
  auto shiftLeft = [](auto a, auto b) {
    return static_cast<uint64_t>(b) < 64 ? a << b : 0;
  };
  return TypeSwitch<Operation *, Step>(op)
      .Case([&](arith::AddIOp) { return tracked(std::plus()); })
      .Case([&](arith::SubIOp) { return tracked(std::minus()); })
      .Case([&](arith::MulIOp) { return tracked(std::multiplies()); })
      .Case([&](arith::ShLIOp) { return tracked(shiftLeft); })
      .Case([&](arith::ShRSIOp) { return shiftRight(true); })
      .Case([&](arith::ShRUIOp) { return shiftRight(false); })
      .Case([&](arith::DivSIOp) { return division(true, std::divides()); })
      .Case([&](arith::DivUIOp) { return division(false, std::divides()); })
      .Case([&](arith::RemSIOp) { return division(true, std::modulus()); })
      .Case([&](arith::RemUIOp) { return division(false, std::modulus()); })
      .Case([&](arith::FloorDivSIOp) { return division(true, divideDown); })
      .Case([&](arith::CeilDivSIOp) { return division(true, divideUp); })
      .Case([&](arith::CeilDivUIOp) { return division(false, divideUp); })
      .Case([&](arith::MulSIExtendedOp) { return multiplyExtended(true); })
      .Case([&](arith::MulUIExtendedOp) { return multiplyExtended(false); })
      .Case([&](arith::AndIOp) { return binary(false, std::bit_and()); })
      .Case([&](arith::OrIOp) { return binary(false, std::bit_or()); })
      .Case([&](arith::XOrIOp) { return binary(false, std::bit_xor()); })
      .Case([&](arith::MinSIOp) { return binary(true, least); })
      .Case([&](arith::MinUIOp) { return binary(false, least); })
      .Case([&](arith::MaxSIOp) { return binary(true, most); })
      .Case([&](arith::MaxUIOp) { return binary(false, most); })
      .Case([&](arith::CmpIOp cmp) { return compare(cmp.getPredicate()); })
      .Case<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>(
          [&](auto) { return resize(true); })
      .Case<arith::ExtUIOp, arith::IndexCastUIOp, arith::BitcastOp>(
          [&](auto) { return resize(false); })
      .Case([&](math::AbsIOp) {
        return unary([](const APInt &x) { return x.abs().getZExtValue(); });
      })
      .Case([&](math::CountLeadingZerosOp) {
        return unary(std::mem_fn(&APInt::countl_zero));
      })
      .Case([&](math::CountTrailingZerosOp) {
        return unary(std::mem_fn(&APInt::countr_zero));
      })
      .Case([&](math::CtPopOp) { return unary(std::mem_fn(&APInt::popcount)); })
      .Default(Step());
}

Step translateIntegerOp(Translator &translator, Operation *op) {
  if (!op->hasTrait<OpTrait::Elementwise>())
    return nullptr;
  return IntegerOps(translator, op).translate();
}

} // namespace tilewright::ref
