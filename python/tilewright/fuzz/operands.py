"""Where the operands of a statement come from, and where its results go."""

import math
from dataclasses import dataclass

from .accesses import make_block_pointer, make_pointers
from .case import Role
from .draft import Draft
from .terms import (
    FLOAT8S,
    NUMBERS,
    STORED_BOUND,
    Shape,
    Term,
    along,
    is_float,
)


@dataclass(frozen=True)
class Place:
    """A tile of memory that can be read, written and moved along."""

    pointer: str
    shape: Shape
    dtype: str
    role: Role
    #: The statement that moves it.
    advance: str
    is_block: bool = False
    mask: str | None = None

    def _guard(self, draft: Draft) -> str:
        if self.is_block:
            return f", boundary_check={tuple(range(len(self.shape)))}"
        parts = [self.mask] if self.mask else []
        if self.shape and draft.depth and draft.chance(0.3):
            # The tail of a loop over an axis.
            axis, counter = draft.between(0, len(self.shape) - 1), list(draft.counters)[-1]
            size, trips = self.shape[axis], draft.counters[counter]
            ramp = along(f"tl.arange(0, {size})", axis, len(self.shape))
            parts.append(
                f"({ramp} < {draft.number(draft.between(0, size * trips))} - {counter} * {size})"
            )
        return f", mask={' & '.join(parts)}" if parts else ""

    def load(self, draft: Draft) -> Term:
        guard, fill = self._guard(draft), draft.choose("0", "0", "-3", "7", "x")
        if "mask=" in guard and draft.chance(0.6):
            guard += f", other={'0' if self.dtype in FLOAT8S else fill}"
        bound = STORED_BOUND if is_float(self.dtype) else math.inf
        return Term(f"tl.load({self.pointer}{guard})", self.shape, self.dtype, bound)

    def store(self, draft: Draft, value: Term) -> None:
        value = value.to(self.dtype).broadcast_to(self.shape)
        if self.role == "private":
            value = value.exact(STORED_BOUND)
        draft.line(f"tl.store({self.pointer}, {value}{self._guard(draft)})")


def make_place(draft: Draft, role: Role, shape: Shape, dtype: str, *, trips: int = 0) -> Place:
    """A place with room to advance `trips` times."""
    buffer, base = draft.buffer(role, dtype)
    if shape and dtype != "int1" and draft.chance(0.15):
        block = draft.assign("b", make_block_pointer(draft, buffer, base, shape))
        steps = tuple(draft.align(draft.choose(0, 1, size, -1)) for size in shape)
        return Place(block, shape, dtype, role, f"{block} = tl.advance({block}, {steps})", True)

    step, distinct = draft.align(draft.choose(1, 3, *shape)), role != "input"
    if len(buffer.views) > 1 and draft.chance(0.2):
        base = f"tl.where(x == 1, {base}, {draft.choose(*buffer.views)})"
    code, mask = make_pointers(draft, buffer, base, shape, distinct=distinct, slack=step * trips)
    pointer = draft.assign("p", code)
    advance = f"{pointer} += {draft.number(step) if trips else 0}"
    if shape and not distinct and draft.chance(0.1):
        advance += f" * {along(f'(tl.arange(0, {shape[0]}) % 2)', 0, len(shape))}"
    return Place(pointer, shape, dtype, role, advance, mask=mask and draft.assign("m", f"({mask})"))


def choose_dtype(draft: Draft) -> str:
    """Mostly a type that a private buffer has, so that accesses meet."""
    private = [buffer.dtype for buffer in draft.buffers if buffer.role == "private"]
    fresh, again = draft.choose(*NUMBERS), draft.chance(0.6)
    return private[0] if private and again and private[0] in NUMBERS else fresh


def load(draft: Draft, shape: Shape, dtype: str) -> Term:
    role: Role = "private" if draft.chance(0.4) else "input"
    return draft.define(make_place(draft, role, shape, dtype).load(draft))


def use(draft: Draft, term: Term) -> Term:
    draft.pick([term])
    return term


def any_tile(draft: Draft, rank: int = 1) -> Term:
    """A tile of at least `rank` axes, in a type that has arithmetic."""
    tiles = [v for v in draft.variables if len(v.shape) >= rank]
    unused = [v for v in tiles if v in draft.unused]
    term = draft.pick(unused if draft.chance(0.7) and unused else tiles)
    if term is None:
        shape = draft.shape()
        shape = shape if len(shape) >= rank else draft.shape(rank)
        term = use(draft, load(draft, shape, choose_dtype(draft)))
    return term if term.dtype in NUMBERS else term.to(draft.choose("float32", "int32"))


def operand(draft: Draft, shape: Shape, dtype: str, *, fresh: float = 0.25) -> Term:
    """A term of `dtype` that broadcasts to `shape`. It is newly loaded with chance `fresh`."""

    def fits(term: Term) -> bool:
        pairs = zip(reversed(term.shape), reversed(shape), strict=False)
        return len(term.shape) <= len(shape) and all(a in (1, b) for a, b in pairs)

    if not draft.chance(fresh) and (term := draft.pick(list(filter(fits, draft.variables)))):
        return term.to(dtype)
    shape = tuple(1 if draft.chance(0.1) else size for size in shape)
    if shape and draft.chance(0.1):
        axis = draft.between(0, len(shape) - 1)
        ramp = along(f"tl.arange(0, {shape[axis]})", axis, len(shape))
        ramp_shape = tuple(size if d == axis else 1 for d, size in enumerate(shape))
        return Term(f"({ramp} - x)", ramp_shape, "int32").to(dtype)
    return use(draft, load(draft, shape, dtype))


def tile(draft: Draft, shape: Shape, dtype: str, *, fresh: float = 0.25) -> Term:
    return operand(draft, shape, dtype, fresh=fresh).broadcast_to(shape)


def publish(draft: Draft, term: Term) -> None:
    """Stores all of `term` where it will be compared."""
    if draft.chance(0.4):
        make_place(draft, "output", term.shape, term.dtype).store(draft, term)
        return
    buffer, pointer = draft.buffer("output", term.dtype)
    for axis, size in reversed(list(enumerate(term.shape))):
        pointer += f" + {along(f'tl.arange(0, {size})', axis, len(term.shape))} * {buffer.size}"
        buffer.size *= size
    draft.line(f"tl.store({pointer}, {term})")
