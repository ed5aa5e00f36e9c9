"""A profile in one screen: a line for each column, and the latest periods."""

from dataclasses import replace

from binrules.render.grid import Grid, Row, abridged
from binrules.review.profile import tables
from binrules.review.profile.findings import Findings

REST = "Add --all for every column and period, with values and reasons."

_MOST_COLUMNS_AND_PERIODS = ((40, 8), (24, 4), (18, 3), (14, 3), (10, 3), (6, 3))
_MOST_NOTES = 5
_HEADINGS = {"codes": "Codes", "left_out": "A fit drops it"}


def versions(found: Findings) -> list[list[Grid]]:
    """Give the usual tables, and then ever shorter versions of them."""
    whole = tables.digest(found)
    return [whole, *(_in_brief(found, whole, *most) for most in _MOST_COLUMNS_AND_PERIODS)]


def _in_brief(found: Findings, whole: list[Grid], most: int, most_periods: int) -> list[Grid]:
    """Join the two tables of columns. With a target, what a fit finds replaces the values."""
    summary, columns, verdicts, periods = whole
    left_out = ("values", "distinct", "psi_period") if found.outcomes else ("psi_period",)
    every = dict.fromkeys([*columns.fields, *verdicts.fields])
    fields = [
        replace(each, heading=_HEADINGS.get(each.key, each.heading))
        for each in every
        if each.key not in left_out
    ]
    notes = [*([] if found.outcomes else columns.notes), *verdicts.notes[:_MOST_NOTES]]
    if more := len(verdicts.notes[_MOST_NOTES:]):
        notes.append(f"Further warnings: {more:,}.")
    weak = {each.name for each in found.columns if each.binning and each.left_out}
    rows = [
        {**row, "left_out": "in selection"} if row["column"] in weak else row
        for row in columns.rows
    ]
    columns = replace(columns, fields=fields, rows=rows, notes=notes)
    if len(rows) > most + 1:
        title = "Columns, the most notable first"
        columns = abridged(replace(columns, title=title, rows=sorted(rows, key=_notability)), most)
    if len(periods.rows) > most_periods:
        title = f"{periods.title}: the last {most_periods} of {len(periods.rows):,}"
        periods = replace(periods, title=title, rows=periods.rows[-most_periods:])
    return [summary, columns, periods]


def _notability(row: Row) -> tuple[bool, bool, bool, float]:
    """Put signs of a leak first, then unstable columns, those with codes, and the strongest."""
    has_codes = row["codes"] and not row["left_out"]
    return not row["leak"], not row.get("unstable"), not has_codes, -(row.get("iv") or 0)
