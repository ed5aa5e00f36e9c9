"""The scores of a few rows of plain Python values, which numpy would only slow down."""

from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from binrules.rules import Card, Input, Value, ValueType
from binrules.scoring.evaluation import leaf_table
from binrules.scoring.matching import matcher_of

# A feature's column, the function that matches one of its values, and the points of each result.
_Step = tuple[Input, Callable[[Any], int], list[float]]

_plans: WeakKeyDictionary[Card, list[_Step] | None] = WeakKeyDictionary()


def score_few_rows(
    card: Card, rows: int, read: Callable[[str, ValueType], Sequence[Any] | None]
) -> NDArray[Any] | None:
    """Return the scores that `evaluate` would, or None unless the card and the values are plain.

    `read` gives a column as texts or as floats, or None if it holds anything else.
    """
    if card not in _plans:
        _plans[card] = _plan(card)
    if (plan := _plans[card]) is None:
        return None
    scores: list[Any] = [card.base_points] * rows
    for column, match, points in plan:
        if (values := read(column.name, column.type)) is None:
            return None
        for row, value in enumerate(values):
            scores[row] += points[match(value)]
    return np.array(scores)


def _plan(card: Card) -> list[_Step] | None:
    """Return a step for each feature, if all of them test one column as it is read."""
    steps: list[_Step] = []
    for feature in card.features:
        tree, matcher = feature.tree, matcher_of(feature.tree)
        if tree.is_nested or not isinstance(tree.value, Value):
            return None
        match = matcher.of_text if tree.value.type == "text" else matcher.of_number
        steps.append((tree.value.column, match, leaf_table(feature, "points").tolist()))
    return steps
