"""The table that reads stored values as numbers, text or dates."""

import copy
import math
import numbers
import operator
import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from binrules.data.columns.adapters import Distinct, Stored
from binrules.data.columns.cleanings import Cleanings, combined, with_spelt_codes
from binrules.data.columns.dates import are_dates, day_numbers, read_dates
from binrules.data.columns.inference import infer_type
from binrules.data.columns.names import Names
from binrules.data.columns.numbers import UnclearNumberError, is_number
from binrules.data.columns.table import Days, Rows, Table
from binrules.errors import DataError, quoting_rows, with_more
from binrules.rules import AS_IT_IS, Card, Cleaning, ValueType
from binrules.scoring import Column, Numbers, Texts
from binrules.spec.cleaning import TRUTH
from binrules.spec.fields import plain_text

# No currency has four letters, and no word for infinity or for missing has a digit after them.
_LABEL = re.compile(r"[A-Za-z]{4}\D*\d")
_MOST_LEVELS_KEPT = 30_000
_MOST_VALUES_QUOTED = 5
_LONGEST_VALUE_QUOTED = 60


class NoNumberError(DataError):
    """A column of numbers has values that are none. It gives a problem, a remedy and the name."""

    def __str__(self) -> str:
        return ". ".join(self.args[:2])


class ValueTable(Table):
    """A table of stored columns, as a frame or a file holds them.

    If it `has_only_text`, as a CSV file does, text is how it writes numbers and booleans too.
    """

    is_file = False
    has_only_text = False
    date_format: str | None = None
    cleanings = Cleanings()

    def __init__(
        self,
        names: Names,
        rows: int,
        column: Callable[[int], Stored] = lambda _: Stored(),
        where: Callable[[int], str] = "position {:,}".format,
    ) -> None:
        self.header = names
        self._column_at = column
        self._rows = rows
        self._where = where
        self._kept: dict[str, Distinct] = {}
        self._forget_readings()

    def column_at(self, position: int) -> Stored:
        return self._column_at(position)

    def _forget_readings(self) -> None:
        """Empty what is remembered of the columns, where that depends on their cleaning."""
        self._types: dict[tuple[str, bool], ValueType] = {}
        self._cleanings: dict[str, Cleaning] = {}
        self._kept_dates: dict[tuple[str, bool], tuple[Days, Rows]] = {}
        vars(self).pop("_own_names", None)

    def with_cleanings(self, cleanings: Cleanings) -> Self:
        if cleanings == self.cleanings:
            return self
        table = copy.copy(self)
        table.cleanings = cleanings
        table._forget_readings()
        return table

    def for_card(self, card: Card) -> Self:
        return self.with_cleanings(self.cleanings.for_card(card))

    def cleaning_of(self, name: str) -> Cleaning:
        if name not in self._cleanings:
            self._cleanings[name] = self._settle_cleaning(self._given_name(name))
        return self._cleanings[name]

    def _given_name(self, name: str) -> str:
        """Return what the spec or the recipe calls a column, which a file may write otherwise."""
        if name in self.cleanings.decided or name in self.cleanings.asked:
            return name
        return self._own_names.get(self.find(name), name)

    @cached_property
    def _own_names(self) -> dict[str, str]:
        found = {}
        for name in (*self.cleanings.asked, *self.cleanings.decided):
            with suppress(DataError):
                found[self.find(name)] = name
        return found

    def _settle_cleaning(self, name: str) -> Cleaning:
        cleanings, read_code = self.cleanings, partial(self._code, name)
        if (decided := cleanings.decided.get(name)) is None:
            return with_spelt_codes(cleanings.asked.get(name, cleanings.default), read_code)
        if not cleanings.late_na.words:
            return decided
        return combined(decided, with_spelt_codes(cleanings.late_na, read_code))

    def _code(self, name: str, word: str) -> float:
        """Return the number that a word for missing spells in this column."""
        return ValueTable._number(self, word)

    @property
    def names(self) -> Sequence[str]:
        return self.header.listed

    @property
    def rows(self) -> int:
        return self._rows

    def find(self, name: object) -> str:
        return self.header.all[self.header.position(name)]

    def where(self, row: int) -> str:
        return self._where(row)

    def stored(self, name: str) -> Stored:
        """Return the column as it is held, before any cleaning."""
        return self.column_at(self.header.position(name))

    def is_categorical(self, name: str) -> bool:
        return self.stored(name).categorical

    def is_ordered(self, name: str) -> bool:
        return self.stored(name).ordered

    def type_of(self, name: str, categorical: bool = False) -> ValueType:
        if (name, categorical) not in self._types:
            self._types[name, categorical] = infer_type(self, name, categorical)
        return self._types[name, categorical]

    def read(self, name: str, value_type: ValueType) -> Column:
        if value_type == "text":
            return self._texts(name)
        if value_type == "date":
            return day_numbers(self._days(name, each_alone=True))
        return self._numbers(name, is_boolean=value_type == "boolean")

    def as_written(self, name: str, value_type: ValueType, rows: slice) -> list[Any]:
        # Not `self.read`, in which a file's `na` may have had its say.
        read = ValueTable.read(self, name, value_type)[rows].tolist()
        values = [None if each != each else each for each in read]
        if value_type == "text" or self.stored(name).type:
            return values
        distinct = self._distinct(name)
        held = [distinct.levels[at] if at >= 0 else None for at in distinct.codes[rows].tolist()]
        pairs = zip(held, values, strict=True)
        return [plain_text(own) if isinstance(own, str) else value for own, value in pairs]

    def ids(self, name: str) -> list[Any]:
        values = self._distinct(name)
        return list(map([*values.levels, None].__getitem__, values.codes.tolist()))

    def _texts(self, name: str) -> Texts:
        values = self._distinct(name)
        if set(map(type, values.levels)) - {str}:
            others = [at for at, level in enumerate(values.levels) if not isinstance(level, str)]
            if len(values.rows_of(others)):
                quoted = self.quoted(values, others)
                raise DataError(
                    f"{self.header.describe(name)} must be text, but has {quoted}. "
                    f"{self.how_to_get_text(name)}"
                )
            plain = [plain_text(v) if isinstance(v, str) else None for v in values.levels]
            values = values.renamed(plain)
        return Texts(values.codes, values.levels)

    def dates(self, name: str) -> Days:
        return self._days(name, each_alone=False)

    def _days(self, name: str, each_alone: bool) -> Days:
        """Return the days. A word for missing that spells a date matches it in any form.

        Where a formula reads `each_alone`, only an ISO word does, as in every target.
        """
        days, cleaning = self.stored(name).days(), self.cleaning_of(name)
        if days is None:
            days = self._read_dates(name, each_alone)
        never = [np.datetime64(day) for day in cleaning.days]
        for word in (each for each in cleaning.words if not each_alone and are_dates([each])):
            with suppress(DataError):  # Alone, 01/02/1900 is no certain day.
                never.append(read_dates([word], None, lambda _, why: DataError(why))[0])
        return np.where(np.isin(days, never), np.datetime64("NaT"), days) if never else days

    def _read_dates(self, name: str, each_alone: bool) -> Days:
        if kept := self._kept_dates.get((name, each_alone)):
            days, codes = kept
            return days.take(codes)
        values = self._distinct_dates(name)

        def refuse(positions: list[int], advice: str) -> DataError:
            quoted = self.quoted(values, positions)
            return DataError(
                f"{self.header.describe(name)} must be dates, but has {quoted}. {advice}"
            )

        levels = zip(values.levels, values.counts().tolist(), strict=True)
        used = [level if count else None for level, count in levels]
        days = read_dates([*used, None], self.date_format, refuse, self.is_file, each_alone)
        if len(used) <= _MOST_LEVELS_KEPT:
            self._kept_dates[name, each_alone] = days, values.narrowed().codes
        return days.take(values.codes)

    def how_to_mend(self, name: str) -> str:
        """Return the remedy for values that are no numbers, which concerns this column alone."""
        if (name := self._given_name(name)) in self.cleanings.decided:
            return f"Correct them or, if one means missing, {how_to_list_as_missing(name)}"
        return (
            f"Correct them or, if one means missing, pass --set {shlex.quote(f'{name}.na=TEXT')} "
            f"(in Python, na={{{name!r}: ['TEXT']}})."
        )

    def how_to_get_text(self, name: str) -> str:
        return (
            f"Read the column as text, as with read_csv(dtype={{{name!r}: 'string'}}), "
            "or, if it has lost no leading zeros, convert it with "
            ".convert_dtypes().astype('string')."
        )

    def how_to_get_categories(self, name: str) -> str:
        return "If its values are categories, convert it with .astype('string').astype('category')."

    def how_to_get_numbers(self, name: str) -> str:
        return "If it holds amounts, convert it to numbers."

    def _distinct(self, name: str) -> Distinct:
        """Return the distinct values, and keep them if that takes two bytes a row or less."""
        if not (values := self._kept.get(name)):
            values = self.stored(name).distinct()
            if len(values.levels) <= _MOST_LEVELS_KEPT:
                values = self._kept[name] = values.narrowed()
        return values

    def values_at(self, name: str, rows: Rows) -> list[Any]:
        stored = self.stored(name)
        if (sample := stored.at(rows)) is None:
            return []
        levels = self.present(name, sample.distinct()).levels
        # If none repeats, the rest may never be read, and a stray value there would go unseen.
        return [] if len(levels) == len(rows) and not stored.texts() else levels

    def _distinct_dates(self, name: str) -> Distinct:
        return self.present(name)

    def present(self, name: str, values: Distinct | None = None) -> Distinct:
        """Return the column's values, or these, less any that are missing as numbers or dates."""
        values = values or self._distinct(name)
        cleaning = self.cleaning_of(name)

        def present(value: Any) -> Any:
            if isinstance(value, str):
                return cleaning.among_numbers([value])[0]
            return None if isinstance(value, int | float) and value in cleaning.codes else value

        if set(map(type, values.levels)) <= {str}:
            levels = cleaning.among_numbers(values.levels)
        else:
            levels = list(map(present, values.levels))
        return values if all(map(operator.is_, levels, values.levels)) else values.renamed(levels)

    def _number(self, value: Any) -> float:
        is_real = isinstance(value, str | numbers.Real | Decimal | np.bool_)
        if not is_real or isinstance(value, np.timedelta64):
            raise ValueError
        if isinstance(value, str) and AS_IT_IS.is_no_number(value):
            return math.nan
        if isinstance(value, str) and ("_" in value or not value.isascii()):
            raise ValueError  # `float` reads these, but no generated target does.
        return float(value)

    def _reader(self, name: str) -> Callable[[Any], float]:
        """Return the function that reads one value of this column as a number."""
        is_no_number = self.cleaning_of(name).is_no_number
        return lambda v: math.nan if isinstance(v, str) and is_no_number(v) else self._number(v)

    def _numbers(self, name: str, is_boolean: bool) -> Numbers:
        doubles = self.stored(name).doubles()
        return self._spread(name, self._distinct(name), is_boolean) if doubles is None else doubles

    def _spread(self, name: str, values: Distinct, is_boolean: bool) -> Numbers:
        """Read each distinct value once, and give each row its number."""
        read_number = self._reader(name)

        def read(value: Any) -> float:
            word = value.strip().lower() if is_boolean and isinstance(value, str) else ""
            return TRUTH[word] if word in TRUTH else read_number(value)

        found = np.full(len(values.levels) + 1, math.nan)
        failures: dict[int, str] = {}
        for at, level in enumerate(values.levels):
            try:
                found[at] = read(level)
            except (ValueError, OverflowError) as error:
                failures[at] = str(error) if isinstance(error, UnclearNumberError) else ""
        if failures and len(rows := values.rows_of(list(failures))):
            advice = failures[int(values.codes[rows[0]])]
            alike = [at for at in failures if bool(failures[at]) == bool(advice)]
            wanted = "true or false" if is_boolean else "numbers"
            quoted = self.quoted(values, alike)
            problem = f"{self.header.describe(name)} must be {wanted}, but has {quoted}"
            if advice:
                raise DataError(f"{problem}. {advice}")
            raise NoNumberError(problem, self.how_to_mend(name), self.find(name))
        return found.take(values.codes)

    def reads_as_numbers(self, name: str) -> bool:
        """Tell whether a quick way to read the whole column as numbers succeeds."""
        return False

    def first_code(self, name: str) -> str | None:
        """Return the first value like 007 in a column that `reads_as_numbers`."""
        return None

    def is_number(self, value: Any) -> bool | None:
        """Tell whether a value spells a number, or return None if it stands for missing."""
        if type(value) is str and _LABEL.match(value):
            return False
        try:
            return None if math.isnan(self._number(value)) else True
        except (UnclearNumberError, OverflowError):
            return True
        except ValueError:
            return isinstance(value, str) and is_number(value)

    def quoted(self, values: Distinct, positions: list[int]) -> str:
        """Quote, for a message, the first rows that hold the levels at these positions."""
        rows = values.rows_of(positions)
        named = [
            f"{_shown(values.levels[values.codes[row]])} ({self.where(row)})"
            for row in rows[:_MOST_VALUES_QUOTED].tolist()
        ]
        return quoting_rows(
            with_more(named, len(rows)),
            f"values that `binrules profile` shows ({len(rows):,} in all)",
        )


def table_of_values(names: Names, values: Stored, count: int) -> ValueTable:
    """Return a table of one column's fetched values, each of which may stand for many rows."""
    return ValueTable(names, count, lambda _: values, lambda _: "in some rows")


def how_to_list_as_missing(name: str, value: str = "TEXT") -> str:
    return (
        f"put that in the spec: binrules edit na SPEC {shlex.quote(name)} -- {shlex.quote(value)}"
    )


def _shown(value: Any) -> str:
    if isinstance(value, int) and value.bit_length() > 1024:
        return "a number too large for a double"
    text = repr(str(value)) if isinstance(value, str) else str(value)
    return text if len(text) <= _LONGEST_VALUE_QUOTED else text[:_LONGEST_VALUE_QUOTED] + "…"
