"""The numbers at which a changing value makes some test of the card give another answer.

Each test becomes equations in plain arithmetic, one for each way that its formulas can branch.
Between their roots, no row changes its bins or its segment.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product, zip_longest
from typing import Any

import numpy as np

from binrules.errors import BinrulesError, listing
from binrules.formulas import Formula, names_read
from binrules.formulas.forms import (
    Arithmetic,
    Call,
    Case,
    Comparison,
    Finite,
    In,
    Name,
    Negative,
    Null,
    Number,
    is_text,
    walk,
)
from binrules.review.recourse.levers import Tested, beneath
from binrules.rules import Derived, Tree

Polynomial = list[Any]
"""Coefficients, the constant first. Each is a number or an array."""

_ZERO = Number(0.0)
_MOST_BRANCHES = 256


@dataclass(frozen=True)
class Equation:
    """Two sides that are equal where a test of the value `within` changes, and their `levers`."""

    left: Formula
    right: Formula
    levers: frozenset[str]
    within: str
    is_pole: bool = False

    @property
    def curve(self) -> tuple[Formula, Formula | None]:
        """What is compared, apart from the constant that it is compared with."""
        return self.left, None if isinstance(self.right, Number) else self.right

    def roots(self, lever: str, number: Callable[[Formula], Any]) -> list[Any]:
        """Solve for a lever. `number` works out any formula that doesn't read it."""
        with np.errstate(all="ignore"):
            match _fraction(Arithmetic("-", self.left, self.right), lever, number)[0]:
                case [constant, slope]:
                    return [np.divide(-constant, slope)]
                case [constant, slope, square]:
                    # This form loses no digits where the two roots differ greatly in size.
                    spread = np.sqrt(slope * slope - 4 * square * constant)
                    half = -(slope + np.copysign(spread, slope)) / 2
                    return [half / square, constant / half]
        raise _unsolved(self.within, [lever])


def equations(trees: Sequence[Tree], tested: Sequence[Tested], levers: set[str]) -> list[Equation]:
    """Return the equations of these trees, and of the formulas beneath the `tested` values."""
    values = {each.name: each for each in beneath(tested)}
    tests: list[tuple[str, Formula, Formula, bool]] = [
        (tree.value.name, Name(tree.value.name), Number(mark), False)
        for tree in trees
        if tree.value.type != "text"
        for mark in (*tree.cuts, *tree.listed_values)
    ]
    for value in (each for each in values.values() if isinstance(each, Derived)):
        tests += [(value.name, *each) for each in _tests_in(value.formula)]
    found: dict[Equation, None] = {}
    for within, left, right, is_pole in tests:
        branching = _Branching(values, levers, within)
        for sides in branching.sides(left, right):
            if read := levers.intersection(names_read(Arithmetic("-", *sides))):
                found[Equation(*sides, frozenset(read), within, is_pole)] = None
    return list(found)


def _tests_in(form: Formula) -> Iterator[tuple[Formula, Formula, bool]]:
    for part in walk(form):
        match part:
            case Comparison(_, left, right) | Call("nullif", (left, right)) if not is_text(left):
                yield (right, left, False) if isinstance(left, Number) else (left, right, False)
            case In(operand, listed) if not is_text(operand):
                yield from ((operand, each, False) for each in listed)
            case Arithmetic("/", _, divisor):
                yield divisor, _ZERO, True


@dataclass(frozen=True)
class _Branching:
    """Rewrites a formula as each of the plain sums and products that it may stand for."""

    values: Mapping[str, Tested]
    levers: set[str]
    within: str

    def sides(self, left: Formula, right: Formula) -> Iterator[tuple[Formula, Formula]]:
        for one, other in product(self._branches(left), self._branches(right)):
            if isinstance(one, Call) and self._levers_in(one):  # A floor steps at whole numbers.
                yield from ((one.arguments[0], each) for each in _whole_numbers_around(other))
            else:
                yield one, other

    def _levers_in(self, form: Formula) -> set[str]:
        read = beneath(self.values[name] for name in names_read(form))
        return self.levers.intersection(each.name for each in read)

    def _branches(self, form: Formula) -> list[Formula]:
        found = list(dict.fromkeys(self._unfolded(form))) if self._levers_in(form) else [form]
        if len(found) > _MOST_BRANCHES:
            raise _unsolved(self.within, self._levers_in(form))
        return [each for each in found if each != Null()]

    def _unfolded(self, form: Formula) -> Iterable[Formula]:
        match form:
            case Name(name):
                value = self.values[name]
                derived = self._branches(value.formula) if isinstance(value, Derived) else []
                return [*([Name(name)] if name in self.levers else []), *derived]
            case Finite(operand):
                return self._branches(operand)
            case Negative(operand):
                return (Arithmetic("-", _ZERO, each) for each in self._branches(operand))
            case Arithmetic(operator, left, right):
                pairs = product(self._branches(left), self._branches(right))
                return (Arithmetic(operator, *each) for each in pairs)
            case Call("abs", (operand,)):
                return [*self._branches(operand), *self._branches(Negative(operand))]
            case Call("floor", (operand,)):
                return (Call("floor", (each,)) for each in self._branches(operand))
            case Call("least" | "greatest" | "coalesce" | "nullif", arguments):
                return (branch for each in arguments for branch in self._branches(each))
            case Case():
                return (branch for each in form.results for branch in self._branches(each))
        raise _unsolved(self.within, self._levers_in(form))


def _whole_numbers_around(form: Formula) -> tuple[Formula, Formula]:
    if isinstance(form, Number):
        return Number(form.value // 1), Number(form.value // 1 + 1)
    below = Call("floor", (form,))
    return below, Arithmetic("+", below, Number(1.0))


def _fraction(
    form: Formula, lever: str, number: Callable[[Formula], Any]
) -> tuple[Polynomial, Polynomial]:
    """Return a formula as one polynomial in the lever over another. It has none if it can't be."""
    if lever not in names_read(form):
        return [number(form)], [1.0]
    if isinstance(form, Name):
        return [0.0, 1.0], [1.0]
    if not isinstance(form, Arithmetic):
        return [], []
    (top, bottom), (other_top, other_bottom) = (
        _fraction(each, lever, number) for each in (form.left, form.right)
    )
    if not (top and other_top):
        return [], []
    if form.operator == "*":
        return _times(top, other_top), _times(bottom, other_bottom)
    if form.operator == "/":
        return _times(top, other_bottom), _times(bottom, other_top)
    terms = zip_longest(_times(top, other_bottom), _times(other_top, bottom), fillvalue=0.0)
    sign = 1 if form.operator == "+" else -1
    return [one + sign * other for one, other in terms], _times(bottom, other_bottom)


def _times(first: Polynomial, second: Polynomial) -> Polynomial:
    found: Polynomial = [0.0] * (len(first) + len(second) - 1)
    for (i, one), (j, other) in product(enumerate(first), enumerate(second)):
        found[i + j] = found[i + j] + one * other
    return found


def _unsolved(within: str, levers: Iterable[str]) -> BinrulesError:
    return BinrulesError(
        f"The formula of {within!r} can't be solved for {listing(sorted(levers))}, so no route "
        "would be sure to be the shortest. Name the derived value, or leave that column out."
    )
