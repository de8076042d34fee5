//===- Ptx.h - The front end for PTX ----------------------------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_INTERNAL_PTX_PTX_H
#define TILEWRIGHT_SIMULATOR_INTERNAL_PTX_PTX_H

#include "tilewright/simulator/internal/engine/Code.h"

namespace tilewright::simulator::ptx {

/// Fills `code`, whose architecture is set, with one kernel of `text`.
void load(Code &code, std::string_view text, std::string_view entry);

} // namespace tilewright::simulator::ptx

#endif // TILEWRIGHT_SIMULATOR_INTERNAL_PTX_PTX_H
