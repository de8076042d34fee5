//===- Machine.cpp - The instructions that an expansion may use -----------===//

#include "tilewright/conversion/numerics/internal/Machine.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tilewright::numerics {

Machine::Machine(TargetAttr target)
    : nvptx(target.has("nvptx")), amdgcn(target.has("amdgcn")),
      nvptxFloat8(target.has("nvptx-float8")), x86(target.has("sse2")),
      neon(target.has("neon")), fma(neon || amdgcn || target.has("fma")),
      f16c(target.has("f16c")), avx2(target.has("avx2")),
      avx512f(target.has("avx512f")), avx512dq(target.has("avx512dq")),
      avx512bf16(target.has("avx512bf16")),
      convertsHalves(f16c || neon || nvptx || amdgcn),
      roundsToBF16(nvptx || target.has("amdgcn-bfloat16")) {}

Expr Machine::mulAdd(const Expr &a, const Operand &b, const Operand &c) const {
  return fma ? a.apply<math::FmaOp>(b, c) : a * b + c;
}

Expr Machine::polynomial(const Expr &x, ArrayRef<double> coefficients) const {
  Expr sum = x.like(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = mulAdd(sum, x, coefficient);
  return sum;
}

/// `count` lanes of `x` from `first` on, wrapping around at its end.
static Expr takeLanes(const Expr &x, int64_t first, int64_t count) {
  if (!isa<VectorType>(x.getType()))
    return x.emit<vector::BroadcastOp>(VectorType::get(count, x.getType()), x);
  if (count == x.getLanes())
    return x;
  SmallVector<int64_t> lanes;
  for (int64_t lane : llvm::seq(first, first + count))
    lanes.push_back(lane % x.getLanes());
  return x.emit<vector::ShuffleOp>(x, x, lanes);
}

static Expr concatenate(ArrayRef<Expr> parts) {
  if (parts.size() == 1)
    return parts.front();
  Expr low = concatenate(parts.take_front(parts.size() / 2));
  Expr high = concatenate(parts.drop_front(parts.size() / 2));
  return low.emit<vector::ShuffleOp>(
      low, high, llvm::to_vector(llvm::seq(2 * low.getLanes())));
}

Expr mapRegisters(ArrayRef<Expr> operands, int64_t lanes,
                  function_ref<Expr(ArrayRef<Expr>)> compute) {
  int64_t total = operands.front().getLanes();
  SmallVector<Expr> results;
  do {
    int64_t first = lanes * static_cast<int64_t>(results.size());
    results.push_back(compute(llvm::map_to_vector(
        operands, [&](const Expr &x) { return takeLanes(x, first, lanes); })));
  } while (results.size() < llvm::PowerOf2Ceil(llvm::divideCeil(total, lanes)));
  Expr all = concatenate(results);
  if (!isa<VectorType>(operands.front().getType()))
    return all.emit<vector::ExtractOp>(all, 0);
  return takeLanes(all, 0, total);
}

Expr callIntrinsic(StringRef name, Type element, const Expr &first,
                   ArrayRef<Value> rest) {
  ImplicitLocOpBuilder &builder = first.getBuilder();
  SmallVector<Value> arguments = {first};
  llvm::append_range(arguments, rest);
  auto call = LLVM::CallIntrinsicOp::create(
      builder, withElement(first.getType(), element),
      builder.getStringAttr(name), arguments);
  return {builder, call.getResult(0)};
}

Expr immediate(const Expr &x, int64_t value, unsigned width) {
  return x.emit<arith::ConstantIntOp>(value, width);
}

} // namespace tilewright::numerics
