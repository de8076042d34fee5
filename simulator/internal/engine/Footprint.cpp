//===- Footprint.cpp - The bytes that an access covers --------------------===//

#include "tilewright/simulator/internal/engine/Footprint.h"

using namespace tilewright::simulator;

void tilewright::simulator::poison(std::span<uint8_t> bytes) {
  std::fill_n(reinterpret_cast<uint16_t *>(bytes.data()), bytes.size() / 2,
              0xfffa);
  if (bytes.size() % 2)
    bytes.back() = 0xfa;
}

std::string tilewright::simulator::describeAddress(uint64_t address) {
  static constexpr std::string_view names[] = {
      "shared memory", "local memory", "the parameters", "constant memory",
      "the global variables"};
  Space space = getSpace(address);
  if (space == Space::Global || space > Space::Static)
    return join("global address ", Hex{address});
  return join("byte ", int32_t(address), " of ", names[unsigned(space) - 1]);
}

Sectors tilewright::simulator::countSectors(const Footprint &footprint) {
  std::span<const Span> spans = footprint.spans;
  std::vector<Span> sorted;
  if (!std::ranges::is_sorted(spans, {}, &Span::address)) {
    sorted = footprint.spans;
    std::ranges::sort(sorted, {}, &Span::address);
    spans = sorted;
  }
  uint64_t sectors = 0, bytes = 0, covered = 0;
  for (const Span &span : spans) {
    uint64_t begin = std::max(span.address, covered);
    uint64_t end = span.address + span.size;
    if (end <= begin)
      continue;
    bytes += end - begin;
    sectors += (end + 31) / 32 - std::max(begin / 32, (covered + 31) / 32);
    covered = end;
  }
  return {sectors, (bytes + 31) / 32};
}

/// The most distinct units that `spans` need of one of `slots` bank groups.
static unsigned countPasses(std::span<const Span> spans, unsigned unitShift,
                            unsigned slots) {
  std::array<uint32_t, maxLanes> units;
  std::array<uint8_t, maxLanes> depths = {};
  std::array<uint32_t, maxLanes> latest;
  unsigned count = 0, passes = 1;
  for (const Span &span : spans) {
    uint32_t unit = uint32_t(span.address) >> unitShift;
    unsigned slot = unit & (slots - 1);
    if (depths[slot] &&
        (latest[slot] == unit ||
         (depths[slot] > 1 && std::count(&units[0], &units[count], unit))))
      continue;
    latest[slot] = units[count++] = unit;
    passes = std::max<unsigned>(passes, ++depths[slot]);
  }
  return passes;
}

uint64_t tilewright::simulator::countBankConflicts(const Footprint &footprint,
                                                   unsigned banks) {
  std::span<const Span> rest = footprint.spans;
  if (rest.size() < 2)
    return 0;
  unsigned unitShift = std::bit_width(std::clamp(rest[0].size, 4U, 16U) - 1);
  unsigned slots = banks * 4 >> unitShift;
  uint64_t conflicts = 0;
  while (!rest.empty()) {
    size_t count = 1;
    while (count < rest.size() && (rest[count].thread ^ rest[0].thread) < slots)
      ++count;
    conflicts += countPasses(rest.first(count), unitShift, slots) - 1;
    rest = rest.subspan(count);
  }
  return conflicts;
}
