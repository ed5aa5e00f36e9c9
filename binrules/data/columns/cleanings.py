"""Which cleaning each column of a table gets, and how cleanings are made and combined."""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from binrules.data.columns.numbers import is_number
from binrules.rules import AS_IT_IS, MISSING_WORDS, SPACE, Card, Cleaning, ValueType
from binrules.spec.fields import plain_number


def asked_cleaning(na: Iterable[Any] = (), trim: bool = True) -> Cleaning:
    """Return the cleaning for a column of a type not yet known. The empty text is missing too."""
    given = [each for each in na if isinstance(each, str | int | float)]
    codes = {float(each) + 0.0 for each in given if not isinstance(each, str)}
    words = {"", *(each for each in given if isinstance(each, str))}
    words |= {str(plain_number(each)) for each in codes}
    words = {each.strip(SPACE) for each in words} if trim else words
    return Cleaning(trim, tuple(sorted(words)), tuple(sorted(codes)))


def with_spelt_codes(cleaning: Cleaning, read_number: Callable[[str], float]) -> Cleaning:
    """Add the value of each word that spells a number, so that it matches however it is written."""
    if not (cleaning.codes or any(cleaning.words)):
        return cleaning
    codes, known = set(cleaning.codes), {str(plain_number(each)) for each in cleaning.codes}
    words = set(cleaning.words) - known - {""}
    for word in words:
        with suppress(ValueError, OverflowError):
            codes.add(read_number(word) + 0.0)
    return replace(cleaning, codes=tuple(sorted(filter(math.isfinite, codes))))


@lru_cache
def for_type(cleaning: Cleaning, value_type: ValueType) -> Cleaning:
    """Return the part of an asked cleaning that bears on a column of this type."""
    if value_type == "text":
        return Cleaning(cleaning.trim, cleaning.words)
    words = {each.strip() for each in cleaning.words} - {"", *MISSING_WORDS}
    if value_type == "date":
        return Cleaning(False, tuple(sorted(words)))
    if cleaning.codes:  # A word that spells a number is among them.
        words = {each for each in words if not is_number(each)}
    return Cleaning(False, tuple(sorted(words)), cleaning.codes, cleaning.percent)


def combined(cleaning: Cleaning, more: Cleaning) -> Cleaning:
    """Return the first cleaning, with what the second takes for missing too."""
    words, codes = sorted({*cleaning.words, *more.words}), sorted({*cleaning.codes, *more.codes})
    return replace(cleaning, words=tuple(words), codes=tuple(codes))


@dataclass(frozen=True)
class Cleanings:
    """The cleaning of every column, by the name that a spec or a recipe gives it.

    A spec has `decided` that of its inputs, and a fit has `asked` for that of some columns. All
    others get the `default`. `late_na` is a file's `--na`, given when a spec is applied to it,
    which may change a decided input only if `late_na_holds`.
    `kept_as_written` is None unless cells are read as format 1 does, and then holds each input's
    categories, which that reading leaves alone.
    """

    default: Cleaning = field(default_factory=asked_cleaning)
    asked: Mapping[str, Cleaning] = field(default_factory=dict)
    decided: Mapping[str, Cleaning] = field(default_factory=dict)
    late_na: Cleaning = AS_IT_IS
    late_na_holds: bool = False
    kept_as_written: Mapping[str, frozenset[Any]] | None = None
    keeps_spaces: bool = False  # Whether those after a file's separators could matter.
    by_card: Mapping[str, "Cleanings"] = field(default_factory=dict)  # Keyed by fingerprint.

    def for_card(self, card: Card) -> "Cleanings":
        """Return the card's own cleanings if several cards share the data, and otherwise these."""
        return self.by_card.get(card.fingerprint, self) if self.by_card else self
