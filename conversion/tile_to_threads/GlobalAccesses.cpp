//===- GlobalAccesses.cpp - Loads, stores, copies and atomics -------------===//

#include "tilewright/analysis/gpu/GlobalAccess.h"
#include "tilewright/conversion/tile_to_threads/SharedAccess.h"
#include "tilewright/conversion/tile_to_threads/internal/Lowerings.h"

using namespace mlir;

namespace tilewright::gpu {

namespace {
/// Neighbouring elements that one instruction accesses.
struct Run {
  Address address;
  Value predicate;
  Indices offsets;
};

/// Cuts a thread's share of an access into runs.
class Runs {
public:
  /// Only `registers` are covered, and a run has only bits of `joinable`.
  Runs(ThreadBuilder &b, Operation *op, Index registers,
       Index joinable = ~Index{0})
      : b(b), access(*GlobalAccess::get(op)), registers(registers),
        joinable(joinable & registers) {}

  /// Calls `perform` on each. Returns the elements that it gives, if any, in
  /// the order of their offsets. Should an assumption fail, `fallback` does all
  /// the work instead, or else the runs are shorter.
  Values forEach(function_ref<Values(const Run &)> perform,
                 function_ref<Values()> fallback = nullptr);

private:
  Values cut(function_ref<Values(const Run &)> perform, bool assumes);
  Value testAssumptions();

  ThreadBuilder &b;
  GlobalAccess access;
  Index registers, joinable;
};
} // namespace

Values Runs::cut(function_ref<Values(const Run &)> perform, bool assumes) {
  Indices bits = access.getVectorBits(b.facts, joinable, assumes);
  const BitFacts &known = b.facts.get(access.pointer);
  LinearMap number = LinearMap::getPacking(getBits(registers));
  Values results;
  for (Index first : getSubsets(registers & ~unite(bits))) {
    Index steps = first & known.exact;
    if (!llvm::isInt<24>(known.sumSteps(steps)))
      steps = 0;
    Run run{{b.get(access.pointer, first & ~steps), known.sumSteps(steps)},
            b.get(access.mask, first),
            getCombinations(bits)};
    for (Index &offset : run.offsets)
      offset |= first;
    for (auto [offset, element] : llvm::zip(run.offsets, perform(run))) {
      results.resize(size_t{1} << std::popcount(registers));
      results[number(offset)] = element;
    }
  }
  return results;
}

Value Runs::testAssumptions() {
  Value holds;
  for (Value tile : {access.pointer, access.mask}) {
    if (!tile)
      continue;
    for (auto [dividend, sameSign] : b.facts.getAssuming(tile).assumptions) {
      holds = b.both(holds, b.atDefinitionOf(dividend, [&] {
        Value signs = b.get(dividend);
        for (Index offset :
             getSubsets(b.getDistribution(dividend).registers & ~sameSign))
          signs = b.either(signs, b.get(dividend, offset));
        return b.ge(signs, 0);
      }));
    }
  }
  return holds;
}

Values Runs::forEach(function_ref<Values(const Run &)> perform,
                     function_ref<Values()> fallback) {
  if (access.getVectorBits(b.facts, joinable, true) ==
      access.getVectorBits(b.facts, joinable, false))
    return cut(perform, false);
  Value holds = testAssumptions();
  if (!holds)
    return cut(perform, true);

  // Narrow elements leave in the words that they came in. Taking those apart
  // here would wait for a load that is meant to run ahead.
  Indices bits = access.getVectorBits(b.facts, joinable, true);
  bits.append(getBits(registers & ~unite(bits)));
  Indices order =
      getCombinations(LinearMap::getPacking(getBits(registers))(bits));
  Type element;
  auto toWords = [&](const Values &elements) {
    if (elements.empty())
      return elements;
    element = elements.front().getType();
    return b.toWords(llvm::map_to_vector(
        order, [&](Index number) { return elements[number]; }));
  };
  Values words = b.branch(
      LLVM::ExpectOp::create(b, holds, b.boolean(true)),
      [&] { return toWords(cut(perform, true)); },
      [&] {
        return b.inColdPath([&] {
          return fallback ? fallback() : toWords(cut(perform, false));
        });
      });
  if (!element)
    return {};
  Values elements(order.size());
  for (auto [number, value] :
       llvm::zip_equal(order, b.fromWords(words, element)))
    elements[number] = value;
  return elements;
}

/// As `toWords`, but that 64-bit elements stay whole.
static Values pack(ThreadBuilder &b, ValueRange elements) {
  // These fold, and an emitter may look for zeros.
  if (elements.front().getType().isIntOrFloat() &&
      b.getBytes(elements.front().getType()) == 8)
    return llvm::map_to_vector(elements, [&](Value element) {
      return b.bitcast(element, b.getI64Type());
    });
  Values words = b.toWords(elements);
  return words.size() > elements.size() ? b.fromWords(words, b.getI64Type())
                                        : words;
}

/// Sets the result of an access that only the first copy of each element made.
static void setForAllCopies(ThreadBuilder &b, Operation *op, Index registers,
                            ValueRange elements) {
  Parts parts;
  for (auto [offset, element] :
       llvm::zip_equal(getSubsets(registers), elements))
    parts[offset] = {element};
  if (std::optional<Traffic> traffic = Traffic::get(op, b.device))
    parts = exchange(
        b, op, *traffic, [&](Index offset) { return parts[offset]; },
        b.hasClear(traffic->from.getCopyMask()));
  for (auto &[offset, part] : parts)
    b.set(op->getResults(), offset, part);
}

static void lower(ThreadBuilder &b, tile::LoadOp op) {
  Type element = b.getElementType(op);
  Index registers = b.getOwnRegisters(op);
  Value isFirst;
  if (std::optional<Traffic> traffic = Traffic::get(op, b.device))
    isFirst = b.hasClear(traffic->from.getCopyMask());
  Strength strength = op.getIsVolatile()   ? Strength::Volatile
                      : op.getIsCoherent() ? Strength::Coherent
                                           : Strength::Weak;
  Values elements = Runs(b, op, registers).forEach([&](const Run &run) {
    Value predicate = b.both(run.predicate, isFirst);
    int64_t bytes = b.getBytes(element);
    Values other(run.offsets.size(), b.zero(b.getIntegerType(8 * bytes)));
    if (predicate && op.getOther())
      other = b.getEach(op.getOther(), run.offsets);
    Values words = b.emitter->load(run.address, predicate, pack(b, other),
                                   {strength, tile::getEviction(op)});
    return b.fromWords(bytes == 8 ? b.toWords(words) : words, element);
  });
  setForAllCopies(b, op, registers, elements);
}

static void lower(ThreadBuilder &b, tile::StoreOp op) {
  Value isFirst = b.isFirstCopy(op.getPointer());
  Strength strength = op.getIsCoherent() ? Strength::Coherent : Strength::Weak;
  Runs(b, op, b.getDistribution(op.getPointer()).registers)
      .forEach([&](const Run &run) {
        b.emitter->store(run.address, b.both(run.predicate, isFirst),
                         pack(b, b.getEach(op.getValue(), run.offsets)),
                         {strength, tile::getEviction(op)});
        return Values();
      });
}

/// Copies a thread's elements one by one. Unrolled, this rare path would decide
/// the registers of a whole kernel.
static void copyInLoop(ThreadBuilder &b, AsyncCopyOp op) {
  BufferType type = op.getBuffer().getType();
  LinearMap registers{getBits(b.getDistribution(op.getPointer()).registers)};
  Value zero = b.zero(b.getIntegerType(8 * type.getElementBytes()));
  auto step = [&](Value number, Values carried) {
    Value index = b.getIndex(op.getPointer(), 0);
    index = b.add(index, b.map(registers, number));
    Value pointer = computeAtIndex(b, op.getPointer(), index);
    Values words = b.emitter->load(
        {pointer}, computeAtIndex(b, op.getMask(), index), zero, {});
    Value offset = b.mul(b.map(type.getLayout().getPlacement(), index),
                         type.getElementBytes());
    b.storeWords(b.addBytes(b.getSlot(op.getBuffer(), op.getSlot()), offset),
                 words);
    return carried;
  };
  b.rolledLoop(1 << registers.bases.size(), zero, step);
}

static void lower(ThreadBuilder &b, AsyncCopyOp op) {
  Distribution layout = b.getDistribution(op.getPointer());
  BufferType type = op.getBuffer().getType();
  Indices stored =
      getSharedVectorBits(type.getLayout().getPlacement(), layout.registers,
                          type.getElementBytes());
  Indices loaded = GlobalAccess::get(op)->getVectorBits(b.facts);
  stored.erase(
      std::mismatch(stored.begin(), stored.end(), loaded.begin(), loaded.end())
          .first,
      stored.end());
  std::optional<SharedAccess> target;
  auto copy = [&](const Run &run) {
    // Addresses belong to the branch that the run is in.
    if (run.offsets.front() == 0)
      target.emplace(b, op.getBuffer(), op.getSlot(), layout);
    Value address = target->getAddress(run.offsets.front());
    int64_t bytes = type.getElementBytes() * std::ssize(run.offsets);
    if (bytes >= bankBytes)
      return b.emitter->copyAsync(address, run.address, bytes, run.predicate),
             Values();
    auto zeros = llvm::map_to_vector(b.getWordTypes(bytes),
                                     [&](Type word) { return b.zero(word); });
    b.storeWords(address,
                 b.emitter->load(run.address, run.predicate, zeros, {}));
    return Values();
  };
  auto inLoop = [&] { return copyInLoop(b, op), Values(); };
  bool canLoop =
      isFunctionOfIndex(op.getPointer()) && isFunctionOfIndex(op.getMask());
  b.when(b.hasClear(layout.getCopyMask()), [&] {
    if (op.getIsSlow() && canLoop)
      b.inColdPath(inLoop);
    else
      Runs(b, op, layout.registers, unite(stored))
          .forEach(copy, canLoop ? function_ref<Values()>(inLoop) : nullptr);
  });
}

/// Performs `update` on each element that the thread owns, or adds whole runs.
template <typename OpT>
static void lowerAtomic(ThreadBuilder &b, OpT op,
                        function_ref<Value(Atomic, Value, Index)> update) {
  using enum tile::MemoryOrder;
  Index registers = b.getDistribution(op.getPointer()).registers;
  // An ordered instruction is a fence of its own, so several share two.
  bool sharesFences =
      registers !=
      unite(GlobalAccess::get(op)->getVectorBits(b.facts, registers));
  auto order = [&](tile::MemoryOrder half) {
    if (sharesFences &&
        llvm::is_contained({half, AcquireRelease}, op.getOrder()))
      b.emitter->fence(op.getScope());
  };
  Type element = b.getElementType(op);
  order(Release);
  Values elements = Runs(b, op, registers).forEach([&](const Run &run) {
    Values values = b.getEach(op.getValue(), run.offsets);
    Atomic atomic{
        tile::AtomicKind::Add, sharesFences ? Relaxed : op.getOrder(),
        op.getScope(),         b.addBytes(run.address.base, run.address.offset),
        values.front(),        {},
        !op->use_empty()};
    Value predicate = b.both(run.predicate, b.isFirstCopy(op.getPointer()));
    if (values.size() > 1)
      return b.fromWords(
          b.emitter->addWords(atomic, element, b.toWords(values), predicate),
          element);
    return Values{
        b.bitcast(update(atomic, predicate, run.offsets.front()), element)};
  });
  order(Acquire);
  setForAllCopies(b, op, registers, elements);
}

static Value toInteger(ThreadBuilder &b, Value value) {
  return b.bitcast(value,
                   b.getIntegerType(value.getType().getIntOrFloatBitWidth()));
}

static void lower(ThreadBuilder &b, tile::AtomicRMWOp op) {
  using enum tile::AtomicKind;
  lowerAtomic(b, op, [&](Atomic atomic, Value predicate, Index) {
    atomic.kind = op.getKind();
    if (atomic.value.getType().isInteger() || atomic.kind == Add)
      return b.emitter->update(atomic, predicate);
    atomic.value = toInteger(b, atomic.value);
    if (atomic.kind == Exchange)
      return b.emitter->update(atomic, predicate);
    // Positive floats order as signed integers, and negative ones in reverse as
    // unsigned integers.
    Value isPositive = b.ge(atomic.value, 0);
    Value old = b.emitter->update(atomic, b.both(predicate, isPositive));
    atomic.kind = atomic.kind == Max ? UMin : UMax;
    return b.either(old, b.emitter->update(
                             atomic, b.both(predicate, b.negate(isPositive))));
  });
}

static void lower(ThreadBuilder &b, tile::AtomicCASOp op) {
  lowerAtomic(b, op, [&](Atomic atomic, Value predicate, Index offset) {
    atomic.kind = tile::AtomicKind::Exchange;
    atomic.value = toInteger(b, atomic.value);
    atomic.expected = toInteger(b, b.get(op.getExpected(), offset));
    return b.emitter->update(atomic, predicate);
  });
}

void attachGlobalAccessLowerings(MLIRContext &context) {
  attachLowering<tile::LoadOp, lower>(context);
  attachLowering<tile::StoreOp, lower>(context);
  attachLowering<AsyncCopyOp, lower>(context);
  attachLowering<tile::AtomicRMWOp, lower>(context);
  attachLowering<tile::AtomicCASOp, lower>(context);
}

} // namespace tilewright::gpu
