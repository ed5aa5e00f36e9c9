"""A formula's text to its form. sqlglot builds the tree, from tokens that we have checked."""

import math
from dataclasses import replace
from typing import Any

from binrules.errors import FormulaError, plural
from binrules.formulas.dates import iso_date
from binrules.formulas.forms import (
    Arithmetic,
    Between,
    Boolean,
    Call,
    Case,
    Comparison,
    Constant,
    Date,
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
    walk,
)
from binrules.formulas.tokens import KEYWORDS, Token, refusal, tokenize
from binrules.formulas.writing import canonical, misuse

# With DEEPEST_NESTING, these keep a formula inside the limits of every engine.
MOST_CHARACTERS = 4_000
MOST_OPERATIONS = 50  # One inside another, as in a sum of 51 terms.
MOST_ARGUMENTS = 50

# sqlglot's names for our symbols, as tokens and as nodes.
_TOKEN_TYPES = {
    "+": "PLUS", "-": "DASH", "*": "STAR", "/": "SLASH",
    "=": "EQ", "<>": "NEQ", "<": "LT", "<=": "LTE", ">": "GT", ">=": "GTE",
    "(": "L_PAREN", ")": "R_PAREN", ",": "COMMA", "function": "VAR",
    "name": "IDENTIFIER", "number": "IDENTIFIER", "text": "IDENTIFIER", "date": "IDENTIFIER",
}  # fmt: skip
_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
_COMPARISONS = {"eq": "=", "neq": "<>", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
_LISTS = ("least", "greatest", "coalesce")
_SHAPES = "Check the commas, and that each when has a then and each between an and."


def parse(text: str) -> Formula:
    """The form of a formula. Its names and types are left for `check_value` to check."""
    _check_length(text)
    if not text.strip():
        raise FormulaError("The formula is empty. Write one like: loan_amount / income.")
    tokens = tokenize(text)
    form = _Reader(text, tokens).form(_tree(text, tokens), 0)
    _check_length(canonical(form))
    return form


def _check_length(text: str) -> None:
    if len(text) > MOST_CHARACTERS:
        raise FormulaError(
            f"A formula has at most {MOST_CHARACTERS:,} characters, with its usual spaces. "
            "Give a part of it a name of its own."
        )


def _tree(text: str, tokens: list[Token]) -> Any:
    """sqlglot's tree. Each value and function is called `_N` in it, after its token's position,
    so that none of sqlglot's own keywords, functions or literals come into play."""
    from sqlglot import ParseError, Parser, TokenType, exp
    from sqlglot.tokenizer_core import Token as SqlToken

    given = []
    for at, token in enumerate(tokens):
        token_type = TokenType[_TOKEN_TYPES.get(token.kind, token.kind.upper())]
        given.append(
            SqlToken(token_type, token.kind if token.kind in KEYWORDS else f"_{at}", col=at)
        )
    try:
        return Parser().parse_into(exp.Condition, given, text)[0]
    except ParseError as error:
        token = tokens[error.errors[0]["col"]]
        raise refusal(text, token.start, token.end, _SHAPES) from None


class _Reader:
    """Turns sqlglot's nodes into forms, and refuses any that the language lacks."""

    def __init__(self, text: str, tokens: list[Token]) -> None:
        self._text, self._tokens = text, tokens

    def form(self, node: Any, depth: int) -> Formula:
        if depth > MOST_OPERATIONS:
            raise FormulaError(
                f"A formula chains at most {MOST_OPERATIONS} operations. Give a part of it a "
                "name of its own, or write in (...) for a chain of or."
            )

        def inner(child: Any) -> Formula:
            return self.form(child, depth + 1)

        match node.key:
            case "paren":
                return self.form(node.this, depth)
            case "column":
                return self._value(self._token(node))
            case "boolean":
                return Boolean(node.this)
            case "null":
                return Null()
            case "neg":
                operand = inner(node.this)
                if isinstance(operand, Number):
                    return Number(0 - operand.value)  # Never -0.
                return Negative(operand)
            case key if key in _ARITHMETIC:
                return Arithmetic(_ARITHMETIC[key], inner(node.this), inner(node.expression))
            case key if key in _COMPARISONS:
                return Comparison(_COMPARISONS[key], inner(node.this), inner(node.expression))
            case "and" | "or":
                return Logic(node.key, inner(node.this), inner(node.expression))
            case "not":
                return _negated(inner(node.this))
            case "is" if node.expression.key == "null":
                return IsNull(inner(node.this), bool(node.args.get("negate")))
            case "in":
                return _in(inner(node.this), [inner(each) for each in node.expressions])
            case "between":
                return _between(*(inner(node.args[part]) for part in ("this", "low", "high")))
            case "case":
                branches = [(each.this, each.args["true"]) for each in node.args["ifs"]]
                default = node.args.get("default")
                return Case(
                    tuple((inner(when), inner(then)) for when, then in branches),
                    Null() if default is None else inner(default),
                )
            case "anonymous":
                return self._call(self._token(node), tuple(map(inner, node.expressions)))
        named = (each for each in node.dfs() if each.key == "column")
        token = next(map(self._token, named), self._tokens[0])
        raise self._refusal(token, _SHAPES)

    def _token(self, node: Any) -> Token:
        return self._tokens[int(node.name[1:])]

    def _value(self, token: Token) -> Formula:
        if token.kind == "number":
            if math.isinf(number := float(token.value)):
                raise self._refusal(token, "It is too large for a double.")
            return Number(number)
        if token.kind == "date":
            date = iso_date(token.value)
            if date is None or date.isoformat() != token.value:
                raise self._refusal(token, "Write a real day, like date '2025-01-31'.")
            return Date(date)
        if any("\ud800" <= each <= "\udfff" for each in token.value):
            raise self._refusal(token, "It is not valid Unicode. Type it again.")
        return Text(token.value) if token.kind == "text" else Name(token.value)

    def _call(self, token: Token, arguments: tuple[Formula, ...]) -> Call:
        fewest = 1 if token.value in ("abs", "floor") else 2
        most = MOST_ARGUMENTS if token.value in _LISTS else fewest
        if not fewest <= len(arguments) <= most:
            count = f"from {fewest} to {most}" if most > fewest else str(most)
            takes = f"It takes {count} {plural('argument', most)}, not {len(arguments)}."
            raise self._refusal(token, takes)
        return Call(token.value, arguments)

    def _refusal(self, token: Token, advice: str) -> FormulaError:
        return refusal(self._text, token.start, token.end, advice)


def _negated(form: Formula) -> Formula:
    if isinstance(form, In | Between | IsNull):
        return replace(form, negated=not form.negated)
    return Not(form)


def _in(operand: Formula, values: list[Formula]) -> In:
    constants = []
    for each in values:
        if not isinstance(each, Constant):
            advice = "A list holds numbers, 'text' in single quotes, or dates."
            raise misuse(each, f"{advice} Test anything else with = or is null.")
        constants.append(each)
    return In(operand, tuple(constants))


def _between(operand: Formula, low: Formula, high: Formula) -> Between:
    # Targets spell the operand twice, so nesting would double their size at each level.
    if any(isinstance(each, Between) for each in walk(operand)):
        raise misuse(operand, "It holds a between and is tested by another. Give it a name.")
    return Between(operand, low, high)
