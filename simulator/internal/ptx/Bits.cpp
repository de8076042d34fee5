//===- Bits.cpp - PTX's logic, shifts and bit fields ----------------------===//

#include "tilewright/simulator/internal/ptx/Lowering.h"

using namespace tilewright::simulator;
using namespace tilewright::simulator::ptx;
using Class = InstructionClass;

/// Runs `body` on the statement's type, and writes what it returns.
template <auto body>
static Class lowerBits(Lowering &l) {
  Type type = l.take("pred") ? predicate : l.takeArithmeticType();
  if (type.isFloat() || type.count > 1)
    l.decline("it takes only integers");
  l.write(body(l, type));
  return Class::Integer;
}

template <Value (Integers::*operation)(Value, Value)>
static Value applyBinary(Lowering &l, Type type) {
  return (l.*operation)(l.read(1, type), l.read(2, type));
}

template <Value (Integers::*operation)(Value)>
static Value applyUnary(Lowering &l, Type type) {
  return (l.*operation)(l.read(1, type));
}

static Value shiftLeft(Lowering &l, Type type) {
  return l.shiftLeft(l.read(1, type), l.read(2, u32));
}

static Value shiftRight(Lowering &l, Type type) {
  return l.shiftRight(l.read(1, type), l.read(2, u32), getSign(type));
}

static Value testForZero(Lowering &l, Type type) {
  return l.compare(Equal, l.read(1, type), constant(0));
}

/// A count of bits, which is limited to 32 in one of two ways.
static Value readCount(Lowering &l, unsigned index, bool clamps) {
  Value count = l.read(index, u32);
  return clamps ? l.minimum(count, constant(32), Sign::Unsigned)
                : l.bitAnd(count, constant(31));
}

static Value shiftFunnel(Lowering &l, Type) {
  bool goesRight = l.expectOneOf({"l", "r"});
  Value amount = readCount(l, 3, l.expectOneOf({"wrap", "clamp"}));
  if (!goesRight)
    amount = l.minus(constant(32), amount);
  return l.map(32, {l.read(1, u32), l.read(2, u32), amount},
               [](uint32_t low, uint32_t high, uint32_t count) {
                 return uint32_t((uint64_t(high) << 32 | low) >> (count & 63));
               });
}

static Value findTopBit(Lowering &l, Type type) {
  Value a = l.read(1, type);
  if (type.isSigned())
    a = l.bitXor(a, l.shiftRight(a, constant(type.bits), Sign::Signed));
  Value zeros = l.resize(l.countLeadingZeros(a), 32);
  return l.select(l.isNonzero(a),
                  l.take("shiftamt") ? zeros
                                     : l.minus(constant(type.bits - 1), zeros),
                  constant(~0U));
}

static Value findNthBit(Lowering &l, Type) {
  return l.map(32, {l.read(1, u32), l.read(2, u32), l.read(3, u32)},
               [](uint32_t mask, uint32_t base, int32_t offset) {
                 int64_t left = offset ? std::abs(int64_t(offset)) : 1;
                 for (uint32_t at = base; at < 32 && (offset || at == base);
                      at += offset < 0 ? -1 : 1) {
                   left -= mask >> at & 1;
                   if (left == 0)
                     return at;
                 }
                 return ~0U;
               });
}

static Value extractField(Lowering &l, Type type) {
  Value a = l.read(1, type), first = l.read(2, u32), length = l.read(3, u32);
  if (first.isConstant() && length.isConstant() && length.number &&
      first.number + length.number <= type.bits)
    return l.resize(l.extract(a, first.number, length.number), type.bits,
                    getSign(type));
  Value field = l.map(
      64, {l.resize(a, 64, getSign(type)), first, length, type.isSigned()},
      [](uint64_t x, uint32_t at, uint32_t count, Immediate isSigned) {
        at &= 255;
        count &= 255;
        uint64_t field = isSigned.value ? int64_t(x) >> std::min(at, 63U)
                         : at < 64      ? x >> at
                                        : 0;
        bool isNegative =
            isSigned.value && count && field >> std::min(count - 1, 63U) & 1;
        return isNegative ? field | ~lowBits(count) : field & lowBits(count);
      });
  return l.resize(field, type.bits);
}

/// Ones in the `length` bits from `first`.
static Value makeMask(Lowering &l, unsigned bits, Value first, Value length) {
  return l.shiftLeft(l.bitNot(l.shiftLeft(constant(~0ULL, bits), length)),
                     first);
}

static Value insertField(Lowering &l, Type type) {
  Value first = l.resize(l.read(3, u32), 8), into = l.read(2, type);
  Value mask = makeMask(l, type.bits, first, l.resize(l.read(4, u32), 8));
  Value moved = l.shiftLeft(l.read(1, type), first);
  return l.bitXor(into, l.bitAnd(l.bitXor(into, moved), mask));
}

static Value makeFieldMask(Lowering &l, Type) {
  bool clamps = l.expectOneOf({"wrap", "clamp"});
  return makeMask(l, 32, readCount(l, 1, clamps), readCount(l, 2, clamps));
}

static Value extendField(Lowering &l, Type type) {
  Value length = readCount(l, 2, l.expectOneOf({"wrap", "clamp"}));
  Value spare = l.minus(constant(32), length);
  return l.shiftRight(l.shiftLeft(l.read(1, type), spare), spare,
                      getSign(type));
}

static Value lookUpLogic(Lowering &l, Type) {
  return l.map(
      32, {l.read(1, u32), l.read(2, u32), l.read(3, u32), l.readConstant(4)},
      [](uint32_t a, uint32_t b, uint32_t c, Immediate table) {
        uint32_t result = 0;
        for (unsigned row = 0; row < 8; ++row)
          if (table.value >> row & 1)
            result |=
                (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
        return result;
      });
}

static Value permuteBytes(Lowering &l, Type) {
  // For each mode, the ordinary selectors that 3, 2, 1 and 0 stand for.
  static constexpr uint64_t modes[] = {
      0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
      0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  Value selectors = l.read(3, u32);
  if (auto mode = l.takeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}))
    selectors = l.map(32, {selectors, {}, {}, modes[*mode]},
                      [](uint32_t choice, Immediate table) {
                        return uint32_t(table.value >> (choice & 3) * 16);
                      });
  return l.mapFast(32, {l.read(1, u32), l.read(2, u32), selectors},
                   [](uint32_t a, uint32_t b, uint32_t chosen) {
                     uint32_t result = 0;
                     for (unsigned i = 0; i < 4; ++i, chosen >>= 4) {
                       uint32_t byte = (chosen & 4 ? b : a) >> (chosen & 3) * 8;
                       byte = chosen & 8 ? -(byte >> 7 & 1) : byte;
                       result |= (byte & 255) << 8 * i;
                     }
                     return result;
                   });
}

void ptx::addBitOperations(Handlers &handlers) {
  handlers.insert({
      {"and", lowerBits<applyBinary<&Integers::bitAnd>>},
      {"or", lowerBits<applyBinary<&Integers::bitOr>>},
      {"xor", lowerBits<applyBinary<&Integers::bitXor>>},
      {"not", lowerBits<applyUnary<&Integers::bitNot>>},
      {"popc", lowerBits<applyUnary<&Integers::countOnes>>},
      {"clz", lowerBits<applyUnary<&Integers::countLeadingZeros>>},
      {"brev", lowerBits<applyUnary<&Integers::reverseBits>>},
      {"cnot", lowerBits<testForZero>},
      {"shl", lowerBits<shiftLeft>},
      {"shr", lowerBits<shiftRight>},
      {"shf", lowerBits<shiftFunnel>},
      {"bfind", lowerBits<findTopBit>},
      {"fns", lowerBits<findNthBit>},
      {"bfe", lowerBits<extractField>},
      {"bfi", lowerBits<insertField>},
      {"bmsk", lowerBits<makeFieldMask>},
      {"szext", lowerBits<extendField>},
      {"lop3", lowerBits<lookUpLogic>},
      {"prmt", lowerBits<permuteBytes>},
  });
}
