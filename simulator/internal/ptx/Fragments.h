//===- Fragments.h - How PTX's matrices lie in registers --------*- C++ -*-===//

#ifndef TILEWRIGHT_SIMULATOR_INTERNAL_PTX_FRAGMENTS_H
#define TILEWRIGHT_SIMULATOR_INTERNAL_PTX_FRAGMENTS_H

#include "tilewright/simulator/internal/engine/Matrix.h"
#include "tilewright/simulator/internal/ptx/Lowering.h"

namespace tilewright::simulator::ptx {

struct MatrixShape {
  unsigned m = 0, n = 0, k = 0;
};

enum class MatrixRole : uint8_t { A, B, Accumulator };

/// Takes a modifier such as `m16n8k16`. `k` is 0 if it has none.
MatrixShape takeMatrixShape(Lowering &lowering);
ElementType getElementType(Type type);

/// A matrix of `rows` by `columns` in the registers of operand `index`, which
/// lie as `mma.sync` and `wgmma` have them.
Fragment readFragment(Lowering &lowering, unsigned index, MatrixRole role,
                      Type type, unsigned rows, unsigned columns);

/// Checks that the types make up a product.
void checkProductTypes(Lowering &lowering, Type a, Type b, Type accumulator);

/// Adds an action that all 32 threads of a warp must run together.
template <typename Body>
void actAligned(Lowering &lowering, Body body) {
  lowering.ignore({"sync", "aligned"});
  lowering.actAndWait([body = std::move(body)](auto &warp, Mask) {
    if (!warp.isComplete())
      return Step::Gather;
    if constexpr (std::is_void_v<decltype(body(warp))>) {
      body(warp);
      return Step::Next;
    } else {
      return body(warp);
    }
  });
}

InstructionClass lowerWmma(Lowering &lowering);

} // namespace tilewright::simulator::ptx

#endif // TILEWRIGHT_SIMULATOR_INTERNAL_PTX_FRAGMENTS_H
