//===- TensorMapFields.h - The 128 bytes of a tensor map --------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_INTERNAL_PTX_TENSORMAPFIELDS_H
#define TILEWRIGHT_SIMULATOR_INTERNAL_PTX_TENSORMAPFIELDS_H

#include "tilewright/simulator/internal/ptx/Syntax.h"

namespace tilewright::simulator::ptx {

/// All zeros is a valid start for `tensormap.replace`, which fills the fields
/// with PTX's numbers for them.
struct TensorMapFields {
  uint64_t address;
  /// In bytes, from axis 1 on.
  std::array<uint64_t, 4> strides;
  std::array<uint32_t, 5> sizes, box, elementStrides;
  uint32_t lastAxis, elementType, interleave, swizzle, fill, swizzleAtomicity;
  uint32_t unused;

  /// Unset for a type that is unknown.
  std::optional<Type> getElementType() const;
  /// The bytes in a row of the swizzle pattern: 16 for no swizzle.
  uint32_t getSwizzleWidth() const { return 16 << swizzle; }
  /// What the hardware would refuse, and why.
  std::optional<Fault> findFault() const;
};
static_assert(sizeof(TensorMapFields) == 128);

} // namespace tilewright::simulator::ptx

#endif // TILEWRIGHT_SIMULATOR_INTERNAL_PTX_TENSORMAPFIELDS_H
