//===- Poly.h - Polynomials over arrays -------------------------*- C++ -*-===//

#ifndef POLY_H
#define POLY_H

#include "tilewright/dialects/tile/TileOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"

#include "PolyDialect.h.inc"

#define GET_OP_CLASSES
#include "PolyOps.h.inc"

namespace poly {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "PolyPasses.h.inc"

} // namespace poly

#endif // POLY_H
