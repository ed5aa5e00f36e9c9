"""How well a score estimates and ranks a loss, and how surely.

With weights, the evidence is the effective number of rows, as in `significance`.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from binrules.measures import losses
from binrules.measures.losses import LossTable
from binrules.measures.significance import Estimate, EventRate
from binrules.measures.stats import Floats

# A smaller variance is the noise of adding up equal losses.
_NO_VARIANCE = 1e-12


@dataclass(frozen=True)
class Accuracy:
    """The errors of the estimates. `gap` is the mean of loss less estimate, over so many `rows`.

    There is no R² where the losses don't vary.
    """

    mean: float
    r2: float | None
    rmse: float
    mae: float
    gap: Estimate
    rows: float

    @property
    def estimate(self) -> float:
        return self.mean - self.gap.value

    @property
    def p_too_low(self) -> float | None:
        """The p-value of the one-sided paired t-test, which is small if estimates are too low."""
        from scipy.special import stdtr

        return float(stdtr(self.rows - 1, -self.gap.z)) if self.rows >= 2 else None


def accuracy(table: LossTable, estimates: Floats) -> Accuracy:
    """Measure the errors, given the estimate at each of the table's scores."""
    by_weight, by_square = table.moments[:, :3], table.moments[:, 3:]
    weight, rows = float(table.total[0]), losses.effective_rows(table.total)
    errors = by_weight[:, 1] - estimates * by_weight[:, 0]
    gap = float(errors.sum()) / weight
    spread = float(losses.squared_errors(by_square, estimates + gap).sum())
    std_error = math.sqrt(spread * rows / max(rows - 1, 1e-9)) / weight
    squared = float(losses.squared_errors(by_weight, estimates).sum()) / weight
    variance = losses.variance(table.total)
    return Accuracy(
        mean=table.mean,
        r2=1 - squared / variance if variance > _NO_VARIANCE else None,
        rmse=math.sqrt(squared),
        mae=float(np.abs(errors).sum()) / weight,
        gap=Estimate(gap, std_error),
        rows=rows,
    )


def as_event_rate(mean: float, gap: Estimate) -> EventRate:
    """Express a mean loss as the bad rate of as many rows as would give its standard error."""
    rows = max(mean * (1 - mean), _NO_VARIANCE) / max(gap.std_error**2, _NO_VARIANCE)
    return EventRate(mean, mean - gap.value, rows)


def somers_d(table: LossTable) -> Estimate:
    """Estimate Somers' D of the loss given the score, with its asymptotic standard error.

    Among pairs of rows with different scores, it is the share in which the lower score lost more,
    less the share in which it lost less.
    """
    return _with_error(table, *_somers_d(table))


def somers_d_gain(table: LossTable, old: Floats, new: Floats) -> Estimate:
    """Estimate what Somers' D gains from `old` scores to `new` ones, on the same rows.

    Each has a score for every cell of the table. This is DeLong's paired test, for any outcome.
    """
    (was, before), (now, after) = (_somers_d(replace(table, scores=each)) for each in (old, new))
    return _with_error(table, now - was, after - before)


def _with_error(table: LossTable, value: float, influences: Floats) -> Estimate:
    return Estimate(value, math.sqrt(table.moments[:, 3] @ influences**2) / float(table.total[0]))


def _somers_d(table: LossTable) -> tuple[float, Floats]:
    """Return Somers' D, and the influence on it of a row in each cell."""
    distinct, places = np.unique(table.scores, return_inverse=True)
    shares = table.moments[:, 0] / table.total[0]
    by_score = np.bincount(places, shares)
    untied = 1 - float(by_score @ by_score)
    if len(distinct) < 2 or untied <= 0:
        return 0.0, np.zeros(len(shares))
    # By score, the share of rows that lost less than those in hand, less the share that lost more.
    balance, agreements = -by_score, np.zeros(len(shares))
    for percent in np.unique(table.percents):
        chosen = np.flatnonzero(table.percents == percent)
        own = np.bincount(places[chosen], shares[chosen], len(distinct))
        balance += own
        higher_less_lower = balance.sum() - 2 * balance.cumsum() + balance
        agreements[chosen] = higher_less_lower[places[chosen]]
        balance += own
    value = float(shares @ agreements) / untied
    return value, 2 * (agreements - value * (1 - by_score[places])) / untied


def generalised_auc(ranking: Estimate) -> Estimate:
    """Put Somers' D on the scale of AUC."""
    return Estimate((ranking.value + 1) / 2, ranking.std_error / 2)
