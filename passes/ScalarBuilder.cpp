//===- ScalarBuilder.cpp - Terse, folding integer arithmetic --------------===//

#include "tilewright/passes/ScalarBuilder.h"
#include "tilewright/dialects/tile/TileOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::tile;

Value ScalarBuilder::constant(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  TypedAttr attr = getIntegerAttr(
      element, APInt(64, value).zextOrTrunc(element.getIntOrFloatBitWidth()));
  if (auto shaped = dyn_cast<ShapedType>(type))
    attr = SplatElementsAttr::get(shaped, attr);
  return arith::ConstantOp::create(*this, attr);
}

Value ScalarBuilder::i64(OpFoldResult value) {
  if (auto attr = dyn_cast<Attribute>(value))
    return i64(cast<IntegerAttr>(attr).getInt());
  return cast<Value>(value);
}

Value ScalarBuilder::zero(Type type) {
  if (isa<PointerType>(type))
    return PtrCastOp::create(*this, type, i64(0));
  return arith::ConstantOp::create(*this, getZeroAttr(type));
}

Value ScalarBuilder::both(Value a, Value b) {
  if (!a || !b)
    return a ? a : b;
  return binary<arith::AndIOp>(a, b);
}

Value ScalarBuilder::resize(Value a, Type element) {
  if (a.getType().isIndex())
    return createOrFold<arith::IndexCastOp>(element, a);
  unsigned from = getElementTypeOrSelf(a).getIntOrFloatBitWidth();
  unsigned to = element.getIntOrFloatBitWidth();
  if (from == to)
    return a;
  auto shaped = dyn_cast<ShapedType>(a.getType());
  Type type = shaped ? shaped.clone(element) : element;
  return from < to ? createOrFold<arith::ExtSIOp>(type, a)
                   : createOrFold<arith::TruncIOp>(type, a);
}

Value ScalarBuilder::advance(Value pointer, Value offset) {
  return createOrFold<AddPtrOp>(pointer, offset);
}

Value ScalarBuilder::pointTo(Value pointer, Type pointee) {
  return createOrFold<PtrCastOp>(PointerType::get(pointee), pointer);
}

Value ScalarBuilder::splat(Value scalar, ArrayRef<int64_t> shape) {
  return createOrFold<SplatOp>(RankedTensorType::get(shape, scalar.getType()),
                               scalar);
}

Value ScalarBuilder::reshape(Value tile, ArrayRef<int64_t> shape) {
  return createOrFold<ReshapeOp>(
      RankedTensorType::get(shape, getElementTypeOrSelf(tile)), tile);
}

std::pair<Value, Value> ScalarBuilder::getExtremes(Value tile) {
  Type element = getElementTypeOrSelf(tile);
  auto reduce = ReduceOp::create(*this, TypeRange{element, element},
                                 ValueRange{tile, tile}, /*axis=*/0);
  InsertionGuard guard(*this);
  Block *body =
      createBlock(&reduce.getRegion(), {}, SmallVector<Type>(4, element),
                  SmallVector<Location>(4, getLoc()));
  YieldOp::create(*this,
                  ValueRange{min(body->getArgument(0), body->getArgument(2)),
                             max(body->getArgument(1), body->getArgument(3))});
  return {reduce.getResult(0), reduce.getResult(1)};
}

ScalarBuilder::Values
ScalarBuilder::loop(Value begin, Value end, int64_t step, ValueRange initial,
                    function_ref<Values(Value, ValueRange)> body) {
  std::optional<int64_t> first = getConstantIntValue(begin);
  std::optional<int64_t> limit = getConstantIntValue(end);
  if (begin == end || (first && limit && *limit <= *first))
    return initial;
  if (first && limit && *limit - *first <= step)
    return body(begin, initial);
  auto build = [&](OpBuilder &nested, Location, Value iv, ValueRange carried) {
    InsertionGuard guard(*this);
    setInsertionPointToEnd(nested.getInsertionBlock());
    scf::YieldOp::create(*this, body(iv, carried));
  };
  return scf::ForOp::create(*this, begin, end, constant(begin.getType(), step),
                            initial, build)
      .getResults();
}

void ScalarBuilder::loop(Value begin, Value end, int64_t step,
                         function_ref<void(Value)> body) {
  loop(begin, end, step, {}, [&](Value iv, ValueRange) {
    body(iv);
    return Values();
  });
}

ScalarBuilder::Values ScalarBuilder::branch(Value condition,
                                            function_ref<Values()> ifTrue,
                                            function_ref<Values()> ifFalse) {
  if (isTrue(condition))
    return ifTrue();
  if (isFalse(condition))
    return ifFalse();
  auto building = [&](function_ref<Values()> body) {
    return [this, body](OpBuilder &nested, Location) {
      InsertionGuard guard(*this);
      setInsertionPointToEnd(nested.getInsertionBlock());
      scf::YieldOp::create(*this, body());
    };
  };
  return scf::IfOp::create(*this, condition, building(ifTrue),
                           building(ifFalse))
      .getResults();
}

void ScalarBuilder::when(Value condition, function_ref<void()> body) {
  branch(
      condition,
      [&] {
        body();
        return Values();
      },
      [] { return Values(); });
}

bool ScalarBuilder::isTrue(Value condition) {
  return !condition || matchPattern(condition, m_One());
}

bool ScalarBuilder::isFalse(Value condition) {
  return condition && matchPattern(condition, m_Zero());
}

bool tile::hoistBefore(Value value, Operation *op) {
  Block *block = op->getBlock();
  SetVector<Operation *> late;
  SetVector<Value> needed;
  needed.insert(value);
  for (size_t i = 0; i < needed.size(); ++i) {
    Value next = needed[i];
    Operation *definition = next.getDefiningOp();
    if (next.getParentBlock() != block) {
      if (!next.getParentRegion()->isProperAncestor(block->getParent()))
        return false;
      continue;
    }
    if (!definition || definition->isBeforeInBlock(op))
      continue;
    if (definition == op || isa<LoopLikeOpInterface>(definition) ||
        !(isMemoryEffectFree(definition) ||
          hasSingleEffect<MemoryEffects::Allocate>(definition)))
      return false;
    late.insert(definition);
    needed.insert_range(definition->getOperands());
    getUsedValuesDefinedAbove(definition->getRegions(), needed);
  }
  SmallVector<Operation *> ordered = late.takeVector();
  llvm::sort(ordered,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  for (Operation *definition : ordered)
    definition->moveBefore(op);
  return true;
}

void tile::eraseDeadOps(Operation *root) {
  // Users come first in this order, so whole chains go in one walk.
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
}
