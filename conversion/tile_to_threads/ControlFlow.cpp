//===- ControlFlow.cpp - Loops and branches that carry tiles --------------===//

#include "tilewright/analysis/gpu/GlobalAccess.h"
#include "tilewright/conversion/tile_to_threads/internal/Lowerings.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tilewright::gpu {

namespace {
/// How a list of values passes along an edge of control flow, as scalars.
/// Narrow elements share words, as they do in registers.
class Bundle {
public:
  /// `targets` receive the values. `origins` hint at how they are packed.
  Bundle(ThreadBuilder &b, ValueRange targets, ValueRange origins = {});

  Values pack(ValueRange sources);
  void unpack(ValueRange targets, ValueRange scalars);
  SmallVector<Type> getTypes();

private:
  struct Member {
    Type element;
    /// The offsets of the words, and of the elements within one.
    Indices words, within;
  };

  ThreadBuilder &b;
  SmallVector<Member> members;
};
} // namespace

Bundle::Bundle(ThreadBuilder &b, ValueRange targets, ValueRange origins)
    : b(b) {
  for (auto [number, target] : llvm::enumerate(targets)) {
    Type element = b.getElementType(target);
    Index registers = b.getOwnRegisters(target);
    Indices packed;
    if (registers != 0 && !element.isInteger(1) && b.getBytes(element) < 4) {
      if (auto load = origins.empty()
                          ? nullptr
                          : origins[number].getDefiningOp<tile::LoadOp>())
        // What is loaded apart has a register of its own already.
        packed = GlobalAccess::get(load)->getVectorBits(b.facts, registers);
      else
        packed = getBits(registers);
      packed.truncate(std::min<size_t>(packed.size(), 2 / b.getBytes(element)));
    }
    members.push_back({element, getSubsets(registers & ~unite(packed)),
                       getCombinations(packed)});
  }
}

Values Bundle::pack(ValueRange sources) {
  Values scalars;
  for (auto [member, source] : llvm::zip_equal(members, sources)) {
    for (Index word : member.words) {
      Values elements = b.getEach(source, member.within, word);
      scalars.append(elements.size() == 1 ? elements : b.toWords(elements));
    }
  }
  return scalars;
}

void Bundle::unpack(ValueRange targets, ValueRange scalars) {
  auto scalar = scalars.begin();
  for (auto [member, target] : llvm::zip_equal(members, targets)) {
    for (Index word : member.words) {
      Values elements{*scalar++};
      if (member.within.size() > 1)
        elements = b.fromWords(elements, member.element);
      for (auto [step, element] : llvm::zip_equal(member.within, elements))
        b.set(target, word | step, element);
    }
  }
}

SmallVector<Type> Bundle::getTypes() {
  SmallVector<Type> types;
  for (const Member &member : members)
    types.append(member.words.size(),
                 member.within.size() == 1
                     ? member.element
                     : b.getIntegerType(8 * b.getBytes(member.element) *
                                        member.within.size()));
  return types;
}

/// A region builder that rebuilds `block`, whose arguments come in `arguments`,
/// and then calls `terminate`.
static auto rebuilding(ThreadBuilder &b, Block &block, Bundle &bundle,
                       function_ref<void()> terminate) {
  return [&, terminate](OpBuilder &nested, Location, ValueRange scalars) {
    OpBuilder::InsertionGuard guard(b);
    llvm::SaveAndRestore outermost(b.loopFreeBlock,
                                   b.loopFreeBlock ? b.loopFreeBlock
                                                   : b.getInsertionBlock());
    b.setInsertionPointToEnd(nested.getInsertionBlock());
    bundle.unpack(
        block.getArguments().drop_front(isa<scf::ForOp>(block.getParentOp())),
        scalars);
    b.lower(block);
    terminate();
  };
}

static void lower(ThreadBuilder &b, scf::ForOp op) {
  Bundle carried(b, op.getRegionIterArgs(), op.getYieldedValues());
  auto yield = [&] {
    scf::YieldOp::create(b, carried.pack(op.getYieldedValues()));
  };
  Values initial = carried.pack(op.getInitArgs());
  // The loop's builder moves the one that it is given.
  OpBuilder builder = b;
  auto loop = scf::ForOp::create(
      builder, op.getLoc(), b.get(op.getLowerBound()),
      b.get(op.getUpperBound()), b.get(op.getStep()), initial,
      [&](OpBuilder &nested, Location loc, Value position, ValueRange scalars) {
        b.set(op.getInductionVar(), 0, position);
        rebuilding(b, *op.getBody(), carried, yield)(nested, loc, scalars);
      },
      op.getUnsignedCmp());
  // Such a body is long already, and short of registers.
  if (op.walk([](Operation *inner) {
          return WalkResult(failure(isa<DotOp, AsyncCopyOp, TmaLoadOp>(inner)));
        }).wasInterrupted())
    b.keepRolled(loop);
  carried.unpack(op.getResults(), loop.getResults());
}

static void lower(ThreadBuilder &b, scf::WhileOp op) {
  Bundle before(b, op.getBeforeArguments()), after(b, op.getAfterArguments());
  auto test = [&] {
    scf::ConditionOp condition = op.getConditionOp();
    scf::ConditionOp::create(b, b.get(condition.getCondition()),
                             after.pack(condition.getArgs()));
  };
  auto yield = [&] {
    scf::YieldOp::create(b, before.pack(op.getYieldOp().getOperands()));
  };
  Values initial = before.pack(op.getInits());
  OpBuilder builder = b;
  auto loop =
      scf::WhileOp::create(builder, op.getLoc(), after.getTypes(), initial,
                           rebuilding(b, *op.getBeforeBody(), before, test),
                           rebuilding(b, *op.getAfterBody(), after, yield));
  after.unpack(op.getResults(), loop.getResults());
}

static void lowerBranch(ThreadBuilder &b, Operation *op, Value condition) {
  Bundle results(b, op->getResults());
  auto rebuild = [&](unsigned number) {
    Region &region = op->getRegion(number);
    if (region.empty())
      return Values();
    b.lower(region.front());
    return results.pack(region.front().getTerminator()->getOperands());
  };
  results.unpack(op->getResults(), b.branch(
                                       condition, [&] { return rebuild(0); },
                                       [&] { return rebuild(1); }));
}

static void lower(ThreadBuilder &b, scf::IfOp op) {
  lowerBranch(b, op, b.get(op.getCondition()));
}

static void lower(ThreadBuilder &b, tile::GuardOp op) {
  lowerBranch(
      b, op,
      LLVM::ExpectOp::create(b, b.get(op.getCondition()), b.boolean(true)));
}

void attachControlFlowLowerings(MLIRContext &context) {
  attachLowering<scf::ForOp, lower>(context);
  attachLowering<scf::WhileOp, lower>(context);
  attachLowering<scf::IfOp, lower>(context);
  attachLowering<tile::GuardOp, lower>(context);
}

} // namespace tilewright::gpu
