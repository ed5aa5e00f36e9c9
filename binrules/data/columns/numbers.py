"""How a file spells numbers and missing values. Each cell is read alone, by these rules."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from binrules.errors import quoting_rows
from binrules.spec.cleaning import MISSING_WORDS, Percent

Role = Literal["decimal", "thousands", "unknown", "unexpected"]


_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "\u2212\u00a0\u202f\u2009\u2019", "-   '"
)
_CURRENCY = r"(?:(?:US|HK|NZ|[ACRS])?\$|[£¥€₹₩₽₺₪₫₱₦฿￥￡元]|USD|EUR|GBP|CHF|CNY|RMB|JPY|INR)"
_DRESSED = re.compile(
    rf"(?P<lead>[-+(]?) ?(?P<before>{_CURRENCY}?) ?(?P<sign>[-+(]?)"
    r"(?P<digits>[\d.,](?:[\d.,' ]*\d)?\.?)(?P<exponent>(?:[eE][-+]?\d{1,9})?)"
    rf" ?(?P<after>(?:%|{_CURRENCY})?)(?P<tail>[-)]?)",
    re.ASCII,
)
_SIGNS = {"": "", "+": "", "-": "-", "()": "-"}
_INFINITY = re.compile(r"([-+]?)(?:inf|infinity|∞)", re.IGNORECASE)
_LONGEST_NUMBER = 1_200
# Which marks fit depends on no digit but 0, so a file's many numbers have few shapes.
_TO_SHAPE = str.maketrans("23456789", "11111111")


class UnclearNumberError(ValueError):
    """A number that could be read in two ways. The message says how to settle it."""


def digits_pattern(decimal: str) -> str:
    """Return the pattern of unsigned digits with this decimal mark, grouped or not."""
    marks = (r"\." if decimal == "," else ",", " ", "'")
    grouped = "|".join(rf"[1-9]\d{{0,2}}(?:{mark}\d{{3}})+" for mark in marks)
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if decimal == "." else ""
    point = re.escape(decimal)
    return rf"(?:(?:\d+|{grouped}{lakhs})(?:{point}\d*)?|{point}\d+)"


_DIGITS = {decimal: re.compile(digits_pattern(decimal)) for decimal in ".,"}


@dataclass(frozen=True)
class NumberFormat:
    """How a file writes numbers.

    `point` and `comma` say what each mark means in a number such as 1.234 or 1,234.
    """

    point: Role = "decimal"
    comma: Role = "unknown"
    # The decimal marks that columns show for themselves, by position.
    own_marks: Mapping[int, str] = field(default_factory=dict, kw_only=True)
    allows_decimal_comma: bool = True

    @property
    def decimal(self) -> str | None:
        """The decimal mark, where the file has settled on one."""
        return "." if self.comma == "thousands" else "," if self.comma == "decimal" else None

    def number(self, cell: str, percent: Percent | None = None) -> float:
        """Return the cell's value, correctly rounded, and NaN for missing. Raises ValueError."""
        text = cell.strip()
        if not text or text in MISSING_WORDS:
            return math.nan
        parts = _parts(text)
        if parts is None:
            if infinite := _INFINITY.fullmatch(text.translate(_TO_ASCII)):
                return float(f"{infinite[1]}inf")
            raise ValueError(cell)
        sign, readings, exponent, unit = parts
        number = f"{sign}{self._choose(text, readings)}{exponent}"
        if unit != "%" or percent == "number":
            return float(number)
        if percent is None:
            raise UnclearNumberError(
                "Pass --percent number to read 12% as 12, or --percent fraction to read it as 0.12."
            )
        negative, digits, power = Decimal(number).as_tuple()
        return float(Decimal((negative, digits, int(power) - 2)))

    def with_decimal(self, mark: str) -> "NumberFormat":
        if mark == ".":
            return replace(self, point="decimal", comma="thousands")
        return replace(self, point="thousands", comma="decimal")

    def of_column(self, position: int) -> "NumberFormat":
        """Return the format of one column, whose own decimal mark comes before the file's."""
        mark = self.own_marks.get(position)
        return self.with_decimal(mark) if mark else self

    def _choose(self, text: str, readings: dict[str, str]) -> str:
        if self.decimal in readings:
            return readings[self.decimal]
        if self.decimal:
            other = next(iter(readings))
            raise UnclearNumberError(
                f"The column's decimal mark is taken to be {self.decimal!r}. If it is {other!r}, "
                f"{self._how_to_get(other)}. If these are lists or codes, "
                "pass --text with its name when fitting."
            )
        if self.comma == "unexpected" and "." not in readings:
            # A cell such as 1.234 above it has been read with a decimal point.
            raise UnclearNumberError(
                "The first lines show no decimal comma. If the file has one, pass --decimal ','."
            )
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if self.point == "decimal" and "." in text:
            return readings["."]
        doubt = f"{text!r} could be {readings['.']} or {readings[',']}"
        raise UnclearNumberError(
            f"{quoting_rows(doubt, 'The decimal mark could be a point or a comma')}. "
            f"Pass --decimal '.' for the first or, for the second, {self._how_to_get(',')}."
        )

    def _how_to_get(self, mark: str) -> str:
        if mark == "," and not self.allows_decimal_comma:
            return "write these cells with a decimal point"
        return f"pass --decimal {mark!r}, which holds for every column"


def is_number(cell: str) -> bool:
    """Tell whether some format reads the cell as a finite number."""
    return bool(_fitting_marks(_shape(cell)))


def has_currency(cell: str) -> bool:
    return re.search(_CURRENCY, cell) is not None


def has_percent(cell: str) -> bool:
    return "%" in cell.translate(_TO_ASCII)


def decimal_mark(cell: str) -> str | None:
    """Return the decimal mark that the cell proves: 1,5 proves the comma, and 1,500 nothing."""
    marks = _fitting_marks(_shape(cell))
    return marks if len(marks) == 1 else None


def _shape(cell: str) -> str:
    return cell.strip()[: _LONGEST_NUMBER + 1].translate(_TO_SHAPE)


@lru_cache(4_096)
def _fitting_marks(shape: str) -> str:
    parts = _parts(shape)
    return "".join(parts[1]) if parts else ""


def _parts(text: str) -> tuple[str, dict[str, str], str, str] | None:
    """Split a number into its sign, its digits under each mark that fits, exponent and unit."""
    if len(text) > _LONGEST_NUMBER:
        return None
    found = _DRESSED.fullmatch(text if text.isascii() else text.translate(_TO_ASCII))
    if not found or (found["before"] and found["after"]):
        return None
    sign = _SIGNS.get(found["lead"] + found["sign"] + found["tail"])
    digits = found["digits"]
    bare = digits.replace(" ", "").replace("'", "")
    readings = {
        mark: bare.replace("," if mark == "." else ".", "").replace(",", ".")
        for mark, pattern in _DIGITS.items()
        if pattern.fullmatch(digits)
    }
    if found["exponent"] and len(readings) > 1:  # Nobody groups the digits of 1.234e5.
        readings = {mark: each for mark, each in readings.items() if mark in digits} or readings
    if sign is None or not readings:
        return None
    return sign, readings, found["exponent"], found["after"]
