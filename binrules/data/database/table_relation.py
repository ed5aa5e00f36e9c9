"""A database's table or query, a DuckDB relation or a Spark DataFrame as a Relation."""

import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from binrules.data.cleanings import cleanings_for
from binrules.data.columns.adapters import Categories
from binrules.data.columns.frames import ColumnsFrame
from binrules.data.columns.names import Names
from binrules.data.columns.table import Table
from binrules.data.columns.values import table_of_values
from binrules.data.database.column_types import declaration
from binrules.data.database.connection import Database, open_database
from binrules.data.database.drivers import relation_link
from binrules.data.database.grouping import Selection, count_by
from binrules.data.database.relation import SERIAL, Key, Relation
from binrules.data.database.row_source import FromClause, query_source
from binrules.data.database.schema import Schema
from binrules.data.database.table import DatabaseTable, is_spark_frame
from binrules.errors import DatabaseError, DataError, holding_warnings, listing, warn
from binrules.rules import Card, Input, ValueType, lower
from binrules.spec import Spec
from binrules.targets.sql.dialect import HASH_RANGE
from binrules.targets.sql.dialects import dialect_named
from binrules.targets.sql.spelling import Speller

_OUR_VIEW = "binrules_rows_"
_MOST_STRAY_TEXTS = 1_000
_HASH_BUCKETS = 1_024
# The variance of the buckets' sizes over their mean is the usual number of identical rows.
_MOST_IDENTICAL_ROWS = 1.5


class TableRelation(Relation):
    """A database's table or query. Its declared types decide, but text can be read as numbers."""

    def __init__(self, given: DatabaseTable, card: Card | None, opened: ExitStack) -> None:
        weakref.finalize(self, opened.close)
        self.database = opened.enter_context(open_database(given.db, given.dialect, read_only=True))
        self.table, self.cleanings = given.table, cleanings_for(given, card)
        self._plain = Speller(self.dialect, keep_case=True)
        if given.table is not None:
            speller = Speller(self.dialect, keep_case=given.keep_case)
            self.source = FromClause(speller.table(given.table))
            listed = self.database.column_types(given.table, given.keep_case)
        else:
            self.source, listed = query_source(given.query or "", self.dialect), None
        self.schema = Schema(self.database, self.source, listed)
        unusable = [name for name in self.schema.declared if not self.schema.type_of(name)]
        if unusable and card is None:
            warn(f"{listing(unusable)} can't be features: they hold no numbers, text or dates.")
        label = given.table or "the query"
        label = "the frame" if label.startswith(_OUR_VIEW) else label
        self.header = Names(self.schema.declared, label, unusable)
        inputs = {each.name: each.sql_name for each in card.inputs} if card else {}
        if strangers := [name for name in given.columns if name not in inputs]:
            raise DataError(
                f"No feature of a spec reads {listing(strangers)}, so it can't be mapped."
            )
        self._columns = inputs | dict(given.columns)
        self._serial: str | None = None
        self._numbers_in_text: dict[str, ValueType] = {}

    def find(self, name: object) -> str:
        """Find a column. A spec's input keeps its name, whichever column it is read from."""
        column = self.column_of(str(name))
        return str(name) if name in self._columns else column

    def column_of(self, name: str) -> str:
        return super().find(self._columns.get(name, name))

    def types(self, wanted: Iterable[tuple[str, bool]]) -> list[ValueType]:
        columns = (self.column_of(name) for name, _ in wanted)
        return [self.schema.type_of(each) or self.refuse(each, "a plain value") for each in columns]

    def text_holds(self, levels: Sequence[Any]) -> ValueType:
        with holding_warnings([]), suppress(DataError):
            return ColumnsFrame({"levels": levels}).type_of("levels") if levels else "text"
        return "number"  # Nearly all of them are.

    def stored(self, name: str, value_type: ValueType) -> tuple[str, str | None]:
        column, found = self.column_of(name), self.type_of(name)
        if value_type == "date":
            if found not in ("date", "text"):
                self.refuse(column, "dates, or text such as 2025-01-31")
            return column, found
        if value_type != "text" and (found == "text" or column in self.schema.with_text):
            self._numbers_in_text[name] = value_type
            return column, "text"
        if found == "date" or (found == "text") != (value_type == "text"):
            # Each engine spells numbers and dates its own way.
            self.refuse(column, "text" if value_type == "text" else "numbers")
        needed = declaration(
            self._plain, Input(column, found, column), self.schema.declared[column]
        )
        return column, "boolean" if found == "boolean" else needed

    def period_key(self, name: str, is_dated: bool) -> Key:
        found = self.type_of(name)
        return self.day_of(self.column_of(name)) if found == "date" else self.key(name, found)

    def serial(self) -> str:
        """Return a hash of the row or, if many rows would share one, its sorted place."""
        if self._serial is None:
            counting = self.dialect.counting
            if counting.row_hash:
                hashed = (
                    counting.hashed.format(
                        self._plain.qualified(name), position=at, sortable=self._sortable(name)
                    )
                    for at, name in enumerate(self.header.listed)
                )
                self._serial = counting.row_hash.format(counting.between_hashed.join(hashed))
            if self._serial is None or self._has_many_identical_rows():
                order = ", ".join(map(self._sortable, self.header.listed))
                self._serial = f"ROW_NUMBER() OVER (ORDER BY {order})"
        return f"t.{SERIAL}"

    def rows_for(self, reads: Set[str]) -> FromClause:
        """Return the rows, each with its serial if that is read."""
        if SERIAL not in reads:
            return self.source
        numbered = f"(SELECT t.*, {self._serial} AS {SERIAL} FROM {self.source.sql} t)"
        return replace(self.source, sql=numbered)

    def fetch(self, query: Callable[[str], str], reads: Set[str]) -> list[Any]:
        source = self.rows_for(reads)
        with self.naming_stray_text():
            return self.database.columns(self.working_columns.statement(query, source, reads))

    @contextmanager
    def naming_stray_text(self) -> Iterator[None]:
        """If a query fails, look for a word among numbers, and refuse it as in a frame.

        SQLite, where any column can hold one, has no way to raise an error in our own words.
        """
        try:
            yield
        except DatabaseError:
            if self.dialect.numerals.in_any_column:
                for name, value_type in self._numbers_in_text.items():
                    with suppress(DatabaseError):
                        self._stray_texts(name).read(name, value_type)
            raise

    def _stray_texts(self, name: str) -> Table:
        """Fetch the column's distinct cells that the engine can't read as numbers."""
        stored = self._plain.qualified(self.column_of(name))
        is_stray = (self.dialect.numerals.is_stray or "").format(stored)
        rows = self.database.query(
            f"SELECT DISTINCT {stored} FROM {self.source.sql} t WHERE {is_stray} "
            f"ORDER BY 1 LIMIT {_MOST_STRAY_TEXTS}"
        )
        texts = Categories(np.arange(len(rows)), [text for (text,) in rows], ordered=False)
        names = Names([name], self.header.file)
        return table_of_values(names, texts, len(rows)).with_cleanings(self.cleanings)

    def _has_many_identical_rows(self) -> bool:
        width = self.dialect.numbers.cast.format(HASH_RANGE // _HASH_BUCKETS)
        bucket = Key(f"FLOOR(t.{SERIAL} / {width})", reads=frozenset([SERIAL]))
        rows = count_by(Selection(self), [bucket]).rows
        rows = np.pad(rows, (0, _HASH_BUCKETS - len(rows)))
        return bool(rows.var() > _MOST_IDENTICAL_ROWS * rows.mean())

    def _sortable(self, column: str) -> str:
        """Spell a column to sort by exactly. Under a lax collation, texts that differ would tie."""
        stored = self._plain.qualified(column)
        is_text = self.schema.type_of(column) == "text"
        return self.dialect.texts.exact.format(stored) if is_text else stored

    def refuse(self, column: str, wanted: str) -> NoReturn:
        raise DataError(
            f"{self.header.describe(column)} must be {wanted}, but its type is "
            f"{self.schema.declared[column]}. Convert it in a view or a query."
        )


def monitored_columns(
    data: DatabaseTable, spec: Spec, by: str | None, weight: str | None
) -> tuple[str | None, str | None]:
    """Find the columns of a monitoring query, so that a scheduler isn't the first to miss one."""
    relation = open_relation(data, lower(spec))
    if weight:
        if relation.type_of(weight) == "text":
            relation.refuse(relation.column_of(weight), "numbers")
        weight, _ = relation.stored(weight, "number")
    return by and relation.column_of(by), weight


def open_relation(data: Any, card: Card | None, keeps_view: bool = False) -> TableRelation:
    opened = ExitStack()
    if not isinstance(data, DatabaseTable):
        view = f"{_OUR_VIEW}{uuid.uuid4().hex}"
        if is_spark_frame(data):
            # The view is never dropped, since Spark would then also uncache the frame.
            data.createTempView(view)
            data = DatabaseTable(data.sparkSession, view)
        else:
            link = relation_link(data, view)
            if not keeps_view:
                opened.callback(link.close)
            data = DatabaseTable(Database(link, dialect_named("duckdb"), []), view)
    return TableRelation(data, card, opened)
