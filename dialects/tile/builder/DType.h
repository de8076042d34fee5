//===- DType.h - The language's element types -------------------*- C++ -*-===//
//
// MLIR's integers have no sign, and its pointers do not know that they point to
// booleans or to read-only memory. The language's types do, so the builder
// keeps one beside each value.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_DIALECTS_TILE_BUILDER_DTYPE_H
#define TILEWRIGHT_DIALECTS_TILE_BUILDER_DTYPE_H

#include "mlir/IR/Types.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <string>

namespace tilewright::tile {

/// A number type, or a pointer to a `DType`.
class DType {
public:
  enum Number : uint8_t {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F8E4B15,
    F8E4NV,
    F8E4B8,
    F8E5,
    F8E5B16,
    F16,
    BF16,
    F32,
    F64,
  };

  DType(Number number = Bool) : number(number) {}

  /// Reads a type as kernel signatures spell it: `i1`, `u8`, `fp32`, `*bf16`,
  /// or `*kfp16` for a pointer that cannot be written through.
  static llvm::Expected<DType> parse(llvm::StringRef signature);

  /// The spelling that `parse` reads.
  std::string getSignature() const;

  /// The name that users see: `int32`, `fp16`, `pointer<uint8>`.
  std::string getName() const;

  bool isPointer() const { return indirections != 0; }
  bool isReadOnly() const { return readOnly & 1; }
  /// Booleans are unsigned integers of one bit.
  bool isInteger() const { return !isPointer() && number <= U64; }
  bool isSigned() const { return isInteger() && number >= I8 && number <= I64; }
  bool isFloat() const { return !isPointer() && number > U64; }
  bool isFloat8() const { return isFloat() && number < F16; }
  unsigned getWidth() const;

  DType getPointer(bool isReadOnly = false) const;
  DType getPointee() const;

  /// The type of the IR's values. `fp8e4b15`, which MLIR lacks, is held in
  /// `i8`, and pointers to booleans point to `i8`.
  mlir::Type getIRType(mlir::MLIRContext *context) const;

  bool operator==(const DType &) const = default;

private:
  Number number;
  uint8_t indirections = 0;
  /// A bit for each indirection, the outermost lowest.
  uint8_t readOnly = 0;
};

/// The type in which two numbers are combined. Division, which covers `/`, `//`
/// and `%`, lifts 16-bit floats and refuses mixed signedness.
llvm::Expected<DType> promote(DType lhs, DType rhs, bool isDivision = false);

} // namespace tilewright::tile

#endif // TILEWRIGHT_DIALECTS_TILE_BUILDER_DTYPE_H
