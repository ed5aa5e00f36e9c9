"""From a distribution to its cuts: candidates, then a method, then the repair."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from binrules.data.counts.distributions import Distribution
from binrules.fitting.binning.candidates import (
    cuts_between,
    just_below,
    quantile_cuts,
    round_cuts,
    width_cuts,
)
from binrules.fitting.binning.constraints import Constraints, neighbours_of
from binrules.fitting.binning.methods import best_ks, chimerge, mdlp, tree
from binrules.fitting.binning.optimal import optimal
from binrules.fitting.binning.options import MOST_CANDIDATES, BinningError, BinOptions, Method
from binrules.fitting.binning.partition import Partition
from binrules.fitting.binning.repair import repair
from binrules.measures.stats import Floats, likelihood_ratios

_METHODS: dict[str, Callable[[Partition], None]] = {
    "optimal": optimal,
    "chimerge": chimerge,
    "ks": best_ks,
    "tree": tree,
    "mdlp": mdlp,
    "quantile": Partition.start_from_cells,
    "width": Partition.start_from_cells,
}

# candidates="auto" takes every value of a column that has few, and otherwise this many quantiles.
_FEW_VALUES = 100
_QUANTILES = 64
_LEAVES = 20
# The shares of the rows, finer than those quantiles, at which an end of the range is tried.
_TAIL_SHARES = (1 / 1024, 1 / 512, 1 / 256, 1 / 128)
# The fine bins from which a tree or MDLP picks candidates.
_FINE_QUANTILES = 1_000
_DOMINANT_SHARE = 0.8
# A search among more cells works on large arrays, and so gains from the thread that counted them.
_MOST_CELLS_TO_WAIT = 200


@dataclass(frozen=True)
class Cutting:
    """A partition, together with the values at which its edges stand.

    Edge k is `candidates[k - 1]`, in the gap from `lows` to `highs` there. `weights` counts
    the rows between the `counted` cuts, which also has those that part no rows.
    """

    candidates: Floats
    lows: Floats
    highs: Floats
    partition: Partition
    given: Sequence[float]
    counted: Floats
    weights: Floats

    def cuts_at(self, edges: Sequence[int]) -> list[float]:
        return _real_cuts([(self, edges)])[0]

    def cuts(self) -> list[float]:
        return cuts_of([self])[0]

    def counts(self) -> Floats:
        """Count the rows of each bin.

        Any cut in a gap parts the same rows, so this need not wait for `cuts`.
        """
        rough = {self.candidates.item(edge - 1) for edge in self.partition.edges[1:-1]}
        starts = self.counted.searchsorted(sorted({*rough, *self.given}), "right")
        return np.add.reduceat(self.weights, [0, *starts.tolist()])


def cuts_of(cuttings: Sequence[Cutting]) -> list[list[float]]:
    """Return the final cuts of several columns, which takes about as long as for one."""
    found = _real_cuts([(each, each.partition.edges[1:-1]) for each in cuttings])
    return [sorted({*cuts, *each.given}) for cuts, each in zip(found, cuttings, strict=True)]


def _real_cuts(wanted: Sequence[tuple[Cutting, Sequence[int]]]) -> list[list[float]]:
    """Return, for each edge, the user's own cut or the shortest decimal in its gap."""
    places = [(each, edge - 1) for each, edges in wanted for edge in edges]
    lows = np.array([each.lows[at] for each, at in places])
    highs = np.array([each.highs[at] for each, at in places])
    cuts = (
        rough if (rough := each.candidates.item(at)) in each.given else tidy
        for (each, at), tidy in zip(places, cuts_between(lows, highs).tolist(), strict=True)
    )
    return [list(islice(cuts, len(edges))) for _, edges in wanted]


def search_for_cuts(
    values: Distribution, limits: Constraints, forced: Sequence[float], *, is_numeric: bool
) -> Callable[[], Cutting]:
    """Count the cells between the candidates, and return the search among them.

    It cuts by the options' method, within the constraints and keeping the cuts that are `forced`.
    It can wait, since it doesn't hold on to the values.
    """
    options = limits.options
    cutting = _prepare(values, _candidates(values, limits), limits, forced)
    is_plain = not options.is_supervised or options.maximises_iv or options.candidates == "all"
    may_isolate = is_numeric and not is_plain and cutting.partition.size > 1
    dominant = _dominant_value(values) if may_isolate else None
    if dominant is None and cutting.partition.size <= _MOST_CELLS_TO_WAIT:
        return partial(_search, cutting)
    _search(cutting)
    if dominant is not None:
        cutting = _isolate(dominant, values, cutting, limits) or cutting
    return lambda: cutting


def cuts_among(
    values: Distribution, limits: Constraints, forced: Sequence[float], candidates: Sequence[float]
) -> Cutting:
    """Choose cuts by the options' method, but only among these, which stay as they are."""
    cutting = _search(_prepare(values, np.array(candidates, np.float64), limits, forced))
    return replace(cutting, lows=cutting.candidates, highs=np.nextafter(cutting.candidates, np.inf))


def given_cuts(values: Distribution, limits: Constraints, cuts: Sequence[float]) -> Cutting:
    """Take the user's cuts as they are, with no method and no repair."""
    return _prepare(values, np.empty(0), limits, cuts)


def _search(cutting: Cutting, held: Sequence[int] = ()) -> Cutting:
    """Bring a fresh cutting's partition to its final bins, which keep the `held` edges."""
    partition = cutting.partition
    # A forced cut with no rows on one side is no edge, but it does make a bin.
    partition.max_bins -= len(cutting.given) - len(partition.forced)
    for edge in sorted(set(held) - partition.forced):
        partition.split(edge, "a value that holds most rows gets a bin of its own")
        partition.forced.add(edge)
    partition.max_bins = max(partition.max_bins, len(partition))
    partition.min_bins = min(partition.min_bins, partition.max_bins, partition.size)
    if partition.size > 1:
        _METHODS[partition.limits.options.method](partition)
        repair(partition)
    return cutting


def _prepare(
    values: Distribution, candidates: Floats, limits: Constraints, given: Sequence[float]
) -> Cutting:
    """Count the cells between the candidates, keeping one cut for each gap between filled cells."""
    if given:
        candidates = np.union1d(candidates, given)
    weights = values.counts(candidates)
    rows = limits.rows(weights)
    filled = rows.sum(axis=1).nonzero()[0]
    chosen = candidates[filled[:-1]]
    forced = set()
    for cut in given:
        edge = int(filled.searchsorted(candidates.searchsorted(cut), "right"))
        if 0 < edge < len(filled):
            chosen[edge - 1] = cut
            forced.add(edge)
    partition = Partition(rows.take(filled, axis=0), limits, forced)
    return Cutting(chosen, *values.neighbours(chosen), partition, given, candidates, weights)


def _candidates(values: Distribution, limits: Constraints) -> Floats:
    options = limits.options
    source, count = options.candidates_from, options.candidates
    if not options.is_supervised:
        source, count = "width" if options.method == "width" else "quantile", options.max_bins
    if count == "all":
        if (distinct := values.distinct(MOST_CANDIDATES)) is None:
            raise BinningError(
                f"candidates='all' has a limit of {MOST_CANDIDATES:,} distinct values, and there "
                "are more. Give a count instead."
            )
        return distinct
    is_auto, count = count == "auto", _QUANTILES if count == "auto" else count
    if source == "width":
        return width_cuts(values, count)
    if source != "quantile":
        fine = _quantiles(values, max(_FINE_QUANTILES, count))
        return _cuts_by(source, values, fine, limits, count, 0)
    if (distinct := values.distinct(max(_FEW_VALUES, count) if is_auto else count)) is not None:
        return distinct
    quantiles = quantile_cuts(values, count)
    if is_auto and options.maximises_iv:
        # The last per cent of IV lies in the exact places where the event rate jumps.
        exact = _quantiles(values, MOST_CANDIDATES)
        return np.union1d(quantiles, _cuts_by("tree", values, exact, limits, _LEAVES, 1 / _LEAVES))
    if is_auto and options.is_supervised and len(tails := _severe_tails(values, limits)):
        return np.union1d(quantiles, tails)
    return quantiles


def _severe_tails(values: Distribution, limits: Constraints) -> Floats:
    """Return cuts within the first or the last quantile, if that end of the range stands out."""
    sizes = [size for share in _TAIL_SHARES if (size := values.rows * share) >= limits.least_rows]
    if not sizes:
        return np.empty(0)
    inward = np.array([*sizes, values.rows / _QUANTILES * 2])
    ranks = np.concatenate([inward, values.rows - inward[::-1]])
    cells = limits.rows(values.counts(values.value_at(ranks)))
    sums = np.array([cells, cells[::-1]])[:, : len(inward)].cumsum(axis=1)  # From each end.
    tails = sums[:, :-1]
    is_severe = (likelihood_ratios(tails, sums[:, -1:] - tails) >= limits.beyond_doubt).any(axis=1)
    severe = np.array([ranks, ranks[::-1]])[is_severe, : len(sizes)].ravel()
    return round_cuts(values, severe, sizes[0] / 2) if len(severe) else severe


def _quantiles(values: Distribution, count: int) -> Floats:
    distinct = values.distinct(count)
    return quantile_cuts(values, count) if distinct is None else distinct


def _cuts_by(
    method: Method, values: Distribution, fine: Floats, limits: Constraints, bins: int, share: float
) -> Floats:
    """Return another method's cuts, free of the constraints that the final bins are held to."""
    free = {"method": method, "max_bins": bins, "min_rows": 0, "min_share": share, "trend": "none"}
    options = BinOptions.model_construct().model_copy(
        update=free | {"min_per_class": 0, "balance": limits.options.balance}
    )
    loose = Constraints(options, limits.totals * limits.row_weights, limits.row_weights)
    return np.array(_search(_prepare(values, fine, loose, ())).cuts())


def _dominant_value(values: Distribution) -> Floats | None:
    """Return, as an array of one, the value that holds most rows, if any does."""
    median = values.value_at(np.array([values.rows / 2]))
    below, through = values.ranks_of(median)
    return median if through.item() - below.item() >= _DOMINANT_SHARE * values.rows else None


def _isolate(
    dominant: Floats, values: Distribution, cutting: Cutting, limits: Constraints
) -> Cutting | None:
    """Cut again so that the dominant value has a bin alone, if the constraints allow."""
    if len(cutting.partition) < 2:
        return None
    candidates = np.union1d(cutting.candidates, [just_below(dominant), dominant])
    fine = _prepare(values, candidates, limits, cutting.given)
    held = (np.flatnonzero((fine.lows == dominant) | (fine.highs == dominant)) + 1).tolist()
    if set(fine.cuts_at(held)) <= set(cutting.cuts()):
        return None
    trial = _search(fine, held)
    bins = trial.partition.bins()
    do_stand = all(limits.stands(rows, neighbours_of(bins, at)) for at, rows in enumerate(bins))
    return trial if do_stand and not any(limits.breaches(trial.counts())) else None
