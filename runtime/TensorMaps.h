//===- TensorMaps.h - Tensor maps that a launch makes -----------*- C++ -*-===//
//
// Where a kernel's arguments alone describe an array, the driver encodes its
// tensor map and passes it by value, after those arguments.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_RUNTIME_TENSORMAPS_H
#define TILEWRIGHT_RUNTIME_TENSORMAPS_H

#include "tilewright/runtime/Artifact.h"

#include <array>
#include <optional>
#include <span>

namespace tilewright::runtime {

struct alignas(64) TensorMap {
  std::array<std::byte, 128> bytes{};
};

/// The arguments of `cuTensorMapEncodeTiled`, with its enumerations' numbers.
struct TensorMapFields {
  static constexpr size_t maxRank = 5;
  /// Sizes are below the one, which is an aligned position of 32 bits, and
  /// strides, in bytes, below the other.
  static constexpr uint64_t sizeLimit = (uint64_t{1} << 31) - 16,
                            strideLimit = uint64_t{1} << 40;
  /// Of the address and of the strides, in bytes.
  static constexpr uint64_t alignment = 16;

  uint32_t dataType, rank, swizzle;
  void *address;
  /// The first axis is the contiguous one. `strides` start at the second.
  std::array<uint64_t, maxRank> sizes, strides;
  std::array<uint32_t, maxRank> box;
};

/// How to make a tensor map. An artifact lists it among its required features,
/// as `tensor-map:BYTES,BASE` and then `,BOX,SIZE,STRIDE` for each axis. A
/// number after `$` is that of a parameter.
class TensorMapRecipe {
public:
  static constexpr std::string_view prefix = "tensor-map:";

  static Expected<std::vector<TensorMapRecipe>> find(const Artifact &artifact);

  /// Nothing if no map can describe the array. The kernel makes the same test,
  /// and then does not use its map.
  std::optional<TensorMapFields> fill(std::span<const uint64_t> slots) const;

private:
  struct Number {
    int64_t value = 0;
    /// If not zero, `value` names a parameter of that size.
    unsigned parameterBytes = 0;
  };

  bool parse(std::string_view text, const Artifact &artifact);

  std::vector<Number> numbers;
};

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_TENSORMAPS_H
