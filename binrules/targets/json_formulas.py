"""Lowered formulas as JSON data, and a reference reader of that data.

A number is itself, and missing is null. Anything else is a list that starts with an operation:
`["/", ["name", "debt"], ["name", "income"]]`. A case lists each condition before its result, and
ends with the result for other rows.
"""

import datetime
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from binrules.formulas import Formula, forms
from binrules.formulas.dates import span

Value = float | str | datetime.date | None

_HEADS = {forms.Negative: "negative", forms.Finite: "finite", forms.Case: "case"}
# Each of these gives null, which as a condition is not true, if any operand is null.
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: left / right if right else None,
    "negative": operator.neg,
    "abs": abs,
    "floor": lambda number: number // 1.0,
    "finite": lambda number: number + 0.0 if math.isfinite(number) else None,
    "least": min,
    "greatest": max,
    "=": operator.eq,
    "<>": operator.ne,
    **forms.ORDERINGS,
    "in": lambda value, *listed: value in listed,
    "not in": lambda value, *listed: value not in listed,
}


def as_data(form: Formula) -> Any:
    """The form as lists, texts and numbers."""
    match form:
        case forms.Number(value):
            return value
        case forms.Null():
            return None
        case forms.Name(name):
            return ["name", name]
        case forms.Text(text):
            return ["text", text]
        case forms.Date(date):
            return ["date", date.isoformat()]
        case forms.Arithmetic(head) | forms.Comparison(head) | forms.Logic(head) | forms.Call(head):
            pass
        case forms.In(negated=negated):
            head = "not in" if negated else "in"
        case forms.IsNull(negated=negated):
            head = "is not null" if negated else "is null"
        case _:
            head = _HEADS[type(form)]
    return [head, *map(as_data, forms.operands(form))]


def read_data(data: Any, row: Mapping[str, Value]) -> Any:
    """The result for one cleaned row, in which missing is None and booleans are 1.0 and 0.0.

    A condition is true only if its result is True.
    """
    if not isinstance(data, list):
        return None if data is None else float(data)
    head, *parts = data
    match head:
        case "name":
            return row[parts[0]]
        case "text":
            return parts[0]
        case "date":
            return datetime.date.fromisoformat(parts[0])
    values = [read_data(each, row) for each in parts]
    match head:
        case "and" | "or":
            return (all if head == "and" else any)(values)
        case "is null" | "is not null":
            return (values[0] is None) == (head == "is null")
        case "case":
            branches = zip(values[:-1:2], values[1::2], strict=True)
            return next((then for when, then in branches if when), values[-1])
        case "coalesce":
            return next((each for each in values if each is not None), None)
        case "nullif":
            return None if values[0] == values[1] else values[0]
    if None in values:
        return None
    return float(span(head, *values)) if head in forms.SPANS else _OPERATIONS[head](*values)
