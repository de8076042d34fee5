//===- Executable.h - A kernel, ready to interpret --------------*- C++ -*-===//
//
// Each op becomes a closure over numbered slots, so that a launch looks nothing
// up and needs no MLIR. No function calls itself, so each value has one slot.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_TARGETS_REF_INTERNAL_EXECUTABLE_H
#define TILEWRIGHT_TARGETS_REF_INTERNAL_EXECUTABLE_H

#include "tilewright/targets/ref/internal/Memory.h"
#include "tilewright/targets/ref/internal/Scheduler.h"

#include <functional>
#include <set>

namespace tilewright::ref {

using Slot = unsigned;
using Slots = llvm::SmallVector<Slot, 4>;

/// The state of one running program.
struct Frame {
  Tile &operator[](Slot slot) { return values[slot]; }
  uint64_t getScalar(Slot slot) const { return values[slot].front().bits; }

  /// Copies all at once, since the lists may share slots.
  void assign(llvm::ArrayRef<Slot> targets, llvm::ArrayRef<Slot> sources);

  bool fail(runtime::Status error) {
    status = std::move(error);
    return false;
  }

  Memory &memory;
  Scheduler &scheduler;
  runtime::Grid grid;
  runtime::Grid position;
  std::vector<Tile> values;
  runtime::Status status;
  /// How many atomics and volatile loads have run.
  uint64_t polls = 0;
};

/// Runs one op. Returns false to end the program.
using Step = std::function<bool(Frame &)>;

/// A region.
struct Body {
  struct Edge {
    size_t block;
    Slots operands;
  };
  struct Block {
    Slots arguments;
    std::vector<Step> steps;
    /// The terminator's.
    Slots operands;
    /// None, one, or the two that the first operand chooses between.
    llvm::SmallVector<Edge, 2> successors;
  };

  const Slots &getArguments() const { return blocks.front().arguments; }

  /// The operands of the terminator that left the region, or null if the
  /// program has ended.
  const Slots *run(Frame &frame) const;

  std::vector<Block> blocks;
};

struct Executable {
  const Body *entry = nullptr;
  size_t slotCount = 0;
  /// What steps point to.
  std::deque<Body> bodies;
  std::set<std::string> sites;
};

} // namespace tilewright::ref

#endif // TILEWRIGHT_TARGETS_REF_INTERNAL_EXECUTABLE_H
