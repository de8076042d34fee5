//===- BulkCopies.cpp - Hopper's bulk and tensor copies -------------------===//

#include "tilewright/simulator/internal/ptx/Fragments.h"
#include "tilewright/simulator/internal/ptx/Memory.h"
#include "tilewright/simulator/internal/ptx/TensorMapFields.h"

#include "tilewright/simulator/internal/engine/Block.h"

using namespace tilewright::simulator;
using namespace tilewright::simulator::ptx;
using Class = InstructionClass;

namespace {
/// One `cp.async.bulk` or `cp.reduce.async.bulk`.
struct BulkCopy {
  /// For a tensor copy, the global one is the tensor map's.
  Address to, from;
  bool isLoad = false;
  Address mbarrier;
  /// Set unless it is a tensor copy.
  Row size;
  std::vector<Row> coordinates;
  /// For each type that the copy may have, by PTX's number for it.
  std::vector<std::optional<Combiner>> reductions;

  void operator()(Warp &warp, Mask lanes) const;
  void describeBytes(Warp &warp, unsigned lane, Transfer &transfer) const;
  void describeBox(Warp &warp, unsigned lane, Transfer &transfer) const;
};
} // namespace

void BulkCopy::describeBytes(Warp &warp, unsigned lane,
                             Transfer &transfer) const {
  uint32_t bytes = warp.at(size)[lane];
  if (bytes % 16)
    warp.fail(FaultKind::Misaligned, lane,
              "a bulk copy is a multiple of 16 bytes, but this has ", bytes);
  if (!bytes)
    return;
  Block &block = *warp.block;
  Span source =
      block.findSpan(warp, lane, from.get(warp, lane), bytes, 16, false);
  transfer.reads.add(source);
  transfer.writes.add(
      block.findSpan(warp, lane, to.get(warp, lane), bytes, 16, true));
  transfer.writes.data.assign(source.host, source.host + bytes);
  if (!reductions.empty())
    transfer.reduction = reductions.front();
}

static TensorMapFields readTensorMap(Warp &warp, unsigned lane,
                                     uint64_t address) {
  Block &block = *warp.block;
  if (Space space = getSpace(address);
      space == Space::Shared || space == Space::Local)
    warp.fail(FaultKind::OutOfBounds, lane, "a tensor map cannot be used at ",
              describeAddress(address));
  TensorMapFields map;
  Footprint &footprint = block.scratch;
  footprint.clear();
  footprint.add(block.findSpan(warp, lane, address, sizeof(map), 64, false));
  block.access(footprint, {Touch::Kind::Read, warp.getSite()});
  const Stamp *write = block.races.findOrdinaryWrite(address);
  if (write && write->time > block.tensorMapFences[address])
    block.grid->raise(
        FaultKind::Race,
        join("race on the tensor map at ", describeAddress(address),
             ": no acquiring fence.proxy.tensormap follows its change"),
        {{"a use by", block.id, warp.getThread(lane), warp.getSite()},
         {"the write by", block.id, unsigned(write->agent), write->site}});
  std::memcpy(&map, footprint.spans.front().host, sizeof(map));
  if (std::optional<Fault> fault = map.findFault())
    warp.fail(fault->kind, lane, fault->message);
  return map;
}

/// Exchanges pieces of 16 bytes within each row. Doing so twice undoes it.
static void swizzle(std::span<uint8_t> bytes, uint32_t address,
                    uint32_t width) {
  for (uint32_t at = 0; at < bytes.size(); at += 16) {
    uint32_t other = at ^ ((address + at) >> 7 & (width / 16 - 1)) << 4;
    if (at < other)
      std::swap_ranges(&bytes[at], &bytes[at] + 16, &bytes[other]);
  }
}

/// Adds the part of each of a box's rows that lies within the tensor. Their
/// data offsets are those in a dense box.
static void addRows(Warp &warp, unsigned lane, const TensorMapFields &map,
                    std::span<const int64_t> corner,
                    std::span<const uint32_t> counts, bool isWrite,
                    Footprint &footprint) {
  unsigned bytes = map.getElementType()->bits / 8;
  int64_t begin = std::max<int64_t>(corner[0], 0);
  int64_t end = std::min<int64_t>(corner[0] + map.box[0], map.sizes[0]);
  uint32_t rows = 1;
  for (uint32_t count : counts.subspan(1))
    rows *= count;
  for (uint32_t row = 0; row < rows && begin < end; ++row) {
    uint64_t address = map.address + begin * bytes;
    bool isInside = true;
    for (uint32_t axis = 1, rest = row; axis < corner.size();
         rest /= counts[axis++]) {
      uint64_t at =
          corner[axis] + rest % counts[axis] * map.elementStrides[axis];
      isInside &= at < map.sizes[axis];
      address += at * map.strides[axis - 1];
    }
    if (!isInside)
      continue;
    Span span = warp.block->findSpan(warp, lane, address, (end - begin) * bytes,
                                     1, isWrite);
    span.dataOffset = (row * map.box[0] + begin - corner[0]) * bytes;
    footprint.add(span);
  }
}

static void roundToTf32(std::span<uint8_t> bytes) {
  for (uint32_t &word :
       std::span(reinterpret_cast<uint32_t *>(bytes.data()), bytes.size() / 4))
    word = Encoding{Format::TF32}.encode(std::bit_cast<float>(word));
}

void BulkCopy::describeBox(Warp &warp, unsigned lane,
                           Transfer &transfer) const {
  TensorMapFields map =
      readTensorMap(warp, lane, (isLoad ? from : to).get(warp, lane));
  if (map.lastAxis + 1 != coordinates.size())
    warp.fail(FaultKind::Unsupported, lane, "a copy along ", coordinates.size(),
              " axes uses a tensor map with ", map.lastAxis + 1);
  Type type = *map.getElementType();
  std::vector<int64_t> corner;
  std::vector<uint32_t> counts;
  uint64_t bytes = type.bits / 8;
  for (size_t axis = 0; axis < coordinates.size(); ++axis) {
    corner.push_back(warp.at<int32_t>(coordinates[axis])[lane]);
    uint32_t step = axis ? map.elementStrides[axis] : 1;
    bytes *= counts.emplace_back((map.box[axis] + step - 1) / step);
  }
  if (corner[0] * type.bits % 128)
    warp.fail(FaultKind::Misaligned, lane, "a box must start at a multiple of ",
              "16 bytes, but starts at element ", corner[0]);
  if (!isLoad && std::ranges::min(corner) < 0)
    warp.fail(FaultKind::OutOfBounds, lane,
              "a box that is stored cannot start at a negative coordinate");

  Span tile = warp.block->findSpan(
      warp, lane, (isLoad ? to : from).get(warp, lane), bytes, 128, isLoad);
  Footprint &tensor = isLoad ? transfer.reads : transfer.writes;
  (isLoad ? transfer.writes : transfer.reads).add(tile);
  addRows(warp, lane, map, corner, counts, !isLoad, tensor);
  std::vector<uint8_t> &data = transfer.writes.data;
  data.assign(tile.host, tile.host + bytes);
  if (isLoad) {
    for (size_t i = 0; i < bytes; ++i)
      data[i] = !map.fill ? 0 : i % 2 ? 0x7f : 0xf7;
    for (const Span &span : tensor.spans)
      std::memcpy(&data[span.dataOffset], span.host, span.size);
    if (type.format == Format::TF32)
      roundToTf32(data);
  }
  swizzle(data, tile.address, map.getSwizzleWidth());
  if (reductions.empty())
    return;
  transfer.reduction = reductions[map.elementType];
  if (!transfer.reduction)
    warp.fail(FaultKind::Unsupported, lane,
              "this reduction does not take the tensor map's type");
}

void BulkCopy::operator()(Warp &warp, Mask lanes) const {
  Block &block = *warp.block;
  for (unsigned lane : Lanes{lanes}) {
    auto transfer = block.transfers.begin(
        warp, laneBit(lane), isLoad ? Queue::Mbarrier : Queue::Bulk);
    if (isLoad) {
      transfer->key = mbarrier.get(warp, lane);
      block.mbarriers.attach({warp, lane, transfer->key});
    }
    if (size)
      describeBytes(warp, lane, *transfer);
    else
      describeBox(warp, lane, *transfer);
    for (const Footprint *side : {&transfer->reads, &transfer->writes})
      if (!side->isShared())
        block.countTraffic(*side, transfer->site);
    block.transfers.issue(std::move(transfer));
  }
  block.signal();
}

static std::vector<std::optional<Combiner>> takeReductions(Lowering &l,
                                                           bool isTensor) {
  Reduction reduction = takeReduction(l);
  l.take("noftz");
  if (!isTensor)
    return {makeCombiner(l, reduction, l.takeType())};
  std::vector<std::optional<Combiner>> combiners;
  for (TensorMapFields map = {}; map.getElementType(); ++map.elementType)
    combiners.push_back(findCombiner(reduction, *map.getElementType()));
  return combiners;
}

Class ptx::lowerBulkCopy(Lowering &l) {
  l.requireVersion(90);
  l.getCode().usesAsyncProxy = true;
  l.ignore({"async", "bulk"});
  bool isTensor = l.take("tensor"), prefetches = l.take("prefetch");
  unsigned rank = 0;
  if (isTensor) {
    rank = 1 + l.expectOneOf({"1d", "2d", "3d", "4d", "5d"});
    l.take("tile");
  }
  if (prefetches) {
    l.ignore({"L2", "global", "L2::cache_hint"});
    l.getOperand(std::max<size_t>(l.countOperands(), 1) - 1);
    return Class::Move;
  }

  Space toSpace = l.takeSpace(), fromSpace = l.takeSpace();
  BulkCopy copy = {l.readAddress(0, toSpace), l.readAddress(1, fromSpace),
                   toSpace == Space::Shared};
  if (std::max(toSpace, fromSpace) != Space::Shared ||
      (isTensor && toSpace == fromSpace))
    l.decline("it does not copy between these spaces");
  unsigned next = 2;
  if (isTensor) {
    const Operand &tensor = l.getOperand(copy.isLoad);
    if (tensor.items.size() != 2 || tensor.items[1].items.size() != rank)
      l.reject("expected a tensor map and ", rank, " coordinates");
    for (const Operand &coordinate : tensor.items[1].items)
      copy.coordinates.push_back(l.place(l.read(coordinate, u32)));
  } else {
    copy.size = l.place(l.read(next++, u32));
  }
  l.expectOneOf({copy.isLoad ? "mbarrier::complete_tx::bytes" : "bulk_group"});
  if (copy.isLoad)
    copy.mbarrier = l.readAddress(next++, Space::Shared);
  if (l.take("reduce"))
    copy.reductions = takeReductions(l, isTensor);
  takeCacheHints(l, next);
  l.act(std::move(copy));
  return Class::Global;
}

void ptx::emitTensorMapFence(Lowering &l) {
  l.requireVersion(90);
  l.readConstant(1);
  l.act([address = l.readAddress(0, Space::Generic)](Warp &warp, Mask lanes) {
    Block &block = *warp.block;
    for (unsigned lane : Lanes{lanes})
      block.tensorMapFences[address.get(warp, lane)] = block.ordering.tick();
  });
}

static void emitFieldReplacement(Lowering &l) {
  using Map = TensorMapFields;
  struct Field {
    size_t offset;
    unsigned bytes, count;
  };
  static constexpr Field fields[] = {
      {offsetof(Map, address), 8, 1},         {offsetof(Map, strides), 8, 4},
      {offsetof(Map, sizes), 4, 5},           {offsetof(Map, box), 4, 5},
      {offsetof(Map, elementStrides), 4, 5},  {offsetof(Map, lastAxis), 4, 1},
      {offsetof(Map, elementType), 4, 1},     {offsetof(Map, interleave), 4, 1},
      {offsetof(Map, swizzle), 4, 1},         {offsetof(Map, fill), 4, 1},
      {offsetof(Map, swizzleAtomicity), 4, 1}};
  Field field = fields[l.expectOneOf(
      {"global_address", "global_stride", "global_dim", "box_dim",
       "element_stride", "rank", "elemtype", "interleave_layout",
       "swizzle_mode", "fill_mode", "swizzle_atomicity"})];
  l.ignore({"tile", "b1024"});
  l.expectOneOf({field.bytes == 8 ? "b64" : "b32"});
  uint64_t axis = field.count > 1 ? l.readConstant(1) : 0;
  if (axis >= field.count)
    l.reject("this field has no element ", axis);
  Address address = l.readAddress(0, l.takeSpace());
  address.offset += field.offset + axis * field.bytes;
  emitStore(
      l, {address, field.bytes, field.bytes},
      Values{l.read(1 + (field.count > 1), field.bytes == 8 ? u64 : u32)});
}

/// The warp meets, and copies the map as one.
static void emitMapCopy(Lowering &l) {
  l.ignore({"global", "shared::cta", "tensormap::generic"});
  l.takeOrder();
  if (l.readConstant(2) != sizeof(TensorMapFields))
    l.reject("a tensor map has 128 bytes");
  actAligned(l, [to = l.readAddress(0, Space::Global),
                 from = l.readAddress(1, Space::Shared)](Warp &warp) {
    Block &block = *warp.block;
    block.ordering.syncLanes(warp.index, warp.live);
    Footprint &footprint = block.scratch;
    footprint.clear();
    Span source = block.findSpan(warp, 0, from.get(warp, 0), 128, 128, false);
    footprint.add(source);
    block.access(footprint, {Touch::Kind::Read, warp.getSite()});
    footprint.clear();
    footprint.add(block.findSpan(warp, 0, to.get(warp, 0), 128, 64, true));
    footprint.data.assign(source.host, source.host + 128);
    block.access(footprint, {Touch::Kind::Write, warp.getSite()});
    block.ordering.syncLanes(warp.index, warp.live);
  });
}

void ptx::addTensorCopies(Handlers &handlers) {
  handlers["tensormap"] = [](Lowering &l) {
    l.requireVersion(90);
    l.getCode().usesAsyncProxy = true;
    if (l.expectOneOf({"replace", "cp_fenceproxy"})) {
      emitMapCopy(l);
      return Class::Global;
    }
    emitFieldReplacement(l);
    return Class::Shared;
  };
}
