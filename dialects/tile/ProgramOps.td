//===- ProgramOps.td - The grid, and debugging -------------*- tablegen -*-===//

#ifndef TILEWRIGHT_DIALECTS_TILE_PROGRAMOPS_TD
#define TILEWRIGHT_DIALECTS_TILE_PROGRAMOPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tilewright/dialects/tile/TileDialect.td"

class Tile_GridOp<string mnemonic> : Tile_Op<mnemonic, [Pure]> {
  let arguments = (ins
    ConfinedAttr<I32Attr, [IntMinValue<0>, IntMaxValue<2>]>:$axis);
  let results = (outs I32:$result);
  let assemblyFormat = "$axis attr-dict";
}

def Tile_ProgramIdOp : Tile_GridOp<"program_id"> {
  let summary = "This program's position along an axis of the grid";
  let description = "Example: `%x = tile.program_id 0`.";
}

def Tile_NumProgramsOp : Tile_GridOp<"num_programs"> {
  let summary = "The grid's size along an axis";
  let description = "Example: `%n = tile.num_programs 0`.";
}

def Tile_OutputResource : Resource<"::tilewright::tile::OutputResource">;

def Tile_PrintOp : Tile_Op<"print",
    [MemoryEffects<[MemWrite<Tile_OutputResource>]>]> {
  let summary = "Prints a line for each element of a value";
  let description = [{
    Each line holds the program's position, the element's index, `prefix` and
    the element. Without a value there is one line. `unsigned` reads integers as
    unsigned, and `hex` prints bit patterns.

    Example: `tile.print "x: ", %x : tensor<4xi32> hex`.
  }];
  let arguments = (ins StrAttr:$prefix, Optional<Tile_Any>:$value,
                       UnitAttr:$is_unsigned, UnitAttr:$hex);
  let assemblyFormat = [{
    $prefix (`,` $value^ `:` type($value))?
    oilist(`unsigned` $is_unsigned | `hex` $hex) attr-dict
  }];
}

def Tile_AssertOp : Tile_Op<"assert",
    [MemoryEffects<[MemWrite<Tile_OutputResource>]>]> {
  let summary = "Fails the launch unless every element is true";
  let description = [{
    A program that fails makes no later access. The launch reports `message`
    and this op's location; other programs may or may not run.

    Example: `tile.assert %ok, "index out of range" : tensor<4xi1>`.
  }];
  let arguments = (ins Tile_Mask:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict `:` type($condition)";
}

#endif // TILEWRIGHT_DIALECTS_TILE_PROGRAMOPS_TD
