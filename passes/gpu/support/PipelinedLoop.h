//===- PipelinedLoop.h - Reshaping a pipelined loop -------------*- C++ -*-===//

#ifndef TILEWRIGHT_PASSES_GPU_SUPPORT_PIPELINEDLOOP_H
#define TILEWRIGHT_PASSES_GPU_SUPPORT_PIPELINEDLOOP_H

#include "tilewright/passes/gpu/support/TileBuilder.h"
#include "tilewright/passes/support/Lookahead.h"

namespace tilewright::gpu {

/// Has `loop` carry more values, which stay as they are until `yield`. Its body
/// stays in place, for a lookahead to copy, until `growResults` rebuilds it.
llvm::SmallVector<mlir::Value> carry(mlir::scf::ForOp loop,
                                     mlir::ValueRange initial);
void yield(mlir::scf::ForOp loop, mlir::ValueRange carried,
           mlir::ValueRange next);
mlir::scf::ForOp growResults(mlir::scf::ForOp loop);

/// Like `growResults`, but also serves the rare case that `isFast` is false,
/// with no code in `loop`. It gives a new loop around that one, which then runs
/// it a step at a time. Before each run, `prepare` may change what is carried.
mlir::scf::ForOp addSlowSteps(
    mlir::scf::ForOp loop, mlir::Value isFast,
    llvm::function_ref<TileBuilder::Values(TileBuilder &, mlir::ValueRange)>
        prepare);

/// The parts of a pipelined loop, which all lie in one block.
struct Pipeline {
  /// The allocations and what initialises them, and what undoes that.
  llvm::SmallVector<mlir::Operation *> setup, teardown;
  /// Issues the first copies. It carries a slot, and then a lookahead's state.
  mlir::scf::ForOp prologue;
  /// What it carries ends with what the prologue does, the slot to read, and
  /// that slot's parity.
  mlir::scf::ForOp loop;
  /// Follows the waits for the loop's dots and copies.
  mlir::Operation *end = nullptr;
  bool needsProxyFence = false;
};

/// Has each step of the loop around `pipeline` run the next step's prologue, so
/// that those copies overlap its own epilogue. Does nothing unless the prologue
/// can be run early.
void runPrologueAhead(const Pipeline &pipeline,
                      tile::Lookahead::LoadTest mayRunEarly);

} // namespace tilewright::gpu

#endif // TILEWRIGHT_PASSES_GPU_SUPPORT_PIPELINEDLOOP_H
