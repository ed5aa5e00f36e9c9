"""Rows and outcomes by period, the periods that look immature, and each column's stability."""

import datetime
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from binrules.data.columns.dates import period_label
from binrules.data.counts.samples import NO_GROUP, Grouping, Sample
from binrules.measures import stats
from binrules.measures.stats import Floats
from binrules.render.grid import ratio
from binrules.rules import Card, lower
from binrules.spec import FORMAT, from_dict

# A period looks immature if it has less than this part of the usual labelled share, or of the bads
# that the usual event rate would give it. Both must be short by more than chance.
_LABELLED_PART = 0.9
_BADS_PART = 0.6
_STANDARD_ERRORS = 2
# This is how often a stable column may differ in some period by chance.
_CHANCE = 0.001


@dataclass(frozen=True)
class Period:
    """The rows of one period. Without a target, there are no `goods` and `bads`.

    A row with a loss counts that share as bad, and the rest as good.
    """

    name: str
    rows: int
    goods: float | None = None
    bads: float | None = None

    @property
    def labelled(self) -> int:
        return round((self.goods or 0) + (self.bads or 0))

    @property
    def labelled_share(self) -> float | None:
        return None if self.bads is None else ratio(self.labelled, self.rows)

    @property
    def event_rate(self) -> float | None:
        return ratio(self.bads or 0, self.labelled)


@dataclass(frozen=True)
class Stability:
    """A column's PSI in each period, against all before it.

    The `worst` has the highest PSI that is beyond chance, or else comes nearest to having one.
    """

    psi: dict[str, float]
    worst: str
    is_beyond_chance: bool


@cache
def _one_bin() -> Card:
    """Return a card that puts every row in one bin, whose tallies are those of the classes."""
    feature = {"name": "(any row)", "kind": "numeric", "bins": [{}], "missing": {}}
    derived = {"name": feature["name"], "formula": "0"}
    return lower(
        from_dict({"format": FORMAT, "name": "rows", "derived": [derived], "features": [feature]})
    )


def _classes_by_period(rows: Sample, grouping: Grouping) -> dict[str, Floats]:
    found = rows.tallies(_one_bin(), grouping)
    return dict(zip(found.groups, found.bins[0].by_leaf.sum(axis=1), strict=True))


def missing_days(rows: Sample, column: str) -> Floats:
    """Count the rows of each class that have no date in this column."""
    by_year = _classes_by_period(rows, Grouping(column, "year"))
    return by_year.get(NO_GROUP, np.zeros(len(rows.classes)))


def count_periods(
    rows: Sample, card: Card | None, grouping: Grouping
) -> tuple[list[Period], dict[str, Stability]]:
    """Count the rows by period, and measure the stability of each feature of the card."""
    found = rows.tallies(card or _one_bin(), grouping)
    by_class = found.bins[0].by_leaf.sum(axis=1).tolist()
    periods = [
        Period(name, round(sum(counts)), *stats.tidy_counts(counts[:-1]))
        for name, counts in zip(found.groups, by_class, strict=True)
        if any(counts)
    ]
    dated = [at for at, name in enumerate(found.groups) if name != NO_GROUP and found.rows[at]]
    names = [found.groups[at] for at in dated]
    return periods, {
        each.feature.name: _stability(names, each.by_outcome.sum(axis=2)[dated])
        for each in (found.bins if card and len(dated) > 1 else ())
    }


def _stability(periods: Sequence[str], rows: Floats) -> Stability:
    """Compare each period's `rows`, which are by period and bin, with those of all before it."""
    rows = rows[:, rows.any(axis=0)]
    periods, before, now = periods[1:], rows.cumsum(axis=0)[:-1], rows[1:]
    psi = stats.psi_parts(before.T, now.T).sum(axis=0)
    statistics = stats.cautious_chi_squares(before, now)
    needed = stats.critical_chi_square(_CHANCE / len(periods), max(rows.shape[1] - 1, 1))
    is_real = statistics > needed
    worst = np.where(is_real, psi, 0).argmax() if is_real.any() else statistics.argmax()
    by_period = dict(zip(periods, psi.round(stats.DECIMALS).tolist(), strict=True))
    return Stability(by_period, periods[int(worst)], bool(is_real.any()))


def first_immature(periods: Sequence[Period]) -> str | None:
    """Name the period from which on fewer rows have an outcome, or far fewer are bad.

    What is usual is taken from the earlier half of the periods.
    """
    dated = [each for each in periods if each.name != NO_GROUP]
    early = dated[: len(dated) // 2]
    if not (labelled := sum(each.labelled for each in early)):
        return None
    usual_share = labelled / sum(each.rows for each in early)
    usual_rate = sum(each.bads or 0 for each in early) / labelled

    def shortfalls(run: Sequence[Period], errors: float) -> tuple[bool, bool]:
        rows, known = sum(each.rows for each in run), sum(each.labelled for each in run)
        bads = sum(each.bads or 0 for each in run)
        return (
            _is_short(known, rows, usual_share, _LABELLED_PART, errors),
            _is_short(bads, known, usual_rate, _BADS_PART, errors),
        )

    start = len(dated)
    while start > 1 and any(shortfalls([dated[start - 1]], 0)):
        start -= 1
    return dated[start].name if any(shortfalls(dated[start:], _STANDARD_ERRORS)) else None


def _is_short(found: float, rows: int, usual: float, part: float, errors: float) -> bool:
    return bool(found < part * usual * rows - errors * (rows * usual * (1 - usual)) ** 0.5)


def first_day(name: str, period: str) -> datetime.date:
    """Return the day on which the period of this name starts. Names sort in time order."""
    day = datetime.date.fromordinal
    days = range(datetime.date(1000, 1, 1).toordinal(), datetime.date.max.toordinal())
    return day(days.start + bisect_left(days, name, key=lambda at: period_label(day(at), period)))
