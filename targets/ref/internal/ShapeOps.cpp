//===- ShapeOps.cpp - Ops that make, pick and rearrange elements ----------===//

#include "tilewright/dialects/tile/TileOps.h"
#include "tilewright/targets/ref/internal/Translator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilewright::ref {

/// The step that sets `op`'s result to `pattern`, repeated.
static Step fill(Translator &translator, Operation *op,
                 std::vector<uint64_t> pattern) {
  return
      [pattern = std::move(pattern), out = translator.getSlot(op->getResult(0)),
       count = countElements(getShape(op->getResult(0)))](Frame &frame) {
        // No op changes its operands, so a constant is set once.
        for (int64_t i = frame[out].size(); i < count; ++i)
          frame[out].push_back({pattern[i % pattern.size()]});
        return true;
      };
}

static uint64_t getBits(Attribute number) {
  if (auto real = dyn_cast<FloatAttr>(number))
    return real.getValue().bitcastToAPInt().getZExtValue();
  return cast<IntegerAttr>(number).getValue().getZExtValue();
}

static Step translateConstant(Translator &translator, arith::ConstantOp op) {
  if (isa<FloatAttr, IntegerAttr>(op.getValue()))
    return fill(translator, op, {getBits(op.getValue())});
  auto elements = dyn_cast<DenseIntOrFPElementsAttr>(op.getValue());
  if (!elements)
    return nullptr;
  std::vector<uint64_t> pattern;
  for (Attribute element : elements.getValues<Attribute>()) {
    pattern.push_back(getBits(element));
    if (elements.isSplat())
      break;
  }
  return fill(translator, op, std::move(pattern));
}

/// Element `i` of the result is element `first + sum(i * strides)` of the
/// source.
static Step rearrange(Translator &translator, Operation *op,
                      const Shape &strides, int64_t first = 0) {
  return [=, in = translator.getSlot(op->getOperand(0)),
          out = translator.getSlot(op->getResult(0)),
          shape = getShape(op->getResult(0))](Frame &frame) {
    frame[out].clear();
    forEachIndex(shape, [&](ArrayRef<int64_t> index) {
      int64_t at = first;
      for (auto [position, stride] : llvm::zip_equal(index, strides))
        at += position * stride;
      frame[out].push_back(frame[in][at]);
    });
    return true;
  };
}

static Shape getStrides(Value tile) { return computeStrides(getShape(tile)); }

static Step translateBroadcast(Translator &translator, tile::BroadcastOp op) {
  Shape strides = getStrides(op.getSource());
  for (auto [stride, size] : llvm::zip_equal(strides, getShape(op.getSource())))
    stride = size == 1 ? 0 : stride;
  return rearrange(translator, op, strides);
}

static Step translateSlice(Translator &translator, tile::SliceOp op) {
  Shape strides = getStrides(op.getSource());
  int64_t first = linearize(op.getStarts(), strides);
  for (auto [stride, step] : llvm::zip_equal(strides, op.getSteps()))
    stride *= step;
  return rearrange(translator, op, strides, first);
}

static Step translateConcat(Translator &translator, tile::ConcatOp op) {
  return [in = translator.getSlots(op->getOperands()),
          out = translator.getSlot(op),
          view = AxisView(getShape(op), op.getAxis())](Frame &frame) {
    frame[out].clear();
    for (int64_t outer = 0; outer < view.outer; ++outer) {
      for (Slot part : in) {
        size_t run = frame[part].size() / view.outer;
        llvm::append_range(frame[out],
                           ArrayRef(frame[part]).slice(outer * run, run));
      }
    }
    return true;
  };
}

static Step translateGather(Translator &translator, tile::GatherOp op) {
  return [source = translator.getSlot(op.getSource()),
          indices = translator.getSlot(op.getIndices()),
          out = translator.getSlot(op),
          from = AxisView(getShape(op.getSource()), op.getAxis()),
          to = AxisView(getShape(op), op.getAxis())](Frame &frame) {
    frame[out].resize(frame[indices].size());
    for (int64_t line = 0; line < to.countLines(); ++line) {
      for (int64_t k = 0; k < to.length; ++k) {
        auto pick =
            static_cast<int64_t>(frame[indices][to.locate(line, k)].bits);
        frame[out][to.locate(line, k)] =
            pick < from.length ? frame[source][from.locate(line, pick)]
                               : Lane();
      }
    }
    return true;
  };
}

static Step translateSelect(Translator &translator, arith::SelectOp op) {
  if (isa<ShapedType>(op.getCondition().getType()))
    return translator.mapLanes<3>(
        op, [](const Lane &condition, const Lane &yes, const Lane &no) {
          return condition.bits ? yes : no;
        });
  return [in = translator.getSlots(op->getOperands()),
          out = translator.getSlot(op)](Frame &frame) {
    frame[out] = frame[in[frame.getScalar(in[0]) ? 1 : 2]];
    return true;
  };
}

Step translateShapeOp(Translator &translator, Operation *op) {
  return TypeSwitch<Operation *, Step>(op)
      .Case([&](arith::ConstantOp constant) {
        return translateConstant(translator, constant);
      })
      .Case([&](ub::PoisonOp) { return fill(translator, op, {0}); })
      .Case([&](tile::IotaOp iota) {
        auto numbers = llvm::seq<uint64_t>(getShape(iota).front());
        return fill(translator, op, {numbers.begin(), numbers.end()});
      })
      .Case([&](tile::SplatOp splat) {
        return rearrange(translator, op, Shape(getShape(splat).size()));
      })
      .Case<tile::ReshapeOp, tile::UnsplatOp>(
          [&](auto) { return translator.mapLanes<1>(op, std::identity()); })
      .Case([&](tile::PermuteOp permute) {
        return rearrange(translator, op,
                         applyPermutation(getStrides(permute.getSource()),
                                          permute.getOrder()));
      })
      .Case([&](tile::BroadcastOp broadcast) {
        return translateBroadcast(translator, broadcast);
      })
      .Case([&](tile::SliceOp slice) {
        return translateSlice(translator, slice);
      })
      .Case([&](tile::ConcatOp concat) {
        return translateConcat(translator, concat);
      })
      .Case([&](tile::GatherOp gather) {
        return translateGather(translator, gather);
      })
      .Case([&](arith::SelectOp select) {
        return translateSelect(translator, select);
      })
      .Default(Step());
}

} // namespace tilewright::ref
