"""The tables of a drift report."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from binrules.data.coverage import coverage_grid
from binrules.errors import counted, listing
from binrules.evidence.fitted_rows import POOLED
from binrules.measures.significance import LEVEL
from binrules.render.grid import (
    BIN,
    FEATURE,
    GINI,
    IV,
    KS,
    P_VALUE,
    PSI,
    RATE,
    ROWS,
    SEGMENT,
    Field,
    Grid,
    Row,
    facts,
    filled,
    ratio,
    stacked,
    warning,
)
from binrules.review.monitor.comparison import Comparison, Group
from binrules.review.monitor.findings import Finding
from binrules.review.monitor.limits import WATCH_PSI
from binrules.review.tables.means import GAUC, R2, RMSE, in_means
from binrules.review.tables.performance import performance

GROUP = Field("group", "Group")

_STATUS = Field("status", "Status")
_FEATURE_FIELDS = [
    PSI,
    Field("training_missing", "Missing in training", "share", detail=True),
    Field("missing", "Missing", "share"),
    Field("training_unseen", "Unseen in training", "share", detail=True),
    Field("unseen", "Unseen", "share"),
    Field("points_shift", "Points", "shift"),
    Field("training_iv", "IV in training", "ratio", detail=True),
    IV,
    KS,
    Field("reversals", "Rev.", "count"),
    _STATUS,
]
_BIN_FIELDS = [
    BIN,
    ROWS,
    Field("training_share", "Training", "share"),
    Field("share", "Now", "share"),
    PSI,
    Field("points_shift", "Points", "shift"),
    Field("bads", "Bads", "count", detail=True),
    Field("training_rate", "Rate then", "share"),
    Field("event_rate", "Rate now", "share"),
]


def digest(drift: Comparison) -> list[Grid]:
    """Choose the tables that fit a screen, with the verdict last."""
    measured = [*of_each_segment(drift, main_tables), *main_tables(drift)]
    return [coverage_grid(drift.population), *measured, all_alerts(drift)]


def main_tables(drift: Comparison) -> list[Grid]:
    everyone = drift.groups[0]
    first = mix(drift) if drift.spec.segments else features(everyone)
    return [first, reversals(everyone), overview(drift)]


def mix(drift: Comparison) -> Grid:
    """Set each segment's share of the rows against its share in training."""
    return bins(drift.groups[0].features[0], "Mix of segments")


def of_each_segment(drift: Comparison, tables: Callable[[Comparison], list[Grid]]) -> list[Grid]:
    """Give the tables of each segment under its name."""
    return [
        replace(grid, title=f"{name}: {grid.title}")
        for name, part in drift.segments.items()
        for grid in tables(part)
    ]


def by_segment(drift: Comparison, table: Callable[[Comparison], Grid]) -> Grid:
    """Stack the table of all rows and that of each segment, if there are any."""
    if not drift.spec.segments:
        return table(drift)
    return stacked("By segment", {name: table(e) for name, e in drift.parts.items()}, SEGMENT)


def all_alerts(drift: Comparison) -> Grid:
    """List the alerts on all rows and on each segment."""
    found = by_segment(drift, lambda part: alerts(part.groups))
    own = alerts(drift.groups)
    return replace(found, title=own.title, notes=[] if found.rows else own.notes)


def verdict(drift: Comparison) -> str:
    count = len(all_alerts(drift).rows)
    rows = drift.groups[0].rows
    return f"{counted(count, 'alert', 'No')} on {counted(rows, 'row')}"


def summary(drift: Comparison) -> Grid:
    limits = {name: limit for name, limit in vars(drift.limits).items() if limit is not None}
    values = {
        "Result": verdict(drift),
        "Groups": drift.by and f"{len(drift.groups) - 1:,}, by {drift.by}",
        "Target": drift.target,
        "Weight": drift.weight,
        "Limits": ", ".join(f"{name} {limit:g}" for name, limit in limits.items()),
    }
    return facts("Summary", values, drift.population.sentences() if drift.population else ())


def alerts(groups: Sequence[Group]) -> Grid:
    rows = [
        {"group": group.name, **vars(alert)}
        for group in groups
        for finding in group.findings
        for alert in finding.alerts
    ]
    fields = [
        replace(GROUP, detail=len(groups) == 1),
        FEATURE,
        Field("message", "What moved"),
        # For programs: the message says the same in words.
        *(Field(key, "") for key in ("measure", "value", "limit", "bins")),
    ]
    return Grid(
        "Alerts", fields, rows, notes=[] if rows else ["None: no limit was passed beyond chance."]
    )


def overview(drift: Comparison) -> Grid:
    """Give a line to the holdout and the training data, to each group, and to all rows."""
    rows = [{**row, "group": f"({row['sample']})"} for row in performance(drift.spec).rows]
    in_segments = defaultdict(list)
    for group in (each for part in drift.segments.values() for each in part.groups):
        in_segments[group.name].append(group)
    for group in (*drift.groups[1:], drift.groups[0]):
        parts = [group, *in_segments[group.name]]
        statuses = {"ok", *(finding.status for part in parts for finding in part.findings)}
        row: dict[str, Any] = {
            "group": group.name,
            "rows": group.rows,
            "highest_psi": max(e.figures.get("psi", 0) for part in parts for e in part.features),
            "status": next(
                each for each in ("alert", "few rows", "watch", "ok") if each in statuses
            ),
        }
        if drift.target:
            labelled = group.counts[:2].sum()
            row["labelled"] = ratio(labelled, group.counts.sum())
            row["event_rate"] = ratio(group.counts[1], labelled)
        rows.append(row | (group.score.figures if group.score else {}))
    fields = [
        GROUP,
        ROWS,
        Field("mean_score", "Score", "score"),
        replace(PSI, heading="Score PSI"),
        Field("highest_psi", "Top PSI", "ratio"),
        Field("labelled", "Labelled", "share", detail=True),
        RATE,
        Field("predicted_rate", "Predicted", "share", detail=True),
        GINI,
        KS,
        R2,
        replace(RMSE, detail=True),
        GAUC,
        Field("measured_on", "Gini of", detail=True),
        _STATUS,
    ]
    where = " in any segment, or of their mix" if drift.segments else ""
    notes = [f"Score is the mean, and Top PSI the highest of any feature{where}."]
    if any(row.get("status") == "few rows" for row in rows):
        notes.append("Few rows: a limit was passed, but with these rows chance could explain it.")
    notes += _sample_notes(rows, "R² and gAUC" if drift.spec.is_loss else "Gini and KS")
    training = drift.spec.training
    if training and training.weight and not drift.weight:
        notes.append(f"Training was weighted by {training.weight!r}; here each row counts once.")
    score = drift.groups[0].score
    if score and not score.spread:
        notes.append("The spec has no score distribution for a PSI. `binrules recount` adds it.")
    return in_means(Grid("Overview", filled(fields, rows), rows, notes=notes), drift.spec.is_loss)


def _sample_notes(rows: Sequence[Row], measures: str) -> list[str]:
    """Say which `measures` come from the data of the fit, whose samples are never pooled."""
    roles = {row.get("measured_on") for row in rows}
    notes = [warning(POOLED)] if "pooled" in roles else []
    if "holdout" in roles:
        training = [row["group"] for row in rows if row.get("measured_on") == "training"]
        but = f", but of training rows in {listing(training)}" if training else ""
        notes.append(f"This is the fit's data. {measures} are of its holdout rows{but}.")
    elif "training" in roles:
        notes.append(f"This is the fit's training data, so {measures} are optimistic.")
    return notes


def features(group: Group) -> Grid:
    rows = [{"feature": each.name, **each.row} for each in group.features]
    notes = [f"Watch: PSI above {WATCH_PSI}."]
    if shifts := [row["points_shift"] for row in rows if "points_shift" in row]:
        shift = sum(shifts)
        notes.append(f"Points: what the drift adds to the mean score, {shift:+z.2f} in all.")
    if "reversals" in rows[0]:
        notes.append(f"Rev.: trend reversals with p < {LEVEL}.")
    fields = filled([FEATURE, *_FEATURE_FIELDS], rows)
    return in_means(Grid("Features", fields, rows, notes=[" ".join(notes)]), group.is_loss)


def history(groups: Sequence[Group], position: int) -> Grid:
    """Follow one feature from group to group."""
    rows = [{"group": group.name, **group.features[position].row} for group in groups]
    fields = [GROUP, *(field for field in _FEATURE_FIELDS if not field.detail)]
    return in_means(
        Grid("By group", filled(fields, rows), rows), any(each.is_loss for each in groups)
    )


def bins(finding: Finding, title: str = "Bins") -> Grid:
    rows = finding.spread.rows() if finding.spread else []
    for row, shift in zip(rows, finding.bin_shifts, strict=False):
        row["points_shift"] = shift
    total = {"bin": "total", "rows": sum(row["rows"] for row in rows), **finding.figures}
    grid = Grid(title, filled(_BIN_FIELDS, rows), rows, total if rows else None)
    return in_means(grid, finding.is_loss)


def bin_grids(group: Group) -> list[Grid]:
    return [bins(each, each.name) for each in group.findings if each.spread]


def all_bin_grids(drift: Comparison) -> list[Grid]:
    in_segments = of_each_segment(drift, lambda part: bin_grids(part.groups[0]))
    return [*in_segments, *bin_grids(drift.groups[0])]


def all_bins(group: Group) -> Grid:
    return stacked("Bins", {grid.title: grid for grid in bin_grids(group)})


def reversals(group: Group) -> Grid:
    rows = [{"feature": each.name, **row} for each in group.features for row in each.reversals]
    fields = [
        FEATURE,
        Field("left", "Bin"),
        Field("right", "Next bin"),
        Field("left_training_rate", "Rate then", "share", detail=True),
        Field("right_training_rate", "Next then", "share", detail=True),
        Field("left_rate", "Rate", "share"),
        Field("right_rate", "Next rate", "share"),
        P_VALUE,
    ]
    return in_means(Grid("Trend reversals", fields, rows), group.is_loss)


def by_group(groups: Sequence[Group], table: Callable[[Group], Grid]) -> Grid:
    return stacked("By group", {group.name: table(group) for group in groups}, GROUP)
