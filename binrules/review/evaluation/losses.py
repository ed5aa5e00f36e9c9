"""The evaluation of a loss card: how near its estimates come, and how it ranks."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from binrules.data.coverage import Coverage, coverage_grid
from binrules.evidence.development import Development
from binrules.evidence.fitted_rows import SEEN
from binrules.measures import loss_measures
from binrules.measures.losses import LossTable
from binrules.measures.metrics import ScoreTable
from binrules.measures.significance import FEWEST_ROWS, LEVEL
from binrules.render.grid import P_VALUE, ROWS, SAMPLE, SHARE, Field, Grid, filled
from binrules.render.result import Result, Tables
from binrules.review.evaluation import tables
from binrules.review.evaluation.findings import Test, development_test
from binrules.review.evaluation.grading import GradeKind, Grading
from binrules.review.tables.means import ESTIMATE, GAUC, MAE, MEAN, R2, RMSE
from binrules.rules import Card
from binrules.scoring import probability

_FOR_PROGRAMS = [Field(key, "") for key in ("mean_score", "somers_d", "gauc_low", "gauc_high")]
_ACCURACY = [MEAN, ESTIMATE, R2, RMSE, MAE, GAUC, *_FOR_PROGRAMS]
_T_TEST = [Field("t", "t", "ratio", detail=True), P_VALUE, tables.FINDING]


@dataclass(frozen=True, repr=False)
class LossFigures:
    """The measures of some rows. Those that need an estimate are None without the spec's scaling.

    `t` and `p_value` test whether the estimates are too low, and the interval is at 95%.
    """

    mean: float
    mean_score: float
    somers_d: float
    gauc: float
    gauc_std_error: float
    gauc_low: float
    gauc_high: float
    estimate: float | None
    r2: float | None
    rmse: float | None
    mae: float | None
    t: float | None
    p_value: float | None
    finding: str | None


@dataclass(frozen=True)
class LossGroup(LossFigures):
    """The measures of a grade, a segment or a period. A grade's `rows` are its weight."""

    group: str
    rows: float
    share: float


@dataclass(frozen=True, repr=False)
class LossMeasures(LossFigures):
    """The measures of a loss card on one sample, which is named as in `Measures`."""

    sample: str
    rows: int
    tests: list[Test]
    graded_by: GradeKind
    grades: list[LossGroup]
    groups: list[LossGroup]


@dataclass(frozen=True)
class LossYardstick:
    """What all the samples of one evaluation are measured by."""

    card: Card
    development: Development | None
    grading: Grading

    def measure(
        self, sample: str, rows: int, table: ScoreTable, groups: dict[str, tuple[int, ScoreTable]]
    ) -> LossMeasures:
        """Measure a sample, and each of its `groups` of so many rows."""
        whole = table.loss_table
        figures, places = self._figures(whole), self.grading.place(whole.scores)

        def part(name: str, own: LossTable, size: float) -> LossGroup:
            share = float(own.total[0] / whole.total[0])
            return LossGroup(**vars(self._figures(own)), group=name, rows=size, share=share)

        grades = {self.grading.names[at]: whole[places == at] for at in np.unique(places)}
        return LossMeasures(
            **vars(figures),
            sample=sample,
            rows=rows,
            tests=self._tests(sample, figures, table),
            graded_by=self.grading.kind,
            grades=[part(name, own, float(own.total[0])) for name, own in grades.items()],
            groups=[part(name, own.loss_table, size) for name, (size, own) in groups.items()],
        )

    def _figures(self, table: LossTable) -> LossFigures:
        ranking = loss_measures.somers_d(table)
        gauc = loss_measures.generalised_auc(ranking)
        low, high = gauc.interval(0, 1)
        errors = None
        if self.card.probability:
            errors = loss_measures.accuracy(table, probability(self.card, table.scores))
        p_value = errors.p_too_low if errors else None
        return LossFigures(
            mean=table.mean,
            mean_score=float(np.average(table.scores, weights=table.moments[:, 0])),
            somers_d=ranking.value,
            gauc=gauc.value,
            gauc_std_error=gauc.std_error,
            gauc_low=low,
            gauc_high=high,
            estimate=errors.estimate if errors else None,
            r2=errors.r2 if errors else None,
            rmse=errors.rmse if errors else None,
            mae=errors.mae if errors else None,
            t=errors.gap.z if errors and p_value is not None else None,
            p_value=p_value,
            finding=_finding(p_value, errors.rows) if errors else None,
        )

    def _tests(self, sample: str, figures: LossFigures, table: ScoreTable) -> list[Test]:
        tests = []
        if (p_value := figures.p_value) is not None:
            title, finding = "t-test of loss less estimate", figures.finding or ""
            tests.append(Test("t_test", title, figures.t, p_value, p_value >= LEVEL, finding))
        if self.development and sample in ("data", "test"):
            stored = loss_measures.generalised_auc(self.development.gini).value
            ranking = loss_measures.somers_d(table.loss_table)
            tests.append(development_test("gAUC", stored, table, ranking, self.development))
        return tests


def _finding(p_value: float | None, rows: float) -> str:
    if p_value is not None and p_value < LEVEL:
        return "Estimates too low"
    if p_value is not None and p_value > 1 - LEVEL:
        return "Estimates too high"
    return "In line" if rows >= FEWEST_ROWS else "Too few rows to tell"


@dataclass(frozen=True, repr=False)
class LossEvaluation(LossMeasures, Result):
    """A loss evaluation holds what `evaluate` measures of a loss card.

    Its own figures are of rows that the card was not fitted on, wherever there are such. `others`
    holds any further samples.

    Example:
        >>> loss = "case when bad = 1 then 0.6 else 0 end"
        >>> spec = binrules.fit("loans.csv", loss, target_kind="fraction", features=["age"])
        >>> 0 < binrules.evaluate(spec, "later.csv").rmse < 1
        True
    """

    others: list[LossMeasures]
    population: Coverage | None
    test_population: Coverage | None

    @property
    def samples(self) -> list[LossMeasures]:
        """Every sample's measures, starting with the evaluation's own."""
        return [self, *self.others]

    def to_dict(self) -> dict[str, Any]:
        """Give what `binrules evaluate --json` prints."""
        return tables.by_sample(asdict(self))

    def headline(self) -> str:
        rows = "rows" if self.sample == "data" else f"{self.sample} rows"
        errors = "" if self.r2 is None else f"R² {self.r2:z.3f}, RMSE {self.rmse:.3f}, "
        return f"{errors}gAUC {self.gauc:.3f} on {self.rows:,} {rows}"

    def grids(self) -> list[Grid]:
        """Give the tables that fit a screen: the tests and grades of the honest samples."""
        tested = [each for each in self.samples if each is self or each.sample not in SEEN]
        return [
            coverage_grid(self.population),
            coverage_grid(self.test_population, "Population: test"),
            self._performance(),
            *(table(each) for each in tested for table in (tables.tests, _grades)),
            *map(_groups, self.samples),
        ]

    def detail_grids(self) -> list[Grid]:
        """Give the tables that `grids` leaves out."""
        rest = [each for each in self.others if each.sample in SEEN]
        return [table(each) for each in rest for table in (tables.tests, _grades)]

    def _folded_grids(self) -> list[Grid]:
        return self.detail_grids()

    def _tables(self) -> Tables:
        return {
            "performance": self._performance,
            "tests": lambda: tables.tests(self),
            "grades": lambda: _grades(self),
            "groups": lambda: _groups(self),
        }

    def _performance(self) -> Grid:
        rows = [vars(each) for each in self.samples]
        notes = tables.sample_notes([each.sample for each in self.samples])
        return Grid("Performance", filled([SAMPLE, ROWS, *_ACCURACY], rows), rows, notes=notes)


def _grades(sample: LossMeasures) -> Grid:
    rows = [vars(each) for each in sample.grades]
    name = Field("group", tables.GRADE_HEADINGS[sample.graded_by])
    fields = [name, ROWS, SHARE, MEAN, ESTIMATE, *_T_TEST]
    return Grid(f"Grades: {sample.sample}", filled(fields, rows), rows)


def _groups(sample: LossMeasures) -> Grid:
    rows = [vars(each) for each in sample.groups]
    accuracy = [replace(each, detail=each in (RMSE, MAE)) for each in _ACCURACY]
    fields = [Field("group", "Group"), ROWS, *accuracy, *_T_TEST]
    return Grid(f"Groups: {sample.sample}", filled(fields, rows), rows)
