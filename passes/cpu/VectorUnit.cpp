//===- VectorUnit.cpp - What the passes know of a CPU ---------------------===//

#include "tilewright/passes/cpu/VectorUnit.h"

#include "llvm/ADT/STLExtras.h"

using namespace tilewright::cpu;

VectorUnit::VectorUnit(llvm::ArrayRef<std::string> features) {
  auto has = [&](const char *name) {
    return llvm::is_contained(features, name);
  };
  isX86 = has("sse2") || has("avx2") || has("avx512bw");
  if (has("avx512bw")) {
    bytes = 64;
    registers = 32;
    hasBF16Dot = has("avx512bf16");
    hasByteDot = has("avx512vnni");
    hasBytePermute = has("avx512vbmi");
  } else if (has("avx2")) {
    bytes = 32;
    hasByteDot = has("avxvnni");
  } else if (has("neon")) {
    registers = 32;
    hasByteDot = has("dotprod");
  }
}

int64_t VectorUnit::getAccumulatorRows(int64_t vectors) const {
  // Past a dozen rows their addresses would spill instead.
  return std::clamp<int64_t>((registers - vectors - 2) / vectors, 1, 12);
}
