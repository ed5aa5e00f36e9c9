"""Short digests of what a spec decides. Stored files hold them, so they must never change."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

from binrules.formulas import Formula, canonical, names_read
from binrules.spec.cache import kept_with_model
from binrules.spec.cleaning import Cleaning, input_entry
from binrules.spec.fields import plain_number
from binrules.spec.formulas import parsed
from binrules.spec.models import Feature, Spec
from binrules.spec.paths import as_node, tested_by

_NOT_DECISIONS = frozenset(
    {"description", "note", "counts", "evidence", "gates", "documentation"}
    | {"edits", "pin", "pattern"}
)
_NOT_LAYOUT = _NOT_DECISIONS | {"woe", "points", "reason"}
_DEFAULT_CLEANINGS = [(False, (), ()), (True, ("",), ())]
_AS_THEY_ARE = (str, bool)
_ENCODER = json.JSONEncoder(sort_keys=True, check_circular=False)


def decisions_digest(spec: Spec) -> str:
    """Digest the decisions only: not the spec's name, its notes or its evidence."""
    decisions = _without(spec, _NOT_DECISIONS)
    del decisions["name"], decisions["format"]
    if not spec.strip_cells:
        del decisions["strip_cells"]
    # By what they mean, so that writing out a default or reordering them changes nothing.
    decisions.pop("inputs", None)
    if spec.format > 1 and (inputs := spelt_inputs(spec)):
        decisions["inputs"] = _without(inputs, frozenset())
    for key, text in (("derived", "formula"), ("policy", "when"), ("segments", "when")):
        for entry in (each for each in decisions.get(key, ()) if text in each):
            entry[text] = canonical(parsed(entry[text]))
    return _digest(decisions)


def spelt_inputs(spec: Spec) -> list[dict[str, Any]]:
    """Return the spec's `inputs` in the order of the features, with every default written out."""
    types, codes, entries = spec.input_types(), spec.special_codes(), []
    for name, cleaning in spec.cleanings().items():
        entry = input_entry(name, types[name], cleaning)
        if name in codes:
            entry = {"name": name, "type": types[name], **(entry or {})}
            entry |= {"special": list(codes[name])} if codes[name] else {}
        if entry:
            entries.append(entry)
    return entries


def layout_digest(feature: Feature | dict[str, Any]) -> str:
    """Digest which values share an outcome, so that stale counts can be recognised."""
    return _layout_digest(feature) if isinstance(feature, dict) else _kept_layout_digest(feature)


def _layout_digest(feature: Feature | dict[str, Any]) -> str:
    return _digest(_layout(_without(feature, _NOT_LAYOUT)))[:8]


_kept_layout_digest = kept_with_model(_layout_digest)


def _layout(split: dict[str, Any]) -> dict[str, Any]:
    for cell in (*split.get("bins", ()), *split.get("special", ())):
        cell.pop("name", None)
        cell.get("values", []).sort()
        if "split" in cell:
            _layout(cell["split"])
    return split


def _without(node: Any, keys: frozenset[str]) -> Any:
    """Return plain data without these keys, alike for a model and for its document."""
    if isinstance(node, (list, tuple)):
        return [item if type(item) in _AS_THEY_ARE else _without(item, keys) for item in node]
    if isinstance(node, (int, float)):
        return node if isinstance(node, bool) else plain_number(node)
    if isinstance(node, str):
        return node
    return {
        key: value if type(value) in _AS_THEY_ARE else _without(value, keys)
        for key, value in as_node(node).items()
        if value is not None and key not in keys and (value or value not in ((), []))
    }


def _digest(document: Any) -> str:
    return hashlib.sha256(_ENCODER.encode(document).encode()).hexdigest()[:16]


@kept_with_model
def score_digest(spec: Spec) -> str:
    """Digest the score and its probability, so that stale performance can be recognised."""
    scale = spec.scaling and [spec.scaling.pdo, spec.scaling.base_score, spec.scaling.base_odds]
    covered: list[Any] = [spec.base_points or 0, scale, _points(spec.features)]
    binned = {split.tested for feature in spec.all_features() for split in feature.splits()}
    if derived := sorted(pair for pair in derivations(spec).items() if pair[0] in binned):
        covered.append(derived)
    if spec.segments:
        cards = [[each.base_points or 0, _points(each.features)] for each in spec.segments]
        covered += [routing_digest(spec), cards]
    return _short_digest(covered)


def calibration_digest(spec: Spec) -> str:
    """Digest the score and its calibrated scale, so that a stale calibration can be recognised."""
    scale = spec.calibration and _without(spec.calibration, frozenset())
    return _digest([score_digest(spec), scale])[:8]


def _points(features: Iterable[Feature]) -> list[tuple[str, list[float]]]:
    return sorted((layout_digest(each), each.all_points()) for each in features)


def cleaning_digest(
    feature: Feature | dict[str, Any],
    cleanings: Mapping[str, Cleaning],
    derived: Mapping[str, str] | None = None,
) -> str | None:
    """Digest how the feature's values are cleaned, or return None if all have a default.

    `derived` are the spec's `derivations`, which stand for the cleaning of a derived name.
    """
    node = as_node(feature)
    inner = (as_node(cell).get("split") for cell in node["bins"])
    names = sorted({tested_by(node), *(tested_by(as_node(split)) for split in inner if split)})
    derived = derived or {}
    columns = (cleanings.get(name) for name in names if name not in derived)
    own: list[Any] = [(each.trim, each.words, each.codes) for each in columns if each]
    own += [derived[name] for name in names if name in derived]
    return None if all(each in _DEFAULT_CLEANINGS for each in own) else _short_digest(own)


def derivations(spec: Spec) -> dict[str, str]:
    """Digest each derived name's formula, with the cleaning and the codes of what it reads."""
    meanings = _meanings(spec)
    return {name: meanings[name] for name in spec.formulas().derived}


def routing_digest(spec: Spec) -> str:
    """Digest which rows go to which segment, so that their stale counts can be recognised."""
    whens = (parsed(each.when) for each in spec.segments if each.when)
    return _short_digest([_meaning(form, _meanings(spec)) for form in whens])


@kept_with_model
def _meanings(spec: Spec) -> dict[str, str]:
    """Digest each name that a formula reads or defines."""
    formulas = spec.formulas()
    if not (formulas.derived or formulas.conditions):
        return {}
    cleanings, found = spec.cleanings(), {}
    for name, codes in spec.special_codes().items():
        own = cleanings[name]
        listed = _without([own.words, own.codes, codes], frozenset())
        found[name] = _short_digest([formulas.types[name], own.trim, own.percent, listed])
    for name, form in formulas.derived.items():
        found[name] = _meaning(form, found)
    return found


def _meaning(form: Formula, meanings: Mapping[str, str]) -> str:
    return _short_digest([canonical(form), [meanings[name] for name in names_read(form)]])


def _short_digest(covered: Any) -> str:
    return hashlib.sha256(json.dumps(covered).encode()).hexdigest()[:8]
