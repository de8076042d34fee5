//===- Signs.h - Testing the signs of dividends before a loop ---*- C++ -*-===//

#ifndef TILEWRIGHT_PASSES_GPU_SUPPORT_SIGNS_H
#define TILEWRIGHT_PASSES_GPU_SUPPORT_SIGNS_H

#include "tilewright/analysis/gpu/GlobalAccess.h"
#include "tilewright/passes/gpu/support/TileBuilder.h"

namespace tilewright::gpu {

/// Whether the signs of all of the elements of `tile` follow from its first.
bool canTestSign(mlir::Value tile, BitAnalysis &facts);
/// Whether no element of such a tile is negative.
mlir::Value testSign(TileBuilder &b, mlir::Value tile, BitAnalysis &facts);

/// An address such as `(first + arange(64)) % n` has consecutive runs only if
/// no dividend is negative, which an access tests each time. This makes such
/// divisions unsigned instead, under one test for a whole loop.
class SignTests {
public:
  SignTests(mlir::Operation *loop, BitAnalysis &facts)
      : loop(loop), facts(facts) {}

  /// Picks the divisions that keep `accesses` from being wider, and that can be
  /// tested early. Gives the test; null for always.
  mlir::Value test(TileBuilder &b, llvm::ArrayRef<mlir::Operation *> accesses);
  /// `tile`, which may be null, built with those divisions unsigned.
  mlir::Value dropSigns(mlir::Value tile);

private:
  mlir::Operation *loop;
  BitAnalysis &facts;
  llvm::DenseSet<mlir::Value> dividends, results;
  llvm::DenseMap<mlir::Value, mlir::Value> rebuilt;
  llvm::SmallVector<mlir::Value> conditions;
  /// Whether the test has been given out, so that no more may join it.
  bool isSettled = false;
};

} // namespace tilewright::gpu

#endif // TILEWRIGHT_PASSES_GPU_SUPPORT_SIGNS_H
