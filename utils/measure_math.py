"""Measures the largest error of the inline float32 functions, against the C library's float64."""

import argparse

import numpy as np

import tilewright
import tilewright.language as tl
from tilewright.language.extra import libdevice

NAMES = ("exp", "exp2", "expm1", "log", "log2", "log1p", "tanh", "erf", "sin", "cos", "rsqrt")
BLOCK = 1 << 14


@tilewright.jit
def find_worst(errors, inputs, stride, FUNCTION: tl.constexpr, BLOCK: tl.constexpr):
    """Each program's largest error in ulps, and the input that has it."""
    program = tl.program_id(0)
    x = ((program * BLOCK + tl.arange(0, BLOCK)) * stride).to(tl.float32, bitcast=True)
    found, exact = FUNCTION(x), FUNCTION(x.to(tl.float64))
    rounded = exact.to(tl.float32)
    binade = (rounded.to(tl.int32, bitcast=True) & 0x7F800000).to(tl.float32, bitcast=True)
    ulp = tl.maximum(binade, 2.0**-126).to(tl.float64) * 2.0**-23
    error = (tl.abs(found - exact) / ulp).to(tl.float32)
    both_nan = (found != found) & (exact != exact)
    same = (found.to(tl.int32, bitcast=True) == rounded.to(tl.int32, bitcast=True)) | both_nan
    is_special = ~libdevice.finitef(found) | ~libdevice.finitef(rounded) | (exact == 0)
    error = tl.where(is_special, tl.where(same, 0, float("inf")), error)
    worst = tl.max(error)
    tl.store(errors + program, worst)
    tl.store(inputs + program, tl.max(tl.where(error == worst, x, -float("inf"))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help="functions of libdevice")
    parser.add_argument("--stride", type=int, default=1, help="try only every Nth bit pattern")
    options = parser.parse_args()
    programs = tilewright.cdiv(2**32, BLOCK * options.stride)
    errors, inputs = np.empty((2, programs), np.float32)
    for name in options.names:
        find_worst[(programs,)](errors, inputs, options.stride, getattr(libdevice, name), BLOCK)
        print(f"{name:8} {errors.max():.3f} ulp at {inputs[errors.argmax()]:.9g}", flush=True)


if __name__ == "__main__":
    main()
