"""The shape of the event rate across bins."""

from collections.abc import Sequence
from itertools import pairwise

from binrules.spec.evidence import Trend
from binrules.spec.models import Bin, Policy, Split

Bins = Sequence[Sequence[float]]

MONOTONE: tuple[Trend, ...] = ("ascending", "descending")
TURNING: tuple[Trend, ...] = ("peak", "valley")

# Each shape's directions: 1 for rising and -1 for falling.
DIRECTIONS: dict[Trend, tuple[int, ...]] = {
    "ascending": (1,),
    "descending": (-1,),
    "peak": (1, -1),
    "valley": (-1, 1),
}
_SHAPES = {directions: shape for shape, directions in DIRECTIONS.items()}
ALLOWED: dict[str, tuple[Trend, ...]] = {
    "auto": MONOTONE + TURNING,
    "one_turn": MONOTONE + TURNING,
    "monotonic": MONOTONE,
    "ascending": ("ascending",),
    "descending": ("descending",),
    "peak": (*MONOTONE, "peak"),
    "valley": (*MONOTONE, "valley"),
}
# Weighted counts are stored rounded, which must not turn a tie into a reversal.
_TIE = 1e-9


def event_rates(bins: Bins) -> list[float]:
    return [each[1] / rows for each in bins if (rows := sum(each))]


def shape_of(rates: Sequence[float]) -> Trend:
    """Name the shape of these event rates. Every step must be strict, and one bin has none."""
    directions: tuple[int, ...] = ()
    last = None
    for before, after in pairwise(rates):
        if (step := (after > before) - (after < before)) != last:
            directions, last = (*directions, step), step
            if len(directions) > 2:
                break
    return _SHAPES.get(directions, "none")


def follows(rates: Sequence[float], trend: str) -> bool:
    """Tell whether the event rates follow a trend. A peak or a valley may lie at either end."""
    return trend == "none" or len(rates) < 2 or shape_of(rates) in ALLOWED[trend]


def stored_rates(split: Split) -> list[float]:
    return event_rates(list(map(_goods_and_bads, split.bins)))


def follows_trend(split: Split, trend: str) -> bool:
    """Tell whether the stored counts of the regular bins follow a trend. A tie breaks none."""
    rates = stored_rates(split)
    distinct = [after for before, after in pairwise([-1, *rates]) if abs(after - before) > _TIE]
    return follows(distinct, trend)


def _goods_and_bads(cell: Bin | Policy | None) -> tuple[float, float]:
    if isinstance(cell, Bin) and (inner := cell.split):
        cells = (*inner.bins, *inner.special, inner.missing, inner.other)
        goods, bads = zip(*map(_goods_and_bads, cells), strict=True)
        return sum(goods), sum(bads)
    return (cell.counts[0], cell.counts[1]) if cell and cell.counts else (0, 0)
