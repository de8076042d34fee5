//===- Signs.h - Testing the signs of dividends before a loop ---*- C++ -*-===//

#ifndef TILEWRIGHT_PASSES_GPU_SUPPORT_SIGNS_H
#define TILEWRIGHT_PASSES_GPU_SUPPORT_SIGNS_H

#include "tilewright/analysis/gpu/GlobalAccess.h"
#include "tilewright/passes/gpu/support/TileBuilder.h"

namespace tilewright::gpu {

/// An address such as `(first + arange(64)) % n` has consecutive runs only if
/// no dividend is negative, which an access tests each time. This makes such
/// divisions unsigned instead, under one test for a whole loop.
class SignTests {
public:
  SignTests(mlir::Operation *loop, BitAnalysis &facts)
      : loop(loop), facts(facts) {}

  /// Picks the divisions that keep `access` from being wider.
  void add(const GlobalAccess &access);
  /// `tile`, built with as many of those unsigned as can be tested early.
  mlir::Value dropSigns(mlir::Value tile);
  /// Whether those tiles equal their originals; null for always.
  mlir::Value getCondition(TileBuilder &b) const;

private:
  /// Fails unless the sign of every element follows from the first one's value.
  bool test(TileBuilder &b, mlir::Value tile,
            llvm::SmallVectorImpl<mlir::Value> &tests);

  mlir::Operation *loop;
  BitAnalysis &facts;
  llvm::DenseSet<mlir::Value> dividends, results;
  llvm::DenseMap<mlir::Value, mlir::Value> rebuilt;
  llvm::SmallVector<mlir::Value> conditions;
};

} // namespace tilewright::gpu

#endif // TILEWRIGHT_PASSES_GPU_SUPPORT_SIGNS_H
