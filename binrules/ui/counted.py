"""A spec together with the rows that it was counted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from binrules.data.counts.samples import Grouping
from binrules.data.open import Holdout, OpenData, Sides, open_data
from binrules.evidence.periods import count_periods
from binrules.fitting.periods import recorded_grouping, settle_periods
from binrules.fitting.recipe import build_recipe
from binrules.fitting.rejects.applicants import Applicants
from binrules.measures.stability import Periods
from binrules.measures.stats import Floats
from binrules.rules import Card, lower
from binrules.spec import Spec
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
        return self._sides if segment is None else self._segments[segment]

    @cached_property
    def _segments(self) -> dict[str, Sides]:
        card, (training, held) = lower(self.spec), self._sides
        theirs = held.by_segment(card) if held else {}
        return {name: (own, theirs.get(name)) for name, own in training.by_segment(card).items()}

    def release(self) -> None:
        """Let go of the rows, which are opened again if they are needed."""
        for name in ("opened", "_sides", "_segments"):
            vars(self).pop(name, None)

    def compare(self, card: Card, segment: str | None, by: str | None) -> Comparison | None:
        """Count the card's bins in each period of the column `by` or, for None, on the holdout."""
        training, held = self.sides(segment)
        if by is not None:
            return Comparison(*count_periods(training.known, card, self._grouping(by)))
        if held is None or not held.size:
            return None
        tables = [each.by_outcome[..., :2] for each in held.bins(card)]
        return Comparison(Periods(["holdout"], in_order=False), tables)

    def _grouping(self, by: str) -> Grouping:
        """Return the fit's own periods if they are of this column, or else suitable ones."""
        if by not in self._groupings:
            rows = self._sides[0].known
            grouping = recorded_grouping(self.spec, self.opened.source, rows)
            if grouping is None or grouping.by != by:
                settled = settle_periods(build_recipe(None, {"stable_by": by}), rows)
                grouping = Grouping(by, settled.stable_period)
            self._groupings[by] = grouping
        return self._groupings[by]
