"""What the tables of all file formats share."""

import shlex
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from binrules.data.columns.adapters import ArrowColumn, Stored
from binrules.data.columns.names import Names
from binrules.data.columns.numbers import is_number
from binrules.data.columns.values import ValueTable, how_to_list_as_missing
from binrules.data.readers.data_file import DataFile
from binrules.errors import DataError, listing
from binrules.rules import MISSING_WORDS, SPACE, Cleaning, ValueType
from binrules.scoring import Column, Texts, clean
from binrules.spec.cleaning import Percent
from binrules.spec.fields import plain_number


class Notes:
    """How the numbers of each column were spelt. Those of batches add up to those of the whole."""

    def __init__(self) -> None:
        self.remarks: dict[str, set[str]] = {}
        self.missing_words: dict[str, set[str]] = {}
        self.percent: dict[str, Percent] = {}
        self.converted: set[str] = set()

    def update(self, other: "Notes", *only: str) -> None:
        """Add the other's notes or, given some columns, `only` those about them."""
        for ours, theirs in (
            (self.remarks, other.remarks),
            (self.missing_words, other.missing_words),
        ):
            for name in theirs.keys() & only if only else theirs:
                ours.setdefault(name, set()).update(theirs[name])
        self.percent |= {k: how for k, how in other.percent.items() if not only or k in only}

    def forget(self, column: str) -> None:
        for notes in (self.remarks, self.missing_words, self.percent):
            notes.pop(column, None)

    def sentences(self) -> list[str]:
        found = [f"{name}: {each}" for name, remarks in self.remarks.items() for each in remarks]
        for name, words in self.missing_words.items():
            found.append(f"{name}: {listing(sorted(words))} read as missing")
        for name, how in self.percent.items():
            found.append(f"{name}: 12% was read as {12 if how == 'number' else 0.12}")
        return sorted(found)


class FileTable(ValueTable):
    """A table that was read from a file, in which `empty_rows` rows were skipped.

    `footnotes` is a sentence about any notes that were skipped below it.
    """

    is_file = True
    empty_rows = 0
    footnotes: str | None = None

    def __init__(
        self,
        source: DataFile,
        names: Names,
        rows: int,
        column: Callable[[int], Stored],
        where: Callable[[int], str],
    ) -> None:
        super().__init__(names, rows, column, where)
        self.date_format = source.date_format
        self.declared: dict[str, ValueType] = {self.find(name): "text" for name in source.text}
        self.declared |= {self.find(name): "number" for name in source.numeric}

    def _forget_readings(self) -> None:
        super()._forget_readings()
        self.notes = Notes()

    @abstractmethod
    def cells(self, name: str) -> Any:
        """Return the column as the file has it, as an Arrow array."""

    def is_blank(self, name: str) -> bool:
        """Tell whether every cell of the column is empty."""
        return bool(self.cells(name).null_count == self.rows)

    @property
    def reading(self) -> Sequence[str]:
        return self.notes.sentences()

    @property
    def converted(self) -> tuple[str, ...]:
        return tuple(sorted(self.notes.converted))

    def percent_read(self, name: str) -> Percent | None:
        return self.notes.percent.get(self.find(name))

    def read(self, name: str, value_type: ValueType) -> Column:
        """Read a column, refusing an `na` that would change what a spec of format 2 decided."""
        column, cleanings = super().read(name, value_type), self.cleanings
        decided = cleanings.decided.get(self._given_name(name))
        if decided is None or not cleanings.late_na.words:
            return column
        blanked = clean(column, self.cleaning_of(name))
        if cleanings.late_na_holds:
            return blanked
        words = tuple(each for each in cleanings.late_na.words if not is_number(each))
        if value_type != "text" and words != cleanings.late_na.words:
            # A cell spelt just as `na` spells it was read as missing, but the spec sees a number.
            with_numbers = self.with_cleanings(replace(cleanings, late_na=Cleaning(words=words)))
            column = ValueTable.read(with_numbers, name, value_type)
        if len(rows := np.flatnonzero(_is_missing(blanked) > _is_missing(clean(column, decided)))):
            value: Any = column[rows[:1]].tolist()[0]
            value = value.strip(SPACE) if isinstance(value, str) else str(plain_number(value))
            raise DataError(
                f"{self.header.describe(name)} has {value!r} ({self.where(int(rows[0]))}), which "
                "--na takes for missing, but the spec and the code made from it don't. Leave out "
                f"--na or {how_to_list_as_missing(self._given_name(name), value)}"
            )
        return column

    def type_of(self, name: str, categorical: bool = False) -> ValueType:
        name = self.find(name)
        return self.declared.get(name) or super().type_of(name, categorical)

    def how_to_get_text(self, name: str) -> str:
        return f"To read the column as text, pass --text {_for_shell(name)}."

    def how_to_get_categories(self, name: str) -> str:
        return f"If its values are categories, pass --text {_for_shell(name)}."

    def how_to_get_numbers(self, name: str) -> str:
        return f"If it holds amounts, pass --numeric {_for_shell(name)}."

    def _note(self, name: str, what: str) -> None:
        self.notes.remarks.setdefault(self.find(name), set()).add(what)

    def _note_missing(self, name: str, words: Sequence[str]) -> None:
        """Note the words for missing that every spec knows. Others stand in its `inputs`."""
        if known := {each.strip() for each in words}.intersection(MISSING_WORDS):
            self.notes.missing_words.setdefault(self.find(name), set()).update(known)


class TypedTable(FileTable):
    """A table of typed Arrow columns, which starts at the file's row `first_row`.

    `labels` are the descriptions that the file gives its columns.
    """

    def __init__(
        self,
        source: DataFile,
        names: Names,
        rows: int,
        cells: Callable[[str], Any],
        first_row: int = 1,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        def column(position: int) -> ArrowColumn:
            # A bound method would make a cycle, and keep each batch until the collector next ran.
            return ArrowColumn(cells(names.all[position]))

        super().__init__(source, names, rows, column, lambda row: f"row {first_row + row:,}")
        self._read_column = cells
        self._labels = labels or {}

    def cells(self, name: str) -> Any:
        return self._read_column(self.find(name))

    def description_of(self, name: str) -> str | None:
        return self._labels.get(self.find(name))

    def stored(self, name: str) -> Stored:
        cells = self._read_column(name := self.find(name))
        if self.declared.get(name) == "text":
            with suppress(pa.ArrowException):  # Lists and bytes are refused when they are read.
                cells = cells.cast(pa.string())
        return ArrowColumn(cells)


def typed_names(schema: Any, source: DataFile) -> Names:
    """Return the names in an Arrow schema. An index that pandas stored is offered as no feature."""
    indexes = [name for name in schema.names if name.startswith("__index_level_")]
    return Names(schema.names, str(source), indexes)


def _for_shell(name: str) -> str:
    """Quote a name even if it is plain, so that a full stop after it isn't taken for its end."""
    quoted = shlex.quote(name)
    return f"'{name}'" if quoted == name else quoted


def _is_missing(column: Column) -> Any:
    return column.codes < 0 if isinstance(column, Texts) else np.isnan(column)


def without(cells: Any, words: Sequence[str]) -> tuple[Any, list[str]]:
    """Return the cells with these words made null, and the words that were found."""
    found = pc.is_in(cells, value_set=pa.array(words, pa.string()))
    present: list[str] = cells.filter(found).unique().to_pylist()
    return (pc.if_else(found, None, cells) if present else cells), present
