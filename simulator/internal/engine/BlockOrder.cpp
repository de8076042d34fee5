//===- BlockOrder.cpp - Orders code for reconvergence ---------------------===//

#include "tilewright/simulator/internal/engine/Builder.h"

#include <algorithm>

using namespace tilewright::simulator;
using Kind = Instruction::Kind;

static constexpr uint32_t none = ~0U;

namespace {
struct BasicBlock {
  uint32_t begin = 0, end = 0;
  /// Where its last instruction jumps, and where it falls.
  std::array<uint32_t, 2> successors = {none, none};
  std::vector<uint32_t> predecessors;
  /// Its place in reverse postorder.
  uint32_t rank = none;
  /// The header of the nearest loop around it, other than its own.
  uint32_t loop = none;
  bool isHeader = false;
  /// For a header, the blocks and inner headers of its loop.
  std::vector<uint32_t> members;
  uint32_t address = 0, latchAddress = 0;
};

class BlockOrder {
public:
  explicit BlockOrder(Code &code) : code(code) {}
  void run();

private:
  void split();
  std::vector<uint32_t> rankFrom(uint32_t entry);
  void findLoop(uint32_t header);
  void layOut(const std::vector<uint32_t> &ranked);
  void emit(uint32_t index, uint32_t following);
  void emitJump(const Instruction &model, uint32_t from, uint32_t to);
  bool isWithin(uint32_t block, uint32_t header) const;

  struct Jump {
    size_t instruction;
    uint32_t target;
    bool isToLatch;
  };

  Code &code;
  std::vector<BasicBlock> blocks;
  std::vector<uint32_t> blockAt;
  std::vector<Instruction> output;
  std::vector<Jump> jumps;
};
} // namespace

void BlockOrder::split() {
  const std::vector<Instruction> &input = code.instructions;
  std::vector<bool> isLeader(input.size() + 1);
  for (const Function &function : code.functions)
    isLeader[function.start] = true;
  for (size_t i = 0; i < input.size(); ++i) {
    if (input[i].kind == Kind::Branch)
      isLeader[input[i].immediate] = true;
    if (input[i].kind == Kind::Branch || input[i].kind == Kind::Leave)
      isLeader[i + 1] = true;
  }
  blockAt.resize(input.size());
  for (uint32_t i = 0; i < input.size(); ++i) {
    if (isLeader[i])
      blocks.push_back({i});
    blocks.back().end = i + 1;
    blockAt[i] = blocks.size() - 1;
  }
  for (uint32_t i = 0; i < blocks.size(); ++i) {
    const Instruction &last = input[blocks[i].end - 1];
    if (last.kind == Kind::Branch)
      blocks[i].successors[0] = blockAt[last.immediate];
    if (last.kind != Kind::Leave && (last.kind != Kind::Branch || last.guard))
      blocks[i].successors[1] = i + 1;
  }
}

std::vector<uint32_t> BlockOrder::rankFrom(uint32_t entry) {
  std::vector<uint32_t> order;
  std::vector<std::pair<uint32_t, unsigned>> stack = {{entry, 0}};
  blocks[entry].rank = 0;
  while (!stack.empty()) {
    auto [index, edge] = stack.back();
    if (edge == 2) {
      order.push_back(index);
      stack.pop_back();
      continue;
    }
    ++stack.back().second;
    uint32_t next = blocks[index].successors[edge];
    if (next == none)
      continue;
    blocks[next].predecessors.push_back(index);
    if (blocks[next].rank == none) {
      blocks[next].rank = 0;
      stack.emplace_back(next, 0);
    }
  }
  std::ranges::reverse(order);
  for (uint32_t rank = 0; rank < order.size(); ++rank)
    blocks[order[rank]].rank = rank;
  return order;
}

/// Claims what leads back to `header`. Inner loops are already known.
void BlockOrder::findLoop(uint32_t header) {
  std::vector<uint32_t> work = blocks[header].predecessors;
  while (!work.empty()) {
    uint32_t index = work.back();
    work.pop_back();
    if (blocks[index].rank < blocks[header].rank)
      continue;
    blocks[header].isHeader = true;
    while (blocks[index].loop != none)
      index = blocks[index].loop;
    if (index == header)
      continue;
    blocks[index].loop = header;
    work.insert(work.end(), blocks[index].predecessors.begin(),
                blocks[index].predecessors.end());
  }
}

bool BlockOrder::isWithin(uint32_t block, uint32_t header) const {
  if (!blocks[header].isHeader || blocks[block].rank < blocks[header].rank)
    return false;
  while (block != none && block != header)
    block = blocks[block].loop;
  return block == header;
}

void BlockOrder::emitJump(const Instruction &model, uint32_t from,
                          uint32_t to) {
  jumps.push_back({output.size(), to, from != none && isWithin(from, to)});
  output.push_back(model);
}

static Instruction makeJump(uint32_t site) {
  Instruction jump;
  jump.kind = Kind::Branch;
  jump.site = site;
  return jump;
}

void BlockOrder::emit(uint32_t index, uint32_t following) {
  BasicBlock &block = blocks[index];
  auto [jumped, fallen] = block.successors;
  auto input = code.instructions.begin();
  block.address = output.size();
  output.insert(output.end(), input + block.begin,
                input + block.end - (jumped != none));
  if (jumped != none)
    emitJump(input[block.end - 1], index, jumped);
  if (fallen != none && fallen != following)
    emitJump(makeJump(output.back().site), index, fallen);
}

void BlockOrder::layOut(const std::vector<uint32_t> &ranked) {
  struct Item {
    uint32_t block;
    bool isLatch;
  };
  std::vector<Item> stack, order;
  for (auto it = ranked.rbegin(); it != ranked.rend(); ++it) {
    if (uint32_t loop = blocks[*it].loop; loop != none)
      blocks[loop].members.push_back(*it);
    else
      stack.push_back({*it, false});
  }
  while (!stack.empty()) {
    Item item = order.emplace_back(stack.back());
    stack.pop_back();
    if (item.isLatch || !blocks[item.block].isHeader)
      continue;
    stack.push_back({item.block, true});
    for (uint32_t member : blocks[item.block].members)
      stack.push_back({member, false});
  }
  for (size_t i = 0; i < order.size(); ++i) {
    if (order[i].isLatch) {
      blocks[order[i].block].latchAddress = output.size();
      emitJump(makeJump(output.back().site), none, order[i].block);
      continue;
    }
    emit(order[i].block, i + 1 < order.size() ? order[i + 1].block : none);
  }
}

void BlockOrder::run() {
  split();
  output.reserve(code.instructions.size() + blocks.size());
  for (Function &function : code.functions) {
    uint32_t entry = blockAt[function.start];
    std::vector<uint32_t> ranked = rankFrom(entry);
    for (auto it = ranked.rbegin(); it != ranked.rend(); ++it)
      findLoop(*it);
    layOut(ranked);
    function.start = blocks[entry].address;
  }
  for (auto [instruction, target, isToLatch] : jumps)
    output[instruction].immediate =
        isToLatch ? blocks[target].latchAddress : blocks[target].address;
  code.instructions = std::move(output);
}

void tilewright::simulator::orderBlocks(Code &code) { BlockOrder(code).run(); }
