//===- Mbarriers.cpp - Barriers that count arrivals and bytes -------------===//

#include "tilewright/simulator/internal/engine/Block.h"

using namespace tilewright::simulator;

static constexpr int64_t countLimit = (1 << 20) - 1;

/// Using an mbarrier is a strong read of its bytes, so it races with setting
/// it up, and with whatever takes its place.
void Mbarriers::touch(const Caller &caller, bool isWrite) {
  const auto &[warp, lane, address] = caller;
  if (getSpace(address) != Space::Shared)
    warp.fail(FaultKind::OutOfBounds, lane,
              "an mbarrier must be in shared memory, but is at ",
              describeAddress(address));
  Footprint &footprint = block.scratch;
  footprint.clear();
  footprint.add(block.findSpan(warp, lane, address, 8, 8, isWrite));
  block.access(footprint, {isWrite ? Touch::Kind::Update : Touch::Kind::Read,
                           warp.getSite(), !isWrite});
}

Mbarriers::State &Mbarriers::find(const Caller &caller) {
  touch(caller, /*isWrite=*/false);
  auto found = states.find(caller.address);
  if (found == states.end() || !found->second.isValid)
    caller.warp.fail(FaultKind::Race, caller.lane, "the mbarrier at ",
                     describeAddress(caller.address),
                     " is used while it is not initialized");
  return found->second;
}

void Mbarriers::checkIdle(const Caller &caller) const {
  for (const auto &transfer : block.transfers.getPending())
    if (transfer->queue == Queue::Mbarrier && transfer->key == caller.address &&
        block.grid->checksRaces)
      block.grid->raise(
          FaultKind::Race,
          join("the mbarrier at ", describeAddress(caller.address),
               " is given up while a copy has yet to report to it"),
          {{"a write by", block.id, caller.warp.getThread(caller.lane),
            caller.warp.getSite()},
           {"the copy of", block.id,
            block.warps[transfer->warp].getThread(
                std::countr_zero(transfer->lanes)),
            transfer->site}});
}

void Mbarriers::initialize(const Caller &caller, uint32_t count) {
  if (!count || count > countLimit)
    caller.warp.fail(FaultKind::Unsupported, caller.lane,
                     "an mbarrier expects 1 to ", countLimit,
                     " arrivals, but was given ", count);
  checkIdle(caller);
  State &state = states[caller.address];
  // Like threads that write one value, several may set up the same object.
  bool isRepeat = state.isValid && state.expected == count &&
                  state.pending == count && !state.phase && !state.bytes;
  touch(caller, /*isWrite=*/!isRepeat);
  unsigned agent = state.agent ? state.agent : block.ordering.addAgent(0);
  state = {true, count, count, 0, 0, agent};
}

void Mbarriers::invalidate(const Caller &caller) {
  checkIdle(caller);
  auto found = states.find(caller.address);
  bool wasValid = found != states.end() && found->second.isValid;
  touch(caller, /*isWrite=*/wasValid);
  if (wasValid)
    found->second.isValid = false;
}

void Mbarriers::advance(State &state) {
  if (state.pending || state.bytes)
    return;
  ++state.phase;
  state.pending = state.expected;
  state.completed.join(state.arriving);
  block.signal();
}

/// If nothing but transfers holds up the phase, completes them until it ends.
void Mbarriers::settle(uint64_t address, State &state) {
  size_t late = state.pending;
  if (late > state.lateArrivals.size())
    return;
  for (auto [warp, lane, serial] : std::span(state.lateArrivals).first(late)) {
    block.transfers.complete([&](const Transfer &transfer) {
      bool isDue = transfer.queue == Queue::Copy && transfer.warp == warp &&
                   transfer.serial < serial;
      return isDue ? laneBit(lane) : 0;
    });
    block.ordering.release(warp, laneBit(lane), state.arriving);
  }
  state.lateArrivals.erase(state.lateArrivals.begin(),
                           state.lateArrivals.begin() + late);
  state.pending = 0;
  block.transfers.complete(
      [&](const Transfer &transfer) -> Mask {
        if (transfer.queue != Queue::Mbarrier || transfer.key != address ||
            !state.bytes)
          return 0;
        for (const Span &span : transfer.writes.spans)
          state.bytes -= span.size;
        return transfer.lanes;
      },
      state.agent);
  state.arriving.see(state.agent, block.ordering.tick());
  advance(state);
}

void Mbarriers::expect(const Caller &caller, int64_t bytes) {
  State &state = find(caller);
  if (!state.pending && bytes > 0)
    settle(caller.address, state);
  state.bytes += bytes;
  if (std::abs(state.bytes) > countLimit)
    caller.warp.fail(FaultKind::Unsupported, caller.lane,
                     "an mbarrier counts at most ", countLimit,
                     " bytes, but would count ", state.bytes);
  advance(state);
}

uint64_t Mbarriers::arrive(const Caller &caller, uint32_t count, bool drops) {
  State &state = find(caller);
  if (!state.pending)
    settle(caller.address, state);
  if (count > state.pending)
    caller.warp.fail(FaultKind::Race, caller.lane, "the mbarrier at ",
                     describeAddress(caller.address), " expects ",
                     state.pending, " more arrivals, but gets ", count);
  uint64_t token = state.phase << 32 | state.pending;
  block.ordering.release(caller.warp.index, laneBit(caller.lane),
                         state.arriving);
  state.pending -= count;
  state.expected -= drops ? count : 0;
  advance(state);
  // A waiter may now be able to complete the phase's transfers.
  block.signal();
  return token;
}

void Mbarriers::arriveAfterCopies(const Caller &caller, bool isExpected) {
  State &state = find(caller);
  state.pending += !isExpected;
  state.lateArrivals.push_back(
      {caller.warp.index, caller.lane, block.transfers.getNextSerial()});
  block.signal();
}

bool Mbarriers::test(const Caller &caller, unsigned parity) {
  State &state = find(caller);
  if (state.phase % 2 == parity)
    settle(caller.address, state);
  return state.phase % 2 != parity;
}

void Mbarriers::acquire(const Caller &caller, Mask lanes) {
  block.ordering.acquire(caller.warp.index, lanes,
                         states[caller.address].completed);
}
