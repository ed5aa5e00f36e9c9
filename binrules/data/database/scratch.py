"""What a scan of large files has parsed or matched, kept on disk for the later scans."""

import os
import pickle
import tempfile
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from binrules.data.columns.arrays import joined, part_of
from binrules.scoring import Column


class Scratch:
    """Columns, each in the pieces that it came in, in a nameless file of this process alone."""

    def __init__(self) -> None:
        # Unbuffered, so that what was written can still be read once the disk is full.
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._edges: dict[str, list[int]] = defaultdict(lambda: [0])
        self._places: dict[str, list[tuple[int, int]]] = defaultdict(list)  # Offsets and sizes.
        self._last_read: dict[str, tuple[int, Column]] = {}  # The next rows often start in it.
        self._is_full = False

    def rows(self, column: str) -> int:
        """Return how many of a column's first rows are here."""
        return self._edges[column][-1]

    def put(self, start: int, columns: Mapping[str, Column]) -> None:
        """Keep the columns from the row `start` on, each if it continues what is here."""
        pieces = {
            column: pickle.dumps(values, pickle.HIGHEST_PROTOCOL)
            for column, values in columns.items()
            if not self._is_full and start == self.rows(column) and len(values)
        }
        if not pieces:
            return
        # In one write, since each would wait for the threads that read ahead.
        offset, content = self._file.seek(0, os.SEEK_END), b"".join(pieces.values())
        self._is_full = True
        with suppress(OSError):  # A full disk only makes the work slower.
            self._is_full = self._file.write(content) != len(content)
        for column, piece in pieces.items() if not self._is_full else ():
            self._places[column].append((offset, len(piece)))
            self._edges[column].append(start + len(columns[column]))
            offset += len(piece)

    def get(self, column: str, start: int, stop: int) -> Column:
        """Return the rows from `start` to `stop`."""
        edges = self._edges[column]
        parts = [
            part_of(self._piece(column, at), slice(max(start - edges[at], 0), stop - edges[at]))
            for at in range(bisect_right(edges, start) - 1, bisect_left(edges, stop))
        ]
        return joined(parts)

    def forget(self) -> None:
        self._edges.clear()
        self._places.clear()

    def close(self) -> None:
        self._file.close()

    def _piece(self, column: str, position: int) -> Column:
        offset, size = self._places[column][position]
        if column not in self._last_read or self._last_read[column][0] != offset:
            self._file.seek(offset)
            self._last_read[column] = offset, pickle.loads(self._file.read(size))
        return self._last_read[column][1]
