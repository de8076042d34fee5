//===- Poly.cpp - The dialect, and its plug-in ----------------------------===//

#include "Poly.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;
using namespace poly;

#include "PolyDialect.cpp.inc"

#define GET_OP_CLASSES
#include "PolyOps.cpp.inc"

void PolyDialect::initialize() { addOperations<MapOp>(); }

LogicalResult MapOp::verify() {
  Type element = getSource().getType().getPointee();
  if (!isa<FloatType>(element))
    return emitOpError("needs pointers to floats, but they point to ")
           << element;
  return success();
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "poly", "1",
          [](DialectRegistry *registry) { registry->insert<PolyDialect>(); }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "poly", "1", [] { registerPolyPasses(); }};
}
