"""The rows below a goal, whose routes are spelled out only when they are read."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from binrules.data.counts.combinations import distinct_rows
from binrules.review.recourse.options import Given
from binrules.review.recourse.routes import Change, Move, Router
from binrules.review.recourse.search import ROWS_AT_A_TIME
from binrules.scoring import Texts

# Rows are spelled out a page at a time, and the first pages are short, since they are shown.
_FIRST_PAGES = (0, 64, 1_024)


@dataclass(frozen=True)
class Route:
    """A row below the goal, the `moves` that reach it, and the `changes` of bin that follow.

    The row is its id or, without ids, its position from 0. It has no moves if the goal is out of
    reach, or if the policy `rule` with this code decided it, which no score would undo.
    """

    row: Any
    score: float
    new_score: float | None = None
    changes: tuple[Change, ...] = ()
    moves: tuple[Move, ...] = ()
    rule: str | None = None

    @property
    def note(self) -> str | None:
        """Why the row has no moves, if it has none."""
        if self.moves:
            return None
        return f"decided by rule {self.rule}" if self.rule else "out of reach"


class Routes(Sequence[Route]):
    """A Route for each row. `fewest` has every row's number of moves, or 0 if it has no route."""

    def __init__(
        self, router: Router, given: Given, ids: Any, scores: NDArray[Any], rules: Texts
    ) -> None:
        self._router, self._given = router, given
        self._ids, self._scores, self._rules = ids, scores, rules
        self._is_free = rules.codes < 0
        self._starts = [*_FIRST_PAGES, *range(ROWS_AT_A_TIME, len(self), ROWS_AT_A_TIME)]
        self._pages: dict[int, list[Route]] = {}
        self.fewest = np.zeros(len(self), np.intp)
        self.fewest[self._is_free] = router.fewest(self._free_rows())

    def __len__(self) -> int:
        return len(self._scores)

    @overload
    def __getitem__(self, at: int) -> Route: ...
    @overload
    def __getitem__(self, at: slice) -> tuple[Route, ...]: ...
    def __getitem__(self, at: int | slice) -> Route | tuple[Route, ...]:
        if isinstance(at, slice):
            return tuple(map(self.__getitem__, range(len(self))[at]))
        row = range(len(self))[at]
        page = bisect_right(self._starts, row) - 1
        if page not in self._pages:
            self._pages[page] = self._spell(slice(*[*self._starts, None][page : page + 2]))
        return self._pages[page][row - self._starts[page]]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self[:] == tuple(other)

    def __hash__(self) -> int:
        return hash(self[:])

    def __repr__(self) -> str:
        return f"<Routes of {len(self):,} rows>"

    @cached_property
    def ways(self) -> Counter[str]:
        """The number of rows that have to change each set of values, or that have no route."""
        ways = Counter({"(decided by a policy rule)": int(np.count_nonzero(~self._is_free))})
        if self._is_free.any():
            moved = self._router.moved(self._free_rows())
            sets, places = distinct_rows(list(moved.view(np.int8)))
            for rows, *moves in zip(np.bincount(places).tolist(), *sets, strict=True):
                names = sorted(compress(self._router.names, moves))
                ways[", ".join(names) or "(out of reach)"] = rows
        return +ways

    def _free_rows(self) -> Given:
        if self._is_free.all():
            return self._given
        return self._given.take(np.flatnonzero(self._is_free))

    def _spell(self, page: slice) -> list[Route]:
        rows = np.arange(len(self))[page]
        has_route = self.fewest[page] > 0
        found = iter(self._router.routes(self._given.take(rows[has_route])))
        ids = np.asarray(self._ids[page], object)
        columns = (
            each.tolist() for each in (ids, self._scores[page], self._rules[rows], has_route)
        )
        return [
            Route(name, score, *(next(found) or ())) if reaches else Route(name, score, rule=rule)
            for name, score, rule, reaches in zip(*columns, strict=True)
        ]
