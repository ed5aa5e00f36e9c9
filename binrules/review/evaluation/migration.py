"""Grade migration: where each id's grade went between its first date and its last."""

from dataclasses import dataclass

import numpy as np

from binrules.data.counts.samples import Sample
from binrules.errors import DataError
from binrules.measures import significance
from binrules.render.grid import SHARE
from binrules.review.evaluation.grading import Grading
from binrules.rules import Card


@dataclass(frozen=True)
class GradeMigration:
    """`counts` holds the ids by first and last grade, the riskiest first. The rest are shares.

    A bandwidth is how far the moves went, as a share of the furthest that they could have gone.
    `headings` are the grades' names, but for a range of scores just its upper end.
    """

    grades: list[str]
    headings: list[str]
    counts: list[list[float]]
    stayed: float
    upgraded: float
    downgraded: float
    upgrade_bandwidth: float | None
    downgrade_bandwidth: float | None
    finding: str


def grade_migration(
    card: Card, rows: Sample, grading: Grading, id_column: str, date_column: str
) -> GradeMigration:
    """Count the moves of the ids that have rows on two dates or more."""
    moves = rows.grade_moves(card, grading.limits, id_column, date_column)
    if not moves.any():
        raise DataError(
            f"No {id_column!r} has rows on two dates of {date_column!r}, so no grade can move."
        )
    sides = np.diag(moves), np.triu(moves, 1), np.tril(moves, -1)
    stayed, up, down = (float(each.sum() / moves.sum()) for each in sides)
    finding = (
        f"{SHARE.show(stayed)} kept their grade, {SHARE.show(up)} moved to a safer one and "
        f"{SHARE.show(down)} to a riskier one"
    )
    bandwidths = significance.bandwidths(moves)
    names = headings = [*grading.names]
    if grading.kind == "ranges" and len(grading.limits):
        ends = [f"{each:.6g}" for each in grading.limits]
        headings = [*(f"≤{each}" for each in ends), f">{ends[-1]}"]
    return GradeMigration(names, headings, moves.tolist(), stayed, up, down, *bandwidths, finding)
