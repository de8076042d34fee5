"""Applying a function of scalars across tiles: reduce, scan and map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .context import builder, current, inside, primitive, wrapping
from .shapes import cat, reshape
from .tensors import Operand, method, resolve_axis, tensor, to_tensor

if TYPE_CHECKING:
    from tilewright._compiler import Body


def _tensors(value: Any) -> tuple[tensor, ...]:
    return tuple(map(to_tensor, value if isinstance(value, tuple) else (value,)))


def _trace(function: Any, tiles: Sequence[tensor]) -> tuple[Body, Any]:
    """Compiles `function` on an element of each tile."""
    body = builder().create_scalar_body(tiles)
    with inside(body):
        results = current().call(function, body.arguments, {})
    if results is None:
        raise TypeError("a function applied to elements must return a value")
    return body, results


def _trace_combiner(function: Any, tiles: tuple[tensor, ...]) -> tuple[Body, tuple[tensor, ...]]:
    # The order of combination is unspecified, so an overflow on the way means nothing.
    with wrapping():
        body, results = _trace(function, tiles * 2)
    return body, _tensors(results)


def _rank(tiles: Sequence[tensor]) -> int:
    if not tiles:
        raise ValueError("expected at least one tile")
    return len(tiles[0].shape)


@method
def reduce(input: Any, axis: int | None, combine_fn: Any, keep_dims: bool = False) -> Any:
    """Combines the elements along `axis`, or all of them, in an unspecified order.

    `input` is a tile or a tuple of tiles. `combine_fn` takes an element of each, then a second of
    each, and returns their combination.
    """
    tiles = _tensors(input)
    rank = _rank(tiles)
    axes = range(rank) if axis is None else [resolve_axis(axis, rank)]
    kept = [1 if each in axes else size for each, size in enumerate(tiles[0].shape)]
    for _ in axes:
        tiles = builder().reduce(tiles, axes[0], *_trace_combiner(combine_fn, tiles))
    if keep_dims:
        tiles = tuple(reshape(tile, kept) for tile in tiles)
    return tiles if isinstance(input, tuple) else tiles[0]


@method
def associative_scan(input: Any, axis: int, combine_fn: Any, reverse: bool = False) -> Any:
    """The running combinations along `axis`. `input` and `combine_fn` are as for `reduce`."""
    tiles = _tensors(input)
    axis = resolve_axis(axis, _rank(tiles))
    tiles = builder().scan(tiles, axis, reverse, *_trace_combiner(combine_fn, tiles))
    return tiles if isinstance(input, tuple) else tiles[0]


@primitive
def map_elementwise(scalar_fn: Any, *args: Operand, pack: int = 1) -> Any:
    """Calls `scalar_fn`, which may branch and loop, on each element of `args`.

    With `pack`, it takes that many neighbours from each argument in turn, and returns as many for
    each result.
    """
    tiles = builder().broadcast(args)
    if not _rank(tiles) and pack == 1:
        return current().call(scalar_fn, tiles, {})
    shape, count = tiles[0].shape, tiles[0].numel
    if pack < 1 or count % pack:
        raise ValueError(f"pack must divide the number of elements, {count}, but is {pack}")
    if pack > 1:
        rows = [reshape(tile, count // pack, pack) for tile in tiles]
        tiles = tuple(row[:, lane : lane + 1] for row in rows for lane in range(pack))
    body, returned = _trace(scalar_fn, tiles)
    lanes = builder().map(tiles, body, _tensors(returned))
    if len(lanes) % pack:
        raise ValueError(f"expected {pack} values for each result, but found {len(lanes)} in all")
    results = []
    for first in range(0, len(lanes), pack):
        result = lanes[first]
        for lane in lanes[first + 1 : first + pack]:
            result = cat(result, lane, dim=1)
        results.append(reshape(result, shape))
    return tuple(results) if isinstance(returned, tuple) else results[0]
