"""A column's bins under reject inference: all applicants propose, and known outcomes decide.

Inferred outcomes are no evidence. So the cuts that are fitted to accepts and rejects together are
only the candidates of a second search, whose every cost and test counts the accepts alone. That
search can only merge the proposed bins, so they keep their trend and their sizes.
"""

from binrules.data.counts.counter import Counter
from binrules.fitting.binning.columns import Column, ColumnBins, Proposal, bin_column
from binrules.fitting.binning.options import FeatureOptions
from binrules.spec.trends import MONOTONE, event_rates, shape_of


def bin_applicants(
    column: Column, accepts: Counter, applicants: Counter, options: FeatureOptions
) -> ColumnBins:
    """Fit a column's regular bins to all applicants. Their counts are those of the accepts."""
    alone = bin_column(column, accepts, options)
    # Among a few proposed cuts, one would no longer pay for the luck of a whole search.
    if len(alone.bins) < 2:
        return alone
    untested = options.model_copy(update={"p_value": None})
    found = _borne_out(column, accepts, options, bin_column(column, applicants, untested))
    if len(found.bins) > 1:
        return found
    # The accepts' own bins are proposed instead, merged only to keep their trend and their sizes.
    as_they_are = untested.model_copy(update={"method": "quantile"})
    merged = bin_column(column, applicants, as_they_are, _proposal(alone))
    return _borne_out(column, accepts, options, merged)


def _borne_out(
    column: Column, accepts: Counter, options: FeatureOptions, proposed: ColumnBins
) -> ColumnBins:
    shape = shape_of(event_rates(proposed.table.tolist()))
    if options.trend != "none" and proposed.levels is None and shape in MONOTONE:
        options = options.model_copy(update={"trend": shape})
    return bin_column(column, accepts, options, _proposal(proposed))


def _proposal(bins: ColumnBins) -> Proposal:
    special = (code for group, _ in bins.special for code in group.values)
    codes = [code for code in special if not isinstance(code, str)]
    return Proposal(bins.cutting.cuts(), bins.levels or (), codes)
