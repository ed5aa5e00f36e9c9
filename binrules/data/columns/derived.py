"""A table in which derived values stand beside the columns, as if they were columns too."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from binrules.data.columns.cleanings import Cleanings
from binrules.data.columns.table import Days, Rows, Table
from binrules.errors import DataError
from binrules.rules import AS_IT_IS, Card, Cleaning, Derived, ValueType
from binrules.scoring import Column, read_value
from binrules.scoring.values import Computed
from binrules.spec.cleaning import Percent


def require_readable_as(value: Derived, wanted: ValueType) -> None:
    """Refuse to take a derived value for what it isn't. A boolean is a number too."""
    if wanted == "text" or (wanted == "date") != (value.type == "date"):
        raise DataError(f"The formula of {value.name!r} gives a {value.type}, not {wanted} values.")


class DerivedTable(Table):
    """A table's columns, and then derived values, which hide any columns of the same names."""

    def __init__(self, table: Table, values: Iterable[Derived]) -> None:
        self.table = table
        self.derived = {each.name: each for each in values}
        self._computed = Computed(table)

    @property
    def names(self) -> Sequence[str]:
        return list(dict.fromkeys([*self.table.names, *self.derived]))

    @property
    def rows(self) -> int:
        return self.table.rows

    @property
    def reading(self) -> Sequence[str]:
        return self.table.reading

    def find(self, name: object) -> str:
        return str(name) if str(name) in self.derived else self.table.find(name)

    def where(self, row: int) -> str:
        return self.table.where(row)

    def type_of(self, name: str, categorical: bool = False) -> ValueType:
        value = self.derived.get(name)
        return value.type if value else self.table.type_of(name, categorical)

    def read(self, name: str, value_type: ValueType) -> Column:
        if name not in self.derived:
            return self.table.read(name, value_type)
        require_readable_as(self.derived[name], value_type)
        return read_value(self.derived[name], self._computed)

    def dates(self, name: str) -> Days:
        if name not in self.derived:
            return self.table.dates(name)
        return np.asarray(self.read(name, "date")).astype("datetime64[D]")

    def as_written(self, name: str, value_type: ValueType, rows: slice) -> list[Any]:
        if name not in self.derived:
            return self.table.as_written(name, value_type, rows)
        return [None if v != v else v for v in self.read(name, value_type)[rows].tolist()]

    def ids(self, name: str) -> list[Any]:
        return super().ids(name) if name in self.derived else self.table.ids(name)

    def values_at(self, name: str, rows: Rows) -> list[Any]:
        return [] if name in self.derived else self.table.values_at(name, rows)

    def cleaning_of(self, name: str) -> Cleaning:
        return AS_IT_IS if name in self.derived else self.table.cleaning_of(name)

    def percent_read(self, name: str) -> Percent | None:
        return None if name in self.derived else self.table.percent_read(name)

    def description_of(self, name: str) -> str | None:
        return None if name in self.derived else self.table.description_of(name)

    def is_categorical(self, name: str) -> bool:
        return name not in self.derived and self.table.is_categorical(name)

    def is_ordered(self, name: str) -> bool:
        return name not in self.derived and self.table.is_ordered(name)

    def with_cleanings(self, cleanings: Cleanings) -> Table:
        return DerivedTable(self.table.with_cleanings(cleanings), self.derived.values())

    def for_card(self, card: Card) -> Table:
        return DerivedTable(self.table.for_card(card), self.derived.values())

    def take(self, rows: Rows) -> Table:
        return DerivedTable(self.table.take(rows), self.derived.values())
