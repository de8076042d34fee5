//===- Operands.cpp - Reads and writes PTX's operands ---------------------===//

#include "tilewright/simulator/internal/ptx/Lowering.h"

using namespace tilewright::simulator;
using namespace tilewright::simulator::ptx;
using Kind = Operand::Kind;

const Operand &Lowering::getOperand(unsigned index) {
  if (index >= countOperands())
    reject("expected at least ", index + 1, " operands, but found ",
           countOperands());
  operandsUsed = std::max<size_t>(operandsUsed, index + 1);
  return statement->operands[index];
}

std::span<const Operand> Lowering::getElements(unsigned index, size_t count) {
  const Operand &operand = getOperand(index);
  std::span<const Operand> elements = {&operand, 1};
  if (operand.kind == Kind::Vector)
    elements = operand.items;
  if (elements.size() != count)
    reject("expected ", count, " elements in operand ", index + 1,
           ", but found ", elements.size());
  return elements;
}

Value Lowering::getRegister(uint32_t index, unsigned part) {
  std::optional<Value> &value = registers[index][part];
  if (!value)
    value = makeRegister(std::min<unsigned>(routine->registers[index], 64));
  return *value;
}

static Value convertLiteral(const Operand &literal, Type type) {
  if (type.kind == Type::Kind::Predicate)
    return constant(literal.bits != 0, 1);
  Format format = literal.kind == Kind::Single ? Format::F32 : Format::F64;
  Format wanted = type.isFloat()    ? type.format
                  : type.bits == 32 ? Format::F32
                                    : format;
  if (literal.kind == Kind::Integer || wanted == format)
    return constant(literal.bits, type.bits);
  return constant(Encoding{wanted}.encode(decodeFloat(format, literal.bits)),
                  type.bits);
}

Value Lowering::read(const Operand &operand, Type type) {
  if (type.bits > 64)
    decline("it does not take this type");
  Value value;
  switch (operand.kind) {
  case Kind::Integer:
  case Kind::Single:
  case Kind::Double:
    return convertLiteral(operand, type);
  case Kind::Register:
    value = getRegister(operand.index);
    if (operand.isNegated)
      value = bitNot(value);
    break;
  case Kind::Variable:
    value = getOffset(operand.index);
    break;
  case Kind::Name:
    if (auto special = readSpecialRegister(*this, operand.name))
      value = *special;
    else
      value = constant(getFunctionAddress(operand.name), 64);
    break;
  case Kind::Vector:
    if (operand.items.size() == 1)
      return read(operand.items.front(), type);
    [[fallthrough]];
  default:
    reject("expected a register or a number");
  }
  value = resize(value, type.bits);
  return operand.bits ? plus(value, constant(operand.bits, type.bits)) : value;
}

uint64_t Lowering::readConstant(unsigned index) {
  const Operand &operand = getOperand(index);
  if (operand.kind != Kind::Integer)
    reject("operand ", index + 1, " must be an integer constant");
  return operand.bits;
}

Values Lowering::readParts(const Operand &operand, Type type) {
  if (type.bits <= 64)
    return {read(operand, type)};
  if (operand.kind != Kind::Register ||
      routine->registers[operand.index] != 128)
    reject("expected a register of 128 bits");
  return {getRegister(operand.index, 0), getRegister(operand.index, 1)};
}

void Lowering::write(const Operand &operand, Value value, Sign sign) {
  if (operand.kind == Kind::Sink)
    return;
  if (operand.kind == Kind::Vector && operand.items.size() == 1)
    return write(operand.items.front(), value, sign);
  if (operand.kind == Kind::Name)
    reject("'", operand.name, "' is not declared");
  if (operand.kind != Kind::Register || operand.isNegated || operand.bits)
    reject("a result must be a register");
  Value target = getRegister(operand.index);
  assign(target, resize(value, target.bits, sign));
}

void Lowering::writeParts(const Operand &operand,
                          std::span<const Value> parts) {
  if (parts.size() == 1)
    return write(operand, parts.front());
  Values targets = readParts(operand, {Type::Kind::Bits, 128});
  for (unsigned i = 0; i < 2; ++i)
    assign(targets[i], parts[i]);
}

Value Lowering::getTarget(const Operand &operand, Type type) {
  if (operand.kind == Kind::Register) {
    Value target = getRegister(operand.index);
    if (target.bits == type.bits ||
        (target.bits > type.bits && !type.isSigned()))
      return target;
  }
  lateWrites.push_back({&operand, makeTemporary(type.bits), getSign(type)});
  return lateWrites.back().value;
}

Values Lowering::getTargets(std::span<const Operand> operands, Type type) {
  if (type.bits > 64)
    return readParts(operands.front(), type);
  Values targets;
  targets.reserve(operands.size());
  for (const Operand &operand : operands)
    targets.push_back(getTarget(operand, type));
  return targets;
}

Address Lowering::readAddress(const Operand &operand, Space space) {
  if (operand.kind != Kind::Address || operand.items.empty())
    reject("expected an address in brackets");
  const Operand &base = operand.items.front();
  // A device function's parameters are in its frame.
  if (space == Space::Parameter && !routine->isKernel &&
      statement->opcode.find("param::entry") == std::string_view::npos)
    space = Space::Local;
  if (base.kind == Kind::Register)
    return {space, place(getRegister(base.index)), int64_t(base.bits)};
  if (base.kind != Kind::Variable)
    return {space, place(read(base, u64))};
  Space own = module.variables[base.index].space;
  return {own == Space::Static ? Space::Global : own,
          place(getOffset(base.index)), int64_t(base.bits)};
}

Value Lowering::mapElements(
    Type type, unsigned count,
    const std::function<Value(const Operands &)> &body) {
  std::array<Value, 3> wholes;
  for (unsigned i = 0; i < count; ++i)
    wholes[i] = read(i + 1, type);
  if (type.count == 1)
    return body({wholes[0], wholes[1], wholes[2]});
  unsigned bits = type.bits / type.count;
  Values results;
  for (unsigned first = 0; first < type.bits; first += bits) {
    std::array<Value, 3> parts;
    for (unsigned i = 0; i < count; ++i)
      parts[i] = extract(wholes[i], first, bits);
    results.push_back(body({parts[0], parts[1], parts[2]}));
  }
  return concatenate(results);
}
