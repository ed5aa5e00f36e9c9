"""What a fit observed. No target reads any of this, and the fingerprint leaves it out."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field, JsonValue, model_validator

from binrules.spec import limits
from binrules.spec.fields import (
    Category,
    Counts,
    Items,
    Model,
    Name,
    NonNegative,
    Number,
    OneOrMore,
    Share,
    Text,
)
from binrules.spec.formulas import read_formulas
from binrules.spec.inputs import Derived, Input
from binrules.spec.rejects import Method

Trend = Literal["ascending", "descending", "peak", "valley", "none"]
TargetKind = Literal["labels", "fraction"]


class PeriodCounts(Model):
    name: Text
    counts: Items[Counts] = Field(description="The goods and bads of each outcome, in order.")


class Stability(Model):
    """A feature's counts in each period or segment of the training rows."""

    by: Name = Field(description="The column of dates or segments.")
    in_order: bool = Field(description="Whether the periods follow each other in time.")
    periods: Items[PeriodCounts] = Field(min_length=1)


class FeatureEvidence(Model):
    layout: Text | None = Field(None, description="Digest of the bins that were counted.")
    cleaning: Text | None = Field(None, description="Digest of its cleaning or formula, if any.")
    trend: Trend | None = Field(None, description="The shape that the event rate was held to.")
    pair_trends: dict[Name, Trend] | None = Field(
        None, description="The shapes that a pair's risk is held to, by column."
    )
    one_bin: Text | None = Field(None, description="Why the fit made only one regular bin.")
    iv: Number | None = None
    ks: Number | None = None
    missing_share: Share | None = None
    other_share: Share | None = None
    known_counts: Items[Counts] = Field(
        (), description="Each outcome's counts of the accepts alone, if rejects were inferred."
    )
    holdout_counts: Items[Counts] = Field((), description="Each outcome's counts on the holdout.")
    neutral: Items[Text] = Field((), description="Outcomes held at WOE 0, such as 'special.0'.")
    coefficient: Number | None = None
    std_error: Number | None = None
    p_value: Share | None = None
    vif: Number | None = None
    closest: Name | None = Field(None, description="The feature most correlated with this one.")
    correlation: Number | None = Field(None, description="Of its WOE with that feature's.")
    step: int | None = Field(None, ge=1, description="Its turn, where the fit chose a card's size.")
    origin: Literal["edited", "kept"] | None = Field(
        None, description="Where the bins come from, if not from the recorded options."
    )
    stability: Stability | None = None
    options: dict[str, JsonValue] | None = Field(None, description="This feature's overrides.")
    warnings: Items[Text] = ()


class Indeterminate(Model):
    """A label that is neither bad nor good, whose rows were left out."""

    label: Category
    rows: int = Field(gt=0, lt=2**63)


class Training(Model):
    """The data that the counts came from."""

    target: Name
    target_kind: TargetKind = Field("labels", description="A fraction is a loss from 0 to 1.")
    event: OneOrMore | None = Field(None, description="The label or labels that mean bad.")
    non_event: OneOrMore | None = Field(
        None, description="The labels that mean good, unless the target had just two labels."
    )
    classes: Items[Category] = Field((), description="The labels, in the order of each count.")
    weight: Name | None = None
    rows: int = Field(gt=0, lt=2**63)
    counts: Counts
    effective_rows: Counts | None = Field(
        None, description="The evidence in each class's weighted count, in rows."
    )
    variance: NonNegative | None = Field(None, description="A loss's weighted variance.")
    dispersion: Number | None = Field(
        None, gt=0, description="The variance of its mean, as a share of that of a bad rate."
    )
    known_counts: Counts | None = Field(
        None, description="The counts of the accepts alone, if rejects were inferred."
    )
    known_effective_rows: Counts | None = Field(None, description="The evidence in those, in rows.")
    unlabelled_rows: int | None = None
    indeterminate_rows: int | None = Field(None, description="Rows with a label in neither list.")
    indeterminate: Items[Indeterminate] = Field(
        (), description="Those rows by label, but for labels so rare that they may name a person."
    )
    reading: Items[Text] = Field((), description="How numbers were spelt in the file.")

    @model_validator(mode="after")
    def _same_classes(self) -> Self:
        for name in ("effective_rows", "known_counts", "known_effective_rows"):
            if (given := getattr(self, name)) and len(given) != len(self.counts):
                raise ValueError(f"{name} must have as many classes as counts")
        return self

    @property
    def is_loss(self) -> bool:
        """Whether each row counts its target as bad, and the rest of 1 as good."""
        return self.target_kind == "fraction"

    @property
    def as_known(self) -> Self:
        """The training data without what was inferred of rejects."""
        if self.known_counts is None:
            return self
        known = {"counts": self.known_counts, "effective_rows": self.known_effective_rows}
        return self.model_copy(update=known)

    @property
    def is_weighted(self) -> bool:
        """Whether the counts are sums of weights, from a column or from an array."""
        return self.weight is not None or self.effective_rows is not None

    @property
    def row_weight(self) -> float:
        """The mean weight of a row."""
        return sum(self.counts) / self.rows

    @property
    def row_weights(self) -> list[float]:
        """The weight that one effective row of each class stands for.

        A spec that records no effective rows was counted in rows of the mean weight. A row of a
        loss target is worth more than one, by as much as it varies less than goods and bads do.
        """
        if self.is_loss:
            rows = sum(self.effective_rows or [self.rows]) or 1
            return [sum(self.counts) / rows * (self.dispersion or 1)] * len(self.counts)
        if self.effective_rows is None:
            return [self.row_weight] * len(self.counts)
        pairs = zip(self.counts, self.effective_rows, strict=True)
        return [count / rows if count and rows else 1.0 for count, rows in pairs]


class WaterfallStep(Model):
    """The rows that are left at one step. Only the event rate is weighted."""

    rows: int = Field(ge=0, lt=2**63)
    goods: int | None = Field(default=None, ge=0, lt=2**63)
    bads: int | None = Field(default=None, ge=0, lt=2**63)
    event_rate: Share | None = None


class Population(Model):
    """The rows that count: those of which every condition is true. All rows are scored."""

    where: Items[Text] = Field(min_length=1, max_length=limits.POLICY_RULES)
    inputs: Items[Input] = Field((), description="How the conditions read their columns.")
    derived: Items[Derived] = Field((), max_length=limits.FORMULAS)
    waterfall: Items[WaterfallStep] = Field(
        (), description="All the data's rows, and then those left after each condition."
    )
    indeterminate_rows: int = Field(0, ge=0, lt=2**63)

    @model_validator(mode="after")
    def _can_be_worked_out(self) -> Self:
        rules = [{"when": text} for text in self.where]
        for _, problem in read_formulas({**vars(self), "policy": rules}, {}).problems:
            raise ValueError(problem)
        if self.waterfall and len(self.waterfall) != len(self.where) + 1:
            raise ValueError("waterfall must have a step for all rows and one for each condition")
        return self


class ScoreCell(Model):
    """Rows with a score above the cell before and at most `upto`."""

    upto: Number | None = None
    counts: Counts
    predicted: Share | None = Field(None, description="These rows' mean probability of the event.")


class Step(Model):
    """The Gini, or a loss's R², of the points of a feature and of those before it."""

    feature: Name
    gini: Number | None = None
    r2: Number | None = None


class LossPerformance(Model):
    """How a score ranked a loss and, if the card has a scaling, how near its estimates came."""

    gauc: Share = Field(description="The generalised AUC: (Somers' D + 1) / 2.")
    gauc_std_error: NonNegative
    r2: Number | None = None
    rmse: Share | None = None
    mae: Share | None = None
    gap: Number | None = Field(None, description="The mean of loss less estimate.")
    gap_std_error: NonNegative | None = None


class Performance(Model):
    """How the score did on one sample."""

    sample: Literal["training", "holdout"]
    description: Text | None = None
    rows: int
    effective_rows: Counts | None = Field(
        None, description="The evidence in the weighted goods and bads, in rows."
    )
    auc: Share
    gini: Number
    ks: Share
    mean_score: Number
    loss: LossPerformance | None = None
    scores: Items[ScoreCell] = ()
    growth: Items[Step] = ()


def holdout_first(samples: Iterable[Performance]) -> list[Performance]:
    """Put samples in the order in which to show them: the honest figure leads."""
    return sorted(samples, key=lambda each: each.sample == "training")


class Swapped(Model):
    """The applicants whom two cards decide in one way."""

    known: Counts = Field(min_length=2, max_length=2)
    rejects: NonNegative
    inferred_bads: NonNegative | None = None


class SwapSet(Model):
    """The applicants by which approves them: the accepts-only card, this card, both or neither."""

    accepts_only_cutoff: Number
    cutoff: Number
    both: Swapped
    swap_in: Swapped
    swap_out: Swapped
    neither: Swapped


class RejectInference(Model):
    """How rejected applications entered the counts and the points."""

    method: Method
    has_own_table: bool = Field(description="Whether they came from a second table.")
    rows: int = Field(gt=0, lt=2**63)
    weight: NonNegative = Field(description="What each reject's weight was multiplied by.")
    reject_rate: Share
    event_rate: Share | None = Field(None, description="The rejects' inferred event rate.")
    scored: Text = Field(description="Digest of the points that the swap set is of.")
    swap_set: SwapSet
    accepts_only: Items[Performance] = Field((), description="How the accepts-only card did.")
    accepts_card: dict[str, JsonValue] = Field(description="That card, for a recount to use.")


class Dropped(Model):
    name: Name
    reason: Text
    iv: Number | None = None
    derived: Items[Derived] = Field(default=(), description="Formulas that left the spec with it.")
    pair: dict[str, JsonValue] | None = Field(
        default=None,
        description="A pair's bins as a spec, for `edit add` to put back.",
    )


def dropped_by_hand(name: str, why: str | None, iv: float | None = None) -> Dropped:
    return Dropped(name=name, reason="dropped by hand" + (f": {why}" if why else ""), iv=iv)


class Gates(Model):
    """Quality limits that `binrules check` holds the evidence to."""

    min_share: Share | None = None
    min_rows: NonNegative | None = None
    min_expected: NonNegative | None = None
    min_iv: NonNegative | None = None
    max_iv: NonNegative | None = None
    trend: Literal["monotonic", "one_turn"] | None = None
    age_62: Name | None = Field(
        None, description="The feature of age, in which 62 and over must get the most points."
    )


class Documentation(Model):
    """The modeller's own words, which the report prints. They change no decision."""

    purpose: Text | None = None
    bad_definition: Text | None = None
    performance_window: Text | None = None
    limitations: Text | None = None
    sign_off: Items[Text] = ()


class MasterGrade(Model):
    """A grade of a master scale takes the probabilities above the grade before, up to `max_pd`."""

    name: Name
    max_pd: Number = Field(gt=0, le=1)
    pd: Number | None = Field(None, gt=0, le=1)


class CalibrationRecord(Model):
    """What `calibrate` was asked, and what it found."""

    calibrated: Text = Field(description="Digest of the points and the scale that it left.")
    rows: int = Field(gt=0, lt=2**63)
    rate: Share | None = Field(None, description="The long-run event rate that was asked for.")
    observed_rate: Share | None = None
    mean_before: Share = Field(description="The mean probability on the fitted scale.")
    mean_after: Share = Field(description="The mean probability, after any floor.")
    shift: Number = Field(description="Added to the event's log-odds, after any slope.")
    slope: Number | None = Field(None, description="Multiplies the log-odds, if it was fitted.")
    master_scale: Items[MasterGrade] = Field((), max_length=limits.BINS)
    max_grades: int | None = Field(None, ge=0, description="The limit on proposed grades.")


class Evidence(Model):
    population: Population | None = None
    training: Training | None = None
    options: dict[str, JsonValue] | None = None
    intercept: Number | None = None
    points_sample: int | None = Field(
        None, description="The size of the seeded sample, if points weren't fitted on all rows."
    )
    scored: Text | None = Field(None, description="Digest of the points that were measured.")
    routing: Text | None = Field(None, description="Digest of the segments' conditions as counted.")
    performance: Items[Performance] = ()
    single_card: Items[Performance] = Field(
        (), description="How one card for all rows did, where the spec has segments."
    )
    rejects: RejectInference | None = None
    calibration: CalibrationRecord | None = None
    dropped: Items[Dropped] = ()
    warnings: Items[Text] = ()
