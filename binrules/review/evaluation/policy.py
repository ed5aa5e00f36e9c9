"""The rows that each policy rule catches. With weights, every count of rows is a weight."""

from dataclasses import dataclass, replace

import numpy as np

from binrules.data.counts.combinations import rows_and_rate
from binrules.data.counts.samples import Sample
from binrules.data.policy import count_rules_alone
from binrules.render.grid import EVENT_RATE, ROWS, SHARE, Field, Grid
from binrules.review.tables.decisions import RULE_FIELDS
from binrules.rules import lower
from binrules.spec import Spec


@dataclass(frozen=True)
class Catch:
    """A catch counts the rows that a rule decides, and those that it would if it stood alone.

    The last catch has no rule, and counts the rows that are left. Rates are of labelled rows.
    """

    code: str | None
    when: str | None
    decision: str | None
    rows_alone: float | None
    event_rate_alone: float | None
    rows: float
    event_rate: float | None
    share: float


def count_catches(spec: Spec, rows: Sample) -> list[Catch]:
    """Count the rows of each of the spec's rules, which it must have, and then the other rows."""
    card = lower(spec)
    assert card.policy is not None
    alone = count_rules_alone(card, rows)
    found = rows.combinations([(card, card.policy.first_true)])
    decided = np.zeros((len(alone) + 1, found.counts.shape[1]))
    decided[np.nan_to_num(found.numbers[0], nan=-1).astype(np.intp)] = found.counts
    shares = (decided.sum(axis=1) / decided.sum()).tolist()
    catches = [
        Catch(
            rule.code, rule.when, rule.decision, *rows_and_rate(own), *rows_and_rate(first), share
        )
        for rule, own, first, share in zip(spec.policy, alone, decided, shares, strict=False)
    ]
    return [*catches, Catch(None, None, None, None, None, *rows_and_rate(decided[-1]), shares[-1])]


def catches_grid(catches: list[Catch]) -> Grid:
    """Give a line to each rule, and one to the rows that none decides."""
    rows = [vars(each) | {"when": each.when or "(no rule)"} for each in catches]
    alone = [Field("rows_alone", "Alone", "count"), Field("event_rate_alone", "Rate", "share")]
    decided = [replace(ROWS, heading="Decides"), replace(EVENT_RATE, heading="Rate"), SHARE]
    note = (
        "Alone: the rows of which a rule is true. Decides: those that no earlier rule caught. "
        "Rows without an outcome count, but not in the rates."
    )
    return Grid(
        "Policy rules", [*RULE_FIELDS, *alone, *decided], rows, notes=[note] if rows else []
    )
