"""The `ref` target catches a missing mask, and says where it is."""

import numpy as np

import tilewright
import tilewright.language as tl


@tilewright.jit
def double_kernel(x, n, BLOCK: tl.constexpr, MASKED: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = i < n if MASKED else None
    tl.store(x + i, 2 * tl.load(x + i, inside), inside)


with tilewright.use_target("ref"):
    try:
        double_kernel[(4,)](np.ones(100), 100, BLOCK=32, MASKED=False)
    except tilewright.InterpreterError as error:
        print(f"Without the mask:\n{error}\n")
    else:
        raise SystemExit("The access out of bounds went unnoticed")

    double_kernel[(4,)](x := np.ones(100), 100, BLOCK=32, MASKED=True)
    np.testing.assert_array_equal(x, 2)
    print("With it, the results agree with NumPy's")
