"""The text of a bin's label: a prefix, a list of categories, or a word for missing or "else"."""

import re
from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

from binrules.errors import DataError

TOOL_SEPARATOR = "%,%"
"""scorecardpy and R's scorecard join the parts of a bin with this."""

PLAIN_NUMBER = r"-?\d+(?:\.\d*)?(?:e[-+]?\d+)?"
"""The pattern of a number as a tool prints it, with no unit and no thousands mark."""

_QUOTED = r"'[^']*'|\"[^\"]*\""
_QUOTED_ITEM = rf"{_QUOTED}|nan|None|NULL|NA|<NA>"
_QUOTED_LIST = re.compile(rf"(?:(?:{_QUOTED_ITEM})(?:[\s,;|]|\bor\b)*)+")
_BRACKETED = re.compile(r"\[(.*)\]|\{(.*)\}|(?:(?i:in) ?|c)\((.*)\)|\((.*['\",;|].*)\)", re.DOTALL)
# pandas prints an array of categories with its type on the lines around it.
_PANDAS_ARRAY = re.compile(r"(?:<\w+Array>\s*)?(\[.*?\])\s*(?:Length:|Categories \().*", re.DOTALL)
_MATLAB_CELL = re.compile(r"\{\s*'([^']*)'\s*\}")


class Item(NamedTuple):
    """One entry of a label. A quoted entry is a category, whatever it says."""

    text: str
    is_quoted: bool = False


def unwrapped(cell: str) -> str:
    """Return a cell without MATLAB's braces or an interval's quotes, and with plain quotes."""
    cell = re.sub(r"^[“‘]([^“”‘’]*)[”’]$", r'"\1"', cell.strip())
    if found := _MATLAB_CELL.fullmatch(cell):
        return found[1]
    found = re.fullmatch(r"'([\[(][^']*\d[^']*[\])]|<missing>)'", cell)
    return found[1] if found else cell


def without_feature(label: str, feature: str) -> str:
    """Return a label without a prefix that can only be the feature's name, as in `grade:A`."""
    name = rf"[`\"\[]?{_name_pattern(feature)}[`\"\]]?"
    forms = (
        rf"{name}\s*(?::|==?(?![<>]))\s*(.+)",
        rf"{name}\s+(?:is|eq)\s+(.+)",
        rf"{name}\s+(?:in|%in%)\s*(c?[(\[{{].+)",
        rf"(?:{name}|C\({name}\))\[(?:T\.)?([^,]+)\]",
        rf"(?:is\.na|isnull|missing)\({name}\)()",
        r"==?\s*([^\d<>=\s-].*)",
    )
    for form in forms:
        if found := re.fullmatch(form, label, re.IGNORECASE | re.DOTALL):
            repeated = rf"(?:(?<=[,;|])|(?<=\sor\s))\s*{name}\s*(?::|==?)\s*"
            return re.sub(repeated, "", found[1], flags=re.IGNORECASE) or "missing"
    return label


def doubtful_prefix(labels: Sequence[str], feature: str) -> str | None:
    """Return the prefix of labels such as `grade_A`, which may or may not be part of the values."""
    forms = [rf"(?i:{_name_pattern(feature)})(?:[\s_.-]+|(?=[A-Z\d<>(\[]))(?=\S)"]
    if len(labels) > 1:
        forms.append(r"[^\W\d][\w ]*[:=]\s*(?=[^\s/=])")
    for form in forms:
        matches = [re.match(form, label) for label in labels]
        prefixes = {found[0] if found else None for found in matches}
        if len(prefixes) == 1 and None not in prefixes:
            return prefixes.pop()
    return None


def items_of(label: str, separator: str | None) -> list[Item]:
    """Split a label into its entries. Without a separator, only quotes and `%,%` part them."""
    if TOOL_SEPARATOR in label:
        return [Item(part.strip()) for part in label.split(TOOL_SEPARATOR) if part.strip()]
    label = without_array_type(label)
    bracketed = _BRACKETED.fullmatch(label)
    content = bracketed[bracketed.lastindex or 1].strip() if bracketed else label
    if _QUOTED_LIST.fullmatch(content) and re.search(_QUOTED, content):
        return [_item(text) for text in re.findall(_QUOTED_ITEM, content)]
    if separator in ("", "none"):
        return [Item(label)]
    if separator is None:
        return [Item(content)]
    # A separator inside quotes or parentheses belongs to its category.
    mark = re.escape(separator)
    entry = rf"\s*(?:{_QUOTED})\s*(?={mark}|$)|(?:\([^()]*\)|(?!{mark}).)+"
    entries = re.findall(rf"(?:^|{mark})({entry})?", content, re.DOTALL)
    return [_item(text.strip()) for text in entries if text.strip()]


def without_array_type(label: str) -> str:
    """Return the bare list, where a label is an array as pandas prints it."""
    array = _PANDAS_ARRAY.fullmatch(label)
    return array[1] if array else label


def _item(text: str) -> Item:
    return Item(text[1:-1], is_quoted=True) if re.fullmatch(_QUOTED, text) else Item(text)


def _name_pattern(feature: str) -> str:
    return r"[\s_.]*".join(map(re.escape, re.split(r"[\s_.]+", feature)))


class Meaning(Enum):
    """What a label stands for. Only the first four are certain in every feature."""

    VALUE = auto()
    MISSING = auto()
    ELSE = auto()
    NOT_MISSING = auto()
    MAYBE_MISSING = auto()
    """Missing beside numbers. Among categories, it is as likely to be one of them."""
    UNKNOWN = auto()
    """Missing beside numbers, but usually a category among categories."""
    MAYBE_ELSE = auto()
    """Every other value beside numbers. Among categories, it may be one of them."""
    OTHER = auto()
    """Every other value, unless another row takes those."""


_VALUES = r"(?: (?:values?|data|categor(?:y|ies)|cases|levels|codes))?"
# These spellings are exact. SAS writes _UNKNOWN_ for a level that it hasn't seen.
_SYMBOLS = {
    Meaning.MISSING: r"<NA>|<undefined>|#N/A|\\N|''|\"\"",
    Meaning.ELSE: r"_UNKNOWN_",
    Meaning.MAYBE_MISSING: r"None|#[A-Z/0]+[!?]|[.?]|[-–—]{1,3}",
    Meaning.MAYBE_ELSE: r"\*",
}
_WORDS = {
    Meaning.MISSING: rf"(?:is ?)?(?:missing|nulls?|blanks?|empty|(?:np\.)?nan){_VALUES}|is ?na"
    r"|pd\.na|sysmis|no value|缺失值?|空值",
    Meaning.ELSE: rf"else|otherwise|(?:all|any|every)(?: the)? others?{_VALUES}|other (?=\w)\b"
    rf"(?:values|categories|cases|levels|codes)|(?:everything|anything|all) else|catch[ -]?all"
    rf"|all (?:the rest|remaining){_VALUES}|(?:unseen|unlisted|not listed){_VALUES}",
    Meaning.NOT_MISSING: r"(?:is )?no[nt][ -]?(?:missing|null|blank|empty)|(?:!=|<>) ?null",
    Meaning.MAYBE_MISSING: r"n[./]?a\.?|nat|nil|miss|void|fehlend|manquante?|k\.a\."
    r"|no (?:data|info|information|answer|response)"
    r"|not (?:available|given|stated|provided|specified|answered|reported|known)",
    Meaning.UNKNOWN: r"unknown|none|unspecified|undefined",
    Meaning.MAYBE_ELSE: rf"(?:default|(?:the )?rest|remaining|remainder|rare|fallback){_VALUES}"
    r"|all|any|(?:all|any) other \w+(?: \w+)?|sonstige|andere|autres?|otros|其他|其它",
    Meaning.OTHER: r"others?",
}
_MENTIONED = re.compile(
    r"(?i)(?<![a-z])(?:missing|nulls?|else|otherwise|others|all other)(?![a-z])"
)
_WRAPPED = re.compile(r"[(\[{<_]+(.+?)[)\]}>_]+")


def usual_meaning(label: str) -> Meaning:
    """Return what a label means where the user has declared nothing."""
    for meaning, symbols in _SYMBOLS.items():
        if re.fullmatch(symbols, label):
            return meaning
    wrapped = _WRAPPED.fullmatch(label)
    words = " ".join((wrapped[1] if wrapped else label).replace("_", " ").casefold().split())
    found = (meaning for meaning, usual in _WORDS.items() if re.fullmatch(usual, words))
    return next(found, Meaning.VALUE)


def mentions_keyword(label: str) -> bool:
    """Tell whether a longer label, such as "rent (incl. missing)", holds one of the plain words."""
    return bool(_MENTIONED.search(label))


class Declarations:
    """The meanings that the user gives to labels, each as `LABEL` or `FEATURE=LABEL`."""

    def __init__(
        self, as_missing: Collection[str], as_else: Collection[str], as_value: Collection[str]
    ) -> None:
        self._meanings: dict[str, Meaning] = {}
        self._used: set[str] = set()
        given = {Meaning.MISSING: as_missing, Meaning.ELSE: as_else, Meaning.VALUE: as_value}
        for meaning, labels in given.items():
            for label in labels:
                if self._meanings.setdefault(label, meaning) is not meaning:
                    raise DataError(f"{label!r} is given two meanings. Keep one.")

    def add_missing_words(self, words: Collection[str]) -> None:
        """Take a file's `na` for missing too. The table need not have those words."""
        self._meanings = dict.fromkeys(words, Meaning.MISSING) | self._meanings
        self._used.update(words)

    def meaning(self, feature: str, label: str) -> Meaning | None:
        """Return the meaning that was declared for this label, if any."""
        matches = [key for key in (f"{feature}={label}", label) if key in self._meanings]
        self._used.update(matches)
        return self._meanings[matches[0]] if matches else None

    def unused(self) -> list[str]:
        """Return the declarations that no label has matched."""
        return [key for key in self._meanings if key not in self._used]
