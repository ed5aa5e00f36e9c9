"""The parts of the model's documentation that judge the card: verdicts, tests and correlations."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from binrules.data.counts.samples import Sample
from binrules.data.coverage import coverage_grid
from binrules.data.open import OpenData, recorded_seed
from binrules.errors import plural
from binrules.evidence.development import Development, holdout_gap, ranking_name
from binrules.evidence.gates import evidence_problems
from binrules.render.grid import FEATURE, Field, Grid
from binrules.render.page import Section
from binrules.review.evaluation import Evaluation, evaluate, findings, tables
from binrules.review.evaluation.fairness import features_grid, treatment_grid
from binrules.review.evaluation.policy import catches_grid
from binrules.review.monitor import Drift
from binrules.review.monitor.tables import verdict
from binrules.review.strategy import Strategy, cutoff
from binrules.rules import lower
from binrules.significance import LEVEL
from binrules.spec import Spec

_MOST_PAIRS = 15


@dataclass(frozen=True)
class Validation:
    """What labelled rows say of a card."""

    evaluation: Evaluation
    strategy: Strategy
    correlations: Grid

    def sections(self) -> list[Section]:
        found = self.evaluation
        measured = [coverage_grid(found.population), tables.performance(found.samples)]
        tested = [tables.tests(found), tables.grades(found), tables.groups(found)]
        return [
            Section(
                "Validation",
                blocks=[*measured, *tested, catches_grid(found.policy)],
            ),
            Section(
                "Fairness", blocks=[treatment_grid(found.fairness), features_grid(found.fairness)]
            ),
            self.strategy.section(),
        ]


def validate(data: OpenData, evaluating: dict[str, Any], goal: dict[str, Any]) -> Validation | None:
    """Evaluate the card and its cut-offs, if it has points and the rows have goods and bads."""
    spec, counts = data.spec, data.every_row().class_rows
    if spec.is_loss or not lower(spec).has_points or len(counts) < 3 or not counts[:2].all():
        return None
    strategy = cutoff(spec, data, **goal)
    return Validation(
        evaluate(spec, data, **evaluating), strategy, _correlations(spec, data.labelled())
    )


def _correlations(spec: Spec, rows: Sample) -> Grid:
    """List the pairs of features whose points are most correlated."""
    card = lower(spec)
    features = card.binned_features
    found = rows.outcome_rows(features, recorded_seed(spec))
    points = np.array(
        [
            np.array([outcome.points for outcome in feature.outcomes], np.float32)[positions]
            for feature, positions in zip(features, found.positions, strict=True)
        ]
    )
    covariances = np.atleast_2d(np.cov(points, aweights=found.labels.weights, ddof=0))
    spreads = np.sqrt(covariances.diagonal())
    pairs = [
        (float(covariances[one, other] / spreads[one] / spreads[other]), one, other)
        for one, other in combinations(np.flatnonzero(spreads > 1e-9).tolist(), 2)
    ]
    listed = [
        {"first": features[one].name, "second": features[other].name, "correlation": each}
        for each, one, other in sorted(pairs, key=lambda pair: -abs(pair[0]))[:_MOST_PAIRS]
    ]
    fields = [Field("first", FEATURE.heading), Field("second", "With")]
    note = f"The correlations of the features' points in the data, the {len(listed)} strongest."
    fields.append(Field("correlation", "Correlation", "ratio"))
    return Grid("Correlations", fields, listed, notes=[note] if listed else [])


def verdicts(spec: Spec, validation: Validation | None, drift: Drift | None) -> Grid:
    """Answer a validator's first questions, each in a line."""
    rows = [
        {"item": item, "value": answer, "status": "alert" if is_adverse else None}
        for item, answer, is_adverse in _verdicts(spec, validation, drift)
    ]
    return Grid("Verdicts", [Field("item", ""), Field("value", "")], rows)


def _verdicts(
    spec: Spec, validation: Validation | None, drift: Drift | None
) -> Iterator[tuple[str, str, bool]]:
    if development := Development.of(spec):
        sample, gini = development.sample.sample, development.gini
        low, high = gini.interval(-1, 1)
        ranking = f"{ranking_name(spec)} {gini.value:z.3f} ({low:z.3f} to {high:z.3f})"
        if sample == "training":
            yield "Ranking", f"{ranking} in training. With no holdout, it is optimistic.", True
        else:
            yield "Ranking, holdout", ranking, low <= 0
            gap = holdout_gap(spec)
            yield "Overfitting", gap or "The holdout is within chance of training", bool(gap)
        if not spec.is_loss and (rate := development.event_rates.get("holdout")):
            item = "Before calibrating, holdout" if spec.calibration else "Calibration, holdout"
            yield item, findings.rate_finding(rate), rate.jeffreys < LEVEL
    if validation:
        found = validation.evaluation
        for test in (each for each in found.tests if each.passed is not None):
            yield f"{test.title}, {found.sample}", test.finding, not test.passed
    if drift:
        yield "Stability", verdict(drift), not drift.ok
    count = len(list(evidence_problems(spec)))
    problems = f"{count or 'No'} {plural('problem', count)} with the evidence or the gates"
    yield "binrules check", problems, bool(count)
