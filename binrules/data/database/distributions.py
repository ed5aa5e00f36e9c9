"""Fine ranges for a column that has too many values to count one by one."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from binrules.data.database.grouping import double
from binrules.rules import AtMost, Below, Input
from binrules.scoring import Numbers
from binrules.targets.sql.spelling import Speller

# Stretches end at these quantiles of the sampled values. Each is cut into 100 to 1,000 ranges.
_QUANTILES = [0, 0.001, 0.01, *np.arange(1, 16) / 16, 0.99, 0.999, 1]
_FEWEST_RANGES = 100
_KEYS_PER_STRETCH = 2_000
_MOST_STRETCHES = 64
_FULLEST_RANGE = 1 / 500
_FEWEST_TO_JUDGE = 10
_COMMON_SHARE = 1 / 256
_MOST_COMMON_VALUES = 16
# A value that repeats among this many at either end may be a special code.
_OUTERMOST_VALUES = 9
# So that a value such as 12.3, whose product is a hair too large, stays in the range that it ends.
_SLACK = 1e-9


class FineRanges:
    """Ranges for a column whose ascending `values` had these `rows` in a sample.

    They end at round numbers, where cuts are tried. Each of the `marks`, each common value and each
    possible code has a range to itself.
    """

    def __init__(self, values: Numbers, rows: Numbers, marks: Sequence[float]) -> None:
        is_finite = np.isfinite(values)
        values, rows = values[is_finite], rows[is_finite]
        commonest = np.argsort(-rows, kind="stable")[:_MOST_COMMON_VALUES]
        common = values[commonest[rows[commonest] >= _COMMON_SHARE * rows.sum()]]
        is_outermost = np.ones(len(values), np.bool_)
        is_outermost[_OUTERMOST_VALUES:-_OUTERMOST_VALUES] = False
        self._alone = {*marks, *common.tolist(), *values[is_outermost & (rows > 1)].tolist()}
        ends = _stretch_ends(values) if len(values) else [0.0]
        self._stretches = list(pairwise([-math.inf, *sorted({*ends, *self._alone})]))

    def sql(self, speller: Speller, column: Input) -> str:
        """Write a number that never falls as the value rises, and is NULL if it is missing."""
        value = speller.value(column)
        arms = [f"WHEN {condition} THEN NULL" for condition in speller.is_missing(column)]
        for low, high in self._stretches:
            test = Below(high) if high in self._alone else AtMost(high)
            place = _place(speller, value, low, high, len(arms) * _KEYS_PER_STRETCH)
            arms.append(f"WHEN {speller.within(value, test)[0]} THEN {place}")
            if high in self._alone:
                place = double(speller.dialect, len(arms) * _KEYS_PER_STRETCH)
                arms.append(f"WHEN {speller.within(value, AtMost(high))[0]} THEN {place}")
        last = double(speller.dialect, len(arms) * _KEYS_PER_STRETCH)
        return "\n".join(["CASE", *arms, f"ELSE {last} END"])

    def ends(self) -> Numbers:
        """Return, in order, the highest value that each range but the last can hold."""
        ends: list[ArrayLike] = [[math.nextafter(each, -math.inf) for each in self._alone]]
        for low, high in self._stretches:
            ends.append([high])
            if (power := _power(low, high)) is not None:
                steps = math.floor(low / 10.0**power) + np.arange(_KEYS_PER_STRETCH, dtype=float)
                # A power of ten is exact only above 1, so a decimal is reached by dividing.
                inner = steps * 10.0**power if power > 0 else steps / 10.0**-power
                ends.append(inner[(low < inner) & (inner < high)])
        return np.unique(np.concatenate(ends))


def _stretch_ends(values: Numbers) -> list[float]:
    """End stretches at the quantiles, and wherever values would crowd into one range."""
    ends = {int(each * (len(values) - 1)) for each in _QUANTILES}
    most = max(_FULLEST_RANGE * len(values), _FEWEST_TO_JUDGE)
    waiting = deque(pairwise(sorted(ends)))
    while waiting and len(ends) < _MOST_STRETCHES:
        start, stop = waiting.popleft()
        inside = values[start : stop + 1]
        power = _power(float(inside[0]), float(inside[-1]))
        ranges = np.zeros(len(inside)) if power is None else np.floor(inside / 10.0**power)
        if np.unique(ranges, return_counts=True)[1].max() > most:
            gap = start + int(np.diff(inside / 2).argmax())
            added = sorted({start, gap, gap + 1, (start + stop) // 2, stop})
            ends.update(added)
            waiting += pairwise(added)
    return [float(values[at]) for at in ends]


def _power(low: float, high: float) -> int | None:
    """Return the power of ten for a stretch's ranges, or None where arithmetic could overflow."""
    width = high - low
    return math.floor(math.log10(width / _FEWEST_RANGES)) if 1e-100 < width < 1e100 else None


def _place(speller: Speller, value: str, low: float, high: float, first: int) -> str:
    dialect = speller.dialect
    if (power := _power(low, high)) is None:
        return double(dialect, first)
    origin = float(f"{math.floor(low / 10.0**power)}e{power}")
    steps = f"({double(dialect, origin)} - {value}) * {double(dialect, float(f'1e{-power}'))}"
    return f"{double(dialect, first)} - FLOOR({steps} + {double(dialect, _SLACK)})"
