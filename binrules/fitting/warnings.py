"""Giving a fit's warnings at its end: those that bear on the spec, worst first."""

from collections.abc import Collection, Sequence
from itertools import groupby

from binrules.errors import Concern, HeldWarning, listing, warn
from binrules.fitting.binning.screening import is_named_as_identifier

# With more warnings of one concern about single columns, the first stands for the rest.
_MOST_ALIKE = 5
_MISREAD = (Concern.PARTLY_NUMBERS, Concern.LEADING_ZERO)


def give_warnings(held: Sequence[HeldWarning], columns: Collection[str] | None) -> None:
    """Give the warnings that bear on a spec that reads these columns, or on any, if it is None."""
    ordered = sorted(dict.fromkeys(held), key=lambda each: (each.concern, each.column or ""))
    unused = set() if columns is None else {each.column for each in held} - {None, *columns}
    bearing = (each for each in ordered if each.column not in unused or _is_misread(each))
    for concern, group in groupby(bearing, lambda each: each.concern):
        alike = list(group)
        first, *others = dict.fromkeys(each.column for each in alike)
        if len(others) >= _MOST_ALIKE:
            more = f"There are warnings of this kind for {listing(others)} too."
            messages = [each.message for each in alike if each.column == first]
            warn(" ".join([*messages, more]), concern)
        else:
            for each in alike:
                each.give()


def _is_misread(held: HeldWarning) -> bool:
    """Tell whether a column may be left out only because it was read as text. An id is not."""
    return held.concern in _MISREAD and not is_named_as_identifier(held.column or "")
