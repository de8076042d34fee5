//===- DType.cpp - The language's element types ---------------------------===//

#include "tilewright/dialects/tile/builder/DType.h"
#include "tilewright/dialects/tile/TileDialect.h"
#include "tilewright/dialects/tile/builder/internal/Errors.h"

using namespace mlir;
using namespace tilewright::tile;
using llvm::Expected;

namespace {
struct NumberInfo {
  StringRef signature;
  StringRef name;
  unsigned width;
};
} // namespace

/// In the order of `DType::Number`.
static constexpr NumberInfo numbers[] = {
    {"i1", "int1", 1},         {"i8", "int8", 8},
    {"i16", "int16", 16},      {"i32", "int32", 32},
    {"i64", "int64", 64},      {"u8", "uint8", 8},
    {"u16", "uint16", 16},     {"u32", "uint32", 32},
    {"u64", "uint64", 64},     {"fp8e4b15", "fp8e4b15", 8},
    {"fp8e4nv", "fp8e4nv", 8}, {"fp8e4b8", "fp8e4b8", 8},
    {"fp8e5", "fp8e5", 8},     {"fp8e5b16", "fp8e5b16", 8},
    {"fp16", "fp16", 16},      {"bf16", "bf16", 16},
    {"fp32", "fp32", 32},      {"fp64", "fp64", 64},
};

/// As many as `DType::readOnly` has bits.
static constexpr size_t maxIndirections = 8;

Expected<DType> DType::parse(StringRef signature) {
  if (signature.count('*') > maxIndirections)
    return refuse("pointers nest at most {0} deep", maxIndirections);
  if (signature.consume_front("*")) {
    bool isReadOnly = signature.consume_front("k");
    TILEWRIGHT_TRY(pointee, parse(signature));
    return pointee.getPointer(isReadOnly);
  }
  for (auto [index, info] : llvm::enumerate(numbers))
    if (info.signature == signature)
      return DType(Number(index));
  return refuse("'{0}' is not an element type", signature);
}

std::string DType::getSignature() const {
  if (isPointer())
    return (isReadOnly() ? "*k" : "*") + getPointee().getSignature();
  return numbers[number].signature.str();
}

std::string DType::getName() const {
  if (isPointer())
    return (isReadOnly() ? "const_pointer<" : "pointer<") +
           getPointee().getName() + ">";
  return numbers[number].name.str();
}

unsigned DType::getWidth() const {
  return isPointer() ? 64 : numbers[number].width;
}

DType DType::getPointer(bool isReadOnly) const {
  DType pointer = *this;
  ++pointer.indirections;
  pointer.readOnly = readOnly << 1 | int{isReadOnly};
  return pointer;
}

DType DType::getPointee() const {
  assert(isPointer() && "only pointers have a pointee");
  DType pointee = *this;
  --pointee.indirections;
  pointee.readOnly = readOnly >> 1;
  return pointee;
}

Type DType::getIRType(MLIRContext *context) const {
  if (isPointer()) {
    DType pointee = getPointee();
    return PointerType::get(
        (pointee == Bool ? DType(I8) : pointee).getIRType(context));
  }
  switch (number) {
  case F8E4NV:
    return Float8E4M3FNType::get(context);
  case F8E4B8:
    return Float8E4M3FNUZType::get(context);
  case F8E5:
    return Float8E5M2Type::get(context);
  case F8E5B16:
    return Float8E5M2FNUZType::get(context);
  case F16:
    return Float16Type::get(context);
  case BF16:
    return BFloat16Type::get(context);
  case F32:
    return Float32Type::get(context);
  case F64:
    return Float64Type::get(context);
  default:
    return IntegerType::get(context, getWidth());
  }
}

Expected<DType> tilewright::tile::promote(DType lhs, DType rhs,
                                          bool isDivision) {
  auto either = [&](DType dtype) { return lhs == dtype || rhs == dtype; };
  if (lhs.isPointer() || rhs.isPointer())
    return refuse("expected numbers, but found {0} and {1}", lhs, rhs);
  if (either(DType::F64))
    return DType::F64;
  if (either(DType::F32))
    return DType::F32;
  if (either(DType::F16))
    return isDivision ? DType::F32 : DType::F16;
  if (either(DType::BF16))
    return isDivision || lhs != rhs ? DType::F32 : DType::BF16;
  if (lhs.isFloat8() && rhs.isFloat8())
    return lhs == rhs ? lhs : DType::F16;
  if (lhs.isFloat8() || rhs.isFloat8())
    return refuse("{0} and {1} have no common type; cast one of them", lhs,
                  rhs);
  if (isDivision && lhs.isSigned() != rhs.isSigned())
    return refuse("cannot divide {0} by {1}, which have different signedness; "
                  "cast one of them",
                  lhs, rhs);
  if (lhs.getWidth() != rhs.getWidth())
    return lhs.getWidth() > rhs.getWidth() ? lhs : rhs;
  return lhs.isSigned() ? rhs : lhs;
}
