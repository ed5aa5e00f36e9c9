"""A chart in the coordinates of its picture, in points from the top left."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from binrules.measures.stats import Floats
from binrules.render.chart import Axis, Bars, Chart, Line, percent

_MARGIN = 0.05
_DIGIT_WIDTH = 5


@dataclass(frozen=True)
class Scale:
    """A scale maps values to places, with `low` at `start` and `high` at `end`."""

    axis: Axis
    low: float
    high: float
    start: float
    end: float
    most_steps: int = 5

    def __call__(self, values: ArrayLike) -> Floats:
        along = (np.asarray(values, np.float64) - self.low) / (self.high - self.low)
        places: Floats = (self.start + along * (self.end - self.start)).round(2)
        return places

    @cached_property
    def ticks(self) -> list[tuple[float, str]]:
        """Give the place and the text of each tick."""
        texts = self.axis.name_ticks if self.axis.names else self._round_numbers()
        return list(zip(self(list(texts)).tolist(), texts.values(), strict=True))

    @property
    def room(self) -> int:
        """Give the width that the ticks of an upright axis need."""
        return _DIGIT_WIDTH * max(6, *(len(text) for _, text in self.ticks)) + 6

    def _round_numbers(self) -> dict[float, str]:
        least = (self.high - self.low) / self.most_steps
        power = math.floor(math.log10(least))
        leading = next(each for each in (1, 2, 2.5, 5, 10) if each * 10.0**power >= least)
        step, decimals = leading * 10.0**power, max(0, {2.5: 1, 10: -1}.get(leading, 0) - power)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        values = [step * count for count in range(first, last + 1)]
        if self.axis.in_percent:
            return {each: percent(each) for each in values}
        return {each: f"{each:z.{decimals}f}".replace("-", "−") for each in values}


class Picture:
    """A picture holds the size and the scales with which a template draws a chart."""

    def __init__(self, chart: Chart) -> None:
        xs, ys = zip(*map(_extent, chart.marks), strict=True)
        self.width, self.height, bottom, top = (
            (518, 151, 117, 5) if chart.wide else (259, 180, 149, 5)
        )
        has_bars = any(isinstance(mark, Bars) for mark in chart.marks)
        self.y = Scale(chart.y, *(chart.y.limits or _span(ys, has_bars)), bottom, top)
        on_right = tuple(np.asarray(e.y) for e in chart.marks if isinstance(e, Line) and e.on_right)
        self.right = chart.right and Scale(
            chart.right, *(chart.right.limits or _span(on_right)), bottom, top
        )
        left = self.y.room + (11 if chart.y.title else 0)
        right = self.width - ((self.right or self.y).room if chart.wide else 18)
        right -= 11 if chart.right and chart.right.title else 0
        steps = 5 if chart.x.in_percent else 7
        self.x = Scale(chart.x, *(chart.x.limits or _span(xs)), left, right, steps)

    def boxes(self, bars: Bars) -> str:
        """Spell a set of bars as the data of an SVG path."""
        x, y = _extent(bars)
        corners = zip(*self.x(x).tolist(), *self.y(y).tolist(), strict=True)
        return "".join(f"M{a} {c}H{b}V{d}H{a}z" for a, b, c, d in corners if c != d)

    def runs(self, line: Line) -> list[str]:
        """Spell the points of each stretch of a line between its gaps."""
        y = self.right if self.right and line.on_right else self.y
        points = zip(self.x(line.x).tolist(), y(line.y).tolist(), strict=True)
        text = " ".join("|" if math.isnan(b) else f"{a},{b}" for a, b in points)
        return [run.strip() for run in text.split("|") if run.strip()]


def _extent(mark: Bars | Line) -> tuple[Floats, Floats]:
    """Give every x and y that a mark reaches. For bars, there is a row for each side."""
    if isinstance(mark, Line):
        return np.asarray(mark.x, np.float64), np.asarray([] if mark.on_right else mark.y)
    sides = np.array([[-0.5], [0.5]])
    return mark.x + sides * mark.width, mark.bottom + (sides + 0.5) * mark.height


def _span(extents: tuple[Floats, ...], stops_at_zero: bool = False) -> tuple[float, float]:
    """Span the values with a margin.

    `stops_at_zero` stands bars on the axis, if none hang below.
    """
    values = np.concatenate([each.ravel() for each in extents])
    finite = values[np.isfinite(values)].tolist() or [0]
    low, high = min(finite), max(finite)
    is_flat = math.isclose(low, high, abs_tol=1e-9)
    margin = _MARGIN * (max(abs(high), 1) if is_flat else high - low)
    return 0 if stops_at_zero and low == 0 else low - margin, high + margin
