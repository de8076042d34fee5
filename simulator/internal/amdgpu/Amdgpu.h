//===- Amdgpu.h - The front end for AMDGPU LLVM IR --------------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_INTERNAL_AMDGPU_AMDGPU_H
#define TILEWRIGHT_SIMULATOR_INTERNAL_AMDGPU_AMDGPU_H

#include "tilewright/simulator/internal/engine/Code.h"

namespace tilewright::simulator::amdgpu {

/// Fills `code`, whose architecture is set, with one kernel of `text`.
void load(Code &code, std::string_view text, std::string_view entry);

} // namespace tilewright::simulator::amdgpu

#endif // TILEWRIGHT_SIMULATOR_INTERNAL_AMDGPU_AMDGPU_H
