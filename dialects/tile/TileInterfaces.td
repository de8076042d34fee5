//===- TileInterfaces.td - Interfaces of tile ops ----------*- tablegen -*-===//

#ifndef TILEWRIGHT_DIALECTS_TILE_TILEINTERFACES_TD
#define TILEWRIGHT_DIALECTS_TILE_TILEINTERFACES_TD

include "mlir/IR/OpBase.td"

def Tile_BlockAccessOpInterface : OpInterface<"BlockAccessOpInterface"> {
  let cppNamespace = "::tilewright::tile";
  let description = "An access to a tile whose place is a `BlockView`.";
  let methods = [
    InterfaceMethod<"Where the tile lies, and which part of it is accessed.",
                    "::tilewright::tile::BlockView", "getView">,
    InterfaceMethod<"The mask that applies within the box, or null.",
                    "::mlir::TypedValue<::mlir::RankedTensorType>", "getMask">,
    InterfaceMethod<"The type of the tile.",
                    "::mlir::RankedTensorType", "getTileType">,
  ];
}

#endif // TILEWRIGHT_DIALECTS_TILE_TILEINTERFACES_TD
