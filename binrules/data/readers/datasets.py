"""Files that a library reads whole, with their types: SAS, Stata, SPSS, ARFF and Feather."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from binrules.data.columns.names import Names
from binrules.data.readers.data_file import DataFile
from binrules.data.readers.decompression import seekable, text_blocks
from binrules.data.readers.delimited import lines_of
from binrules.data.readers.file_table import TypedTable, typed_names
from binrules.errors import DataError, import_extra, quoting_rows

Labels = dict[str, str]

# For each extension, the format's name and pyreadstat's function.
_STATISTICAL = {
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS transport", "read_xport"),
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS portable", "read_por"),
}
_TRANSPORT_RECORD_BYTES = 80
_ARFF_DATE_OR_INTEGER = re.compile(
    r"""(?P<start>\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)"""
    r"(?:integer|(?P<date>date)(?:\s+(?P<pattern>\S.*?))?)\s*",
    re.IGNORECASE,
)
_ARFF_DEFAULT_DATE = "yyyy-MM-dd'T'HH:mm:ss"
# ARFF gives a date's pattern as Java's SimpleDateFormat does.
_JAVA_DATE_FIELDS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "a": "%p",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%f",
    "EEEE": "%A",
    "EEE": "%a",
}


def read_dataset(source: DataFile, wanted: Sequence[str] | None = None) -> TypedTable:
    """Read a file, of which only the `wanted` columns may be asked for if any are given."""
    names, table, labels = _read(source, wanted)
    return TypedTable(source, names, len(table), table.column, labels=labels)


def dataset_batches(source: DataFile, wanted: Sequence[str], rows: int) -> Iterator[TypedTable]:
    """Yield the rows in at least one batch, so that several threads can work on them."""
    names, table, labels = _read(source, wanted)
    for start in range(0, len(table) or 1, rows):
        batch = table.slice(start, rows)
        yield TypedTable(source, names, len(batch), batch.column, start + 1, labels)


def _read(source: DataFile, wanted: Sequence[str] | None) -> tuple[Names, Any, Labels]:
    if source.suffix in _STATISTICAL:
        return _read_statistical(source, wanted)
    table = _read_arff(source) if source.suffix == ".arff" else _read_feather(source)
    return typed_names(table.schema, source), table, {}


def _read_feather(source: DataFile) -> Any:
    import pyarrow.feather

    with seekable(source) as file:
        try:
            table = pyarrow.feather.read_table(file)
        except pa.ArrowException as error:
            raise DataError(f"Can't read {source} as Feather: {error}") from None
    # Polars writes text as views, which few of Arrow's functions take.
    return table.cast(pa.schema(each.with_type(_without_views(each.type)) for each in table.schema))


def _without_views(stored: Any) -> Any:
    return pa.large_string() if stored == pa.string_view() else stored


def _read_statistical(source: DataFile, wanted: Sequence[str] | None) -> tuple[Names, Any, Labels]:
    """Read the stored values, and not the labels that a format would show for them."""
    pyreadstat = import_extra("pyreadstat", "datasets")
    title, function = _STATISTICAL[source.suffix]
    # A portable file has a character table of its own.
    encoding = {"encoding": source.encoding} if source.suffix != ".por" else {}

    def read(**options: Any) -> Any:
        with seekable(source) as file:
            # A transport file doesn't count its rows, so only its length shows a cut.
            if source.suffix == ".xpt" and file.seek(0, os.SEEK_END) % _TRANSPORT_RECORD_BYTES:
                raise DataError(f"Can't read {source} as {title}: it is cut short, or is none.")
            file.seek(0)
            try:
                return getattr(pyreadstat, function)(file, **encoding, **options)
            except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
                raise DataError(
                    f"Can't read {source} as {title}: {error}. If its text is in another "
                    "encoding than it declares, pass --encoding; otherwise export it again."
                ) from None

    _, metadata = read(metadataonly=True)
    names = Names(metadata.column_names, str(source))
    used = None if wanted is None else [names.all[names.position(name)] for name in wanted]
    frame, _ = read(usecols=names.all[:1] if used == [] else used)
    typed = pa.Table.from_pandas(frame, preserve_index=False)
    table = pa.table({name: _whole_if_possible(typed[name]) for name in frame})
    labels = metadata.column_names_to_labels.items()
    return names, table, {name: label for name, label in labels if label and label != name}


def _whole_if_possible(values: Any) -> Any:
    """Make integers of whole doubles, as these formats store keys, so that none becomes 1e+10."""
    if pa.types.is_floating(values.type):
        with suppress(pa.ArrowInvalid):
            return values.cast(pa.int64())
    return values


def _read_arff(source: DataFile) -> Any:
    arff = import_extra("arff", "datasets")
    patterns: list[str | None] = []

    def for_library(line: str) -> str:
        """Redeclare a date, which the library refuses, and an integer, which it would truncate."""
        if line.lstrip()[:10].lower() != "@attribute":
            return line
        found = _ARFF_DATE_OR_INTEGER.fullmatch(line)
        if found and found["date"]:
            patterns.append(found["pattern"] or _ARFF_DEFAULT_DATE)
            line = f"{found['start']}string"
        else:
            patterns.append(None)
            line = f"{found['start']}numeric" if found else line
        return line.expandtabs(1)

    lines = chain.from_iterable(map(lines_of, text_blocks(source)))
    try:
        loaded = arff.load(map(for_library, lines))
    except arff.ArffException as error:
        raise DataError(f"Can't read {source} as ARFF: {error}") from None
    columns = {}
    for at, (name, declared) in enumerate(loaded["attributes"]):
        values = [row[at] for row in loaded["data"]]
        if pattern := patterns[at]:
            columns[name] = _arff_dates(values, pattern, f"Column {name!r} of {source}")
        elif isinstance(declared, list):
            columns[name] = pa.array(values, pa.string()).dictionary_encode()
        elif declared == "STRING":
            columns[name] = pa.array(values, pa.string())
        else:
            columns[name] = _whole_if_possible(pa.array(values, pa.float64()))
    return pa.table(columns)


def _arff_dates(texts: list[str | None], pattern: str, column: str) -> Any:
    """Read dates by their declared pattern. What follows it, such as a zone, is ignored."""
    import pandas as pd

    if pattern[0] == pattern[-1] and pattern[0] in "\"'":
        pattern = pattern[1:-1].replace("\\'", "'")
    date_format = re.sub(
        r"'([^']*)'|([A-Za-z])\2*",
        lambda part: part[1] or _JAVA_DATE_FIELDS.get(part[0], part[0]),
        pattern.rstrip("XZz "),
    )
    is_zoned = pattern[-1] in "XZz"
    times = pd.to_datetime(
        pd.array(texts, "string"), format=date_format, exact=not is_zoned, errors="coerce"
    )
    for row in np.flatnonzero(times.isna()).tolist():
        if texts[row] is not None:
            raise DataError(
                f"{column} has {quoting_rows(repr(texts[row]))} (row {row + 1:,}), which doesn't "
                f"fit its declared pattern {pattern!r}."
            )
    return pa.array(times.to_numpy())
