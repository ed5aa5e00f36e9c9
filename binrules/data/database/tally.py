"""What a card makes of a row, as keys to count by."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.database.grouping import double
from binrules.data.database.relation import Key, Matching, Relation
from binrules.rules import Card, FeatureRules, Outcome, Rule, Tree
from binrules.scoring import leaf_table, score_at
from binrules.scoring.matching import Positions, renumbered
from binrules.targets.sql import literals
from binrules.targets.sql.query import LARGEST_INT
from binrules.targets.sql.spelling import Speller


def leaf_position(relation: Relation, card: Card | None, feature: FeatureRules) -> Key:
    """Return the row's position in `feature.tree.leaves`."""
    matching = _matching(relation, card, feature)
    return relation.computed_ahead(matching.key, [matching], itemgetter(0))


def _matching(relation: Relation, card: Card | None, feature: FeatureRules) -> Matching:
    numbered = _numbered(feature.tree, count())
    key = relation.spell(lambda speller: speller.case(numbered, lambda leaf: leaf.id), card)
    return Matching(key, feature.tree, relation, card)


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

    def compute(leaves: Sequence[Positions]) -> NDArray[Any]:
        packed = np.zeros(len(leaves[0]), np.int32)
        for feature, own in zip(features, leaves, strict=True):
            packed *= len(feature.outcomes)
            packed += renumbered(own, leaf_table(feature, "position"))
        return packed

    matchings = (_matching(relation, card, each) for each in features)
    return relation.computed_ahead(relation.spell(write, card), matchings, compute)


def unpacked(packed: NDArray[Any], features: Sequence[FeatureRules]) -> list[Positions]:
    """Return each feature's positions, from the numbers that `packed_positions` gave."""
    rest, digits = packed.astype(np.uint32), []
    for size in (len(each.outcomes) for each in reversed(features)):
        higher = rest // size  # Several times faster than `divmod` or `unravel_index`.
        digits.append((rest - higher * size).astype(np.min_scalar_type(size)))
        rest = higher
    return digits[::-1]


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
    key = relation.spell(lambda speller: _score_sql(speller, card), card)
    matchings = (_matching(relation, card, each) for each in card.features)
    return relation.computed_ahead(key, matchings, partial(score_at, card, leaves=True))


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
