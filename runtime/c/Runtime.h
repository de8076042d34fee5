/*===- Runtime.h - Loading and launching kernels from C -----------*- C -*-===*\
|*                                                                            *|
|* Link with libTilewrightRuntime, which needs neither LLVM nor Python. A     *|
|* function that can fail returns null, or an error that the caller frees.    *|
|* Any thread may call any function.                                          *|
|*                                                                            *|
\*===----------------------------------------------------------------------===*/

#ifndef TILEWRIGHT_RUNTIME_C_RUNTIME_H
#define TILEWRIGHT_RUNTIME_C_RUNTIME_H

/* NOLINTBEGIN(modernize-*): this is C. */

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TwError TwError;

/** Lasts as long as the error. */
const char *twErrorMessage(const TwError *error);
/** Accepts null. */
void twErrorFree(TwError *error);

typedef struct TwKernel TwKernel;

/** Loads the best code in an artifact that this machine can run. `target` is a
 * kind, such as "cpu" or "cuda", or a whole name; null stands for the kind that
 * was named first when compiling. If `signature` is not null, a kernel with
 * another is refused. On failure `*kernel` is null. */
TwError *twKernelLoad(const void *bytes, size_t size, const char *target,
                      const char *signature, TwKernel **kernel);
TwError *twKernelLoadFile(const char *path, const char *target,
                          const char *signature, TwKernel **kernel);
/** Accepts null. */
void twKernelFree(TwKernel *kernel);

/** Such as "add(x: *f32, n: i32)" and "cpu:x86-64-v3". Both last as long as
 * the kernel. */
const char *twKernelSignature(const TwKernel *kernel);
const char *twKernelTarget(const TwKernel *kernel);

typedef struct TwLaunch {
  /** Programs along each axis. If any is 0, nothing runs. */
  int64_t grid[3];
  /** For a GPU: its number, and a stream of it or null. */
  int device;
  void *stream;
} TwLaunch;

/** A launch on the first device's default stream. */
static inline TwLaunch twGrid(int64_t x, int64_t y, int64_t z) {
  TwLaunch launch = {{x, y, z}, 0, NULL};
  return launch;
}

/** Each argument lies in the low bytes of its slot. On a CPU this returns when
 * the kernel has finished, and on a GPU when it is queued. */
TwError *twKernelLaunch(const TwKernel *kernel, TwLaunch launch,
                        const uint64_t *slots, size_t count);

/** Records launches until twProfileFinalize, which writes NAME.hatchet. */
TwError *twProfileStart(const char *name, uint64_t *profile);
TwError *twProfileFinalize(uint64_t profile);
/** Groups the launches that this thread makes in between. */
TwError *twScopeEnter(const char *name);
TwError *twScopeExit(void);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*) */

#endif /* TILEWRIGHT_RUNTIME_C_RUNTIME_H */
