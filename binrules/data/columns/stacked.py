"""The rows of one table followed by those of another."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from binrules.data.columns.arrays import all_missing, joined
from binrules.data.columns.cleanings import Cleanings
from binrules.data.columns.table import Days, Table
from binrules.rules import Card, Cleaning, ValueType
from binrules.scoring import Column
from binrules.spec.cleaning import Percent


class StackedTable(Table):
    """Two tables, of which the first names and types the columns.

    A column that the second lacks is missing in its rows.
    """

    def __init__(self, first: Table, second: Table) -> None:
        self.first, self.second = first, second

    @classmethod
    def like(cls, first: Table, second: Table) -> "StackedTable":
        """Return the second table's rows alone, in the first one's columns."""
        return cls(first.take(np.zeros(0, np.intp)), second)

    @property
    def names(self) -> Sequence[str]:
        return self.first.names

    @property
    def rows(self) -> int:
        return self.first.rows + self.second.rows

    @property
    def reading(self) -> Sequence[str]:
        return list(dict.fromkeys([*self.first.reading, *self.second.reading]))

    def find(self, name: object) -> str:
        return self.first.find(name)

    def where(self, row: int) -> str:
        later = row - self.first.rows
        return self.first.where(row) if later < 0 else self.second.where(later)

    def type_of(self, name: str, categorical: bool = False) -> ValueType:
        return self.first.type_of(name, categorical)

    def read(self, name: str, value_type: ValueType) -> Column:
        upper, second = self.first.read(name, value_type), self.second
        lower = second.read(name, value_type) if second.has(name) else None
        return joined([upper, all_missing(second.rows, value_type) if lower is None else lower])

    def dates(self, name: str) -> Days:
        undated = np.full(self.second.rows, "NaT", "datetime64[D]")
        lower = self.second.dates(name) if self.second.has(name) else undated
        return np.concatenate([self.first.dates(name), lower])

    def as_written(self, name: str, value_type: ValueType, rows: slice) -> list[Any]:
        lower: list[Any] = [None] * self.second.rows
        if self.second.has(name):
            lower = self.second.as_written(name, value_type, slice(None))
        return [*self.first.as_written(name, value_type, slice(None)), *lower][rows]

    def cleaning_of(self, name: str) -> Cleaning:
        return self.first.cleaning_of(name)

    def percent_read(self, name: str) -> Percent | None:
        return self.first.percent_read(name)

    def description_of(self, name: str) -> str | None:
        return self.first.description_of(name)

    def is_categorical(self, name: str) -> bool:
        return self.first.is_categorical(name)

    def is_ordered(self, name: str) -> bool:
        return self.first.is_ordered(name)

    def with_cleanings(self, cleanings: Cleanings) -> Table:
        return StackedTable(*(each.with_cleanings(cleanings) for each in (self.first, self.second)))

    def for_card(self, card: Card) -> Table:
        return StackedTable(self.first.for_card(card), self.second.for_card(card))
