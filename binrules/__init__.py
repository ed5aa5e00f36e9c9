"""A scorecard compiler: every target puts every value in the same bin."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from binrules.checking import check as check
    from binrules.compiling import compile as compile
    from binrules.data.applying import score as score
    from binrules.data.applying import transform as transform
    from binrules.data.column_types import sql_options as sql_options
    from binrules.data.database_table import DatabaseTable as DatabaseTable
    from binrules.data.pushdown.scoring import score_table as score_table
    from binrules.data.source import DataFile as DataFile
    from binrules.data.streaming import score_file as score_file
    from binrules.errors import BinrulesError as BinrulesError
    from binrules.errors import BinrulesWarning as BinrulesWarning
    from binrules.fitting.evaluation import evaluate as evaluate
    from binrules.fitting.fits import fit as fit
    from binrules.fitting.fits import fit_bins as fit_bins
    from binrules.fitting.points import fit_points as fit_points
    from binrules.fitting.recounting import recount as recount
    from binrules.fitting.tuning import tune as tune
    from binrules.review.charts.plotting import plot as plot
    from binrules.review.diffing import diff as diff
    from binrules.review.documentation import report as report
    from binrules.review.editing import edit as edit
    from binrules.review.monitoring import monitor as monitor
    from binrules.review.pages.html import to_html as to_html
    from binrules.review.tables import binning_table as binning_table
    from binrules.spec import Spec as Spec
    from binrules.spec import fingerprint as fingerprint
    from binrules.spec import load as load
    from binrules.spec import save as save
    from binrules.verification.verifying import verify as verify

# Imported on first use, so that compiling and `--help` never pay for pandas.
_HOMES = {
    "BinrulesError": "errors",
    "BinrulesWarning": "errors",
    "DataFile": "data.source",
    "DatabaseTable": "data.database_table",
    "Spec": "spec",
    "binning_table": "review.tables",
    "check": "checking",
    "compile": "compiling",
    "diff": "review.diffing",
    "edit": "review.editing",
    "evaluate": "fitting.evaluation",
    "fingerprint": "spec",
    "fit": "fitting.fits",
    "fit_points": "fitting.points",
    "fit_bins": "fitting.fits",
    "load": "spec",
    "recount": "fitting.recounting",
    "monitor": "review.monitoring",
    "plot": "review.charts.plotting",
    "report": "review.documentation",
    "save": "spec",
    "score": "data.applying",
    "score_file": "data.streaming",
    "score_table": "data.pushdown.scoring",
    "sql_options": "data.column_types",
    "to_html": "review.pages.html",
    "transform": "data.applying",
    "tune": "fitting.tuning",
    "verify": "verification.verifying",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'binrules' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"binrules.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
