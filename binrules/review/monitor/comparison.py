"""Each group of counted rows against the counts in the spec."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from binrules.data.counts.samples import Grouping, Sample
from binrules.data.counts.tally import Tally
from binrules.data.coverage import Coverage
from binrules.data.open import OpenData
from binrules.evidence.binning import Binning, known_binnings
from binrules.evidence.development import Development, stored_table
from binrules.evidence.fitted_rows import fitted_split, role_of
from binrules.evidence.performance import as_evidence
from binrules.evidence.score_ranges import measured_samples, score_deciles
from binrules.measures import metrics
from binrules.measures.metrics import ScoreTable
from binrules.measures.stats import Floats, kish
from binrules.review.monitor.findings import (
    FALSE_ALARMS,
    Chance,
    Finding,
    Spread,
    examine_feature,
    examine_score,
    spreads,
)
from binrules.review.monitor.limits import Limits
from binrules.review.monitor.outcomes import Outcomes, measure_calibration, measure_ranking
from binrules.review.tables.performance import range_labels
from binrules.rules import lower
from binrules.scoring import probability
from binrules.spec import Spec
from binrules.spec.evidence import Performance
from binrules.spec.segments import segment_card, segment_cards

ALL = "(all)"
MIX = "(segments)"
_OWN_NAMES = (ALL, "(training)", "(holdout)")


@dataclass(frozen=True)
class Group:
    """A group holds the findings on the rows of one period or segment, or on all rows.

    `counts` is the weight of goods, bads and unlabelled rows or, without labels, of all.
    """

    name: str
    rows: int
    counts: Floats
    score: Finding | None
    features: Sequence[Finding]

    @property
    def is_loss(self) -> bool:
        return self.features[0].is_loss

    @property
    def findings(self) -> list[Finding]:
        return [*([self.score] if self.score else []), *self.features]


@dataclass(frozen=True, repr=False)
class Comparison:
    """A comparison holds new rows against the training data. `groups` starts with all rows.

    With segments, its one feature is the mix of those, and `segments` compares each that has rows.
    """

    spec: Spec
    groups: Sequence[Group]
    limits: Limits
    by: str | None
    target: str | None
    weight: str | None
    segments: "Mapping[str, Comparison]" = field(default_factory=dict)
    population: Coverage | None = None

    @property
    def parts(self) -> "dict[str, Comparison]":
        """The comparison of all rows, and then that of each segment."""
        own = {repr(name) if name == ALL else name: each for name, each in self.segments.items()}
        return {ALL: self, **own}


@dataclass(frozen=True)
class Scope:
    """A scope is what one comparison covers: all of the data, or a segment's rows and its card."""

    data: OpenData
    segment: str | None = None

    @property
    def spec(self) -> Spec:
        whole = self.data.spec
        return whole if self.segment is None else segment_card(whole, self.segment)

    @cached_property
    def rows(self) -> Sample:
        return self.part_of(self.data.every_row())

    def part_of(self, rows: Sample) -> Sample:
        card = lower(self.data.spec)
        if card.segment is None or self.segment is None:
            return rows
        return rows.where(card.segment, card.segments.index(self.segment), card)

    def levels(self, groups: int) -> list[float]:
        """Share out the chance of a false alarm, evenly among the whole card and its segments.

        Of that, half goes to all rows and half among any groups.
        """
        own = FALSE_ALARMS / (1 + len(self.data.spec.segments))
        return [own / 2, *[own / 2 / groups] * groups] if groups else [own]


def compare(scope: Scope, grouping: Grouping | None, limits: Limits) -> list[Group]:
    """Compare all rows together, and then each group that has any, with the training data."""
    spec, by = scope.spec, grouping.by if grouping else None
    found = scope.rows.tallies(lower(spec), grouping)
    places = [at for at in range(len(found.groups)) if found.rows[at]]
    groups = [found.groups[at] for at in places]
    names = [ALL, *(repr(name) if name in _OWN_NAMES else name for name in groups)]
    rows = [int(each) for each in (found.rows.sum(), *found.rows[places])]
    first = found.bins[0].by_outcome
    counts = np.array([first.sum(axis=(0, 1)), *first[places].sum(axis=1)])
    row_weights = counts.sum(axis=1) / rows
    tables = []
    if found.scores:
        tables = [metrics.merged(found.scores), *(found.scores[at] for at in places)]
        tables = [as_evidence(spec, each) for each in tables]
    levels = scope.levels(len(groups))
    chance = _chance(spec, tables, rows, levels)

    def totals(weights: Floats) -> Floats:
        return np.append(weights.sum(), weights[places].sum(axis=1))

    def in_each_group(by_outcome: Floats) -> Floats:
        return np.concatenate([by_outcome.sum(axis=0, keepdims=True), by_outcome[places]])

    def feature_findings(binning: Binning, tally: Tally) -> list[Finding]:
        now = in_each_group(tally.by_outcome)
        missing, unseen = totals(tally.missing), totals(tally.unlisted)
        findings = examine_feature(binning, now, row_weights, missing, unseen, limits, chance)
        # Such a feature has one value in each group, which is no drift.
        if any(value.name == by for value in binning.rules.values):
            findings[1:] = [Finding(each.name, each.spread, limits) for each in findings[1:]]
        return findings

    if spec.segments:  # The card's first feature then stands for the segment.
        features = [_mix_findings(spec, in_each_group(first), row_weights, limits, chance)]
    else:
        features = list(map(feature_findings, known_binnings(spec), found.bins))
    scores: Sequence[Finding | None] = [None] * len(names)
    if tables:
        scores = findings = list(_score_findings(spec, tables, row_weights, limits, chance))
        if scope.data.optional_target is not None:
            outcomes = _outcomes(scope, grouping, groups, tables)
            _examine_outcomes(spec, findings, outcomes, by, levels)
    compared = list(map(Group, names, rows, counts, scores, zip(*features, strict=True)))
    for finding in (finding for group in compared for finding in group.findings):
        finding.is_loss = spec.is_loss
    return compared


def _mix_findings(
    spec: Spec, now: Floats, row_weights: Floats, limits: Limits, chance: Chance
) -> list[Finding]:
    """Give a finding on the segments' shares for each group of `now`."""
    cards = segment_cards(spec)
    firsts = [known_binnings(card)[0] for card in cards.values()]
    before = np.array([np.sum(each.counts, axis=0) for each in firsts if each.counts is not None])
    row_weight = spec.training.as_known.row_weight if spec.training else 1.0
    findings = []
    for spread in spreads(list(cards), before, row_weight, now, row_weights, chance):
        findings.append(Finding(MIX, spread, limits))
        findings[-1].measure_psi(spread)
    return findings


def _chance(
    spec: Spec, tables: Sequence[ScoreTable], rows: Sequence[int], levels: Sequence[float]
) -> Chance:
    """Settle the tests of drift, of which a feature has up to three and the score has one."""
    training = training_performance(spec)
    tests = 3 * len(spec.features) + bool(spec.segments) + 1
    return Chance(
        _effective_rows(stored_table(training)) if training else math.inf,
        [*map(_effective_rows, tables)] or rows,
        [level / tests for level in levels],
    )


def _effective_rows(table: ScoreTable) -> float:
    return float(kish(table.counts.sum(), table.squares.sum()))


def training_performance(spec: Spec) -> Performance | None:
    """Give the training data's performance, if it has the score's distribution."""
    return next((e for e in measured_samples(spec) if e.sample == "training" and e.scores), None)


def _score_findings(
    spec: Spec, tables: Sequence[ScoreTable], row_weights: Floats, limits: Limits, chance: Chance
) -> Iterator[Finding]:
    card = lower(spec)
    over_deciles: Sequence[Spread | None] = [None] * len(tables)
    if training := training_performance(spec):
        over_deciles = _score_spreads(training, tables, row_weights, chance)
    for table, spread in zip(tables, over_deciles, strict=True):
        finding = examine_score(table, spread, limits)
        if card.probability:
            # Over the rows that have a label, if any do, to stand beside their event rate.
            labelled = table.counts[:, :-1].sum(axis=1)
            weights = labelled if labelled.any() else table.weights
            chances = probability(card, table.scores)
            finding.figures["predicted_rate"] = float(np.average(chances, weights=weights))
        yield finding


def _examine_outcomes(
    spec: Spec,
    findings: Sequence[Finding],
    outcomes: Sequence[Outcomes],
    by: str | None,
    levels: Sequence[float],
) -> None:
    card, development = lower(spec), Development.of(spec)
    # Within one value of a feature, the card has that much less to rank by.
    is_by_a_feature = any(value.name == by for value in card.values)
    for at, (finding, each, level) in enumerate(zip(findings, outcomes, levels, strict=True)):
        measure_ranking(finding, each, card, development, None if at and is_by_a_feature else level)
        if card.probability:
            measure_calibration(finding, each, card, development, level)


def _outcomes(
    scope: Scope, grouping: Grouping | None, groups: Sequence[str], tables: Sequence[ScoreTable]
) -> list[Outcomes]:
    """Choose the goods and bads of all rows and of each group: in the fit's data, the holdout's."""
    spec, data, rows = scope.spec, scope.data, scope.data.every_row()
    split = fitted_split(data.spec, data, int(rows.class_rows[:2].sum()))
    if split is None:
        role = role_of(spec, scope.rows, tables[0].labelled)
        return [Outcomes(table.labelled, role) for table in tables]
    holdout = scope.part_of(split.holdout)
    if not holdout.size:
        return [Outcomes(table.labelled, "training") for table in tables]
    held = holdout.tallies(lower(spec), grouping, bins=False)
    held_tables = [as_evidence(spec, each) for each in held.scores]
    by_group = dict(zip(held.groups, held_tables, strict=False))
    return [
        Outcomes(metrics.merged(held_tables), "holdout"),
        *(
            Outcomes(by_group[name], "holdout")
            if name in by_group
            else Outcomes(table.labelled, "training")
            for name, table in zip(groups, tables[1:], strict=True)
        ),
    ]


def _score_spreads(
    training: Performance, tables: Sequence[ScoreTable], row_weights: Floats, chance: Chance
) -> list[Spread]:
    before = score_deciles(training)
    now = np.zeros((len(tables), len(before.scores), tables[0].counts.shape[1]))
    for counts, table in zip(now, tables, strict=True):
        np.add.at(counts, np.searchsorted(before.scores, table.scores), table.counts)
    labels = range_labels(before.scores.tolist())
    row_weight = before.counts.sum() / training.rows
    return spreads(labels, before.counts, row_weight, now, row_weights, chance)
