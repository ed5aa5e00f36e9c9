"""What one group of rows says about each feature and the score. Count tables are the only input."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from binrules.evidence.binning import Binning, event_rates
from binrules.measures import metrics, stats
from binrules.measures.metrics import ScoreTable
from binrules.measures.significance import LEVEL
from binrules.measures.stats import Floats
from binrules.render.grid import SHARE, ratio
from binrules.review.monitor.limits import WATCH_PSI, Limits, exceeds
from binrules.rules import MISSING_ID, OTHER_ID
from binrules.spec.fields import plain_number

SCORE = "(score)"
# From this many rows on, a limit that the user chose is kept to the letter, with no test.
FEW_ROWS = 1_000
# The chance of a false alarm in a whole run, for each of drift, ranking and calibration.
FALSE_ALARMS = 0.004

_MOST_BINS_NAMED = 5
_PART_EXPLAINED = 0.9

percent = SHARE.show


@dataclass(frozen=True)
class Chance:
    """What a test of drift rests on: the effective rows of each side, and its level.

    `training_rows` is infinite where the spec knows only their plain number.
    """

    training_rows: float
    group_rows: Sequence[float]
    levels: Sequence[float]


@dataclass(frozen=True)
class Spread:
    """A spread says how rows fall into bins now, against how they did in training.

    `before` is bins × classes. `now` has the same columns, and a last for unlabelled rows.

    Without labels `now` has only that last column. `shares` is bins × (before, now), and `sizes`
    holds the effective rows on those two sides. A p-value above `level` is put down to chance.
    """

    labels: Sequence[str]
    before: Floats
    now: Floats
    sizes: tuple[float, float]
    shares: Floats
    psi_parts: Floats
    psi: float
    level: float

    def is_chance(self, shares: Floats) -> bool:
        """Say whether chance could give these shares, which are bins × (before, now)."""
        before, now = (shares[shares.any(axis=1)] * self.sizes).T
        statistic = max(float(stats.cautious_chi_squares(before, now)), 0)
        return bool(stats.p_values(statistic, len(now) - 1) > self.level)

    def moved(self) -> list[int]:
        """List the bins that explain most of the PSI, the greatest first."""
        order = np.argsort(-self.psi_parts, kind="stable")
        needed = np.searchsorted(self.psi_parts[order].cumsum(), _PART_EXPLAINED * self.psi) + 1
        return order[: min(int(needed), _MOST_BINS_NAMED)].tolist()  # type: ignore[no-any-return]

    def describe(self, bins: Sequence[int]) -> str:
        return "; ".join(
            f"{self.labels[at]}: {percent(self.shares[at, 0])} to {percent(self.shares[at, 1])}"
            for at in bins
        )

    def rows(self) -> list[dict[str, Any]]:
        columns: dict[str, Iterable[Any]] = {
            "bin": self.labels,
            "rows": map(plain_number, self.now.sum(axis=1).tolist()),
            "training_share": self.shares[:, 0].tolist(),
            "share": self.shares[:, 1].tolist(),
            "psi": self.psi_parts.tolist(),
        }
        if self.now.shape[1] > 1:
            columns["training_rate"] = [ratio(row[1], sum(row)) for row in self.before.tolist()]
            columns["bads"] = map(plain_number, self.now[:, 1].tolist())
            columns["event_rate"] = [ratio(row[1], row[0] + row[1]) for row in self.now.tolist()]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def spreads(
    labels: Sequence[str],
    before: Floats,
    row_weight: float,
    now: Floats,
    row_weights: Floats,
    chance: Chance,
) -> list[Spread]:
    """Give a spread for each group of `now`, which is groups × bins × classes.

    A row weighs the mean of its sample: `row_weight` before, and one of `row_weights` now.
    """
    rows_before, rows_now = before.sum(axis=1) / row_weight, now.sum(axis=2) / row_weights[:, None]
    sides = np.empty((len(labels), 2, len(now)))
    sides[:, 0], sides[:, 1] = rows_before[:, None], rows_now.T
    shares = stats.class_shares(sides)
    parts = stats.psi_parts(sides[:, 0], sides[:, 1]).T.copy()
    size, psi = min(rows_before.sum(), chance.training_rows), parts.sum(axis=1).tolist()
    return [
        Spread(labels, before, now[at], (size, rows), shares[..., at], parts[at], psi[at], level)
        for at, (rows, level) in enumerate(zip(chance.group_rows, chance.levels, strict=True))
    ]


@dataclass(frozen=True)
class Alert:
    """An alert says that a figure passed its limit. `bins` names the bins that moved."""

    feature: str
    measure: str
    value: float
    limit: float | None
    bins: Sequence[str]
    message: str


@dataclass
class Finding:
    """A finding holds the figures of one feature, or of the score, and the limits they break."""

    name: str
    spread: Spread | None
    limits: Limits
    figures: dict[str, Any] = field(default_factory=dict)
    alerts: list[Alert] = field(default_factory=list)
    reversals: list[dict[str, Any]] = field(default_factory=list)
    bin_shifts: Sequence[float] = ()
    could_be_chance: bool = False
    is_loss: bool = False

    @property
    def status(self) -> str:
        if not self.figures:
            return "skipped"
        if self.alerts:
            return "alert"
        if self.could_be_chance:
            return "few rows"
        return "watch" if exceeds(self.figures.get("psi"), WATCH_PSI) else "ok"

    @property
    def row(self) -> dict[str, Any]:
        return {**self.figures, "status": self.status}

    def passes(self, measure: str, value: float) -> bool:
        return exceeds(value, getattr(self.limits, f"max_{measure}"))

    def alert(
        self,
        measure: str,
        value: float,
        what: str,
        bins: Sequence[str] = (),
        detail: str = "",
        shares: Floats | None = None,
        is_chance: bool = False,
    ) -> None:
        """Record that a value `passes` its limit, unless it or these `shares` could be chance."""
        if self.spread and shares is not None:
            is_few = round(self.spread.sizes[1]) < FEW_ROWS
            is_tested = is_few or self.limits.is_default(f"max_{measure}")
            is_chance = is_tested and self.spread.is_chance(shares)
        if is_chance:
            self.could_be_chance = True
            return
        limit = getattr(self.limits, f"max_{measure}")
        message = f"{what} (limit {limit:g})" + (f". {detail}" if detail else "")
        self.alerts.append(Alert(self.name, measure, value, limit, bins, message))

    def measure_psi(self, spread: Spread) -> None:
        psi = self.figures["psi"] = spread.psi
        if self.passes("psi", psi):
            moved = spread.moved()
            labels = [spread.labels[at] for at in moved]
            self.alert("psi", psi, f"PSI {psi:.3f}", labels, spread.describe(moved), spread.shares)


def examine_feature(
    binning: Binning,
    now: Floats,
    row_weights: Floats,
    missing: Floats,
    unseen: Floats,
    limits: Limits,
    chance: Chance,
) -> list[Finding]:
    """Give a finding on the feature for each group of `now`, which is as for `spreads`.

    `missing` and `unseen` are each group's weight of such rows, whichever bin takes them.
    """
    assert binning.counts is not None
    labels = [outcome.label for outcome in binning.rules.outcomes]
    groups = spreads(labels, binning.counts, binning.row_weight, now, row_weights, chance)
    findings = [Finding(binning.name, spread, limits) for spread in groups]
    for finding, spread in zip(findings, groups, strict=True):
        finding.measure_psi(spread)
    totals, evidence = now.reshape(len(now), -1).sum(axis=1), binning.feature.evidence
    ids = [each.id for each in binning.rules.outcomes]
    in_training = dict(zip(ids, groups[0].shares[:, 0].tolist(), strict=True))
    before = in_training.get(MISSING_ID, evidence.missing_share if evidence else None)
    _measure_share(findings, "missing", before, missing / totals)
    if binning.feature.kind == "categorical":
        before = in_training.get(OTHER_ID, evidence.other_share if evidence else None)
        _measure_share(findings, "unseen", before, unseen / totals)
    if binning.rules.outcomes[0].points is not None:
        _measure_points(findings, binning, groups)
    labelled = now[..., :-1]
    if labelled.size and (has_both := labelled.sum(axis=1).all(axis=1)).any():
        outcomes = labelled[has_both].transpose(1, 2, 0).copy()
        _measure_outcomes(
            list(compress(findings, has_both)), binning, outcomes, row_weights[has_both]
        )
    return findings


def _measure_share(
    findings: list[Finding], kind: str, before: float | None, shares: Floats
) -> None:
    for finding, now in zip(findings, np.minimum(shares, 1).tolist(), strict=True):
        finding.figures |= {kind: now, f"training_{kind}": before}
        if before is not None and finding.passes(f"{kind}_rise", now - before):
            what = f"{kind.capitalize()} values rose from {percent(before)} to {percent(now)}"
            table = np.array([[before, now], [1 - before, 1 - now]])
            bins = ["missing" if kind == "missing" else "other"]
            finding.alert(f"{kind}_rise", now - before, what, bins, shares=table)


def _measure_points(findings: list[Finding], binning: Binning, groups: list[Spread]) -> None:
    """Measure what each bin's change of share adds to the mean score."""
    points = np.array([outcome.points for outcome in binning.rules.outcomes], np.float64)
    shares = np.array([spread.shares for spread in groups])
    parts = (shares[..., 1] - shares[..., 0]) * points + 0.0
    shifts = parts.sum(axis=1).tolist()
    for finding, spread, by_bin, shift in zip(findings, groups, parts, shifts, strict=True):
        finding.bin_shifts, finding.figures["points_shift"] = by_bin.tolist(), shift
        if finding.passes("points_shift", abs(shift)):
            most = int((by_bin * shift).argmax())
            what, labels = f"Mean points moved by {shift:+.2f}", [spread.labels[most]]
            finding.alert("points_shift", abs(shift), what, labels, spread.describe([most]))


def _measure_outcomes(
    findings: list[Finding], binning: Binning, outcomes: Floats, row_weights: Floats
) -> None:
    """Measure IV, KS and reversals. `outcomes` is bins × (goods, bads) × findings."""
    ivs = stats.iv_parts(outcomes, row_weights).T.copy().sum(axis=1).tolist()
    gaps = stats.ks_parts(outcomes).max(axis=0).tolist()
    _list_reversals(findings, binning, outcomes, row_weights)
    for finding, iv, ks in zip(findings, ivs, gaps, strict=True):
        pairs = [(row["left"], row["right"]) for row in finding.reversals if row["p_value"] < LEVEL]
        count = len(pairs)
        finding.figures |= {"iv": iv, "ks": ks, "training_iv": binning.iv, "reversals": count}
        if finding.passes("reversals", count):
            bins = list(dict.fromkeys(label for pair in pairs for label in pair))
            detail = "; ".join(f"{left} and {right}" for left, right in pairs)
            finding.alert("reversals", count, f"Trend reversals: {count}", bins, detail)


def _list_reversals(
    findings: list[Finding], binning: Binning, outcomes: Floats, row_weights: Floats
) -> None:
    """List the neighbours whose event rates are now in the opposite order to training's."""
    assert binning.counts is not None
    before, now = event_rates(binning.counts).tolist(), event_rates(outcomes)
    dispersion = (binning.training and binning.training.dispersion) or 1
    p_values = stats.neighbour_p_values(outcomes, row_weights * dispersion)
    flipped = np.diff(before)[:, None] * np.diff(now, axis=0) < 0
    for pair, group in np.argwhere(flipped[binning.neighbours]).tolist():
        at = binning.neighbours[pair]
        findings[group].reversals.append(
            {
                "left": binning.rules.outcomes[at].label,
                "right": binning.rules.outcomes[at + 1].label,
                "left_training_rate": before[at],
                "right_training_rate": before[at + 1],
                "left_rate": now.item(at, group),
                "right_rate": now.item(at + 1, group),
                "p_value": p_values.item(at, group),
            }
        )


def examine_score(scores: ScoreTable, spread: Spread | None, limits: Limits) -> Finding:
    """Give the finding on where the scores lie, whatever the outcomes."""
    finding = Finding(SCORE, spread, limits, {"mean_score": metrics.mean_score(scores)})
    if spread:
        finding.measure_psi(spread)
    return finding
