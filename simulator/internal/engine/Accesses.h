//===- Accesses.h - Loads, stores, atomics and copies -----------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_ACCESSES_H
#define TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_ACCESSES_H

#include "tilewright/simulator/internal/engine/Builder.h"
#include "tilewright/simulator/internal/engine/Combiner.h"
#include "tilewright/simulator/internal/engine/Footprint.h"

namespace tilewright::simulator {

enum class Order : uint8_t { Weak, Relaxed, Acquire, Release, AcquireRelease };

/// Where each lane's access begins.
struct Address {
  Space space = Space::Generic;
  Row base;
  int64_t offset = 0;
  /// If set, how many bytes each lane may touch. Beyond those it reads zeros
  /// and writes nothing.
  Row available;

  /// As a generic address. In a space with a window, only 32 bits count.
  uint64_t get(const Warp &warp, unsigned lane) const;
  uint64_t resolve(uint64_t value) const {
    value += offset;
    return space == Space::Global || space == Space::Generic
               ? value
               : getWindow(space) | uint32_t(value);
  }
};

struct Access {
  Address address;
  /// 1, 2, 4 or 8.
  unsigned elementBytes = 4;
  /// A power of two.
  unsigned alignment = 1;
  Order order = Order::Weak;
};

/// Replaces `footprint` with `size` bytes for each of `lanes` that addresses
/// the same space as the first. Returns the other lanes. `footprint.data` gets
/// room for `size` bytes a lane.
Mask locate(Warp &warp, Mask lanes, const Address &address, unsigned size,
            unsigned alignment, bool isWrite, Footprint &footprint);

/// Results and operands are consecutive elements. `results` are zero-extended.
void emitLoad(Builder &builder, const Access &access,
              std::span<const Value> results);
void emitStore(Builder &builder, const Access &access,
               std::span<const Value> operands);
/// `results` may be empty. With `expected`, nothing changes unless memory holds
/// all of that.
void emitAtomic(Builder &builder, const Access &access, Combiner combiner,
                std::span<const Value> results, std::span<const Value> operands,
                std::span<const Value> expected = {});
void emitFence(Builder &builder);
/// Gives `result` a time that is later at each reading.
void emitClockRead(Builder &builder, Value result);

/// Starts copying `size` bytes a lane, in `Queue::Copy`.
void emitAsyncCopy(Builder &builder, const Address &to, const Address &from,
                   unsigned size, unsigned alignment);

InstructionClass classifyAccess(Space space);

} // namespace tilewright::simulator

#endif // TILEWRIGHT_SIMULATOR_INTERNAL_ENGINE_ACCESSES_H
