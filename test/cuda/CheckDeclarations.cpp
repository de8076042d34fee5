//===- CheckDeclarations.cpp - Our driver API against NVIDIA's ------------===//
//
// This file has only to compile.
//
//===----------------------------------------------------------------------===//

#include "tilewright/runtime/cuda/Api.h"

#include <cuda.h>

#include <string_view>

using namespace tilewright::runtime::cuda;

#define TILEWRIGHT_CHECK(name, official, value)                                \
  static_assert((official) == (value));
TILEWRIGHT_CUDA_CONSTANTS(TILEWRIGHT_CHECK)
#undef TILEWRIGHT_CHECK

/// Whether the two are passed alike, and point to things that are.
template <typename Ours, typename Theirs>
static consteval bool isAlike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>)
    return isAlike<std::remove_cv_t<std::remove_pointer_t<Ours>>,
                   std::remove_cv_t<std::remove_pointer_t<Theirs>>>();
  else if constexpr (std::is_void_v<Ours>)
    return std::is_void_v<Theirs> || std::is_class_v<Theirs>;
  else if constexpr (std::is_enum_v<Theirs>)
    return std::is_integral_v<Ours> && sizeof(Ours) == sizeof(Theirs);
  else if constexpr (std::is_integral_v<Ours> && std::is_integral_v<Theirs>)
    return sizeof(Ours) == sizeof(Theirs) &&
           std::is_signed_v<Ours> == std::is_signed_v<Theirs>;
  else
    return std::is_same_v<Ours, Theirs>;
}
static_assert(!isAlike<int32_t *, size_t *>() && !isAlike<Handle, CUevent *>());

template <typename Ours, typename Theirs>
constexpr bool matches = false;
template <typename... Ours, typename... Theirs>
constexpr bool matches<Function<Ours...>, CUresult(Theirs...)> =
    (isAlike<Ours, Theirs>() && ...);

/// The header renames a function whose older symbol has other parameters. That
/// of `cuEventElapsedTime` has the same ones, and every driver has it.
static consteval bool isCurrent(std::string_view ours,
                                std::string_view theirs) {
  return ours == theirs || ours == "cuEventElapsedTime";
}

#define TILEWRIGHT_SPELL(name) #name
#define TILEWRIGHT_CHECK(name, ...)                                            \
  static_assert(matches<Function<__VA_ARGS__>, decltype(::name)>);             \
  static_assert(isCurrent(#name, TILEWRIGHT_SPELL(name)));
TILEWRIGHT_CUDA_FUNCTIONS(TILEWRIGHT_CHECK)
