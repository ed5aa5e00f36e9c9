"""The tables of an evaluation, for the terminal, frames and the report alike."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

from binrules.evidence.fitted_rows import POOLED
from binrules.measures import metrics
from binrules.render.grid import (
    AUC,
    BADS,
    GINI,
    KS,
    P_VALUE,
    PREDICTED,
    RATE,
    ROWS,
    SAMPLE,
    SHARE,
    Field,
    Grid,
    filled,
    ratio,
    warning,
)
from binrules.review.evaluation.findings import Test
from binrules.review.evaluation.measures import Group, Measures
from binrules.review.evaluation.migration import GradeMigration
from binrules.review.tables.performance import GINI_ERROR, ONLY_TRAINING

_PREDICTED_RATE = replace(PREDICTED, key="predicted_rate")
_GINI_INTERVAL = Field("gini_interval", "95% interval", "exact")
_GINI_ENDS = [Field("gini_low", ""), Field("gini_high", "")]
_JEFFREYS = Field("jeffreys", "Jeffreys", "p")
FINDING = Field("finding", "Finding")
_PERFORMANCE = [
    SAMPLE,
    ROWS,
    RATE,
    _PREDICTED_RATE,
    Field("mean_score", ""),
    AUC,
    *(Field(key, "") for key in ("auc_std_error", "auc_low", "auc_high")),
    GINI,
    replace(GINI_ERROR, detail=True),
    _GINI_INTERVAL,
    *_GINI_ENDS,
    KS,
    Field("brier", "Brier", "ratio"),
]
_TESTS = [
    Field("test", ""),
    Field("title", "Test"),
    Field("statistic", "Value", "ratio"),
    P_VALUE,
    Field("passed", ""),
    FINDING,
]
_GRADES = [
    ROWS,
    Field("effective_rows", ""),
    SHARE,
    BADS,
    replace(RATE, style="rate"),
    Field("pd", "PD", "rate"),
    _JEFFREYS,
    Field("binomial", "Binomial", "p"),
    FINDING,
]
_GROUPS = [
    Field("group", "Group"),
    ROWS,
    Field("mean_score", "Mean score", "score", detail=True),
    RATE,
    replace(_PREDICTED_RATE, heading="PD"),
    replace(_JEFFREYS, detail=True),
    Field("auc", ""),
    GINI,
    replace(GINI_ERROR, detail=True),
    _GINI_INTERVAL,
    *_GINI_ENDS,
    replace(KS, detail=True),
    Field("development_p_value", "p against development", "p", detail=True),
    FINDING,
]
_CONFUSION = [
    SAMPLE,
    Field("cutoff", ""),
    Field("goods_approved", "Goods approved", "count"),
    Field("bads_approved", "Bads approved", "count"),
    Field("goods_declined", "Goods declined", "count"),
    Field("bads_declined", "Bads declined", "count"),
]
_SCORES = [Field("scores", "Scores"), Field("lowest", ""), Field("highest", "")]
_GAINS = [
    Field("goods", "Goods", "count"),
    BADS,
    RATE,
    Field("lift", "Lift", "ratio"),
    Field("cumulative_share", "Cum. rows", "share"),
    Field("cumulative_bads", "Cum. bads", "share"),
    KS,
]
_CALIBRATION = [
    Field("weight", "Weight", "count"),
    PREDICTED,
    Field("observed", "Observed", "share"),
]
GRADE_HEADINGS = {"grades": "Grade", "bands": "Band", "ranges": "Scores"}


class Tested(Protocol):
    """A named sample that has been tested."""

    @property
    def sample(self) -> str: ...

    @property
    def tests(self) -> Sequence[Test]: ...


def performance(samples: Sequence[Measures]) -> Grid:
    """Give a line to each sample."""
    rows = [vars(each) | {"gini_interval": _interval(each)} for each in samples]
    notes = sample_notes([each.sample for each in samples])
    return Grid("Performance", filled(_PERFORMANCE, rows), rows, notes=notes)


def sample_notes(names: Sequence[str]) -> list[str]:
    """Say so if the figures of these samples are optimistic."""
    notes = [ONLY_TRAINING] if list(names) == ["training"] else []
    return notes + ([warning(POOLED)] if "pooled" in names else [])


def by_sample(evaluation: dict[str, Any]) -> dict[str, Any]:
    """Put an evaluation's samples under their names. DATA goes by "data" unless it was split."""
    samples = [evaluation, *evaluation.pop("others")]
    is_split = sum(each["sample"] != "test" for each in samples) > 1
    return {
        each["sample"] if is_split or each["sample"] == "test" else "data": each for each in samples
    }


def _interval(measured: Measures | Group) -> str | None:
    if measured.gini_low is None:
        return None
    return f"{GINI.show(measured.gini_low)} to {GINI.show(measured.gini_high)}"


def tests(sample: Tested) -> Grid:
    """Give a line to each test, with what it found."""
    rows = [
        vars(each) | {"status": "alert" if each.passed is False else None} for each in sample.tests
    ]
    return Grid(f"Tests: {sample.sample}", _TESTS, rows)


def grades(sample: Measures) -> Grid:
    """Give a line to each grade, the riskiest first, with the tests of its PD."""
    rows = [vars(each) for each in sample.grades]
    fields = [Field("grade", GRADE_HEADINGS[sample.graded_by]), *filled(_GRADES, rows)]
    if sum(each.rows for each in sample.grades) != sample.rows:
        fields = [replace(each, heading="Weight") if each is ROWS else each for each in fields]
    notes = []
    if sample.correlation:
        notes.append(
            f"The binomial tests allow for an asset correlation of {sample.correlation:g}. "
            "Jeffreys' test, and so the finding, allows for none."
        )
    return Grid(f"Grades: {sample.sample}", fields, rows, notes=notes)


def groups(sample: Measures) -> Grid:
    """Give a line to each segment or period."""
    rows = [vars(each) | {"gini_interval": _interval(each)} for each in sample.groups]
    return Grid(f"Groups: {sample.sample}", filled(_GROUPS, rows), rows)


def migration(moves: GradeMigration | None) -> Grid:
    """Give a line to each first grade, with the shares of its ids by last grade."""
    if moves is None:
        return Grid("Migration", [], [])
    rows = [
        {"grade": grade, "ids": sum(counts)}
        | {
            f"to: {end}": ratio(count, sum(counts))
            for end, count in zip(moves.grades, counts, strict=True)
        }
        for grade, counts in zip(moves.grades, moves.counts, strict=True)
    ]
    fields = [Field("grade", "From \\ to"), Field("ids", "Ids", "count")]
    fields += [
        Field(f"to: {grade}", heading, "share")
        for grade, heading in zip(moves.grades, moves.headings, strict=True)
    ]
    bandwidths = {"upgrades": moves.upgrade_bandwidth, "downgrades": moves.downgrade_bandwidth}
    notes = [f"{moves.finding}."]
    if known := [f"{each:.3f} for {side}" for side, each in bandwidths.items() if each is not None]:
        notes.append(f"Bandwidth: {' and '.join(known)}, where 1 is the furthest possible move.")
    return Grid("Migration", fields, rows, notes=notes)


def confusion(samples: Sequence[Measures]) -> Grid:
    """Give a line to each sample, at the cut-off that they share."""
    rows = [{"sample": each.sample, **vars(each.confusion)} for each in samples]
    title = f"Confusion matrix: approving scores of {rows[0]['cutoff']:.12g} or more"
    return Grid(title, _CONFUSION, rows)


def gains(sample: Measures) -> Grid:
    return _ranges(f"Gains: {sample.sample}", _GAINS, sample.gains)


def calibration(sample: Measures) -> Grid:
    return _ranges(f"Calibration: {sample.sample}", _CALIBRATION, sample.calibration)


def _ranges(
    title: str, fields: Sequence[Field], ranges: Sequence[metrics.Gain | metrics.Calibration]
) -> Grid:
    rows = [
        vars(each) | {"scores": f"{each.lowest:.12g} to {each.highest:.12g}"} for each in ranges
    ]
    return Grid(title, [*_SCORES, *fields], rows)
