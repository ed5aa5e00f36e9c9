"""Large files as a Relation of an embedded DuckDB.

DuckDB never opens the files. Our own readers feed it batch by batch, so that each cell means what
it means in a small file.
"""

import os
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from itertools import chain
from typing import IO, Any, Literal

import numpy as np
import pyarrow as pa

from binrules.cleanup import cleaning_up_if_terminated, scratch_folder
from binrules.data.columns.arrays import from_result
from binrules.data.columns.cleanings import Cleanings
from binrules.data.columns.dates import is_dated as holds_dates
from binrules.data.columns.names import Names, folded
from binrules.data.columns.table import ColumnType, Table
from binrules.data.database.connection import open_database
from binrules.data.database.relation import SERIAL, Key, Relation
from binrules.data.database.row_source import RowSource
from binrules.data.readers.data_file import DataFile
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
from binrules.progress import track
from binrules.rules import Card, ValueType
from binrules.spec.cleaning import Percent

_SETTINGS = {
    "autoload_known_extensions": "false",
    "memory_limit": "'768MB'",
    "preserve_insertion_order": "false",
    # DuckDB takes a stream for one row, and would hold all of it as the small side of a join.
    "disabled_optimizers": "'join_order,build_side_probe_side,filter_pushdown'",
}
_ARROW_TYPES = {"text": pa.string(), "date": pa.date32(), "period": pa.date32()}

Wanted = tuple[str, bool]
# A formula's dates are each read alone, where those that group rows by period are read together.
ReadAs = ColumnType | Literal["period"]
Columns = dict[str, tuple[str, ReadAs]]


class FileRelation(Relation):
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
        self._failed_at: tuple[DataFile, str, ReadAs] | None = None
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

    @cleaning_up_if_terminated()
    def fetch(
        self, query: Callable[[str], str], reads: Set[str], followed_by: Table | None = None
    ) -> list[Any]:
        sql = self.working_columns.statement(query, RowSource("file_rows"), reads)
        used = {alias: each for alias, each in self._columns.items() if alias in reads}
        self._scanned.update(used)
        types = {each: _ARROW_TYPES.get(kind, pa.float64()) for each, (_, kind) in used.items()}
        more = [] if followed_by is None else [_one_batch(followed_by, used, types)]
        stream = _Stream(types, lambda: chain(self._arrays(used, types), more))
        self.database.connection.register("file_rows", stream)
        try:
            return self.database.columns(sql)
        except DatabaseError:
            if stream.failure is None:
                raise
        finally:
            self.database.connection.unregister("file_rows")
        if self._failed_at and isinstance(stream.failure, DataError):
            # The whole column's error counts all its bad cells.
            part, name, column_type = self._failed_at
            _arrow(read_columns(part, self.card, self.cleanings, [name]), name, column_type)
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

    def _arrays(self, columns: Columns, types: dict[str, Any]) -> Iterator[tuple[int, list[Any]]]:
        if self._scratch and self._scratch.holds(columns):
            yield from self._scratch.batches(types)
            return
        for at, (part, batch) in enumerate(self._batches([name for name, _ in columns.values()])):
            arrays = []
            for alias, (name, column_type) in columns.items():
                self._failed_at = part, name, column_type
                table = batch.for_card(card) if (card := self._read_for.get(alias)) else batch
                arrays.append(self._read(table, at, alias, name, column_type))
            self._failed_at = None
            yield batch.rows, arrays

    def _read(self, batch: FileTable, at: int, alias: str, name: str, column_type: ReadAs) -> Any:
        values = _arrow(batch, name, column_type)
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
        self, types: dict[str, Any], batches: Callable[[], Iterator[tuple[int, list[Any]]]]
    ) -> None:
        self.batches = batches
        # Without this attribute, DuckDB 1.4 uses up the stream to learn its columns.
        self.schema = pa.schema({SERIAL: pa.int64(), **types})
        self.failure: BaseException | None = None

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return pa.RecordBatchReader.from_batches(self.schema, self._read()).__arrow_c_stream__()

    def _read(self) -> Iterator[Any]:
        done = 0
        try:
            for rows, arrays in self.batches():
                serials = pa.array(np.arange(done, done + rows))
                done += rows
                yield pa.RecordBatch.from_arrays([serials, *arrays], schema=self.schema)
        except (Exception, KeyboardInterrupt) as error:
            self.failure = error
            raise


def _one_batch(table: Table, columns: Columns, types: dict[str, Any]) -> tuple[int, list[Any]]:
    """Return a table's rows as a batch, in which the columns that it lacks are missing."""
    return table.rows, [
        _arrow(table, name, read_as) if table.has(name) else pa.nulls(table.rows, types[alias])
        for alias, (name, read_as) in columns.items()
    ]


def _arrow(table: Table, name: str, column_type: ReadAs) -> Any:
    if column_type == "period":
        return pa.array(table.dates(name), pa.date32())
    if column_type == "date":
        return pa.array(np.asarray(table.read(name, "date")).astype("datetime64[D]"), pa.date32())
    # Plain text, since DuckDB 1.4 crashes on a stream of dictionaries.
    return from_result(table.read(name, column_type))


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


class Scratch:
    """Columns that were parsed from text, kept on disk so that later scans needn't parse them.

    `sizes` are the rows in each batch, once a pass has reached the end.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._places: dict[str, dict[int, tuple[int, int]]] = defaultdict(dict)
        self.sizes: list[int] = []

    def put(self, column: str, batch: int, values: Any) -> None:
        if self._file.closed or batch in self._places[column]:
            return
        stored = pa.RecordBatch.from_arrays([values], [column]).serialize()
        try:
            self._places[column][batch] = self._file.seek(0, os.SEEK_END), stored.size
            self._file.write(stored)
            self._file.flush()
        except OSError:  # A full disk only makes the work slower.
            with suppress(OSError):
                self._file.close()

    def holds(self, columns: Iterable[str]) -> bool:
        is_ready = bool(self.sizes) and not self._file.closed
        return is_ready and all(len(self._places[each]) == len(self.sizes) for each in columns)

    def batches(self, types: dict[str, Any]) -> Iterator[tuple[int, list[Any]]]:
        """Return each batch's number of rows, and its columns of these names and Arrow types."""
        for batch, rows in enumerate(self.sizes):
            yield rows, [self._get(name, kind, batch) for name, kind in types.items()]

    def _get(self, column: str, kind: Any, batch: int) -> Any:
        start, size = self._places[column][batch]
        self._file.seek(start)
        stored = pa.py_buffer(self._file.read(size))
        return pa.ipc.read_record_batch(stored, pa.schema({column: kind})).column(0)
