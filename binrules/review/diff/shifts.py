"""The values whose outcome changes, and what that can do to a score."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import product

from binrules.rules import Card, FeatureRules, Outcome, Tree
from binrules.scoring.overlay import Pair, Region, counterparts, overlay
from binrules.spec.fields import plain_number
from binrules.spec.segments import feature_title

Bounds = tuple[float, float]


@dataclass(frozen=True)
class Shift:
    """A shift says that the rows in `regions` had the outcome `old` and now have `new`.

    `moved` is false where that is the same bin with another id, WOE or points. A feature that was
    added has no `old`, and one that was removed has no `new`. Where a formula changed, a row may
    go from any outcome to any other, and there are no `regions`.
    """

    regions: list[Region]
    old: Outcome | None
    new: Outcome | None
    moved: bool

    @property
    def points_change(self) -> float | None:
        before, after = (each.points if each else 0 for each in (self.old, self.new))
        return None if before is None or after is None else _total([after, -before])


@dataclass(frozen=True)
class FeatureDiff:
    """The shifts of a feature. One that was retyped counts as removed and added."""

    name: str
    shifts: list[Shift]
    same_bins: set[Pair]
    points_change: Bounds
    is_in_both: bool
    segment: str | None = None

    @property
    def title(self) -> str:
        return feature_title(self.name, self.segment)


def compare_features(
    old: Card, new: Card, redefined: Set[str], segment: str | None
) -> list[FeatureDiff]:
    """Compare two cards, in which the formulas behind the `redefined` names differ."""
    olds = {feature.name: feature for feature in old.features}
    news = {feature.name: feature for feature in new.features}
    return [
        replace(compare_feature(name, olds.get(name), news.get(name), redefined), segment=segment)
        for name in news | olds
    ]


def score_bounds(old: Card, new: Card, features: list[FeatureDiff]) -> Bounds | None:
    """Bound the change in a score. Some row reaches each bound, unless features share a column."""
    if old.base_points is None or new.base_points is None:
        return None
    base = [new.base_points, -old.base_points]
    lows, highs = zip(*(feature.points_change for feature in features), strict=True)
    return _total([*base, *lows]), _total([*base, *highs])


def compare_feature(
    name: str, old: FeatureRules | None, new: FeatureRules | None, redefined: Set[str]
) -> FeatureDiff:
    """Compare one feature, which either card may lack."""
    if not old or not new or (old.tree.value.type == "text") != (new.tree.value.type == "text"):
        lost = [Shift(regions, each, None, True) for each, regions in _outcomes(old)]
        gained = [Shift(regions, None, each, True) for each, regions in _outcomes(new)]
        lows, highs = zip(_bounds(lost), _bounds(gained), strict=True)
        return FeatureDiff(name, lost + gained, set(), (_total(lows), _total(highs)), False)
    is_redefined = any(each.name in redefined for each in (*old.values, *new.values))
    if not is_redefined and _tests(old.tree) == _tests(new.tree):
        same_bins = set(zip(old.outcomes, new.outcomes, strict=True))
        return FeatureDiff(name, [], same_bins, (0, 0), is_in_both=True)
    pairs = overlay(old.tree, new.tree)
    same_bins = counterparts(pairs)
    if is_redefined:
        pairs = {pair: [] for pair in product(old.outcomes, new.outcomes)}
    every = [Shift(regions, *pair, pair not in same_bins) for pair, regions in pairs.items()]
    shifts = [each for each in every if each.moved or _result(each.old) != _result(each.new)]
    return FeatureDiff(name, shifts, same_bins, _bounds(every), is_in_both=True)


def _tests(tree: Tree) -> object:
    """Return the tests and what each gives, without the ranks that other features' losses move."""
    results = [_tests(e) if isinstance(e, Tree) else (e.path, _result(e)) for e in tree.results]
    return tree.value, tree.tests, results


def _result(outcome: Outcome | None) -> object:
    return outcome and (outcome.id, outcome.woe, outcome.points)


def _outcomes(feature: FeatureRules | None) -> list[tuple[Outcome, list[Region]]]:
    """List each outcome that some row can have, with those rows."""
    pairs = overlay(feature.tree, feature.tree) if feature else {}
    return [(outcome, regions) for (outcome, _), regions in pairs.items()]


def _bounds(shifts: list[Shift]) -> Bounds:
    changes = [each.points_change or 0 for each in shifts] or [0]
    return min(changes), max(changes)


def _total(points: Iterable[float]) -> float:
    """Add points in decimal, so that 0.3 - 0.1 reads as 0.2."""
    return plain_number(float(sum(Decimal(repr(each)) for each in points)))
