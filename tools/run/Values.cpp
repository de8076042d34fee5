//===- Values.cpp - Arguments as the command line spells them -------------===//

#include "tilewright/tools/run/Values.h"
#include "tilewright/runtime/File.h"
#include "tilewright/tools/run/Npy.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>
#include <numbers>
#include <random>

using llvm::SmallVector;
using llvm::StringRef;
using namespace tilewright;
using namespace tilewright::runtime;
using namespace tilewright::tools;

static Expected<uint64_t> parseFloat(StringRef text, ElementType type) {
  double value = 0;
  if (text.empty() || !llvm::to_float(text, value))
    return invalidInput("expected a number of type ", getName(type),
                        ", but found '", text.str(), "'");
  uint64_t bits = encodeFloat(type, value);
  if (!std::isfinite(decodeNumber(type, bits)) &&
      !text.contains_insensitive("inf") && !std::isnan(value))
    return invalidInput(text.str(), " does not fit in ", getName(type));
  return bits;
}

Expected<uint64_t> tools::parseScalar(StringRef text, ElementType type) {
  if (isFloat(type))
    return parseFloat(text, type);
  if (text == "true" || text == "false")
    return uint64_t{text == "true"};
  StringRef digits = text;
  bool negative = digits.consume_front("-");
  unsigned radix = digits.consume_front("0x") ? 16 : 10;
  llvm::APInt magnitude;
  if (digits.getAsInteger(radix, magnitude))
    return invalidInput("expected an integer of type ", getName(type),
                        ", but found '", text.str(), "'");
  uint64_t mask =
      llvm::maxUIntN(type == ElementType::I1 ? 1 : 8 * getBytes(type));
  if (magnitude.ugt(negative ? mask / 2 + 1 : mask))
    return invalidInput(text.str(), " does not fit in ", getName(type));
  return (negative ? -magnitude.getZExtValue() : magnitude.getZExtValue()) &
         mask;
}

Expected<SmallVector<int64_t>> tools::parseShape(StringRef text) {
  SmallVector<int64_t> shape;
  for (StringRef size : llvm::split(text, text.contains(',') ? ',' : 'x'))
    if (size.trim().getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
      return invalidInput("expected sizes such as '128' or '4x8', but found '",
                          text.str(), "'");
  return shape;
}

namespace {
class ListParser {
public:
  ListParser(StringRef text, ElementType type) : rest(text), type(type) {}

  Expected<Array> parse() {
    constexpr size_t maxRank = 64;
    size_t rank = rest.take_front(rest.find_first_not_of("[ \t\n")).count('[');
    if (rank > maxRank)
      return invalidInput("a list may nest at most ", maxRank, " deep");
    shape.assign(rank, -1);
    if (Status status = parseItem(0); status.failed())
      return status;
    if (!rest.trim().empty())
      return invalidInput("expected nothing after the list, but found '",
                          rest.trim().str(), "'");
    Expected<Array> array = Array::create(type, shape);
    for (size_t index = 0; array && index < elements.size(); ++index)
      array->setBits(index, elements[index]);
    return array;
  }

private:
  bool accept(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  Status parseElement() {
    StringRef text = rest.take_front(rest.find_first_of(",]"));
    rest = rest.drop_front(text.size());
    Expected<uint64_t> bits = parseScalar(text.trim(), type);
    if (!bits)
      return bits.getError();
    elements.push_back(*bits);
    return {};
  }

  Status parseItem(size_t axis) {
    if (axis == shape.size())
      return parseElement();
    if (!accept("["))
      return invalidInput("expected '[' in the list");
    int64_t size = 0;
    for (; !accept("]"); ++size) {
      if (size > 0 && !accept(","))
        return invalidInput("expected ',' or ']' in the list");
      if (Status status = parseItem(axis + 1); status.failed())
        return status;
    }
    if (shape[axis] >= 0 && shape[axis] != size)
      return invalidInput("the list has rows of ", shape[axis],
                          " items and of ", size);
    shape[axis] = size;
    return {};
  }

  StringRef rest;
  ElementType type;
  SmallVector<int64_t> shape;
  std::vector<uint64_t> elements;
};
} // namespace

/// Gives the bits of the element with each index, when called on them in order.
using Generator = std::function<uint64_t(int64_t)>;

/// Truncates toward zero for an integer type, which then wraps.
static uint64_t encode(ElementType type, double value) {
  if (isFloat(type))
    return encodeFloat(type, value);
  return static_cast<int64_t>(value) & (type == ElementType::I1 ? 1 : -1);
}

/// In [0, 1). The standard's distributions differ from one library to another.
static double drawUniform(std::mt19937_64 &random) {
  return std::ldexp(random() >> 11, -53);
}

static Expected<Generator> makeUniform(StringRef bounds, ElementType type,
                                       uint64_t seed) {
  double low = 0, high = isFloat(type) ? 1 : type == ElementType::I1 ? 2 : 100;
  auto [lowText, highText] = bounds.split(',');
  if (!bounds.empty() && !(llvm::to_float(lowText.trim(), low) &&
                           llvm::to_float(highText.trim(), high) &&
                           low < high && std::max(-low, high) < 0x1p63))
    return invalidInput(
        "expected rand(LOW,HIGH) with LOW below HIGH, but found rand(",
        bounds.str(), ")");
  return [=, random = std::mt19937_64(seed)](int64_t) mutable {
    double value = low + (high - low) * drawUniform(random);
    return encode(type, isFloat(type) ? value : std::floor(value));
  };
}

static Expected<Generator> makeGenerator(StringRef call, ElementType type,
                                         uint64_t seed) {
  StringRef operands = call;
  if (call == "zeros" || call == "ones")
    return [bits = encode(type, call == "ones")](int64_t) { return bits; };
  if (call == "iota")
    return [type](int64_t index) { return encode(type, index); };
  if (call == "rand")
    return makeUniform("", type, seed);
  if (operands.consume_front("rand(") && operands.consume_back(")"))
    return makeUniform(operands, type, seed);
  if (operands.consume_front("full(") && operands.consume_back(")")) {
    Expected<uint64_t> bits = parseScalar(operands.trim(), type);
    if (!bits)
      return bits.getError();
    return [bits = *bits](int64_t) { return bits; };
  }
  if (call != "randn")
    return invalidInput("unknown generator '", call.str(),
                        "'; expected zeros, ones, full(V), iota, rand, "
                        "rand(LOW,HIGH) or randn");
  if (!isFloat(type))
    return invalidInput("randn makes floats, not ", getName(type),
                        "; use rand(LOW,HIGH)");
  return [type, random = std::mt19937_64(seed)](int64_t) mutable {
    double radius = std::sqrt(-2 * std::log1p(-drawUniform(random)));
    return encode(
        type, radius * std::cos(2 * std::numbers::pi * drawUniform(random)));
  };
}

static Expected<Array> generateArray(StringRef text, ElementType type,
                                     uint64_t seed) {
  auto [call, sizes] = text.rsplit(':');
  Expected<Generator> generator = makeGenerator(call, type, seed);
  if (!generator)
    return generator.getError();
  Expected<SmallVector<int64_t>> shape = parseShape(sizes);
  if (!shape)
    return shape.getError();
  Expected<Array> array = Array::create(type, *shape);
  for (int64_t index = 0; array && call != "zeros" && index < array->size();
       ++index)
    array->setBits(index, (*generator)(index));
  return array;
}

Expected<Array> tools::parseArray(StringRef text, ElementType type,
                                  uint64_t seed) {
  if (!text.ends_with(".npy")) {
    if (text.starts_with("["))
      return ListParser(text, type).parse();
    if (text.contains(':') && !text.contains('/'))
      return generateArray(text, type, seed);
    if (!text.contains('/'))
      return invalidInput(
          "expected a .npy file, a list such as [1,2,3] or a generator "
          "such as zeros:4x8, but found '",
          text.str(), "'");
  }
  Expected<std::string> bytes = readFile(text.str());
  if (!bytes)
    return bytes.getError();
  Expected<Array> array = parseNpy(*bytes, type);
  if (!array)
    return array.getError().at(text.str());
  return array;
}

Status tools::adoptType(Array &array, ElementType type) {
  ElementType held = array.getType();
  if (held == type)
    return {};
  if (getBytes(held) == getBytes(type) && !isFloat(held)) {
    if (!isFloat(type))
      return {};
    if (isUnsigned(held) &&
        (type == ElementType::BF16 || getBytes(type) == 1)) {
      array.reinterpret(type);
      return {};
    }
  }
  return invalidInput("expected elements of type ", getName(type),
                      ", but found ", getName(held));
}
