"""Who is approved once the policy rules have had their say, for `cutoff` and for fairness."""

import numpy as np

from binrules.errors import BinrulesError, hint
from binrules.measures.stats import Floats
from binrules.rules import Card


class Approvals:
    """A rule approves if its decision is `approve`, which by default is the highest band's name."""

    def __init__(self, card: Card, approve: str | None = None) -> None:
        decisions = [each.decision for each in card.policy.rulings] if card.policy else []
        if approve is not None and approve not in decisions:
            raise BinrulesError(f"No policy rule decides {approve!r}. {hint(approve, decisions)}")
        approve = approve or (card.bands.otherwise if card.bands else "approve")
        self.approving = [at for at, each in enumerate(decisions) if each == approve]

    def standing(self, scores: Floats, rules: Floats) -> Floats:
        """Return what a cut-off is compared with: inf or -inf where a rule decides, else the score.

        `rules` has the position of each deciding rule, or NaN.
        """
        ruled = np.where(np.isin(rules, self.approving), np.inf, -np.inf)
        return np.where(np.isnan(rules), scores, ruled)
