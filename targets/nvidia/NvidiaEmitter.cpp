//===- NvidiaEmitter.cpp - Instructions of NVIDIA's GPUs ------------------===//

#include "tilewright/targets/nvidia/internal/NvidiaEmitter.h"
#include "tilewright/targets/nvidia/internal/Devices.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <numbers>

using namespace mlir;

namespace tilewright::gpu {

std::unique_ptr<Emitter> createNvidiaEmitter(ThreadBuilder &b) {
  return std::make_unique<NvidiaEmitter>(b);
}

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

Value NvidiaEmitter::getThreadId() {
  return NVVM::ThreadIdXOp::create(
      b, b.getI32Type(),
      LLVM::ConstantRangeAttr::get(b.getContext(), 32, 0,
                                   b.device.getThreads()));
}

template <typename X, typename Y, typename Z>
static Value readRegister(ThreadBuilder &b, unsigned axis) {
  Type i32 = b.getI32Type();
  return axis == 0   ? Value(X::create(b, i32))
         : axis == 1 ? Value(Y::create(b, i32))
                     : Z::create(b, i32);
}

Value NvidiaEmitter::getProgramId(unsigned axis) {
  return readRegister<NVVM::BlockIdXOp, NVVM::BlockIdYOp, NVVM::BlockIdZOp>(
      b, axis);
}

Value NvidiaEmitter::getNumPrograms(unsigned axis) {
  return readRegister<NVVM::GridDimXOp, NVVM::GridDimYOp, NVVM::GridDimZOp>(
      b, axis);
}

void NvidiaEmitter::barrier() {
  if (b.device.warpBits == 0)
    NVVM::SyncWarpOp::create(b, b.i32(-1));
  else
    NVVM::Barrier0Op::create(b);
}

static StringRef spell(tile::MemoryScope scope) {
  return std::array{"cta", "gpu", "sys"}[size_t(scope)];
}

void NvidiaEmitter::fence(tile::MemoryScope scope) {
  InlinePtx(b).build("fence.acq_rel." + spell(scope) + ";");
}

static Value shuffleInWarp(ThreadBuilder &b, Value word, Value lane,
                           NVVM::ShflKind kind) {
  return NVVM::ShflOp::create(b, word.getType(), b.i32(-1), word, lane,
                              b.i32(31), kind, UnitAttr());
}

Value NvidiaEmitter::shuffle(Value word, Value lane) {
  return shuffleInWarp(b, word, lane, NVVM::ShflKind::idx);
}

Value NvidiaEmitter::getWarpStart() {
  if (b.device.warpBits == 0)
    return b.i32(0);
  if (!warpStart) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointAfterValue(b.thread);
    warpStart = shuffle(b.thread, b.i32(0));
  }
  return warpStart;
}

Value NvidiaEmitter::shuffleXor(Value word, Index bits) {
  return shuffleInWarp(b, word, b.i32(bits), NVVM::ShflKind::bfly);
}

Value NvidiaEmitter::reduceInWarp(Operation *combiner, Value value) {
  StringRef kind = TypeSwitch<Operation *, StringRef>(combiner)
                       .Case([](arith::AddIOp) { return "add"; })
                       .Case([](arith::AndIOp) { return "and"; })
                       .Case([](arith::OrIOp) { return "or"; })
                       .Case([](arith::XOrIOp) { return "xor"; })
                       .Case([](arith::MaxSIOp) { return "max"; })
                       .Case([](arith::MinSIOp) { return "min"; })
                       .Case([](arith::MaxUIOp) { return "umax"; })
                       .Case([](arith::MinUIOp) { return "umin"; })
                       .Default(StringRef());
  Type type = value.getType();
  if (kind.empty() || type.getIntOrFloatBitWidth() > 32)
    return {};
  // Extending the sign keeps the unsigned order too.
  return b.resize(callIntrinsic("redux.sync." + kind, b.getI32Type(),
                                {b.resize(value, b.getI32Type()), b.i32(-1)}),
                  type);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// Such as `.v4.b32`.
static std::string getSuffix(ValueRange words) {
  return (words.size() == 1 ? "" : ".v" + std::to_string(words.size())) + ".b" +
         std::to_string(words.front().getType().getIntOrFloatBitWidth());
}

/// PTX has no registers of 8 bits.
static Values widenBytes(ThreadBuilder &b, ValueRange words) {
  if (!words.front().getType().isInteger(8))
    return words;
  return {b.createOrFold<arith::ExtUIOp>(b.getI16Type(), words.front())};
}

/// Such as `.relaxed.sys.global`. PTX promises nothing for its cache operators,
/// though `ptxas` makes these same strong accesses of them.
static StringRef spell(CachePolicy policy) {
  if (policy.strength == Strength::Weak)
    return std::array{".global", ".global.L1::evict_first",
                      ".global.L1::evict_last"}[size_t(policy.eviction)];
  return policy.strength == Strength::Coherent ? ".relaxed.sys.global"
                                               : ".volatile.global";
}

/// Whether LLVM's own load or store says all that there is to say.
static bool isPlain(Value predicate, CachePolicy policy) {
  return ThreadBuilder::isTrue(predicate) &&
         policy.strength != Strength::Coherent &&
         policy.eviction == tile::Eviction::Normal;
}

Values NvidiaEmitter::load(Address address, Value predicate, ValueRange other,
                           CachePolicy policy) {
  if (isPlain(predicate, policy))
    return Emitter::load(address, predicate, other, policy);
  InlinePtx ptx(b);
  Values initial = widenBytes(b, other);
  std::string results = b.isTrue(predicate)
                            ? ptx.addResults(ValueRange(initial).getTypes())
                            : ptx.addUpdated(initial);
  Values words = ptx.build(llvm::formatv(
      "{0}ld{1}{2} {3}, {4};", ptx.addGuard(predicate), spell(policy),
      getSuffix(other), results, ptx.add(address)));
  words.front() = b.resize(words.front(), other.front().getType());
  return words;
}

void NvidiaEmitter::store(Address address, Value predicate, ValueRange words,
                          CachePolicy policy) {
  if (isPlain(predicate, policy))
    return Emitter::store(address, predicate, words, policy);
  InlinePtx ptx(b);
  ptx.build(llvm::formatv("{0}st{1}{2} {3}, {4};", ptx.addGuard(predicate),
                          spell(policy), getSuffix(words), ptx.add(address),
                          ptx.addList(widenBytes(b, words))));
}

StringRef NvidiaEmitter::getScopeName(tile::MemoryScope scope) const {
  return std::array{"block", "device", ""}[size_t(scope)];
}

Value NvidiaEmitter::retry(
    Value state, function_ref<std::pair<Value, Value>(Value)> attempt) {
  auto before = [&](OpBuilder &nested, Location, ValueRange states) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(nested.getInsertionBlock());
    auto [again, next] = attempt(states.front());
    scf::ConditionOp::create(b, again, next);
  };
  auto after = [](OpBuilder &nested, Location loc, ValueRange states) {
    scf::YieldOp::create(nested, loc, states);
  };
  return scf::WhileOp::create(b, state.getType(), state, before, after)
      .getResult(0);
}

/// Retries until the result is written over the very value that it was made
/// from.
Value NvidiaEmitter::updateBySwapping(const Atomic &atomic, Value predicate) {
  Type type = atomic.value.getType();
  Value zero = b.zero(b.getIntegerType(type.getIntOrFloatBitWidth()));
  using enum arith::AtomicRMWKind;
  auto kind = !type.isInteger()
                  ? addf
                  : std::array{addi, andi, ori,  xori,  maxs,
                               mins, maxu, minu, assign}[size_t(atomic.kind)];
  auto attempt = [&](Value guess) {
    Atomic swap = atomic;
    swap.expected = guess;
    swap.value =
        b.bitcast(arith::getReductionOp(kind, b, b.getLoc(),
                                        b.bitcast(guess, type), atomic.value),
                  zero.getType());
    swap.isResultUsed = true;
    Value found = update(swap, predicate);
    return std::pair(b.negate(b.eq(found, guess)), found);
  };
  return b.bitcast(retry(zero, attempt), type);
}

/// Such as `add.f32`, or nothing if the GPU has no such instruction.
static std::string getOperation(const Atomic &atomic, int generation) {
  Type type = atomic.value.getType();
  std::string width = std::to_string(type.getIntOrFloatBitWidth());
  if (atomic.expected)
    return type.isInteger(8) ? "" : "cas.b" + width;
  if (type.isBF16())
    return generation >= 90 ? "add.noftz.bf16" : "";
  if (!type.isInteger())
    return (type.isF16() ? "add.noftz.f" : "add.f") + width;
  if (type.getIntOrFloatBitWidth() < 32)
    return "";
  return std::array{"add.u", "and.b", "or.b",  "xor.b", "max.s",
                    "min.s", "max.u", "min.u", "exch.b"}[size_t(atomic.kind)] +
         width;
}

Value NvidiaEmitter::update(const Atomic &atomic, Value predicate) {
  using enum tile::MemoryOrder;
  Type type = atomic.value.getType();
  std::string operation = getOperation(atomic, b.device.generation);
  if (operation.empty() &&
      (type.isBF16() ||
       (type.isInteger(16) && atomic.kind != tile::AtomicKind::Exchange)))
    return updateBySwapping(atomic, predicate);
  if (operation.empty()) {
    // LLVM makes a loop of these, which takes no order of its own.
    auto order = [&](tile::MemoryOrder half) {
      if (atomic.order == half || atomic.order == AcquireRelease)
        fence(atomic.scope);
    };
    Atomic relaxed = atomic;
    relaxed.order = Relaxed;
    order(Release);
    Value old = Emitter::update(relaxed, predicate);
    order(Acquire);
    return old;
  }

  Type bits = b.getIntegerType(type.getIntOrFloatBitWidth());
  bool needsResult = atomic.isResultUsed || atomic.expected ||
                     atomic.kind == tile::AtomicKind::Exchange ||
                     atomic.order == Acquire || atomic.order == AcquireRelease;
  InlinePtx ptx(b);
  std::string result = needsResult ? ptx.addUpdated(b.zero(bits)) + ", " : "";
  Values old = ptx.build(
      llvm::formatv("{0}{1}.global.{2}.{3}.{4} {5}{6}, {7}{8};",
                    ptx.addGuard(predicate), needsResult ? "atom" : "red",
                    spell(atomic.scope), stringifyMemoryOrder(atomic.order),
                    operation, result, ptx.add(Address{atomic.pointer}),
                    atomic.expected ? ptx.add(atomic.expected) + ", " : "",
                    ptx.add(b.bitcast(atomic.value, bits))));
  return needsResult ? b.bitcast(old.front(), type) : b.zero(type);
}

Values NvidiaEmitter::addWords(const Atomic &atomic, Type element,
                               ValueRange words, Value predicate) {
  using enum tile::MemoryOrder;
  bool needsResult = atomic.isResultUsed || atomic.order == Acquire ||
                     atomic.order == AcquireRelease;
  Values zeros(words.size(), b.i32(0));
  InlinePtx ptx(b);
  std::string result = needsResult ? ptx.addUpdated(zeros) + ", " : "";
  Values old = ptx.build(llvm::formatv(
      "{0}{1}.global.{2}.{3}.add{4}{5}.{6} {7}{8}, {9};",
      ptx.addGuard(predicate), needsResult ? "atom" : "red",
      spell(atomic.scope), stringifyMemoryOrder(atomic.order),
      element.isF32() ? "" : ".noftz",
      words.size() == 1 ? "" : ".v" + std::to_string(words.size()),
      element.isF32()   ? "f32"
      : element.isF16() ? "f16x2"
                        : "bf16x2",
      result, ptx.add(Address{atomic.pointer}), ptx.addList(words)));
  return needsResult ? old : zeros;
}

void NvidiaEmitter::copyAsync(Value target, Address source, int64_t bytes,
                              Value predicate) {
  NVVM::CpAsyncOp::create(
      b, target, b.addBytes(source.base, source.offset), bytes,
      bytes == vectorBytes ? NVVM::LoadCacheModifierKind::CG
                           : NVVM::LoadCacheModifierKind::CA,
      b.isTrue(predicate) ? Value() : b.select(predicate, b.i32(bytes), 0));
}

void NvidiaEmitter::emit(AsyncCommitOp) {
  NVVM::CpAsyncCommitGroupOp::create(b);
}

void NvidiaEmitter::emit(AsyncWaitOp op) {
  NVVM::CpAsyncWaitGroupOp::create(b, op.getPending());
  publish(op.getBuffers());
}

Values NvidiaEmitter::ldmatrix(Value row, unsigned count, bool transposes) {
  return unpackStruct(
      b, NVVM::LdMatrixOp::create(
             b, getStructType(SmallVector<Type>(count, b.getI32Type())), row,
             count, transposes ? NVVM::MMALayout::col : NVVM::MMALayout::row,
             NVVM::LdStMatrixShapeAttr::get(b.getContext(), 8, 8),
             NVVM::LdStMatrixEltType::B16));
}

void NvidiaEmitter::stmatrix(Value row, ValueRange words, bool transposes) {
  NVVM::StMatrixOp::create(
      b, row, words, transposes ? NVVM::MMALayout::col : NVVM::MMALayout::row,
      NVVM::LdStMatrixShapeAttr::get(b.getContext(), 8, 8),
      NVVM::LdStMatrixEltType::B16);
}

void NvidiaEmitter::fenceSharedProxy() {
  NVVM::FenceProxyOp::create(
      b, NVVM::ProxyKind::async_shared,
      NVVM::SharedSpaceAttr::get(b.getContext(),
                                 NVVM::SharedSpace::shared_cta));
}

void NvidiaEmitter::publish(ValueRange buffers) {
  if (llvm::any_of(buffers, [&](Value buffer) {
        return llvm::any_of(buffer.getUsers(), [&](Operation *user) {
          return isForWarpGroup(user, b.device) || isa<TmaStoreOp>(user);
        });
      }))
    fenceSharedProxy();
}

//===----------------------------------------------------------------------===//
// The rest
//===----------------------------------------------------------------------===//

Value NvidiaEmitter::callIntrinsic(const Twine &name, Type result,
                                   ValueRange arguments) {
  return LLVM::CallIntrinsicOp::create(
             b, result, b.getStringAttr("llvm.nvvm." + name), arguments)
      .getResult(0);
}

Value NvidiaEmitter::approximate(Operation *op, ValueRange operands) {
  auto call = [&](StringRef name, ValueRange arguments) {
    return callIntrinsic(name, b.getF32Type(), arguments);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::DivFOp) { return call("div.full", operands); })
      .Case([&](math::SqrtOp) { return call("sqrt.approx.f", operands); })
      .Case([&](math::RsqrtOp) { return call("rsqrt.approx.f", operands); })
      .Case([&](math::Exp2Op) { return call("ex2.approx.ftz", operands); })
      .Case([&](math::ExpOp) {
        Value log2e = arith::ConstantOp::create(
            b, b.getF32FloatAttr(std::numbers::log2e_v<float>));
        return call("ex2.approx",
                    {arith::MulFOp::create(b, operands[0], log2e)});
      })
      .Case([&](math::RoundOp) {
        Value half = math::CopySignOp::create(
            b, arith::ConstantOp::create(b, b.getF32FloatAttr(0.5)),
            operands[0]);
        return math::TruncOp::create(b, call("add.rz.f", {operands[0], half}));
      })
      .Default(Value());
}

/// Such as `e4m3x2`, or nothing if the GPU does not convert such pairs.
static StringRef spellPair(Type element, const Device &device) {
  if (device.generation < 89 || !isa<Float8E4M3FNType, Float8E5M2Type>(element))
    return {};
  return isa<Float8E5M2Type>(element) ? "e5m2x2" : "e4m3x2";
}

Values NvidiaEmitter::widenPair(Value word, unsigned half, Type element,
                                Type wanted) {
  StringRef name = spellPair(element, b.device);
  if (name.empty())
    return Emitter::widenPair(word, half, element, wanted);
  Value pair =
      callIntrinsic(name + ".to.f16x2.rn", VectorType::get(2, b.getF16Type()),
                    b.fromWords(word, b.getI16Type())[half]);
  return b.fromWords(b.bitcast(pair, b.getI32Type()), b.getF16Type());
}

Value NvidiaEmitter::narrowToWord(ValueRange wide, Type element) {
  StringRef name = spellPair(element, b.device);
  if (name.empty())
    return {};
  Values pairs;
  for (size_t at = 0; at < wide.size(); at += 2)
    pairs.push_back(callIntrinsic("ff.to." + name + ".rn", b.getI16Type(),
                                  {wide[at + 1], wide[at]}));
  return b.toWords(pairs).front();
}

Value NvidiaEmitter::toGeneric(Value pointer) {
  return LLVM::AddrSpaceCastOp::create(
      b, LLVM::LLVMPointerType::get(b.getContext()), pointer);
}

Value NvidiaEmitter::getString(StringRef text) {
  return toGeneric(
      b.getGlobal(LLVM::LLVMArrayType::get(b.getI8Type(), text.size() + 1),
                  b.getStringAttr(text.str() + '\0'), 1));
}

void NvidiaEmitter::print(StringRef format, ValueRange arguments) {
  auto type = LLVM::LLVMStructType::getLiteral(
      b.getContext(), llvm::to_vector(arguments.getTypes()));
  Value packed = LLVM::PoisonOp::create(b, type), space;
  for (auto [number, argument] : llvm::enumerate(arguments))
    packed = LLVM::InsertValueOp::create(b, packed, argument, number);
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointAfterValue(b.thread);
    space = LLVM::AllocaOp::create(
        b, LLVM::LLVMPointerType::get(b.getContext()), type, b.i32(1), 8);
  }
  LLVM::StoreOp::create(b, packed, space);
  b.call("vprintf", b.getI32Type(), {getString(format), space});
}

void NvidiaEmitter::fail(StringRef message, StringRef file, unsigned line) {
  b.call("__assertfail", {},
         {getString(message), getString(file), b.i32(line),
          getString(b.kernel.getName()), b.i64(1)});
}

} // namespace tilewright::gpu
