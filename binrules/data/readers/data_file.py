"""A data file, with what its user says about how to read it."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Literal

from binrules.errors import DataError
from binrules.files import PathLike
from binrules.public import public

_URL = re.compile(r"[A-Za-z][\w+]+:/")  # A Path keeps only one of the slashes.
PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@public
@dataclass(frozen=True)
class DataFile(os.PathLike[str]):
    """A file's path with its reading options, to give as `data`.

    Each option is needed only where an error asks for it.

    Args:
        path: A file, or a pattern such as loans/*.parquet.
        encoding: The file's encoding, if not UTF-8.
        separator: The character between cells, or 'tab' or 'space'.
        skip: The number of lines above the table.
        notes: Whether notes may stand below the table (the default).
        header: Whether the first row names the columns.
        columns: The names of all the columns.
        sheet: The worksheet to read.
        decimal: The decimal mark: '.' or ','.
        percent: Read 12% as 12 ('number') or as 0.12 ('fraction').
        na: Texts that mean missing in every column.
        text: Columns to read as text.
        numeric: Columns to read as numbers, even 007.
        trim: When fitting, ignore the spaces around text (the default).
        date_format: A pattern such as %d/%m/%Y, or excel, epoch or epoch-ms.

    Example:
        >>> len(binrules.score("loans.json", binrules.DataFile("later.csv", separator=",")))
        12000
    """

    path: PathLike
    _: KW_ONLY
    encoding: str | None = None
    separator: str | None = None
    skip: int | None = None
    notes: bool = True
    header: bool | None = None
    columns: Sequence[str] = ()
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    percent: Literal["number", "fraction"] | None = None
    na: Sequence[str] = ()
    text: Sequence[str] = ()
    numeric: Sequence[str] = ()
    trim: bool = True
    date_format: str | None = None

    def __post_init__(self) -> None:
        if _URL.match(os.fspath(self.path)) and not Path(self.path).exists():
            # It may hold a password, so it isn't repeated.
            raise DataError(
                "That is a URL, not a file. Export the rows to a file or, if the command has --db, "
                "give --db URL and --table NAME (in Python, binrules.DatabaseTable(url, table))."
            )
        settle = object.__setattr__
        settle(self, "path", Path(self.path).expanduser())
        settle(self, "separator", _SEPARATOR_NAMES.get(self.separator or "", self.separator))
        for option in ("columns", "na", "text", "numeric"):
            given = getattr(self, option)
            is_list = isinstance(given, Iterable) and not isinstance(given, str)
            settle(self, option, tuple(map(str, given)) if is_list else (str(given),))
        if self.separator is not None and not _can_separate(self.separator):
            raise DataError(
                f"--separator takes one ASCII character, 'tab' or 'space', not {self.separator!r}."
            )
        if self.decimal not in (None, ".", ","):
            raise DataError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        if self.percent not in (None, "number", "fraction"):
            raise DataError(f"--percent takes 'number' or 'fraction', not {self.percent!r}.")
        if self.skip is not None and self.skip < 0:
            raise DataError(f"--skip takes a count of lines, not {self.skip}.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise DataError(
                f"--encoding {self.encoding!r} is unknown. Common ones: gbk, utf-16, windows-1252."
            ) from None

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return os.fspath(self.path)

    @property
    def suffix(self) -> str:
        """The extension that names the format, in lower case and without one for compression."""
        path = Path(str(self).lower())
        return path.with_suffix("").suffix if path.suffix in PACKED else path.suffix

    def options(self) -> dict[str, object]:
        """Return the options that differ from their defaults, as the command line takes them."""
        own = {name: each for name, each in vars(self).items() if name != "path"}
        given = {name: each for name, each in own.items() if each != getattr(DataFile, name)}
        if self.columns:
            given["columns"] = ",".join(self.columns)
        if self.separator == "\t":
            given["separator"] = "tab"
        return given

    def parts(self) -> "list[DataFile]":
        """Return this file or, for a pattern such as loans/*.parquet, its matches in order."""
        if Path(self).exists() or not any(mark in str(self) for mark in "*?["):
            return [self]
        found = sorted(glob.glob(str(self), recursive=True))  # noqa: PTH207  # It may be absolute.
        if parts := [replace(self, path=path) for path in found if Path(path).is_file()]:
            return parts
        raise DataError(f"No file matches {self}.")


def as_data_file(path: PathLike) -> DataFile:
    return path if isinstance(path, DataFile) else DataFile(path)


def _can_separate(separator: str) -> bool:
    return len(separator) == 1 and separator.isascii() and separator not in '"\r\n\0'
