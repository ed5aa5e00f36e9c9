"""What a scan of large files has parsed or matched, kept on disk for the later scans."""

import os
import pickle
import tempfile
from bisect import bisect_left, bisect_right
from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np

from binrules.scoring import Column


class Scratch:
    """Columns, each in the pieces that it came in, in a nameless file of this process alone."""

    def __init__(self) -> None:
        # Unbuffered, so that what was written can still be read once the disk is full.
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._edges: dict[str, list[int]] = defaultdict(lambda: [0])
        self._offsets: dict[str, list[int]] = defaultdict(list)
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
        """Return some rows, which for text must lie in one piece."""
        edges = self._edges[column]
        first, last = bisect_right(edges, start) - 1, bisect_left(edges, stop)
        pieces = list(map(self._piece, self._offsets[column][first:last]))
        joined: Column = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        return joined[start - edges[first] : stop - edges[first]]

    def forget(self) -> None:
        self._edges.clear()
        self._offsets.clear()

    def close(self) -> None:
        self._file.close()

    def _piece(self, offset: int) -> Any:
        self._file.seek(offset)
        return pickle.load(self._file)
