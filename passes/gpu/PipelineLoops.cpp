//===- PipelineLoops.cpp - Load the operands of dots early ----------------===//

#include "tilewright/analysis/gpu/Scratch.h"
#include "tilewright/dialects/tile/Hints.h"
#include "tilewright/passes/gpu/support/AsyncDots.h"
#include "tilewright/passes/gpu/support/DevicePass.h"
#include "tilewright/passes/gpu/support/PipelinedLoop.h"
#include "tilewright/passes/gpu/support/Signs.h"
#include "tilewright/passes/gpu/support/Stream.h"

using namespace mlir;

namespace tilewright::gpu {

#define GEN_PASS_DEF_PIPELINELOOPSPASS
#include "tilewright/passes/gpu/Passes.h.inc"

/// Whether `loop` never writes what `load` reads.
static bool isUndisturbed(scf::ForOp loop, Operation *load) {
  GlobalEffect read = *GlobalEffect::get(load);
  auto disturbs = [&](Operation *op) {
    std::optional<GlobalEffect> effect = GlobalEffect::get(op);
    // An atomic whose result is unused tells the program nothing of others.
    if (auto atomic = dyn_cast<tile::AtomicRMWOp>(op);
        atomic && atomic.use_empty())
      effect->origin = tile::PointerOrigin(atomic.getPointer());
    // A failed assertion must stop the accesses after it.
    return WalkResult(failure(
        isa<tile::AssertOp>(op) ||
        (effect && effect->writes && effect->origin.mayOverlap(read.origin))));
  };
  return !loop.walk(disturbs).wasInterrupted();
}

using Values = TileBuilder::Values;

/// Left over for the scratch space of other ops.
constexpr int64_t reservedBytes = 4 << 10;
constexpr int maxStages = 16;
/// Registers seldom let more programs with a dot share a multiprocessor.
constexpr int64_t manyResident = 4;

namespace {
class Pipeliner {
public:
  Pipeliner(scf::ForOp loop, const Device &device, BitAnalysis &facts,
            bool observesOthers, bool buildsMaps)
      : loop(loop), device(device), facts(facts),
        observesOthers(observesOthers), buildsMaps(buildsMaps), b(loop),
        copied(loop, std::bind_front(isUndisturbed, loop)), fetched(copied),
        signs(loop, facts) {}

  void run(int stages);

private:
  void findLoads();
  bool addStream(Operation *load);
  bool isReadByThreads(const Stream &stream) const;
  void chooseDepth(int stages);

  bool canStayFull() const;
  Value getNextSlot(Value slot) {
    return b.select(b.eq(slot, slots - 1), b.i32(0), b.add(slot, 1));
  }
  Values issueCopies(ValueRange state);
  void pipelineCopies();
  void pipelineRegisters();
  void testAssumptions();
  void copySlowly(TileBuilder &at, ValueRange state);
  Values takeSlowStep(TileBuilder &at, ValueRange carried);

  scf::ForOp loop;
  const Device &device;
  BitAnalysis &facts;
  /// Whether any op of the kernel does; see `mayObserveOthers`.
  bool observesOthers;
  /// Whether a program can build a tensor map that no launch can.
  bool buildsMaps;
  TileBuilder b;
  tile::Lookahead copied, fetched;
  SignTests signs;
  std::vector<Stream> streams;
  /// The loads that go to registers instead.
  SmallVector<tile::LoadOp> prefetches;
  /// Where their lookahead's state, and then their tiles, lie among what the
  /// loop carries.
  size_t fetchedAt = 0, tilesAt = 0;
  /// Whether what is loaded ahead is right; null for always. Otherwise both
  /// lookaheads keep level with the loop, and load none of it.
  Value isFast;
  /// Applied last, since both lookaheads copy the original body.
  SmallVector<std::pair<Value, Value>> replacements;
  AsyncDots asyncDots;
  Value mbarriers;
  Pipeline pipeline;
  /// How many iterations ahead the copies run, and the slots that takes.
  int distance = 0, slots = 0;
  /// Whether a step refills a slot only once the dots of the step before are
  /// done with it. Otherwise it does so first.
  bool refillsLate = false;
};
} // namespace

bool Pipeliner::addStream(Operation *load) {
  Stream stream(load);
  auto described = dyn_cast<tile::DescriptorLoadOp>(load);
  bool isCopied = described ? device.hasTma &&
                                  !loop->isAncestor(described.getArray()) &&
                                  stream.tryTma(facts, buildsMaps)
                            : device.hasAsyncCopy && isa<tile::LoadOp>(load) &&
                                  stream.tryCopy(facts);
  if (!isCopied || !copied.add(stream.getAddress()))
    return false;
  streams.push_back(stream);
  return true;
}

static bool isLoad(Operation *op) {
  return isa<tile::LoadOp, tile::BlockLoadOp, tile::DescriptorLoadOp>(op);
}

void Pipeliner::findLoads() {
  SetVector<Value> operands;
  for (WriteOp write : loop.getOps<WriteOp>())
    operands.insert(write.getValue());
  for (DotOp dot : loop.getOps<DotOp>())
    operands.insert(dot.getLhs());
  if (tile::LoopHints::get(loop).stages)
    for (Operation &op : *loop.getBody())
      if (isLoad(&op))
        operands.insert(op.getResult(0));
  SmallVector<Operation *> loads;
  SmallVector<Value> broadcast;
  size_t next = 0;
  auto search = [&](bool entersBroadcasts) {
    for (; next < operands.size(); ++next) {
      Operation *op = operands[next].getDefiningOp();
      if (!op || op->getBlock() != loop.getBody() || !isTile(operands[next]))
        continue;
      if (isLoad(op))
        loads.push_back(op);
      else if (isa<tile::BroadcastOp>(op) && !entersBroadcasts)
        broadcast.push_back(op->getOperand(0));
      else if (isMemoryEffectFree(op) && op->getNumRegions() == 0)
        operands.insert_range(op->getOperands());
    }
  };
  search(false);
  // Scales and the like are needed in a layout that only a buffer gives freely.
  size_t whole = loads.size();
  operands.insert_range(broadcast);
  search(true);
  for (size_t number = 0; number < loads.size(); ++number) {
    Operation *load = loads[number];
    if (!isUndisturbed(loop, load))
      continue;
    // With nothing to order it after another program's store, it is a hint.
    if (auto plain = dyn_cast<tile::LoadOp>(load); plain && !observesOthers)
      plain.setIsCoherent(false);
    if (getAccessedBlock(load)) {
      if (addStream(load))
        continue;
      load = expandToPointers(load);
    }
    if (tile::Lookahead trial = copied;
        device.hasAsyncCopy && trial.add(load->getOperands()))
      if (Operation *smaller = dropRepeats(cast<tile::LoadOp>(load), facts))
        load = smaller;
    if (!addStream(load) && number < whole && fetched.add(load->getResults()))
      prefetches.push_back(cast<tile::LoadOp>(load));
  }
}

/// Whether threads read the stream's buffer themselves. A `wgmma`
/// reads it through the asynchronous proxy, as TMA writes it.
bool Pipeliner::isReadByThreads(const Stream &stream) const {
  return llvm::any_of(stream.buffer.getUsers(), [&](Operation *user) {
    auto dot = dyn_cast<DotOp>(user);
    return isa<ReadOp>(user) || (dot && !isForWarpGroup(dot, device));
  });
}

void Pipeliner::chooseDepth(int stages) {
  int64_t perSlot = 0, rest = reservedBytes;
  SetVector<Value> others;
  loop.walk([&](DotOp op) {
    others.insert_range(ValueRange{op.getLhs(), op.getRhs()});
  });
  for (Stream &stream : streams) {
    perSlot += stream.type.getSlotBytes();
    if (stream.write)
      others.remove(stream.write.getBuffer());
  }
  for (Value other : others)
    if (auto type = dyn_cast<BufferType>(other.getType()))
      rest += type.getSlotBytes();

  if (std::optional<APInt> steps = loop.getStaticTripCount())
    stages = int(std::max<uint64_t>(steps->getLimitedValue(stages), 2));
  slots = std::min<int64_t>(stages, (device.sharedBytes - rest) / perSlot);
  distance = slots - 1;
  if (slots > 1)
    asyncDots = AsyncDots(loop, device, [&](Value buffer) {
      return llvm::any_of(streams, [&](Stream &stream) {
        return stream.write && stream.write.getBuffer() == buffer;
      });
    });
  if (!asyncDots.getEndOfOverrun())
    return;
  // Refilling late takes a second barrier if threads copy. One more slot spares
  // that, unless it would cost one of the first few resident programs.
  auto countResident = [&](int count) {
    return std::min(device.sharedBytes / (rest + count * perSlot),
                    manyResident);
  };
  refillsLate =
      countResident(slots + 1) < countResident(slots) ||
      llvm::all_of(
          streams, [](Stream &stream) { return stream.tma.has_value(); });
  slots += !refillsLate;
}

/// Whether the loop around asks for one pipeline through all of its steps, and
/// can have it.
bool Pipeliner::canStayFull() const {
  auto outer = dyn_cast<scf::ForOp>(pipeline.loop->getParentOp());
  if (!outer || !tile::LoopHints::get(outer).flatten ||
      outer.getUnsignedCmp() || diverges(outer))
    return false;
  // The buffers would no longer lend their space to the epilogue.
  int64_t bytes = reservedBytes, epilogue = 0;
  bool isAlone = true;
  outer.walk([&](Operation *op) {
    if (auto buffer = dyn_cast<AllocOp>(op); buffer && !buffer.use_empty())
      bytes += buffer.getType().getSlots() * buffer.getType().getSlotBytes();
    if (pipeline.loop->isAncestor(op))
      return;
    isAlone &= op == outer || !isa<DotOp, tile::GatherOp>(op);
    for (auto type : llvm::map_range(op->getOperandTypes(),
                                     llvm::DynCastTo<RankedTensorType>))
      if (type && GlobalEffect::get(op) &&
          !isa<tile::PointerType>(type.getElementType()))
        epilogue = std::max(epilogue,
                            type.getNumElements() *
                                tile::getElementBytes(type.getElementType()));
  });
  SmallVector<Operation *> reads;
  for (const Stream &stream : streams)
    reads.push_back(stream.load);
  pipeline.prologue->walk([&](tile::LoadOp load) { reads.push_back(load); });
  return isAlone &&
         bytes + std::max(epilogue, roundBytes) <= device.sharedBytes &&
         llvm::all_of(reads, std::bind_front(isUndisturbed, outer));
}

/// The state is a slot, and then the lookahead's own.
Values Pipeliner::issueCopies(ValueRange state) {
  Value slot = state.front();
  auto issue = [&](const IRMapping &copies, Value isLive) {
    auto lookUp = [&](Value value) {
      return signs.dropSigns(copies.lookupOrDefault(value));
    };
    b.when(b.both(isLive, isFast), [&] {
      for (Stream &stream : streams)
        stream.issue(b, slot, mbarriers, lookUp, /*isSlow=*/false);
    });
  };
  Values next = copied.step(b, state.drop_front(), issue);
  if (llvm::any_of(streams, [](const Stream &stream) { return !stream.tma; }))
    AsyncCommitOp::create(b);
  next.insert(next.begin(), getNextSlot(slot));
  return next;
}

void Pipeliner::copySlowly(TileBuilder &at, ValueRange state) {
  Values waited;
  copied.step(at, state.drop_front(), [&](const IRMapping &copies, Value) {
    auto lookUp = [&](Value value) { return copies.lookupOrDefault(value); };
    for (Stream &stream : streams) {
      stream.issue(at, state.front(), mbarriers, lookUp, /*isSlow=*/true);
      if (!stream.tma)
        waited.push_back(stream.buffer);
    }
  });
  if (waited.empty())
    return;
  AsyncCommitOp::create(at);
  AsyncWaitOp::create(at, 0, waited);
}

/// Gives what the main loop should carry into its step.
Values Pipeliner::takeSlowStep(TileBuilder &at, ValueRange carried) {
  Values tiles = carried.slice(tilesAt, prefetches.size());
  auto load = [&] {
    if (distance > 0)
      copySlowly(at, carried.drop_back(2).take_back(
                         pipeline.prologue.getNumResults()));
    Values loaded;
    if (!prefetches.empty())
      fetched.step(at, carried.slice(fetchedAt, tilesAt - fetchedAt),
                   [&](const IRMapping &copies, Value) {
                     for (Value tile : prefetches)
                       loaded.push_back(copies.lookup(tile));
                   });
    return loaded;
  };
  Values next = carried;
  llvm::copy(at.branch(at.negate(isFast), load, [&] { return tiles; }),
             next.begin() + tilesAt);
  return next;
}

void Pipeliner::testAssumptions() {
  SmallVector<Operation *> loads(prefetches.begin(), prefetches.end());
  b.setInsertionPoint(loop);
  for (Stream &stream : streams) {
    if (!stream.tma) {
      loads.push_back(stream.load);
      continue;
    }
    stream.map = stream.tma->createMap(loop);
    isFast = b.both(isFast, stream.map.getFits());
  }
  isFast = b.both(isFast, signs.test(b, loads));
}

void Pipeliner::pipelineCopies() {
  b.setInsertionPoint(loop);
  Values waited;
  for (Stream &stream : streams) {
    stream.allocate(b, slots);
    pipeline.setup.push_back(stream.buffer.getDefiningOp());
    if (!stream.tma)
      waited.push_back(stream.buffer);
  }
  if (waited.size() != streams.size()) {
    mbarriers = createMbarriers(b, slots);
    pipeline.setup.append(
        {mbarriers.getDefiningOp(),
         MbarrierInitOp::create(b, mbarriers, streams.size() - waited.size()),
         BarrierOp::create(b)});
  }
  Values state = copied.getInitialState(b);
  state.insert(state.begin(), b.i32(0));
  Value steps = isFast ? b.select(isFast, b.i32(distance), 0) : b.i32(distance);
  pipeline.prologue = scf::ForOp::create(b, b.i32(0), steps, b.i32(1), state);
  b.setInsertionPointToStart(pipeline.prologue.getBody());
  scf::YieldOp::create(b, issueCopies(pipeline.prologue.getRegionIterArgs()));
  b.setInsertionPoint(loop);
  state = pipeline.prologue.getResults();
  Values ahead = carry(loop, state), here = carry(loop, {b.i32(0), b.i32(0)});

  // One barrier then serves both the slot that is read and the one refilled.
  Value slot = here[0], parity = here[1];
  b.setInsertionPointToStart(loop.getBody());
  if (!waited.empty())
    AsyncWaitOp::create(b, distance - 1, waited);
  BarrierOp barrier;
  auto refill = [&] {
    barrier = BarrierOp::create(b);
    yield(loop, ahead, issueCopies(ahead));
  };
  if (!refillsLate)
    refill();
  if (mbarriers)
    MbarrierWaitOp::create(b, mbarriers, slot, parity);
  if (refillsLate) {
    b.setInsertionPointAfter(asyncDots.getEndOfOverrun());
    refill();
  }
  yield(loop, here,
        {getNextSlot(slot),
         b.select(b.eq(slot, slots - 1), b.negate(parity), parity)});
  for (Stream &stream : streams) {
    TileBuilder at(stream.load);
    if (Value tile = stream.consume(at, slot))
      replacements.emplace_back(stream.load->getResult(0), tile);
  }
  b.setInsertionPoint(barrier);
  pipeline.needsProxyFence = llvm::any_of(streams, [&](const Stream &stream) {
    return stream.tma && isReadByThreads(stream);
  });
  if (pipeline.needsProxyFence)
    ProxyFenceOp::create(b);

  b.setInsertionPointAfter(loop);
  asyncDots.apply(b);
  if (!waited.empty())
    AsyncWaitOp::create(b, 0, waited);
  pipeline.end = &*b.getInsertionPoint();
  if (mbarriers)
    pipeline.teardown.push_back(MbarrierInvalidateOp::create(b, mbarriers));
}

void Pipeliner::pipelineRegisters() {
  Values tiles;
  auto widen = [&](Value tile) -> Value {
    auto load = tile.getDefiningOp<tile::LoadOp>();
    Value pointer = signs.dropSigns(load.getPointer()),
          mask = signs.dropSigns(load.getMask());
    if (pointer == load.getPointer() && mask == load.getMask())
      return tile;
    auto wide = cast<tile::LoadOp>(b.clone(*load));
    TileBuilder before(wide);
    wide.getPointerMutable().set(pointer);
    wide.getMaskMutable().assign(
        isFast ? before.both(mask, before.splatLike(isFast, mask)) : mask);
    return wide;
  };
  auto fetch = [&](ValueRange state) {
    return fetched.step(b, state, [&](const IRMapping &copies, Value) {
      tiles = llvm::map_to_vector(
          prefetches, [&](Value load) { return widen(copies.lookup(load)); });
    });
  };
  b.setInsertionPoint(loop);
  Values level = fetched.getInitialState(b), state = fetch(level);
  for (auto [ahead, value] : llvm::zip_equal(state, level))
    ahead = isFast ? b.select(isFast, ahead, value) : ahead;
  fetchedAt = loop.getInitArgs().size();
  tilesAt = fetchedAt + state.size();
  state = carry(loop, state);
  Values current = carry(loop, tiles);

  // Fetching once the last tile is in its buffer lets them share registers.
  Operation *point = &loop.getBody()->front();
  for (tile::LoadOp load : prefetches) {
    Operation *user = Stream(load).write;
    user = user ? user : load;
    point = point->isBeforeInBlock(user) ? user : point;
  }
  b.setInsertionPointAfter(point);
  yield(loop, state, fetch(state));
  yield(loop, current, tiles);
  for (auto [load, tile] : llvm::zip_equal(prefetches, current))
    replacements.emplace_back(load, tile);
}

void Pipeliner::run(int stages) {
  findLoads();
  if (!streams.empty())
    chooseDepth(stages);
  if (distance <= 0)
    streams.clear();
  testAssumptions();
  if (!prefetches.empty())
    pipelineRegisters();
  if (distance > 0)
    pipelineCopies();
  pipeline.loop =
      isFast ? addSlowSteps(loop, isFast,
                            std::bind_front(&Pipeliner::takeSlowStep, this))
             : growResults(loop);
  for (auto [load, tile] : replacements)
    load.replaceAllUsesWith(tile);
  if (distance > 0 && canStayFull())
    runPrologueAhead(
        pipeline,
        std::bind_front(isUndisturbed,
                        cast<scf::ForOp>(pipeline.loop->getParentOp())));
}

namespace {
struct PipelineLoopsPass
    : DevicePass<impl::PipelineLoopsPassBase<PipelineLoopsPass>,
                 Stage::Padded> {
  using DevicePass::DevicePass;

  int getStages(scf::ForOp loop) const {
    return std::min(tile::LoopHints::get(loop).stages.value_or(stages),
                    maxStages);
  }

  void run(func::FuncOp kernel, const Device &device) final {
    SmallVector<scf::ForOp> loops;
    bool observesOthers = false;
    kernel.walk([&](Operation *op) {
      observesOthers |= mayObserveOthers(op);
      if (auto loop = dyn_cast<scf::ForOp>(op);
          loop && getStages(loop) > 1 && !loop.getUnsignedCmp() &&
          !diverges(loop) &&
          // Such a loop shares the pipeline of the one inside it.
          !(tile::LoopHints::get(loop).flatten &&
            !loop.getOps<scf::ForOp>().empty()) &&
          (!loop.getOps<DotOp>().empty() || tile::LoopHints::get(loop).stages))
        loops.push_back(loop);
    });
    for (scf::ForOp loop : loops) {
      BitAnalysis facts(kernel);
      Pipeliner(loop, device, facts, observesOthers, buildsTensorMaps)
          .run(getStages(loop));
      tile::eraseDeadOps(kernel);
    }
  }
};
} // namespace

} // namespace tilewright::gpu
