"""What a scan of large files has parsed or matched, kept on disk for the later scans."""

import os
import pickle
import tempfile
from bisect import bisect_left, bisect_right
from collections import defaultdict
from contextlib import suppress

from binrules.data.columns.arrays import joined, part_of
from binrules.scoring import Column


class Scratch:
    """Columns, each in the pieces that it came in, in a nameless file of this process alone."""

    def __init__(self) -> None:
        # Unbuffered, so that what was written can still be read once the disk is full.
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._edges: dict[str, list[int]] = defaultdict(lambda: [0])
        self._offsets: dict[str, list[int]] = defaultdict(list)
        self._last_read: dict[str, tuple[int, Column]] = {}  # The next rows often start in it.
        self._is_full = False

    def rows(self, column: str) -> int:
        """Return how many of a column's first rows are here."""
        return self._edges[column][-1]

    def put(self, column: str, start: int, values: Column) -> None:
        """Keep the values from the row `start` on, if they continue what is here."""
        if self._is_full or start != self.rows(column) or not len(values):
            return
        piece = pickle.dumps(values, pickle.HIGHEST_PROTOCOL)
        offset = self._file.seek(0, os.SEEK_END)
        self._is_full = True
        with suppress(OSError):  # A full disk only makes the work slower.
            self._is_full = self._file.write(piece) != len(piece)
        if not self._is_full:
            self._offsets[column].append(offset)
            self._edges[column].append(start + len(values))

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
        self._offsets.clear()

    def close(self) -> None:
        self._file.close()

    def _piece(self, column: str, position: int) -> Column:
        offset = self._offsets[column][position]
        if column not in self._last_read or self._last_read[column][0] != offset:
            self._file.seek(offset)
            self._last_read[column] = offset, pickle.load(self._file)
        return self._last_read[column][1]
