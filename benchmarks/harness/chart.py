"""Draws a table's ratios as an SVG bar chart with a logarithmic axis."""

import math
from collections.abc import Sequence
from html import escape

from harness.report import Row

LEFT, PLOT, RIGHT, TOP, STEP = 300, 460, 60, 38, 22
INK, GRID, FASTER, SLOWER = "#24292f", "#d8dee4", "#2f6fba", "#d9822b"
TICKS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 10000)


def _text(x: float, y: float, content: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(content)}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def chart(title: str, rows: Sequence[Row]) -> str:
    bars = [
        (row.name.replace("`", ""), row.result.value)
        for row in rows
        if row.result and row.result.value
    ]
    values = [1.0, *(value for _, value in bars)]
    least = max((tick for tick in TICKS if tick <= min(values)), default=min(values))
    most = min((tick for tick in TICKS if tick >= max(values)), default=max(values))
    width, bottom = LEFT + PLOT + RIGHT, TOP + STEP * len(bars)

    def x(value: float) -> float:
        return LEFT + PLOT * math.log(value / least) / math.log(most / least)

    shapes = [
        _box(0, 0, width, bottom + 30, "white"),
        _text(LEFT, 20, title),
    ]
    for tick in TICKS:
        if least <= tick <= most:
            shapes.append(_box(x(tick), TOP - 4, 1, bottom - TOP + 4, GRID))
            shapes.append(_text(x(tick), bottom + 16, f"{tick:g}x", "middle"))
    for index, (name, value) in enumerate(bars):
        y = TOP + STEP * index
        start, end = sorted((x(1), x(value)))
        shapes += [
            _text(LEFT - 8, y + 12, name, "end"),
            _box(start, y + 1, end - start, 14, FASTER if value >= 1 else SLOWER),
            _text(end + 6, y + 12, f"{value:.1f}x"),
        ]
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 30}" '
        f'font-family="sans-serif" font-size="12" fill="{INK}">'
    )
    return "\n".join([opening, f"<title>{escape(title)}</title>", *shapes, "</svg>\n"])
