//===- Printing.h - What kernels print --------------------------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_PRINTING_H
#define TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_PRINTING_H

#include "tilewright/simulator/internal/engine/Code.h"

namespace tilewright::simulator {

struct PrintArguments {
  /// The next argument, which takes 4 or 8 bytes.
  std::function<uint64_t(unsigned bytes)> takeBits;
  std::function<std::string()> takeString;
};

/// As C's `printf`. What is no conversion is printed as it stands.
std::string formatPrint(std::string_view format,
                        const PrintArguments &arguments);

/// Reads through generic addresses, within bounds.
uint64_t readBits(Warp &warp, unsigned lane, uint64_t address, unsigned bytes);
std::string readString(Warp &warp, unsigned lane, uint64_t address);

} // namespace tilewright::simulator

#endif // TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_PRINTING_H
