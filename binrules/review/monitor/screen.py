"""Drift in one screen: the features that moved most, the latest groups and the first alerts."""

from dataclasses import replace

from binrules.data.coverage import coverage_grid
from binrules.render.grid import SEGMENT, Grid, abridged, stacked
from binrules.review.monitor import tables
from binrules.review.monitor.comparison import Comparison

REST = "Add --all for every feature, group, reversal and alert, and --bins for every bin."

_MOST_FEATURES = 8
_MOST_GROUPS = 12
_MOST_ALERTS = 3


def drift_in_brief(drift: Comparison) -> list[Grid]:
    """Shorten the tables of drift, with the verdict last."""
    alerts = replace(tables.all_alerts(drift), title=tables.verdict(drift))
    features = abridged(_by_psi(drift), _MOST_FEATURES)
    covered = coverage_grid(drift.population)
    return [covered, features, _latest_groups(drift), abridged(alerts, _MOST_ALERTS)]


def _by_psi(drift: Comparison) -> Grid:
    """List the features with alerts, and then the others, each with the highest PSI first."""
    grid = tables.features(drift.groups[0])
    if drift.segments:
        own = {name: tables.features(part.groups[0]) for name, part in drift.segments.items()}
        grid = replace(stacked(grid.title, own, SEGMENT), notes=())
    rows = sorted(grid.rows, key=lambda row: (row["status"] != "alert", -row.get("psi", 0)))
    return replace(grid, rows=rows)


def _latest_groups(drift: Comparison) -> Grid:
    grid, groups = tables.overview(drift), len(drift.groups) - 1
    if groups <= _MOST_GROUPS:
        return grid
    rows = [*grid.rows[: -groups - 1], *grid.rows[-_MOST_GROUPS - 1 :]]
    note = f"The last {_MOST_GROUPS} of {groups:,} groups."
    return replace(grid, rows=rows, notes=[note, *grid.notes])
