"""Addresses and masks, in the forms that real kernels use and in some that only look like them."""

import math
from dataclasses import dataclass

from .case import Buffer
from .draft import Draft
from .terms import Shape, along


@dataclass(frozen=True)
class Index:
    """A tile of integers from zero to below `extent`."""

    code: str
    extent: int


def make_start(draft: Draft, size: int) -> Index:
    """Where a tile begins along an axis."""
    counter = draft.choose(*draft.counters)
    step, fixed = map(draft.align, (draft.choose(size, size, 1), draft.between(0, 9)))
    if draft.chance(0.6):
        return Index(f"{counter} * {step}", (draft.counters[counter] - 1) * step + 1)
    return Index(draft.number(fixed), fixed + 1)


def make_ramp(draft: Draft, size: int) -> Index:
    ramp = f"tl.arange(0, {size})"
    if draft.chance(0.4):
        return Index(draft.assign("i", ramp), size)
    start = make_start(draft, size)
    return Index(draft.assign("i", f"{start.code} + {ramp}"), start.extent + size - 1)


def disguise(draft: Draft, ramp: Index, size: int, distinct: bool) -> Index:
    """Positions computed from `ramp`. They repeat only if they need not be `distinct`."""
    i, extent = ramp.code, ramp.extent
    modulus = draft.align(draft.between(size if distinct else 1, extent + 2))
    shift = draft.align(draft.between(1, extent))
    match draft.between(0, 22):
        case 0:
            return Index(f"({draft.number(extent - 1)} - {i})", extent)
        case 1 | 2:
            return Index(f"({i} % {draft.number(modulus)})", modulus)
        case 3:
            m = draft.number(modulus)
            return Index(f"(({i} - {draft.number(shift)}) % {m} + {m})", 2 * modulus)
        case 4 | 5:
            table, name = draft.buffer("permutation", draft.choose("int32", "int64", "uint16"))
            table.size = extent
            return Index(draft.assign("i", f"tl.load({name} + {i}).to(tl.int32)"), extent)
        case 6:
            # Only some lanes overflow on the way, and all come back.
            far = 2**31 - shift
            return Index(f"({i} + {draft.number(far)} - {draft.number(far)})", extent)
        case 7:
            most = draft.number(2**31 - 1)
            return Index(f"({i} + {most} + {most} + 2)", extent)
        case 8:
            return Index(f"({i} * {draft.number(2**16)} * {draft.number(2**16)} + {i})", extent)
        case 9 | 10:
            return Index(f"{i}.to(tl.int64)", extent)
        case 11 if extent < 100:
            narrow = f"({i} + {draft.number(256 - shift)}).to(tl.uint8)"
            return Index(f"{narrow}.to(tl.int32)", 256)
        case 12 if not distinct:
            return Index(f"({i} // {draft.number(draft.align(draft.between(1, 4)))})", extent)
        case 13 if not distinct:
            return Index(f"tl.minimum({i}, {draft.number(shift)})", shift + 1)
        case 14:
            return Index(f"({i} * 2 + 1)", 2 * extent)
    return ramp


def make_comparison(draft: Draft, ramps: list[Index], axis: int) -> str:
    """A condition on the position along `axis`."""
    rank, extent = len(ramps), ramps[axis].extent
    i = along(ramps[axis].code, axis, rank)
    other = draft.between(0, rank - 1)
    bound = draft.choose(extent, extent - 1, draft.between(-2, extent + 2))
    limit = draft.number(draft.align(bound))
    operator = draft.choose("<", "<=", ">", ">=", "==", "!=")
    match draft.between(0, 15):
        case 0:
            return f"({i} {operator} {limit})"
        case 1:
            return f"({limit} {operator} {i})"
        case 2:
            return f"({i} {operator} {along(ramps[other].code, other, rank)})"
        case 3:
            return f"({i} % {draft.between(2, 3)} == 0)"
        case 4:
            return f"({i} + {draft.number(2**31 - draft.between(1, extent))} {operator} {limit})"
        case 5:
            return f"(({i} - {draft.between(0, 3)}).to(tl.uint32) {operator} {extent // 2})"
        case 6:
            return f"({i} * {draft.number(draft.choose(-3, -1, 0, 2, 2**30))} {operator} {limit})"
        case 7:
            return f"({i}.to(tl.int64) + {make_start(draft, 1).code} < {limit})"
        case 8:
            return f"(({i} >= {draft.number(draft.between(0, 4))}) & ({i} < {limit}))"
    return f"({i} < {limit})"


def make_mask(draft: Draft, ramps: list[Index], shape: Shape) -> str | None:
    if draft.chance(0.3):
        return None
    parts = [make_comparison(draft, ramps, d) for d in range(len(shape)) if draft.chance(0.75)]
    if not parts or draft.chance(0.1):
        parts.append(f"({draft.choose(*draft.counters)} != {draft.number(1)})")
    if draft.chance(0.15) and (
        data := draft.pick([v for v in draft.variables if v.shape == shape])
    ):
        parts.append(f"({data.to('int32')} > 0)")
    mask = draft.choose(" & ", " & ", " & ", " & ", " | ").join(parts)
    return f"~({mask})" if draft.chance(0.07) else mask


def choose_strides(draft: Draft, extents: list[int]) -> tuple[list[int], int]:
    """Strides that keep the positions apart, and how many elements they span."""
    rank = len(extents)
    order = draft.shuffled(rank) if draft.chance(0.3) else reversed(range(rank))
    strides, span = [0] * rank, draft.choose(1, 1, 1, 1, 1, 2, 3)
    for axis in order:
        strides[axis] = span
        span = draft.align(span * extents[axis] + draft.choose(0, 0, 1, 5))
    return strides, span


def make_pointers(
    draft: Draft, buffer: Buffer, base: str, shape: Shape, *, distinct: bool, slack: int = 0
) -> tuple[str, str | None]:
    """Pointers into `buffer`, which grows to hold them and `slack` more elements, and a mask."""
    if not shape:
        offset = make_start(draft, 1)
        buffer.size = max(buffer.size, offset.extent + slack)
        return f"{base} + {offset.code}", draft.choose(None, "x != 1")
    if len(shape) > 1 and draft.chance(0.05):
        flat = make_ramp(draft, math.prod(shape))
        buffer.size = max(buffer.size, flat.extent + slack)
        offsets = draft.assign("o", f"tl.reshape({flat.code}, {shape})")
        return f"{base} + {offsets}", f"{offsets} < {draft.number(flat.extent - 2)}"

    ramps = [make_ramp(draft, size) for size in shape]
    indices = [disguise(draft, r, size, distinct) for r, size in zip(ramps, shape, strict=True)]
    if math.prod(index.extent for index in indices) > 2**17:
        indices = ramps = [Index(f"tl.arange(0, {size})", size) for size in shape]
    strides, span = choose_strides(draft, [index.extent for index in indices])
    start = draft.align(draft.choose(0, 0, 0, 1, 2))
    buffer.size = max(buffer.size, start + span + slack)

    parts = []
    for axis, (index, stride) in enumerate(zip(indices, strides, strict=True)):
        if draft.chance(0.07):
            start, stride = start + stride * (index.extent - 1), -stride
        if draft.chance(0.05) and not distinct:
            stride = 0
        scale = "" if stride == 1 and draft.chance(0.6) else f" * {draft.number(stride)}"
        parts.append(along(index.code, axis, len(shape)) + scale)
    if start:
        parts.insert(draft.between(0, len(parts)), draft.number(start))
    mask = make_mask(draft, ramps, shape)
    offsets = " + ".join(parts)
    if mask and not slack and draft.chance(0.04):
        # Lanes that are masked off point far outside the buffer.
        mask = draft.assign("m", mask)
        return f"{base} + tl.where({mask}, {offsets}, 1 << 30)", mask
    return f"{base} + " + draft.choose(offsets, f"({offsets})"), mask


def make_block_pointer(draft: Draft, buffer: Buffer, base: str, shape: Shape) -> str:
    """A block that may hang over any edge of its parent, so accesses must check every axis."""
    parent = [draft.align(draft.between(max(1, size - 3), 2 * size + 1)) for size in shape]
    strides, span = choose_strides(draft, parent)
    buffer.size = max(buffer.size, span)
    before = [-draft.align(draft.between(1, 3)) for _ in shape]
    offsets = [
        draft.choose("0", "0", make_start(draft, size).code, draft.number(start))
        for size, start in zip(shape, before, strict=True)
    ]
    order = tuple(sorted(range(len(shape)), key=strides.__getitem__))
    sizes, steps = (", ".join(map(draft.number, numbers)) for numbers in (parent, strides))
    return (
        f"tl.make_block_ptr({base}, [{sizes}], [{steps}], [{', '.join(offsets)}], {shape}, {order})"
    )
