"""Why a feature ended in one bin, in the words of the constraint that did it."""

from collections.abc import Sequence

import numpy as np

from binrules.fitting.binning.columns import ColumnBins
from binrules.fitting.binning.constraints import Constraints
from binrules.fitting.binning.missing_and_special import Placed
from binrules.fitting.binning.optimal import cost_of_first_cut
from binrules.fitting.binning.partition import Partition
from binrules.measures import stats
from binrules.spec.trends import event_rates, follows

_CHANCE = "no cut or group gains more than chance would"


def why_one_bin(column: ColumnBins, placed: Sequence[Placed]) -> str:
    """Name what kept the column's regular values together."""
    limits, partition = column.limits, column.cutting.partition
    if (limits.options.cuts if column.levels is None else limits.options.groups) is not None:
        return "its one bin was given by hand"
    if column.one_bin:
        return column.one_bin
    if limits.options.max_bins == 1:
        return "max_bins = 1 allows no cut"
    cause = _why_no_cut(partition) if partition.size > 1 else _why_one_cell(column, placed)
    return cause + _hint_of_counts(limits)


def _why_one_cell(column: ColumnBins, placed: Sequence[Placed]) -> str:
    if len(column.levels or ()) > 1:
        return _CHANCE
    if column.other is not None and column.other.any():
        return "its categories are too rare to list (min_category_rows), or may name people"
    for each in placed:
        if each.as_bin is not None and each.weights.any():
            return f"it has one value, and its {each.path[0]} bin is merged ({each.reason})"
    return "it has no two values to cut between"


def _why_no_cut(partition: Partition) -> str:
    """Find what rules out the cuts that would have paid for themselves."""
    limits, options = partition.limits, partition.limits.options
    lefts = partition.cumulative[:, 1:-1].T
    rights = partition.cumulative[:, -1] - lefts
    gains = stats.likelihood_ratios(lefts, rights) / 2
    best = int(gains.argmax())
    are_large = limits.are_large(lefts.T) & limits.are_large(rights.T)
    is_worthwhile = gains > cost_of_first_cut(partition)
    if are_large.any() and not is_worthwhile.any():
        is_tested = limits.critical > 2 * gains[best]
        return f"no cut is significant at p_value = {options.p_value}" if is_tested else _CHANCE
    if (are_large & is_worthwhile).any() and options.method != "ks":
        best = int(np.where(are_large, gains, -1).argmax())
    sides = [lefts[best].tolist(), rights[best].tolist()]
    for side, other in (sides, sides[::-1]):
        if not limits.stands(side, [other]):
            return f"its best cut leaves a bin below {limits.unmet_minimum(side)}"
    if not follows(event_rates(sides), limits.trend):
        return f"its event rate runs against trend = {limits.trend!r}"
    if stats.chi_square(*sides) < limits.critical:
        return f"no cut is significant at p_value = {options.p_value}"
    if options.method == "mdlp":
        return "no cut passes the test of method = 'mdlp'"
    return "its best cut leaves a bin too thin for the difference that it shows"


def _hint_of_counts(limits: Constraints) -> str:
    """Mention `weights_are_counts` where the weights could be counts of many more rows."""
    weights = stats.tidy_counts((limits.totals * limits.row_weights).round(3).tolist())
    if limits.row_weights.min() < 2 or not all(each.is_integer() for each in weights):
        return ""
    return (
        f"; the weights amount to {limits.totals.sum():,.0f} effective rows, so if each counts "
        "repeated rows, set weights_are_counts"
    )
