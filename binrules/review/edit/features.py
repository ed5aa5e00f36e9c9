"""Adding a feature to a card, binning one again, and dropping one."""

from collections.abc import Mapping, Sequence
from typing import Any

from binrules.errors import BinrulesError, warn
from binrules.evidence.baselines import decimals_of
from binrules.evidence.draft import Draft, FeatureDraft
from binrules.evidence.pins import count_pins
from binrules.formulas import canonical
from binrules.rules import lower
from binrules.spec import FORMAT, Feature, Spec, from_dict, to_dict
from binrules.spec.cells import every_cell
from binrules.spec.digests import spelt_inputs
from binrules.spec.evidence import dropped_by_hand
from binrules.spec.formulas import Formulas, parsed
from binrules.spec.segments import card_of, segment_cards

# What the modeller said of a feature, which holds whatever its bins.
_REMARKS = ("description", "note", "pattern", "reason")
# These options list bins or name them, and so can't outlive them.
_FIXING_BINS = ("cuts", "groups", "special_to")
_KEPT_WITH_A_FEATURE = ("training", "options")


def without_feature(spec: Spec, name: str, segment: str | None, why: str | None) -> Spec:
    """Drop a feature. The base takes its mean points, so that the mean score stays."""
    card = card_of(spec, segment)
    feature, rules = card.feature(name), lower(card)
    if len(card.features) == 1:
        raise BinrulesError(f"{name!r} is the card's only feature. Add another before you drop it.")
    for pair in (each for each in card.features if each.is_pair):
        if name in (split.tested for split in pair.splits()):
            raise BinrulesError(f"The pair {pair.name!r} would still read {name!r}. Drop it first.")
    draft = Draft.open(card)
    draft.keep_features(card, {each.name for each in card.features} - {name})
    outcomes = rules.features[card.features.index(feature)].outcomes
    rows = [sum(each.counts or ()) for each in outcomes]
    if rules.has_points and any(rows):
        mean = sum(n * (each.points or 0) for n, each in zip(rows, outcomes, strict=True))
        base = card.base_points or 0
        decimals = decimals_of([base, *feature.all_points()])
        draft.document["base_points"] = round(base + mean / sum(rows), decimals)
    iv = feature.evidence.iv if feature.evidence else None
    dropped = dropped_by_hand(name, why, iv)
    if feature.is_pair:  # Only a whole fit could find its bins again.
        dropped = dropped.model_copy(update={"pair": _bare_bins(card, name)})
    draft.record_dropped([dropped], card)
    forced = [each for each in draft.options.get("force", ()) if each != name]
    draft.record_options(draft.options | {"force": forced or None})
    draft.forget_regression()
    draft.outdate_performance()
    edited = draft.close("The edited spec")
    if segment is None:
        return edited
    whole = Draft.open(spec)
    whole.write_segments(spec, list((segment_cards(spec) | {segment: edited}).values()))
    whole.outdate_performance()
    return whole.close("The edited spec")


def alone(card: Spec, name: str) -> Spec:
    """Return a spec of just one feature, whose edits take no longer in a card of hundreds."""
    draft = Draft.open(card)
    document = draft.document
    evidence = document.get("evidence", {})
    document["evidence"] = {key: evidence[key] for key in _KEPT_WITH_A_FEATURE if key in evidence}
    for key in ("policy", "edits", "reasons", "bands", "grades", "calibration", "scaling"):
        document.pop(key, None)
    draft.keep_features(card, [name])
    draft.drop_unread()
    draft.features[0].write_average_points(None)
    return draft.close()


def _bare_bins(card: Spec, name: str) -> dict[str, Any]:
    """Return one feature and what it reads as the plain data of a spec, with nothing else."""
    document = to_dict(alone(card, name))
    document.get("evidence", {}).pop("options", None)
    for key in ("description", "note", "documentation", "gates"):
        document.pop(key, None)
    return document


def dropped_pairs(card: Spec) -> dict[str, dict[str, Any]]:
    """Return the pairs that were taken out of a card, each as the plain data of a spec."""
    dropped = card.evidence.dropped if card.evidence else ()
    return {each.name: each.pair for each in dropped if each.pair}


def _with_pair(spec: Spec, name: str, segment: str | None, rows: Mapping[str, Any]) -> Spec:
    """Put a dropped pair back. It reads each column as the spec does now."""
    own = from_dict(dropped_pairs(card_of(spec, segment))[name], f"The dropped pair {name!r}")
    now = spec.formulas().derived
    for derived, formula in own.formulas().derived.items():
        if canonical(now.get(derived, formula)) != canonical(formula):
            raise BinrulesError(f"The pair rests on {derived!r}, which is now derived otherwise.")
    inputs = [each for each in spelt_inputs(own) if each["name"] not in spec.input_types()]
    return _grafted(spec, segment, Draft.open(own).features[0], inputs, own, rows)


def with_feature(
    spec: Spec,
    name: str,
    segment: str | None,
    rows: Mapping[str, Any],
    formula: str | None,
    options: Mapping[str, Any],
) -> Spec:
    """Bin a column as the spec's fit would have, add it to the card, and refit any points.

    `rows` has the `data`, `target`, `test` and `rejects` that `recount` takes.
    """
    if spec.segments and segment is None:
        raise BinrulesError("Name the segment that gets it, with --segment (in Python, segment=).")
    had = {each.name for each in card_of(spec, segment).features}
    if name in had:
        raise BinrulesError(f"The card already has {name!r}. To bin it afresh, use `edit rebin`.")
    if name in dropped_pairs(card_of(spec, segment)):
        if formula or options:
            raise BinrulesError(f"{name!r} is a pair, which comes back with the bins that it had.")
        return _with_pair(spec, name, segment, rows)
    standing = spec.formulas().derived.get(name)
    if formula and standing and canonical(parsed(formula)) != canonical(standing):
        raise BinrulesError(f"The spec already derives {name!r} otherwise. Choose another name.")
    formulas = {name: formula} if formula else {}
    binned = binned_afresh(spec, segment, {name: options}, rows["data"], rows["target"], formulas)
    new = [each for each in Draft.open(card_of(binned, segment)).features if each.name not in had]
    if not new:
        raise BinrulesError(f"The card already has the column {name!r}, in another spelling.")
    return _grafted(spec, segment, new[0], spelt_inputs(binned), binned, rows)


def with_new_bins(
    spec: Spec, name: str, segment: str | None, rows: Mapping[str, Any], options: Mapping[str, Any]
) -> Spec:
    """Bin a feature again in its place, and refit any points. `rows` is as for `with_feature`."""
    card = card_of(spec, segment)
    feature = card.feature(name)
    old = next(each.document for each in Draft.open(card).features if each.name == name)
    if feature.is_pair:
        raise BinrulesError(f"{name!r} is a pair, whose bins only `fit` finds.")
    if count_pins(old):
        raise BinrulesError(f"That would remove a pinned bin of {name!r}. Unpin it first.")
    options = {**_standing_options(feature), **options}
    binned = binned_afresh(spec, segment, {name: options}, rows["data"], rows["target"])
    new = next(each for each in Draft.open(card_of(binned, segment)).features if each.name == name)
    new.document |= {key: old[key] for key in _REMARKS if key in old}
    groups = {frozenset(each["values"]): each for each in new.document.get("special", ())}
    for group in old.get("special", ()):
        heir = groups.get(frozenset(group["values"]), {})
        heir |= {key: group[key] for key in ("name", *_REMARKS) if key in group}
    for key in {"missing", "other"} & old.keys() & new.document.keys():
        new.document[key] |= {each: old[key][each] for each in _REMARKS if each in old[key]}
    if any(each.reason or each.note for each in feature.bins):
        warn(f"The notes and reasons of the earlier bins of {name!r} are gone.")
    return _grafted(spec, segment, new, spelt_inputs(binned), binned, rows)


def _standing_options(feature: Feature) -> dict[str, Any]:
    """Return a feature's own options and its codes as they stand, but not what fixes its bins."""
    recorded = (feature.evidence and feature.evidence.options) or {}
    own = {key: recorded[key] for key in recorded if key not in _FIXING_BINS}
    return own | {"kind": feature.kind, "special": [list(e.values) for e in feature.special]}


def binned_afresh(
    spec: Spec,
    segment: str | None,
    options: Mapping[str, Mapping[str, Any]],
    data: Any,
    target: Any = None,
    formulas: Mapping[str, str] | None = None,
) -> Spec:
    """Return the spec's bins with those of more columns, each fitted with its own `options`.

    Where rejects were inferred, the new bins are fitted to the accepts.
    """
    # The other edits need no reader and no fitter.
    from binrules.data.counts.labelling import Labelling, reject_labels
    from binrules.fitting.fit import fit_with_trail
    from binrules.fitting.kept_bins import KeptBins

    names = list(options)
    given: dict[str, Any] = {"target": target, "features": names, "force": names}
    given["overrides"] = {name: own for name, own in options.items() if own} or None
    given["derived"] = _formulas_behind(spec, names, formulas or {}) or None
    if segment is not None:  # The other segments bin nothing new.
        nothing: dict[str, Any] = {"features": [], "force": []}
        given["segments"] = [
            each.model_dump(include={"name", "when"}) | ({} if each.name == segment else nothing)
            for each in spec.segments
        ]
    rejected = reject_labels(spec)
    if spec.reject_inference:
        labels, draft = Labelling.recorded(spec.training), Draft.open(spec)
        given |= {"event": labels.event, "non_event": labels.non_event}
        draft.forget_rejects()
        spec = draft.close()
    kept = KeptBins(spec, afresh=frozenset((segment, name) for name in names), rejected=rejected)
    return fit_with_trail(data, None, given, bins_only=True, keep_bins=kept).spec


def known_formulas(spec: Spec) -> dict[str, str]:
    """Return the spec's formulas by name, with those that left it beside a dropped feature."""
    cards = (spec, *segment_cards(spec).values())
    dropped = (each for card in cards if card.evidence for each in card.evidence.dropped)
    lost = (formula for each in dropped for formula in each.derived)
    return {each.name: each.formula for each in (*lost, *spec.derived)}


def _formulas_behind(spec: Spec, names: Sequence[str], new: Mapping[str, str]) -> dict[str, str]:
    """Return the formulas that these names rest on, among the spec's and the `new` ones."""
    known = known_formulas(spec) | dict(new)
    behind = Formulas.of_derived(known).names_behind(names)
    return {name: known[name] for name in reversed(behind) if name in known}


def _grafted(
    spec: Spec,
    segment: str | None,
    feature: FeatureDraft,
    inputs: Sequence[dict[str, Any]],
    binned: Spec,
    rows: Mapping[str, Any],
) -> Spec:
    """Return the spec with a feature of `binned` and its `inputs`, counted and with points."""
    from binrules.fitting.recount import recount
    from binrules.fitting.scorecard.options import stored_options

    card, draft = lower(spec), Draft.open(spec)
    document = draft.document
    for cell in every_cell(feature.document):
        if cell.get("as_bin") is None:
            cell["woe"] = cell.get("woe") if card.has_woe else None
            cell["points"] = 0 if card.has_points else None
    if spec.reasons and spec.reasons.baseline != "best":
        feature.write_average_points(0)
    if spec.format < FORMAT:
        document |= {"format": FORMAT, "strip_cells": True}
    lists = {
        "inputs": (*spelt_inputs(spec), *inputs),
        "derived": (*document.get("derived", ()), *to_dict(binned).get("derived", ())),
    }
    for key, entries in lists.items():
        document[key] = list({each["name"]: each for each in entries}.values())
    segments = {each["name"]: each for each in document.get("segments", ())}
    own = draft if segment is None else Draft(segments[segment])
    features = {each.name: each.document for each in (*own.features, feature)}
    own.document["features"] = list(features.values())
    own.forget_dropped(feature.name)
    if spec.reasons and spec.scaling:  # Too few features may have held the reasons down.
        asked = stored_options(card_of(spec, segment)).reasons
        document["reasons"]["count"] = max(spec.reasons.count, min(asked, len(features)))
    draft.drop_unread(spec.formulas().derived)
    return recount(draft.close("The edited spec"), **rows, points=card.has_points)
