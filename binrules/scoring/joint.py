"""Several features' positions as one, so that a row is looked up once for them all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A table this large still stays in cache, and costs little beside so many rows for each entry.
_MOST_OUTCOMES = 2**13
_FEWEST_ROWS_PER_OUTCOME = 32


def most_outcomes_for(rows: int) -> int:
    """Return the size of the largest joint table that is worth making for so many rows."""
    return min(_MOST_OUTCOMES, rows // _FEWEST_ROWS_PER_OUTCOME)


def packs_of(sizes: Sequence[int], most_outcomes: int) -> list[slice]:
    """Divide features with these numbers of outcomes into neighbours that have few in all."""
    starts, outcomes = [], math.inf
    for at, size in enumerate(sizes):
        outcomes *= size
        if outcomes > most_outcomes:
            starts.append(at)
            outcomes = size
    return list(map(slice, starts, [*starts[1:], len(sizes)]))


@dataclass(frozen=True)
class JointPositions:
    """Each row's position among the combinations of some features' outcomes, found when sliced.

    The last feature's outcome changes fastest.
    """

    positions: Sequence[NDArray[Any]]
    sizes: Sequence[int]

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        if not (half := len(self.sizes) // 2):
            return self.positions[0][rows]
        # By halves, so that most of the work is on single bytes.
        first = JointPositions(self.positions[:half], self.sizes[:half])
        second = JointPositions(self.positions[half:], self.sizes[half:])
        narrow = np.min_scalar_type(math.prod(self.sizes))
        width = math.prod(second.sizes)
        cells: NDArray[Any] = np.multiply(first[rows], width, dtype=narrow, casting="unsafe")
        np.add(cells, second[rows], out=cells, casting="unsafe")
        return cells
