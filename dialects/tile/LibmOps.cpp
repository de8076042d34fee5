//===- LibmOps.cpp - C math functions that `math` lacks -------------------===//

#include "tilewright/dialects/tile/TileOps.h"

using namespace mlir;
using namespace tilewright::tile;

LogicalResult LibmOp::verify() {
  unsigned expected = getFunction() >= LibmFunction::Hypot ? 2 : 1;
  if (getNumOperands() != expected) // libm C1
    return emitOpError("expected ") << expected << " operands for "
                                    << stringifyLibmFunction(getFunction())
                                    << ", but found " << getNumOperands();
  return success();
}
