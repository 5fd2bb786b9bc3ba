"""Tables of results: printed as they are measured, and written into pages of the manual."""

import argparse
import math
import os
import platform
import re
import statistics
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.runtimes import ROOT, BenchmarkError
from harness.turns import Ratio


@dataclass(frozen=True)
class Target:
    """A bound on a ratio."""

    bound: float
    is_upper: bool = False

    def met_by(self, value: float) -> bool:
        return value <= self.bound if self.is_upper else value >= self.bound

    def round(self, value: float) -> float:
        """Round to two places, but never across the bound."""
        nearest = round(value, 2)
        if self.met_by(nearest) == self.met_by(value):
            return nearest
        return (math.ceil if self.is_upper else math.floor)(value * 100) / 100

    def __str__(self) -> str:
        return f"{'≤' if self.is_upper else '≥'} {self.bound:g}"


@dataclass(frozen=True)
class Result:
    """What was measured for one row: a cell for each of the table's columns, and their ratio."""

    cells: Sequence[str]
    ratio: Ratio | float | None = None

    @property
    def value(self) -> float | None:
        return self.ratio.median if isinstance(self.ratio, Ratio) else self.ratio


@dataclass(frozen=True)
class Row:
    name: str
    target: Target | None
    result: Result | None
    """None if the measurement failed."""

    @property
    def verdict(self) -> str:
        if self.result is None:
            return "FAILED"
        if self.target is None or self.result.value is None:
            return ""
        return "yes" if self.target.met_by(self.result.value) else "**no**"


class Table:
    """A Markdown table of cases: the given columns, then a ratio, its target and a verdict."""

    def __init__(self, title: str, columns: Sequence[str], ratio: str) -> None:
        self.title = title
        self.rows: list[Row] = []
        self._header = ["Case", *columns, ratio, "Quartiles", "Target", "Met"]
        self._widths = [max(len(name), 10) for name in self._header]
        self._widths[0], self._widths[-3] = 44, 14

    def measure(self, name: str, target: Target | None, measure: Callable[[], Result]) -> None:
        """Add a row and print it. A failure costs that row only."""
        try:
            row = Row(name, target, measure())
        except BenchmarkError as error:
            print(f"{name}: {error}", file=sys.stderr)
            row = Row(name, target, None)
        if not self.rows:
            print(f"\n{self.title}\n", *self._heading(), sep="\n")
        self.rows.append(row)
        print(self._line(self._cells(row)), flush=True)

    @property
    def failed(self) -> bool:
        return any(row.result is None for row in self.rows)

    def markdown(self) -> str:
        lines = [*self._heading(), *(self._line(self._cells(row)) for row in self.rows)]
        return re.sub(r"-{4,}", "---", re.sub(r" +", " ", "\n".join(lines)))

    def for_manual(self, *, ratios_only: bool = False) -> str:
        """The table without its targets, which concern those who change the code."""
        spread = any(row.result and isinstance(row.result.ratio, Ratio) for row in self.rows)
        lines = []
        for line in self.markdown().splitlines():
            _, case, *cells, ratio, quartiles, _, _, _ = line.split("|")
            kept = [case, *([] if ratios_only else cells), ratio, *[quartiles] * spread]
            lines.append(f"|{'|'.join(kept)}|")
        return "\n".join(lines)

    def _heading(self) -> list[str]:
        rules = ["-" * self._widths[0], *("-" * (n - 1) + ":" for n in self._widths[1:])]
        return [self._line(self._header), self._line(rules)]

    def _cells(self, row: Row) -> list[str]:
        result = row.result or Result([""] * (len(self._header) - 5))
        value = ""
        if result.value is not None:
            value = f"{row.target.round(result.value) if row.target else result.value:.2f}"
        ratio = result.ratio
        spread = f"{ratio.low:.2f} to {ratio.high:.2f}" if isinstance(ratio, Ratio) else ""
        return [row.name, *result.cells, value, spread, str(row.target or ""), row.verdict]

    def _line(self, cells: Sequence[str]) -> str:
        rest = (cell.rjust(n) for cell, n in zip(cells[1:], self._widths[1:], strict=True))
        return f"| {' | '.join([cells[0].ljust(self._widths[0]), *rest])} |"


def duration(samples: Sequence[float] | None) -> str:
    """Return the median of some seconds, in a unit that suits it."""
    if not samples:
        return ""
    value = statistics.median(samples) * 1e9
    for unit in ("ns", "µs", "ms"):
        if value < 999.5:
            return f"{value:.3g} {unit}"
        value /= 1000
    return f"{value:.2f} s"


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {processor}, Linux, CPython {platform.python_version()}"


def add_publish_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--publish", action="store_true", help="write the figures into the manual")


def publish(page: str, blocks: Mapping[str, str], *tools: str) -> None:
    """Write each text between `<!-- begin NAME -->` and `<!-- end NAME -->` on a page of `docs`.

    A sentence names the machine and the `tools`: in the block `machine`, or after the last text.
    """
    path = ROOT / "docs" / page
    text = path.read_text(encoding="utf-8")
    setting = f"Measured on {', '.join([machine(), *tools])}."
    if "<!-- begin machine -->" in text:
        blocks = {**blocks, "machine": setting}
    else:
        *_, last = blocks
        blocks = {**blocks, last: f"{blocks[last]}\n\n{setting}"}
    for name, block in blocks.items():
        begin, end = f"<!-- begin {name} -->\n", f"<!-- end {name} -->"
        before, _, rest = text.partition(begin)
        _, found, after = rest.partition(end)
        if not found:
            raise BenchmarkError(f"{path} has no block named {name}")
        text = f"{before}{begin}{block}\n{end}{after}"
    path.write_text(text, encoding="utf-8")
