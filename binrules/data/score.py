"""Applying a spec to rows: `transform` and `score`."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from binrules.data.columns.frames import Frame, pandas_frame, pandas_series
from binrules.data.columns.table import Table
from binrules.data.database.table import is_in_database
from binrules.data.open import as_given, open_table
from binrules.errors import BinrulesError, hint
from binrules.files import PathLike
from binrules.public import public
from binrules.rules import PER_FEATURE, Card, Output, ValueType, lower, outputs
from binrules.scoring import Column, Result, Texts, evaluate, merge_levels
from binrules.scoring.few_rows import score_few_rows
from binrules.spec import Spec
from binrules.spec.io import as_spec

# Up to this many values, asking a frame for each column costs more than scoring it.
_FEW_ROWS = 8
_FEW_COLUMNS_PER_INPUT = 20


@public
def transform(spec: Spec | PathLike, data: Any, kind: str = "woe") -> Any:
    """Replace each feature's values with their WOE, or their bin, label or points.

    The result has a column for each feature, under its name. It is the kind of frame that `data`
    is, and a pandas frame for a file.

    Args:
        spec: A spec, or its path.
        data: A frame, a file's path or a DataFile.
        kind: What to give: "woe", "bin", "label" or "points".

    Example:
        >>> binrules.transform("loans.json", "later.csv")["age"].dtype
        dtype('float64')
    """
    spec = as_spec(spec)
    if kind not in PER_FEATURE:
        raise BinrulesError(f"Can't transform to {kind!r}. {hint(kind, PER_FEATURE)}")
    card = lower(spec)
    names = [feature.name for feature in card.features]
    wanted = outputs(card, kind)
    if is_in_database(as_given(data)):
        return _lazily(card, as_given(data), wanted, as_features=True)
    table = open_table(data, card)
    return _frame(table, dict(zip(names, _evaluate(card, table, wanted).values(), strict=True)))


@public
def score(spec: Spec | PathLike, data: Any, emit: str | Iterable[str] | None = None) -> Any:
    """Score each row, and return a series of the kind that goes with `data`.

    A Spark DataFrame or a DuckDB relation has no order of rows, so it comes back with the results
    as further columns.

    Args:
        spec: A spec, or its path.
        data: A frame, a file's path or a DataFile.
        emit: Other results: "score", "probability", "band", "reasons", "bin", "label", "woe",
            "points", "grade" (with its PD), "derived", "segment" or "decision". A score,
            probability, band or segment that is named by a string is a series; all else is a frame.

    Example:
        >>> len(binrules.score("loans.json", "later.csv"))
        12000
        >>> list(binrules.score("loans.json", "later.csv", emit=["score", "probability"]))
        ['score', 'probability']
    """
    spec = as_spec(spec)
    card = lower(spec)
    wanted = outputs(card, emit or "score")
    if is_in_database(as_given(data)):
        return _lazily(card, as_given(data), wanted, as_features=False)
    table = open_table(data, card)
    results = _evaluate(card, table, wanted)
    name = wanted[0].name
    if emit and (emit != name or len(wanted) > 1):
        return _frame(table, results)
    series = table.series if isinstance(table, Frame) else pandas_series
    return series(name, results[name])


def _lazily(card: Card, data: Any, wanted: Sequence[Output], as_features: bool) -> Any:
    from binrules.data.database.scoring import score_frame

    return score_frame(card, data, wanted, as_features=as_features)


def _frame(table: Table, results: dict[str, Result]) -> Any:
    return table.frame(results) if isinstance(table, Frame) else pandas_frame(results)


def _evaluate(card: Card, table: Table, wanted: Sequence[Output]) -> dict[str, Result]:
    if (
        isinstance(table, Frame)
        and 0 < table.rows <= _FEW_ROWS
        and len(table.header.all) <= _FEW_COLUMNS_PER_INPUT * len(card.inputs)
        and (values := table.values_by_column())
    ):
        few = _FewRows(table, values)
        is_score = len(wanted) == 1 and wanted[0].kind == "score"
        if is_score and (scores := score_few_rows(card, few.rows, few.plain)) is not None:
            return {wanted[0].name: scores}
        return evaluate(card, few, wanted)
    return evaluate(card, table, wanted)


class _FewRows:
    """Reads the commonest Python values directly, and leaves all others to the frame."""

    def __init__(self, frame: Frame, values: Sequence[Sequence[Any]]) -> None:
        self.frame = frame
        self.values = values
        self.rows = frame.rows

    def plain(self, name: str, value_type: ValueType) -> Sequence[Any] | None:
        """Return a column as texts, or as floats with NaN for missing, or else None."""
        values = self.values[self.frame.header.position(name)]
        kinds = set(map(type, values))
        if value_type == "date":
            return None
        if kinds == {str if value_type == "text" else float}:
            return values
        if value_type != "text" and (
            kinds <= {float, bool, type(None)} or (kinds == {int} and max(map(abs, values)) < 2**63)
        ):
            return [math.nan if each is None else float(each) for each in values]
        return None

    def read(self, name: str, value_type: ValueType) -> Column:
        if (values := self.plain(name, value_type)) is None:
            return self.frame.read(name, value_type)
        if value_type == "text":
            return Texts(*merge_levels(np.arange(len(values)), values))
        return np.array(values, np.float64)
