"""The tables of a profile."""

from collections.abc import Callable, Mapping
from typing import Any

from binrules.data.counts.labelling import with_rows
from binrules.errors import listing
from binrules.render.grid import (
    BADS,
    EVENT_RATE,
    IV,
    PSI,
    ROWS,
    SHARE,
    Field,
    Grid,
    facts,
    filled,
    warning,
)
from binrules.review.profile.columns import QUANTILES
from binrules.review.profile.findings import ColumnProfile, Findings
from binrules.review.tables.means import in_means
from binrules.rules.labels import values_label

_COLUMN = Field("column", "Column")
_PERIOD = Field("period", "Period")
_TYPE = Field("type", "Type")
_MISSING = Field("missing_share", "Missing", "share")
_DISTINCT = Field("distinct", "Distinct", "count")
_CODES = Field("codes", "Likely codes")
_SHAPE = Field("shape", "Shape")
_WORST = Field("psi_period", "In")
_LEFT_OUT = Field("left_out", "A fit leaves it out")
_LEVELS_SHOWN = 3


def digest(found: Findings) -> list[Grid]:
    """Give the tables that fit a screen."""
    rows = [
        _row(each, found.rows) | {"values": _values(each, found.rows)} for each in found.columns
    ]
    values = [_COLUMN, _TYPE, _MISSING, _DISTINCT, Field("values", "Values"), _CODES]
    notes = ["Numbers and dates show p5, median and p95, without codes. Rare values are not shown."]
    if sampled := [each.name for each in found.columns if each.facts.is_lower_bound]:
        notes.append(f"The distinct values of {listing(sampled)} are those of a sample.")
    verdicts = filled([IV, _SHAPE, PSI, _WORST, _LEFT_OUT], rows)
    judged = [row for row in rows if any(row.get(each.key) is not None for each in verdicts)]
    return [
        summary(found),
        Grid("Columns", filled(values, rows), rows, notes=notes),
        Grid("For a fit", [_COLUMN, *verdicts], judged, notes=_warnings(found)),
        periods(found),
    ]


def summary(found: Findings) -> Grid:
    values: dict[str, str | None] = {"Rows": f"{found.rows:,}"}
    if found.recipe.where:
        values["Rows"] = (
            f"{found.rows:,} of {found.all_rows:,}, where {'; '.join(found.recipe.where)}"
        )
    values |= {"Columns": f"{len(found.columns):,}", "Target": found.recipe.target}
    if (outcomes := found.outcomes) and found.is_loss:
        values["With a value"] = f"{outcomes.labelled:,}, with a mean of {outcomes.event_rate:.1%}"
    elif outcomes:
        rate, goods = outcomes.event_rate, outcomes.labelled - outcomes.bads
        labels = f": {with_rows(outcomes.left_out)}" if outcomes.left_out else ""
        values |= {
            "Goods": f"{goods:,}: {listing(outcomes.labelling.non_event)}",
            "Bads": f"{outcomes.bads:,}, a rate of {rate:.1%}: {listing(outcomes.labelling.event)}",
            "Indeterminate": f"{outcomes.indeterminate:,}{labels}"
            if outcomes.indeterminate
            else None,
            "Unlabelled": f"{outcomes.unlabelled:,}" if outcomes.unlabelled else None,
            "Rejected": f"{outcomes.rejected:,}" if outcomes.rejected else None,
        }
    if any(
        each.binning and each.binning.training and each.binning.training.is_weighted
        for each in found.columns
    ):
        values["Weighted"] = "only the fit's bins, with their IV and shape"
    return facts(found.name, values)


def columns(found: Findings) -> Grid:
    """Give a line to each column, with all its figures."""
    fields = [
        *(_COLUMN, _TYPE, _MISSING, _DISTINCT, Field("distinct_is_lower_bound", "")),
        *(Field(key, key) for key in QUANTILES),
        *(_CODES, IV, _SHAPE, Field("leak", "Sign of a leak"), PSI, _WORST),
        *(Field("unstable", ""), _LEFT_OUT),
    ]
    rows = [_row(each, found.rows) | {"codes": list(each.facts.codes)} for each in found.columns]
    return Grid("Columns", fields, rows)


def _row(column: ColumnProfile, rows: int) -> dict[str, Any]:
    own = column.facts
    row: dict[str, Any] = {
        "column": own.name,
        "type": own.type,
        "missing_share": None if own.missing is None else float(own.missing.sum() / rows),
        "distinct": own.distinct,
        "distinct_is_lower_bound": own.is_lower_bound,
        **own.quantiles,
        "codes": values_label(own.codes) if own.codes else None,
        "leak": column.leak,
        "left_out": column.left_out,
        "status": "alert" if column.leak else None,
    }
    if column.binning and (evidence := column.binning.feature.evidence):
        # Categories are lined up by their event rate, so its shape would say nothing.
        is_ordered = column.binning.feature.kind == "numeric"
        shape = "flat" if evidence.one_bin else evidence.trend if is_ordered else "by level"
        row |= {"iv": evidence.iv, "shape": shape}
    if moves := column.stability:
        row |= {"psi": moves.psi[moves.worst], "psi_period": moves.worst}
        row |= {"unstable": column.is_unstable, "flagged": ["psi"] * column.is_unstable}
    return row


def _values(column: ColumnProfile, rows: int) -> str:
    own = column.facts
    if own.levels:
        commonest = list(own.levels.items())[:_LEVELS_SHOWN]
        return ", ".join(
            f"{values_label([level])} {SHARE.show(n / rows)}" for level, n in commonest
        )
    return ", ".join(
        str(own.quantiles[key]) for key in ("p5", "median", "p95") if key in own.quantiles
    )


def _warnings(found: Findings) -> list[str]:
    leaks = [f"possible leak: {each.name!r} {each.leak}." for each in found.columns if each.leak]
    shifts = [f"{each.name!r} {shift_of(each)}." for each in found.columns if each.is_unstable]
    return list(map(warning, leaks + shifts))


def shift_of(column: ColumnProfile) -> str:
    assert column.stability is not None
    period = column.stability.worst
    return f"is unstable, with a PSI of {column.stability.psi[period]:.2f} in {period}"


def levels(found: Findings) -> Grid:
    """List each column's commonest levels."""
    rows = [
        {"column": each.name, "level": level, "rows": rows, "share": rows / found.rows}
        for each in found.columns
        for level, rows in each.facts.levels.items()
    ]
    return Grid("Commonest levels", [_COLUMN, Field("level", "Level"), ROWS, SHARE], rows)


def periods(found: Findings) -> Grid:
    """List each period's rows and, with a target, how many have an outcome and how many are bad."""
    rows = [
        vars(each)
        | {
            "period": each.name,
            "labelled_share": each.labelled_share,
            "event_rate": each.event_rate,
        }
        for each in found.periods
    ]
    outcomes = [Field("labelled_share", "Labelled", "share"), BADS, EVENT_RATE]
    notes = []
    if found.immature_from:
        lower = "their mean is far lower" if found.is_loss else "far fewer are bad"
        notes.append(
            warning(
                f"rows from {found.immature_from} on look immature: fewer have an outcome than "
                f"before, or {lower}. A `where` condition can leave them out."
            )
        )
    fields = [_PERIOD, ROWS, *(outcomes if found.outcomes else ())]
    title = f"By {found.date_column or 'period'}"
    return in_means(Grid(title, fields, rows, notes=notes), found.is_loss)


def stability(found: Findings) -> Grid:
    """List each column's PSI in each period, against all the periods before it."""
    rows = [
        {"column": each.name, "period": period, "psi": psi}
        for each in found.columns
        for period, psi in (each.stability.psi.items() if each.stability else ())
    ]
    return Grid("Stability", [_COLUMN, _PERIOD, PSI], rows)


NAMED: Mapping[str, Callable[[Findings], Grid]] = {
    "columns": columns,
    "levels": levels,
    "periods": periods,
    "stability": stability,
}
