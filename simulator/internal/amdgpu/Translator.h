//===- Translator.h - Turns LLVM IR into code -------------------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_INTERNAL_AMDGPU_TRANSLATOR_H
#define TILEWRIGHT_SIMULATOR_INTERNAL_AMDGPU_TRANSLATOR_H

#include "tilewright/simulator/internal/amdgpu/Call.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

namespace tilewright::simulator::amdgpu {

/// A value of the IR becomes a list of scalars: a vector's elements, a
/// structure's fields, or the 64-bit parts of a wider integer.
class Translator : public Emitter {
public:
  Translator(Code &code, const llvm::DataLayout &layout)
      : Emitter(code), layout(layout) {}
  void translateKernel(const llvm::Function &kernel);

private:
  // Translator.cpp
  void translateFunction(const llvm::Function &function, unsigned index);
  void bindParameters(const llvm::Function &kernel);
  void begin(const llvm::Instruction &instruction);
  void translateTerminator(const llvm::Instruction &instruction);
  void branchIf(Value condition, const llvm::BasicBlock &from,
                const llvm::BasicBlock &to);
  void takeEdge(const llvm::BasicBlock &from, const llvm::BasicBlock &to);
  Values translateCall(const llvm::CallInst &call);
  Values translateAssembly(const llvm::CallInst &call);
  Values callFunction(const llvm::CallInst &call);
  Argument describeArgument(const llvm::CallInst &call, unsigned index);
  /// Passes values to a function, or back from it.
  void send(std::span<const Value> values);
  Values receive(llvm::Type *type, size_t first = 0);
  Value getChannel(size_t index, bool isWide);

  // Scalars.cpp
  ScalarType describe(llvm::Type *type);
  /// The bits of each scalar.
  void listScalars(llvm::Type *type, std::vector<uint8_t> &bits);
  std::vector<uint8_t> listScalars(llvm::Type *type);
  Values makeRegisters(llvm::Type *type);
  Values get(const llvm::Value *value);
  Value getOne(const llvm::Value *value) { return get(value).front(); }
  Values translateConstant(const llvm::Constant *value);
  Value locateGlobal(const llvm::GlobalVariable &global);
  void initialize(const llvm::Constant *value, uint64_t address);
  void initializeGlobals();

  // Operators.cpp
  Values translateOperator(const llvm::Operator &op);
  Values translateBinary(const llvm::Operator &op);
  Values translateWide(unsigned opcode, Values a, const Values &b);
  Values translateCast(const llvm::Operator &op);
  Value castScalar(unsigned opcode, Value a, ScalarType from, ScalarType to);
  Values resizeWide(Values parts, unsigned bits, Sign sign);
  Values translateComparison(const llvm::CmpInst &comparison);
  Values translateAddress(const llvm::Operator &op);
  Values translateElementAccess(const llvm::Operator &op);
  Values translateFieldAccess(const llvm::Instruction &instruction);

  // MemoryOperators.cpp
  Values translateAccess(const llvm::Instruction &instruction);
  Access describeAccess(const llvm::Value *pointer, llvm::Align alignment,
                        llvm::AtomicOrdering ordering, bool isVolatile);
  /// A load appends to `values`, and a store consumes them from the front.
  void transfer(Access access, llvm::Type *type, Values &values, bool isStore);
  Values translateUpdate(const llvm::AtomicRMWInst &update);
  Values translateCompareExchange(const llvm::AtomicCmpXchgInst &exchange);

  const llvm::DataLayout &layout;
  llvm::DenseMap<const llvm::Value *, Values> values;
  llvm::DenseMap<const llvm::BasicBlock *, Label> labels;
  llvm::DenseMap<const llvm::GlobalVariable *, uint64_t> globals;
  std::vector<const llvm::GlobalVariable *> uninitialized;
  std::vector<const llvm::Function *> functions;
  std::map<std::pair<size_t, bool>, Value> channels;
  /// Owned copies of names and paths, by what they were made from.
  llvm::DenseMap<const void *, std::string_view> names;
  uint32_t line = 0;
  unsigned constantDepth = 0;
  bool isInKernel = true;
};

} // namespace tilewright::simulator::amdgpu

#endif // TILEWRIGHT_SIMULATOR_INTERNAL_AMDGPU_TRANSLATOR_H
