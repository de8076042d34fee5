//===- MemoryOperators.cpp - The IR's loads, stores and atomics -----------===//

#include "tilewright/simulator/internal/amdgpu/Translator.h"

using namespace tilewright::simulator;
using namespace tilewright::simulator::amdgpu;
using llvm::AtomicOrdering;
using llvm::dyn_cast;

Access Translator::describeAccess(const llvm::Value *pointer,
                                  llvm::Align alignment,
                                  AtomicOrdering ordering, bool isVolatile) {
  ScalarType type = describe(pointer->getType());
  if (type.bits > 64)
    decline("its address is a buffer resource");
  bool acquires = llvm::isAcquireOrStronger(ordering);
  Order order = llvm::isReleaseOrStronger(ordering)
                    ? (acquires ? Order::AcquireRelease : Order::Release)
                : acquires ? Order::Acquire
                : isVolatile || ordering != AtomicOrdering::NotAtomic
                    ? Order::Relaxed
                    : Order::Weak;
  return {{type.space, place(getOne(pointer))},
          4,
          unsigned(std::min<uint64_t>(alignment.value(), 1 << 16)),
          order};
}

void Translator::transfer(Access access, llvm::Type *type, Values &scalars,
                          bool isStore) {
  std::vector<uint8_t> sizes = listScalars(type);
  if (sizes.empty())
    return;
  if (type->isAggregateType()) {
    auto *structure = dyn_cast<llvm::StructType>(type);
    for (unsigned i = 0;
         llvm::Type *part = llvm::ExtractValueInst::getIndexedType(type, i);
         ++i) {
      uint64_t offset =
          structure ? layout.getStructLayout(structure)->getElementOffset(i)
                    : i * layout.getTypeAllocSize(part);
      Access inner = access;
      inner.address.offset += offset;
      inner.alignment = 1 << std::countr_zero(access.alignment | offset);
      transfer(inner, part, scalars, isStore);
    }
    return;
  }

  // Elements that are not of 1, 2, 4 or 8 bytes go in units that are.
  unsigned total = 0, bits = sizes.front();
  for (unsigned size : sizes)
    total += size;
  unsigned bytes = (total + 7) / 8;
  unsigned unit = std::has_single_bit(bits) && bits >= 8 && total % bits == 0
                      ? bits / 8
                      : 1 << std::countr_zero(bytes | 8);
  access.elementBytes = unit;
  Values units(bytes / unit);
  if (isStore) {
    units = regroup(std::span(scalars).first(sizes.size()), unit * 8);
    scalars.erase(scalars.begin(), scalars.begin() + sizes.size());
  } else {
    std::ranges::generate(units, [&] { return makeRegister(unit * 8); });
  }
  accessInPieces(access, units, isStore);
  if (isStore)
    return;
  units = regroup(units, bits);
  for (size_t i = 0; i < sizes.size(); ++i)
    scalars.push_back(resize(units[i], sizes[i]));
}

static std::optional<Combiner::Op>
findCombination(llvm::AtomicRMWInst::BinOp op) {
  using From = llvm::AtomicRMWInst;
  using To = Combiner::Op;
  for (auto [from, to] : {std::pair(From::Xchg, To::Exchange),
                          {From::Add, To::Add},
                          {From::Sub, To::Subtract},
                          {From::And, To::And},
                          {From::Nand, To::Nand},
                          {From::Or, To::Or},
                          {From::Xor, To::Xor},
                          {From::Min, To::MinSigned},
                          {From::Max, To::MaxSigned},
                          {From::UMin, To::MinUnsigned},
                          {From::UMax, To::MaxUnsigned},
                          {From::UIncWrap, To::Increment},
                          {From::UDecWrap, To::Decrement},
                          {From::FAdd, To::FloatAdd},
                          {From::FSub, To::FloatSubtract},
                          {From::FMin, To::FloatMin},
                          {From::FMax, To::FloatMax},
                          {From::FMinimum, To::FloatMinOrNan},
                          {From::FMaximum, To::FloatMaxOrNan}})
    if (from == op)
      return to;
  return std::nullopt;
}

Values Translator::translateUpdate(const llvm::AtomicRMWInst &update) {
  ScalarType type = describe(update.getType());
  std::optional<Combiner::Op> op = findCombination(update.getOperation());
  if (!op || type.bits > 64)
    decline(join("its operation is ",
                 llvm::AtomicRMWInst::getOperationName(update.getOperation())));
  Access access = describeAccess(update.getPointerOperand(), update.getAlign(),
                                 update.getOrdering(), /*isVolatile=*/true);
  access.elementBytes = type.bits / 8;
  Values results = makeRegisters(update.getType());
  emitAtomic(*this, access, {*op, uint8_t(type.bits / 8), type.format}, results,
             get(update.getValOperand()));
  count(classifyAccess(access.address.space));
  return results;
}

Values
Translator::translateCompareExchange(const llvm::AtomicCmpXchgInst &exchange) {
  Access access =
      describeAccess(exchange.getPointerOperand(), exchange.getAlign(),
                     exchange.getMergedOrdering(), /*isVolatile=*/true);
  Values expected = get(exchange.getCompareOperand());
  Values results = makeRegisters(exchange.getCompareOperand()->getType());
  access.elementBytes = expected.front().bits / 8;
  emitAtomic(*this, access,
             {Combiner::Op::Exchange, uint8_t(access.elementBytes)}, results,
             get(exchange.getNewValOperand()), expected);
  count(classifyAccess(access.address.space));
  Value succeeded = constant(1, 1);
  for (size_t i = 0; i < expected.size(); ++i)
    succeeded = bitAnd(succeeded, compare(Equal, results[i], expected[i]));
  results.push_back(succeeded);
  return results;
}

Values Translator::translateAccess(const llvm::Instruction &instruction) {
  Values scalars;
  if (const auto *load = dyn_cast<llvm::LoadInst>(&instruction)) {
    transfer(describeAccess(load->getPointerOperand(), load->getAlign(),
                            load->getOrdering(), load->isVolatile()),
             load->getType(), scalars, /*isStore=*/false);
  } else if (const auto *store = dyn_cast<llvm::StoreInst>(&instruction)) {
    scalars = get(store->getValueOperand());
    transfer(describeAccess(store->getPointerOperand(), store->getAlign(),
                            store->getOrdering(), store->isVolatile()),
             store->getValueOperand()->getType(), scalars, /*isStore=*/true);
  } else if (const auto *update = dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    return translateUpdate(*update);
  } else if (const auto *swap =
                 dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
    return translateCompareExchange(*swap);
  } else if (const auto *fence = dyn_cast<llvm::FenceInst>(&instruction)) {
    if (llvm::isReleaseOrStronger(fence->getOrdering()))
      emitLoadWait(*this, 0);
    emitFence(*this);
  } else {
    decline();
  }
  return scalars;
}
