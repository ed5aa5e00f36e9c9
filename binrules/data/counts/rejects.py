"""Rejects in memory, and the accepts together with them."""

from dataclasses import replace

import numpy as np

from binrules.data.columns.stacked import StackedTable
from binrules.data.counts.combinations import work_out
from binrules.data.counts.inference import Inference
from binrules.data.counts.labels import Labels
from binrules.data.counts.sample import RowSample
from binrules.scoring import Numbers


def as_rejects(rows: RowSample, code: int, accepts: RowSample) -> RowSample:
    """Return one class of the rows as goods, which they stay until their outcome is inferred."""
    chosen = np.flatnonzero(rows.labels.codes == code)
    codes, weights = np.zeros(len(chosen), np.int8), rows.labels.take(chosen).weights
    labels = Labels(codes, accepts.classes, weights, accepts.label_summary)
    return RowSample(rows.table.take(chosen), labels)


def with_inference(accepts: RowSample, rejects: RowSample, inference: Inference) -> RowSample:
    """Return the rows that stand for all applicants."""
    known = accepts.labels
    if inference.factors:
        factors = inference.factors.at(_scores(accepts, inference))
        return RowSample(accepts.table, replace(known, weights=_weights(accepts) * factors))
    assert inference.bad_shares is not None
    shares = inference.bad_shares.at(_scores(rejects, inference))
    labels = replace(
        known,
        codes=np.concatenate([known.codes, rejects.labels.codes]),
        weights=np.concatenate([_weights(accepts), _weights(rejects) * inference.reject_weight]),
        fractions=np.concatenate([known.codes == 1, shares]),
        inferred=np.repeat([False, True], [accepts.table.rows, rejects.table.rows]),
    )
    return RowSample(StackedTable(accepts.table, rejects.table), labels)


def _scores(rows: RowSample, inference: Inference) -> Numbers:
    return work_out([(inference.card, None)], rows.matches)[0]


def _weights(rows: RowSample) -> Numbers:
    return np.ones(rows.table.rows) if rows.labels.weights is None else rows.labels.weights
