"""Large files as a Relation of an embedded DuckDB.

DuckDB never opens the files. Our own readers feed it batch by batch, so that each cell means what
it means in a small file. numpy works out bins and scores on the way, as it does for a small one.
"""

import tempfile
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import ExitStack, closing
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from binrules.cleanup import cleaning_up_if_terminated, scratch_folder
from binrules.data.columns.arrays import from_result, to_numpy
from binrules.data.columns.cleanings import Cleanings
from binrules.data.columns.dates import is_dated as holds_dates
from binrules.data.columns.names import Names, folded
from binrules.data.columns.table import ColumnType, Table
from binrules.data.database.connection import open_database
from binrules.data.database.relation import SERIAL, Key, Relation, StoredBatch, Stretch
from binrules.data.database.row_source import RowSource
from binrules.data.database.scratch import Scratch
from binrules.data.readers.data_file import DataFile
from binrules.data.readers.delimited import MANY_ROWS
from binrules.data.readers.file_table import FileTable, Notes
from binrules.data.readers.formats import column_batches, declared_columns, format_of, read_columns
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
from binrules.scoring import Column, Texts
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
        self._noted: set[DataFile] = set()
        self._scanned: set[str] = set()
        self._computed: dict[Key, tuple[str, Callable[[StoredBatch], NDArray[Any]]]] = {}
        self._scratch: Scratch | None = None
        # Only a fit scans the same columns often enough to repay a copy.
        if card is None and "parquet" not in map(format_of, self.parts):
            self._scratch = Scratch(opened.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115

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

    def computed_ahead(self, key: Key, compute: Callable[[StoredBatch], NDArray[Any]]) -> Key:
        alias, _ = self._computed.setdefault(key, (f"computed_{len(self._computed)}", compute))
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
        stored = {alias: kind for alias, (_, kind) in self._columns.items() if alias in reads}
        computed = {alias: compute for alias, compute in self._computed.values() if alias in reads}
        types = {alias: _ARROW_TYPES.get(kind, pa.float64()) for alias, kind in stored.items()}

        def arrays(batch: StoredBatch) -> tuple[int, list[Any]]:
            return batch.rows, [
                *(_arrow(batch.columns[alias], types[alias]) for alias in stored),
                *(pa.array(each(batch).astype(np.float64)) for each in computed.values()),
            ]

        stream = _Stream(
            types | dict.fromkeys(computed, pa.float64()),
            map_columns(arrays, batches, MANY_ROWS if computed else 0),
            first_serial,
        )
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

    def _batches(self, names: Sequence[str]) -> Iterator[tuple[DataFile, FileTable]]:
        sizes = []
        for part in self.parts:
            for batch in column_batches(part, self.card, self.cleanings, names):
                sizes.append(batch.rows)
                if batch.footnotes and part not in self._noted:
                    self._noted.add(part)
                    warn(batch.footnotes)
                yield part, batch
        if self._scratch:
            self._scratch.sizes = sizes

    def _stored_batches(self, reads: Set[str], followed_by: Table | None) -> Iterator[StoredBatch]:
        """Yield the stored columns among `reads`, and those behind the computed ones."""
        behind = (key.reads for key, (alias, _) in self._computed.items() if alias in reads)
        needed = set(reads).union(*behind)
        columns = {alias: each for alias, each in self._columns.items() if alias in needed}
        self._scanned.update(columns)
        if self._scratch and self._scratch.holds(columns):
            yield from self._scratch.batches(columns)
        else:
            yield from self._read_batches(columns)
        if followed_by is not None:
            yield _one_batch(followed_by, columns)

    def _read_batches(self, columns: Columns) -> Iterator[StoredBatch]:
        for at, (part, batch) in enumerate(self._batches([name for name, _ in columns.values()])):
            read = {}
            for alias, (name, read_as) in columns.items():
                table = batch.for_card(card) if (card := self._read_for.get(alias)) else batch
                try:
                    read[alias] = self._read(table, at, alias, name, read_as)
                except DataError:
                    # The whole column's error counts all its bad cells.
                    _raw(read_columns(part, self.card, self.cleanings, [name]), name, read_as)
                    raise
            yield StoredBatch(batch.rows, read)

    def _read(self, batch: FileTable, at: int, alias: str, name: str, read_as: ReadAs) -> Column:
        values = _raw(batch, name, read_as)
        self._notes[alias].update(batch.notes, batch.find(name))
        if self._scratch:
            self._scratch.put(alias, at, values)
        return values

    def _survey(self, wanted: Sequence[Wanted]) -> None:
        """Find the columns' types.

        A type stands if every batch gives it without remark, or else the whole decides.
        """
        found: dict[Wanted, set[ColumnType | None]] = {each: set() for each in wanted}
        names = list(dict.fromkeys(name for name, _ in wanted))
        batches: Iterable[tuple[DataFile, FileTable]] = self._batches(names)
        if self._typed is not None:
            first = self._first_batch(*names)
            if all(first.stored(name).type and not first.is_blank(name) for name in names):
                batches = [(self.parts[0], first)]
        for at, (_, batch) in enumerate(track(batches, "Finding types")):
            for (name, categorical), types in found.items():
                if None not in types and not batch.is_blank(name):
                    types.add(_quiet_type(batch, name, categorical))
                sole = next(iter(types)) if len(types) == 1 else None
                if self._scratch and sole and sole != "date":  # Dates are seldom scanned.
                    self._read(batch, at, self._alias(name, sole), name, sole)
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
        self, types: dict[str, Any], batches: Iterator[tuple[int, list[Any]]], first_serial: int
    ) -> None:
        self.batches, self.first_serial = batches, first_serial
        # Without this attribute, DuckDB 1.4 uses up the stream to learn its columns.
        self.schema = pa.schema({SERIAL: pa.int64(), **types})
        self.failure: BaseException | None = None

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return pa.RecordBatchReader.from_batches(self.schema, self._read()).__arrow_c_stream__()

    def _read(self) -> Iterator[Any]:
        done = self.first_serial
        try:
            for rows, arrays in self.batches:
                serials = pa.array(np.arange(done, done + rows))
                done += rows
                yield pa.RecordBatch.from_arrays([serials, *arrays], schema=self.schema)
        except (Exception, KeyboardInterrupt) as error:
            self.failure = error
            raise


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
    return from_result(column)  # Plain text, since DuckDB 1.4 crashes on a stream of dictionaries.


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
