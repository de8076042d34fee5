"""Kernels by their flops for each byte and each second, under a device's ceilings, as SVG."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape

from .limits import Ceilings, Limit, split_flops
from .text import make_printable
from .tree import TIME, Node

_WIDTH, _HEIGHT = 640, 400
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, _WIDTH - 12, 12, _HEIGHT - 44


@dataclass(frozen=True)
class Point:
    node: Node
    limit: Limit | None

    @staticmethod
    def can_show(node: Node) -> bool:
        amounts = node.own_flops, node.get_own("bytes"), node.totals[TIME]
        return all(1e-30 < amount < 1e30 for amount in amounts)

    @property
    def intensity(self) -> float:
        return self.node.own_flops / self.node.get_own("bytes")

    @property
    def rate(self) -> float:
        return self.node.own_flops / self.node.totals[TIME] * 1e9


class _Axis:
    """Logarithmic, over whole decades that hold `values` with room to spare."""

    def __init__(self, values: Iterable[float], start: float, end: float) -> None:
        logs = [math.log10(value) for value in values]
        self.decades = range(math.floor(min(logs) - 0.1), math.ceil(max(logs) + 0.1) + 1)
        self.least, self.greatest = 10.0 ** self.decades[0], 10.0 ** self.decades[-1]
        self.start, self.decade_length = start, (end - start) / (len(self.decades) - 1)

    def place(self, value: float) -> float:
        return round(self.start + math.log10(value / self.least) * self.decade_length, 1)


def _draw_grid(x: _Axis, y: _Axis) -> Iterator[str]:
    for value in (10.0**power for power in x.decades):
        yield f'<path class="grid" d="M{x.place(value)} {_TOP}V{_BOTTOM}"/>'
        yield f'<text class="middle" x="{x.place(value)}" y="{_BOTTOM + 16}">{value:g}</text>'
    for value in (10.0**power for power in y.decades):
        yield f'<path class="grid" d="M{_LEFT} {y.place(value)}H{_RIGHT}"/>'
        yield f'<text class="end" x="{_LEFT - 6}" y="{y.place(value) + 4}">{value / 1e9:g}</text>'
    across, down = (_LEFT + _RIGHT) / 2, (_TOP + _BOTTOM) / 2
    yield f'<text class="middle" x="{across}" y="{_HEIGHT - 6}">flops for each byte</text>'
    yield f'<text class="middle" transform="translate(14 {down}) rotate(-90)">GFLOP/s</text>'


def _draw_roofs(
    x: _Axis, y: _Axis, peaks: dict[int, float], rates: dict[int, float]
) -> Iterator[str]:
    for width, peak in peaks.items():
        ridge, level = x.place(peak / max(rates.values())), y.place(peak)
        yield f'<path class="roof" d="M{ridge} {level}H{_RIGHT}"/>'
        yield (
            f'<text class="end label" x="{_RIGHT - 4}" y="{level - 5}">'
            f"{width}-bit: {peak / 1e9:,.0f} GFLOP/s</text>"
        )
    angle = math.degrees(math.atan2(y.decade_length, x.decade_length))
    for index, (footprint, rate) in enumerate(rates.items()):
        first, last = max(x.least, y.least / rate), max(peaks.values()) / rate
        start, end = (f"{x.place(at)} {y.place(at * rate)}" for at in (first, last))
        yield f'<path class="roof" d="M{start}L{end}"/>'
        # Roofs may lie close together, so their labels alternate sides.
        size = f" in {footprint >> 20} MiB" if footprint else ""
        yield (
            f'<text class="label" transform="translate({start}) rotate({angle:.1f})" '
            f'x="{24 + 140 * (index // 2)}" y="{14 if index % 2 else -5}">'
            f"{rate / 1e9:,.0f} GB/s{size}</text>"
        )


def draw_roofline(points: Sequence[Point], ceilings: Ceilings | None) -> str:
    """Points are numbered from 1. Only the roofs that bear on one are drawn, and memory's."""
    peaks, rates = {}, {}
    if ceilings:
        widths = {width for point in points for width in split_flops(point.node)}
        sizes = {max(ceilings.bandwidth), *(p.limit.footprint for p in points if p.limit)}
        peaks = {width: ceilings.flops[width] for width in sorted(widths)}
        # Of footprints that share a rate, the largest stands for all.
        by_rate = {ceilings.bandwidth[size]: size for size in sorted(sizes)}
        rates = {size: rate for rate, size in by_rate.items()}
    ridges = [peak / rate for peak in peaks.values() for rate in rates.values()]
    intensities = [point.intensity for point in points]
    x = _Axis([*intensities, *ridges, *(ridge / 10 for ridge in ridges)], _LEFT, _RIGHT)
    y = _Axis([*(point.rate for point in points), *peaks.values()], _BOTTOM, _TOP)
    parts = [*_draw_grid(x, y), *(_draw_roofs(x, y, peaks, rates) if ceilings else ())]
    for number, point in enumerate(points, 1):
        position = f"{x.place(point.intensity)} {y.place(point.rate)}"
        parts.append(
            f'<g class="point" transform="translate({position})">'
            f"<title>{escape(make_printable(point.node.name))}</title>"
            f'<circle r="9"/><text class="middle" y="4">{number}</text></g>'
        )
    return f'<svg role="img" viewBox="0 0 {_WIDTH} {_HEIGHT}">{"".join(parts)}</svg>'
