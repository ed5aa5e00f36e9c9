"""Opening data: as rows in memory, as rows wherever they live, and as a spec's fit read them.

`open_data` holds the one policy by which later data gets the fit's target, labels, weight,
cleaning, population and holdout.
"""

import datetime
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from pydantic import Field, ValidationError

from binrules.data.cleanings import cleanings_as_fitted, cleanings_for
from binrules.data.columns.cleanings import Cleanings
from binrules.data.columns.frames import open_frame
from binrules.data.columns.table import Table
from binrules.data.counts.labelling import Labelling, is_zero_and_one, reject_labels
from binrules.data.counts.sample import RowSource
from binrules.data.counts.samples import Grouping, Sample, Source
from binrules.data.coverage import Coverage
from binrules.data.database.table import is_in_database
from binrules.data.population import (
    Condition,
    applicable,
    at_any_time,
    conditions_of,
    coverage_of,
    narrowed,
    size_of,
    with_waterfall,
)
from binrules.data.readers.data_file import as_data_file
from binrules.data.target_formula import with_target
from binrules.errors import (
    BinrulesError,
    DataError,
    DocumentError,
    HeldWarning,
    holding_warnings,
    warn,
)
from binrules.files import is_path
from binrules.rules import Card, lower
from binrules.spec import Spec
from binrules.spec.evidence import Population, Training
from binrules.spec.fields import Model
from binrules.spec.paths import describe

Sides = tuple[Sample, Sample | None]


class Holdout(Model):
    """The rows that a fit never sees: a seeded share, the latest dates, or none.

    The fields are the fit's options of the same names.
    """

    test_share: float | None = Field(default=None, gt=0, lt=1)
    date_column: str | None = None
    test_from: datetime.date | None = Field(default=None, strict=False)
    seed: int = 0

    @classmethod
    def of(cls, options: Model, seed: int) -> Self:
        """Return the holdout that a fit's options ask for."""
        return cls.model_validate(options.model_dump(include={*cls.model_fields}) | {"seed": seed})

    @classmethod
    def recorded(cls, spec: Spec) -> Self:
        """Return the holdout that a spec was fitted or last counted with."""
        options = spec.fit_options
        given = {name: options[name] for name in cls.model_fields if name in options}
        try:
            return cls.model_validate(given | {"seed": recorded_seed(spec)})
        except ValidationError as error:
            raise DocumentError("The set of options", describe(error, given)) from None

    @property
    def is_asked(self) -> bool:
        return self.test_share is not None or self.test_from is not None

    @property
    def is_random(self) -> bool:
        return self.is_asked and not self.date_column

    def refuse_beside(self, test: object) -> None:
        """Refuse separate test data if rows are to be held out too."""
        if test is not None and self.is_asked:
            raise BinrulesError("Give one holdout: test data, test_share or test_from.")

    def split(self, rows: Sample) -> Sides:
        """Return the training rows, and the holdout if one is asked for."""
        if self.date_column and self.is_asked:
            first = self._first_day_held(rows, self.date_column)
            training, held = rows.split_at_day(self.date_column, first)
            held.description = f"{self.date_column} from {first}"
        elif self.test_share is not None:
            training, held = rows.split_at_random(self.test_share, self.seed)
            share = f"{self.test_share * 100:g}%"
            held.description = f"a random {share}, seed {self.seed}{rows.drawn_how}"
        else:
            return rows, None
        for side, name in ((training, "training data"), (held, "holdout")):
            if lacking := side.lacking():
                raise DataError(
                    f"With a holdout of {held.description}, the {name} has no rows {lacking}. "
                    f"Change {'test_from' if self.test_from else 'test_share'}."
                )
        return training, held

    def split_every_row(self, every_row: Sample, labelled: Sample) -> tuple[Sample, Sample]:
        """Split the labelled rows as `split` does, and those with no outcome by the same rule."""
        if self.date_column:
            first = self._first_day_held(labelled, self.date_column)
            return every_row.split_at_day(self.date_column, first)
        assert self.test_share is not None
        return every_row.split_at_random(self.test_share, self.seed)

    def _first_day_held(self, rows: Sample, column: str) -> Any:
        days, counts = rows.days(column)
        if undated := int(counts[np.isnat(days)].sum()):
            raise DataError(
                f"{undated:,} rows have no date in {column!r}, so they belong to neither period. "
                "Fill them in or remove them."
            )
        if self.test_share is None:
            return np.datetime64(self.test_from, "D")
        # A day is never divided: take the one that comes closest to the share.
        from_each = counts[::-1].cumsum()[::-1] / counts.sum()
        return days[np.abs(from_each - self.test_share).argmin()]


def recorded_seed(spec: Spec) -> int:
    """Return the seed that a spec was fitted or last counted with."""
    seed = spec.fit_options.get("seed")
    return seed if isinstance(seed, int) else 0


def weights_are_counts(spec: Spec) -> bool:
    """Tell whether a spec was fitted with a weight of 3 standing for three rows."""
    return bool(spec.fit_options.get("weights_are_counts"))


@dataclass(frozen=True)
class _Roles:
    """The target, its labels and the weight. The first and the last are names or arrays."""

    target: Any = None
    labelling: Labelling = field(default_factory=Labelling)
    weight: Any = None

    def over(self, earlier: "_Roles") -> "_Roles":
        """Fill in whatever is left out from the roles that were given earlier."""
        keeps_labels = self.target is None and not self.labelling.listed
        return _Roles(
            earlier.target if self.target is None else self.target,
            earlier.labelling if keeps_labels else self.labelling,
            earlier.weight if self.weight is None else self.weight,
        )

    def is_same(self, other: "_Roles") -> bool:
        """Tell whether both label rows alike. Two arrays must be the same object."""
        return self.labelling == other.labelling and all(
            ours == theirs if isinstance(ours, str) and isinstance(theirs, str) else ours is theirs
            for ours, theirs in ((self.target, other.target), (self.weight, other.weight))
        )


@dataclass
class _Samples:
    """The samples that have been made of one source with one set of roles."""

    source: Source
    roles: _Roles
    every_row: Sample | None = None
    labelled: dict[bool, Sample] = field(default_factory=dict)
    sides: dict[tuple[Holdout, bool], Sides] = field(default_factory=dict)

    def telling_of_labels(self) -> AbstractContextManager[None]:
        """Let only the first sample warn of the labels, since the others would repeat it."""
        is_first = self.every_row is None and not self.labelled
        return nullcontext() if is_first else holding_warnings([])


class _Reader:
    """Reads the data as it was given once, and remembers the last few ways it was asked for."""

    _MOST_REMEMBERED = 4

    def __init__(self, given: Any) -> None:
        self.given = given
        self._sources: list[tuple[object, Cleanings, Source]] = []
        self._samples: list[_Samples] = []
        self._populations: list[tuple[Source, list[Condition], Source]] = []
        self._given_warnings: set[HeldWarning] = set()

    @contextmanager
    def warning_once(self) -> Iterator[None]:
        """Give only those warnings that were not given of this data before."""
        held: list[HeldWarning] = []
        try:
            with holding_warnings(held):
                yield
        finally:
            for each in held:
                if each not in self._given_warnings:
                    self._given_warnings.add(each)
                    each.give()

    def source(self, card: Card | None, cleanings: Cleanings) -> Source:
        inputs = card and card.inputs
        for their_inputs, their_cleanings, source in self._sources:
            if (their_inputs, their_cleanings) == (inputs, cleanings):
                return source
        table = self._table(cleanings)
        source = open_source(self.given, card, cleanings) if table is None else RowSource(table)
        self._sources = [(inputs, cleanings, source), *self._sources][: self._MOST_REMEMBERED]
        return source

    def _table(self, cleanings: Cleanings) -> Table | None:
        """Return the rows that are in memory, unless reading them dropped spaces that now count."""
        tables = [
            (theirs, source.table)
            for _, theirs, source in self._sources
            if isinstance(source, RowSource) and theirs.keeps_spaces == cleanings.keeps_spaces
        ]
        for theirs, table in tables:
            if theirs == cleanings:  # This one has its numbers parsed already.
                return table
        return tables[0][1].with_cleanings(cleanings) if tables else None

    def population(self, source: Source, conditions: list[Condition]) -> Source:
        """Return the rows that meet the conditions."""
        for whole, theirs, inside in self._populations:
            if whole is source and theirs == conditions:
                return inside
        inside = narrowed(source, conditions)
        remembered = [(source, conditions, inside), *self._populations]
        self._populations = remembered[: self._MOST_REMEMBERED]
        return inside

    def samples(self, source: Source, roles: _Roles) -> _Samples:
        for each in self._samples:
            if each.source is source and each.roles.is_same(roles):
                return each
        self._samples = [_Samples(source, roles), *self._samples][: self._MOST_REMEMBERED]
        return self._samples[0]


@dataclass(frozen=True, eq=False, repr=False)
class OpenData:
    """Data that is open for a spec, with its target, labels, weight and population settled.

    Give it as `data` to any function, with this spec or an edited one. Rows in memory are then
    not read again, and are parsed once for each way of cleaning them. A database, or a file too
    large for memory, is scanned again.
    """

    spec: Spec
    source: Source
    cleanings: Cleanings
    _reader: _Reader
    _asked: _Roles
    _training: Training | None
    _roles: _Roles
    population: Population | None
    _whole: Source
    _conditions: list[Condition]

    @cached_property
    def coverage(self) -> Coverage | None:
        """The rows that the fit's population keeps and leaves out, if it has one."""
        if self.population is None:
            return None
        return coverage_of(self.population, self._conditions, self._whole, self.source)

    @property
    def target(self) -> Any:
        """The target's name or array, or None if neither the caller nor the spec gives one."""
        return self._roles.target

    @property
    def weight(self) -> Any:
        """The weight's name or array, or None if every row counts once."""
        return self._roles.weight

    @property
    def optional_target(self) -> Any:
        """The target of `every_row`: the one asked for, or a fit's two classes if they are here."""
        if self._asked.target is not None:
            return self._asked.target
        has_two_classes = self._training is not None and len(self._training.counts) == 2
        return self.source.find_if_present(self.target) if has_two_classes else None

    def labelled(self, *, multiclass: bool = False) -> Sample:
        """Return the rows whose label is in a class. This needs the target."""
        if self.target is None:
            raise BinrulesError("The spec doesn't record its target. Name the target column.")
        made = self._samples.labelled
        if multiclass not in made:
            with self._reader.warning_once(), self._samples.telling_of_labels():
                made[multiclass] = self.source.labelled(
                    self.target, self._roles.labelling, self.weight, multiclass=multiclass
                )
        return made[multiclass]

    def every_row(self) -> Sample:
        """Return the goods, the bads and then the rows with no outcome, which may be all."""
        target, labelling = self.optional_target, self._roles.labelling
        if target is None and labelling.listed:
            raise BinrulesError("An event needs a target too. Name the target column.")
        made = self._reader.samples(self.source, replace(self._roles, target=target))
        if made.every_row is None:
            with self._reader.warning_once(), made.telling_of_labels():
                made.every_row = self.source.every_row(target, labelling, self.weight)
        return made.every_row

    def sides(
        self, holdout: Holdout | None = None, test: Any = None, *, multiclass: bool = False
    ) -> Sides:
        """Return the training rows and the holdout: the `test` data, or by default the fit's."""
        rows = self.labelled(multiclass=multiclass)
        if test is not None:
            (holdout or Holdout()).refuse_beside(test)
            reading = lower(self.spec), self.cleanings, self.population
            return rows, open_test(test, self.target, self.weight, rows, *reading)
        holdout, made = holdout or Holdout.recorded(self.spec), self._samples.sides
        if (holdout, multiclass) not in made:
            made[holdout, multiclass] = holdout.split(rows)
        return made[holdout, multiclass]

    def counted_population(self, *, multiclass: bool = False) -> Population | None:
        """Return the population, if the rows were narrowed to one, with this data's waterfall."""
        if self.population is None:
            return None
        rows = self.labelled(multiclass=multiclass)
        return with_waterfall(self.population, self._whole, rows, self.target, self.weight)

    def grouping(self, by: str | None, period: str | None) -> Grouping | None:
        """Return the groups of one of the spec's derived names or of a column, if `by` is given."""
        if by is None:
            return None
        named = {by} & {each.name for each in self.spec.derived}
        derived = tuple(each for each in lower(self.spec).computed if each.name in named)
        return Grouping(by if derived else self.source.find(by), period, derived)

    def by_segment(self, rows: Sample | None = None) -> dict[str, Sample]:
        """Return each segment's part of these rows by its name, or by default of `every_row`."""
        return (self.every_row() if rows is None else rows).by_segment(lower(self.spec))

    @property
    def _samples(self) -> _Samples:
        return self._reader.samples(self.source, self._roles)


def open_data(
    spec: Spec,
    data: Any,
    *,
    target: Any = None,
    event: Any = None,
    non_event: Any = None,
    weight: Any = None,
    others: Sequence[Spec] = (),
    for_evidence: bool = False,
    all_rows: bool = False,
    any_time: bool = False,
) -> OpenData:
    """Open data as the spec's fit read its own, for the spec and for any `others` beside it.

    The target, its labels and the weight default to those that `data` was opened with, if it is
    open already, and then to the fit's. If the fit's weight is absent, every row counts once, with
    a warning. Counts that are `for_evidence` will be written into the spec, so they must have
    that weight, and no cleaning but the spec's own.

    Only the rows of the fit's population are kept, unless `all_rows` are wanted. For rows of
    `any_time`, its conditions on a fixed date or on the outcome are passed over.
    """
    asked = _Roles(target, Labelling.of(event, non_event), weight)
    if isinstance(data, OpenData):
        reader, asked = data._reader, asked.over(data._asked)
    else:
        reader = _Reader(data)
    card = lower(spec)
    own = cleanings_for(reader.given, card)
    unlike = [each for each in others if cleanings_for(reader.given, lower(each)) != own]
    # A spec with no evidence, such as an imported one, takes the population of the one beside it.
    fitted = next((each for each in (spec, *others) if each.training), spec)
    population = None if all_rows else fitted.population
    cleanings = cleanings_as_fitted(reader.given, spec, *unlike, population=population)
    if for_evidence:
        cleanings = replace(cleanings, late_na_holds=False)
    source = reader.source(card, cleanings)
    trainings = [each.training for each in (spec, *others) if each.training]
    if len({each.is_loss for each in trainings}) > 1:
        raise BinrulesError(
            "A loss card (target_kind 'fraction') and a card of goods and bads can't be measured "
            "on one target. Compare them without data."
        )
    training = min(trainings, key=lambda each: len(each.counts) != 2, default=None)
    with reader.warning_once():
        roles = asked if training is None else _as_fitted(asked, training, source, for_evidence)
    if roles.labelling.is_loss:
        source = with_target(source, roles.target, is_optional=asked.target is None)
    if (labels := reject_labels(spec)) is not None:
        labelling = roles.labelling.with_rejects(labels, are_inferred=for_evidence)
        roles = replace(roles, labelling=labelling)
    conditions = conditions_of(population)
    if any_time:
        conditions = at_any_time(conditions, training.target if training else None)
    with reader.warning_once():
        conditions = applicable(conditions, source, needed=for_evidence)
    inside = reader.population(source, conditions)
    return OpenData(
        spec, inside, cleanings, reader, asked, training, roles, population, source, conditions
    )


def _as_fitted(asked: _Roles, training: Training, source: Source, needs_weight: bool) -> _Roles:
    target = training.target if asked.target is None else asked.target
    labelling = asked.labelling.after(training, target)
    # In another column of 0 and 1, 1 is bad even if the fit's column had it the other way round.
    if labelling.is_renamed and training.non_event is None and is_zero_and_one(training.classes):
        labelling = asked.labelling
    weight = asked.weight
    if weight is None and training.weight is not None:
        weight = (source.find if needs_weight else source.find_if_present)(training.weight)
        if weight is None:
            warn(
                f"The data has no column {training.weight!r} of weights, so every row counts once."
            )
    return _Roles(target, labelling, weight)


def open_test(
    test: Any,
    target: Any,
    weight: Any,
    training: Sample,
    card: Card,
    cleanings: Cleanings,
    population: Population | None,
) -> Sample:
    """Open separate test data, narrowed and labelled as the training rows are."""
    if not isinstance(target, str) or not isinstance(weight, str | None):
        raise BinrulesError("With test data, give the target and the weight as column names.")
    multiclass = len(training.classes) > 2
    labelling = Labelling(fitted=None if multiclass else training.label_summary.labelling)
    labelling = labelling.with_rejects(training.label_summary.rejected, are_inferred=False)
    source = open_source(test, card, cleanings)
    if training.is_loss:
        source, labelling = with_target(source, target), training.label_summary.labelling
    conditions = applicable(conditions_of(population), source, needed=False)
    inside = narrowed(source, conditions)
    rows = inside.labelled(target, labelling, weight, multiclass=multiclass)
    rows.description = "separate test data"
    if conditions and (left_out := size_of(source) - size_of(inside)):
        rows.description += f", less {left_out:,} rows outside the population"
    return rows


def as_given(data: Any) -> Any:
    """Return the frame, file or table behind data that is open, and any other data as it is."""
    return data._reader.given if isinstance(data, OpenData) else data


def open_source(data: Any, card: Card | None = None, cleanings: Cleanings | None = None) -> Source:
    """Open rows wherever they live: a database counts its own, and DuckDB those of large files.

    The other arguments are those of `open_table`.
    """
    cleanings = cleanings or cleanings_for(as_given(data), card)
    if isinstance(data, OpenData):
        return data._reader.source(card, cleanings)
    if is_in_database(data):
        from binrules.data.database.sample import SqlSource
        from binrules.data.database.table_relation import open_relation

        return SqlSource(open_relation(data, card).with_cleanings(cleanings))
    if is_path(data):
        from binrules.data.readers.formats import is_large

        data = as_data_file(data)
        if is_large(data):
            from binrules.data.database.file_relation import FileRelation
            from binrules.data.database.sample import SqlSource

            return SqlSource(FileRelation(data, card, cleanings))
    return RowSource(open_table(data, card, cleanings))


def open_table(data: Any, card: Card | None = None, cleanings: Cleanings | None = None) -> Table:
    """Open rows in memory, for the `card` that will be applied to them if there is one.

    The card finds a file's header and sheet, and names an array's columns. Its inputs are cleaned
    as it says, unless `cleanings` are given.
    """
    cleanings = cleanings or cleanings_for(as_given(data), card)
    if isinstance(data, OpenData):
        if isinstance(data.source, RowSource):
            return cast(RowSource, data._reader.source(card, cleanings)).table
        data = as_given(data)
    if isinstance(data, Table):
        return data.with_cleanings(cleanings)
    if is_in_database(data):
        raise DataError("This needs rows in memory. Fetch a sample of them, and give that frame.")
    if is_path(data):
        from binrules.data.readers.formats import read_file

        source = as_data_file(data)
        if source.parts() != [source]:
            raise DataError(f"{source} is a pattern, but this takes one file. Name just one.")
        return read_file(source, card, cleanings)
    return open_frame(data, card).with_cleanings(cleanings)
