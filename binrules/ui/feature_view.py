"""What the page shows of one feature."""

import math
from dataclasses import dataclass
from typing import Any, get_args

from binrules.evidence.binning import Binning, event_rates, strength
from binrules.fitting.binning.options import Method, TrendOption
from binrules.render.grid import Field
from binrules.render.wrapping import shortened
from binrules.review.tables.binning import bins_grid
from binrules.rules import Outcome
from binrules.rules.labels import bin_labels, special_label
from binrules.spec import Feature
from binrules.spec.cells import cell_at
from binrules.spec.models import Policy
from binrules.ui.chart import brief, feature_chart, spelt
from binrules.ui.counted import Comparison
from binrules.ui.operations import FEWEST_ROWS_SHOWN, Operation, Settings
from binrules.ui.subject import Overlay, Subject, breaches, options_of

_FIELDS_SHOWN = ("rows", "share", "bads", "event_rate", "mean", "woe", "iv", "points")
# Of more categories than this, each group shows only its few largest.
_ALL_SHOWN_UP_TO, _FEW = 40, 2
_MOST_UNFOLDED = 200


@dataclass(frozen=True)
class CategoryFilter:
    """The text that categories must hold to be shown, and the group that shows more than a few."""

    search: str
    unfolded: str


def feature_view(
    standing: Subject,
    shown: Subject,
    over: Overlay,
    wanted: CategoryFilter,
    move: Operation | None = None,
) -> dict[str, Any]:
    """Describe the feature as it is `shown`, which is the `standing` one after any `move`."""
    binning = shown.binning
    feature = binning.feature
    is_categorical = shown.fine is not None and binning.rules.tree.is_categorical
    formulas = {each.name: each.formula for each in shown.spec.derived}
    table = _table(binning, shown.compared(over))
    if is_categorical:
        table["rows"] = _rows_with_groups(standing, shown, table["rows"], wanted, move)
    return {
        "name": feature.name,
        "feature": feature,
        "formula": formulas.get(feature.name),
        "is_in_card": shown.is_in_card,
        "is_editable": shown.is_in_card and shown.fine is not None,
        "is_preview": shown is not standing,
        "iv": binning.iv,
        "iv_before": standing.binning.iv,
        "strength": None if binning.is_loss else strength(binning.iv),
        "ks": None if binning.is_loss else binning.ks,
        "chart": shown.fine and feature_chart(standing, shown, over),
        "table": table,
        "breaches": breaches(shown.spec, binning, shown.fitted),
        "is_categorical": is_categorical,
        "routes": _routes(standing.binning) if shown.fine else [],
        "destinations": _destinations(standing.binning),
        "options": options_of(shown.spec, shown.fitted),
        "settings": _own_settings(shown.fitted),
        "holds_numbers": binning.rules.tree.value.type == "number",
        "cut_heading": "Up to" if all(each.below is None for each in feature.bins) else "Cut",
        "fewest_rows": FEWEST_ROWS_SHOWN,
        "methods": get_args(Method),
        "trends": get_args(TrendOption),
    }


def _own_settings(fitted: Feature) -> dict[str, Any]:
    """Return the feature's own options as the form shows them, since an edit takes them away."""
    own = (fitted.evidence and fitted.evidence.options) or {}
    settings = {key: own[key] for key in own if key in Settings.model_fields}
    if isinstance(least := settings.get("min_category_rows"), int | float):
        settings["min_category_rows"] = max(least, FEWEST_ROWS_SHOWN)
    return settings


def _table(binning: Binning, over: Comparison | None) -> dict[str, Any]:
    grid, feature = bins_grid(binning), binning.feature
    fields = [each for each in grid.fields if each.key in _FIELDS_SHOWN]
    rows = [dict(each) for each in grid.rows]
    if over and len(over.periods.names) == 1:
        at = next(at for at, each in enumerate(fields) if each.key == "woe")
        fields.insert(at, Field("over", over.periods.names[0].capitalize(), "share"))
        for row, rate in zip(rows, event_rates(over.tables[0][0]).tolist(), strict=True):
            row["over"] = None if math.isnan(rate) else rate
    widest = max(abs(each["woe"] or 0) for each in rows) or 1
    cuts = [] if binning.rules.tree.is_nested else list(map(brief, binning.rules.tree.cuts))
    for at, (row, outcome) in enumerate(zip(rows, binning.rules.outcomes, strict=True)):
        row["at"] = at if outcome.is_bin and len(outcome.path) == 2 else None
        row["cut"] = cuts[at] if at < len(cuts) else None
        row["group"] = None
        row["bar"] = 50 * (row["woe"] or 0) / widest
        row["is_pinned"] = cell_at(feature, outcome.path).pin is not None
    cut_length = max(map(len, cuts), default=0)
    return {"fields": fields, "rows": rows, "total": grid.total, "cut_length": cut_length}


def _rows_with_groups(
    standing: Subject,
    shown: Subject,
    rows: list[dict[str, Any]],
    wanted: CategoryFilter,
    move: Operation | None,
) -> list[dict[str, Any]]:
    """Give each row its categories. A `move` changes their figures, and never their places."""
    tree, moved = standing.binning.rules.tree, set(move.values if move else ())
    by_path = dict(zip((each.path for each in shown.binning.rules.outcomes), rows, strict=True))
    homes = {
        spelt(value, tree): by_path["bins", at]
        for at, own in enumerate(shown.binning.feature.bins)
        for value in own.values or ()
    }
    blank = {"at": None, "bin": "", "bar": None, "is_pinned": False, "group": None}
    *groups, other = _groups(standing, wanted)
    placed = []
    for at, (own, group) in enumerate(zip(standing.binning.feature.bins, groups, strict=True)):
        is_target = move is not None and move.to == group["to"]
        texts = (spelt(each, tree) for each in own.values or ())
        heir = next((homes[each] for each in texts if is_target or each not in moved), blank)
        placed.append(heir | {"at": at, "group": group})
    if standing.is_in_card:
        new = homes.get(move.values[0], blank) if move and move.to == "own" else blank
        placed.append(new | {"at": None, "group": {"to": "own"}})
    placed.append(by_path.pop(("other",), blank) | {"group": other})
    return placed + [row for path, row in by_path.items() if path[0] != "bins"]


def _groups(subject: Subject, wanted: CategoryFilter) -> list[dict[str, Any]]:
    """List the largest categories of each bin that match the search, and then the unlisted."""
    fine, binning = subject.fine, subject.binning
    assert fine is not None
    tree, bins = binning.rules.tree, binning.feature.bins
    homes: dict[Any, str] = {e: str(at) for at, own in enumerate(bins) for e in own.values or ()}
    codes = {each for group in binning.feature.special for each in group.values}
    members: dict[str, list[dict[str, Any]]] = {str(at): [] for at in range(len(bins))}
    members["other"] = []
    table = fine.counts[1:-1]
    figures = table.sum(axis=1).tolist(), event_rates(table).tolist()
    for value, rows, rate in zip(fine.rules.tree.listed_values, *figures, strict=True):
        if value not in codes:
            category = {"text": spelt(value, tree), "rows": rows, "rate": rate if rows else None}
            members[homes.get(value, "other")].append(category)
    found = {
        to: [each for each in own if wanted.search.casefold() in each["text"].casefold()]
        for to, own in members.items()
    }
    usual = _FEW if sum(map(len, found.values())) > _ALL_SHOWN_UP_TO else _ALL_SHOWN_UP_TO
    routes, groups = _routes(binning), []
    for to, own in found.items():
        own.sort(key=lambda each: -each["rows"])
        shown = _MOST_UNFOLDED if to == wanted.unfolded else usual
        group = {"to": to, "size": len(members[to]), "categories": own[:shown]}
        group["guests"] = [each["label"] for each in routes if str(each["to"]) == to]
        pooled = float(fine.counts[-1].sum()) if to == "other" else 0
        groups.append(group | {"hidden": [each["text"] for each in own[shown:]], "pooled": pooled})
    return groups


def _routes(binning: Binning) -> list[dict[str, Any]]:
    """Say where missing, other and special values go, and which edit sends them elsewhere."""
    feature, tree = binning.feature, binning.rules.tree
    neutral = feature.evidence.neutral if feature.evidence else ()

    def route(label: str, place: str, policy: Policy, **edit: Any) -> dict[str, Any]:
        to = "neutral" if place in neutral else "own"
        return {"label": label, "to": to if policy.as_bin is None else policy.as_bin, "edit": edit}

    routes = [route("missing", "missing", feature.missing, action="missing")]
    if feature.other:
        routes.append(route("other", "other", feature.other, action="other"))
    for at, group in enumerate(feature.special):
        codes = [spelt(each, tree) for each in group.values]
        label = f"{group.name}: {', '.join(codes)}" if group.name else special_label(group)
        routes.append(route(label, f"special.{at}", group, action="special", values=codes))
    return routes


def _destinations(binning: Binning) -> list[tuple[int, str]]:
    bins, labels = binning.feature.bins, bin_labels(binning.feature)
    known = [each.woe for each in bins if each.woe is not None]
    riskiest = known.index(min(known)) if len(known) == len(bins) > 1 else None
    return [
        (at, f"Bin {at}: {shortened(label, 36)}{' · riskiest' * (at == riskiest)}")
        for at, label in enumerate(labels)
    ]


def place_of(binning: Binning, outcome: Outcome) -> dict[str, str] | None:
    """Name an outcome as `edit pin` does, unless it is in a pair or at a second level."""
    feature: Feature = binning.feature
    match outcome.path:
        case _ if feature.is_pair:
            return None
        case ("bins", int(at)):
            return {"bin": str(at)}
        case ("special", int(at)):
            return {"value": spelt(feature.special[at].values[0], binning.rules.tree)}
        case (str(key),):
            return {"bin": key}
    return None
