"""Which rule each row matches first."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import reduce
from itertools import chain, repeat
from operator import iadd
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from binrules.rules import AS_IT_IS, AtMost, Below, Cleaning, Derived, OneOf, Test, Tree
from binrules.scoring.columns import BLOCK_ROWS, Column, Columns, Numbers, Texts, blocks
from binrules.scoring.values import Computed, read_value

Positions = NDArray[np.unsignedinteger[Any]]

# Comparing whole blocks beats a binary search per row, unless rows are few or tests are many.
_FEWEST_ROWS_TO_COMPARE = 1_000
_MOST_TESTS_TO_COMPARE = 96
# Above this share of the rows, matching them all is quicker than picking those rows out.
_LEAST_SHARE_TO_MATCH_ALL = 0.15
# Up to this many results, adding a mask for each is quicker than looking each row up.
_MOST_RESULTS_TO_ADD = 6
_MOST_JUMPS_TO_ADD = 3
_ALL = slice(None)


class Matcher:
    """A list of tests, prepared to give each row the position of the first that it passes.

    A row that passes none gets `len(tests)`. It takes raw values, and tests them as `cleaning`
    leaves them. Any test for missing must be the first, as it is in a tree.
    """

    def __init__(self, tests: Sequence[Test], cleaning: Cleaning = AS_IT_IS) -> None:
        self.cleaning = cleaning
        self.otherwise = len(tests)
        self.dtype = np.min_scalar_type(self.otherwise)
        self.listed: dict[Any, int] = {
            value: position
            for position, test in enumerate(tests)
            if isinstance(test, OneOf)
            for value in test.values
        }
        self.listed |= dict.fromkeys(cleaning.codes, 0)
        self.by_text = self.listed | dict.fromkeys(cleaning.words, 0)
        self.limits = [_closed(test) for test in tests if isinstance(test, AtMost | Below)]
        first_cut = self.otherwise - len(self.limits)
        # A number's position is how many of these it reaches. NaN reaches none, and is rule 0.
        just_above = (math.nextafter(each, math.inf) for each in self.limits)
        self._floors = np.array([*repeat(-math.inf, first_cut), *just_above])[:, None]

        # The same function as steps over the whole number line, for a binary search.
        codes = [each for each in self.listed if not isinstance(each, str)]
        just_below = (math.nextafter(each, -math.inf) for each in codes)
        self._plain_edges = sorted({*self.limits, *codes, *just_below, math.inf})
        ranges = (first_cut + bisect_left(self.limits, each) for each in self._plain_edges)
        # NaN sorts last, and missing is rule 0.
        self._plain_steps = [*map(self.listed.get, self._plain_edges, ranges), 0]
        self.edges = np.array(self._plain_edges, np.float64)
        self.steps = np.array(self._plain_steps, self.dtype)

    def of_number(self, number: float) -> int:
        """Match one number, for which a call to numpy would cost more than the work."""
        at = bisect_left(self._plain_edges, number) if number == number else -1
        return int(self._plain_steps[at])

    def of_text(self, text: str) -> int:
        (trimmed,) = self.cleaning.trimmed([text])
        return self.by_text.get(trimmed, self.otherwise)

    def __call__(self, column: Column) -> Positions:
        if isinstance(column, Texts):
            # Identifiers have as many levels as rows, so no Python code runs for each.
            levels = self.cleaning.trimmed(column.levels)
            by_level = chain(map(self.by_text.get, levels, repeat(self.otherwise)), [0])
            return look_up(np.fromiter(by_level, self.dtype), column.codes)
        tests = self.otherwise + 3 * len(self.listed)
        if len(column) < _FEWEST_ROWS_TO_COMPARE or tests > _MOST_TESTS_TO_COMPARE:
            return self.steps.take(self.edges.searchsorted(column))
        positions = np.empty(len(column), np.uint8)
        for block in blocks(len(column)):
            self._compare(np.ascontiguousarray(column[block]), positions[block])
        return positions

    def _compare(self, values: Numbers, positions: NDArray[np.uint8]) -> None:
        # One call for all limits, since each call hands the GIL to another thread.
        reached = (values >= self._floors).view(np.uint8)
        np.add.reduce(reached, axis=0, dtype=np.uint8, out=positions)
        for code, position in self.listed.items():
            is_code = (values == code).view(np.uint8)
            positions -= is_code * (positions - np.uint8(position))  # A masked write would branch.


_matchers: WeakKeyDictionary[Tree, Matcher] = WeakKeyDictionary()


def match(tree: Tree, column: Column) -> Positions:
    """Return each row's position in `tree.results`, given the value that the tree tests."""
    return matcher_of(tree)(column)


def matcher_of(tree: Tree) -> Matcher:
    matcher = _matchers.get(tree)
    if matcher is None:
        matcher = _matchers[tree] = Matcher(tree.tests, tree.value.cleaning)
    return matcher


def locate(tree: Tree, columns: Columns) -> Positions:
    """Return each row's position in `tree.leaves`."""
    if not tree.is_nested:
        return match(tree, read_value(tree.value, columns))
    values = dict.fromkeys(each.value for each in tree.walk())
    read = {value: read_value(value, columns) for value in values}
    # Every feature of a segmented card starts with the same tests.
    known: dict[Any, _Branches] = {}
    if isinstance(columns, Computed) and isinstance(tree.value, Derived):
        known = columns.branches
    key = tree.value, tuple(tree.tests)
    if key not in known:
        known[key] = _Branches(match(tree, read[tree.value]))
    return _descend(tree, known[key], read, _ALL)


class _Branches:
    """The result of a tree that each row reaches, and the rows that reach each."""

    def __init__(self, matched: Positions) -> None:
        self.matched = matched
        self._inside: dict[int, tuple[NDArray[np.bool_], float]] = {}

    def inside(self, position: int) -> tuple[NDArray[np.bool_], float]:
        """Return whether each row reaches this result, and the share that do."""
        if position not in self._inside:
            is_inside = self.matched == position
            self._inside[position] = is_inside, np.count_nonzero(is_inside) / max(len(is_inside), 1)
        return self._inside[position]

    def starts(self, table: Positions) -> Positions:
        """Return, as a new array, the table's entry for each row's result."""
        if len(table) > _MOST_RESULTS_TO_ADD:
            return look_up(table, self.matched)
        reached = (at for at in range(len(table)) if table[at] and self.inside(at)[1])
        parts = [table[at] * self.inside(at)[0].view(np.uint8) for at in reached]
        return reduce(iadd, parts) if parts else np.zeros(len(self.matched), table.dtype)


def _locate(tree: Tree, read: dict[Any, Column], rows: Any) -> Positions:
    """Return the position in `tree.leaves` of these rows of the values that have been read."""
    matched = match(tree, read[tree.value][rows])
    return _descend(tree, _Branches(matched), read, rows) if tree.is_nested else matched


def _descend(tree: Tree, branches: _Branches, read: dict[Any, Column], rows: Any) -> Positions:
    sizes = [len(result.leaves) if isinstance(result, Tree) else 1 for result in tree.results]
    starts = np.cumsum([0, *sizes[:-1]]).astype(np.min_scalar_type(len(tree.leaves)))
    leaves = branches.starts(starts)
    for at, result in enumerate(tree.results):
        if not isinstance(result, Tree):
            continue
        is_inside, share = branches.inside(at)
        if share > _LEAST_SHARE_TO_MATCH_ALL:
            leaves += _locate(result, read, rows) * is_inside.view(np.uint8)
        elif share:
            inside = np.flatnonzero(is_inside)
            leaves[inside] += _locate(result, read, inside if rows is _ALL else rows[inside])
    return leaves


def look_up(
    table: NDArray[Any], positions: NDArray[Any], out: NDArray[Any] | None = None
) -> NDArray[Any]:
    """Return `table[positions]`, by blocks, since numpy widens the positions to 8 bytes each."""
    if len(positions) <= BLOCK_ROWS:
        return table.take(positions, out=out, mode="wrap")
    out = np.empty(len(positions), table.dtype) if out is None else out
    for block in blocks(len(positions)):
        table.take(positions[block], out=out[block], mode="wrap")
    return out


def renumbered(positions: Positions, table: Positions) -> Positions:
    """Return `table[positions]`, for a table that mostly counts up by one. Don't write to it."""
    shifts = table - np.arange(len(table)).astype(table.dtype)  # These wrap, and wrap back.
    jumps = np.diff(shifts)
    if positions.dtype != table.dtype or np.count_nonzero(jumps) > _MOST_JUMPS_TO_ADD:
        return look_up(table, positions)
    found: Positions = positions + shifts[0] if shifts.any() else positions
    for at in np.flatnonzero(jumps).tolist():
        found += (positions > at).view(np.uint8) * jumps[at]
    return found


def _closed(test: AtMost | Below) -> float:
    """Return a cut's limit as `<=` needs it: `x < c` is exactly `x <= the double before c`."""
    return test.limit if isinstance(test, AtMost) else math.nextafter(test.limit, -math.inf)
