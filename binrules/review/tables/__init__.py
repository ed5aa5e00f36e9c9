"""Every table about a spec, defined once."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from binrules.evidence.binning import Binning, binning_of, binnings
from binrules.files import PathLike
from binrules.public import public
from binrules.render.grid import Grid, stacked
from binrules.render.result import Result, Tables
from binrules.review.tables import (
    decisions,
    edits,
    grades,
    overview,
    performance,
    population,
    rejects,
)
from binrules.review.tables.binning import bins_grid
from binrules.review.tables.pairs import pair_grid
from binrules.review.tables.periods import periods_grid
from binrules.review.tables.single_card import single_card_grid
from binrules.spec import Spec
from binrules.spec.io import as_spec
from binrules.spec.segments import segment_card

if TYPE_CHECKING:
    import pandas as pd


_SUMMARY_TABLES = {
    "summary": overview.summary,
    "population": population.waterfall,
    "derived": decisions.derived,
    "policy": decisions.policy,
    "segments": decisions.segments,
    "calibration": grades.calibration_facts,
    "grades": grades.grades_grid,
    "features": overview.features,
    "dropped": overview.dropped,
    "edits": edits.edits,
    "pins": edits.pins,
    "coefficients": overview.coefficients,
    "growth": performance.growth,
    "rejects": rejects.inference,
    "swap_set": rejects.swap_set,
    "performance": performance.performance,
    "single_card": single_card_grid,
}


@dataclass(frozen=True, repr=False)
class SpecTables(Result):
    """These are the tables that a spec shows in Jupyter and converts to frames."""

    spec: Spec

    def headline(self) -> str:
        return self.spec.name

    def grids(self) -> list[Grid]:
        return list(summary_grids(self.spec).values())

    def _folded_grids(self) -> list[Grid]:
        return [grid for each in binnings(self.spec) for grid in feature_grids(each)]

    def _tables(self) -> Tables:
        summaries = {name: partial(build, self.spec) for name, build in _SUMMARY_TABLES.items()}
        return {"bins": partial(_all_bins, self.spec), **summaries}


@decisions.in_each_segment
def _all_bins(spec: Spec) -> Grid:
    return stacked("Bins", {each.name: bins_grid(each) for each in binnings(spec)})


def feature_grids(binning: Binning) -> list[Grid]:
    """Give a feature's binning table, after a pair's points and before any rates by period."""
    grids = pair_grid(binning), bins_grid(binning), periods_grid(binning)
    return [each for each in grids if not each.is_empty]


def summary_grids(spec: Spec) -> dict[str, Grid]:
    """Show the spec at a glance. A table for which it has no evidence has no rows."""
    return {name: build(spec) for name, build in _SUMMARY_TABLES.items()}


@public
def binning_table(
    spec: Spec | PathLike, feature: str | None = None, *, segment: str | None = None
) -> "pd.DataFrame":
    """Return a pandas frame with a row for each bin.

    Args:
        spec: A spec, or its path.
        feature: The feature's name. Without it, all are stacked, with a `feature` column.
        segment: The segment whose card is meant. A feature that several have needs it.

    Example:
        >>> "woe" in binrules.binning_table("loans.json", "age").columns
        True
    """
    spec = as_spec(spec)
    if feature is not None:
        return bins_grid(binning_of(spec, feature, segment)).frame()
    return _all_bins(spec if segment is None else segment_card(spec, segment)).frame()


@public
def to_html(spec: Spec | PathLike) -> str:
    """Return a spec's tables as a fragment of HTML, as Jupyter shows them.

    Args:
        spec: A spec, or its path.

    Example:
        >>> "<table" in binrules.to_html("loans.json")
        True
    """
    spec = as_spec(spec)
    return SpecTables(spec)._repr_html_()
