"""Lowered formulas as expressions in Python, JavaScript and Java.

A number or a boolean is a double, and a date is the double YYYYMMDD. Each is NaN where it is
missing. Missing text is the language's null. A condition is a plain boolean.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from binrules.formulas import Formula, forms
from binrules.formulas.dates import ISO_DATE, PLACES, as_digits
from binrules.formulas.writing import factor, infix, negative
from binrules.templating import fill


@dataclass(frozen=True, kw_only=True)
class Syntax:
    """How a language spells formulas. `calls` has a pattern for all that is not an operator."""

    helpers: str  # The template.
    nan: str
    operators: Mapping[str, str]  # Those that differ from the formula's own.
    choice: str
    divisor: str | None = None  # Where a division by zero would raise an error.
    calls: Mapping[str, str]


PYTHON = Syntax(
    helpers="formulas/python.py.j2",
    nan="_NAN",
    operators={"=": "=="},
    choice="{then} if {when} else {otherwise}",
    divisor="({} or _NAN)",
    calls={name: f"_{name}({{all}})" for name in (*forms.FUNCTIONS, "finite", "differ")}
    | {
        "abs": "abs({0})",
        "in": "{0} in {{{rest}}}",
        "not in": "_is_none_of({0}, {{{rest}}})",
        "is null": "_is_nan({0})",
        "is not null": "not _is_nan({0})",
        "text in": "{0} in {{{rest}}}",
        "text not in": "{0} not in {{None, {rest}}}",
        "text is null": "{0} is None",
        "text is not null": "{0} is not None",
        "text =": "({0} is not None and {0} == {1})",
        "text <>": "(None not in ({all}) and {0} != {1})",
    },
)

_CALLS_IN_BRACES = {
    "abs": "Math.abs({0})",
    "floor": "Math.floor({0})",
    "days_between": "daysBetween({all})",
    "months_between": "monthsBetween({all})",
    "years_between": "yearsBetween({all})",
    "not in": "isNoneOf({all})",
} | {name: f"{name}({{all}})" for name in (*forms.CHOICES, "finite", "differ")}

JAVASCRIPT = Syntax(
    helpers="formulas/javascript.mjs.j2",
    nan="NaN",
    operators={"=": "===", "and": "&&", "or": "||"},
    choice="{when} ? {then} : {otherwise}",
    calls=_CALLS_IN_BRACES
    | {
        "least": "Math.min({all})",
        "greatest": "Math.max({all})",
        "in": "[{rest}].includes({0})",
        "not in": "![NaN, {rest}].includes({0})",
        "is null": "Number.isNaN({0})",
        "is not null": "!Number.isNaN({0})",
        "text in": "[{rest}].includes({0})",
        "text not in": "![null, {rest}].includes({0})",
        "text is null": "{0} === null",
        "text is not null": "{0} !== null",
        "text =": "({0} !== null && {0} === {1})",
        "text <>": "({0} !== null && {1} !== null && {0} !== {1})",
    },
)

JAVA = Syntax(
    helpers="formulas/java.java.j2",
    nan="Double.NaN",
    operators={"=": "==", "and": "&&", "or": "||"},
    choice=JAVASCRIPT.choice,
    calls=_CALLS_IN_BRACES
    | {
        "in": "isOneOf({all})",
        "is null": "Double.isNaN({0})",
        "is not null": "!Double.isNaN({0})",
        "text in": "Arrays.asList({rest}).contains({0})",
        "text not in": "!Arrays.asList(null, {rest}).contains({0})",
        "text is null": "{0} == null",
        "text is not null": "{0} != null",
        "text =": "({0} != null && {0}.equals({1}))",
        "text <>": "({0} != null && {1} != null && !{0}.equals({1}))",
    },
)


def expression(
    form: Formula,
    syntax: Syntax,
    spell_name: Callable[[str], str],
    spell_text: Callable[[str], str],
) -> str:
    """One line of code. `spell_name` gives a name's variable, and `spell_text` a literal."""

    def spell(form: Formula) -> str:
        if call := _call(form):
            parts = list(map(spell, forms.operands(form)))
            return syntax.calls[call].format(
                *parts, all=", ".join(parts), rest=", ".join(parts[1:])
            )
        match form:
            case forms.Name(name):
                return spell_name(name)
            case forms.Number(value):
                return repr(value)
            case forms.Date(value):
                return repr(as_digits(value))
            case forms.Text(value):
                return spell_text(value)
            case forms.Null():
                return syntax.nan
            case forms.Negative():
                return negative(form, spell)
            case forms.Arithmetic("/", left, right) if syntax.divisor and may_be_zero(right):
                return f"{factor(left, spell)} / {syntax.divisor.format(spell(right))}"
            case forms.Arithmetic(operator) | forms.Comparison(operator) | forms.Logic(operator):
                return infix(form, spell, syntax.operators.get(operator))
            case forms.Case(branches, otherwise):
                rest = spell(otherwise)
                for when, then in reversed(branches):
                    rest = syntax.choice.format(when=spell(when), then=spell(then), otherwise=rest)
                return f"({rest})"
        raise AssertionError(f"{form} is not lowered")

    return spell(form)


def helpers(lowered: Iterable[Formula], syntax: Syntax, reads_dates: bool = False) -> str:
    """The definitions that the expressions of these forms call, and no others.

    `reads_dates` adds the function that turns a row's value into a date. For it, Python must
    import `datetime` and `re`. Java must always import `java.util.*`.
    """
    parts = [part for form in lowered for part in forms.walk(form)]
    if not parts and not reads_dates:
        return ""
    used = set(filter(None, map(_call, parts)))
    return fill(
        syntax.helpers, used=used, reads_dates=reads_dates, iso_date=ISO_DATE, places=PLACES
    ).strip("\n")


def may_be_zero(divisor: Formula) -> bool:
    return not isinstance(divisor, forms.Number) or divisor.value == 0


def _call(form: Formula) -> str | None:
    """The key of the form's pattern in `Syntax.calls`, if it has one."""
    match form:
        case forms.Call(function):
            return function
        case forms.Finite():
            return "finite"
        case forms.In(operand, negated=negated):
            return "text " * forms.is_text(operand) + ("not in" if negated else "in")
        case forms.IsNull(operand, negated):
            return "text " * forms.is_text(operand) + ("is not null" if negated else "is null")
        case forms.Comparison(operator, left) if forms.is_text(left):
            return f"text {operator}"
        case forms.Comparison("<>"):
            return "differ"
    return None
