"""The columns of a table or a query, and what each holds."""

import numbers
import re
from typing import Any

from binrules.data.database.column_types import DATE, WRAPPERS, storage
from binrules.data.database.connection import Database
from binrules.data.database.row_source import FromClause
from binrules.rules import ValueType
from binrules.targets.sql.spelling import Speller

_NO_FEATURE = re.compile(
    rf"{WRAPPERS}(array|struct|map|row|tuple|union|json|variant|object|xml|geo|interval|time|void"
    r"|record$|super$|nothing|\w*(blob|binary)\b|byte|.*\[\d*\]$)"
)
_TYPES: dict[str, ValueType] = {"boolean": "boolean", "char": "text", "text": "text"}
# The SQL type of a driver's value, where the name of its class doesn't say it.
_SQL_TYPES = {"str": "text", "list": "array", "dict": "json", "memoryview": "binary"}
_FIRST_ROWS = 100


class Schema:
    """The columns of a table or a query.

    `declared` has each one's type in the engine's words, and `with_text` the columns of numbers
    that also hold text.
    """

    def __init__(
        self, database: Database, source: FromClause, listed: dict[str, str] | None
    ) -> None:
        """`listed` is what the catalog says, if `source` is a table."""
        self._speller = Speller(database.dialect, keep_case=True)
        self.declared = database.query_types(source) if listed is None else listed
        self.with_text: set[str] = set()
        if not database.dialect.counting.keeps_types:
            self._observe(database, source.sql)
        elif untold := [name for name, kind in self.declared.items() if not kind]:
            self.declared |= self._types_of_values(database, source, untold)
        elif unknown := [name for name in self.declared if self._is_own_type(name)]:
            # A query reports the type behind a name such as a PostgreSQL domain's.
            behind = database.query_types(source)
            self.declared |= {name: behind[name] for name in unknown if behind[name]}

    def type_of(self, column: str) -> ValueType | None:
        """Return what a column holds, or None for lists and the like. A user's own type is text."""
        declared = self.declared[column]
        if DATE.match(declared):
            return "date"
        if _NO_FEATURE.match(declared):
            return None
        kind = storage(self._speller, declared)
        return "text" if kind == "other" else _TYPES.get(kind, "number")

    def _is_own_type(self, column: str) -> bool:
        is_unknown = storage(self._speller, self.declared[column]) == "other"
        return is_unknown and self.type_of(column) == "text"

    def _types_of_values(
        self, database: Database, source: FromClause, names: list[str]
    ) -> dict[str, str]:
        """Tell each column's type by one of its values, where the driver has no words for types."""

        def first_rows(wanted: list[str], table: str) -> list[Any]:
            columns = ", ".join(map(self._speller.qualified, wanted))
            sql = database.dialect.first_rows.format(
                columns=columns, table=table, count=_FIRST_ROWS
            )
            return database.query(source.before(sql))

        types, rows = {}, first_rows(names, source.sql)
        for at, name in enumerate(names):
            values = [row[at] for row in rows if row[at] is not None]
            if not values:
                column = self._speller.qualified(name)
                filled = f"(SELECT {column} FROM {source.sql} t WHERE {column} IS NOT NULL)"
                values = [value for (value,) in first_rows([name], filled)]
            kind = type(values[0]).__name__.lower() if values else "double"
            types[name] = "double" if kind == "float" else _SQL_TYPES.get(kind, kind)
        return types

    def _observe(self, database: Database, source: str) -> None:
        """Tell each column's type by its greatest value, since text sorts above numbers."""
        greatest = ", ".join(f"MAX({self._speller.qualified(name)})" for name in self.declared)
        (values,) = database.query(f"SELECT {greatest} FROM {source} t")
        for name, value in zip(list(self.declared), values, strict=True):
            said = None if self._is_own_type(name) else self.type_of(name)
            if isinstance(value, str):
                if said in ("number", "boolean"):
                    self.with_text.add(name)
                elif said != "date":
                    self.declared[name] = "text"
            elif value is None or isinstance(value, numbers.Number):
                if said is None or (said == "date" and value is not None):
                    self.declared[name] = "double"
            else:
                self.declared[name] = type(value).__name__.lower()
