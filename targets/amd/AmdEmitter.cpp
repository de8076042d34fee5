//===- AmdEmitter.cpp - Instructions of AMD's GPUs ------------------------===//

#include "tilewright/conversion/tile_to_threads/Emitter.h"
#include "tilewright/targets/amd/internal/Devices.h"

#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Endian.h"

#include <numbers>

using namespace mlir;

namespace tilewright::gpu {

namespace {
class AmdEmitter final : public Emitter {
public:
  using Emitter::Emitter;

  Value getThreadId() override;
  Value getProgramId(unsigned axis) override;
  Value getNumPrograms(unsigned axis) override;
  void barrier() override { ROCDL::BarrierOp::create(b); }
  Value shuffle(Value word, Value lane) override;
  Value shuffleXor(Value word, Index bits) override;
  Values load(Address address, Value predicate, ValueRange other,
              CachePolicy policy) override;
  StringRef getScopeName(tile::MemoryScope scope) const override {
    return std::array{"workgroup", "agent", ""}[size_t(scope)];
  }
  Values mma(DotOp op, const MatrixInstruction &instruction, ValueRange lhs,
             ValueRange rhs, ValueRange acc) override;
  Value approximate(Operation *op, ValueRange operands) override;
  Value spreadBytes(Value word, unsigned half) override;
  Values widenPair(Value word, unsigned half, Type element,
                   Type wanted) override;
  Value narrowToWord(ValueRange wide, Type element) override;
  void print(StringRef format, ValueRange arguments) override {
    sendMessage("__ockl_fprintf_stdout_begin", format, arguments);
  }
  void fail(StringRef message, StringRef file, unsigned line) override;

private:
  bool isRdna() const { return b.device.laneBits == 5; }
  /// Builds an op of ROCDL that is known only by name.
  Value build(const Twine &name, Type result, ValueRange operands,
              ArrayRef<NamedAttribute> attributes = {});
  /// Calls an intrinsic that ROCDL lacks.
  Value callIntrinsic(const Twine &name, Type result, ValueRange arguments) {
    return LLVM::CallIntrinsicOp::create(
               b, result, b.getStringAttr("llvm.amdgcn." + name), arguments)
        .getResult(0);
  }
  Value toOperand(ValueRange words, Type element);
  void sendMessage(StringRef begin, StringRef format, ValueRange arguments);
};
} // namespace

std::unique_ptr<Emitter> createAmdEmitter(ThreadBuilder &b) {
  return std::make_unique<AmdEmitter>(b);
}

Value AmdEmitter::build(const Twine &name, Type result, ValueRange operands,
                        ArrayRef<NamedAttribute> attributes) {
  OperationState state(b.getLoc(), ("rocdl." + name).str(), operands, result,
                       attributes);
  return b.OpBuilder::create(state)->getResult(0);
}

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

Value AmdEmitter::getThreadId() {
  return ROCDL::ThreadIdXOp::create(
      b, b.getI32Type(),
      LLVM::ConstantRangeAttr::get(b.getContext(), 32, 0,
                                   b.device.getThreads()));
}

Value AmdEmitter::getProgramId(unsigned axis) {
  return build("workgroup.id." + Twine("xyz"[axis]), b.getI32Type(), {});
}

Value AmdEmitter::getNumPrograms(unsigned axis) {
  // The arguments that the runtime adds start with the grid's size.
  constexpr unsigned constantSpace = 4;
  Value hidden = callIntrinsic(
      "implicitarg.ptr",
      LLVM::LLVMPointerType::get(b.getContext(), constantSpace), {});
  return b.loadWords(b.addBytes(hidden, int64_t{4} * axis), 4).front();
}

Value AmdEmitter::shuffle(Value word, Value lane) {
  return ROCDL::DsBpermuteOp::create(b, word.getType(), b.mul(lane, 4), word);
}

Value AmdEmitter::shuffleXor(Value word, Index bits) {
  // A move within a row of 16 lanes becomes part of the instruction after it.
  auto move = [&](Value source, unsigned control) -> Value {
    return ROCDL::DPPUpdateOp::create(b, word.getType(), b.i32(0), source,
                                      control, /*rowMask=*/15, /*bankMask=*/15,
                                      /*boundCtrl=*/true);
  };
  constexpr unsigned rotateRow = 0x120, mirrorHalfRow = 0x141, xorRow = 0x160;
  auto xorQuad = [](Index bits) { return 0b11'10'01'00 ^ bits * 0x55; };
  if (bits < 4)
    return move(word, xorQuad(bits));
  if (isRdna() && bits < 16)
    return move(word, xorRow | bits);
  if (bits < 8)
    return move(move(word, mirrorHalfRow), xorQuad(bits ^ 7));
  if (bits == 8)
    return move(word, rotateRow | 8);
  if (isRdna() && bits == 16)
    return ROCDL::PermlaneX16Op::create(b, word.getType(), word, word,
                                        b.i32(0x76543210), b.i32(0xfedcba98),
                                        /*fi=*/true, /*boundControl=*/false);
  if (bits < 32)
    return ROCDL::DsSwizzleOp::create(b, word.getType(), word,
                                      b.i32(bits << 10 | 31));
  return shuffle(word, b.createOrFold<arith::XOrIOp>(b.thread, b.i32(bits)));
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// No load takes a predicate, and a branch would keep it from being scheduled
/// among its neighbours. So lanes that are masked off read zeros elsewhere.
Values AmdEmitter::load(Address address, Value predicate, ValueRange other,
                        CachePolicy policy) {
  if (b.isTrue(predicate) || policy.strength == Strength::Volatile)
    return Emitter::load(address, predicate, other, policy);
  Value zeros = b.getGlobal(
      LLVM::LLVMArrayType::get(b.getI8Type(), vectorBytes), {}, vectorBytes);
  Value pointer =
      b.select(predicate, b.addBytes(address.base, address.offset), zeros);
  Values words = Emitter::load({pointer}, {}, other, policy);
  for (auto [word, fallback] : llvm::zip_equal(words, other))
    if (!matchPattern(fallback, m_Zero()))
      word = b.select(predicate, word, fallback);
  return words;
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// The bits of `words`, as one or a vector of `element`.
Value AmdEmitter::toOperand(ValueRange words, Type element) {
  int64_t count = std::ssize(words) * 4 / b.getBytes(element);
  return b.createOrFold<LLVM::BitcastOp>(
      count == 1 ? element : VectorType::get(count, element),
      b.toVector(words));
}

Values AmdEmitter::mma(DotOp op, const MatrixInstruction &instruction,
                       ValueRange lhs, ValueRange rhs, ValueRange acc) {
  std::string name = instruction.name;
  bool isWmma = isRdna(), isScaled = StringRef(name).starts_with("mfma.scale");
  Type element = op.getLhsTile().getElementType();
  if (element.isBF16() && (isWmma || lhs.size() == 2))
    element = b.getI16Type();
  else if (b.getBytes(element) == 1)
    element = b.getIntegerType(lhs.size() == 2 ? 64 : 32);

  // The tables describe the transposed dot.
  Values operands{toOperand(rhs, element), toOperand(lhs, element),
                  b.toVector(acc)};
  Type sums = operands.back().getType();
  if (isWmma) {
    NamedAttrList signs;
    if (instruction.kind == OperandKind::I8)
      for (StringRef sign : {"signA", "signB"})
        signs.append(sign, b.getBoolAttr(true));
    return b.fromVector(build(name, sums, operands, signs));
  }
  for (RankedTensorType tile : {op.getRhsTile(), op.getLhsTile()}) {
    bool isE5M2 =
        isa<Float8E5M2Type, Float8E5M2FNUZType>(tile.getElementType());
    if (isScaled)
      operands.push_back(b.i32(isE5M2));
    else if (tile.getElementType().isFloat(8))
      name += isE5M2 ? ".bf8" : ".fp8";
  }
  // Zeros ask for no broadcast between lanes, and for no scales.
  operands.append(isScaled ? 4 : 3, b.i32(0));
  return b.fromVector(build(name, sums, operands));
}

Value AmdEmitter::approximate(Operation *op, ValueRange operands) {
  Value x = operands.front();
  auto number = [&](float value) -> Value {
    return arith::ConstantOp::create(b, b.getF32FloatAttr(value));
  };
  // The instructions take a subnormal number for zero.
  auto takeRoot = [&](StringRef name, float correction) -> Value {
    Value isTiny = arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, x,
                                         number(0x1p-126F));
    auto scale = [&](Value value, float factor) -> Value {
      return arith::MulFOp::create(b, value,
                                   b.select(isTiny, number(factor), number(1)));
    };
    return scale(callIntrinsic(name, x.getType(), scale(x, 0x1p32F)),
                 correction);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::SqrtOp) { return takeRoot("sqrt", 0x1p-16F); })
      .Case([&](math::RsqrtOp) { return takeRoot("rsq", 0x1p16F); })
      .Case([&](math::Exp2Op) { return build("exp2", x.getType(), x); })
      .Case([&](math::ExpOp) -> Value {
        return math::Exp2Op::create(
            b,
            arith::MulFOp::create(b, x, number(std::numbers::log2e_v<float>)));
      })
      .Default(Value());
}

/// LLVM would take three instructions. Selector 12 gives a byte of zeros.
Value AmdEmitter::spreadBytes(Value word, unsigned half) {
  return callIntrinsic("perm", word.getType(),
                       {word, word, b.i32(half ? 0x030c020c : 0x010c000c)});
}

/// What the conversions call an 8-bit float, or nothing if they do not take it.
static StringRef spellFloat8(Type element, const Device &device) {
  if (device.generation == 0x942
          ? isa<Float8E4M3FNUZType, Float8E5M2FNUZType>(element)
          : device.generation == 0x950 &&
                isa<Float8E4M3FNType, Float8E5M2Type>(element))
    return isa<Float8E5M2Type, Float8E5M2FNUZType>(element) ? "bf8" : "fp8";
  return {};
}

Values AmdEmitter::widenPair(Value word, unsigned half, Type element,
                             Type wanted) {
  StringRef name = spellFloat8(element, b.device);
  if (name.empty())
    return Emitter::widenPair(word, half, element, wanted);
  auto halves = VectorType::get(2, wanted);
  Value pair;
  if (b.device.generation == 0x950 && wanted.isFloat(16)) {
    Value one = arith::ConstantOp::create(b, b.getF32FloatAttr(1));
    pair = callIntrinsic(Twine("cvt.scalef32.pk.") +
                             (wanted.isBF16() ? "bf16." : "f16.") + name,
                         halves, {word, one, b.boolean(half)});
  } else {
    Values wide = b.fromVector(callIntrinsic("cvt.pk.f32." + name,
                                             VectorType::get(2, b.getF32Type()),
                                             {word, b.boolean(half)}));
    if (!wanted.isF16())
      return wide;
    pair = callIntrinsic("cvt.pkrtz", halves, wide);
  }
  return b.fromWords(b.bitcast(pair, b.getI32Type()), wanted);
}

Value AmdEmitter::narrowToWord(ValueRange wide, Type element) {
  StringRef name = spellFloat8(element, b.device);
  if (name.empty())
    return {};
  float largest =
      APFloat::getLargest(cast<FloatType>(element).getFloatSemantics())
          .convertToFloat();
  Value low = arith::ConstantOp::create(b, b.getF32FloatAttr(-largest)),
        high = arith::ConstantOp::create(b, b.getF32FloatAttr(largest));
  // The conversion does not saturate, and the median loses a NaN.
  auto clamp = [&](Value x) {
    return b.select(arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, x, x),
                    x, callIntrinsic("fmed3", x.getType(), {x, low, high}));
  };
  Value word = b.i32(0);
  for (size_t at = 0; at < wide.size(); at += 2)
    word = callIntrinsic(
        "cvt.pk." + name + ".f32", word.getType(),
        {clamp(wide[at]), clamp(wide[at + 1]), word, b.boolean(at != 0)});
  return b.resize(word, b.getIntegerType(8 * wide.size()));
}

//===----------------------------------------------------------------------===//
// Messages to the host
//===----------------------------------------------------------------------===//

/// A message is a format and then its arguments, in words of 8 bytes. The
/// library sends seven at a time.
void AmdEmitter::sendMessage(StringRef begin, StringRef format,
                             ValueRange arguments) {
  constexpr size_t wordsInPacket = 7;
  Type i64 = b.getI64Type();
  std::string text = format.str();
  text.resize(llvm::alignTo(text.size() + 1, 8));
  Values words;
  for (size_t start = 0; start < text.size(); start += 8)
    words.push_back(
        b.i64(int64_t(llvm::support::endian::read64le(&text[start]))));
  for (Value argument : arguments)
    words.push_back(argument.getType().isInteger() ? b.toI64(argument)
                                                   : b.bitcast(argument, i64));
  Value message = b.call(begin, i64, {});
  for (ArrayRef<Value> rest = words; !rest.empty();) {
    ArrayRef<Value> packet = rest.take_front(wordsInPacket);
    rest = rest.drop_front(packet.size());
    Values operands{message, b.i32(std::ssize(packet))};
    llvm::append_range(operands, packet);
    operands.append(wordsInPacket - packet.size(), b.i64(0));
    operands.push_back(b.i32(rest.empty()));
    message = b.call("__ockl_fprintf_append_args", i64, operands);
  }
}

void AmdEmitter::fail(StringRef message, StringRef file, unsigned line) {
  std::string format =
      escapeFormat((file + ":" + Twine(line) + ": " + b.kernel.getName() +
                    ": assertion failed: " + message + "\n")
                       .str());
  sendMessage("__ockl_fprintf_stderr_begin", format, {});
  LLVM::Trap::create(b);
}

} // namespace tilewright::gpu
