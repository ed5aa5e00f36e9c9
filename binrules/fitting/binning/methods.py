"""The greedy binning methods: ChiMerge merges bins, and Best-KS, a tree and MDLP split them."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from heapq import heapify, heappop, heappush, heapreplace
from itertools import pairwise
from math import log

import numpy as np

from binrules.fitting.binning.partition import Partition
from binrules.measures import stats
from binrules.measures.stats import Floats, chi_square, log_likelihood
from binrules.spec.trends import event_rates, follows

# Gains that differ by less are ties, which the first cut wins.
_DECIMALS = 8

# An edge, and the event rate on each side of it.
_Split = tuple[int, list[float]]
_Splits = dict[tuple[int, int], _Split | None]


def chimerge(partition: Partition) -> None:
    """Merge the most alike neighbours, one pair at a time (Kerber, 1992)."""
    partition.start_from_cells()
    merge_alike(partition)


def merge_alike(partition: Partition) -> None:
    """Merge while there are too many bins, or the smallest chi-square is not significant."""
    edges, forced = partition.edges, partition.forced
    count = last = len(partition)
    fewest, most = partition.min_bins, partition.max_bins
    critical = partition.limits.critical
    bins = partition.cells.tolist() if count == partition.size else partition.bins()
    # Bin k starts at edges[k]. A merge keeps the left bin's number, and links around the right's.
    before, after = list(range(-1, count)), list(range(1, count + 2))
    # The statistic of each bin against the one before it, or -1 if they can't be merged.
    current = [-1.0, *map(chi_square, bins, bins[1:]), -1.0]
    for edge in forced:
        current[bisect_left(edges, edge)] = -1.0
    # An entry may be too low, and is raised only once it comes to the top.
    heap = [(statistic, right) for right, statistic in enumerate(current) if statistic >= 0.0]
    heapify(heap)
    labels = list(range(partition.limits.classes))
    too_many = f"more than max_bins = {most}"
    alike = f"p-value above {partition.limits.options.p_value}"
    changed, reasons = partition.changed, partition.reasons
    while heap and count > fewest:
        statistic, right = heap[0]
        if statistic < current[right]:
            heapreplace(heap, (current[right], right))
            continue
        heappop(heap)
        if statistic > current[right]:
            continue
        if statistic >= critical and count <= most:
            break
        left, following = before[right], after[right]
        changed.append(edges[right])
        reasons.append(alike if statistic < critical else too_many)
        merged, absorbed = bins[left], bins[right]
        for label in labels:
            merged[label] += absorbed[label]
        after[left], before[following], current[right] = following, left, -1.0
        count -= 1
        if (was := current[left]) >= 0.0:
            statistic = current[left] = chi_square(bins[before[left]], merged)
            if statistic < was:
                heappush(heap, (statistic, left))
        if (was := current[following]) >= 0.0:
            statistic = current[following] = chi_square(merged, bins[following])
            if statistic < was:
                heappush(heap, (statistic, following))
    partition.edges = [0]
    at = 0
    while at < last:
        at = after[at]
        partition.edges.append(edges[at])


def best_ks(partition: Partition) -> None:
    """Split each bin at its greatest KS, as long as the trend holds."""
    splits: _Splits = {}  # Each trend that is tried asks for much the same ones.
    if partition.trend != "auto":
        edges, _ = _ks_edges(partition, splits, partition.trend)
    else:
        edges, was_held_back = _ks_edges(partition, splits, "monotonic")
        if was_held_back:
            turning, _ = _ks_edges(partition, splits, "auto")
            gain = _fit(partition, turning) - _fit(partition, edges)
            if gain > partition.limits.options.turn_cost:
                edges = turning
    for edge in edges:
        partition.split(edge, "the greatest KS within the bin")


def tree(partition: Partition) -> None:
    """Split wherever Gini impurity falls the most."""
    totals = partition.limits.totals[:, None, None]
    class_weights = totals.mean() / totals if partition.limits.options.balance else 1.0

    def purities(by_class: Floats) -> Floats:
        return _purities(by_class * class_weights)

    def best_split(low: int, high: int) -> tuple[float, int]:
        return _best(split_gains(partition, low, high, purities), low)

    _grow(partition, best_split, "the greatest fall in Gini impurity")


def mdlp(partition: Partition) -> None:
    """Split while the entropy saved pays for describing the cut (Fayyad and Irani, 1993)."""

    def best_split(low: int, high: int) -> tuple[float, int]:
        gain, edge = _best(split_gains(partition, low, high, likelihoods), low)
        if gain <= 0:
            return gain, edge
        sides = [(low, high), (low, edge), (edge, high)]
        table = np.array([partition.counts(*side) for side in sides])
        rows, classes = table.sum(axis=1), np.count_nonzero(table, axis=1)
        whole, left, right = -classes * stats.log_likelihoods(table) / rows
        cost = log(max(rows[0] - 1, 1)) + log(3 ** int(classes[0]) - 2) - (whole - left - right)
        return gain if gain > cost else 0.0, edge

    _grow(partition, best_split, "the entropy saved exceeds the cut's description length")


def split_gains(
    partition: Partition, low: int, high: int, score: Callable[[Floats], Floats]
) -> Floats:
    """Return what a split at each inner edge adds to the score, or -inf if a side is too small."""
    sums, limits = partition.cumulative, partition.limits
    gains = np.full(max(high - low - 1, 0), -np.inf)
    sides = np.empty((len(sums), 2, high - low))  # Classes × left and right × edges.
    np.subtract(sums[:, low + 1 : high + 1], sums[:, low, None], out=sides[:, 0])
    np.subtract(sums[:, high, None], sums[:, low + 1 : high + 1], out=sides[:, 1])
    are_large = limits.are_large(sides[..., :-1])
    allowed = are_large[0] & are_large[1]
    if not len(places := allowed.nonzero()[0]):
        return gains
    # If any side is thin, the narrowest on the left or on the right is.
    if any(
        map(limits.is_thin, [sides[:, 0, places[0]].tolist(), sides[:, 1, places[-1]].tolist()])
    ):
        doubted = np.flatnonzero(allowed & limits.are_thin(sides[..., :-1]).any(axis=0))
        left, right = sides[:, 0].T[doubted], sides[:, 1].T[doubted]
        allowed[doubted] = stats.likelihood_ratios(left, right) >= limits.beyond_doubt
    sides[:, 1, -1] = sides[:, 0, -1]  # The last place holds the whole bin, and no empty side.
    left, right = score(sides)
    return np.where(allowed, (left + right - left[-1])[:-1].round(_DECIMALS), gains)


def likelihoods(by_class: Floats) -> Floats:
    return stats.log_likelihoods(by_class.T).T


def _purities(by_class: Floats) -> Floats:
    purities: Floats = (by_class * by_class).sum(axis=0) / by_class.sum(axis=0)
    return purities


def _best(gains: Floats, low: int) -> tuple[float, int]:
    if not len(gains):
        return 0.0, low
    at = int(gains.argmax())
    return gains.item(at), low + 1 + at


def _grow(
    partition: Partition, best_split: Callable[[int, int], tuple[float, int]], reason: str
) -> None:
    """Always split the bin that gains the most."""
    heap: list[tuple[float, int, int, int]] = []
    fresh = list(pairwise(partition.edges))
    while len(partition) < partition.max_bins:
        for low, high in fresh:
            gain, edge = best_split(low, high)
            if gain > 0:
                heappush(heap, (-gain, edge, low, high))
        if not heap:
            break
        _, edge, low, high = heappop(heap)
        partition.split(edge, reason)
        fresh = [(low, edge), (edge, high)]


def _ks_split(partition: Partition, low: int, high: int) -> _Split | None:
    """Find the split at the greatest KS within the bin, unless a side would be too small."""
    all_goods, all_bads = partition.counts(low, high)
    if high - low < 2 or all_goods + all_bads < 2 * partition.limits.least_rows:
        return None
    goods, bads = partition.cumulative[0, low:high], partition.cumulative[1, low:high]
    # Cross-multiplied shares are whole numbers, so that equal gaps tie exactly.
    gaps = (goods - goods.item(0)) * all_bads - (bads - bads.item(0)) * all_goods
    edge = low + int(abs(gaps).argmax())
    left, right, stands = (
        partition.counts(low, edge),
        partition.counts(edge, high),
        partition.limits.stands,
    )
    if edge == low or not (stands(left, [right]) and stands(right, [left])):
        return None
    return edge, event_rates([left, right])


def _ks_edges(partition: Partition, splits: _Splits, trend: str) -> tuple[list[int], bool]:
    """Return the edges in the order found, and whether the trend refused any."""
    edges, rates = list(partition.edges), event_rates(partition.bins())
    waiting = deque(pairwise(edges))
    found: list[int] = []
    was_held_back = False
    while waiting and len(rates) < partition.max_bins:
        low, high = waiting.popleft()
        if (low, high) not in splits:
            splits[low, high] = _ks_split(partition, low, high)
        if (split := splits[low, high]) is None:
            continue
        edge, halves = split
        at = edges.index(low)
        trial = [*rates[:at], *halves, *rates[at + 1 :]]
        if not follows(trial, trend):
            was_held_back = True
            continue
        rates = trial
        edges.insert(at + 1, edge)
        found.append(edge)
        waiting += [(low, edge), (edge, high)]
    return found, was_held_back


def _fit(partition: Partition, added: list[int]) -> float:
    edges = sorted([*partition.edges, *added])
    return sum(log_likelihood(*partition.counts(low, high)) for low, high in pairwise(edges))
