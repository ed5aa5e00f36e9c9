"""Seeded random draws of rows, which the order of the rows doesn't change."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.columns.table import Table
from binrules.data.counts.labels import Labels
from binrules.data.counts.sorting import factorize
from binrules.errors import DataError
from binrules.measures.stats import Floats


def shuffled_ranks(order: NDArray[np.intp], labels: Labels, seed: int) -> Floats:
    """Give each row a seeded place from 0 to 1, evenly spaced in each class to stratify draws.

    `order` is that of `sorted_rows`.
    """
    # Unlike Generator's, RandomState's stream is the same in every release of numpy.
    random = np.random.RandomState(seed % 2**32)
    codes, ranks = labels.codes[order], np.ones(len(labels.codes))
    for code in range(len(labels.classes)):
        rows = order[codes == code]
        ranks[rows] = (random.permutation(len(rows)) + 0.5) / max(len(rows), 1)
    return ranks


def sorted_rows(table: Table, labels: Labels) -> NDArray[np.intp]:
    """Order the rows by each column in turn. Rows that still tie are interchangeable."""
    order = np.flatnonzero(labels.codes >= 0)
    tied: Any = slice(None)
    runs = None
    for key in _sort_keys(table, labels):
        rows = order[tied]
        if runs is None:
            moves, finer = _missing_first(key.take(rows))
        else:
            finer = runs * (len(order) + 1) + factorize(key[rows])[1]
            finer = finer[moves := finer.argsort()]
        order[tied] = rows.take(moves)
        is_new = np.ones(len(rows) + 1, np.bool_)
        is_new[1:-1] = (finer[1:] != finer[:-1]) & (finer[1:] == finer[1:])
        still = np.flatnonzero(~(is_new[:-1] & is_new[1:]))
        tied, runs = still if runs is None else tied[still], is_new[still].cumsum()
        if not len(tied):
            break
    return order


def _missing_first(values: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Return the order of the values and the values in it, keeping NaN from the sort it slows."""
    if (is_present := values == values).all():
        order = values.argsort()
    else:
        present = np.flatnonzero(is_present)
        order = np.append(np.flatnonzero(~is_present), present[values[present].argsort()])
    return order, values.take(order)


def _sort_keys(table: Table, labels: Labels) -> Iterator[NDArray[Any]]:
    for name in table.names:
        with suppress(DataError):  # A column that can't be read can't be fitted either.
            yield _sort_key(table, name)
    yield from (each for each in (labels.weights, labels.fractions) if each is not None)


def _sort_key(table: Table, name: str) -> NDArray[Any]:
    kind = table.type_of(name, categorical=True)
    if kind == "date":
        return table.dates(name).astype(np.int64)
    column = table.cleaned(name, kind)
    if isinstance(column, np.ndarray):
        return column
    places = np.full(len(column.levels) + 1, -1)
    places[sorted(range(len(column.levels)), key=column.levels.__getitem__)] = range(
        len(places) - 1
    )
    return places.take(column.codes)
