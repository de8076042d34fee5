//===- Call.h - Calls to intrinsics and device libraries --------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_INTERNAL_AMDGPU_CALL_H
#define TILEWRIGHT_SIMULATOR_INTERNAL_AMDGPU_CALL_H

#include "tilewright/simulator/internal/engine/Accesses.h"
#include "tilewright/simulator/internal/engine/Floats.h"

namespace tilewright::simulator::amdgpu {

/// What is known of an operand's or a result's scalars besides their bits.
struct ScalarType {
  unsigned bits = 32;
  Format format = Format::F32;
  /// For a pointer.
  Space space = Space::Generic;
};

struct Argument {
  ScalarType type;
  /// One for each element or field.
  Values values;
  /// What the call promises of a pointer.
  unsigned alignment = 1;
};

/// A builder, with the state that a wave's intrinsics share.
class Emitter : public Floats {
public:
  using Floats::Floats;

  /// Makes `value` the result of one instruction, which is counted.
  Value record(Value value, InstructionClass kind);
  /// `keep`, for a list in which a temporary may appear more than once.
  void keepAll(Values &values);
  /// `calculate`, but flushing F32 if the function asks for that.
  Value calculateInMode(FloatOp op, Format format, Operands operands);
  /// By the number of one of LLVM's `icmp` predicates.
  Value compareIntegers(uint64_t predicate, Value a, Value b);
  /// Accesses `values` in pieces of at most 16 bytes. A load fills them.
  void accessInPieces(Access access, Values &values, bool isStore);
  /// Whether conversions to FP8 clamp, which `s_setreg` can turn on.
  Value getClampMode();
  /// The instruction that is being translated is unsupported.
  [[noreturn]] void decline(std::string_view reason = {});

  bool flushesF32 = false;

private:
  std::optional<Value> clampMode;
};

struct Call {
  Emitter &out;
  /// Without `llvm.` and the suffixes for types.
  std::string_view name;
  std::vector<Argument> arguments;
  ScalarType resultType;
  size_t resultCount = 0;

  const Argument &operator[](size_t index) const;
  Value get(size_t index) const;
  uint64_t getConstant(size_t index) const;
  Format getFormat() const { return (*this)[0].type.format; }
  Address getAddress(size_t index) const;
  /// Applies `body` to each element of the first three arguments, in which a
  /// scalar stands for all elements.
  Values each(InstructionClass kind,
              const std::function<Value(const Operands &)> &body) const;
  /// Registers for the call's results.
  Values makeResults() const;
  /// Declines unless the architecture's version is within these.
  void require(unsigned first, unsigned last = ~0U) const;
};

using Handler = Values (*)(const Call &);
using Handlers = std::unordered_map<std::string_view, Handler>;

void addFloatIntrinsics(Handlers &handlers);
void addIntegerIntrinsics(Handlers &handlers);
void addLaneIntrinsics(Handlers &handlers);
void addMemoryIntrinsics(Handlers &handlers);
void addSystemIntrinsics(Handlers &handlers);

// Families that are known by how their names begin.
Values emitBufferAccess(const Call &call);
Values emitFp8Conversion(const Call &call);
Values emitMfma(const Call &call);
Values emitReduction(const Call &call);
Values emitWmma(const Call &call);
/// Has a wave wait for all but `allowed` of its loads into LDS.
void emitLoadWait(Emitter &out, uint32_t allowed);
/// Whether `name` is printing that is done here even if the module defines it.
bool isHostService(std::string_view name);

/// Null if there is none.
Handler findHandler(std::string_view name);

} // namespace tilewright::simulator::amdgpu

#endif // TILEWRIGHT_SIMULATOR_INTERNAL_AMDGPU_CALL_H
