//===- Kernels.cpp - Kernels for testing the CPU driver -------------------===//

#include "tilewright/runtime/KernelABI.h"

#include <atomic>
#include <bit>
#include <cstring>
#include <sched.h>
#include <unistd.h>

using tilewright::runtime::KernelContext;

/// Defines an entry, and begins the body of one program. Every kernel takes an
/// array and a number, and returns whether it failed.
#define KERNEL(NAME)                                                           \
  static bool NAME(int64_t *data, int64_t number, KernelContext *context,      \
                   int64_t program);                                           \
  extern "C" int32_t tilewright_kernel_##NAME(const uint64_t *arguments,       \
                                              KernelContext *context,          \
                                              int64_t first, int64_t last) {   \
    for (int64_t program = first; program < last; ++program)                   \
      if (NAME(reinterpret_cast<int64_t *>(arguments[0]), arguments[1],        \
               context, program))                                              \
        return 1;                                                              \
    return 0;                                                                  \
  }                                                                            \
  static bool NAME(int64_t *data, int64_t number, KernelContext *context,      \
                   int64_t program)

KERNEL(addIndex) {
  data[program] += program + number;
  return false;
}

/// Records each program's thread, after sleeping for `number` microseconds.
KERNEL(whichThread) {
  if (number)
    usleep(number);
  data[program] = gettid();
  return false;
}

/// Counts in the arena's header, and dirties all `number` bytes after it.
KERNEL(countInArena) {
  auto *header = static_cast<int64_t *>(context->scratch);
  data[program] =
      reinterpret_cast<uintptr_t>(header) % 64 == 0 ? ++*header : -1;
  std::memset(header + 8, 0xff, number - 64);
  return false;
}

KERNEL(failAt) {
  if (program == number)
    context->fail(context, program, "k.py:3:4: boom");
  return program == number;
}

/// Holds every program until `number` of them have arrived.
KERNEL(barrier) {
  std::atomic_ref arrived(data[0]);
  for (++arrived; arrived < number;)
    sched_yield();
  return false;
}

/// Waits for the program before, and adds one to its result.
KERNEL(chain) {
  while (program > 0 && std::atomic_ref(data[program - 1]) == 0)
    sched_yield();
  std::atomic_ref(data[program]).store(program > 0 ? data[program - 1] + 1 : 1);
  return false;
}

/// Halves the double whose bits are `number`.
KERNEL(halve) {
  data[program] = std::bit_cast<int64_t>(std::bit_cast<double>(number) / 2);
  return false;
}
