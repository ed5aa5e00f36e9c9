"""The columns that were parsed from a large text file, kept on disk for its later scans."""

import os
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO

from binrules.data.database.relation import StoredBatch
from binrules.scoring import Column


class Scratch:
    """Each batch of each column, in a nameless file that only this process has open.

    `sizes` are the rows in each batch, once a pass has reached the end.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._starts: dict[str, dict[int, int]] = defaultdict(dict)
        self.sizes: list[int] = []

    def put(self, column: str, batch: int, values: Column) -> None:
        if self._file.closed or batch in self._starts[column]:
            return
        try:
            self._starts[column][batch] = self._file.seek(0, os.SEEK_END)
            pickle.dump(values, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError:  # A full disk only makes the work slower.
            with suppress(OSError):
                self._file.close()

    def holds(self, columns: Iterable[str]) -> bool:
        is_ready = bool(self.sizes) and not self._file.closed
        return is_ready and all(len(self._starts[each]) == len(self.sizes) for each in columns)

    def batches(self, columns: Iterable[str]) -> Iterator[StoredBatch]:
        for batch, rows in enumerate(self.sizes):
            yield StoredBatch(rows, {name: self._get(name, batch) for name in columns})

    def _get(self, column: str, batch: int) -> Column:
        self._file.seek(self._starts[column][batch])
        values: Column = pickle.load(self._file)
        return values
