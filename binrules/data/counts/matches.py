"""Rows in memory matched to a card's bins once, however many ways they are then counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from binrules.data.columns.table import Rows, Table
from binrules.parallel import map_columns
from binrules.rules import Card, FeatureRules
from binrules.scoring import leaf_table, locate, score_at, with_derived
from binrules.scoring.matching import Positions, renumbered

_MOST_CARDS = 2
# From this share of a table, matching all its rows is quicker than picking each column's out.
_LEAST_SHARE_TO_MATCH_ALL = 0.25


@dataclass
class _Matched:
    leaves: Sequence[Positions]
    scores: NDArray[Any] | None = None


class Matches:
    """Each row's leaves and score under the last cards asked for. Don't write to them.

    The parts that are taken of a table, such as its training rows and its holdout, share them.
    """

    def __init__(self, table: Table, part_of: "tuple[Matches, Rows] | None" = None) -> None:
        self.table, self._part_of = table, part_of
        self._cards: dict[Card, _Matched] = {}

    def take(self, rows: Rows) -> "Matches":
        """Return the matches of the rows at these positions."""
        return Matches(self.table.take(rows), (self, rows))

    def leaves(self, card: Card) -> Sequence[Positions]:
        """Return, for each feature, each row's position in `tree.leaves`."""
        if shared := self._shared(card):
            whole, rows = shared
            return [each.take(rows) for each in whole.leaves(card)]
        return self._matched(card).leaves

    def scores(self, card: Card) -> NDArray[Any]:
        """Return each row's score."""
        if shared := self._shared(card):
            whole, rows = shared
            return whole.scores(card).take(rows)
        matched = self._matched(card)
        if matched.scores is None:
            matched.scores = score_at(card, matched.leaves, leaves=True)
        return matched.scores

    def outcome_positions(self, feature: FeatureRules) -> Positions | None:
        """Return each row's position in `feature.outcomes`, if its card has been matched."""
        for card, matched in self._cards.items():
            if feature in card.features:
                leaves = matched.leaves[card.features.index(feature)]
                return renumbered(leaves, leaf_table(feature, "position"))
        return None

    def _shared(self, card: Card) -> "tuple[Matches, Rows] | None":
        """Return the whole and these rows' places in it, if it is quicker to ask the whole."""
        if self._part_of is None:
            return None
        whole, rows = self._part_of
        is_large = len(rows) >= _LEAST_SHARE_TO_MATCH_ALL * whole.table.rows
        return self._part_of if is_large or card in whole._cards else None

    def _matched(self, card: Card) -> _Matched:
        if (matched := self._cards.get(card)) is None:
            columns = with_derived(card, self.table.for_card(card))
            leaves = map_columns(lambda e: locate(e.tree, columns), card.features, columns.rows)
            matched = _Matched(list(leaves))
            self._cards = dict([*self._cards.items(), (card, matched)][-_MOST_CARDS:])
        return matched
