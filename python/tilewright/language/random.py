"""Counter-based random numbers: the Philox generator of Salmon et al. (SC 2011)."""

import math
from typing import NamedTuple

from . import dtypes
from .context import primitive, wrapping
from .elementwise import maximum, where
from .math import cos, log, sin, sqrt, umulhi
from .shapes import full, zeros_like
from .tensors import Operand, tensor, to_tensor

__all__ = [
    "pair_uniform_to_normal", "philox", "philox_impl", "rand", "rand4x", "randint", "randint4x",
    "randn", "randn4x", "uint_to_uniform_float",
]  # fmt: skip

N_ROUNDS_DEFAULT = 10


class _Constants(NamedTuple):
    multipliers: tuple[int, int]
    key_steps: tuple[int, int]
    # Just under one over the largest signed integer, so that a product stays below one.
    unit: float


_BY_WIDTH = {
    32: _Constants((0xD2511F53, 0xCD9E8D57), (0x9E3779B9, 0xBB67AE85), 4.6566127342e-10),
    64: _Constants(
        (0xD2E7470EE14C6C93, 0xCA5A826395121157),
        (0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B),
        1.0842020432385337e-19,
    ),
}


def _width(x: tensor) -> int:
    if not x.dtype.is_int() or x.dtype.int_bitwidth not in _BY_WIDTH:
        raise TypeError(f"expected integers of 32 or 64 bits, but found {x}")
    return x.dtype.int_bitwidth


def _halves(x: Operand) -> tuple[tensor, tensor]:
    """The low and high words of an integer. A narrow one has no high word."""
    x = to_tensor(x)
    low = x.to(dtypes.uint32)
    return low, (x >> 32).to(dtypes.uint32) if x.dtype.itemsize > 4 else zeros_like(low)


@primitive
def philox_impl(
    c0: tensor,
    c1: tensor,
    c2: tensor,
    c3: tensor,
    k0: tensor,
    k1: tensor,
    n_rounds: int = N_ROUNDS_DEFAULT,
) -> tuple[tensor, tensor, tensor, tensor]:
    """Scrambles a counter of four unsigned words with a key of two."""
    constants = _BY_WIDTH[_width(c0)]
    a, b = (full((), multiplier, c0.dtype) for multiplier in constants.multipliers)
    with wrapping():
        for _ in range(n_rounds):
            c0, c1, c2, c3 = umulhi(b, c2) ^ c1 ^ k0, b * c2, umulhi(a, c0) ^ c3 ^ k1, a * c0
            k0, k1 = k0 + constants.key_steps[0], k1 + constants.key_steps[1]
    return c0, c1, c2, c3


@primitive
def philox(
    seed: Operand,
    c0: Operand,
    c1: Operand,
    c2: Operand,
    c3: Operand,
    n_rounds: int = N_ROUNDS_DEFAULT,
) -> tuple[tensor, tensor, tensor, tensor]:
    """Four random words for each counter. The counter's words have 32 or 64 bits."""
    seed = to_tensor(seed)
    if not seed.dtype.is_int():
        raise TypeError(f"a seed must be an integer, but found {seed}")
    seed = seed.to(dtypes.uint64)
    word = dtypes.get_int_dtype(_width(to_tensor(c0)), signed=False)
    k0, k1 = _halves(seed) if word == dtypes.uint32 else (seed, zeros_like(seed))
    w0, w1, w2, w3 = (to_tensor(each).to(word, bitcast=True) for each in (c0, c1, c2, c3))
    return philox_impl(w0, w1, w2, w3, k0, k1, n_rounds)


@primitive
def randint4x(
    seed: Operand, offset: Operand, n_rounds: int = N_ROUNDS_DEFAULT
) -> tuple[tensor, ...]:
    """Four random `uint32`s for each offset."""
    low, high = _halves(offset)
    return philox(seed, low, high, zeros_like(low), zeros_like(low), n_rounds)


@primitive
def randint(seed: Operand, offset: Operand, n_rounds: int = N_ROUNDS_DEFAULT) -> tensor:
    """A random `uint32` for each offset."""
    return randint4x(seed, offset, n_rounds)[0]


@primitive
def uint_to_uniform_float(x: tensor) -> tensor:
    """Turns random integers into `float32`s in [0, 1)."""
    width = _width(x)
    signed = x.to(dtypes.get_int_dtype(width, signed=True))
    return where(signed < 0, ~signed, signed) * _BY_WIDTH[width].unit


@primitive
def rand4x(seed: Operand, offsets: Operand, n_rounds: int = N_ROUNDS_DEFAULT) -> tuple[tensor, ...]:
    """Four `float32`s in [0, 1) for each offset."""
    return tuple(map(uint_to_uniform_float, randint4x(seed, offsets, n_rounds)))


@primitive
def rand(seed: Operand, offset: Operand, n_rounds: int = N_ROUNDS_DEFAULT) -> tensor:
    """A `float32` in [0, 1) for each offset."""
    return uint_to_uniform_float(randint(seed, offset, n_rounds))


@primitive
def pair_uniform_to_normal(u1: tensor, u2: tensor) -> tuple[tensor, tensor]:
    """Two normal values from two uniform ones, by the Box-Muller transform."""
    radius = sqrt(-2.0 * log(maximum(u1, 1e-7)))
    angle = math.tau * u2
    return radius * cos(angle), radius * sin(angle)


@primitive
def randn4x(seed: Operand, offset: Operand, n_rounds: int = N_ROUNDS_DEFAULT) -> tuple[tensor, ...]:
    """Four standard normal `float32`s for each offset."""
    uniform = rand4x(seed, offset, n_rounds)
    return pair_uniform_to_normal(*uniform[:2]) + pair_uniform_to_normal(*uniform[2:])


@primitive
def randn(seed: Operand, offset: Operand, n_rounds: int = N_ROUNDS_DEFAULT) -> tensor:
    """A standard normal `float32` for each offset."""
    words = randint4x(seed, offset, n_rounds)
    return pair_uniform_to_normal(*map(uint_to_uniform_float, words[:2]))[0]
