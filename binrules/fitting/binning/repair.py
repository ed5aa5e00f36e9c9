"""The one step that brings any method's bins within the constraints.

Bins only grow, and pooling neighbours keeps a trend. But a thin bin stands by its neighbours, so
it is judged again once those have merged.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from binrules.fitting.binning.constraints import neighbours_of
from binrules.fitting.binning.methods import likelihoods, merge_alike, split_gains
from binrules.fitting.binning.partition import Partition
from binrules.measures.stats import chi_square, log_likelihood
from binrules.spec.evidence import Trend
from binrules.spec.trends import ALLOWED, DIRECTIONS, MONOTONE, Bins, event_rates, follows

_Counts = list[list[float]]


class _Merge(NamedTuple):
    """The removal of an edge, for the sake of the bin at `start`. The lowest rank goes first."""

    rank: float
    start: int
    edge: int
    reason: str


def repair(partition: Partition) -> None:
    """Merge and split a method's bins until they meet the constraints, as far as they can."""
    bins = partition.bins()  # Each step keeps these counts up to date.
    _join_weak_bins(partition, bins, judges_turn=False)
    # These methods have already weighed the evidence for their turn.
    _hold_trend(partition, bins, keeps_turn=partition.limits.options.method in ("optimal", "ks"))
    _merge_to_limits(partition, bins)
    while _join_weak_bins(partition, bins, judges_turn=True):
        _hold_trend(partition, bins, keeps_turn=False)
        _merge_to_limits(partition, bins)
    _add_bins(partition)


def rate_distance(first: list[float], second: list[float]) -> float:
    """Measure how far apart two bins' class shares are. Unlike chi-square, this ignores size."""
    first_rows, second_rows = sum(first), sum(second)
    gaps = [abs(a / first_rows - b / second_rows) for a, b in zip(first, second, strict=True)]
    return round(sum(gaps), 12)


def _merge_to_limits(partition: Partition, bins: _Counts) -> None:
    critical = partition.limits.critical
    are_alike = critical and min(map(chi_square, bins, bins[1:]), default=critical) < critical
    if are_alike or len(partition) > partition.max_bins:
        merge_alike(partition)
        bins[:] = partition.bins()


def _merge_in_turn(
    partition: Partition, bins: _Counts, judge: Callable[[int], _Merge | None]
) -> None:
    """Make the merges that `judge` asks for at each position in `bins`, the most urgent first.

    It may look two bins back and one ahead, so a merge changes only the verdicts near it.
    """
    edges = partition.edges
    waiting: list[_Merge] = []
    latest: dict[int, _Merge | None] = {}

    def judge_between(start: int, stop: int) -> None:
        for at in range(max(start, 0), min(stop, len(bins))):
            merge = latest[edges[at]] = judge(at)
            if merge:
                heappush(waiting, merge)

    judge_between(0, len(bins))
    while waiting:
        merge = heappop(waiting)
        if merge is latest[merge.start]:
            left = bisect_left(edges, merge.edge) - 1
            partition.merge(merge.edge, merge.reason)
            bins[left : left + 2] = [partition.counts(edges[left], edges[left + 1])]
            latest[merge.edge] = None
            judge_between(left - 1, left + 3)


def _join_weak_bins(partition: Partition, bins: _Counts, *, judges_turn: bool) -> bool:
    """Merge each bin that doesn't stand with its more similar neighbour, the smallest first.

    Return whether there was any.
    """
    edges, limits = partition.edges, partition.limits
    if all(map(limits.is_ample, bins)):
        return False
    fixed, before = {0, partition.size, *partition.forced}, len(bins)

    def judge(at: int) -> _Merge | None:
        if limits.is_ample(rows := bins[at]) or (edges[at] in fixed and edges[at + 1] in fixed):
            return None
        beside = neighbours_of(bins, at)
        if not limits.stands(rows, beside):
            weakness = f"below {limits.unmet_minimum(rows)}"
        elif judges_turn and limits.is_lucky_turn(rows, beside):
            weakness = "too thin to turn the trend"
        else:
            return None
        _, edge = min(
            (rate_distance(rows, bins[side]), edge)
            for side, edge in [(at - 1, edges[at]), (at + 1, edges[at + 1])]
            if edge not in fixed
        )
        return _Merge(sum(rows), edges[at], edge, f"{weakness}: joins its more similar neighbour")

    _merge_in_turn(partition, bins, judge)
    return len(bins) < before


def _hold_trend(partition: Partition, bins: _Counts, *, keeps_turn: bool) -> None:
    """Merge the neighbours that run against the best shape, the most alike first."""
    trend, edges = partition.trend, partition.edges
    if follows(event_rates(bins), "monotonic" if trend == "auto" and not keeps_turn else trend):
        return
    shape, before_turn = best_shape(bins, trend, partition.limits.options.turn_cost)
    turn, first = edges[before_turn], DIRECTIONS[shape][0]
    fixed = {0, partition.size, *partition.forced}
    can_hold = follows(event_rates([*starmap(partition.counts, pairwise(sorted(fixed)))]), shape)

    def is_against(at: int) -> bool:
        before, after = event_rates(bins[at - 1 : at + 1])
        rise = first * (after - before)
        return not (rise > 0 if edges[at] < turn else rise < 0 if edges[at] > turn else rise != 0)

    def judge(at: int) -> _Merge | None:
        if edges[at] in fixed:
            return None
        # A forced cut stays, but wider bins beside it may bring it into line.
        forced = [side for side in (at - 1, at + 1) if can_hold and edges[side] in partition.forced]
        if not any(map(is_against, (at, *forced))):
            return None
        statistic = chi_square(bins[at - 1], bins[at])
        return _Merge(statistic, edges[at], edges[at], f"against the trend ({shape})")

    _merge_in_turn(partition, bins, judge)


def _add_bins(partition: Partition) -> None:
    """Reach min_bins by the best splits that leave large bins, and keep the trend if any does."""
    if len(partition) >= partition.min_bins:
        return
    gains, fresh = np.full(partition.size, -np.inf), partition.edges
    while len(partition) < partition.min_bins:
        for low, high in pairwise(fresh):
            gains[low], gains[low + 1 : high] = (
                -np.inf,
                split_gains(partition, low, high, likelihoods),
            )
        ranked = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > -np.inf)].tolist()
        if not ranked:
            return
        edge = next(_splits_keeping_trend(partition, ranked), ranked[0])
        at = bisect_left(partition.edges, edge)
        partition.split(edge, f"fewer than min_bins = {partition.min_bins}")
        fresh = partition.edges[at - 1 : at + 2]


def _splits_keeping_trend(partition: Partition, ranked: list[int]) -> Iterator[int]:
    """Yield the edges whose split keeps the trend. Those that spare it a turn come first."""
    edges, rates, trend = partition.edges, event_rates(partition.bins()), partition.trend
    is_unturned = trend == "auto" and follows(rates, "monotonic")
    for each in ["monotonic", trend] if is_unturned else [trend]:
        for edge in ranked:
            at = bisect_left(edges, edge)
            halves = [partition.counts(edges[at - 1], edge), partition.counts(edge, edges[at])]
            if follows([*rates[: at - 1], *event_rates(halves), *rates[at:]], each):
                yield edge


def best_shape(bins: Bins, trend: str, turn_cost: float) -> tuple[Trend, int]:
    """Find the allowed shape that loses the least likelihood, and the bins before its turn."""
    rising = {1: _prefix_fits(bins, 1), -1: _prefix_fits(bins, -1)}
    fits: list[tuple[float, Trend, int]] = []
    cost = turn_cost if trend == "auto" else 0.0
    unpooled = sum(log_likelihood(*each) for each in bins)
    for shape in ALLOWED[trend]:
        first = DIRECTIONS[shape][0]
        if shape in MONOTONE:
            fits.append((rising[first][-1], shape, len(bins)))
        elif unpooled - cost > max(fits)[0]:
            heads, tails = rising[first], _prefix_fits(bins[::-1], first)[::-1]
            fits += [(heads[at] + tails[at] - cost, shape, at) for at in range(1, len(bins))]
    return max(fits, key=lambda fit: round(fit[0], 6))[1:]


def _prefix_fits(bins: Bins, direction: int) -> list[float]:
    """Return the log-likelihood of the first 0, 1, 2… bins, pooled to follow the direction."""
    pools: list[tuple[float, float, float]] = []
    fits = [0.0]
    for goods, bads in bins:
        while pools and direction * (bads * pools[-1][0] - goods * pools[-1][1]) <= 0:
            pooled_goods, pooled_bads, _ = pools.pop()
            goods, bads = goods + pooled_goods, bads + pooled_bads
        fits.append((pools[-1][2] if pools else 0.0) + log_likelihood(goods, bads))
        pools.append((goods, bads, fits[-1]))
    return fits
