"""Keeping a bin for the few rows on which several features are all missing, or all hold a code.

If such rows joined the most similar bin of each feature, their risk would count once for each. In
bins of their own, the fit of the points can count it once.
"""

from collections.abc import Sequence

import numpy as np

from binrules.fitting.binning.features import FittedSplit
from binrules.fitting.binning.missing_and_special import FEWEST_TO_JUDGE, Placed, joined_table
from binrules.spec.paths import cell_of

# Two features are taken to share rows if each class's count agrees within this part.
_TOLERANCE = 0.1
# The fit of the points takes fewer rows in common than these for chance.
_FEWEST_CODED = 5


def keep_shared_apart(features: Sequence[FittedSplit]) -> None:
    """Give back its own bin to each small outcome whose counts another feature repeats."""
    if not any(each.is_too_small for feature in features for each in feature.placed):
        return
    outcomes = [
        (feature, at, feature.column.limits.rows(each.weights))
        for feature in features
        for at, each in enumerate(feature.placed)
        if each.path != ("other",) and each.weights.any()
    ]
    counts = np.array([rows for _, _, rows in outcomes])
    owners = np.array([feature.source.name for feature, _, _ in outcomes])
    for feature, at, rows in outcomes:
        is_free = feature.second is None and feature.options.min_share is None
        fewest = FEWEST_TO_JUDGE if feature.placed[at].path == ("missing",) else _FEWEST_CODED
        if is_free and feature.placed[at].is_too_small and rows.sum() >= fewest:
            are_alike = (np.abs(counts - rows) <= _TOLERANCE * rows).all(axis=1)
            if (are_alike & (owners != feature.source.name)).any():
                _part_from_its_bin(feature, at)


def _part_from_its_bin(feature: FittedSplit, at: int) -> None:
    joined = feature.placed[at]
    feature.placed[at] = Placed(joined.path, joined.weights)
    del cell_of(feature.document, joined.path)["as_bin"]
    feature.table = joined_table(feature.column, feature.placed)
