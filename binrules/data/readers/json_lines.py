"""The rows of a JSON Lines file.

Arrow reads the blocks of objects whose values keep their types. The json module, which can name a
line and keep a number's digits, reads the rest, and any decimals, lists and objects that are wanted
as text.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from binrules.data.columns.names import folded
from binrules.data.columns.table import Rows
from binrules.data.readers.batches import Batch, is_too_sparse, loses_spelling, too_sparse
from binrules.data.readers.data_file import DataFile
from binrules.data.readers.decompression import text_blocks
from binrules.data.readers.delimited import lines_of
from binrules.data.readers.layout import SAMPLED_ROWS
from binrules.errors import DataError
from binrules.parallel import MANY_ROWS, map_columns

Columns = dict[str, Any]
Records = dict[int, dict[str, Any]]

_NUMBER_OR_NULL = {bytes, type(None)}
_PLAIN = {str, *_NUMBER_OR_NULL}


def read_json(source: DataFile) -> tuple[list[str], list[Batch]]:
    """Return every key and every row, in one pass."""
    keys = _Keys(source)
    batches = [keys.batch(block, keys.noted(block)) for block in _blocks(source, MANY_ROWS)]
    names = keys.all()
    faults = keys.faults(names, names)

    def widened(batch: Batch) -> Batch:
        absent = [_nulls(len(batch.lines))] * (len(names) - len(batch.columns))
        return replace(batch, columns=[*batch.columns, *absent], faults=faults)

    return names, list(map(widened, batches))


def stream_json(source: DataFile, wanted: Collection[str]) -> tuple[list[str], Iterator[Batch]]:
    """Return the keys, as far as where the `wanted` have all been seen, and a stream of rows.

    The other columns of the rows are left empty.
    """
    keys = _Keys(source)
    for block in _blocks(source, rows=0):
        keys.noted(block)
        if wanted and keys.seen.keys() >= set(wanted):
            break
    names, loosely = keys.all(), set(map(folded, wanted))
    used = [name for name in names if folded(name) in loosely]

    def batches() -> Iterator[Batch]:
        for block in _blocks(source, MANY_ROWS):
            keys.noted(block)
            yield keys.batch(block, names, used)

    return names, batches()


@dataclass
class _Block:
    """Whole lines of a file, and their `table` if Arrow could read them."""

    source: DataFile
    content: bytes
    first_line: int
    table: Any

    @cached_property
    def records(self) -> Records:
        """The objects by their line, with each number as the bytes that spell it."""
        lines = enumerate(lines_of(self.content), self.first_line)
        return {line: _record(text, line, self.source) for line, text in lines if text.strip()}

    def lines(self) -> Rows:
        if self.table is None:
            return np.fromiter(self.records, np.int64, len(self.records))
        return self.first_line + np.arange(len(self.table))

    def columns(self, used: Sequence[str]) -> tuple[Columns, Callable[[], Columns]]:
        """Return at least the `used` columns, and a way to the text of those that lose it."""
        if self.table is not None:
            read = dict(zip(self.table.column_names, self.table.columns, strict=True))
            respelt = [key for key in read if loses_spelling(read[key])]
            # A copy of the block holds the objects, so that they go as soon as they are read.
            return read, cache(lambda: replace(self)._texts(respelt))
        texts = self._texts(used)
        # Numbers are parsed here too, or a whole column would be read again for its text.
        numbers = {key: _parsed(texts[key]) for key in used if self._holds_only_numbers(key)}
        return texts | numbers, lambda: texts

    def _texts(self, keys: Sequence[str]) -> Columns:
        """Return these keys' values as text, with null where a row leaves one out."""
        row_type, records = pa.struct(dict.fromkeys(keys, pa.string())), self.records.values()
        try:
            rows = pa.array(records, row_type)
        except pa.ArrowTypeError:
            rows = pa.array(list(map(_as_texts, records)), row_type)
        return {key: pa.chunked_array([rows.field(key)]) for key in keys}

    def _holds_only_numbers(self, key: str) -> bool:
        return all(type(each.get(key)) in _NUMBER_OR_NULL for each in self.records.values())


class _Keys:
    """The keys that a file's rows have had so far."""

    def __init__(self, source: DataFile) -> None:
        self.source = source
        self.seen: dict[str, None] = {}
        self._rows = self._values = 0
        self._folded = cache(folded)
        # For the keys that differ only in case or padding: each set that a row has, and its line.
        self._alike: dict[str, dict[frozenset[str], int]] = defaultdict(dict)

    def all(self) -> list[str]:
        if not self.seen:
            raise DataError(f"{self.source} is empty.")
        return list(self.seen)

    def noted(self, block: _Block) -> list[str]:
        """Take note of a block's keys, and return all that have been seen."""
        first_lines: dict[tuple[str, ...], int] = {}
        if block.table is None:
            for line, record in block.records.items():
                first_lines.setdefault(tuple(record), line)
            self._rows += len(block.records)
            self._values += sum(map(len, block.records.values()))
        else:
            for key, values in zip(block.table.column_names, block.table.columns, strict=True):
                self.seen[key] = None
                if (row := pc.index(values.is_valid(), True).as_py()) >= 0:
                    first_lines[key,] = block.first_line + row
                self._values += len(values) - values.null_count
            self._rows += len(block.table)
        for keys, line in first_lines.items():
            self.seen.update(dict.fromkeys(keys))
            alike = defaultdict(list)
            for key in keys:
                alike[self._folded(key)].append(key)
            for name, forms in alike.items():
                self._alike[name].setdefault(frozenset(forms), line)
        return list(self.seen)

    def batch(self, block: _Block, names: list[str], used: list[str] | None = None) -> Batch:
        """Return a block's rows with a column for each name, which is empty unless it is `used`."""
        used = names if used is None else used
        if is_too_sparse(cells := self._rows * len(used), self._values):
            raise too_sparse(
                f"With {len(used):,} different keys, {self.source}",
                cells,
                "A key names a column, so move whatever varies from row to row into a value.",
            )
        lines, (read, texts) = block.lines(), block.columns(used)
        absent = _nulls(len(lines))

        def written(position: int) -> Any:
            return texts()[names[position]]

        columns = [read.get(name, absent) for name in names]
        return Batch(columns, lines, written=written, faults=self.faults(names, used))

    def faults(self, names: list[str], used: list[str]) -> dict[int, str]:
        """Find the columns that some row seems to name in another way."""
        faults = {}
        for name in used:
            for forms, line in self._alike[self._folded(name)].items():
                if name not in forms:
                    faults[names.index(name)] = (
                        f"Line {line:,} of {self.source} has the key {min(forms)!r} where others "
                        f"have {name!r}. Write it in one way or, if they differ, give both."
                    )
                    break
        return faults


def _blocks(source: DataFile, rows: int) -> Iterator[_Block]:
    """Yield the blocks in order. For many `rows`, threads read ahead."""
    contents = text_blocks(source)
    first = list(islice(contents, 1))
    usual = _schema(b"".join(first))

    def read(content: bytes) -> tuple[bytes, int, Any]:
        lines, is_parted = _lines(content)
        has_surrogates = b"\\" in content and (b"\\ud" in content or b"\\uD" in content)
        if not is_parted or has_surrogates:
            return content, lines, None
        table = _regular(content, lines, usual)
        if table is None and (own := _schema(content)) != usual:
            table = _regular(content, lines, own)
        return content, lines, table

    first_line = 1
    for content, lines, table in map_columns(read, chain(first, contents), rows):
        yield _Block(source, content, first_line, table)
        first_line += lines


def _lines(content: bytes) -> tuple[int, bool]:
    """Count the lines, and tell whether each break lies between a `}` and a `{`.

    No object can hold those two in a row, so such a break lies between two rows.
    """
    text = np.frombuffer(content, np.uint8)  # Unlike `bytes.count`, numpy lets other threads run.
    feeds = np.flatnonzero(text[:-1] == ord("\n"))
    lines, ending = len(feeds) + 1, b"}"
    if b"\r" in content:
        returns = np.flatnonzero(text[:-1] == ord("\r"))
        lines, ending = lines + int(np.count_nonzero(text[returns + 1] != ord("\n"))), b"}\r"
    around = {1: ord("{"), **dict(enumerate(ending, -len(ending)))}
    fits = ((text.take(feeds + at, mode="clip") == byte).all() for at, byte in around.items())
    return lines, lines == len(feeds) + 1 and all(fits)


def _regular(content: bytes, lines: int, schema: Any) -> Any:
    """Return the block's table, if each line is an object that fits the schema."""
    if not schema or _most_cells(schema, content, lines) > len(content):
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(content),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(content) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
    except pa.ArrowException:
        return None
    return table if len(table) == lines else None


def _schema(content: bytes) -> Any:
    """Return a type for each key of the first lines, or None if it isn't that simple."""
    try:
        rows = list(map(json.loads, islice(lines_of(content), SAMPLED_ROWS)))
        row_type = pa.infer_type(rows)
    except (ValueError, RecursionError, OverflowError, pa.ArrowException):
        return None
    if not rows or not all(isinstance(each, dict) for each in rows):
        return None
    keys = dict.fromkeys(chain.from_iterable(rows))  # Older releases of Arrow sort them.
    return (
        pa.schema(map(row_type.field, keys)) if len(set(map(folded, keys))) == len(keys) else None
    )


def _most_cells(schema: Any, content: bytes, lines: int) -> int:
    """Return a limit on the cells of a block's table, in which each absent key takes one too."""
    types = list(schema.types)
    for each in types:
        types += (each.field(at).type for at in range(each.num_fields))
    return len(types) * (lines if len(types) == len(schema) else content.count(b"{"))


def _parsed(numerals: Any) -> Any:
    is_blank = numerals.null_count == len(numerals)
    return _nulls(len(numerals)) if is_blank else numerals.cast(pa.float64())


def _nulls(rows: int) -> Any:
    return pa.chunked_array([pa.nulls(rows)])


def _as_texts(record: dict[str, Any]) -> dict[str, Any]:
    """Replace booleans, lists and objects with their JSON."""
    others = ((key, value) for key, value in record.items() if type(value) not in _PLAIN)
    return record | {key: json.dumps(value, default=bytes.decode) for key, value in others}


def _record(text: str, line: int, source: DataFile) -> dict[str, Any]:
    try:
        record = _DECODER.decode(text)
        if "\\ud" in text or "\\uD" in text:  # Half of a surrogate pair is not text.
            json.dumps(record, ensure_ascii=False, default=bytes.decode).encode()
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
    else:
        if isinstance(record, dict):
            return record
        cause = "it holds a list or a single value"
    raise DataError(
        f"Line {line:,} of {source} is not a JSON object ({cause}). "
        "JSON Lines has one whole object on each line."
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} appears twice")
    return record


# Numbers stay as they are written, so that each is rounded once and a kept one is unchanged.
_DECODER = json.JSONDecoder(
    parse_float=str.encode,
    parse_int=str.encode,
    parse_constant=lambda word: None if word == "NaN" else word,
    object_pairs_hook=_without_repeats,
)
