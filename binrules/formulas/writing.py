"""A form as text, and the rule on brackets that every infix language shares."""

import re
import textwrap
from collections.abc import Callable

from binrules.errors import FormulaError
from binrules.formulas.forms import (
    Arithmetic,
    Between,
    Boolean,
    Call,
    Case,
    Comparison,
    Date,
    Finite,
    Formula,
    In,
    IsNull,
    Logic,
    Name,
    Negative,
    Not,
    Null,
    Number,
    Text,
)
from binrules.formulas.tokens import RESERVED, WORD

Spell = Callable[[Formula], str]

_OR, _AND, _NOT, _TEST, _SUM, _PRODUCT, _SIGN, _WHOLE = range(8)
_BINDING = {"or": _OR, "and": _AND, "+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}


def canonical(form: Formula) -> str:
    """The one text of a parsed form, which `parse` turns back into that form."""
    match form:
        case Name(name):
            is_plain = re.fullmatch(WORD, name) and name.lower() not in RESERVED
            return name if is_plain else _quoted(name, '"')
        case Number(value):
            return repr(value).removesuffix(".0")
        case Text(value):
            return _quoted(value, "'")
        case Date(value):
            return f"date '{value}'"
        case Boolean(value):
            return "true" if value else "false"
        case Null():
            return "null"
        case Finite(operand):
            return canonical(operand)
        case Negative():
            return negative(form, canonical)
        case Arithmetic() | Comparison() | Logic():
            return infix(form, canonical)
        case Call(function, arguments):
            return f"{function}({', '.join(map(canonical, arguments))})"
        case Case(branches, otherwise):
            arms = [f"when {canonical(when)} then {canonical(then)}" for when, then in branches]
            ending = [] if otherwise == Null() else ["else", canonical(otherwise)]
            return " ".join(["case", *arms, *ending, "end"])
        case In(operand, values, negated):
            return f"{_tested(operand)} {'not ' * negated}in ({', '.join(map(canonical, values))})"
        case Between(operand, low, high, negated):
            ends = f"{_tested(low)} and {_tested(high)}"
            return f"{_tested(operand)} {'not ' * negated}between {ends}"
        case IsNull(operand, negated):
            return f"{_tested(operand)} is {'not ' * negated}null"
        case Not(operand):
            return f"not {_bracketed(operand, canonical, _NOT)}"


def infix(form: Arithmetic | Comparison | Logic, spell: Spell, operator: str | None = None) -> str:
    """The operands around the operator, with the brackets that keep the order of operations."""
    binding = _binding(form)
    left = _bracketed(form.left, spell, binding if binding == _TEST else binding - 1)
    return f"{left} {operator or form.operator} {_bracketed(form.right, spell, binding)}"


def negative(form: Negative, spell: Spell) -> str:
    return f"-{_bracketed(form.operand, spell, _SIGN)}"


def factor(form: Formula, spell: Spell) -> str:
    """A form that is fit to stand before `*` or `/`."""
    return _bracketed(form, spell, _SUM)


def misuse(form: Formula, advice: str) -> FormulaError:
    """The error for one part of a formula, which it quotes."""
    part = textwrap.shorten(canonical(form), 120, placeholder=" ...")
    return FormulaError(f"Can't use `{part}` here. {advice}")


def _binding(form: Formula) -> int:
    match form:
        case Arithmetic(operator) | Logic(operator):
            return _BINDING[operator]
        case Comparison() | In() | Between() | IsNull():
            return _TEST
        case Not():
            return _NOT
        case Negative():
            return _SIGN
        case Number(value) if value < 0:
            return _SIGN
    return _WHOLE


def _bracketed(form: Formula, spell: Spell, up_to: int) -> str:
    return f"({spell(form)})" if _binding(form) <= up_to else spell(form)


def _tested(form: Formula) -> str:
    return _bracketed(form, canonical, _TEST)


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote
