"""The rows whose decision, segment or grade changes. With weights, each count is a weight."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from binrules.data.counts.combinations import CardNumber, rows_and_rate
from binrules.data.counts.samples import Sample
from binrules.data.counts.tally import ScorePairs
from binrules.rules import Card
from binrules.scoring import Numbers
from binrules.scoring.matching import Matcher

Decision = tuple[str | None, str | None]
"""A decision, and the code of the policy rule that made it, if one did."""


@dataclass(frozen=True)
class DecisionChange:
    """The rows that go from one decision, or one rule behind it, to another."""

    old_decision: str | None
    old_code: str | None
    new_decision: str | None
    new_code: str | None
    rows: float
    event_rate: float | None


@dataclass(frozen=True)
class SegmentChange:
    """The rows that go from one segment to another."""

    old_segment: str
    new_segment: str
    rows: float
    event_rate: float | None


@dataclass(frozen=True)
class GradeMove:
    """The rows that have one grade before and one after, which may be the same."""

    old_grade: str
    new_grade: str
    rows: float
    event_rate: float | None


def count_grade_moves(pairs: ScorePairs | None, old: Card, new: Card) -> list[GradeMove] | None:
    """Count the rows by both their grades, the riskiest first, if both cards have grades."""
    if not (pairs and old.grades and new.grades):
        return None
    was, now = Matcher(old.grades.tests)(pairs.old), Matcher(new.grades.tests)(pairs.new)
    return [
        GradeMove(
            old.grades.names[one],
            new.grades.names[other],
            *rows_and_rate(pairs.counts[(was == one) & (now == other)].sum(axis=0)),
        )
        for one, other in np.unique([was, now], axis=1).T.tolist()
    ]


def count_decision_changes(rows: Sample, old: Card, new: Card) -> list[DecisionChange] | None:
    """Count the changes, the commonest first. Without policy rules, the bands' swaps tell all."""
    if not (old.policy or new.policy):
        return None
    olds, news = _deciding(old), _deciding(new)
    found = rows.combinations([*olds.values(), *news.values()])
    numbers, size = iter(found.numbers), len(found.counts)
    before = _decisions(old, {key: next(numbers) for key in olds}, size)
    after = _decisions(new, {key: next(numbers) for key in news}, size)
    changed: dict[tuple[Decision, Decision], list[Numbers]] = defaultdict(list)
    for was, now, counts in zip(before, after, found.counts, strict=True):
        if was != now:
            changed[was, now].append(counts)
    changes = (
        DecisionChange(*was, *now, *rows_and_rate(np.sum(counts, axis=0)))
        for (was, now), counts in changed.items()
    )
    return sorted(changes, key=lambda each: -each.rows)


def count_segment_changes(rows: Sample, old: Card, new: Card) -> list[SegmentChange] | None:
    """Count the rows that go to a segment of another name, if both cards have segments."""
    if not (old.segment and new.segment):
        return None
    found = rows.combinations([(old, old.segment), (new, new.segment)])
    every = (
        SegmentChange(old.segments[int(was)], new.segments[int(now)], *rows_and_rate(counts))
        for was, now, counts in zip(*found.numbers, found.counts, strict=True)
    )
    return [each for each in every if each.old_segment != each.new_segment]


def _deciding(card: Card) -> dict[str, CardNumber]:
    """Name the numbers that settle a row's decision."""
    rule: dict[str, CardNumber] = {"rule": (card, card.policy.first_true)} if card.policy else {}
    return rule | ({"score": (card, None)} if card.bands else {})


def _decisions(card: Card, numbers: dict[str, Numbers], size: int) -> list[Decision]:
    found: list[Decision] = [(None, None)] * size
    if bands := card.bands:
        found = [(bands.names[at], None) for at in Matcher(bands.tests)(numbers["score"])]
    if card.policy:
        for row in np.flatnonzero(~np.isnan(numbers["rule"])):
            ruling = card.policy.rulings[int(numbers["rule"][row])]
            found[row] = ruling.decision, ruling.code
    return found
