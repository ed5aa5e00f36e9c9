"""The tests of a sample as a whole, and the few plain words in which each says what it found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from binrules.evidence.development import Development
from binrules.measures import significance, stats
from binrules.measures.metrics import ScoreTable
from binrules.measures.significance import FEWEST_ROWS, LEVEL, Estimate, EventRate
from binrules.measures.stats import Floats
from binrules.render.grid import SHARE
from binrules.review.evaluation.grading import Grading

# No rule sets this figure, but it is the share at which validators commonly ask for a reason.
_MOST_IN_A_GRADE = 0.3
_TOO_FEW = "Too few goods or bads to tell"


@dataclass(frozen=True)
class Test:
    """A test's result. `passed` is None where it gives a figure and no verdict.

    `test` is the name for programs, and `title` the one for people.
    """

    test: str
    title: str
    statistic: float | None
    p_value: float | None
    passed: bool | None
    finding: str


def ranking_tests(table: ScoreTable, gini: Estimate, development: Development | None) -> list[Test]:
    """Test Gini against the development sample's, as the ECB does, if there is one to test by."""
    if development is None:
        return []
    test = development_test("Gini", development.gini.value, table, gini, development)
    return [replace(test, passed=None, finding=_TOO_FEW) if _has_too_few(table) else test]


def development_test(
    measure: str, stored: float, table: ScoreTable, ranking: Estimate, development: Development
) -> Test:
    """Test a table's Gini or Somers' D against development's, whose `measure` was `stored`."""
    shortfall = development.shortfall(ranking)
    then = f"{development.sample.sample}'s {stored:z.3f}"
    passed: bool | None = None
    if shortfall.p_below_zero >= LEVEL:
        passed, finding = True, f"In line with the {then}, or above"
    elif _ranks_worse(table, development):
        passed, finding = False, f"Ranks worse than the {then}"
    else:
        finding = f"Below the {then}, but that figure was itself too unsure to tell"
    title = f"{measure} against development"
    return Test("development", title, shortfall.z, shortfall.p_below_zero, passed, finding)


def _has_too_few(table: ScoreTable) -> bool:
    return bool(significance.effective_rows(table).min() < FEWEST_ROWS)


def _ranks_worse(table: ScoreTable, development: Development) -> bool:
    """Tell whether Gini is lower, allowing for the error and any optimism of development's."""
    return development.p_of_worse_ranking(table) < LEVEL


def calibration_tests(
    table: ScoreTable,
    pds: Floats,
    grades: Sequence[EventRate | None],
    *,
    is_fitted: bool,
    are_graded: bool,
) -> list[Test]:
    """Test the PDs: over all rows, grade by grade, and score by score.

    If they `are_graded`, they are those of the spec's grades, and not the rows' probabilities.
    """
    rates = [rate for rate in grades if rate]
    overall = significance.event_rate(table, pds)
    whose = "the grades' " if are_graded else ""
    seen = f"{SHARE.show(overall.observed)} bad against {whose}{SHARE.show(overall.predicted)}"
    p_value, finding = overall.jeffreys, f"{rate_finding(overall)}: {seen}"
    low = sum(rate.jeffreys < LEVEL for rate in rates)
    in_grades = f"PD too low in {low or 'none'} of {len(rates)}"
    # Among many grades, a few fail by chance.
    is_chance = EventRate(low / len(rates), LEVEL, len(rates)).binomial() >= LEVEL - 1e-12
    if low and is_chance:
        in_grades += ", as chance could give"
    brier = significance.spiegelhalter(table, pds)
    return [
        Test("jeffreys", "Jeffreys, all rows", None, p_value, p_value >= LEVEL, finding),
        Test("jeffreys_by_grade", "Jeffreys, by grade", None, None, is_chance, in_grades),
        *_hosmer_lemeshow(rates, is_fitted),
        _verdict("spiegelhalter", "Spiegelhalter", brier.z, brier.p_value, "The rows' outcomes"),
    ]


def _hosmer_lemeshow(rates: Sequence[EventRate], is_fitted: bool) -> list[Test]:
    degrees = len(rates) - 2 * is_fitted
    if degrees < 1:
        return []
    statistic = sum(rate.chi_square for rate in rates)
    p_value = float(stats.p_values(statistic, degrees))
    return [_verdict("hosmer_lemeshow", "Hosmer-Lemeshow", statistic, p_value, "The grades' rates")]


def _verdict(test: str, title: str, statistic: float, p_value: float, subject: str) -> Test:
    passed = p_value >= LEVEL
    finding = f"{subject} {'fit' if passed else 'stray from'} their PDs"
    return Test(test, title, statistic, p_value, passed, finding)


def concentration_tests(grading: Grading, shares: Sequence[float]) -> list[Test]:
    """Measure how unevenly the grades are filled. Only a master scale gets a verdict."""
    variation, index = significance.concentration(np.array(shares))
    largest = f"holds {SHARE.show(max(shares))}"
    finding, passed = f"The largest of the {grading.kind} {largest}", None
    if grading.kind == "grades":
        passed = max(shares) <= _MOST_IN_A_GRADE
        name = grading.names[shares.index(max(shares))]
        finding = f"{'Well spread: the largest' if passed else f'Concentrated: {name}'} {largest}"
    return [
        Test("herfindahl", "Concentration (HI)", index, None, passed, finding),
        Test("variation", "Concentration (CV)", variation, None, None, "0 is an even spread"),
    ]


def rate_finding(rate: EventRate) -> str:
    """Say what Jeffreys' test finds of a PD."""
    if rate.jeffreys < LEVEL:
        return "PD too low"
    if rate.jeffreys > 1 - LEVEL:
        return "PD cautious"
    return "PD holds" if rate.rows * rate.predicted >= 1 else "PD unproven"


def group_finding(
    table: ScoreTable, rate: EventRate | None, development: Development | None
) -> str:
    """Say what stands out in one segment or period."""
    found = [rate_finding(rate)] if rate else []
    if _has_too_few(table):
        found.append("too few to rank")
    elif development and _ranks_worse(table, development):
        found.append("ranks worse")
    return "; ".join(found)
