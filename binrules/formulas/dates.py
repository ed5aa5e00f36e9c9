"""What a date is, and how the time between two dates is counted.

Dates are those of the Gregorian calendar, from the year 1 to 9999. A span counts whole units
completed, so swapping its ends changes only its sign. A month is complete once the start's day of
the month comes round: 31 January to 28 February is no month, and to 1 March it is one. Likewise a
year from 29 February ends on 1 March, unless it ends in a leap year.
"""

import datetime
import re

# In `month_position` every month has 32 places, so each unit has a fixed length.
PLACES = {"months_between": 32, "years_between": 12 * 32}

_FOURFOLD = "(?:[02468][048]|[13579][26])"
_LEAP_YEAR = f"(?:[0-9][0-9](?!00){_FOURFOLD}|{_FOURFOLD}00)"
_NO_SUCH_DAY = f"0000|.....(?:02-30|(?:0[2469]|11)-31)|(?!{_LEAP_YEAR}).....02-29"
_TIME = (
    "[T ][0-9][0-9]:[0-9][0-9](?::[0-9][0-9](?:[.][0-9]+)?)?(?:Z|[+-][0-9][0-9](?::?[0-9][0-9])?)?"
)
ISO_DATE = f"(?!{_NO_SUCH_DAY})([0-9]{{4}})-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])(?:{_TIME})?"
"""The whole of a text that generated code takes for a date, with groups for year, month and day.

It is a real day as YYYY-MM-DD. A time and a zone may follow, and are ignored. The pattern means
the same in Python, JavaScript and Java.
"""


def iso_date(text: str) -> datetime.date | None:
    """The date that the text spells, if `ISO_DATE` accepts it."""
    found = re.fullmatch(ISO_DATE, text)
    return datetime.date(*map(int, found.groups())) if found else None


def month_position(date: datetime.date) -> int:
    return (date.year * 12 + date.month) * PLACES["months_between"] + date.day


def span(function: str, start: datetime.date, end: datetime.date) -> int:
    """The result of `days_between`, `months_between` or `years_between`."""
    if function == "days_between":
        return (end - start).days
    return int((month_position(end) - month_position(start)) / PLACES[function])


def as_digits(date: datetime.date) -> float:
    """A date as generated code holds it: the number YYYYMMDD, which sorts as dates do."""
    return float(date.year * 10_000 + date.month * 100 + date.day)
