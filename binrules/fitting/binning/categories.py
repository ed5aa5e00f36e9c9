"""Putting categories in a row, so that they can be cut like numbers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from binrules.data.counts.counter import Category, CategoryCounts
from binrules.data.counts.distributions import ValueCounts
from binrules.measures import stats
from binrules.measures.stats import Floats

_NOISE_P_VALUE = 0.1


@dataclass(frozen=True)
class Lineup:
    """The categories that may be listed, their weights by class, and the weight of the rest."""

    levels: list[Category]
    table: Floats
    other: Floats
    # Where each run of equally risky categories starts. No cut falls within a run.
    starts: NDArray[np.intp]

    def distribution(self, missing: Floats, row_weights: Floats) -> ValueCounts:
        """Return the categories as numbers to cut.

        A run stands at the number of categories up to its end.
        """
        ends = np.append(self.starts, len(self.levels))[1:].astype(np.float64)
        table = np.add.reduceat(self.table, self.starts)
        filled = table.any(axis=1)
        return ValueCounts(ends[filled], table[filled], missing, row_weights)


def line_up(
    counts: CategoryCounts,
    listed: Sequence[Category],
    special: Collection[Category],
    row_weights: Floats,
    *,
    is_ordered: bool,
) -> Lineup:
    """Put the categories in a row: as listed if they are ordered, or else by event rate."""
    levels = [each for each in listed if each not in special]
    table, other = weights_of(counts, levels, special)
    if is_ordered:
        return Lineup(levels, table, other, np.arange(len(levels)))
    by_name = np.array(sorted(range(len(levels)), key=levels.__getitem__), np.intp)
    risks = _risks(table.take(by_name, axis=0) / row_weights).round(9)
    ranked = by_name[risks.argsort(kind="stable")]
    starts = np.unique(np.sort(risks), return_index=True)[1]
    return Lineup([levels[at] for at in ranked.tolist()], table.take(ranked, axis=0), other, starts)


def weights_of(
    counts: CategoryCounts, levels: Sequence[Category], excluded: Collection[Category] = ()
) -> tuple[Floats, Floats]:
    """Return each of these levels' weights, and the sum over all others that aren't excluded."""
    absent = len(counts.levels)
    positions = dict(zip(counts.levels, range(absent), strict=True)) if levels or excluded else {}
    places = np.fromiter(map(positions.get, (*levels, *excluded), repeat(absent)), np.intp)
    table = np.vstack([counts.table, np.zeros(counts.table.shape[1])])
    found = table.take(places[: len(levels)], axis=0)
    table[places] = 0
    # Levels come in the order of the rows, which must not reach the sum's last digit.
    return found, np.sort(table, axis=0).sum(axis=0) + counts.pooled


def looks_like_noise(rows: Floats) -> bool:
    """Tell whether the levels' event rates differ by no more than chance.

    Ordering by event rate makes a trend out of pure luck, so the levels are tested first.
    """
    if len(rows) < 3:
        return False
    expected = stats.expected_counts(rows)
    statistic = ((rows - expected) ** 2 / np.where(expected > 0, expected, 1.0)).sum()
    return bool(stats.p_values(statistic, len(rows) - 1) > _NOISE_P_VALUE)


def _risks(rows: Floats) -> Floats:
    """Return each level's event rate or, with more classes, its place where shares differ most."""
    sizes = rows.sum(axis=1, keepdims=True)
    shares: Floats = rows / sizes
    if rows.shape[1] == 2 or not len(rows):
        return shares[:, 1]
    centred = shares - rows.sum(axis=0) / sizes.sum()
    axis = np.linalg.eigh(centred.T @ (centred * sizes))[1][:, -1].round(6)
    risks: Floats = shares @ axis * np.sign(axis[np.flatnonzero(axis)[-1]])
    return risks
