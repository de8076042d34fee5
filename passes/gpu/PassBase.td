//===- PassBase.td - What the GPU passes share -------------*- tablegen -*-===//

#ifndef TILEWRIGHT_PASSES_GPU_PASSBASE_TD
#define TILEWRIGHT_PASSES_GPU_PASSBASE_TD

include "tilewright/passes/PassBase.td"

def ArchOption : Option<"arch", "arch", "std::string", [{"sm_80"}],
    "The GPU's architecture">;
def WarpsOption : Option<"warps", "warps", "int", "4", "Warps in a program">;

class GPUFunctionPass<string flag, list<string> dialects = []>
    : TileFunctionPass<"gpu-" # flag,
                       ["::tilewright::gpu::TileGPUDialect"] # dialects> {
  let options = [ArchOption, WarpsOption];
}

#endif // TILEWRIGHT_PASSES_GPU_PASSBASE_TD
