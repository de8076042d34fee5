"""Block sizes for the kernels that Inductor generates, on a CPU.

Inductor's own are a GPU's: it compiles several, and times each for an eighth of a second. These
are chosen at once. Sizes are keyed as Inductor's are, by `x`, `y` and `r0_`, and are powers of two.
"""

from collections.abc import Mapping

# Inductor drops the mask of a size that is a multiple of this, so no block may be longer.
_LONGEST = 4096
_VECTOR = 16
# The elements of a looped reduction's accumulator. Several fit in the first-level cache.
_ACCUMULATOR = 512
# A sum that adds more terms than this one by one loses too much accuracy.
_LONGEST_CHAIN = 4096


def _share(size: int, threads: int, least: int, most: int) -> int:
    """A block between `least` and `most`, short enough to give each thread a few."""
    block = most
    while block > least and size < 2 * threads * block:
        block //= 2
    return min(block, size)


def choose_pointwise(sizes: Mapping[str, int], threads: int) -> dict[str, int] | None:
    if sizes.keys() == {"x"}:
        return {"XBLOCK": _share(sizes["x"], threads, 1024, _LONGEST)}
    if sizes.keys() != {"x", "y"}:
        return None
    # Such a kernel transposes. `y` is often split at a number of channels, which 64 divides.
    rows = min(sizes["y"], 64)
    return {"XBLOCK": min(sizes["x"], 64 if rows == 64 else 256), "YBLOCK": rows}


def choose_reduction(
    sizes: Mapping[str, int], is_inner: bool, is_looped: bool, threads: int
) -> dict[str, int] | None:
    """`is_inner` says that memory is contiguous along the axis that is reduced."""
    if sizes.keys() != {"x", "r0_"}:
        return None
    outputs, terms = sizes["x"], sizes["r0_"]
    if is_inner or outputs < _VECTOR:
        length = min(terms, _ACCUMULATOR) if is_looped else terms
        rows = 1 if length >= _ACCUMULATOR else min(_LONGEST // length, 64)
        blocks = {"XBLOCK": _share(outputs, threads, 1, rows), "R0_BLOCK": length}
    else:
        length = min(max(terms // _LONGEST_CHAIN, 1), 64)
        columns = _share(outputs, threads, _VECTOR, 256 if is_looped and length == 1 else 64)
        blocks = {"XBLOCK": columns, "R0_BLOCK": length}
    return blocks if is_looped else {"XBLOCK": blocks["XBLOCK"]}
