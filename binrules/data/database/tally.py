"""What a card makes of a row, as keys to count by."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.database.grouping import double
from binrules.data.database.relation import Key, Relation
from binrules.rules import Card, FeatureRules, Outcome, Rule, Tree, outputs
from binrules.scoring import Columns, evaluate, locate, outcome_positions
from binrules.scoring.values import Computed
from binrules.targets.sql import literals
from binrules.targets.sql.query import LARGEST_INT
from binrules.targets.sql.spelling import Speller


def leaf_position(relation: Relation, card: Card, feature: FeatureRules) -> Key:
    """Return the row's position in `feature.tree.leaves`."""
    return relation.number(
        lambda speller: speller.case(_numbered(feature.tree, count()), lambda leaf: leaf.id),
        partial(locate, feature.tree),
        card,
    )


def packed_positions(
    relation: Relation, features: Sequence[FeatureRules], card: Card | None = None
) -> Key:
    """Return the positions in each feature's `outcomes` as one number's digits, highest first."""
    sizes = [len(each.outcomes) for each in features]

    def digit(speller: Speller, at: int) -> str:
        times = math.prod(sizes[at + 1 :])
        digits = {outcome: n * times for n, outcome in enumerate(features[at].outcomes)}
        return speller.case(features[at].tree, digits.__getitem__)

    def write(speller: Speller) -> str:
        return f"({' + '.join(digit(speller, at) for at in range(len(features)))})"

    def compute(columns: Columns) -> NDArray[Any]:
        packed, columns = np.zeros(columns.rows, np.int32), Computed(columns)
        for feature, size in zip(features, sizes, strict=True):
            packed *= size
            packed += outcome_positions(feature, columns)
        return packed

    return relation.number(write, compute, card)


def packs_of(features: Sequence[FeatureRules]) -> list[list[FeatureRules]]:
    """Divide the features into runs whose positions fit in one integer."""
    packs: list[list[FeatureRules]] = []
    room = 0
    for feature in features:
        if len(feature.outcomes) > room:
            packs.append([])
            room = LARGEST_INT
        packs[-1].append(feature)
        room //= max(len(feature.outcomes), 2)
    return packs


def score(relation: Relation, card: Card) -> Key:
    def compute(columns: Columns) -> NDArray[Any]:
        return np.asarray(evaluate(card, columns, outputs(card, "score"))["score"])

    return relation.number(lambda speller: _score_sql(speller, card), compute, card)


def _score_sql(speller: Speller, card: Card) -> str:
    dialect = speller.dialect
    terms = [
        double(dialect, card.base_points or 0),
        *(speller.case(each.tree, lambda outcome: outcome.points) for each in card.features),
    ]
    if not card.whole_points:
        return " + ".join(terms)
    # Whole numbers add up to the same in any order, and groups keep the parser's stack short.
    return literals.grouped(terms, lambda group: f"({' + '.join([double(dialect, 0), *group])})")


def _numbered(tree: Tree, positions: Iterator[int]) -> Tree:
    def numbered(result: Outcome | Tree) -> Outcome | Tree:
        if isinstance(result, Tree):
            return _numbered(result, positions)
        return replace(result, id=next(positions))

    rules = tuple(Rule(rule.test, numbered(rule.result)) for rule in tree.rules)
    return replace(tree, rules=rules, otherwise=numbered(tree.otherwise))
