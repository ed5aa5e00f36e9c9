"""A file's text, unpacked and decoded."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from binrules.data.readers.data_file import PACKED, DataFile
from binrules.errors import DataError, listing

_UNPACKERS: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda file: pa.CompressedInputStream(file, "zstd"),
}

BLOCK_BYTES = 4 * 2**20
LONGEST_LINE = 16 * 2**20


@contextmanager
def reporting(source: DataFile) -> Iterator[None]:
    """Turn a failure to read the file into an error that names it."""
    try:
        yield
    except UnicodeError:
        raise _not_text(source) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise DataError(f"Can't read {source}: {getattr(error, 'strerror', 0) or error}.") from None


def text_blocks(source: DataFile) -> Generator[bytes, None, None]:
    """Yield the file's text as UTF-8, in blocks of whole lines with their own line ends."""
    with reporting(source), ExitStack() as stack:
        file = pa.PythonFile(_unpacked(source, stack), "r")
        text = pa.transcoding_input_stream(file, source.encoding or "utf-8", "utf-8")
        rest = text.read(4).removeprefix(codecs.BOM_UTF8)
        if b"\0" in rest:  # UTF-16 can pass for UTF-8.
            raise _not_text(source)
        while len(more := text.read(BLOCK_BYTES)) == BLOCK_BYTES:
            # A last CR may be half of a CRLF.
            feed = more.rfind(b"\n") + 1
            if end := max(feed, more.rfind(b"\r", feed, -1) + 1):
                yield _valid(b"".join([rest, memoryview(more)[:end]]))
                rest = b""
            if len(rest := rest + more[end:]) > LONGEST_LINE:
                raise DataError(
                    f"{source} has a line longer than the limit of {LONGEST_LINE:,} bytes."
                )
        if last := rest + more:
            yield _valid(last)


def _valid(block: bytes) -> bytes:
    """Return the block, or raise UnicodeError if it is not UTF-8."""
    if not block.isascii():
        block.decode()
    return block


@contextmanager
def seekable(source: DataFile) -> Iterator[IO[bytes]]:
    """Open a binary file for a library that seeks in it. One that is packed is held in memory."""
    with reporting(source), ExitStack() as stack:
        file = _unpacked(source, stack)
        yield io.BytesIO(file.read()) if Path(source).suffix.lower() in PACKED else file


def _unpacked(source: DataFile, stack: ExitStack) -> IO[bytes]:
    path = Path(source)
    file: IO[bytes] = stack.enter_context(path.open("rb"))
    suffix = path.suffix.lower()
    if suffix != ".zip":
        return _UNPACKERS[suffix](file) if suffix in _UNPACKERS else file
    archive = stack.enter_context(zipfile.ZipFile(file))
    members = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    members = [name for name in members if not name.endswith("/")]
    if len(members) != 1:
        raise DataError(f"{source} must hold one file, but has {listing(members) or 'none'}.")
    try:
        return archive.open(members[0])
    except RuntimeError:
        raise DataError(f"{source} has a password or a rare compression. Unpack it.") from None


def _not_text(source: DataFile) -> DataError:
    return DataError(
        f"{source} is not {source.encoding or 'UTF-8'} text. Name its encoding with --encoding, "
        "such as gbk, utf-16 or windows-1252. If it is Parquet, Excel, SAS or the like, or is "
        "compressed, give it the extension that says so."
    )
