"""What a chart holds, and the look that all charts share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from binrules.measures.stats import Floats
from binrules.render.wrapping import shortened

Dashes = Literal["none", "solid", "dashed", "dashdot", "dotted"]
Marker = Literal["", "o", "^"]

NAVY = "#17365d"
PALE = "#b4c6dc"
RED = "#b3321d"
GREY = "#7b8594"
GRID = "#e6e9ee"
# Told apart in grey print and by colour-blind readers, together with their dashes.
SERIES: list[tuple[str, Dashes]] = [
    (NAVY, "solid"),
    ("#d9822b", "dashed"),
    ("#2a9d8f", "dashdot"),
    ("#8a5fb0", "dotted"),
    (GREY, "solid"),
]

_AXIS_CHARACTERS = 108
_MOST_TICKS = 15
_WIDEST_TICK = 36
_MOST_IN_A_LINE = 6


@dataclass(frozen=True)
class Bars:
    """A set of bars is centred on `x`. Without a colour, each set of a chart gets its own."""

    name: str
    x: Floats
    height: Floats
    colour: str | None
    width: float | Floats = 0.6
    bottom: float | Floats = 0
    opacity: float = 1


@dataclass(frozen=True)
class Line:
    """A line joins its points in order, and leaves a gap where `y` is NaN."""

    name: str
    x: ArrayLike
    y: ArrayLike
    colour: str
    dashes: Dashes = "solid"
    width: float = 1.5
    marker: Marker = ""
    marker_size: float = 3.5
    on_right: bool = False


@dataclass(frozen=True)
class Axis:
    """An axis spans its `limits`, or else the marks.

    `names` stand at 0, 1, 2… in place of numbers.
    """

    title: str = ""
    limits: tuple[float, float] | None = None
    in_percent: bool = False
    names: Sequence[str] = ()

    @property
    def is_crowded(self) -> bool:
        return len(self._named) > 12

    @property
    def name_ticks(self) -> dict[int, str]:
        """Choose the names to show, which are only some if there are many, and wrap each."""
        room = (1.2 if self.is_crowded else 1) * _AXIS_CHARACTERS * self._named.step
        width = min(int(room / (len(self.names) + 0.2)) - 1, _WIDEST_TICK)
        return {at: shortened(self.names[at], width, 3) for at in self._named}

    @property
    def _named(self) -> range:
        return range(0, len(self.names), -(-len(self.names) // _MOST_TICKS) or 1)


@dataclass(frozen=True)
class Chart:
    """A chart is a set of marks on axes. One that isn't `wide` shares its line with another."""

    caption: str
    marks: Sequence[Bars | Line]
    x: Axis
    y: Axis
    right: Axis | None = None
    wide: bool = True
    has_legend: bool = True

    @property
    def legend_columns(self) -> int:
        """Give the legend enough columns to fit on one line or two."""
        count = sum(bool(mark.name) for mark in self.marks)
        return count if count <= _MOST_IN_A_LINE else -(-count // 2)

    @property
    def legend(self) -> dict[int, str]:
        """Give the legend's label for each named mark, by its position in `marks`."""
        names = {at: mark.name for at, mark in enumerate(self.marks) if mark.name}
        width = _AXIS_CHARACTERS // (self.legend_columns or 1) - 3
        return {at: shortened(name, width) for at, name in names.items() if self.has_legend}


PERCENT = Axis(in_percent=True)


def named_axis(names: Sequence[str]) -> Axis:
    return Axis(limits=(-0.6, len(names) - 0.4), names=names)


def level(name: str, across: Axis, y: float, colour: str, on_right: bool = False) -> Line:
    """Make a dotted level line to read the other marks against."""
    return Line(name, across.limits or (), [y, y], colour, "dotted", 1, on_right=on_right)


def stacked_bars(
    names: Sequence[str], heights: Floats, colours: Sequence[str | None], width: float
) -> list[Bars]:
    """Stack `heights`, which is places × names, with the first name at the bottom."""
    places, bottoms = np.arange(float(len(heights))), heights.cumsum(axis=1) - heights
    return [
        Bars(name, places, height, colour, width, bottom)
        for name, height, bottom, colour in zip(names, heights.T, bottoms.T, colours, strict=True)
    ]


def percent(value: float, _position: float = 0) -> str:
    return f"{round(100 * value, 6):zg}%"
