"""Profiles a small layer: `tilewright run examples/profile_layer.py`, then view layer.hatchet."""

import numpy as np
import triton
import triton.language as tl
import triton.profiler as proton


@triton.jit
def linear(x, w, out, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    m = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    n = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, K, BK):
        k = start + tl.arange(0, BK)
        rows = tl.load(x + m * K + k[None, :])
        columns = tl.load(w + k[:, None] * N + n)
        total = tl.dot(rows, columns, total)
    tl.store(out + m * N + n, total)


@triton.jit
def normalize(x, out, N: tl.constexpr):
    at = tl.program_id(0) * N + tl.arange(0, N)
    row = tl.load(x + at)
    tl.store(out + at, row * tl.rsqrt(tl.sum(row * row) / N + 1e-6))


@triton.jit
def silu(x, BLOCK: tl.constexpr):
    at = x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(at)
    tl.store(at, value / (1 + tl.exp(-value)))


def project(x, w, out):
    (M, K), N = x.shape, w.shape[1]
    linear[(M // 128, triton.cdiv(N, 128))](x, w, out, N, K, 128, min(N, 128), 32)


random = np.random.default_rng(0)
x, up, down = (
    random.standard_normal(shape, np.float32) for shape in ((4096, 256), (256, 256), (256, 32))
)
normal, hidden, out = np.zeros_like(x), np.zeros_like(x), np.zeros((4096, 32), np.float32)

proton.start("layer", hook="triton", mode="pcsampling")
for _ in range(200):
    with proton.scope("norm"):
        normalize[(4096,)](x, normal, 256)
    with proton.scope("hidden"):
        project(normal, up, hidden)
        silu[(hidden.size // 4096,)](hidden, 4096)
    with proton.scope("head"):
        project(hidden, down, out)
proton.finalize()

wide = x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-6) @ up
np.testing.assert_allclose(out, wide / (1 + np.exp(-wide)) @ down, rtol=1e-3, atol=1e-1)
print("The results agree with NumPy. Now run: tilewright view layer.hatchet")
