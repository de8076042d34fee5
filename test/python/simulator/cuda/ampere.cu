// Kernels for nvcc to compile. Each is right if `bug` is 0, and else has the
// fault that its comment gives for that number.

#include <cassert>
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda_pipeline.h>
#include <mma.h>

#define KERNEL extern "C" __global__ void

// 1: no barrier between the tree's levels. 2: one that only some reach.
KERNEL sum(const float *in, float *out, int n, int bug) {
  __shared__ float partial[128];
  int t = threadIdx.x, i = blockIdx.x * 128 + t;
  partial[t] = i < n ? in[i] : 0;
  __syncthreads();
  for (int step = 64; step >= 32; step /= 2) {
    if (t < step)
      partial[t] += partial[t + step];
    if (bug != 1)
      __syncthreads();
  }
  if (bug == 2 && t < 64)
    __syncthreads();
  out[1 + i] = partial[0];
  float total = partial[t % 32];
  for (int step = 16; step; step /= 2)
    total += __shfl_down_sync(~0U, total, step);
  if (t == 0)
    atomicAdd(out, total);
}

// 1: no barrier. 2: the store is not guarded.
KERNEL transpose(const short *in, short *out, int rows, int columns, int bug) {
  __shared__ short tile[16][17];
  int row = blockIdx.y * 16, column = blockIdx.x * 16;
  int x = threadIdx.x, y = threadIdx.y;
  if (row + y < rows && column + x < columns)
    tile[y][x] = in[(row + y) * columns + column + x];
  if (bug != 1)
    __syncthreads();
  if (bug == 2 || (column + y < columns && row + x < rows))
    out[(column + y) * rows + row + x] = tile[x][y];
}

// 1: it counts on a warp running in lockstep.
KERNEL warp_scan(int *data, int bug) {
  __shared__ int sums[32];
  int t = threadIdx.x;
  sums[t] = data[t];
  for (int step = 1; step < 32; step *= 2) {
    __syncwarp();
    int left = t >= step ? sums[t - step] : 0;
    if (bug != 1)
      __syncwarp();
    sums[t] += left;
  }
  data[t] = sums[t];
}

// 1: the increment is not atomic. 2: there are too few bins.
KERNEL histogram(const unsigned char *in, unsigned *out, int n, int bug) {
  extern __shared__ unsigned bins[];
  if (threadIdx.x < 16)
    bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    unsigned *bin = &bins[in[i] >> (bug == 2 ? 3 : 4)];
    if (bug == 1)
      *bin += 1;
    else
      atomicAdd(bin, 1);
  }
  __syncthreads();
  if (threadIdx.x < 16)
    out[threadIdx.x] = bins[threadIdx.x];
}

// 1: the vectors start one float late. 2: one vector too many.
KERNEL scale(const float *in, float *out, int n, int bug) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (4 * i >= n + (bug == 2))
    return;
  float4 v = reinterpret_cast<const float4 *>(in + (bug == 1))[i];
  reinterpret_cast<float4 *>(out)[i] = {2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w};
}

// 1: no barrier between the steps, which go through global memory.
KERNEL sort(int *keys, int bug) {
  unsigned t = threadIdx.x;
  for (unsigned run = 2; run <= blockDim.x; run *= 2)
    for (unsigned gap = run / 2; gap; gap /= 2) {
      unsigned other = t ^ gap;
      if (other > t && (keys[t] > keys[other]) == !(t & run)) {
        int held = keys[t];
        keys[t] = keys[other];
        keys[other] = held;
      }
      if (bug != 1)
        __syncthreads();
    }
}

// 1: the rows of A are staged by the block, and read with no barrier.
KERNEL product(const half *a, const half *b, float *c, int depth, int bug) {
  using namespace nvcuda::wmma;
  __shared__ alignas(32) half staged[16 * 16];
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0);
  int warp = threadIdx.x / 32;
  for (int k = 0; k < depth; k += 16) {
    __syncthreads();
    for (int i = threadIdx.x; i < 256; i += blockDim.x)
      staged[i] = a[i / 16 * depth + k + i % 16];
    if (bug != 1)
      __syncthreads();
    load_matrix_sync(left, staged, 16);
    load_matrix_sync(right, b + warp * 16 * depth + k, depth);
    mma_sync(sums, left, right, sums);
  }
  store_matrix_sync(c + warp * 16, sums, blockDim.x / 2, mem_row_major);
}

// 1: it waits for one copy too few. 2: a stage is refilled while it is read.
KERNEL pipeline(const float *in, float *out, int steps, int bug) {
  __shared__ float stages[2][64];
  int t = threadIdx.x;
  auto fetch = [&](int step) {
    if (step < steps)
      __pipeline_memcpy_async(&stages[step % 2][t], &in[step * 64 + t], 4);
    __pipeline_commit();
  };
  float total = 0;
  fetch(0);
  for (int step = 0; step < steps; ++step) {
    fetch(step + 1);
    __pipeline_wait_prior(bug == 1 ? 2 : 1);
    __syncthreads();
    total += stages[step % 2][63 - t];
    if (bug != 2)
      __syncthreads();
  }
  out[t] = total;
}

// Every thread takes the lock. 1: one keeps it. 2: nothing orders its work.
KERNEL locked(int *lock, int *count, int bug) {
  while (atomicCAS(lock, 0, 1))
    ;
  if (bug != 2)
    __threadfence();
  *count += 1;
  if (bug != 2)
    __threadfence();
  if (bug != 1 || threadIdx.x != 3)
    atomicExch(lock, 0);
}

// Each block waits for the next one's sum. 1: that is published unfenced.
KERNEL suffix_sums(int *values, int *flags, int bug) {
  unsigned i = blockIdx.x;
  if (i + 1 < gridDim.x) {
    while (!atomicAdd(&flags[i + 1], 0))
      ;
    __threadfence();
    values[i] += values[i + 1];
  }
  if (bug != 1)
    __threadfence();
  atomicExch(&flags[i], 1);
}

// One warp feeds another. 1: it never signals. 2: it does not await its turn.
KERNEL relay(const int *in, int *out, int rounds, int bug) {
  __shared__ int slot[32];
  int lane = threadIdx.x % 32;
  for (int round = 0; round < rounds; ++round) {
    if (threadIdx.x < 32) {
      if (round && bug != 2)
        asm volatile("bar.sync 2, 64;" ::: "memory");
      slot[lane] = in[round * 32 + lane];
      if (bug != 1)
        asm volatile("bar.sync 1, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      out[round * 32 + lane] = slot[31 - lane];
      if (round + 1 < rounds && bug != 2)
        asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

// Groups within a warp. 1: half of them wait for a barrier that the rest skip.
KERNEL groups(const int *in, int *out, int bug) {
  namespace cg = cooperative_groups;
  int t = threadIdx.x, value = in[t];
  auto eight = cg::tiled_partition<8>(cg::this_thread_block());
  for (int step = 4; step; step /= 2)
    value += eight.shfl_xor(value, step);
  out[t] = value;
  if (in[t] % 2)
    out[64 + t] = __shfl_sync(~0U, t, 0);
  else if (bug == 1)
    __syncthreads();
  else
    out[64 + t] = -__shfl_sync(~0U, t, 1);
  out[128 + t] = __popc(__match_any_sync(~0U, in[t] % 3));
  out[192 + t] = __syncthreads_count(in[t] % 2) + __reduce_max_sync(~0U, in[t]);
}

struct Pair {
  long long first;
  char second[5];
};
__device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__device__ __noinline__ int square(int n) { return n * n; }
__device__ __noinline__ Pair flip(Pair pair, int index) {
  return {pair.second[index], {0, char(pair.first)}};
}
__device__ int (*const functions[])(int) = {fibonacci, square};
__constant__ int weights[] = {1, 10, 100};

// 1: an assertion fails. 2: the recursion never ends.
KERNEL calls(int *out, Pair pair, int bug) {
  int t = threadIdx.x;
  assert(bug != 1 || t != 5);
  Pair flipped = flip(pair, t % 5);
  out[t] = functions[t % 2](bug == 2 ? 1 << 30 : t) * weights[t % 3] +
           flipped.first + flipped.second[1];
  if (t == 3)
    printf("%s %05d %.2f %llx %c%%\n", "thread", t, t / 4.0, pair.first, 'z');
}

template <typename T>
__device__ void evaluate(const T *in, T *out) {
  T x = in[threadIdx.x], y = fabs(x);
  T results[] = {exp(x / 99), log(y),  sin(x),     cos(x),       tan(x),
                 tanh(x),     erf(x),  sqrt(y),    rsqrt(y),     cbrt(x),
                 atan(x),     1 / x,   log1p(y),   pow(y, T(.3)), fmod(x, T(3)),
                 lgamma(y),   rint(x), asinh(x),   hypot(x, T(2))};
  for (T result : results) {
    out[threadIdx.x] = result;
    out += blockDim.x;
  }
}
KERNEL math_float32(const float *in, float *out) { evaluate(in, out); }
KERNEL math_float64(const double *in, double *out) { evaluate(in, out); }
