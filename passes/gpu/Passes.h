//===- Passes.h - Passes that prepare tiles for a GPU -----------*- C++ -*-===//

#ifndef TILEWRIGHT_PASSES_GPU_PASSES_H
#define TILEWRIGHT_PASSES_GPU_PASSES_H

#include "tilewright/dialects/tile_gpu/TileGPUOps.h"
#include "tilewright/passes/Passes.h"

namespace tilewright::gpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilewright/passes/gpu/Passes.h.inc"

} // namespace tilewright::gpu

#endif // TILEWRIGHT_PASSES_GPU_PASSES_H
