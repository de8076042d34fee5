"""The tree, for a terminal."""

import linecache
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from .table import Change, Row
from .tree import PLACE, is_number

FORMATS = {
    "full": "{path}:{line}@{function}",
    "file_function_line": "{file}:{line}@{function}",
    "function_line": "{line}@{function}",
    "file_function": "{file}@{function}",
}

_SOURCE_WIDTH = 60


def make_printable(text: str) -> str:
    """Spells out what a terminal would obey, or an encoding refuse."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda c: ascii(c[0])[1:-1], text)


def format_name(name: str, format: str | None) -> str:
    """A place in Python source comes with its text, if the file is still there."""
    if frame := PLACE.fullmatch(name):
        path = frame["path"]
        name = FORMATS[format or "full"].format(file=os.path.basename(path), **frame.groupdict())
        if path.endswith(".py") and os.path.isfile(path):
            source = linecache.getline(path, int(frame["line"])).strip()
            name += "  " + source[:_SOURCE_WIDTH] + "…" * (len(source) > _SOURCE_WIDTH)
    return make_printable(name.rstrip())


def format_value(value: Any, sign: str = "") -> str:
    if isinstance(value, Change):
        difference = value.after - value.before
        ratio = f" ({difference / value.before:+.0%})" if value.before else ""
        return format_value(difference, "+") + ratio
    if is_number(value):
        return format(value, sign + ("d" if isinstance(value, int) else ".3f"))
    return "" if value is None else make_printable(str(value))


def draw_branches(row: Row, depth: int, own: str = "", rest: str = "") -> Iterator[tuple[str, Row]]:
    """Each row down to `depth`, after the lines that tie it to its parent."""
    yield own, row
    for child in row.children if depth > 0 else ():
        here, below = ("└─ ", "   ") if child is row.children[-1] else ("├─ ", "│  ")
        yield from draw_branches(child, depth - 1, rest + here, rest + below)


def _print_table(
    rows: Sequence[tuple[str, Row]], metrics: Sequence[str], format: str | None
) -> None:
    lines = [[*map(make_printable, metrics), "name"]]
    for branch, row in rows:
        cells = [format_value(row.values.get(metric)) for metric in metrics]
        lines.append([*cells, branch + format_name(row.name, format)])
    widths = [max(len(line[index]) for line in lines) for index in range(len(metrics))]
    for line in lines:
        print(*map(str.rjust, line, widths), line[-1], sep="  ")


def print_tree(
    tree: Row,
    metrics: Sequence[str],
    depth: int = 100,
    format: str | None = None,
    print_sorted: bool = False,
) -> None:
    """Prints what `parse` returns. `print_sorted` adds a flat list, by the first metric."""
    rows = list(draw_branches(tree, depth))
    _print_table(rows, metrics, format)
    if not print_sorted or not metrics:
        return

    def rank(row: Row) -> float:
        value = row.values.get(metrics[0])
        if isinstance(value, Change):
            return value.after - value.before
        return value if isinstance(value, int | float) else float("-inf")

    print(f"\nSorted by {make_printable(metrics[0])}:")
    ranked = sorted((row for _, row in rows[1:]), key=rank, reverse=True)
    _print_table([("", row) for row in ranked], metrics, format)
