"""Kernels that LLVM's code generator gets wrong without targets/cpu/Workarounds.cpp."""

import numpy as np
import pytest

import tilewright
import tilewright.language as tl


@pytest.mark.parametrize("size", [9, 65])
@pytest.mark.parametrize("wide, narrow", [("i4", "i2"), ("i4", "i1"), ("i8", "i4"), ("i2", "i1")])
def test_a_truncating_store_of_one_last_lane_writes_no_further(wide, narrow, size):
    @tilewright.jit
    def kernel(source, target, SIZE: tl.constexpr):
        i = tl.arange(0, SIZE)
        tl.store(target + i, tl.load(source + i) >> 8)

    kernel[(1,)](np.arange(size, dtype=wide) << 8, target := np.full(size + 4, -1, narrow), size)
    assert target.tolist() == [*range(size), -1, -1, -1, -1]
