"""Reading a loss target, which is a number from 0 to 1 in each row."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from binrules import formulas
from binrules.data.columns.derived import DerivedTable
from binrules.data.columns.table import Table
from binrules.data.counts.labelling import Labelling, LabelSummary
from binrules.data.counts.labels import Labels, find_target, read_weights
from binrules.data.counts.samples import SampleT
from binrules.errors import DataError, quoting_rows
from binrules.formulas.forms import Name

# Draws are stratified by whether a row lost anything.
LOSS_CLASSES = (0, 1)


def read_losses(
    table: Table, target: Any, labelling: Labelling, weight: Any, *, keeps_every_row: bool = False
) -> Labels:
    """Read a loss target and the weight, as `read_labels` reads labels."""
    holder, name, subject = find_target(table, target)
    require_loss_column(holder.type_of(name), labelling, subject)
    losses = holder.numbers(name)
    is_blank = np.isnan(losses)
    if outside := np.count_nonzero((losses < 0) | (losses > 1)):
        ends = float(np.nanmin(losses)), float(np.nanmax(losses))
        is_derived = isinstance(holder, DerivedTable) and name in holder.derived
        raise outside_range(name if holder is table else None, is_derived, int(outside), ends)
    blank = int(np.count_nonzero(is_blank))
    summary = summarise(labelling, subject, blank, table.rows, keeps_every_row)
    codes = (losses > 0).view(np.int8) - is_blank.view(np.int8)
    labels = Labels(codes, LOSS_CLASSES, None, summary, fractions=np.where(is_blank, 0.0, losses))
    if weight is None:
        return labels
    weights = read_weights(table, weight, ~is_blank)
    codes[weights == 0] = -1
    return replace(labels, weights=weights)


def require_loss_column(kind: str, labelling: Labelling, subject: str) -> None:
    """Refuse what can't be a loss: dates, words, and lists of labels."""
    if labelling.listed:
        raise DataError(
            "A loss target (target_kind 'fraction') has no labels. Leave out event and non_event."
        )
    if kind == "date":
        raise DataError(f"{subject} holds dates, not numbers from 0 to 1.")


def summarise(
    labelling: Labelling, subject: str, blank: int, rows: int, keeps_every_row: bool
) -> LabelSummary:
    """Say how a loss target was read, and warn of the rows in which it is blank."""
    if blank == rows and not keeps_every_row:
        raise DataError(f"{subject} has no row with a value.")
    summary = LabelSummary(labelling, blank)
    summary.warn_of_rows_left_out(subject, rows, are_scored=keeps_every_row)
    return summary


def require_varying(rows: SampleT) -> SampleT:
    """Refuse rows whose losses are all 0 or all 1, as one class of labels is refused."""
    if lacking := rows.lacking():
        raise DataError(f"The target has no value {lacking} in any row that has a weight.")
    return rows


def outside_range(
    name: str | None, is_formula: bool, rows: int, ends: Sequence[float]
) -> DataError:
    """Refuse losses below 0 or above 1, and say how to clip them. An array has no `name`."""
    span = quoting_rows(f"runs from {ends[0]} to {ends[1]}, and ", "")
    finding = f"must be from 0 to 1, but {span}is outside that in {rows:,} of its rows."
    if name is None:
        return DataError(f"The target {finding} To clip it, pass its .clip(0, 1).")
    clipped = f"least(greatest({name if is_formula else formulas.canonical(Name(name))}, 0), 1)"
    return DataError(
        f"The target {name!r} {finding} To clip it, give a formula as the target: --target "
        f"{shlex.quote(clipped)} (in Python, target={clipped!r}). If it is in per cent, divide it "
        "by 100 there."
    )
