"""Integer instructions, and floats seen as bits."""

from ...context import builder, primitive, wrapping
from ...dtypes import dtype, float32, float64, get_int_dtype, int32, int64, uint32, uint64
from ...elementwise import maximum, minimum, where
from ...tensors import Operand, tensor
from ._support import Function, as_integer, as_type, constant, define, list_definitions


def _count(op: str, x: Operand) -> tensor:
    return builder().math(op, [as_integer(x)]).to(int32)


def _integers(x: Operand, y: Operand, widths: tuple[int, ...] = (32, 64)) -> tuple[tensor, tensor]:
    """Both operands in the type that their `|` would have."""
    common = as_integer(builder().binary("|", x, y), widths).dtype
    return as_type(x, common), as_type(y, common)


@primitive
def clz(x: Operand) -> tensor:
    """How many zeros precede the highest set bit."""
    return _count("math.ctlz", x)


@primitive
def popc(x: Operand) -> tensor:
    """How many bits are set."""
    return _count("math.ctpop", x)


@primitive
def ffs(x: Operand) -> tensor:
    """The position of the lowest set bit, from 1; or 0 if there is none."""
    return where(as_integer(x) == 0, 0, _count("math.cttz", x) + 1)


@primitive
def brev(x: Operand) -> tensor:
    """The bits in reverse order."""
    x = as_integer(x)
    width = x.dtype.primitive_bitwidth
    bits = x.to(get_int_dtype(width, signed=False))
    for step in (1 << k for k in range(width.bit_length() - 1)):
        lower = constant((2**width - 1) // (2**step + 1), bits.dtype)
        bits = (bits & lower) << step | (bits >> step) & lower
    return bits.to(x.dtype)


@primitive
def byte_perm(x: Operand, y: Operand, selector: Operand) -> tensor:
    """Byte `k` is the byte of `y:x` that the low three bits of the selector's nibble `k` name."""
    low, high, picks = (as_integer(each, (32,)).to(uint32).to(uint64) for each in (x, y, selector))
    pair, result = high << 32 | low, constant(0, uint64)
    for k in range(4):
        result |= (pair >> ((picks >> 4 * k & 7) << 3) & 0xFF) << 8 * k
    return result.to(int32)


@primitive
def mulhi(x: Operand, y: Operand) -> tensor:
    """The high half of the product."""
    x, y = _integers(x, y)
    high = builder().binary("umulhi", x, y)
    with wrapping():
        return high - where(x < 0, y, 0) - where(y < 0, x, 0)


@primitive
def mul24(x: Operand, y: Operand) -> tensor:
    """The low 32 bits of the product of the low 24 bits."""
    x, y = _integers(x, y, (32,))
    with wrapping():
        return (x << 8 >> 8) * (y << 8 >> 8)


@primitive
def sad(x: Operand, y: Operand, z: Operand) -> tensor:
    """`|x - y| + z`."""
    x, y = _integers(x, y, (32,))
    with wrapping():
        return maximum(x, y) - minimum(x, y) + as_integer(z, (32,)).to(x.dtype)


@primitive
def hadd(x: Operand, y: Operand) -> tensor:
    """The mean, rounded down, without overflow."""
    x, y = _integers(x, y)
    return (x & y) + ((x ^ y) >> 1)


@primitive
def rhadd(x: Operand, y: Operand) -> tensor:
    """The mean, rounded up, without overflow."""
    x, y = _integers(x, y)
    return (x | y) - ((x ^ y) >> 1)


def _bitcast(name: str, source: dtype, target: dtype) -> Function:
    def function(x: Operand) -> tensor:
        return builder().bitcast(x if isinstance(x, tensor) else constant(x, source), target)

    return define(name, function)


int_as_float = _bitcast("int_as_float", int32, float32)
uint_as_float = _bitcast("uint_as_float", uint32, float32)
float_as_int = _bitcast("float_as_int", float32, int32)
float_as_uint = _bitcast("float_as_uint", float32, uint32)
longlong_as_double = _bitcast("longlong_as_double", int64, float64)
double_as_longlong = _bitcast("double_as_longlong", float64, int64)


@primitive
def hiloint2double(high: Operand, low: Operand) -> tensor:
    high, low = (as_integer(half, (32,)).to(uint32).to(int64) for half in (high, low))
    return longlong_as_double(high << 32 | low)


@primitive
def double2hiint(x: Operand) -> tensor:
    return (double_as_longlong(x) >> 32).to(int32)


@primitive
def double2loint(x: Operand) -> tensor:
    return double_as_longlong(x).to(int32)


__all__ = list_definitions(globals())
