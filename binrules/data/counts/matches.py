"""Rows in memory matched to a card's bins once, however many ways they are then counted."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from binrules.data.columns.table import Rows, Table
from binrules.parallel import map_columns
from binrules.progress import track
from binrules.rules import Card, FeatureRules
from binrules.scoring import leaf_table, locate, outcome_positions, score_at, with_derived
from binrules.scoring.matching import Positions, renumbered
from binrules.scoring.values import Computed

_MOST_CARDS = 2
# From this share of a table, matching all its rows is quicker than picking each column's out.
_LEAST_SHARE_TO_MATCH_ALL = 0.25


@dataclass
class _Matched:
    leaves: Sequence[Positions]
    scores: NDArray[Any] | None = None


class Matches:
    """Each row's leaves, outcomes and score under the bins last asked for. Don't write to them.

    Features with the same bins share them, whatever their points. So do the parts that are taken
    of a table, such as its training rows and its holdout.
    """

    def __init__(self, table: Table, part_of: "tuple[Matches, Rows] | None" = None) -> None:
        self.table, self._part_of = table, part_of
        self._cards: dict[Card, _Matched] = {}
        self._outcomes: dict[Hashable, Positions] = {}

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
        if self._outcomes:  # A card that was just fitted needs no leaves.
            keys = list(map(_outcomes_key, card.features))
            if self._outcomes.keys() >= set(keys):
                return score_at(card, [self._outcomes[key] for key in keys])
        if shared := self._shared(card):
            whole, rows = shared
            return whole.scores(card).take(rows)
        matched = self._matched(card)
        if matched.scores is None:
            matched.scores = score_at(card, matched.leaves, leaves=True)
        return matched.scores

    def outcomes(self, features: Sequence[FeatureRules]) -> list[Positions]:
        """Return, for each feature, each row's position in `feature.outcomes`."""
        columns, earlier, leaves = Computed(self.table), self._outcomes, self._known_leaves()
        keys = {feature: _outcomes_key(feature) for feature in features}

        def work(feature: FeatureRules) -> Positions:
            if keys[feature] in earlier:
                return earlier[keys[feature]]
            if leaves and (known := leaves.get(_leaves_key(feature))) is not None:
                return renumbered(known, leaf_table(feature, "position"))
            return outcome_positions(feature, columns)

        steps = track(map_columns(work, features, self.table.rows), "Fitting points", len(features))
        positions = list(steps)
        self._outcomes = dict(zip(map(keys.get, features), positions, strict=True))
        return positions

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
            known = self._known_leaves(card)

            def work(feature: FeatureRules) -> Positions:
                leaves = known.get(_leaves_key(feature)) if known else None
                return locate(feature.tree, columns) if leaves is None else leaves

            matched = _Matched(list(map_columns(work, card.features, columns.rows)))
            self._cards = dict([*self._cards.items(), (card, matched)][-_MOST_CARDS:])
        return matched

    def _known_leaves(self, like: Card | None = None) -> dict[Hashable, Positions]:
        """Return the leaves that are held, of the cards that read the table as `like` does."""
        return {
            _leaves_key(feature): leaves
            for card, matched in self._cards.items()
            if like is None or _read_alike(card, like)
            for feature, leaves in zip(card.features, matched.leaves, strict=True)
        }


def _read_alike(first: Card, second: Card) -> bool:
    """Tell whether two cards surely read the same values. In format 1, the bins have a say."""
    return first.inputs == second.inputs and not (first.strips_cells or second.strips_cells)


def _leaves_key(feature: FeatureRules) -> Hashable:
    """Return a key that two features share only if each row has the same leaf in both."""
    tree = feature.tree
    return feature if tree.is_nested else (tree.value, tree.tests)


def _outcomes_key(feature: FeatureRules) -> Hashable:
    return _leaves_key(feature), leaf_table(feature, "position").tobytes()
