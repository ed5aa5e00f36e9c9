"""Each row's reason codes, ranked as the features' outcomes come in."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from binrules.rules import Card, FeatureRules
from binrules.scoring.columns import Texts, blocks
from binrules.scoring.matching import Positions, look_up

Keys = NDArray[np.int64]

_BLOCK_ROWS = 16_000

_tables: WeakKeyDictionary[FeatureRules, tuple[Keys, dict[str, Keys]]] = WeakKeyDictionary()


class Ranking:
    """The lowest keys of each row so far. `Card.key_term` says what a key is."""

    def __init__(self, card: Card, rows: int) -> None:
        self._card = card
        self._lowest = [np.zeros(rows, np.int64) for _ in range(card.reason_count)]
        self._unfinished: dict[str, Keys] = {}

    def add(self, feature: FeatureRules, leaves: Positions) -> None:
        """Take in each row's leaf of a feature. Features come in the card's order."""
        if feature not in _tables:
            _tables[feature] = _key_tables(self._card, feature)
        own, shared = _tables[feature]
        if own.any():
            self._insert(own, leaves)
        for code, table in shared.items():
            keys = self._unfinished.pop(code, 0) + look_up(table, leaves)
            if feature is self._card.contributors[code][-1]:
                self._insert(keys + self._card.reason_codes.index(code))
            else:
                self._unfinished[code] = keys

    def reasons(self) -> list[Texts]:
        """Return a column of codes for each rank."""
        codes = self._card.reason_codes
        return [Texts(np.where(keys < 0, keys % len(codes), -1), codes) for keys in self._lowest]

    def _insert(self, table: Keys, leaves: Positions | None = None) -> None:
        """Insert a key among each row's lowest: its leaf's, or else its own place's in the table.

        This is one step of an insertion sort on every row, by blocks that stay in the cache.
        """
        for block in blocks(len(self._lowest[0]), _BLOCK_ROWS):
            keys = table[block] if leaves is None else look_up(table, leaves[block])
            for held in (each[block] for each in self._lowest):
                displaced = np.maximum(held, keys)
                np.minimum(held, keys, out=held)
                keys = displaced


def _key_tables(card: Card, feature: FeatureRules) -> tuple[Keys, dict[str, Keys]]:
    """Return each leaf's key under a code that no other feature has, and its terms of the rest."""
    leaves = feature.tree.leaves
    own, shared = np.zeros(len(leaves), np.int64), {}
    for code in feature.reason_codes:
        terms = np.array([card.key_term(code, leaf) for leaf in leaves], np.int64)
        if len(card.contributors[code]) > 1:
            shared[code] = terms
        else:
            own += np.where(terms < 0, terms + card.reason_codes.index(code), 0)
    return own, shared
