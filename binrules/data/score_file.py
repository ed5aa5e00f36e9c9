"""Scoring a file of any size, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, cast

import numpy as np
import pyarrow as pa

from binrules.data.cleanings import cleanings_for
from binrules.data.columns.arrays import from_result
from binrules.data.database.table import DatabaseTable
from binrules.data.open import as_given
from binrules.data.readers.data_file import as_data_file
from binrules.data.readers.file_table import FileTable, Notes
from binrules.data.readers.formats import column_batches
from binrules.data.readers.writing import write_tables
from binrules.errors import counted, listing
from binrules.files import PathLike, refuse_overwrite
from binrules.parallel import MANY_ROWS, map_columns
from binrules.progress import track
from binrules.public import public
from binrules.render.grid import FEATURE, Field, Grid
from binrules.render.result import Result, Tables
from binrules.rules import Card, Derived, FeatureRules, Output, Tree, lower, outputs
from binrules.scoring import (
    Column,
    Columns,
    Texts,
    clean,
    evaluate,
    match,
    read_value,
    with_derived,
)
from binrules.spec import Spec
from binrules.spec.io import as_spec

_MOST_EXAMPLES = 5


@dataclass
class FeatureCoverage:
    """How many rows had no value for a feature, or a value that its bins don't list."""

    feature: str
    missing: int = 0
    unseen: int = 0
    examples: list[str | float] = field(default_factory=list)

    def add(self, other: "FeatureCoverage") -> None:
        self.missing += other.missing
        self.unseen += other.unseen
        self.examples = list(dict.fromkeys(self.examples + other.examples))[:_MOST_EXAMPLES]


@dataclass(repr=False)
class Scored(Result):
    """The result of `score_file`: how many rows were scored, and what was missing or unseen.

    `marked_cells` got a leading ' so that a spreadsheet won't run them as formulas. `segments` has
    the rows in each segment, and `rules` those that policy rules decided, by their code.
    `footnotes` tells of the notes that were skipped below each file's table.
    """

    features: list[FeatureCoverage]
    rows: int = 0
    empty_rows: int = 0
    marked_cells: int = 0
    reading: list[str] = field(default_factory=list)
    segments: dict[str, int] = field(default_factory=dict)
    rules: dict[str, int] = field(default_factory=dict)
    footnotes: list[str] = field(default_factory=list)

    def headline(self) -> str:
        return f"Scored {counted(self.rows, 'row')}"

    def summary(self) -> list[str]:
        """Tell which values were missing or unseen, and how the file was read, as lines of text."""
        lines = []
        for each in self.features:
            if each.missing or each.unseen:
                examples = f", such as {listing(each.examples)}" if each.examples else ""
                counts = f"{each.missing:,} missing, {each.unseen:,} unseen"
                lines.append(f"  {each.feature}: {counts}{examples}")
        if self.features and not lines:
            lines.append("  No value was missing or unseen.")
        return [*lines, *(f"  {note}" for note in self.reading), *self._notes()]

    def _notes(self) -> Iterator[str]:
        for subject, rows in (("Rows by segment", self.segments), ("Decided by rule", self.rules)):
            if rows:
                yield f"{subject}: {', '.join(f'{name} {each:,}' for name, each in rows.items())}."
        if self.empty_rows:
            yield f"Skipped {counted(self.empty_rows, 'empty row')}."
        yield from self.footnotes
        if self.marked_cells:
            yield (
                f"Put ' before {counted(self.marked_cells, 'cell')} that a spreadsheet would run "
                "as a formula. To keep them as they are, pass --verbatim or write Parquet."
            )

    def _tables(self) -> Tables:
        return {"features": self._features_grid}

    def _features_grid(self) -> Grid:
        rows = [vars(each) | {"examples": listing(each.examples)} for each in self.features]
        fields = [
            FEATURE,
            Field("missing", "Missing", "count"),
            Field("unseen", "Unseen", "count"),
            Field("examples", "Such as"),
        ]
        notes = [f"{self.headline()}.", *self.reading, *self._notes()]
        return Grid("Missing and unseen values", fields, rows, notes=notes)


@public
def score_file(
    spec: Spec | PathLike,
    data: PathLike | DatabaseTable,
    output: PathLike | None,
    *,
    keep: str | Sequence[str] = (),
    emit: str | Iterable[str] | None = None,
    verbatim: bool = False,
) -> Scored:
    """Score rows into a file, in bounded memory and in the rows' order.

    A database scores its own rows: the results come back in no order, and the summary's
    `features` is empty.

    Args:
        spec: A spec, or its path.
        data: A file's path, a DataFile or a DatabaseTable.
        output: A CSV, TSV or Parquet file, or None for CSV on standard output.
        keep: The columns to copy to the output.
        emit: The results to add, named as for `score`.
        verbatim: Don't put ' before text that a spreadsheet would run as a formula.

    Example:
        >>> binrules.score_file("loans.json", "later.csv", "scores.csv", keep="id").rows
        12000
    """
    spec, data = as_spec(spec), as_given(data)
    card = lower(spec)
    if isinstance(data, DatabaseTable):
        from binrules.data.database.scoring import fetch_scores

        return _write(fetch_scores(card, data, keep, emit), output, verbatim, Scored([]))
    kept = [keep] if isinstance(keep, str) else list(dict.fromkeys(keep))
    wanted = outputs(card, emit, kept)
    parts, needed = as_data_file(data).parts(), [*(each.name for each in card.inputs), *kept]
    refuse_overwrite(output, *parts)
    scored = Scored([FeatureCoverage(feature.name) for feature in _binned(card)])
    notes, cleanings = Notes(), cleanings_for(data, card)

    def work(batch: FileTable) -> tuple[FileTable, Any, Scored]:
        return batch, *_score_batch(card, batch, kept, wanted)

    def tables() -> Iterator[Any]:
        batches = (
            batch for part in parts for batch in column_batches(part, card, cleanings, needed)
        )
        for batch, table, found in track(map_columns(work, batches, MANY_ROWS), "Scoring"):
            notes.update(batch.notes)
            _add(scored, found)
            yield table

    _write(tables(), output, verbatim, scored)
    scored.reading = notes.sentences()
    return scored


def _add(total: Scored, batch: Scored) -> None:
    total.empty_rows += batch.empty_rows
    total.footnotes += batch.footnotes
    for ours, theirs in zip(total.features, batch.features, strict=True):
        ours.add(theirs)
    for sums, rows in ((total.segments, batch.segments), (total.rules, batch.rules)):
        sums |= {name: sums.get(name, 0) + count for name, count in rows.items()}


def _write(
    tables: Iterable[Any], output: PathLike | None, verbatim: bool, scored: Scored
) -> Scored:
    def tallied(table: Any) -> Any:
        scored.rows += len(table)
        return table

    scored.marked_cells = write_tables(map(tallied, tables), output, verbatim)
    return scored


class _ReadOnce:
    """A batch whose columns are converted once, for both the results and the coverage."""

    def __init__(self, batch: FileTable) -> None:
        self.rows = batch.rows
        self.read = cache(batch.read)


def _score_batch(
    card: Card, batch: FileTable, kept: list[str], wanted: list[Output]
) -> tuple[Any, Scored]:
    """Return a batch's output, and the counts that it adds to the summary."""
    copies = [batch.cells(name) for name in kept]
    columns = with_derived(card, cast(Columns, _ReadOnce(batch)))
    results = evaluate(card, columns, wanted)
    table = pa.Table.from_arrays([*copies, *map(from_result, results.values())], [*kept, *results])
    found = Scored([_coverage(card, feature, columns) for feature in _binned(card)])
    found.empty_rows, found.footnotes = batch.empty_rows, list(filter(None, [batch.footnotes]))
    if card.segment:
        found.segments = _rows_by_name(card.segment, card.segments, columns)
    if card.policy:
        codes = [each.code for each in card.policy.rulings]
        found.rules = _rows_by_name(card.policy.first_true, codes, columns)
    return table, found


def _binned(card: Card) -> Sequence[FeatureRules]:
    """Return the card's features, less the one that stands for the segment."""
    return card.features[1:] if card.segment else card.features


def _rows_by_name(position: Derived, names: Sequence[str], columns: Columns) -> dict[str, int]:
    positions, rows = read_value(position, columns), dict.fromkeys(names, 0)
    for at, name in enumerate(names):
        rows[name] += int(np.count_nonzero(np.asarray(positions) == at))
    return rows


def _coverage(card: Card, feature: FeatureRules, columns: Columns) -> FeatureCoverage:
    """Count a feature's missing and unseen values, in the rows whose segment uses it."""
    if card.segment is None:
        return _coverage_in(feature.name, feature.tree, columns, slice(None))
    total = FeatureCoverage(feature.name)
    positions = match(feature.tree, read_value(card.segment, columns))
    for at, tree in enumerate(feature.tree.results):
        if isinstance(tree, Tree):
            total.add(_coverage_in(feature.name, tree, columns, positions == at))
    return total


def _coverage_in(name: str, tree: Tree, columns: Columns, rows: Any) -> FeatureCoverage:
    column = clean(read_value(tree.value, columns)[rows], tree.value.cleaning)
    if not tree.is_categorical and not isinstance(column, Texts):
        return FeatureCoverage(name, int(np.count_nonzero(np.isnan(column))))
    matched = match(tree, column)
    unseen = np.flatnonzero(matched == tree.other_position)
    missing = int(np.count_nonzero(matched == tree.missing_position))
    return FeatureCoverage(name, missing, len(unseen), _examples(column, unseen))


def _examples(column: Column, rows: Any) -> list[str | float]:
    if isinstance(column, Texts):
        return [column.levels[code] for code in np.unique(column.codes[rows])[:_MOST_EXAMPLES]]
    values = np.unique(column[rows])
    examples: list[str | float] = values[np.isfinite(values)][:_MOST_EXAMPLES].tolist()
    return examples
