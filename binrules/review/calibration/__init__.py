"""`calibrate`: set what a score means, and its grade on a master scale."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from binrules.data.coverage import Coverage, coverage_grid
from binrules.data.open import open_data
from binrules.errors import BinrulesError, DataError, warn
from binrules.evidence.draft import Draft
from binrules.evidence.performance import as_evidence
from binrules.evidence.score_ranges import as_fitted
from binrules.files import PathLike
from binrules.measures import metrics
from binrules.measures.metrics import ScoreTable
from binrules.measures.stats import Floats, significant
from binrules.public import public
from binrules.render.grid import ROWS, SHARE, Field, Grid, filled, ratio
from binrules.render.result import Result, Tables
from binrules.review.calibration.grades import mapped, proposed
from binrules.review.calibration.master_scale import read_master_scale
from binrules.review.calibration.scale import calibrated, fitted_slope, log_odds, shift_to
from binrules.review.evaluation.grading import grading_of
from binrules.review.tables.grades import calibration_facts, grades_grid
from binrules.rules import lower
from binrules.rules.lowering import probability_on
from binrules.scoring import probability
from binrules.spec import Spec
from binrules.spec.evidence import MasterGrade
from binrules.spec.io import as_spec
from binrules.spec.target_kind import refuse_loss_card

_USUAL_GRADES, _MOST_GRADES = 10, 30


@dataclass(frozen=True, repr=False)
class Calibrated(Result):
    """The calibrated `spec`, and the rows at each score in the data that it was calibrated on."""

    spec: Spec
    table: ScoreTable
    population: Coverage | None

    def headline(self) -> str:
        chances = probability(lower(self.spec), self.table.scores)
        mean = np.average(chances, weights=self.table.weights)
        return f"a mean probability of {mean:.2%}; grades: {len(self.spec.grades)}"

    def to_dict(self) -> dict[str, Any]:
        """Give what `binrules calibrate --json` prints."""
        found = self.spec.model_dump(
            mode="json", include={"calibration": True, "evidence": {"calibration"}}
        )
        record: dict[str, Any] = found["evidence"]["calibration"]
        record["population"] = self.population and asdict(self.population)
        return record | {"scale": found["calibration"], "grades": self._grades().records()}

    def grids(self) -> list[Grid]:
        return [coverage_grid(self.population), *super().grids()]

    def _tables(self) -> Tables:
        return {"grades": self._grades, "summary": lambda: calibration_facts(self.spec)}

    def _grades(self) -> Grid:
        grid, table = grades_grid(self.spec), self.table
        if not self.spec.grades:
            return grid
        places = grading_of(lower(self.spec), table, 1).place(table.scores)
        counts = metrics.sum_by(places, table.counts, len(self.spec.grades))
        rows = [
            {**row, "rows": sum(own), "share": ratio(sum(own), counts.sum())}
            | {"event_rate": ratio(own[1], own[0] + own[1]) if len(own) > 1 else None}
            for row, own in zip(grid.rows, counts.tolist(), strict=True)
        ]
        record = self.spec.evidence and self.spec.evidence.calibration
        size = ROWS if record and record.rows == counts.sum() else replace(ROWS, heading="Weight")
        more = filled([size, SHARE, Field("event_rate", "Event rate", "rate")], rows)
        return replace(grid, fields=[*grid.fields, *more], rows=rows)


@public
def calibrate(
    spec: Spec | PathLike,
    data: Any,
    target: Any = None,
    *,
    rate: float | None = None,
    slope: bool | None = None,
    floor: float | None = None,
    grades: Any = None,
    max_grades: int | None = None,
    event: Any = None,
    non_event: Any = None,
    weight: Any = None,
    all_rows: bool = False,
) -> Calibrated:
    """Set the mean probability and the grades. Scores, bands and reasons stay as they are.

    The result's `spec` is the calibrated spec. Each calibration starts from the fitted scale, and
    a rate, slope, floor or choice of grades that isn't given is that of the last one.

    Args:
        spec: A spec with `scaling`, or its path.
        data: A frame, a file's path, a DataFile or a DatabaseTable. Only `slope` needs outcomes,
            but if there are goods and bads, the rows that are neither are left out.
        target: The labels, as a column's name or an array. By default, the fit's column.
        rate: The long-run event rate, which becomes the rows' mean probability before any floor.
        slope: Fit the slope of the log-odds to the outcomes. Without a rate, their level too.
        floor: The lowest probability, and the lowest PD of a grade. 0 removes it.
        grades: The master scale: a file or a frame with the columns grade and max_pd, and
            optionally min_pd and pd; or a dict of each grade's max_pd.
        max_grades: Propose at most this many grades: 10 unless there is a master scale. 0 for none.
        event: The label or labels that mean bad. By default, the fit's.
        non_event: The label or labels that mean good. By default, the fit's.
        weight: The rows' weights, as a column's name or an array. By default, the fit's column.
        all_rows: Take every row, and not just those that meet the fit's `where`.

    Example:
        >>> spec = binrules.calibrate("loans.json", "later.csv", rate=0.04, floor=0.0005).spec
        >>> list(binrules.score(spec, "later.csv", emit="grade"))
        ['grade', 'grade_pd']
    """
    spec = as_spec(spec)
    refuse_loss_card(spec, "`calibrate`")
    if (fitted := spec.scaling) is None:
        raise BinrulesError(f"To be calibrated, the spec {spec.name!r} needs points and 'scaling'.")
    if last := spec.evidence and spec.evidence.calibration:
        rate = last.rate if rate is None else rate
        slope = last.slope is not None if slope is None else slope
    if floor is None and spec.calibration:
        floor = spec.calibration.floor
    _check_rates(rate, floor)
    master, max_grades = _choice_of_grades(spec, grades, max_grades)

    opened = open_data(
        spec,
        data,
        target=target,
        event=event,
        non_event=non_event,
        weight=weight,
        all_rows=all_rows,
        any_time=True,
    )
    sample = opened.every_row()
    table = as_evidence(spec, sample.scores(lower(spec)))
    if not table.weights.any():
        raise DataError("The data has no rows to calibrate on.")
    rows, observed = sample.size, None
    # A rate is seen on booked loans. With declined ones in the mean, their PDs would be too low.
    if table.counts.shape[1] > 1 and table.labelled.has_both_classes:
        table, rows = table.labelled, int(sample.class_rows[:2].sum())
        observed = ratio(table.counts[:, 1].sum(), table.counts.sum())
    if rows < sample.size:
        warn(
            f"The calibration is of the {rows:,} rows that have an outcome, of {sample.size:,}.",
            remedy="To calibrate on them all, leave the target column out of the data.",
        )
    if slope and observed is None:
        raise DataError("Fitting the slope needs both goods and bads. Name the target column.")
    factor, shift = fitted_slope(fitted, table) if slope else 1.0, 0.0
    if level := rate or (slope and observed):
        shift = shift_to(level, factor * log_odds(fitted, table.scores), table.weights)
    scale = calibrated(fitted, factor, shift, floor or None)
    chances = probability(replace(lower(spec), probability=probability_on(scale)), table.scores)
    graded = mapped(master, scale, table, chances) if master else []
    if max_grades:
        graded = proposed(table, chances, max_grades)

    def mean(probabilities: Floats) -> float:
        return float(np.average(probabilities, weights=table.weights))

    figures = {
        "observed_rate": observed,
        "mean_before": mean(probability(as_fitted(spec), table.scores)),
        "mean_after": mean(chances),
        "shift": shift,
        "slope": factor if slope else None,
    }
    record: dict[str, Any] = {k: significant(v, 6) for k, v in figures.items() if v is not None}
    record |= {"rows": rows, "rate": rate, "master_scale": master, "max_grades": max_grades}
    draft = Draft.open(spec)
    draft.write_calibration(scale, graded, record)
    return Calibrated(draft.close("The calibrated spec"), table, opened.coverage)


def _check_rates(rate: float | None, floor: float | None) -> None:
    if rate is not None and not 0 < rate < 1:
        raise BinrulesError(f"The rate is a share such as 0.02, not {rate:g}.")
    if floor is not None and not 0 <= floor < (rate or 1):
        raise BinrulesError(f"The floor is a share below the rate, such as 0.0005, not {floor:g}.")


def _choice_of_grades(
    spec: Spec, grades: Any, max_grades: int | None
) -> tuple[Sequence[MasterGrade], int | None]:
    """Return the master scale, or else the number to propose."""
    if grades is not None:
        if max_grades is not None:
            raise BinrulesError("Give a master scale or a number of grades to propose, not both.")
        return read_master_scale(grades), None
    if max_grades is not None:
        if max_grades not in range(_MOST_GRADES + 1):
            raise BinrulesError(f"max_grades is from 0 to {_MOST_GRADES}, not {max_grades}.")
        return (), int(max_grades)
    last = spec.evidence.calibration if spec.evidence else None
    if last and (last.master_scale or last.max_grades is not None):
        return last.master_scale, last.max_grades
    if spec.grades:
        raise BinrulesError(
            "The spec's grades were written by hand, and calibrating would outdate them. Give "
            "their master scale with --grades, or replace them with --max-grades."
        )
    return (), _USUAL_GRADES
