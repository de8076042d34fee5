//===- Code.cpp - A decoded kernel ----------------------------------------===//

#include "tilewright/simulator/internal/engine/Code.h"

#include <charconv>

using namespace tilewright::simulator;

void tilewright::simulator::append(std::string &text, Hex part) {
  std::array<char, 16> digits;
  char *first = digits.data();
  text += "0x";
  text.append(first, std::to_chars(first, first + 16, part.value, 16).ptr);
}

void tilewright::simulator::append(std::string &text, const Dim3 &part) {
  text += join("(", part[0], ", ", part[1], ", ", part[2], ")");
}

Architecture Architecture::parse(std::string_view name) {
  struct Known {
    std::string_view name;
    unsigned version, warpSize, banks, sharedKiB;
  };
  static constexpr Known known[] = {
      {"sm_70", 70, 32, 32, 96},       {"sm_75", 75, 32, 32, 64},
      {"sm_80", 80, 32, 32, 163},      {"sm_86", 86, 32, 32, 99},
      {"sm_87", 87, 32, 32, 163},      {"sm_89", 89, 32, 32, 99},
      {"sm_90", 90, 32, 32, 227},      {"sm_100", 100, 32, 32, 227},
      {"sm_103", 103, 32, 32, 227},    {"sm_120", 120, 32, 32, 99},
      {"sm_121", 121, 32, 32, 99},     {"gfx908", 0x908, 64, 32, 64},
      {"gfx90a", 0x90a, 64, 32, 64},   {"gfx942", 0x942, 64, 32, 64},
      {"gfx950", 0x950, 64, 64, 160},  {"gfx1030", 0x1030, 32, 32, 64},
      {"gfx1100", 0x1100, 32, 32, 64}, {"gfx1101", 0x1101, 32, 32, 64},
      {"gfx1102", 0x1102, 32, 32, 64}, {"gfx1151", 0x1151, 32, 32, 64}};
  bool isAmd = name.starts_with("gfx");
  std::string_view plain = name;
  if (!isAmd && (name.ends_with('a') || name.ends_with('f')))
    plain.remove_suffix(1);
  std::string names;
  for (const Known &entry : known) {
    if (entry.name == plain)
      return {std::string(plain), isAmd,       entry.version,
              entry.warpSize,     entry.banks, entry.sharedKiB * 1024};
    names += join(names.empty() ? "" : ", ", entry.name);
  }
  fail(FaultKind::Unsupported, "unknown architecture '", name,
       "'; the simulator knows ", names);
}

/// Returns where `bytes` more would start in something of size `used`.
static uint64_t extend(uint64_t used, uint64_t bytes, uint64_t alignment,
                       uint64_t limit, std::string_view what) {
  if (bytes > limit || alignment > limit ||
      alignUp(used, alignment) + bytes > limit)
    fail(FaultKind::Unsupported, what, " take more than ", limit, " bytes");
  return alignUp(used, alignment);
}

uint32_t Code::addParameter(std::string_view label, Parameter::Kind kind,
                            uint64_t bytes, uint64_t alignment) {
  uint32_t offset =
      extend(parameterBytes, bytes, alignment, 32764, "the parameters");
  parameters.push_back({std::string(label), kind, offset, uint32_t(bytes)});
  parameterBytes = offset + bytes;
  return offset;
}

uint64_t Code::addVariable(Space space, uint64_t bytes, uint64_t alignment) {
  if (space == Space::Shared) {
    uint64_t offset = extend(staticSharedBytes, bytes, alignment,
                             architecture.sharedLimit, "the shared variables");
    staticSharedBytes = offset + bytes;
    return getWindow(space) + offset;
  }
  auto &data = space == Space::Constant ? constantData : staticData;
  uint64_t offset =
      extend(data.size(), bytes, alignment, 1 << 28, "the global variables");
  data.resize(offset + bytes);
  return getWindow(space) + offset;
}

std::string_view
tilewright::simulator::chooseKernel(std::span<const std::string_view> kernels,
                                    std::string_view entry) {
  std::string names;
  for (std::string_view name : kernels) {
    if (name == entry || (entry.empty() && kernels.size() == 1))
      return name;
    names += join(names.empty() ? "" : ", ", name);
  }
  fail(FaultKind::InvalidLaunch,
       entry.empty() ? "no kernel is named"
                     : join("there is no kernel '", entry, "'"),
       "; the code has ", names.empty() ? "none" : names);
}
