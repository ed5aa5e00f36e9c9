"""Each row's shortest route to a score, through any segment that it can reach."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.errors import BinrulesError, listing
from binrules.review.approvals import Approvals
from binrules.review.recourse.crossings import equations
from binrules.review.recourse.levers import Lever, Tested, beneath, require_own_column, trees_in
from binrules.review.recourse.options import Given, Options, Plan, changed
from binrules.review.recourse.search import (
    Choice,
    Gains,
    Scope,
    TooManyCellsError,
    best_by_changes,
    checked,
    picked,
    spread,
)
from binrules.rules import Card, Derived, FeatureRules, Outcome
from binrules.scoring import Column, Columns, Texts, leaf_table, locate, read_value
from binrules.scoring.values import Computed
from binrules.spec.fields import plain_number
from binrules.stats import Floats

_ROWS_AT_A_TIME = 16_384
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


def shortest_routes(
    card: Card, levers: Sequence[Lever], given: Given, lowest: float
) -> list[Found | None]:
    """Find each row's fewest moves to a score of `lowest` or more. In a tie, its segment stays."""
    searches = [_Search(card, at, levers, lowest) for at in range(len(card.segments) or 1)]
    own = np.asarray(read_value(card.segment, given)) if card.segment else np.zeros(given.rows)
    routes: list[Found | None] = [None] * given.rows
    for search in searches:
        stays = own == search.segment
        rows = np.arange(given.rows) if search.moves_segment else np.flatnonzero(stays)
        for row, found in search.routes(given, rows):
            if (known := routes[row]) is None or len(found[2]) - stays[row] < len(known[2]):
                routes[row] = found
    return routes


class _Search:
    """The search for routes that end in one segment, or in a card that has none."""

    def __init__(self, card: Card, segment: int, levers: Sequence[Lever], lowest: float) -> None:
        self.card, self.segment, self.lowest = card, segment, lowest
        # Each feature of a segmented card tests for a missing segment, and then for each in turn.
        self.nodes = [
            e.tree.results[segment + 1] if card.segment else e.tree for e in card.features
        ]
        trees, deciding = list(trees_in(self.nodes)), [card.segment] if card.segment else []
        tested = [*(each.value for each in trees), *deciding]
        levers = [each for each in levers if each.value in beneath(tested)]
        for lever in levers:
            require_own_column(lever, tested)
        self.rules = _barring_rules(card)
        tested += self.rules
        found = equations(trees, tested, {each.name for each in levers})
        self.plan = Plan(levers, found, beneath(tested))
        self.moves_segment = any(each.value in beneath(deciding) for each in levers)
        self._change = cache(_change)

    def routes(self, given: Given, rows: NDArray[np.intp]) -> Iterator[tuple[int, Found]]:
        """Yield those of the rows that have a route, searching as many at a time as fit."""
        step = _ROWS_AT_A_TIME
        while len(rows) and self.plan.levers:
            try:
                reaching, found = self._search(given.take(rows[:step]))
            except TooManyCellsError:
                if step == 1:
                    names = listing([each.name for each in self.plan.levers])
                    raise BinrulesError(
                        f"Pairs or formulas tie {names} into too many combinations. Name fewer."
                    ) from None
                step //= 4
                continue
            yield from zip(rows[reaching].tolist(), found, strict=True)
            rows = rows[step:]

    def _search(self, given: Given) -> tuple[NDArray[np.intp], list[Found]]:
        options = self.plan.options(given)
        terms = [Gains(scope, points[None]) for scope, points in self._terms(given, options)]
        sizes = [each.values.shape[-2] for each in options]

        def score(choice: Choice) -> Floats:
            """Add from left to right, as every target does."""
            return reduce(add, (picked(each.best[0], each.scope, choice) for each in terms))

        whole = best_by_changes(terms, sizes)
        may_reach = whole.best >= self.lowest - _ROUNDING_ERROR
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

    def _terms(self, given: Given, options: Sequence[Options]) -> Iterator[tuple[Scope, Floats]]:
        """Yield each feature's points under the options, and -inf wherever those aren't allowed."""
        yield (), np.full(given.rows, float(self.card.base_points or 0))
        for node in self.nodes:
            if isinstance(node, Outcome):
                yield (), np.full(given.rows, float(node.points or 0))
                continue
            scope, shape, columns = _tried(given, options, [each.value for each in node.walk()])
            leaves = locate(node, columns).reshape(shape)
            points, ids = np.array([(each.points, each.id) for each in node.leaves], float).T
            # A feature that changes must end in a regular bin.
            is_allowed = (ids >= 0)[leaves] | (leaves == leaves[(0,) * len(scope)])
            yield scope, np.where(is_allowed, points[leaves], -np.inf)
        for each in options:
            is_allowed = ~np.isnan(each.values)
            is_allowed[..., 0, :] = True
            yield each.scope, np.where(is_allowed, 0, -np.inf)
        required = dict.fromkeys(self.rules, 0)
        required |= {self.card.segment: self.segment} if self.card.segment else {}
        for value, number in required.items():
            scope, shape, columns = _tried(given, options, [value])
            found = np.asarray(read_value(value, columns)).reshape(shape)
            yield scope, np.where(found == number, 0, -np.inf)

    def _described(
        self, given: Given, new: Sequence[tuple[Options, Floats, NDArray[np.bool_]]], scores: Floats
    ) -> list[Found]:
        before, after = Computed(given), changed(given, new)
        moves: list[list[Move]] = [[] for _ in scores]
        for options, _, is_moved in new:
            rows, value = np.flatnonzero(is_moved), options.lever.value
            ends = (_plain(value, read_value(value, each)[rows]) for each in (before, after))
            for row, start, end in zip(rows.tolist(), *ends, strict=True):
                moves[row].append(Move(value.name, start, end))
        changes: list[list[Change]] = [[] for _ in scores]
        for feature in self.card.features:
            was, now = (locate(feature.tree, each) for each in (before, after))
            rows = np.flatnonzero(np.not_equal(*leaf_table(feature, "position")[[was, now],]))
            for row, *leaves in zip(
                *(e.tolist() for e in (rows, was[rows], now[rows])), strict=True
            ):
                changes[row].append(self._change(feature, *leaves))
        return [
            (plain_number(score), tuple(sorted(own, key=lambda each: -each.gain)), tuple(causes))
            for score, own, causes in zip(scores.tolist(), changes, moves, strict=True)
        ]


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


def _tried(
    given: Given, options: Sequence[Options], tested: Sequence[Tested]
) -> tuple[Scope, tuple[int, ...], Columns]:
    """Return the rows once for each combination of the options that these values depend on."""
    read = beneath(tested)
    own = [each for each in options if each.lever.value in read]
    scope = tuple(sorted({at for each in own for at in each.scope}))
    shape = checked((*(options[at].values.shape[-2] for at in scope), given.rows))

    def flat(values: NDArray[Any], axes: Scope) -> NDArray[Any]:
        return np.broadcast_to(spread(values, axes, scope), shape).ravel()

    new = []
    for each in own:
        moves = np.arange(each.values.shape[-2])[:, None] > 0
        new.append((each, flat(each.values, each.scope), flat(moves, each.scope[-1:])))
    columns = {e.name: given.columns[e.name] for e in read if e.name in given.columns}
    repeated = Given(columns, given.rows).take(flat(np.arange(given.rows), ()))
    return scope, shape, changed(repeated, new)


def _plain(value: Tested, column: Column) -> list[Any]:
    if isinstance(column, Texts):
        return column.tolist()
    convert = bool if value.type == "boolean" else plain_number
    return [convert(each) if math.isfinite(each) else None for each in column.tolist()]


def _change(feature: FeatureRules, was: int, now: int) -> Change:
    start, end = feature.tree.leaves[was], feature.tree.leaves[now]
    gain = round((end.points or 0) - (start.points or 0), 10)
    return Change(feature.name, start.label, end.label, gain)
