"""What a launch did. These are counts, not timings."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Counts:
    by_class: dict[str, int]
    """The instructions that warps executed: `integer`, `float`, `matrix`, `global`, and so on."""
    sectors: int
    """The 32-byte sectors of global memory that each access touched, summed."""
    sectors_needed: int
    """The fewest sectors that could have held the same bytes."""
    bank_conflicts: int
    """Extra passes over shared memory, for lanes that met in a bank."""
    barriers: int
    """Barriers between warps. Each counts once, however many warps wait."""

    @property
    def instructions(self) -> int:
        return sum(self.by_class.values())


@dataclass(frozen=True)
class Counters(Counts):
    """The counts of a whole launch."""

    lines: dict[tuple[str, int], Counts] = field(repr=False)
    """By file and line. Code with no position is under `("", 0)`."""
