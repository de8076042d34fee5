"""Every kernel of the benchmark corpus agrees with float64, in every configuration."""

import pytest

from check import failures
from kernels import CASES


@pytest.mark.parametrize("name", CASES)
def test_kernel_agrees_with_float64(name, poisoned_memory):
    assert failures(CASES[name], "cpu", all_configs=True) == []
