"""What the counts stored in a spec say about each feature: rates, IV, KS and p-values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import isclose

import numpy as np

from binrules.measures import stats
from binrules.measures.stability import Periods
from binrules.rules import FeatureRules, lower
from binrules.spec import Feature, Spec
from binrules.spec.cache import kept_with_model
from binrules.spec.evidence import Stability, Training
from binrules.spec.segments import choose_segment, feature_title, segment_card, segments_with
from binrules.spec.staleness import has_stale_counts

_COUNT_TOLERANCE = 1e-8

# The field's rule of thumb: each name holds from its IV upward.
STRENGTHS = {"negligible": 0, "weak": 0.02, "medium": 0.1, "strong": 0.3, "very strong": 0.5}


@dataclass(frozen=True)
class Binning:
    """A feature with its rules, and the figures that follow from its stored counts."""

    feature: Feature
    rules: FeatureRules
    training: Training | None
    segment: str | None = None
    is_known_part: bool = False  # Whether `counts` leaves out what was inferred of rejects.

    @property
    def name(self) -> str:
        return self.feature.name

    @property
    def title(self) -> str:
        """The feature's name, after that of any segment."""
        return feature_title(self.name, self.segment)

    @property
    def row_weight(self) -> float:
        return self.training.row_weight if self.training else 1.0

    @property
    def is_loss(self) -> bool:
        return bool(self.training and self.training.is_loss)

    @cached_property
    def is_stale(self) -> bool:
        return has_stale_counts(self.feature)

    @cached_property
    def counts(self) -> stats.Floats | None:
        """The counts are outcomes × classes, or None if the spec lacks them for today's bins."""
        if self.is_known_part:
            return replace(self, is_known_part=False).known_counts
        outcomes = self.rules.outcomes
        known = next((each.counts for each in outcomes if each.counts), None)
        uncounted = any(each.counts is None and each.is_bin for each in outcomes)
        if known is None or uncounted or self.is_stale:
            return None
        table = np.array([each.counts or [0] * len(known) for each in outcomes], np.float64)
        return table if table.any() else None

    @property
    def adds_up(self) -> bool:
        """Whether the `counts` of each class come to those of the training data."""
        assert self.counts is not None
        assert self.training is not None
        totals = zip(self.counts.sum(axis=0).tolist(), self.training.counts, strict=True)
        return all(isclose(*each, rel_tol=_COUNT_TOLERANCE) for each in totals)

    @cached_property
    def effective_rows(self) -> stats.Floats:
        """The `counts` as the rows of evidence that they hold, from which WOE follows."""
        assert self.counts is not None
        return self.counts / (self.training.row_weights if self.training else 1.0)

    @property
    def known(self) -> "Binning":
        """The binning of the rows whose outcome was seen, on which tests, gates and IV rest."""
        return self._known_part or self

    @cached_property
    def _known_part(self) -> "Binning | None":
        if self.is_known_part or not (self.training and self.training.known_counts):
            return None
        return replace(self, training=self.training.as_known, is_known_part=True)

    @property
    def binary_counts(self) -> stats.Floats | None:
        """These are the counts if they are of goods and bads, and otherwise None."""
        return self.counts if self.counts is not None and self.counts.shape[1] == 2 else None

    @cached_property
    def known_counts(self) -> stats.Floats | None:
        """The `counts` of the rows whose outcome was seen, unless an edit has lost them."""
        if self.counts is None or not (self.training and self.training.known_counts):
            return self.counts
        known = self.feature.evidence.known_counts if self.feature.evidence else ()
        is_whole = list(map(len, known)) == list(map(len, self.counts))
        return np.array(known, np.float64) if is_whole else None

    @cached_property
    def iv(self) -> float:
        """The information value is defined only where there are `binary_counts`."""
        assert self.binary_counts is not None
        return float(stats.iv_parts(self.known.effective_rows).sum())

    @cached_property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic is defined only where there are `binary_counts`."""
        assert self.known.binary_counts is not None
        return float(stats.ks_parts(self.known.binary_counts).max())

    @cached_property
    def stability(self) -> Stability | None:
        """The counts by period, if the spec has them for today's bins."""
        stored = self.feature.evidence and self.feature.evidence.stability
        if not stored or self.binary_counts is None:
            return None
        return stored if all(self._fits(each.counts) for each in stored.periods) else None

    def _fits(self, counts: Sequence[Sequence[float]]) -> bool:
        return list(map(len, counts)) == [2] * len(self.rules.outcomes)

    @property
    def by_period(self) -> dict[str, stats.Floats]:
        """The counts in each period, as outcomes × classes."""
        periods = self.stability.periods if self.stability else ()
        return {each.name: np.array(each.counts, np.float64) for each in periods}

    @property
    def on_holdout(self) -> stats.Floats | None:
        """The counts on the holdout, if the spec has them for today's bins."""
        counts = self.feature.evidence.holdout_counts if self.feature.evidence else ()
        is_current = self.binary_counts is not None and self._fits(counts)
        return np.array(counts, np.float64) if is_current else None

    @cached_property
    def unstable_effect(self) -> str | None:
        """Say that the feature's effect fades or flips over its periods, if it does."""
        return self.unstable_part(None)

    def unstable_part(self, log_odds: stats.Floats | None) -> str | None:
        """Say the same of these log-odds alone, which are a part of each outcome's WOE."""
        if self.stability is None:
            return None
        tables = self.by_period
        periods = Periods(list(tables), self.stability.in_order)
        return self.unstable_over(periods, np.array([*tables.values()]), log_odds)

    def unstable_over(
        self, periods: Periods, table: stats.Floats, log_odds: stats.Floats | None = None
    ) -> str | None:
        """Say the same over any periods, from the weights by period, outcome and class."""
        scoring = [each.woe != 0 or each.is_bin for each in self.rules.outcomes]
        row_weights = self.training.as_known.row_weights if self.training else 1.0
        rows = table[:, scoring] / row_weights
        part = None if log_odds is None else log_odds[scoring]
        return periods.unstable_effect(rows, part) if rows.any() else None

    @cached_property
    def neighbours(self) -> list[int]:
        """List the position in `rules.outcomes` of each regular bin that has another after it."""
        return [
            at
            for at, (left, right) in enumerate(pairwise(self.rules.outcomes))
            if left.path[:-1] == right.path[:-1] and left.is_bin
        ]

    @property
    def p_values(self) -> dict[int, float]:
        """Test each bin against the next, where both have rows. The keys are `neighbours`."""
        if (counts := self.known_counts) is None:
            return {}
        p_values = stats.neighbour_p_values(self.known.effective_rows)
        tested = [at for at in self.neighbours if counts[at].any() and counts[at + 1].any()]
        return {at: float(p_values[at]) for at in tested}


def known_binnings(spec: Spec) -> list[Binning]:
    """Give every feature's binning with the counts of the rows whose outcome was seen."""
    return [each.known for each in binnings(spec)]


def binnings(
    spec: Spec, names: Sequence[str] | None = None, segment: str | None = None
) -> list[Binning]:
    """Give the binning of each named feature or, without names, of every feature.

    Where there are segments, give those of each in turn, or of the one that is named.
    """
    if segment is not None:
        return [replace(e, segment=segment) for e in binnings(segment_card(spec, segment), names)]
    if spec.segments:
        every = [each for own in spec.segments for each in binnings(spec, None, own.name)]
        for name in names or ():
            segments_with(spec, name)  # This refuses a name that none has.
        return [each for each in every if not names or each.name in names]
    by_name, training = _with_rules(spec), spec.training
    for name in (name for name in names or () if name not in by_name):
        spec.feature(name)  # This refuses it.
    return [Binning(*by_name[name], training) for name in names or by_name]


@kept_with_model
def _with_rules(spec: Spec) -> dict[str, tuple[Feature, FeatureRules]]:
    pairs = zip(spec.features, lower(spec).features, strict=True)
    return {feature.name: (feature, rules) for feature, rules in pairs}


def binning_of(spec: Spec, name: str, segment: str | None = None) -> Binning:
    """Give one feature's binning. Its segment must be named if several have the feature."""
    return binnings(spec, [name], choose_segment(spec, name, segment))[0]


def event_rates(counts: stats.Floats) -> stats.Floats:
    """Give each bin's share of bads, which is NaN for a bin with no rows."""
    rows = counts.sum(axis=1)
    return np.asarray(counts[:, 1] / np.where(rows > 0, rows, np.nan))


def strength(iv: float) -> str:
    """Name the predictive strength that an information value stands for."""
    return next((name for name, low in reversed(STRENGTHS.items()) if iv >= low), "negligible")
