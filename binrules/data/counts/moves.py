"""Counting ids in memory by the grade of their first date and of their last."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.columns.adapters import objects
from binrules.data.columns.arrays import ranked
from binrules.data.columns.table import Table
from binrules.data.counts.labels import Labels
from binrules.data.counts.sorting import factorize
from binrules.errors import DataError
from binrules.rules import AtMost, ValueType
from binrules.scoring import Numbers, Texts
from binrules.scoring.matching import Matcher

_FAR = np.iinfo(np.int64).max


def count_grade_moves(
    scores: NDArray[Any],
    table: Table,
    labels: Labels,
    limits: Numbers,
    id_column: str,
    date_column: str,
) -> Numbers:
    """Count as `Sample.grade_moves` says."""
    ids, days = _id_codes(table, id_column), table.dates(date_column)
    grades = Matcher([AtMost(each) for each in limits.tolist()])(scores.astype(np.float64))
    is_kept = (ids >= 0) & ~np.isnat(days) & (labels.codes >= 0)
    kept = slice(None) if is_kept.all() else is_kept
    ids, grades, size = ids[kept], grades[kept], len(limits) + 1
    starts = days[kept].view(np.int64) * size
    # A day and a grade are the two digits of one number, so that its extremes find both at once.
    first, last = np.full((2, ids.max(initial=-1) + 1), [[_FAR], [-_FAR]])
    np.minimum.at(first, ids, starts + grades)
    np.maximum.at(last, ids, starts + (size - 1) - grades)
    moved = np.flatnonzero(first // size < last // size)
    weights = None
    if labels.weights is not None:
        weights = np.bincount(ids, labels.weights[kept])[moved] / np.bincount(ids)[moved]
    cells = first[moved] % size * size + size - 1 - last[moved] % size
    return np.bincount(cells, weights, size * size).reshape(size, size).astype(np.float64)


def id_type(kind: str, name: str) -> ValueType:
    """Say how to read a column of ids of this type."""
    if kind not in ("number", "text"):
        raise DataError(
            f"{name!r} can't hold ids, which are numbers or text: it is of type {kind}."
        )
    return "number" if kind == "number" else "text"


def _id_codes(table: Table, name: str) -> NDArray[Any]:
    """Number the ids from 0, with -1 for a row that has none."""
    column = table.cleaned(name, id_type(table.type_of(name, categorical=True), name))
    if isinstance(column, Texts):
        return column.codes.astype(np.intp)
    if (np.abs(column) >= 2**53).any():  # Doubles can't tell such ids apart.
        import pandas as pd  # Slow to import, and a fit needs none.

        return np.where(np.isnan(column), -1, pd.factorize(objects(table.ids(name)))[0])
    if (column == np.rint(column)).all():
        return ranked(column.astype(np.int64))[1]  # Serial numbers need no sort.
    return factorize(column)[1].astype(np.intp) - 1
