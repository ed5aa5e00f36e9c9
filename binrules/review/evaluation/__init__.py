"""`evaluate`: how well a card ranks and predicts on labelled rows, and how surely."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Literal

from binrules.data.counts.samples import Grouping, Sample
from binrules.data.coverage import Coverage, coverage_grid
from binrules.data.open import OpenData, open_data
from binrules.errors import BinrulesError, DataError, hint, warn
from binrules.evidence.development import Development
from binrules.evidence.fitted_rows import POOLED, SEEN, applicants, fitted_split, role_of
from binrules.evidence.performance import as_evidence, count_scores
from binrules.files import PathLike
from binrules.measures import metrics
from binrules.measures.metrics import ScoreTable
from binrules.public import public
from binrules.render.grid import Grid
from binrules.render.result import Result, Tables
from binrules.review.evaluation import tables
from binrules.review.evaluation.fairness import (
    Fairness,
    features_grid,
    measure_fairness,
    treatment_grid,
)
from binrules.review.evaluation.grading import grading_of
from binrules.review.evaluation.losses import LossEvaluation, LossYardstick
from binrules.review.evaluation.measures import Measures, Yardstick
from binrules.review.evaluation.migration import GradeMigration, grade_migration
from binrules.review.evaluation.policy import Catch, catches_grid, count_catches
from binrules.review.monitor import require_dates
from binrules.rules import Card, lower
from binrules.spec import Spec
from binrules.spec.io import as_spec
from binrules.spec.target_kind import refuse_loss_card

MOST_RANGES = 1_000


@dataclass(frozen=True, repr=False)
class Evaluation(Measures, Result):
    """An evaluation holds the measures of a score on labelled rows, and their tests.

    Its own figures are of rows that the card was not fitted on, wherever there are such. `others`
    holds any further samples. Without the spec's `scaling` or grades, no calibration is measured.
    """

    others: list[Measures]
    migration: GradeMigration | None
    policy: list[Catch]
    fairness: Fairness | None
    population: Coverage | None
    test_population: Coverage | None

    @property
    def samples(self) -> list[Measures]:
        """Every sample's measures, starting with the evaluation's own."""
        return [self, *self.others]

    def to_dict(self) -> dict[str, Any]:
        """Give what `binrules evaluate --json` prints. DATA goes by "data" unless it was split."""
        return tables.by_sample(asdict(self))

    def headline(self) -> str:
        rows = "rows" if self.sample == "data" else f"{self.sample} rows"
        return (
            f"Gini {self.gini:z.3f}, AUC {self.auc:.3f}, KS {self.ks:.3f} on {self.rows:,} {rows}"
        )

    def grids(self) -> list[Grid]:
        """Give the tables that fit a screen: the tests and grades of the honest samples."""
        return [
            coverage_grid(self.population),
            coverage_grid(self.test_population, "Population: test"),
            tables.performance(self.samples),
            *(table(each) for each in self._tested for table in (tables.tests, tables.grades)),
            *map(tables.groups, self.samples),
            tables.migration(self.migration),
            catches_grid(self.policy),
            treatment_grid(self.fairness),
            features_grid(self.fairness),
        ]

    def detail_grids(self) -> list[Grid]:
        """Give the tables that `grids` leaves out."""
        rest = self.samples[len(self._tested) :]
        return [
            *(table(each) for each in rest for table in (tables.tests, tables.grades)),
            tables.confusion(self.samples),
            *(table(each) for each in self.samples for table in (tables.gains, tables.calibration)),
        ]

    @property
    def _tested(self) -> list[Measures]:
        return [self, *(each for each in self.others if each.sample not in SEEN)]

    def _folded_grids(self) -> list[Grid]:
        return self.detail_grids()

    def _tables(self) -> Tables:
        return {
            "performance": lambda: tables.performance(self.samples),
            "tests": lambda: tables.tests(self),
            "grades": lambda: tables.grades(self),
            "groups": lambda: tables.groups(self),
            "migration": lambda: tables.migration(self.migration),
            "policy": lambda: catches_grid(self.policy),
            "fairness": lambda: treatment_grid(self.fairness),
            "fairness by feature": lambda: features_grid(self.fairness),
            "confusion": lambda: tables.confusion(self.samples),
            "gains": lambda: tables.gains(self),
            "calibration": lambda: tables.calibration(self),
        }


@public
def evaluate(
    spec: Spec | PathLike,
    data: Any,
    target: Any = None,
    *,
    event: Any = None,
    non_event: Any = None,
    weight: Any = None,
    all_rows: bool = False,
    weights_are_counts: bool = False,
    sample: Literal["all", "training", "holdout"] = "all",
    test: Any = None,
    by: str | None = None,
    period: str | None = None,
    group: str | None = None,
    reference: str | None = None,
    id_column: str | None = None,
    date_column: str | None = None,
    cutoff: float | None = None,
    ranges: int = 10,
    correlation: float = 0.0,
) -> Evaluation | Any:
    """Measure and test how a card ranks and predicts: in all, by grade and by segment or period.

    Given the data of the fit, the holdout and the training rows are measured apart, and the
    result's own figures are the holdout's. A loss card gives a LossEvaluation.

    Args:
        spec: A spec, or its path.
        data: A frame, a file's path, a DataFile or a DatabaseTable.
        target: The labels, as a column's name or an array. By default, the fit's column.
        event: The label or labels that mean bad. By default, the fit's.
        non_event: The label or labels that mean good. By default, the fit's.
        weight: The rows' weights, as a column's name or an array. By default, the fit's column.
        all_rows: Take every row, and not just those that meet the fit's `where`.
        weights_are_counts: A weight of 3 means three equal rows, even if it didn't in the fit.
        sample: Given the data of the fit, "training" or "holdout" picks one side of its split.
        test: More rows to measure beside `data`, in any form that it takes.
        by: A column of dates or segments, each of which is also measured alone.
        period: Groups dates by "day", "week", "month" (the default), "quarter" or "year".
        group: A column of groups, such as sex, whose treatment is compared.
        reference: The group that the others are compared with. By default, the largest.
        id_column: For grade migration, the column that names a customer or an account.
        date_column: For grade migration, the dates. Each id's first and last are compared.
        cutoff: The lowest score that is approved. By default, where KS is highest.
        ranges: The number of ranges of the score, in the tables that have no grades to go by.
        correlation: The asset correlation that the binomial tests allow for.

    Example:
        >>> found = binrules.evaluate("loans.json", "later.csv", by="opened", period="quarter")
        >>> found.gini_low < found.gini < found.gini_high, len(found.to_frame("groups"))
        (True, 4)
    """
    spec = as_spec(spec)
    _check_options(sample, cutoff, ranges, correlation)
    require_dates(by, period)
    if (id_column is None) != (date_column is None):
        raise BinrulesError(
            "Grade migration needs both --id-column and --date-column (in Python, id_column= and "
            "date_column=)."
        )
    if group is None and reference is not None:
        raise BinrulesError("A reference group needs --group (in Python, group=).")
    of_classes = {"cutoff": cutoff, "id_column": id_column, "group": group}
    for name, given in (of_classes | {"correlation": correlation or None}).items():
        if given is not None:
            refuse_loss_card(spec, f"The option {name}")
    roles = {"target": target, "event": event, "non_event": non_event, "weight": weight}
    roles["all_rows"] = all_rows
    opened = open_data(spec, data, **roles)
    counted = _samples(opened, sample)
    tested = None if test is None else open_data(spec, test, **roles)
    if tested:
        rows = tested.labelled()
        counted.append(_Counted("test", rows, count_scores(spec, rows)))
    # A holdout must not choose its own cut-off, so the training rows do if they are here.
    chooser = next((each for each in counted if each.name == "training"), counted[0])
    counted = [each for each in counted if sample == "all" or each.name in (sample, "test")]
    counted.sort(key=lambda each: each.name in SEEN and each.name != sample)
    card = lower(spec)
    development, grading = Development.of(spec), grading_of(card, counted[0].table, ranges)
    grouping = opened.grouping(by, period)
    weighed = partial(_weighed, spec, weights_are_counts)
    tallied = [each.tallied(card, grouping, weighed) for each in counted]
    covered: dict[str, Any] = {"population": opened.coverage}
    covered["test_population"] = tested and tested.coverage
    if spec.is_loss:
        own, *rest = (LossYardstick(card, development, grading).measure(*each) for each in tallied)
        return LossEvaluation(**vars(own), others=rest, **covered)
    yardstick = Yardstick(
        card,
        development,
        grading,
        metrics.ks_cutoff(chooser.table) if cutoff is None else cutoff,
        ranges,
        correlation,
    )
    first, *others = (yardstick.measure(*each) for each in tallied)
    moves = None
    if id_column is not None and date_column is not None:
        columns = map(opened.source.find, (id_column, date_column))
        # Rows with no outcome count too, since an id's latest score has none yet.
        moves = grade_migration(card, opened.every_row(), yardstick.grading, *columns)
    catches = []
    if card.policy:
        # No rule was fitted, and the rows that one declined often have no outcome.
        catches = count_catches(spec, opened.every_row() if sample == "all" else counted[0].rows)
    fairness = None
    if groups := opened.grouping(group, None):
        # Declined applicants have no outcome, and belong in an approval rate.
        compared = (tested if tested and first.sample == "test" else opened).every_row()
        if counted[0].rows is not opened.labelled() and first.sample != "test":
            compared = applicants(opened, "holdout" if first.sample == "holdout" else "training")
        fairness = measure_fairness(yardstick, compared, groups, reference, cutoff, weighed)
    return Evaluation(
        **vars(first), others=others, migration=moves, policy=catches, fairness=fairness, **covered
    )


def _check_options(sample: str, cutoff: float | None, ranges: int, correlation: float) -> None:
    if sample not in (choices := ("all", "training", "holdout")):
        raise BinrulesError(f"There is no sample {sample!r}. {hint(sample, choices)}")
    if not 1 <= ranges <= MOST_RANGES:
        raise BinrulesError(f"ranges must be from 1 to {MOST_RANGES:,}, not {ranges}.")
    if cutoff is not None and not math.isfinite(cutoff):
        raise BinrulesError(f"The cut-off must be a finite score, not {cutoff}.")
    if not 0 <= correlation < 1:
        raise BinrulesError(f"The correlation must be 0 or more and below 1, not {correlation}.")


@dataclass(frozen=True)
class _Counted:
    """A named sample, with its goods and bads at each score."""

    name: str
    rows: Sample
    table: ScoreTable

    def tallied(
        self, card: Card, grouping: Grouping | None, weighed: Callable[[ScoreTable], ScoreTable]
    ) -> tuple[str, int, ScoreTable, dict[str, tuple[int, ScoreTable]]]:
        """Return what a yardstick measures: the name, the rows, the table and the groups."""
        groups = {}
        if grouping:
            found = self.rows.tallies(card, grouping, bins=False)
            for name, rows, table in zip(found.groups, found.rows, found.scores, strict=True):
                if rows:
                    groups[name] = int(rows), weighed(table)
        return self.name, self.rows.size, weighed(self.table), groups


def _weighed(spec: Spec, are_counts: bool, table: ScoreTable) -> ScoreTable:
    """Take a weight of 3 for three rows, if the caller or the fit says so."""
    if not are_counts:
        return as_evidence(spec, table)
    if not table.has_whole_weights:
        raise DataError("weights_are_counts needs whole weights, and these have fractions.")
    return table.as_repeats()


def _samples(data: OpenData, wanted: str) -> list[_Counted]:
    """Count the data: as the fit's holdout and training rows if it is those, and else as one."""
    spec, rows = data.spec, data.labelled()
    if split := fitted_split(spec, data, rows.size):
        sides = {"holdout": split.holdout, "training": split.training}
        return [_Counted(name, side, count_scores(spec, side)) for name, side in sides.items()]
    table = count_scores(spec, rows)
    role = role_of(spec, rows, table)
    if wanted not in ("all", role):
        raise DataError(
            f"Can't find the {wanted} rows. That needs a card fitted with test_share or "
            "test_from, and the same data."
        )
    if role == "pooled":
        warn(POOLED)
    return [_Counted(role, rows, table)]
