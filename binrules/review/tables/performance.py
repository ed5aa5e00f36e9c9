"""How the score did on the samples that the spec records."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from binrules.evidence.development import holdout_gap, stored_gini
from binrules.evidence.score_ranges import measured_samples, score_counts, score_psi
from binrules.measures import metrics
from binrules.render.grid import (
    AUC,
    BADS,
    EVENT_RATE,
    FEATURE,
    GINI,
    KS,
    PREDICTED,
    ROWS,
    SAMPLE,
    SHARE,
    Field,
    Grid,
    filled,
    ratio,
    warning,
)
from binrules.review.tables.binning import count_cells
from binrules.review.tables.decisions import in_each_segment
from binrules.review.tables.means import GAUC, MAE, R2, RMSE, in_means
from binrules.rules.labels import interval_label
from binrules.spec import Spec
from binrules.spec.evidence import Performance, holdout_first
from binrules.spec.staleness import has_stale_performance

GINI_ERROR = Field("gini_std_error", "Std error", "ratio")
ONLY_TRAINING = (
    "These figures are of the rows that the card was fitted on, so they are optimistic. "
    "For honest ones, fit with --test-share, or evaluate other rows."
)

_MEASURES = ("mean_score", "auc", "gini", "ks", "r2", "rmse", "mae", "gauc")
_STALE = warning("The card changed after it was measured: run `binrules recount`.")


def performance(spec: Spec) -> Grid:
    """Give a line to each sample that the score was measured on, the holdout first."""
    samples, rows = holdout_first(measured_samples(spec)), []
    for sample in samples:
        goods, bads = (sum(cell.counts[at] for cell in sample.scores) for at in (0, 1))
        gini = stored_gini(sample)
        rows.append(
            vars(sample)
            | (vars(sample.loss) if sample.loss else {})
            | {"event_rate": ratio(bads, goods + bads), "gini_std_error": gini and gini.std_error}
        )
    fields = [SAMPLE, ROWS, EVENT_RATE, Field("mean_score", "Mean score", "score"), AUC, GINI]
    fields += [GINI_ERROR, KS, R2, RMSE, MAE, GAUC]
    notes = [f"{each.sample}: {each.description}" for each in samples if each.description]
    if [each.sample for each in samples] == ["training"]:
        notes.append(ONLY_TRAINING)
    notes += [warning(gap)] if (gap := holdout_gap(spec)) else []
    notes += [_STALE] if has_stale_performance(spec) else []
    return in_means(Grid("Performance", filled(fields, rows), rows, notes=notes), spec.is_loss)


@in_each_segment
def growth(spec: Spec) -> Grid:
    """List what each feature adds to the Gini, or a loss's R², of those before it."""
    samples = [each for each in holdout_first(measured_samples(spec)) if each.growth]
    fields, rows = [Field("size", "Size", "count"), FEATURE], dict[str, dict[str, Any]]()
    measure = R2 if spec.is_loss else GINI
    for sample in samples:
        key, adds = f"{sample.sample}_{measure.key}", f"{sample.sample}_adds"
        fields.append(Field(key, f"{sample.sample.title()} {measure.heading}", "ratio"))
        fields.append(Field(adds, "Adds", "ratio"))
        before = 0.0
        for size, step in enumerate(sample.growth, 1):
            row = rows.setdefault(step.feature, {"size": size, "feature": step.feature})
            if (value := getattr(step, measure.key)) is not None:
                row |= {key: value, adds: value - before}
                before = value
    return Grid(f"{measure.heading} by size", fields, list(rows.values()))


def range_labels(limits: Sequence[float | None]) -> list[str]:
    """Label the ranges that end at these scores. The last is open, whatever its limit."""
    cuts = [f"{limit:.10g}" for limit in limits[:-1]]
    return [interval_label(low, high) for low, high in pairwise([None, *cuts, None])]


def score_ranges(sample: Performance, *, is_calibrated: bool) -> Grid:
    """List the gains and the calibration of each range, riskiest first."""
    title = f"Score ranges: {sample.sample}"
    if not sample.scores:
        return Grid(title, [], [])
    counts = score_counts(sample)
    labels = range_labels([cell.upto for cell in sample.scores])
    rows = [
        {
            "range": label,
            **count_cells(row, counts.sum()),
            "predicted": cell.predicted,
            "cumulative_goods": float(goods),
            "cumulative_bads": float(bads),
            "ks": float(abs(bads - goods)),
        }
        for label, cell, row, (goods, bads) in zip(
            labels, sample.scores, counts, metrics.roc(counts)[1:], strict=True
        )
    ]
    fields = [
        Field("range", "Score"),
        ROWS,
        SHARE,
        BADS,
        EVENT_RATE,
        replace(PREDICTED, heading="Predicted, uncalibrated") if is_calibrated else PREDICTED,
        Field("cumulative_goods", "Goods so far", "share"),
        Field("cumulative_bads", "Bads so far", "share"),
        KS,
    ]
    total = {"range": "total", **count_cells(counts.sum(axis=0), counts.sum())}
    return in_means(Grid(title, filled(fields, rows), rows, total), sample.loss is not None)


def comparison(spec: Spec) -> Grid:
    """Show what the holdout loses against the training data."""
    measured = performance(spec)
    rows = {row["sample"]: row for row in measured.rows}
    title = "Holdout against training"
    if not {"training", "holdout"} <= rows.keys():
        return Grid(title, [], [])
    training, holdout = rows["training"], rows["holdout"]
    change: dict[str, Any] = {
        key: holdout[key] - training[key]
        for key in _MEASURES
        if None not in (holdout.get(key), training.get(key))
    }
    samples = {each.sample: each for each in measured_samples(spec)}
    change["psi"] = score_psi(samples["training"], samples["holdout"])
    fields = [*measured.fields, Field("psi", "Score PSI", "ratio")]
    total = {"sample": "change", **change}
    return Grid(title, filled(fields, [training, change]), [holdout, training], total)
