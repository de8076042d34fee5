"""Multiplies two float32 matrices, checks the product, and times it beside NumPy."""

import argparse
import time

import numpy as np

import tilewright
import tilewright.language as tl
from tilewright.testing import do_bench

TILES = [(64, 64, 64), (128, 128, 64), (128, 256, 64), (256, 256, 128)]


@tilewright.autotune(
    [tilewright.Config({"BM": m, "BN": n, "BK": k}) for m, n, k in TILES], key=["M", "N", "K"]
)
@tilewright.jit
def matmul_kernel(a, b, c, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    # Each program computes one BM x BN tile of c, walking along K in steps of BK.
    m = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    n = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, K, BK):
        k = start + tl.arange(0, BK)
        rows = tl.load(a + m * K + k[None, :], mask=(m < M) & (k[None, :] < K), other=0.0)
        columns = tl.load(b + k[:, None] * N + n, mask=(k[:, None] < K) & (n < N), other=0.0)
        total = tl.dot(rows, columns, total)
    tl.store(c + m * N + n, total, mask=(m < M) & (n < N))


def matmul(a, b, out):
    """`out = a @ b`, for row-major arrays."""
    (M, K), N = a.shape, b.shape[1]

    def grid(tile):
        return tilewright.cdiv(M, tile["BM"]), tilewright.cdiv(N, tile["BN"])

    matmul_kernel[grid](a, b, out, M, N, K)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1024, help="rows and columns of each matrix")
    size = parser.parse_args().size
    if not 1 <= size <= 46340:  # Offsets are 32-bit.
        parser.error("--size must be between 1 and 46340")

    a, b = np.random.default_rng(0).standard_normal((2, size, size), dtype=np.float32)
    c = np.full_like(a, np.nan)
    matmul(a, b, c)
    exact = a.astype(np.float64) @ b.astype(np.float64)
    error = np.abs(c - exact).max() / np.abs(exact).max()
    if not error < 1e-5:
        raise SystemExit(f"The product is wrong: its relative error is {error:.1e}")
    tile = " x ".join(map(str, matmul_kernel.best_config.kwargs.values()))
    print(f"{size} x {size} float32 matrices, in tiles of {tile}")
    print(f"The product and float64 agree, to {error:.1e}")

    contenders = {"Tilewright": lambda: matmul(a, b, c), "NumPy": lambda: np.matmul(a, b, out=c)}
    for name, job in contenders.items():
        time.sleep(0.2)  # Lets the other's threads stop spinning.
        milliseconds = do_bench(job, warmup=100, rep=300, return_mode="median")
        print(f"{name:11}{milliseconds:9.3f} ms{2e-6 * size**3 / milliseconds:8.1f} GFLOP/s")


if __name__ == "__main__":
    main()
