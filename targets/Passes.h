//===- Passes.h - Passes that frame every pipeline --------------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_PASSES_H
#define TILEWRIGHT_TARGETS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace tilewright::targets {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilewright/targets/Passes.h.inc"

} // namespace tilewright::targets

#endif // TILEWRIGHT_TARGETS_PASSES_H
