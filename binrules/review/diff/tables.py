"""A diff as tables for people, and as a document for programs."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from binrules.data.coverage import coverage_grid
from binrules.evidence.development import ranking_name
from binrules.render.grid import (
    EVENT_RATE,
    P_VALUE,
    POINTS,
    ROWS,
    SAMPLE,
    SEGMENT,
    SHARE,
    Field,
    Grid,
    facts,
    filled,
)
from binrules.review.diff.changes import Comparison
from binrules.review.diff.shifts import Bounds, FeatureDiff, Shift
from binrules.review.tables.means import in_means
from binrules.rules import Outcome, lower
from binrules.rules.labels import interval_label, values_label
from binrules.scoring.overlay import Interval, Values
from binrules.spec.staleness import stale_evidence

if TYPE_CHECKING:
    from binrules.review.diff.impact import Impact

_ROWS = [ROWS, SHARE]
_SAMPLE_ROWS = {
    "holdout": "holdout rows",
    "training": "training rows",
    "pooled": "training and holdout rows that can't be told apart",
    "data": "labelled rows",
}
_SHIFT_KEYS = (
    "feature",
    "values",
    "moved",
    "old_id",
    "new_id",
    "old_woe",
    "new_woe",
    "old_points",
    "new_points",
    "points_change",
    "rows",
)


def headline(diff: Comparison) -> str:
    if not diff.decisions_differ:
        return f"{diff.new.name}: the decisions are the same"
    changed = changed_features(diff)
    where = f" in {len(changed)} of {len(diff.features)} features" if changed else ""
    return f"{diff.new.name}: the decisions differ{where}"


def changed_features(diff: Comparison) -> list[FeatureDiff]:
    """Keep the features in which a decision differs."""
    named = {(each.segment, each.feature) for each in diff.changes if each.is_decision}
    return [each for each in diff.features if each.shifts or (each.segment, each.name) in named]


def grids(diff: Comparison) -> list[Grid]:
    """Lay out the whole diff: its changes, their effect on scores, and the values that move."""
    tables = [changes(diff, are_decisions=True), changes(diff, are_decisions=False)]
    tables += [decision_changes(diff), segment_changes(diff), grade_matrix(diff)]
    tables += [score_changes(diff), swaps(diff, for_people=True)]
    tables += [shifts(diff, feature) for feature in diff.features]
    return [*opening(diff), *(table for table in tables if table.rows)]


def opening(diff: Comparison) -> list[Grid]:
    """Sum the diff up, and say which rows of any data it leaves out."""
    covered = coverage_grid(diff.impact.population if diff.impact else None)
    return [_summary(diff), *([] if covered.is_empty else [covered])]


def document(diff: Comparison) -> dict[str, Any]:
    """Give the diff as the plain data that `binrules diff --json` prints."""

    def shift(feature: FeatureDiff, each: Shift) -> dict[str, Any]:
        return {
            "regions": [[_values_document(values) for values in one] for one in each.regions],
            "old": outcome(each.old),
            "new": outcome(each.new),
            "moved": each.moved,
            "points_change": each.points_change,
            "rows": _rows(diff, feature, each),
        }

    def outcome(each: Outcome | None) -> dict[str, Any] | None:
        if each is None:
            return None
        return {"bin": each.id, "label": each.label, "woe": each.woe, "points": each.points}

    impact = diff.impact
    return {
        "old": {"name": diff.old.name, "fingerprint": lower(diff.old).fingerprint},
        "new": {"name": diff.new.name, "fingerprint": lower(diff.new).fingerprint},
        "decisions_differ": diff.decisions_differ,
        "stale": stale_evidence(diff.new),
        "score_bounds": diff.score_bounds and list(diff.score_bounds),
        "changes": [asdict(each) for each in diff.changes],
        "features": [
            {
                "name": feature.name,
                "segment": feature.segment,
                "points_bounds": diff.score_bounds and list(feature.points_change),
                "shifts": [shift(feature, each) for each in _shown(diff, feature)],
            }
            for feature in changed_features(diff)
        ],
        "data": impact
        and {
            "rows": impact.rows,
            "population": impact.population and asdict(impact.population),
            "moved": impact.moved,
            "decisions": impact.decisions and list(map(asdict, impact.decisions)),
            "segments": impact.segments and list(map(asdict, impact.segments)),
            "grades": impact.grades and list(map(asdict, impact.grades)),
            "scores": impact.scores and asdict(impact.scores),
            "ranking": impact.ranking and asdict(impact.ranking),
        },
    }


def _values_document(values: Values) -> dict[str, Any]:
    intervals = [asdict(each) for each in values.intervals]
    all_but = None if values.all_but is None else list(values.all_but)
    lists = {"intervals": intervals, "categories": list(values.categories), "all_but": all_but}
    return vars(values) | lists | {"padded": list(values.padded)}


def _summary(diff: Comparison) -> Grid:
    """Sum the diff up, starting with which card ranks better if the data can tell."""
    lines = _ranking_lines(diff)
    lines["Fingerprint"] = _change(lower(diff.old).fingerprint, lower(diff.new).fingerprint)
    if diff.score_bounds and diff.decisions_differ:
        lines["A score can change by"] = span(diff.score_bounds)
    if impact := diff.impact:
        count, share = (field.show for field in _ROWS)
        lines["Rows"] = count(impact.rows)
        for name, rows in _rows_that_change(impact).items():
            lines[name] = f"{count(rows)} ({share(rows / impact.rows)})"
        if scores := impact.scores:
            lines["Mean score change"] = f"{scores.mean_change:+z.2f}"
    notes = [f"Stale in the new spec: {each}" for each in stale_evidence(diff.new)]
    return facts(headline(diff), lines, notes)


def _ranking_lines(diff: Comparison) -> dict[str, str | None]:
    found = diff.impact.ranking if diff.impact else None
    if found is None:
        return {}
    name, test = _ranking_words(diff)
    figures = f"{found.gini_before:z.4f} → {found.gini_after:z.4f}"
    interval = f"95%: {found.change_low:+z.4f} to {found.change_high:+z.4f}"
    return {
        "Ranking": found.finding,
        name: f"{figures} on {found.rows:,} {_SAMPLE_ROWS[found.sample]}",
        f"{name} change": f"{found.change:+z.4f} ({interval}), p {P_VALUE.show(found.p_value)} "
        f"by {test}",
    }


def _ranking_words(diff: Comparison) -> tuple[str, str]:
    """Name the measure of ranking and its test. An imported card doesn't know its target."""
    spec = diff.old if diff.old.is_loss else diff.new
    return ranking_name(spec), "a paired test" if spec.is_loss else "DeLong's test"


def _rows_that_change(impact: "Impact") -> dict[str, float]:
    found = {}
    if impact.decisions is not None:
        others = (e for e in impact.decisions if e.old_decision != e.new_decision)
        found["Change decision"] = sum(each.rows for each in others)
    if impact.segments is not None:
        found["Change segment"] = sum(each.rows for each in impact.segments)
    if impact.grades is not None:
        found["Change grade"] = sum(e.rows for e in impact.grades if e.old_grade != e.new_grade)
    found["Change bin"] = impact.moved
    return found | ({"Change score": impact.scores.changed} if impact.scores else {})


def changes(diff: Comparison, *, are_decisions: bool) -> Grid:
    """List the changes to decisions, or else those to notes and evidence."""
    title = "Decisions" if are_decisions else "Notes and evidence"
    rows = [vars(each) for each in diff.changes if each.is_decision == are_decisions]
    headings = {
        "segment": "Segment",
        "feature": "Feature",
        "what": "Change",
        "old": "Before",
        "new": "After",
    }
    return Grid(title, filled(map(Field, headings, headings.values()), rows), rows)


def all_changes(diff: Comparison) -> Grid:
    """List every change, to decisions and to notes alike, for a frame."""
    keys = ("feature", "what", "old", "new", "is_decision")
    return Grid("Changes", _fields_for_programs(diff, keys), [vars(each) for each in diff.changes])


def all_shifts(diff: Comparison) -> Grid:
    """List the values whose outcome changes in any feature, with plain numbers, for a frame."""
    rows = []
    for feature in diff.features:
        for shift in _shown(diff, feature):
            row: dict[str, Any] = {"feature": feature.name, "moved": shift.moved}
            row["segment"] = feature.segment
            row["values"] = _describe_regions(shift, feature.name)
            for key in ("id", "woe", "points"):
                row[f"old_{key}"], row[f"new_{key}"] = _sides(shift, key)
            row["points_change"], row["rows"] = shift.points_change, _rows(diff, feature, shift)
            rows.append(row)
    return Grid("Shifts", _fields_for_programs(diff, _SHIFT_KEYS), rows)


def _fields_for_programs(diff: Comparison, keys: Iterable[str]) -> list[Field]:
    first = [SEGMENT.key] if diff.old.segments or diff.new.segments else []
    return [Field(key, "") for key in (*first, *keys)]


def decision_changes(diff: Comparison) -> Grid:
    """Count the rows whose decision changes, or the rule behind it. It needs data and rules."""
    fields = [
        Field("old_decision", "Before"),
        Field("old_code", "By rule"),
        Field("new_decision", "After"),
        Field("new_code", "By rule"),
    ]
    return _moves(diff, "Decision changes", fields, diff.impact.decisions if diff.impact else None)


def segment_changes(diff: Comparison) -> Grid:
    """Count the rows whose segment changes. It needs data, and segments in both specs."""
    fields = [Field("old_segment", "Before"), Field("new_segment", "After")]
    return _moves(diff, "Segment changes", fields, diff.impact.segments if diff.impact else None)


def grade_moves(diff: Comparison) -> Grid:
    """Count the rows by their old and new grade. It needs data, and grades in both specs."""
    fields = [Field("old_grade", "Before"), Field("new_grade", "After")]
    return _moves(diff, "Grade moves", fields, diff.impact.grades if diff.impact else None)


def grade_matrix(diff: Comparison) -> Grid:
    """Lay the moves between grades out with a line for each old grade, if any row moves."""
    moves = grade_moves(diff)
    # A grade's name is the user's, so it can't serve as a key beside ours.
    fields = {e.name: Field(f"to {e.name}", e.name, "count") for e in diff.new.grades}
    rows: dict[str, dict[str, Any]] = {}
    if any(each["old_grade"] != each["new_grade"] for each in moves.rows):
        for each in moves.rows:
            row = rows.setdefault(each["old_grade"], {"grade": each["old_grade"]})
            row[fields[each["new_grade"]].key] = each["rows"]
    notes = ["Rows by their old grade (down) and their new grade (across)."] if rows else []
    return Grid(
        moves.title, [Field("grade", "From"), *fields.values()], [*rows.values()], notes=notes
    )


def _moves(diff: Comparison, title: str, sides: list[Field], moves: Iterable[Any] | None) -> Grid:
    total = diff.impact.rows if diff.impact else 0
    rows = [vars(each) | {"share": each.rows / total} for each in moves or ()]
    grid = Grid(title, [*sides, *_ROWS, *filled([EVENT_RATE], rows)], rows)
    return in_means(grid, diff.new.is_loss)


def ranking(diff: Comparison) -> Grid:
    """Set the two cards' Gini side by side, with DeLong's test. It needs data with labels."""
    found, (name, _) = diff.impact and diff.impact.ranking, _ranking_words(diff)
    fields = [
        SAMPLE,
        ROWS,
        Field("fitted_on", ""),
        Field("gini_before", f"Old {name}", "ratio"),
        Field("gini_after", f"New {name}", "ratio"),
        Field("change", "Change", "ratio"),
        Field("std_error", "Std error", "ratio"),
        Field("change_low", "95% from", "ratio"),
        Field("change_high", "to", "ratio"),
        Field("z", ""),
        P_VALUE,
        Field("finding", "Finding"),
    ]
    return Grid("Champion against challenger", fields, [vars(found)] if found else [])


def score_changes(diff: Comparison) -> Grid:
    """Count the rows by how far their score moved. Without data, the table has no rows."""
    rows = []
    if diff.impact and diff.impact.scores and diff.impact.scores.changed:
        for each in diff.impact.scores.changes:
            by, share = span((each.lowest, each.highest)), each.rows / diff.impact.rows
            rows.append(vars(each) | {"by": by, "share": share})
    fields = [Field("by", "Points"), Field("lowest", ""), Field("highest", ""), *_ROWS]
    return Grid("Score changes", fields, rows)


def swaps(diff: Comparison, *, for_people: bool = False) -> Grid:
    """Count the rows that enter and leave each band, and the approved set.

    `for_people` names each group only in its first row.
    """
    rows = []
    if diff.impact and diff.impact.scores:
        for swap in diff.impact.scores.swaps:
            sides = {
                "before": (swap.before, swap.event_rate_before),
                "swap-in": (swap.swap_in, swap.event_rate_in),
                "swap-out": (swap.swap_out, swap.event_rate_out),
                "after": (swap.after, swap.event_rate_after),
            }
            for side, (count, rate) in sides.items():
                group = swap.group if side == "before" or not for_people else None
                share = count / diff.impact.rows
                rows.append(
                    {"group": group, "side": side, "rows": count, "share": share, "rate": rate}
                )
    fields = [Field("group", "Group"), Field("side", "Set"), *_ROWS]
    fields += filled([Field("rate", "Event rate", "share")], rows)
    return in_means(Grid("Swaps", fields, rows), diff.new.is_loss)


def shifts(diff: Comparison, feature: FeatureDiff) -> Grid:
    """List the values of one feature whose bin, WOE or points change."""
    rows = [
        {
            "values": _describe_regions(each, feature.name),
            "bin": _bin_change(each),
            "woe": _change(*_sides(each, "woe"), style=".4g"),
            "points": _change(*_sides(each, "points")),
            "change": None if each.points_change is None else _signed(each.points_change),
            "rows": _rows(diff, feature, each),
        }
        for each in _shown(diff, feature)
    ]
    fields = [
        Field("values", "Values"),
        Field("bin", "Bin", "exact"),
        Field("woe", "WOE", "exact"),
        POINTS,
        Field("change", "Change", "exact"),
        ROWS,
    ]
    return Grid(f"{feature.title}: values whose outcome changes", filled(fields, rows), rows)


def _shown(diff: Comparison, feature: FeatureDiff) -> list[Shift]:
    """Keep the shifts that are known to happen. After a new formula, only data can tell."""
    return [each for each in feature.shifts if each.regions or _rows(diff, feature, each)]


def _rows(diff: Comparison, feature: FeatureDiff, shift: Shift) -> float | None:
    if diff.impact is None:
        return None
    return diff.impact.by_bins[feature.title].get(_sides(shift, "id"), 0.0)


def _sides(shift: Shift, key: str) -> tuple[Any, Any]:
    return getattr(shift.old, key, None), getattr(shift.new, key, None)


def _describe_regions(shift: Shift, feature: str) -> str:
    if not shift.regions:
        return " → ".join(_sides(shift, "label"))
    return "; or ".join(
        " & ".join(_describe(values, feature) for values in region) for region in shift.regions
    )


def _describe(values: Values, feature: str) -> str:
    parts = _describe_intervals(values.intervals)
    parts += [values_label(values.categories)] if values.categories else []
    parts += [f"{values_label(values.padded)} with spaces around"] if values.padded else []
    parts += ["other"] * (values.all_but is not None) + ["missing"] * values.missing
    return ("" if values.column == feature else f"{values.column}: ") + ", ".join(parts)


def _describe_intervals(intervals: tuple[Interval, ...]) -> list[str]:
    """Describe intervals. A range with holes at special codes reads as one with exceptions."""
    runs: list[list[Interval]] = []
    for interval in intervals:
        if runs and runs[-1][-1].high == interval.low:
            runs[-1].append(interval)
        else:
            runs.append([interval])
    parts = []
    for run in runs:
        first, last = run[0], run[-1]
        label = interval_label(first.low, last.high, first.includes_low, last.includes_high)
        holes = f" except {values_label([each.low for each in run[1:]])}" if run[1:] else ""
        is_point = first.low is not None and first.low == last.high
        parts.append(str(first.low) if is_point else label + holes)
    return parts


def _bin_change(shift: Shift) -> str | None:
    old, new = _sides(shift, "id")
    if shift.moved:
        return f"{old} → new {new}" if old == new else _change(old, new)
    return str(old) if old == new else f"{old}, now {new}"


def _change(old: Any, new: Any, style: str = "") -> str | None:
    before, after = ("none" if each is None else format(each, style) for each in (old, new))
    if old == new:
        return None if old is None else before
    return f"{old} → {new}" if before == after else f"{before} → {after}"


def span(bounds: Bounds) -> str:
    """Word the least and the most of a change in points."""
    return " to ".join(map(_signed, dict.fromkeys(bounds)))


def _signed(points: float) -> str:
    return f"{points:+}" if points else "0"
