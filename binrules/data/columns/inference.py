"""Which type a column has, judged from its values. Only a fit asks; in scoring, the spec says."""

import datetime
import numbers
from decimal import Decimal
from typing import Any, Protocol

import numpy as np

from binrules.data.columns.adapters import Distinct, Stored
from binrules.data.columns.dates import are_dates
from binrules.data.columns.names import Names, folded
from binrules.data.columns.table import Rows
from binrules.errors import Concern, DataError, quoting_rows, warn
from binrules.rules import ValueType
from binrules.spec.cleaning import TRUTH

# A column is "nearly all numbers" by the share of its rows, or of its many distinct values.
_NEARLY_ALL = 0.75
_MANY_VALUES = 8
_PARTLY = 0.3
_SAMPLE_SIZE = 2_000


class Inspected(Protocol):
    """What inference asks of a table. `ValueTable` documents each member."""

    header: Names
    has_only_text: bool

    @property
    def rows(self) -> int: ...
    def stored(self, name: str) -> Stored: ...
    def present(self, name: str) -> Distinct: ...
    def values_at(self, name: str, rows: Rows) -> list[Any]: ...
    def is_number(self, value: Any) -> bool | None: ...
    def reads_as_numbers(self, name: str) -> bool: ...
    def first_code(self, name: str) -> str | None: ...
    def quoted(self, values: Distinct, positions: list[int]) -> str: ...
    def how_to_mend(self, name: str) -> str: ...
    def how_to_get_categories(self, name: str) -> str: ...
    def how_to_get_numbers(self, name: str) -> str: ...


def infer_type(table: Inspected, name: str, categorical: bool) -> ValueType:
    """Return the type that a column is stored as, or else the one that its values show."""
    stored = table.stored(name)
    if stored.type:
        return stored.type
    if table.reads_as_numbers(name):
        return _unless_codes(table, name, table.first_code(name), categorical)
    categorical = categorical or stored.categorical
    if found := _type_of_varied_text(table, name):
        return "text" if categorical else found

    values = table.present(name)
    types = set(map(_type_of_class, set(map(type, values.levels))))
    if "text" not in types and len(types) <= 1:
        return next(iter(types), "number")
    if found := _type_other_than_number(table, name, values, categorical):
        return found
    code = next(filter(_is_code, values.levels), None)
    if not code and "text" in types and not table.has_only_text:
        _accept_numbers_held_as_text(table, name, values)
    return _unless_codes(table, name, code, categorical)


def _type_of_varied_text(table: Inspected, name: str) -> ValueType | None:
    """Recognise identifiers and timestamps by a sample, as they are too many to look at each."""
    step = table.rows // _SAMPLE_SIZE
    levels = table.values_at(name, np.arange(0, table.rows, step)) if step >= 10 else []
    is_varied_text = len(levels) >= _SAMPLE_SIZE // 2 and set(map(type, levels)) == {str}
    if not is_varied_text or any(map(table.is_number, levels)):
        return None
    return "date" if are_dates(levels) else "text"


def _type_other_than_number(
    table: Inspected, name: str, values: Distinct, categorical: bool
) -> ValueType | None:
    """Return the type of values that are text or of mixed types, or None if they spell numbers."""
    levels = values.levels
    if isinstance(levels[0], datetime.timedelta | np.timedelta64):
        raise DataError(
            f"{table.header.describe(name)} holds durations. "
            "Convert it to a number of days or seconds, or exclude it."
        )
    if table.has_only_text and all(level.strip().lower() in TRUTH for level in levels):
        return "boolean"
    if categorical:
        return None if table.has_only_text and all(map(table.is_number, levels)) else "text"
    if are_dates(levels):
        return "date"
    if _holds_numbers(table, name, values):
        return None
    _warn_of_twins(table, name, levels)
    return "text"


def _unless_codes(table: Inspected, name: str, code: str | None, categorical: bool) -> ValueType:
    """Return the type of a column of numbers, which is text if it has a `code` such as 007."""
    if code and not categorical:
        warn(
            f"{table.header.describe(name)} is read as text, for the leading zero in "
            f"{quoting_rows(repr(code))}. {table.how_to_get_numbers(name)}",
            Concern.LEADING_ZERO,
            name,
        )
    return "text" if code else "number"


def _holds_numbers(table: Inspected, name: str, values: Distinct) -> bool:
    """Tell whether every value is a number, and refuse a column where nearly every one is."""
    if len(values.levels) > _SAMPLE_SIZE:
        sample = values.levels[:: len(values.levels) // _SAMPLE_SIZE]
        if sum(bool(table.is_number(each)) for each in sample) < len(sample) / 10:
            return False
    verdicts = list(map(table.is_number, values.levels))
    others = [at for at, verdict in enumerate(verdicts) if verdict is False]
    if not others:
        return True
    numeric = [at for at, verdict in enumerate(verdicts) if verdict]
    if not numeric:
        return False
    counts = values.counts()
    share = counts[numeric].sum() / counts[numeric + others].sum()
    by_values = len(numeric) >= max(_MANY_VALUES, _NEARLY_ALL * len(numeric + others))
    column = table.header.describe(name)
    if share >= _NEARLY_ALL or by_values:
        raise DataError(
            f"{column} holds numbers, but also {table.quoted(values, others)}. "
            f"{table.how_to_mend(name)} {table.how_to_get_categories(name)}"
        )
    if share >= _PARTLY:
        warn(
            f"{column} is {share:.0%} numbers, but is read as text since it has "
            f"{table.quoted(values, others)}.",
            Concern.PARTLY_NUMBERS,
            name,
        )
    return False


def _accept_numbers_held_as_text(table: Inspected, name: str, values: Distinct) -> None:
    """Warn of plain numbers, and refuse $1,200 or 12%, which only a file's options explain."""
    column, remedy = table.header.describe(name), table.how_to_get_categories(name)
    if dressed := [at for at, level in enumerate(values.levels) if not _is_float(level)]:
        raise DataError(
            f"{column} holds numbers as text, such as {table.quoted(values, dressed)}. "
            f"Convert it to numbers. {remedy}"
        )
    warn(
        f"{column} holds numbers as text, and is read as numbers. {remedy}",
        Concern.NUMBERS_AS_TEXT,
        name,
    )


def _warn_of_twins(table: Inspected, name: str, levels: list[Any]) -> None:
    """Warn of two categories that are probably one, typed in two ways."""
    if len(levels) > _SAMPLE_SIZE:
        return
    seen: dict[str, str] = {}
    for level in sorted(map(str, levels)):
        twin = seen.setdefault(folded(level).rstrip("."), level)
        if twin != level:
            twins = quoting_rows(f"both {twin!a} and {level!a}", "two spellings of one word")
            warn(
                f"{table.header.describe(name)} has {twins}, which are "
                "different categories. If they mean the same, spell them the same.",
                Concern.SPELLING,
                name,
            )
            return


def _is_code(value: Any) -> bool:
    """Tell whether a value is digits with a leading zero, which a number would lose."""
    return isinstance(value, str) and len(value) > 1 and value[0] == "0" and value.isdigit()


def _is_float(value: Any) -> bool:
    try:
        float(value)
    except (ValueError, OverflowError):
        return False
    return True


def _type_of_class(kind: type) -> ValueType:
    if issubclass(kind, bool | np.bool_):
        return "boolean"
    if issubclass(kind, datetime.date | np.datetime64) or hasattr(kind, "to_timestamp"):
        return "date"
    is_real = issubclass(kind, numbers.Real | Decimal) and not issubclass(kind, np.timedelta64)
    return "number" if is_real else "text"
