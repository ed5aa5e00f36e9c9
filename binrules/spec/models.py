"""The spec: what was decided. Fields are written to the file in the order given here."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from binrules import spec_view
from binrules.errors import BinrulesError, DocumentError, counted, hint
from binrules.spec import limits
from binrules.spec.cache import kept_with_model
from binrules.spec.cleaning import Cleaning, ValueType, cleaning_of
from binrules.spec.consistency import find_problems, value_type
from binrules.spec.evidence import (
    Documentation,
    Evidence,
    FeatureEvidence,
    Gates,
    Population,
    RejectInference,
    Training,
)
from binrules.spec.fields import Category, Counts, Items, Model, Name, Number, Points, Text
from binrules.spec.formulas import Formulas, read_formulas
from binrules.spec.inputs import Derived, Input

FORMAT = 2

Kind = Literal["numeric", "categorical"]
Pattern = Literal["rising", "falling", "linear"]
SqlType = Literal["decimal", "boolean", "char", "text", "date"]
Values = Annotated[Items[Category], Field(min_length=1, max_length=limits.CATEGORIES)]


class Wording(Model):
    """How a loss of points is reported. Losses under one code add up."""

    code: Name | None = Field(None, description="Defaults to the feature's code, or its name.")
    text: Text | None = None


class Bin(Model):
    """A regular bin: a range of numbers or a group of categories."""

    upto: Number | None = Field(None, description="Takes values <= this. Not on the last bin.")
    below: Number | None = Field(None, description="Takes values < this, in place of `upto`.")
    values: Values | None = None
    woe: Points | None = None
    points: Points | None = None
    pin: Points | None = Field(None, description="Points that every refit keeps.")
    counts: Counts | None = Field(None, description="Goods and bads, or one count per class.")
    reason: Wording | None = Field(None, description="In place of the feature's reason.")
    note: Text | None = None
    split: "Split | None" = Field(None, description="Refines this bin by a second column.")


class Policy(Model):
    """What happens to missing or unlisted values: an outcome of their own, or a bin's."""

    as_bin: int | None = Field(None, description="Shares the bin at this position, from 0.")
    woe: Points | None = None
    points: Points | None = None
    pin: Points | None = Field(None, description="Points that every refit keeps.")
    counts: Counts | None = None
    reason: Wording | None = Field(None, description="In place of the feature's, or the bin's.")
    note: Text | None = None


class _Codes(Model):
    name: Name | None = None
    values: Values


class Special(Policy, _Codes):
    """Codes that are matched by equality before any bin."""


class _Identity(Model):
    name: Name = Field(description="The column that is read, or a derived name.")
    column: Name | None = Field(None, description="What a pair reads, since its name is its own.")
    kind: Kind
    description: Text | None = None
    note: Text | None = None


class Split(_Identity):
    """The bins of one column."""

    bins: Items[Bin] = Field(max_length=limits.BINS)
    special: Items[Special] = Field((), max_length=limits.BINS)
    missing: Policy
    other: Policy | None = Field(None, description="Required for a categorical column.")

    @property
    def tested(self) -> str:
        """The column or the derived name whose values the bins hold."""
        return self.column or self.name

    @property
    def value_type(self) -> ValueType:
        """What the column is read as. A categorical one that lists no value is text."""
        if self.kind == "numeric":
            return "number"
        return next(map(value_type, self.listed_values()), "text")

    def listed_values(self) -> Iterator[bool | float | str]:
        """Yield the categories and the special codes of this level."""
        for values in (*(cell.values for cell in self.bins), *(g.values for g in self.special)):
            yield from values or ()

    def splits(self) -> "Iterator[Split]":
        """Yield this level, and then the second level of each bin that has one."""
        yield self
        yield from (cell.split for cell in self.bins if cell.split)

    def cells(self) -> Iterator[Bin | Policy]:
        """Yield the bins, each split one as its own cells, then special, missing and other."""
        for cell in self.bins:
            yield from cell.split.cells() if cell.split else (cell,)
        yield from filter(None, (*self.special, self.missing, self.other))

    def all_points(self) -> list[float]:
        """List the points of every outcome. A stored digest depends on this order."""
        inner = [each for cell in self.bins if cell.split for each in cell.split.all_points()]
        cells = (*self.bins, *self.special, self.missing, self.other)
        return inner + [cell.points for cell in cells if cell and cell.points is not None]


class Reason(Wording):
    """A feature's reason, and the points that its losses are measured from."""

    average_points: Points | None = Field(
        None, description="The mean points of all applicants, or of those at the cut-off."
    )


class Feature(Split):
    pattern: Pattern | None = Field(
        None, description="How every refit holds the points, from the first bin to the last."
    )
    reason: Reason | None = None
    evidence: FeatureEvidence | None = None

    @property
    def is_pair(self) -> bool:
        """Whether its points correct those of the other features, and so don't follow its WOE."""
        return self.column is not None


class Scaling(Model):
    """`base_score` means `base_odds` goods to one bad, and `pdo` more points double the odds."""

    pdo: Number = Field(ge=1e-6, le=limits.POINTS)
    base_score: Points
    base_odds: Number = Field(ge=1e-9, le=1e9)


class CalibratedScale(Scaling):
    """What a score means since it was calibrated. Points are still fitted on `scaling`."""

    floor: Number | None = Field(None, gt=0, lt=1, description="The lowest probability given.")


class Band(Model):
    """A named range of scores, cut like a numeric bin."""

    name: Name
    upto: Number | None = None
    below: Number | None = None


class Grade(Band):
    """A range of scores on the master scale, with its probability of the event."""

    pd: Number = Field(gt=0, le=1)


class Reasons(Model):
    """Report the `count` codes that lost the most points against the baseline."""

    count: int = Field(ge=1, le=limits.REASONS)
    baseline: Literal["best", "average", "cutoff"] = "best"
    cutoff: Points | None = Field(None, description="The lowest passing score, for that baseline.")


class PolicyRule(Model):
    """A condition that decides a row whatever its score. The first that is true decides."""

    when: Text
    decision: Name
    code: Name = Field(description="The row's first reason.")
    text: Text | None = None
    note: Text | None = None


class Segment(Model):
    """A card of its own, on the spec's scale, for the rows that no earlier segment has taken."""

    name: Name
    when: Text | None = Field(None, description="A condition. The last segment has none.")
    description: Text | None = None
    note: Text | None = None
    base_points: Points | None = None
    features: Items[Feature] = Field(min_length=1, max_length=limits.FEATURES)
    evidence: Evidence | None = None


class SqlColumn(Model):
    """How the warehouse holds the input `name`. Only SQL reads this."""

    name: Name
    column: Name | None = None
    type: SqlType | None = None


class Edit(Model):
    """An entry in the log of what the modeller overrode."""

    feature: Name
    segment: Name | None = None
    action: Name = Field(description="The command of `binrules edit`, such as move-cut.")
    change: Text
    why: Text | None = None


class Spec(Model):
    """A scorecard, or just its bins."""

    format: int = Field(ge=1, le=FORMAT)
    name: Name
    description: Text | None = None
    note: Text | None = None
    base_points: Points | None = None
    scaling: Scaling | None = None
    calibration: CalibratedScale | None = None
    grades: Items[Grade] = Field((), max_length=limits.BINS)
    bands: Items[Band] = Field((), max_length=limits.BINS)
    reasons: Reasons | None = None
    inputs: Items[Input] = ()
    strip_cells: bool = Field(
        False, description="Read the cells of CSV files and worksheets as format 1 does."
    )
    derived: Items[Derived] = Field((), max_length=limits.FORMULAS)
    policy: Items[PolicyRule] = Field((), max_length=limits.POLICY_RULES)
    features: Items[Feature] = Field((), max_length=limits.FEATURES)
    segments: Items[Segment] = Field((), max_length=limits.SEGMENTS)
    sql_columns: Items[SqlColumn] = ()
    gates: Gates | None = None
    documentation: Documentation | None = None
    edits: Items[Edit] = Field((), description="The log of overrides, oldest first.")
    evidence: Evidence | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if problems := find_problems(vars(self)):
            raise DocumentError("The spec", problems)
        return self

    def __repr__(self) -> str:
        count = len({feature.name for feature in self.all_features()})
        return f"<Spec: {self.name!r}, with {counted(count, 'feature')}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return spec_view.view_of(self)._repr_html_()

    def to_frame(self, table: str | None = None) -> Any:
        """Convert a table to a pandas DataFrame.

        The tables are "bins" (the default), "features", "dropped", "coefficients", "performance",
        "growth", "edits", "pins", "summary", "population", "rejects", "swap_set", "derived",
        "policy", "segments", "calibration" and "grades".
        """
        return spec_view.view_of(self).to_frame(table)

    @property
    def is_loss(self) -> bool:
        """Whether the card was fitted to a loss from 0 to 1, which its probability estimates."""
        return bool(self.training and self.training.is_loss)

    @property
    def training(self) -> Training | None:
        return self.evidence.training if self.evidence else None

    @property
    def fit_options(self) -> dict[str, Any]:
        """The options that its fit recorded, if any."""
        return (self.evidence and self.evidence.options) or {}

    @property
    def reject_inference(self) -> RejectInference | None:
        """How rejected applications entered the fit, if they did."""
        return self.evidence.rejects if self.evidence else None

    @property
    def population(self) -> Population | None:
        return self.evidence.population if self.evidence else None

    def all_features(self) -> list[Feature]:
        """Return the spec's own features, or those of each segment in turn."""
        return [*self.features, *(each for segment in self.segments for each in segment.features)]

    def all_splits(self) -> list[Split]:
        """Return both levels of `all_features`."""
        return [split for feature in self.all_features() for split in feature.splits()]

    def formulas(self) -> Formulas:
        """Return the derived names and the conditions, parsed and typed."""
        return _formulas(self)

    def input_types(self) -> dict[str, ValueType]:
        """Return what each column is read as: first those that are binned, then the others."""
        formulas = self.formulas()
        types = _binned_types(self) | formulas.types
        return {name: each for name, each in types.items() if name not in formulas.derived}

    def special_codes(self) -> dict[str, tuple[Category, ...]]:
        """Return the codes of each column that a formula reads: in `inputs`, and in its bins."""
        codes: dict[str, set[Any]] = {name: set() for name in self.formulas().columns}
        for entry in self.inputs:
            codes.get(entry.name, set()).update(entry.special)
        for split in self.all_splits():
            if split.tested in codes and split.value_type != "boolean":
                codes[split.tested].update(v for group in split.special for v in group.values)
        return {name: tuple(sorted(each)) for name, each in codes.items()}

    def cleanings(self) -> dict[str, Cleaning]:
        """Return the cleaning of each column that is read, whether `inputs` lists it or not."""
        entries = {each.name: vars(each) for each in self.inputs}
        return {
            name: cleaning_of(entries.get(name, {}), read_as, self.format)
            for name, read_as in self.input_types().items()
        }

    def feature(self, name: str) -> Feature:
        for feature in self.features:
            if feature.name == name:
                return feature
        names = [feature.name for feature in self.features]
        dropped = self.evidence.dropped if self.evidence else ()
        causes = (f"It was left out: {each.reason}." for each in dropped if each.name == name)
        raise BinrulesError(f"The spec has no feature {name!r}. {next(causes, hint(name, names))}")


def _binned_types(spec: Spec) -> dict[str, ValueType]:
    return {split.tested: split.value_type for split in spec.all_splits()}


@kept_with_model
def _formulas(spec: Spec) -> Formulas:
    has_any = spec.derived or spec.policy or spec.segments
    return read_formulas(vars(spec), _binned_types(spec)) if has_any else Formulas()
