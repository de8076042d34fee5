//===- PassBase.td - What passes over kernels share --------*- tablegen -*-===//

#ifndef TILEWRIGHT_PASSES_PASSBASE_TD
#define TILEWRIGHT_PASSES_PASSBASE_TD

include "mlir/Pass/PassBase.td"

class TileFunctionPass<string flag, list<string> dialects = []>
    : Pass<"tilewright-" # flag, "::mlir::func::FuncOp"> {
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect",
                           "::tilewright::tile::TileDialect"] # dialects;
}

#endif // TILEWRIGHT_PASSES_PASSBASE_TD
