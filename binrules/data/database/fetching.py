"""A query's rows as Arrow tables of one schema, in bounded memory."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from binrules.data.columns.arrays import to_list
from binrules.data.database.connection import Database

_BATCH_CELLS = 500_000
_BYTES_IN_MEMORY = 64 * 2**20


def fetch_tables(database: Database, query: str, names: list[str]) -> Iterator[Any]:
    """Fetch a query's rows as one Arrow table or more. `names` are those of its columns."""
    batches = database.batches(query, max(1, _BATCH_CELLS // len(names)))
    if database.gives_arrow:
        yield from (pa.Table.from_arrays(columns, names) for columns in batches)
    else:
        yield from _with_common_types(batches, names)


def _with_common_types(batches: Iterable[list[Any]], names: list[str]) -> Iterator[Any]:
    """Give every batch the same types.

    Python values show a column's type only once all have been seen, so they wait on disk.
    """
    seen: list[list[Any]] = []
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as file:

        def stored() -> Iterator[list[Any]]:
            file.seek(0)
            return (pickle.load(file) for _ in seen)

        for columns in batches:
            arrays = list(map(_as_arrow, columns))
            seen.append([each.type for each in arrays])
            pickle.dump(arrays, file)
        if not seen:
            yield pa.Table.from_arrays([pa.nulls(0)] * len(names), names)
        types = list(map(_common_type, zip(*seen, strict=True)))
        for arrays in stored():
            types = list(map(_type_or_text, arrays, types))
        for arrays in stored():
            yield pa.Table.from_arrays(list(map(_converted, arrays, types)), names)


def _as_arrow(values: Sequence[Any]) -> Any:
    """Convert values to Arrow. Those that no file has a type for, such as UUIDs, become text."""
    with suppress(pa.ArrowException, OverflowError, TypeError):
        if not isinstance((array := pa.array(values)).type, pa.BaseExtensionType):
            return array
    return _as_text(values)


def _common_type(types: Sequence[Any]) -> Any:
    schemas = [pa.schema({"column": each}) for each in types]
    with suppress(pa.ArrowException):
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    return pa.string()


def _type_or_text(array: Any, wanted: Any) -> Any:
    """Return the wanted type if every value fits it, and otherwise text.

    Not every value fits the common type: a double would round a very long whole number.
    """
    with suppress(pa.ArrowException):
        return array.cast(wanted).type
    return pa.string()


def _converted(array: Any, wanted: Any) -> Any:
    if array.type != wanted and pa.types.is_string(wanted):
        return _as_text(to_list(array))
    return array.cast(wanted)


def _as_text(values: Sequence[Any]) -> Any:
    return pa.array([None if each is None else str(each) for each in values], pa.string())
