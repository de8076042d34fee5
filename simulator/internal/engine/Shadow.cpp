//===- Shadow.cpp - The history of memory ---------------------------------===//

#include "tilewright/simulator/internal/engine/Shadow.h"

using namespace tilewright::simulator;

void Shadow::forget(uint64_t time) {
  horizon = time;
  ++generation;
  used = 0;
  lastNumber = ~0ULL;
  copies.resize(1);
}

Shadow::Slot &Shadow::findSlot(uint64_t number) {
  for (size_t i = (number * 0x9e3779b97f4a7c15) >> 32;; ++i) {
    Slot &slot = slots[i & (slots.size() - 1)];
    if (slot.generation != generation || slot.number == number)
      return slot;
  }
}

Shadow::Page &Shadow::findPage(uint64_t number) {
  if (Slot &slot = findSlot(number); slot.generation == generation)
    return *slot.page;
  if (2 * used >= slots.size())
    for (const Slot &old :
         std::exchange(slots, std::vector<Slot>(4 * slots.size())))
      if (old.generation == generation)
        findSlot(old.number) = old;
  if (used == pages.size())
    pages.push_back(std::make_unique<Page>(Page{0, ~0U, {}}));
  findSlot(number) = {number, generation, pages[used].get()};
  return *pages[used++];
}

void Shadow::divide(Page &page, unsigned shift) const {
  size_t count = pageBytes >> shift;
  if (page.cells.size() < count)
    page.cells.resize(count);
  if (page.latest > horizon)
    for (size_t i = count - 1; i > 0; --i)
      page.cells[i] = page.cells[i >> (page.shift - shift)];
  page.shift = shift;
}
