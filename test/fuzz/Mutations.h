//===- Mutations.h - Random changes to IR -----------------------*- C++ -*-===//

#ifndef TILEWRIGHT_TEST_FUZZ_MUTATIONS_H
#define TILEWRIGHT_TEST_FUZZ_MUTATIONS_H

#include "mlir/IR/BuiltinOps.h"

#include <random>

namespace tilewright::fuzz {

class Random {
public:
  explicit Random(uint64_t seed) : engine(seed) {}

  size_t below(size_t limit) { return engine() % limit; }

  template <typename Range>
  auto pick(const Range &choices) {
    return *std::next(std::begin(choices), below(std::size(choices)));
  }

private:
  std::mt19937_64 engine;
};

/// Changes a size, a type or a keyword, in one place or throughout.
void mutateText(std::string &text, Random &random);

/// Rewires, copies, moves, nests or removes an op, or changes an attribute.
/// The result often verifies, but need not.
void mutateOp(mlir::ModuleOp module, Random &random);

} // namespace tilewright::fuzz

#endif // TILEWRIGHT_TEST_FUZZ_MUTATIONS_H
