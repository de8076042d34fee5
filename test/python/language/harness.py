"""Turns expressions into kernels, so that a test can say `evaluate("x + y", x=..., y=...)`.

An array named in the keywords is loaded as a tile. Anything else becomes a constant.
"""

import itertools
import linecache
import math
import textwrap

import ml_dtypes
import numpy as np
import pytest

import tilewright
import tilewright.language as tl
from tilewright.frontend import build_module

NUMPY_TYPES = {
    tl.int1: np.bool_,
    tl.int8: np.int8, tl.int16: np.int16, tl.int32: np.int32, tl.int64: np.int64,
    tl.uint8: np.uint8, tl.uint16: np.uint16, tl.uint32: np.uint32, tl.uint64: np.uint64,
    tl.float8e4nv: ml_dtypes.float8_e4m3fn, tl.float8e4b8: ml_dtypes.float8_e4m3fnuz,
    tl.float8e5: ml_dtypes.float8_e5m2, tl.float8e5b16: ml_dtypes.float8_e5m2fnuz,
    tl.float16: np.float16, tl.bfloat16: ml_dtypes.bfloat16,
    tl.float32: np.float32, tl.float64: np.float64,
}  # fmt: skip
_LANGUAGE_TYPES = {np.dtype(numpy): dtype for dtype, numpy in NUMPY_TYPES.items()}

INTEGERS = [dtype for dtype in NUMPY_TYPES if dtype.is_int() and not dtype.is_bool()]
FLOATS = [dtype for dtype in NUMPY_TYPES if dtype.is_standard_floating()]
FLOAT8S = [dtype for dtype in NUMPY_TYPES if dtype.is_fp8()]
NUMBERS = INTEGERS + FLOATS

_serial = itertools.count()


def each(name, values):
    return pytest.mark.parametrize(name, values, ids=str)


def dtype_of(array):
    return _LANGUAGE_TYPES[array.dtype]


def array(values, dtype):
    return np.asarray(values).astype(NUMPY_TYPES[dtype])


def draw(dtype, shape=40, seed=0):
    """Integers from the whole range of the type, or floats of moderate size."""
    generator = np.random.default_rng(seed)
    if dtype.is_floating():
        return array(generator.normal(size=shape) * 4, dtype)
    low, high = dtype.get_int_min_value(), dtype.get_int_max_value()
    values = generator.integers(low, high, shape, dtype=NUMPY_TYPES[dtype], endpoint=True)
    if values.size > 4:
        values.flat[1:4] = [low, high, 0]
    return values


def draw_small(dtype, shape, seed=0):
    """Whole numbers whose sums are exact in any order."""
    low = 0 if dtype.is_int_unsigned() else -3
    return array(np.random.default_rng(seed).integers(low, 4, shape), dtype)


def assert_same(got, want, label=""):
    """Equal in type, shape and value, down to the sign of zero."""
    want = np.asarray(want)
    assert (got.dtype, got.shape) == (want.dtype, want.shape), label
    if dtype_of(got).is_floating():
        got, want = got.astype(np.float64), want.astype(np.float64)
        np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(want[got == 0]), label)
    np.testing.assert_array_equal(got, want, label)


def assert_close(got, want, ulps, label=""):
    """Within `ulps` units in the last place of `got`'s type."""
    info = ml_dtypes.finfo(got.dtype)
    np.testing.assert_allclose(
        got.astype(np.float64),
        want,
        rtol=ulps * float(info.eps),
        atol=ulps * float(info.smallest_subnormal),
        err_msg=label,
    )


def define(source, **names):
    """The jit function `kernel` that `source` defines."""
    file = f"<kernel {next(_serial)}>"
    source = textwrap.dedent(source).lstrip("\n")
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    namespace = {"__name__": __name__, "tl": tl, "tilewright": tilewright, **names}
    exec(compile(source, file, "exec"), namespace)
    return tilewright.jit(namespace["kernel"])


@tilewright.jit
def offsets(shape: tl.constexpr, count: tl.constexpr):
    return tl.reshape(tl.arange(0, count), shape)


@tilewright.jit
def write(address, value):
    value = tl.core.to_tensor(value)
    tl.store(address.to(tl.pointer_type(value.dtype)) + offsets(value.shape, value.numel), value)


def _make_kernel(expressions, setup, names, sink):
    arrays = {name: value for name, value in names.items() if isinstance(value, np.ndarray)}
    constants = {name: tl.constexpr(names[name]) for name in names if name not in arrays}
    lines = [
        f"{name} = tl.load(inputs[{index}].to(tl.pointer_type(tl.{dtype_of(value).codegen_name()}))"
        f" + offsets({value.shape}, {value.size}))"
        for index, (name, value) in enumerate(arrays.items())
    ]
    lines += textwrap.dedent(setup).strip().splitlines()
    lines += [f"sink(outputs[{index}], {each})" for index, each in enumerate(expressions)]
    source = "def kernel(inputs, outputs):\n    " + "\n    ".join(lines or ["pass"])
    return define(source, offsets=offsets, sink=sink, **constants), list(arrays.values())


def types_of(*expressions, setup="", options=None, **names):
    """The types that the front end gives the expressions. Nothing is run."""
    found = []
    record = tl.core.builtin(lambda _, value: found.append(tl.core.to_tensor(value).type))
    kernel, arrays = _make_kernel(expressions, setup, names, record)
    signature = {"inputs": ("*u8",) * len(arrays), "outputs": ("*u8",) * len(expressions)}
    build_module(kernel, signature, {}, {}, **options or {})
    return found


def evaluate(*expressions, setup="", options=None, **names):
    """The values of the expressions, as arrays. `setup` holds statements to run first."""
    types = types_of(*expressions, setup=setup, options=options, **names)
    kernel, arrays = _make_kernel(expressions, setup, names, write)
    shapes = [each.shape if each.is_block() else () for each in types]
    numpy_types = [np.dtype(NUMPY_TYPES[each.scalar]) for each in types]
    outputs = tuple(
        np.full(math.prod(shape) * numpy.itemsize, 0xA5, np.uint8)
        for shape, numpy in zip(shapes, numpy_types, strict=True)
    )
    inputs = tuple(each.flatten().view(np.uint8) for each in arrays)
    kernel[(1,)](inputs, outputs, **options or {})
    return [
        output.view(numpy).reshape(shape)
        for output, numpy, shape in zip(outputs, numpy_types, shapes, strict=True)
    ]


def check(cases, **names):
    """Checks that each expression gives exactly its array. All share one kernel."""
    for (expression, want), got in zip(cases.items(), evaluate(*cases, **names), strict=True):
        assert_same(got, want, expression)


def check_types(cases, **names):
    assert dict(zip(cases, types_of(*cases, **names), strict=True)) == cases


def refuses(statements, message, **names):
    """Checks that the statements do not compile, and that the error says `message`."""
    with pytest.raises(tilewright.CompilationError) as caught:
        types_of(setup=statements, **names)
    assert message in caught.value.error_message
    return caught.value


def scalars(**dtypes):
    return {name: array(1, dtype) for name, dtype in dtypes.items()}
