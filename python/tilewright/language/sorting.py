"""Sorting, by a network of comparisons in a run-time loop.

A round pairs position `i` with `i ^ pattern`, and moves the element that belongs first to the lower
position. To merge two sorted runs, one round pairs them back to front, and each further round
halves the distance. All rounds order the same way, so a size that is no power of two acts as if it
were padded with elements that belong last: a position without a partner keeps its element.
"""

from collections.abc import Callable

from .context import builder, inside, primitive
from .elementwise import where
from .reductions import widen
from .shapes import broadcast_to, gather, positions
from .tensors import Operand, method, resolve_axis, tensor, to_tensor


def _repeat(count: Operand, x: tensor, step: Callable[[tensor, tensor], tensor]) -> tensor:
    loop = builder().begin_for(0, count, 1, [x])
    with inside(loop.body):
        result = step(loop.variable, loop.body.arguments[0])
    return builder().end_for(loop, [result])[0]


def _round(x: tensor, axis: int, pattern: tensor, descending: bool) -> tensor:
    own = positions(x.shape, axis)
    partner = own ^ pattern
    partner = where(partner < x.shape[axis], partner, own)
    other = gather(x, broadcast_to(partner, x.shape), axis)
    should_be_less = own > partner if descending else own < partner
    less, greater = where(should_be_less, x, other), where(should_be_less, other, x)
    swaps = less > greater
    if x.dtype.is_floating():  # NaN counts as the greatest.
        swaps |= (less != less) & (greater == greater)
    return where(swaps, other, x)


def _resolve(x: tensor, dim: int | None) -> tuple[int, int]:
    """The axis to sort along, and the number of times that its size must be halved."""
    axis = resolve_axis(-1 if dim is None else dim, len(to_tensor(x).shape))
    return axis, (x.shape[axis] - 1).bit_length()


@method
def sort(x: tensor, dim: int | None = None, descending: bool = False) -> tensor:
    """Sorts along `dim`, by default the last axis. NaN counts as the greatest."""
    axis, levels = _resolve(x, dim)

    def merge(level: tensor, runs: tensor) -> tensor:
        def compare(step: tensor, values: tensor) -> tensor:
            distance = 1 << (level - step)
            return _round(values, axis, where(step == 0, 2 * distance - 1, distance), descending)

        return _repeat(level + 1, runs, compare)

    return _repeat(levels, x, merge)


@primitive
def topk(x: tensor, k: int, dim: int | None = None) -> tensor:
    """The `k` greatest elements along `dim`, by default the last axis, greatest first.

    If that leaves any out, narrow types are widened as by `max`.
    """
    axis, _ = _resolve(x, dim)
    if not isinstance(k, int) or not 1 <= k <= x.shape[axis]:
        raise ValueError(f"k must be a constant from 1 to {x.shape[axis]}, but found {k}")
    greatest = sort(x, axis, descending=True)[(slice(None),) * axis + (slice(k),)]
    return widen(greatest) if k < x.shape[axis] else greatest


@primitive
def bitonic_merge(x: tensor, dim: int | None = None, descending: bool = False) -> tensor:
    """Sorts elements that rise and then fall, or fall and then rise, along `dim`."""
    axis, levels = _resolve(x, dim)
    size = x.shape[axis]
    if size != 1 << levels:
        return sort(x, axis, descending)
    return _repeat(levels, x, lambda step, v: _round(v, axis, size // 2 >> step, descending))
