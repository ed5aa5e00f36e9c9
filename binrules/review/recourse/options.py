"""The values worth trying for each lever in each row, and the rows as those would leave them.

Arrays have an axis for each lever in their scope, and then one for the rows.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.errors import BinrulesError, listing
from binrules.formulas import Formula
from binrules.formulas.forms import Name, Number
from binrules.review.recourse.crossings import Equation
from binrules.review.recourse.levers import Lever, Tested, beneath
from binrules.review.recourse.search import Scope, checked, spread
from binrules.rules import Derived, ValueType
from binrules.scoring import Column, Numbers, Texts, clean, formulas, read_value
from binrules.scoring.values import Computed

_FAR = 1e12
_MOST_DECIMALS = 12
_MOST_TIDY_DECIMALS = 6


@dataclass(frozen=True)
class Given:
    """Raw columns, by name."""

    columns: Mapping[str, Column]
    rows: int

    def read(self, name: str, value_type: ValueType) -> Column:
        return self.columns[name]

    def only(self, values: Sequence[Tested]) -> "Given":
        """Keep the columns that these values are read or worked out from."""
        names = (each.name for each in beneath(values) if each.name in self.columns)
        return Given({name: self.columns[name] for name in names}, self.rows)

    def take(self, rows: NDArray[np.intp]) -> "Given":
        return Given({name: each[rows] for name, each in self.columns.items()}, len(rows))


@dataclass(frozen=True)
class Options:
    """A lever's `values`, which for text are codes into `levels`. Its own axis is its scope's last.

    The first option is to stay, and the others follow from the nearest on. NaN is no option.
    """

    lever: Lever
    scope: Scope
    values: Numbers
    levels: Sequence[str] | None = None

    def column(self, values: Numbers) -> Column:
        if self.levels is None:
            return values
        return Texts(np.nan_to_num(values, nan=-1).astype(np.intp), self.levels)


def changed(given: Given, new: Sequence[tuple[Options, Numbers, NDArray[np.bool_]]]) -> Computed:
    """Return the rows with each lever's new values, wherever it moves."""
    columns = dict(given.columns)
    derived = {}
    for options, values, moves in new:
        if isinstance(value := options.lever.value, Derived):
            derived[value] = values, moves
        else:
            columns[value.name] = options.column(values)
    computed = Computed(Given(columns, given.rows))
    for value in sorted(derived, key=_depth):  # One that stays follows what it reads.
        values, moves = derived[value]
        computed.derived[value] = np.where(moves, values, np.asarray(computed.work_out(value)))
    return computed


def _depth(value: Tested) -> int:
    return 1 + max(map(_depth, value.reads), default=0) if isinstance(value, Derived) else 0


class Plan:
    """The order in which the levers' options are found, as one's may depend on another's.

    Where a formula reads several levers, an earlier one tries each number at which the later ones
    could just bring the formula to a limit, and each later one is then solved for exactly.
    """

    def __init__(
        self, levers: Sequence[Lever], equations: Sequence[Equation], values: Sequence[Tested]
    ) -> None:
        self.equations, self.values = equations, {each.name: each for each in values}
        joint = [each for each in equations if len(each.levers) > 1 and not each.is_pole]
        curves = {e.name: {q.curve for q in joint if e.name in q.levers} for e in levers}
        self.levers = sorted(levers, key=lambda e: (e.categories is None, -len(curves[e.name])))
        for at, lever in enumerate(self.levers):
            earlier = {e.name for e in self.levers[:at] if e.categories is None}
            ties = [each for each in joint if lever.name in each.levers]
            if len(curves[lever.name]) > 1 and any(earlier & each.levers for each in ties):
                names = sorted({name for each in ties for name in each.levers})
                raise BinrulesError(
                    f"{listing(names)} are tied together by several formulas, which can't be "
                    "solved at once. Name the derived values, or leave one of these out."
                )

    def options(self, given: Given) -> list[Options]:
        """Return each lever's options, in the order of `levers`."""
        found: list[Options] = []
        rows = Computed(given)
        for lever in self.levers:
            now = read_value(lever.value, rows)
            if lever.categories is not None:
                found.append(_among_categories(lever, len(found), now))
            else:
                assert not isinstance(now, Texts)
                found.append(self._on_the_line(lever, now, found, rows))
        return found

    def _on_the_line(
        self, lever: Lever, now: Numbers, earlier: Sequence[Options], rows: Computed
    ) -> Options:
        own = [each for each in self.equations if lever.name in each.levers]
        tied = [e for e in earlier if any(e.lever.name in each.levers for each in own)]
        scope = tuple(sorted({at for each in tied for at in each.scope}))
        known = {each.lever.name: spread(each.values, each.scope, scope) for each in tied}
        shape = np.broadcast_shapes(now.shape, *(each.shape for each in known.values()))
        marks = [np.zeros((1, *shape))]
        for equation in own:
            later = [e for e in self.levers[len(earlier) + 1 :] if e.name in equation.levers]
            ends = {}
            for at, other in enumerate(later):
                values = self._ends(other, rows)
                ends[other.name] = values.reshape(len(values), *[1] * (at + len(scope)), -1)
            full = checked(np.broadcast_shapes(shape, *(each.shape for each in ends.values())))
            numbers = _Numbers(known | ends, self.values, rows)
            for root in equation.roots(lever.name, numbers.of):
                marks.append(np.broadcast_to(root, full).reshape(-1, *shape))
        checked((3 * sum(map(len, marks)), *shape))
        line = _Line(lever, now, self._own_marks(lever))
        values = np.moveaxis(line.options(np.concatenate(marks)), 0, -2)
        return Options(lever, (*scope, len(earlier)), values)

    def _own_marks(self, lever: Lever) -> list[float]:
        """Return the constants that the lever itself is compared with."""
        tests = (e for e in self.equations if e.left == Name(lever.name) and not e.is_pole)
        marks = {each.right.value for each in tests if isinstance(each.right, Number)}
        return sorted(marks - set(lever.codes))

    def _ends(self, lever: Lever, rows: Computed) -> Numbers:
        """Return, by row, each number at which one of the lever's own ranges can end."""
        fixed = lever.categories or (*self._own_marks(lever), 0, 1 / _FAR, -_FAR, _FAR)
        now = np.asarray(read_value(lever.value, rows))
        return np.vstack([now, np.outer(fixed, np.ones(len(now)))])


@dataclass(frozen=True)
class _Numbers:
    """Works out formulas, with the `tried` values of some levers."""

    tried: Mapping[str, Numbers]
    values: Mapping[str, Tested]
    rows: Computed

    def of(self, form: Formula) -> Any:
        return formulas.evaluate(form, self._read, self.rows.rows)

    def _read(self, name: str) -> Column:
        if name in self.tried:
            return self.tried[name]
        return clean(read_value(self.values[name], self.rows), self.values[name].cleaning)


def _among_categories(lever: Lever, place: int, now: Column) -> Options:
    assert lever.categories is not None
    categories, levels = lever.categories, None
    if isinstance(now, Texts):
        levels = list(dict.fromkeys([*now.levels, *categories]))
        places = {level: at for at, level in enumerate(levels)}
        now, categories = now.codes.astype(np.float64), tuple(map(places.get, categories))
    values = np.vstack([now, np.outer(categories, np.ones(len(now)))])
    return Options(lever, (place,), values, levels)


@dataclass(frozen=True)
class _Line:
    """A lever's number in each row, and the constants that the card compares it with."""

    lever: Lever
    now: Numbers
    limits: Sequence[float]

    @cached_property
    def _decimals(self) -> NDArray[np.intp]:
        """How many decimals a number that is given to each row should have at most."""
        places = range(_MOST_TIDY_DECIMALS + 1)
        needed = (d for d in places if all(round(each, d) == each for each in self.limits))
        # Cuts at halves are those of a column of whole numbers.
        own = next(needed, places[-1]) if any(each * 2 % 1 for each in self.limits) else 0
        return np.where(self.now % 1 > 0, max(own, 2), own)

    def options(self, marks: Numbers) -> Numbers:
        """Return the value that stays, and then a number at and just beyond each of the marks."""
        lever = self.lever
        # A missing value or a special code is neither low nor high.
        now = np.where(np.isin(self.now, lever.codes), np.nan, self.now)
        with np.errstate(all="ignore"):
            short = marks.round(_MOST_TIDY_DECIMALS)
            marks = np.where(np.isclose(short, marks, rtol=1e-13, atol=0), short, marks)
            marks = np.sort(np.where(np.isfinite(marks), marks, np.inf), axis=0)
            tried = [np.where(np.diff(marks, axis=0, append=np.inf) > 0, marks, np.nan)]
            if lever.direction != "down":
                tried.append(self._beyond(marks, ~(marks < now)))
            if lever.direction != "up":
                mirrored = np.sort(np.where(np.isfinite(marks), -marks, np.inf), axis=0)
                tried.append(-self._beyond(mirrored, ~(mirrored < -now)))
            values = np.concatenate(tried) + 0.0
            ways = {"up": values > now, "down": values < now, "any": values != now}
            is_open = ways[lever.direction] & np.isfinite(values) & ~np.isin(values, lever.codes)
            if min(self.limits, default=1) > 0:  # No range of its own starts below 0.
                is_open &= (values >= 0) | (now < 0)
            scale = 10.0**self._decimals
            is_long = np.rint(values * scale) / scale != values
            distances = np.abs(values - np.nan_to_num(now))
        order = np.lexsort((distances, is_long, ~is_open), axis=0)[: is_open.sum(axis=0).max()]
        values = np.take_along_axis(np.where(is_open, values, np.nan), order, axis=0)
        return np.concatenate([np.broadcast_to(self.now, (1, *marks.shape[1:])), values])

    def _beyond(self, marks: Numbers, is_wanted: NDArray[np.bool_]) -> Numbers:
        """Return a short number just above each of the ascending marks, and below the next."""
        following = np.concatenate([marks[1:], np.full_like(marks[:1], math.inf)])
        found = np.full(marks.shape, np.nan)
        left = np.flatnonzero(is_wanted & (marks < following))
        scales = np.broadcast_to(10.0**self._decimals, marks.shape).take(left)
        for _ in range(_MOST_DECIMALS):
            low, high = marks.take(left), following.take(left)
            steps = np.floor(low * scales) + 1
            values = (steps + (steps / scales <= low)) / scales
            fits = (low < values) & (values < high)
            found.put(left[fits], values[fits])
            left, scales = left[~fits], scales[~fits] * 10
        return found
