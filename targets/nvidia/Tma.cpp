//===- Tma.cpp - Tensor maps, TMA and mbarriers ---------------------------===//
//
// A launch passes the tensor maps that it can make as parameters. One that a
// program builds must lie in global memory. So the module has a pool of places
// for those, of which each running program locks one. That also keeps launches
// on different streams apart.
//
//===----------------------------------------------------------------------===//

#include "tilewright/analysis/gpu/Scratch.h"
#include "tilewright/runtime/TensorMaps.h"
#include "tilewright/targets/nvidia/internal/NvidiaEmitter.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tilewright::gpu {

/// More than the programs using TMA that a GPU usually holds at once.
constexpr int64_t mapPoolSize = 1024;

static Value isFirstThread(ThreadBuilder &b) {
  return b.hasClear(b.device.getThreads() - 1);
}

static Value isFirstWarp(ThreadBuilder &b) { return b.lt(b.thread, 32); }

/// The same one each time. `ptxas` knows that only one is elected, and
/// otherwise puts each copy in a loop over lanes.
void NvidiaEmitter::onElectedThread(function_ref<void()> build) {
  b.when(b.eq(getWarpStart(), 0), [&] {
    b.when(NVVM::ElectSyncOp::create(b, b.getI1Type(), Value()), build);
  });
}

/// See `runtime::TensorMapRecipe`.
static std::string writeRecipe(TensorMapOp op) {
  auto spell = [](Value operand) {
    if (BlockArgument argument = TensorMapOp::findArgument(operand))
      return "$" + std::to_string(argument.getArgNumber());
    return std::to_string(*getConstantIntValue(operand));
  };
  std::string text = llvm::formatv(
      "{0},{1}", tile::getElementBytes(op.getOrigin().getType().getPointee()),
      spell(op.getOrigin()));
  for (auto [box, size, stride] :
       llvm::zip_equal(op.getBox(), op.getSizes(), op.getStrides()))
    text += llvm::formatv(",{0},{1},{2}", box, spell(size), spell(stride));
  return text;
}

void NvidiaEmitter::addMapParameters() {
  DictionaryAttr byValue = b.getDictionaryAttr(
      {b.getNamedAttr(LLVM::LLVMDialect::getByValAttrName(),
                      TypeAttr::get(LLVM::LLVMArrayType::get(b.getI8Type(),
                                                             tensorMapBytes))),
       b.getNamedAttr(LLVM::LLVMDialect::getAlignAttrName(),
                      b.getI32IntegerAttr(alignof(runtime::TensorMap)))});
  llvm::MapVector<Attribute, BlockArgument> parameters;
  b.kernel.walk([&](TensorMapOp op) {
    if (!op.getAtLaunch())
      return;
    BlockArgument &parameter = parameters[b.getStringAttr(writeRecipe(op))];
    if (!parameter) {
      parameter = b.getBlock()->addArgument(
          LLVM::LLVMPointerType::get(b.getContext()), op.getLoc());
      b.addedParameters.emplace_back(parameter.getArgNumber(), byValue);
    }
    b.set(op.getMap(), 0, parameter);
  });
  if (parameters.empty())
    return;
  b.kernel->setAttr(tensorMapsAttrName,
                    b.getArrayAttr(llvm::to_vector(parameters.keys())));
}

void NvidiaEmitter::begin() {
  addMapParameters();
  b.kernel.walk([&](TensorMapOp op) {
    if (!op.getAtLaunch())
      maps.push_back(op);
  });
  if (maps.empty())
    return;
  Value pool = b.getGlobal(
      LLVM::LLVMArrayType::get(b.getI8Type(),
                               mapPoolSize * maps.size() * tensorMapBytes),
      {}, tensorMapBytes);
  Value locks =
      b.getGlobal(LLVM::LLVMArrayType::get(b.getI32Type(), mapPoolSize), {}, 4);
  auto claim = [&](Value previous) {
    Value place = b.createOrFold<arith::AndIOp>(b.add(previous, 1),
                                                b.i32(mapPoolSize - 1));
    Value wasHeld =
        update({tile::AtomicKind::Exchange, tile::MemoryOrder::Acquire,
                tile::MemoryScope::Device, b.addBytes(locks, b.mul(place, 4)),
                b.i32(1)},
               {});
    return std::pair(b.gt(wasHeld, 0), place);
  };
  auto findPlace = [&] {
    Value program = b.i32(0);
    for (unsigned axis : {2, 1, 0})
      program = b.add(b.mul(program, getNumPrograms(axis)), getProgramId(axis));
    return Values{retry(program, claim)};
  };
  Value place = b.branch(isFirstThread(b), findPlace, [&] {
                   return Values{b.i32(0)};
                 }).front();
  place = shuffle(place, b.i32(0));
  mapLock = b.addBytes(locks, b.mul(place, 4));
  ownMaps = b.addBytes(pool, b.mul(place, std::ssize(maps) * tensorMapBytes));
}

void NvidiaEmitter::finish() {
  if (!maps.empty())
    update({tile::AtomicKind::And, tile::MemoryOrder::Release,
            tile::MemoryScope::Device, mapLock, b.i32(0)},
           isFirstThread(b));
}

/// `runtime::TensorMapRecipe::fill` makes no map if this is false.
static Value fitsMap(ThreadBuilder &b, TensorMapOp op) {
  using Fields = runtime::TensorMapFields;
  int64_t bytes = tile::getElementBytes(op.getOrigin().getType().getPointee());
  Value fits;
  auto require = [&](Value number, int64_t limit) {
    fits = b.both(fits, b.compare(arith::CmpIPredicate::ult, number, limit));
  };
  for (auto [size, stride] : llvm::zip_equal(op.getSizes(), op.getStrides())) {
    require(b.sub(b.get(size), 1), Fields::sizeLimit - 1);
    require(b.get(stride), Fields::strideLimit / bytes);
  }
  auto align = [&](Value source, Value number, int64_t multiple) {
    if (b.facts.get(source).zeros < llvm::Log2_64(multiple))
      fits = b.both(fits, b.eq(b.alignDown(number, multiple), number));
  };
  align(op.getOrigin(),
        LLVM::PtrToIntOp::create(b, b.getI64Type(), b.get(op.getOrigin())),
        Fields::alignment);
  for (Value stride : op.getStrides().drop_front())
    align(stride, b.get(stride), int64_t(Fields::alignment) / bytes);
  if (op.getPadding())
    fits = b.both(fits, b.eq(b.toWords(b.get(op.getPadding())).front(), 0));
  return fits;
}

void NvidiaEmitter::emit(TensorMapOp op) {
  if (!op.getAtLaunch())
    buildMap(op);
  b.set(op.getFits(), 0, fitsMap(b, op));
}

void NvidiaEmitter::buildMap(TensorMapOp op) {
  Value draft = b.getShared(op);
  Value map = toGeneric(b.addBytes(
      ownMaps, (llvm::find(maps, op) - maps.begin()) * tensorMapBytes));
  int64_t bytes = tile::getElementBytes(op.getOrigin().getType().getPointee());
  auto replace = [&](StringRef field, std::optional<size_t> axis, Value value,
                     std::optional<int64_t> constant = {}) {
    InlinePtx ptx(b);
    ptx.build(llvm::formatv(
        "tensormap.replace.tile.{0}.shared::cta.b1024.b{1} {2}, {3}{4};", field,
        value ? 8 * b.getBytes(value.getType()) : 32, ptx.add(Address{draft}),
        axis ? std::to_string(*axis) + ", " : "",
        value ? ptx.add(value) : std::to_string(*constant)));
  };
  auto fill = [&] {
    replace("global_address", {}, b.get(op.getOrigin()));
    replace("rank", {}, {}, std::ssize(op.getBox()) - 1);
    for (auto [axis, box, size, stride] :
         llvm::enumerate(op.getBox(), op.getSizes(), op.getStrides())) {
      replace("box_dim", axis, b.i32(box));
      replace("global_dim", axis, b.resize(b.get(size), b.getI32Type()));
      replace("element_stride", axis, b.i32(1));
      if (axis > 0)
        replace("global_stride", axis - 1, b.mul(b.get(stride), bytes));
    }
    // Unsigned integers of the element's size.
    replace("elemtype", {}, {}, bytes / 2);
    replace("interleave_layout", {}, {}, 0);
    replace("swizzle_mode", {}, {},
            llvm::Log2_64(op.getBox().front() * bytes) - 4);
    replace("fill_mode", {}, {}, 0);
  };
  b.when(isFirstWarp(b), [&] {
    b.storeWords(b.addBytes(draft, b.mul(b.thread, 4)), b.i32(0));
    NVVM::SyncWarpOp::create(b, b.i32(-1));
    b.when(isFirstThread(b), fill);
    NVVM::SyncWarpOp::create(b, b.i32(-1));
    InlinePtx ptx(b);
    ptx.build(llvm::formatv(
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic."
        "release.gpu.sync.aligned {0}, {1}, 128;\n\t"
        "fence.proxy.tensormap::generic.acquire.gpu {0}, 128;",
        ptx.add(Address{map}), ptx.add(Address{draft})));
    // The copy above reads its draft as TMA would.
    NVVM::CpAsyncBulkCommitGroupOp::create(b);
    NVVM::CpAsyncBulkWaitGroupOp::create(b, 0, b.getUnitAttr());
  });
  b.set(op.getMap(), 0, map);
}

void NvidiaEmitter::emit(ProxyFenceOp) { fenceSharedProxy(); }

static void forEachMbarrier(ThreadBuilder &b, Value mbarriers,
                            function_ref<void(Value)> visit) {
  b.when(isFirstThread(b), [&] {
    for (int64_t slot :
         llvm::seq(cast<BufferType>(mbarriers.getType()).getSlots()))
      visit(b.addBytes(b.getShared(mbarriers.getDefiningOp()), slot * 8));
  });
}

void NvidiaEmitter::emit(MbarrierInitOp op) {
  forEachMbarrier(b, op.getMbarriers(), [&](Value mbarrier) {
    NVVM::MBarrierInitOp::create(b, mbarrier, b.i32(op.getCopies()), Value());
  });
  // Copies must see the mbarriers, and all that the program has written so far.
  NVVM::FenceProxyOp::create(b, NVVM::ProxyKind::async,
                             NVVM::SharedSpaceAttr());
}

void NvidiaEmitter::emit(MbarrierInvalidateOp op) {
  forEachMbarrier(b, op.getMbarriers(), [&](Value mbarrier) {
    NVVM::MBarrierInvalOp::create(b, mbarrier);
  });
}

/// What TMA would do, an element at a time. It is rare, so it is kept small.
template <typename OpT>
void NvidiaEmitter::copyByThreads(
    OpT op, function_ref<void(Value, Value, Value)> move) {
  auto map = cast<TensorMapOp>(op.getMap().getDefiningOp());
  BufferType type = op.getBuffer().getType();
  int64_t bytes = type.getElementBytes(), threads = b.device.getThreads();
  int64_t count = type.getTile().getNumElements();
  auto step = [&](Value number, Values carried) {
    // Boxes lie end to end, and then follow one another along the first axis.
    Value index = b.add(b.mul(number, threads), b.thread), rest = index;
    Values position = b.get(op.getPosition());
    for (auto [at, size] : llvm::zip_equal(position, map.getBox())) {
      at = b.add(at, b.toI64(b.rem(rest, size)));
      rest = b.div(rest, size);
    }
    position[0] = b.add(position[0], b.toI64(b.mul(rest, map.getBox()[0])));
    Value isInside, offset = b.i64(0);
    for (auto [at, size, stride] :
         llvm::zip_equal(position, map.getSizes(), map.getStrides())) {
      isInside = b.both(isInside, b.both(b.ge(at, 0), b.lt(at, b.get(size))));
      offset = b.add(b.mul(at, b.get(stride)), offset);
    }
    // The swizzle: bits 7 and up of the address flip bits 4 and up.
    Value place = b.mul(index, bytes);
    LinearMap swizzle{getBits(type.getSlotBytes() - 1)};
    for (Index bit : getBits(map.getBox()[0] * bytes / vectorBytes - 1))
      if (size_t from = 7 + llvm::Log2_32(bit); from < swizzle.bases.size())
        swizzle.bases[from] |= bit * vectorBytes;
    b.when(count < threads ? b.lt(index, count) : Value(), [&] {
      move(b.addBytes(b.get(map.getOrigin()), b.mul(offset, bytes)), isInside,
           b.addBytes(b.getSlot(op.getBuffer(), op.getSlot()),
                      b.map(swizzle, place)));
    });
    return carried;
  };
  b.rolledLoop(llvm::divideCeil(count, threads), b.i32(0), step);
}

/// The position of each of a copy's boxes. One that takes more than 32 bits is
/// as much outside the array as the nearest that does not.
template <typename OpT>
static SmallVector<Values> placeBoxes(ThreadBuilder &b, OpT op) {
  auto position = llvm::map_to_vector(b.get(op.getPosition()), [&](Value at) {
    auto widened = at.getDefiningOp<arith::ExtSIOp>();
    return b.resize(
        widened ? widened.getIn()
                : b.clamp(at, INT32_MIN, runtime::TensorMapFields::sizeLimit),
        b.getI32Type());
  });
  ArrayRef<int64_t> box =
      cast<TensorMapOp>(op.getMap().getDefiningOp()).getBox();
  SmallVector<Values> boxes(
      op.getBuffer().getType().getTile().getNumElements() /
          llvm::product_of(box),
      position);
  for (auto [number, each] : llvm::enumerate(boxes))
    each.front() = b.add(each.front(), int64_t(number) * box.front());
  return boxes;
}

/// The address of one of a copy's `count` boxes, which lie end to end.
template <typename OpT>
static Address locateBox(ThreadBuilder &b, OpT op, size_t number,
                         size_t count) {
  return {b.getSlot(op.getBuffer(), op.getSlot()),
          int64_t(op.getBuffer().getType().getSlotBytes() / count * number)};
}

void NvidiaEmitter::loadByThreads(TmaLoadOp op) {
  Value mbarrier = b.getSlot(op.getMbarriers(), op.getSlot());
  Value padding = op.getMap().getDefiningOp<TensorMapOp>().getPadding();
  Type word = b.getIntegerType(8 * op.getBuffer().getType().getElementBytes());
  Value other = padding ? b.toWords(b.get(padding)).front() : b.zero(word);
  copyByThreads(op, [&](Value global, Value isInside, Value shared) {
    b.storeWords(shared, load({global}, isInside, other, {}));
  });
  fenceSharedProxy();
  barrier();
  b.when(isFirstThread(b), [&] {
    NVVM::MBarrierArriveOp::create(b, Type(), mbarrier, Value(),
                                   NVVM::MemScopeKind::CTA,
                                   /*relaxed=*/false);
  });
}

void NvidiaEmitter::issue(TmaLoadOp op) {
  Value mbarrier = b.getSlot(op.getMbarriers(), op.getSlot());
  NVVM::MBarrierArriveExpectTxOp::create(
      b, Type(), mbarrier, b.i32(op.getBuffer().getType().getSlotBytes()),
      NVVM::MemScopeKind::CTA, /*relaxed=*/false, Value());
  SmallVector<Values> boxes = placeBoxes(b, op);
  for (auto [number, position] : llvm::enumerate(boxes)) {
    InlinePtx ptx(b);
    // Hopper's oldest assemblers know only the cluster's space.
    ptx.build(llvm::formatv(
        "cp.async.bulk.tensor.{0}d.shared::{1}.global.mbarrier::complete_"
        "tx::bytes {2}, [{3}, {4}], {5};",
        position.size(), b.device.generation == 90 ? "cluster" : "cta",
        ptx.add(locateBox(b, op, number, boxes.size())),
        ptx.add(b.get(op.getMap())), ptx.addList(position),
        ptx.add(Address{mbarrier})));
  }
}

void NvidiaEmitter::emit(TmaLoadOp op) {
  if (op.getIsSlow()) {
    b.inColdPath([&] { return loadByThreads(op), Values(); });
    return;
  }
  // The last of a run of loads issues them all, after one election.
  auto isInRun = [](Operation *other) {
    auto load = dyn_cast_if_present<TmaLoadOp>(other);
    return load && !load.getIsSlow();
  };
  if (isInRun(op->getNextNode()))
    return;
  Operation *first = op;
  while (isInRun(first->getPrevNode()))
    first = first->getPrevNode();
  onElectedThread([&] {
    for (; isInRun(first); first = first->getNextNode())
      issue(cast<TmaLoadOp>(first));
  });
}

void NvidiaEmitter::emit(TmaStoreOp op) {
  auto byTma = [&] {
    SmallVector<Values> boxes = placeBoxes(b, op);
    for (auto [number, position] : llvm::enumerate(boxes)) {
      InlinePtx ptx(b);
      ptx.build(llvm::formatv(
          "cp.async.bulk.tensor.{0}d.global.shared::cta.bulk_group [{1}, {2}], "
          "{3};",
          position.size(), ptx.add(b.get(op.getMap())), ptx.addList(position),
          ptx.add(locateBox(b, op, number, boxes.size()))));
    }
    NVVM::CpAsyncBulkCommitGroupOp::create(b);
    NVVM::CpAsyncBulkWaitGroupOp::create(b, 0, op.getIsLastAttr());
  };
  auto byThreads = [&] {
    copyByThreads(op, [&](Value global, Value isInside, Value shared) {
      store({global}, isInside,
            b.loadWords(shared, op.getBuffer().getType().getElementBytes()),
            {});
    });
    // A later copy must come after these stores.
    NVVM::FenceProxyOp::create(b, NVVM::ProxyKind::async,
                               NVVM::SharedSpaceAttr());
    return Values();
  };
  // Only a load may start before the array, as a box whose position wraps
  // would.
  Value fits = b.get(op.getMap().getDefiningOp<TensorMapOp>().getFits());
  int64_t last =
      INT32_MAX - op.getBuffer().getType().getTile().getNumElements();
  for (Value at : b.get(op.getPosition()))
    fits = b.both(fits, b.compare(arith::CmpIPredicate::ule, at, last));
  b.branch(
      LLVM::ExpectOp::create(b, fits, b.boolean(true)),
      [&] { return onElectedThread(byTma), Values(); },
      [&] { return b.inColdPath(byThreads); });
}

void NvidiaEmitter::emit(MbarrierWaitOp op) {
  Value mbarrier = b.getSlot(op.getMbarriers(), op.getSlot());
  retry(b.get(op.getParity()), [&](Value parity) {
    InlinePtx ptx(b);
    std::string result = ptx.addResults(b.getI1Type());
    Value isDone =
        ptx.build(llvm::formatv(
                      "mbarrier.try_wait.parity.shared.b64 {0}, {1}, {2};",
                      result, ptx.add(Address{mbarrier}), ptx.add(parity)))
            .front();
    return std::pair(b.negate(isDone), parity);
  });
}

} // namespace tilewright::gpu
