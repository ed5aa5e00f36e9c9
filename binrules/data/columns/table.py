"""Rows in memory, whatever they came from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from binrules.data.columns.cleanings import Cleanings
from binrules.errors import DataError
from binrules.rules import Card, Cleaning, ValueType
from binrules.scoring import Column, Numbers, Texts, clean
from binrules.spec.cleaning import Percent

Days = NDArray[np.datetime64]
Rows = NDArray[np.integer[Any]]


class Table(ABC):
    """Named columns of one length, which several threads may read.

    Each column is converted when it is asked for.
    """

    @property
    @abstractmethod
    def names(self) -> Sequence[str]: ...

    @property
    @abstractmethod
    def rows(self) -> int: ...

    @property
    def reading(self) -> Sequence[str]:
        """How the numbers that were read so far were spelt, as sentences for the spec."""
        return ()

    @property
    def converted(self) -> tuple[str, ...]:
        """The columns in which `as_written` has given a number for a text such as $1,200."""
        return ()

    @abstractmethod
    def find(self, name: object) -> str:
        """Return the one of `names` that a user means by `name`, or an error with a hint."""

    def has(self, name: str) -> bool:
        try:
            self.find(name)
        except DataError:
            return False
        return True

    @abstractmethod
    def where(self, row: int) -> str:
        """Return how a message names the row at this position."""

    @abstractmethod
    def type_of(self, name: str, categorical: bool = False) -> ValueType:
        """Return what the column holds. Only fitting asks; when scoring, the spec decides.

        A column of numbers with a few other values is an error, unless it is `categorical`.
        """

    @abstractmethod
    def read(self, name: str, value_type: ValueType) -> Column:
        """Return the raw column, as a card takes it. Don't write to it.

        Text stands as it is. Numbers are doubles, with 1 and 0 for booleans, and NaN where a row
        holds no number.
        """

    @abstractmethod
    def cleaning_of(self, name: str) -> Cleaning:
        """Return how the column's raw values are cleaned."""

    @abstractmethod
    def with_cleanings(self, cleanings: Cleanings) -> "Table":
        """Return the same rows, cleaned in another way."""

    @abstractmethod
    def for_card(self, card: Card) -> "Table":
        """Return the same rows as this card reads them, where several cards share the table."""

    @abstractmethod
    def as_written(self, name: str, value_type: ValueType, rows: slice) -> list[Any]:
        """Return these rows' values as a program that loads the data would pass them on."""

    def ids(self, name: str) -> list[Any]:
        """Return each row's value just as it is held, since a double would round a long id."""
        return self.as_written(name, self.type_of(name, categorical=True), slice(None))

    def cleaned(self, name: str, value_type: ValueType) -> Column:
        """Return the column as its bins see it."""
        return clean(self.read(name, value_type), self.cleaning_of(name))

    def numbers(self, name: str) -> Numbers:
        """Return the cleaned column as doubles, with NaN for missing."""
        return cast(Numbers, self.cleaned(name, "number"))

    def texts(self, name: str) -> Texts:
        """Return the cleaned column as text.

        Levels may be unused, and are in no set order unless the column `is_ordered`.
        """
        return cast(Texts, self.cleaned(name, "text"))

    @abstractmethod
    def dates(self, name: str) -> Days:
        """Return the column as days, with NaT for missing."""

    def values_at(self, name: str, rows: Rows) -> list[Any]:
        """Return the distinct values of a few ascending rows, without reading the others.

        Missing ones are left out, and so are all if the column can't be read in part.
        """
        return []

    def percent_read(self, name: str) -> Percent | None:
        """Return how per cent was read in the column, if it has been read and held any."""
        return None

    def description_of(self, name: str) -> str | None:
        """Return the label that the data itself gives the column, as a SAS file may."""
        return None

    def is_categorical(self, name: str) -> bool:
        """Tell whether the data itself declares the column to be categories, even of numbers."""
        return False

    def is_ordered(self, name: str) -> bool:
        """Tell whether the data declares an order for the column's categories."""
        return False

    def take(self, rows: Rows) -> "Table":
        """Return the rows at these positions. Each column has the type that it has in the whole."""
        return _Subset(self, rows)


class _Subset(Table):
    """Some rows of a table, which still reads and types each column as a whole."""

    def __init__(self, whole: Table, positions: Rows) -> None:
        self.whole = whole
        self.positions = positions

    @property
    def names(self) -> Sequence[str]:
        return self.whole.names

    @property
    def rows(self) -> int:
        return len(self.positions)

    @property
    def reading(self) -> Sequence[str]:
        return self.whole.reading

    def find(self, name: object) -> str:
        return self.whole.find(name)

    def take(self, rows: Rows) -> Table:
        return self.whole.take(self.positions[rows])

    def where(self, row: int) -> str:
        return self.whole.where(int(self.positions[row]))

    def type_of(self, name: str, categorical: bool = False) -> ValueType:
        return self.whole.type_of(name, categorical)

    def numbers(self, name: str) -> Numbers:
        return self.whole.numbers(name).take(self.positions)

    def cleaning_of(self, name: str) -> Cleaning:
        return self.whole.cleaning_of(name)

    def as_written(self, name: str, value_type: ValueType, rows: slice) -> list[Any]:
        values = self.whole.as_written(name, value_type, slice(None))
        return list(map(values.__getitem__, self.positions[rows]))

    def ids(self, name: str) -> list[Any]:
        return list(map(self.whole.ids(name).__getitem__, self.positions))

    def with_cleanings(self, cleanings: Cleanings) -> Table:
        return self.whole.with_cleanings(cleanings).take(self.positions)

    def for_card(self, card: Card) -> Table:
        return self.whole.for_card(card).take(self.positions)

    def dates(self, name: str) -> Days:
        return self.whole.dates(name)[self.positions]

    def values_at(self, name: str, rows: Rows) -> list[Any]:
        return self.whole.values_at(name, np.sort(self.positions[rows]))

    def description_of(self, name: str) -> str | None:
        return self.whole.description_of(name)

    def is_categorical(self, name: str) -> bool:
        return self.whole.is_categorical(name)

    def percent_read(self, name: str) -> Percent | None:
        return self.whole.percent_read(name)

    def is_ordered(self, name: str) -> bool:
        return self.whole.is_ordered(name)

    def read(self, name: str, value_type: ValueType) -> Column:
        return self.whole.read(name, value_type)[self.positions]
