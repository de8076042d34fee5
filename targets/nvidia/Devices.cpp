//===- Devices.cpp - The tables of NVIDIA's GPUs --------------------------===//

#include "tilewright/targets/nvidia/internal/Devices.h"

using namespace mlir;

namespace tilewright::gpu {

/// NVIDIA's instructions differ only in how many elements fill a register.
static MatrixInstruction getNvidiaInstruction(StringRef type, OperandKind kind,
                                              Index perRegister,
                                              bool isForWarpGroup) {
  // Four lanes hold a register each along K, and then do so again.
  DotBits run = getBits(&DotBit::k, perRegister - 1);
  DotBits quad = getBits(&DotBit::k, 3 * perRegister);
  DotBit secondHalf{.k = 4 * perRegister}, lowerRows{.m = 8};
  DotBits rows = getBits(&DotBit::m, 7), columns = getBits(&DotBit::n, 7);
  return {.name = ((isForWarpGroup ? "wgmma." : "mma.") + type).str(),
          .kind = kind,
          .m = isForWarpGroup ? 64 : 16,
          .n = 8,
          .k = 8 * int64_t{perRegister},
          .lhs = {run + DotBits{lowerRows, secondHalf}, quad + rows},
          .rhs = {run + DotBits{secondHalf}, quad + columns},
          .acc = {{DotBit{.n = 1}, lowerRows}, getBits(&DotBit::n, 6) + rows},
          .isForWarpGroup = isForWarpGroup};
}

static MatrixInstruction getSmallDoubleInstruction() {
  DotBits quad = getBits(&DotBit::k, 3), rows = getBits(&DotBit::m, 7);
  return {.name = "mma.f64",
          .kind = OperandKind::F64,
          .m = 8,
          .n = 8,
          .k = 4,
          .lhs = {{}, quad + rows},
          .rhs = {{}, quad + getBits(&DotBit::n, 7)},
          .acc = {{DotBit{.n = 1}}, getBits(&DotBit::n, 6) + rows}};
}

std::optional<Device> getNvidiaDevice(StringRef arch) {
  int generation;
  if (!arch.consume_front("sm_") ||
      arch.rtrim('a').getAsInteger(10, generation))
    return std::nullopt;
  static const llvm::SmallDenseMap<int, int64_t, 16> kibibytes = {
      {80, 163},  {86, 99},   {87, 163}, {89, 99}, {90, 227},
      {100, 227}, {103, 227}, {120, 99}, {121, 99}};
  if (generation < 0 || !kibibytes.contains(generation))
    return std::nullopt;
  Device device{.createEmitter = createNvidiaEmitter,
                .generation = generation,
                .laneBits = 5,
                .sharedBytes = kibibytes.at(generation) << 10,
                .hasAsyncCopy = true,
                .hasTma = generation >= 90,
                .hasLdmatrix = true,
                .hasStmatrix = generation >= 90,
                .reducesIntegers = true,
                .additionBytes = {.f16 = 4}};
  if (generation >= 90)
    device.additionBytes = {vectorBytes, vectorBytes, vectorBytes};
  for (bool isForWarpGroup : {true, false}) {
    if (isForWarpGroup && generation != 90)
      continue;
    auto add = [&](StringRef type, OperandKind kind, Index perRegister) {
      device.instructions.push_back(
          getNvidiaInstruction(type, kind, perRegister, isForWarpGroup));
    };
    add("f16", OperandKind::F16, 2);
    add("bf16", OperandKind::BF16, 2);
    add("tf32", OperandKind::TF32, 1);
    add("i8", OperandKind::I8, 4);
    if (generation < 89)
      continue;
    add("f8", OperandKind::F8, 4);
    // Ada's and Hopper's own units for these keep 13 bits of the fraction.
    device.instructions.back().isImprecise = isForWarpGroup || generation == 89;
  }
  device.instructions.push_back(
      generation >= 90 ? getNvidiaInstruction("f64", OperandKind::F64, 1, false)
                       : getSmallDoubleInstruction());
  return device;
}

} // namespace tilewright::gpu
