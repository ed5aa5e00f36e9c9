"""The feature in view: its bins as they are, or as they would be after an edit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from binrules.evidence.baselines import decimals_of
from binrules.evidence.binning import Binning, binnings
from binrules.evidence.draft import Draft
from binrules.evidence.gates import gate_problems
from binrules.evidence.pins import hold_points
from binrules.fitting.binning.constraints import Constraints
from binrules.fitting.binning.options import BinOptions, FeatureOptions
from binrules.fitting.recipe import build_recipe
from binrules.rules import FeatureRules, lower
from binrules.spec import Feature, Spec
from binrules.ui.counted import Comparison, Counted
from binrules.ui.fine_classes import FineClasses, add_up
from binrules.ui.operations import Operation

Overlay = str
"""The rows to lay over a chart: none if empty, the `HOLDOUT`, or `PERIODS_OF` and a column."""

HOLDOUT, PERIODS_OF = "holdout", "by:"


def options_of(card: Spec, feature: Feature) -> FeatureOptions:
    """Return the options for bins that are in force for a feature of a card."""
    shared, fields = card.fit_options, BinOptions.model_fields
    given = {k: each for k, each in shared.items() if k in fields and each != fields[k].default}
    own = {feature.name: (feature.evidence and feature.evidence.options) or {}}
    rows = card.training.rows if card.training else None
    return build_recipe(None, given | {"overrides": own}).for_feature(feature.name, rows)


def breaches(card: Spec, binning: Binning, fitted: Feature) -> list[str]:
    """Say which gates the bins fail, and which limits of the fit that left the feature `fitted`."""
    found = list(gate_problems(binning.known, card.gates)) if card.gates else []
    training, counts = binning.training, binning.counts
    has_limits = "method" in card.fit_options
    if has_limits and training and counts is not None and not binning.rules.tree.is_nested:
        weights = np.array(training.counts), np.array(training.row_weights)
        limits = Constraints(options_of(card, fitted), *weights, training.dispersion or 1)
        if binning.rules.tree.is_categorical:
            limits.trend = "none"
        elif fitted.evidence and fitted.evidence.trend:
            limits.trend = fitted.evidence.trend
        found += limits.breaches(counts[: len(binning.feature.bins)])
    return found


@dataclass(frozen=True)
class Subject:
    """A feature of a `counted` spec, as a `spec` of its own. A nested one has no `fine` classes."""

    counted: Counted
    segment: str | None
    spec: Spec
    fine: FineClasses | None
    fitted: Feature
    is_in_card: bool

    @cached_property
    def binning(self) -> Binning:
        return binnings(self.spec)[0]

    @cached_property
    def places(self) -> list[int]:
        """The position among the outcomes of the one that takes each fine class."""
        return self.fine.places_in(self.binning.rules) if self.fine else []

    def compared(self, over: Overlay) -> Comparison | None:
        """Count the bins on the rows that are laid over the chart, if there are any."""
        card, fine, by = lower(self.spec), self.fine, over.removeprefix(PERIODS_OF)
        if fine is None or not over:
            return None
        # Categories may be thousands, too many for a query, so they are counted by bin.
        rules = fine.rules if fine.ruler else self.binning.rules
        known = fine.comparisons if fine.ruler else self._comparisons
        if over not in known:
            asked = replace(card, features=(rules,)), self.segment, None if over == HOLDOUT else by
            known[over] = self.counted.compare(*asked)
        if (found := known[over]) is None or not fine.ruler:
            return found
        size = len(self.binning.rules.outcomes)
        return replace(found, tables=[add_up(found.tables[0], self.places, size)])

    @cached_property
    def _comparisons(self) -> dict[Overlay, Comparison | None]:
        return {}

    def after(self, operation: Operation, *, refits: bool) -> "Subject":
        """Return the feature after an edit of its bins, counted from the fine classes.

        If points are to be refitted, they move with the WOE as they do in the card so far.
        """
        assert self.fine is not None
        assert self.spec.training is not None
        edited = operation.model_copy(update={"segment": None}).apply(self.spec)
        draft, (rules,) = Draft.open(edited), lower(edited).features
        (feature,) = draft.features
        places, size = self.fine.places_in(rules), len(rules.outcomes)
        table = add_up(self.fine.counts, places, size)
        counts = dict(zip((each.path for each in rules.outcomes), table.tolist(), strict=True))
        feature.carry_counts(counts, self.spec.training.row_weights)
        if self.fine.known is not None:
            known = add_up(self.fine.known, places, size).tolist()
            feature.record_known(known, self.spec.training.as_known.row_weights)
        if refits and self.is_in_card:
            (counted,) = lower(draft.close()).features
            decimals = decimals_of(self.binning.feature.all_points())
            feature.write_points(rules, self._moved_points(rules, counted, decimals))
            hold_points(feature.document, decimals)
        return replace(self, spec=draft.close())

    def _moved_points(self, old: FeatureRules, new: FeatureRules, decimals: int) -> list[float]:
        outcomes, rows = self.binning.rules.outcomes, self.binning.effective_rows.sum(axis=1)
        figures = np.array([(each.woe or 0, each.points or 0) for each in outcomes], np.float64)
        (spread, shared), _ = np.cov(figures.T, aweights=rows, ddof=0)
        slope = float(shared / spread) if spread > 0 else 0.0
        return [
            round((was.points or 0) + slope * ((now.woe or 0) - (was.woe or 0)), decimals) + 0.0
            for was, now in zip(old.outcomes, new.outcomes, strict=True)
        ]
