//===- SimulatorFuzzer.cpp - Loads and runs arbitrary PTX -----------------===//

#include "tilewright/simulator/Simulator.h"

using namespace tilewright::simulator;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Result<Program> loaded =
      Program::load({reinterpret_cast<const char *>(data), size}, "", "sm_90");
  const Program *program = std::get_if<Program>(&loaded);
  if (!program)
    return 0;
  // Every parameter that could be a pointer is one to this buffer.
  std::vector<uint64_t> buffer(512);
  std::vector<void *> parameters(program->getParameterBytes() / 8 + 1,
                                 buffer.data());
  MemoryRange memory = {buffer.data(), buffer.size() * 8};
  program->launch({.grid = {2, 1, 1},
                   .threads = {128, 1, 1},
                   .dynamicSharedBytes = 4096,
                   .parameters = std::as_bytes(std::span(parameters)),
                   .memory = {&memory, 1},
                   .options = {.stepLimit = 4000},
                   .print = [](std::string_view) {}});
  return 0;
}
