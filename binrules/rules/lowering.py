"""Spec to rules. Only this module knows the order of tests, which side is closed, and the ids."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from binrules.collector import collecting_seldom
from binrules.formulas import Formula, lower_condition, lower_value, names_read
from binrules.formulas.forms import Case, Null, Number, listed_values
from binrules.rules import forms
from binrules.rules.forms import Card, Derived, FeatureRules, Input, Outcome, Rule, Tree, Value
from binrules.rules.labels import bin_labels, label_prefix, special_label
from binrules.rules.reasons import Losses
from binrules.spec import FORMAT, Bin, Feature, Policy, Spec, Split, fingerprint, from_dict
from binrules.spec.cache import kept_with_model
from binrules.spec.cleaning import ValueType
from binrules.spec.io import require_spec
from binrules.spec.models import Band, CalibratedScale, Scaling
from binrules.spec.paths import Path

# Written out, so that generated code doesn't depend on the platform's `log`.
_LN_2 = 0.6931471805599453


@kept_with_model
@collecting_seldom()
def lower(spec: Spec) -> Card:
    """Turn a spec into the rules that scoring and every target carry out."""
    require_spec(spec)
    return _Lowering(spec).card()


def lower_feature(spec: Spec, name: str) -> FeatureRules:
    """Return one feature of `lower(spec)`, without its losses or the work for the others."""
    lowering = _Lowering(spec.model_copy(update={"reasons": None}))
    lowering.derive_all()
    return lowering.feature(spec.feature(name))


def lower_formulas(document: dict[str, Any]) -> Card:
    """Lower the formulas of a spec that has no bins yet. It needs a feature, so one stands in."""
    features = [{"name": "(any feature)", "kind": "numeric", "bins": [{}], "missing": {}}]
    segments = [each | {"features": features} for each in document.get("segments", ())]
    cards = {"segments": segments} if segments else {"features": features}
    return lower(from_dict({"format": FORMAT, "name": "formulas", **document, **cards}))


class _Lowering:
    """The lowering of one spec, in which features share their columns and values."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.sql_columns = {column.name: column for column in spec.sql_columns}
        self.cleanings = spec.cleanings()
        self.listed: dict[str, set[Any]] = defaultdict(set)
        for split in spec.all_splits():
            self.listed[split.tested].update(split.listed_values())
        self.inputs: dict[str, Input] = {}
        self.values: dict[str, Value | Derived] = {}
        self.types, self.formulas = spec.input_types(), spec.formulas()
        for form in (*self.formulas.derived.values(), *self.formulas.conditions.values()):
            for name, listed in listed_values(form):
                self.listed[name].add(listed)
        self.codes: dict[str, Any] = spec.special_codes()
        points = [feature.all_points() for feature in spec.all_features()]
        self.has_points = bool(points[0])
        bases = [spec.base_points, *(each.base_points for each in spec.segments)]
        whole = all(isinstance(each, int) for row in points for each in row)
        whole = whole and all(isinstance(each or 0, int) for each in bases)
        self.number: Callable[[float], float] = int if whole else float
        # A feature has one position, however many segments use it. The segment itself is first.
        names = list(dict.fromkeys(feature.name for feature in spec.all_features()))
        self.positions = {name: at for at, name in enumerate(names, int(bool(spec.segments)))}
        self.losses = Losses(spec, self.positions)

    def card(self) -> Card:
        spec = self.spec
        for split in spec.all_splits():
            if split.tested not in self.formulas.derived:
                self._value(split.tested)
        derived = self.derive_all()
        features, segment = tuple(map(self.feature, spec.features)), None
        if spec.segments:
            segment = self._first_true("(segment)", "segments", Number(len(spec.segments) - 1.0))
            features = self._by_segment(segment)
        policy = self._policy()
        return Card(
            name=spec.name,
            # A copy, since the card is kept only until the spec itself is no longer used.
            find_fingerprint=partial(fingerprint, spec.model_copy()),
            inputs=tuple(self.inputs.values()),
            values=tuple(self.values.values()),
            features=features,
            base_points=self.number(spec.base_points or 0) if self.has_points else None,
            probability=probability_on(spec.calibration or spec.scaling),
            bands=_bands(spec.bands, [each.name for each in spec.bands]),
            grades=_bands(spec.grades, [each.name for each in spec.grades]),
            grade_pds=_bands(spec.grades, [float(each.pd) for each in spec.grades]),
            reason_count=spec.reasons.count if spec.reasons else 0,
            strips_cells=spec.format == 1 or spec.strip_cells,
            derived=tuple(each for each in derived if each.type != "date"),
            policy=policy,
            segment=segment,
            segments=tuple(each.name for each in spec.segments),
            reason_codes=self.losses.codes,
            ranks_features=self.losses.is_by_feature,
        )

    def derive_all(self) -> list[Derived]:
        return [self._derive(name, form) for name, form in self.formulas.derived.items()]

    def _derive(self, name: str, form: Formula) -> Derived:
        lowered = lower_value(form, self.formulas.types, self.codes)
        return self._add_derived(name, self.formulas.types[name], lowered)

    def _add_derived(self, name: str, value_type: ValueType, lowered: Formula) -> Derived:
        reads = tuple(map(self._value, names_read(lowered)))
        value = self.values[name] = Derived(name, value_type, lowered, reads)
        return value

    def _conditions(self, key: str) -> tuple[Formula, ...]:
        """Return the lowered conditions of the "segments" or of the "policy"."""
        own = (form for path, form in self.formulas.conditions.items() if path[0] == key)
        return tuple(lower_condition(form, self.formulas.types, self.codes) for form in own)

    def _first_true(self, name: str, key: str, otherwise: Formula) -> Derived:
        """Return the position of the first of those conditions that is true, as a value."""
        arms = tuple((when, Number(float(at))) for at, when in enumerate(self._conditions(key)))
        name = _unlike(name, {*self.types, *self.formulas.derived})
        return self._add_derived(name, "number", Case(arms, otherwise) if arms else otherwise)

    def _policy(self) -> forms.Policy | None:
        if not self.spec.policy:
            return None
        rulings = tuple(forms.Ruling(r.decision, r.code, r.text) for r in self.spec.policy)
        first_true = self._first_true("(policy)", "policy", Null())
        return forms.Policy(first_true, rulings, self._conditions("policy"))

    def _by_segment(self, segment: Derived) -> tuple[FeatureRules, ...]:
        """Return the segment as a feature, and then each feature as its row's segment has it."""
        segments = self.spec.segments
        cards = [{f.name: self.feature(f, each.name) for f in each.features} for each in segments]
        woe = None if next(iter(cards[0].values())).outcomes[0].woe is None else 0.0

        def fixed(bin_id: int, label: str, points: float) -> Outcome:
            given = self.number(points) if self.has_points else None
            return Outcome(
                id=bin_id, label=label, woe=woe, points=given, reason_key=None, path=(), counts=None
            )

        def switch(results: list[Outcome | Tree]) -> Tree:
            rules = (Rule(forms.OneOf((float(at),)), each) for at, each in enumerate(results[:-1]))
            # Every row has a segment, but a tree starts with the test for missing.
            return Tree(segment, (Rule(forms.IsMissing(), results[-1]), *rules), results[-1], False)

        bases = [fixed(at, each.name, each.base_points or 0) for at, each in enumerate(segments)]
        name = _unlike("segment", set(self.positions))
        baseline = self.number(0) if self.spec.reasons else None
        features = [FeatureRules(name, switch([*bases]), tuple(bases), name, None, baseline)]
        unused = fixed(forms.NOT_IN_SEGMENT_ID, "not in this segment", 0)
        for name in self.positions:
            own = [card[name] for card in cards if name in card]
            tree = switch([card[name].tree if name in card else unused for card in cards])
            outcomes = [outcome for each in own for outcome in each.outcomes]
            outcomes += [unused] if len(own) < len(cards) else []
            features.append(replace(own[0], tree=tree, outcomes=tuple(outcomes)))
        return tuple(features)

    def feature(self, feature: Feature, segment: str | None = None) -> FeatureRules:
        outcomes: list[Outcome] = []
        regular_ids = count()

        def outcome(cell: Bin | Policy, path: Path, label: str, own_id: int | None) -> Outcome:
            outcomes.append(
                Outcome(
                    id=next(regular_ids) if own_id is None else own_id,
                    label=label,
                    woe=None if cell.woe is None else float(cell.woe),
                    points=None if cell.points is None else self.number(cell.points),
                    reason_key=self.losses.key(feature, cell.points),
                    path=path,
                    counts=cell.counts,
                    segment=segment,
                    loss=self.losses.loss(feature, cell.points, cell),
                )
            )
            return outcomes[-1]

        tree = self._tree(feature, feature, (), label_prefix(feature), outcome)
        reason = feature.reason
        return FeatureRules(
            name=feature.name,
            tree=tree,
            outcomes=tuple(outcomes),
            reason_code=reason.code if reason and reason.code else feature.name,
            reason_text=reason.text if reason else None,
            baseline_points=self.losses.baseline(feature),
        )

    def _tree(
        self,
        feature: Feature,
        split: Split,
        path: Path,
        prefix: str,
        outcome: Callable[[Bin | Policy, Path, str, int | None], Outcome],
    ) -> Tree:
        value = self._value(split.tested)
        bins: list[Outcome | Tree] = []
        for at, (cell, label) in enumerate(zip(split.bins, bin_labels(split), strict=True)):
            if cell.split is None:
                bins.append(outcome(cell, (*path, "bins", at), prefix + label, None))
            else:
                within = f"{prefix}{label} & {cell.split.name}: "
                inner = (*path, "bins", at, "split")
                bins.append(self._tree(feature, cell.split, inner, within, outcome))

        def follow(policy: Policy, at: Path, label: str, own_id: int) -> Outcome | Tree:
            if policy.as_bin is not None:
                shared = bins[policy.as_bin]
                return self._reworded(feature, shared, policy) if policy.reason else shared
            # Everything inside a regular bin is a regular bin, so the ids stay unique.
            return outcome(policy, (*path, *at), prefix + label, None if path else own_id)

        special = [
            Rule(
                _one_of(group.values),
                follow(group, ("special", at), special_label(group), forms.FIRST_SPECIAL_ID - at),
            )
            for at, group in enumerate(split.special)
        ]
        missing = follow(split.missing, ("missing",), "missing", forms.MISSING_ID)
        tests: list[forms.Test]
        if split.other is None:
            tests = [_cut(cell) for cell in split.bins[:-1]]
            otherwise = bins[-1]
        else:
            tests = [_one_of(cell.values or ()) for cell in split.bins]
            otherwise = follow(split.other, ("other",), "other", forms.OTHER_ID)
        regular = map(Rule, tests, bins)
        rules = (Rule(forms.IsMissing(), missing), *special, *regular)
        return Tree(value, rules, otherwise, is_categorical=split.other is not None)

    def _reworded(self, feature: Feature, shared: Outcome | Tree, policy: Policy) -> Outcome | Tree:
        """Return a bin as it is for the values that share it under a reason of their own."""
        if isinstance(shared, Outcome):
            return replace(shared, loss=self.losses.loss(feature, shared.points, policy))
        *results, otherwise = (self._reworded(feature, each, policy) for each in shared.results)
        return replace(shared, rules=tuple(map(Rule, shared.tests, results)), otherwise=otherwise)

    def _value(self, name: str) -> Value | Derived:
        """Return the value with this name. A derived one has been lowered by now."""
        if name not in self.values:
            sql = self.sql_columns.get(name)
            column = self.inputs[name] = Input(
                name=name,
                type=self.types[name],
                sql_name=sql.column if sql and sql.column else name,
                sql_type=sql.type if sql else None,
                cleaning=self.cleanings[name],
                truths=_truths(self.listed[name]),
            )
            self.values[name] = Value(name, column)
        return self.values[name]


def _unlike(name: str, taken: set[str]) -> str:
    """Return the name, with as many underscores after it as keep it from being taken."""
    while name in taken:
        name += "_"
    return name


def _truths(listed: set[Any]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the categories that spell true and false.

    A lone F is likelier a grade, so it needs a T.
    """
    short = sorted(each for each in listed if isinstance(each, str) and len(each) <= len("false"))
    if not short:
        return (), ()
    has_letters = {"t", "f"} <= set(map(str.lower, short))
    trues, falses = {"yes", "true"}, {"no", "false"}
    if has_letters:
        trues.add("t")
        falses.add("f")
    return (
        tuple(each for each in short if each.lower() in trues),
        tuple(each for each in short if each.lower() in falses),
    )


def probability_on(scale: Scaling | None) -> forms.Probability | None:
    """Return the rule that turns a score on this scale into a probability."""
    if scale is None:
        return None
    floor = scale.floor if isinstance(scale, CalibratedScale) else None
    return forms.Probability(scale.base_score, scale.base_odds, _LN_2 / scale.pdo, floor)


def _bands(ranges: Sequence[Band], given: Sequence[Any]) -> forms.Bands[Any] | None:
    if not ranges:
        return None
    return forms.Bands(tuple(map(Rule, map(_cut, ranges[:-1]), given)), given[-1])


def _cut(cell: Bin | Band) -> forms.Test:
    if cell.upto is not None:
        return forms.AtMost(float(cell.upto))
    assert cell.below is not None
    return forms.Below(float(cell.below))


def _one_of(values: tuple[Any, ...]) -> forms.OneOf:
    return forms.OneOf(values if isinstance(values[0], str) else tuple(map(float, values)))
