"""What SQL can select from, and how its columns are spelt."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar, cast

from numpy.typing import NDArray

from binrules.data.columns.cleanings import Cleanings, for_type
from binrules.data.columns.names import Names
from binrules.data.columns.table import Table
from binrules.data.columns.values import ValueTable
from binrules.data.database.connection import Database
from binrules.data.database.working_columns import WorkingColumns
from binrules.rules import Card, Cleaning, Derived, Input, Outcome, Tree, ValueType
from binrules.scoring import Column, read_value
from binrules.spec.cleaning import Percent
from binrules.spec.models import SqlType
from binrules.targets.sql import literals
from binrules.targets.sql.dialect import Dialect
from binrules.targets.sql.formula_dialects import CALCULATING
from binrules.targets.sql.literals import LONGEST_IN
from binrules.targets.sql.spelling import Constant, Lines, Speller, TextAmongNumbers

T = TypeVar("T")

SERIAL = "binrules_serial"


@dataclass(frozen=True)
class Key:
    """An expression over `t` to count or choose rows by. A date is the text of its day.

    `reads` has the stored and the working columns that it needs, and SERIAL if it draws rows.
    """

    sql: str
    type: ValueType = "number"
    reads: frozenset[str] = frozenset()

    @classmethod
    def built_on(cls, sql: str, *parts: "Key") -> "Key":
        """Return a number or a condition whose SQL is made of these parts."""
        return cls(sql, reads=frozenset().union(*(each.reads for each in parts)))

    @classmethod
    def all_of(cls, conditions: Sequence["Key"]) -> "Key":
        """Return the condition that all of these hold, which with none is always true."""
        joined = " AND ".join(each.sql for each in conditions) or "1 = 1"
        return cls.built_on(f"({joined})", *conditions)

    def as_flag(self) -> "Key":
        """Return this condition as 1 or 0, to count by."""
        return Key.built_on(f"CASE WHEN {self.sql} THEN 1 ELSE 0 END", self)

    @property
    def is_text(self) -> bool:
        return self.type in ("text", "date")

    def one_of(self, dialect: Dialect, values: Sequence[Any]) -> str:
        spell: Any = literals.category if self.is_text else literals.cut
        spelt = [spell(dialect, each) for each in values]
        if len(spelt) == 1:
            return f"{self.sql} = {spelt[0]}"
        lists = (", ".join(spelt[at : at + LONGEST_IN]) for at in range(0, len(spelt), LONGEST_IN))
        return "(" + (" OR ".join(f"{self.sql} IN ({each})" for each in lists) or "0 = 1") + ")"


@dataclass(frozen=True)
class StoredBatch:
    """Some rows that pass through this process, with their raw columns by stored name.

    `start` is the first row's SERIAL.
    """

    start: int
    rows: int
    columns: Mapping[str, Column]


OnBatch = Callable[[StoredBatch, list[Any]], T]
"""Works on a batch, and on the columns that a query gives for it."""


@dataclass(frozen=True)
class Matching:
    """A tree that rows are matched to, in a relation's columns as a `card` reads them.

    `key` is the SQL of a row's position among the leaves, which no change of points alters.
    """

    key: Key
    tree: Tree
    relation: "Relation"
    card: Card | None


FromLeaves = Callable[[Sequence[Any]], NDArray[Any]]
"""Works out a number for each row from its position among the leaves of each of some trees."""


class Relation(ABC):
    database: Database
    header: Names
    cleanings = Cleanings()
    derived: Mapping[str, Derived] = {}  # The values that are read by name, as columns are.
    is_in_process = False  # Whether the rows pass through this process, where numpy can see them.

    @property
    def dialect(self) -> Dialect:
        return self.database.dialect

    @property
    def underived(self) -> "Relation":
        """The same rows, in which no derived value hides a column."""
        return self

    @property
    def speller(self) -> Speller:
        return self._speller(None, set())

    @cached_property
    def working_columns(self) -> WorkingColumns:
        return WorkingColumns(Speller(self.dialect, keep_case=True))

    def spell(self, write: Callable[[Speller], str], card: Card | None = None) -> Key:
        """Return the SQL that `write` makes, as a key that knows which columns it reads.

        Give the `card` whose reading is meant, where several cards share the relation.
        """
        reads: set[str] = set()
        sql = write(self._speller(card, reads))
        return Key(sql, reads=frozenset(reads))

    def computed_ahead(self, key: Key, matchings: Iterable[Matching], compute: FromLeaves) -> Key:
        """Return the key or, if the rows are in this process, a column that `compute` fills."""
        return key

    def remembered(self, key: Key) -> Key:
        """Return a key of small whole numbers or, if the rows are in this process, a copy of it.

        The first scan that reads the copy fills it.
        """
        return key

    def read_together(self, columns: Sequence[T], reads: Set[str]) -> list[Sequence[T]]:
        """Divide these, which need the `reads`, into a group for each scan in this process."""
        return [columns]

    def map_batches(
        self, work: OnBatch[T], query: Callable[[str], str], reads: Set[str], beside: Set[str]
    ) -> Iterator[T]:
        """Run a query on each batch of rows that are in this process, and `work` on it in a thread.

        The batches also hold the columns `beside` those that it reads.
        """
        raise NotImplementedError

    def _speller(self, card: Card | None, reads: set[str]) -> "_RelationSpeller":
        """Return a speller that adds each column that it spells to `reads`."""

        def stored(name: str, value_type: ValueType) -> tuple[str, str | None]:
            column, declared = self.stored_for(card, name, value_type)
            reads.add(column)
            return column, declared

        def as_stored(column: Input) -> Input:
            name, declared = stored(column.name, column.type)
            return replace(column, name=name, sql_name=name, sql_type=cast(SqlType, declared))

        def working(value: Derived) -> Derived:
            added = self.working_columns.add(value, as_stored)
            reads.add(added.name)
            return added

        return _RelationSpeller(
            self.dialect, keep_case=True, stored=stored, working=working, derived=self.derived
        )

    def worked_out(self, value: Derived, card: Card | None = None) -> Key:
        """Return a derived value as a key."""
        reads: set[str] = set()
        column = self._speller(card, reads).worked_out(value)
        return Key(column, reads=frozenset(reads))

    def equals(self, value: Derived, number: float, card: Card | None = None) -> Key:
        """Return the condition that a derived value is this number."""
        key = self.worked_out(value, card)
        return Key.built_on(key.one_of(self.dialect, [number]), key)

    def stored_for(
        self, card: Card | None, name: str, value_type: ValueType
    ) -> tuple[str, str | None]:
        """Return what `stored` does, for the column as this card reads it."""
        return self.stored(name, value_type)

    @property
    def reading(self) -> Sequence[str]:
        """The sentences that say how the numbers read so far were spelt."""
        return ()

    @property
    def drawn_how(self) -> str:
        """The words that tell apart the kinds of `serial`, since each draws other rows."""
        return f"in {self.dialect.title}"

    def find(self, name: object) -> str:
        return self.header.all[self.header.position(name)]

    @abstractmethod
    def types(self, wanted: Iterable[tuple[str, bool]]) -> list[ValueType]:
        """Return the types of several columns at once, since that may take a pass over them."""

    def type_of(self, name: str, categorical: bool = False) -> ValueType:
        return self.types([(name, categorical)])[0]

    def description_of(self, name: str) -> str | None:
        """Return the label that the data itself gives the column, if any."""
        return None

    def is_categorical(self, name: str) -> bool:
        return False

    def order_of(self, name: str) -> Sequence[Any] | None:
        """Return every level once it is cleaned, if the column declares their order."""
        return None

    def text_holds(self, levels: Sequence[Any]) -> ValueType:
        """Return what a text column with these values would be taken for in memory."""
        return "text"

    @abstractmethod
    def stored(self, name: str, value_type: ValueType) -> tuple[str, str | None]:
        """Return the column to read as this type, and what the SQL must be told about it."""

    def key(self, name: str, value_type: ValueType) -> Key:
        """Return the cleaned column."""
        column = self.input(name, value_type)
        return replace(self.spell(lambda speller: speller.cleaned(column)), type=value_type)

    def input(self, name: str, value_type: ValueType) -> Input:
        cleaning = for_type(self.cleaning_of(name), value_type)
        return Input(name, value_type, name, cleaning=cleaning)

    def with_cleanings(self, cleanings: Cleanings) -> Self:
        self.cleanings = cleanings
        return self

    def cleaning_of(self, name: str) -> Cleaning:
        """Return how the column's raw values are cleaned."""
        return self._unread.cleaning_of(self.find(name))

    def percent_read(self, name: str) -> Percent | None:
        """Return how per cent was read in the column, if it has been read and held any."""
        return None

    @cached_property
    def _unread(self) -> Table:
        """A table of no rows, which knows how each column is cleaned."""
        names = Names(dict.fromkeys([*self.header.all, *self.cleanings.decided]), self.header.file)
        return ValueTable(names, 0).with_cleanings(self.cleanings)

    @abstractmethod
    def period_key(self, name: str, is_dated: bool) -> Key:
        """Return a column to split or group rows by. Dates are cut to days where possible."""

    @abstractmethod
    def serial(self) -> str:
        """Return a whole number that tells rows apart, and is the same in every scan."""

    @abstractmethod
    def fetch(self, query: Callable[[str], str], reads: Set[str]) -> list[Any]:
        """Run the query that is made from this relation's place in FROM, and `reads` these."""

    def day_of(self, column: str) -> Key:
        return self.day_in(Key(self.speller.qualified(column), reads=frozenset([column])))

    def day_in(self, moment: Key) -> Key:
        counting = self.dialect.counting
        day = counting.iso_day.format(counting.day.format(moment.sql))
        return Key(self.dialect.texts.exact.format(day), "date", moment.reads)


@dataclass(frozen=True)
class BatchColumns:
    """A batch's columns, under the names and the reading that a card has for them."""

    relation: Relation
    card: Card | None
    batch: StoredBatch

    @property
    def rows(self) -> int:
        return self.batch.rows

    def read(self, name: str, value_type: ValueType) -> Column:
        if value := self.relation.derived.get(name):
            return read_value(value, replace(self, relation=self.relation.underived))
        return self.batch.columns[self.relation.stored_for(self.card, name, value_type)[0]]


@dataclass(frozen=True, kw_only=True)
class _RelationSpeller(Speller):
    stored: Callable[[str, ValueType], tuple[str, str | None]]
    working: Callable[[Derived], Derived]
    derived: Mapping[str, Derived]

    def name_of(self, column: Input) -> str:
        return self.stored(column.name, column.type)[0]

    def type_of(self, column: Input) -> str | None:
        return self.stored(column.name, column.type)[1]

    def text_in(self, column: Input) -> TextAmongNumbers:
        """Several segments or cards may test one column in a scan, so each guard stands alone."""
        eager = CALCULATING[self.dialect.name].eager_is_stray
        return replace(super().text_in(column), eager_is_stray=eager)

    def worked_out(self, value: Derived) -> str:
        return self.qualified(self.working(value).name)

    def computed_column(self, name: str) -> str:
        return f"t.{self.computed[name]}" if name in self.computed else self.qualified(name)

    def choice(self, tree: Tree, result: Callable[[Outcome | Tree], Lines | Constant]) -> Lines:
        value = tree.value
        if not isinstance(value, Derived):
            value = self.derived.get(value.name, value)
        if isinstance(value, Derived) and value.name not in self.computed:
            tree = replace(tree, value=self.working(value))
        return super().choice(tree, result)

    def cleaned(self, column: Input) -> str:
        return self.value(column) if column.name in self.derived else super().cleaned(column)

    def value(self, column: Input) -> str:
        value = self.derived.get(column.name)
        return self.worked_out(value) if value else super().value(column)

    def is_missing(self, column: Input) -> list[str]:
        value = self.derived.get(column.name)
        return [f"{self.worked_out(value)} IS NULL"] if value else super().is_missing(column)
