"""A feature's event rates by period and on the holdout."""

from typing import Any

from binrules.evidence.binning import Binning
from binrules.measures.stats import Floats
from binrules.render.grid import BIN, Field, Grid, ratio

HOLDOUT = Field("holdout_rate", "Holdout", "share")


def rate_columns(binning: Binning) -> dict[Field, Floats]:
    """Give the field of each period and of the holdout, with its counts by outcome and class."""
    columns = {
        Field(f"rate_{name}", name, "share"): counts for name, counts in binning.by_period.items()
    }
    return columns if binning.on_holdout is None else columns | {HOLDOUT: binning.on_holdout}


def rate_cells(columns: dict[Field, Floats], at: int | None) -> dict[str, Any]:
    """Fill those fields for the outcome at a position or, with None, for all rows."""
    chosen = {field: e.sum(axis=0) if at is None else e[at] for field, e in columns.items()}
    return {field.key: ratio(counts[1], counts.sum()) for field, counts in chosen.items()}


def periods_grid(binning: Binning) -> Grid:
    """Lay out each bin's event rate by period. It is empty unless the fit had `stable_by`."""
    if binning.stability is None:
        return Grid("Event rate by period", [], [])
    columns = rate_columns(binning)
    rows = [
        {"bin": each.label, **rate_cells(columns, at)}
        for at, each in enumerate(binning.rules.outcomes)
    ]
    measure = "mean" if binning.is_loss else "event rate"
    title = f"{binning.title}: {measure} by {binning.stability.by}"
    return Grid(title, [BIN, *columns], rows, {"bin": "total", **rate_cells(columns, None)})
