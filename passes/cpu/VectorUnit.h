//===- VectorUnit.h - What the passes know of a CPU -------------*- C++ -*-===//

#ifndef TILEWRIGHT_PASSES_CPU_VECTORUNIT_H
#define TILEWRIGHT_PASSES_CPU_VECTORUNIT_H

#include "llvm/ADT/ArrayRef.h"

#include <string>

namespace tilewright::cpu {

inline constexpr int64_t cacheLineBytes = 64;

struct VectorUnit {
  /// From LLVM's feature names. With none, it is a plain 128-bit unit.
  explicit VectorUnit(llvm::ArrayRef<std::string> features);

  int64_t getLanes(int64_t elementBytes) const { return bytes / elementBytes; }

  /// How many rows of accumulators, each `vectors` wide, fit in the registers
  /// beside the operands.
  int64_t getAccumulatorRows(int64_t vectors) const;

  int64_t bytes = 16;
  int64_t registers = 16;
  bool isX86 = false;
  /// Instructions that sum products of neighbouring lanes into 32 bits.
  bool hasBF16Dot = false;
  bool hasByteDot = false;
  /// Whether one instruction moves any byte of a register to any other.
  bool hasBytePermute = false;
};

} // namespace tilewright::cpu

#endif // TILEWRIGHT_PASSES_CPU_VECTORUNIT_H
