"""Points that the modeller holds: a bin's by a pin, and a feature's by a pattern.

These functions work on a feature's plain data.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from binrules.errors import BinrulesError
from binrules.measures.stats import Floats
from binrules.spec.cells import Cell, every_cell
from binrules.spec.models import Feature

# Equal steps between decimals differ by this much in doubles.
_ROUNDING = 1e-7


def is_held(feature: Feature) -> bool:
    """Tell whether the feature has a pattern or a pin."""
    return feature.pattern is not None or any(cell.pin is not None for cell in feature.cells())


def hold_points(feature: Cell, decimals: int) -> None:
    """Give each pinned bin its points, and move the others as little as the pattern allows."""
    for cell in _pinned(feature):
        if round(cell["pin"], decimals) != cell["pin"]:
            raise BinrulesError(
                f"{feature['name']!r} has a pin of {cell['pin']}, but the card's points have "
                f"{decimals} decimals. Round the pin, or fit with more decimals."
            )
        cell["points"] = cell["pin"]
    bins, pattern, unit = feature["bins"], feature.get("pattern"), 10**decimals
    if _follows([cell.get("points") for cell in bins], pattern):
        return
    units = np.array([cell["points"] * unit for cell in bins], np.float64).round()
    pinned = [at for at, cell in enumerate(bins) if cell.get("pin") is not None]
    if pattern == "linear":
        held = _in_equal_steps(units, _weights(bins), pinned)
    else:
        sign = 1 if pattern == "rising" else -1
        held = sign * _rising(sign * units, _weights(bins), pinned)
    if (held[pinned] != units[pinned]).any() or not _follows(held.tolist(), pattern):
        raise BinrulesError(
            f"No {pattern} points of {feature['name']!r} meet its pins. Remove one or the other."
        )
    for cell, each in zip(bins, held.tolist(), strict=True):
        cell["points"] = each / unit


def unmet_holds(feature: Feature) -> Iterator[str]:
    """Say how the feature's points, if it has any, break its pins or its pattern."""
    for cell in feature.cells():
        if cell.pin is not None and cell.points not in (None, cell.pin):
            yield f"a bin that is pinned at {cell.pin} has {cell.points} points"
    if not _follows([cell.points for cell in feature.bins], feature.pattern):
        yield f"its points are not {feature.pattern}, as its pattern says"


def count_pins(feature: Cell) -> int:
    return len(_pinned(feature))


def _pinned(feature: Cell) -> list[Cell]:
    return [cell for cell in every_cell(feature) if cell.get("pin") is not None]


def _follows(points: Sequence[Any], pattern: str | None) -> bool:
    if pattern is None or None in points or len(points) < 2:
        return True
    steps = np.diff(points)
    if pattern == "linear":
        return bool(np.ptp(steps) < _ROUNDING)
    return bool((steps >= 0 if pattern == "rising" else steps <= 0).all())


def _weights(bins: Sequence[Cell]) -> Floats:
    """Weigh each bin by the precision of its log-odds, or all alike if some have no counts."""
    counts: list[Any] = [cell.get("counts") or () for cell in bins]
    if not all(len(each) == 2 and all(each) for each in counts):
        return np.ones(len(bins))
    return np.array([goods * bads / (goods + bads) for goods, bads in counts])


def _rising(units: Floats, weights: Floats, pinned: Sequence[int]) -> Floats:
    """Pool the bins that fall, in each run between two pins, and keep the run between those."""
    from scipy.optimize import isotonic_regression  # Slow to import, and seldom needed.

    held = units.copy()
    ends = [(-1, -math.inf), *((at, units[at]) for at in pinned), (len(units), math.inf)]
    for (before, low), (after, high) in pairwise(ends):
        if after > before + 1:
            run = slice(before + 1, after)
            held[run] = isotonic_regression(units[run], weights=weights[run]).x.clip(low, high)
    return held.round()


def _in_equal_steps(units: Floats, weights: Floats, pinned: Sequence[int]) -> Floats:
    """Fit a line of whole steps, through the first pin or else through the mean."""
    positions = np.arange(len(units), dtype=np.float64)
    through = np.eye(len(units))[pinned[0]] if pinned else weights
    away = positions - np.average(positions, weights=through)
    level = np.average(units, weights=through)
    if len(pinned) > 1:
        step = (units[pinned[-1]] - level) / away[pinned[-1]]
    else:
        step = (weights * away) @ (units - level) / ((weights * away) @ away)
    line: Floats = round(level + round(step) * away[0]) + round(step) * positions
    return line
