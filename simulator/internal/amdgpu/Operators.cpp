//===- Operators.cpp - The IR's arithmetic, casts and vectors -------------===//

#include "tilewright/simulator/internal/amdgpu/Translator.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/Operator.h"

#include <cmath>

using namespace tilewright::simulator;
using namespace tilewright::simulator::amdgpu;
using Class = InstructionClass;
using Op = llvm::Instruction;

static Value calculateBinary(Emitter &out, unsigned opcode, Format format,
                             Value a, Value b) {
  switch (opcode) {
  case Op::Add:
    return out.plus(a, b);
  case Op::Sub:
    return out.minus(a, b);
  case Op::Mul:
    return out.times(a, b);
  case Op::UDiv:
  case Op::SDiv:
    return out.divide(a, b, Sign(opcode == Op::SDiv));
  case Op::URem:
  case Op::SRem:
    return out.remainder(a, b, Sign(opcode == Op::SRem));
  case Op::Shl:
    return out.shiftLeft(a, b);
  case Op::LShr:
  case Op::AShr:
    return out.shiftRight(a, b, Sign(opcode == Op::AShr));
  case Op::And:
    return out.bitAnd(a, b);
  case Op::Or:
    return out.bitOr(a, b);
  case Op::Xor:
    return out.bitXor(a, b);
  case Op::FAdd:
    return out.calculateInMode(FloatOp::Add, format, {a, b});
  case Op::FSub:
    return out.calculateInMode(FloatOp::Subtract, format, {a, b});
  case Op::FMul:
    return out.calculateInMode(FloatOp::Multiply, format, {a, b});
  case Op::FDiv:
    return out.calculateInMode(FloatOp::Divide, format, {a, b});
  default:
    return out.evaluate(std::fmod, format, a, b);
  }
}

Values Translator::resizeWide(Values parts, unsigned bits, Sign sign) {
  parts.back() = resize(parts.back(), 64, sign);
  parts.resize((bits + 63) / 64, shiftRight(parts.back(), constant(64), sign));
  parts.back() = resize(parts.back(), (bits - 1) % 64 + 1);
  return parts;
}

/// For integers of more than 64 bits: what packing and high products need.
Values Translator::translateWide(unsigned opcode, Values a, const Values &b) {
  unsigned bits = 64 * (a.size() - 1) + a.back().bits;
  if (Op::isShift(opcode) && b.front().isConstant()) {
    unsigned amount = b.front().number % bits;
    if (opcode == Op::Shl) {
      a.insert(a.begin(), amount / 64, constant(0, 64));
      if (amount % 64)
        a.insert(a.begin(), constant(0, amount % 64));
    } else {
      a.erase(a.begin(), a.begin() + amount / 64);
      a[0] = extract(a[0], amount % 64, a[0].bits - amount % 64);
    }
    return resizeWide(regroup(a, 64), bits, Sign(opcode == Op::AShr));
  }
  if (a.size() != 2 ||
      (opcode != Op::Add && opcode != Op::Sub && opcode != Op::Mul))
    decline(join("its integers have ", bits, " bits"));
  Value low = calculateBinary(*this, opcode, {}, a[0], b[0]);
  if (opcode == Op::Mul)
    return {low,
            plus(plus(times(a[1], resize(b[0], a[1].bits)),
                      times(b[1], resize(a[0], a[1].bits))),
                 resize(timesHigh(a[0], b[0], Sign::Unsigned), a[1].bits))};
  Value carry = compare(opcode == Op::Add ? Less : Greater, low, a[0]);
  return {low, calculateBinary(*this, opcode, {}, a[1], plus(b[1], carry))};
}

Values Translator::translateBinary(const llvm::Operator &op) {
  unsigned opcode = op.getOpcode();
  ScalarType type = describe(op.getType());
  Values a = get(op.getOperand(0)), b = get(op.getOperand(1));
  Class kind = opcode == Op::FDiv || opcode == Op::FRem ? Class::Transcendental
               : op.getType()->isFPOrFPVectorTy()       ? Class::Float
                                                        : Class::Integer;
  if (type.bits > 64 && !Op::isBitwiseLogicOp(opcode)) {
    if (op.getType()->isVectorTy())
      decline(join("its integers have ", type.bits, " bits"));
    return translateWide(opcode, std::move(a), b);
  }
  for (size_t i = 0; i < a.size(); ++i)
    a[i] =
        record(calculateBinary(*this, opcode, type.format, a[i], b[i]), kind);
  return a;
}

Value Translator::castScalar(unsigned opcode, Value a, ScalarType from,
                             ScalarType to) {
  switch (opcode) {
  case Op::FPTrunc:
  case Op::FPExt:
    return convert(a, from.format, {to.format});
  case Op::FPToUI:
  case Op::FPToSI:
    // The hardware saturates at 32 bits or 64, and cuts that down.
    return resize(toInteger(a, from.format, to.bits > 32 ? 64 : 32,
                            Sign(opcode == Op::FPToSI), Rounding::Zero),
                  to.bits);
  case Op::UIToFP:
  case Op::SIToFP:
    return fromInteger(a, Sign(opcode == Op::SIToFP), {to.format});
  case Op::AddrSpaceCast:
    // In LDS and scratch, null is all ones.
    if (from.bits < to.bits)
      return select(compare(Equal, a, constant(~0U)), constant(0, 64),
                    bitOr(constant(getWindow(from.space), 64), a));
    if (from.bits > to.bits)
      return select(isNonzero(a), resize(a, 32), constant(~0U));
    return a;
  default:
    return resize(a, to.bits, Sign(opcode == Op::SExt));
  }
}

Values Translator::translateCast(const llvm::Operator &op) {
  unsigned opcode = op.getOpcode();
  ScalarType from = describe(op.getOperand(0)->getType());
  ScalarType to = describe(op.getType());
  Values scalars = get(op.getOperand(0));
  bool isWide = from.bits > 64 || to.bits > 64;
  if (opcode == Op::BitCast &&
      (to.bits <= 64 || to.bits % 64 == 0 || !op.getType()->isVectorTy()))
    return regroup(scalars, std::min(to.bits, 64U));
  if (isWide) {
    if (op.getType()->isVectorTy() || op.getType()->isFloatingPointTy() ||
        op.getOperand(0)->getType()->isFloatingPointTy() ||
        opcode == Op::AddrSpaceCast)
      decline("its values have more than 64 bits");
    return resizeWide(std::move(scalars), to.bits, Sign(opcode == Op::SExt));
  }
  bool isInteger = opcode < Op::FPToUI || opcode > Op::FPExt;
  for (Value &scalar : scalars) {
    scalar = castScalar(opcode, scalar, from, to);
    // Dropping bits, or adding zeros, takes no instruction.
    scalar =
        isInteger && opcode != Op::SExt
            ? keep(scalar)
            : record(scalar, isInteger ? Class::Integer : Class::Conversion);
  }
  return scalars;
}

Values Translator::translateComparison(const llvm::CmpInst &comparison) {
  ScalarType type = describe(comparison.getOperand(0)->getType());
  Values a = get(comparison.getOperand(0)), b = get(comparison.getOperand(1));
  llvm::CmpInst::Predicate predicate = comparison.getPredicate();
  if (type.bits > 64) {
    if (comparison.getType()->isVectorTy())
      decline(join("its integers have ", type.bits, " bits"));
    // The highest part that differs decides.
    Value result;
    for (size_t i = 0; i < a.size(); ++i) {
      Value own = compareIntegers(
          i + 1 < a.size() ? llvm::ICmpInst::getUnsignedPredicate(predicate)
                           : predicate,
          a[i], b[i]);
      result = i ? select(compare(Equal, a[i], b[i]), result, own) : own;
    }
    return {record(result, Class::Integer)};
  }
  for (size_t i = 0; i < a.size(); ++i)
    a[i] = comparison.isFPPredicate()
               ? record(compareFloats(predicate, type.format, a[i], b[i]),
                        Class::Float)
               : record(compareIntegers(predicate, a[i], b[i]), Class::Integer);
  return a;
}

Values Translator::translateAddress(const llvm::Operator &op) {
  const auto &gep = llvm::cast<llvm::GEPOperator>(op);
  unsigned bits = describe(op.getType()).bits;
  if (bits > 64 || gep.getSourceElementType()->isScalableTy())
    decline("it does not take this type");
  Values addresses = get(gep.getPointerOperand());
  addresses.resize(listScalars(op.getType()).size(), addresses.front());
  for (size_t i = 0; i < addresses.size(); ++i) {
    uint64_t fixed = 0;
    for (auto step = gep_type_begin(gep); step != gep_type_end(gep); ++step) {
      if (describe(step.getOperand()->getType()).bits > 64)
        decline("an index has more than 64 bits");
      Values indices = get(step.getOperand());
      Value index = resize(indices[i % indices.size()], bits, Sign::Signed);
      if (llvm::StructType *structure = step.getStructTypeOrNull()) {
        fixed +=
            layout.getStructLayout(structure)->getElementOffset(index.number);
        continue;
      }
      uint64_t stride = step.getSequentialElementStride(layout);
      if (index.isConstant())
        fixed += index.number * stride;
      else if (stride == 1)
        addresses[i] = plus(addresses[i], index);
      else
        addresses[i] =
            record(plus(addresses[i], times(index, constant(stride, bits))),
                   Class::Integer);
    }
    // An access has a constant offset for nothing.
    addresses[i] = fixed ? keep(plus(addresses[i], constant(fixed, bits)))
                         : record(addresses[i], Class::Integer);
  }
  return addresses;
}

Values Translator::translateElementAccess(const llvm::Operator &op) {
  if (describe(op.getOperand(0)->getType()).bits > 64)
    decline("its elements have more than 64 bits");
  Values elements = get(op.getOperand(0));
  if (const auto *shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&op)) {
    llvm::append_range(elements, get(op.getOperand(1)));
    Values chosen;
    for (int index : shuffle->getShuffleMask())
      chosen.push_back(index < 0 ? constant(0, elements[0].bits)
                                 : elements[index]);
    return chosen;
  }
  bool inserts = op.getOpcode() == Op::InsertElement;
  if (op.getOpcode() == Op::ShuffleVector)
    decline("it is a constant expression");
  Value index = resize(getOne(op.getOperand(1 + inserts)), 32);
  Value result = inserts ? getOne(op.getOperand(1)) : elements.front();
  for (size_t i = 0; i < elements.size(); ++i) {
    Value isChosen = index.isConstant() ? constant(index.number == i)
                                        : compare(Equal, index, constant(i));
    if (inserts)
      elements[i] = record(select(isChosen, result, elements[i]), Class::Move);
    else
      result = record(select(isChosen, elements[i], result), Class::Move);
  }
  return inserts ? elements : Values{result};
}

Values Translator::translateFieldAccess(const llvm::Instruction &instruction) {
  const auto *insertion = llvm::dyn_cast<llvm::InsertValueInst>(&instruction);
  Values whole = get(instruction.getOperand(0));
  llvm::Type *type = instruction.getOperand(0)->getType();
  auto field = whole.begin();
  for (unsigned index :
       insertion
           ? insertion->getIndices()
           : llvm::cast<llvm::ExtractValueInst>(instruction).getIndices()) {
    for (unsigned i = 0; i < index; ++i)
      field +=
          listScalars(llvm::ExtractValueInst::getIndexedType(type, i)).size();
    type = llvm::ExtractValueInst::getIndexedType(type, index);
  }
  if (!insertion)
    return {field, field + listScalars(type).size()};
  llvm::copy(get(instruction.getOperand(1)), field);
  return whole;
}

Values Translator::translateOperator(const llvm::Operator &op) {
  unsigned opcode = op.getOpcode();
  if (Op::isBinaryOp(opcode))
    return translateBinary(op);
  if (Op::isCast(opcode))
    return translateCast(op);
  Values scalars;
  switch (opcode) {
  case Op::FNeg:
    for (Value scalar : get(op.getOperand(0)))
      scalars.push_back(record(flipSign(scalar), Class::Float));
    return scalars;
  case Op::Select: {
    Values conditions = get(op.getOperand(0)), others = get(op.getOperand(2));
    scalars = get(op.getOperand(1));
    for (size_t i = 0; i < scalars.size(); ++i)
      scalars[i] = record(
          select(conditions[i * conditions.size() / scalars.size()], scalars[i],
                 others[i]),
          op.getType()->isFPOrFPVectorTy() ? Class::Float : Class::Integer);
    return scalars;
  }
  case Op::Freeze:
    return get(op.getOperand(0));
  case Op::ICmp:
  case Op::FCmp:
    return translateComparison(llvm::cast<llvm::CmpInst>(op));
  case Op::GetElementPtr:
    return translateAddress(op);
  case Op::ExtractElement:
  case Op::InsertElement:
  case Op::ShuffleVector:
    return translateElementAccess(op);
  case Op::ExtractValue:
  case Op::InsertValue:
    return translateFieldAccess(llvm::cast<llvm::Instruction>(op));
  case Op::Call:
    return translateCall(llvm::cast<llvm::CallInst>(op));
  default:
    return translateAccess(llvm::cast<llvm::Instruction>(op));
  }
}
