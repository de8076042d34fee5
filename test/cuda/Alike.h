//===- Alike.h - Comparing our declarations with a vendor's -----*- C++ -*-===//

#ifndef TILEWRIGHT_TEST_CUDA_ALIKE_H
#define TILEWRIGHT_TEST_CUDA_ALIKE_H

#include "tilewright/runtime/VendorCall.h"

#include <type_traits>

/// Whether the two are passed alike, and point to things that are.
template <typename Ours, typename Theirs>
consteval bool isAlike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>)
    return isAlike<std::remove_cv_t<std::remove_pointer_t<Ours>>,
                   std::remove_cv_t<std::remove_pointer_t<Theirs>>>();
  else if constexpr (std::is_void_v<Ours>)
    return std::is_void_v<Theirs> || std::is_class_v<Theirs>;
  else if constexpr (std::is_same_v<Theirs, void *>)
    return std::is_same_v<Ours, uint64_t>;
  else if constexpr (std::is_enum_v<Theirs>)
    return std::is_integral_v<Ours> && sizeof(Ours) == sizeof(Theirs);
  else if constexpr (std::is_integral_v<Ours> && std::is_integral_v<Theirs>)
    return sizeof(Ours) == sizeof(Theirs) &&
           std::is_signed_v<Ours> == std::is_signed_v<Theirs>;
  else
    return std::is_same_v<Ours, Theirs>;
}

template <typename Ours, typename Theirs>
constexpr bool matches = false;
template <typename... Ours, typename Result, typename... Theirs>
constexpr bool
    matches<tilewright::runtime::VendorCall<Ours...>, Result(Theirs...)> =
        sizeof(Result) == 4 && (isAlike<Ours, Theirs>() && ...);

#endif // TILEWRIGHT_TEST_CUDA_ALIKE_H
