//===- Machine.h - The instructions that an expansion may use ---*- C++ -*-===//

#ifndef TILEWRIGHT_CONVERSION_NUMERICS_INTERNAL_MACHINE_H
#define TILEWRIGHT_CONVERSION_NUMERICS_INTERNAL_MACHINE_H

#include "tilewright/conversion/numerics/internal/Expr.h"
#include "tilewright/dialects/tilewright/TilewrightDialect.h"

namespace tilewright::numerics {

struct Machine {
  explicit Machine(TargetAttr target);

  /// Whether `x` fills at least one AVX-512 register.
  bool fillsZmm(const Expr &x) const {
    return avx512f && x.getLanes() * x.getWidth() >= 512;
  }

  /// `a * b + c`, fused if that is an instruction.
  Expr mulAdd(const Expr &a, const Operand &b, const Operand &c) const;

  /// The polynomial in `x` whose coefficients start with the constant term.
  Expr polynomial(const Expr &x, llvm::ArrayRef<double> coefficients) const;

  /// The features of GPUs are the names of their LLVM targets.
  bool nvptx, amdgcn;
  /// NVIDIA's conversions to 8-bit floats.
  bool nvptxFloat8;
  bool x86, neon, fma, f16c, avx2, avx512f, avx512dq, avx512bf16;
  /// Whether LLVM converts between f16 and f32 without a library.
  bool convertsHalves;
  /// Whether LLVM rounds f32 to bf16 with an instruction that keeps denormals.
  bool roundsToBF16;
};

/// Applies `compute` to vectors of exactly `lanes` elements at a time. Shorter
/// operands, scalars included, are repeated to fill one.
Expr mapRegisters(llvm::ArrayRef<Expr> operands, int64_t lanes,
                  llvm::function_ref<Expr(llvm::ArrayRef<Expr>)> compute);

/// Calls an LLVM intrinsic whose result is `element` in the shape of `first`.
Expr callIntrinsic(llvm::StringRef name, mlir::Type element, const Expr &first,
                   llvm::ArrayRef<mlir::Value> rest = {});

/// An integer for an intrinsic's immediate or mask, emitted beside `x`.
Expr immediate(const Expr &x, int64_t value, unsigned width = 32);

/// The immediate that makes an AVX-512 instruction round as usual.
inline constexpr int64_t currentRounding = 4;

} // namespace tilewright::numerics

#endif // TILEWRIGHT_CONVERSION_NUMERICS_INTERNAL_MACHINE_H
