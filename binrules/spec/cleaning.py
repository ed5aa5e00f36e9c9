"""What is done to a raw value before any bin is tested: trimming, and finding it missing."""

import datetime
import string
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, Literal, TypeAlias

from binrules.formulas.dates import iso_date
from binrules.formulas.forms import NameType

ValueType: TypeAlias = NameType
Percent = Literal["number", "fraction"]

# U+0020 alone, which is what TRIM removes on every engine.
SPACE = " "

# Where a number, a boolean or a date is expected, these and blank text are missing in every spec.
# In a column of text they are text.
MISSING_WORDS = (
    *("NA", "Na", "na", "N/A", "N/a", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "NAN", "nan"),
    *("NULL", "Null", "null", "(null)", "None", "NaT", "\\N", "?", "."),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
)

# Where a boolean is expected, these are read in any case.
TRUTH = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Cleaning:
    """How one column's raw values become the values that are tested. By default nothing changes.

    With `trim`, the spaces around a text are removed first. Then a text among `words` is missing,
    and so is a number among `codes`. `percent` says whether a file's 12% is 12 or 0.12.
    """

    trim: bool = False
    words: tuple[str, ...] = ()
    codes: tuple[float, ...] = ()
    percent: Percent | None = None

    def text(self, raw: str) -> str | None:
        """Return the text as it is tested, or None if it is missing."""
        return self.texts([raw])[0]

    def texts(self, raws: Iterable[str]) -> list[str | None]:
        """Apply `text` to each of a column's distinct values, which may be very many."""
        words = self._words
        return [None if text in words else text for text in self.trimmed(raws)]

    def trimmed(self, raws: Iterable[str]) -> Iterable[str]:
        """Remove the spaces around each text, if this cleaning does."""
        return map(str.strip, raws, repeat(SPACE)) if self.trim else raws

    def among_numbers(self, raws: Iterable[str]) -> list[str | None]:
        """Clean texts as `texts` does, with None too for whatever `is_no_number`."""
        words, blanks = self._words_for_numbers, string.whitespace
        return [v if v and v.strip(blanks) not in words else None for v in self.texts(raws)]

    def is_no_number(self, raw: str) -> bool:
        """Tell whether this text is missing where a number or a boolean is expected."""
        return raw.strip(string.whitespace) in self._words_for_numbers

    @cached_property
    def days(self) -> tuple[datetime.date, ...]:
        """The days that `words` spell in ISO form. A date on one is missing, whatever its time."""
        return tuple(sorted(set(filter(None, map(iso_date, self.words)))))

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(self.words)

    @cached_property
    def _words_for_numbers(self) -> frozenset[str]:
        return frozenset(("", *MISSING_WORDS, *self.words))


AS_IT_IS = Cleaning()


def cleaning_of(entry: dict[str, Any], value_type: str, spec_format: int) -> Cleaning:
    """Return the cleaning that an entry of `inputs` stands for, with its defaults filled in."""
    is_cleaned_by_default = value_type == "text" and spec_format > 1
    trim, missing = entry.get("trim"), entry.get("missing")
    if not isinstance(missing, list | tuple):
        missing = [""] if is_cleaned_by_default else []
    return Cleaning(
        trim=is_cleaned_by_default if trim is None else bool(trim),
        words=tuple(sorted({each for each in missing if isinstance(each, str)})),
        codes=tuple(sorted({float(each) + 0.0 for each in missing if _is_double(each)})),
        percent=entry.get("percent"),
    )


def input_entry(name: str, value_type: str, cleaning: Cleaning) -> dict[str, Any] | None:
    """Return the entry of `inputs` that says it in full, or None for numbers that need none."""
    missing = [*cleaning.codes, *cleaning.words]
    if value_type == "text":
        return {"name": name, "trim": cleaning.trim, "missing": missing}
    said = {"missing": missing, "percent": cleaning.percent}
    given = {key: value for key, value in said.items() if value}
    return {"name": name, **given} if given else None


def _is_double(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) <= sys.float_info.max
