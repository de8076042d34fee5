//===- Emitter.h - What a GPU vendor supplies -------------------*- C++ -*-===//

#ifndef TILEWRIGHT_CONVERSION_TILE_TO_THREADS_EMITTER_H
#define TILEWRIGHT_CONVERSION_TILE_TO_THREADS_EMITTER_H

#include "tilewright/conversion/tile_to_threads/ThreadBuilder.h"
#include "tilewright/dialects/tile/Hints.h"

namespace tilewright::gpu {

/// A pointer to global memory, and a constant number of bytes to add to it.
struct Address {
  mlir::Value base;
  int64_t offset = 0;
};

/// What an access to global memory promises; see `tile.load`.
enum class Strength : uint8_t { Weak, Coherent, Volatile };

struct CachePolicy {
  Strength strength = Strength::Weak;
  /// A hint, which an emitter may ignore.
  tile::Eviction eviction = tile::Eviction::Normal;
};

/// An atomic update or, if `expected` is given, a compare-and-swap.
struct Atomic {
  tile::AtomicKind kind;
  tile::MemoryOrder order;
  tile::MemoryScope scope;
  /// A float only for an addition.
  mlir::Value pointer, value, expected;
  bool isResultUsed;
};

/// A struct of `types`, or the only one, or null for none.
mlir::Type getStructType(llvm::ArrayRef<mlir::Type> types);
Values unpackStruct(ThreadBuilder &b, mlir::Value aggregate);

/// A format for `Emitter::print` that prints `text`.
std::string escapeFormat(llvm::StringRef text);

/// Builds the instructions that differ between vendors. A `Device` names the
/// one that serves it. Throughout, a null predicate stands for true.
class Emitter {
public:
  using Value = mlir::Value;

  explicit Emitter(ThreadBuilder &b) : b(b) {}
  virtual ~Emitter();

  /// Called at the start and at the end of the kernel.
  virtual void begin() {}
  virtual void finish() {}

  virtual Value getThreadId() = 0;
  virtual Value getProgramId(unsigned axis) = 0;
  virtual Value getNumPrograms(unsigned axis) = 0;
  /// Also orders the block's accesses to all memory.
  virtual void barrier() = 0;
  /// Orders the thread's accesses, as anyone in `scope` sees them.
  virtual void fence(tile::MemoryScope scope);
  /// Only the low bits of `lane` count.
  virtual Value shuffle(Value word, Value lane) = 0;
  virtual Value shuffleXor(Value word, Index bits) = 0;

  /// Folds the `value`s of all of a warp's lanes with a well-known `combiner`.
  /// Null if no instruction does that.
  virtual Value reduceInWarp(mlir::Operation *combiner, Value value) {
    return {};
  }

  /// Gives the words `other` where the predicate is false.
  virtual Values load(Address address, Value predicate, mlir::ValueRange other,
                      CachePolicy policy);
  virtual void store(Address address, Value predicate, mlir::ValueRange words,
                     CachePolicy policy);
  /// Gives the old value, or zero where the predicate is false.
  virtual Value update(const Atomic &atomic, Value predicate);
  /// Adds the floats that `words` hold, as many as the device's
  /// `additionBytes`. Gives the old words.
  virtual Values addWords(const Atomic &atomic, mlir::Type element,
                          mlir::ValueRange words, Value predicate);
  /// LLVM's name for a scope.
  virtual llvm::StringRef getScopeName(tile::MemoryScope scope) const = 0;

  /// One instruction, on the words of each operand's fragment and the elements
  /// of the accumulator's.
  virtual Values mma(DotOp op, const MatrixInstruction &instruction,
                     mlir::ValueRange lhs, mlir::ValueRange rhs,
                     mlir::ValueRange acc) = 0;

  /// A quicker form of `op` on `f32` operands, or null. The op allows `afn`, or
  /// is a `math.round`, which must stay exact.
  virtual Value approximate(mlir::Operation *op, mlir::ValueRange operands) = 0;

  /// The two bytes in one `half` of a word, each at the top of a half.
  virtual Value spreadBytes(Value word, unsigned half);
  /// The two 8-bit floats in one `half` of a word, as floats of the type
  /// `wanted` or, if that takes more instructions, of another that holds them
  /// exactly. Empty if converting them one by one is as quick.
  virtual Values widenPair(Value word, unsigned half, mlir::Type element,
                           mlir::Type wanted);
  /// Two or four `f32`s as a word of 8-bit floats, rounded to nearest and
  /// saturated. Null if no instruction does that.
  virtual Value narrowToWord(mlir::ValueRange wide, mlir::Type element) {
    return {};
  }

  /// As `printf`, with arguments of `i32`, `i64` and `f64`.
  virtual void print(llvm::StringRef format, mlir::ValueRange arguments) = 0;
  /// Reports a failed assertion, and ends the launch.
  virtual void fail(llvm::StringRef message, llvm::StringRef file,
                    unsigned line) = 0;

  //===--------------------------------------------------------------------===//
  // What only some GPUs have. An emitter overrides those that its `Device`
  // claims; the others report an error.
  //===--------------------------------------------------------------------===//

  /// With `hasAsyncCopy`. Starts to copy 4, 8 or 16 bytes to shared memory, or
  /// zeros where the predicate is false.
  virtual void copyAsync(Value target, Address source, int64_t bytes,
                         Value predicate);
  virtual void emit(AsyncCommitOp op) { refuse(op); }
  virtual void emit(AsyncWaitOp op) { refuse(op); }

  /// With `hasLdmatrix`. Gives a word of each of `count` matrices.
  virtual Values ldmatrix(Value row, unsigned count, bool transposes);
  /// With `hasStmatrix`.
  virtual void stmatrix(Value row, mlir::ValueRange words, bool transposes) {
    refuse("a store of matrices");
  }

  /// With `hasTma`.
  virtual void emit(TensorMapOp op) { refuse(op); }
  virtual void emit(TmaLoadOp op) { refuse(op); }
  virtual void emit(TmaStoreOp op) { refuse(op); }
  virtual void emit(ProxyFenceOp op) { refuse(op); }
  virtual void emit(MbarrierInitOp op) { refuse(op); }
  virtual void emit(MbarrierInvalidateOp op) { refuse(op); }
  virtual void emit(MbarrierWaitOp op) { refuse(op); }

  /// With instructions that are for warp groups.
  virtual void emitWarpGroupDot(DotOp op) { refuse(op); }
  virtual void emit(DotWaitOp op) { refuse(op); }
  /// Called once a thread's writes to `buffers` are done, in case such an
  /// instruction needs more than a barrier to see them.
  virtual void publish(mlir::ValueRange buffers) {}

protected:
  /// Fails the lowering. The op's results become zeros, so that it can go on to
  /// its end.
  void refuse(mlir::Operation *op);
  void refuse(const llvm::Twine &what);

  ThreadBuilder &b;
};

} // namespace tilewright::gpu

#endif // TILEWRIGHT_CONVERSION_TILE_TO_THREADS_EMITTER_H
