"""A regression's columns as small tables, in which each row looks up its outcome.

`Widened` and `Counted` are two ways to work on a block of rows. Each `read`s the block once, and
then gives its log-odds, its weighted sums and the products of its columns, the intercept first.
"""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.measures.stats import Floats
from binrules.parallel import map_columns
from binrules.scoring.joint import JointPositions, packs_of

# A block of narrow rows stays in cache; wide rows need a longer one to keep BLAS busy.
_WIDENED_BLOCK_CELLS = 3 * 2**18
_FEWEST_WIDENED_BLOCK_ROWS = 4_096
# A table of two rows' values pays for itself on a block with this many rows for each outcome.
_FEWEST_ROWS_TO_DOUBLE = 2_048


@dataclass(frozen=True)
class Term:
    """A feature's columns: row i holds `basis[:, positions[i]]`."""

    positions: NDArray[Any]
    basis: Floats

    @property
    def outcomes(self) -> int:
        return int(self.basis.shape[1])

    def spell(self, block: slice, out: Floats) -> None:
        """Write a block of the term's only column. `take` copies two doubles as fast as one."""
        positions = np.ascontiguousarray(self.positions[block])
        is_long = len(out) >= _FEWEST_ROWS_TO_DOUBLE * self.outcomes
        if is_long and positions.itemsize == 1 and len(out) % 2 == 0:
            self._doubled.take(positions.view("<u2"), 0, out.reshape(-1, 2), "wrap")
        else:
            self.basis.take(positions, out=out, mode="wrap")

    @cached_property
    def _doubled(self) -> Floats:
        """The values of two rows, by their two bytes read as one number."""
        table = np.zeros((self.outcomes, 256, 2))
        table[:, : self.outcomes, 0], table[:, : self.outcomes, 1] = self.basis, self.basis.T
        return table.reshape(-1, 2)


def packed(terms: Sequence[Term], most_outcomes: int, most_kept: float = math.inf) -> list[Term]:
    """Merge neighbours into terms of at most so many outcomes, with the same columns."""
    sizes = [term.outcomes for term in terms]
    packs, rows = packs_of(sizes, most_outcomes), len(terms[0].positions) if terms else 0

    def merged(pack: slice) -> Term:
        joint: Any = JointPositions([term.positions for term in terms[pack]], sizes[pack])
        basis = reduce(_joint_basis, (term.basis for term in terms[pack]))
        return Term(joint[:] if rows * len(packs) <= most_kept else joint, basis)

    return list(map_columns(merged, packs, rows))


def _joint_basis(first: Floats, second: Floats) -> Floats:
    """Return the columns of two terms for each pair of their outcomes."""
    return np.vstack([first.repeat(second.shape[1], axis=1), np.tile(second, first.shape[1])])


class Widened:
    """Blocks as matrices of doubles, for terms of one column each.

    Products go through `dot`, since `@` holds the GIL throughout if its result is small.
    """

    def __init__(self, terms: Sequence[Term], precision: type = np.float64) -> None:
        self.terms, self.precision = terms, precision
        self.block_rows = max(_WIDENED_BLOCK_CELLS // (1 + len(terms)), _FEWEST_WIDENED_BLOCK_ROWS)

    def read(self, block: slice) -> Floats:
        matrix = np.empty((len(self.terms), block.stop - block.start))
        for term, column in zip(self.terms, matrix, strict=True):
            term.spell(block, column)
        return matrix

    def effects(self, coefficients: Floats) -> Floats:
        return coefficients

    def log_odds(self, matrix: Floats, effects: Floats) -> Floats:
        found: Floats = effects[1:].dot(matrix) + effects[0]
        return found

    def sums(self, matrix: Floats, weights: Floats) -> Floats:
        return np.append(weights.sum(), matrix.dot(weights))

    def by_column(self, sums: Floats) -> Floats:
        return sums

    def products(self, matrix: Floats, weights: Floats | None) -> Floats:
        """Sum the weighted products of every two columns.

        Call this last, since the matrix is scaled in place.
        """
        roots = np.ones(matrix.shape[1]) if weights is None else np.sqrt(weights)
        if weights is not None:
            matrix *= roots
        products = np.empty((1 + len(matrix),) * 2)
        products[0] = products[:, 0] = np.append(roots.dot(roots), matrix.dot(roots))
        matrix = matrix.astype(self.precision, copy=False)
        products[1:, 1:] = matrix.dot(matrix.T)
        return products


class Counted:
    """Blocks as the weight in each outcome, which is less work for terms of many columns.

    Effects and sums are by outcome, so that the bases are applied once for all blocks.
    """

    block_rows = 2**17  # On fewer, handing the GIL over at each call costs more than threads gain.

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms, self.bases = terms, [term.basis for term in terms]
        self.bases[0] = np.vstack([np.ones(terms[0].outcomes), self.bases[0]])
        self.places = _places([len(basis) for basis in self.bases])
        self.outcomes = _places([term.outcomes for term in terms])

    def read(self, block: slice) -> list[NDArray[Any]]:
        return [term.positions[block] for term in self.terms]

    def effects(self, coefficients: Floats) -> Floats:
        """Return what each outcome adds to the log-odds."""
        terms = zip(self.bases, self.places, strict=True)
        return np.concatenate([coefficients[place].dot(basis) for basis, place in terms])

    def log_odds(self, positions: list[NDArray[Any]], effects: Floats) -> Floats:
        terms = zip(positions, self.outcomes, strict=True)
        parts = (effects[own].take(at, mode="wrap") for at, own in terms)
        total: Floats = reduce(operator.iadd, parts)
        return total

    def sums(self, positions: list[NDArray[Any]], weights: Floats) -> Floats:
        sums = np.zeros(self.outcomes[-1].stop)
        for at, own in zip(positions, self.outcomes, strict=True):
            _add_by(sums[own], at, weights)
        return sums

    def by_column(self, sums: Floats) -> Floats:
        terms = zip(self.bases, self.outcomes, strict=True)
        return np.concatenate([basis.dot(sums[own]) for basis, own in terms])

    def products(self, positions: list[NDArray[Any]], weights: Floats | None) -> Floats:
        products = np.empty((self.places[-1].stop,) * 2)
        terms = list(zip(positions, self.bases, self.places, strict=True))
        for at, (own, basis, place) in enumerate(terms):
            size = basis.shape[1]
            products[place, place] = basis * _add_by(np.zeros(size), own, weights) @ basis.T
            for theirs, other, across in terms[:at]:
                shape = (other.shape[1], size)
                cells = JointPositions((theirs, own), shape)[:]
                table = _add_by(np.zeros(math.prod(shape)), cells, weights).reshape(shape)
                products[across, place] = other @ table @ basis.T
                products[place, across] = products[across, place].T
        return products


def _places(sizes: Sequence[int]) -> list[slice]:
    """Return where parts of these sizes stand, when put end to end."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


def _add_by(sums: Floats, positions: NDArray[Any], weights: Floats | None) -> Floats:
    """Add what `np.bincount` returns, which takes twice as long, as it first seeks the range."""
    np.add.at(sums, positions.astype(np.intp), 1.0 if weights is None else weights)
    return sums
