"""The rows of a CSV or TSV file, as text."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from binrules.data.columns.arrays import chunks_of, text_bytes
from binrules.data.readers.batches import Batch, from_records, without_empty_rows
from binrules.data.readers.data_file import DataFile
from binrules.data.readers.decompression import LONGEST_LINE
from binrules.data.readers.footnotes import (
    MOST_LINES_BELOW,
    describe_notes,
    is_thin,
    start_of_notes,
)
from binrules.data.readers.layout import CsvError, Layout, Record, records_of
from binrules.errors import DataError
from binrules.parallel import MANY_ROWS, map_columns

_MOST_BYTES_BELOW = 2**16


def lines_of(block: bytes) -> Iterator[str]:
    """Split a block into lines, which end only at CR and LF, unlike those of `splitlines`."""
    return io.TextIOWrapper(io.BytesIO(block), "utf-8", newline="")


def delimited_batches(blocks: Iterable[bytes], layout: Layout, source: DataFile) -> Iterator[Batch]:
    """Yield the rows of each block.

    Arrow reads the regular blocks. The csv module, which can name a line, reads the rest.
    """

    def attempt(block: bytes) -> tuple[bytes, list[Any] | None]:
        return block, _regular(block, layout)

    line = layout.skipped_lines + 1
    unfinished: list[str] = []
    body = _Body(blocks, layout, source.notes)
    for block, columns in map_columns(attempt, body, MANY_ROWS):
        if columns is not None and not unfinished:
            rows = len(columns[0])
            yield without_empty_rows(Batch(columns, np.arange(line, line + rows)))
            line += rows
            continue
        lines = [*unfinished, *lines_of(block)]
        batch, finished = _irregular(lines, line, layout, source)
        yield without_empty_rows(batch)
        line, unfinished = line + finished, lines[finished:]
    if unfinished:
        raise DataError(f"Line {line:,} of {source} opens a quote that never closes.")
    if body.notes:
        notes = describe_notes(body.notes, f"line {line + body.gap:,}", source)
        yield replace(from_records([], [], len(layout.heading.names)), notes=notes)


class _Body:
    """The blocks of a file without the lines above its table, or the `notes` below it.

    The notes, and the `gap` of empty lines before them, are known once the blocks have been read.
    """

    def __init__(self, blocks: Iterable[bytes], layout: Layout, skips_notes: bool) -> None:
        self._blocks, self._layout, self._skips_notes = blocks, layout, skips_notes
        self.notes: list[Record] = []
        self.gap = 0

    def __iter__(self) -> Iterator[bytes]:
        held, skipped_lines = b"", self._layout.skipped_lines
        for block in self._blocks:
            above = list(islice(lines_of(block), skipped_lines))
            skipped_lines -= len(above)
            block = block[len("".join(above).encode()) :]
            # The notes may run over from one block into a short last one.
            if held and sum(len(line) for line, _ in self._thin_end(block)) < len(block):
                yield held
                held = b""
            held += block
        held = held.rstrip(b"\r\n\x1a")
        if self._skips_notes:
            held = self._without_notes(held)
        if held:
            yield held

    def _without_notes(self, block: bytes) -> bytes:
        end = self._thin_end(block)
        records = [record for _, record in end]
        start = start_of_notes(records, self._layout.sample, len(self._layout.heading.names))
        self.notes = records[start:]
        while self.notes and self.gap < start and not end[start - self.gap - 1][0].strip():
            self.gap += 1
        return block[: len(block) - sum(len(line) for line, _ in end[start - self.gap :])]

    def _thin_end(self, block: bytes) -> list[tuple[bytes, Record]]:
        """Return the thin lines with which a block ends, each with its cells."""
        layout = self._layout
        lines = block[-_MOST_BYTES_BELOW:].splitlines(keepends=True)
        whole_lines = lines[1:] if len(block) > _MOST_BYTES_BELOW else lines
        found = []
        for line in reversed(whole_lines[-MOST_LINES_BELOW:]):
            [record] = records_of([line.decode()], layout.separator, layout.padded, strict=False)
            may_end_a_longer_cell = line.count(b'"') % 2
            if may_end_a_longer_cell or not is_thin(record, len(layout.heading.names)):
                break
            found.append((line, record))
        return found[::-1]


def _regular(block: bytes, layout: Layout) -> list[Any] | None:
    """Return the columns, if each line is one row of the right width."""
    has_quotes = b'"' in block
    if layout.padded:
        separator = layout.separator.encode()
        block = block.replace(separator + b" ", separator)
        starts = (separator + b" ", b"\n ", b"\r ")
        if has_quotes or block.startswith(b" ") or any(each in block for each in starts):
            return None
    keys = list(map(str, range(layout.width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(block) + 1, column_names=keys
            ),
            pyarrow.csv.ParseOptions(delimiter=layout.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns: list[Any] = table.columns
    named = len(layout.heading.names)
    if any(spare.null_count < len(spare) for spare in columns[named:]):
        return None
    # Arrow lets a stray quote swallow the lines after it.
    if has_quotes and (block.count(b'"') % 2 or any(map(_has_line_break, columns))):
        return None
    return columns[:named]


def _has_line_break(cells: Any) -> bool:
    content = (text_bytes(chunk)[1] for chunk in chunks_of(cells))
    return any(each.min(initial=255) <= 13 and np.isin(each, (10, 13)).any() for each in content)


def _irregular(lines: list[str], first: int, layout: Layout, source: DataFile) -> tuple[Batch, int]:
    """Return the rows and how many lines they take, as a cell may run on into the next block."""
    width = len(layout.heading.names)
    # The reader reaches the empty line at the end only inside an open quote.
    reader = records_of([*lines, ""], layout.separator, layout.padded)
    records, starts, finished = [], [], 0
    while finished < len(lines):
        try:
            record = next(reader)
        except CsvError:
            if reader.line_num > len(lines):
                break
            if sum(map(len, lines[finished : reader.line_num])) > LONGEST_LINE:
                raise DataError(
                    f"Line {first + finished:,} of {source} starts a cell longer than the limit of "
                    f"{LONGEST_LINE:,} characters. Is a quote left open?"
                ) from None
            # Text after a closing quote joins its cell, as in Arrow, unless lines were swallowed.
            line = lines[finished].rstrip("\r\n") + "\n"
            record = next(records_of([line], layout.separator, layout.padded, strict=False))
            if record[-1].endswith("\n"):
                raise DataError(
                    f"Line {first + finished:,} of {source} has a quote that doesn't close at the "
                    'end of its cell. Inside quotes, write a quote as "".'
                ) from None
        if len(record) != width:
            record = _to_width(record, width, f"Line {first + finished:,} of {source}", layout)
        records.append(record)
        starts.append(first + finished)
        finished = reader.line_num
    return from_records(records, starts, width), finished


def _to_width(record: list[str], width: int, place: str, layout: Layout) -> list[str]:
    if not any(cell.strip() for cell in record):
        return [""] * width
    if len(record) > width and not any(cell.strip() for cell in record[width:]):
        return record[:width]
    advice = (
        f"A cell that holds {layout.separator!r} needs quotes around it."
        if len(record) > width
        else "If the file was cut short, export it again; if the line is a note, remove it."
    )
    raise DataError(
        f"{place} should have {width:,} cells, but has {len(record):,}. {advice} "
        "If the layout was misjudged, pass --separator or --skip."
    )
