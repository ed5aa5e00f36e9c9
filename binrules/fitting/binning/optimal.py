"""The best bins over the candidates, exactly, by dynamic programming.

The full programme is dear, so looser problems are solved first: bins of any shape, and a shape's
bins of any size. Their answer is usually allowed, or scores too little to matter.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from binrules.fitting.binning.options import BinningError
from binrules.fitting.binning.partition import Partition
from binrules.fitting.binning.spans import Spans, spans_of
from binrules.measures import stats
from binrules.measures.stats import Floats
from binrules.spec.trends import DIRECTIONS, MONOTONE, TURNING, event_rates, follows

MOST_CELLS = 1_000
MOST_CELLS_WITH_P_VALUE = 400
_MOST_STATES = 20_000_000

# Times the log of the candidates, this keeps some 19 in 20 columns of noise in one bin.
_SEARCH_COST = 1.5

_EDGE_BITS = 11
_RATE_STEPS = 2.0**50
# Scores that differ by less are ties, which the fewer bins win.
_TIE = 1e-7

_Step = Callable[[Floats], Floats]


class _Solution(NamedTuple):
    score: float
    edges: list[int]


class _Choice(NamedTuple):
    """How the number of bins is chosen."""

    most_bins: int
    search_cost: float

    def among(self, scores: Sequence[float], fewest: int) -> tuple[float, int]:
        """Choose among the best scores of 1, 2, 3… bins. No bins means that none is allowed."""
        best, best_bins = -np.inf, 0
        for bins, score in enumerate(scores, 1):
            net = score - self.search_cost if bins > 1 else score
            if bins >= fewest and net > best + _TIE:
                best, best_bins = net, bins
        return best, best_bins


def optimal(partition: Partition) -> None:
    """Split the partition into the bins that score best within the constraints.

    Where no binning meets every constraint, they give way from the lowest precedence up.
    """
    search = _Search(partition)
    critical, trend, fewest = partition.limits.critical, partition.trend, partition.min_bins
    attempts = [(trend, critical, fewest), (trend, 0, fewest), ("none", 0, fewest)]
    for attempt in dict.fromkeys([*attempts, (trend, 0, 1), ("none", 0, 1)]):
        if solution := search.best(*attempt):
            reason = f"in the best binning by {partition.limits.options.objective}"
            for edge in (search.edges[at] for at in solution.edges):
                if edge not in partition.edges:
                    partition.split(edge, reason)
            return


def cost_of_first_cut(partition: Partition) -> float:
    """Return the log-likelihood that a feature must gain to have two bins rather than one."""
    return _search_cost(partition) + partition.limits.options.bin_cost


def _search_cost(partition: Partition) -> float:
    """The best of many cuts gains something by luck, so leaving one bin costs this much extra."""
    return _SEARCH_COST * log(partition.size)


class _Search:
    """One partition's search. Its spans and solutions go by position in `edges`."""

    def __init__(self, partition: Partition) -> None:
        self.partition, self.options = partition, partition.limits.options
        most_bins = min(partition.max_bins, partition.size)
        _refuse_above(min(MOST_CELLS, int((_MOST_STATES / most_bins) ** 0.5)), partition.size)
        edges = _usable_edges(partition)
        self.edges: list[int] = edges.tolist()
        self.sums = partition.cumulative.take(edges, axis=1)
        spans = self.spans = spans_of(len(self.edges))
        # The bin between every two edges, as classes × bins.
        self.bins = self.sums.take(spans.ends, axis=1) - self.sums.take(spans.starts, axis=1)
        self.sizes = self.bins[0] + self.bins[1]
        self.by_likelihood = self.options.objective == "likelihood"
        self.fits, self.scores = self._bin_scores()
        self.choice = _Choice(most_bins, _search_cost(partition) if self.by_likelihood else 0.0)
        self._programmes: dict[float, _Programme] = {}

    def best(self, trend: str, critical: float, fewest: int) -> _Solution | None:
        # Looser problems are cheaper, and their answer often happens to be allowed.
        loose = (
            self.best(trend, 0, fewest) if critical else self._free(self.spans, self.scores, fewest)
        )
        if loose is None or self._is_allowed(loose, trend, critical):
            return loose
        if critical:
            _refuse_above(MOST_CELLS_WITH_P_VALUE, self.partition.size)
        if trend not in ("auto", "monotonic"):
            return self._best_of([trend], critical, fewest)
        monotone = self._best_of(MONOTONE, critical, fewest)
        needed = monotone.score + self.options.turn_cost if monotone else -np.inf
        if trend == "monotonic" or (not critical and loose.score <= needed):
            return monotone
        turning = self._best_of(TURNING, critical, fewest, needed)
        return turning if turning and turning.score > needed else monotone

    def _best_of(
        self, shapes: Sequence[Any], critical: float, fewest: int, needed: float = -np.inf
    ) -> _Solution | None:
        """Find the best bins of any of these shapes, unless they score less than is `needed`."""
        bounded = [each for each in shapes if self.by_likelihood and each in DIRECTIONS]
        bounds = {each: self._without_minimums(DIRECTIONS[each]) for each in bounded}
        found: dict[str, _Solution] = {}
        for shape in sorted(bounds, key=lambda each: -bounds[each].score) or shapes:
            if (bound := bounds.get(shape)) and bound.score < needed - _TIE:
                break
            if (
                bound
                and self._keeps_score(bound, fewest)
                and self._is_allowed(bound, shape, critical)
            ):
                solution: _Solution | None = bound
            else:
                solution = self._programme(critical).solve(DIRECTIONS.get(shape, (0,)), fewest)
            if solution:
                found[shape], needed = solution, max(needed, solution.score)
        return reduce(_better, map(found.get, shapes))

    def _programme(self, critical: float) -> "_Programme":
        if critical not in self._programmes:
            self._programmes[critical] = _Programme(self, critical)
        return self._programmes[critical]

    def _is_allowed(self, solution: _Solution, trend: str, critical: float) -> bool:
        edges = [self.edges[at] for at in solution.edges]
        bins = list(map(self.partition.counts, edges, edges[1:]))
        if critical and any(each < critical for each in map(stats.chi_square, bins, bins[1:])):
            return False
        return follows(event_rates(bins), "monotonic" if trend == "auto" else trend)

    def _keeps_score(self, solution: _Solution, fewest: int) -> bool:
        """Tell whether bins that were found without the minimums lose nothing by them."""
        bins = list(map(self.spans.place_of, solution.edges, solution.edges[1:]))
        return len(bins) >= fewest and all(self.scores[at] == self.fits[at] for at in bins)

    def _bin_scores(self) -> tuple[Floats, Floats]:
        """Score every possible bin in units of log-likelihood: freely, and under the minimums.

        A bin that is not allowed scores -inf.
        """
        limits, bins, sizes = self.partition.limits, self.bins, self.sizes
        if self.by_likelihood:
            fits = stats.log_likelihoods_by_class(bins, sizes) - self.options.bin_cost
        else:
            totals = limits.totals
            # For a weak feature, this multiple of IV is the gain in log-likelihood.
            fits = stats.information(bins.T, totals) * (totals.prod() / totals.sum() / 2)
        # A thin bin then stays only where it gains beyond doubt over any binning without it.
        scores = fits.copy()
        scores[limits.are_thin(bins, sizes)] -= limits.beyond_doubt / 2
        is_allowed = limits.are_large(bins, sizes)
        if self.partition.forced or len(self.edges) == 2:
            # Forced cuts outrank the minimums.
            fixed = np.searchsorted(self.edges, self.partition.edges)
            starts, ends = self.spans.starts, self.spans.ends
            stretches = fixed.searchsorted(starts, "right")
            is_allowed |= (starts == fixed[stretches - 1]) & (ends == fixed[stretches])
            is_allowed &= ends <= fixed[stretches]
        scores[~is_allowed] = -np.inf
        return fits, scores

    def _free(self, spans: Spans, scores: Floats, fewest: int) -> _Solution | None:
        """Find the best bins of any shape."""
        best = spans.best_chains(scores, min(self.choice.most_bins, spans.edges - 1))
        score, bins = self.choice.among(best[:, -1].tolist(), fewest)
        return _Solution(score, spans.trace(scores, best, bins)) if bins else None

    def _without_minimums(self, directions: tuple[int, ...]) -> _Solution:
        """Find the likeliest bins of a shape, however small. No allowed bins can score more.

        At given rates, a cut's likelihood is linear in the goods and bads before it, so the best
        cuts are corners of a convex hull. On a rise, such a bin has a higher rate than any bin
        that could end where it starts; on a fall, than any that could start where it ends. Bins
        like these follow the shape in any combination.
        """
        spans, (rates, before, after) = self.spans, self._rates[directions[0]]
        if len(directions) == 1:
            lowest_after = -self._rates[-directions[0]][2]
            edges = (lowest_after > before).nonzero()[0]
            solution = self._free(spans_of(len(edges)), self.fits[spans.among(edges)], 1)
            assert solution is not None
            return _Solution(solution.score, edges.take(solution.edges).tolist())
        is_kept = rates > np.minimum(before.take(spans.starts), after.take(spans.ends))
        solution = self._free(spans, np.where(is_kept, self.fits, -np.inf), 1)
        assert solution is not None
        return solution

    @cached_property
    def _rates(self) -> dict[int, tuple[Floats, Floats, Floats]]:
        """By direction, each bin's event rate times that direction, and the `highest` of those."""
        rates = self.bins[1] / self.sizes
        return {sign: (own, *self.spans.highest(own)) for sign, own in ((1, rates), (-1, -rates))}


class _Programme:
    """The search for bins whose neighbours must suit each other.

    A layer is a matrix for one number of bins: at (i, j) it holds the best score of the cells
    before edge j when the last bin starts at edge i. The next layer puts a bin (i, j) after the
    best bin (h, i) that the trend and the significance test allow beside it.
    """

    def __init__(self, search: _Search, critical: float) -> None:
        self.choice, self.critical = search.choice, critical
        self._steps: dict[int, _Step] = {}
        self.size = len(search.edges) - 1
        self.scores = search.spans.as_matrix(search.scores, -np.inf)
        # Classes × starts × ends. Row i of the rates holds the bins that end or start at edge i.
        self.counts = search.sums[:, None, :] - search.sums[:, :, None]
        rows = self.counts[0] + self.counts[1]
        np.fill_diagonal(rows, 1.0)
        self.rates = (self.counts[1] / rows * _RATE_STEPS).astype(np.int64)

    def solve(self, directions: tuple[int, ...], fewest: int) -> _Solution | None:
        """Find the best bins whose event rate takes these `directions` in turn, where 0 is any."""
        steps = list(map(self._step, directions))
        first = np.full_like(self.scores, -np.inf)
        first[0] = self.scores[0]
        # Each phase holds the best binnings that have got no further than its direction.
        layers = [[first] * len(directions)]
        while len(layers) < min(self.choice.most_bins, self.size):
            phases: list[Floats] = []
            for layer, step in zip(layers[-1], steps, strict=True):
                extended = step(layer) + self.scores
                phases.append(np.maximum(extended, phases[-1]) if phases else extended)
            layers.append(phases)
        ends = np.max([phases[-1][:, -1] for phases in layers], axis=1)
        score, bins = self.choice.among(ends.tolist(), fewest)
        if not bins:
            return None
        return _Solution(score, self._trace(layers[:bins], directions))

    def _trace(self, layers: list[list[Floats]], directions: tuple[int, ...]) -> list[int]:
        phase = len(directions) - 1
        edges = [self.size, int(layers[-1][phase][:, -1].argmax())]
        for at in range(len(layers) - 1, 0, -1):
            high, low = edges[-2:]
            if phase and layers[at][0][low, high] == layers[at][1][low, high]:
                phase = 0
            allowed = self._may_precede(low, directions[phase])[:, high - low - 1]
            edges.append(int(np.where(allowed, layers[at - 1][phase][:low, low], -np.inf).argmax()))
        return edges[::-1]

    def _may_precede(self, edge: int, direction: int) -> NDArray[Any]:
        """Tell, by start and end, whether a bin that ends at `edge` may precede the next one."""
        signed = direction * self.rates[edge]
        allowed: NDArray[Any] = signed[edge + 1 :] > signed[:edge, None] - (direction == 0)
        return allowed & self._differences[edge] if self.critical else allowed

    @cached_property
    def _differences(self) -> list[NDArray[Any]]:
        """For each edge, whether each bin that ends there differs enough from each next one."""
        pairs = (
            (self.counts[:, :edge, edge].T[:, None], self.counts[:, edge, edge + 1 :].T[None])
            for edge in range(self.size)
        )
        return [stats.chi_squares(*pair) >= self.critical for pair in pairs]

    def _step(self, direction: int) -> _Step:
        """Return the function that gives, from a layer, the best score that each bin may follow."""
        if direction not in self._steps:
            build = self._tested_step if self.critical else self._sorted_step
            self._steps[direction] = build(direction)
        return self._steps[direction]

    def _sorted_step(self, direction: int) -> _Step:
        """Return a faster `_step`, for when only the direction matters.

        With each edge's bins in order of rate, the best before a bin is a running maximum.
        """
        width = self.size + 1
        edges = np.arange(width)
        # On a tie the bin that starts at the edge sorts first, which makes the trend strict.
        keys = (direction * self.rates << _EDGE_BITS) + (self.size - edges)
        keys.sort(axis=1)
        order = self.size - (keys & (2**_EDGE_BITS - 1))
        gather = order * width + edges[:, None]
        scatter = np.empty((width, width), np.intp)
        scatter.ravel()[(order + edges[:, None] * width).ravel()] = np.arange(width * width)
        return lambda layer: np.fmax.accumulate(layer.take(gather), axis=1).take(scatter)

    def _tested_step(self, direction: int) -> _Step:
        allowed = {edge: self._may_precede(edge, direction) for edge in range(1, self.size)}

        def step(layer: Floats) -> Floats:
            best = np.full_like(layer, -np.inf)
            for edge, mask in allowed.items():
                best[edge, edge + 1 :] = np.where(mask, layer[:edge, edge, None], -np.inf).max(0)
            return best

        return step


def _usable_edges(partition: Partition) -> NDArray[np.intp]:
    """List the edges that are fixed, or have enough rows for a bin on each side."""
    sums = partition.cumulative
    are_large = partition.limits.are_large(np.concatenate([sums, sums[:, -1:] - sums], axis=1))
    is_usable = are_large[: partition.size + 1] & are_large[partition.size + 1 :]
    is_usable.put(partition.edges, True)
    return is_usable.nonzero()[0]


def _better(first: _Solution | None, second: _Solution | None) -> _Solution | None:
    return second if not first or (second and second.score > first.score + _TIE) else first


def _refuse_above(limit: int, size: int) -> None:
    if size > limit:
        raise BinningError(
            f"with these options the optimal method has a limit of {limit:,} candidates, but there "
            f"are {size:,}. Give a lower count as candidates, or use the method chimerge."
        )
