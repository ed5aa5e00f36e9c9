"""Large files as a Relation of an embedded DuckDB.

DuckDB never opens the files. Our own readers feed it batch by batch, so that each cell means what
it means in a small file. numpy works out bins and scores on the way, as it does for a small one.
"""

import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import accumulate
from pathlib import Path
from threading import Lock
from typing import Any, Literal, cast

import numpy as np
import pyarrow as pa

from binrules.cleanup import cleaning_up_if_terminated, scratch_folder
from binrules.data.columns.arrays import from_result, to_numpy
from binrules.data.columns.cleanings import Cleanings
from binrules.data.columns.dates import is_dated as holds_dates
from binrules.data.columns.names import Names, folded
from binrules.data.columns.table import ColumnType, Table
from binrules.data.database.connection import open_database
from binrules.data.database.grouping import changed_rows
from binrules.data.database.relation import (
    SERIAL,
    BatchColumns,
    FromLeaves,
    Key,
    Matching,
    Relation,
    StoredBatch,
    Stretch,
)
from binrules.data.database.row_source import RowSource
from binrules.data.database.scratch import Scratch
from binrules.data.readers.data_file import DataFile
from binrules.data.readers.decompression import reporting
from binrules.data.readers.delimited import MANY_ROWS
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
from binrules.parallel import map_columns
from binrules.progress import track
from binrules.rules import Card, ValueType
from binrules.scoring import Column, Texts, locate
from binrules.scoring.values import Computed
from binrules.spec.cleaning import Percent

_SETTINGS = {
    "autoload_known_extensions": "false",
    "memory_limit": "'768MB'",
    "preserve_insertion_order": "false",
    # DuckDB takes a stream for one row, and would hold all of it as the small side of a join.
    "disabled_optimizers": "'join_order,build_side_probe_side,filter_pushdown'",
}
STRETCH_CELLS = 12_000_000
_WORKING_COLUMNS = 8  # Counting a stretch takes the memory of about this many more.
_ARROW_TYPES = {"text": pa.string(), "date": pa.date32(), "period": pa.date32()}

Wanted = tuple[str, bool]
# A formula's dates are each read alone, where those that group rows by period are read together.
ReadAs = ColumnType | Literal["period"]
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


@dataclass(frozen=True)
class _Number:
    """A column that is worked out from the columns of `leaves`."""

    alias: str
    leaves: Sequence[str]
    compute: FromLeaves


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
        self._types: dict[Wanted, ColumnType] = {}
        self._notes: dict[str, Notes] = defaultdict(Notes)
        self._noting = Lock()
        self._noted: set[DataFile] = set()
        self._scanned: set[str] = set()
        self._matchings: dict[Key, tuple[str, Matching]] = {}
        self._numbers: dict[Key, _Number] = {}
        self._scratch = opened.enter_context(closing(Scratch()))
        self._kept_versions = self._versions()
        self._sizes: list[int] = []  # The rows in each batch, once a scan has reached the end.
        # Leaves are always kept. Only a fit scans the same text often enough to repay a copy.
        self._keeps_columns = card is None and "parquet" not in map(format_of, self.parts)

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

    def types(self, wanted: Iterable[Wanted]) -> list[ColumnType]:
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

    def computed_ahead(self, key: Key, matchings: Iterable[Matching], compute: FromLeaves) -> Key:
        if key not in self._numbers:
            known = self._matchings
            leaves = [known.setdefault(e.key, (f"leaves_{len(known)}", e))[0] for e in matchings]
            self._numbers[key] = _Number(f"computed_{len(self._numbers)}", leaves, compute)
        alias = self._numbers[key].alias
        return Key(f"t.{alias}", reads=frozenset([alias]))

    def fetch(
        self, query: Callable[[str], str], reads: Set[str], followed_by: Table | None = None
    ) -> list[Any]:
        return self._run(query, reads, self._stored_batches(reads, followed_by))

    def stretches(
        self,
        query: Callable[[str], str],
        reads: Set[str],
        beside: Set[str],
        followed_by: Table | None = None,
    ) -> Iterator[Stretch]:
        done = 0
        for batches in _gathered(self._stored_batches(reads | beside, followed_by)):
            serials, *columns = self._run(query, reads, batches, done)
            yield Stretch(batches, to_numpy(serials, np.intp) - done, columns)
            done += sum(each.rows for each in batches)

    @cleaning_up_if_terminated()
    def _run(
        self,
        query: Callable[[str], str],
        reads: Set[str],
        batches: Iterable[StoredBatch],
        first_serial: int = 0,
    ) -> list[Any]:
        """Run a query on these batches, of which DuckDB gets only what it `reads`."""
        sql = self.working_columns.statement(query, RowSource("file_rows"), reads)
        kinds = {alias: kind for alias, (_, kind) in self._columns.items()}
        kinds |= {each.alias: "number" for each in self._numbers.values()}
        types = {
            alias: _ARROW_TYPES.get(kind, pa.float64())
            for alias, kind in kinds.items()
            if alias in reads
        }
        stream = _Stream(types, batches, first_serial)
        self.database.connection.register("file_rows", stream)
        try:
            return self.database.columns(sql)
        except DatabaseError:
            if stream.failure is None:
                raise
        finally:
            self.database.connection.unregister("file_rows")
        raise stream.failure

    @cached_property
    def _typed(self) -> FileTable | None:
        """The first file's columns, if it declares their types."""
        return declared_columns(self.parts[0])

    def _all_names(self) -> Names:
        """List the first file's columns and, for a fit, those that only later files have."""
        first = self._first_batch().header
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
        with closing(
            column_batches(part or self.parts[0], self.card, self.cleanings, names)
        ) as batches:
            return next(batches)

    def _batches(self, names: Sequence[str], beside: int = 0) -> Iterator[_Piece]:
        sizes, start = [], 0
        for part in self.parts:
            for batch in column_batches(part, self.card, self.cleanings, names, beside):
                if batch.footnotes and part not in self._noted:
                    self._noted.add(part)
                    warn(batch.footnotes)
                yield _Piece(start, batch.rows, part, batch)
                sizes.append(batch.rows)
                start += batch.rows
        self._sizes = sizes

    def _versions(self) -> list[tuple[int, int]]:
        found = []
        for part in self.parts:
            with reporting(part):
                status = Path(part).stat()
            found.append((status.st_mtime_ns, status.st_size))
        return found

    def _is_kept(self, alias: str) -> bool:
        return 0 < self._scratch.rows(alias) == sum(self._sizes)

    def _stored_batches(self, reads: Set[str], followed_by: Table | None) -> Iterator[StoredBatch]:
        """Yield the stored and the computed columns among `reads`, and those behind them."""
        if (versions := self._versions()) != self._kept_versions:
            self._scratch.forget()
            self._kept_versions, self._sizes = versions, []
        numbers = [each for each in self._numbers.values() if each.alias in reads]
        leaves = {alias for each in numbers for alias in each.leaves}
        matchings = {alias: each for alias, each in self._matchings.values() if alias in leaves}
        kept = set(filter(self._is_kept, leaves))

        def columns_behind(aliases: Set[str]) -> Columns:
            needed = set(reads).union(*(matchings[alias].key.reads for alias in aliases))
            return {alias: each for alias, each in self._columns.items() if alias in needed}

        columns = columns_behind(leaves - kept)
        self._scanned.update(columns)
        kept.update(filter(self._is_kept, columns))
        unread = {alias: each for alias, each in columns.items() if alias not in kept}
        complete = partial(_completed, matchings, numbers)
        start = 0
        for batch in self._read_batches(unread, kept, complete):
            for alias in leaves.union(unread) if self._keeps_columns else leaves:
                self._scratch.put(alias, start, batch.columns[alias])
            start += batch.rows
            yield batch
        if followed_by is not None:
            yield complete(_one_batch(followed_by, columns_behind(leaves)))

    def _read_batches(
        self,
        unread: Columns,
        kept: Set[str],
        then: Callable[[StoredBatch], StoredBatch],
    ) -> Iterator[StoredBatch]:
        """Yield the `kept` columns with those of the files. Threads read them and apply `then`."""
        pieces: Iterable[_Piece]
        if self._keeps_columns and self._sizes and not unread:
            pieces = map(_Piece, accumulate(self._sizes, initial=0), self._sizes)
        else:
            pieces = self._batches([name for name, _ in unread.values()], len(kept))

        def with_kept(piece: _Piece) -> tuple[_Piece, dict[str, Column]]:
            stop = piece.start + piece.rows
            if any(stop > self._scratch.rows(alias) for alias in kept):
                raise changed_rows(f"{piece.part} grew")
            return piece, {alias: self._scratch.get(alias, piece.start, stop) for alias in kept}

        def read(job: tuple[_Piece, dict[str, Column]]) -> StoredBatch:
            piece, columns = job
            columns |= {alias: self._read(piece, alias, *each) for alias, each in unread.items()}
            return then(StoredBatch(piece.rows, columns))

        try:
            yield from map_columns(read, (with_kept(e) for e in pieces if e.rows), MANY_ROWS)
        except _BadCellsError as bad:
            # The whole column's error counts all its bad cells.
            error, part, name, read_as = bad.args
            _raw(read_columns(part, self.card, self.cleanings, [name]), name, read_as)
            raise error from None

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
        found: dict[Wanted, set[ColumnType | None]] = {each: set() for each in wanted}
        names = list(dict.fromkeys(name for name, _ in wanted))
        pieces: Iterable[_Piece] = self._batches(names)
        if self._typed is not None:
            first = self._first_batch(*names)
            if all(first.stored(name).type and not first.is_blank(name) for name in names):
                pieces = [_Piece(0, first.rows, self.parts[0], first)]

        def survey(piece: _Piece) -> tuple[int, dict[str, Column]]:
            batch, read = piece.table, {}
            assert batch is not None
            for (name, categorical), types in found.items():
                if None not in types and not batch.is_blank(name):
                    types.add(_quiet_type(batch, name, categorical))
                sole, *others = list(types) or [None]
                if (
                    self._keeps_columns and sole and not others and sole != "date"
                ):  # Seldom scanned.
                    with suppress(_BadCellsError):  # A scan will tell of them.
                        alias = self._alias(name, sole)
                        read[alias] = self._read(piece, alias, name, sole)
            return piece.start, read

        for start, read in track(map_columns(survey, pieces, MANY_ROWS), "Finding types"):
            for alias, values in read.items():
                self._scratch.put(alias, start, values)
        problems = []
        for each, types in found.items():
            only = types.pop() if len(types) == 1 else None
            try:
                self._types[each] = only or self._whole_type(*each)
            except DataError as error:
                problems.append(str(error))
        if problems:
            raise UnreadableColumnsError(list(dict.fromkeys(problems)))

    def _whole_type(self, name: str, categorical: bool) -> ColumnType:
        found: dict[ColumnType, DataFile] = {}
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
    """Arrow batches of the columns that one query reads. It keeps the error that DuckDB hides."""

    def __init__(
        self, types: dict[str, Any], batches: Iterable[StoredBatch], first_serial: int
    ) -> None:
        self.types = types
        self.batches, self.first_serial = batches, first_serial
        # Without this attribute, DuckDB 1.4 uses up the stream to learn its columns.
        self.schema = pa.schema({SERIAL: pa.int64(), **types})
        self.failure: BaseException | None = None

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return pa.RecordBatchReader.from_batches(self.schema, self._read()).__arrow_c_stream__()

    def _read(self) -> Iterator[Any]:
        done = self.first_serial
        try:
            for batch in self.batches:
                serials = pa.array(np.arange(done, done + batch.rows))
                arrays = (_arrow(batch.columns[alias], each) for alias, each in self.types.items())
                done += batch.rows
                yield pa.RecordBatch.from_arrays([serials, *arrays], schema=self.schema)
        except (Exception, KeyboardInterrupt) as error:
            self.failure = error
            raise


def _completed(
    matchings: Mapping[str, Matching], numbers: Sequence[_Number], batch: StoredBatch
) -> StoredBatch:
    """Add to a batch the leaves that it lacks, and the numbers that follow from them."""
    columns = dict(batch.columns)
    as_read = cache(lambda relation, card: Computed(BatchColumns(relation, card, batch)))
    for alias, each in matchings.items():
        if alias not in columns:
            columns[alias] = cast(Column, locate(each.tree, as_read(each.relation, each.card)))
    for number in numbers:
        columns[number.alias] = number.compute([columns[alias] for alias in number.leaves])
    return StoredBatch(batch.rows, columns)


def _gathered(batches: Iterable[StoredBatch]) -> Iterator[list[StoredBatch]]:
    """Gather batches into stretches that are long enough for counting to shrink them."""
    stretch: list[StoredBatch] = []
    cells = 0
    for batch in batches:
        stretch.append(batch)
        cells += batch.rows * (len(batch.columns) + _WORKING_COLUMNS)
        if cells >= STRETCH_CELLS:
            yield stretch
            stretch, cells = [], 0
    if cells:
        yield stretch


def _one_batch(table: Table, columns: Columns) -> StoredBatch:
    """Return a table's rows as a batch, in which the columns that it lacks are missing."""

    def read(name: str, read_as: ReadAs) -> Column:
        if table.has(name):
            return _raw(table, name, read_as)
        is_text = read_as == "text"
        return Texts(np.full(table.rows, -1), []) if is_text else np.full(table.rows, np.nan)

    return StoredBatch(table.rows, {alias: read(*each) for alias, each in columns.items()})


def _raw(table: Table, name: str, read_as: ReadAs) -> Column:
    """Read a column as a card takes it, which for a date is its number of days."""
    if read_as != "period":
        return table.read(name, read_as)
    days = table.dates(name)
    return np.where(np.isnat(days), np.nan, days.view(np.int64))


def _arrow(column: Column, arrow_type: Any) -> Any:
    if arrow_type == pa.date32():
        return pa.array(np.asarray(column).astype("datetime64[D]"), arrow_type)
    # Plain text, since DuckDB 1.4 crashes on a stream of dictionaries.
    return from_result(column).cast(arrow_type)


def _declared(value_type: ValueType) -> str | None:
    return "date" if value_type == "date" else None


def _quiet_type(batch: FileTable, name: str, categorical: bool) -> ColumnType | None:
    remarks: list[HeldWarning] = []
    with holding_warnings(remarks):
        try:
            found = batch.type_of(name, categorical)
        except DataError:
            return None
    return None if remarks else found
