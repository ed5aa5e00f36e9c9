"""A table of a card as the text that it shows, with the cells that stand around it."""

import math
import re
import shutil
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from binrules.cleanup import cleaning_up_if_terminated, scratch_folder
from binrules.data.columns.frames import Frame
from binrules.data.columns.names import folded
from binrules.data.columns.numbers import NumberFormat, UnclearNumberError, decimal_mark
from binrules.data.columns.table import Table
from binrules.data.columns.values import ValueTable
from binrules.data.open import open_table
from binrules.data.readers.cells import CellTable
from binrules.data.readers.data_file import DataFile, as_data_file
from binrules.data.readers.decompression import text_blocks
from binrules.data.readers.delimited import lines_of
from binrules.data.readers.formats import format_of
from binrules.data.readers.layout import SAMPLED_ROWS, records_of, sniff
from binrules.errors import DataError
from binrules.files import is_path
from binrules.importers.exports import refuse_pickle
from binrules.rules import MISSING_WORDS

IsHeader = Callable[[Sequence[str]], bool]


@dataclass(frozen=True)
class Line:
    """A line of a file or a row of a worksheet.

    `number` counts from 1. It `is_padded` if a space follows each of its separators.
    """

    number: int
    place: str
    cells: Sequence[str]
    is_padded: bool = False


@dataclass(frozen=True)
class Rearranged:
    """A table that was put together from a file's lines: its rows, their places, and the rest."""

    rows: list[dict[str, str]]
    places: list[str]
    notes: list[Line]

    def add(self, line: Line, cells: dict[str, str]) -> None:
        """Add a row, given as its cells by column, that comes from this line."""
        self.rows.append(cells)
        self.places.append(line.place)


Rearrange = Callable[[Sequence[Line], str], Rearranged | None]


class Sheet:
    """A file or a frame whose cells are read as the text that they show, untrimmed.

    `is_header` recognises the row that names the columns. `rearrange` may make a table of lines
    that aren't one. `marks` may give the `decimal` and `percent` of `DataFile`, which a frame has
    no other way to declare.
    """

    def __init__(
        self,
        source: Any,
        how_to_export: str,
        is_header: IsHeader,
        rearrange: Rearrange | None = None,
        **marks: Any,
    ) -> None:
        self.title = str(source) if is_path(source) else "The table"
        self._how_to_export = how_to_export
        self.above: list[Line] = []
        self._from_header: list[Line] = []
        self._other_sheets: list[Line] = []
        self._is_padded = False
        self._rearrange = rearrange
        self._places: list[str] = []
        marks = {option: value for option, value in marks.items() if value is not None}
        options = replace(as_data_file(source if is_path(source) else "frame"), **marks)
        if is_path(source):
            refuse_pickle(source, how_to_export)
            with _readable_twice(options) as file:
                table = self._open(file, is_header)
        else:
            table = open_table(source)
            table = self._rearranged(_frame_lines(table)) or table
        assert isinstance(table, ValueTable)
        self._table = table
        self._values = table.values_by_column() if isinstance(table, Frame) else None
        self._spelling = table.number_format if isinstance(table, CellTable) else _spelling(options)
        self.declares_decimal = options.decimal is not None
        self.percent, self.missing_words = options.percent, options.na
        self.names, self.rows = table.names, table.rows
        self._is_file = is_path(source)

    @property
    def is_rearranged(self) -> bool:
        return bool(self._places)

    def where(self, row: int) -> str:
        """Return how a message names the row at this position."""
        return self._places[row] if self._places else self._table.where(row)

    def _rearranged(self, lines: Sequence[Line]) -> Table | None:
        found = self._rearrange and self._rearrange(lines, self.title)
        if not found or not found.rows:
            return None
        names = list(dict.fromkeys(name for row in found.rows for name in row))
        self.above, self._places = found.notes, found.places
        self._from_header = [Line(0, found.places[0], names)] + [
            Line(at, place, [row.get(name, "") for name in names])
            for at, (place, row) in enumerate(zip(found.places, found.rows, strict=True), 1)
        ]
        return open_table({name: [row.get(name, "") for row in found.rows] for name in names})

    def _open(self, file: DataFile, is_header: IsHeader) -> Any:
        """Open the table at its header, and keep the lines that the reader would pass over."""
        lines, self._other_sheets, separator = _written_lines(file)
        candidates = [at for at, line in enumerate(lines) if line.number > (file.skip or 0)]
        if file.header is not False and (
            joined := self._rearranged([lines[at] for at in candidates])
        ):
            return joined
        start = next((at for at in candidates if is_header(lines[at].cells)), None)
        if start is not None and file.header is not False:
            file = replace(file, skip=lines[start].number - 1, header=True, separator=separator)
            self._is_padded = lines[start].is_padded and file.trim
        table = open_table(replace(file, notes=False))  # One may hold the base points.
        if start is None:
            has_header = file.header is not False and not file.columns
            start = max(len(lines) - table.rows - has_header, 0)
        self.above, self._from_header = lines[:start], lines[start:]
        return table

    def beside(self, used: Collection[str]) -> list[Line]:
        """Return the lines from the header on without the `used` columns, then other sheets."""
        positions = set(map(self._table.header.position, used))
        lines = [
            replace(line, cells=[text for at, text in enumerate(line.cells) if at not in positions])
            for line in self._from_header
        ]
        return lines + self._other_sheets

    def unused_columns(self, used: Collection[str]) -> dict[str, list[str]]:
        """Return the cells of every other column, whether or not it has a heading."""
        names = enumerate(self._table.header.all)
        return {name: self._texts_at(at) for at, name in names if name not in used}

    def find(self, name: str) -> str:
        """Return the column's name as the table spells it."""
        try:
            return self._table.find(name)
        except DataError as error:
            raise DataError(f"{error} {self._how_to_export}") from None

    def texts(self, name: str) -> list[str]:
        """Return a column's cells, with the empty text for an empty one."""
        return self._texts_at(self._table.header.position(self.find(name)))

    def _texts_at(self, position: int) -> list[str]:
        if self._values:
            return list(map(_shown, self._values[position]))
        distinct = self._table.column_at(position).distinct()
        levels = [*map(_shown, distinct.levels), ""]
        if self._is_padded and position > 0:  # The header shows that the space is the separator's.
            levels = [level.removeprefix(" ") for level in levels]
        return [levels[code] for code in distinct.codes.tolist()]

    def numbers(self, name: str) -> list[float]:
        """Return a column in which every cell must be a finite number."""
        self.take_decimal_from(name)
        numbers = []
        for row, text in enumerate(self.texts(name)):
            if (number := self.number(text)) is None:
                raise DataError(
                    f"{self.title} has {text!r} for {name!r} at {self.where(row)}, not a number. "
                    "Correct it, or remove the row if it is no bin."
                )
            numbers.append(number)
        return numbers

    def feature_names(self, name: str) -> list[str]:
        """Return a column of names, with one spelling for those that differ only invisibly."""
        texts = self.texts(name)
        spellings: dict[str, str] = {}
        for text in sorted(dict.fromkeys(texts), key=len):
            spellings.setdefault(_visible(text), text)
        return [spellings[_visible(text)] for text in texts]

    def take_decimal_from(self, name: str) -> None:
        """Read every number with the decimal mark that a column of points proves, if it does."""
        marks = set(filter(None, map(decimal_mark, self.texts(name))))
        if len(marks) == 1 and not self.declares_decimal and self._is_file:
            self._spelling = self._spelling.with_decimal(marks.pop())

    def number(self, text: str) -> float | None:
        """Return the finite number that a text spells, or None. Two readings are refused."""
        try:
            number = self._spelling.number(text, self.percent)
        except UnclearNumberError:
            raise self._unclear(text) from None
        except ValueError:
            return None
        if "," in text and self._spelling.decimal is None and not number.is_integer():
            raise self._unclear(text)
        return number if math.isfinite(number) else None

    def _unclear(self, text: str) -> DataError:
        if "%" in text and self.percent is None:
            return DataError(
                f"the number {text!r} is unclear. If the column holds 12% as 12, pass --percent "
                "number; if as 0.12, pass --percent fraction."
            )
        readings = {}
        for mark in ".,":
            with suppress(ValueError):
                readings[mark] = self._spelling.with_decimal(mark).number(text.replace("%", ""))
        if len(readings) == 2:
            digits = text.replace(",", "."), re.sub("[.,]", "", text)
            first, second = digits if "." in text else digits[::-1]
            advice = (
                f"It could be {first} or {second}. "
                "Pass --decimal '.' for the first, or --decimal ',' for the second."
            )
        elif self._spelling.decimal and not self.declares_decimal:
            advice = f"Write it with the decimal mark of the points, {self._spelling.decimal!r}."
        else:
            mark = next(iter(readings), ",")
            advice = f"If {mark!r} is the decimal mark, pass --decimal {mark!r}."
        if "," in text:
            advice += " If the comma parts two values, put a space after it."
        return DataError(f"{text!r} is unclear. {advice}")


def header_with(*names: str) -> IsHeader:
    """Return a test for a header that has all these names, in any case."""
    return lambda cells: set(map(folded, cells)).issuperset(map(folded, names))


def _written_lines(file: DataFile) -> tuple[list[Line], list[Line], str | None]:
    """Return a file's lines that hold anything, those of its other sheets, and its separator."""
    lines: list[Line] = []
    if file.parts() != [file] or format_of(file) not in ("workbook", "delimited"):
        return [], [], None
    if format_of(file) == "workbook":
        from binrules.data.readers.worksheets import written_rows

        lines, *others = (
            _filled(
                Line(number, f"row {number:,} of the sheet {name!r}", cells)
                for number, cells in rows.items()
            )
            for name, rows in written_rows(file).items()
        )
        return lines, [line for sheet in others for line in sheet], None
    text = list(lines_of(b"".join(text_blocks(file))))
    head = text[: (file.skip or 0) + SAMPLED_ROWS]
    separator = sniff(head, file, (), keeps_spaces=False).separator
    number = 1
    reader = records_of(text, separator, padded=True, strict=False)
    for cells in reader:
        is_padded = text[number - 1].count(f"{separator} ") == len(cells) - 1
        lines.append(Line(number, f"line {number:,}", cells, is_padded))
        number = reader.line_num + 1
    return _filled(lines), [], separator


def _frame_lines(table: Table) -> list[Line]:
    """Return a frame's headings and rows as lines."""
    if not isinstance(table, Frame) or not (columns := table.values_by_column()):
        return []
    rows = enumerate(zip(*columns, strict=True))
    lines = (Line(at + 2, table.where(at), list(map(_shown, cells))) for at, cells in rows)
    return _filled([Line(1, "the headings", list(map(str, table.header.all))), *lines])


def _filled(lines: Iterable[Line]) -> list[Line]:
    trimmed = (replace(line, cells=[cell.strip() for cell in line.cells]) for line in lines)
    return [line for line in trimmed if any(line.cells)]


@contextmanager
def _readable_twice(file: DataFile) -> Iterator[DataFile]:
    """Yield the file itself or, since a pipe can be read only once, a private copy of that."""
    path = Path(file)
    if not path.is_fifo():
        yield file
        return
    with cleaning_up_if_terminated(), scratch_folder() as folder:
        copy = Path(folder, path.name)
        with path.open("rb") as pipe, copy.open("wb") as target:
            shutil.copyfileobj(pipe, target)
        yield replace(file, path=copy)


def _spelling(options: DataFile) -> NumberFormat:
    if options.decimal == ",":
        return NumberFormat("thousands", "decimal")
    return NumberFormat("decimal", "thousands" if options.decimal else "unknown")


def _visible(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def _shown(value: object) -> str:
    if isinstance(value, str):
        return value
    text = repr(value).removesuffix(".0") if type(value) is float else str(value)
    return "" if text in MISSING_WORDS else text
