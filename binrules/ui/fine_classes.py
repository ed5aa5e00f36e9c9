"""A column's counts in fine classes, from which any bins are added up without reading a row."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from binrules.data.counts.counter import CategoryCounts, Counter, Need
from binrules.data.counts.distributions import Distribution
from binrules.data.counts.samples import Sample
from binrules.errors import BinrulesError
from binrules.evidence.privacy import listable
from binrules.fitting.binning.candidates import just_below, quantile_cuts, shortest_decimals
from binrules.measures.stats import Floats, significant
from binrules.rules import AtMost, Below, Card, FeatureRules, IsMissing, OneOf, Outcome, Rule, Tree
from binrules.scoring.matching import matcher_of
from binrules.scoring.overlay import overlay
from binrules.ui.counted import Comparison
from binrules.ui.operations import FEWEST_ROWS_SHOWN

_MOST_CLASSES = 50
_ROWS_FOR_A_CLASS = 40
# Classes of equal width are kept unless one would hold more than this share of the rows.
_FULLEST_EVEN_CLASS = 0.2
_TAIL_SHARE = 0.005


@dataclass(frozen=True)
class Ruler:
    """The `edges` of a numeric column's fine classes, and the `stops` that a cut snaps to."""

    edges: Floats
    stops: Floats


@dataclass(frozen=True)
class FineClasses:
    """Rules whose outcomes each lie within one bin, and the weight of each by class.

    The outcomes are missing, then each group of codes or each category, and then the ranges or
    the categories that are too rare to be named. Only numbers have a `ruler`. Where rejects are
    inferred, `known` has the weights of the accepts alone.
    """

    rules: FeatureRules
    counts: Floats
    known: Floats | None = None
    ruler: Ruler | None = None
    comparisons: dict[str, Comparison | None] = field(default_factory=dict)

    def covers(self, tree: Tree) -> bool:
        """Tell whether a feature's bins can be added up from these classes."""
        own = self.rules.tree
        if (own.value, own.is_categorical) != (tree.value, tree.is_categorical):
            return False
        if tree.is_categorical:
            return {*tree.listed_values} <= {*own.listed_values}
        return own.listed_groups == tree.listed_groups and {*matcher_of(tree).limits} <= {*own.cuts}

    def places_in(self, rules: FeatureRules) -> list[int]:
        """Return the position in a feature's outcomes of the one that takes each class."""
        if not self.covers(rules.tree):
            raise BinrulesError("Those bins part a fine class, so they must be counted.")
        positions = {each.path: at for at, each in enumerate(rules.outcomes)}
        found = {own.id: positions[to.path] for own, to in overlay(self.rules.tree, rules.tree)}
        # A range that holds nothing but a code is empty, wherever it goes.
        return [found.get(each.id, 0) for each in self.rules.outcomes]


def add_up(table: Floats, places: Sequence[int], size: int) -> Floats:
    """Add up counts, whose last two axes are the fine class and the class, by their places."""
    marks = np.zeros((size, len(places)))
    marks[places, np.arange(len(places))] = 1
    return marks @ table


def count_fine_classes(
    card: Card, rows: Sample, least_rows: float | None, earlier: FineClasses | None
) -> FineClasses:
    """Count the only feature of a card finely, unless the `earlier` classes will do.

    `least_rows` is the fit's `min_category_rows`.
    """
    (feature,), tree = card.features, card.features[0].tree
    if earlier and earlier.covers(tree):
        return earlier
    need = Need("categorical" if tree.is_categorical else "numeric", tree.listed_values)
    counter = (rows.with_derived(card.derived) if card.derived else rows).counter(
        {tree.value.name: need}
    )
    if tree.is_categorical:
        return _count_categories(feature, counter, least_rows)
    if earlier and earlier.ruler and _reads_alike(earlier.rules.tree, tree):
        ruler = earlier.ruler
    else:
        ruler = _ruler(counter.distribution(tree.value.name).without(tree.listed_values))
    limits = {*ruler.stops.tolist(), *matcher_of(tree).limits, *tree.cuts}
    if any(isinstance(test, Below) for test in tree.tests):  # Such a cut stays open as it moves.
        limits.update(just_below(ruler.stops).tolist())
    rules = _rules(feature, [*map(OneOf, tree.listed_groups), *map(AtMost, sorted(limits))])

    def count(own: Sample) -> Floats:
        return own.bins(replace(card, features=(rules,)))[0].by_outcome[0, :, :2]

    return FineClasses(rules, count(rows), count(rows.accepts) if rows.accepts else None, ruler)


def _reads_alike(first: Tree, second: Tree) -> bool:
    return (first.value, first.listed_groups) == (second.value, second.listed_groups)


def _rules(feature: FeatureRules, tests: Sequence[OneOf | AtMost]) -> FeatureRules:
    """Return a feature that has an outcome for missing, for each test, and for the rest."""
    outcomes = tuple(
        Outcome(at, "", None, None, None, ("bins", at), None) for at in range(len(tests) + 2)
    )
    every: list[Any] = [IsMissing(), *tests]
    rules = tuple(Rule[Outcome | Tree](*pair) for pair in zip(every, outcomes, strict=False))
    tree = replace(feature.tree, rules=rules, otherwise=outcomes[-1])
    return replace(feature, tree=tree, outcomes=outcomes)


def _count_categories(
    feature: FeatureRules, counter: Counter, least_rows: float | None
) -> FineClasses:
    """Name the categories that the spec lists, and those that it might. The rest are pooled."""
    value = feature.tree.value
    accepts = counter.known or counter
    found = accepts.categories(value.name, value.type)
    least_rows = None if least_rows is None else max(least_rows, FEWEST_ROWS_SHOWN)
    ample = {found.levels[at] for at in np.flatnonzero(found.rows >= FEWEST_ROWS_SHOWN).tolist()}
    unlisted = (each for each in listable(value.name, found, accepts, least_rows) if each in ample)
    named: list[Any] = list(dict.fromkeys([*feature.tree.listed_values, *unlisted]))
    places = {level: at for at, level in enumerate(named, 1)}

    def gather(own: CategoryCounts) -> Floats:
        counts = np.zeros((len(named) + 2, 2))
        np.add.at(counts, np.array([places.get(e, -1) for e in own.levels], np.intp), own.table)
        counts[0] = own.missing
        counts[-1] += own.pooled
        return counts

    rules = _rules(feature, [OneOf((each,)) for each in named])
    if accepts is counter:
        return FineClasses(rules, gather(found))
    return FineClasses(rules, gather(counter.categories(value.name, value.type)), gather(found))


def _ruler(values: Distribution) -> Ruler:
    if not len(values.values):
        return Ruler(np.empty(0), np.empty(0))
    classes = int(np.clip(values.rows // _ROWS_FOR_A_CLASS, 10, _MOST_CLASSES))
    edges = values.distinct(classes)
    if edges is None:
        edges = _even_edges(values, classes)
    if edges is None:
        # A cut just below a heavy value is no round number, and the next cut down does as well.
        edges = np.array([e for e in quantile_cuts(values, classes) if e == significant(e, 15)])
    edges = _parting(values, np.unique(edges[np.isfinite(edges)]))
    quarter = np.diff(edges) / 4
    middles = shortest_decimals(edges[:-1] + quarter, edges[1:] - quarter)
    at_edges, at_middles = values.ranks_of(edges)[1], values.ranks_of(middles)[1]
    smaller_half = np.minimum(at_middles - at_edges[:-1], at_edges[1:] - at_middles)
    return Ruler(edges, np.union1d(edges, middles[smaller_half >= FEWEST_ROWS_SHOWN]))


def round_step(least: float) -> float:
    """Return the first of 1, 2 and 5 times a power of ten that is no smaller than `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(each * power for each in (1, 2, 5, 10) if each * power >= least * (1 - 1e-9))


def _even_edges(values: Distribution, classes: int) -> Floats | None:
    """Return edges at one round step, or None if that would crowd the rows into few classes."""
    low, high = values.value_at(np.array([_TAIL_SHARE, 1 - _TAIL_SHARE]) * values.rows).tolist()
    if not 1e-300 < high - low < 1e300:
        return None
    step = round_step((high - low) / classes)
    multiples = np.ceil(low / step) + np.arange(-1, (high - low) // step + 2)
    edges = np.array([significant(each * step, 14) + 0.0 for each in multiples])
    sizes = np.diff(values.ranks_of(edges)[1], prepend=0, append=values.rows)
    return edges if sizes.max() <= _FULLEST_EVEN_CLASS * values.rows else None


def _parting(values: Distribution, edges: Floats) -> Floats:
    """Keep the edges that leave enough rows in every class."""
    kept, last = [], 0.0
    for edge, rank in zip(edges.tolist(), values.ranks_of(edges)[1].tolist(), strict=True):
        if min(rank - last, values.rows - rank) >= FEWEST_ROWS_SHOWN:
            kept.append(edge)
            last = rank
    return np.array(kept, np.float64)
