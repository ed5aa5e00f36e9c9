"""The target and the weights."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.columns.frames import ColumnsFrame, PandasFrame
from binrules.data.columns.table import Rows, Table
from binrules.data.columns.values import NoNumberError
from binrules.data.counts.labelling import (
    MOST_CLASSES,
    Label,
    Labelling,
    LabelRows,
    LabelSummary,
    hint_of_loss,
    label_key,
    with_rows,
)
from binrules.errors import DataError, listing, quoting_rows
from binrules.measures.losses import moments_of
from binrules.scoring import Numbers
from binrules.spec import limits
from binrules.spec.fields import plain_number


@dataclass(frozen=True)
class Labels:
    """Each row's class and weight.

    `codes` indexes `classes`, and is -1 for a row that is in no class or has a weight of 0.

    With two classes, code 0 is good and code 1 is the event. A class of several labels is named
    by the first.

    With `fractions`, a row of either class counts that share of its weight as bad and the rest as
    good, and its code serves only to stratify draws. An `inferred` row is counted like any other,
    but is no evidence. Where a row stands for several, `squares` sums the squares of their
    weights, and `moments` holds the sums that a loss target needs.
    """

    codes: NDArray[np.int8]
    classes: tuple[Label, ...]
    weights: Numbers | None
    summary: LabelSummary = field(default_factory=LabelSummary)
    fractions: Numbers | None = None
    inferred: NDArray[np.bool_] | None = None
    squares: Numbers | None = None
    moments: Numbers | None = None

    def take(self, rows: Rows) -> "Labels":
        by_row: dict[str, Any] = {
            name: values[rows]
            for name in ("codes", "weights", "fractions", "inferred", "squares", "moments")
            if (values := getattr(self, name)) is not None
        }
        return replace(self, **by_row)

    @property
    def is_loss(self) -> bool:
        return self.summary.labelling.is_loss

    def loss_moments(self) -> Numbers:
        """Return each row's `losses.MOMENTS`."""
        assert self.fractions is not None
        return moments_of(self.weights, self.fractions) if self.moments is None else self.moments

    @cached_property
    def parts(self) -> tuple[Numbers, Numbers]:
        """Each row's good weight and its bad weight, given `fractions`."""
        assert self.fractions is not None
        weights = 1.0 if self.weights is None else self.weights
        return weights * (1 - self.fractions), weights * self.fractions


def read_labels(
    table: Table, target: Any, labelling: Labelling, weight: Any = None, *, multiclass: bool = False
) -> Labels:
    """Read the target and the weight, which are column names or arrays matched by position."""
    labels = match_labels(table, target, labelling, multiclass=multiclass)
    if weight is None:
        return labels
    weights = read_weights(table, weight, labels.codes >= 0)
    labels.codes[weights == 0] = -1
    rows = np.array([np.count_nonzero(labels.codes == at) for at in range(len(labels.classes))])
    require_weight_in_each_class(labels.classes, rows)
    return replace(labels, weights=weights)


def match_labels(
    table: Table,
    target: Any,
    labelling: Labelling,
    *,
    multiclass: bool = False,
    keeps_every_row: bool = False,
    repeats: NDArray[Any] | None = None,
) -> Labels:
    """Find each row's class, and warn of the rows that are in none.

    A caller that `keeps_every_row` needs no class to have rows. `repeats` is the number of rows
    that each of the table's stands for.
    """
    holder, name, subject = find_target(table, target)
    positions, spellings = _distinct_labels(holder, name, subject)
    blank, *rows = map(int, np.bincount(positions.astype(np.intp) + 1, repeats, len(spellings) + 1))
    found, rejected = _merge_spellings(spellings, rows), labelling.rejected
    left_out = labelling.rejects_left_out
    if multiclass and not labelling.listed and not labelling.fitted and len(found) > 2:
        if len(found) > MOST_CLASSES:
            advice = "Name the bad ones with --event and the good with --non-event."
            raise DataError(
                f"{subject} must have at most {MOST_CLASSES} classes, but has {len(found):,}: "
                f"{with_rows(found)}. {hint_of_loss(found) or advice}"
            )
        members: list[tuple[Label, ...]] = [(label,) for label in sorted(found)]
    else:
        labelling = labelling.settled(found, subject)
        members = [labelling.non_event, labelling.event]
    code_of = {label_key(label): code for code, labels in enumerate(members) for label in labels}
    codes = [code_of.get(label_key(label), -1) for label in spellings]
    if not keeps_every_row:
        _require_each_class(members, codes, found, subject)
    indeterminate = {label: found[label] for label in found if label_key(label) not in code_of}
    summary = LabelSummary(labelling, blank, indeterminate, rejected)
    summary.but_rejects.warn_of_rows_left_out(
        subject, blank + sum(rows), left_out, are_scored=keeps_every_row
    )
    classes = tuple(labels[0] for labels in members)
    return Labels(np.array([*codes, -1], np.int8).take(positions), classes, None, summary)


def _merge_spellings(spellings: Sequence[Label], rows: Sequence[int]) -> LabelRows:
    """Return the rows of each label, under its shortest spelling."""
    names: dict[float | str, Label] = {}
    found: dict[Label, int] = {}
    for spelling, count in sorted(
        zip(spellings, rows, strict=True), key=lambda pair: (len(str(pair[0])), pair[0])
    ):
        label = names.setdefault(label_key(spelling), spelling)
        found[label] = found.get(label, 0) + count
    return found


def _require_each_class(
    members: Sequence[Sequence[Label]], codes: Sequence[int], found: LabelRows, subject: str
) -> None:
    if not found:
        raise DataError(f"{subject} has no labelled rows.")
    if absent := [
        label for at, labels in enumerate(members) if at not in codes for label in labels
    ]:
        raise DataError(
            f"{subject} needs goods and bads, but has no rows labelled {listing(absent)}. Its "
            f"labels are {with_rows(found)}. If these are named otherwise than in the fit, say "
            "which are bad with --event and which are good with --non-event."
        )


def require_weight_in_each_class(classes: Sequence[Label], rows: NDArray[Any]) -> None:
    for code in np.flatnonzero(rows == 0).tolist():
        raise DataError(f"Every row with the label {classes[code]!r} has a weight of 0.")


def unusable_weight(finding: str) -> DataError:
    return DataError(
        f"{finding}. A weight must be a finite number, 0 or more; 0 leaves the row out."
    )


@contextmanager
def reading_weight(name: str | None) -> Iterator[None]:
    """Replace the usual remedy for text in this column, which would only make a weight missing."""
    try:
        yield
    except NoNumberError as error:
        problem, _, column = error.args
        raise unusable_weight(problem) if column == name else error from None


def find_target(table: Table, target: Any) -> tuple[Table, str, str]:
    """Return the table that holds the target, its name there, and what messages call it."""
    holder, name = _column(table, target, "target")
    return holder, name, f"The target {name!r}" if holder is table else "The target"


def _distinct_labels(table: Table, name: str, subject: str) -> tuple[Rows, list[Label]]:
    """Return each row's position among the labels, or -1; and the labels that occur."""
    kind = table.type_of(name, categorical=True)
    if kind == "date":
        raise DataError(f"{subject} holds dates, not labels.")
    if kind == "text":
        texts = table.texts(name)
        counts = np.bincount(texts.codes.astype(np.intp) + 1)[1:]
        used = [at for at in np.flatnonzero(counts).tolist() if texts.levels[at].strip()]
        moves = np.full(len(texts.levels) + 1, -1, np.int32)
        moves[used] = np.arange(len(used))
        return moves.take(texts.codes), [str(texts.levels[at]).strip() for at in used]
    numbers = table.numbers(name)
    ones, zeros, blank = numbers == 1, numbers == 0, np.isnan(numbers)
    positions: Rows
    if (ones | zeros | blank).all() and ones.any() and zeros.any():
        values, positions = np.array([0.0, 1.0]), ones.view(np.int8) - blank.view(np.int8)
    else:
        values = np.unique(numbers[~blank])
        positions = np.where(blank, -1, values.searchsorted(numbers))
    if np.isinf(values).any():
        raise DataError(f"{subject} holds an infinite value, which is not a label.")
    return positions, list(map(bool if kind == "boolean" else plain_number, values.tolist()))


def read_weights(table: Table, weight: Any, labelled: NDArray[np.bool_] | bool = True) -> Numbers:
    """Read and check the weights. Rows that aren't `labelled` get 0, whatever they hold."""
    holder, name = _column(table, weight, "weight")
    with reading_weight(name):
        weights = holder.numbers(name)
    weights = weights if np.all(labelled) else np.where(labelled, weights, 0)
    most = limits.COUNT / max(table.rows, 1)
    bad = np.flatnonzero(~((weights >= 0) & (weights <= most)))
    if len(bad):
        first = weights[bad[0]]
        value = "missing" if np.isnan(first) else quoting_rows(f"{first:g}", "out of range")
        subject = f"The weight {name!r}" if holder is table else "The weight"
        rest = f", and is unusable in {len(bad) - 1:,} more rows" if len(bad) > 1 else ""
        raise unusable_weight(f"{subject} is {value} at {table.where(int(bad[0]))}{rest}")
    return weights


def _column(table: Table, given: Any, role: str) -> tuple[Table, str]:
    """Return the table that holds a column given by name or as an array, and its name there."""
    if given is None:
        raise DataError("Name the column of outcomes with --target (in Python, target=).")
    if isinstance(given, str | tuple) or not hasattr(given, "__len__"):
        return table, table.find(given)
    if getattr(given, "shape", ())[1:] == (1,):
        given = given.iloc[:, 0] if hasattr(given, "iloc") else np.asarray(given)[:, 0]
    if len(given) != table.rows:
        raise DataError(f"The {role} has {len(given):,} rows, but the data has {table.rows:,}.")
    if isinstance(table, PandasFrame) and hasattr(given, "iloc"):
        ours, theirs = table.native.index, given.index
        if not ours.equals(theirs) and ours.isin(theirs).all():
            raise DataError(
                f"The {role} has the frame's index in another order. Pass .to_numpy() to match "
                "rows by position, or .loc[frame.index] to match them by index."
            )
    return ColumnsFrame({role: given}), role
