//===- AsyncDots.h - Dots that a loop need not wait for ---------*- C++ -*-===//

#ifndef TILEWRIGHT_PASSES_GPU_SUPPORT_ASYNCDOTS_H
#define TILEWRIGHT_PASSES_GPU_SUPPORT_ASYNCDOTS_H

#include "tilewright/passes/gpu/support/TileBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilewright::gpu {

/// The dots of a loop whose results only the next step needs. Each may run on
/// until the dot after it is over.
class AsyncDots {
public:
  AsyncDots() = default;
  /// `isPipelined` tells the buffers that will get a slot for each step.
  AsyncDots(mlir::scf::ForOp loop, const Device &device,
            llvm::function_ref<bool(mlir::Value)> isPipelined);

  /// If the last dot runs into the next step, the dot there that outlasts it.
  /// Otherwise null.
  DotOp getEndOfOverrun() const { return endOfOverrun; }

  /// Marks the dots, and waits for them after the loop, where `b` stands.
  void apply(TileBuilder &b);

private:
  mlir::scf::ForOp loop;
  llvm::SmallVector<DotOp> chosen;
  DotOp endOfOverrun;
};

} // namespace tilewright::gpu

#endif // TILEWRIGHT_PASSES_GPU_SUPPORT_ASYNCDOTS_H
