"""Statistics of a loss target, from sums over its rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from binrules.measures.stats import Floats, kish, significant

MOMENTS = [(of_weight, of_loss) for of_weight in (1, 2) for of_loss in (0, 1, 2)]
"""The powers of a row's weight w and loss y that are summed: w, wy, wy², w², w²y and w²y²."""

# Rounding to this many digits removes the noise of adding in one order or another.
DIGITS = 6
_LEAST_DISPERSION = 1e-6
PERCENTS = 101
# A hair over a half, so that a mean of equal losses is rounded as each of them is.
HALF_UP = 0.5 + 1e-9


def moments_of(weights: Floats | None, losses: Floats) -> Floats:
    """Return each row's `MOMENTS`."""
    moments = np.empty((len(MOMENTS), len(losses)))
    moments[0] = 1 if weights is None else weights
    moments[1] = moments[0] * losses
    moments[2] = moments[1] * losses
    np.multiply(moments[:3], moments[0], out=moments[3:])
    return moments.T


def as_repeats(moments: Floats) -> Floats:
    """Return the moments as they would be if a weight of 3 were three rows of weight 1."""
    return np.concatenate([moments[..., :3]] * 2, axis=-1)


def squared_errors(moments: Floats, estimates: Floats | float) -> Floats:
    """Sum the squares of loss less estimate, from three moments of one power of the weight."""
    weights, losses, squares = moments.T
    errors: Floats = np.maximum(squares - 2 * estimates * losses + estimates**2 * weights, 0)
    return errors


def effective_rows(total: Floats) -> float:
    """Return how many equal rows hold the evidence of rows with these moments (Kish, 1965)."""
    return significant(float(kish(total[0], total[3])), 8) if total[3] else 0.0


def variance(total: Floats) -> float:
    """Return the weighted variance of the losses."""
    return float(squared_errors(total[:3], total[1] / total[0]) / total[0])


def dispersion(total: Floats) -> float:
    """Return the variance of the mean loss, as a share of what goods and bads would give.

    It is 1 where every loss is 0 or 1, and 0.5 where a row says as much as two of those.
    """
    mean = total[1] / total[0]
    if not 0 < mean < 1:
        return 1.0
    # Heavy rows move the mean most, so each counts by the square of its weight.
    spread = float(squared_errors(total[3:], mean) / total[3])
    return max(significant(spread / (mean * (1 - mean)), DIGITS), _LEAST_DISPERSION)


def explained(counts: Floats, variance: float) -> Floats:
    """Return each bin's part of the variance that the bins explain. They add up to R²."""
    weights = counts.sum(axis=1)
    mean = counts[:, 1].sum() / weights.sum()
    gaps = (
        np.divide(counts[:, 1], weights, out=np.full(len(counts), mean), where=weights > 0) - mean
    )
    parts: Floats = weights / weights.sum() * gaps**2 / (variance or 1)
    return parts


def percents_of(losses: Floats) -> NDArray[np.intp]:
    """Round losses to whole per cent, by which they are ranked."""
    return np.floor(losses * 100 + HALF_UP).astype(np.intp)


@dataclass(frozen=True)
class LossTable:
    """The `MOMENTS` of the rows at each score and each whole per cent of loss, in any order."""

    scores: Floats
    percents: NDArray[np.intp]
    moments: Floats

    @classmethod
    def merged(cls, tables: "Sequence[LossTable]") -> "LossTable":
        every = [(each.scores, each.percents, each.moments) for each in tables]
        return cls(*map(np.concatenate, zip(*every, strict=True)))

    def __getitem__(self, chosen: NDArray[np.bool_]) -> "LossTable":
        return LossTable(self.scores[chosen], self.percents[chosen], self.moments[chosen])

    @cached_property
    def total(self) -> Floats:
        total: Floats = self.moments.sum(axis=0)
        return total

    @property
    def mean(self) -> float:
        return float(self.total[1] / self.total[0])
