"""Some rows of a file whose cells are text, as its reader hands them over."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from binrules.data.columns.arrays import to_numpy
from binrules.data.columns.table import Rows
from binrules.errors import DataError

# A table may have this many cells however few are filled, and beyond that one in so many must be.
MOST_SPARSE_CELLS = 10_000_000
_CELLS_PER_FILLED = 100


@dataclass(frozen=True)
class Batch:
    """An Arrow column for each name, and the line on which each row starts.

    A column is text, unless the reader has parsed it already. `written` then gives its text.
    `faults` say, by position, why a column must not be used. `notes` tells of any that were
    skipped below these rows.
    """

    columns: Sequence[Any]
    lines: Rows
    empty_rows: int = 0
    written: Callable[[int], Any] | None = None
    faults: Mapping[int, str] = field(default_factory=dict)
    notes: str | None = None

    def text(self, position: int) -> Any:
        """Return a column as the file writes it."""
        column = self.columns[position]
        if self.written and loses_spelling(column):
            return self.written(position)
        return column if column.type == pa.string() else column.cast(pa.string())


def loses_spelling(column: Any) -> bool:
    """Tell whether a parsed column can't give back the text that it was parsed from."""
    return bool(pa.types.is_floating(column.type) or pa.types.is_nested(column.type))


def is_too_sparse(cells: int, filled: int) -> bool:
    """Tell whether a table of this many cells would take far more memory than its content."""
    return cells > max(MOST_SPARSE_CELLS, _CELLS_PER_FILLED * filled)


def too_sparse(subject: str, cells: int, advice: str) -> DataError:
    return DataError(
        f"{subject} spans {cells:,} cells, nearly all empty. The limit is {MOST_SPARSE_CELLS:,} "
        f"unless one in {_CELLS_PER_FILLED} is filled. {advice}"
    )


def from_records(records: Sequence[Sequence[str]], lines: Sequence[int], width: int) -> Batch:
    """Turn records of `width` cells each into a batch, with null for an empty cell."""
    cells = pa.array(list(chain.from_iterable(records)), pa.string())
    cells = pc.if_else(pc.equal(cells, ""), None, cells)
    starts = np.arange(len(records)) * width
    columns = [pa.chunked_array([cells.take(starts + at)]) for at in range(width)]
    return Batch(columns, np.array(lines, np.int64))


def without_empty_rows(batch: Batch) -> Batch:
    """Drop the rows that hold nothing, but for a lone column, where they are missing values."""
    if len(batch.columns) == 1:
        return batch
    empty = _blank_rows(batch.columns[0])
    for cells in batch.columns[1:]:
        if len(empty):
            empty = empty[_blank_rows(cells.take(empty))]
    if not len(empty):
        return batch
    kept = np.delete(np.arange(len(batch.lines)), empty)
    columns = [cells.take(kept) for cells in batch.columns]
    return replace(batch, columns=columns, lines=batch.lines[kept], empty_rows=len(empty))


def _blank_rows(cells: Any) -> Rows:
    return np.flatnonzero(to_numpy(pc.utf8_is_space(cells), bool, null=True))
