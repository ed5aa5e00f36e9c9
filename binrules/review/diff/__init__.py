"""`diff`: what changed in meaning between two specs, each from a file or from git."""

import math
import os
import subprocess
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from binrules.errors import BinrulesError
from binrules.files import PathLike
from binrules.public import public
from binrules.render.grid import Grid
from binrules.render.markdown import to_markdown
from binrules.render.result import Result, Tables
from binrules.review.diff import tables
from binrules.review.diff.cards import bound_scores, pair_cards
from binrules.review.diff.changes import Comparison, list_changes
from binrules.spec import Spec, limits, load, loads
from binrules.spec.io import require_spec


@dataclass(frozen=True, repr=False)
class Diff(Comparison, Result):
    """A diff says what changed in meaning between two specs, and what that does to rows."""

    def to_dict(self) -> dict[str, Any]:
        return tables.document(self)

    def to_markdown(self) -> str:
        """Write a change request, ready for a pull request's description."""
        return to_markdown(self.grids())

    def headline(self) -> str:
        return tables.headline(self)

    def grids(self) -> list[Grid]:
        return tables.grids(self)

    def _tables(self) -> Tables:
        return {
            "changes": lambda: tables.all_changes(self),
            "shifts": lambda: tables.all_shifts(self),
            "score_changes": lambda: tables.score_changes(self),
            "decision_changes": lambda: tables.decision_changes(self),
            "segment_changes": lambda: tables.segment_changes(self),
            "grade_moves": lambda: tables.grade_moves(self),
            "swaps": lambda: tables.swaps(self),
            "ranking": lambda: tables.ranking(self),
        }

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


@public
def diff(
    old: Spec | PathLike,
    new: Spec | PathLike,
    data: Any = None,
    target: Any = None,
    *,
    event: Any = None,
    non_event: Any = None,
    weight: Any = None,
    all_rows: bool = False,
    cutoff: float | None = None,
    new_cutoff: float | None = None,
) -> Diff:
    """Say what changed in meaning between two specs and, given `data`, what that does to its rows.

    Args:
        old: A spec, its path, or a git revision such as "HEAD~1:specs/credit.json".
        new: The spec to compare it with, in any of those forms.
        data: A frame, a file's path, a DataFile or a DatabaseTable.
        target: The labels, as a column's name or an array. By default, the fit's column.
        event: The label or labels that mean bad. By default, the fit's.
        non_event: The label or labels that mean good. By default, the fit's.
        weight: The rows' weights, as a column's name or an array. By default, the fit's column.
        all_rows: Take every row, and not just those that meet the fit's `where`.
        cutoff: Count the swaps when this score or more is approved.
        new_cutoff: The new spec's cut-off, if it differs.

    Example:
        >>> edited = binrules.edit("loans.json", "age").merge(0, 1)
        >>> binrules.diff("loans.json", edited).decisions_differ
        True
    """
    before, after = open_spec(old), open_spec(new)
    pairs = pair_cards(before, after)
    features = [feature for pair in pairs for feature in pair.features]
    bounds = bound_scores(before, after, pairs)
    labelling = {"target": target, "event": event, "non_event": non_event, "weight": weight}
    cutoffs = _cutoffs(cutoff, new_cutoff)
    if cutoffs and bounds is None:
        raise BinrulesError("A cut-off needs points in both specs.")
    impact = None
    if data is not None:
        from binrules.review.diff.impact import measure_impact

        impact = measure_impact(
            before, after, pairs, data, labelling | {"all_rows": all_rows}, cutoffs
        )
    elif cutoffs or any(each is not None for each in labelling.values()):
        raise BinrulesError("A cut-off, target, event or weight needs data to apply to.")
    return Diff(before, after, list_changes(before, after, pairs), features, bounds, impact)


def _cutoffs(cutoff: float | None, new_cutoff: float | None) -> tuple[float, float] | None:
    if cutoff is None:
        if new_cutoff is not None:
            raise BinrulesError("A new cut-off needs the old cut-off too.")
        return None
    both = cutoff, cutoff if new_cutoff is None else new_cutoff
    if not all(isinstance(each, Real) and math.isfinite(each) for each in both):
        raise BinrulesError("A cut-off must be a finite number.")
    return both


def open_spec(source: Spec | PathLike) -> Spec:
    """Open a spec that is given as itself, as a file, or as `REVISION:PATH` in git."""
    if not isinstance(source, str | os.PathLike):
        require_spec(source)
        return source
    name = str(source)
    if ":" not in name or Path(name).exists():
        return load(source)
    if int(_cat_file("-s", name)) > limits.FILE_BYTES:
        raise BinrulesError(f"{name} is larger than the limit of {limits.FILE_BYTES:,} bytes.")
    try:
        return loads(_cat_file("blob", name).decode("utf-8-sig"), name)
    except UnicodeDecodeError:
        raise BinrulesError(f"{name} is not UTF-8 text.") from None


def _cat_file(what: str, name: str) -> bytes:
    try:
        # After `--`, git can't take the name for an option.
        done = subprocess.run(["git", "cat-file", what, "--", name], capture_output=True)
    except OSError as error:
        cause = f"git can't be run to read it ({error.strerror})"
        raise BinrulesError(f"{name} is not a file, and {cause}.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise BinrulesError(f"{name} is not a file, and git says: {said}")
    return done.stdout
