"""The rows of one relation followed by more rows, in the first one's columns."""

from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from typing import Any

from binrules.data.columns.table import Table
from binrules.data.counts.samples import Source
from binrules.data.database.derived import DerivedRelation
from binrules.data.database.file_relation import FileRelation
from binrules.data.database.grouping import Selection, count_by
from binrules.data.database.relation import SERIAL, Key, OnBatch, T
from binrules.data.database.row_source import FromClause
from binrules.data.database.sample import SqlSource
from binrules.data.database.table_relation import TableRelation
from binrules.errors import DataError
from binrules.targets.sql.spelling import Speller

_PART = "binrules_stacked_part"


class StackedRelation(DerivedRelation):
    """Two sets of rows, which the conditions `is_first` and `is_second` tell apart.

    A column that the second lacks is missing in its rows. The first set is drawn from as it is
    alone, so it keeps its holdout.
    """

    is_first: Key
    is_second: Key


class StackedTables(StackedRelation):
    """Two tables or queries of one database."""

    def __init__(self, first: TableRelation, second: TableRelation) -> None:
        super().__init__(first, ())
        self._first, self._second = first, second
        self.is_first, self.is_second = (Key(f"t.{_PART} = {at}") for at in (1, 2))

    def fetch(self, query: Callable[[str], str], reads: Set[str]) -> list[Any]:
        first, second = self._first, self._second
        quoted = Speller(self.dialect, keep_case=True).qualified
        read = reads | self.working_columns.stored_behind(reads)
        names = [name for name in first.header.all if name in read]
        upper = [*map(quoted, names), f"1 AS {_PART}"]
        lower = [*(quoted(own) if (own := self._own(name)) else "NULL" for name in names), "2"]
        if SERIAL in reads:
            upper.append(first.serial())
            lower.append(second.serial())
        above, below = first.rows_for(reads), second.rows_for(reads)
        source = FromClause(
            f"(SELECT {', '.join(upper)} FROM {above.sql} t\n"
            f"UNION ALL SELECT {', '.join(lower)} FROM {below.sql} t)",
            ",\n".join(dict.fromkeys(each.steps for each in (above, below) if each.steps)),
            above.step_names + below.step_names,
        )
        with first.naming_stray_text():
            return self.database.columns(self.working_columns.statement(query, source, reads))

    def _own(self, column: str) -> str | None:
        """Return the second table's name for a column, which must be of the same kind there."""
        first, second, own = self._first, self._second, None
        with suppress(DataError):
            own = second.column_of(column)
        if own and second.schema.type_of(own) != first.schema.type_of(column):
            second.refuse(own, f"{first.schema.declared[column]}, as in {first.header.file}")
        return own


class StackedFiles(StackedRelation):
    """Large files, and then rows in memory."""

    def __init__(self, first: FileRelation, second: Table) -> None:
        super().__init__(first, ())
        self._first, self._second = first, second
        rows = int(count_by(Selection(first), [Key("0")]).rows.sum())
        self.is_first = Key(f"t.{SERIAL} < {rows}")
        self.is_second = Key(f"t.{SERIAL} >= {rows}")

    def fetch(self, query: Callable[[str], str], reads: Set[str]) -> list[Any]:
        return self._first.fetch(query, reads, followed_by=self._second)

    def map_batches(
        self, work: OnBatch[T], query: Callable[[str], str], reads: Set[str], beside: Set[str]
    ) -> Iterator[T]:
        return self._first.map_batches(work, query, reads, beside, followed_by=self._second)


def stacked_source(source: Source, second: TableRelation | Table) -> SqlSource:
    """Return the second set of rows, in a relation that also has the source's."""
    assert isinstance(source, SqlSource)
    first = source.relation
    stacked: StackedRelation
    if isinstance(second, Table):
        assert isinstance(first, FileRelation)
        stacked = StackedFiles(first, second)
    else:
        assert isinstance(first, TableRelation)
        stacked = StackedTables(first, second)
    return SqlSource(stacked, (stacked.is_second,))
