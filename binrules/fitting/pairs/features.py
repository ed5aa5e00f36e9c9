"""Finding the pairs that a card misses, and adding them to its bins as features."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from binrules.data.counts.samples import Sample
from binrules.errors import holding_warnings, warn
from binrules.evidence.binning import binnings
from binrules.evidence.draft import Draft
from binrules.evidence.periods import grouping_of, with_periods
from binrules.fitting.binning.features import FittedSplit
from binrules.fitting.pairs.axes import Axis, Document
from binrules.fitting.pairs.search import Pair, PairSearch
from binrules.fitting.recipe import Recipe
from binrules.fitting.scorecard.design import Design
from binrules.fitting.scorecard.fit import design_of, fit_card
from binrules.fitting.scorecard.scaling import units_per_log_odds
from binrules.fitting.scorecard.terms import Term
from binrules.rules import lower
from binrules.spec import Spec
from binrules.spec.digests import derivations

_AUTO_PAIRS = 4
_FOLDS = 4


def with_pairs(bins: Spec, splits: Sequence[FittedSplit], rows: Sample, recipe: Recipe) -> Spec:
    """Return the bins with a feature for each pair that held-out rows bear out.

    `rows` are those that the bins were counted on.
    """
    with holding_warnings([]):  # The final card gives them.
        card = fit_card(bins, rows, recipe.for_card())
    usable = card if recipe.max_features else bins
    ivs = {each.name: (each.evidence and each.evidence.iv) or 0 for each in usable.features}
    names = ivs.keys() - {each.name for each in binnings(usable) if each.unstable_effect}
    found = (Axis.of(each) for each in splits if each.source.name in names)
    axes = sorted(filter(None, found), key=lambda each: -ivs[each.name])
    pairs = []
    if len(axes) > 1 and rows.class_rows.min() >= _FOLDS:
        most = _AUTO_PAIRS if recipe.pairs == "auto" else recipe.pairs
        pairs = list(islice(_search(bins, card, axes, rows, recipe).pairs(), most))
    if not pairs:
        warn(f"No pair did better on held-out rows, among {len(axes)} columns that may be paired.")
        return bins
    paired, grouping = _added(bins, pairs, rows), grouping_of(vars(recipe))
    return with_periods(paired, rows, grouping) if grouping else paired


def _search(
    bins: Spec, card: Spec, axes: Sequence[Axis], rows: Sample, recipe: Recipe
) -> PairSearch:
    """Read each fold's levels, with the log-odds that the card gives its rows."""
    scoring = lower(card).features
    levels = lower(_with_features(bins, [each.document for each in axes])).features
    folds, rest = [], rows
    for left in range(_FOLDS, 1, -1):
        rest, fold = rest.split_at_random(1 / left, recipe.seed + left)
        folds.append(fold)
    features = [*scoring, *levels]
    parts = [
        design_of(bins, features, e.outcome_rows(features, recipe.seed)) for e in (*folds, rest)
    ]
    design = _stacked(parts)
    points = np.zeros(len(design.signs))
    for feature, term in zip(scoring, design.terms, strict=False):
        points += np.array([each.points for each in feature.outcomes]).take(term.positions)
    log_odds = points * 10.0**recipe.decimals / units_per_log_odds(recipe)
    design = replace(design, terms=design.terms[len(scoring) :], offset=log_odds)
    return PairSearch(axes, design, np.repeat(range(_FOLDS), [len(e.signs) for e in parts]))


def _stacked(parts: Sequence[Design]) -> Design:
    terms = [
        Term(np.concatenate([each.positions for each in alike]), alike[0].basis)
        for alike in zip(*(each.terms for each in parts), strict=True)
    ]
    columns = {
        key: np.concatenate([getattr(each, key) for each in parts])
        for key in ("signs", "weights", "fractions")
        if getattr(parts[0], key) is not None
    }
    return Design(terms, columns["signs"], columns.get("weights"), None, columns.get("fractions"))


def _with_features(bins: Spec, features: Sequence[Document]) -> Spec:
    """Return a spec that reads columns as `bins` does, and has only these features."""
    draft = Draft.open(bins)
    draft.replace_features(bins, features)
    return draft.close()


def _added(bins: Spec, pairs: Sequence[Pair], rows: Sample) -> Spec:
    """Return the bins with these pairs, counted on the rows."""
    assert bins.training is not None
    documents: list[Document] = []
    for pair in pairs:
        taken = {*(each.name for each in bins.features), *(each["name"] for each in documents)}
        documents.append(_feature(pair, taken))
    tallies = rows.bins(lower(_with_features(bins, documents)))
    draft = Draft.open(bins)
    draft.document["features"] += documents
    for feature, pair, tally in zip(draft.features[-len(pairs) :], pairs, tallies, strict=True):
        feature.write_tally(tally, bins.training.row_weights)
        feature.record_cleaning(bins.cleanings(), derivations(bins))
        feature.record_pair_trends({e.name: e.trend for e in (pair.outer, pair.inner) if e.trend})
    return draft.close()


def _feature(pair: Pair, taken: Collection[str]) -> Document:
    """Write a pair as a feature. Each cell has the reason of the column that moves it more."""
    outer, inner, table = pair.outer, pair.inner, pair.table
    name = f"{outer.name}_x_{inner.name}"
    while name in taken:
        name += "_"
    feature = outer.joined(table.outer_bins.tolist())
    for place, cell in enumerate(feature["bins"]):
        cells = table.cells[table.outer_bins == place][0]
        log_odds = table.log_odds[np.unique(cells)]
        if len(log_odds) > 1:
            cell["split"] = inner.joined((cells - cells.min()).tolist())
            for within, own in zip(cell["split"]["bins"], log_odds, strict=True):
                if abs(own - log_odds.mean()) > abs(log_odds.mean()):
                    within["reason"] = inner.reason
    return feature | {"name": name, "column": outer.name, "reason": outer.reason}
