"""The grades that an evaluation groups scores in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from binrules.measures import metrics
from binrules.measures.metrics import Places, ScoreTable
from binrules.measures.stats import Floats
from binrules.review.tables.performance import range_labels
from binrules.rules import Bands, Card
from binrules.scoring.matching import Matcher

GradeKind = Literal["grades", "bands", "ranges"]


@dataclass(frozen=True)
class Grading:
    """A grading names ranges of the score, the riskiest first.

    `limits` holds the highest score of each grade but the last. `pds` holds each grade's
    probability of the event, where the spec sets one.
    """

    kind: GradeKind
    names: Sequence[str]
    limits: Floats
    pds: Floats | None = None

    def place(self, scores: Floats) -> Places:
        """Find the position of each score's grade."""
        return self.limits.searchsorted(scores)


def grading_of(card: Card, table: ScoreTable, ranges: int) -> Grading:
    """Take the card's grades, or else its bands, or else ranges that share this table evenly."""
    if card.grades and card.grade_pds:
        pds = np.array(card.grade_pds.names)
        return Grading("grades", card.grades.names, _limits(card.grades), pds)
    if card.bands:
        return Grading("bands", card.bands.names, _limits(card.bands))
    highest = table.scores if len(table.scores) <= ranges else metrics.coarsen(table, ranges).scores
    return Grading("ranges", range_labels(highest.tolist()), highest[:-1])


def _limits(bands: Bands[str]) -> Floats:
    return np.array(Matcher(bands.tests).limits, np.float64)
