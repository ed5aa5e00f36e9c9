"""The table on a worksheet, as text."""

import datetime
import re
import warnings
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice, zip_longest
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa

from binrules.data.columns.cleanings import Cleanings
from binrules.data.columns.names import Names, folded
from binrules.data.columns.numbers import NumberFormat
from binrules.data.readers.batches import Batch, is_too_sparse, too_sparse
from binrules.data.readers.data_file import DataFile
from binrules.data.readers.footnotes import MOST_LINES_BELOW, describe_notes, start_of_notes
from binrules.data.readers.layout import SAMPLED_ROWS, Heading, find_heading, find_number_format
from binrules.data.readers.workbooks import (
    HOW_TO_TIDY,
    Workbook,
    Worksheet,
    cell_name,
    open_workbook,
)
from binrules.errors import DataError, hint, listing, warn

# In a number's format, these parts are shown as they stand, so a % in them scales nothing.
_LITERALS = re.compile(r'"[^"]*"|[\\_*].')


@dataclass(frozen=True)
class Sheet:
    """A worksheet's table. In the columns `shown_in_percent`, a stored 0.12 is the text 12%."""

    names: Names
    number_format: NumberFormat
    rows: Batch
    shown_in_percent: set[str]


def read_sheet(source: DataFile, expected: Collection[str], cleanings: Cleanings) -> Sheet:
    """Read the table of the one sheet that can be meant, whose header holds `expected` names."""
    with open_workbook(source) as book:
        sheet = _choose_sheet(book, source, expected)
        heading, first = _find_heading(sheet, source, expected)
        names, width = heading.header(source), len(heading.names)
        end, notes = _find_end(sheet, source, first, width)
        # In a lone column an empty row is a missing value.
        lines = [*range(first, end)] if width == 1 else [n for n in sheet.rows if first <= n < end]
        body = {line: sheet.rows.get(line, []) for line in lines}
        if is_too_sparse(cells := len(body) * width, sum(map(_count_filled, body.values()))):
            raise too_sparse(f"The table of {source}", cells, HOW_TO_TIDY)
        number_format = _find_number_format(body, source)
        marks = [number_format.of_column(at).decimal or "." for at in range(width)]
        in_percent = list(_percent_cells(source, book, sheet.name, body, names, cleanings))

    for line, column in in_percent:
        shown = Decimal(repr(body[line][column])).scaleb(2)
        body[line][column] = f"{shown:f}%".replace(".", marks[column])
    if beside := [line + 1 for line, row in body.items() if _holds_anything(row[width:])]:
        warn(
            f"{source} has cells to the right of its table, as in row {beside[0]:,}; none is read."
        )
    held = {n + 1: row[:width] for n, row in body.items()}
    rows = _as_batch({n: e for n, e in held.items() if width == 1 or _holds_anything(e)}, marks)
    rows = replace(
        rows,
        empty_rows=max(end - first, 0) - len(rows.lines),
        faults=_faults(sheet, source, lines, range(first, end if notes else 2**31), width),
        notes=notes,
    )
    return Sheet(names, number_format, rows, {names.all[column] for _, column in in_percent})


def _as_batch(rows: dict[int, list[Any]], decimals: Sequence[str]) -> Batch:
    """Return the rows, by their number, as columns. Plain numbers are spelt only on demand."""
    columns = [each[1:] for each in zip_longest(decimals, *rows.values(), fillvalue="")]

    def written(at: int) -> Any:
        texts = [_as_text(cell, decimals[at]) or None for cell in columns[at]]
        return pa.chunked_array([pa.array(texts, pa.string())])

    def parsed(at: int) -> Any:
        cells = [None if cell == "" else cell for cell in columns[at]]
        types = set(map(type, cells)) - {NoneType}
        is_plain = types == {str} or (types == {float} and decimals[at] == ".")
        return pa.chunked_array([pa.array(cells)]) if is_plain else written(at)

    lines = np.array(list(rows), np.int64)
    return Batch(list(map(parsed, range(len(columns)))), lines, written=written)


def _find_heading(
    sheet: Worksheet, source: DataFile, expected: Collection[str]
) -> tuple[Heading, int]:
    """Return the heading, and the position of the first row of data."""
    below = (n for n, row in sheet.rows.items() if n >= (source.skip or 0) and _holds_anything(row))
    top = next(below, 0)
    rows = [sheet.rows.get(line, []) for line in range(top, top + SAMPLED_ROWS)]
    width = max(_used_width(rows), len(source.columns)) if top >= (source.skip or 0) else 0
    heading = find_heading([_as_texts(row, "." * width) for row in rows], source, expected)
    return heading, top + heading.rows


def _find_end(sheet: Worksheet, source: DataFile, first: int, width: int) -> tuple[int, str | None]:
    """Return the position after the last row of data, and a sentence about any notes below it."""

    def end_before(line: float) -> int:
        filled = (n for n in reversed(sheet.rows) if n < line and _holds_anything(sheet.rows[n]))
        return next(filled, -1) + 1

    def texts(lines: range) -> list[list[str]]:
        return [_as_texts(sheet.rows.get(line, []), "." * width) for line in lines]

    end = end_before(float("inf"))
    below = range(first, end)[-MOST_LINES_BELOW:]
    last = texts(below)
    start = start_of_notes(last, texts(range(first, end)[:SAMPLED_ROWS]), width)
    if start == len(last) or not source.notes:
        return end, None
    notes = describe_notes(last[start:], f"row {below[start] + 1:,}", source)
    return end_before(below[start]), notes


def _find_number_format(body: dict[int, list[Any]], source: DataFile) -> NumberFormat:
    """Judge by the numbers that were typed as text. The others are written to match them."""
    sample = islice(body.values(), SAMPLED_ROWS)
    typed = [[cell if isinstance(cell, str) else "" for cell in row] for row in sample]
    found = find_number_format(typed, source, points_may_group=False)
    return found if found.decimal else replace(found, point="decimal")


def _faults(
    sheet: Worksheet, source: DataFile, lines: list[int], extent: range, width: int
) -> dict[int, str]:
    """Find the columns with a cell that looks empty but isn't, on the `lines` that hold data."""
    faults: dict[int, str] = {}
    for (top, left), (bottom, right) in sheet.survey.merged:
        if not _holds_anything(sheet.rows.get(top, [])[left : left + 1]):
            continue
        covered = lines[bisect_left(lines, top) : bisect_left(lines, bottom + 1)]
        for column in range(left, min(right + 1, width)) if covered else ():
            if column not in faults and (column > left or covered != [top]):
                faults[column] = (
                    f"{source} has merged cells among its rows, at {cell_name((top, left))}:"
                    f"{cell_name((bottom, right))}. Unmerge them, and give each its own value."
                )
    for line, column in sheet.survey.formulas_without_value:
        if line in extent and column not in faults:
            faults[column] = _never_calculated(source, line, column)
    return faults


def _never_calculated(source: DataFile, line: int, column: int) -> str:
    return (
        f"{source} has a formula with no stored value, at {cell_name((line, column))}. "
        "Open the file in a spreadsheet program and save it, so that formulas are calculated."
    )


def _percent_cells(
    source: DataFile,
    book: Workbook,
    sheet: str,
    body: dict[int, list[Any]],
    names: Names,
    cleanings: Cleanings,
) -> Iterator[tuple[int, int]]:
    """Yield the places in `body` of numbers that are shown in per cent, as far as that matters.

    Where 12% is 0.12 it changes no value, so a fit needs only the first rows, to record it.
    """
    if cleanings.kept_as_written is not None:
        return
    in_whole = [name for name, each in cleanings.decided.items() if each.percent == "number"]
    if not book.has_formats:
        for name, column in zip(in_whole, map(names.position, in_whole), strict=True):
            if any(_is_number(row[column]) for row in body.values() if column < len(row)):
                raise DataError(
                    f"The spec reads 12% in {name!r} as 12, but {source} doesn't tell whether its "
                    "numbers are shown in per cent. Save it as .xlsx or as CSV."
                )
        return
    changes_values = bool(in_whole) or source.percent == "number"
    if (not changes_values and cleanings.decided) or not book.may_show_percent():
        return
    last = max(body if changes_values else islice(body, SAMPLED_ROWS), default=-1)
    with warnings.catch_warnings(action="ignore"):
        for line, cells in book.formatted_rows(sheet):
            if line > last:
                break
            values = body.get(line, [])[: len(names.all)]
            for column, (value, cell) in enumerate(zip(values, cells, strict=False)):
                if _is_number(value) and "%" in _LITERALS.sub("", cell.number_format or ""):
                    yield line, column


def _is_number(cell: Any) -> bool:
    return type(cell) in (int, float)


def written_rows(source: DataFile) -> dict[str, dict[int, list[str]]]:
    """Return the filled rows by number, of the table's sheet and then of any not ruled out."""
    with open_workbook(source) as book:
        table = _choose_sheet(book, source, ())
        others = [name for name in book.names if name != table.name and not source.sheet]
        sheets = [table, *map(book.sheet, others)]
    for place in table.survey.formulas_without_value:
        raise DataError(_never_calculated(source, *place))
    written = {}
    for sheet in sheets:
        width = _used_width(sheet.rows.values())
        if is_too_sparse(
            cells := width * len(sheet.rows), sum(map(_count_filled, sheet.rows.values()))
        ):
            raise too_sparse(f"The sheet {sheet.name!r} of {source}", cells, HOW_TO_TIDY)
        marks = (source.decimal or ".") * width
        written[sheet.name] = {line + 1: _as_texts(row, marks) for line, row in sheet.rows.items()}
    return written


def _choose_sheet(book: Workbook, source: DataFile, expected: Collection[str]) -> Worksheet:
    if source.sheet is not None:
        if source.sheet not in book.names:
            advice = hint(source.sheet, book.names)
            raise DataError(f"{source} has no sheet {source.sheet!r}. {advice}")
        return book.sheet(source.sheet)
    sheets = [sheet for sheet in map(book.sheet, book.names) if sheet.rows]
    if not sheets:
        raise DataError(f"{source} is empty.")
    if len(sheets) > 1:
        sheets = [each for each in sheets if _could_be_table(each, expected)] or sheets
    if len(sheets) > 1:
        choices = listing([sheet.name for sheet in sheets])
        raise DataError(f"{source} has several sheets. Pass --sheet with one of: {choices}.")
    return sheets[0]


def _could_be_table(sheet: Worksheet, expected: Collection[str]) -> bool:
    rows = list(islice(sheet.rows.values(), SAMPLED_ROWS))
    if not expected:
        return len(rows) > 1 and any(_count_filled(row) > 1 for row in rows)
    cells = {folded(_as_text(cell, ".")) for row in rows for cell in row if cell != ""}
    return cells.issuperset(map(folded, expected))


def _used_width(rows: Iterable[list[Any]]) -> int:
    """Count the columns up to the last that holds more than spaces."""
    cells = (each for row in rows for each in enumerate(row, 1) if each[1] != "")
    return max((column for column, cell in cells if _holds_anything([cell])), default=0)


def _count_filled(row: list[Any]) -> int:
    return len(row) - row.count("")


def _holds_anything(cells: list[Any]) -> bool:
    for cell in cells:  # noqa: SIM110  # This runs for each row, and `any` takes twice as long.
        if not isinstance(cell, str) or cell.strip():
            return True
    return False


def _as_texts(row: list[Any], decimals: Sequence[str]) -> list[str]:
    """Return a cell for each column, as text with that column's decimal mark."""
    return [*map(_as_text, row, decimals), *[""] * (len(decimals) - len(row))]


def _as_text(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return str(cell)
