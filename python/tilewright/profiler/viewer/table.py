"""A profile's tree with the values that were asked for: filtered, and compared with another."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .columns import choose_metrics, make_column
from .tree import FilePath, Node, Profile, ProfileError, is_number, load


@dataclass(frozen=True)
class Row:
    name: str
    # By metric; None where one does not apply.
    values: dict[str, Any]
    children: list["Row"]

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Row"]]:
        yield depth, self
        for child in self.children:
            yield from child.walk(depth + 1)


@dataclass(frozen=True)
class Change:
    before: float
    after: float


def tabulate(profile: Profile, metrics: Sequence[str]) -> Row:
    columns = {metric: make_column(profile, metric) for metric in metrics}

    def convert(node: Node) -> Row:
        values = {metric: column(node) for metric, column in columns.items()}
        return Row(node.name, values, [convert(child) for child in node.children])

    return convert(profile.root)


def _keep_paths(row: Row, passes: Callable[[Row], bool], whole: bool) -> Row:
    """Keeps the rows that pass and those above them; if `whole`, those below them too."""
    if whole and passes(row):
        return row
    children = (_keep_paths(child, passes, whole) for child in row.children)
    return replace(row, children=[each for each in children if each.children or passes(each)])


def _drop(row: Row, matches: Callable[[Row], bool]) -> Row:
    return replace(row, children=[_drop(c, matches) for c in row.children if not matches(c)])


def _match(pattern: str) -> Callable[[Row], bool]:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise ProfileError(f"{pattern!r} is no regular expression: {error}") from None
    return lambda row: compiled.match(row.name) is not None


def _reaches(threshold: float) -> Callable[[Row], bool]:
    def passes(row: Row) -> bool:
        value = next(iter(row.values.values()), None)
        if isinstance(value, Change):
            return abs(value.after - value.before) >= threshold
        return isinstance(value, int | float) and value >= threshold

    return passes


def select(
    root: Row, include: str | None, exclude: str | None, threshold: float | None = None
) -> Row:
    """Hides rows. The values of the others stay as they were."""
    if include:
        root = _keep_paths(root, _match(include), whole=True)
    if exclude:
        root = _drop(root, _match(exclude))
    return _keep_paths(root, _reaches(threshold), whole=False) if threshold else root


def compare(before: Row, after: Row) -> Row:
    """Pairs rows by their paths. One that is missing counts as zero."""
    values = {}
    for metric in before.values | after.values:
        old, new = before.values.get(metric), after.values.get(metric)
        are_numbers = is_number(old or 0) and is_number(new or 0) and (old, new) != (None, None)
        values[metric] = Change(old or 0, new or 0) if are_numbers else new
    olds, news = ({child.name: child for child in row.children} for row in (before, after))
    children = [
        compare(*(side.get(name, Row(name, {}, [])) for side in (olds, news)))
        for name in news | olds
    ]
    return Row(after.name, values, children)


def parse(
    metrics: Sequence[str] | None,
    filename: FilePath,
    include: str | None = None,
    exclude: str | None = None,
    threshold: float | None = None,
) -> tuple[Row, list[str]]:
    """Reads a file for `print_tree`."""
    profile = load(filename)
    chosen = list(metrics or choose_metrics(profile))
    return select(tabulate(profile, chosen), include, exclude, threshold), chosen
