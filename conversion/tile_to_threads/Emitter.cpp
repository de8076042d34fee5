//===- Emitter.cpp - What works for any vendor ----------------------------===//

#include "tilewright/conversion/tile_to_threads/internal/Emitter.h"

using namespace mlir;

namespace tilewright::gpu {

Type getStructType(ArrayRef<Type> types) {
  if (types.size() <= 1)
    return types.empty() ? Type() : types.front();
  return LLVM::LLVMStructType::getLiteral(types.front().getContext(), types);
}

Values unpackStruct(ThreadBuilder &b, Value aggregate) {
  auto type = dyn_cast<LLVM::LLVMStructType>(aggregate.getType());
  if (!type)
    return {aggregate};
  return llvm::map_to_vector(
      llvm::seq(std::ssize(type.getBody())), [&](int64_t number) -> Value {
        return LLVM::ExtractValueOp::create(b, aggregate, number);
      });
}

Emitter::~Emitter() = default;

Values Emitter::load(Address address, Value predicate, ValueRange other,
                     bool isVolatile) {
  Type word = other.front().getType();
  auto perform = [&] {
    return b.fromVector(LLVM::LoadOp::create(
        b, other.size() == 1 ? word : VectorType::get(std::ssize(other), word),
        b.addBytes(address.base, address.offset),
        other.size() * b.getBytes(word), isVolatile));
  };
  return b.branch(predicate, perform, [&] { return Values(other); });
}

void Emitter::store(Address address, Value predicate, ValueRange words) {
  b.when(predicate, [&] {
    b.storeWords(b.addBytes(address.base, address.offset), words);
  });
}

Value Emitter::update(const Atomic &atomic, Value predicate) {
  using enum LLVM::AtomicOrdering;
  using enum LLVM::AtomicBinOp;
  auto order =
      std::array{monotonic, acquire, release, acq_rel}[size_t(atomic.order)];
  StringRef scope = getScopeName(atomic.scope);
  auto perform = [&]() -> Values {
    if (atomic.expected) {
      Value outcome = LLVM::AtomicCmpXchgOp::create(
          b, atomic.pointer, atomic.expected, atomic.value, order,
          order == acquire || order == acq_rel ? acquire : monotonic, scope);
      return {LLVM::ExtractValueOp::create(b, outcome, 0)};
    }
    auto kind = std::array{
        add, _and, _or, _xor, max, min, umax, umin, xchg}[size_t(atomic.kind)];
    return {LLVM::AtomicRMWOp::create(
        b, atomic.value.getType().isInteger() ? kind : fadd, atomic.pointer,
        atomic.value, order, scope)};
  };
  return b
      .branch(predicate, perform,
              [&] { return Values{b.zero(atomic.value.getType())}; })
      .front();
}

} // namespace tilewright::gpu
