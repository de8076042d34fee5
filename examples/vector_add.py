"""The smallest useful kernel, under Triton's name: `utils/run` makes that name Tilewright."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def add_kernel(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = i < n
    tl.store(out + i, tl.load(x + i, inside) + tl.load(y + i, inside), inside)


x, y = np.random.default_rng(0).random((2, 100_003), dtype=np.float32)
out = np.full_like(x, np.nan)
add_kernel[(triton.cdiv(x.size, 1024),)](x, y, out, x.size, BLOCK=1024)
np.testing.assert_array_equal(out, x + y)
print(f"All {x.size} sums agree with NumPy's")
