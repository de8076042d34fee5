//===- Combiner.h - What atomics and reductions compute ---------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_COMBINER_H
#define TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_COMBINER_H

#include "tilewright/simulator/internal/engine/Formats.h"

namespace tilewright::simulator {

struct Combiner {
  enum class Op : uint8_t {
    Exchange,
    Add,
    Subtract,
    And,
    Nand,
    Or,
    Xor,
    MinSigned,
    MaxSigned,
    MinUnsigned,
    MaxUnsigned,
    /// These two wrap around within [0, operand].
    Increment,
    Decrement,
    FloatAdd,
    FloatSubtract,
    FloatMin,
    FloatMax,
    FloatMinOrNan,
    FloatMaxOrNan,
  };
  Op op = Op::Exchange;
  /// Of one element.
  uint8_t bytes = 4;
  Format format = Format::F32;
  bool flushesSubnormals = false;

  uint64_t combine(uint64_t old, uint64_t operand) const;
  /// Combines `size` bytes of elements into `memory`.
  void update(uint8_t *memory, const uint8_t *operands, unsigned size) const;
};

} // namespace tilewright::simulator

#endif // TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_COMBINER_H
