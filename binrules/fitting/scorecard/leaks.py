"""Telling a feature that gives the outcome away from one that is merely strong."""

import numpy as np

from binrules.measures.losses import explained
from binrules.measures.stats import Floats

# A strong bureau score has a Gini of 0.6 to 0.75, and an IV of 1 to 3.
_HIGHEST_HONEST_GINI = 0.85
# A bin gives bads away if it holds this share of them, and a share of goods so many times smaller.
_MANY_BADS = 0.2
_FEWER_GOODS = 100
# Whole models of loss seldom explain more than half of its variance.
_HIGHEST_HONEST_R2 = 0.8
# Gaps tell nothing unless one class has this many values, and the other would be expected to.
_FEWEST_FILLED = 10
_FEWEST_EXPECTED = 20


def sign_of_leak(rows: Floats, variance: float | None = None) -> str | None:
    """Say how a feature gives the outcome away, if it does. `rows` are goods and bads by bin.

    A loss target has a `variance`, and is judged by the share of it that is explained.
    """
    if variance is not None:
        share = float(explained(rows, variance).sum())
        return f"alone has an R² of {share:.2f}" if share >= _HIGHEST_HONEST_R2 else None
    rows = rows[rows.any(axis=1)]
    totals = rows.sum(axis=0)
    goods, bads = (rows / totals).T
    riskiest_first = np.argsort(goods / (goods + bads))
    goods_before = goods[riskiest_first].cumsum() - goods[riskiest_first] / 2
    gini = 1 - 2 * float(bads[riskiest_first] @ goods_before)
    if gini >= _HIGHEST_HONEST_GINI:
        return f"alone has a Gini of {gini:.2f}"
    # One more good keeps a small sample's empty cell from counting as proof.
    is_telling = (bads >= _MANY_BADS) & (bads >= _FEWER_GOODS * (goods + 1 / totals[0]))
    if is_telling.any():
        return f"sets {bads[is_telling].sum():.0%} of the bads apart, with hardly a good among them"
    return None


def sign_in_gaps(missing: Floats, totals: Floats) -> str | None:
    """Say if a column is filled in for one class alone. Both arguments are goods and bads."""
    filled = totals - missing
    for own, other, name in ((1, 0, "bads"), (0, 1, "goods")):
        expected = filled[own] / totals[own] * totals[other]
        is_one_sided = expected >= _FEWEST_EXPECTED and filled[other] * _FEWER_GOODS <= expected
        if is_one_sided and filled[own] >= _FEWEST_FILLED:
            return f"is filled in {'almost ' if filled[other] else ''}only for {name}"
    return None
