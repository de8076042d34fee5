//===- TileEnums.td - Enumerations of the tile dialect -----*- tablegen -*-===//

#ifndef TILEWRIGHT_DIALECTS_TILE_TILEENUMS_TD
#define TILEWRIGHT_DIALECTS_TILE_TILEENUMS_TD

include "mlir/IR/EnumAttr.td"

let cppNamespace = "::tilewright::tile" in {

def Tile_AtomicKind : I32EnumAttr<"AtomicKind", "atomic operation", [
  I32EnumAttrCase<"Add", 0, "add">,
  I32EnumAttrCase<"And", 1, "and">,
  I32EnumAttrCase<"Or", 2, "or">,
  I32EnumAttrCase<"Xor", 3, "xor">,
  I32EnumAttrCase<"Max", 4, "max">,
  I32EnumAttrCase<"Min", 5, "min">,
  I32EnumAttrCase<"UMax", 6, "umax">,
  I32EnumAttrCase<"UMin", 7, "umin">,
  I32EnumAttrCase<"Exchange", 8, "exchange">
]>;

def Tile_MemoryOrder : I32EnumAttr<"MemoryOrder", "memory order", [
  I32EnumAttrCase<"Relaxed", 0, "relaxed">,
  I32EnumAttrCase<"Acquire", 1, "acquire">,
  I32EnumAttrCase<"Release", 2, "release">,
  I32EnumAttrCase<"AcquireRelease", 3, "acq_rel">
]>;

def Tile_MemoryScope : I32EnumAttr<"MemoryScope", "who an atomic orders with", [
  I32EnumAttrCase<"Program", 0, "program">,
  I32EnumAttrCase<"Device", 1, "device">,
  I32EnumAttrCase<"System", 2, "system">
]>;

def Tile_DotPrecision : I32EnumAttr<"DotPrecision",
    "the least precision that a dot may give f32 operands", [
  I32EnumAttrCase<"IEEE", 0, "ieee">,
  I32EnumAttrCase<"TF32x3", 1, "tf32x3">,
  I32EnumAttrCase<"TF32", 2, "tf32">
]>;

def Tile_HintKind : I32EnumAttr<"HintKind", "promise", [
  I32EnumAttrCase<"MultipleOf", 0, "multiple_of">,
  I32EnumAttrCase<"MaxContiguous", 1, "max_contiguous">,
  I32EnumAttrCase<"MaxConstancy", 2, "max_constancy">
]>;

// The functions from `hypot` on take two arguments.
def Tile_LibmFunction : I32EnumAttr<"LibmFunction", "C math function", [
  I32EnumAttrCase<"Exp10", 0, "exp10">,
  I32EnumAttrCase<"Lgamma", 1, "lgamma">,
  I32EnumAttrCase<"Tgamma", 2, "tgamma">,
  I32EnumAttrCase<"Logb", 3, "logb">,
  I32EnumAttrCase<"J0", 4, "j0">,
  I32EnumAttrCase<"J1", 5, "j1">,
  I32EnumAttrCase<"Y0", 6, "y0">,
  I32EnumAttrCase<"Y1", 7, "y1">,
  I32EnumAttrCase<"Hypot", 8, "hypot">,
  I32EnumAttrCase<"Nextafter", 9, "nextafter">,
  I32EnumAttrCase<"Remainder", 10, "remainder">,
  I32EnumAttrCase<"Jn", 11, "jn">,
  I32EnumAttrCase<"Yn", 12, "yn">
]>;

} // cppNamespace

#endif // TILEWRIGHT_DIALECTS_TILE_TILEENUMS_TD
