//===- HalfConversions.cpp - Helpers for 16-bit floats --------------------===//

#include "tilewright/targets/cpu/HalfConversions.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

#include <cmath>

using namespace llvm;
using namespace tilewright;

/// The bits of the 16-bit float nearest to `value`, with ties to even.
static Value *narrow(IRBuilder<> &b, Value *value, int fractionBits) {
  int64_t bias = (1 << (14 - fractionBits)) - 1;
  int64_t infinity = 0x7fff >> fractionBits << fractionBits;
  auto bitsOf = [&](Value *number) {
    return b.CreateBitCast(number, b.getInt64Ty());
  };
  auto numberOf = [&](Value *bits) {
    return b.CreateBitCast(bits, b.getDoubleTy());
  };

  value = b.CreateFPExt(value, b.getDoubleTy());
  // Whatever is too large becomes the first power of two that is: infinity's
  // bits.
  Value *magnitude = b.CreateBinaryIntrinsic(
      Intrinsic::umin, b.CreateAnd(bitsOf(value), INT64_MAX),
      b.getInt64((1024 + bias) << 52));
  Value *exponent = b.CreateBinaryIntrinsic(
      Intrinsic::umax, b.CreateLShr(magnitude, 52), b.getInt64(1024 - bias));
  // Adding a number whose last place is the result's rounds there, and leaves
  // the significand in the sum's low bits.
  Value *rounder =
      b.CreateShl(b.CreateAdd(exponent, b.getInt64(52 - fractionBits)), 52);
  Value *significand = b.CreateSub(
      bitsOf(b.CreateFAdd(numberOf(magnitude), numberOf(rounder))), rounder);
  Value *bits = b.CreateAdd(
      significand, b.CreateShl(b.CreateSub(exponent, b.getInt64(1024 - bias)),
                               fractionBits));
  bits = b.CreateSelect(b.CreateFCmpUNO(value, value),
                        b.getInt64(infinity | 1 << (fractionBits - 1)), bits);
  Value *sign = b.CreateAnd(b.CreateLShr(bitsOf(value), 48), 0x8000);
  return b.CreateTrunc(b.CreateOr(bits, sign), b.getInt16Ty());
}

/// The bits of the `float` that equals `half`.
static Value *widen(IRBuilder<> &b, Value *half) {
  Value *bits =
      b.CreateZExt(b.CreateBitCast(half, b.getInt16Ty()), b.getInt32Ty());
  Value *magnitude = b.CreateAnd(bits, 0x7fff);
  // With the fields lined up, only the exponent's bias is wrong.
  Value *aligned = b.CreateShl(magnitude, 13);
  Value *finite =
      b.CreateFMul(b.CreateBitCast(aligned, b.getFloatTy()),
                   ConstantFP::get(b.getFloatTy(), std::ldexp(1.0, 127 - 15)));
  Value *result = b.CreateSelect(b.CreateICmpUGE(magnitude, b.getInt32(0x7c00)),
                                 b.CreateOr(aligned, 0x7f800000),
                                 b.CreateBitCast(finite, b.getInt32Ty()));
  return b.CreateOr(result, b.CreateShl(b.CreateAnd(bits, 0x8000), 16));
}

bool cpu::defineHalfConversions(Module &module,
                                std::vector<std::string> &symbols) {
  IRBuilder<> b(module.getContext());
  struct Conversion {
    StringRef name;
    Type *from;
    Type *to;
    int fractionBits;
  };
  // A bfloat is passed as a half is, and LLVM moves a half without a helper.
  Type *half = b.getHalfTy();
  const Conversion conversions[] = {{"__extendhfsf2", half, b.getFloatTy(), 23},
                                    {"__truncsfhf2", b.getFloatTy(), half, 10},
                                    {"__truncdfhf2", b.getDoubleTy(), half, 10},
                                    {"__truncsfbf2", b.getFloatTy(), half, 7},
                                    {"__truncdfbf2", b.getDoubleTy(), half, 7}};
  for (auto [name, from, to, fractionBits] : conversions) {
    if (std::erase(symbols, name.str()) == 0)
      continue;
    Function *function =
        Function::Create(FunctionType::get(to, from, /*isVarArg=*/false),
                         Function::ExternalLinkage, name, module);
    function->setVisibility(Function::HiddenVisibility);
    b.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
    Value *input = function->getArg(0);
    b.CreateRet(b.CreateBitCast(
        from == half ? widen(b, input) : narrow(b, input, fractionBits), to));
  }
  return !module.empty();
}
