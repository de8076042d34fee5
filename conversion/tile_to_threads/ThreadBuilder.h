//===- ThreadBuilder.h - Builds the code of one thread ----------*- C++ -*-===//
//
// The kernel is rebuilt in a new function, an op at a time. A thread's elements
// of a tile are named by their *offset*: the part of their index that the
// layout leaves to registers.
//
// Ops with effects are lowered where they stand. The elements of the others are
// computed on demand, at the end of the block that their op belongs to. An op
// with regions joins its block only once they are complete, so that end is
// before any loop or branch that is still being built.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_CONVERSION_TILE_TO_THREADS_THREADBUILDER_H
#define TILEWRIGHT_CONVERSION_TILE_TO_THREADS_THREADBUILDER_H

#include "tilewright/analysis/gpu/BitAnalysis.h"
#include "tilewright/passes/gpu/support/TileBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace tilewright::gpu {

using Values = TileBuilder::Values;

inline constexpr unsigned globalSpace = 1, sharedSpace = 3;

class ThreadBuilder : public TileBuilder {
public:
  ThreadBuilder(mlir::func::FuncOp kernel, const Device &device);
  ~ThreadBuilder();

  //===--------------------------------------------------------------------===//
  // Values of the kernel
  //===--------------------------------------------------------------------===//

  /// This thread's element of `source` at `offset`, or its scalar. Null gives
  /// null.
  Value get(Value source, Index offset = 0);
  Values get(mlir::ValueRange sources, Index offset = 0);
  /// The elements of `source` at `offset` plus each of `steps`.
  Values getEach(Value source, llvm::ArrayRef<Index> steps, Index offset = 0);
  void set(Value source, Index offset, Value element) {
    elements[{source, offset}] = element;
  }
  void set(mlir::ValueRange sources, Index offset, mlir::ValueRange elements);

  Distribution getDistribution(Value source) const {
    return device.getDistribution(source);
  }
  /// The register bits whose elements do not follow from the others.
  Index getOwnRegisters(Value source) {
    return getDistribution(source).registers & ~facts.get(source).exact;
  }
  /// What an element of `source` is held as.
  mlir::Type getElementType(Value source);

  /// Lowers the ops of `block` but its terminator, where the builder stands.
  void lower(mlir::Block &block);
  /// Runs a region of scalar code, and returns what it yields.
  Values apply(mlir::Region &region, mlir::ValueRange arguments);

  /// A loop of `count` steps that no later compiler may unroll.
  Values rolledLoop(int64_t count, mlir::ValueRange initial,
                    llvm::function_ref<Values(Value, Values)> body);
  void keepRolled(mlir::Operation *loop);

  /// Runs `build` on a path that is rarely taken. What it computes stays there,
  /// and so holds no register elsewhere.
  Values inColdPath(llvm::function_ref<Values()> build);
  /// Runs `build` where elements of `source` are computed.
  Value atDefinitionOf(Value source, llvm::function_ref<Value()> build);
  /// Runs `build`, which depends only on the thread, before all open loops.
  Value beforeLoops(llvm::function_ref<Value()> build);

  //===--------------------------------------------------------------------===//
  // Threads
  //===--------------------------------------------------------------------===//

  /// A linear map of an `i32`.
  Value map(const LinearMap &map, Value input);
  Value mapThread(const LinearMap &threads) {
    return beforeLoops([&] { return map(threads, thread); });
  }
  /// Whether none of `bits` is set in the thread's number; null for always.
  Value hasClear(Index bits);
  /// Whether this thread holds the first copy of its elements of `source`; null
  /// for always.
  Value isFirstCopy(Value source) {
    return hasClear(getDistribution(source).getCopyMask());
  }
  /// The index of the thread's element at `offset`, as an `i32`.
  Value getIndex(Value source, Index offset);
  Values selectEach(Value condition, mlir::ValueRange lhs,
                    mlir::ValueRange rhs);
  /// An element from the lane `lane`, or from the one whose number differs in
  /// `bits`.
  Value shuffle(Value element, Value lane);
  Value shuffleXor(Value element, Index bits);

  //===--------------------------------------------------------------------===//
  // Bits and memory
  //===--------------------------------------------------------------------===//

  /// A power of two of elements as `i32` words, or as one narrower integer.
  Values toWords(mlir::ValueRange elements);
  Values fromWords(mlir::ValueRange words, mlir::Type element);
  /// The word that `elements` were all of, in this order; or null.
  Value findWord(mlir::ValueRange elements) const;
  Value extendFloat(Value value, mlir::Type type);
  /// An 8-bit float as a wider `type`, converted along with its neighbour in a
  /// word. Null if that would be no quicker.
  Value widenFloat8(Value element, mlir::Type type);
  /// The types of the words that hold `bytes`.
  llvm::SmallVector<mlir::Type> getWordTypes(int64_t bytes);
  Value toVector(mlir::ValueRange parts);
  Values fromVector(Value vector);
  Value bitcast(Value value, mlir::Type type);
  int64_t getBytes(mlir::Type element) const;

  Value addBytes(Value pointer, Value bytes);
  Value addBytes(Value pointer, int64_t bytes) {
    return bytes == 0 ? pointer : addBytes(pointer, i64(bytes));
  }
  /// Aligned accesses of whole words.
  Values loadWords(Value pointer, int64_t bytes, bool isVolatile = false);
  void storeWords(Value pointer, mlir::ValueRange words);
  /// The start of the shared memory of an `alloc`, or of an op's scratch space.
  Value getShared(mlir::Operation *owner);
  Value getSlot(Value buffer, Value slot);
  /// A pointer to the constant `value`, or to a variable that starts as zero if
  /// that is null.
  Value getGlobal(mlir::Type type, mlir::Attribute value, unsigned alignment);
  /// Calls an external function. The result may be null.
  Value call(llvm::StringRef name, mlir::Type result,
             mlir::ValueRange arguments);

  mlir::func::FuncOp kernel;
  const Device &device;
  BitAnalysis facts;
  std::unique_ptr<Emitter> emitter;
  /// The thread's number in its block.
  Value thread;
  /// The block in which the outermost open loop is being built, or null.
  mlir::Block *loopFreeBlock = nullptr;
  /// The numbers and attributes of those that follow the kernel's own.
  llvm::SmallVector<std::pair<unsigned, mlir::DictionaryAttr>> addedParameters;
  bool hasFailed = false;

private:
  using Elements = llvm::DenseMap<std::pair<Value, Index>, Value>;

  Value compute(Value source, Index offset);
  Value toBits(Value element);
  Value packWord(mlir::ValueRange elements);

  Elements elements, coldElements;
  mlir::Block *coldBlock = nullptr;
  /// Where each open block of the kernel is being rebuilt.
  llvm::DenseMap<mlir::Block *, mlir::Block *> blocks;
  /// The word that each unpacked element came from, and its place there.
  llvm::DenseMap<Value, std::pair<Value, size_t>> origins;
  mlir::LLVM::GlobalOp sharedMemory;
  /// By type and contents.
  llvm::DenseMap<std::pair<mlir::Type, mlir::Attribute>, mlir::LLVM::GlobalOp>
      globals;
};

} // namespace tilewright::gpu

#endif // TILEWRIGHT_CONVERSION_TILE_TO_THREADS_THREADBUILDER_H
