"""A diff in ever shorter versions, of which the terminal shows the first that fits a screen."""

from collections import defaultdict
from typing import Any

from binrules.render.grid import FEATURE, SEGMENT, Field, Grid, abridged, filled, first_few
from binrules.review.diff import tables
from binrules.review.diff.changes import Comparison
from binrules.review.diff.shifts import FeatureDiff

REST = "Add --all to list every change and the values that move."

_MOST_FEATURES = 10
_MOST_MOVES = 4
_MOST_NAMED = 4


def versions(diff: Comparison) -> list[list[Grid]]:
    """Give the whole diff; its effect and each change; and its effect and a line a feature."""
    effect = [*tables.opening(diff), swaps_in_brief(diff)]
    effect += [abridged(tables.decision_changes(diff), _MOST_MOVES)]
    changes = [tables.changes(diff, are_decisions=True)]
    shifts = [tables.shifts(diff, feature) for feature in diff.features]
    remarks = abridged(tables.changes(diff, are_decisions=False), _MOST_MOVES)
    return [
        tables.grids(diff),
        [*effect, *changes, *shifts],
        [*effect, abridged(by_feature(diff), _MOST_FEATURES), *([] if diff.impact else [remarks])],
    ]


def swaps_in_brief(diff: Comparison) -> Grid:
    """Give one line to each band and to the approved set."""
    swaps = diff.impact.scores.swaps if diff.impact and diff.impact.scores else []
    rate = "Mean" if diff.new.is_loss else "Rate"
    sides = {
        "before": ("Before", "before"),
        "swap_in": ("Swap-in", "in"),
        "swap_out": ("Swap-out", "out"),
        "after": ("After", "after"),
    }
    fields = [Field("group", "Group")]
    for key, (heading, side) in sides.items():
        fields += [Field(key, heading, "count"), Field(f"event_rate_{side}", rate, "share")]
    rows = list(map(vars, swaps))
    return Grid("Swaps", filled(fields, rows), rows)


def by_feature(diff: Comparison) -> Grid:
    """Name what changed in the card, and then in each feature, those that move it most first."""
    named: dict[tuple[str | None, str | None], list[str]] = defaultdict(list)
    for change in diff.changes:
        if change.is_decision:
            named[change.segment, change.feature].append(change.what)
    rows: list[dict[str, Any]] = []
    for each in sorted(tables.changed_features(diff), key=_reach, reverse=True):
        what = first_few(named.pop((each.segment, each.name), []), _MOST_NAMED)
        points = diff.score_bounds and tables.span(each.points_change)
        rows.append({"segment": each.segment, "feature": each.name, "what": what, "by": points})
    rows[:0] = [
        {"segment": segment, "feature": name or "(the card)", "what": first_few(what, _MOST_NAMED)}
        for (segment, name), what in named.items()
    ]
    fields = [SEGMENT, FEATURE, Field("what", "Changes"), Field("by", "Points change by", "exact")]
    return Grid("Decisions", filled(fields, rows), rows)


def _reach(feature: FeatureDiff) -> float:
    return max(map(abs, feature.points_change))
