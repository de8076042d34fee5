//===- Shadow.h - The history of memory -------------------------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_SHADOW_H
#define TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_SHADOW_H

#include "tilewright/simulator/internal/engine/Ordering.h"

namespace tilewright::simulator {

/// The accesses to 1 to 16 bytes that a later one could race with.
struct Cell {
  /// The last write that changed the bytes.
  Stamp write;
  /// Since then, two of the other accesses, from two warps if there were such.
  std::array<Stamp, 2> others;
  /// A list in `Shadow::copies`, or 0.
  uint32_t firstCopy = 0;
};

/// Threads of one warp that wrote what a cell already held. Having seen any of
/// those writes is as good as having seen the first.
struct Copy {
  /// Its agent is that of lane 0.
  Stamp stamp;
  Mask lanes;
  uint32_t next;
};

/// Cells, in pages that are as finely divided as their accesses have been.
/// Nothing is ever cleared: a stamp at or below the horizon means no access.
class Shadow {
public:
  static constexpr unsigned pageBytes = 128;

  struct Page {
    uint64_t latest = 0;
    /// A cell covers two to the `shift` bytes.
    unsigned shift = 0;
    std::vector<Cell> cells;
  };

  /// The page with `address`, divided at least as finely as `shift` says.
  Page &getPage(uint64_t address, unsigned shift, uint64_t time) {
    uint64_t number = address / pageBytes;
    if (number != lastNumber) {
      lastPage = &findPage(number);
      lastNumber = number;
    }
    Page &page = *lastPage;
    if (page.shift != shift && (page.shift > shift || page.latest <= horizon))
      divide(page, shift);
    page.latest = time;
    return page;
  }

  uint64_t getHorizon() const { return horizon; }
  size_t getPageCount() const { return used; }
  /// Drops all history. No stamp so far is later than `time`.
  void forget(uint64_t time);

  std::vector<Copy> copies = {{}};

private:
  struct Slot {
    uint64_t number = 0;
    uint64_t generation = 0;
    Page *page = nullptr;
  };

  Page &findPage(uint64_t number);
  Slot &findSlot(uint64_t number);
  void divide(Page &page, unsigned shift) const;

  uint64_t horizon = 0, generation = 1;
  /// An open hash table. Slots of an older generation are free.
  std::vector<Slot> slots = std::vector<Slot>(256);
  std::vector<std::unique_ptr<Page>> pages;
  size_t used = 0;
  uint64_t lastNumber = ~0ULL;
  Page *lastPage = nullptr;
};

} // namespace tilewright::simulator

#endif // TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_SHADOW_H
