"""The result of monitoring, and its tables."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from binrules.files import PathLike
from binrules.render.grid import Grid
from binrules.render.result import Result, Tables
from binrules.render.saving import write_page
from binrules.review.monitor import tables
from binrules.review.monitor.comparison import Comparison
from binrules.review.monitor.document import drift_page
from binrules.spec import fingerprint

if TYPE_CHECKING:
    import pandas as pd

_TABLES: dict[str, Callable[[Comparison], Grid]] = {
    "alerts": lambda drift: tables.alerts(drift.groups),
    "overview": tables.overview,
    "features": lambda drift: tables.by_group(drift.groups, tables.features),
    "bins": lambda drift: tables.by_group(drift.groups, tables.all_bins),
    "reversals": lambda drift: tables.by_group(drift.groups, tables.reversals),
}


@dataclass(frozen=True, repr=False)
class Drift(Comparison, Result):
    """A drift says how new rows differ from the training data."""

    @property
    def ok(self) -> bool:
        """This is true if no limit was passed."""
        return not tables.all_alerts(self).rows

    def table(self, name: str = "features") -> "pd.DataFrame":
        """Give the alerts, overview, features, bins or reversals, with a `group` column."""
        return self.to_frame(name)

    def to_dict(self) -> dict[str, Any]:
        """Give what `binrules monitor --json` prints."""
        return {
            "name": self.spec.name,
            "fingerprint": fingerprint(self.spec),
            "ok": self.ok,
            "by": self.by,
            "target": self.target,
            "weight": self.weight,
            "population": self.population and asdict(self.population),
            "limits": dict(vars(self.limits)),
        } | {name: self._table(name).records() for name in _TABLES}

    def save(self, path: PathLike) -> None:
        """Write the drift as a page with charts (.html) or a workbook (.xlsx)."""
        write_page(drift_page(self), path)

    def headline(self) -> str:
        return f"{self.spec.name}: {tables.verdict(self)}"

    def grids(self) -> list[Grid]:
        return tables.digest(self)

    def _folded_grids(self) -> list[Grid]:
        return tables.all_bin_grids(self)

    def _tables(self) -> Tables:
        return {name: partial(self._table, name) for name in ("features", *_TABLES)}

    def _table(self, name: str) -> Grid:
        return tables.by_segment(self, _TABLES[name])
