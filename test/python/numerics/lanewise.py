"""Applies functions of the language to arrays, and measures their results."""

import platform

import numpy as np
import pytest

import tilewright
import tilewright.language as tl
from tilewright.runtime.driver import use_target

# Each of these takes its own path through the expansions.
OLDER_CPUS = ["cpu:x86-64-v3", "cpu:x86-64"] if platform.machine() == "x86_64" else []
on_every_cpu = pytest.mark.parametrize("target", ["ref", "cpu", *OLDER_CPUS])
on_ref_and_cpu = pytest.mark.parametrize("target", ["ref", "cpu"])


@tilewright.jit
def apply_each(outputs, inputs, n, FUNCTIONS: tl.constexpr):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    operands = [tl.load(pointer + i, mask=i < n) for pointer in inputs]
    for k in tl.static_range(len(FUNCTIONS)):
        result = FUNCTIONS[k](*operands)
        tl.static_assert(result.dtype == outputs[k].dtype.element_ty)
        tl.store(outputs[k] + i, result, mask=i < n)


def evaluate(target, functions, *inputs, dtypes=None):
    """One kernel that applies all of `functions`. Results have `dtypes`, or the last input's."""
    count = len(inputs[0])
    outputs = tuple(np.zeros(count, t) for t in dtypes or [inputs[-1].dtype] * len(functions))
    with use_target(target):
        apply_each[(tilewright.cdiv(count, 256),)](outputs, inputs, count, tuple(functions))
    return outputs


def special_values(dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1, 1.5, 2, 2.5, 3, info.max, np.inf]
    return np.array([*sizes, *(-size for size in sizes), -0.0, np.nan], dtype)


def random_bits(dtype, count, seed=0):
    return np.frombuffer(
        np.random.default_rng(seed).bytes(count * np.dtype(dtype).itemsize), dtype
    ).copy()


def sample_floats(dtype, count, seed=0):
    """Special values, numbers of every size, and many of everyday size."""
    random = np.random.default_rng(seed)
    anywhere = random_bits(dtype, count, seed)
    everyday = [random.uniform(-size, size, count).astype(dtype) for size in (1, 6, 110)]
    return np.concatenate([special_values(dtype), anywhere[~np.isnan(anywhere)], *everyday])


def sample_pairs(dtype, count):
    special = special_values(dtype)
    x, y = sample_floats(dtype, count), sample_floats(dtype, count, seed=1)
    x = np.concatenate([np.repeat(special, len(special)), x])
    return x, np.concatenate(
        [np.tile(special, len(special)), np.resize(y, len(x) - len(special) ** 2)]
    )


def assert_identical(found, expected, *inputs, name=""):
    """Equal bits, but for those of a NaN."""
    bits = f"u{found.itemsize}"
    wrong = (found.view(bits) != expected.view(bits)) & ((found == found) | (expected == expected))
    assert not wrong.any(), (name, *(x[wrong][:4] for x in (*inputs, found, expected)))


def assert_within_ulps(found, exact, bound, *inputs, name=""):
    """Infinities, NaN and the sign of an exact zero must be exactly right."""
    rounded = exact.astype(found.dtype)
    special = ~np.isfinite(rounded) | (exact == 0)
    assert_identical(found[special], rounded[special], *(x[special] for x in inputs), name=name)
    ulp = np.spacing(np.minimum(np.abs(rounded), np.finfo(found.dtype).max * 0.75))
    ulps = np.where(special, 0, np.nan_to_num(np.abs(found - exact) / ulp, nan=np.inf))
    worst = ulps.argmax()
    assert ulps[worst] <= bound, (name, *(x[worst] for x in (*inputs, found, exact, ulps)))
