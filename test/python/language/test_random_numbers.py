"""Philox, bit for bit, and the distributions drawn from it."""

import numpy as np
import pytest
from harness import array, check, draw, each, evaluate

import tilewright.language as tl

pytestmark = pytest.mark.usefixtures("target")

CONSTANTS = {
    32: (0xD2511F53, 0xCD9E8D57, 0x9E3779B9, 0xBB67AE85),
    64: (0xD2E7470EE14C6C93, 0xCA5A826395121157, 0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B),
}


def philox(counter, key, bits=32, rounds=10):
    a, b, *steps = CONSTANTS[bits]
    for _ in range(rounds):
        (high_a, low_a), (high_b, low_b) = (
            divmod(a * counter[0], 2**bits),
            divmod(b * counter[2], 2**bits),
        )
        counter = [high_b ^ counter[1] ^ key[0], low_b, high_a ^ counter[3] ^ key[1], low_a]
        key = [(word + step) % 2**bits for word, step in zip(key, steps, strict=True)]
    return counter


def words(seed, offsets, rounds=10):
    """The four outputs, for each offset."""
    key = divmod(seed % 2**64, 2**32)[::-1]
    wrapped = offsets.view(f"u{offsets.itemsize}").tolist()
    return np.uint32([philox([n % 2**32, n >> 32, 0, 0], key, 32, rounds) for n in wrapped]).T


def uniform(bits):
    signed = bits.view(f"i{bits.itemsize}")
    unit = 4.6566127342e-10 if bits.itemsize == 4 else 1.0842020432385337e-19
    return np.where(signed < 0, ~signed, signed).astype("f4") * np.float32(unit)


def test_the_published_vector_for_a_zero_counter_and_key():
    want = np.uint32([0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8])
    check(
        {
            **{f"tl.philox(0, z, z, z, z)[{k}]": want[k] for k in range(4)},
            "tl.philox_impl(z, z, z, z, z, z)[3]": want[3],
        },
        z=array(0, tl.uint32),
    )


@pytest.mark.parametrize("seed, dtype", [(42, tl.int32), (-3, tl.int64), (2**63 + 5, tl.uint32)])
def test_seeds_and_offsets_are_split_into_words(seed, dtype):
    offsets = draw(dtype, 20)
    want = words(seed, offsets)
    check(
        {
            "tl.randint(seed, offsets)": want[0],
            "tl.randint4x(seed, offsets)[3]": want[3],
            "tl.randint(seed, offsets, n_rounds=7)": words(seed, offsets, 7)[0],
            "tl.rand(seed, offsets)": uniform(want[0]),
            "tl.rand4x(seed, offsets)[2]": uniform(want[2]),
        },
        seed=seed,
        offsets=offsets,
        options={"debug": True},
    )


def test_64_bit_counters_select_the_64_bit_generator():
    c = draw(tl.uint64, (4, 6))
    want = np.uint64([philox(counter, [2**40 + 1, 0], 64) for counter in c.T.tolist()]).T
    check(
        {f"out[{k}]": want[k] for k in range(4)},
        setup="out = tl.philox(2**40 + 1, c[0], c[1], c[2], c[3])",
        c=c,
    )


@each("dtype", [tl.int32, tl.uint32, tl.int64, tl.uint64])
def test_uniform_floats_stay_below_one(dtype):
    x = draw(dtype)
    assert uniform(x).min() >= 0 and uniform(x).max() < 1
    check({"tl.uint_to_uniform_float(x)": uniform(x)}, x=x)


def test_normal_values_come_from_box_muller():
    offsets = np.arange(24, dtype="i4")
    u = uniform(words(9, offsets)).astype("f8")
    radius, angle = np.sqrt(-2 * np.log(u[::2])), 2 * np.pi * u[1::2]
    cases = {
        "tl.randn(9, i)": radius[0] * np.cos(angle[0]),
        "tl.randn4x(9, i)[1]": radius[0] * np.sin(angle[0]),
        "tl.randn4x(9, i)[2]": radius[1] * np.cos(angle[1]),
        "tl.pair_uniform_to_normal(0.0, 0.0)[0]": np.sqrt(-2 * np.log(1e-7)),
    }
    for got, want in zip(evaluate(*cases, i=offsets), cases.values(), strict=True):
        np.testing.assert_allclose(got, want, atol=5e-6)
