"""Where missing values, special codes and unlisted categories go."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Any

from binrules.fitting.binning.columns import ColumnBins
from binrules.fitting.binning.options import BinningError, FeatureOptions, NamedBin, Placement
from binrules.fitting.binning.repair import rate_distance
from binrules.measures.stats import Floats
from binrules.spec.paths import Path
from binrules.spec.trends import event_rates

FEWEST_TO_JUDGE = 20


@dataclass(frozen=True)
class Placed:
    """An outcome outside the regular bins. With `as_bin`, its rows count in that bin.

    It `is_too_small` if only the minimums kept it from having a bin of its own.
    """

    path: Path
    weights: Floats
    as_bin: int | None = None
    reason: str = ""
    is_neutral: bool = False
    is_too_small: bool = False


def place_outcomes(column: ColumnBins, options: FeatureOptions, *, is_inner: bool) -> list[Placed]:
    """Decide where each special group goes, then missing values, then unlisted categories."""
    wanted: list[tuple[Path, Floats, Placement]] = []
    for position, (group, weights) in enumerate(column.special):
        wanted.append((("special", position), weights, group.placement))
    wanted.append((("missing",), column.missing, options.missing))
    if column.other is not None:
        wanted.append((("other",), column.other, options.other))

    def place(path: Path, weights: Floats, placement: Placement) -> Placed:
        if placement == "auto" and column.filled_bins:
            if path == ("missing",) and _is_risk_unknown(column, weights):
                reason = "too few rows to judge: joins the riskiest bin"
                return Placed(path, weights, _riskiest_bin(column), reason)
            if is_inner and not weights.any():
                return _typical_bin(column, path, weights)
        return _place(column, path, weights, placement)

    placed = [place(*each) for each in wanted]
    for position, (group, _) in enumerate(column.special):
        if group.is_by_default:
            placed[position] = _without_luck(column, placed[position])
    return placed


def joined_table(column: ColumnBins, placed: list[Placed]) -> Floats:
    """Count each regular bin with the outcomes that joined it."""
    table = column.table.copy()
    for each in placed:
        if each.as_bin is not None:
            table[each.as_bin] += each.weights
    return table


def _without_luck(column: ColumnBins, code: Placed) -> Placed:
    """Join a code to the most similar bin if a few rows would give it the most or least points."""
    limits = column.limits
    bins = list(column.filled_bins.values())
    if not limits.is_lucky_extreme(limits.rows(code.weights).tolist(), bins):
        return code
    similar = _place(column, code.path, code.weights, "similar")
    reason = "extreme, but on too few rows to be sure: joins the most similar bin"
    return replace(similar, reason=reason, is_too_small=True)


def _is_risk_unknown(column: ColumnBins, weights: Floats) -> bool:
    """Tell whether training had no such rows, or so few that luck would choose their bin."""
    limits = column.limits
    rows = limits.rows(weights).tolist()
    is_thin = sum(rows) < min(limits.options.min_rows, FEWEST_TO_JUDGE)
    return limits.classes == 2 and (is_thin or not any(rows))


def _typical_bin(column: ColumnBins, path: Path, weights: Floats) -> Placed:
    """Send an empty outcome of a second level to the bin that is most like the outer bin.

    WOE 0 would cancel what the first column says, so the row keeps its outer bin's risk.
    """
    bins, outer = column.filled_bins, column.limits.rows(column.table).sum(axis=0).tolist()
    typical = min(bins, key=lambda at: rate_distance(outer, bins[at]))
    return Placed(path, weights, typical, "no rows: joins the bin most like the outer one")


def _place(column: ColumnBins, path: Path, weights: Floats, placement: Placement) -> Placed:
    if isinstance(placement, NamedBin):
        return Placed(path, weights, _named_bin(column, placement, path), "the bin that was named")
    if placement in ("own", "neutral") or (placement != "riskiest" and not any(weights.tolist())):
        return Placed(path, weights, is_neutral=placement == "neutral")
    limits, bins = column.limits, column.filled_bins
    if bins and placement == "riskiest":
        return Placed(path, weights, _riskiest_bin(column), "the riskiest bin")
    rows = limits.rows(weights).tolist()
    if not (bins and any(rows)):
        return Placed(path, weights)
    similar = min(bins, key=lambda at: rate_distance(rows, bins[at]))
    if placement == "auto" and limits.stands(rows, [bins[similar]]):
        return Placed(path, weights)
    cause = f"below {limits.unmet_minimum(rows)}: joins " if placement == "auto" else ""
    return Placed(
        path, weights, similar, f"{cause}the most similar bin", is_too_small=placement == "auto"
    )


def _riskiest_bin(column: ColumnBins) -> int:
    rates = event_rates(list(column.filled_bins.values()))
    return list(column.filled_bins)[rates.index(max(rates))]


def _named_bin(column: ColumnBins, named: NamedBin, path: Path) -> int:
    value: Any = named.as_value
    if named.as_bin is not None:
        if named.as_bin < len(column.bins):
            return named.as_bin
        problem = f"there is no bin {named.as_bin}: the {len(column.bins)} bins count from 0"
    else:
        if column.levels is None and not isinstance(value, str):
            return bisect_left(column.cutting.cuts(), value)
        for position, each in enumerate(column.bins):
            if value in each.get("values", ()):
                return position
        problem = f"no bin holds {value!r}"
    raise BinningError(f"{path[0]} can't go where it was told to, since {problem}.")
