//===- LibmOps.td - C math functions that `math` lacks -----*- tablegen -*-===//

#ifndef TILEWRIGHT_DIALECTS_TILE_LIBMOPS_TD
#define TILEWRIGHT_DIALECTS_TILE_LIBMOPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tilewright/dialects/tile/TileDialect.td"
include "tilewright/dialects/tile/TileEnums.td"

def Tile_LibmOp : Tile_Op<"libm",
    [Pure, SameOperandsAndResultType] # ElementwiseMappable.traits> {
  let summary = "Applies a function of the C math library to each element";
  let description = [{
    The result is what C defines for the function of that name, to within the
    target's error bound. `jn` and `yn` take their order first, as a float that
    holds an integer.
    - (C1) There are as many operands as the function has parameters.

    Example: `%r = tile.libm hypot(%x, %y) : tensor<4xf32>`.
  }];
  let arguments = (ins Tile_LibmFunction:$function,
                       Variadic<FloatLike>:$arguments);
  let results = (outs FloatLike:$result);
  let assemblyFormat = [{
    $function `(` $arguments `)` attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

#endif // TILEWRIGHT_DIALECTS_TILE_LIBMOPS_TD
