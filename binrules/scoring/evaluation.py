"""A card over whole columns."""

from collections.abc import Sequence
from functools import reduce
from operator import iadd
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from binrules.parallel import map_columns
from binrules.rules import (
    EXPONENT_LIMIT,
    PER_FEATURE,
    Bands,
    Card,
    Derived,
    FeatureRules,
    Output,
    outcome_value,
)
from binrules.scoring.columns import BLOCK_ROWS, Columns, Numbers, Texts, blocks, merge_levels
from binrules.scoring.joint import JointPositions, most_outcomes_for, packs_of
from binrules.scoring.matching import Matcher, Positions, locate, look_up, renumbered
from binrules.scoring.reasons import Ranking
from binrules.scoring.values import read_value, with_derived

Result = NDArray[Any] | Texts

# Joining positions takes many short calls, each of which hands the GIL to another thread.
_SCORED_BLOCK_ROWS = 2**18

_tables: WeakKeyDictionary[FeatureRules, dict[str, NDArray[Any]]] = WeakKeyDictionary()


def evaluate(card: Card, columns: Columns, wanted: Sequence[Output]) -> dict[str, Result]:
    """Return the wanted columns by name. Labels, bands and reasons are Texts."""
    kinds = {output.kind for output in wanted}
    per_feature = [kind for kind in PER_FEATURE if kind in kinds]
    tables = ["position" if kind == "label" else kind for kind in per_feature]
    is_banded = "band" in kinds or ("decision" in kinds and card.bands is not None)
    scored = is_banded or not kinds.isdisjoint({"score", "probability", "grade"})
    columns = with_derived(card, columns)

    def with_space(feature: FeatureRules) -> tuple[FeatureRules, list[NDArray[Any]]]:
        # Allocated by the calling thread, since a worker's fresh arena costs a page fault a page.
        dtypes = (leaf_table(feature, kind).dtype for kind in tables)
        return feature, [np.empty(columns.rows, dtype) for dtype in dtypes]

    def work(job: tuple[FeatureRules, list[NDArray[Any]]]) -> tuple[Positions, list[NDArray[Any]]]:
        feature, spaces = job
        leaves = locate(feature.tree, columns)
        for kind, space in zip(tables, spaces, strict=True):
            look_up(leaf_table(feature, kind), leaves, space)
        return leaves, spaces

    found: dict[tuple[str, int], Result] = {}
    located: list[Positions] = []
    ranking = Ranking(card, columns.rows) if "reasons" in kinds else None
    done = map_columns(work, map(with_space, card.features), columns.rows)
    for position, (leaves, values) in enumerate(done):
        feature = card.features[position]
        for kind, column in zip(per_feature, values, strict=True):
            found[kind, position] = _labels(feature, column) if kind == "label" else column
        if scored:
            located.append(leaves)
        if ranking:
            ranking.add(feature, leaves)

    found["score", 0] = score = score_at(card, located, leaves=True) if scored else np.empty(0)
    if "probability" in kinds:
        found["probability", 0] = probability(card, score)
    if is_banded and card.bands:
        found["band", 0] = _band(card.bands, score)
    if "grade" in kinds and card.grades and card.grade_pds:
        found["grade", 0] = grade = _band(card.grades, score)
        found["grade", 1] = np.array(card.grade_pds.names)[grade.codes]
    if ranking:
        found |= {("reasons", rank): codes for rank, codes in enumerate(ranking.reasons())}
    if "derived" in kinds:
        found |= {("derived", at): read_value(v, columns) for at, v in enumerate(card.derived)}
    if card.segment and "segment" in kinds:
        found["segment", 0] = Texts(_positions(card.segment, columns), card.segments)
    if card.policy and not kinds.isdisjoint({"decision", "reasons"}):
        _apply_policy(card, _positions(card.policy.first_true, columns), found)
    return {output.name: found[output.kind, output.position] for output in wanted}


def outcome_positions(feature: FeatureRules, columns: Columns) -> Positions:
    """Return each row's position in `feature.outcomes`."""
    return renumbered(locate(feature.tree, columns), leaf_table(feature, "position"))


def score_at(card: Card, positions: Sequence[Positions], *, leaves: bool = False) -> NDArray[Any]:
    """Return the score of rows from each feature's `outcome_positions`, or else its `leaves`."""
    points = [
        leaf_table(each, "points") if leaves else np.array([own.points for own in each.outcomes])
        for each in card.features
    ]
    points[0] = card.base_points + points[0]
    score, sizes = np.empty(len(positions[0]), points[0].dtype), list(map(len, points))
    # Only whole points give the same sum in any order, and add up faster in fewer bytes.
    packs = packs_of(sizes, most_outcomes_for(len(score)) if card.whole_points else 0)
    tables = [reduce(np.add.outer, points[each]).ravel() for each in packs]
    if card.whole_points and len(score) > BLOCK_ROWS:
        narrow = np.min_scalar_type(-1 - sum(np.abs(each).max() for each in tables))
        tables = [each.astype(narrow) for each in tables]
    joint = [JointPositions(positions[each], sizes[each]) for each in packs]

    def add_up(block: slice) -> None:
        parts = (
            table.take(own[block], mode="wrap") for table, own in zip(tables, joint, strict=True)
        )
        score[block] = reduce(iadd, parts)

    list(map_columns(add_up, blocks(len(score), _SCORED_BLOCK_ROWS), len(score)))
    return score


def probability(card: Card, score: NDArray[Any]) -> Numbers:
    """Return the probability of the event for each score."""
    scale = card.probability
    assert scale is not None
    exponent = np.clip((score - scale.base_score) * scale.slope, -EXPONENT_LIMIT, EXPONENT_LIMIT)
    chance: Numbers = 1 / (1 + scale.base_odds * np.exp(exponent))
    return np.maximum(chance, scale.floor) if scale.floor else chance


def leaf_table(feature: FeatureRules, kind: str) -> NDArray[Any]:
    """Return each leaf's "bin", "woe", "points", or "position" among the outcomes."""
    tables = _tables.setdefault(feature, {})
    if kind not in tables:
        leaves = feature.tree.leaves
        if kind == "position":
            positions = {outcome: at for at, outcome in enumerate(feature.outcomes)}
            small = np.min_scalar_type(len(positions))
            tables[kind] = np.array([positions[leaf] for leaf in leaves], small)
        else:
            tables[kind] = np.array([outcome_value(leaf, kind) for leaf in leaves])
    return tables[kind]


def _labels(feature: FeatureRules, positions: NDArray[Any]) -> Texts:
    labels = [outcome.label for outcome in feature.outcomes]  # Segments may repeat one.
    return Texts(*merge_levels(positions.astype(np.int32), labels))


def _positions(value: Derived, columns: Columns) -> NDArray[np.int32]:
    """Return a value that is a position in some list, with -1 where it is missing."""
    positions: Any = read_value(value, columns)
    return np.fmax(positions, -1).astype(np.int32)  # type: ignore[no-any-return]


def _apply_policy(card: Card, ruled: NDArray[np.int32], found: dict[tuple[str, int], Any]) -> None:
    """Add the decision and its code, and put that code before the other reasons."""
    assert card.policy is not None
    rulings = card.policy.rulings
    decision = Texts(*merge_levels(ruled, [each.decision for each in rulings]))
    code = Texts(*merge_levels(ruled, [each.code for each in rulings]))
    is_ruled = ruled >= 0
    band = found.get(("band", 0))
    found["decision", 0] = decision if band is None else _either(is_ruled, decision, band)
    found["decision", 1] = code
    reasons = [found[key] for key in found if key[0] == "reasons"]
    for rank, (earlier, own) in enumerate(zip([code, *reasons], reasons, strict=False)):
        found["reasons", rank] = _either(is_ruled, earlier, own)


def _either(is_first: NDArray[np.bool_], first: Texts, second: Texts) -> Texts:
    """Return each row's text from the first column or from the second."""
    shifted = np.where(second.codes < 0, -1, second.codes + len(first.levels))
    codes = np.where(is_first, first.codes, shifted)
    return Texts(*merge_levels(codes, [*first.levels, *second.levels]))


def _band(bands: Bands[str], score: NDArray[Any]) -> Texts:
    positions = Matcher(bands.tests)(score.astype(np.float64))
    return Texts(positions.astype(np.int32), bands.names)
