//===- TileCPUOps.h - What tiles become on a CPU ----------------*- C++ -*-===//

#ifndef TILEWRIGHT_DIALECTS_TILE_CPU_TILECPUOPS_H
#define TILEWRIGHT_DIALECTS_TILE_CPU_TILECPUOPS_H

#include "tilewright/dialects/tile/TileOps.h"

#include "tilewright/dialects/tile_cpu/TileCPUDialect.h.inc"

#define GET_OP_CLASSES
#include "tilewright/dialects/tile_cpu/TileCPUOps.h.inc"

#endif // TILEWRIGHT_DIALECTS_TILE_CPU_TILECPUOPS_H
