"""toad's Combiner, WOETransformer and ScoreCard, live or exported."""

import math
import re
from bisect import bisect_right
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeGuard

from pydantic import FiniteFloat, StrictFloat

from binrules.errors import BinrulesError, DataError, listing
from binrules.files import PathLike, is_path
from binrules.importers.base_points import find_base_points, is_base_row
from binrules.importers.draft import Draft, Node, Scaling, bins_around, collecting
from binrules.importers.exports import read_json, validated
from binrules.importers.intervals import all_look_like_ranges
from binrules.importers.labels import PLAIN_NUMBER
from binrules.importers.sheet import Sheet, header_with
from binrules.public import public
from binrules.spec import Spec
from binrules.spec.fields import plain

Rule = list[Any]
"""Cuts, where a NaN at the end gives missing a bin; or groups of categories, and maybe "else"."""

_Rules = dict[str, list[StrictFloat | None] | list[list[str | bool | float] | Literal["else"]]]
_ByLabel = dict[str, dict[str | int, FiniteFloat]]

_HOW_TO_EXPORT = (
    "Call export(to_json=path) on the Combiner, and export(to_json=path, decimal=15) on the "
    "ScoreCard, which otherwise rounds its points."
)
_HOW_TO_EXPORT_WOE = (
    "Since the WOETransformer's own to_json fails, call json.dump({name: {str(at): woe for at, woe "
    "in rule.items()} for name, rule in transformer.export().items()}, file)."
)
_RANGE = re.compile(rf"\[(-?inf|{PLAIN_NUMBER})\s*[~-]\s*(-?inf|{PLAIN_NUMBER})\)")
_UNSEEN = -1


@public
def from_toad(
    bins: PathLike | Any = None,
    card: PathLike | Any = None,
    woe: PathLike | Any = None,
    *,
    base_points: float | None = None,
    scaling: Scaling = None,
    name: str = "card",
) -> Spec:
    """Import a Combiner (`bins`), a ScoreCard (`card`) or both, and a WOETransformer (`woe`).

    Each may be the live object, what its `export()` gave, or the file that it wrote.

    - `base_points` are added to every score; toad's own cards have none.
    - `scaling` holds the card's `pdo`, `base_score` and `base_odds`, which give probabilities.
    - `name` is the spec's.

    >>> import binrules
    >>> spec = from_toad(card={"age": {"[-inf ~ 25)": 40, "[25 ~ inf)": 65, "nan": 50}})
    >>> binrules.score(spec, {"age": [24, 25, None]}).tolist()
    [40, 65, 50]
    """
    if card is None and _is_live_card(bins):
        bins, card = None, bins
    if bins is None and card is None:
        raise BinrulesError(f"Give toad's bins, its card or both. {_HOW_TO_EXPORT}")
    draft = Draft("toad")
    points: dict[str, list[float]] = {}
    if _is_live_card(card):
        # Its export rounds the points and joins the categories, so read the rules themselves.
        rules = {key: plain(rule["bins"]) for key, rule in card.rules.items()}
        points = {key: plain(rule["scores"]) for key, rule in card.rules.items()}
        if all("woes" in rule for rule in card.rules.values()):  # Fitted, not loaded.
            woe = card.transer if woe is None else woe
            pdo = card.pdo / math.log2(card.rate)
            fitted = {"pdo": pdo, "base_score": card.base_score, "base_odds": card.base_odds}
            scaling = scaling or fitted
    else:
        rules = {} if bins is None else _read(bins, _Rules, "bins")
        if card is not None:
            labelled, base_points = _read_card(card, base_points, draft)
            if bins is not None:
                _require(labelled, rules, "bins")
            for key, labels in labelled.items():
                with collecting(draft.problems):
                    if bins is None:
                        rules[key] = _rule_from_labels(key, labels, draft)
                    points[key] = _in_order(key, rules[key], labels)
            rules = {key: rules[key] for key in points}

    weights = {} if woe is None else _read(woe, _ByLabel, "WOE", _HOW_TO_EXPORT_WOE)
    if weights:
        _require(rules, weights, "WOE")
    for key, rule in rules.items():
        with collecting(draft.problems):
            outcomes = _outcomes(key, rule, points.get(key), weights.get(key))
            build = _numeric if _is_numeric(rule) else _categorical
            draft.add_from_tool({"name": key, **build(key, rule, outcomes, draft)})
    return draft.finish(name, scaling, base_points)


def _is_live_card(source: object) -> TypeGuard[Any]:
    return hasattr(source, "bin_to_score")


def _read(source: Any, shape: Any, what: str, how_to_export: str = _HOW_TO_EXPORT) -> Any:
    """Return an export, from the live object, its dict or its file."""
    if is_path(source):
        source = read_json(source, how_to_export)
    elif hasattr(source, "export"):
        source = source.export()
    return validated(shape, plain(source), f"toad's export of the {what}", how_to_export)


def _read_card(
    card: Any, base_points: float | None, draft: Draft
) -> tuple[dict[str, dict[str, float]], float | None]:
    """Return each feature's points by label, and the base points that someone added, if any."""
    if isinstance(card, Mapping) or (is_path(card) and Path(card).suffix.lower() == ".json"):
        return dict(_read(card, dict[str, dict[str, FiniteFloat]], "card")), base_points
    labelled: dict[str, dict[str, float]] = {}
    sheet = Sheet(card, _HOW_TO_EXPORT, header_with("name", "value", "score"))
    names, in_table = sheet.feature_names("name"), None
    rows = zip(names, sheet.texts("value"), sheet.numbers("score"), strict=True)
    for key, label, score in rows:
        label = label or "nan"  # pandas reads toad's label for missing as an empty cell.
        if is_base_row(key, label) and in_table is None and names.count(key) == 1:
            in_table = score
        elif label in labelled.setdefault(key, {}):
            raise DataError(f"{sheet.title} lists the bin {label!r} of {key!r} twice.")
        else:
            labelled[key][label] = score
    return labelled, find_base_points(sheet, in_table, base_points, draft)


def _require(wanted: Mapping[str, Any], present: Mapping[str, Any], what: str) -> None:
    if absent := [key for key in wanted if key not in present]:
        raise DataError(
            f"toad's export of the {what} lacks {listing(absent)}. Export all from the same model."
        )


def _is_numeric(rule: Rule) -> bool:
    return not rule or not isinstance(rule[0], list | str)


def _cuts(rule: Rule) -> list[float]:
    return [cut for cut in rule if cut is not None and not math.isnan(cut)]


def _rule_from_labels(key: str, labels: Mapping[str, float], draft: Draft) -> Rule:
    """Return the Combiner's rule that gives a card these labels."""
    ranges = [found for label in labels if (found := _RANGE.fullmatch(label))]
    if ranges:
        cuts = sorted(float(found[2]) for found in ranges)[:-1]
        return [*cuts, math.nan] if "nan" in labels else cuts
    if all_look_like_ranges(list(labels)):
        raise DataError(
            f"The labels of {key!r} ({listing(list(labels))}) look like ranges, but toad "
            "writes those as "
            "'[25 ~ 35)'. If they are categories, give the Combiner's export as bins (--bins). If "
            "they are ranges, import the card as a points table (binrules import table)."
        )
    if any("," in label for label in labels):
        draft.report(
            "labels were split at commas, as toad's own load does. If a category holds a comma, "
            "give the Combiner's export too.",
            key,
        )
    return [label if label == "else" else label.split(",") for label in labels]


def _in_order(key: str, rule: Rule, labelled: Mapping[str, float]) -> list[float]:
    """Return the points in the order of the rule's bins.

    They are matched by label, so that a reordered export, or another model's, can't slip through.
    """
    expected: list[object]
    if _is_numeric(rule):
        cuts = _cuts(rule)
        expected = [*zip([-math.inf, *cuts], [*cuts, math.inf], strict=True)]
        expected += ["nan"] * (len(rule) - len(cuts))
    else:
        expected = [each if each == "else" else ",".join(map(str, each)) for each in rule]
    points: dict[object, float] = {}
    for label, value in labelled.items():
        found = _RANGE.fullmatch(label) if _is_numeric(rule) else None
        points[(float(found[1]), float(found[2])) if found else label] = value
    if set(points) != set(expected):
        raise DataError(
            f"The card's labels for {key!r} ({listing(list(labelled))}) have a gap or an overlap, "
            "or don't match its bins. Export both from the same model."
        )
    return [points[each] for each in expected]


def _outcomes(
    key: str, rule: Rule, points: list[float] | None, woe: Mapping[str | int, float] | None
) -> list[Node]:
    """Return an outcome for each of toad's bins, and last the one for an unseen category."""
    positions = [*range(len(rule) + _is_numeric(rule)), _UNSEEN]
    outcomes: list[Node] = [{} for _ in positions]
    if points is not None:
        if len(points) != len(positions) - 1:
            raise DataError(f"The card has {len(points)} points for {key!r}, not one for each bin.")
        for outcome, value in zip(outcomes, [*points, min(points)], strict=True):
            outcome["points"] = value
    if woe:
        # A key is a bin's position, or a label that starts with it: "01.[25 ~ 35)".
        keys = {re.match(r"-?\d+(?=\.|$)", str(label)): value for label, value in woe.items()}
        by_position = {int(found[0]): value for found, value in keys.items() if found}
        if len(by_position) < len(woe) or not set(by_position) <= set(positions):
            raise DataError(
                f"The WOE of {key!r} was not fitted on the output of these bins. "
                "Export both from the same model."
            )
        lowest = min(woe.values())
        for outcome, position in zip(outcomes, positions, strict=True):
            outcome["woe"] = -by_position.get(position, lowest)  # toad's is ln(bad / good).
    return outcomes


def _numeric(key: str, rule: Rule, outcomes: list[Node], draft: Draft) -> Node:
    cuts = _cuts(rule)
    bins = outcomes[: len(cuts) + 1]
    missing = outcomes[len(bins)] if len(cuts) < len(rule) else None
    if len(set(cuts)) < len(cuts) or not all(map(math.isfinite, cuts)):
        draft.report("bins that hold no finite number were left out.", key)
        ends = zip([-math.inf, *cuts], [*cuts, math.inf], bins, strict=True)
        kept = [(high, each) for low, high, each in ends if low != high]
        cuts, bins = [high for high, _ in kept[:-1]], [each for _, each in kept]
    as_minus_one = {"as_bin": bisect_right(cuts, -1), "note": "toad reads a missing number as -1."}
    missing = as_minus_one if missing is None else missing
    return {"kind": "numeric", "bins": bins_around(cuts, bins), "missing": missing}


def _categorical(key: str, rule: Rule, outcomes: list[Node], draft: Draft) -> Node:
    # The last group that lists a value takes it.
    holders = {value: at for at, group in enumerate(rule) if group != "else" for value in group}
    groups: dict[int, list[object]] = {at: [] for at in sorted(set(holders.values()))}
    for value, at in holders.items():
        groups[at].append(value)
    bins = [{"values": values, **outcomes[at]} for at, values in groups.items()]
    if list(groups) != list(range(len(groups))):
        draft.report("an empty or 'else' group is no bin here, so later bins move up.", key)
    other = outcomes[rule.index("else") if "else" in rule else _UNSEEN]

    # toad turns a column into text, so that it knows a missing value only by its spelling.
    positions = {value: at for at, values in enumerate(groups.values()) for value in values}
    nan, none = positions.get("nan"), positions.get("None")
    if nan != none:
        followed, lost = ("None", "NaN") if nan is None else ("NaN", "None")
        draft.report(f"toad tells {lost} from {followed}; here both go as {followed} does.", key)
    shared = none if nan is None else nan
    missing = other if shared is None else {"as_bin": shared}
    return {"kind": "categorical", "bins": bins, "missing": missing, "other": other}
