"""A pair's points as a two-way table."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from binrules.evidence.binning import Binning
from binrules.render.grid import Field, Grid
from binrules.rules import Outcome, Tree
from binrules.rules.labels import bin_labels, interval_label, values_label
from binrules.rules.pair_cells import outcome_of
from binrules.spec import Split


def pair_grid(binning: Binning) -> Grid:
    """Lay out a pair's points, with a column for each bin of its first column.

    It is empty for any other feature, and for a pair that was edited out of this shape.
    """
    pair, title = binning.feature, f"{binning.title}: points"
    inner = [each.split for each in pair.bins if each.split]
    has_two_ways = len({(each.tested, each.kind) for each in inner}) == 1
    is_edited = any(cell.below is not None for each in inner for cell in each.bins)
    if not (pair.is_pair and has_two_ways and pair.all_points()) or is_edited:
        return Grid(title, [], [])
    first = len(pair.special) + 1  # The tree tests for missing values and codes before the bins.
    results = binning.rules.tree.results[first : first + len(pair.bins)]
    # A workbook stacks the pairs' tables by key, so each key says as much as its heading.
    side = Field(f"{inner[0].tested}:", inner[0].tested)
    columns = {
        f"{pair.tested}: {label}": each
        for label, each in zip(bin_labels(pair), results, strict=True)
    }
    rows = [
        {side.key: label} | {key: outcome_of(each, value).points for key, each in columns.items()}
        for label, value in _levels(inner, results)
    ]
    return Grid(title, [side, *(Field(key, key, "exact") for key in columns)], rows)


def _levels(inner: Sequence[Split], results: Sequence[Outcome | Tree]) -> list[tuple[str, Any]]:
    """Label each part of the second column that all bins treat alike, and give a value in it."""
    trees = [each for each in results if isinstance(each, Tree)]
    alike: dict[tuple[int, ...], list[Any]] = {}
    for value in dict.fromkeys(value for each in trees for value in each.listed_values):
        alike.setdefault(tuple(outcome_of(each, value).id for each in trees), []).append(value)
    listed = [(values_label(each), each[0]) for each in alike.values()]
    if inner[0].kind == "categorical":
        return [*listed, ("other", math.inf), ("missing", None)]
    cuts = sorted({cell.upto for each in inner for cell in each.bins if cell.upto is not None})
    ranges = [
        # Just below its limit, as that may be a special code.
        (interval_label(low, high), math.nextafter(math.inf if high is None else high, -math.inf))
        for low, high in pairwise([None, *cuts, None])
    ]
    return [*ranges, *((f"special: {label}", value) for label, value in listed), ("missing", None)]
