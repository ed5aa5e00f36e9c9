"""Each row's shortest route to a score, through any segment that it can reach."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import chain
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.measures.stats import Floats
from binrules.review.approvals import Approvals
from binrules.review.recourse.levers import Lever, Tested, beneath, require_own_column, trees_in
from binrules.review.recourse.options import Given, Options, changed
from binrules.review.recourse.parts import Part, points_of, sizes_of
from binrules.review.recourse.search import (
    ROWS_AT_A_TIME,
    Choice,
    Gains,
    best_by_changes,
    best_of_all,
    in_blocks,
    picked,
)
from binrules.rules import Card, Derived, FeatureRules
from binrules.scoring import Column, Texts, leaf_table, locate, read_value
from binrules.scoring.columns import blocks
from binrules.scoring.values import Computed
from binrules.spec.fields import plain_number

# Fractional points add up differently in another order, but by less than this.
_ROUNDING_ERROR = 1e-7


@dataclass(frozen=True)
class Move:
    """A column or a derived value that must change, and a value near its own that would do."""

    name: str
    from_value: bool | float | str | None
    to_value: bool | float | str | None


@dataclass(frozen=True)
class Change:
    """One feature's move to another bin, and the points that it gains."""

    feature: str
    from_bin: str
    to_bin: str
    gain: float


Found = tuple[float, tuple[Change, ...], tuple[Move, ...]]
"""A row's new score, its changes of bin, and the moves that cause them."""


class Router:
    """Finds rows' fewest moves to a score of `lowest` or more. In a tie, a row's segment stays."""

    def __init__(self, card: Card, levers: Sequence[Lever], lowest: float) -> None:
        self.card, self.names = card, [each.name for each in levers]
        searches = (_Search(card, at, levers, lowest) for at in range(len(card.segments) or 1))
        self._searches = [each for each in searches if each.whole.names]

    def fewest(self, given: Given) -> NDArray[np.intp]:
        """Return each row's number of moves, which is 0 if no route reaches the score."""
        return self._shortest(given, None)

    def moved(self, given: Given) -> NDArray[np.bool_]:
        """Return whether each lever moves in each row."""
        moved = np.zeros((len(self.names), given.rows), np.bool_)
        self._shortest(given, moved)
        return moved

    def routes(self, given: Given) -> list[Found | None]:
        """Spell out each row's route, which takes far longer than to count its moves."""
        routes: list[Found | None] = [None] * given.rows
        for search, rows, stays in self._candidates(given):
            for row, found in search.routes(given, rows):
                if (known := routes[row]) is None or len(found[2]) - stays[row] < len(known[2]):
                    routes[row] = found
        return routes

    def _shortest(self, given: Given, moved: NDArray[np.bool_] | None) -> NDArray[np.intp]:
        fewest = np.zeros(given.rows, np.intp)
        for search, rows, stays in self._candidates(given):
            own = given if len(rows) == given.rows else given.take(rows)
            counts, moves = search.outline(own, [] if moved is None else self.names)
            known = fewest[rows]
            is_better = (counts > 0) & ((known == 0) | (counts - stays[rows] < known))
            fewest[rows] = np.where(is_better, counts, known)
            if moved is not None:
                moved[:, rows] = np.where(is_better, moves, moved[:, rows])
        return fewest

    def _candidates(
        self, given: Given
    ) -> Iterator[tuple["_Search", NDArray[np.intp], NDArray[np.bool_]]]:
        """Yield each search, the rows that can end in its segment, and whether each is there."""
        segment = self.card.segment
        own = np.asarray(read_value(segment, given)) if segment else np.zeros(given.rows, np.int8)
        for search in self._searches:
            stays = own == search.segment
            if len(rows := np.flatnonzero(stays | search.moves_segment)):
                yield search, rows, stays


class _Search:
    """The search for routes that end in one segment, or in a card that has none."""

    def __init__(self, card: Card, segment: int, levers: Sequence[Lever], lowest: float) -> None:
        self.card, self.segment = card, segment
        # Each feature of a segmented card tests for a missing segment, and then for each in turn.
        nodes = [e.tree.results[segment + 1] if card.segment else e.tree for e in card.features]
        deciding = {card.segment: segment} if card.segment else {}
        tested = [*(each.value for each in trees_in(nodes)), *deciding]
        levers = [each for each in levers if each.value in beneath(tested)]
        for lever in levers:
            require_own_column(lever, tested)
        self.whole = Part(levers, nodes, dict.fromkeys(_barring_rules(card), 0) | deciding)
        self.parts = self.whole.split()
        self.moves_segment = any(each.value in beneath(deciding) for each in levers)
        points = [card.base_points, *(e.points for own in card.features for e in own.outcomes)]
        self.error = _ROUNDING_ERROR if any((each or 0) % 1 for each in points) else 0
        self.lowest = lowest if self.error else math.ceil(lowest)

    def outline(
        self, given: Given, names: Sequence[str]
    ) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Return each row's number of moves, and whether each of the named levers makes one."""
        columns, fixed = Computed(given), np.full(given.rows, float(self.card.base_points or 0))
        movable = {id(node) for part in self.parts for node in part.nodes}
        for node in (each for each in self.whole.nodes if id(each) not in movable):
            fixed += points_of(node, columns)
        bests = [part.best(given) for part in self.parts]
        counts = np.zeros(given.rows, np.intp)
        moved = np.zeros((len(names), given.rows), np.bool_)
        is_unsure = np.zeros(given.rows, np.bool_)

        def gains(at: int, block: slice) -> Gains:
            points, moves, kinds = bests[at]

            def trace(changes: NDArray[np.intp], choice: Choice) -> None:
                for name, own in zip(self.parts[at].names, moves, strict=True):
                    moved[names.index(name), block] = own[changes, kinds[block]]

            return Gains((), points.take(kinds[block], axis=1), trace)

        for block in blocks(given.rows, ROWS_AT_A_TIME):
            whole = best_of_all([gains(at, block) for at in range(len(bests))])
            needed = self.lowest - fixed[block]
            counts[block] = _first(whole.best >= needed - self.error)
            if self.error:
                is_unsure[block] = counts[block] != _first(whole.best >= needed + self.error)
            if names:
                whole.trace(counts[block], {})
        counts[is_unsure], moved[:, is_unsure] = 0, False
        for row, (*_, moves) in self.routes(given, np.flatnonzero(is_unsure)):
            counts[row] = len(moves)
            moved[:, row] = [any(each.name == name for each in moves) for name in names]
        return counts, moved

    def routes(self, given: Given, rows: NDArray[np.intp]) -> Iterator[tuple[int, Found]]:
        """Yield those of the rows that have a route."""

        def search(block: slice) -> Iterator[tuple[int, Found]]:
            reaching, found = self._search(given.take(rows[block]))
            return zip(rows[block][reaching].tolist(), found, strict=True)

        return chain.from_iterable(in_blocks(search, len(rows), self.whole.names))

    def _search(self, given: Given) -> tuple[NDArray[np.intp], list[Found]]:
        options = self.whole.plan.options(given)
        base = Gains((), np.full((1, given.rows), float(self.card.base_points or 0)))
        terms, sizes = [base, *self.whole.terms(given, options)], sizes_of(options)

        def score(choice: Choice) -> Floats:
            """Add from left to right, as every target does."""
            return reduce(add, (picked(each.best[0], each.scope, choice) for each in terms))

        whole = best_by_changes(terms, sizes)
        may_reach = whole.best >= self.lowest - self.error
        while True:
            choice: Choice = {}
            whole.trace(changes := may_reach.argmax(axis=0), choice)
            reaches = score(choice) >= self.lowest
            if not len(short := np.flatnonzero(may_reach.any(axis=0) & ~reaches)):
                break
            may_reach[changes[short], short] = False
        for at, size in enumerate(sizes):  # Each lever then goes no further than it must.
            enough = score(choice | {at: np.arange(size)[:, None]}) >= self.lowest
            choice[at] = np.where(choice[at] > 0, enough.argmax(axis=0), 0)
        rows = np.flatnonzero(reaches)
        new = [
            (each, picked(each.values, each.scope, choice)[rows], choice[at][rows] > 0)
            for at, each in enumerate(options)
        ]
        return rows, self._described(given.take(rows), new, score(choice)[rows])

    def _described(
        self, given: Given, new: Sequence[tuple[Options, Floats, NDArray[np.bool_]]], scores: Floats
    ) -> list[Found]:
        before, after, change = Computed(given), changed(given, new), cache(_change)
        moves: list[list[Move]] = [[] for _ in scores]
        for options, _, is_moved in new:
            rows, value = np.flatnonzero(is_moved), options.lever.value
            ends = (_plain(value, read_value(value, each)[rows]) for each in (before, after))
            for row, start, end in zip(rows.tolist(), *ends, strict=True):
                moves[row].append(Move(value.name, start, end))
        changes: list[list[Change]] = [[] for _ in scores]
        for feature in self.card.features:
            was, now = (locate(feature.tree, each) for each in (before, after))
            outcomes = leaf_table(feature, "position")
            rows = np.flatnonzero(outcomes[was] != outcomes[now])
            for row, *leaves in np.column_stack([rows, was[rows], now[rows]]).tolist():
                changes[row].append(change(feature, *leaves))
        return [
            (plain_number(score), tuple(sorted(own, key=lambda each: -each.gain)), tuple(causes))
            for score, own, causes in zip(scores.tolist(), changes, moves, strict=True)
        ]


def _first(flags: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return `flags.argmax(axis=0)`, which numpy is slow at where that axis is short."""
    found = np.zeros(flags.shape[1], np.intp)
    for at in reversed(range(len(flags))):
        found += flags[at] * (at - found)
    return found


def _barring_rules(card: Card) -> list[Derived]:
    """Return, for each policy rule that doesn't approve, a value that is 1 where it is true."""
    if card.policy is None:
        return []
    rules = zip(card.policy.rulings, card.policy.conditions, strict=True)
    approving = Approvals(card).approving
    return [
        replace(
            Derived.of_condition(when, card.values), name=f"(policy rule {at + 1}, {rule.code})"
        )
        for at, (rule, when) in enumerate(rules)
        if at not in approving
    ]


def _plain(value: Tested, column: Column) -> list[Any]:
    if isinstance(column, Texts):
        return column.tolist()
    convert = bool if value.type == "boolean" else plain_number
    return [convert(each) if math.isfinite(each) else None for each in column.tolist()]


def _change(feature: FeatureRules, was: int, now: int) -> Change:
    start, end = feature.tree.leaves[was], feature.tree.leaves[now]
    gain = round((end.points or 0) - (start.points or 0), 10)
    return Change(feature.name, start.label, end.label, gain)
