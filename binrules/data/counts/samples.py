"""All that fitting and review ask of rows, wherever the rows live.

Every answer is a small table of counts. `counts.sample` gives them with numpy, and
`database.sample` with SQL.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, TypeVar

from numpy.typing import NDArray

from binrules.data.columns.table import Days
from binrules.data.counts.breakdown import Breakdown
from binrules.data.counts.combinations import CardNumber, Combinations
from binrules.data.counts.counter import Counter, Need
from binrules.data.counts.labelling import Label, Labelling, LabelSummary
from binrules.data.counts.labels import Labels
from binrules.data.counts.tally import IdPair, Migration, Tally
from binrules.errors import DataError, listing
from binrules.measures.metrics import ScoreTable
from binrules.measures.stats import Floats
from binrules.rules import Card, Derived, FeatureRules, Input, ValueType, outputs
from binrules.scoring import Numbers, Texts

SampleT = TypeVar("SampleT", bound="Sample")

UNLABELLED = "unlabelled"


@dataclass(frozen=True)
class Grouping:
    """The periods or segments of a column, or of the `derived` value of that name."""

    by: str
    period: str | None = None
    derived: tuple[Derived, ...] = ()
    period_flag: str = "--period"  # What the user sets the period with.


@dataclass(frozen=True)
class Tallies:
    """The counts of each group of rows, by bin and by score.

    `rows` is each group's plain number of rows. `scores` needs a card with points.

    Without a grouping there is one group, and `groups` is empty.
    """

    groups: Sequence[str]
    rows: NDArray[Any]
    bins: Sequence[Tally]
    scores: Sequence[ScoreTable]


@dataclass(frozen=True)
class OutcomeRows:
    """For each feature, each row's position in its outcomes. A row may stand for many.

    `drawn` is the number of rows behind these, if they are only a sample.
    """

    positions: Sequence[NDArray[Any]]
    labels: Labels
    drawn: int | None = None


class Sample(ABC):
    """Rows with their classes and weights. Those of weight 0 are left out."""

    classes: tuple[Label, ...]
    label_summary: LabelSummary
    totals: Floats  # The weight of each class.
    description: str | None = None
    accepts: "Sample | None" = None  # Set where these rows also stand for rejects.

    @property
    def known(self) -> "Sample":
        """The rows as they were seen, on which alone performance is measured."""
        return self.accepts or self

    @property
    def drawn_how(self) -> str:
        """The end of a random holdout's description, as each kind of sample draws other rows."""
        return ""

    @property
    @abstractmethod
    def class_rows(self) -> NDArray[Any]:
        """The plain number of rows in each class."""

    @property
    def is_loss(self) -> bool:
        return self.label_summary.labelling.is_loss

    def lacking(self) -> str | None:
        """Say what no row here is, if a class is absent, as in "labelled 'bad'"."""
        if not self.is_loss:
            absent = [each for each, n in zip(self.classes, self.class_rows, strict=True) if not n]
            return f"labelled {listing(absent)}" if absent else None
        goods, bads = self.totals[:2]
        return None if goods and bads else "below 1" if bads else "above 0"

    @property
    def size(self) -> int:
        return int(self.class_rows.sum())

    @abstractmethod
    def with_derived(self, values: Iterable[Derived]) -> "Sample":
        """Return the same rows, in which these values can be asked for by name as columns are."""

    @abstractmethod
    def where(self, value: Derived, equals: float = 1, card: Card | None = None) -> "Sample":
        """Return the rows in which a value is this number. There may be none.

        By default those are the rows of which a condition is true: see `Derived.of_condition`.
        Give the `card` whose reading is meant, where several cards share the data.
        """

    def _described(self, rows: SampleT) -> SampleT:
        """Return rows that were made from these, with the same description."""
        rows.description = self.description
        return rows

    def by_segment(self, card: Card) -> dict[str, "Sample"]:
        """Return the rows of each of the card's segments, by its name."""
        if card.segment is None:
            return {}
        parts = {name: self.where(card.segment, at, card) for at, name in enumerate(card.segments)}
        for name, own in self.accepts.by_segment(card).items() if self.accepts else ():
            parts[name].accepts = own
        return parts

    @abstractmethod
    def counter(self, needs: Mapping[str, Need], seed: int = 0) -> Counter:
        """Return a counter for fitting bins. `needs` has every column to be asked about."""

    @abstractmethod
    def tallies(
        self, card: Card, grouping: Grouping | None, *, bins: bool = True, scores: bool = True
    ) -> Tallies:
        """Count each group's rows by each feature's `bins`, and by the card's `scores` if any."""

    @abstractmethod
    def breakdown(self, card: Card, grouping: Grouping) -> Breakdown:
        """Count each group's rows by policy rule and score, with and without each feature."""

    def bins(self, card: Card) -> Sequence[Tally]:
        """Count all rows by each feature's bins."""
        return self.tallies(card, None, scores=False).bins

    def scores(self, card: Card) -> ScoreTable:
        """Count all rows by their score."""
        outputs(card, "score")  # This refuses a card without points.
        return self.tallies(card, None, bins=False).scores[0]

    @abstractmethod
    def migration(self, old: Card, new: Card, same_bins: Mapping[str, Set[IdPair]]) -> Migration:
        """Count the rows by what each of two cards makes of them.

        Bins are counted for the features in `same_bins`. A row in any other pair has moved.
        """

    @abstractmethod
    def grade_moves(self, card: Card, limits: Numbers, id_column: str, date_column: str) -> Numbers:
        """Count the ids that have two dates or more, by the grade of the first and of the last.

        A grade ends at each of the ascending `limits`. An id counts as the mean weight of its rows,
        and has the riskiest of its grades on one day. Rows with no id or no date are left out.
        """

    @abstractmethod
    def combinations(
        self, numbers: Sequence[CardNumber], times: tuple[Card, Derived] | None = None
    ) -> Combinations:
        """Count the rows by several numbers at once. One that is missing is NaN.

        Each row counts `times` its weight, if that is given. It must never be missing.
        """

    @abstractmethod
    def outcome_rows(self, features: Sequence[FeatureRules], seed: int) -> OutcomeRows: ...

    @abstractmethod
    def days(self, column: str) -> tuple[Days, NDArray[Any]]:
        """Return the distinct days in order, with NaT last, and the rows on each."""

    @abstractmethod
    def scoring_between(self, card: Card, lowest: float, highest: float) -> "Sample":
        """Return the rows whose score is one of these two, or lies between them."""

    @abstractmethod
    def split_at_day(self, column: str, first: Any) -> "tuple[Sample, Sample]":
        """Split the rows into those before that day, and the rest."""

    @abstractmethod
    def split_at_random(self, share: float, seed: int) -> "tuple[Sample, Sample]":
        """Split off a seeded share of each class, and return the other rows and that share."""

    @abstractmethod
    def shared_with(self, other: "Sample") -> "Sample":
        """Return the rows that are also in `other`. Both were split off the same sample."""


class Source(ABC):
    """Rows that have no classes yet. `target` and `weight` are as for `read_labels`."""

    @property
    @abstractmethod
    def names(self) -> Sequence[str]: ...

    @abstractmethod
    def find(self, name: object) -> str:
        """Return the column that a user means by `name`, as `Table.find` does."""

    @abstractmethod
    def with_derived(self, values: Iterable[Derived]) -> "Source":
        """Return the same rows, in which these values can be asked for by name as columns are."""

    @abstractmethod
    def where(self, value: Derived, equals: float = 1, card: Card | None = None) -> "Source":
        """Return the rows that `Sample.where` would. An array of labels is still one for all."""

    @abstractmethod
    def input(self, name: str, value_type: ValueType) -> Input:
        """Return a column as a formula reads it, with the cleaning that this data has for it."""

    def find_if_present(self, name: str | None) -> str | None:
        try:
            return None if name is None else self.find(name)
        except DataError:
            return None

    @abstractmethod
    def labelled(
        self,
        target: Any,
        labelling: Labelling,
        weight: Any = None,
        *,
        multiclass: bool = False,
    ) -> Sample:
        """Return the rows whose label is in a class. Each class must have some."""

    @abstractmethod
    def every_row(self, target: Any, labelling: Labelling, weight: Any) -> Sample:
        """Return every row. Those with no target, or a blank or indeterminate one, are a last
        class.
        """


MOST_GROUPS = 500
NO_GROUP = "(missing)"


def complete_groups(groups: Texts, grouping: Grouping) -> Texts:
    """Add a group for the rows that have none, and refuse too many groups."""
    if len(groups.levels) > MOST_GROUPS:
        raise DataError(
            f"{grouping.by!r} makes {len(groups.levels):,} groups, and the limit is {MOST_GROUPS}. "
            f"Use a column with fewer values or, for dates, a longer {grouping.period_flag}."
        )
    if groups.codes.min(initial=0) >= 0:
        return groups
    return Texts(groups.codes % (len(groups.levels) + 1), [*groups.levels, NO_GROUP])
