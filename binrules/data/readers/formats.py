"""A data file as one Table, or as a stream of them."""

from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa

from binrules.data.columns.cleanings import Cleanings
from binrules.data.columns.names import Names
from binrules.data.columns.numbers import NumberFormat
from binrules.data.readers.batches import Batch, loses_spelling
from binrules.data.readers.cells import CellTable
from binrules.data.readers.data_file import PACKED, DataFile
from binrules.data.readers.datasets import dataset_batches, read_dataset
from binrules.data.readers.decompression import text_blocks
from binrules.data.readers.delimited import delimited_batches, lines_of
from binrules.data.readers.file_table import FileTable
from binrules.data.readers.json_lines import read_json, stream_json
from binrules.data.readers.layout import SAMPLED_ROWS, sniff
from binrules.data.readers.parquet import parquet_batches, read_parquet, without_rows
from binrules.errors import DataError, warn
from binrules.rules import Card

Format = Literal["delimited", "parquet", "dataset", "workbook", "json"]

BATCH_CELLS = 800_000
LARGE_CELLS = 100_000_000
LARGE_BYTES = 2**30
_PACKING = 4
# A block of wide text has few rows, and each column of a table has a fixed cost.
_COLUMNS_A_BLOCK = 150
_MOST_BLOCKS_JOINED = 6
_TOTAL_LABELS = ("total", "totals", "grand total", "合计", "总计")
# A sum may be shown rounded.
_NEARLY = 0.999

_FORMATS: dict[Format, tuple[str, ...]] = {
    "parquet": (".parquet", ".pq", ".parq"),
    "dataset": (
        *(".sas7bdat", ".xpt", ".dta", ".sav", ".zsav", ".por"),
        *(".arff", ".feather", ".arrow"),
    ),
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "json": (".jsonl", ".ndjson", ".json"),
}


@dataclass(frozen=True)
class _TextFile:
    """A file whose cells are text, opened as far as its first row."""

    source: DataFile
    cleanings: Cleanings
    names: Names
    number_format: NumberFormat
    batches: Iterable[Batch]
    unit: str = "line"
    has_nulls: bool = False
    shown_in_percent: Collection[str] = ()

    def __iter__(self) -> Iterator[Batch]:
        rows, last = 0, None
        for batch in self.batches:
            yield batch
            if len(batch.lines):
                rows, last = rows + len(batch.lines), batch
        if last and format_of(self.source) != "json" and not loses_spelling(last.columns[0]):
            _refuse_totals(self.table([last]), rows)

    def table(self, batches: Sequence[Batch]) -> CellTable:
        return CellTable(
            self.source,
            self.names,
            self.number_format,
            batches,
            unit=self.unit,
            has_nulls=self.has_nulls,
            shown_in_percent=self.shown_in_percent,
        ).with_cleanings(self.cleanings)


def format_of(source: DataFile) -> Format:
    """Return the format that a file's extension stands for."""
    return next((name for name, known in _FORMATS.items() if source.suffix in known), "delimited")


def is_large(source: DataFile) -> bool:
    """Tell whether to read a file in batches. Only the data decides, so all machines agree."""
    if source.parts() != [source]:
        return True
    path, kind = Path(source), format_of(source)
    if kind in ("workbook", "dataset") or not path.is_file():
        return False
    if kind == "parquet":
        table = read_parquet(source)
        return table.rows * len(table.names) > LARGE_CELLS
    return path.stat().st_size * (_PACKING if path.suffix.lower() in PACKED else 1) > LARGE_BYTES


def declared_columns(source: DataFile) -> FileTable | None:
    """Return a table that tells the columns' types and descriptions, if the file declares them."""
    if format_of(source) == "dataset":
        return read_dataset(source)
    return without_rows(source) if format_of(source) == "parquet" else None


def read_file(source: DataFile, card: Card | None, cleanings: Cleanings) -> FileTable:
    """Read a whole file, for the card that will be applied to it if there is one."""
    if format_of(source) == "dataset":
        return read_dataset(source).with_cleanings(cleanings)
    if format_of(source) == "parquet":
        return read_parquet(source).with_cleanings(cleanings)
    file = _open_text(source, card, cleanings, None)
    table = file.table(list(file))
    if table.footnotes:
        warn(table.footnotes)
    return table


def read_columns(
    source: DataFile, card: Card | None, cleanings: Cleanings, wanted: Sequence[str]
) -> FileTable:
    """Read a file of which only the `wanted` columns take up memory, and only they may be read."""
    if format_of(source) == "parquet":
        return read_file(source, card, cleanings)
    if format_of(source) == "dataset":
        return read_dataset(source, wanted).with_cleanings(cleanings)
    file = _open_text(source, card, cleanings, wanted)
    kept = list(map(file.names.position, wanted))

    def narrowed(batch: Batch) -> Batch:
        copies = {at: pa.chunked_array([pa.concat_arrays(batch.text(at).chunks)]) for at in kept}
        columns = [copies.get(at, copies[kept[0]]) for at in range(len(batch.columns))]
        return replace(batch, columns=columns, written=None)

    return file.table(list(map(narrowed, file)))


def column_batches(
    source: DataFile,
    card: Card | None,
    cleanings: Cleanings,
    wanted: Sequence[str],
    rows: int | None = None,
) -> Generator[FileTable, None, None]:
    """Yield at least one table from one file, each with the wanted columns.

    Where the format has types, each has at most this many `rows`.
    """
    if typed := {"parquet": parquet_batches, "dataset": dataset_batches}.get(format_of(source)):
        rows = rows or max(1, BATCH_CELLS // max(1, len({*wanted})))
        yield from (each.with_cleanings(cleanings) for each in typed(source, wanted, rows))
        return
    file = _open_text(source, card, cleanings, wanted)
    batches = iter(file)
    count = min(1 + len(file.names.all) // _COLUMNS_A_BLOCK, _MOST_BLOCKS_JOINED)
    yield file.table(list(islice(batches, count)))
    while joined := list(islice(batches, count)):
        yield file.table(joined)


def _open_text(
    source: DataFile, card: Card | None, cleanings: Cleanings, wanted: Sequence[str] | None
) -> _TextFile:
    """Open a file whose cells are text. `wanted` is None if the whole of it will be held."""
    expected = [each.name for each in card.inputs] if card else []
    text_file = partial(_TextFile, source, cleanings)
    if format_of(source) == "workbook":
        from binrules.data.readers.worksheets import read_sheet

        sheet = read_sheet(source, expected, cleanings)
        return text_file(
            sheet.names,
            sheet.number_format,
            [sheet.rows],
            "row",
            shown_in_percent=sheet.shown_in_percent,
        )
    if format_of(source) == "json":
        if source.decimal == ",":
            raise DataError(f"{source} is JSON, whose decimal mark is '.'. Leave out --decimal.")
        enough = [*wanted, *source.text, *source.numeric] if wanted else []
        keys, batches = read_json(source) if wanted is None else stream_json(source, enough)
        number_format = NumberFormat(allows_decimal_comma=False)
        if source.decimal:
            number_format = number_format.with_decimal(source.decimal)
        return text_file(Names(keys, str(source)), number_format, batches, has_nulls=True)
    blocks = text_blocks(source)
    first = next(blocks, b"")
    head = list(islice(lines_of(first), (source.skip or 0) + SAMPLED_ROWS))
    layout = sniff(head, source, expected, cleanings.keeps_spaces)
    rows = delimited_batches(chain([first], blocks), layout, source)
    return text_file(layout.heading.header(source), layout.number_format, rows)


def _refuse_totals(last: CellTable, rows: int) -> None:
    """Refuse a row of totals at the end of the `last` batch of a file's `rows`.

    A label with no sum beside it may be a name or a category, so it gets only a warning.
    """
    if rows < 3 or str(last.text_at(0)[-1]).strip(" :").lower() not in _TOTAL_LABELS:
        return
    place = f"row of totals at {last.where(last.rows - 1)}. Remove it."
    if any(_ends_in_sum(last, name) for name in last.names):
        raise DataError(f"{last.header.file} has a {place}")
    warn(f"{last.header.file} has what looks like a {place}")


def _ends_in_sum(table: CellTable, name: str) -> bool:
    with suppress(DataError):
        values = table.numbers(name)
        return bool(values[-1] > 0 and values[-1] >= _NEARLY * np.nansum(np.abs(values[:-1])))
    return False
