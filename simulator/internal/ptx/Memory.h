//===- Memory.h - What PTX's accesses share ---------------------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_INTERNAL_PTX_MEMORY_H
#define TILEWRIGHT_SIMULATOR_INTERNAL_PTX_MEMORY_H

#include "tilewright/simulator/internal/ptx/Lowering.h"

namespace tilewright::simulator::ptx {

enum class Reduction : uint8_t {
  Add,
  Min,
  Max,
  Increment,
  Decrement,
  And,
  Or,
  Xor,
  Exchange,
  CompareExchange,
};

Reduction takeReduction(Lowering &lowering);
/// Unset if the reduction does not take the type.
std::optional<Combiner> findCombiner(Reduction reduction, Type type);
Combiner makeCombiner(Lowering &lowering, Reduction reduction, Type type);

/// `policy` is the index that an operand for `.L2::cache_hint` would have.
void takeCacheHints(Lowering &lowering, unsigned policy);

} // namespace tilewright::simulator::ptx

#endif // TILEWRIGHT_SIMULATOR_INTERNAL_PTX_MEMORY_H
