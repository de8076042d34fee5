"""Every kernel of the benchmark corpus agrees with float64, in every configuration."""

import pytest

from cases import CASES
from check import failures


@pytest.mark.parametrize("name", CASES)
def test_kernel_agrees_with_float64(name, poisoned_memory):
    assert failures(CASES[name], "cpu", all_configs=True) == []
