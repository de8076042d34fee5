//===- Passes.td - Passes that prepare tiles for a GPU -----*- tablegen -*-===//

#ifndef TILEWRIGHT_PASSES_GPU_PASSES_TD
#define TILEWRIGHT_PASSES_GPU_PASSES_TD

include "tilewright/passes/PassBase.td"

// Each reads the GPU from the function's `tilewright.target`.
class GPUFunctionPass<string flag>
    : TileFunctionPass<"gpu-" # flag, ["::tilewright::gpu::TileGPUDialect"]>;

def ExpandSortsPass : GPUFunctionPass<"expand-sorts"> {
  let summary = "Turn each sort and top-k into a bitonic network";
  let description = [{
    A round pairs the elements whose positions differ in one bit, so most stay
    within a thread or a warp. Top-k sorts runs of `k`, and each merge of two
    drops the half that cannot win. Sizes that are no powers of two, and very
    long networks, are left for `tilewright-decompose`.
  }];
}

def UnrollLoopsPass : GPUFunctionPass<"unroll-loops"> {
  let summary = "Write out the steps of each short loop with constant bounds";
  let description = [{
    Its counter becomes a constant, which may show addresses to be aligned, and
    its loads can all be in flight at once. A loop with a dot, a reduction or
    another loop stays.
  }];
}

def SimplifyReductionsPass : GPUFunctionPass<"simplify-reductions"> {
  let summary = "Reduce neighbouring axes at once, and find positions in two steps";
  let description = [{
    A reduction of a reduction becomes one, so that each thread folds all of its
    own elements before any crosses to another. A search for an extreme and its
    least index, however it is spelled, becomes two plain reductions.
  }];
}

def NarrowFloatsPass : GPUFunctionPass<"narrow-floats"> {
  let summary = "Compute in 16 bits what is widened for a single op and rounded at once";
  let description = [{
    That is what the op means on narrow floats, and a GPU does two at a time.
  }];
}

def NarrowLoopsPass : GPUFunctionPass<"narrow-loops"> {
  let summary = "Count in 32 bits where a loop's bounds have no more";
  let description = [{
    A kernel counts in 64 bits if the step past its last value might overflow,
    and that takes a GPU two registers and twice the instructions. Such a loop
    counts its steps instead.
  }];
}

def PadTilesPass : GPUFunctionPass<"pad-tiles"> {
  let summary = "Round every size up to a power of two";
  let description = [{
    Padding is masked off wherever it could have an effect. A reshape, slice or
    concatenation that does not just move bits of the index becomes a gather.
    Assembly that may write through a tile of addresses has no mask, so it is an
    error if those need padding.
  }];
}

def ResolveDivergencePass : GPUFunctionPass<"resolve-divergence"> {
  let summary = "Settle how threads take the control flow that assembly decides";
  let description = [{
    A branch or a loop is `tile_gpu.divergent` if it depends on a thread's own
    number. If it depends on other assembly, such as a load, threads may or may
    not agree. It then follows the first thread, by `tile_gpu.uniform`, if it
    holds work of the whole program, and is divergent otherwise.
  }];
}

def GuardSignsPass : GPUFunctionPass<"guard-signs"> {
  let summary = "Test once that the indices which a kernel divides are not negative";
  let description = [{
    `program_id(0) * 1024 + arange(1024)` may wrap around. Unless it does not, its
    neighbouring elements need not have one quotient, or consecutive remainders.
    So the kernel becomes a `tile.guard`, whose fast region has the sign bits of
    such tiles cleared, and whose slow one is the original. Kernels with dots are
    left to `tilewright-gpu-pipeline-loops`.
  }];
}

def GroupTermsPass : GPUFunctionPass<"group-terms"> {
  let summary = "Combine the parts of an address or a mask that vary along the same axes";
  let description = [{
    In `rows & columns & more_rows`, the last `and` is made for each element. In
    `rows & more_rows & columns` it is made for each row.
  }];
}

def BufferDotsPass : GPUFunctionPass<"buffer-dots"> {
  let summary = "Choose each dot's instruction, and put its operands in buffers";
  let description = [{
    An operand that a loop does not change is written before that loop. A left
    operand that comes from another dot stays in registers if the instruction
    allows. A dot that no matrix unit takes, for its types or its small size,
    uses scalar multiply-adds.

    Products are summed apart from the accumulator where `imprecise` asks for it,
    and where they would be added one by one to anything but their own sum.
  }];
  let options = [
    Option<"remarks", "remarks", "bool", "false", "Explain slow dots">,
  ];
}

def PipelineLoopsPass : GPUFunctionPass<"pipeline-loops"> {
  let summary = "Load the operands of dots some iterations ahead";
  let description = [{
    A load becomes a TMA load if it is from a tensor descriptor, or else an
    asynchronous copy, into a buffer with a slot for each iteration in flight.
    Where the device or the alignment allows neither, it is loaded into
    registers one iteration ahead. A load that the loop's writes may overlap
    stays where it is. Fewer stages are used if more would not fit. A loop's own
    `tile.num_stages` takes the place of `stages`, and has all of its loads of
    tiles copied ahead, whether or not they feed a dot. Inside a loop with
    `tile.flatten`, the first copies of the next step are issued before the rest
    of this one.
  }];
  let options = [
    Option<"stages", "stages", "int", "3", "Iterations in flight at once">,
    Option<"buildsTensorMaps", "tensor-maps", "bool", "true",
           "Whether the assembler can have a kernel build its own tensor maps">,
  ];
}

def LoadByTmaPass : GPUFunctionPass<"load-by-tma"> {
  let summary = "Load from descriptors by TMA, outside loops";
  let description = [{
    That is done if a launch can make the tensor map, for a dot's operand or for
    a large tile. Loads with no write between them start together, and are waited
    for at the first use of any.
  }];
}

def StoreByTmaPass : GPUFunctionPass<"store-by-tma"> {
  let summary = "Store through descriptors by TMA";
  let description = [{
    A descriptor's store becomes a write to a buffer and a `tile_gpu.tma_store`.
    That is done for a dot's result, or for a large tile outside loops, if a
    launch can make the tensor map, and if no other kind of write, and no later
    read, may meet the store or signal that it is done.
  }];
}

def ExpandBlocksPass : GPUFunctionPass<"expand-blocks"> {
  let summary = "Turn block and descriptor accesses into accesses through pointer tiles";
}

def AssignLayoutsPass : GPUFunctionPass<"assign-layouts"> {
  let summary = "Give every tile a layout";
  let description = [{
    Accesses and dots are the anchors, and their layouts flow forward. Then each
    consumer asks for the layout that it needs. A tile is recomputed in that
    layout if it can be, which includes loading it again if that wastes no
    bandwidth, and is converted only otherwise.
  }];
  let options = [
    Option<"remarks", "remarks", "bool", "false", "Explain slow accesses">,
  ];
}

def AllocateSharedPass : GPUFunctionPass<"allocate-shared"> {
  let summary = "Give each buffer and scratch space its place in shared memory";
  let description = [{
    Those whose lives do not overlap share space. The total becomes the
    function's `tilewright.scratch_bytes`. Over twice what the GPU has is an
    error.
  }];
}

def InsertBarriersPass : GPUFunctionPass<"insert-barriers"> {
  let summary = "Keep program order between threads";
  let description = [{
    Puts a barrier between two accesses, to shared or to global memory, if one
    writes what another thread may touch in the other, and none is there yet.
    A `tile.barrier` becomes one too, with a fence if the kernel has a way to
    notify other programs. None goes where only some threads do, and it is an
    error if an op there needs them all.

    Needs `tilewright-gpu-allocate-shared` to have run.
  }];
}

def PrintBitsPass : GPUFunctionPass<"print-bits"> {
  let summary = "Show the facts about bits and alignment that widen accesses";
  let description = [{
    Each op that accesses memory, and each return, gets a remark for each
    operand that holds integers or pointers. It gives the trailing zeros of the
    first element of each run and, for each bit of each axis, what setting it
    adds: in bytes for a pointer. `~` marks a step that holds unless something
    wraps, and `?` one that is unknown. It needs no target.
  }];
}

def PrintLayoutsPass : Pass<"tilewright-gpu-print-layouts", "::mlir::ModuleOp"> {
  let summary = "Draw each layout on standard output";
  let description = [{
    A cell is `thread:register`, with a `+` if other threads hold copies, or an
    offset in shared memory.
  }];
}

#endif // TILEWRIGHT_PASSES_GPU_PASSES_TD
