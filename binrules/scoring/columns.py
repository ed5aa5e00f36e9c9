"""Columns as scoring sees them, whatever they were read from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from binrules.rules import Cleaning, ValueType

# A block of doubles stays in the core's own cache through several operations.
BLOCK_ROWS = 65_536

Numbers = NDArray[np.float64]
"""Doubles, with NaN for missing. Booleans are 1 and 0."""


@dataclass(frozen=True)
class Texts:
    """A column of text, as codes into a list of levels.

    Row i holds `levels[codes[i]]`, or is missing where the code is -1. Levels are distinct.
    """

    codes: NDArray[np.integer[Any]]
    levels: Sequence[str]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Texts":
        return Texts(self.codes[rows], self.levels)

    def renamed(self, levels: Sequence[str | None]) -> "Texts":
        """Return the column with each level replaced.

        Those that become equal are merged, and None is missing.
        """
        return Texts(*merge_levels(self.codes, levels))

    def tolist(self) -> list[str | None]:
        levels = [*self.levels, None]
        return [levels[code] for code in self.codes.tolist()]


Column = Numbers | Texts


def blocks(rows: int, longest: int = BLOCK_ROWS) -> list[slice]:
    """Divide the rows into stretches of at most so many."""
    return [slice(at, min(at + longest, rows)) for at in range(0, rows, longest)]


def merge_levels(
    codes: NDArray[np.integer[Any]], levels: Sequence[Any]
) -> tuple[NDArray[np.integer[Any]], list[Any]]:
    """Return the codes and levels with equal levels merged, and those that are None missing."""
    kept = [each for each in dict.fromkeys(levels) if each is not None]
    if len(kept) == len(levels):
        return codes, kept
    position = {level: at for at, level in enumerate(kept)}
    moves = np.array([*(position.get(each, -1) for each in levels), -1], np.int32)
    return moves.take(codes), kept


def clean(column: Column, cleaning: Cleaning) -> Column:
    """Return the column as it is tested: trimmed, and missing wherever the cleaning says so."""
    if not isinstance(column, Texts):
        codes = cleaning.codes
        return np.where(np.isin(column, codes), np.nan, column) if codes else column
    levels = cleaning.texts(column.levels)
    return column if levels == column.levels else column.renamed(levels)


class Columns(Protocol):
    """Any source of raw columns that have one length."""

    @property
    def rows(self) -> int: ...

    def read(self, name: str, value_type: ValueType) -> Column:
        """Return the raw column: Texts for "text", and otherwise Numbers.

        A date is its number of days from 1970.

        It is called from several threads, and its result is never written to.
        """
