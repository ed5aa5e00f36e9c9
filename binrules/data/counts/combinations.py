"""Counting rows by several numbers at once, such as their score and the rule that decides them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.columns.arrays import code_type, ranked
from binrules.data.counts.labels import Labels
from binrules.data.counts.matches import Matches
from binrules.data.counts.sorting import factorize
from binrules.data.counts.tally import cross_count
from binrules.rules import Card, Derived
from binrules.scoring import Numbers, read_value
from binrules.scoring.values import Computed

CardNumber = tuple[Card, Derived | None]
"""A number that a card works out for each row: a derived value or, for None, the score."""


@dataclass(frozen=True)
class Combinations:
    """Each combination of `numbers` that occurs. `counts` has a column for each class."""

    numbers: Sequence[Numbers]
    counts: Numbers


def work_out(numbers: Sequence[CardNumber], matches: Matches) -> list[NDArray[Any]]:
    """Return each row's value of each number."""
    columns = {card: Computed(matches.table.for_card(card)) for card, _ in numbers}
    return [
        np.asarray(read_value(value, columns[card])) if value else matches.scores(card)
        for card, value in numbers
    ]


def count_combinations(columns: Sequence[NDArray[Any]], labels: Labels) -> Combinations:
    """Count the rows by their number in every column, where NaN stands for missing."""
    numbers, codes = distinct_rows(columns)
    counts = cross_count(codes, len(numbers[0]), labels)[0]
    seen = counts.any(axis=1)
    return Combinations([each[seen] for each in numbers], counts[seen])


def distinct_rows(columns: Sequence[NDArray[Any]]) -> tuple[list[Numbers], NDArray[Any]]:
    """Return the combinations of numbers that occur, in order, and each row's place among them."""
    distinct, codes = _ranked_numbers(columns[0])
    numbers = [distinct]
    for column in columns[1:]:
        distinct, own = _ranked_numbers(column)
        codes *= len(distinct)
        codes += own
        joint, codes = ranked(codes)
        earlier, places = np.divmod(joint, len(distinct))
        numbers = [*(each[earlier] for each in numbers), distinct[places]]
    return [each.astype(np.float64) for each in numbers], codes.astype(code_type(len(numbers[0])))


def _ranked_numbers(column: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    if column.dtype.kind == "i":
        return ranked(column)
    distinct, codes = factorize(column)
    if codes.all():
        return distinct, np.subtract(codes, 1, dtype=np.intp)
    return np.append(distinct, np.nan), np.roll(np.arange(len(distinct) + 1), 1).take(codes)


def rows_and_rate(counts: Numbers) -> tuple[float, float | None]:
    """Return the weight of all rows and the event rate, from goods, bads and any unlabelled rows.

    Without a target there is only that last class, and no rate.
    """
    labelled = counts[:2].sum() if len(counts) > 1 else 0
    return float(counts.sum()), float(counts[1] / labelled) if labelled else None
