//===- Array.cpp - A kernel's data on the host ----------------------------===//

#include "tilewright/tools/run/Array.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <charconv>
#include <cmath>
#include <cstring>
#include <sys/mman.h>

using namespace llvm;
using namespace tilewright;
using namespace tilewright::tools;
using runtime::ElementType;

/// Nothing is mapped this near an array, so that a kernel that runs off its end
/// faults rather than changing another.
static constexpr size_t guardBytes = size_t{1} << 20;

std::optional<int64_t> tools::countElements(ArrayRef<int64_t> shape) {
  if (is_contained(shape, 0))
    return 0;
  int64_t count = 1;
  for (int64_t size : shape)
    if (MulOverflow(count, size, count) || count > int64_t{1} << 48)
      return std::nullopt;
  return count;
}

void Array::Unmapper::operator()(char *pages) const { munmap(pages, bytes); }

runtime::Expected<Array> Array::create(ElementType type,
                                       ArrayRef<int64_t> shape) {
  Array array;
  array.type = type;
  array.shape.assign(shape);
  auto tooLarge = [&] {
    return runtime::makeError(runtime::ErrorKind::OutOfResources,
                              "an array of ", array.formatType(),
                              " does not fit in memory");
  };
  std::optional<int64_t> count = countElements(shape);
  if (!count)
    return tooLarge();
  array.count = *count;

  size_t usable = alignTo(array.getByteCount(), guardBytes);
  size_t total = usable + 2 * guardBytes;
  void *pages =
      mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED)
    return tooLarge();
  array.pages = {static_cast<char *>(pages), {total}};
  char *begin = array.pages.get() + guardBytes;
  if (mprotect(begin, usable, PROT_READ | PROT_WRITE) != 0)
    return tooLarge();
  array.data = begin + usable - alignTo(array.getByteCount(), 64);
  return array;
}

void Array::reinterpret(ElementType other) {
  assert(runtime::getBytes(other) == runtime::getBytes(type) && "sizes differ");
  type = other;
}

uint64_t Array::getBits(int64_t index) const {
  uint64_t bits = 0;
  std::memcpy(&bits, data + index * runtime::getBytes(type),
              runtime::getBytes(type));
  return bits;
}

void Array::setBits(int64_t index, uint64_t bits) {
  std::memcpy(data + index * runtime::getBytes(type), &bits,
              runtime::getBytes(type));
}

template <typename... Arguments>
static std::string toText(Arguments... arguments) {
  char buffer[32];
  return {buffer, std::to_chars(buffer, std::end(buffer), arguments...).ptr};
}

std::string Array::formatElement(int64_t index) const {
  uint64_t bits = getBits(index);
  if (type == ElementType::I1)
    return bits ? "true" : "false";
  if (isUnsigned(type))
    return toText(bits);
  if (!isFloat(type))
    return toText(SignExtend64(bits, 8 * runtime::getBytes(type)));
  // Every narrower float is exactly a `float`.
  double number = getNumber(index);
  return type == ElementType::F64 ? toText(number)
                                  : toText(static_cast<float>(number));
}

std::string Array::formatIndex(int64_t index) const {
  std::string text;
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    text.insert(0, (axis ? ", " : "") + toText(index % shape[axis]));
  return "[" + text + "]";
}

std::string Array::formatType() const {
  std::string text;
  for (int64_t size : shape)
    text += toText(size) + "x";
  return text.append(getName(type));
}

std::string Array::format() const {
  if (count == 0)
    return "[]";
  std::string text(shape.size(), '[');
  for (int64_t index = 0; index < count; ++index) {
    text += formatElement(index);
    size_t closed = 0;
    for (int64_t rest = index + 1;
         closed < shape.size() && rest % shape.rbegin()[closed] == 0; ++closed)
      rest /= shape.rbegin()[closed];
    text.append(closed, ']');
    if (index + 1 < count)
      text.append(closed ? ",\n" : ", ")
          .append(closed ? shape.size() - closed : 0, ' ')
          .append(closed, '[');
  }
  return text;
}

static double getDefaultTolerance(ElementType type) {
  switch (type) {
  case ElementType::F64:
    return 1e-12;
  case ElementType::F32:
    return 1e-5;
  case ElementType::F16:
    return 1e-3;
  case ElementType::BF16:
    return 8e-3;
  default:
    return 0;
  }
}

runtime::Status tools::compare(const Array &actual, const Array &expected,
                               Tolerance tolerance) {
  assert(actual.size() == expected.size() && "sizes differ");
  double relative =
      tolerance.relative.value_or(getDefaultTolerance(actual.getType()));
  double absolute =
      tolerance.absolute.value_or(getDefaultTolerance(actual.getType()));
  // A double cannot tell all 64-bit integers apart.
  bool bitwise = !isFloat(actual.getType()) && relative == 0 && absolute == 0;
  auto matches = [&](int64_t index) {
    if (bitwise)
      return actual.getBits(index) == expected.getBits(index);
    double got = actual.getNumber(index), wanted = expected.getNumber(index);
    if (!std::isfinite(got) || !std::isfinite(wanted))
      return got == wanted || (std::isnan(got) && std::isnan(wanted));
    return std::abs(got - wanted) <= absolute + relative * std::abs(wanted);
  };

  constexpr int64_t maxShown = 5;
  int64_t mismatches = 0;
  std::string examples;
  for (int64_t index = 0; index < actual.size(); ++index)
    if (!matches(index) && ++mismatches <= maxShown)
      examples += "\n  " + actual.formatIndex(index) + ": got " +
                  actual.formatElement(index) + ", expected " +
                  expected.formatElement(index);
  if (mismatches == 0)
    return {};
  return runtime::invalidInput(mismatches, " of ", actual.size(),
                               " elements differ (rtol ", relative, ", atol ",
                               absolute, ")", examples);
}
