//===- ShapeOps.td - Ops that make and rearrange tiles -----*- tablegen -*-===//

#ifndef TILEWRIGHT_DIALECTS_TILE_SHAPEOPS_TD
#define TILEWRIGHT_DIALECTS_TILE_SHAPEOPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tilewright/dialects/tile/TileDialect.td"

def Tile_IotaOp : Tile_Op<"iota", [Pure]> {
  let summary = "The integers from zero upward";
  let description = [{
    Element `i` of the result is `i`.
    - (C1) The result has one axis.

    Example: `%r = tile.iota : tensor<4xi32>` yields `[0, 1, 2, 3]`.
  }];
  let results = (outs Tile_TileOf<I32>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Tile_SplatOp : Tile_Op<"splat", [Pure,
    TypesMatchWith<"operand is the result's element", "result", "source",
                   "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "A tile whose every element is one scalar";
  let description = "Example: `%t = tile.splat %x : tensor<4x8xf32>`.";
  let arguments = (ins Tile_Element:$source);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($result)";
  let hasFolder = 1;
}

def Tile_UnsplatOp : Tile_Op<"unsplat", [Pure,
    TypesMatchWith<"result is the operand's element", "source", "result",
                   "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "The only element of a tile";
  let description = [{
    - (C1) The source has exactly one element.

    Example: `%x = tile.unsplat %t : tensor<1x1xf32>`.
  }];
  let arguments = (ins Tile_Tile:$source);
  let results = (outs Tile_Element:$result);
  let assemblyFormat = "$source attr-dict `:` type($source)";
  let hasFolder = 1;
  let hasVerifier = 1;
}

// Each element of the result is some element of the source.
class Tile_RearrangeOp<string mnemonic, dag attributes = (ins),
                       string syntax = "">
    : Tile_Op<mnemonic, [Pure, SameOperandsAndResultElementType]> {
  let arguments = !con((ins Tile_Tile:$source), attributes);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat =
      "$source " # syntax # " attr-dict `:` type($source) `->` type($result)";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Tile_BroadcastOp : Tile_RearrangeOp<"broadcast"> {
  let summary = "Repeats a tile along its axes of size one";
  let description = [{
    - (C1) The ranks are equal.
    - (C2) Each source size is 1 or the result's.

    Example: `%r = tile.broadcast %t : tensor<1x8xf32> -> tensor<4x8xf32>`.
  }];
}

def Tile_ReshapeOp : Tile_RearrangeOp<"reshape"> {
  let summary = "The same elements, in row-major order, in another shape";
  let description = [{
    - (C1) The numbers of elements are equal.

    Example: `%r = tile.reshape %t : tensor<8xf32> -> tensor<8x1xf32>`.
  }];
}

def Tile_PermuteOp
    : Tile_RearrangeOp<"permute", (ins DenseI64ArrayAttr:$order), "$order"> {
  let summary = "Reorders a tile's axes";
  let description = [{
    Axis `d` of the result is axis `order[d]` of the source.
    - (C1) `order` is a permutation of the axes.
    - (C2) The result's shape is the source's, permuted.

    Example: `%r = tile.permute %t [1, 0] : tensor<4x8xf32> -> tensor<8x4xf32>`.
  }];
}

def Tile_SliceOp : Tile_RearrangeOp<"slice",
    (ins DenseI64ArrayAttr:$starts, DenseI64ArrayAttr:$steps),
    "`from` $starts `by` $steps"> {
  let summary = "Evenly spaced elements of a tile";
  let description = [{
    Along each axis, element `i` of the result is element `start + i * step` of
    the source. A negative step reverses the axis.
    - (C1) There is one start, one step and one result size for each axis.
    - (C2) No step is zero, and every element lies in the source.

    Example: `%r = tile.slice %t from [7] by [-2] : tensor<8xf32> -> tensor<4xf32>`.
  }];
}

def Tile_ConcatOp
    : Tile_Op<"concat", [Pure, SameOperandsAndResultElementType]> {
  let summary = "Two tiles, end to end";
  let description = [{
    - (C1) `axis` is an axis of the operands.
    - (C2) The sizes along `axis` add up to the result's; the others are equal.

    Example:
    `%r = tile.concat %a, %b axis 0 : tensor<4xf32>, tensor<2xf32> -> tensor<6xf32>`.
  }];
  let arguments = (ins Tile_Tile:$lhs, Tile_Tile:$rhs, I32Attr:$axis);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `axis` $axis attr-dict `:` type($lhs) `,` type($rhs) `->`
    type($result)
  }];
  let hasVerifier = 1;
}

def Tile_GatherOp : Tile_Op<"gather", [Pure,
    AllElementTypesMatch<["source", "result"]>,
    AllShapesMatch<["indices", "result"]>]> {
  let summary = "Picks elements of a tile along an axis";
  let description = [{
    Element `i` of the result is the source's element at `i`, with the position
    along `axis` replaced by `indices[i]`. An index outside the source gives an
    unspecified value.
    - (C1) `axis` is an axis of the source.
    - (C2) The shapes are equal, except along `axis`.

    Example:
    `%r = tile.gather %t[%i] axis 0 : tensor<8xf32>, tensor<4xi32> -> tensor<4xf32>`.
  }];
  let arguments = (ins Tile_Tile:$source, Tile_TileOf<I32>:$indices,
                       I32Attr:$axis);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $source `[` $indices `]` `axis` $axis attr-dict `:` type($source) `,`
    type($indices) `->` type($result)
  }];
  let hasVerifier = 1;
}

#endif // TILEWRIGHT_DIALECTS_TILE_SHAPEOPS_TD
