"""Finding the numbers in a column that are codes, such as -9 for "no record", and not amounts.

Only the column's values and how often they occur are judged, never the target.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from binrules.data.counts.distributions import Distribution
from binrules.fitting.binning.candidates import just_below, without_infinities

_MOST_NEGATIVE_CODES = 9
_MOST_FAR_CODES = 6
# A value on fewer rows may be an outlier or a slip.
_FEWEST_ROWS = 3
# A few stray negative amounts don't hide the codes that hold this share of the negative rows.
_CODED_SHARE = 0.9
# Real negative numbers thin out to nothing, give or take chance, where codes end abruptly.
_MOST_ROWS_BEYOND = 20
_STANDARD_ERRORS = 3
_STEEP_FALL = 1.5
# The gap before a far code is at least this many of the mean steps between the other values.
_FEWEST_STEPS = 10
_LEAST_GAP = 0.1
# Values are read this many at a time, which is all that a column without ties needs.
_GLANCE = 16

_LONG_FILLER = re.compile(r"99+\d|(\d)\1{3,}|777|888|9{3,}\.9+")
_SHORT_FILLER = re.compile(r"9[5-9]|99\.9+")


@dataclass(frozen=True)
class _Value:
    """A distinct value with its rows. From a database it may be a fine range, from `low` up."""

    low: float
    number: float
    rows: float

    @property
    def can_be_code(self) -> bool:
        return self.low == self.number and _is_spelt_like_code(self.number)

    @property
    def repeats(self) -> bool:
        return round(self.rows) >= _FEWEST_ROWS


def likely_codes(values: Distribution) -> list[float]:
    """Find a numeric column's special codes, in ascending order.

    They are a few repeated values far beyond the rest, or a few negative whole numbers in a column
    that is otherwise not negative.
    """
    values = without_infinities(values)
    codes: list[float] = []
    # Codes at one end stretch the column's range, which can hide those at the other.
    while found := _far_codes(values, "high") or _far_codes(values, "low") or _negatives(values):
        codes += found
        values = values.without(found)
    return sorted(codes)


def _outermost(values: Distribution, end: Literal["low", "high"], count: int) -> list[float]:
    """List up to `count` distinct values, from one end inward."""
    rest, numbers = values.values, list[float]()
    while len(numbers) < count and len(rest):
        if end == "low":
            numbers += dict.fromkeys(rest[:_GLANCE].tolist())
            rest = rest[rest.searchsorted(numbers[-1], "right") :]
        else:
            numbers += dict.fromkeys(rest[: -_GLANCE - 1 : -1].tolist())
            rest = rest[: rest.searchsorted(numbers[-1], "left")]
    return numbers[:count]


def _with_rows(values: Distribution, numbers: list[float]) -> list[_Value]:
    found = np.array(numbers, np.float64)
    below, through = values.ranks_of(found)
    lows = values.neighbours(just_below(found))[1]
    return list(map(_Value, lows.tolist(), numbers, (through - below).tolist()))


def _far_codes(values: Distribution, end: Literal["low", "high"]) -> list[float]:
    """Find the codes that a wide gap parts from the rest of the column, at one end."""
    numbers = _outermost(values, end, _MOST_FAR_CODES + 1)
    if len(numbers) < 2:
        return []
    other_end = values.values.item(-1 if end == "low" else 0)
    if abs(numbers[0] - numbers[-1]) < _LEAST_GAP * abs(numbers[-1] - other_end):
        return []  # All the gaps together are too narrow.
    for count in range(len(numbers) - 1, 0, -1):
        number, edge = numbers[count - 1], numbers[count]
        gap, spread = abs(number - edge), abs(edge - other_end)
        if not spread or gap < _LEAST_GAP * spread or not _is_spelt_like_code(number):
            continue
        if gap < _least_gap(number) * max(spread, abs(edge)):
            continue
        outer = _with_rows(values, numbers[:count])
        if not (outer[-1].repeats and outer[-1].can_be_code):
            continue
        # Among a few spaced values, such as terms or prices, a wide gap is nothing unusual.
        steps = np.count_nonzero(values.values[1:] != values.values[:-1]) - count
        # Nor can the values that don't look like codes rival the rest in number.
        amounts = sum(not _is_filler(each.number) for each in outer)
        if gap * steps >= _FEWEST_STEPS * spread and steps >= 2 * amounts:
            beyond = (each for each in outer if each.repeats or _is_filler(each.number))
            return [each.number for each in beyond if each.can_be_code]
    return []


def _digits(number: float) -> str:
    return repr(abs(number)).removesuffix(".0")


def _is_filler(number: float) -> bool:
    """Tell whether a number is what people type to fill a field, such as 98, 999 or 8888."""
    digits = _digits(number)
    return bool(_LONG_FILLER.fullmatch(digits) or _SHORT_FILLER.fullmatch(digits))


def _is_spelt_like_code(number: float) -> bool:
    return number.is_integer() or _is_filler(number)


def _least_gap(number: float) -> float:
    """Return the gap that makes a value a code, as a multiple of the size of the other values.

    The more it looks like a code, the nearer it may lie.
    """
    if _LONG_FILLER.fullmatch(_digits(number)):
        return _LEAST_GAP
    if number == 0:  # As for "no score" below scores from 300 to 850.
        return 1 / 3
    if _is_filler(number):  # 98 is a code among counts, but an age among ages.
        return 0.6
    is_round = number % 10 == 0  # Caps and real amounts are round: 100, 360 or 250,000.
    return 50 if is_round else 5


def _negatives(values: Distribution) -> list[float]:
    """Find the few negative whole numbers of a column that is otherwise not negative."""
    if not len(values.values) or not values.values[0] < 0 < values.values[-1]:
        return []
    numbers = _outermost(values, "low", _MOST_NEGATIVE_CODES + 3)
    if numbers[-1] < 0 or not any(_is_spelt_like_code(each) for each in numbers if each < 0):
        return []
    lowest = _with_rows(values, numbers)
    negative = [each for each in lowest if each.low < 0]
    if len(negative) > _MOST_NEGATIVE_CODES or len(lowest) - len(negative) < 2:
        return []
    whole = [each for each in negative if each.can_be_code]
    coded_rows = sum(each.rows for each in whole if each.repeats)
    if coded_rows < _CODED_SHARE * sum(each.rows for each in negative):
        return []
    rows = {each.number: each.rows for each in lowest}
    if _runs_through_zero(rows, float(values.values[-1])):
        return []
    return [each.number for each in whole]


def _runs_through_zero(rows: dict[float, float], highest: float) -> bool:
    """Tell whether the lowest values, given with their rows, are one scale that goes below zero.

    Such a scale is balanced about zero, as from -2 to 2, or it thins out as a tail does.
    """
    lowest = min(rows)
    if -1 not in rows or 0 not in rows or not lowest.is_integer():
        return 0 in rows and all(-each in rows for each in rows)
    downward = [rows.get(-step, 0) for step in range(min(int(-lowest), len(rows)) + 1)]
    if all(downward) and highest <= -2 * lowest - 1:
        return True
    thins = all(
        outer - inner <= _STANDARD_ERRORS * (outer + inner) ** 0.5
        for inner, outer in pairwise(downward)
    )
    # At the rate of its last step, a tail would hold these rows one step further on.
    rows_beyond = rows[lowest] ** 2 / max(downward[-2], _FEWEST_ROWS)
    # A lone -1 ends a tail only if the counts were already falling toward it.
    is_tail = lowest < -1 or rows[0] < rows.get(1, 0) / _STEEP_FALL
    return thins and is_tail and -lowest <= len(rows) and rows_beyond <= _MOST_ROWS_BEYOND
