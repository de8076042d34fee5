//===- TensorMaps.cpp - Tensor maps that a launch makes -------------------===//

#include "tilewright/runtime/TensorMaps.h"

#include <bit>
#include <charconv>
#include <ranges>

using namespace tilewright::runtime;

bool TensorMapRecipe::parse(std::string_view text, const Artifact &artifact) {
  for (auto part : std::views::split(text, ',')) {
    std::string_view digits(part.begin(), part.end());
    bool isParameter = digits.starts_with('$');
    Number &number = numbers.emplace_back();
    auto [end, error] =
        std::from_chars(digits.data() + isParameter,
                        digits.data() + digits.size(), number.value);
    if (error != std::errc() || end != digits.data() + digits.size() ||
        (isParameter && size_t(number.value) >= artifact.parameters.size()))
      return false;
    if (isParameter) {
      const ParameterType &type = artifact.parameters[number.value].type;
      number.parameterBytes = type.isPointer() ? 8 : getBytes(type.element);
    }
  }
  size_t rank = numbers.size() / 3;
  return numbers.size() % 3 == 2 && rank >= 1 &&
         rank <= TensorMapFields::maxRank && !numbers[0].parameterBytes &&
         numbers[0].value >= 1 && numbers[0].value <= 8;
}

Expected<std::vector<TensorMapRecipe>>
TensorMapRecipe::find(const Artifact &artifact) {
  std::vector<TensorMapRecipe> recipes;
  for (std::string_view feature : artifact.requiredFeatures)
    if (feature.starts_with(prefix) &&
        !recipes.emplace_back().parse(feature.substr(prefix.size()), artifact))
      return invalidInput("kernel '", artifact.name, "' needs '", feature,
                          "', which is malformed");
  return recipes;
}

std::optional<TensorMapFields>
TensorMapRecipe::fill(std::span<const uint64_t> slots) const {
  auto get = [&](size_t index) -> uint64_t {
    auto [value, bytes] = numbers[index];
    if (bytes == 0)
      return value;
    return bytes == 8 ? slots[value] : int64_t{int32_t(slots[value])};
  };
  uint64_t bytes = get(0);
  // Elements move as unsigned integers, and a box's rows are swizzled by their
  // own length: 32, 64 or 128 bytes.
  TensorMapFields fields{.dataType = uint32_t(bytes / 2),
                         .rank = uint32_t(numbers.size() / 3),
                         .swizzle =
                             uint32_t(std::bit_width(get(2) * bytes / 32)),
                         .address = reinterpret_cast<void *>(get(1))};
  if (get(1) % TensorMapFields::alignment != 0)
    return std::nullopt;
  for (size_t axis = 0; axis < fields.rank; ++axis) {
    uint64_t size = get(3 * axis + 3), stride = get(3 * axis + 4);
    if (size == 0 || size >= TensorMapFields::sizeLimit ||
        stride >= TensorMapFields::strideLimit / bytes ||
        (axis > 0 && stride * bytes % TensorMapFields::alignment != 0))
      return std::nullopt;
    fields.box[axis] = get(3 * axis + 2);
    fields.sizes[axis] = size;
    if (axis > 0)
      fields.strides[axis - 1] = stride * bytes;
  }
  return fields;
}
