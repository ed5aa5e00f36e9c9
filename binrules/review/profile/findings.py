"""Everything that a profile found, column by column."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from binrules.data.counts.labelling import Label, Labelling
from binrules.data.readers.data_file import DataFile
from binrules.evidence.binning import Binning
from binrules.fitting.recipe import Recipe
from binrules.review.monitor.limits import Limits
from binrules.review.profile.columns import ColumnFacts
from binrules.review.profile.periods import Period, Stability


@dataclass(frozen=True)
class ColumnProfile:
    """A column's facts, and what a target and a date add to them.

    `binning` has the bins that a fit would find.
    """

    facts: ColumnFacts
    binning: Binning | None
    left_out: str | None
    leak: str | None
    stability: Stability | None

    @property
    def name(self) -> str:
        return self.facts.name

    @property
    def is_unstable(self) -> bool:
        """Whether some period differs from those before it, beyond chance and `monitor`'s limit."""
        found = self.stability
        return bool(
            found and found.is_beyond_chance and found.psi[found.worst] > (Limits().max_psi or 0)
        )


@dataclass(frozen=True)
class Outcomes:
    """The rows by their label. `left_out` has the indeterminate labels that may be listed.

    The `event_rate` of a loss is its mean.
    """

    labelling: Labelling
    labelled: int
    event_rate: float
    indeterminate: int
    unlabelled: int
    rejected: int
    left_out: Mapping[Label, int]

    @property
    def bads(self) -> int:
        return round(self.labelled * self.event_rate)


@dataclass(frozen=True, repr=False)
class Findings:
    """The findings about the `rows` that meet the recipe's `where`, out of `all_rows`."""

    name: str
    file: DataFile | None
    recipe: Recipe
    rows: int
    all_rows: int
    columns: Sequence[ColumnProfile]
    outcomes: Outcomes | None
    date_column: str | None
    periods: Sequence[Period]
    immature_from: datetime.date | None

    @property
    def is_loss(self) -> bool:
        return self.recipe.target_kind == "fraction"
