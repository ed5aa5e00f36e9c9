"""What the tables of all file formats share."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from binrules.data.buffers import from_strings
from binrules.data.names import Names
from binrules.data.source import DataFile
from binrules.data.stored import Stored
from binrules.data.table import ColumnType
from binrules.data.values import ValueTable
from binrules.errors import listing


class Notes:
    """What was trimmed or read as missing. Those of batches add up to those of the whole."""

    def __init__(self) -> None:
        self.remarks: dict[str, set[str]] = {}
        self.missing_words: dict[str, set[str]] = {}

    def update(self, other: "Notes", *only: str) -> None:
        """Add the other's notes or, given some columns, `only` those about them."""
        for ours, theirs in (
            (self.remarks, other.remarks),
            (self.missing_words, other.missing_words),
        ):
            for name in theirs.keys() & only if only else theirs:
                ours.setdefault(name, set()).update(theirs[name])

    def forget(self, column: str) -> None:
        self.remarks.pop(column, None)
        self.missing_words.pop(column, None)

    def sentences(self) -> list[str]:
        found = [f"{name}: {each}" for name, remarks in self.remarks.items() for each in remarks]
        for name, words in self.missing_words.items():
            found.append(f"{name}: {listing(sorted(words))} read as missing")
        return sorted(found)


class FileTable(ValueTable):
    """Rows from a file. `empty_rows` were skipped."""

    how_to_mend = "Correct such cells, or pass --na TEXT for each that means a missing value."
    empty_rows = 0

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
        self.declared: dict[str, ColumnType] = {self.find(name): "text" for name in source.text}
        self.declared |= {self.find(name): "number" for name in source.numeric}
        self.notes = Notes()

    @abstractmethod
    def cells(self, name: str) -> Any:
        """The column as the file has it, as an Arrow array."""

    @property
    def reading(self) -> Sequence[str]:
        return self.notes.sentences()

    def type_of(self, name: str, categorical: bool = False) -> ColumnType:
        name = self.find(name)
        return self.declared.get(name) or super().type_of(name, categorical)

    def how_to_get_text(self, name: str) -> str:
        return f"To read the column as text, pass --text {name!r}."

    def how_to_get_categories(self, name: str) -> str:
        return f"If its values are categories, pass --text {name!r}."

    def how_to_get_numbers(self, name: str) -> str:
        return f"If it holds amounts, pass --numeric {name!r}."

    def _note(self, name: str, what: str) -> None:
        self.notes.remarks.setdefault(self.find(name), set()).add(what)

    def _note_missing(self, name: str, words: Sequence[str]) -> None:
        if words:
            self.notes.missing_words.setdefault(self.find(name), set()).update(
                map(str.strip, words)
            )


def without(cells: Any, words: Sequence[str]) -> tuple[Any, list[str]]:
    """The cells with these words made null, and the words that were found."""
    found = pc.is_in(cells, value_set=from_strings(words))
    present: list[str] = cells.filter(found).unique().to_pylist()
    return (pc.if_else(found, pa.nulls(1, cells.type)[0], cells) if present else cells), present
