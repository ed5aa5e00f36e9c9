"""What bins must satisfy, and the words for what they don't."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.counts.effective_rows import as_rows
from binrules.fitting.binning.options import BinOptions
from binrules.measures import stats
from binrules.measures.stats import Floats
from binrules.spec.trends import Bins, event_rates, follows

# 7% of 100 rows is 7.000000000000001, and weights are rounded to a fine grid.
_TOLERANCE = 1 - 1e-7

# Unless minimums are given, a bin is thin below this share of the rows or these rows of a class.
_AMPLE_SHARE = 0.01
_AMPLE_PER_CLASS = 5
# A bin with this share of the rows can't be one lucky place among many, whatever its classes.
_WIDE_SHARE = 0.1
# A turn may be found anywhere, so luck makes it more easily than it makes a step.
_AMPLE_AT_A_TURN = 30
# Below its share a bin also needs this many events, the customary number for one parameter.
_ENOUGH_EVENTS = 10
# Luck reaches this in about one column in a thousand, each with a hundred places for a bin.
_BEYOND_DOUBT = 1e-5


class Constraints:
    """A feature's limits, in effective rows. `totals` is the weight of each class.

    Minimums that were given are kept to the letter. In place of those that weren't, a thin bin
    must differ from its neighbours beyond doubt. A loss's `dispersion` makes a row worth more in
    tests, but not against a minimum.
    """

    def __init__(
        self, options: BinOptions, totals: Floats, row_weights: Floats, dispersion: float = 1.0
    ) -> None:
        self.options, self.row_weights = options, row_weights
        self._is_unweighted = all(each == 1 for each in row_weights.tolist())
        self.totals = self.rows(totals)
        self.classes = len(totals)
        self.trend = options.trend if self.classes == 2 else "none"
        self.critical = stats.critical_chi_square(options.p_value or 1, self.classes - 1)
        by_class = self.totals.tolist()
        rows, rarest = sum(by_class), min(by_class)
        self.minimums = {
            "min_rows": options.min_rows / dispersion,
            "min_share": (options.min_share or 0) * rows,
            "min_expected": options.min_expected / dispersion * rows / rarest,
        }
        self.least_rows = max(self.minimums.values()) * _TOLERANCE
        self.least_per_class = (options.min_per_class or 0) / dispersion * _TOLERANCE
        self.ample_rows = _AMPLE_SHARE * rows * _TOLERANCE if options.min_share is None else 0.0
        self.doubts_luck = options.min_per_class is None and self.classes == 2
        self.wide_rows = _WIDE_SHARE * rows * _TOLERANCE
        self.beyond_doubt = stats.critical_chi_square(_BEYOND_DOUBT, self.classes - 1)
        self._sure_rows = max(self.least_rows, self.ample_rows)
        self._sure_per_class = max(self.least_per_class, _AMPLE_AT_A_TURN)

    def rows(self, weights: Floats) -> Floats:
        return weights if self._is_unweighted else as_rows(weights, self.row_weights)

    def is_ample(self, rows: Sequence[float]) -> bool:
        """Tell whether a bin is so large that it stands, and may turn, beside any neighbours."""
        return sum(rows) >= self._sure_rows and min(rows) >= self._sure_per_class

    def is_large(self, rows: Sequence[float]) -> bool:
        """Tell whether a bin meets the minimums that no difference from its neighbours waives."""
        size = sum(rows)
        if size < self.ample_rows and size - rows[0] < _ENOUGH_EVENTS * _TOLERANCE:
            return False
        return size >= self.least_rows and min(rows) >= self.least_per_class

    def are_large(self, rows: Floats, sizes: Floats | None = None) -> NDArray[np.bool_]:
        """Apply `is_large` to an array whose first axis is the class, and which has these sums."""
        sizes = rows.sum(axis=0) if sizes is None else sizes
        large: NDArray[Any] = sizes >= self.least_rows
        if self.ample_rows > self.least_rows:
            large &= (sizes >= self.ample_rows) | (sizes - rows[0] >= _ENOUGH_EVENTS * _TOLERANCE)
        if self.least_per_class:
            large &= rows.min(axis=0) >= self.least_per_class
        return large

    def is_thin(self, rows: Sequence[float]) -> bool:
        has_few = min(rows) < _AMPLE_PER_CLASS * _TOLERANCE
        return sum(rows) < (self.wide_rows if has_few and self.doubts_luck else self.ample_rows)

    def are_thin(self, rows: Floats, sizes: Floats | None = None) -> NDArray[np.bool_]:
        """Apply `is_thin` to an array whose first axis is the class, and which has these sums."""
        sizes = rows.sum(axis=0) if sizes is None else sizes
        thin: NDArray[Any] = sizes < self.ample_rows
        if self.doubts_luck:
            rarest = np.minimum(rows[0], rows[1])  # There are only two classes.
            thin |= (sizes < self.wide_rows) & (rarest < _AMPLE_PER_CLASS * _TOLERANCE)
        return thin

    def stands(self, rows: Sequence[float], neighbours: Bins) -> bool:
        """Tell whether a bin may stay apart from these neighbours."""
        if self.is_ample(rows):
            return True
        if not self.is_large(rows):
            return False
        return not self.is_thin(rows) or self._stands_out(rows, neighbours)

    def is_lucky_turn(self, rows: Sequence[float], neighbours: Bins) -> bool:
        """Tell whether a trend that was left to the data turns at a bin that luck could explain."""
        is_doubted = self.doubts_luck and self.trend == "auto" and len(neighbours) == 2
        if not is_doubted or min(rows) >= _AMPLE_AT_A_TURN * _TOLERANCE:
            return False
        is_turn = not follows(event_rates([neighbours[0], rows, neighbours[1]]), "monotonic")
        return is_turn and not self._stands_out(rows, neighbours)

    def is_lucky_extreme(self, rows: Sequence[float], bins: Bins) -> bool:
        """Tell whether luck could explain an outcome whose WOE lies beyond that of all `bins`."""
        if not (self.doubts_luck and bins and any(rows)):
            return False
        if min(rows) >= _AMPLE_PER_CLASS * _TOLERANCE or sum(rows) >= self.wide_rows:
            return False
        own, *others = stats.woe([rows, *bins]).tolist()
        nearest = min(range(len(bins)), key=lambda at: abs(others[at] - own))
        is_extreme = not min(others) <= own <= max(others)
        return is_extreme and not self._stands_out(rows, [bins[nearest]])

    def _stands_out(self, rows: Sequence[float], neighbours: Bins) -> bool:
        return all(stats.likelihood_ratios(rows, each) >= self.beyond_doubt for each in neighbours)

    def unmet_minimum(self, rows: Sequence[float]) -> str:
        """Name the option that a bin which doesn't stand falls short of, as in `min_rows = 30`."""
        for name, least in self.minimums.items():
            if sum(rows) < least * _TOLERANCE:
                return f"{name} = {getattr(self.options, name)}"
        if min(rows) < self.least_per_class:
            return f"min_per_class = {self.options.min_per_class}"
        if sum(rows) < self.ample_rows:
            return f"min_share = {_AMPLE_SHARE}"
        return f"min_per_class = {_AMPLE_PER_CLASS}"

    def breaches(self, weights: Floats) -> Iterator[str]:
        """Describe each constraint that these regular bins don't meet."""
        options, rows = self.options, self.rows(weights)
        if len(rows) > options.max_bins:
            yield f"max_bins = {options.max_bins} is not met: there are {len(rows)} bins"
        if len(rows) < options.min_bins:
            yield f"min_bins = {options.min_bins} is not met: the data supports {len(rows)}"
        small: dict[str, list[int]] = {}
        table = rows.tolist()
        for position, each in enumerate(table):
            if self.is_ample(each):
                continue
            # Few rows of a class are worth no warning in bins that were given by hand.
            beside = neighbours_of(table, position) if sum(each) < self.ample_rows else []
            if not self.stands(each, beside):
                small.setdefault(self.unmet_minimum(each), []).append(position)
        for minimum, positions in small.items():
            yield f"{minimum} is not met by bin {', '.join(map(str, positions))}"
        bins = {at: each for at, each in enumerate(table) if any(each)}
        if not follows(event_rates(list(bins.values())), self.trend):
            rates = ", ".join(f"{rate:.1%}" for rate in event_rates(weights.tolist()))
            yield f"trend = {self.trend!r} is not met: the event rates are {rates}"
        for left, right in pairwise(bins if self.critical else ()):
            if stats.chi_square(bins[left], bins[right]) < self.critical:
                yield f"p_value = {options.p_value} is not met between bins {left} and {right}"


def neighbours_of(bins: Bins, position: int) -> Bins:
    return [bins[at] for at in (position - 1, position + 1) if 0 <= at < len(bins)]
