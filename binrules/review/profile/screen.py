"""A profile in one screen: a line for each column, and the latest periods."""

from dataclasses import replace

from binrules.render.grid import Grid
from binrules.review.profile import tables
from binrules.review.profile.findings import Findings

REST = "Add --all for each column's values, and for every period."

_MOST_PERIODS = 8


def profile_in_brief(found: Findings) -> list[Grid]:
    """Join the two tables of columns. With a target, what a fit finds replaces the values."""
    summary, columns, verdicts, periods = tables.digest(found)
    left_out = ("values", "distinct", "psi_period") if found.outcomes else ("psi_period",)
    every = dict.fromkeys([*columns.fields, *verdicts.fields])
    fields = [each for each in every if each.key not in left_out]
    notes = [*([] if found.outcomes else columns.notes), *verdicts.notes]
    if len(periods.rows) > _MOST_PERIODS:
        title = f"{periods.title}: the last {_MOST_PERIODS} of {len(periods.rows):,}"
        periods = replace(periods, title=title, rows=periods.rows[-_MOST_PERIODS:])
    return [summary, replace(columns, fields=fields, notes=notes), periods]
