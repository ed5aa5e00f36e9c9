"""The candidate cuts from which a method chooses, rounded as a person would write them."""

from math import isinf

import numpy as np

from binrules.data.counts.distributions import Distribution
from binrules.measures.stats import Floats

# A cut may move this part of a bin to reach a rounder number.
_SLACK = 1 / 20
# A fine bin is only a candidate, so its size matters less than a round cut.
_FINE_SLACK = 1 / 3
_FINE_FROM = 20
_TRIMMED_SHARE = 0.01
_SIDES = np.array([[-1.0], [0], [1]])

_LARGEST = np.finfo(np.float64).max
_EXACT_POWER = 22  # 1e22 is the last power of ten that a double holds exactly.
_POWERS = np.array([float(10**power) for power in range(_EXACT_POWER + 1)])

# The multiples to try around the middle of a range, roundest first. An offset of 0 gives the one
# below the middle, 1 the one above, and 0.5 the nearer. The last row is the fallback.
_STEPS = np.array([[100.0], [100], [50], [50], [10], [10], [10], [1], [1]])
_OFFSETS = np.array([[0], [1], [0], [1], [0.5], [0], [1], [0.5], [0]])


def quantile_cuts(values: Distribution, bins: int) -> Floats:
    """Return round cuts that make about this many equal bins.

    A value that fills a bin alone gets one, and the other values share the bins that are left.
    """
    starts, stops, heavy = np.zeros(1), np.array([values.rows], np.float64), np.empty(0)
    while True:
        ranks, steps = _even_ranks(starts, stops, max(bins - len(heavy), 1))
        picked = values.value_at(ranks)
        below, through = values.ranks_of(picked)
        is_heavy = through - below >= steps
        if not np.count_nonzero(is_heavy) or len(heavy) >= bins:
            break
        heavy = np.union1d(heavy, picked[is_heavy])
        below, through = values.ranks_of(heavy)
        starts, stops = np.append(0.0, through), np.append(below, values.rows)
    picked = round_cuts(values, ranks, steps * (_FINE_SLACK if bins > _FINE_FROM else _SLACK))
    if len(heavy):
        picked = np.concatenate([picked, heavy, just_below(heavy)])
    picked.sort()
    return picked


def round_cuts(values: Distribution, ranks: Floats, slack: Floats | float) -> Floats:
    """Return the roundest number within `slack` rows of each rank."""
    low, picked, high = values.value_at(ranks + slack * _SIDES)
    has_room = low < high
    picked[has_room] = shortest_decimals(low[has_room], high[has_room])
    return np.asarray(picked)


def width_cuts(values: Distribution, bins: int) -> Floats:
    """Return round cuts at equal steps over the range that is left without the outliers."""
    finite = without_infinities(values)
    if (few := finite.distinct(1)) is not None:
        return few
    trimmed = finite.rows * _TRIMMED_SHARE
    low, high = finite.value_at(np.array([np.floor(trimmed) + 1, finite.rows - trimmed]))
    if low >= high:
        low, high = finite.values[[0, -1]]
    step = high / bins - low / bins
    parts = np.arange(1, bins) / bins
    even = low * (1 - parts) + high * parts
    return np.sort(shortest_decimals(even - step * _SLACK, even + step * _SLACK))


def without_infinities(values: Distribution) -> Distribution:
    has_any = len(values.values) and (isinf(values.values[0]) or isinf(values.values[-1]))
    return values.without([-np.inf, np.inf]) if has_any else values


def just_below(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.nextafter(values, -np.inf)


def _even_ranks(starts: Floats, stops: Floats, bins: int) -> tuple[Floats, Floats | float]:
    """Return ranks that share the bins among the stretches by length, and the step at each."""
    lengths = stops - starts
    if len(lengths) == 1:
        step = lengths.item() / bins
        return starts.item() + np.arange(1.0, bins) * step, step
    pieces = np.maximum(np.rint(lengths * (bins / (lengths.sum() or 1.0))), 1).astype(np.intp)
    stretch = np.repeat(np.arange(len(lengths)), pieces - 1)
    within = np.arange(len(stretch)) - stretch.searchsorted(stretch) + 1
    steps = (lengths / pieces)[stretch]
    return starts[stretch] + within * steps, steps


@np.errstate(all="ignore")
def shortest_decimals(low: Floats, high: Floats) -> Floats:
    """Find in each range the number with the fewest digits such that low <= it < high.

    Among equally short ones, one that ends in 5 wins, and then the one nearest the middle.
    """
    # A unit is a tenth of the greatest power of ten that fits in the range.
    powers = np.floor(np.log10(high - low)) - 1.0
    whole = powers.astype(np.intp)
    up, down = _POWERS.take(whole, mode="clip"), _POWERS.take(-whole, mode="clip")
    trials = _multiples((low + high) * (0.5 * down / up)) * up / down
    found = _first_within(trials, low, high)
    is_exact = np.abs(powers) <= _EXACT_POWER
    if np.count_nonzero(is_exact) < len(powers):
        found[~is_exact] = _shortest_extremes(low[~is_exact], high[~is_exact])
    return found


@np.errstate(over="ignore", invalid="ignore")
def cuts_between(low: Floats, high: Floats) -> Floats:
    """Find the shortest decimal in each gap that also separates its two values as float32."""
    single_high = high.astype(np.float32)
    # From here up, a cut that is itself rounded to float32 would reach the upper value.
    ceiling = (single_high.astype(np.float64) + np.nextafter(single_high, -np.inf)) / 2
    safe_low, safe_high = np.maximum(low, low.astype(np.float32)), np.minimum(high, ceiling)
    exists = safe_low < safe_high
    return shortest_decimals(np.where(exists, safe_low, low), np.where(exists, safe_high, high))


def _shortest_extremes(low: Floats, high: Floats) -> Floats:
    """Find shortest decimals by way of text, for infinities and extreme powers of ten."""
    start = np.where(np.isinf(low), np.maximum(2 * np.minimum(high, 0) - 1, -_LARGEST), low)
    stop = np.where(np.isinf(high), np.minimum(start + np.abs(start) + 1, _LARGEST), high)
    widths = np.maximum(stop - start, np.spacing(np.abs(start) / 2))
    powers = np.floor(np.log10(np.clip(widths, 1e-320, _LARGEST))) - 1
    digits = _multiples((start / 2 + stop / 2) / 10**powers)
    trials = [
        [float(f"{each:.0f}e{power:.0f}") for each, power in zip(row, powers, strict=True)]
        for row in digits.tolist()
    ]
    return _first_within(np.array(trials), start, high)


def _multiples(middle: Floats) -> Floats:
    multiples: Floats = np.floor(middle / _STEPS + _OFFSETS) * _STEPS
    return multiples


def _first_within(trials: Floats, low: Floats, high: Floats) -> Floats:
    trials[-1] = low  # Always within.
    first = ((low <= trials) & (trials < high)).argmax(axis=0)
    found: Floats = trials[first, np.arange(len(low))] + 0.0
    return found
