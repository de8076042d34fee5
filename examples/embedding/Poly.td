//===- Poly.td - Polynomials over arrays -------------------*- tablegen -*-===//

include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Pass/PassBase.td"
include "tilewright/dialects/tile/TileDialect.td"

def Poly_Dialect : Dialect {
  let name = "poly";
  let cppNamespace = "::poly";
  let summary = "Polynomials over arrays";
  let dependentDialects = ["::tilewright::tile::TileDialect"];
}

def Poly_MapOp : Op<Poly_Dialect, "map", [AllTypesMatch<["source", "target"]>]> {
  let summary = "Evaluates a polynomial at each of `count` floats";
  let description = [{
    The coefficients run from the highest power down. The programs of a launch
    share the work, however many there are.

    Example: `poly.map [2.0, 1.0] %x to %y count %n : !tile.ptr<f32>`.
  }];
  let arguments = (ins DenseF64ArrayAttr:$coefficients,
                       Arg<Tile_PointerType, "", [MemRead]>:$source,
                       Arg<Tile_PointerType, "", [MemWrite]>:$target, I32:$count);
  let assemblyFormat = [{
    $coefficients $source `to` $target `count` $count attr-dict `:`
    qualified(type($source))
  }];
  let hasVerifier = 1;
}

def PolyToTile : Pass<"poly-to-tile"> {
  let summary = "Turn each poly.map into a loop over tiles";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
  let options = [Option<"tileSize", "tile-size", "int32_t", "1024",
                        "The elements in a tile">];
}
