"""Large files as a Relation of an embedded DuckDB.

DuckDB never opens the files. Our own readers feed it batch by batch, so that each cell means what
it means in a small file. numpy works out bins and scores on the way, as it does for a small one.
"""

import math
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from contextvars import copy_context
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, pairwise, takewhile
from pathlib import Path
from threading import Event, Lock
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from binrules.cleanup import cleaning_up_if_terminated, scratch_folder
from binrules.data.columns.arrays import all_missing, from_result, to_numpy
from binrules.data.columns.cleanings import Cleanings
from binrules.data.columns.dates import day_numbers
from binrules.data.columns.dates import is_dated as holds_dates
from binrules.data.columns.names import Names, folded
from binrules.data.columns.table import Table
from binrules.data.columns.values import ValueTable
from binrules.data.database.connection import open_database
from binrules.data.database.derived import DerivedRelation
from binrules.data.database.grouping import changed_rows
from binrules.data.database.relation import (
    SERIAL,
    BatchColumns,
    FromLeaves,
    Key,
    Matching,
    OnBatch,
    Relation,
    StoredBatch,
    T,
)
from binrules.data.database.row_source import FromClause
from binrules.data.database.scratch import Scratch
from binrules.data.readers.data_file import DataFile
from binrules.data.readers.decompression import reporting
from binrules.data.readers.file_table import FileTable, Notes
from binrules.data.readers.formats import (
    column_batches,
    declared_columns,
    format_of,
    read_columns,
)
from binrules.errors import (
    DatabaseError,
    DataError,
    HeldWarning,
    UnreadableColumnsError,
    holding_warnings,
    warn,
)
from binrules.parallel import MANY_ROWS, map_columns
from binrules.progress import track
from binrules.rules import Card, Derived, ValueType
from binrules.scoring import Column, clean, locate
from binrules.scoring.values import Computed
from binrules.spec.cleaning import Percent

_SETTINGS = {
    "autoload_known_extensions": "false",
    "memory_limit": "'768MB'",
    # DuckDB takes a stream for one row, and would hold all of it as the small side of a join.
    "disabled_optimizers": "'join_order,build_side_probe_side,filter_pushdown'",
}
# A batch must be long enough for counting to shrink it, and several are in memory at once.
SCANNED_CELLS = 8_000_000
_MOST_ROWS_SCANNED = 2**19
_MOST_BATCHES_HELD = 4
# More would leave a batch too short, and Arrow holds about 2 MiB for each column of Parquet.
MOST_COLUMNS_SCANNED = 64
_NO_ROWS = ValueTable(Names([]), 0)

Wanted = tuple[str, bool]
# A formula's dates are each read alone, where those that group rows by period are read together.
ReadAs = ValueType | Literal["period"]
Columns = dict[str, tuple[str, ReadAs]]


@dataclass(frozen=True)
class _Piece:
    """Some rows of the files, with the `part` and the `table` that hold them if they were read."""

    start: int
    rows: int
    part: DataFile | None = None
    table: FileTable | None = None


class _BadCellsError(Exception):
    """Carries a batch's error out of its thread, with the file, the column and how it was read."""


class _Working:
    """A relation's batch, while further columns are worked out in it."""

    def __init__(self, relation: "FileRelation", batch: StoredBatch) -> None:
        self.relation, self.batch = relation, batch
        self._as_read: dict[object, Computed] = {}

    def as_read(self, derived: tuple[Derived, ...], card: Card | None) -> Computed:
        """Return the columns as a card reads them, with each derived value worked out once."""
        if (reading := (derived, card)) not in self._as_read:
            relation = DerivedRelation(self.relation, derived) if derived else self.relation
            self._as_read[reading] = Computed(BatchColumns(relation, card, self.batch))
        return self._as_read[reading]


@dataclass(frozen=True)
class _Worked:
    """A column that is worked out from those that it `reads`, and then perhaps kept on disk.

    `compute` must not refer to the relation. Such a cycle would keep DuckDB's threads and the
    scratch file, which may be a copy of all the data, until the collector next ran in full.
    """

    reads: Set[str]
    compute: Callable[[_Working], Any]
    is_kept: bool = False


@dataclass(frozen=True)
class _Plan:
    """Where a scan gets its columns: some are `kept` on disk, some `unread`, and some `worked`."""

    relation: "FileRelation"
    kept: Set[str]
    unread: Columns
    worked: Mapping[str, _Worked]

    def completed(self, start: int, rows: int, columns: dict[str, Column]) -> StoredBatch:
        """Return a batch of these columns, and of those that are worked out from them."""
        working = _Working(self.relation, StoredBatch(start, rows, columns))
        for alias, each in self.worked.items():
            columns[alias] = each.compute(working)
        return working.batch


class FileRelation(Relation):
    is_in_process = True

    def __init__(self, source: DataFile, card: Card | None, cleanings: Cleanings) -> None:
        self.parts, self.card, self.cleanings = source.parts(), card, cleanings
        opened = ExitStack()
        weakref.finalize(self, opened.close)
        spill = str(opened.enter_context(scratch_folder()))
        self.database = opened.enter_context(open_database("duckdb://"))
        self.database.connection.execute("SET temp_directory = ?", [spill])
        for name, value in _SETTINGS.items():
            self.database.query(f"SET {name} = {value}")
        self.header = self._all_names()
        self._columns: Columns = {}
        self._read_for: dict[str, Card] = {}  # By alias, for a column that one card alone reads.
        self._types: dict[Wanted, ValueType] = {}
        self._notes: dict[str, Notes] = defaultdict(Notes)
        self._noting = Lock()
        self._noted: set[DataFile] = set()
        self._scanned: set[str] = set()
        self._aliases: dict[tuple[str, Key], str] = {}
        self._worked: dict[str, _Worked] = {}  # By alias, each after those that it reads.
        self._scratch = opened.enter_context(closing(Scratch()))
        self._kept_versions = self._versions()
        self._rows = 0  # Known once a scan has reached the end.
        self._is_parsed = "parquet" not in map(format_of, self.parts)

    @property
    def reading(self) -> Sequence[str]:
        notes = Notes()
        for alias in self._scanned:
            notes.update(self._notes[alias])
        return notes.sentences()

    @property
    def drawn_how(self) -> str:
        return "by position"

    def percent_read(self, name: str) -> Percent | None:
        return self._notes[self._alias(name, "number")].percent.get(self.find(name))

    @cached_property
    def _unread(self) -> FileTable:
        """The first batch, which also knows how the file spells a code."""
        return self._first_batch()

    def description_of(self, name: str) -> str | None:
        typed = self._typed
        return typed.description_of(name) if typed and name in typed.names else None

    def is_categorical(self, name: str) -> bool:
        return self._typed is not None and self._typed.is_categorical(name)

    def order_of(self, name: str) -> Sequence[Any] | None:
        if self._typed is None or not self._typed.is_ordered(name):
            return None
        batch = self._first_batch(name)
        levels, cleaning = batch.stored(name).distinct().levels, batch.cleaning_of(name)
        cleaned = (cleaning.text(each) if isinstance(each, str) else each for each in levels)
        return [v for v in dict.fromkeys(cleaned) if v is not None and v not in cleaning.codes]

    def stored_for(
        self, card: Card | None, name: str, value_type: ValueType
    ) -> tuple[str, str | None]:
        if card is None or card.fingerprint not in self.cleanings.by_card:
            return self.stored(name, value_type)
        alias = f"{self._alias(name, value_type)}_{card.fingerprint}"
        self._columns[alias], self._read_for[alias] = (name, value_type), card
        return alias, _declared(value_type)

    def types(self, wanted: Iterable[Wanted]) -> list[ValueType]:
        wanted = [(self.find(name), categorical) for name, categorical in wanted]
        if unknown := [each for each in wanted if each not in self._types]:
            self._survey(unknown)
        return [self._types[each] for each in wanted]

    def stored(self, name: str, value_type: ValueType) -> tuple[str, str | None]:
        return self._column(name, value_type), _declared(value_type)

    def period_key(self, name: str, is_dated: bool) -> Key:
        found = "date" if is_dated else self.type_of(name, categorical=True)
        if found == "date" or holds_dates(self._first_batch(name), name, found):
            return self.day_of(self._column(name, "period"))
        return self.key(name, found)

    def serial(self) -> str:
        return f"t.{SERIAL}"

    def key(self, name: str, value_type: ValueType) -> Key:
        key = super().key(name, value_type)
        if value_type != "text":
            return key
        # numpy cleans each level once, where SQL would clean each row.
        (alias,), cleaning = key.reads, self.input(name, value_type).cleaning
        cleaned = _Worked(key.reads, lambda each: clean(each.batch.columns[alias], cleaning))
        return self._ahead("cleaned", key, cleaned)

    def computed_ahead(self, key: Key, matchings: Iterable[Matching], compute: FromLeaves) -> Key:
        leaves = [alias for each in matchings for alias in self._leaves(each).reads]
        number = _Worked({*leaves}, lambda each: compute([each.batch.columns[e] for e in leaves]))
        return self._ahead("computed", key, number)

    def remembered(self, key: Key) -> Key:
        def compute(working: _Working) -> Any:
            (found,) = working.relation._run_on(
                working.batch, lambda rows: f"SELECT {key.sql} FROM {rows} t", key.reads
            )
            return to_numpy(found, np.int8)

        return self._ahead("remembered", key, _Worked(key.reads, compute, is_kept=True))

    def _leaves(self, matching: Matching) -> Key:
        key, tree, card = matching.key, matching.tree, matching.card
        derived = tuple(matching.relation.derived.values())
        leaves = _Worked(key.reads, lambda e: locate(tree, e.as_read(derived, card)), is_kept=True)
        return self._ahead("leaves", key, leaves)

    def _ahead(self, kind: str, key: Key, column: _Worked) -> Key:
        """Return a key that reads the column, which holds what this key's SQL would give."""
        alias = self._aliases.setdefault((kind, key), f"{kind}_{len(self._aliases)}")
        self._worked.setdefault(alias, column)
        return Key(f"t.{alias}", key.type, frozenset([alias]))

    def fetch(
        self, query: Callable[[str], str], reads: Set[str], followed_by: Table | None = None
    ) -> list[Any]:
        scan, stopped = self._scan(partial(self._as_arrow, reads), reads, followed_by), Event()
        batches = takewhile(lambda _: not stopped.is_set(), scan)
        # DuckDB can keep the calling thread waiting for the whole stream, where it sees no signal.
        with cleaning_up_if_terminated(), self._cursor() as cursor, ThreadPoolExecutor(1) as pool:
            running = pool.submit(copy_context().run, self._run, cursor, query, reads, batches)
            try:
                return running.result()
            finally:
                stopped.set()
                cursor.interrupt()

    def read_together(self, columns: Sequence[T], reads: Set[str]) -> list[Sequence[T]]:
        # Any column of a text file costs a pass over all of it, unless a fit has kept that column.
        if self._is_parsed and (self.card or self._behind(reads, self._is_kept).unread):
            return [columns]
        return _in_groups(columns)

    def map_batches(
        self,
        work: OnBatch[T],
        query: Callable[[str], str],
        reads: Set[str],
        beside: Set[str],
        followed_by: Table | None = None,
    ) -> Iterator[T]:
        def answer(batch: StoredBatch) -> T:
            return work(batch, self._run_on(batch, query, reads))

        with cleaning_up_if_terminated():
            yield from self._scan(answer, reads | beside, followed_by)

    def _run_on(
        self, batch: StoredBatch, query: Callable[[str], str], reads: Set[str]
    ) -> list[Any]:
        """Run a query on one batch. DuckDB keeps the order of its rows."""
        with self._cursor() as cursor:
            return self._run(cursor, query, reads, iter([self._as_arrow(reads, batch)]))

    def _cursor(self) -> Any:
        """Return a connection of its own, so that threads can run queries side by side."""
        return self.database.connection.cursor()

    def _run(
        self, cursor: Any, query: Callable[[str], str], reads: Set[str], batches: Iterator[Any]
    ) -> list[Any]:
        sql = self.working_columns.statement(query, FromClause("file_rows"), reads)
        cursor.register("file_rows", stream := _Stream(batches))
        try:
            with open_database(cursor) as database:
                return database.columns(sql)
        except DatabaseError:
            if stream.failure is None:
                raise
        raise stream.failure

    def _as_arrow(self, reads: Set[str], batch: StoredBatch) -> Any:
        """Return as much of a batch as a query `reads`."""
        arrays = {SERIAL: pa.array(np.arange(batch.start, batch.start + batch.rows))}
        for alias in sorted(batch.columns.keys() & reads):
            column = batch.columns[alias]
            is_dated = alias in self._columns and self._columns[alias][1] in ("date", "period")
            # Text is plain, since DuckDB 1.4 crashes on a stream of dictionaries.
            arrays[alias] = from_result(np.asarray(column).astype("M8[D]") if is_dated else column)
        return pa.record_batch(arrays)

    @cached_property
    def _typed(self) -> FileTable | None:
        """The first file's columns, if it declares their types."""
        return declared_columns(self.parts[0])

    def _all_names(self) -> Names:
        """List the first file's columns and, for a fit, those that only later files have."""
        first = self._unread.header
        known = set(map(folded, first.all))
        added: dict[str, str] = {}
        for part in self.parts[1:] if self.card is None else ():
            names = self._first_batch(part=part).header.listed
            added |= {folded(name): name for name in names if folded(name) not in known}
        return Names([*first.listed, *added.values()], first.file) if added else first

    def _alias(self, name: str, column_type: ReadAs) -> str:
        return f"{column_type}_{self.header.position(name)}"

    def _column(self, name: str, column_type: ReadAs) -> str:
        alias = self._alias(name, column_type)
        self._columns.setdefault(alias, (name, column_type))
        return alias

    def _first_batch(self, *names: str, part: DataFile | None = None) -> FileTable:
        part, rows = part or self.parts[0], None if names else 1
        with closing(column_batches(part, self.card, self.cleanings, names, rows)) as batches:
            return next(batches)

    def _batches(self, names: Sequence[str], rows: int) -> Iterator[_Piece]:
        start = 0
        for part in self.parts:
            for batch in column_batches(part, self.card, self.cleanings, names, rows):
                if batch.footnotes and part not in self._noted:
                    self._noted.add(part)
                    warn(batch.footnotes)
                yield _Piece(start, batch.rows, part, batch)
                start += batch.rows
        self._rows = start

    def _versions(self) -> list[tuple[int, int]]:
        found = []
        for part in self.parts:
            with reporting(part):
                status = Path(part).stat()
            found.append((status.st_mtime_ns, status.st_size))
        return found

    def _is_kept(self, alias: str) -> bool:
        return 0 < self._scratch.rows(alias) == self._rows

    def _is_slow_to_read(self, read_as: ReadAs) -> bool:
        return self._is_parsed or read_as == "text"

    def _behind(self, reads: Set[str], is_kept: Callable[[str], bool]) -> _Plan:
        """Find what must be taken from disk, read and worked out to give these columns."""
        needed = set(reads)
        for alias, column in reversed(self._worked.items()):
            if alias in needed and not is_kept(alias):
                needed |= column.reads
        self._scanned |= needed & self._columns.keys()
        kept = set(filter(is_kept, needed))
        needed -= kept
        unread = {alias: each for alias, each in self._columns.items() if alias in needed}
        worked = {alias: each for alias, each in self._worked.items() if alias in needed}
        return _Plan(self, kept, unread, worked)

    def _scan(
        self, work: Callable[[StoredBatch], T], reads: Set[str], followed_by: Table | None
    ) -> Iterator[T]:
        """Yield the work on one batch or more of these columns. Threads read them and do it."""
        if (versions := self._versions()) != self._kept_versions:
            self._scratch.forget()
            self._kept_versions, self._rows = versions, 0
        plan = self._behind(reads, self._is_kept)
        to_keep = [alias for alias, each in plan.worked.items() if each.is_kept]
        if self.card is None:  # Only a fit scans a feature often enough to repay a copy.
            to_keep += [e for e, (_, how) in plan.unread.items() if self._is_slow_to_read(how)]

        def do(job: tuple[_Piece, dict[str, Column]]) -> tuple[int, dict[str, Column], T]:
            piece, columns = job
            columns |= {e: self._read(piece, e, *how) for e, how in plan.unread.items()}
            batch = plan.completed(piece.start, piece.rows, columns)
            return piece.start, {alias: batch.columns[alias] for alias in to_keep}, work(batch)

        try:
            for start, columns, result in _map_batches(do, self._pieces(plan)):
                self._scratch.put(start, columns)
                yield result
        except _BadCellsError as bad:
            # The whole column's error counts all its bad cells.
            error, part, name, read_as = bad.args
            _raw(read_columns(part, self.card, self.cleanings, [name]), name, read_as)
            raise error from None
        if followed_by is not None or not self._rows:
            plan, last = self._behind(reads, lambda _: False), followed_by or _NO_ROWS
            read = {alias: _raw_or_missing(last, *how) for alias, how in plan.unread.items()}
            yield work(plan.completed(self._rows, last.rows, read))

    def _pieces(self, plan: _Plan) -> Iterator[tuple[_Piece, dict[str, Column]]]:
        """Yield one stretch of rows after another, each with its kept columns."""
        rows, total = _batch_rows(len(plan.kept) + len(plan.unread)), self._rows
        pieces: Iterable[_Piece]
        if total and not plan.unread:
            pieces = (_Piece(at, min(rows, total - at)) for at in range(0, total, rows))
        else:
            pieces = self._batches([name for name, _ in plan.unread.values()], rows)
        for piece in (each for each in pieces if each.rows):
            stop = piece.start + piece.rows
            if plan.kept and stop > total:
                raise changed_rows(f"{piece.part} grew")
            yield piece, {each: self._scratch.get(each, piece.start, stop) for each in plan.kept}

    def _read(self, piece: _Piece, alias: str, name: str, read_as: ReadAs) -> Column:
        assert piece.table is not None
        table = piece.table.for_card(card) if (card := self._read_for.get(alias)) else piece.table
        try:
            values = _raw(table, name, read_as)
        except DataError as error:
            raise _BadCellsError(error, piece.part, name, read_as) from None
        with self._noting:
            self._notes[alias].update(table.notes, table.find(name))
        return values

    def _survey(self, wanted: Sequence[Wanted]) -> None:
        """Find the columns' types.

        A type stands if every batch gives it without remark, or else the whole decides.
        """
        found: dict[Wanted, set[ValueType | None]] = {each: set() for each in wanted}
        for group in _in_groups(wanted) if self._typed is not None else ():
            first = self._first_batch(*(name for name, _ in group))
            for name, categorical in group:
                if first.stored(name).type and not first.is_blank(name):
                    found[name, categorical].add(_quiet_type(first, name, categorical))
        if unsettled := [each for each, types in found.items() if not types]:
            for group in [unsettled] if self._is_parsed else _in_groups(unsettled):
                self._survey_batches({each: found[each] for each in group})
        problems = []
        for each, types in found.items():
            only = types.pop() if len(types) == 1 else None
            try:
                self._types[each] = only or self._whole_type(*each)
            except DataError as error:
                problems.append(str(error))
        if problems:
            raise UnreadableColumnsError(list(dict.fromkeys(problems)))

    def _survey_batches(self, found: Mapping[Wanted, set[ValueType | None]]) -> None:
        """Add the type that each batch gives, and keep what the next scan would parse again."""
        awaited = {
            alias: (name, read_as)
            for alias, (name, read_as) in self._columns.items()
            if self._is_slow_to_read(read_as)
            and not (alias in self._scanned or self._is_kept(alias))
        }

        def survey(piece: _Piece) -> tuple[int, dict[str, Column]]:
            batch, columns, read = piece.table, dict(awaited), {}
            assert batch is not None
            for (name, categorical), types in found.items():
                if None not in types and not batch.is_blank(name):
                    types.add(_quiet_type(batch, name, categorical))
                sole, *others = list(types) or [None]
                # Dates are seldom scanned.
                if sole and not others and sole != "date" and self._is_slow_to_read(sole):
                    columns[self._alias(name, sole)] = name, sole
            for alias, how in columns.items():
                with suppress(_BadCellsError):  # A scan will tell of them.
                    read[alias] = self._read(piece, alias, *how)
            return piece.start, read

        names = list(dict.fromkeys(name for name, _ in (*found, *awaited.values())))
        pieces = self._batches(names, _batch_rows(len(names)))
        for start, read in track(_map_batches(survey, pieces), "Finding types"):
            self._scratch.put(start, read)

    def _whole_type(self, name: str, categorical: bool) -> ValueType:
        found: dict[ValueType, DataFile] = {}
        for part in self.parts:
            whole = read_columns(part, self.card, self.cleanings, [name])
            column_type = whole.type_of(name, categorical)
            if not whole.is_blank(name):
                found.setdefault(column_type, part)
        if len(found) > 1:
            kinds = " and ".join(f"{kind} in {part}" for kind, part in found.items())
            raise DataError(f"Column {name!r} is {kinds}. {whole.how_to_get_text(name)}")
        return next(iter(found), column_type)


class _Stream:
    """One Arrow batch or more, for one query. It keeps the error that DuckDB hides."""

    def __init__(self, batches: Iterator[Any]) -> None:
        first = next(batches)
        self.batches = chain([first], batches)
        # Without this attribute, DuckDB 1.4 uses up the stream to learn its columns.
        self.schema = first.schema
        self.failure: BaseException | None = None

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return pa.RecordBatchReader.from_batches(self.schema, self._read()).__arrow_c_stream__()

    def _read(self) -> Iterator[Any]:
        try:
            yield from self.batches
        except Exception as error:
            self.failure = error
            raise


def _map_batches(work: Callable[[Any], T], batches: Iterable[Any]) -> Iterator[T]:
    return map_columns(work, batches, MANY_ROWS, _MOST_BATCHES_HELD)


def _in_groups(columns: Sequence[T]) -> list[Sequence[T]]:
    scans = max(math.ceil(len(columns) / MOST_COLUMNS_SCANNED), 1)
    edges = [len(columns) * at // scans for at in range(scans + 1)]
    return [columns[start:stop] for start, stop in pairwise(edges)]


def _batch_rows(columns: int) -> int:
    return max(1, min(_MOST_ROWS_SCANNED, SCANNED_CELLS // max(1, columns)))


def _raw_or_missing(table: Table, name: str, read_as: ReadAs) -> Column:
    return _raw(table, name, read_as) if table.has(name) else all_missing(table.rows, read_as)


def _raw(table: Table, name: str, read_as: ReadAs) -> Column:
    """Read a column as a card takes it, which for a date is its number of days."""
    if read_as != "period":
        return table.read(name, read_as)
    return day_numbers(table.dates(name))


def _declared(value_type: ValueType) -> str | None:
    return "date" if value_type == "date" else None


def _quiet_type(batch: FileTable, name: str, categorical: bool) -> ValueType | None:
    remarks: list[HeldWarning] = []
    with holding_warnings(remarks):
        try:
            found = batch.type_of(name, categorical)
        except DataError:
            return None
    return None if remarks else found
