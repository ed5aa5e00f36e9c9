"""Everything that an evaluation measures on one sample, from its count tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from binrules.evidence.development import Development
from binrules.measures import metrics, significance
from binrules.measures.metrics import ScoreTable
from binrules.measures.significance import EventRate
from binrules.measures.stats import Floats
from binrules.render.grid import ratio
from binrules.review.evaluation import findings
from binrules.review.evaluation.findings import Test
from binrules.review.evaluation.grading import GradeKind, Grading
from binrules.rules import Card
from binrules.scoring import probability


@dataclass(frozen=True)
class Grade:
    """A grade's rows, and the tests of its PD. With weights, `rows` and `bads` are weights."""

    grade: str
    rows: float
    share: float
    bads: float
    effective_rows: float | None = None
    event_rate: float | None = None
    pd: float | None = None
    jeffreys: float | None = None
    binomial: float | None = None
    finding: str | None = None


@dataclass(frozen=True)
class Group:
    """The measures of one segment or period. Those of ranking need both goods and bads."""

    group: str
    rows: int
    event_rate: float
    mean_score: float
    predicted_rate: float | None
    jeffreys: float | None
    auc: float | None
    gini: float | None
    gini_std_error: float | None
    gini_low: float | None
    gini_high: float | None
    ks: float | None
    development_p_value: float | None
    finding: str


@dataclass(frozen=True, repr=False)
class Measures:
    """The measures of a score on one sample. Intervals are at 95%.

    `sample` is "holdout" or "training" for the fit's own rows, "pooled" for both where they can't
    be told apart, and otherwise "data" or "test". The binomial tests allow for the asset
    `correlation`.
    """

    sample: str
    rows: int
    event_rate: float
    mean_score: float
    auc: float
    auc_std_error: float
    auc_low: float
    auc_high: float
    gini: float
    gini_std_error: float
    gini_low: float
    gini_high: float
    ks: float
    predicted_rate: float | None
    brier: float | None
    tests: list[Test]
    correlation: float
    graded_by: GradeKind
    grades: list[Grade]
    groups: list[Group]
    confusion: metrics.Confusion
    gains: list[metrics.Gain]
    calibration: list[metrics.Calibration]


@dataclass(frozen=True)
class Yardstick:
    """What all the samples of one evaluation are measured by."""

    card: Card
    development: Development | None
    grading: Grading
    cutoff: float
    ranges: int
    correlation: float

    def measure(
        self, sample: str, rows: int, table: ScoreTable, groups: dict[str, tuple[int, ScoreTable]]
    ) -> Measures:
        """Measure a sample that has goods and bads, and each of its `groups` of so many rows."""
        gini, chances, weights = significance.gini(table), self._chances(table), table.weights
        low, high = gini.interval(-1, 1)
        pds, size = self._pds(table), len(self.grading.names)
        places = self.grading.place(table.scores)
        rates = [None] * size if pds is None else significance.event_rates(table, pds, places, size)
        grades = self._grades(metrics.sum_by(places, table.counts, size), rates)
        tests = findings.ranking_tests(table, gini, self._baseline(sample))
        if pds is not None:
            tests += findings.calibration_tests(
                table,
                pds,
                rates,
                is_fitted=sample == "training",
                are_graded=self.grading.pds is not None,
            )
        tests += findings.concentration_tests(self.grading, [each.share for each in grades])
        return Measures(
            sample=sample,
            rows=rows,
            event_rate=_event_rate(table),
            mean_score=metrics.mean_score(table),
            auc=metrics.auc(table.counts),
            auc_std_error=gini.std_error / 2,
            auc_low=(low + 1) / 2,
            auc_high=(high + 1) / 2,
            gini=gini.value,
            gini_std_error=gini.std_error,
            gini_low=low,
            gini_high=high,
            ks=metrics.ks(table.counts),
            predicted_rate=None if chances is None else float(chances @ weights / weights.sum()),
            brier=None if chances is None else metrics.brier(table, chances),
            tests=tests,
            correlation=self.correlation,
            graded_by=self.grading.kind,
            grades=grades,
            groups=[self.measure_group(sample, name, *each) for name, each in groups.items()],
            confusion=metrics.confusion(table, self.cutoff),
            gains=metrics.gains(table, self.ranges),
            calibration=[] if chances is None else metrics.calibration(table, chances, self.ranges),
        )

    def measure_group(self, sample: str, name: str, rows: int, table: ScoreTable) -> Group:
        """Measure one segment or period of a sample."""
        pds, baseline = self._pds(table), self._baseline(sample)
        rate = None if pds is None else significance.event_rate(table, pds)
        gini = significance.gini(table) if table.has_both_classes else None
        low, high = gini.interval(-1, 1) if gini else (None, None)
        shortfall = baseline.shortfall(gini) if gini and baseline else None
        return Group(
            group=name,
            rows=rows,
            event_rate=_event_rate(table),
            mean_score=metrics.mean_score(table),
            predicted_rate=rate.predicted if rate else None,
            jeffreys=rate.jeffreys if rate else None,
            auc=metrics.auc(table.counts) if gini else None,
            gini=gini.value if gini else None,
            gini_std_error=gini.std_error if gini else None,
            gini_low=low,
            gini_high=high,
            ks=metrics.ks(table.counts) if gini else None,
            development_p_value=shortfall.p_below_zero if shortfall else None,
            finding=findings.group_finding(table, rate, baseline),
        )

    def _baseline(self, sample: str) -> Development | None:
        """Give the development sample, unless these rows are the fit's own."""
        return self.development if sample in ("data", "test") else None

    def _chances(self, table: ScoreTable) -> Floats | None:
        return probability(self.card, table.scores) if self.card.probability else None

    def _pds(self, table: ScoreTable) -> Floats | None:
        """Give the PD that is tested at each score: its grade's, or else its own probability."""
        if self.grading.pds is None:
            return self._chances(table)
        return self.grading.pds[self.grading.place(table.scores)]

    def _grades(self, counts: Floats, rates: Sequence[EventRate | None]) -> list[Grade]:
        total, grades = float(counts.sum()), []
        for name, (goods, bads), rate in zip(
            self.grading.names, counts.tolist(), rates, strict=True
        ):
            rows = goods + bads
            tested = self._test_pd(rate) if rate else {}
            grades.append(
                Grade(name, rows, rows / total, bads, event_rate=ratio(bads, rows), **tested)
            )
        return grades

    def _test_pd(self, rate: EventRate) -> dict[str, Any]:
        return {
            "effective_rows": rate.rows,
            "pd": rate.predicted,
            "jeffreys": rate.jeffreys,
            "binomial": rate.binomial(self.correlation),
            "finding": findings.rate_finding(rate),
        }


def _event_rate(table: ScoreTable) -> float:
    return float(table.counts[:, 1].sum() / table.weights.sum())
