"""Drift of new rows from the counts that the spec holds."""

from typing import Any, Unpack

from binrules.data.open import open_data
from binrules.errors import BinrulesError, DataError, listing
from binrules.evidence.binning import known_binnings
from binrules.evidence.score_ranges import measured_samples
from binrules.files import PathLike
from binrules.keywords import LimitOptions
from binrules.public import public
from binrules.review.monitor.comparison import Scope, compare
from binrules.review.monitor.drift import Drift
from binrules.review.monitor.limits import Limits
from binrules.rules import lower
from binrules.spec import Spec
from binrules.spec.io import as_spec
from binrules.spec.staleness import due_for_recount, has_stale_performance

__all__ = ["Drift", "monitor"]


@public
def monitor(
    spec: Spec | PathLike,
    data: Any,
    target: Any = None,
    *,
    by: str | None = None,
    period: str | None = None,
    event: Any = None,
    non_event: Any = None,
    weight: Any = None,
    all_rows: bool = False,
    **limits: Unpack[LimitOptions],
) -> Drift:
    """Measure how far rows have drifted from the counts in the spec.

    It needs no labels. The fit's target and weight are used where the data has those columns.
    With labels, it also alerts when ranking or calibration is worse, materially and beyond chance.

    Args:
        spec: A spec, or its path.
        data: A frame, a file's path, a DataFile or a DatabaseTable.
        target: The labels, as a column's name or an array. By default, the fit's column.
        event: The label or labels that mean bad. By default, the fit's.
        non_event: The label or labels that mean good. By default, the fit's.
        weight: The rows' weights, as a column's name or an array. By default, the fit's column.
        all_rows: Take every row, and not just those that meet the fit's `where`.
        by: A column of dates or segments, each of which is also measured alone.
        period: Groups dates by "day", "week", "month" (the default), "quarter" or "year".

    Example:
        >>> binrules.monitor("loans.json", "later.csv", by="opened", max_psi=0.1).ok
        False
    """
    spec = as_spec(spec)
    chosen = Limits(**limits)
    require_dates(by, period)
    require_counts(spec)
    if target is not None and known_binnings(spec)[0].binary_counts is None:
        raise BinrulesError("Event rates need a spec with two classes. Leave the target out.")
    opened = open_data(
        spec,
        data,
        target=target,
        event=event,
        non_event=non_event,
        weight=weight,
        all_rows=all_rows,
        any_time=True,
    )
    target, weight = opened.optional_target, opened.weight
    # Unlabelled rows count too, since recent rows drift before they mature.
    rows = opened.every_row()
    if not rows.size:
        weighing = "" if weight is None else " with a weight above 0"
        raise DataError(f"The data has no rows{weighing}.")
    grouping = opened.grouping(by, period)
    by = grouping.by if grouping else None
    shared = chosen, by, _name(target, "target"), _name(weight, "weight")
    segments = {
        each.name: Drift(scope.spec, compare(scope, grouping, chosen), *shared)
        for each in spec.segments
        if (scope := Scope(opened, each.name)).rows.size
    }
    drift = Drift(
        spec, compare(Scope(opened), grouping, chosen), *shared, segments, opened.coverage
    )
    _require_measurable(drift)
    return drift


def _name(column: Any, role: str) -> str | None:
    """Name the target or the weight, which goes by its role if it was given as an array."""
    return column if column is None or isinstance(column, str) else role


def require_dates(by: str | None, period: str | None) -> None:
    if period is not None and by is None:
        raise BinrulesError("A period needs the column of dates: give --by (in Python, by=).")


def require_counts(spec: Spec) -> None:
    if names := [each.title for each in known_binnings(spec) if each.counts is None]:
        raise BinrulesError(
            f"Drift is measured against the spec's counts, and those of {listing(names)} are "
            "absent or older than the bins. Run `binrules recount` on the training data."
        )
    if has_stale_performance(spec):
        raise BinrulesError(
            "The score's drift is measured against its stored distribution, and the card has "
            "changed since. Run `binrules recount` on the training data."
        )
    if spec.formulas().columns and (stale := due_for_recount(spec)):
        raise BinrulesError(
            f"Drift is measured against the spec's counts, and {stale[0]}. "
            "Run `binrules recount` on the training data."
        )


def _require_measurable(drift: Drift) -> None:
    """Refuse a limit that would pass only because nothing could be measured."""
    limits, has_points = drift.limits, lower(drift.spec).has_points
    if limits.max_points_shift is not None and not has_points:
        raise BinrulesError("max_points_shift needs a spec with points.")
    if limits.max_gini_drop is not None and not measured_samples(drift.spec):
        raise BinrulesError("max_gini_drop needs a spec that records the Gini of its points.")
    has_outcomes = any("iv" in e.groups[0].features[0].figures for e in drift.parts.values())
    for name in ("max_gini_drop", "max_reversals"):
        if getattr(limits, name) is not None and not has_outcomes:
            raise BinrulesError(f"{name} needs data with a target that has both goods and bads.")
