"""Small operations on Arrow and numpy arrays that the columns share."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from binrules.scoring import Column, Numbers, Texts, merge_levels


def chunks_of(array: Any) -> list[Any]:
    """Return the chunks that hold anything, of an Arrow array that may be chunked."""
    chunks = array.chunks if isinstance(array, pa.ChunkedArray) else [array]
    return [chunk for chunk in chunks if len(chunk)]


def to_numpy(array: Any, dtype: DTypeLike, null: float = 0) -> NDArray[Any]:
    """Return Arrow numbers or booleans as `dtype`, with `null` for each null. Don't write to it."""
    array = array.cast(pa.from_numpy_dtype(dtype), safe=False)
    if array.null_count:
        array = array.fill_null(np.array(null, dtype).item())
    return np.asarray(array)


def from_result(result: NDArray[Any] | Texts) -> Any:
    """Return a column of results as an Arrow array, with null where one is missing."""
    if isinstance(result, Texts):
        codes = pa.array(result.codes, mask=result.codes < 0)
        return pa.array(result.levels, pa.string()).take(codes)
    # Arrow makes NaN null if asked to, but seeks it more slowly than numpy.
    has_nan = result.dtype.kind == "f" and np.isnan(result.max(initial=0))
    return pa.array(result, from_pandas=bool(has_nan))


def all_missing(rows: int, value_type: str) -> Column:
    """Return a column that is missing in every row."""
    return Texts(np.full(rows, -1), []) if value_type == "text" else np.full(rows, np.nan)


def joined(parts: Sequence[Column]) -> Column:
    """Return the rows of several columns of one type, one after another."""
    if len(parts) == 1:
        return parts[0]
    if not (texts := [each for each in parts if isinstance(each, Texts)]):
        return np.concatenate(cast(Sequence[Numbers], parts))
    codes, levels = [], list[str]()
    for each in texts:
        codes.append(np.where(each.codes < 0, -1, each.codes.astype(np.int32) + len(levels)))
        levels += each.levels
    return Texts(*merge_levels(np.concatenate(codes), levels))


def part_of(column: Column, rows: slice | NDArray[Any]) -> Column:
    """Return some rows of a column, which if it is text has no more levels than rows."""
    part = column[rows]
    if not isinstance(part, Texts) or len(part.levels) <= len(part):
        return part
    used, codes = ranked(part.codes)
    levels = [part.levels[at] if at >= 0 else None for at in used.tolist()]
    return Texts(*merge_levels(codes, levels))


def to_list(array: Any) -> list[Any]:
    """Return the values of an Arrow array of any type, as Python objects."""
    if "[ns" in str(array.type):
        # Only pandas has objects for nanoseconds. A command hides it from Arrow until it is used.
        pa.table({}).to_pandas()
    values: list[Any] = array.to_pylist()
    return values


def text_bytes(chunk: Any) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Return the offsets of a chunk's strings, with the end of the last, and their UTF-8 bytes."""
    _, offsets, content = chunk.buffers()
    starts = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
    used = np.frombuffer(content or b"", np.uint8)[starts[0] : starts[-1]]
    return (starts - starts[0] if starts[0] else starts), used


def code_type(count: int) -> np.dtype[Any]:
    """Return the smallest integer type that holds -1, for missing, and everything up to `count`."""
    return np.min_scalar_type(-1 - count)


def ranked(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return `np.unique` with its inverse, without a sort for whole numbers in a narrow range."""
    if values.dtype.kind == "i" and len(values):
        lowest = values.min()
        if int(values.max()) - int(lowest) <= len(values):
            offsets = np.subtract(values, lowest, dtype=np.intp)
            occurs = np.bincount(offsets) > 0
            return np.flatnonzero(occurs) + lowest, (occurs.cumsum() - 1).take(offsets)
    return np.unique(values, return_inverse=True)
