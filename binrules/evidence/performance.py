"""How the score did on the training data and the holdout, as evidence in the spec."""

from typing import Literal

import numpy as np

from binrules.data.counts.samples import Sample
from binrules.data.open import weights_are_counts
from binrules.errors import Concern, DataError, warn
from binrules.evidence.development import holdout_gap
from binrules.evidence.growth import measure_growth
from binrules.evidence.periods import with_holdout
from binrules.evidence.score_ranges import as_fitted
from binrules.measures import loss_measures, losses, metrics, significance
from binrules.measures.metrics import ScoreTable
from binrules.measures.stats import DECIMALS, Floats, significant, tidy_counts
from binrules.rules import Card, lower
from binrules.scoring import probability
from binrules.spec import Spec
from binrules.spec.digests import score_digest
from binrules.spec.evidence import Evidence, LossPerformance, Performance, ScoreCell

_CELLS = 20


def record_performance(spec: Spec, training: Sample, holdout: Sample | None = None) -> Spec:
    """Return the spec with the performance of its points as they stand.

    Both samples are counted in the same ranges of scores. A gap between their Gini that is beyond
    chance draws a warning.
    """
    training = training.known
    table = count_scores(spec, training)
    limits = metrics.coarsen(table, _CELLS).scores[:-1]
    measured = [_measure("training", training, table, spec, limits)]
    if holdout is not None:
        spec = with_holdout(spec, holdout)
        measured.append(_measure("holdout", holdout, count_scores(spec, holdout), spec, limits))
    update = {"scored": score_digest(spec), "performance": tuple(measured)}
    evidence = (spec.evidence or Evidence.model_construct()).model_copy(update=update)
    spec = spec.model_copy(update={"evidence": evidence})
    if gap := holdout_gap(spec):
        warn(gap, Concern.REGRESSION)
    return spec


def count_scores(spec: Spec, sample: Sample) -> ScoreTable:
    """Count the goods and bads at each score, and refuse a sample that lacks either."""
    table = sample.scores(lower(spec))
    if not table.has_both_classes and not sample.is_loss:
        raise DataError("Measuring a score needs both goods and bads, and this data lacks one.")
    return as_evidence(spec, table)


def as_evidence(spec: Spec, table: ScoreTable) -> ScoreTable:
    """Take a weight of 3 for three rows, if the fit did and these weights are whole too."""
    return table.as_repeats() if weights_are_counts(spec) and table.has_whole_weights else table


def is_measure_of(stored: Performance, rows: int, table: ScoreTable) -> bool:
    """Tell whether these rows are those that the stored figures were measured on."""
    if stored.rows != rows or not table.has_both_classes:
        return False
    found = _figure(metrics.auc(table.counts)), _figure(metrics.mean_score(table))
    return found == (stored.auc, stored.mean_score)


def _measure(
    name: Literal["training", "holdout"],
    sample: Sample,
    table: ScoreTable,
    spec: Spec,
    limits: Floats,
) -> Performance:
    card = as_fitted(spec)
    places, size = np.searchsorted(limits, table.scores), len(limits) + 1
    counts = metrics.sum_by(places, table.counts, size)
    predicted: list[float | None] = [None] * size
    if card.probability:
        events = np.bincount(places, table.weights * probability(card, table.scores), size)
        for at in np.flatnonzero(counts.any(axis=1)):
            predicted[at] = significant(events[at] / counts[at].sum(), 4)
    effective = tuple(significant(each, 6) for each in significance.effective_rows(table))
    is_plain = np.array_equal(table.squares, table.counts) and table.counts.sum() == sample.size
    if table.losses:
        totals, rows = table.losses.total, losses.effective_rows(table.losses.total)
        effective = tuple(significant(each / totals[0] * rows, 6) for each in counts.sum(axis=0))
        is_plain = totals[0] == totals[3] == sample.size
    return Performance(
        sample=name,
        description=sample.description,
        rows=sample.size,
        effective_rows=None if is_plain else effective,
        auc=_figure(metrics.auc(table.counts)),
        gini=_figure(metrics.gini(table.counts)),
        ks=_figure(metrics.ks(table.counts)),
        mean_score=_figure(metrics.mean_score(table)),
        loss=_measure_loss(table.losses, card) if table.losses else None,
        scores=tuple(
            ScoreCell(upto=upto, counts=tuple(tidy_counts(cell)), predicted=chance)
            for upto, cell, chance in zip([*limits.tolist(), None], counts, predicted, strict=True)
        ),
        growth=measure_growth(spec, sample),
    )


def _measure_loss(table: losses.LossTable, card: Card) -> LossPerformance:
    gauc = loss_measures.generalised_auc(loss_measures.somers_d(table))
    figures: dict[str, float | None] = {"gauc": gauc.value, "gauc_std_error": gauc.std_error}
    if card.probability:
        errors = loss_measures.accuracy(table, probability(card, table.scores))
        figures |= {"r2": errors.r2, "rmse": errors.rmse, "mae": errors.mae}
        figures |= {"gap": errors.gap.value, "gap_std_error": errors.gap.std_error}
    known = {name: _figure(each) + 0.0 for name, each in figures.items() if each is not None}
    return LossPerformance.model_validate(known)


def _figure(value: float) -> float:
    # Twice, so that an exact half rounds the same way whatever its last bits.
    return round(round(value, DECIMALS + 4), DECIMALS)
