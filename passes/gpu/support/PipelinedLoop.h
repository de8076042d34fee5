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

/// Serves the rare case that `isFast` is false, with no code in the main loop.
/// No copy then runs ahead. A loop around has `fill` fetch one step's operands,
/// given what the prologue carries, and runs the main loop for that step alone.
/// `pipeline.loop` must not have grown its results, and becomes the outer loop.
void addSlowSteps(
    Pipeline &pipeline, mlir::Value isFast,
    llvm::function_ref<void(TileBuilder &, mlir::ValueRange state)> fill);

/// Has each step of the loop around `pipeline` run the next step's prologue, so
/// that those copies overlap its own epilogue. Does nothing unless the prologue
/// can be run early.
void runPrologueAhead(const Pipeline &pipeline,
                      tile::Lookahead::LoadTest mayRunEarly);

} // namespace tilewright::gpu

#endif // TILEWRIGHT_PASSES_GPU_SUPPORT_PIPELINEDLOOP_H
