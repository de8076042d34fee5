//===- NvidiaEmitter.h - Instructions of NVIDIA's GPUs ----------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_NVIDIA_INTERNAL_NVIDIAEMITTER_H
#define TILEWRIGHT_TARGETS_NVIDIA_INTERNAL_NVIDIAEMITTER_H

#include "tilewright/targets/nvidia/internal/InlinePtx.h"

namespace tilewright::gpu {

class NvidiaEmitter final : public Emitter {
public:
  using Emitter::Emitter;

  void begin() override;
  void finish() override;
  Value getThreadId() override;
  Value getProgramId(unsigned axis) override;
  Value getNumPrograms(unsigned axis) override;
  void barrier() override;
  void fence(tile::MemoryScope scope) override;
  Value shuffle(Value word, Value lane) override;
  Value shuffleXor(Value word, Index bits) override;
  Value reduceInWarp(mlir::Operation *combiner, Value value) override;
  Values load(Address address, Value predicate, mlir::ValueRange other,
              CachePolicy policy) override;
  void store(Address address, Value predicate, mlir::ValueRange words,
             CachePolicy policy) override;
  Value update(const Atomic &atomic, Value predicate) override;
  Values addWords(const Atomic &atomic, mlir::Type element,
                  mlir::ValueRange words, Value predicate) override;
  llvm::StringRef getScopeName(tile::MemoryScope scope) const override;
  void copyAsync(Value target, Address source, int64_t bytes,
                 Value predicate) override;
  Values ldmatrix(Value row, unsigned count, bool transposes) override;
  void stmatrix(Value row, mlir::ValueRange words, bool transposes) override;
  Values widenPair(Value word, unsigned half, mlir::Type element,
                   mlir::Type wanted) override;
  Value narrowToWord(mlir::ValueRange wide, mlir::Type element) override;
  Values mma(DotOp op, const MatrixInstruction &instruction,
             mlir::ValueRange lhs, mlir::ValueRange rhs,
             mlir::ValueRange acc) override;
  Value approximate(mlir::Operation *op, mlir::ValueRange operands) override;
  void print(llvm::StringRef format, mlir::ValueRange arguments) override;
  void fail(llvm::StringRef message, llvm::StringRef file,
            unsigned line) override;
  void emit(AsyncCommitOp op) override;
  void emit(AsyncWaitOp op) override;
  void emit(TensorMapOp op) override;
  void emit(TmaLoadOp op) override;
  void emit(TmaStoreOp op) override;
  void emit(ProxyFenceOp op) override;
  void emit(MbarrierInitOp op) override;
  void emit(MbarrierInvalidateOp op) override;
  void emit(MbarrierWaitOp op) override;
  void emit(DotWaitOp op) override;
  void emitWarpGroupDot(DotOp op) override;
  void publish(mlir::ValueRange buffers) override;

private:
  Value callIntrinsic(const llvm::Twine &name, mlir::Type result,
                      mlir::ValueRange arguments);
  /// Repeats `attempt`, from `state`, while it returns true with the next
  /// state.
  Value retry(Value state,
              llvm::function_ref<std::pair<Value, Value>(Value)> attempt);
  /// The number of the warp's first thread. Unlike arithmetic on a thread's own
  /// number, `ptxas` keeps what is made of it in uniform registers.
  Value getWarpStart();
  Value updateBySwapping(const Atomic &atomic, Value predicate);
  Value toGeneric(Value pointer);
  Value getString(llvm::StringRef text);
  void fenceSharedProxy();
  void addMapParameters();
  void buildMap(TensorMapOp op);
  void onElectedThread(llvm::function_ref<void()> build);
  void issue(TmaLoadOp op);
  void loadByThreads(TmaLoadOp op);
  /// Calls `move` on each element's address in the array, whether that is
  /// inside it, and its address in the buffer.
  template <typename OpT>
  void copyByThreads(OpT op,
                     llvm::function_ref<void(Value, Value, Value)> move);

  /// The tensor maps that the kernel builds, this program's place for them in
  /// the pool, and its lock.
  llvm::SmallVector<TensorMapOp> maps;
  Value ownMaps, mapLock;
  Value warpStart;
};

} // namespace tilewright::gpu

#endif // TILEWRIGHT_TARGETS_NVIDIA_INTERNAL_NVIDIAEMITTER_H
