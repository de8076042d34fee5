//===- Passes.h - Passes that prepare tiles for a CPU -----------*- C++ -*-===//

#ifndef TILEWRIGHT_PASSES_CPU_PASSES_H
#define TILEWRIGHT_PASSES_CPU_PASSES_H

#include "tilewright/dialects/tile_cpu/TileCPUOps.h"
#include "tilewright/passes/Passes.h"

namespace tilewright::cpu {

using tile::scratchBytesAttrName;

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilewright/passes/cpu/Passes.h.inc"

} // namespace tilewright::cpu

#endif // TILEWRIGHT_PASSES_CPU_PASSES_H
