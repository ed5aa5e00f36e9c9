"""The forms that a formula is made of. Each is frozen, and equal to any that is built alike."""

import datetime
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

NameType = Literal["number", "boolean", "text", "date"]
"""What a column or a derived name holds. A boolean is 1 or 0, and may stand as a condition."""

SPANS = ("days_between", "months_between", "years_between")
CHOICES = ("least", "greatest", "coalesce", "nullif")  # Each gives one of its arguments.
FUNCTIONS = ("abs", "floor", *CHOICES, *SPANS)
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Name:
    """A column, or a derived name. Lowering fills in the type."""

    name: str
    type: NameType | None = None


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Text:
    value: str


@dataclass(frozen=True)
class Date:
    value: datetime.date


@dataclass(frozen=True)
class Boolean:
    value: bool


@dataclass(frozen=True)
class Null:
    """The missing value, as a result of a `Case`."""


@dataclass(frozen=True)
class Negative:
    operand: "Formula"


@dataclass(frozen=True)
class Arithmetic:
    operator: str  # + - * /
    left: "Formula"
    right: "Formula"


@dataclass(frozen=True)
class Call:
    function: str  # One of FUNCTIONS.
    arguments: "tuple[Formula, ...]"


@dataclass(frozen=True)
class Case:
    """The result of the first branch whose condition is true."""

    branches: "tuple[tuple[Formula, Formula], ...]"
    otherwise: "Formula" = Null()

    @property
    def results(self) -> "tuple[Formula, ...]":
        return (*(result for _, result in self.branches), self.otherwise)


@dataclass(frozen=True)
class Finite:
    """The operand, but missing where it isn't finite and 0 where it is -0. Lowering adds it."""

    operand: "Formula"


@dataclass(frozen=True)
class Comparison:
    operator: str  # = <> < <= > >=
    left: "Formula"
    right: "Formula"


@dataclass(frozen=True)
class In:
    operand: "Formula"
    values: "tuple[Constant, ...]"
    negated: bool = False


@dataclass(frozen=True)
class Between:
    operand: "Formula"
    low: "Formula"
    high: "Formula"
    negated: bool = False


@dataclass(frozen=True)
class IsNull:
    operand: "Formula"
    negated: bool = False


@dataclass(frozen=True)
class Not:
    operand: "Formula"


@dataclass(frozen=True)
class Logic:
    operator: str  # and, or
    left: "Formula"
    right: "Formula"


Constant = Number | Text | Date | Boolean
Condition = Comparison | In | Between | IsNull | Not | Logic
Formula = Name | Constant | Null | Negative | Arithmetic | Call | Case | Finite | Condition


def operands(form: Formula) -> tuple[Formula, ...]:
    """The forms directly inside this one, in the order written."""
    match form:
        case Negative(operand) | Finite(operand) | IsNull(operand) | Not(operand):
            return (operand,)
        case Arithmetic(_, left, right) | Comparison(_, left, right) | Logic(_, left, right):
            return left, right
        case Call(_, arguments):
            return arguments
        case Case(branches, otherwise):
            return (*(part for branch in branches for part in branch), otherwise)
        case In(operand, values):
            return operand, *values
        case Between(operand, low, high):
            return operand, low, high
    return ()


def walk(form: Formula) -> Iterator[Formula]:
    """This form, then every form inside it."""
    yield form
    for each in operands(form):
        yield from walk(each)


def names_read(form: Formula) -> tuple[str, ...]:
    """The columns and derived names in a formula, each once, in the order written."""
    return tuple(dict.fromkeys(each.name for each in walk(form) if isinstance(each, Name)))


def map_operands(form: Formula, change: Callable[[Formula], Formula]) -> Formula:
    """The same form, with what `change` makes of each form directly inside it."""

    def changed(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(changed, part))
        return change(part) if isinstance(part, Formula) else part

    return type(form)(*map(changed, vars(form).values()))


def renamed(form: Formula, names: Mapping[str, str]) -> Formula:
    """The same formula, reading `names[name]` in place of each name that is listed there."""
    if isinstance(form, Name):
        return replace(form, name=names.get(form.name, form.name))
    return map_operands(form, lambda each: renamed(each, names))


def listed_values(form: Formula) -> Iterator[tuple[str, float | str]]:
    """Each name that a formula tests for equality with a number or a text, and that value."""
    for part in walk(form):
        if isinstance(part, In) or (isinstance(part, Comparison) and part.operator in ("=", "<>")):
            sides = operands(part)
            values = [each.value for each in sides if isinstance(each, Number | Text)]
            yield from ((each.name, v) for each in sides if isinstance(each, Name) for v in values)


def is_text(form: Formula) -> bool:
    """Whether a lowered form is text, which only a name or a constant can be."""
    return isinstance(form, Text) or (isinstance(form, Name) and form.type == "text")
