"""The types of formulas, checked against the types of the names that they read."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from binrules.errors import FormulaError, hint
from binrules.formulas.dates import iso_date
from binrules.formulas.forms import (
    SPANS,
    Arithmetic,
    Between,
    Boolean,
    Call,
    Case,
    Comparison,
    Condition,
    Date,
    Formula,
    In,
    IsNull,
    Logic,
    Name,
    NameType,
    Negative,
    Not,
    Null,
    Number,
    Text,
    names_read,
    operands,
)
from binrules.formulas.writing import canonical, misuse

Types = Mapping[str, NameType]

CONSTANT_TYPES: dict[type, NameType] = {
    Number: "number",
    Boolean: "boolean",
    Text: "text",
    Date: "date",
}
_NOUNS = {"number": "a number", "boolean": "a boolean", "text": "text", "date": "a date"}
_ONLY_EQUALITY = "Text has only =, <>, in and is null."


def in_order(derived: Mapping[str, Formula]) -> list[str]:
    """The derived names, each after those that it reads."""
    reads = {
        name: [each for each in names_read(form) if each in derived]
        for name, form in derived.items()
    }
    try:
        return list(TopologicalSorter(reads).static_order())
    except CycleError as error:
        first, *rest = map(repr, reversed(error.args[1]))
        raise FormulaError(
            f"{first} reads {', which reads '.join(rest)}. A formula can't depend on itself: "
            "break the circle, or if it means a column, give the formula another name."
        ) from None


def check_value(form: Formula, types: Types) -> NameType:
    """The type of a name that is derived by this formula. A condition gives a boolean."""
    if isinstance(form, Condition):
        check_condition(form, types)
        return "boolean"
    return _shared_type([form], types, ordered=True)


def check_condition(form: Formula, types: Types) -> None:
    """Refuse a formula that is neither a sound condition nor a boolean."""
    match form:
        case Not() | Logic():
            for each in operands(form):
                check_condition(each, types)
        case Comparison("=" | "<>") | In() | IsNull():
            parts = operands(form)
            is_constant = not any(isinstance(each, Name) for each in parts)
            if _shared_type(parts, types, ordered=False) == "text" and is_constant:
                raise misuse(form, 'It reads no column. A name has "double quotes", or none.')
        case Comparison() | Between():
            _shared_type(operands(form), types, ordered=True)
        case _ if (found := _type(form, types)) != "boolean":
            raise misuse(form, f"It is {_NOUNS[found]}, not a condition. Compare it with a value.")


def _type(form: Formula, types: Types) -> NameType:
    match form:
        case Name(name):
            if name not in types:
                as_text = f"For text, write {canonical(Text(name))} in single quotes."
                raise misuse(form, f"There is no such column. {hint(name, types)} {as_text}")
            return types[name]
        case Number() | Boolean() | Text() | Date():
            return CONSTANT_TYPES[type(form)]
        case Null():
            raise misuse(form, "Test for it with is null. It stands alone only after then or else.")
        case Call(function, arguments) if function in SPANS:
            _expect("date", arguments, types)
            return "number"
        case Arithmetic() | Negative() | Call("abs" | "floor"):
            _expect("number", operands(form), types)
            return "number"
        case Call(_, arguments):
            return _shared_type(arguments, types, ordered=True)
        case Case(branches):
            for condition, _ in branches:
                check_condition(condition, types)
            if not (results := [each for each in form.results if each != Null()]):
                raise misuse(form, "It is always null. Give a branch a value.")
            return _shared_type(results, types, ordered=True)
    raise misuse(
        form,
        "It is a condition, not a value. Join conditions with and, or write "
        "case when ... then 1 else 0 end.",
    )


def _shared_type(forms: Sequence[Formula], types: Types, ordered: bool) -> NameType:
    """The type of values that stand in for each other. Booleans among numbers are numbers."""
    found = [_type(each, types) for each in forms]
    if set(found) == {"boolean"}:
        return "boolean"
    shared = "date" if "date" in found else "number" if found[0] == "boolean" else found[0]
    if shared == "text" and ordered:
        raise misuse(forms[0], f"It is text. {_ONLY_EQUALITY}")
    for form, each in zip(forms, found, strict=True):
        _check_type(form, each, shared)
    return shared


def _expect(wanted: NameType, forms: Sequence[Formula], types: Types) -> None:
    for form in forms:
        _check_type(form, _type(form, types), wanted)


def _check_type(form: Formula, found: NameType, wanted: NameType) -> None:
    if found == wanted or (found, wanted) == ("boolean", "number"):
        return
    if isinstance(form, Text) and wanted == "date":
        advice = f"Write date '{iso_date(form.value) or '2025-01-31'}'."
    elif found == "date":
        advice = "Subtract dates with days_between, months_between or years_between."
    elif wanted == "text":
        advice = "Text goes in 'single quotes'."
    elif wanted == "date":
        advice = "Give a column of dates, or a day like date '2025-01-31'."
    else:
        advice = "A number has no quotes." if isinstance(form, Text) else _ONLY_EQUALITY
    raise misuse(form, f"It is {_NOUNS[found]}, where {_NOUNS[wanted]} is needed. {advice}")
