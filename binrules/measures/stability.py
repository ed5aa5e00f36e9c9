"""Whether a feature's bins hold from period to period, allowing for chance.

Every table here is of effective rows, as periods × bins × (goods, bads). Rows are compared only
within a period, so an event rate that rises or falls for all is no instability.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from binrules.measures import stats
from binrules.measures.stats import Floats

# Each level is shared among the periods. Losing a feature costs more than losing a cut.
_LEVEL_FOR_BINS = 0.05
_LEVEL_FOR_FEATURES = 0.01
# Only an effect can flip, and among hundreds of columns of noise none should seem to have one.
_LEVEL_FOR_AN_EFFECT = 1e-5
# Points for an effect that has more than halved do more harm than good.
_FADED_IN_TIME = 0.5
# One segment is not the whole future, so there the effect must be all but gone, and the segment
# must hold this share of the rows.
_FADED_IN_A_SEGMENT = 0.25
_SEGMENT_THAT_MATTERS = 0.1
# A slight pull keeps a slope finite in a period whose bins part the goods from the bads.
_RIDGE = 0.01
_NEWTON_STEPS = 15
_TINY = 1e-12


@dataclass(frozen=True)
class Periods:
    """The names of the periods, or of segments if they are not `in_order` of time."""

    names: Sequence[str]
    in_order: bool

    @cached_property
    def spans(self) -> dict[str, Floats]:
        """Mark the periods of each span that is tested: one alone, or one and all after it."""
        count = len(self.names)
        spans = {f"in {name}": own for name, own in zip(self.names, np.eye(count), strict=True)}
        if self.in_order:
            onward = np.triu(np.ones((count, count)))
            spans |= {f"from {self.names[at]} on": onward[at] for at in range(1, count - 1)}
        return spans

    def reversal(self, first: Floats, second: Floats) -> tuple[float, str] | None:
        """Find where two bins' order of risk is most surely not their overall one, with its z."""
        (goods, bads), (other_goods, other_bads) = first.sum(axis=0), second.sum(axis=0)
        against = -np.sign(bads * other_goods - other_bads * goods) * self._excess(first, second)
        worst = int(against.argmax())
        if against[worst] <= _critical(_LEVEL_FOR_BINS / len(self.names)):
            return None
        return float(against[worst]), list(self.spans)[worst]

    def shortage(self, rows: Floats, among: Floats, share: float) -> tuple[float, str] | None:
        """Find where a bin's `rows` most surely fall below a share of those `among`, with its p."""
        from scipy.special import betainc

        is_short = rows < share * among
        chances = np.ones(len(rows))
        chances[is_short] = betainc((among - rows)[is_short], rows[is_short] + 1, 1 - share)
        worst = int(chances.argmin())
        if chances[worst] >= _LEVEL_FOR_BINS / len(self.names):
            return None
        return float(chances[worst]), f"in {self.names[worst]}"

    def unstable_effect(self, table: Floats, part: Floats | None = None) -> str | None:
        """Say that a feature's effect flips or fades, if it does so beyond chance.

        The effect is the slope of a period's log-odds on the overall WOE, or on a `part` of it.
        """
        woes = stats.woe(table.sum(axis=0))
        part = woes if part is None else part
        slopes, precisions = _slopes(table, part, woes - part)
        if len(self.names) < 2 or precisions.sum() <= _TINY:
            return None
        overall = np.average(slopes, weights=precisions)
        spans, names = np.array([*self.spans.values()]), list(self.spans)
        inside, outside = (each @ precisions + _TINY for each in (spans, 1 - spans))
        own = spans @ (slopes * precisions) / inside
        others = (1 - spans) @ (slopes * precisions) / outside
        critical = _critical(_LEVEL_FOR_FEATURES / len(self.names))

        against = -own * np.sqrt(inside)
        if against.max() > critical:
            finding = "its effect flips" if _has_effect(table) else "it has no effect beyond chance"
            return f"{finding}: its order of risk is reversed {names[against.argmax()]}"
        # Opposite slopes add up to a shallow valley, which every period then seems to share.
        shared = overall**2 * precisions.sum()
        statistic, freedom = _chi_square_within_periods(table)
        if statistic - freedom > 2 * shared and (flip := self.cancelled_effect(table)):
            return flip
        has_faded = own < overall * (_FADED_IN_TIME if self.in_order else _FADED_IN_A_SEGMENT)
        if self.in_order:  # An effect that dipped and came back, or that grew, has not faded.
            has_faded &= spans[:, -1] > 0
        else:
            has_faded &= table.sum(axis=(1, 2)) >= _SEGMENT_THAT_MATTERS * table.sum()
        losses = np.where(has_faded, (others - own) / np.sqrt(1 / inside + 1 / outside), 0)
        worst = int(losses.argmax())
        if losses[worst] <= critical or others[worst] <= 0:
            return None
        left, rest = max(own[worst], 0) / others[worst], "before" if self.in_order else "elsewhere"
        return f"its effect fades: {names[worst]} it is {left:.0%} of what it is {rest}"

    def cancelled_effect(self, table: Floats) -> str | None:
        """Say that an effect which is nil overall flips, if some rows are riskier, then safer."""
        if not _has_effect(table):
            return None
        critical = _critical(_LEVEL_FOR_FEATURES / len(self.names) / table.shape[1])
        names, whole = list(self.spans), table.sum(axis=1)
        for own in table.swapaxes(0, 1):
            excess = self._excess(own, whole - own)
            surest = int(np.abs(excess).argmax())
            is_opposed = (-np.sign(excess[surest]) * excess).max() > _critical(_LEVEL_FOR_BINS)
            if abs(excess[surest]) > critical and is_opposed:
                return f"its effect flips: other periods cancel what it shows {names[surest]}"
        return None

    def _excess(self, first: Floats, second: Floats) -> Floats:
        """Return Mantel and Haenszel's z in each span, which is positive if `first` is riskier."""
        rows, other_rows = first.sum(axis=1), second.sum(axis=1)
        both = np.maximum(rows + other_rows, _TINY)
        rate = (first[:, 1] + second[:, 1]) / both
        spans = np.array([*self.spans.values()])
        excess = spans @ (first[:, 1] - rows * rate)
        variance = spans @ (rows * other_rows / both * rate * (1 - rate))
        # Yates's half row keeps one bad in a tiny bin from passing for evidence.
        corrected = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
        return np.asarray(corrected / np.sqrt(np.maximum(variance, _TINY)))


def _critical(level: float) -> float:
    return -NormalDist().inv_cdf(level)


def _has_effect(table: Floats) -> bool:
    """Tell whether the bins differ in risk beyond doubt, in whatever order and period."""
    statistic, freedom = _chi_square_within_periods(table)
    return freedom > 0 and statistic > stats.critical_chi_square(_LEVEL_FOR_AN_EFFECT, freedom)


def _chi_square_within_periods(table: Floats) -> tuple[float, int]:
    """Add up each period's G statistic of its bins, and their degrees of freedom."""
    gain = stats.log_likelihoods(table).sum() - stats.log_likelihoods(table.sum(axis=1)).sum()
    return float(2 * gain), int(np.count_nonzero(table.any(axis=2))) - len(table)


def _slopes(table: Floats, woes: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    """Regress each period's log-odds of a good on WOE. Return the slopes, and 1 / variance."""
    rows, goods = table.sum(axis=2), table[:, :, 0]
    totals = table.sum(axis=1)
    intercepts, slopes = np.log((totals[:, 0] + 0.5) / (totals[:, 1] + 0.5)), np.zeros(len(table))
    for _ in range(_NEWTON_STEPS):
        chances = (1 + np.tanh((intercepts[:, None] + slopes[:, None] * woes + offsets) / 2)) / 2
        weights, residuals = rows * chances * (1 - chances), goods - rows * chances
        weight = weights.sum(axis=1) + _TINY
        means = weights @ woes / weight
        centred = woes - means[:, None]
        precisions = (weights * centred**2).sum(axis=1)
        step = ((residuals * centred).sum(axis=1) - _RIDGE * slopes) / (precisions + _RIDGE)
        shift = residuals.sum(axis=1) / weight - step * means
        # A step that moves a bin's log-odds far may overshoot.
        reach = np.abs(shift[:, None] + step[:, None] * woes).max(axis=1)
        damping = 2 / np.maximum(reach, 2)
        intercepts, slopes = intercepts + damping * shift, slopes + damping * step
    return slopes, np.where(totals.all(axis=1), precisions, 0)
