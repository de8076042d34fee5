set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls -name Numerics)
add_public_tablegen_target(TilewrightNumericsIncGen)

tilewright_library(Numerics
  SOURCES CallMathLibrary.cpp ExpandDivision.cpp ExpandFloatCasts.cpp GuardIntegers.cpp
          HoistDivisors.cpp InlineMath.cpp MoveNarrowFloatsAsBits.cpp Pipeline.cpp
          WidenNarrowFloats.cpp internal/Elementary.cpp internal/Expr.cpp internal/Machine.cpp
  DEPENDS TilewrightNumericsIncGen
  LINKS Tilewright::TileDialect)
