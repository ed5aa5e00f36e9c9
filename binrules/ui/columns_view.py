"""What the page shows of every column, whether it is in the card or not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from binrules.errors import DataError
from binrules.evidence.binning import Binning, binnings
from binrules.fitting.binning.protected import protected_attribute
from binrules.fitting.scorecard.leaks import sign_of_leak
from binrules.measures import stats
from binrules.measures.stability import Periods
from binrules.review.edit.features import known_formulas
from binrules.review.monitor.limits import WATCH_PSI
from binrules.rules import lower
from binrules.spec.segments import card_of
from binrules.ui.chart import sparkline
from binrules.ui.counted import Counted
from binrules.ui.subject import breaches
from binrules.ui.survey import Look, Survey
from binrules.ui.workbench import Workbench

_MOSTLY_MISSING = 0.5
# A leak's IV would leave no length for the bars of the others.
_LONGEST_IV_BAR = 2


@dataclass(frozen=True)
class Flag:
    """A word about a column, with the sentence behind it."""

    word: str
    detail: str
    is_warning: bool = False


@dataclass
class Column:
    """A row of the list. `contribution` is a feature's share of the points that vary by row."""

    name: str
    is_in_card: bool = False
    kind: str | None = None
    note: str | None = None
    bars: Sequence[dict[str, Any]] = ()
    bins: int | None = None
    iv: float | None = None
    contribution: float | None = None
    psi: float | None = None
    psi_where: str | None = None
    flags: list[Flag] = field(default_factory=list)

    def matches(self, search: str) -> bool:
        texts = (self.name, self.kind or "", *(each.word for each in self.flags))
        return any(search.casefold() in each.casefold() for each in texts)


def _highest_first(figure: float | None) -> float | None:
    return None if figure is None else -figure


_SORTED_BY = {
    "name": lambda each: each.name.casefold(),
    "card": lambda each: (
        not each.is_in_card,
        -(each.contribution or 0),
        not each.bars,
        -(each.iv or 0),
    ),
    "bins": lambda each: _highest_first(each.bins),
    "iv": lambda each: _highest_first(each.iv),
    "contribution": lambda each: _highest_first(each.contribution),
    "psi": lambda each: _highest_first(each.psi),
    "flags": lambda each: (-sum(e.is_warning for e in each.flags), -len(each.flags)),
}
_measured: WeakKeyDictionary[Counted, dict[tuple[str | None, ...], dict[str, Column]]]
_measured = WeakKeyDictionary()


def columns_view(bench: Workbench, survey: Survey, search: str, sort: str) -> dict[str, Any]:
    """List the columns that match the search. A `sort` that starts with a dash is reversed."""
    counted, segment = bench.card, survey.segment
    card = card_of(counted.spec, segment)
    by = next(iter(survey.period_columns(counted)), None)
    every = _features(bench, segment, _columns_of(counted, segment, by))
    dropped = {each.name: each.reason for each in card.evidence.dropped} if card.evidence else {}
    for name in survey.outsiders(counted):
        look = survey.looks.get(name, Look())
        binned = {}
        if look.binned:
            binned = _columns_of(look.binned, segment, by)
            look.binned.release()  # Each batch of columns has a copy of the card's rows.
        column = _copy(binned.get(name, Column(name)))
        column.note = look.reason or dropped.get(name)
        every.append(column)
    formulas = known_formulas(counted.spec)
    for column in (each for each in every if each.name in formulas):
        column.flags.append(Flag("derived", formulas[column.name]))
    key: Any = _SORTED_BY.get(sort.removeprefix("-"), _SORTED_BY["card"])
    found = [each for each in every if each.matches(search)]
    known = sorted((e for e in found if key(e) is not None), key=key, reverse=sort[:1] == "-")
    return {
        "rows": known + [each for each in found if key(each) is None],
        "count": len(every),
        "in_card": len(card.features),
        "pending": len(survey.pending(counted)),
        "most_iv": max((e.iv for e in every if e.iv and e.iv <= _LONGEST_IV_BAR), default=1),
        "most_contribution": max(each.contribution or 0 for each in every) or 1,
    }


def _copy(column: Column) -> Column:
    return replace(column, flags=list(column.flags))


def _features(bench: Workbench, segment: str | None, measured: dict[str, Column]) -> list[Column]:
    card, operations = card_of(bench.card.spec, segment), bench.history.operations
    edited = {each.feature for each in operations if each.segment == segment}
    spreads = {each.name: _spread_of_points(each) for each in binnings(card)}
    columns = []
    for binning in binnings(card):
        feature, column = binning.feature, _copy(measured[binning.name])
        column.is_in_card, column.note = True, feature.description
        if total := sum(spreads.values()):
            column.contribution = spreads[feature.name] / total
        fitted = bench.lineage.as_fitted(operations, feature.name, segment)
        if unmet := breaches(card, binning, fitted):
            column.flags.append(Flag("limit unmet", "; ".join(unmet), is_warning=True))
        if total and not spreads[feature.name]:
            column.flags.append(Flag("no points", "Every row gets the same.", is_warning=True))
        if any(each.pin is not None for each in feature.cells()):
            column.flags.append(Flag("pinned", "Every refit keeps some of its points."))
        if feature.name in edited:
            column.flags.append(Flag("edited", "It has unsaved changes."))
        columns.append(column)
    return columns


def _spread_of_points(binning: Binning) -> float:
    """Return the mean distance of a row's points from their mean."""
    points = np.array([each.points or 0 for each in binning.rules.outcomes], np.float64)
    assert binning.counts is not None
    rows = binning.counts.sum(axis=1)
    return float(np.average(abs(points - np.average(points, weights=rows)), weights=rows).round(9))


def _columns_of(counted: Counted, segment: str | None, by: str | None) -> dict[str, Column]:
    """Measure each feature of a spec once, with its stability on the holdout and `by` period."""
    known = _measured.setdefault(counted, {})
    if (segment, by) not in known:
        card = card_of(counted.spec, segment)
        columns = [_column(each) for each in binnings(card)]
        for against in dict.fromkeys([None, by]):
            try:
                found = counted.compare(lower(card), segment, against)
            except DataError:  # Its chart says why, if those periods are chosen there.
                continue
            tables = found.tables if found and found.periods.names else ()
            for column, binning, table in zip(columns, binnings(card), tables, strict=False):
                assert found is not None
                _add_stability(column, binning, table, found.periods)
        for column in (each for each in columns if (each.psi or 0) >= WATCH_PSI):
            detail = f"PSI {column.psi:.3f} in {column.psi_where}"
            column.flags.append(Flag("shifted", detail, is_warning=True))
        known[segment, by] = {each.name: each for each in columns}
    return known[segment, by]


def _column(binning: Binning) -> Column:
    feature = binning.feature
    kind = "pair" if feature.is_pair else feature.kind
    column = Column(feature.name, kind=kind, bars=sparkline(binning), bins=len(feature.bins))
    column.iv, column.flags = binning.iv, list(_flags(binning))
    return column


def _flags(binning: Binning) -> Iterator[Flag]:
    feature, training = binning.feature, binning.training
    if sign := sign_of_leak(binning.effective_rows, training.variance if training else None):
        yield Flag("possible leak", f"It {sign}.", is_warning=True)
    if attribute := protected_attribute(feature.name):
        yield Flag("protected", f"Its name suggests {attribute}.", is_warning=True)
    evidence = feature.evidence
    if evidence and (share := evidence.missing_share or 0) >= _MOSTLY_MISSING:
        yield Flag("mostly missing", f"{share:.1%} of the rows have no value.")
    if evidence and (share := evidence.other_share or 0) >= _MOSTLY_MISSING:
        yield Flag("mostly rare", f"{share:.1%} of the rows are in categories that aren't listed.")
    if feature.special:
        codes = ", ".join(str(code) for group in feature.special for code in group.values)
        yield Flag("special codes", codes)


def _add_stability(column: Column, binning: Binning, table: stats.Floats, periods: Periods) -> None:
    """Note the period whose rows are spread least like the training rows, and a fading effect."""
    assert binning.known_counts is not None
    for name, own in zip(periods.names, table, strict=True):
        psi = float(stats.psi_parts(binning.known_counts.sum(axis=1), own.sum(axis=1)).sum())
        if column.psi is None or psi > column.psi:
            column.psi, column.psi_where = psi, name
    if len(table) > 1 and (effect := binning.unstable_over(periods, table)):
        column.flags.append(Flag("unstable", f"{effect[:1].upper()}{effect[1:]}.", is_warning=True))
