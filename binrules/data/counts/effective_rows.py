"""How much evidence a sum of weights is worth.

Weights say how common a row is in the population, not how much was seen. So every test, cost,
minimum and standard error counts effective rows: a class's real rows, or fewer where their weights
vary. A `row_weights` array holds, for each class, the weight that one such row stands for.
"""

from functools import reduce
from operator import iadd

import numpy as np

from binrules.measures.stats import Floats, kish, significant

# Sums of multiples of this are exact, so ties stay ties under any weights.
_GRID = 2.0**-20
# Rounding to this many digits removes the noise of adding weights in one order or another.
_DIGITS = 8


def effective_number(rows: Floats, squared_shares: Floats) -> Floats:
    """Return each class's effective rows, which no scaling of its weights changes.

    `squared_shares` sums, by class, the square of each row's share of its class's weight.
    """
    found = np.array(
        [significant(e, _DIGITS) for e in kish(squared_shares > 0, squared_shares).tolist()]
    )
    return np.where(np.isclose(found, rows, rtol=10.0 ** (1 - _DIGITS), atol=0), rows, found)


def as_rows(weights: Floats, row_weights: Floats | float) -> Floats:
    """Express weights, whose last axis is the class, in effective rows."""
    rows: Floats = np.divide(weights, row_weights * _GRID)
    np.rint(rows, out=rows)
    rows *= _GRID
    return rows


def rows_of(table: Floats, row_weights: Floats) -> Floats:
    """Return the effective rows of all classes together, from weights whose last axis is theirs."""
    rows: Floats = reduce(iadd, map(np.divide, table.T, row_weights * _GRID)).T
    np.rint(rows, out=rows)
    rows *= _GRID
    return rows
