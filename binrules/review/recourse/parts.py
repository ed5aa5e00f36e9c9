"""The parts of a card that levers move apart from each other, and what each part can gain.

Rows that a part's tests can't tell apart gain the same from it, so only one of them is searched.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.counts.combinations import distinct_rows
from binrules.measures.stats import Floats
from binrules.review.recourse.crossings import equations
from binrules.review.recourse.levers import Lever, Tested, beneath, trees_in
from binrules.review.recourse.options import Given, Options, Plan, changed
from binrules.review.recourse.search import (
    Choice,
    Gains,
    Scope,
    best_by_changes,
    checked,
    in_blocks,
    spread,
)
from binrules.rules import Derived, Outcome, Tree
from binrules.scoring import Columns, Texts, locate, look_up, read_value
from binrules.scoring.matching import match
from binrules.scoring.values import Computed


class Part:
    """Some levers, the `nodes` that give points, and the numbers that some values must have."""

    def __init__(
        self,
        levers: Sequence[Lever],
        nodes: Sequence[Tree | Outcome],
        required: Mapping[Derived, int],
    ) -> None:
        self.nodes, self.required, self.trees = nodes, required, list(trees_in(nodes))
        self.tested = [*(each.value for each in self.trees), *required]
        found = equations(self.trees, self.tested, {each.name for each in levers})
        self.plan = Plan(levers, found, beneath(self.tested))
        self.names = [each.name for each in self.plan.levers]

    def split(self) -> list["Part"]:
        """Return the smallest parts that share no lever. What no lever moves is in none."""
        reads = [_read_by(each) for each in self.nodes]
        needs = {each: set(beneath([each])) for each in self.required}
        groups = [{each.value} for each in self.plan.levers]
        for read in (*reads, *needs.values()):
            if tied := [each for each in groups if each & read]:
                tied[0].update(*tied[1:])
                groups = [each for each in groups if each not in tied[1:]]
        return [
            Part(
                [each for each in self.plan.levers if each.value in group],
                [node for node, read in zip(self.nodes, reads, strict=True) if read & group],
                {value: self.required[value] for value, read in needs.items() if read & group},
            )
            for group in groups
        ]

    def terms(self, given: Given, options: Sequence[Options]) -> list[Gains]:
        """Return each node's points under the options, and -inf wherever those aren't allowed."""
        return [Gains(scope, points[None]) for scope, points in self._terms(given, options)]

    def _terms(self, given: Given, options: Sequence[Options]) -> Iterator[tuple[Scope, Floats]]:
        for node in self.nodes:
            if isinstance(node, Outcome):
                yield (), points_of(node, given)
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
        for value, number in self.required.items():
            scope, shape, columns = _tried(given, options, [value])
            found = np.asarray(read_value(value, columns)).reshape(shape)
            yield scope, np.where(found == number, 0, -np.inf)

    def best(self, given: Given) -> tuple[Floats, NDArray[np.bool_], NDArray[Any]]:
        """Return the most points, whether each lever moves to gain them, and each row's kind.

        The last two axes of the points and of the moves are the number of changes and the kind.
        """
        kinds = self._kinds(given)
        examples = np.zeros(int(kinds.max()) + 1, np.intp)
        examples[kinds] = np.arange(given.rows)

        def search(block: slice) -> tuple[Floats, NDArray[np.bool_]]:
            rows = given.only(self.tested).take(examples[block])
            options = self.plan.options(rows)
            found = best_by_changes(self.terms(rows, options), sizes_of(options))
            moves = np.zeros((len(options), *found.best.shape), np.bool_)
            for changes in range(1, len(found.best)):
                choice: Choice = {}
                found.trace(np.full(rows.rows, changes), choice)
                moves[:, changes] = [choice[at] > 0 for at in range(len(options))]
            return found.best, moves

        points, moves = zip(*in_blocks(search, len(examples), self.names), strict=True)
        return np.concatenate(points, axis=-1), np.concatenate(moves, axis=-1), kinds

    def _kinds(self, given: Given) -> NDArray[Any]:
        """Number the rows by their bins here, and by the operands of any formula that can move."""
        columns, levers = Computed(given), {each.value for each in self.plan.levers}
        keys: list[Any] = [match(each, read_value(each.value, columns)) for each in self.trees]
        for lever in (each for each in self.plan.levers if each.codes and not each.categories):
            keys.append(np.isin(np.asarray(read_value(lever.value, columns)), lever.codes))
        keys = [each.astype(np.intp) for each in keys]
        moved = [each for each in self.tested if levers.intersection(beneath([each])[1:])]
        for column in given.only(moved).columns.values():
            keys.append(column.codes if isinstance(column, Texts) else column)
        return distinct_rows(keys)[1]


def sizes_of(options: Sequence[Options]) -> list[int]:
    return [each.values.shape[-2] for each in options]


def points_of(node: Tree | Outcome, columns: Columns) -> Floats:
    """Return the points that a node gives each row as it is."""
    if isinstance(node, Outcome):
        return np.full(columns.rows, float(node.points or 0))
    return look_up(np.array([each.points for each in node.leaves], float), locate(node, columns))


def _read_by(node: Tree | Outcome) -> set[Tested]:
    return set(beneath(each.value for each in trees_in([node])))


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
    repeated = given.only(tested).take(flat(np.arange(given.rows), ()))
    return scope, shape, changed(repeated, new)
