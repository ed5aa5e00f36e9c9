"""Frames and arrays as Tables, and results as the kind of frame that was given."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from threading import Lock
from typing import Any

import numpy as np
import pyarrow as pa

from binrules.data.columns.adapters import Stored, loaded_pandas, objects, stored_column
from binrules.data.columns.arrays import from_result
from binrules.data.columns.names import Names
from binrules.data.columns.values import ValueTable
from binrules.errors import DataError
from binrules.rules import Card
from binrules.scoring import Result, Texts

_ABSENT = object()


class Frame(ValueTable, ABC):
    """A table over a user's frame, which can give results back as the same kind of frame."""

    def __init__(self, native: Any, names: Sequence[object], rows: int, note: str = "") -> None:
        super().__init__(Names(names, note=note), rows)
        self.native = native
        self._stored: dict[int, Stored] = {}

    def column_at(self, position: int) -> Stored:
        if position not in self._stored:
            self._stored[position] = stored_column(self._values(position))
        return self._stored[position]

    @abstractmethod
    def _values(self, position: int) -> Any: ...

    def values_by_column(self) -> Sequence[Sequence[Any]] | None:
        """Return every value as a Python object, if that costs less than asking by column."""
        return None

    @abstractmethod
    def series(self, name: str, result: Result) -> Any: ...

    @abstractmethod
    def frame(self, results: Mapping[str, Result]) -> Any: ...


class PandasFrame(Frame):
    def __init__(self, native: Any) -> None:
        self.labels = native.columns.tolist()
        super().__init__(native, self.labels, len(native))
        self._lock = Lock()

    def _values(self, position: int) -> Any:
        label = self.labels[position]
        with self._lock:  # pandas promises no thread safety, even for reading.
            # By label is twice as fast, where a label means one column.
            by_label = type(label) is str and self.native.columns.is_unique
            return self.native[label] if by_label else self.native.iloc[:, position]

    def where(self, row: int) -> str:
        return f"index {self.native.index[row : row + 1].tolist()[0]!r}"

    def values_by_column(self) -> Sequence[Sequence[Any]]:
        columns: list[list[Any]] = self.native.to_numpy(object).T.tolist()
        return columns

    def series(self, name: str, result: Result) -> Any:
        return pandas_series(name, result, self.native.index)

    def frame(self, results: Mapping[str, Result]) -> Any:
        own = dict(zip(self.header.all, self.labels, strict=True))
        renamed = {own.get(name, name): result for name, result in results.items()}
        return pandas_frame(renamed, self.native.index)


class ArrowFrame(Frame):
    def __init__(self, native: Any) -> None:
        super().__init__(native, native.column_names, len(native))

    def _values(self, position: int) -> Any:
        return self.native.column(position)

    def series(self, name: str, result: Result) -> Any:
        array = from_result(result)
        return pa.chunked_array([array]) if isinstance(self.native, pa.Table) else array

    def frame(self, results: Mapping[str, Result]) -> Any:
        return type(self.native).from_arrays(list(map(from_result, results.values())), [*results])


class NarwhalsFrame(Frame):
    """A frame of Polars or another library that narwhals knows. Lazy frames give lazy results."""

    def __init__(self, native: Any, is_lazy: bool) -> None:
        super().__init__(native, native.columns, len(native))
        self.is_lazy = is_lazy

    def column_at(self, position: int) -> Stored:
        return stored_column(self._values(position))  # Not kept, since it may be a copy.

    def _values(self, position: int) -> Any:
        series = self.native.get_column(self.header.all[position])
        return series.to_native() if self.native.implementation.is_polars() else series.to_arrow()

    def values_by_column(self) -> Sequence[Sequence[Any]]:
        return list(zip(*self.native.rows(), strict=True))

    def series(self, name: str, result: Result) -> Any:
        return self._built({name: result}).get_column(name).to_native()

    def frame(self, results: Mapping[str, Result]) -> Any:
        built = self._built(results)
        return (built.lazy() if self.is_lazy else built).to_native()

    def _built(self, results: Mapping[str, Result]) -> Any:
        import narwhals

        table = pa.Table.from_arrays(list(map(from_result, results.values())), [*results])
        return narwhals.from_arrow(table, backend=self.native.implementation)


class ColumnsFrame(Frame):
    """A mapping from names to columns."""

    def __init__(self, native: Mapping[Any, Any], note: str = "") -> None:
        self.columns = list(native.values())
        for name, column in native.items():
            is_value = isinstance(column, str | bytes | Mapping | set | frozenset)
            if is_value or not hasattr(column, "__len__") or getattr(column, "ndim", 1) != 1:
                raise DataError(
                    f"{name!r} must be a column of values. To give one row, put it in a list."
                )
        if len(lengths := sorted({len(column) for column in self.columns})) > 1:
            raise DataError(f"The columns differ in length, from {lengths[0]} to {lengths[-1]}.")
        indexes = [column.index for column in self.columns if hasattr(column, "iloc")]
        if not all(index.equals(indexes[0]) for index in indexes[1:]):
            raise DataError(
                "The series differ in their index. Give pandas.DataFrame(columns) to match rows "
                "by index, or each one's .to_numpy() to match them by position."
            )
        super().__init__(native, list(native), max(lengths, default=0), note)

    def _values(self, position: int) -> Any:
        return self.columns[position]

    def series(self, name: str, result: Result) -> Any:
        return _as_array(result)

    def frame(self, results: Mapping[str, Result]) -> Any:
        return {name: _as_array(result) for name, result in results.items()}


class RecordsFrame(ColumnsFrame):
    """A list of mappings, one for each row."""

    def __init__(self, records: Sequence[Mapping[Any, Any]], card: Card | None) -> None:
        keys: dict[Any, Any] = {} if records or not card else {v.name: 0 for v in card.inputs}
        for record in records:
            keys.update(record)
        super().__init__({key: [each.get(key, _ABSENT) for each in records] for key in keys})

    def _values(self, position: int) -> Any:
        for row, value in enumerate(self.columns[position]):
            if value is _ABSENT:
                name = self.header.all[position]
                raise DataError(f"The row at position {row:,} has no {name!r}. Missing is None.")
        return self.columns[position]

    def frame(self, results: Mapping[str, Result]) -> Any:
        rows = zip(*(result.tolist() for result in results.values()), strict=True)
        return [dict(zip(results, row, strict=True)) for row in rows]


class ArrayFrame(ColumnsFrame):
    """A numpy array. Columns without names are x0, x1..., or else a card's inputs in order."""

    def __init__(self, array: Any, card: Card | None) -> None:
        self.is_structured = bool(array.dtype.names)
        if self.is_structured:
            super().__init__({name: array[name] for name in array.dtype.names})
            return
        if array.ndim == 1 and (card is None or len(card.inputs) == 1):
            array = array[:, None]
        if array.ndim != 2:
            raise DataError(f"An array must have rows and columns, not the shape {array.shape}.")
        names = [f"x{at}" for at in range(array.shape[1])]
        inputs = [each.name for each in card.inputs] if card else []
        if len(inputs) == len(names) and not set(inputs) <= set(names):
            names = inputs
        note = f"An array needs one column for each of the spec's {len(inputs)} inputs, in order."
        columns = np.asarray(array).T if isinstance(array, np.matrix) else array.T
        super().__init__(dict(zip(names, columns, strict=True)), note if card else "")

    def frame(self, results: Mapping[str, Result]) -> Any:
        columns = list(map(_as_array, results.values()))
        if self.is_structured:
            fields = [(name, each.dtype) for name, each in zip(results, columns, strict=True)]
            return np.asarray(np.rec.fromarrays(columns, fields))
        return np.stack(columns).T


def open_frame(data: Any, card: Card | None) -> Frame:
    """Wrap any kind of frame. The card, if there is one, names columns that have no names."""
    pd = loaded_pandas()
    if pd and isinstance(data, pd.DataFrame):
        return PandasFrame(data)
    if pd and isinstance(data, pd.Series):
        if card and all(each.name in data.index for each in card.inputs):
            return PandasFrame(data.to_frame().T)  # One row, as `frame.iloc[0]` gives it.
        return PandasFrame(data.to_frame(_lone_name(data.name, card)))
    if isinstance(data, pa.Table | pa.RecordBatch):
        return ArrowFrame(data)
    if isinstance(data, np.ndarray):
        return ArrayFrame(data, card)
    if isinstance(data, Mapping):
        return ColumnsFrame(data)
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        return RecordsFrame(data, card)

    import narwhals

    frame = narwhals.from_native(data, pass_through=True, allow_series=True)
    if isinstance(frame, narwhals.Series):
        frame = frame.alias(_lone_name(frame.name, card)).to_frame()
    if isinstance(frame, narwhals.DataFrame):
        return NarwhalsFrame(frame, is_lazy=False)
    if isinstance(frame, narwhals.LazyFrame) and frame.implementation.is_polars():
        return NarwhalsFrame(frame.collect(), is_lazy=True)
    raise DataError(
        f"Can't read rows from a {type(data).__name__}. Give a pandas, Polars or Arrow frame, "
        "a numpy array, a dict of columns, a list of dicts, the path of a file, or "
        "binrules.DatabaseTable(connection, table)."
    )


def _lone_name(name: Any, card: Card | None) -> Any:
    """Name the column that a series is. One without a name is the card's only input."""
    if name not in (None, ""):
        return name
    return card.inputs[0].name if card and len(card.inputs) == 1 else "x0"


def pandas_series(name: str, result: Result, index: Any = None) -> Any:
    import pandas as pd

    return pd.Series(_for_pandas(result), index, name=name, copy=False)


def pandas_frame(results: Mapping[Any, Result], index: Any = None) -> Any:
    import pandas as pd

    columns = {name: _for_pandas(result) for name, result in results.items()}
    return pd.DataFrame(columns, index, copy=False)


def _for_pandas(result: Result) -> Any:
    import pandas as pd

    if isinstance(result, Texts):
        levels: Any = pd.Index(result.levels).array
        return levels.take(result.codes, allow_fill=True)
    return result


def _as_array(result: Result) -> Any:
    if isinstance(result, Texts):
        return objects([*result.levels, None]).take(result.codes)
    return result
