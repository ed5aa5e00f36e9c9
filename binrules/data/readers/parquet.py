"""The rows of a Parquet file."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from binrules.data.readers.data_file import DataFile
from binrules.data.readers.decompression import reporting
from binrules.data.readers.file_table import TypedTable, typed_names
from binrules.errors import DataError

# For each column. Without a buffer, a whole row group is read at once, however large.
_BUFFER_BYTES = 2**16


def read_parquet(source: DataFile) -> TypedTable:
    """Open a file, of which each column is read when it is first asked for."""
    # Opening takes time for every column, and Arrow doesn't promise that threads can share a file.
    opened_by = cache(lambda thread: _open(source))

    @cache
    def cells(name: str) -> Any:
        with _reporting(source):
            return opened_by(threading.get_ident()).read([name], use_threads=False)[name]

    with _reporting(source):
        file = opened_by(threading.get_ident())
        names = typed_names(file.schema_arrow, source)
        return TypedTable(source, names, file.metadata.num_rows, cells)


def without_rows(source: DataFile) -> TypedTable:
    """Return a table with the file's columns and their types, but no rows."""
    with _reporting(source), _open(source) as file:
        empty = pa.Table.from_batches([], file.schema_arrow)
        return TypedTable(source, typed_names(file.schema_arrow, source), 0, empty.column)


def parquet_batches(source: DataFile, wanted: Sequence[str], rows: int) -> Iterator[TypedTable]:
    with _reporting(source), _open(source, _BUFFER_BYTES) as file:
        names = typed_names(file.schema_arrow, source)
        needed = list(dict.fromkeys(names.all[names.position(name)] for name in wanted))
        needed = needed or names.all[:1]
        if not file.metadata.num_rows:
            yield without_rows(source)
        first_row = 1
        for batch in file.iter_batches(rows, columns=needed):
            table = pa.Table.from_batches([batch])
            yield TypedTable(source, names, len(table), table.column, first_row)
            first_row += len(table)


def _open(source: DataFile, buffer_size: int = 0) -> Any:
    Path(source).open("rb").close()  # Python says plainly why a file can't be opened.
    return pq.ParquetFile(str(Path(source).absolute()), pre_buffer=False, buffer_size=buffer_size)


@contextmanager
def _reporting(source: DataFile) -> Iterator[None]:
    with reporting(source):
        try:
            yield
        except pa.ArrowException as error:
            raise DataError(f"Can't read {source} as Parquet: {error}") from None
