"""A formula's text as tokens. Whatever is not in the language's vocabulary is refused here."""

import re
from dataclasses import dataclass
from itertools import pairwise

from binrules.errors import FormulaError, hint
from binrules.formulas.forms import FUNCTIONS

DEEPEST_NESTING = 12  # Of brackets and cases.

KEYWORDS = frozenset(
    {"and", "or", "not", "in", "is", "between", "null", "true", "false"}
    | {"case", "when", "then", "else", "end"}
)
WORD = r"[^\W\d]\w*"
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?(?![\w.]))
    | (?:date\s*)'(?P<date>[^']*)'
    | '(?P<text>(?:[^']|'')*+)'
    | "(?P<name>(?:[^"]|"")++)"
    | (?P<word>{WORD})
    | (?P<foreign>--|/\*|//|\*\*|==|&&|\|\||::|=>|=<)
    | (?P<symbol><>|!=|<=|>=|[-+*/=<>(),])
    | (?P<stray>[0-9][\w.]*|\S)""",
    re.VERBOSE | re.IGNORECASE,
)

_NOT_EXACT = "Its last digit differs by engine, and bins make it needless: bin the value itself."
_ADVICE_BY_KIND = {
    "-- /* #": "A formula holds no comments.",
    ";": "A formula is one expression. Remove the semicolon.",
    "==": "Write = to compare.",
    "=> =<": "Write >= or <=.",
    "& &&": "Write and.",
    "| ||": "Write or. Texts can't be joined.",
    "! ~": "Write not.",
    "//": "Write floor(a / b).",
    "% mod(": "For a remainder, write a - b * floor(a / b).",
    "** ^ pow( power( sqrt( exp( log( ln( log10( log2( log1p(": _NOT_EXACT,
    "'": "This text has no closing quote.",
    '"': "A name in double quotes must be closed, and not empty. Text goes in 'single quotes'.",
    "` [ ]": 'Put an odd name in "double quotes", and a list in (round brackets).',
    "‘ ’ “ ”": "Use straight quotes: 'text' and \"name\".",
    ".": 'Put a name that holds a dot in "double quotes".',
    ":: cast( try_cast(": "Numbers are doubles already, and a column's type is declared.",
    "none nan isnull( isna( isnan( notna(": "Write null, as in: x is null.",
    "select exists( select(": "A formula reads one row, so it holds no query.",
    "like ilike lower( upper( trim( substr( substring(": "Text has only =, <> and in.",
    "if if( iif(": "Write case when ... then ... else ... end.",
    "min( max(": "Write least or greatest.",
    "ifnull( nvl( fillna(": "Write coalesce.",
    "round(": "Write floor(x + 0.5).",
    "ceil( ceiling(": "Write -floor(-x).",
    "date( to_date(": "Write a date like date '2025-01-31'.",
    "interval datediff( date_diff( age(": "Use days_between, months_between or years_between.",
    "now( today( getdate( current_date( current_date current_timestamp sysdate": (
        "A formula can't read the clock, or a row's score would change. Use an as-of date column."
    ),
}
_ADVICE = {each: advice for kind, advice in _ADVICE_BY_KIND.items() for each in kind.split()}
RESERVED = KEYWORDS | {each for each in _ADVICE if re.fullmatch(WORD, each)}
"""The words that name a column only in double quotes."""

_VALUES = {"number", "date", "text", "name", "null", "true", "false"}
_ENDS_A_VALUE = _VALUES | {")", "end"}
_STARTS_A_VALUE = _VALUES | {"(", "function", "case"}
_BEFORE_A_CONDITION = {"start", "(", "and", "or", "when", "then", "else", ","}


@dataclass(frozen=True)
class Token:
    """A token, whose kind is number, date, text, name, function, or its own keyword or symbol."""

    kind: str
    value: str
    start: int
    end: int


def refusal(text: str, start: int, end: int, advice: str) -> FormulaError:
    """The error for the part of a formula's text from `start` to `end`."""
    if start >= len(text):
        return FormulaError(f"The formula ends too soon. {advice}")
    return FormulaError(f"Can't read {text[start:end][:40]!r} at character {start + 1}. {advice}")


def tokenize(text: str) -> list[Token]:
    """The tokens, once each is known to fit after the one before it."""
    tokens = [_token(found) for found in _TOKEN.finditer(text)]
    edges = [Token("start", "", 0, 0), *tokens, Token("finish", "", len(text), len(text))]
    for at, (before, token) in enumerate(pairwise(edges)):
        if advice := _misfit(edges[max(at - 1, 0)].kind, before.kind, token.kind):
            raise refusal(text, token.start, token.end, advice)
    _check_nesting(text, tokens)
    return tokens


def _token(found: re.Match[str]) -> Token:
    text, kind, (start, end) = found.string, str(found.lastgroup), found.span()
    value = found[kind]
    if kind in ("foreign", "stray"):
        otherwise = 'Write numbers like 1500 or 0.25, and put an odd name in "double quotes".'
        raise refusal(text, start, end, _ADVICE.get(value, otherwise))
    if kind == "symbol":
        kind = value = value.replace("!=", "<>")
    elif kind in ("text", "name"):
        value = value.replace(found[0][0] * 2, found[0][0])
    elif kind == "word":
        word = value.lower()
        if word in KEYWORDS:
            kind = word
        elif text[end:].lstrip().startswith("("):
            kind, value = "function", word
            if word not in FUNCTIONS:
                advice = _ADVICE.get(f"{word}(", hint(word, FUNCTIONS))
                if text[end].isspace():  # As in Gross Income (GBP).
                    advice += ' Put a name with spaces or brackets in "double quotes".'
                raise refusal(text, start, end, f"There is no such function. {advice}")
        elif word in RESERVED:
            raise refusal(text, start, end, f'{_ADVICE[word]} For a column, write "{value}".')
        else:
            kind = "name"
    return Token(kind, value, start, end)


def _misfit(earlier: str, before: str, kind: str) -> str | None:
    """Why a token can't follow the two before it. sqlglot would pass over most of these."""
    if before == "is" or (earlier, before) == ("is", "not"):
        is_fit = kind == "null" or (before, kind) == ("is", "not")
        return None if is_fit else "Write is null or is not null, or compare with =."
    if before == "not" and earlier in _ENDS_A_VALUE:
        return None if kind in ("in", "between") else "Write not in, not between or is not null."
    if before == "case":
        return None if kind == "when" else "Write case when x = ... then ... end."
    if before == "in":
        return None if kind == "(" else "Write the list in brackets, like in (1, 2)."
    if before in _ENDS_A_VALUE:
        advice = 'An operator is missing before it. Put a name with spaces in "double quotes".'
        return advice if kind in _STARTS_A_VALUE else None
    is_sign = kind == "-" and (before != "-" or earlier in _ENDS_A_VALUE)
    is_prefix = is_sign or (kind == "not" and before in _BEFORE_A_CONDITION)
    return None if is_prefix or kind in _STARTS_A_VALUE else "A value is missing here."


def _check_nesting(text: str, tokens: list[Token]) -> None:
    closers = {"(": ")", "case": "end"}
    opened: list[Token] = []
    for token in tokens:
        advice = None
        if token.kind in closers:
            opened.append(token)
            if len(opened) > DEEPEST_NESTING:
                advice = f"Brackets and cases nest at most {DEEPEST_NESTING} deep. Name a part."
        elif token.kind in (")", "end") and not (
            opened and closers[opened.pop().kind] == token.kind
        ):
            advice = "It doesn't close the last bracket or case that was opened."
        if advice:
            raise refusal(text, token.start, token.end, advice)
    for token in opened:
        raise refusal(text, token.start, token.end, f"Close it with {closers[token.kind]!r}.")
