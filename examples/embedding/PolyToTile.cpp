//===- PolyToTile.cpp - Lowers poly to tile -------------------------------===//

#include "Poly.h"

#include "tilewright/passes/ScalarBuilder.h"

namespace poly {
#define GEN_PASS_DEF_POLYTOTILE
#include "PolyPasses.h.inc"
} // namespace poly

using namespace mlir;
using namespace tilewright;

/// Program `p` takes tile `p`, and then steps on by the number of programs.
static void lower(poly::MapOp op, int32_t size) {
  tile::ScalarBuilder b(op);
  Value count = b.toI64(op.getCount());
  auto loop = scf::ForOp::create(
      b, b.mul(b.toI64(tile::ProgramIdOp::create(b, 0)), size), count,
      b.mul(b.toI64(tile::NumProgramsOp::create(b, 0)), size));

  b.setInsertionPointToStart(loop.getBody());
  Value lanes =
      tile::IotaOp::create(b, RankedTensorType::get(size, b.getI32Type()));
  Value at = b.add(b.splat(loop.getInductionVar(), size), b.toI64(lanes));
  Value mask = b.lt(at, b.splat(count, size));
  auto locate = [&](Value array) -> Value {
    return tile::AddPtrOp::create(b, b.splat(array, size), at);
  };

  Value x = tile::LoadOp::create(b, locate(op.getSource()), mask);
  Value sum = b.zero(x.getType());
  for (auto [number, coefficient] : llvm::enumerate(op.getCoefficients())) {
    Value term =
        b.splat(arith::ConstantOp::create(
                    b, b.getFloatAttr(getElementTypeOrSelf(x), coefficient)),
                size);
    sum =
        number == 0
            ? term
            : arith::AddFOp::create(b, arith::MulFOp::create(b, sum, x), term);
  }
  tile::StoreOp::create(b, locate(op.getTarget()), sum, mask);
  op.erase();
}

namespace {
struct PolyToTile : poly::impl::PolyToTileBase<PolyToTile> {
  using PolyToTileBase::PolyToTileBase;

  void runOnOperation() override {
    if (tileSize < 1) {
      getOperation()->emitError("tile-size must be positive");
      return signalPassFailure();
    }
    getOperation()->walk([&](poly::MapOp op) { lower(op, tileSize); });
  }
};
} // namespace
