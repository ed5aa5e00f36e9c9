"""Which of the given rows a card was fitted on, so that no figure pools them with the others."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from binrules.data.counts.samples import Sample
from binrules.data.open import Holdout, OpenData, recorded_seed
from binrules.errors import DataError, holding_warnings
from binrules.evidence.binning import binnings
from binrules.evidence.performance import count_scores, is_measure_of
from binrules.evidence.score_ranges import measured_samples, score_counts
from binrules.measures import metrics
from binrules.measures.metrics import ScoreTable
from binrules.rules import lower
from binrules.spec import Spec
from binrules.spec.segments import segment_cards

Role = Literal["training", "holdout", "pooled", "data"]
"""What rows are to a card. "pooled" is both samples, and "data" is rows that it doesn't know."""

SEEN = ("training", "pooled")

POOLED = (
    "These are the fit's training rows and its holdout together, and they can't be told apart "
    "here, so the figures are optimistic. Give the holdout alone, or the data as the fit read it."
)

# Counts are stored to ten digits.
_COUNT_TOLERANCE = 1e-7
# A database's random holdout has its share only to within chance.
_STANDARD_ERRORS = 6


@dataclass(frozen=True)
class Split:
    """The rows that a card was fitted on, and those that were held out."""

    training: Sample
    holdout: Sample


def fitted_split(spec: Spec, data: OpenData, labelled_rows: int) -> Split | None:
    """Split the data as the fit did, if that gives the very rows that the card was fitted on."""
    holdout = Holdout.recorded(spec)
    if not holdout.is_asked or not _could_hold_the_split(spec, holdout, labelled_rows):
        return None
    try:
        with holding_warnings([]):  # The caller has told of any rows without a label.
            training, held = data.sides(holdout)
    except DataError:
        return None
    assert held is not None
    return Split(training, held) if _is_training(spec, training) else None


def applicants(data: OpenData, side: Literal["training", "holdout"]) -> Sample:
    """Return a side of data that has a `fitted_split`, and its share of the unlabelled rows."""
    every_row, labelled = data.every_row(), data.labelled()
    if every_row.size == labelled.size:
        training, holdout = data.sides()
    else:
        training, holdout = Holdout.recorded(data.spec).split_every_row(every_row, labelled)
    assert holdout is not None
    return training if side == "training" else holdout


def unseen_applicants(data: OpenData) -> tuple[Role, Sample]:
    """Return the holdout's applicants if this is the fit's data, else every row, and their role."""
    spec, rows = data.spec, data.every_row()
    if len(rows.classes) == 1:
        return "data", rows
    if fitted_split(spec, data, size := int(rows.class_rows[:2].sum())):
        return "holdout", applicants(data, "holdout")
    sizes = [each.rows for each in measured_samples(spec)]
    if sizes and size not in (*sizes, sum(sizes)):  # This spares a scan.
        return "data", rows
    return role_of(spec, rows, rows.scores(lower(spec)).labelled), rows


def _could_hold_the_split(spec: Spec, holdout: Holdout, rows: int) -> bool:
    """Rule out by its size the data that isn't worth splitting. Later dates may have been added."""
    stored = spec.evidence.performance if spec.evidence else ()
    if stored and holdout.test_from is None:
        return rows == sum(each.rows for each in stored)
    if spec.training is None or rows <= spec.training.rows:
        return _has_other_rows_than_bins(spec)
    if not holdout.is_random or _has_other_rows_than_bins(spec):
        return True
    assert holdout.test_share is not None
    gap = abs(rows * (1 - holdout.test_share) - spec.training.rows)
    return gap <= _STANDARD_ERRORS * math.sqrt(rows)


def _has_other_rows_than_bins(spec: Spec) -> bool:
    """Tell whether `training.rows` counts something other than the training data's rows."""
    options = spec.fit_options
    return bool(options.get("sample") or options.get("weights_are_counts"))


def _is_training(spec: Spec, rows: Sample) -> bool:
    for stored in measured_samples(spec):
        if stored.sample == "training":
            return is_measure_of(stored, rows.size, count_scores(spec, rows))
    if _has_the_stored_counts(spec, rows):
        return True
    drawn = spec.fit_options.get("sample")
    if not isinstance(drawn, int) or drawn >= rows.size:
        return False
    # The bins were counted on a seeded sample of the training rows.
    _, sample = rows.split_at_random(drawn / rows.size, recorded_seed(spec))
    return _has_the_stored_counts(spec, sample)


def _has_the_stored_counts(spec: Spec, rows: Sample) -> bool:
    """Know the training rows of an edited card, whose score is no longer measured, by its bins."""
    if spec.training is None or all(each.binary_counts is None for each in binnings(spec)):
        return False
    if rows.class_rows[:2].sum() != spec.training.rows and not _has_other_rows_than_bins(spec):
        return False
    if not spec.segments:
        return _bins_agree(spec, rows)
    cards, parts = segment_cards(spec), rows.by_segment(lower(spec))
    return all(own.size and _bins_agree(cards[name], own) for name, own in parts.items())


def _bins_agree(spec: Spec, rows: Sample) -> bool:
    counted = {e.name: e.known_counts for e in binnings(spec) if e.binary_counts is not None}
    return all(
        np.allclose(tally.by_outcome[0][:, :2], stored, _COUNT_TOLERANCE, 0)
        for tally in rows.bins(lower(spec))
        if (stored := counted.get(tally.feature.name)) is not None
    )


def role_of(spec: Spec, rows: Sample, table: ScoreTable) -> Role:
    """Say what rows that weren't split are to the card. `table` has their goods and bads."""
    stored, size = measured_samples(spec), int(rows.class_rows[:2].sum())
    for sample in stored:
        if is_measure_of(sample, size, table):
            return sample.sample
    if not stored:
        return "training" if _has_the_stored_counts(spec, rows) else "data"
    if size == sum(each.rows for each in stored) and all(each.scores for each in stored):
        weights = [score_counts(each).sum() for each in stored]
        mean = np.average([each.mean_score for each in stored], weights=weights)
        totals = sum(score_counts(each).sum(axis=0) for each in stored)
        has_the_totals = np.allclose(table.counts.sum(axis=0), totals, _COUNT_TOLERANCE, 0)
        if has_the_totals and math.isclose(metrics.mean_score(table), mean, abs_tol=1e-5):
            return "pooled"
    return "data"
