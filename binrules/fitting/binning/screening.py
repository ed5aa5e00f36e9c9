"""Columns that a card leaves out by their nature: protected, constant, dates and identifiers."""

import math
import re
from collections.abc import Sequence
from functools import partial
from itertools import compress

import numpy as np

from binrules.data.columns.dates import are_date_numbers, are_dates
from binrules.data.counts.counter import Counter
from binrules.fitting.binning.protected import protected_attribute, words_of
from binrules.scoring import Numbers, Texts
from binrules.spec.evidence import Dropped

_CONSTANT = "constant"
DATE = "a date"
IDENTIFIER = "looks like an identifier"

_FEWEST_VALUES = 20
_GLANCE = 256
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key))$|[a-z]I[dD]$|^(?i:id)[\W_]")
_NUMBER_NAME = re.compile(
    r"\b(account|acct|agreement|app|application|borrower|card|case|client|contract|cust|customer"
    r"|loan|member|order|phone|policy|ref|reference|serial) ?(id|no|nr|nbr|num|number|ref)\b"
)
_LOWEST_ISSUED = 10**8
_NEARLY_UNIQUE = 0.99
# If a tenth of the rows repeat another, 30 √rows of them are expected to hold 90 repeats or more.
_SAMPLE_PER_ROOT = 30
# A few mistyped dates, or a word for one that is absent, don't make a column categories.
_DATE_SHARE = 0.9


def screen(counter: Counter, names: Sequence[str]) -> list[Dropped]:
    """Find the columns that a card should leave out unless the user names them."""
    reasons = zip(names, counter.each(partial(reason_to_leave_out, counter), names), strict=True)
    return [Dropped(name=name, reason=reason) for name, reason in reasons if reason]


def reason_to_leave_out(counter: Counter, name: str) -> str | None:
    """Say why a column is no feature unless the user names it, if there is a reason."""
    if reason := protected_reason(name):
        return reason
    kind = counter.type_of(name, categorical=counter.is_categorical(name))
    if kind == "date":
        return DATE
    if kind == "text" and _is_plainly_unique(counter, name):
        return IDENTIFIER
    found = counter.occurrences(name, kind)
    if isinstance(found.column, Texts):
        return _judge_texts(found.column, found.rows, name)
    return _judge_numbers(found.column, found.rows, name)


def holds_dates(counter: Counter, name: str) -> bool:
    """Tell whether a column holds dates, whether typed, as text or as numbers like 20240131."""
    return reason_to_leave_out(counter, name) == DATE


def protected_reason(name: str) -> str | None:
    """Say why a column is left out, if its name says that it holds a protected attribute."""
    attribute = protected_attribute(name)
    return attribute and f"a protected attribute ({attribute}); name it in features to keep it"


def _is_plainly_unique(counter: Counter, name: str) -> bool:
    """Tell an identifier by a sample, since reading all its texts can take half of a fit."""
    size = _SAMPLE_PER_ROOT * math.isqrt(counter.rows)
    texts = counter.unrepeated(name, size) if size < counter.rows / 4 else []
    return set(map(type, texts)) == {str} and not are_dates(texts, share=0.5, readable=False)


def _judge_texts(column: Texts, repeats: Numbers | None, name: str) -> str | None:
    rows = np.bincount(column.codes.astype(np.intp) + 1, repeats, minlength=1)
    if np.count_nonzero(rows) <= 1:
        return _CONSTANT
    seen = list(compress(column.levels, (rows[1:] > 0).tolist()))
    if are_dates(seen, _DATE_SHARE, readable=False):
        return DATE
    varied = len(seen) >= max(_fewest_distinct(name, rows.sum()), _FEWEST_VALUES)
    return IDENTIFIER if varied else None


def _judge_numbers(column: Numbers, repeats: Numbers | None, name: str) -> str | None:
    glance = column[:_GLANCE]
    if np.any(glance > np.floor(glance)) and np.any(glance != glance[0]):
        return None
    lowest, highest = np.fmin.reduce(column), np.fmax.reduce(column)
    if np.isnan(lowest) or (column == lowest).all():
        return _CONSTANT
    fewest_distinct = _fewest_distinct(name, len(column) if repeats is None else repeats.sum())
    dated = are_date_numbers(np.array([lowest, highest]))
    if not dated and (highest - lowest + 1 < fewest_distinct or np.isinf([lowest, highest]).any()):
        return None
    distinct = np.unique(column)
    distinct = distinct[~np.isnan(distinct)]
    if np.any(distinct != np.floor(distinct)):
        return None
    if dated and are_date_numbers(distinct):
        return DATE
    if len(distinct) < max(fewest_distinct, _FEWEST_VALUES):
        return None
    # Amounts repeat by chance, as birthdays do. A counter repeats far less than its range allows.
    present = column == column
    rows = np.count_nonzero(present) if repeats is None else repeats[present].sum()
    by_chance = rows**2 / 2 / (highest - lowest + 1)
    counted = by_chance > 20 * (1 + rows - len(distinct))
    # Amounts differ in length, where issued numbers are long and all of one length.
    is_issued = lowest >= _LOWEST_ISSUED and len(f"{lowest:.0f}") == len(f"{highest:.0f}")
    is_issued = is_issued and len(distinct) >= _NEARLY_UNIQUE * rows
    return IDENTIFIER if counted or is_issued or is_named_as_identifier(name) else None


def is_named_as_identifier(name: str) -> bool:
    """Tell whether a name is like `loan_id` or `LoanNr_ChkDgt`, and unlike `number_of_trades`."""
    return bool(_ID_NAME.search(name) or _NUMBER_NAME.search(" ".join(words_of(name))))


def _fewest_distinct(name: str, rows: float) -> float:
    """Return how many distinct values make a column look like an identifier.

    A customer's id repeats over their loans, so a column named like one needs fewer values.
    """
    return rows * (0.1 if _ID_NAME.search(name) else 0.9)
