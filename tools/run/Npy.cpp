//===- Npy.cpp - NumPy's file format --------------------------------------===//

#include "tilewright/tools/run/Npy.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright::tools;
using runtime::ElementType;
using runtime::invalidInput;

static constexpr StringLiteral magic = "\x93NUMPY";

static constexpr std::pair<StringLiteral, ElementType> typeCodes[] = {
    {"b1", ElementType::I1},  {"i1", ElementType::I8},
    {"i2", ElementType::I16}, {"i4", ElementType::I32},
    {"i8", ElementType::I64}, {"u1", ElementType::U8},
    {"u2", ElementType::U16}, {"u4", ElementType::U32},
    {"u8", ElementType::U64}, {"f2", ElementType::F16},
    {"f4", ElementType::F32}, {"f8", ElementType::F64}};

/// NumPy's code for `type`, without the byte order.
static std::string getTypeCode(ElementType type) {
  for (auto [code, known] : typeCodes)
    if (known == type)
      return code.str();
  return "V" + utostr(getBytes(type));
}

static std::optional<ElementType> parseTypeCode(StringRef code,
                                                ElementType opaqueType) {
  for (auto [known, type] : typeCodes)
    if (known == code)
      return type;
  // ml_dtypes labels one of its 8-bit floats "f1".
  if (code == getTypeCode(opaqueType) ||
      (code == "f1" && opaqueType == ElementType::F8E5M2))
    return opaqueType;
  return std::nullopt;
}

namespace {
/// The Python dictionary that describes the data.
struct Header {
  std::optional<StringRef> descr;
  std::optional<bool> fortranOrder;
  std::optional<SmallVector<int64_t>> shape;
};

class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : rest(text) {}

  std::optional<Header> parse() {
    Header header;
    if (accept("{") &&
        parseListUntil("}", [&] { return parseEntry(header); }) &&
        rest.trim().empty() && header.descr && header.fortranOrder &&
        header.shape)
      return header;
    return std::nullopt;
  }

private:
  bool accept(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  /// Python allows a comma after the last item.
  bool parseListUntil(StringRef closer, function_ref<bool()> parseItem) {
    while (!accept(closer)) {
      if (!parseItem())
        return false;
      if (!accept(","))
        return accept(closer);
    }
    return true;
  }

  std::optional<StringRef> parseString() {
    for (StringRef quote : {"'", "\""}) {
      if (!accept(quote))
        continue;
      StringRef text;
      std::tie(text, rest) = rest.split(quote);
      return text;
    }
    return std::nullopt;
  }

  bool parseSize(SmallVector<int64_t> &shape) {
    if (rest.consumeInteger(10, shape.emplace_back()) || shape.back() < 0)
      return false;
    accept("L"); // Python 2's mark of a long integer.
    return true;
  }

  bool parseEntry(Header &header) {
    std::optional<StringRef> key = parseString();
    if (!accept(":"))
      return false;
    if (key == "descr")
      return (header.descr = parseString()).has_value();
    if (key == "fortran_order")
      return *(header.fortranOrder = accept("True")) || accept("False");
    SmallVector<int64_t> &shape = header.shape.emplace();
    return key == "shape" && accept("(") &&
           parseListUntil(")", [&] { return parseSize(shape); });
  }

  StringRef rest;
};
} // namespace

/// Removes the preamble and the header from `bytes`.
static runtime::Expected<Header> takeHeader(StringRef &bytes) {
  if (!bytes.consume_front(magic))
    return invalidInput(magic.starts_with(bytes)
                            ? "the file is truncated before its header"
                            : "not a .npy file");
  unsigned version = bytes.empty() ? 1 : bytes.bytes_begin()[0];
  if (version < 1 || version > 3)
    return invalidInput(
        "version ", version,
        " of the .npy format is not supported; expected 1, 2 or 3");
  size_t start = version == 1 ? 4 : 6;
  size_t length = 0;
  for (unsigned char byte : reverse(bytes.slice(2, start)))
    length = length << 8 | byte;
  if (bytes.size() < start + length)
    return invalidInput("the file is truncated within its header");
  std::optional<Header> header =
      HeaderParser(bytes.substr(start, length)).parse();
  if (!header)
    return invalidInput(
        "expected a header with a plain 'descr', 'fortran_order' and 'shape'");
  bytes = bytes.drop_front(start + length);
  return std::move(*header);
}

/// Fills `array` from `data`, in which the first axis varies fastest.
static void copyFromFortranOrder(StringRef data, Array &array) {
  ArrayRef<int64_t> shape = array.getShape();
  size_t width = getBytes(array.getType());
  for (int64_t index = 0; index < array.size(); ++index) {
    int64_t source = 0, rest = index;
    for (int64_t size : reverse(shape)) {
      source = source * size + rest % size;
      rest /= size;
    }
    copy(data.substr(source * width, width), &array.getBytes()[index * width]);
  }
}

runtime::Expected<Array> tools::parseNpy(StringRef bytes,
                                         ElementType opaqueType) {
  runtime::Expected<Header> header = takeHeader(bytes);
  if (!header)
    return header.getError();
  StringRef descr = *header->descr;
  std::optional<ElementType> type =
      parseTypeCode(descr.ltrim("<>|="), opaqueType);
  if (!type)
    return invalidInput("expected elements of type ", getName(opaqueType),
                        ", but NumPy's type here is '", descr.str(), "'");

  // Check the size first, so that a false header cannot ask for all of memory.
  std::optional<int64_t> count = countElements(*header->shape);
  if (!count)
    return invalidInput("the header's shape is too large");
  size_t width = getBytes(*type), needed = *count * width;
  if (bytes.size() != needed)
    return invalidInput("the file is ",
                        bytes.size() < needed ? "truncated" : "too long",
                        ": its header promises ", needed,
                        " bytes of data, but it has ", bytes.size());
  runtime::Expected<Array> array = Array::create(*type, *header->shape);
  if (!array)
    return array;

  MutableArrayRef<char> data = array->getBytes();
  if (*header->fortranOrder)
    copyFromFortranOrder(bytes, *array);
  else
    copy(bytes, data.begin());
  if (descr.starts_with(">"))
    for (char *element = data.begin(); element != data.end(); element += width)
      std::reverse(element, element + width);
  return array;
}

std::string tools::serializeNpy(const Array &array) {
  std::string header = "{'descr': '<" + getTypeCode(array.getType()) +
                       "', 'fortran_order': False, 'shape': (";
  for (int64_t size : array.getShape())
    header += itostr(size) + ", ";
  header += ")}";

  // The data begins at a multiple of 64 bytes. Version 2 has room for any
  // header.
  char version = header.size() < UINT16_MAX - 64 ? 1 : 2;
  size_t start = magic.size() + 2 + 2 * version;
  header.resize(alignTo(start + header.size() + 1, 64) - start, ' ');
  header.back() = '\n';
  std::string bytes = magic.str() + version + '\0';
  for (int index = 0; index < 2 * version; ++index)
    bytes += static_cast<char>(header.size() >> 8 * index);
  return bytes.append(header).append(array.getBytes().begin(),
                                     array.getBytes().end());
}
