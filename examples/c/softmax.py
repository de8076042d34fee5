"""The kernel that main.c launches."""

import tilewright
import tilewright.language as tl


@tilewright.jit
def softmax(x, out, width, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    at = tl.program_id(0) * width + column
    row = tl.load(x + at, mask=column < width, other=-float("inf"))
    weight = tl.exp(row - tl.max(row))
    tl.store(out + at, weight / tl.sum(weight), mask=column < width)
