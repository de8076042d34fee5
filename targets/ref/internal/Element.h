//===- Element.h - The values that the interpreter holds --------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_REF_INTERNAL_ELEMENT_H
#define TILEWRIGHT_TARGETS_REF_INTERNAL_ELEMENT_H

#include "tilewright/runtime/Types.h"

#include "mlir/IR/Types.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

#include <string>

namespace tilewright::ref {

/// An op's place in the source, as `file:line:column`.
using Site = const std::string *;

/// One element, and the history that explains a bad address made from it.
struct Lane {
  static constexpr int32_t noArgument = -1;
  /// An integer made from a pointer. As an offset it may lead anywhere.
  static constexpr int32_t anyArgument = -2;

  /// Zero-extended.
  uint64_t bits = 0;
  /// Where `i32` arithmetic that led to this value overflowed, if it did.
  Site overflow = nullptr;
  /// How many times 2^32 an `i32` falls short of its unbounded value. In wider
  /// values, only whether anything was lost.
  int32_t wraps = 0;
  /// The kernel argument that a pointer derives from.
  int32_t argument = noArgument;
};

/// Row-major; a scalar has one lane.
using Tile = llvm::SmallVector<Lane, 1>;

/// How to read and make the bits of one element type.
class Element {
public:
  /// Of a scalar or tile type. Pointers and `index` count as `i64`.
  explicit Element(mlir::Type type);

  runtime::ElementType getType() const { return type; }
  unsigned getWidth() const { return width; }
  unsigned getBytes() const { return (width + 7) / 8; }
  bool isFloat() const { return semantics != nullptr; }

  uint64_t wrap(uint64_t bits) const { return bits & llvm::maxUIntN(width); }
  int64_t toSigned(uint64_t bits) const {
    return llvm::SignExtend64(bits, width);
  }

  double toDouble(uint64_t bits) const;
  /// These round once. Types of 8 bits saturate.
  uint64_t fromDouble(
      double value,
      llvm::RoundingMode mode = llvm::RoundingMode::NearestTiesToEven) const;
  uint64_t fromInteger(const llvm::APInt &value, bool isSigned) const;
  /// Rounds the result of arithmetic, which narrow floats do in `f32`.
  uint64_t fromResult(double value) const {
    return fromDouble(width < 32 ? static_cast<float>(value) : value);
  }

private:
  runtime::ElementType type = runtime::ElementType::I64;
  unsigned width = 64;
  const llvm::fltSemantics *semantics = nullptr;
  double largest = 0;
};

} // namespace tilewright::ref

#endif // TILEWRIGHT_TARGETS_REF_INTERNAL_ELEMENT_H
