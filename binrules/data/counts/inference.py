"""What reject inference makes of each row, by its score on the accepts' own card."""

from dataclasses import dataclass

import numpy as np

from binrules.measures.stats import Floats
from binrules.rules import Card


@dataclass(frozen=True)
class ByScore:
    """A number for each range of scores. All ranges but the last end at one of the `limits`."""

    limits: Floats
    values: Floats

    def at(self, scores: Floats) -> Floats:
        return self.values[np.searchsorted(self.limits, scores)]


@dataclass(frozen=True)
class Inference:
    """How rejects enter a fit, given each row's score on the `card`.

    Each reject's weight is multiplied by `reject_weight`. It then counts with its `bad_shares` or,
    if there are none, the accepts stand in for it, each with its weight times its `factors`.
    """

    card: Card
    reject_weight: float
    bad_shares: ByScore | None = None
    factors: ByScore | None = None
