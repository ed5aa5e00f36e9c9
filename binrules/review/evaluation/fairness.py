"""How a card treats groups of applicants: figures for a fair-lending review, with no verdict."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from binrules.data.columns.arrays import ranked
from binrules.data.counts.breakdown import ScoreCells
from binrules.data.counts.samples import Grouping, Sample
from binrules.errors import DataError, hint
from binrules.measures import metrics, significance
from binrules.measures.metrics import ScoreTable
from binrules.measures.stats import Floats, kish
from binrules.render.grid import AUC, EVENT_RATE, FEATURE, PREDICTED, ROWS, Field, Grid, filled
from binrules.review.approvals import Approvals
from binrules.review.evaluation.measures import Yardstick
from binrules.rules import Card
from binrules.scoring.matching import Matcher

MOST_GROUPS = 50
# Adding fractional points and taking some off again errs by far less than this.
_ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class Treatment:
    """One group's figures. Ratios and differences are against the reference group.

    `score_difference` is in standard deviations of all rows' scores, and `gaps` splits the
    difference in mean score among the features.
    """

    group: str
    rows: int
    approval_rate: float
    impact_ratio: float | None
    ratio_low: float | None
    ratio_high: float | None
    mean_score: float
    score_difference: float
    gaps: dict[str, float]
    auc: float | None = None
    event_rate: float | None = None
    predicted_rate: float | None = None
    jeffreys: float | None = None


@dataclass(frozen=True)
class Omission:
    """The Gini and each group's impact ratio without a feature's points, with as many approved."""

    feature: str
    gini: float
    impact_ratios: dict[str, float | None]


@dataclass(frozen=True)
class Fairness:
    """Each group's treatment at a cut-off, and what leaving each feature out would change."""

    column: str
    reference: str
    cutoff: float
    gini: float
    groups: list[Treatment]
    omissions: list[Omission]


def measure_fairness(
    yardstick: Yardstick,
    rows: Sample,
    grouping: Grouping,
    reference: str | None,
    cutoff: float | None,
    weighed: Callable[[ScoreTable], ScoreTable],
) -> Fairness:
    """Compare the groups in a column. The cut-off is by default where the highest band starts."""
    card, column = yardstick.card, grouping.by
    found = rows.breakdown(card, grouping)
    whole = found.whole
    places = {name: at for at, name in enumerate(found.groups) if found.rows[at]}
    tables = {}
    for name, at in places.items():
        own = whole.groups == at
        table = ScoreTable(whole.scores[own], whole.counts[own], found.squares[own])
        tables[name] = weighed(metrics.merged([table]))
    if not 2 <= len(tables) <= MOST_GROUPS:
        raise DataError(f"{column!r} must have 2 to {MOST_GROUPS} groups, not {len(tables):,}.")
    totals = {name: float(each.weights.sum()) for name, each in tables.items()}
    reference = max(totals, key=totals.__getitem__) if reference is None else str(reference)
    if reference not in tables:
        raise DataError(f"{column!r} has no group {reference!r}. {hint(reference, tables)}")
    pooled = metrics.merged(list(tables.values()))
    if cutoff is None:
        cutoff = _start_of_highest_band(card, pooled) if card.bands else yardstick.cutoff

    comparison = _Comparison(Approvals(card), places)
    rates, means = comparison.rates(whole, cutoff), comparison.mean_scores(whole)
    passed, spread = comparison.passing(whole, cutoff), _spread(pooled)
    points: dict[str, dict[str, float]] = {name: {} for name in tables}
    omissions = []
    for feature, cells in zip(card.features, found.without, strict=True):
        for name, mean in comparison.mean_scores(cells).items():
            points[name][feature.name] = means[name] - mean
        if feature in card.binned_features and len(card.features) > 1:
            omissions.append(comparison.omission(feature.name, cells, passed, reference))

    groups = []
    for name, table in tables.items():
        size = int(found.rows[places[name]])
        gaps = {each: own - points[reference][each] for each, own in points[name].items()}
        interval = _ratio_interval([(rates[each], tables[each]) for each in (name, reference)])
        treatment = Treatment(
            name,
            size,
            rates[name],
            _impact_ratios(rates, reference)[name],
            *((None, None) if name == reference else interval),
            metrics.mean_score(table),
            sum(gaps.values()) / spread if spread else 0,
            gaps,
        )
        if table.counts[:, :2].any():
            known = yardstick.measure_group("data", name, size, table.labelled)
            keys = ("auc", "event_rate", "predicted_rate", "jeffreys")
            treatment = replace(treatment, **{key: getattr(known, key) for key in keys})
        groups.append(treatment)
    return Fairness(column, reference, cutoff, _gini(pooled), groups, omissions)


@dataclass(frozen=True)
class _Comparison:
    """Figures for each group, which `places` gives the position of, from any count of the rows."""

    approvals: Approvals
    places: dict[str, int]

    def mean_scores(self, cells: ScoreCells) -> dict[str, float]:
        return self._means(cells, cells.scores)

    def rates(self, cells: ScoreCells, cutoff: float) -> dict[str, float]:
        """Return each group's approval rate."""
        return self._means(cells, self.approvals.standing(cells.scores, cells.rules) >= cutoff)

    def passing(self, cells: ScoreCells, cutoff: float) -> float:
        """Return the weight of the rows that are approved for their score."""
        return float(cells.weights[np.isnan(cells.rules) & (cells.scores >= cutoff)].sum())

    def omission(self, feature: str, cells: ScoreCells, passed: float, reference: str) -> Omission:
        """Measure a card that lacks a feature, where as near as can be to as many rows pass."""
        scores, places = _tied(cells.scores)
        gini = _gini(ScoreTable(scores, metrics.sum_by(places, cells.counts, len(scores))))
        left = np.bincount(places, cells.weights * np.isnan(cells.rules), len(scores))
        misses = np.abs(left[::-1].cumsum()[::-1] - passed)
        # Rounded, so that the order in which weights were added can't settle a tie.
        nearest = (misses / cells.weights.sum()).round(12).argmin()
        return Omission(
            feature, gini, _impact_ratios(self.rates(cells, scores[nearest]), reference)
        )

    def _means(self, cells: ScoreCells, values: Any) -> dict[str, float]:
        sums, totals = (np.bincount(cells.groups, cells.weights * each) for each in (values, 1))
        return {name: float(sums[at] / totals[at]) for name, at in self.places.items()}


def _tied(scores: Floats) -> tuple[Floats, metrics.Places]:
    """Return the distinct scores and each one's place, where rounding errors part no scores."""
    is_whole = (scores == np.rint(scores)).all() and np.abs(scores).max() < 2**53
    distinct, places = ranked(scores.astype(np.int64) if is_whole else scores)
    is_new = np.diff(distinct, prepend=-np.inf) > _ROUNDING_ERROR
    return distinct[is_new].astype(np.float64), (is_new.cumsum() - 1)[places]


def _gini(table: ScoreTable) -> float:
    return metrics.gini(table.labelled.counts)


def _spread(table: ScoreTable) -> float:
    squares = (table.scores - metrics.mean_score(table)) ** 2
    return math.sqrt(np.average(squares, weights=table.weights))


def _start_of_highest_band(card: Card, table: ScoreTable) -> float:
    assert card.bands is not None
    highest_beneath = Matcher(card.bands.tests).limits[-1]
    return float(table.scores[table.scores > highest_beneath].min(initial=table.scores[-1] + 1))


def _impact_ratios(rates: Mapping[str, float], reference: str) -> dict[str, float | None]:
    base = rates[reference]
    return {name: rate / base if base else None for name, rate in rates.items()}


def _ratio_interval(pair: Sequence[tuple[float, ScoreTable]]) -> tuple[float | None, float | None]:
    """Return Katz's interval for the ratio of two approval rates, on effective rows."""
    (own, _), (base, _) = pair
    if not own or not base:
        return None, None
    variance = sum(
        (1 - rate) / rate / kish(table.weights.sum(), table.squares.sum()) for rate, table in pair
    )
    low, high = significance.Estimate(math.log(own / base), math.sqrt(variance)).interval()
    return math.exp(low), math.exp(high)


def treatment_grid(fairness: Fairness | None) -> Grid:
    """Give a line to each group."""
    if fairness is None:
        return Grid("Fairness", [], [])
    rows = [vars(each) for each in fairness.groups]
    fields = [
        Field("group", "Group"),
        ROWS,
        Field("approval_rate", "Approved", "share"),
        Field("impact_ratio", "Ratio", "ratio"),
        Field("ratio_low", "From", "ratio"),
        Field("ratio_high", "To", "ratio"),
        Field("score_difference", "Score SD", "shift"),
        AUC,
        replace(EVENT_RATE, heading="Rate"),
        replace(PREDICTED, key="predicted_rate", heading="PD"),
        Field("jeffreys", "Jeffreys", "p"),
    ]
    note = (
        f"Against {fairness.reference!r}, approving {fairness.cutoff:g} and higher after any "
        "policy rules. Ratio is the adverse impact ratio, with its 95% interval. These are "
        "figures, and no legal verdict."
    )
    return Grid(f"Fairness by {fairness.column}", filled(fields, rows), rows, notes=[note])


def features_grid(fairness: Fairness | None) -> Grid:
    """Give a line to each feature: its part in each group's gap, and the card without it."""
    if fairness is None:
        return Grid("Fairness by feature", [], [])
    others = [each for each in fairness.groups if each.group != fairness.reference]
    omissions = {each.feature: each for each in fairness.omissions}
    rows = []
    for name in others[0].gaps:
        row: dict[str, object] = {"feature": name}
        row |= {f"gap: {each.group}": each.gaps[name] for each in others}
        if omission := omissions.get(name):
            row["gini_without"] = omission.gini
            row |= {f"ratio_without: {g}": each for g, each in omission.impact_ratios.items()}
        rows.append(row)
    total: dict[str, object] = {"feature": "Whole card", "gini_without": fairness.gini}
    for each in others:
        total[f"gap: {each.group}"] = sum(each.gaps.values())
        total[f"ratio_without: {each.group}"] = each.impact_ratio
    fields = [
        FEATURE,
        *(Field(f"gap: {each.group}", f"Gap: {each.group}", "shift") for each in others),
        Field("gini_without", "Gini without", "ratio"),
        *(Field(f"ratio_without: {e.group}", f"Ratio: {e.group}", "ratio") for e in others),
    ]
    note = (
        f"A gap is the mean points less those of {fairness.reference!r}. Gini and the ratios leave "
        "the feature's points out, with no refit, and approve as many rows."
    )
    return Grid("Fairness by feature", fields, rows, total, [note])
