"""A spec together with the rows that it was counted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from binrules.data.counts.samples import Grouping, Sample
from binrules.data.open import Holdout, OpenData, Sides, open_data
from binrules.evidence.periods import count_periods, grouping_of
from binrules.fitting.periods import settle_periods
from binrules.fitting.recipe import build_recipe
from binrules.fitting.rejects.applicants import Applicants
from binrules.rules import Card, lower
from binrules.spec import Spec
from binrules.stability import Periods
from binrules.stats import Floats
from binrules.ui.operations import Rows


@dataclass(frozen=True)
class Comparison:
    """Other rows to lay over the training rows: the holdout, or each period of a column.

    `tables` has each feature's weights by period, outcome and class.
    """

    periods: Periods
    tables: Sequence[Floats]


class Counted:
    """A spec whose evidence is fresh, the warnings that counting it gave, and its rows."""

    def __init__(self, spec: Spec, rows: Rows, warnings: Sequence[str] = ()) -> None:
        self.spec, self.rows, self.warnings = spec, rows, warnings
        self._groupings: dict[str, Grouping] = {}
        self._segments: dict[str, Sides] = {}

    @cached_property
    def opened(self) -> OpenData:
        return open_data(self.spec, self.rows.data, for_evidence=True)

    @property
    def has_holdout(self) -> bool:
        return self.rows.test is not None or Holdout.recorded(self.spec).is_asked

    @cached_property
    def _sides(self) -> Sides:
        spec, opened = self.spec, self.opened
        training, held = opened.sides(test=self.rows.test)
        rejects = self.rows.rejects if spec.reject_inference else None
        inferred = Applicants.recorded(spec, opened, rejects, Holdout.recorded(spec), training)
        return inferred.rows if inferred else training, held

    def sides(self, segment: str | None = None) -> Sides:
        """Return the training rows, with any inferred rejects, and the holdout."""
        if segment is None:
            return self._sides
        if segment not in self._segments:
            card, (training, held) = lower(self.spec), self._sides
            assert card.segment is not None
            routing = card.segment, card.segments.index(segment), card
            own = training.where(*routing)
            own.accepts = training.accepts and training.accepts.where(*routing)
            self._segments[segment] = own, held and held.where(*routing)
        return self._segments[segment]

    def compare(self, card: Card, segment: str | None, by: str | None) -> Comparison | None:
        """Count the card's bins in each period of the column `by` or, for None, on the holdout."""
        training, held = self.sides(segment)
        if by is not None:
            return Comparison(*count_periods(training.known, card, self._grouping(by, training)))
        if held is None or not held.size:
            return None
        tables = [each.by_outcome[..., :2] for each in held.bins(card)]
        return Comparison(Periods(["holdout"], in_order=False), tables)

    def _grouping(self, by: str, training: Sample) -> Grouping:
        recorded = grouping_of(self.spec.evidence.options if self.spec.evidence else None)
        if recorded and recorded.by == by:
            return recorded
        if by not in self._groupings:
            settled = settle_periods(build_recipe(None, {"stable_by": by}), training.known)
            self._groupings[by] = Grouping(by, settled.stable_period)
        return self._groupings[by]
