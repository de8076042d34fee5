"""A `torchrun` job whose ranks share the cache and the cores. Run alone, it starts two ranks."""

import os
import sys

import torch
import torch.distributed as dist
import triton
import triton.language as tl

if "RANK" not in os.environ:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    on_loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *on_loopback]
    os.execv(sys.executable, [*torchrun, __file__])


@triton.autotune([triton.Config({"BLOCK": size}) for size in (256, 1024, 4096)], key=["n"])
@triton.jit
def square(x, out, n, BLOCK: tl.constexpr):
    tl.static_print(f"compiling for a block of {BLOCK}\n", end="", flush=True)
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + i, i < n)
    tl.store(out + i, value * value, i < n)


dist.init_process_group("gloo")
rank, ranks, n = dist.get_rank(), dist.get_world_size(), 100_000
x, out = torch.full((n,), rank + 1.0), torch.empty(n)
dist.barrier()
square[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](x, out, n)
dist.all_reduce(out)
assert (out == sum((each + 1) ** 2 for each in range(ranks))).all()

threads = triton.runtime.driver.active.utils.get_device_properties(0)["multiprocessor_count"]
report = f"rank {rank}: the sums agree; block {square.best_config.kwargs['BLOCK']}"
sys.stdout.write(f"{report}, threads {threads}\n")
dist.destroy_process_group()
