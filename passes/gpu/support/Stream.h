//===- Stream.h - A load that becomes a copy to a buffer --------*- C++ -*-===//

#ifndef TILEWRIGHT_PASSES_GPU_SUPPORT_STREAM_H
#define TILEWRIGHT_PASSES_GPU_SUPPORT_STREAM_H

#include "tilewright/passes/gpu/support/TmaArray.h"

#include "mlir/IR/IRMapping.h"

namespace tilewright::gpu {

/// A load that fills a buffer, by TMA or by `cp.async`. If all that the kernel
/// does is to write the tile to a dot's buffer, this one takes that one's
/// place. Otherwise threads read the tile back.
class Stream {
public:
  explicit Stream(mlir::Operation *load);

  /// Each settles the buffer's layout, or fails and changes nothing.
  bool tryTma(BitAnalysis &facts, bool buildsMaps);
  bool tryCopy(BitAnalysis &facts);

  /// The operands that say what a copy fetches.
  mlir::ValueRange getAddress() const;
  void allocate(TileBuilder &b, int slots);
  /// Starts to fill a slot. `lookUp` gives what stands for each of the load's
  /// operands.
  void issue(TileBuilder &b, mlir::Value slot, mlir::Value mbarriers,
             llvm::function_ref<mlir::Value(mlir::Value)> lookUp,
             bool isSlow) const;
  /// Has the dots read `slot`. Or else reads it where `b` stands, and gives
  /// what should replace the load.
  mlir::Value consume(TileBuilder &b, mlir::Value slot);

  mlir::Operation *load;
  /// Where the load goes unchanged, but perhaps for its shape; or null.
  WriteOp write;
  /// The buffer's type, but for its slots.
  BufferType type;
  std::optional<TmaArray> tma;
  mlir::Value buffer;
  mutable TensorMapOp map;

private:
  /// From an index of the buffer's tile to one of the load's.
  LinearMap getToLoad() const;
  void readBack(const LinearMap &placement);

  mutable tile::ReshapeOp reshape;
  mutable tile::PermuteOp permute;
};

/// Where `load` fetches each element several times over, as it does through
/// `p + i // 8`, replaces it by a smaller one whose elements are repeated.
/// Gives that one, if it could be copied asynchronously; and else null.
tile::LoadOp dropRepeats(tile::LoadOp load, BitAnalysis &facts);

} // namespace tilewright::gpu

#endif // TILEWRIGHT_PASSES_GPU_SUPPORT_STREAM_H
