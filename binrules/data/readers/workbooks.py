"""A workbook's sheets as their filled rows.

calamine is many times faster than openpyxl, but lays a sheet out as a full rectangle, and takes a
formula without a value for an empty cell. So each sheet's XML is surveyed before it is loaded.
"""

import posixpath
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from binrules.data.readers.batches import is_too_sparse, too_sparse
from binrules.data.readers.data_file import DataFile
from binrules.data.readers.decompression import reporting
from binrules.errors import DataError

Place = tuple[int, int]
"""A cell's row and column, both from 0."""

HOW_TO_TIDY = "Delete whatever stands far from the table, or save the table as CSV."

# calamine needs 32 bytes for each cell of the rectangle.
_CELLS_ALWAYS_LAID_OUT = 2_000_000
_BLOCK_BYTES = 2**22
_MOST_DIGITS = 10
_PERCENT_FORMATS = ("9", "10")  # The ids of the built-in 0% and 0.00%.
_MERGE = re.compile(rb"""mergeCell\s[^>]*?ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)""")
_FORMULA = re.compile(rb"f(?:>|\s[^<>]*/>)")
# A formula of the type "str" may have the empty text for its value.
_FORMULA_WITHOUT_VALUE = re.compile(
    rb"""<(?:\w+:)?c\s(?=[^>]*?r=["']([A-Z]+)(\d+))(?:([^>]*t=["']str)?+[^>]*>)\s*"""
    rb"<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</[\w:]+>)\s*"
    rb"(?(3)|(?:<(?:\w+:)?v\s*(?:/>|></[\w:]+>)\s*)?)</"
)
_OPEN_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OPEN_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass
class Survey:
    """What a sheet's XML shows: its extent, and the cells that would pass for empty ones."""

    cells: int = 0
    height: int = 0
    width: int = 0
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    formulas_without_value: list[Place] = field(default_factory=list)


@dataclass(frozen=True)
class Worksheet:
    """A sheet's filled rows by their position. Each ends at its last filled cell."""

    name: str
    rows: dict[int, list[Any]]
    survey: Survey


@contextmanager
def open_workbook(source: DataFile) -> Iterator["Workbook"]:
    with reporting(source), Path(source).open("rb") as file:
        try:
            yield Workbook(source, file)
        except (CalamineError, ElementTree.ParseError) as error:
            raise DataError(f"Can't read {source} as a workbook: {error}.") from None


class Workbook:
    """An open workbook of any kind. Only Excel's XML kind `has_formats` that can be read."""

    def __init__(self, source: DataFile, file: IO[bytes]) -> None:
        self._source, self._file = source, file
        self._archive = zipfile.ZipFile(file) if zipfile.is_zipfile(file) else None
        parts = self._archive.namelist() if self._archive else []
        self.has_formats = "xl/workbook.xml" in parts
        self._surveys: dict[str, Survey] = {}
        if self._archive and "content.xml" in parts:  # calamine loads all its sheets at once.
            self._surveys = dict(_survey_open_document(self._archive))
            for name, survey in self._surveys.items():
                self._refuse_sparse(name, survey.height * survey.width, survey.cells)
        file.seek(0)
        self._book = CalamineWorkbook.from_filelike(file)
        sheets = self._book.sheets_metadata
        self.names = [each.name for each in sheets if each.typ == SheetTypeEnum.WorkSheet]

    def sheet(self, name: str) -> Worksheet:
        survey = self._surveys.get(name, Survey())
        if self._archive and self.has_formats:
            survey = _survey_excel(self._archive, name)
            if survey.height * survey.width > max(_CELLS_ALWAYS_LAID_OUT, 10 * survey.cells):
                rows = ((at, list(map(_value, row))) for at, row in self.formatted_rows(name))
                return Worksheet(name, self._filled(name, rows), survey)
        is_binary = not self.has_formats and not self._surveys
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=is_binary)
        if is_binary:
            survey.merged = sheet.merged_cell_ranges
        if sheet.start is None:
            return Worksheet(name, {}, survey)
        margin = [""] * sheet.start[1]
        rows = ((at, margin + row) for at, row in enumerate(sheet.iter_rows()))
        return Worksheet(name, self._filled(name, rows), survey)

    def may_show_percent(self) -> bool:
        """Tell whether any style of a cell could show it in per cent."""
        if not self._archive or "xl/styles.xml" not in self._archive.namelist():
            return False
        styles = ElementTree.fromstring(self._archive.read("xl/styles.xml"))
        formats = styles.iterfind("{*}numFmts/{*}numFmt")
        own = (each.get("numFmtId") for each in formats if "%" in each.get("formatCode", ""))
        used = {each.get("numFmtId") for each in styles.iterfind("{*}cellXfs/{*}xf")}
        return not used.isdisjoint([*_PERCENT_FORMATS, *own])

    def formatted_rows(self, name: str) -> Iterator[tuple[int, Any]]:
        """Yield the position and openpyxl's cells of each row that the sheet stores."""
        sheet = self._formatted[name]
        sheet.reset_dimensions()  # Each row then ends at its own last cell.
        return ((at, row) for at, row in enumerate(sheet.iter_rows()) if row)

    @cached_property
    def _formatted(self) -> Any:
        import openpyxl

        with warnings.catch_warnings(action="ignore"):
            return openpyxl.load_workbook(
                self._file, read_only=True, data_only=True, keep_links=False
            )

    def _filled(self, name: str, rows: Iterable[tuple[int, list[Any]]]) -> dict[int, list[Any]]:
        found, cells, filled = {}, 0, 0
        with warnings.catch_warnings(action="ignore"):
            for at, row in rows:
                if count := len(row) - row.count(""):
                    while row[-1] == "":
                        row.pop()
                    found[at], cells, filled = row, cells + len(row), filled + count
                    self._refuse_sparse(name, cells, filled)
        return found

    def _refuse_sparse(self, name: str, cells: int, filled: int) -> None:
        if is_too_sparse(cells, filled):
            raise too_sparse(f"The sheet {name!r} of {self._source}", cells, HOW_TO_TIDY)


def cell_name(place: Place) -> str:
    """Return a cell's name, such as B7."""
    from openpyxl.utils import get_column_letter

    return f"{get_column_letter(place[1] + 1)}{place[0] + 1}"


def _value(cell: Any) -> Any:
    """Return the value of openpyxl's cell as calamine would give it."""
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    return float(value) if type(value) is int else value


def _survey_excel(archive: zipfile.ZipFile, name: str) -> Survey:
    """Search a sheet's XML with patterns, since parsing it would take longer than loading it."""
    survey, rest = Survey(), b""
    with archive.open(_part_of(archive, name)) as part:
        while block := rest + (more := part.read(_BLOCK_BYTES)):
            end = max(block.rfind(b"row>"), 0) if more else len(block)
            block, rest = block[:end], block[end:]
            rows, columns = _references(block)
            survey.cells += len(rows)
            survey.height = int(rows.max(initial=survey.height))
            survey.width = int(columns.max(initial=survey.width))
            merges = _MERGE.findall(block)
            survey.merged += [(_place(*each[:2]), _place(*each[2:])) for each in merges]
            if _FORMULA.search(block):
                unsaved = _FORMULA_WITHOUT_VALUE.findall(block)
                survey.formulas_without_value += [_place(*each[:2]) for each in unsaved]
    return survey


def _references(block: bytes) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the row and the column, both from 1, of each reference such as r="B7"."""
    text = np.frombuffer(block + bytes(3), np.uint8)
    signs = np.flatnonzero(text == ord("="))
    before, after = text[signs - 1], text[signs + 1]
    at = signs[(before == ord("r")) & ((after == ord('"')) | (after == ord("'")))] + 2

    def read(first_digit: str, base: int, lowest: int) -> NDArray[Any]:
        """Read the number that starts at each place, and move the place past it."""
        numbers = np.zeros(len(at), np.int64)
        for _ in range(_MOST_DIGITS):
            digits = text.take(at) - ord(first_digit)  # A lower character wraps around.
            if not (is_digit := digits < base).any():
                break
            numbers += is_digit * (numbers * (base - 1) + digits + lowest)
            np.add(at, is_digit, out=at)
        return numbers

    columns, rows = read("A", 26, 1), read("0", 10, 0)
    is_cell = (columns > 0) & (rows > 0)
    return rows[is_cell], columns[is_cell]


def _part_of(archive: zipfile.ZipFile, name: str) -> str:
    """Return the path of a sheet's XML in the archive."""
    book, links = (
        ElementTree.fromstring(archive.read(each))
        for each in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    sheet = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    path = posixpath.normpath(posixpath.join("/xl", target))[1:].lower()
    for part in archive.namelist():
        if part.lower() == path:
            return part
    raise zipfile.BadZipFile(f"it lacks the sheet {name!r}")


def _place(letters: bytes, digits: bytes) -> Place:
    return int(digits) - 1, _column_number(letters) - 1


def _column_number(letters: bytes) -> int:
    return sum((each - ord("A") + 1) * 26**at for at, each in enumerate(reversed(letters)))


def _survey_open_document(archive: zipfile.ZipFile) -> Iterator[tuple[str, Survey]]:
    """Yield the name and the survey of each sheet of an OpenDocument file."""

    def count(element: ElementTree.Element, what: str) -> int:
        text = element.get(f"{_OPEN_TABLE}number-{what}", "")
        return int(text) if text.isdecimal() else 1

    survey, row = Survey(), 0
    with archive.open("content.xml") as part:
        for _, element in ElementTree.iterparse(part):
            if element.tag == f"{_OPEN_TABLE}table":
                yield element.get(f"{_OPEN_TABLE}name", ""), survey
                survey, row = Survey(), 0
            elif element.tag == f"{_OPEN_TABLE}table-row":
                column, next_row = 0, row + count(element, "rows-repeated")
                for cell in element:
                    place, column = (row, column), column + count(cell, "columns-repeated")
                    if cell.get(_OPEN_VALUE_TYPE):
                        survey.cells += 1
                        survey.height, survey.width = next_row, max(survey.width, column)
                    elif cell.get(f"{_OPEN_TABLE}formula") and not len(cell):
                        survey.formulas_without_value.append(place)
                    down, across = count(cell, "rows-spanned"), count(cell, "columns-spanned")
                    if down * across > 1:
                        survey.merged.append((place, (row + down - 1, place[1] + across - 1)))
                row = next_row
                element.clear()
