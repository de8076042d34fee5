//===- Passes.h - Passes that all targets share -----------------*- C++ -*-===//

#ifndef TILEWRIGHT_PASSES_PASSES_H
#define TILEWRIGHT_PASSES_PASSES_H

#include "tilewright/dialects/tile/TileOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"

namespace tilewright::tile {

/// Marks an `scf.if` whose first branch is a block access that stands in for
/// the access in its second. True if the condition only rules out overflow.
inline constexpr char nearlyAlwaysAttrName[] = "tile.nearly_always";

/// A kernel's attribute that says how many bytes of arena a thread needs, or of
/// shared memory a program does.
inline constexpr char scratchBytesAttrName[] = "tilewright.scratch_bytes";

/// What `tilewright-count-work` puts on a parameter that was written through.
inline constexpr char writtenAttrName[] = "tilewright.written";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilewright/passes/Passes.h.inc"

} // namespace tilewright::tile

#endif // TILEWRIGHT_PASSES_PASSES_H
