"""An evaluation in one screen: what was asked for comes before the tables that always show."""

from dataclasses import replace

from binrules.data.coverage import coverage_grid
from binrules.render.grid import Grid, Row, abridged
from binrules.review.evaluation import Evaluation, tables
from binrules.review.evaluation.fairness import Fairness, features_grid, treatment_grid
from binrules.review.evaluation.policy import catches_grid

REST = "Add --all for every table in full."

_MOST_LINES = (24, 12, 8, 5, 3)
_MOST_GRADES_ACROSS = 10
_MOST_GROUPS_ACROSS = 3
_P_VALUES = ("jeffreys", "development_p_value")


def versions(found: Evaluation) -> list[list[Grid]]:
    """Give the usual tables, and then ever shorter versions of them."""
    return [found.grids(), *(_in_brief(found, most) for most in _MOST_LINES)]


def _in_brief(found: Evaluation, most: int) -> list[Grid]:
    tests, moves = tables.tests(found), tables.migration(found.migration)
    if len(moves.rows) > min(most, _MOST_GRADES_ACROSS):
        moves = replace(moves, rows=[])
    asked = [_adverse_first(tables.groups(found), most), moves, *_fairness(found.fairness, most)]
    if all(each.is_empty for each in asked):
        rules = abridged(catches_grid(found.policy), most // 2)
        asked = [_adverse_first(tables.grades(found), most), rules]
    return [
        coverage_grid(found.population),
        coverage_grid(found.test_population, "Population: test"),
        tables.performance(found.samples),
        replace(tests, rows=[each for each in tests.rows if each["passed"] is not None]),
        *asked,
    ]


def _adverse_first(grid: Grid, most: int) -> Grid:
    """Shorten a table of grades or groups to those with the lowest p-values."""
    if len(grid.rows) <= most + 1:
        return grid

    def lowest(row: Row) -> float:
        return min((p for key in _P_VALUES if (p := row.get(key)) is not None), default=1)

    rows = sorted(grid.rows, key=lowest)
    return abridged(replace(grid, title=f"{grid.title}, the most adverse first", rows=rows), most)


def _fairness(fairness: Fairness | None, most: int) -> list[Grid]:
    """Keep the groups that are approved least, and the features with the widest gaps."""
    if fairness is None:
        return []
    groups = sorted(fairness.groups, key=lambda each: each.approval_rate)
    others = [each for each in groups if each.group != fairness.reference][:_MOST_GROUPS_ACROSS]
    features = features_grid(replace(fairness, groups=others))
    rows = sorted(features.rows, key=lambda row: -max(abs(e.gaps[row["feature"]]) for e in others))
    return [
        abridged(treatment_grid(replace(fairness, groups=groups)), most),
        abridged(replace(features, title=f"{features.title}, widest gap first", rows=rows), most),
    ]
