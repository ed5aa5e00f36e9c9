"""What an edit does to WOE, points and evidence. Nothing that it makes untrue is kept."""

from collections import Counter
from collections.abc import Sequence
from statistics import linear_regression
from typing import Any

import numpy as np

from binrules.errors import Concern, warn
from binrules.evidence.baselines import carry_baseline, decimals_of
from binrules.evidence.binning import binnings
from binrules.evidence.draft import Draft, FeatureDraft, neutral_names
from binrules.evidence.pins import hold_points
from binrules.measures.stats import DECIMALS
from binrules.rules import Card, FeatureRules, Outcome, lower
from binrules.scoring.overlay import overlay
from binrules.spec import Spec, from_dict, to_dict
from binrules.spec.digests import derivations, layout_digest, score_digest
from binrules.spec.paths import cell_of, path_name, tested_by
from binrules.spec.segments import segment_card
from binrules.spec.staleness import has_stale_counts

Cell = dict[str, Any]

NEUTRAL = "neutral"
"""This key marks a cell that is held at WOE 0, for as long as its position may change."""


def open_for_edit(spec: Spec, position: int) -> Draft:
    """Open a draft in which the neutral cells of the feature at `position` are marked."""
    draft = Draft.open(spec)
    feature = draft.features[position].document
    rules = lower(spec).features[position]
    names = neutral_names(spec.features[position], rules)
    for outcome in rules.outcomes:
        if path_name(outcome.path) in names:
            cell_of(feature, outcome.path)[NEUTRAL] = True
    return draft


def close_after_edit(spec: Spec, position: int, draft: Draft) -> Spec:
    """Complete a draft of `spec` in which the feature at `position` has a new layout."""
    card, feature_draft = lower(spec), draft.features[position]
    feature = feature_draft.document
    old, new = card.features[position], _bare_rules(spec, draft.document, feature)
    pairs = list(overlay(old.tree, new.tree))
    destinations = Counter(was.id for was, _ in pairs)
    sources: dict[int, list[Outcome]] = {outcome.id: [] for outcome in new.outcomes}
    for was, now in pairs:
        sources[now.id].append(was)

    neutral = []
    for outcome in new.outcomes:
        cell = cell_of(feature, outcome.path)
        absorbed = [each for each in sources[outcome.id] if destinations[each.id] == 1]
        if cell.pop(NEUTRAL, False):
            neutral.append(path_name(outcome.path))
            cell |= {key: cell.get(key, _neutral(card, old, key)) for key in _carried(card)}
        elif len(absorbed) > 1 or not cell.keys() >= set(_carried(card)):
            cell |= _blend(card, absorbed or sources[outcome.id])
            if len({each.points for each in absorbed if each.id >= 0 or each.counts}) > 1:
                said = f"Until refitted, {outcome.label} has the mean points of what it replaces."
                warn(said, Concern.REGRESSION)
    feature_draft.hold_neutral(neutral)
    if card.has_points:
        hold_points(feature, _decimals(spec))
    edited = _with_feature_of(spec, position, draft)
    has_same_evidence = edited.features[position].evidence == spec.features[position].evidence
    is_cleaned_alike = edited.cleanings() == spec.cleanings()
    if has_same_evidence and is_cleaned_alike and score_digest(edited) == score_digest(spec):
        return edited  # At most a name has changed.

    draft.forget_regression()
    if layout_digest(feature) != layout_digest(spec.features[position]) or not is_cleaned_alike:
        feature_draft.record_origin("edited")
        feature_draft.backdate_warnings()
    if any(each.counts for each in old.outcomes):
        # Rows can be followed into the new bins unless some that shared a bin have parted.
        parted = any(any(each.counts or ()) and destinations[each.id] > 1 for each in old.outcomes)
        if parted or has_stale_counts(spec.features[position]):
            feature_draft.forget_counts(new)
        else:
            _carry_counts(spec, position, feature_draft, new, sources)
            if not is_cleaned_alike:
                feature_draft.forget_missing_share()
                feature_draft.record_cleaning(edited.cleanings(), derivations(edited))
    draft.outdate_performance()
    carry_baseline(spec, feature_draft, new)
    return draft.close("The edited spec")


def _with_feature_of(spec: Spec, position: int, draft: Draft) -> Spec:
    """Close a draft in which only this feature differs, without validating the others again."""
    features: list[Any] = list(spec.features)
    features[position] = draft.features[position].document
    return from_dict(draft.document | {"features": features}, "The edited spec")


def close_after_segment_edit(spec: Spec, name: str, card: Spec, draft: Draft) -> Spec:
    """Complete a draft of `spec` by giving the named segment its edited card."""
    own = to_dict(card)
    segment = next(each for each in draft.document["segments"] if each["name"] == name)
    segment |= {key: own.get(key) for key in ("features", "evidence")}
    edited = draft.close("The edited spec")
    is_cleaned_alike = edited.cleanings() == spec.cleanings()
    if is_cleaned_alike and score_digest(card) == score_digest(segment_card(spec, name)):
        return edited
    draft.outdate_performance()
    return draft.close("The edited spec")


def _bare_rules(spec: Spec, document: dict[str, Any], feature: Cell) -> FeatureRules:
    """Lower the feature's layout alone, since its WOE and points may be incomplete."""

    def bare(node: Any) -> Any:
        if isinstance(node, dict):
            dropped = ("woe", "points", "counts", "evidence", NEUTRAL)
            return {key: bare(each) for key, each in node.items() if key not in dropped}
        return list(map(bare, node)) if isinstance(node, list) else node

    kept = ("format", "name", "strip_cells", "derived", "policy")
    alone: Cell = {key: document[key] for key in kept if key in document}
    read = {tested_by(feature), *(tested_by(b["split"]) for b in feature["bins"] if "split" in b)}
    entries = {each["name"]: each for each in document.get("inputs", ())}
    formulas = spec.formulas()
    for name in formulas.columns:  # Their types may be known only from other features' bins.
        entries[name] = entries.get(name, {}) | {"name": name, "type": formulas.types[name]}
    alone["inputs"] = [entries[name] for name in entries if name in {*read, *formulas.columns}]
    return lower(from_dict(alone | {"features": [bare(feature)]}, "The edited spec")).features[0]


def _decimals(spec: Spec) -> int:
    """Return the decimal places of the card's points: those of its fit, or else those in use."""
    recorded = spec.fit_options.get("decimals")
    fewest = recorded if isinstance(recorded, int) else 0
    return max(fewest, decimals_of([p for each in spec.features for p in each.all_points()]))


def _carried(card: Card) -> list[str]:
    return ["woe"] * card.has_woe + ["points"] * card.has_points


def _neutral(card: Card, feature: FeatureRules, key: str) -> float:
    """Return a neutral outcome's WOE or points.

    WOE 0 earns no points, unless the base points are spread over the features.
    """
    woes = [each.woe or 0 for each in feature.outcomes]
    if key == "woe" or card.base_points or not card.has_woe:
        return 0
    points = [each.points or 0 for each in feature.outcomes]
    at_zero = linear_regression(woes, points).intercept if len(set(woes)) > 1 else points[0]
    return _rounded(card, key, points[woes.index(0)] if 0 in woes else at_zero)


def _rounded(card: Card, key: str, value: float) -> float:
    return round(value, 0 if key == "points" and card.whole_points else DECIMALS)


def _blend(card: Card, sources: Sequence[Outcome]) -> Cell:
    """Average the WOE and points of outcomes that become one.

    The mean is by rows or, with no rows to go by, the plain mean of the regular bins.
    """
    weights = [sum(each.counts or ()) for each in sources]
    if not any(weights):
        has_regular = any(each.id >= 0 for each in sources)
        weights = [each.id >= 0 or not has_regular for each in sources]
    blended = {}
    for key in _carried(card):
        values = [getattr(each, key) for each, w in zip(sources, weights, strict=True) if w] or [0]
        if len(set(values)) == 1:
            blended[key] = values[0]
        else:
            mean = float(np.average(values, weights=list(filter(None, weights))))
            blended[key] = _rounded(card, key, mean)
    return blended


def _carry_counts(
    spec: Spec,
    position: int,
    feature: FeatureDraft,
    rules: FeatureRules,
    sources: dict[int, list[Outcome]],
) -> None:
    """Add up the counts of the earlier outcomes in those that take their rows."""
    card = lower(spec)
    nothing = np.zeros(max(len(each.counts or ()) for each in card.features[position].outcomes))
    counts = {
        now.path: np.array([nothing, *(was.counts for was in sources[now.id] if was.counts)]).sum(0)
        for now in rules.outcomes
    }
    if not any(map(any, counts.values())):
        feature.forget_counts(rules)
        return
    feature.carry_counts(counts, spec.training.row_weights if spec.training else 1.0)
    before = binnings(spec)[position].known
    if before.is_known_part and before.training and before.counts is not None:
        known = dict(zip((each.id for each in before.rules.outcomes), before.counts, strict=True))
        feature.record_known(
            (
                sum((known[was.id] for was in sources[now.id]), nothing).tolist()
                for now in rules.outcomes
            ),
            before.training.row_weights,
        )
    if set(card.features[position].tree.listed_values) != set(rules.tree.listed_values):
        feature.forget_other_share()
    if not card.has_woe:
        for outcome in rules.outcomes:
            cell_of(feature.document, outcome.path).pop("woe", None)
    feature.forget_broken_trend()
