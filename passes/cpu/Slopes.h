//===- Slopes.h - What counts up between two carries ------------*- C++ -*-===//
//
// Kernels take a flat index apart with `i // n` and `i % n`. For `n` elements
// at a time, a *period*, the first is one scalar and the second counts up. So
// does all that is linear in them, addresses included, and what is loaded from
// a fixed address is fixed too. A comparison of the index with a bound just
// ends a period where its answer changes.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_PASSES_CPU_SLOPES_H
#define TILEWRIGHT_PASSES_CPU_SLOPES_H

#include "tilewright/passes/cpu/Fusion.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace tilewright::cpu {

using IndexedTile = std::pair<mlir::Value, mlir::AffineMap>;

/// How a tile changes within a period.
struct Slope {
  /// What each step along the row adds to it.
  int64_t step = 0;
  /// Whether it starts afresh with each period, as a remainder does.
  bool restarts = false;
  /// Whether it depends on what is in memory.
  bool isLoaded = false;
};

/// The tiles, fused into one root, that change evenly within a period.
class Slopes {
public:
  /// Is empty unless periods would spare `root`, run at `index`, a gather or a
  /// scatter.
  Slopes(mlir::Operation *root, mlir::AffineMap index);

  bool empty() const { return known.empty(); }
  std::optional<Slope> lookup(mlir::Value tile, mlir::AffineMap index) const;

  /// An op whose result is regular only for so long, given an operand that
  /// changes by `step`.
  struct Limit {
    mlir::Operation *op;
    mlir::AffineMap index;
    int64_t step;
  };
  llvm::SmallVector<Limit> limits;
  /// Whether the operands of any depend on a load along the row.
  bool limitsLoad = false;
  /// Only tiles that vary along the row. Operands come before their users.
  llvm::MapVector<IndexedTile, std::optional<Slope>> known;
  /// The masks of gathers and scatters that are fixed within a period.
  llvm::SetVector<IndexedTile> fixedMasks;
  /// Whether periods leave no gather or scatter at all.
  bool isGatherFree = false;
  /// What a vector's floating-point ops cost.
  int64_t arithmetic = 0;
  /// No period is longer than this.
  int64_t longestPeriod = 0;
  /// Shorter periods than this cost more than they save.
  int64_t shortestPeriod = 0;
  /// Whether the root can take a vector that is only partly filled.
  bool takesPartialVectors;
  /// The elements in a row.
  int64_t rowLength;

private:
  /// Returns how many of the root's gathers and scatters are regular, and how
  /// many there are.
  std::pair<unsigned, unsigned> analyze(mlir::Operation *root,
                                        mlir::AffineMap index, int64_t period);
  std::optional<Slope> find(mlir::Value tile, mlir::AffineMap index);
  std::optional<Slope> compute(mlir::Operation *op, mlir::AffineMap index);
  std::optional<Slope> combine(mlir::Operation *op, mlir::AffineMap index,
                               llvm::ArrayRef<Slope> in);
  /// Returns whether `op`'s operand, of type `ramp`, can be kept from wrapping.
  bool addLimit(mlir::Operation *op, mlir::AffineMap index, mlir::Type ramp,
                int64_t step);

  unsigned vectorAxis;
  unsigned depth = 0;
};

/// An integer quotient, or either that or a remainder.
bool isQuotient(mlir::Operation *op);
bool isDivision(mlir::Operation *op);

/// Whether `op` selects between whole tiles of pointers, as a load does that
/// may have to read a copy. Only its first choice is taken to be regular.
bool mayPickCopy(mlir::Operation *op);

/// The constant that fills `tile`, if products of it cannot overflow a slope.
std::optional<int64_t> getSmallConstant(mlir::Value tile);

} // namespace tilewright::cpu

#endif // TILEWRIGHT_PASSES_CPU_SLOPES_H
