"""Seeded random draws of rows, which the order of the rows doesn't change."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.columns.table import Table
from binrules.data.counts.labels import Labels
from binrules.data.counts.sorting import factorize
from binrules.errors import DataError
from binrules.measures.stats import Floats

_Key = Callable[[NDArray[np.intp]], NDArray[Any]]
"""Gives the numbers by which to sort some positions."""

_BYTES_IN_A_KEY = 6  # A double holds as many exactly.
_FIRST_BYTES = -(256 ** np.arange(_BYTES_IN_A_KEY, -1, -1))  # Masks that keep 0, 1, 2... of them.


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
    keys = (each.take for each in _sort_keys(table, labels))
    return _sort(np.flatnonzero(labels.codes >= 0), keys)


def _sort(order: NDArray[np.intp], keys: Iterable[_Key]) -> NDArray[np.intp]:
    """Sort the positions in place by the first key, those that tie by the next, and so on."""
    tied: Any = slice(None)
    runs = None
    for key in keys:
        values = key(rows := order[tied])
        if (values == values[:1]).all():
            continue
        if runs is None:
            moves, finer = _missing_first(values)
        else:
            finer = runs * (len(order) + 1) + factorize(values)[1]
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
    order = _sort(np.arange(len(column.levels)), _text_keys(column.levels))
    places = np.full(len(order) + 1, -1)
    places[order] = np.arange(len(order))
    return places.take(column.codes)


def _text_keys(texts: Sequence[str]) -> Iterator[_Key]:
    """Yield keys that order texts as `sorted` does, which is slow on millions of ids.

    UTF-8 sorts as its characters do, so each few bytes are a number. Zeros pad a text's end.
    """
    content = np.frombuffer("".join(texts).encode(errors="surrogatepass") + bytes(8), np.uint8)
    edges = np.append(0, np.fromiter(map(len, texts), np.intp, len(texts)).cumsum())
    if len(content) - 8 > edges[-1]:  # Some characters take several bytes.
        edges = np.flatnonzero(content >> 6 != 0b10).take(edges)
    lengths = np.diff(edges)
    words = np.ndarray(len(content) - 7, ">u8", content, strides=1)

    def bytes_from(start: int, rows: NDArray[np.intp]) -> NDArray[Any]:
        ends = edges[1:].take(rows)
        starts = np.minimum(edges.take(rows) + start, ends)
        key: NDArray[Any] = (words[starts] >> 8 * (8 - _BYTES_IN_A_KEY)).view(np.int64)
        key &= _FIRST_BYTES.take(ends - starts, mode="clip")
        return key

    yield from (partial(bytes_from, at) for at in range(0, lengths.max(initial=0), _BYTES_IN_A_KEY))
    yield lengths.take
