//===- HostCpu.cpp - What this machine's processor can do -----------------===//

#include "tilewright/runtime/HostCpu.h"

#include <algorithm>
#include <array>
#include <cstdint>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <fstream>
#include <sys/auxv.h>
#else
#error "Tilewright runs on x86-64 and AArch64"
#endif

using namespace tilewright;
using namespace tilewright::runtime;

namespace {
enum Register : uint8_t { EAX, EBX, ECX, EDX };

/// Bits of XCR0: the registers that the operating system must save.
enum SavedState : uint32_t { Base = 0, YMM = 0x6, ZMM = 0xe6, APX = 1 << 19 };

struct X86Feature {
  std::string_view name;
  uint32_t leaf;
  uint32_t subleaf;
  Register word;
  unsigned bit;
  SavedState state = Base;
};

/// A bit of AT_HWCAP, or from 64 up, of AT_HWCAP2.
struct ArmFeature {
  std::string_view name;
  unsigned bit;
};
} // namespace

static constexpr uint32_t extended = 0x80000001;

// Both tables hold the extensions that LLVM may use for a kernel's code.
// clang-format off
static constexpr X86Feature x86Features[] = {
    {"sse2", 1, 0, EDX, 26},                 {"sse3", 1, 0, ECX, 0},
    {"ssse3", 1, 0, ECX, 9},                 {"sse4.1", 1, 0, ECX, 19},
    {"sse4.2", 1, 0, ECX, 20},               {"cx16", 1, 0, ECX, 13},
    {"movbe", 1, 0, ECX, 22},                {"popcnt", 1, 0, ECX, 23},
    {"sahf", extended, 0, ECX, 0},           {"lzcnt", extended, 0, ECX, 5},
    {"sse4a", extended, 0, ECX, 6},          {"prfchw", extended, 0, ECX, 8},
    {"tbm", extended, 0, ECX, 21},           {"xop", extended, 0, ECX, 11, YMM},
    {"fma4", extended, 0, ECX, 16, YMM},     {"gfni", 7, 0, ECX, 8},
    {"bmi", 7, 0, EBX, 3},                   {"bmi2", 7, 0, EBX, 8},
    {"avx", 1, 0, ECX, 28, YMM},             {"fma", 1, 0, ECX, 12, YMM},
    {"f16c", 1, 0, ECX, 29, YMM},            {"avx2", 7, 0, EBX, 5, YMM},
    {"avxvnni", 7, 1, EAX, 4, YMM},          {"avxifma", 7, 1, EAX, 23, YMM},
    {"avxvnniint8", 7, 1, EDX, 4, YMM},      {"avxneconvert", 7, 1, EDX, 5, YMM},
    {"avxvnniint16", 7, 1, EDX, 10, YMM},    {"avx512f", 7, 0, EBX, 16, ZMM},
    {"avx512dq", 7, 0, EBX, 17, ZMM},        {"avx512ifma", 7, 0, EBX, 21, ZMM},
    {"avx512cd", 7, 0, EBX, 28, ZMM},        {"avx512bw", 7, 0, EBX, 30, ZMM},
    {"avx512vl", 7, 0, EBX, 31, ZMM},        {"avx512vbmi", 7, 0, ECX, 1, ZMM},
    {"avx512vbmi2", 7, 0, ECX, 6, ZMM},      {"avx512vnni", 7, 0, ECX, 11, ZMM},
    {"avx512bitalg", 7, 0, ECX, 12, ZMM},    {"avx512vpopcntdq", 7, 0, ECX, 14, ZMM},
    {"avx512bf16", 7, 1, EAX, 5, ZMM},       {"avx512fp16", 7, 0, EDX, 23, ZMM},
    {"avx10.2", 0x24, 0, EBX, 1, ZMM},       {"egpr", 7, 1, EDX, 21, APX}};

static constexpr ArmFeature armFeatures[] = {
    {"neon", 1},     {"lse", 8},      {"fullfp16", 10}, {"rdm", 12},
    {"rcpc", 15},    {"sha3", 17},    {"dotprod", 20},  {"sve", 22},
    {"fp16fml", 23}, {"sve2", 65},    {"i8mm", 77},     {"bf16", 78}};
// clang-format on

#if defined(__x86_64__)
/// All zeros for a leaf that the processor lacks.
static std::array<uint32_t, 4> readCpuid(uint32_t leaf, uint32_t subleaf) {
  std::array<uint32_t, 4> words{};
  __get_cpuid_count(leaf, subleaf, &words[EAX], &words[EBX], &words[ECX],
                    &words[EDX]);
  return words;
}

static HostCpu detect() {
  std::array<uint32_t, 4> basic = readCpuid(1, 0);
  uint32_t saved = 0;
  if (basic[ECX] & bit_OSXSAVE)
    asm("xgetbv" : "=a"(saved) : "c"(0) : "edx");

  uint32_t vendor = readCpuid(0, 0)[EBX];
  HostCpu host{
      "x86_64", std::to_string(vendor) + "-" + std::to_string(basic[EAX]), {}};
  for (const X86Feature &feature : x86Features)
    if ((saved & feature.state) == feature.state &&
        (readCpuid(feature.leaf, feature.subleaf)[feature.word] >> feature.bit &
         1))
      host.features.emplace_back(feature.name);
  return host;
}
#else
static HostCpu detect() {
  HostCpu host{"aarch64", "", {}};
  std::ifstream("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1") >>
      host.model;
  for (const ArmFeature &feature : armFeatures)
    if (getauxval(feature.bit < 64 ? AT_HWCAP : AT_HWCAP2) >> feature.bit % 64 &
        1)
      host.features.emplace_back(feature.name);
  return host;
}
#endif

const HostCpu &HostCpu::get() {
  static const HostCpu host = detect();
  return host;
}

bool HostCpu::has(std::string_view feature) const {
  return std::ranges::count(features, feature) > 0;
}

bool runtime::isDetectableFeature(std::string_view feature) {
  return std::ranges::count(x86Features, feature, &X86Feature::name) ||
         std::ranges::count(armFeatures, feature, &ArmFeature::name);
}
