//===- Element.cpp - The values that the interpreter holds ----------------===//

#include "tilewright/targets/ref/internal/Element.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/TypeUtilities.h"

#include <algorithm>
#include <bit>

using namespace mlir;
using namespace tilewright::ref;
using tilewright::runtime::ElementType;

Element::Element(Type scalarOrTile) {
  Type element = getElementTypeOrSelf(scalarOrTile);
  if (!element.isIntOrFloat())
    return;
  std::string name;
  llvm::raw_string_ostream(name) << element;
  type = runtime::parseElementType(name).value_or(type);
  width = element.getIntOrFloatBitWidth();
  if (auto floatType = dyn_cast<FloatType>(element)) {
    semantics = &floatType.getFloatSemantics();
    largest = APFloat::getLargest(*semantics).convertToDouble();
  }
}

double Element::toDouble(uint64_t bits) const {
  if (type == ElementType::F64)
    return std::bit_cast<double>(bits);
  if (type == ElementType::F32)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return runtime::decodeNumber(type, bits);
}

uint64_t Element::fromDouble(double value, llvm::RoundingMode mode) const {
  if (width == 8)
    value = std::clamp(value, -largest, largest);
  if (mode != llvm::RoundingMode::NearestTiesToEven) {
    APFloat rounded(value);
    bool isInexact = false;
    rounded.convert(*semantics, mode, &isInexact);
    return rounded.bitcastToAPInt().getZExtValue();
  }
  if (type == ElementType::F32)
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  return runtime::encodeFloat(type, value);
}

uint64_t Element::fromInteger(const APInt &value, bool isSigned) const {
  APFloat rounded(width == 8 ? APFloat::IEEEdouble() : *semantics);
  rounded.convertFromAPInt(value, isSigned, APFloat::rmNearestTiesToEven);
  return fromDouble(rounded.convertToDouble());
}
