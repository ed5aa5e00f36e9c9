"""The tables of one feature: its bins, their listed values, and the steps that led to them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from binrules.evidence.binning import Binning, strength
from binrules.measures import losses, stats
from binrules.render.grid import (
    BADS,
    BIN,
    ID,
    IV,
    KS,
    P_VALUE,
    POINTS,
    RATE,
    ROWS,
    SHARE,
    Field,
    Grid,
    filled,
    ratio,
    warning,
)
from binrules.review.tables.edits import holds
from binrules.review.tables.means import R2, in_means
from binrules.review.tables.periods import HOLDOUT, rate_cells, rate_columns
from binrules.review.tables.rejects import INFERRED, KNOWN, known_and_inferred
from binrules.rules.labels import (
    MOST_VALUES_SHOWN,
    bin_labels,
    own_reasons,
    special_label,
    wording_label,
)
from binrules.spec import Split, layout_digest
from binrules.spec.cells import cell_at
from binrules.spec.fields import plain_number
from binrules.spec.trail import Step, Trail

_VALUES_A_ROW = 100
_TRAIL_FIELDS = [
    Field("step", "Step", "id"),
    Field("within", "Within"),
    Field("action", "Action"),
    Field("cut", "Cut", "exact", detail=True),
    Field("left", "Left bin"),
    Field("left_rows", "Left rows", "count", detail=True),
    Field("left_rate", "Left rate", "share", detail=True),
    Field("right", "Right bin"),
    Field("right_rows", "Right rows", "count", detail=True),
    Field("right_rate", "Right rate", "share", detail=True),
    Field("statistic", "Chi2", "score"),
    P_VALUE,
    Field("reason", "Why"),
]

STALE = "Its bins changed after they were counted: run `binrules recount`."


def bins_grid(binning: Binning) -> Grid:
    """Lay out the binning table, which has one row for each outcome of the feature."""
    rows: list[dict[str, Any]] = [
        {"id": each.id, "bin": each.label, "woe": each.woe, "points": each.points}
        for each in binning.rules.outcomes
    ]
    total = total_cells(binning)
    if binning.counts is not None:
        for row, counts in zip(rows, binning.counts, strict=True):
            row |= count_cells(counts, total["rows"])
    if binning.training and binning.training.known_counts and binning.known_counts is not None:
        assert binning.counts is not None
        for row, counts, known in zip(rows, binning.counts, binning.known_counts, strict=True):
            row |= known_and_inferred(counts, known)
        total |= known_and_inferred(binning.counts.sum(axis=0), binning.known_counts.sum(axis=0))
    for at, p_value in binning.p_values.items():
        rows[at]["p_value"] = p_value
    if (seen := binning.known.binary_counts) is not None:
        iv_parts, ks_parts = stats.iv_parts(binning.known.effective_rows), stats.ks_parts(seen)
        for row, iv, ks in zip(rows, iv_parts, ks_parts, strict=True):
            row |= {"iv": float(iv), "ks": float(ks)}
    rates = rate_columns(binning)
    for at, row in enumerate(rows):
        row |= rate_cells(rates, at)
    total |= rate_cells(rates, None)
    fields = [
        ID,
        BIN,
        ROWS,
        SHARE,
        Field("goods", "Goods", "count", detail=True),
        BADS,
        *(Field(f"class_{at}", name, "count") for at, name in enumerate(class_names(binning))),
        RATE,
        *KNOWN,
        HOLDOUT,  # It has no rejects, so it stands beside the known rate.
        *INFERRED,
        Field("woe", "WOE", "ratio"),
        IV,
        KS,
        P_VALUE,
        POINTS,
        # People get the periods in a table of their own.
        *(replace(each, heading="") for each in rates if each != HOLDOUT),
    ]
    title = f"{binning.title}: {traits(binning)}"
    total_row = {"bin": "total", **total} if total else None
    return in_means(
        Grid(title, filled(fields, rows), rows, total_row, _notes(binning)), binning.is_loss
    )


def listed_values_grid(binning: Binning) -> Grid:
    """List the values of each group whose label doesn't spell them all out."""
    rows = [
        {"group": label, "values": ", ".join(map(repr, values[at : at + _VALUES_A_ROW]))}
        for label, values in _abridged_groups(binning.feature)
        for at in range(0, len(values), _VALUES_A_ROW)
    ]
    return Grid("Listed values", [Field("group", "Bin"), Field("values", "Values")], rows)


def traits(binning: Binning) -> str:
    """Describe a feature in a few words: its kind, its trend and its strength."""
    evidence = binning.feature.evidence
    words: list[str] = [binning.feature.kind]
    if evidence and evidence.trend not in (None, "none") and not binning.is_stale:
        words.append(f"{evidence.trend} {'mean' if binning.is_loss else 'event rate'}")
    if (r2 := _r2(binning)) is not None:
        words.append(f"{R2.heading} {r2:.3f}")
    elif binning.known.binary_counts is not None:
        words.append(f"IV {binning.iv:.3f} ({strength(binning.iv)})")
    return ", ".join(words)


def class_names(binning: Binning) -> list[str]:
    """Name the classes as the training data did or, failing that, by number."""
    if binning.training and binning.training.classes:
        return [str(each) for each in binning.training.classes]
    return [] if binning.counts is None else [str(at) for at in range(binning.counts.shape[1])]


def feature_warnings(binning: Binning) -> list[str]:
    stored = binning.feature.evidence.warnings if binning.feature.evidence else ()
    return [*stored, *filter(None, [STALE if binning.is_stale else binning.unstable_effect])]


def total_cells(binning: Binning) -> dict[str, Any]:
    """Fill the cells that describe the feature as a whole. Without counts there are none."""
    if binning.counts is None:
        return {}
    cells = count_cells(binning.counts.sum(axis=0), binning.counts.sum())
    if binning.known.binary_counts is not None:
        iv = binning.iv
        cells |= {"iv": iv, "ks": binning.ks, "strength": strength(iv)}
    return cells if (r2 := _r2(binning)) is None else cells | {"r2": r2}


def _r2(binning: Binning) -> float | None:
    """Return the share of a loss's variance that the bins explain."""
    if binning.counts is None or not (binning.training and binning.training.variance):
        return None
    return float(losses.explained(binning.counts, binning.training.variance).sum())


def count_cells(counts: stats.Floats, all_rows: float) -> dict[str, Any]:
    """Fill the cells that follow from one row of class counts."""
    rows = counts.sum()
    cells = {"rows": plain_number(rows), "share": ratio(rows, all_rows)}
    if len(counts) != 2:
        return cells | {f"class_{at}": plain_number(each) for at, each in enumerate(counts)}
    goods, bads = map(plain_number, counts)
    return cells | {"goods": goods, "bads": bads, "event_rate": ratio(bads, rows)}


def _notes(binning: Binning) -> list[str]:
    feature = binning.feature
    notes = [feature.description] if feature.description else []
    if feature.note:
        notes.append(f"Note: {feature.note}")
    if feature.evidence and feature.evidence.one_bin and not binning.is_stale:
        notes.append(f"One bin: {feature.evidence.one_bin}.")
    for outcome in binning.rules.outcomes:
        if note := cell_at(feature, outcome.path).note:
            notes.append(f"Note on {outcome.label}: {note}")
    notes += [f"Pinned: {each['bin']}, to {each['held_to']}." for each in holds(binning)]
    if feature.reason and (wording := wording_label(feature.reason)):
        notes.append(f"Reason: {wording}")
    notes += [f"Reason for {label}: {wording_label(each)}" for label, each in own_reasons(feature)]
    return notes + [warning(each) for each in feature_warnings(binning)]


def _abridged_groups(split: Split) -> Iterator[tuple[str, Sequence[object]]]:
    for label, cell in zip(bin_labels(split), split.bins, strict=True):
        if cell.values and len(cell.values) > MOST_VALUES_SHOWN:
            yield label, cell.values
        if cell.split:
            yield from _abridged_groups(cell.split)
    for group in split.special:
        if group.name or len(group.values) > MOST_VALUES_SHOWN:
            yield special_label(group), group.values


def trail_grid(binning: Binning, trail: Trail, most_steps: int | None = None) -> Grid:
    """List the steps that led to the bins. Past `most_steps`, only the last are listed."""
    levels = trail.of(binning.name, binning.segment)
    rows = [
        {"step": number, "within": level.within, **_step_cells(step)}
        for level in levels
        for number, step in enumerate(level.steps, 1)
    ]
    notes = [
        (f"Within {level.within}: " if level.within else "")
        + f"Method {level.method}, over {level.candidates:,} candidate cuts."
        for level in levels
    ] or ["The trail has no record of this feature."]
    if most_steps is not None and len(rows) > most_steps:
        notes.append(
            f"The last {most_steps} of {len(rows):,} steps. `show --trail` lists them all."
        )
        rows = rows[-most_steps:]
    if any(level.layout != layout_digest(binning.feature) for level in levels):
        notes.append(warning("The bins changed after the fit, so these steps don't lead to them."))
    return in_means(
        Grid("Audit trail", filled(_TRAIL_FIELDS, rows), rows, notes=notes), binning.is_loss
    )


def _step_cells(step: Step) -> dict[str, object]:
    cells = dict(vars(step))
    for side, counts in (("left", step.left_counts), ("right", step.right_counts)):
        cells[f"{side}_rows"] = sum(counts)
        cells[f"{side}_rate"] = ratio(counts[1], sum(counts)) if len(counts) == 2 else None
    return cells
