//===- OrderPrograms.cpp - Walk the grid along memory ---------------------===//

#include "tilewright/passes/ScalarBuilder.h"
#include "tilewright/passes/cpu/Fusion.h"
#include "tilewright/passes/cpu/Passes.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace tilewright::cpu {
#define GEN_PASS_DEF_ORDERPROGRAMSPASS
#include "tilewright/passes/cpu/Passes.h.inc"
} // namespace tilewright::cpu

using namespace mlir;
using namespace tilewright;
using namespace tilewright::cpu;
using tile::ScalarBuilder;

/// The constant that `value` has `program_id(axis)` multiplied by, as one of
/// its terms; zero if there is none.
static uint64_t getCoefficient(Value value, unsigned axis,
                               unsigned budget = 12) {
  Operation *op = value.getDefiningOp();
  if (!op || budget == 0)
    return 0;
  auto ofOperand = [&](unsigned number) {
    return getCoefficient(op->getOperand(number), axis, budget - 1);
  };
  if (auto id = dyn_cast<tile::ProgramIdOp>(op))
    return id.getAxis() == axis;
  if (isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    return ofOperand(0);
  if (isa<arith::AddIOp, tile::AddPtrOp>(op))
    return ofOperand(0) + ofOperand(1);
  if (isa<arith::MulIOp>(op))
    if (std::optional<int64_t> factor = getConstantIntValue(op->getOperand(1)))
      return ofOperand(0) * *factor;
  return 0;
}

static bool caresAboutOrder(Operation *op) {
  if (auto load = dyn_cast<tile::LoadOp>(op))
    return load.getIsVolatile();
  if (isa<tile::AtomicRMWOp>(op))
    return !op->use_empty();
  return isa<tile::AtomicCASOp, tile::PrintOp, tile::AssertOp, tile::DotOp,
             func::CallOp>(op);
}

static void swapFirstAxes(func::FuncOp kernel) {
  SmallVector<tile::ProgramIdOp> ids;
  kernel.walk([&](tile::ProgramIdOp op) { ids.push_back(op); });
  ScalarBuilder b(&kernel.front().front());
  auto getId = [&](int axis) {
    return b.toI64(tile::ProgramIdOp::create(b, axis));
  };
  Value width = b.toI64(tile::NumProgramsOp::create(b, 0));
  Value height = b.toI64(tile::NumProgramsOp::create(b, 1));
  Value number = b.mul(getId(1), width);
  number = b.add(number, getId(0));
  std::array position{b.resize(b.div(number, height), b.getI32Type()),
                      b.resize(b.rem(number, height), b.getI32Type())};
  for (tile::ProgramIdOp id : ids) {
    if (id.getAxis() < position.size()) {
      id.replaceAllUsesWith(position[id.getAxis()]);
      id.erase();
    }
  }
}

namespace {
struct OrderProgramsPass : cpu::impl::OrderProgramsPassBase<OrderProgramsPass> {
  void runOnOperation() override {
    // The elements whose neighbours along a row the next program accesses.
    std::array<int64_t, 2> continued{};
    WalkResult walk = getOperation().walk([&](Operation *op) {
      if (auto access = dyn_cast<tile::BlockAccessOpInterface>(op)) {
        tile::BlockView view = access.getView();
        RankedTensorType type = access.getTileType();
        if (auto row = getContiguousAxis(view, type.getShape()))
          for (auto [axis, elements] : llvm::enumerate(continued))
            if (getCoefficient(view.base, axis) ==
                uint64_t(type.getDimSize(*row)))
              elements += type.getNumElements();
      }
      return WalkResult(failure(caresAboutOrder(op)));
    });
    if (!walk.wasInterrupted() && continued[1] > continued[0])
      swapFirstAxes(getOperation());
  }
};
} // namespace
