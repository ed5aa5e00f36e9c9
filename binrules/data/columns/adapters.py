"""A column as a frame or a file stores it, before anything is decided about its values."""

import sys
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from importlib import import_module
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from binrules.data.columns.arrays import chunks_of, code_type, to_list, to_numpy
from binrules.data.columns.table import Days, Rows
from binrules.rules import ValueType
from binrules.scoring import Numbers, look_up, merge_levels
from binrules.scoring.columns import blocks

_ROWS_SAMPLED = 50_000
# numpy reads these objects as `float` does, and None as NaN.
_NUMBER_TYPES = {float, int, Decimal, NoneType, np.float64, np.float32, np.int64, np.int32}


@dataclass(frozen=True)
class Distinct:
    """A column as codes into its distinct values.

    Row i holds `levels[codes[i]]`, or is missing where the code is -1.
    """

    codes: Rows
    levels: list[Any]

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes.astype(np.intp) + 1, minlength=len(self.levels) + 1)[1:]

    def narrowed(self) -> "Distinct":
        return Distinct(self.codes.astype(code_type(len(self.levels)), copy=False), self.levels)

    def rows_of(self, positions: list[int]) -> NDArray[np.intp]:
        return np.flatnonzero(np.isin(self.codes, positions))

    def renamed(self, levels: list[Any]) -> "Distinct":
        """Replace each level. Those that become equal are merged, and None is missing."""
        return Distinct(*merge_levels(self.codes, levels))


class Stored:
    """A column as it is held. Its `type` is None where only the values can tell."""

    type: ValueType | None = None
    categorical = False
    ordered = False

    def distinct(self) -> Distinct:
        raise NotImplementedError

    def at(self, rows: Rows) -> "Stored | None":
        """Return the rows at ascending positions, if the column may be text of very many values."""
        return None

    def texts(self) -> "Stored | None":
        """Return the column in Arrow, if every value is text or missing."""
        return None

    def doubles(self) -> Numbers | None:
        """Return the column as numbers, if it is stored as such."""
        return None

    def days(self) -> Days | None:
        """Return the column as days, if it is stored as dates or times."""
        return None


class Categories(Stored):
    """A column that is held as codes into declared categories."""

    categorical = True

    def __init__(self, codes: Rows, levels: list[Any], ordered: bool) -> None:
        self.values = Distinct(codes, levels)
        self.ordered = ordered

    def distinct(self) -> Distinct:
        return self.values


class NumpyColumn(Stored):
    """A column in a numpy array, which may hold Python objects."""

    def __init__(self, values: NDArray[Any]) -> None:
        self.values = values
        kind = values.dtype.kind
        if kind in "biufM":
            self.type = "boolean" if kind == "b" else "date" if kind == "M" else "number"
        elif kind == "O" and _NUMBER_TYPES.issuperset(map(type, values)):
            self.type = "number"

    def distinct(self) -> Distinct:
        if self.values.dtype == object and len(self.values) > _ROWS_SAMPLED:
            return self._by_identity() or self._by_content()
        return self._by_value()

    def _by_content(self) -> Distinct:
        if found := self._by_joining():
            return found
        return texts.distinct() if (texts := self.texts()) else self._by_value()

    def _by_joining(self) -> Distinct | None:
        """Find the values if all are text. Joining them takes half as long as Arrow's reading."""
        parts = (self.values[block].tolist() for block in blocks(len(self.values)))
        try:
            texts = pa.chunked_array([_ending_in_nul("\0".join(each)) for each in parts])
        except (TypeError, UnicodeError):
            return None
        if len(texts) > len(self.values):  # A text holds a NUL of its own.
            return None
        found = ArrowColumn(texts).distinct()
        return Distinct(found.codes, [level[:-1] for level in found.levels])

    def _by_identity(self) -> Distinct | None:
        """Find the values by address, which beats hashing where rows share a few objects."""
        if len(_addresses(self.values[:_ROWS_SAMPLED]).unique()) > _ROWS_SAMPLED / 4:
            return None
        encoded = _addresses(self.values).dictionary_encode()
        codes = to_numpy(encoded.indices, np.intp)
        a_row_of_each = np.empty(len(encoded.dictionary), np.intp)
        a_row_of_each[codes] = np.arange(len(codes))
        shared = NumpyColumn(self.values[a_row_of_each])._by_content()
        return Distinct(look_up(shared.codes, codes), shared.levels)

    def _by_value(self) -> Distinct:
        held = list(self.values) if self.values.dtype.kind in "mM" else self.values.tolist()
        try:
            levels = list(dict.fromkeys(held))
        except TypeError:  # Lists and the like, which no feature can take.
            return Distinct(np.where(list(map(is_missing, held)), -1, range(len(held))), held)
        position = {level: at for at, level in enumerate(levels)}
        codes = np.fromiter(map(position.__getitem__, held), np.int32, len(held))
        return Distinct(codes, levels).renamed([None if is_missing(v) else v for v in levels])

    def at(self, rows: Rows) -> Stored:
        return NumpyColumn(self.values[rows])

    def texts(self) -> Stored | None:
        if not any(isinstance(value, str) for value in self.values[:_ROWS_SAMPLED]):
            return None
        try:
            return stored_column(pa.array(self.values, from_pandas=True)).texts()
        except (pa.ArrowException, UnicodeError, OverflowError):
            return None

    def doubles(self) -> Numbers | None:
        if self.type in ("number", "boolean"):
            with suppress(OverflowError, ValueError):  # Reading each value names the cause.
                return self.values.astype(np.float64, copy=False)
        return None

    def days(self) -> Days | None:
        return self.values.astype("datetime64[D]") if self.type == "date" else None


class ArrowColumn(Stored):
    """A column in a chunked Arrow array."""

    def __init__(self, values: Any) -> None:
        self.values = values
        stored = values.type
        if pa.types.is_dictionary(stored):
            self.categorical, self.ordered = True, stored.ordered
        elif pa.types.is_boolean(stored):
            self.type = "boolean"
        elif pa.types.is_date(stored) or pa.types.is_timestamp(stored):
            self.type = "date"
        elif _is_number(stored):
            self.type = "number"

    def distinct(self) -> Distinct:
        values = self.values
        if values.null_count == len(values):
            return Distinct(np.full(len(values), -1, np.int32), [])
        try:
            encoded = (
                values.unify_dictionaries() if self.categorical else values.dictionary_encode()
            )
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Lists, or nulls among levels.
            return NumpyColumn(objects(to_list(values))).distinct()
        chunks = chunks_of(encoded)
        codes = to_numpy(pa.chunked_array([chunk.indices for chunk in chunks]), np.int32, -1)
        levels = to_list(chunks[-1].dictionary)
        if self.categorical or self.type == "number":
            return Distinct(codes, levels).renamed([None if is_missing(v) else v for v in levels])
        return Distinct(codes, levels)

    def texts(self) -> Stored | None:
        return self if self.values.type in (pa.string(), pa.large_string()) else None

    def at(self, rows: Rows) -> Stored | None:
        if not self.texts():
            return None
        # Arrow's `take` would first join all the chunks.
        parts, start = [], 0
        for chunk in self.values.chunks:
            own = slice(*rows.searchsorted([start, start + len(chunk)]))
            parts.append(chunk.take(rows[own] - start))
            start += len(chunk)
        return ArrowColumn(pa.chunked_array(parts, self.values.type))

    def doubles(self) -> Numbers | None:
        if self.type not in ("number", "boolean"):
            return None
        values = self.values
        if pa.types.is_decimal(values.type):
            values = values.cast(pa.string())  # Arrow's direct cast isn't correctly rounded.
        return to_numpy(values, np.float64, np.nan)

    def days(self) -> Days | None:
        if self.type != "date":
            return None
        days = self.values.cast(pa.date32(), safe=False).cast(pa.int32())
        return to_numpy(days, np.int64, np.iinfo(np.int64).min).view("datetime64[D]")


def loaded_pandas() -> Any:
    """Return pandas if it has been imported. Until then, no value can be one of its own."""
    return import_module("pandas") if "pandas" in sys.modules else None  # Waits for any thread.


def stored_column(values: Any) -> Stored:
    """Wrap a pandas or Polars series, an Arrow or numpy array, or a list."""
    if pd := loaded_pandas():
        if isinstance(values, pd.Series | pd.Index):
            if isinstance(values.dtype, np.dtype):
                return NumpyColumn(values.values)
            values = values.array
        if isinstance(values, pd.api.extensions.ExtensionArray):
            return _from_pandas(values)
    if hasattr(values, "to_arrow"):
        has_no_arrow_type = str(values.dtype) in ("Object", "Int128", "UInt128")
        values = values.to_list() if has_no_arrow_type else values.to_arrow()
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return ArrowColumn(pa.chunked_array([values]) if isinstance(values, pa.Array) else values)
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    return NumpyColumn(np.asarray(values) if isinstance(values, np.ndarray) else objects(values))


def objects(values: Any) -> NDArray[np.object_]:
    """Return an array of the values as they are; `np.array` would turn [1, "a"] into text."""
    return np.fromiter(values, object, len(values))


def is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return False
    if isinstance(value, Decimal):
        return value.is_nan()
    if isinstance(value, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(value != value)
    pd = loaded_pandas()
    return value is None or (pd is not None and (value is pd.NA or value is pd.NaT))


def _from_pandas(values: Any) -> Stored:
    pd = loaded_pandas()
    if isinstance(values, pd.Categorical):
        levels = values.categories.tolist()
        if isinstance(values.categories, pd.IntervalIndex):  # As from pandas.cut.
            levels = list(map(str, levels))
        return Categories(values.codes, levels, bool(values.ordered))
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        return ArrowColumn(values.__arrow_array__())
    masked = pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray
    if isinstance(values, masked):
        return stored_column(pa.array(values))
    if isinstance(values, pd.arrays.DatetimeArray):
        values = values.tz_localize(None)  # The day is the one on the local clock.
    return NumpyColumn(np.asarray(values))


def _ending_in_nul(joined: str) -> Any:
    """Return the texts that NULs have joined as an Arrow array, each with a NUL at its end."""
    content = f"{joined}\0".encode()
    offsets = np.append(0, np.flatnonzero(np.frombuffer(content, np.uint8) == 0) + 1)
    return pa.LargeStringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(content)
    )


def _addresses(values: NDArray[np.object_]) -> Any:
    return pa.array(np.frombuffer(values.tobytes(), np.intp))


def _is_number(stored: Any) -> bool:
    kinds = pa.types
    tests = (kinds.is_integer, kinds.is_floating, kinds.is_decimal, kinds.is_null)
    return any(test(stored) for test in tests)
