"""The table of a CSV file, a worksheet or JSON Lines, which reads numbers from text."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from binrules.data.columns.adapters import ArrowColumn, Distinct, Stored
from binrules.data.columns.arrays import chunks_of, text_bytes, to_numpy
from binrules.data.columns.cleanings import with_spelt_codes
from binrules.data.columns.names import Names
from binrules.data.columns.numbers import NumberFormat, digits_pattern, has_currency, has_percent
from binrules.data.readers.batches import Batch
from binrules.data.readers.data_file import DataFile
from binrules.data.readers.file_table import FileTable, without
from binrules.errors import DataError
from binrules.rules import MISSING_WORDS, SPACE, Cleaning, ValueType
from binrules.scoring import Numbers, Texts
from binrules.spec.cleaning import TRUTH

_SHORT_COLUMN_BYTES = 2**20
_CELLS_TRIED_FIRST = 64
_PLAIN_NUMBER = re.compile(r" *[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)? *", re.ASCII)
_LONGEST_DAY = len("2025-01-31")
_TIMESTAMP = r"^(?:(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d.*|(\d[\d./-]{5,9}) \d\d?:\d\d(?::\d\d)?$)"


class CellTable(FileTable):
    """A table whose cells are all text.

    An empty cell is null. It is the empty text unless the format `has_nulls` of its
    own, as JSON does. A worksheet knows which columns it shows in per cent.
    """

    has_only_text = True

    def __init__(
        self,
        source: DataFile,
        names: Names,
        number_format: NumberFormat,
        batches: Sequence[Batch],
        *,
        unit: str = "line",
        has_nulls: bool = False,
        shown_in_percent: Collection[str] = (),
    ) -> None:
        lines = np.concatenate([np.empty(0, np.int64), *(batch.lines for batch in batches)])

        @cache
        def text_at(position: int) -> Any:
            chunks = [chunk for batch in batches for chunk in batch.text(position).chunks]
            cells = pa.chunked_array(chunks, pa.string())
            # A wide file's columns come in slivers, each of which would cost its own calls.
            is_short = len(chunks) > 1 and cells.get_total_buffer_size() < _SHORT_COLUMN_BYTES
            return pa.chunked_array([cells.combine_chunks()]) if is_short else cells

        def where(row: int) -> str:
            return f"{unit} {lines[row]:,}"

        super().__init__(source, names, len(lines), lambda at: ArrowColumn(text_at(at)), where)
        self.source, self.number_format = source, number_format
        self.text_at, self._batches = text_at, batches
        self._faults = {at: why for batch in batches for at, why in batch.faults.items()}
        self.empty_rows = sum(batch.empty_rows for batch in batches)
        self.footnotes = batches[-1].notes if batches else None
        self.has_nulls, self.shown_in_percent = has_nulls, shown_in_percent

    def _forget_readings(self) -> None:
        super()._forget_readings()
        self._parsed: dict[str, Numbers] = {}

    def cells(self, name: str) -> Any:
        return self.text_at(self._position(name))

    def stored(self, name: str) -> Stored:
        return self.column_at(self._position(name))

    def is_categorical(self, name: str) -> bool:
        return False

    def is_ordered(self, name: str) -> bool:
        return False

    def is_blank(self, name: str) -> bool:
        return sum(each.null_count for each in self._as_read(name)) == self.rows

    def _position(self, name: str) -> int:
        """Find a column that is about to be used, and refuse it if it has a fault."""
        position = self.header.position(name)
        if fault := self._faults.get(position):
            raise DataError(fault)
        return position

    def _as_read(self, name: str) -> list[Any]:
        position = self._position(name)
        return [batch.columns[position] for batch in self._batches]

    def _has_parsed_numbers(self, name: str) -> bool:
        """Tell whether the reader has parsed the whole column as numbers, as it may in JSON."""
        types = {each.type for each in self._as_read(name)} - {pa.null()}
        if not types or not types <= {pa.int64(), pa.float64()}:
            return False
        cleaning = self.cleaning_of(name)  # A word such as "-999" matches only the text.
        return with_spelt_codes(cleaning, partial(self._code, name)) == cleaning

    def as_written(self, name: str, value_type: ValueType, rows: slice) -> list[Any]:
        cells: list[Any] = self.cells(name)[rows].to_pylist()
        if not self.has_nulls:
            cells = [cell or "" for cell in cells]
        if value_type == "text":
            return cells
        # Only a reader knows what $1,200 or 25,5 spells, so those are given as numbers.
        numbers = self._numbers(name, is_boolean=value_type == "boolean")[rows].tolist()
        cleaning, read = self.cleaning_of(name), self._reader(name)

        def is_plain(cell: str | None) -> bool:
            if cell is None or cleaning.is_no_number(cell) or cell.strip(SPACE).lower() in TRUTH:
                return True
            return bool(_PLAIN_NUMBER.fullmatch(cell)) and (
                "." not in cell or read(cell) == float(cell)
            )

        plain = set(filter(is_plain, distinct := set(cells)))
        if len(plain) < len(distinct):
            self.notes.converted.add(name)
        pairs = zip(cells, numbers, strict=True)
        return [cell if cell in plain else number for cell, number in pairs]

    def numbers(self, name: str) -> Numbers:
        types = {self._types.get((self.find(name), each)) for each in (False, True)}
        return cast(Numbers, self.cleaned(name, "boolean" if "boolean" in types else "number"))

    def _texts(self, name: str) -> Texts:
        written = self._distinct(name)
        texts, kept = Texts(written.codes, written.levels), self.cleanings.kept_as_written
        if self.has_nulls:
            return texts
        if kept is not None:
            listed = kept.get(self._given_name(name), frozenset())
            stripped = [v if v in listed else v.strip() or None for v in texts.levels]
            return texts.renamed(stripped) if self.source.trim else texts
        if not self.cells(name).null_count:
            return texts
        return Texts(texts.codes.astype(np.int32) % (len(texts.levels) + 1), [*texts.levels, ""])

    def _distinct_dates(self, name: str) -> Distinct:
        cells = self.cells(name)
        if self.date_format or (pc.max(pc.binary_length(cells)).as_py() or 0) <= _LONGEST_DAY:
            return self.present(name)
        # Timestamps are all different, but their days are few.
        if words := [each for each in self.cleaning_of(name).words if each]:
            cells, _ = without(pc.ascii_trim_whitespace(cells), words)  # One may hold a time.
        cells = pc.replace_substring_regex(cells, _TIMESTAMP, r"\1\2")
        return self.present(name, ArrowColumn(cells).distinct())

    def _format_of(self, name: str) -> NumberFormat:
        return self.number_format.of_column(self.header.position(name))

    def _code(self, name: str, word: str) -> float:
        """Read a word for missing in the column's number format, or else as a program would."""
        try:
            return self._format_of(name).number(word, self.source.percent)
        except (ValueError, DataError):
            return super()._code(name, word)

    def _number(self, value: Any) -> float:
        return self.number_format.number(value, self.source.percent)

    def _reader(self, name: str) -> Callable[[Any], float]:
        cleaning, number_format = self.cleaning_of(name), self._format_of(name)
        percent = cleaning.percent or self.source.percent
        return lambda cell: (
            math.nan if cleaning.is_no_number(cell) else number_format.number(cell, percent)
        )

    def _settle_cleaning(self, name: str) -> Cleaning:
        cleaning, asked = super()._settle_cleaning(name), self.source.percent
        if cleaning.percent and asked and asked != cleaning.percent:
            raise DataError(
                f"The spec reads per cent in {name!r} as a {cleaning.percent}, but --percent says "
                f"{asked}. Leave --percent out."
            )
        if not (cleaning.percent or asked) and self.find(name) in self.shown_in_percent:
            return replace(cleaning, percent="fraction")  # That is the value that it stores.
        return cleaning

    def _numbers(self, name: str, is_boolean: bool) -> Numbers:
        if name in self._parsed:
            return self._parsed[name]
        if self._has_parsed_numbers(name):
            parts = [to_numpy(each, np.float64, math.nan) for each in self._as_read(name)]
            return np.concatenate(parts)
        found = self._plain_numbers(name)
        if found is None and is_boolean:
            self._note_missing(name, (values := self._distinct(name)).levels)
            return self._spread(name, values, is_boolean)
        if found is None:
            found = self._dressed_numbers(name)
        self._parsed[name] = found
        return found

    def _plain_numbers(self, name: str) -> Numbers | None:
        """Read the usual column, as Arrow can in one pass, or return None for any other."""
        cells, number_format = self.cells(name), self._format_of(name)
        content = [text_bytes(chunk)[1] for chunk in chunks_of(cells)]

        def holds(mark: str) -> bool:
            return any((each == ord(mark)).any() for each in content)

        if number_format.point != "decimal" and holds("."):
            return None
        own_words = [each for each in self.cleaning_of(name).words if each]
        if is_padded := holds(SPACE):
            cells = pc.ascii_trim_whitespace(cells)
        words: list[str] = []
        if own_words or is_padded or any(map(_has_letters, content)):
            cells, words = without(cells, ["", *MISSING_WORDS, *own_words])
        if number_format.comma == "decimal" and holds(","):
            cells = pc.replace_substring(cells, ",", ".")
        try:
            cells[:_CELLS_TRIED_FIRST].cast(pa.float64())  # Failing on every cell is slow.
            found = to_numpy(cells.cast(pa.float64()), np.float64, math.nan)
        except pa.ArrowInvalid:
            return None
        if np.count_nonzero(np.isnan(found)) != cells.null_count:
            return None  # Arrow knows forms of NaN that the rules don't.
        self._note_missing(name, words)
        return found

    def _dressed_numbers(self, name: str) -> Numbers:
        """Read any column: its commonest forms with Arrow, and each other cell by the rules."""
        cells = pc.ascii_trim_whitespace(self.cells(name))
        number_format = self._format_of(name)
        decimal = number_format.decimal
        unsettled = r"\d+(?:\.\d*)?" if number_format.point == "decimal" else r"\d+"
        number = digits_pattern(decimal) if decimal else unsettled
        signs = [sign for sign in "$£€¥" if pc.any(pc.match_substring(cells, sign)).as_py()]
        pattern = f"^-?(?:{number}(?: ?[$£€¥])?|[$£€¥] ?{number})$"
        usable, words = without(cells, self.cleaning_of(name).words)
        bare = to_numpy(pc.match_substring_regex(usable, pattern), bool)
        digits = cells.filter(bare)
        for mark in [*",. '".replace(decimal or ".", ""), *signs]:
            digits = pc.replace_substring(digits, mark, "")
        if decimal == ",":
            digits = pc.replace_substring(digits, ",", ".")

        rest = ArrowColumn(cells.filter(~bare)).distinct()
        codes = np.full(self.rows, -1, np.int32)
        codes[~bare] = rest.codes
        found = self._spread(name, Distinct(codes, rest.levels), is_boolean=False)
        found[bare] = to_numpy(digits.cast(pa.float64()), np.float64)
        self._note_missing(name, [*words, *rest.levels])
        if signs or any(map(has_currency, rest.levels)):
            self._note(name, "currency signs were dropped")
        cleaning = self.cleaning_of(name)
        if percent := cleaning.percent or self.source.percent:
            numbers = (each for each in rest.levels if not cleaning.is_no_number(each))
            if any(map(has_percent, numbers)):
                self.notes.percent[self.find(name)] = percent
        return found

    def type_of(self, name: str, categorical: bool = False) -> ValueType:
        if self.find(name) not in self.declared and self._has_parsed_numbers(name):
            return "number"
        found = super().type_of(name, categorical)
        if found == "text":
            self.notes.forget(self.find(name))  # They told of trying to read it as numbers.
        return found

    def reads_as_numbers(self, name: str) -> bool:
        # A few cells show most text. They are read slowly, so a short batch gives fewer.
        tried = min(_CELLS_TRIED_FIRST, 1 + self.rows // 1_000)
        try:
            read = self._reader(name)
            for cell in self.cells(name)[:tried].drop_null().to_pylist():
                read(cell)
            self._numbers(name, is_boolean=False)
        except (ValueError, DataError):
            return False
        return True

    def first_code(self, name: str) -> str | None:
        return next(filter(None, map(_first_code, chunks_of(self.cells(name)))), None)


def _has_letters(content: Any) -> bool:
    """Tell whether the bytes hold anything past the digits, other than the e of an exponent."""
    return bool(
        content.max(initial=0) > ord("9") and (content[content > ord("9")] != ord("e")).any()
    )


def _first_code(cells: Any) -> str | None:
    """Return the first cell like 007 in a chunk of numbers, looking only at likely ones."""
    offsets, content = text_bytes(cells)
    if not len(content):
        return None
    first = content.take(offsets[:-1], mode="clip")
    zeros = np.flatnonzero(first == ord("0"))
    zeros = zeros[offsets[zeros + 1] - offsets[zeros] > 1]
    zeros = zeros[content[offsets[zeros] + 1] >= ord("0")]
    rows = np.concatenate([zeros, np.flatnonzero(first <= ord(" "))])
    if not len(rows):
        return None
    suspects = pc.ascii_trim_whitespace(cells.take(rows))
    codes = suspects.filter(pc.match_substring_regex(suspects, r"^0\d+$"))
    return str(codes[0]) if len(codes) else None
