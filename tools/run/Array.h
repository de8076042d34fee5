//===- Array.h - A kernel's data on the host --------------------*- C++ -*-===//

#ifndef TILEWRIGHT_TOOLS_RUN_ARRAY_H
#define TILEWRIGHT_TOOLS_RUN_ARRAY_H

#include "tilewright/runtime/Status.h"
#include "tilewright/runtime/Types.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace tilewright::tools {

/// A dense, row-major, little-endian array. With no axes it has one element.
class Array {
public:
  /// All zeros. Fails if it would not fit in memory.
  static runtime::Expected<Array> create(runtime::ElementType type,
                                         llvm::ArrayRef<int64_t> shape);

  runtime::ElementType getType() const { return type; }
  llvm::ArrayRef<int64_t> getShape() const { return shape; }
  int64_t size() const { return count; }
  llvm::MutableArrayRef<char> getBytes() { return {data, getByteCount()}; }
  llvm::ArrayRef<char> getBytes() const { return {data, getByteCount()}; }

  /// Reads the same bytes as another type of the same size.
  void reinterpret(runtime::ElementType other);

  uint64_t getBits(int64_t index) const;
  void setBits(int64_t index, uint64_t bits);
  double getNumber(int64_t index) const {
    return runtime::decodeNumber(type, getBits(index));
  }

  /// The fewest digits that identify the element.
  std::string formatElement(int64_t index) const;
  /// Such as `[2, 0]`.
  std::string formatIndex(int64_t index) const;
  /// Such as `4x8xf32`.
  std::string formatType() const;
  /// Nested lists, with a line for each row.
  std::string format() const;

private:
  struct Unmapper {
    size_t bytes;
    void operator()(char *pages) const;
  };
  size_t getByteCount() const { return count * runtime::getBytes(type); }

  runtime::ElementType type = runtime::ElementType::F32;
  llvm::SmallVector<int64_t> shape;
  int64_t count = 0;
  char *data = nullptr;
  std::unique_ptr<char, Unmapper> pages{nullptr, {0}};
};

/// The number of elements in `shape`, unless that is absurdly large.
std::optional<int64_t> countElements(llvm::ArrayRef<int64_t> shape);

struct Tolerance {
  /// Unset, these depend on the type, and are zero for integers.
  std::optional<double> relative, absolute;
};

/// Fails, saying where, unless `|actual - expected| <= absolute + relative *
/// |expected|` throughout. NaN matches NaN, and an infinity only itself.
runtime::Status compare(const Array &actual, const Array &expected,
                        Tolerance tolerance);

} // namespace tilewright::tools

#endif // TILEWRIGHT_TOOLS_RUN_ARRAY_H
