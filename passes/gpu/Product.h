//===- Product.h - The layouts of a product ---------------------*- C++ -*-===//

#ifndef TILEWRIGHT_PASSES_GPU_PRODUCT_H
#define TILEWRIGHT_PASSES_GPU_PRODUCT_H

#include "tilewright/passes/gpu/Device.h"

namespace tilewright::gpu {

/// A product of `[..., M, K]` by `[..., K, N]`, and the instruction for it.
class Product {
public:
  enum Side : uint8_t { Lhs, Rhs, Acc };

  /// A null `instruction` stands for scalar multiply-adds.
  Product(llvm::ArrayRef<int64_t> lhs, llvm::ArrayRef<int64_t> rhs,
          const MatrixInstruction *instruction, bool isLhsInRegisters);
  Product(DotOp op, const Device &device);

  /// Spreads the accumulator over the threads. `byRows` keeps each row in one
  /// warp if it can, for a result that is reduced or multiplied again.
  Distribution chooseLayout(const Device &device, bool byRows) const;

  /// How an operand must be held, given the accumulator's layout.
  Distribution getOperandLayout(Side side, const Distribution &acc) const;

  /// Whether an accumulator of the instruction can be its next left operand
  /// without leaving its threads.
  bool chains() const;

  /// The bits of `side`'s index that the instruction's own bits stand for.
  Indices locate(Side side, llvm::ArrayRef<Index> bits) const;
  /// The part of an operand's index that an accumulator's index decides.
  Index project(Side side, Index acc) const;
  /// An operand's index for position `k`.
  Index atDepth(Side side, Index k) const { return side == Lhs ? k : k * n; }
  /// The bits of `k` that count instructions.
  Index getDepthSteps() const;

  const MatrixInstruction *instruction;
  int64_t batch, m, n, k;

private:
  Index locateDepth(Index bit) const;

  /// How many times longer than the instruction's a lane's run along K is.
  Index stretch = 1;
};

} // namespace tilewright::gpu

#endif // TILEWRIGHT_PASSES_GPU_PRODUCT_H
