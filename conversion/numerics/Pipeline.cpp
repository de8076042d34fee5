//===- Pipeline.cpp - The order of the numerics passes --------------------===//

#include "tilewright/conversion/numerics/Passes.h"

void tilewright::numerics::buildPipeline(mlir::OpPassManager &pm,
                                         llvm::ArrayRef<std::string> features) {
  llvm::SmallVector<std::string> list(features);
  // The integer passes come first, so that they guard only the kernel's own
  // arithmetic and not that of the expansions.
  pm.addPass(createWidenNarrowFloats());
  pm.addPass(createExpandDivision());
  pm.addPass(createGuardIntegers());
  pm.addPass(createExpandFloatCasts({list}));
  pm.addPass(createMoveNarrowFloatsAsBits());
  pm.addPass(createInlineMath({list}));
  pm.addPass(createCallMathLibrary({list}));
}
