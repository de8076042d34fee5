// Hopper's kernels for nvcc to compile. Each is right if `bug` is 0, and else
// has the fault that its comment gives for that number.

#include <cuda.h>
#include <cuda/barrier>

#define KERNEL extern "C" __global__ void
#define MAP const __grid_constant__ CUtensorMap

using Barrier = cuda::barrier<cuda::thread_scope_block>;
namespace ptx = cuda::ptx;

__device__ void initialize(Barrier &barrier, bool meets = true) {
  if (threadIdx.x == 0) {
    init(&barrier, blockDim.x);
    ptx::fence_proxy_async();
  }
  if (meets)
    __syncthreads();
}

__device__ void load(void *tile, const CUtensorMap &map, int x, int y,
                     Barrier &barrier) {
  ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile, &map,
                            {x, y},
                            cuda::device::barrier_native_handle(barrier));
}

// Adds one to a box of 8 by 16, and adds that to another tensor.
// 1: no wait for the load. 2: too many bytes are expected. 3: no proxy fence.
// 4: the tile is reused before the store has read it. 5: no barrier after init.
KERNEL increment(MAP from, MAP to, int row, int column, int bug) {
  __shared__ alignas(128) int tile[128];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ Barrier barrier;
  int t = threadIdx.x;
  initialize(barrier, bug != 5);
  if (t == 0)
    load(tile, from, column, row, barrier);
  auto token = cuda::device::barrier_arrive_tx(
      barrier, 1, t ? 0 : sizeof(tile) + (bug == 2 ? 16 : 0));
  if (bug != 1)
    barrier.wait(std::move(token));
  tile[t] += 1;
  if (bug != 3)
    ptx::fence_proxy_async(ptx::space_shared);
  __syncthreads();
  if (t == 0) {
    ptx::cp_reduce_async_bulk_tensor(ptx::space_global, ptx::space_shared,
                                     ptx::op_add, &to, {column, row}, tile);
    ptx::cp_async_bulk_commit_group();
    if (bug != 4)
      ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
  }
  __syncthreads();
  *static_cast<volatile int *>(&tile[t]) = -1;
}

__device__ uint64_t describe(const void *tile) {
  constexpr uint64_t swizzle128 = 1ULL << 62, eightRows = 1024 / 16;
  return __cvta_generic_to_shared(tile) / 16 | eightRows << 32 | swizzle128;
}

// A of 64 by `depth`, times the transpose of B, of 8 by `depth`, in halves.
// 1: no wait for the products. 2: a tile is reloaded while they run.
KERNEL warpgroup_product(MAP a, MAP b, float *c, int depth, int bug) {
  __shared__ alignas(1024) short left[64 * 64], right[8 * 64];
  __shared__ Barrier barrier;
  int t = threadIdx.x;
  initialize(barrier);
  float d[4] = {};
  for (int k = 0; k < depth; k += 64) {
    if (t == 0) {
      load(left, a, k, 0, barrier);
      load(right, b, k, 0, barrier);
    }
    barrier.wait(cuda::device::barrier_arrive_tx(
        barrier, 1, t ? 0 : sizeof(left) + sizeof(right)));
    asm volatile("wgmma.fence.sync.aligned;");
    for (int i = 0; i < 64; i += 16)
      asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
                   "{%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
                   : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                   : "l"(describe(left + i)), "l"(describe(right + i)));
    asm volatile("wgmma.commit_group.sync.aligned;");
    if (bug != (k + 64 < depth ? 2 : 1))
      asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    c[(t / 32 * 16 + t % 32 / 4 + i / 2 * 8) * 8 + t % 4 * 2 + i % 2] = d[i];
}

// Reverses 64 numbers that come by `cp.async` and 64 by a bulk copy.
// 1: it arrives but does not wait.
KERNEL reverse(const int *in, int *out, int bug) {
  __shared__ alignas(16) int staged[128];
  __shared__ Barrier barrier;
  int t = threadIdx.x;
  initialize(barrier);
  cuda::memcpy_async(&staged[t], &in[t], cuda::aligned_size_t<4>(4), barrier);
  if (t == 0)
    cuda::memcpy_async(&staged[64], &in[64], cuda::aligned_size_t<16>(256),
                       barrier);
  auto token = barrier.arrive();
  if (bug != 1)
    barrier.wait(std::move(token));
  out[t] = staged[127 - t];
  out[t + 64] = staged[63 - t];
}
