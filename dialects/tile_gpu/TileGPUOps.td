//===- TileGPUOps.td - Moving tiles between threads --------*- tablegen -*-===//

#ifndef TILEWRIGHT_DIALECTS_TILE_GPU_TILEGPUOPS_TD
#define TILEWRIGHT_DIALECTS_TILE_GPU_TILEGPUOPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tilewright/dialects/tile/TileEnums.td"
include "tilewright/dialects/tile_gpu/TileGPUDialect.td"

class TileGPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<TileGPU_Dialect, mnemonic, traits>;

class TileGPU_Needs<string feature, string name> : PredOpTrait<
    "the target has " # name,
    CPred<"::tilewright::gpu::mayUse(&$_op, &Device::" # feature # ")">>;
def TileGPU_NeedsAsyncCopy : TileGPU_Needs<"hasAsyncCopy", "asynchronous copies">;
def TileGPU_NeedsTma : TileGPU_Needs<"hasTma", "TMA">;

def TileGPU_SharedMemory : Resource<"::tilewright::gpu::SharedMemory">;
def TileGPU_ReadBuffer
    : Arg<TileGPU_BufferType, "", [MemRead<TileGPU_SharedMemory>]>;
def TileGPU_WrittenBuffer
    : Arg<TileGPU_BufferType, "", [MemWrite<TileGPU_SharedMemory>]>;

def TileGPU_ConvertLayoutOp : TileGPU_Op<"convert_layout",
    [Pure, SameOperandsAndResultShape, SameOperandsAndResultElementType]> {
  let summary = "The same tile in another layout";
  let description = [{
    Takes selects, shuffles or a trip through shared memory, whichever is the
    least that will do.
  }];
  let arguments = (ins Tile_Tile:$source);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
}

def TileGPU_PartnerOp
    : TileGPU_Op<"partner", [Pure, SameOperandsAndResultType]> {
  let summary = "For each element, the one whose position differs in one bit";
  let description = [{
    It is another register, a shuffle or a trip through shared memory, as the
    layout has that bit.
    - (C1) `bit` is a power of two, and half the size of `axis` is a multiple of it.

    Example: `tile_gpu.partner %x axis 1 bit 4 : tensor<2x16xi32>`.
  }];
  let arguments = (ins Tile_Tile:$source, I32Attr:$axis, I64Attr:$bit);
  let results = (outs Tile_Tile:$result);
  let extraClassDeclaration = [{
    /// That bit, in a row-major index.
    Index getIndexBit();
  }];
  let assemblyFormat =
      "$source `axis` $axis `bit` $bit attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def TileGPU_BarrierOp
    : TileGPU_Op<"barrier", [MemoryEffects<[MemWrite<TileGPU_SharedMemory>]>]> {
  let summary = "Waits until every thread's earlier accesses are done";
  let description = [{
    They are done as far as this program's threads can tell, or with a `fence`,
    as far as anyone in that scope can.
  }];
  let arguments = (ins OptionalAttr<Tile_MemoryScope>:$fence);
  let builders = [OpBuilder<(ins), [{
    build($_builder, $_state, ::tilewright::tile::MemoryScopeAttr());
  }]>];
  let assemblyFormat = "(`fence` $fence^)? attr-dict";
}

def TileGPU_PrintOp : TileGPU_Op<"print",
    [MemoryEffects<[MemWrite<Resource<"::tilewright::tile::OutputResource">>]>]> {
  let summary = "A `tile.print` of a padded tile, which leaves out the padding";
  let description = [{
    - (C1) There is a size for each axis, which is positive and within the tile.

    Example: `tile_gpu.print "x: ", %x within [3] : tensor<4xi32>`.
  }];
  let arguments = (ins StrAttr:$prefix, Tile_Tile:$value,
                       DenseI64ArrayAttr:$sizes, UnitAttr:$is_unsigned,
                       UnitAttr:$hex);
  let assemblyFormat = [{
    $prefix `,` $value `within` $sizes `:` type($value)
    oilist(`unsigned` $is_unsigned | `hex` $hex) attr-dict
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Control flow that inline assembly decides
//
// Assembly can give each thread a different scalar. One of these two stands
// between such a scalar and the branch or the loop that it decides.
//===----------------------------------------------------------------------===//

def TileGPU_UniformOp : TileGPU_Op<"uniform", [SameOperandsAndResultType,
    MemoryEffects<[MemWrite<TileGPU_SharedMemory>]>]> {
  let summary = "The first thread's scalar, for every thread";
  let arguments = (ins Tile_Integer:$source);
  let results = (outs Tile_Integer:$result);
  let assemblyFormat = "$source attr-dict `:` type($result)";
}

def TileGPU_DivergentOp
    : TileGPU_Op<"divergent", [Pure, SameOperandsAndResultType]> {
  let summary = "Its operand, with which each thread goes its own way";
  let description = [{
    No thread waits for another in the branch or the loop that this decides.
    - (C1) Only branches and loops use it.
  }];
  let arguments = (ins Tile_Integer:$source);
  let results = (outs Tile_Integer:$result);
  let assemblyFormat = "$source attr-dict `:` type($result)";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Buffers
//
// In each op, (C1) the tile has the shape and element type of the buffer's.
//===----------------------------------------------------------------------===//

def TileGPU_AllocOp : TileGPU_Op<"alloc"> {
  let summary = "An uninitialised buffer, which lasts until its last use";
  let description = [{
    `offset` is the byte of shared memory at which it starts, once
    `tilewright-gpu-allocate-shared` has placed it.
  }];
  let arguments = (ins
      OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative]>>:$offset);
  let results = (outs
      Res<TileGPU_BufferType, "", [MemAlloc<TileGPU_SharedMemory>]>:$result);
  let builders = [OpBuilder<(ins "BufferType":$type), [{
    build($_builder, $_state, type, ::mlir::IntegerAttr());
  }]>];
  let assemblyFormat =
      "(`at` $offset^)? attr-dict `:` qualified(type($result))";
}

def TileGPU_WriteOp : TileGPU_Op<"write"> {
  let summary = "Stores a tile in a slot of a buffer";
  let arguments = (ins Tile_Tile:$value, TileGPU_WrittenBuffer:$buffer,
                       I32:$slot);
  let assemblyFormat = [{
    $value `to` $buffer `[` $slot `]` attr-dict `:` type($value) `,`
    qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def TileGPU_ReadOp : TileGPU_Op<"read"> {
  let summary = "Loads the tile in a slot of a buffer, in any layout";
  let arguments = (ins TileGPU_ReadBuffer:$buffer, I32:$slot);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $buffer `[` $slot `]` attr-dict `:` qualified(type($buffer)) `->`
    type($result)
  }];
  let hasVerifier = 1;
}

def TileGPU_AsyncCopyOp : TileGPU_Op<"async_copy", [TileGPU_NeedsAsyncCopy,
    OptionalTypesMatchWith<"mask has the pointers' shape", "pointer", "mask",
                           "::tilewright::tile::getMaskType($_self)">]> {
  let summary = "Starts to copy a tile from global memory to a buffer, as `cp.async` does";
  let description = [{
    Masked-off elements become zero. The copy joins the group that the next
    `tile_gpu.async_commit` closes, and is complete after a
    `tile_gpu.async_wait` for it. A `slow` copy is rarely run, and is lowered to
    as little code as may be.
  }];
  let arguments = (ins Arg<Tile_TileOf<Tile_PointerType>, "", [MemRead]>:$pointer,
                       TileGPU_WrittenBuffer:$buffer, I32:$slot,
                       Optional<Tile_Mask>:$mask, UnitAttr:$is_slow);
  let assemblyFormat = [{
    (`slow` $is_slow^)? $pointer (`mask` $mask^)? `to` $buffer `[` $slot `]`
    attr-dict `:` type($pointer) `,` qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def TileGPU_AsyncCommitOp : TileGPU_Op<"async_commit", [TileGPU_NeedsAsyncCopy,
    MemoryEffects<[MemWrite<TileGPU_SharedMemory>]>]> {
  let summary = "Closes a group of copies, which may be empty";
  let assemblyFormat = "attr-dict";
}

def TileGPU_AsyncWaitOp : TileGPU_Op<"async_wait", [TileGPU_NeedsAsyncCopy]> {
  let summary = "Waits for all but the last few groups of a thread's copies";
  let description = "`buffers` are those that the copies fill.";
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending,
      Arg<Variadic<TileGPU_BufferType>, "",
          [MemWrite<TileGPU_SharedMemory>]>:$buffers);
  let assemblyFormat = [{
    $buffers `leaving` $pending attr-dict `:` qualified(type($buffers))
  }];
}

//===----------------------------------------------------------------------===//
// Copies by the tensor memory accelerator (TMA)
//
// A copy reports to an *mbarrier*, which threads wait on. `mbarriers` is a
// buffer with one in each slot, as a tile of one `i64`.
//===----------------------------------------------------------------------===//

def TileGPU_TensorMapOp : TileGPU_Op<"tensor_map",
    [TileGPU_NeedsTma, AttrSizedOperandSegments,
     MemoryEffects<[MemWrite<TileGPU_SharedMemory>]>]> {
  let summary = "Describes an array from which to copy tiles";
  let description = [{
    Axes are listed innermost first, and strides count elements. Each copy moves
    a `box`, whose rows are swizzled by their own length. `map` means
    something only to those copies. With `at_launch` the driver makes it, and
    passes it as a parameter. Otherwise each program builds its own.

    `fits` says whether TMA takes the array. It does not if that is empty, huge or
    not aligned to 16 bytes, if a stride is negative, or if it pads with anything
    but zero.
    - (C1) There is a size, a stride and a box size for each axis.
    - (C2) With `at_launch`, the origin, sizes and strides are constants or
      arguments of the kernel, which may have been extended from `i32`.
    - (C3) `padding` is an element of the array.
  }];
  let arguments = (ins Tile_PointerType:$origin, Variadic<I64>:$sizes,
                       Variadic<I64>:$strides, Optional<Tile_Element>:$padding,
                       DenseI64ArrayAttr:$box, UnitAttr:$at_launch);
  let results = (outs I64:$map, I1:$fits);
  let extraClassDeclaration = [{
    /// The kernel's argument that `operand` is, or null.
    static ::mlir::BlockArgument findArgument(::mlir::Value operand);
    static bool canMakeAtLaunch(::mlir::Value origin, ::mlir::ValueRange sizes,
                                ::mlir::ValueRange strides);
  }];
  let assemblyFormat = [{
    $origin `sizes` `[` $sizes `]` `strides` `[` $strides `]`
    (`padding` $padding^ `:` type($padding))? `box` $box
    (`at_launch` $at_launch^)? attr-dict `:` qualified(type($origin))
  }];
  let hasVerifier = 1;
}

def TileGPU_MbarrierInitOp : TileGPU_Op<"mbarrier_init", [TileGPU_NeedsTma]> {
  let summary = "Has each of `mbarriers` expect a number of TMA loads in each phase";
  let arguments = (ins TileGPU_WrittenBuffer:$mbarriers,
                       ConfinedAttr<I32Attr, [IntPositive]>:$copies);
  let assemblyFormat =
      "$mbarriers `copies` $copies attr-dict `:` qualified(type($mbarriers))";
}

def TileGPU_MbarrierInvalidateOp : TileGPU_Op<"mbarrier_invalidate", [TileGPU_NeedsTma]> {
  let summary = "Makes the memory of `mbarriers` fit for other uses";
  let arguments = (ins TileGPU_WrittenBuffer:$mbarriers);
  let assemblyFormat = "$mbarriers attr-dict `:` qualified(type($mbarriers))";
}

def TileGPU_TmaLoadOp : TileGPU_Op<"tma_load", [TileGPU_NeedsTma]> {
  let summary = "Starts to fill a slot with the tile at a position in an array";
  let description = [{
    `map` is the result of a `tile_gpu.tensor_map`. Elements outside the array
    become its padding. The copy reports to the same slot of `mbarriers`. The map
    must fit, unless the copy is `slow`: the program's threads then do it, with
    ordinary loads.
  }];
  let arguments = (ins I64:$map, TileGPU_WrittenBuffer:$buffer,
                       TileGPU_ReadBuffer:$mbarriers, I32:$slot,
                       Variadic<I64>:$position, UnitAttr:$is_slow);
  let assemblyFormat = [{
    (`slow` $is_slow^)? $map `[` $position `]` `to` $buffer `[` $slot `]`
    `mbarriers` $mbarriers attr-dict `:` qualified(type($buffer)) `,`
    qualified(type($mbarriers))
  }];
  let hasVerifier = 1;
}

def TileGPU_TmaStoreOp : TileGPU_Op<"tma_store", [TileGPU_NeedsTma,
    MemoryEffects<[MemWrite]>]> {
  let summary = "Copies the tile in a slot to a position in an array";
  let description = [{
    The reverse of `tile_gpu.tma_load`, but that the first thread waits for it.
    Threads do it if the map does not fit, or if it starts before the array.
    With `last`, no later access meets it, and that wait is only until the buffer
    has been read.
  }];
  let arguments = (ins I64:$map, TileGPU_ReadBuffer:$buffer, I32:$slot,
                       Variadic<I64>:$position, UnitAttr:$is_last);
  let assemblyFormat = [{
    $buffer `[` $slot `]` `to` $map `[` $position `]` (`last` $is_last^)?
    attr-dict `:` qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def TileGPU_ProxyFenceOp : TileGPU_Op<"proxy_fence",
    [TileGPU_NeedsTma, MemoryEffects<[MemWrite<TileGPU_SharedMemory>]>]> {
  let summary = "Orders a thread's reads of shared memory before later TMA loads";
  let description = [{
    TMA loads go through the asynchronous proxy, which a barrier alone does not
    order with ordinary accesses.
  }];
  let assemblyFormat = "attr-dict";
}

def TileGPU_MbarrierWaitOp : TileGPU_Op<"mbarrier_wait",
    [TileGPU_NeedsTma, MemoryEffects<[MemWrite<TileGPU_SharedMemory>]>]> {
  let summary = "Waits for the TMA loads of a slot, in an even or an odd phase";
  let arguments = (ins TileGPU_ReadBuffer:$mbarriers, I32:$slot, I32:$parity);
  let assemblyFormat = [{
    $mbarriers `[` $slot `]` `parity` $parity attr-dict `:`
    qualified(type($mbarriers))
  }];
}

//===----------------------------------------------------------------------===//
// Dots
//===----------------------------------------------------------------------===//

def TileGPU_DotOp : TileGPU_Op<"dot", [AllTypesMatch<["acc", "result"]>]> {
  let summary = "A `tile.dot` of operands in buffers, by a named instruction";
  let description = [{
    `lhs` may instead be a tile, whose slot is ignored. `layout` is the one that
    the accumulator has, or will be given. An `async` dot may still be
    running until the next dot or a `tile_gpu.dot_wait` is over, and only
    such ops may use its result. With `partial n`, each `n` products are summed
    from zero by the instruction, and those sums are added to the accumulator.
    - (C1) The shapes agree, as for `tile.dot`.
    - (C2) `partial` is a power of two, for floats, and never `async`.
    - (C3) The target has the instruction, and the threads of `layout`. Only a
      warp group's instruction is `async`.
  }];
  let arguments = (ins
      Arg<AnyTypeOf<[TileGPU_BufferType, Tile_Tile]>, "",
          [MemRead<TileGPU_SharedMemory>]>:$lhs, I32:$lhs_slot,
      TileGPU_ReadBuffer:$rhs, I32:$rhs_slot, Tile_Tile:$acc,
      StrAttr:$instruction, TileGPU_LayoutAttr:$layout, UnitAttr:$is_async,
      OptionalAttr<I32Attr>:$partial);
  let results = (outs Tile_Tile:$result);
  let extraClassDeclaration = [{
    ::mlir::RankedTensorType getLhsTile();
    ::mlir::RankedTensorType getRhsTile() { return getRhs().getType().getTile(); }
  }];
  let assemblyFormat = [{
    $instruction (`async` $is_async^)? (`partial` $partial^)? $lhs `[` $lhs_slot `]` `,` $rhs `[`
    $rhs_slot `]` `,` $acc `in` `(` qualified($layout) `)` attr-dict `:` type($lhs) `,`
    qualified(type($rhs)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def TileGPU_DotWaitOp : TileGPU_Op<"dot_wait",
    [AllTypesMatch<["acc", "result"]>,
     MemoryEffects<[MemWrite<TileGPU_SharedMemory>]>]> {
  let summary = "Waits for the `async` dots into `acc`, which read `buffers`";
  let arguments = (ins Tile_Tile:$acc,
      Arg<Variadic<TileGPU_BufferType>, "",
          [MemRead<TileGPU_SharedMemory>]>:$buffers);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $acc `reading` $buffers attr-dict `:` type($acc) `,`
    qualified(type($buffers))
  }];
}

#endif // TILEWRIGHT_DIALECTS_TILE_GPU_TILEGPUOPS_TD
