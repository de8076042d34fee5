//===- CheckDeclarations.cpp - Our driver API against NVIDIA's ------------===//
//
// This file has only to compile.
//
//===----------------------------------------------------------------------===//

#include "tilewright/runtime/cuda/Api.h"

#include "Alike.h"

#include <cuda.h>

#include <string_view>

using namespace tilewright::runtime::cuda;

#define TILEWRIGHT_CHECK(name, official, value)                                \
  static_assert((official) == (value));
TILEWRIGHT_CUDA_CONSTANTS(TILEWRIGHT_CHECK)
#undef TILEWRIGHT_CHECK

static_assert(!isAlike<int32_t *, size_t *>() && !isAlike<Handle, CUevent *>());

/// The header renames a function whose older symbol has other parameters. That
/// of `cuEventElapsedTime` has the same ones, and every driver has it.
static consteval bool isCurrent(std::string_view ours,
                                std::string_view theirs) {
  return ours == theirs || ours == "cuEventElapsedTime";
}

#define TILEWRIGHT_SPELL(name) #name
#define TILEWRIGHT_CHECK(name, ...)                                            \
  static_assert(matches<tilewright::runtime::VendorCall<__VA_ARGS__>,          \
                        decltype(::name)>);                                    \
  static_assert(isCurrent(#name, TILEWRIGHT_SPELL(name)));
TILEWRIGHT_CUDA_FUNCTIONS(TILEWRIGHT_CHECK)
