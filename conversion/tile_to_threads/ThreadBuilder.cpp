//===- ThreadBuilder.cpp - Builds the code of one thread ------------------===//

#include "tilewright/conversion/tile_to_threads/ThreadBuilder.h"
#include "tilewright/conversion/tile_to_threads/internal/Lowerings.h"

#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tilewright::gpu {

ThreadBuilder::ThreadBuilder(func::FuncOp kernel, const Device &device)
    : TileBuilder(kernel), kernel(kernel), device(device), facts(kernel),
      emitter(device.createEmitter(*this)) {}

ThreadBuilder::~ThreadBuilder() = default;

//===----------------------------------------------------------------------===//
// Values of the kernel
//===----------------------------------------------------------------------===//

Type ThreadBuilder::getElementType(Value source) {
  Type element = getElementTypeOrSelf(source);
  if (isa<tile::PointerType>(element))
    return LLVM::LLVMPointerType::get(getContext(), globalSpace);
  return element;
}

Value ThreadBuilder::get(Value source, Index offset) {
  if (!source)
    return {};
  if (!isTile(source))
    return elements.at({source, 0});
  if (Value known = elements.lookup({source, offset}))
    return known;
  Elements &memo = coldBlock ? coldElements : elements;
  if (Value known = memo.lookup({source, offset}))
    return known;
  Value element =
      atDefinitionOf(source, [&] { return compute(source, offset); });
  return memo[{source, offset}] = element;
}

Value ThreadBuilder::compute(Value source, Index offset) {
  const BitFacts &known = facts.get(source);
  if (Index steps = offset & known.exact) {
    Value first = get(source, offset & ~steps);
    int64_t distance = known.sumSteps(steps);
    if (distance == 0)
      return first;
    return first.getType().isInteger() ? add(first, distance)
                                       : addBytes(first, distance);
  }
  Operation *op = source.getDefiningOp();
  if (Index bit = getLowestBit(getOwnRegisters(source)); bit && !coldBlock) {
    if (Values pair = computePair(*this, op, offset & ~bit, bit);
        !pair.empty()) {
      set(source, offset ^ bit, pair[!(offset & bit)]);
      return pair[!!(offset & bit)];
    }
  }
  Values results = computeElements(*this, op, offset);
  if (!coldBlock)
    set(op->getResults(), offset, results);
  return results[cast<OpResult>(source).getResultNumber()];
}

Values ThreadBuilder::get(ValueRange sources, Index offset) {
  return llvm::map_to_vector(sources,
                             [&](Value source) { return get(source, offset); });
}

Values ThreadBuilder::getEach(Value source, ArrayRef<Index> steps,
                              Index offset) {
  return llvm::map_to_vector(
      steps, [&](Index step) { return get(source, offset | step); });
}

void ThreadBuilder::set(ValueRange sources, Index offset, ValueRange elements) {
  for (auto [source, element] : llvm::zip_equal(sources, elements))
    set(source, offset, element);
}

/// Computes those of `tiles` that are still needed after `position`.
static void settle(ThreadBuilder &b, ArrayRef<Value> tiles,
                   Operation *position) {
  auto comesLater = [&](Operation *user) {
    return position->isBeforeInBlock(
        position->getBlock()->findAncestorOpInBlock(*user));
  };
  for (Value tile : tiles)
    if (llvm::any_of(tile.getUsers(), comesLater))
      b.getEach(tile, getSubsets(b.getOwnRegisters(tile)));
}

void ThreadBuilder::lower(Block &block) {
  // Left to its last use, an unrolled sum would hold all of its terms at once.
  constexpr int maxLoadsInFlight = 32;
  int loads = 0;
  SetVector<Value> loaded;
  auto isLoaded = [&](Value tile) { return loaded.contains(tile); };

  blocks[&block] = getInsertionBlock();
  Location outer = getLoc();
  for (Operation &op : block.without_terminator()) {
    setLoc(op.getLoc());
    if (!isLazy(&op))
      lowerOp(*this, &op);
    else if (llvm::any_of(op.getOperands(), isLoaded))
      loaded.insert_range(op.getResults());
    if (auto load = dyn_cast<tile::LoadOp>(op); load && isTile(load)) {
      if (++loads % maxLoadsInFlight == 0)
        settle(*this, loaded.takeVector(), &op);
      loaded.insert(load);
    }
  }
  setLoc(outer);
}

Values ThreadBuilder::apply(Region &region, ValueRange arguments) {
  set(region.getArguments(), 0, arguments);
  lower(region.front());
  return get(region.front().getTerminator()->getOperands());
}

Values ThreadBuilder::rolledLoop(int64_t count, ValueRange initial,
                                 function_ref<Values(Value, Values)> body) {
  llvm::SaveAndRestore outermost(
      loopFreeBlock, loopFreeBlock ? loopFreeBlock : getInsertionBlock());
  Values results =
      loop(i32(0), i32(count), 1, initial,
           [&](Value step, ValueRange carried) { return body(step, carried); });
  if (count > 1)
    keepRolled(results.front().getDefiningOp());
  return results;
}

void ThreadBuilder::keepRolled(Operation *loop) {
  auto never = LLVM::LoopUnrollAttr::get(getContext(), getBoolAttr(true), {},
                                         {}, {}, {}, {}, {});
  // What is hoisted holds registers, and a cold loop should take few.
  auto stays =
      coldBlock ? LLVM::LoopLICMAttr::get(getContext(), getBoolAttr(true), {})
                : nullptr;
  loop->setAttr("loop_annotation",
                LLVM::LoopAnnotationAttr::get(getContext(), {}, {}, {}, never,
                                              {}, stays, {}, {}, {}, {}, {}, {},
                                              {}, {}, {}));
}

Values ThreadBuilder::inColdPath(function_ref<Values()> build) {
  llvm::SaveAndRestore cold(coldBlock, getInsertionBlock());
  Values results = build();
  coldElements.clear();
  return results;
}

Value ThreadBuilder::atDefinitionOf(Value source, function_ref<Value()> build) {
  InsertionGuard guard(*this);
  Location outer = getLoc();
  // Open loops may all lie within the block that this goes back to.
  bool isInLoop =
      source.getParentRegion()->getParentOfType<LoopLikeOpInterface>();
  llvm::SaveAndRestore outermost(loopFreeBlock,
                                 isInLoop ? loopFreeBlock : nullptr);
  setInsertionPointToEnd(coldBlock ? coldBlock
                                   : blocks.at(source.getParentBlock()));
  setLoc(source.getLoc());
  Value result = build();
  setLoc(outer);
  return result;
}

Value ThreadBuilder::beforeLoops(function_ref<Value()> build) {
  InsertionGuard guard(*this);
  if (loopFreeBlock && !coldBlock)
    setInsertionPointToEnd(loopFreeBlock);
  return build();
}

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

Value ThreadBuilder::map(const LinearMap &map, Value input) {
  // The bits that move by the same distance move together.
  std::map<int, Index> masks;
  for (auto [from, basis] : llvm::enumerate(map.bases))
    for (Index to : getBits(basis))
      masks[std::countr_zero(to) - int(from)] |= Index{1} << from;
  Value output = i32(0);
  for (auto [shift, mask] : masks) {
    Value part = createOrFold<arith::AndIOp>(input, i32(mask));
    part = shift >= 0 ? createOrFold<arith::ShLIOp>(part, i32(shift))
                      : createOrFold<arith::ShRUIOp>(part, i32(-shift));
    output = createOrFold<arith::XOrIOp>(part, output);
  }
  return output;
}

Value ThreadBuilder::hasClear(Index bits) {
  if (bits == 0)
    return {};
  return beforeLoops(
      [&] { return eq(createOrFold<arith::AndIOp>(thread, i32(bits)), 0); });
}

Value ThreadBuilder::getIndex(Value source, Index offset) {
  return add(mapThread(getDistribution(source).getThreadMap()), offset);
}

Values ThreadBuilder::selectEach(Value condition, ValueRange lhs,
                                 ValueRange rhs) {
  if (!condition)
    return lhs;
  Values chosen;
  for (auto [x, y] : llvm::zip_equal(lhs, rhs))
    chosen.push_back(select(condition, x, y));
  return chosen;
}

static Value shuffleWords(ThreadBuilder &b, Value element,
                          function_ref<Value(Value)> shuffle) {
  Values words = b.toWords(element);
  for (Value &word : words)
    word = b.resize(shuffle(b.resize(word, b.getI32Type())), word.getType());
  return b.fromWords(words, element.getType()).front();
}

Value ThreadBuilder::shuffle(Value element, Value lane) {
  return shuffleWords(*this, element,
                      [&](Value word) { return emitter->shuffle(word, lane); });
}

Value ThreadBuilder::shuffleXor(Value element, Index bits) {
  return shuffleWords(*this, element, [&](Value word) {
    return emitter->shuffleXor(word, bits);
  });
}

//===----------------------------------------------------------------------===//
// Bits and memory
//===----------------------------------------------------------------------===//

int64_t ThreadBuilder::getBytes(Type element) const {
  return isa<LLVM::LLVMPointerType>(element) ? 8
                                             : tile::getElementBytes(element);
}

Value ThreadBuilder::bitcast(Value value, Type type) {
  if (value.getType() == type)
    return value;
  // Narrow floats reach LLVM only by way of the numerics passes.
  if (isa<VectorType>(type) == isa<VectorType>(value.getType()) &&
      (isa<FloatType>(getElementTypeOrSelf(type)) ||
       isa<FloatType>(getElementTypeOrSelf(value))))
    return createOrFold<arith::BitcastOp>(type, value);
  return createOrFold<LLVM::BitcastOp>(type, value);
}

Value ThreadBuilder::toBits(Value element) {
  Type type = element.getType(), bits = getIntegerType(8 * getBytes(type));
  if (type.isInteger(1))
    return createOrFold<arith::ExtUIOp>(bits, element);
  if (isa<LLVM::LLVMPointerType>(type))
    return LLVM::PtrToIntOp::create(*this, bits, element);
  return bitcast(element, bits);
}

Value ThreadBuilder::toVector(ValueRange parts) {
  if (parts.size() == 1)
    return parts.front();
  Value vector = LLVM::PoisonOp::create(
      *this, VectorType::get(std::ssize(parts), parts.front().getType()));
  for (auto [number, part] : llvm::enumerate(parts))
    vector = LLVM::InsertElementOp::create(*this, vector, part, i32(number));
  return vector;
}

Values ThreadBuilder::fromVector(Value vector) {
  auto type = dyn_cast<VectorType>(vector.getType());
  if (!type)
    return {vector};
  return llvm::map_to_vector(
      llvm::seq(type.getNumElements()), [&](int64_t number) -> Value {
        return LLVM::ExtractElementOp::create(*this, vector, i32(number));
      });
}

Value ThreadBuilder::findWord(ValueRange elements) const {
  Value origin = origins.lookup(elements.front()).first;
  bool isWhole =
      origin &&
      getBytes(origin.getType()) ==
          getBytes(elements.front().getType()) * std::ssize(elements) &&
      llvm::all_of(llvm::enumerate(elements), [&](auto part) {
        return origins.lookup(part.value()) == std::pair(origin, part.index());
      });
  return isWhole ? origin : Value();
}

Value ThreadBuilder::packWord(ValueRange elements) {
  Type element = elements.front().getType();
  Type word = getIntegerType(8 * getBytes(element) * elements.size());
  if (Value origin = findWord(elements))
    return origin;

  // Nothing folds the packing, and an emitter may look for this constant.
  if (llvm::all_of(elements, [](Value part) {
        return matchPattern(part, m_Zero()) ||
               matchPattern(part, m_PosZeroFloat());
      }))
    return zero(word);

  // Two floats are rounded and packed by one instruction.
  auto isRounded = [](Value part) {
    auto narrowed = part.getDefiningOp<arith::TruncFOp>();
    return narrowed && !narrowed.getIn().getType().isF64() &&
           !narrowed.getRoundingmode();
  };
  if (elements.size() > 1 && llvm::all_of(elements, isRounded)) {
    auto wide = llvm::map_to_vector(elements, [&](Value part) {
      return extendFloat(part.getDefiningOp()->getOperand(0), getF32Type());
    });
    if (element.isFloat(16)) {
      Value pair = arith::TruncFOp::create(*this, VectorType::get(2, element),
                                           toVector(wide));
      return bitcast(bitcast(pair, VectorType::get(2, getI16Type())), word);
    }
    if (Value packed = emitter->narrowToWord(wide, element))
      return packed;
  }
  return bitcast(toVector(llvm::map_to_vector(
                     elements, [&](Value part) { return toBits(part); })),
                 word);
}

Values ThreadBuilder::toWords(ValueRange elements) {
  int64_t bytes = getBytes(elements.front().getType());
  Values words;
  size_t group = std::clamp<size_t>(4 / bytes, 1, elements.size());
  for (size_t first = 0; first < elements.size(); first += group) {
    Value word = packWord(elements.slice(first, group));
    if (bytes == 8)
      words.append(fromVector(bitcast(word, VectorType::get(2, getI32Type()))));
    else
      words.push_back(word);
  }
  return words;
}

Values ThreadBuilder::fromWords(ValueRange words, Type element) {
  int64_t bytes = getBytes(element);
  Type bits = getIntegerType(8 * bytes);
  auto fromBits = [&](Value value) -> Value {
    if (isa<LLVM::LLVMPointerType>(element))
      return LLVM::IntToPtrOp::create(*this, element, value);
    return element.isInteger(1) ? resize(value, element)
                                : bitcast(value, element);
  };
  Values results;
  for (size_t first = 0; first < words.size(); first += 1 + (bytes == 8)) {
    Value word = bytes == 8 ? toVector(words.slice(first, 2)) : words[first];
    int64_t count = bytes == 8 ? 1 : getBytes(word.getType()) / bytes;
    // LLVM parts two floats with one instruction, but two integers with two.
    Type part = element.isFloat(16) ? element : bits;
    Values parts = fromVector(
        bitcast(word, count == 1 ? bits : VectorType::get(count, part)));
    for (auto [number, part] : llvm::enumerate(parts)) {
      results.push_back(fromBits(part));
      if (count > 1)
        origins[results.back()] = {word, number};
    }
  }
  return results;
}

Value ThreadBuilder::extendFloat(Value value, Type type) {
  return value.getType() == type ? value
                                 : arith::ExtFOp::create(*this, type, value);
}

Value ThreadBuilder::widenFloat8(Value element, Type type) {
  auto [word, number] = origins.lookup(element);
  Values pair = emitter->widenPair(
      createOrFold<arith::ExtUIOp>(getI32Type(), word ? word : toBits(element)),
      number / 2, element.getType(), type);
  if (pair.empty())
    return {};
  if (!type.isBF16() || pair.front().getType() == type)
    return extendFloat(pair[number % 2], type);
  // Nothing is left to round, so the upper halves serve as they are.
  for (Value &part : pair)
    part = fromWords(toBits(extendFloat(part, getF32Type())), getI16Type())[1];
  return fromWords(toWords(pair), type)[number % 2];
}

SmallVector<Type> ThreadBuilder::getWordTypes(int64_t bytes) {
  return SmallVector<Type>(llvm::divideCeil(bytes, 4),
                           getIntegerType(8 * std::min<int64_t>(bytes, 4)));
}

Value ThreadBuilder::addBytes(Value pointer, Value bytes) {
  return LLVM::GEPOp::create(*this, pointer.getType(), getI8Type(), pointer,
                             bytes);
}

Values ThreadBuilder::loadWords(Value pointer, int64_t bytes, bool isVolatile) {
  SmallVector<Type> words = getWordTypes(bytes);
  Type type = words.size() == 1 ? words[0]
                                : VectorType::get(std::ssize(words), words[0]);
  return fromVector(
      LLVM::LoadOp::create(*this, type, pointer, bytes, isVolatile));
}

void ThreadBuilder::storeWords(Value pointer, ValueRange words) {
  LLVM::StoreOp::create(*this, toVector(words), pointer,
                        words.size() * getBytes(words.front().getType()));
}

Value ThreadBuilder::getShared(Operation *owner) {
  // The kernels of a module all name their shared memory alike.
  constexpr StringLiteral name = "tilewright_shared";
  if (!sharedMemory)
    sharedMemory = dyn_cast_if_present<LLVM::GlobalOp>(
        SymbolTable::lookupSymbolIn(kernel->getParentOp(), name));
  if (!sharedMemory) {
    OpBuilder outside(kernel);
    sharedMemory = LLVM::GlobalOp::create(
        outside, kernel.getLoc(), LLVM::LLVMArrayType::get(getI8Type(), 0),
        /*isConstant=*/false, LLVM::Linkage::External, name, Attribute(),
        /*alignment=*/1024, sharedSpace);
  }
  return addBytes(LLVM::AddressOfOp::create(*this, sharedMemory),
                  *getSharedOffset(owner));
}

Value ThreadBuilder::getSlot(Value buffer, Value slot) {
  return addBytes(
      getShared(buffer.getDefiningOp()),
      mul(get(slot), cast<BufferType>(buffer.getType()).getSlotBytes()));
}

Value ThreadBuilder::getGlobal(Type type, Attribute value, unsigned alignment) {
  LLVM::GlobalOp &global = globals[{type, value}];
  if (!global) {
    size_t number = globals.size();
    auto getName = [&] { return "tilewright_data" + std::to_string(number); };
    while (SymbolTable::lookupSymbolIn(kernel->getParentOp(), getName()))
      ++number;
    OpBuilder outside(kernel);
    global = LLVM::GlobalOp::create(
        outside, getLoc(), type, /*isConstant=*/!!value,
        LLVM::Linkage::Internal, getName(), value, alignment, globalSpace);
    if (!value) {
      outside.createBlock(&global.getInitializerRegion());
      LLVM::ReturnOp::create(outside, getLoc(),
                             LLVM::ZeroOp::create(outside, getLoc(), type));
    }
  }
  return LLVM::AddressOfOp::create(*this, global);
}

Value ThreadBuilder::call(StringRef name, Type result, ValueRange arguments) {
  auto function = SymbolTable::lookupNearestSymbolFrom<LLVM::LLVMFuncOp>(
      kernel->getParentOp(), getStringAttr(name));
  if (!function) {
    OpBuilder outside(kernel);
    function = LLVM::LLVMFuncOp::create(
        outside, kernel.getLoc(), name,
        LLVM::LLVMFunctionType::get(
            result ? result : LLVM::LLVMVoidType::get(getContext()),
            llvm::to_vector(arguments.getTypes())));
  }
  return LLVM::CallOp::create(*this, function, arguments).getResult();
}

} // namespace tilewright::gpu
