"""Expressions as source text, with what is known of their values."""

import math
from dataclasses import dataclass, replace

Shape = tuple[int, ...]

INTEGERS = ("int8", "int16", "int32", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
FLOATS = ("float16", "bfloat16", "float32", "float32", "float32", "float64")
FLOAT8S = ("float8e4nv", "float8e5", "float8e4b8", "float8e5b16")
NUMBERS = INTEGERS + FLOATS + FLOATS

#: The largest magnitude of a float in memory that a kernel reads. Every type holds it.
STORED_BOUND = 8


def is_float(dtype: str) -> bool:
    return "float" in dtype


def exact_limit(dtype: str) -> float:
    """The magnitude up to which arithmetic in `dtype` does not round."""
    if dtype in FLOAT8S:
        return STORED_BOUND
    return {"bfloat16": 2**8, "float16": 2**11}.get(dtype, 2**24 if is_float(dtype) else math.inf)


@dataclass(frozen=True)
class Term:
    code: str
    shape: Shape
    dtype: str
    #: Of a float's magnitude. Integers may wrap.
    bound: float = math.inf

    def __str__(self) -> str:
        return self.code

    def within(self, bound: float) -> "Term":
        """A term whose magnitude is at most `bound`, and that still depends on this one."""
        if self.bound <= bound or self.dtype == "int1":
            return self
        bound = int(min(bound, 100))
        source = f"{self}.to(tl.float32)" if self.dtype in FLOAT8S else self.code
        code = f"({source} % {bound + 1})"
        if exact_limit(self.dtype) < 2**24:
            code += f".to(tl.{self.dtype})"
        return replace(self, code=code, bound=bound)

    def to(self, dtype: str) -> "Term":
        """Converts without rounding, and without leaving an integer's range."""
        if dtype == self.dtype:
            return self
        if is_float(dtype):
            source = self.within(exact_limit(dtype))
            bound = 1 if self.dtype == "int1" else source.bound
            return Term(f"{source}.to(tl.{dtype})", self.shape, dtype, bound)
        code = self.code
        if is_float(self.dtype):
            code = self.within(2**24 if dtype[-2:] in ("32", "64") else 127).code
            code = f"tl.abs({code})" if dtype.startswith("u") else code
        return Term(f"{code}.to(tl.{dtype})", self.shape, dtype)

    def exact(self, bound: float) -> "Term":
        """As `within`, but leaves integers alone, since they never round."""
        return self.within(bound) if is_float(self.dtype) else self

    def broadcast_to(self, shape: Shape) -> "Term":
        if shape == self.shape:
            return self
        return replace(self, code=f"tl.broadcast_to({self}, {shape})", shape=shape)


def along(code: str, axis: int, rank: int) -> str:
    """Lays a one-dimensional tile along an axis."""
    if rank == 1:
        return code
    return f"{code}[{', '.join(':' if d == axis else 'None' for d in range(rank))}]"
