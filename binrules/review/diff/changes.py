"""What was changed, in the words of the spec."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from binrules.formulas import canonical
from binrules.review.diff.cards import CardPair
from binrules.review.diff.shifts import Bounds, FeatureDiff, compare_feature
from binrules.rules import Cleaning, FeatureRules, lower, lower_feature
from binrules.rules.labels import (
    bin_labels,
    own_reasons,
    special_label,
    values_label,
    wording_label,
)
from binrules.spec import Bin, Feature, Policy, Spec, Split
from binrules.spec.cells import cell_at
from binrules.spec.evidence import holdout_first
from binrules.spec.fields import Model, plain_number
from binrules.spec.formulas import parsed
from binrules.spec.models import Band
from binrules.spec.paths import Path

if TYPE_CHECKING:
    from binrules.review.diff.impact import Impact


@dataclass(frozen=True)
class Change:
    """A change is one thing that differs, in a feature or, if that is None, in the whole card.

    Changes to notes, gates and evidence are no decisions.
    """

    feature: str | None
    what: str
    old: str | None
    new: str | None
    is_decision: bool = True
    segment: str | None = None


@dataclass(frozen=True, repr=False)
class Comparison:
    """A comparison holds all that differs between two specs.

    `score_bounds` holds the least and the most that any row's score can change.
    """

    old: Spec
    new: Spec
    changes: list[Change]
    features: list[FeatureDiff]
    score_bounds: Bounds | None
    impact: "Impact | None"

    @property
    def decisions_differ(self) -> bool:
        return lower(self.old).fingerprint != lower(self.new).fingerprint


def list_changes(old: Spec, new: Spec, pairs: Sequence[CardPair]) -> list[Change]:
    """List the changes to decisions, and then those to notes and evidence."""
    found = [
        *_differences(None, _spec_decisions(old, new), _spec_decisions(new, old)),
        *_cleaning_changes(old, new),
        *_differences(None, _spec_remarks(old), _spec_remarks(new), is_decision=False),
        *(replace(each, segment=pair.segment) for pair in pairs for each in _card_changes(pair)),
    ]
    changes = [each for each in found if each.is_decision]
    remarks = [each for each in found if not each.is_decision]
    if not changes and lower(old).fingerprint != lower(new).fingerprint:
        changes.append(Change(None, "order of bins or of their values", None, None))
    if not changes and not remarks and old != new:
        remarks.append(Change(None, "evidence", None, None, is_decision=False))
    return changes + remarks


def _card_changes(pair: CardPair) -> Iterator[Change]:
    old, new = pair.old, pair.new
    olds, news = ({each.name: each for each in spec.features} for spec in (old, new))
    yield from _differences(None, _card_decisions(old, news), _card_decisions(new, olds))
    old_rules, new_rules = ({f.name: f for f in lower(spec).features} for spec in (old, new))
    for compared in pair.features:
        name = compared.name
        before, after = olds.get(name), news.get(name)
        if before is None or after is None:
            what = "feature removed" if before else "feature added"
            yield Change(name, what, _summary(before), _summary(after))
            continue
        old_facts = _layout(before, (), _renumbered(compared)) | _reason_facts(before)
        new_facts = _layout(after, (), {}) | _reason_facts(after)
        yield from _differences(name, old_facts, new_facts)
        yield from _value_changes(old_rules[name], new_rules[name])
        was, now = _remarks(before, old_rules[name]), _remarks(after, new_rules[name])
        yield from _differences(name, was, now, is_decision=False)


def _renumbered(feature: FeatureDiff) -> dict[Path, Path]:
    """Give each bin's new position. A policy that follows its bin there hasn't changed."""
    return {was.path: now.path for was, now in feature.same_bins}


def edited_facts(old: Spec, new: Spec, name: str) -> list[Change]:
    """List what an edit changed in a feature, without the WOE and points that follow from it."""

    def facts(feature: Feature, rules: FeatureRules, renumbered: dict[Path, Path]) -> _Facts:
        wording = {"reason": _fact((feature.reason and wording_label(feature.reason)) or None)}
        holds = _holds(feature, rules)
        return _layout(feature, (), renumbered) | _reason_facts(feature) | wording | holds

    was, now = lower_feature(old, name), lower_feature(new, name)
    before = facts(old.feature(name), was, _renumbered(compare_feature(name, was, now, set())))
    after = facts(new.feature(name), now, {})
    return [*_differences(name, before, after), *_cleaning_changes(old, new)]


@dataclass(frozen=True)
class _Fact:
    """A fact about a spec is compared by its `key` and shown as its `text`."""

    key: object
    text: str


_Facts = dict[str, _Fact | list[_Fact] | None]
"""Of a list, only the members that the other side lacks are shown."""


def _differences(
    feature: str | None, old: _Facts, new: _Facts, is_decision: bool = True
) -> Iterator[Change]:
    for what in old | new:
        before, after = _members(old.get(what)), _members(new.get(what))
        gone = "; ".join(text for key, text in before.items() if key not in after)
        come = "; ".join(text for key, text in after.items() if key not in before)
        if before.keys() != after.keys():
            yield Change(feature, what, gone or None, come or None, is_decision)


def _members(facts: _Fact | list[_Fact] | None) -> dict[object, str]:
    listed = [facts] if isinstance(facts, _Fact) else facts or []
    return {fact.key: fact.text for fact in listed}


def _fact(value: Any) -> _Fact | None:
    if isinstance(value, Model):
        fields = value.model_dump(exclude_none=True)
        return _Fact(value, ", ".join(f"{key} {each}" for key, each in fields.items()))
    if isinstance(value, tuple):
        return _Fact(value, values_label(value))
    return None if value is None else _Fact(value, str(value))


def _card_decisions(spec: Spec, others: dict[str, Feature]) -> _Facts:
    return {
        "base points": _fact(spec.base_points),
        "order of features": _fact(tuple(f.name for f in spec.features if f.name in others)),
    }


def _spec_decisions(spec: Spec, other: Spec) -> _Facts:
    grades = {
        f"grade {each.name}": _fact(f"PD {each.pd} {_cut(each, 'upto ')}".strip())
        for each in spec.grades
    }
    bands = "; ".join(f"{band.name} {_cut(band, 'upto ')}".strip() for band in spec.bands)
    return {
        "scaling": _fact(spec.scaling),
        "calibration": _fact(spec.calibration),
        **grades,
        "bands": _fact(bands or None),
        "reasons": _fact(spec.reasons),
        "strip_cells": _fact(spec.strip_cells or None),
        "SQL columns": [fact for column in spec.sql_columns if (fact := _fact(column))],
        **_formula_facts(spec, other),
    }


def _formula_facts(spec: Spec, other: Spec) -> _Facts:
    """Describe the derived names, policy rules and segments, and the order of those in both."""
    ours, theirs = _with_formulas(spec), _with_formulas(other)
    facts: _Facts = {}
    for (one, many), entries in ours.items():
        for name, own in entries.items():
            facts[f"{one} {name}"] = _Fact(*own)
        shared = (name for name in entries if name in theirs[one, many])
        facts[f"order of {many}"] = _Fact(order := tuple(shared), ", ".join(order))
    return facts


def _with_formulas(spec: Spec) -> dict[tuple[str, str], dict[str, tuple[object, str]]]:
    """Give each entry's meaning and its text, by its kind and its name."""

    def meaning(formula: str | None) -> str | None:
        return formula and canonical(parsed(formula))

    rules: dict[str, tuple[object, str]] = {}
    uses: Counter[str] = Counter()
    for rule in spec.policy:
        uses[rule.code] += 1
        name = repr(rule.code) + (f" ({uses[rule.code]})" if uses[rule.code] > 1 else "")
        text = f"{rule.when} → {rule.decision}" + (f": {rule.text}" if rule.text else "")
        rules[name] = (meaning(rule.when), rule.decision, rule.text), text
    return {
        ("formula of", "formulas"): {
            repr(each.name): (meaning(each.formula), each.formula) for each in spec.derived
        },
        ("policy rule", "policy rules"): rules,
        ("segment", "segments"): {
            repr(each.name): (meaning(each.when), each.when or "otherwise")
            for each in spec.segments
        },
    }


def _cleaning_changes(old: Spec, new: Spec) -> Iterator[Change]:
    """Yield the changes to the cleaning of each column that both specs read.

    Of a column that a formula reads in either, yield those to its type and its codes too.
    """
    before, after = old.cleanings(), new.cleanings()
    for name in (name for name in after if name in before):
        if before[name] != after[name]:
            was, now = _cleaning_facts(before[name]), _cleaning_facts(after[name])
            yield from _differences(name, was, now)
    for name in old.special_codes() | new.special_codes():
        is_in_both = name in before and name in after
        was, now = (_input_facts(spec, name, is_in_both) for spec in (old, new))
        yield from _differences(name, was, now)


def _input_facts(spec: Spec, name: str, has_type: bool) -> _Facts:
    codes = spec.special_codes().get(name, ())
    return {
        "type": _fact(spec.input_types()[name]) if has_type else None,
        "special codes in formulas": [_Fact(each, values_label([each])) for each in codes],
    }


def _cleaning_facts(cleaning: Cleaning) -> _Facts:
    missing = [*map(plain_number, cleaning.codes), *cleaning.words]
    return {
        "spaces around text": _fact("ignored" if cleaning.trim else "count"),
        "values that mean missing": [_Fact(each, values_label([each])) for each in missing],
        "per cent read as": _fact(cleaning.percent),
    }


def _spec_remarks(spec: Spec) -> _Facts:
    facts: _Facts = {key: _fact(getattr(spec, key)) for key in ("name", "description", "note")}
    facts["gates"] = _fact(spec.gates)
    facts["documentation"] = _fact(spec.documentation)
    facts["reasons for edits"] = [
        _Fact(each, f"{each.feature}: {each.why}") for each in spec.edits if each.why
    ]
    named: dict[str, Sequence[Model]] = {
        "formulas": spec.derived,
        "policy rules": spec.policy,
        "segments": spec.segments,
    }
    for kind, entries in named.items():
        texts = (vars(each).get(key) for each in entries for key in ("description", "note"))
        facts[f"notes on {kind}"] = [_Fact(text, text) for text in texts if text]
    if spec.evidence:
        training = spec.evidence.training
        facts["target kind"] = _fact("fraction" if spec.is_loss else None)
        facts["population"] = _fact(spec.population and "; ".join(spec.population.where))
        facts["training rows"] = _fact(training and f"{training.rows:,}")
        for each in holdout_first(spec.evidence.performance):
            name, figure = ("gAUC", each.loss.gauc) if each.loss else ("Gini", each.gini)
            facts[f"{each.sample} {name}"] = _fact(f"{figure:.4f}")
    return facts


def _reason_facts(feature: Feature) -> _Facts:
    fields = feature.reason.model_dump(exclude_none=True) if feature.reason else {}
    facts: _Facts = {"reason": [_Fact(each, "{} {}".format(*each)) for each in fields.items()]}
    own = (f"{label}: {wording_label(reason)}" for label, reason in own_reasons(feature))
    facts["reasons of bins"] = [_Fact(each, each) for each in own]
    return facts


def _value_changes(old: FeatureRules, new: FeatureRules) -> Iterator[Change]:
    """Yield the changes to WOE and to points, with each value after the label of its bin."""
    for what, precisions in (("WOE", (3, 6, 17)), ("points", (9, 17))):
        before, after = ([getattr(e, what.lower()) for e in f.outcomes] for f in (old, new))
        if before == after:
            continue
        for decimals in precisions:  # The fewest at which no change reads as the same.
            was, now = _by_bin(old, before, decimals), _by_bin(new, after, decimals)
            keys = {each.text: each.key for each in was}
            if all(keys.get(each.text, each.key) == each.key for each in now):
                break
        yield from _differences(new.name, {what: was}, {what: now})


def _by_bin(rules: FeatureRules, values: Sequence[float | None], decimals: int) -> list[_Fact]:
    return [
        _Fact((each.label, value), f"{each.label}: {plain_number(round(value, decimals))}")
        for each, value in zip(rules.outcomes, values, strict=True)
        if value is not None
    ]


def _layout(split: Split, path: Path, renumbered: dict[Path, Path]) -> _Facts:
    def policy(cell: Policy, prefix: str = "") -> _Fact:
        if cell.as_bin is None:
            return _Fact(prefix, f"{prefix}own bin")
        place = (*path, "bins", cell.as_bin)
        text = f"{prefix}as bin {cell.as_bin}: {labels[cell.as_bin]}"
        return _Fact((prefix, renumbered.get(place, place)), text)

    labels = bin_labels(split)
    groups = [cell.values for cell in split.bins if cell.values]
    special = []
    for group in split.special:
        named = "" if group.name is None else f" {values_label(group.values)}"
        outcome = policy(group, f"{special_label(group)}{named} → ")
        special.append(_Fact((frozenset(group.values), outcome.key), outcome.text))
    facts: _Facts = {
        "kind": _fact(split.kind),
        "cuts": [_Fact(cut, cut) for cell in split.bins if (cut := _cut(cell, ""))],
        "groups": [_Fact(frozenset(map(repr, each)), values_label(each)) for each in groups],
        "special codes": special,
        "missing": policy(split.missing),
        "other": policy(split.other) if split.other else None,
    }
    for at, cell in enumerate(split.bins):
        if cell.split:
            inner = _layout(cell.split, (*path, "bins", at, "split"), renumbered)
            facts |= {f"bin {at} by {cell.split.name}: {what}": inner[what] for what in inner}
    return facts


def _holds(feature: Feature, rules: FeatureRules) -> _Facts:
    pins = [cell_at(feature, each.path).pin for each in rules.outcomes]
    return {"pattern": _fact(feature.pattern), "pins": _by_bin(rules, pins, 9)}


def _remarks(feature: Feature, rules: FeatureRules) -> _Facts:
    return _holds(feature, rules) | {
        "description": _fact(feature.description),
        "notes": [_Fact(note, note) for note in _notes(feature)],
    }


def _notes(split: Split) -> list[str]:
    cells = (split, *split.bins, *split.special, split.missing, split.other)
    inner = [note for cell in split.bins if cell.split for note in _notes(cell.split)]
    return [cell.note for cell in cells if cell and cell.note] + inner


def _cut(cell: Bin | Band, upto: str) -> str:
    if cell.upto is not None:
        return f"{upto}{cell.upto}"
    return "" if cell.below is None else f"below {cell.below}"


def _summary(feature: Feature | None) -> str | None:
    return f"{feature.kind}, {len(feature.bins)} bins" if feature else None
