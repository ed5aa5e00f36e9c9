"""A scorecard compiler: every target puts every value in the same bin.

`fit` makes a spec from data, `score` applies it, `compile` writes it as SQL or another language,
and `verify` proves that they all agree. The examples in these docstrings run in the folder that
the command `binrules demo` writes.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from binrules import spec_view
from binrules.version import __version__ as __version__

if TYPE_CHECKING:
    from binrules.checking.project import Checked as Checked
    from binrules.checking.project import check as check
    from binrules.compiling import compile as compile
    from binrules.data.database.column_types import sql_options as sql_options
    from binrules.data.database.scoring import score_table as score_table
    from binrules.data.database.table import DatabaseTable as DatabaseTable
    from binrules.data.readers.data_file import DataFile as DataFile
    from binrules.data.score import score as score
    from binrules.data.score import transform as transform
    from binrules.data.score_file import Scored as Scored
    from binrules.data.score_file import score_file as score_file
    from binrules.errors import BinrulesError as BinrulesError
    from binrules.errors import BinrulesWarning as BinrulesWarning
    from binrules.errors import CompileError as CompileError
    from binrules.errors import DataError as DataError
    from binrules.errors import DocumentError as DocumentError
    from binrules.fitting.fit import fit as fit
    from binrules.fitting.fit import fit_bins as fit_bins
    from binrules.fitting.recipe import Recipe as Recipe
    from binrules.fitting.recount import fit_points as fit_points
    from binrules.fitting.recount import recount as recount
    from binrules.fitting.tune import Tuning as Tuning
    from binrules.fitting.tune import tune as tune
    from binrules.review.calibration import calibrate as calibrate
    from binrules.review.charts import plot as plot
    from binrules.review.diff import Diff as Diff
    from binrules.review.diff import diff as diff
    from binrules.review.edit import Editor as Editor
    from binrules.review.edit import edit as edit
    from binrules.review.evaluation import Evaluation as Evaluation
    from binrules.review.evaluation import evaluate as evaluate
    from binrules.review.evaluation.losses import LossEvaluation as LossEvaluation
    from binrules.review.monitor import monitor as monitor
    from binrules.review.monitor.drift import Drift as Drift
    from binrules.review.profile import Profile as Profile
    from binrules.review.profile import profile as profile
    from binrules.review.recourse import Recourse as Recourse
    from binrules.review.recourse import recourse as recourse
    from binrules.review.report import report as report
    from binrules.review.strategy import Strategy as Strategy
    from binrules.review.strategy import cutoff as cutoff
    from binrules.review.tables import binning_table as binning_table
    from binrules.review.tables import to_html as to_html
    from binrules.spec import Spec as Spec
    from binrules.spec import fingerprint as fingerprint
    from binrules.spec import load as load
    from binrules.spec import save as save
    from binrules.verification.verifying import Verification as Verification
    from binrules.verification.verifying import verify as verify

# Imported on first use, so that compiling and `--help` never pay for pandas.
_HOMES = {
    "BinrulesError": "errors",
    "BinrulesWarning": "errors",
    "Checked": "checking.project",
    "CompileError": "errors",
    "DataError": "errors",
    "DataFile": "data.readers.data_file",
    "DatabaseTable": "data.database.table",
    "Diff": "review.diff",
    "DocumentError": "errors",
    "Drift": "review.monitor.drift",
    "Editor": "review.edit",
    "Evaluation": "review.evaluation",
    "LossEvaluation": "review.evaluation.losses",
    "Profile": "review.profile",
    "Recipe": "fitting.recipe",
    "Recourse": "review.recourse",
    "Scored": "data.score_file",
    "Spec": "spec",
    "Strategy": "review.strategy",
    "Tuning": "fitting.tune",
    "Verification": "verification.verifying",
    "binning_table": "review.tables",
    "check": "checking.project",
    "compile": "compiling",
    "calibrate": "review.calibration",
    "cutoff": "review.strategy",
    "diff": "review.diff",
    "edit": "review.edit",
    "evaluate": "review.evaluation",
    "fingerprint": "spec",
    "fit": "fitting.fit",
    "fit_bins": "fitting.fit",
    "fit_points": "fitting.recount",
    "load": "spec",
    "monitor": "review.monitor",
    "plot": "review.charts",
    "profile": "review.profile",
    "recount": "fitting.recount",
    "recourse": "review.recourse",
    "report": "review.report",
    "save": "spec",
    "score": "data.score",
    "score_file": "data.score_file",
    "score_table": "data.database.scoring",
    "sql_options": "data.database.column_types",
    "to_html": "review.tables",
    "transform": "data.score",
    "tune": "fitting.tune",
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


spec_view.view_of = lambda spec: import_module("binrules.review.tables").SpecTables(spec)
