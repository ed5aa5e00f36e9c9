"""The tables that sum a spec up in one screen, with its performance last."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from binrules.render.grid import Field, Grid, Row, WarningNote, abridged, first_few
from binrules.spec import Spec
from binrules.spec.segments import feature_title

_MOST_FEATURES_AND_REASONS = ((40, 5), (24, 3), (16, 2), (12, 2), (8, 1))
_MOST_NAMES = 2
_SETTINGS = {"Description", "Note", "Scaling", "Reason codes", "Bands"}


def briefs(spec: Spec, grids: Mapping[str, Grid]) -> list[list[Grid]]:
    """Give ever shorter versions of the spec's summary `grids`."""
    return [_in_brief(spec, grids, *most) for most in _MOST_FEATURES_AND_REASONS]


def _in_brief(spec: Spec, grids: Mapping[str, Grid], most: int, reasons: int) -> list[Grid]:
    """Shorten the spec's summary `grids` to its facts, a line a feature, and how well it does."""
    summary = grids["summary"]
    facts = [row for row in summary.rows if row["item"] not in _SETTINGS]
    if spec.population and (steps := spec.population.waterfall):
        kept = f"{steps[-1].rows:,} of {steps[0].rows:,} rows"
        facts.append({"item": "Population", "value": kept})
    if decisions := _decisions(spec):
        facts.append({"item": "Also holds", "value": decisions})
    return [
        replace(summary, rows=facts, notes=[*summary.notes, *grids["calibration"].notes]),
        replace(grids["segments"], notes=()),
        _strongest(_features(grids["features"], grids["growth"]), most),
        abridged(_by_reason(grids["dropped"], len(spec.segments)), reasons),
        replace(grids["single_card"], rows=()),
        grids["performance"],
    ]


def without_warnings(grid: Grid) -> Grid:
    """Leave a table's warnings out, for a command that has just given them."""
    return replace(grid, notes=[each for each in grid.notes if not isinstance(each, WarningNote)])


def _decisions(spec: Spec) -> str:
    counts = {
        "formulas": len(spec.derived),
        "policy rules": len(spec.policy),
        "bands": len(spec.bands),
        "grades": len(spec.grades),
        "edits": len(spec.edits),
    }
    held = [f"{name} ({count:,})" for name, count in counts.items() if count]
    held += ["reject inference"] * bool(spec.reject_inference)
    return ", ".join(held + ["a calibration"] * bool(spec.calibration))


def _features(features: Grid, growth: Grid) -> Grid:
    """Add what each feature adds to the Gini or R², in their order of entry, if it is recorded."""
    own = {(row.get("segment"), row["feature"]): row for row in features.rows}
    if len(growth.rows) != len(own):
        return features
    added = [each for each in growth.fields if each.style == "ratio"][:2]  # The holdout is first.
    fields = [each for each in features.fields if each.key not in ("strength", "ks")]
    rows = [{**own[row.get("segment"), row["feature"]], **row} for row in growth.rows]
    return replace(features, fields=[*fields, *added], rows=rows)


def _strongest(features: Grid, most: int) -> Grid:
    """Keep about so many features, by their IV, with as many from each segment."""
    if len(features.rows) <= most + 1:
        return features
    segments: dict[str | None, list[Row]] = {row.get("segment"): [] for row in features.rows}
    for row in sorted(features.rows, key=lambda row: -(row.get("iv") or 0)):
        segments[row.get("segment")].append(row)
    share = max(most // len(segments), 1)
    kept = [row for own in segments.values() for row in own[:share]]
    rows = [*kept, *(row for own in segments.values() for row in own[share:])]
    title = f"{features.title}, the strongest first"
    return abridged(replace(features, title=title, rows=rows), len(kept))


def _by_reason(dropped: Grid, segments: int) -> Grid:
    """List together the features dropped for one reason, with the segment unless it is in all."""
    times = Counter((row["feature"], row["reason"]) for row in dropped.rows)
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for row in dropped.rows:
        is_everywhere = times[row["feature"], row["reason"]] == segments
        name = feature_title(row["feature"], None if is_everywhere else row.get("segment"))
        names[row["reason"]][name] = None
    rows = [{"names": first_few([*own], _MOST_NAMES), "reason": why} for why, own in names.items()]
    return Grid(dropped.title, [Field("names", ""), Field("reason", "")], rows)
