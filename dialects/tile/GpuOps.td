//===- GpuOps.td - What only GPUs make use of --------------*- tablegen -*-===//

#ifndef TILEWRIGHT_DIALECTS_TILE_GPUOPS_TD
#define TILEWRIGHT_DIALECTS_TILE_GPUOPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tilewright/dialects/tile/TileDialect.td"
include "tilewright/dialects/tile/TileEnums.td"

def Tile_HintOp : Tile_Op<"hint", [Pure, SameOperandsAndResultType]> {
  let summary = "Its operand, with a promise about the elements";
  let description = [{
    Cut each axis `d` into runs of `values[d]` elements. `max_contiguous`
    promises that each run counts up in steps of one, and `max_constancy` that
    each is constant. `multiple_of` promises that where the elements count up,
    they start at a multiple of `values[d]`, and that any others are such
    multiples; for pointers it counts bytes. If a promise is false, the result
    is undefined.
    - (C1) There is a positive value for each axis, or one for a scalar.

    Example: `%r = tile.hint %x multiple_of [1, 16] : tensor<4x32xi32>`.
  }];
  let arguments = (ins Tile_Any:$source, Tile_HintKind:$kind,
                       DenseI64ArrayAttr:$values);
  let results = (outs Tile_Any:$result);
  let assemblyFormat = "$source $kind $values attr-dict `:` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_InlineAsmOp : Tile_Op<"inline_asm", [Elementwise,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Applies a GPU's assembly to `pack` elements at a time";
  let description = [{
    The assembly gets `pack` elements of each operand, in any grouping, and
    gives as many of each result. `constraints` lists the results' registers and
    then the operands', as LLVM spells them; elements narrower than 32 bits are
    packed into 32-bit registers. Unless it is `pure`, it may read and write any
    memory.
    - (C1) There is a result, and results and operands all have one shape.

    Example:
    `%r = tile.inline_asm "brev.b32 $0, $1;", "=r,r" pack 1 pure (%x) : (tensor<8xi32>) -> tensor<8xi32>`.
  }];
  let arguments = (ins StrAttr:$assembly, StrAttr:$constraints,
                       ConfinedAttr<I32Attr, [IntPositive]>:$pack,
                       UnitAttr:$pure, Variadic<Tile_Any>:$arguments);
  let results = (outs Variadic<Tile_Any>:$results);
  let assemblyFormat = [{
    $assembly `,` $constraints `pack` $pack (`pure` $pure^)? ` ` `(` $arguments `)`
    attr-dict `:` functional-type($arguments, $results)
  }];
  let hasVerifier = 1;
}

#endif // TILEWRIGHT_DIALECTS_TILE_GPUOPS_TD
