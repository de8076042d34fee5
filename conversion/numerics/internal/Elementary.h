//===- Elementary.h - Elementary functions of f32 ---------------*- C++ -*-===//
//
// Each is straight-line code that is right for every input, but for the sine
// and cosine of very large angles. docs/numerics.md gives the error bounds.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_CONVERSION_NUMERICS_INTERNAL_ELEMENTARY_H
#define TILEWRIGHT_CONVERSION_NUMERICS_INTERNAL_ELEMENTARY_H

#include "tilewright/conversion/numerics/internal/Machine.h"

namespace tilewright::numerics {

Expr emitExp(const Machine &machine, const Expr &x);
Expr emitExp2(const Machine &machine, const Expr &x);
Expr emitExpm1(const Machine &machine, const Expr &x);
Expr emitTanh(const Machine &machine, const Expr &x);
Expr emitErf(const Machine &machine, const Expr &x);
Expr emitLog(const Machine &machine, const Expr &x);
Expr emitLog2(const Machine &machine, const Expr &x);
Expr emitLog1p(const Machine &machine, const Expr &x);
Expr emitPow(const Machine &machine, const Expr &x, const Expr &y);

/// The largest magnitude that `emitSin` and `emitCos` are right for.
inline constexpr double maxInlineAngle = 0x1p19;
Expr emitSin(const Machine &machine, const Expr &x);
Expr emitCos(const Machine &machine, const Expr &x);

} // namespace tilewright::numerics

#endif // TILEWRIGHT_CONVERSION_NUMERICS_INTERNAL_ELEMENTARY_H
