//===- Call.cpp - Calls to intrinsics and device libraries ----------------===//

#include "tilewright/simulator/internal/amdgpu/Call.h"

using namespace tilewright::simulator;
using namespace tilewright::simulator::amdgpu;

Value Emitter::record(Value value, InstructionClass kind) {
  if (value.kind != Value::Kind::Temporary)
    return value;
  value = keep(value);
  count(kind);
  return value;
}

void Emitter::keepAll(Values &values) {
  for (auto it = values.rbegin(); it != values.rend(); ++it) {
    if (it->kind != Value::Kind::Temporary)
      continue;
    uint32_t temporary = it->offset, kept = keep(*it).offset;
    for (Value &value : std::span(values.begin(), it.base()))
      if (value.kind == Value::Kind::Temporary && value.offset == temporary)
        value = {Value::Kind::Register, value.bits, kept};
  }
}

Value Emitter::calculateInMode(FloatOp op, Format format, Operands operands) {
  if (!flushesF32 || format != Format::F32)
    return calculate(op, format, operands);
  for (Value *operand : {&operands.a, &operands.b, &operands.c})
    *operand = flush(format, *operand);
  return flush(format, calculate(op, format, operands));
}

Value Emitter::compareIntegers(uint64_t predicate, Value a, Value b) {
  constexpr unsigned equal = 32, greater = 34, signedGreater = 38, end = 42;
  if (predicate < equal || predicate >= end)
    decline("its predicate is unknown");
  if (predicate < greater)
    return compare(predicate == equal ? Equal : Less | Greater, a, b);
  return compare(Greater + (predicate - greater) % 4, a, b,
                 Sign(predicate >= signedGreater));
}

void Emitter::accessInPieces(Access access, Values &values, bool isStore) {
  size_t step = 16 / access.elementBytes;
  for (size_t first = 0; first < values.size(); first += step) {
    std::span<const Value> piece =
        std::span(values).subspan(first, std::min(step, values.size() - first));
    if (isStore)
      emitStore(*this, access, piece);
    else
      emitLoad(*this, access, piece);
    count(classifyAccess(access.address.space));
    access.address.offset += 16;
    access.alignment = std::min(access.alignment, 16U);
  }
}

Value Emitter::getClampMode() {
  if (!clampMode)
    clampMode = makeRegister(1, /*crossesCalls=*/true);
  return *clampMode;
}

void Emitter::decline(std::string_view reason) {
  const Site &site = getCode().sites.back();
  const SourceLine &line = getCode().lines[site.line];
  fail(FaultKind::Unsupported,
       line.number ? join(line.file, ":", line.number, ": ") : "",
       "unsupported instruction '", site.instruction, "'",
       reason.empty() ? "" : ": ", reason);
}

const Argument &Call::operator[](size_t index) const {
  if (index >= arguments.size() || arguments[index].values.empty())
    out.decline("it has too few arguments");
  return arguments[index];
}

Value Call::get(size_t index) const { return (*this)[index].values.front(); }

uint64_t Call::getConstant(size_t index) const {
  if (!get(index).isConstant())
    out.decline(join("argument ", index + 1, " must be a constant"));
  return get(index).number;
}

Address Call::getAddress(size_t index) const {
  return {(*this)[index].type.space, out.place(get(index))};
}

Values Call::each(InstructionClass kind,
                  const std::function<Value(const Operands &)> &body) const {
  Values results;
  for (size_t element = 0; element < (*this)[0].values.size(); ++element) {
    std::array<Value, 3> in;
    for (size_t i = 0; i < 3 && i < arguments.size(); ++i)
      if (const Values &values = arguments[i].values; !values.empty())
        in[i] = values[element % values.size()];
    results.push_back(out.record(body({in[0], in[1], in[2]}), kind));
  }
  return results;
}

Values Call::makeResults() const {
  Values results(resultCount);
  for (Value &result : results)
    result = out.makeRegister(resultType.bits);
  return results;
}

void Call::require(unsigned first, unsigned last) const {
  const Architecture &architecture = out.getCode().architecture;
  if (architecture.version < first || architecture.version > last)
    out.decline(join(architecture.name, " does not have it"));
}

Handler amdgpu::findHandler(std::string_view name) {
  static const Handlers handlers = [] {
    Handlers all;
    for (auto add :
         {addFloatIntrinsics, addIntegerIntrinsics, addLaneIntrinsics,
          addMemoryIntrinsics, addSystemIntrinsics})
      add(all);
    return all;
  }();
  if (auto found = handlers.find(name); found != handlers.end())
    return found->second;
  static constexpr std::pair<std::string_view, Handler> families[] = {
      {"amdgcn.mfma.", emitMfma},
      {"amdgcn.wmma.", emitWmma},
      {"amdgcn.cvt.", emitFp8Conversion},
      {"amdgcn.raw.", emitBufferAccess},
      {"vector.reduce.", emitReduction}};
  for (auto [prefix, handler] : families)
    if (name.starts_with(prefix))
      return handler;
  return nullptr;
}
