"""Dates as people write them, and the periods or segments that a column puts its rows in."""

import datetime
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from binrules.data.columns.arrays import ranked
from binrules.data.columns.table import Days, Table
from binrules.errors import DataError, hint
from binrules.formulas.dates import iso_date
from binrules.scoring import Numbers, Texts
from binrules.spec.fields import plain_number

Period = Literal["day", "week", "month", "quarter", "year"]
Refusal = Callable[[list[int], str], Exception]

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTH_NUMBERS = {"sept": 9} | {
    spelt: number for number, name in enumerate(_MONTHS, 1) for spelt in (name, name[:3])
}
_TIME = re.compile(
    r"(?:T|,? +|:(?=\d\d:\d\d:))\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?"
    r" ?(?:[AP]M)? ?(?:Z|UTC|GMT)?(?:[-+]\d\d(?::?\d\d)?)?$",
    re.IGNORECASE,
)
_YEAR, _NUMBER, _NAME = r"(?P<y>[12]\d{3})", r"\d{1,2}", r"(?P<m>[A-Za-z]{3,9})\.?"
_FORMS = [
    re.compile(each, re.ASCII)
    for each in (
        rf"{_YEAR}[-/.年](?P<m>{_NUMBER})[-/.月](?P<d>{_NUMBER})日?",
        rf"{_YEAR}[-/年](?P<m>{_NUMBER})月?",
        rf"{_YEAR}(?P<m>\d\d)(?P<d>\d\d)?",
        rf"(?P<d>{_NUMBER})\.(?P<m>{_NUMBER})\.{_YEAR}",
        rf"(?P<m>{_NUMBER})[-/]{_YEAR}",
        rf"(?P<d>{_NUMBER})[-. ]*{_NAME}[-, ]*(?P<y>\d{{4}}|\d\d)",
        rf"{_NAME}[- ]*(?:(?P<d>{_NUMBER})(?:st|nd|rd|th)?,? )?{_YEAR}",
        rf"(?P<a>{_NUMBER})[-/](?P<b>{_NUMBER})[-/]{_YEAR}",
    )
]
# These look like dates, but are too unclear to be read without a `date_format`.
_UNCLEAR_FORMS = [
    re.compile(each, re.ASCII)
    for each in (
        rf"(?P<a>{_NUMBER})[-/.](?P<b>{_NUMBER})[-/.](?P<y>\d\d)",
        rf"{_NAME}[- ]?(?P<y>\d\d)",
        rf"{_YEAR}\.(?P<m>{_NUMBER})",
        rf"(?P<a>{_NUMBER})\.(?P<b>{_NUMBER})\.{_YEAR}",
    )
]
# Versions and codes are written like this too: 1.2.10, 1-2-10, 2020.1.3 and 2020.1.
_CODE_LIKE = re.compile(r"\d\d?[-.]\d\d?[-.]\d\d|\d{4}(?:\.\d\d?){1,2}", re.ASCII)
_ANY_TIME = re.compile(r"(?<=\d)(?:T\d| \d\d?[:.]\d\d).*")
_MONTHS_IN_YEAR = 12
_FIRST_DAY, _LAST_DAY = np.datetime64(datetime.date.min), np.datetime64(datetime.date.max)
_VALUES_SAMPLED = 1_000
# Each counts from its origin, in this many units a day.
_COUNTED = {
    "excel": (datetime.date(1899, 12, 30), 1),
    "epoch": (datetime.date(1970, 1, 1), 86_400),
    "epoch-ms": (datetime.date(1970, 1, 1), 86_400_000),
}
_GIVE_FORMAT = (
    "Correct them, or pass --date-format with a pattern such as '%d/%m/%y', "
    "or with excel, epoch or epoch-ms for a count of days, seconds or milliseconds."
)
_GIVE_ORDER = "Pass --date-format '%d/%m/%Y' or --date-format '%m/%d/%Y'."
_CONVERT = "Convert the column to dates, or to text such as 2024-03-31."


def read_dates(
    values: Sequence[Any],
    date_format: str | None,
    refuse: Refusal,
    in_file: bool = False,
    each_alone: bool = False,
) -> Days:
    """Return the day of each value as it is written: a time of day and a zone are ignored.

    Only values `in_file` can be given a format, so only their refusal advises one. A spec's
    inputs are read `each_alone`, so that no row's result depends on the rows beside it.
    """
    readings = cache(_readings)
    days: list[tuple[Any, ...]] = []
    for value in values:
        if value is None or isinstance(value, datetime.date | np.datetime64):
            days.append((value.date() if isinstance(value, datetime.datetime) else value,) * 2)
        elif hasattr(value, "to_timestamp"):
            days.append((value.to_timestamp().date(),) * 2)
        elif each_alone:
            days.append(_read_alone(_as_text(value), date_format))
        elif date_format:
            days.append(_formatted(_as_text(value), date_format))
        else:
            days.append(readings(_TIME.sub("", _as_text(value))))
    if unread := [at for at, each in enumerate(days) if not each]:
        advice = _GIVE_FORMAT if in_file else _CONVERT
        raise refuse(unread, f"They don't fit {date_format!r}." if date_format else advice)

    differing = [at for at, (one, other) in enumerate(days) if one is not other and one != other]
    fitting = [order for order in (0, 1) if all(days[at][order] for at in differing)]
    if differing and len(fitting) != 1:
        advice = _GIVE_ORDER if in_file else _CONVERT
        raise refuse(differing, f"Either the day or the month could come first. {advice}")
    return np.array([each[fitting[0]] for each in days], "datetime64[D]")


def _read_alone(text: str, date_format: str | None) -> tuple[datetime.date | None, ...]:
    """Return a text's readings as `_readings` does, but only those that need no other value.

    ISO text is read whatever the format. Without one, a year needs its century.
    """
    if date_format and (days := _formatted(text, date_format)):
        return days
    if day := iso_date(text):
        return day, day
    text = _TIME.sub("", text)
    if date_format or not re.search(r"\d{4}", text):
        return ()
    found = _readings(text)
    return (found[0] or found[1], found[1] or found[0]) if found else ()


def are_dates(values: Sequence[Any], share: float = 1, *, readable: bool = True) -> bool:
    """Tell whether at least this share of a column's distinct values are dates written as text.

    Unless they must be `readable` without a format, 3/2/24 and Feb-24 count too.
    """
    forms = _FORMS if readable else _FORMS + _UNCLEAR_FORMS

    def is_date(value: Any) -> bool:
        text = value.strip() if isinstance(value, str) else ""
        day = _TIME.sub("", text)
        day = day if readable else _ANY_TIME.sub("", day)
        return not text.isdigit() and bool(_readings(day, forms))

    step = len(values) // _VALUES_SAMPLED
    if step > 1 and not any(map(is_date, values[::step])):
        return False  # A column of identifiers is slow to rule out one value at a time.
    spare, code_like = len(values) - share * len(values), []
    for value in values:
        if not is_date(value):
            spare -= 1
            if spare < 0:
                return False
        elif _CODE_LIKE.fullmatch(value.strip()):
            code_like.append(value.strip())
    if 2 * len(code_like) > len(values):
        return _follow_calendar(code_like)
    return len(values) > 0


def _follow_calendar(texts: Sequence[str]) -> bool:
    """Tell whether their parts are padded to two digits, or one varies as much as months do."""
    parts = [[part for part in re.split(r"[-.]", text) if len(part) <= 2] for text in texts]
    if all(len(part) == 2 for each in parts for part in each):
        return True
    return any(len(set(place)) >= _MONTHS_IN_YEAR for place in list(zip(*parts, strict=False))[:2])


def are_date_numbers(numbers: NDArray[Any]) -> bool:
    """Tell whether all of these are dates written as whole numbers, such as 20240203."""
    if not np.all((numbers >= 1900_01_01) & (numbers <= 2100_12_31)):
        return False
    months, days = numbers // 100 % 100, numbers % 100
    return bool(np.all((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)))


def day_numbers(days: Days) -> Numbers:
    """Return each day's number from 1970, with NaN for missing."""
    return np.where(np.isnat(days), np.nan, days.view(np.int64))


def _as_text(value: Any) -> str:
    is_whole = isinstance(value, float) and value.is_integer()
    return str(int(value) if is_whole else value).strip()


def _readings(
    text: str, forms: Sequence[re.Pattern[str]] = _FORMS
) -> tuple[datetime.date | None, ...]:
    """Return the date if days come first, and if months do; or nothing, if it is no date."""
    matches = filter(None, (form.fullmatch(text) for form in forms))
    return next(filter(any, map(_days_of, matches)), ())


def _days_of(found: re.Match[str]) -> tuple[datetime.date | None, ...]:
    parts = found.groupdict()
    year = int(parts["y"])
    if year < 100:
        year += 1900 if year >= 69 else 2000  # As strptime has it.
    if "a" in parts:
        first, second = int(parts["a"]), int(parts["b"])
        days = _day(year, second, first), _day(year, first, second)
    else:
        month = parts["m"]
        number = int(month) if month.isdigit() else _MONTH_NUMBERS.get(month.lower(), 0)
        day = _day(year, number, int(parts.get("d") or 1))
        days = day, day
    return days


def _day(year: int, month: int, day: int) -> datetime.date | None:
    try:
        return datetime.date(year, month, day)
    except ValueError:
        return None


def _formatted(text: str, date_format: str) -> tuple[datetime.date, ...]:
    try:
        if date_format in _COUNTED:
            origin, per_day = _COUNTED[date_format]
            return (origin + datetime.timedelta(float(text) // per_day),) * 2
        has_time = "%H" in date_format or "%I" in date_format
        return (_parsed(text if has_time else _TIME.sub("", text), date_format),) * 2
    except (ValueError, OverflowError, re.error):
        return ()


def _parsed(text: str, date_format: str) -> datetime.date:
    return datetime.datetime.strptime(text, date_format).date()


def read_groups(table: Table, name: str, period: str | None = None) -> Texts:
    """Return each row's group. Groups are in order and not empty; dates go by month by default."""
    if period is not None and period not in get_args(Period):
        raise DataError(f"There is no period {period!r}. {hint(period, get_args(Period))}")
    kind = "date" if period else table.type_of(name, categorical=True)
    if is_dated(table, name, kind):
        return group_days(table.dates(name), period or "month")
    if kind == "text":
        texts = table.texts(name)
        used = np.flatnonzero(np.bincount(texts.codes[texts.codes >= 0])).tolist()
        if not table.is_ordered(name):
            used.sort(key=texts.levels.__getitem__)
        moves = np.full(len(texts.levels) + 1, -1, np.int32)
        moves[used] = np.arange(len(used))
        return Texts(moves.take(texts.codes), [texts.levels[at] for at in used])
    numbers = table.numbers(name)
    missing = np.isnan(numbers)
    values = np.unique(numbers[~missing])
    labels = [str(bool(v)).lower() if kind == "boolean" else str(plain_number(v)) for v in values]
    return Texts(np.where(missing, -1, values.searchsorted(numbers)), labels)


def is_dated(table: Table, name: str, kind: str) -> bool:
    """Tell whether a column of this type is grouped as dates."""
    if kind != "text" or table.is_ordered(name):
        return kind == "date"
    levels = table.texts(name).levels
    # Most values are enough, so that one mistyped date is reported and not made a segment.
    return are_dates(levels[:: len(levels) // 200 + 1], share=0.5)


def group_days(days: Days, period: str) -> Texts:
    """Return each day's period. Periods are in order, and not empty."""
    if len(beyond := days[(days < _FIRST_DAY) | (days > _LAST_DAY)]):
        raise DataError(
            f"The date {beyond[0]} is outside the years 1 to 9999, so it is in no period. "
            "Leave blank a date that stands for infinity."
        )
    dated = ~np.isnat(days)
    seen, ranks = ranked(days[dated].view(np.int64))
    labels = [period_label(day, period) for day in seen.view(days.dtype).tolist()]
    positions = {label: at for at, label in enumerate(dict.fromkeys(labels))}
    codes = np.full(len(days), -1, np.int32)
    codes[dated] = np.array([positions[label] for label in labels], np.int32).take(ranks)
    return Texts(codes, list(positions))


def period_label(day: datetime.date, period: str) -> str:
    """Name the period of a day, so that names sort in time order. Weeks are ISO weeks."""
    if period == "week":
        year, week, _ = day.isocalendar()
        return f"{year}-W{week:02}"
    if period == "quarter":
        return f"{day.year}-Q{(day.month + 2) // 3}"
    return day.isoformat()[: {"year": 4, "month": 7, "day": 10}[period]]
