//===- Emitter.cpp - What works for any vendor ----------------------------===//

#include "tilewright/conversion/tile_to_threads/Emitter.h"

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

std::string escapeFormat(StringRef text) {
  std::string format;
  for (char letter : text)
    format.append(letter == '%' ? 2 : 1, letter);
  return format;
}

Emitter::~Emitter() = default;

void Emitter::refuse(const Twine &what) {
  if (!std::exchange(b.hasFailed, true))
    emitError(b.getLoc()) << what << " cannot be lowered for this GPU";
}

void Emitter::refuse(Operation *op) {
  refuse("'" + op->getName().getStringRef() + "'");
  for (Value result : op->getResults())
    for (Index offset : getSubsets(b.getDistribution(result).registers))
      b.set(result, offset, b.zero(b.getElementType(result)));
}

void Emitter::copyAsync(Value, Address, int64_t, Value) {
  refuse("an asynchronous copy");
}

Values Emitter::ldmatrix(Value, unsigned count, bool) {
  refuse("a load of matrices");
  return Values(count, b.i32(0));
}

Value Emitter::spreadBytes(Value word, unsigned half) {
  Values bytes = b.fromWords(word, b.getI8Type());
  Value zero = b.zero(b.getI8Type());
  return b.toWords({zero, bytes[2 * half], zero, bytes[2 * half + 1]}).front();
}

/// With a byte of zeros below it, each of these types lines up with `f16`.
Values Emitter::widenPair(Value word, unsigned half, Type element, Type) {
  if (!isa<Float8E4M3FNType, Float8E5M2Type>(element))
    return {};
  Value pair = spreadBytes(word, half);
  if (isa<Float8E5M2Type>(element))
    return b.fromWords(pair, b.getF16Type());

  auto twice = [&](uint16_t bits) { return b.i32(int32_t(bits * 0x10001U)); };
  auto keep = [&](Value bits, uint16_t mask) -> Value {
    return arith::AndIOp::create(b, bits, twice(mask));
  };
  Value magnitude = keep(arith::ShRUIOp::create(b, pair, b.i32(1)), 0x3f80);
  // Only NaN's magnitude carries into the top bit of the exponent.
  Value nan = keep(b.add(magnitude, twice(0x0080)), 0x4000);
  auto type = VectorType::get(2, b.getF16Type());
  Value rebiased = arith::MulFOp::create(
      b,
      b.bitcast(b.either(b.either(magnitude, nan), keep(pair, 0x8000)), type),
      arith::ConstantOp::create(
          b, DenseElementsAttr::get(type, b.getF16FloatAttr(256))));
  return b.fromWords(b.bitcast(rebiased, b.getI32Type()), b.getF16Type());
}

void Emitter::fence(tile::MemoryScope scope) {
  LLVM::FenceOp::create(b, LLVM::AtomicOrdering::acq_rel, getScopeName(scope));
}

/// LLVM's only coherent accesses are atomic ones, which are at most this wide.
constexpr int64_t atomicBytes = 8;

static Values loadCoherently(ThreadBuilder &b, Value pointer, Type word,
                             int64_t bytes) {
  int64_t step = std::min(bytes, atomicBytes);
  Values pieces;
  for (int64_t at = 0; at < bytes; at += step) {
    auto load = LLVM::LoadOp::create(b, b.getIntegerType(8 * step),
                                     b.addBytes(pointer, at), step);
    load.setOrdering(LLVM::AtomicOrdering::monotonic);
    pieces.push_back(load);
  }
  return pieces.front().getType() == word ? pieces : b.toWords(pieces);
}

static void storeCoherently(ThreadBuilder &b, Value pointer, ValueRange words) {
  bool joins = words.size() > 1 && b.getBytes(words[0].getType()) < atomicBytes;
  int64_t at = 0;
  for (Value piece :
       joins ? b.fromWords(words, b.getI64Type()) : Values(words)) {
    int64_t bytes = b.getBytes(piece.getType());
    LLVM::StoreOp::create(b, piece, b.addBytes(pointer, at), bytes)
        .setOrdering(LLVM::AtomicOrdering::monotonic);
    at += bytes;
  }
}

Values Emitter::load(Address address, Value predicate, ValueRange other,
                     CachePolicy policy) {
  Type word = other.front().getType();
  int64_t bytes = std::ssize(other) * b.getBytes(word);
  auto perform = [&] {
    Value pointer = b.addBytes(address.base, address.offset);
    if (policy.strength == Strength::Coherent)
      return loadCoherently(b, pointer, word, bytes);
    return b.fromVector(LLVM::LoadOp::create(
        b, other.size() == 1 ? word : VectorType::get(std::ssize(other), word),
        pointer, bytes, policy.strength == Strength::Volatile));
  };
  return b.branch(predicate, perform, [&] { return Values(other); });
}

void Emitter::store(Address address, Value predicate, ValueRange words,
                    CachePolicy policy) {
  b.when(predicate, [&] {
    Value pointer = b.addBytes(address.base, address.offset);
    if (policy.strength == Strength::Weak)
      b.storeWords(pointer, words);
    else
      storeCoherently(b, pointer, words);
  });
}

Values Emitter::addWords(const Atomic &atomic, Type element, ValueRange words,
                         Value predicate) {
  Atomic packed = atomic;
  packed.value =
      b.bitcast(llvm::getSingleElement(words), VectorType::get(2, element));
  return {b.bitcast(update(packed, predicate), b.getI32Type())};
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
