"""Champion against challenger: which of two cards ranks better, on rows that neither has seen."""

from dataclasses import dataclass, replace

import numpy as np

from binrules.data.counts.samples import Sample
from binrules.data.counts.tally import ScorePairs
from binrules.data.open import Holdout, OpenData
from binrules.evidence.fitted_rows import SEEN, Role, fitted_split, role_of
from binrules.evidence.performance import as_evidence
from binrules.measures import loss_measures, losses, metrics, significance
from binrules.measures.metrics import ScoreTable
from binrules.measures.significance import Estimate
from binrules.rules import lower
from binrules.spec import Spec


@dataclass(frozen=True)
class Ranking:
    """A ranking holds both cards' Gini on the same rows, and DeLong's paired test of the change.

    `sample` says what those rows are, and `fitted_on` lists the cards ("old", "new") that were
    fitted on any of them. For a loss, Somers' D stands in the place of Gini.
    """

    sample: Role
    rows: int
    fitted_on: list[str]
    gini_before: float
    gini_after: float
    change: float
    std_error: float
    change_low: float
    change_high: float
    z: float
    p_value: float
    finding: str


def compare_ranking(old: Spec, new: Spec, data: OpenData, every: ScorePairs) -> Ranking | None:
    """Compare the cards' Gini, if the data has goods and bads. `every` counts all its rows."""
    if every.counts.shape[1] == 1 or not every.counts[:, :2].any(axis=0).all():
        return None
    specs, rows = {"old": old, "new": new}, data.every_row()
    size = int(rows.class_rows[:2].sum())
    splits = {name: fitted_split(spec, data, size) for name, spec in specs.items()}
    holdouts = {name: split.holdout for name, split in splits.items() if split}
    roles = {
        name: role_of(spec, rows, table)
        for (name, spec), table in zip(specs.items(), _tables(every), strict=True)
        if name not in holdouts
    }
    fitted_on = [name for name, role in roles.items() if role in SEEN]
    if not holdouts:
        order: tuple[Role, ...] = ("pooled", "training", "holdout", "data")
        sample = next(role for role in order if role in roles.values())
        return _ranking(new, every, sample, size, fitted_on)
    held: Sample = [*holdouts.values()][-1]
    if len(holdouts) == 2 and Holdout.recorded(old) != Holdout.recorded(new):
        shared = held.shared_with(holdouts["old"])
        if shared.class_rows.all():
            held = shared
        else:
            fitted_on = ["old"]
    pairs = held.migration(lower(old), lower(new), {}).scores
    assert pairs is not None
    return _ranking(new, pairs, "holdout", held.size, fitted_on)


def _tables(pairs: ScorePairs) -> list[ScoreTable]:
    """Count the goods and bads by the old score, and by the new."""
    return [
        metrics.merged([ScoreTable(scores, pairs.counts, pairs.squares)]).labelled
        for scores in (pairs.old, pairs.new)
    ]


def _somers_d_gain(pairs: ScorePairs, cells: losses.LossTable) -> tuple[float, Estimate]:
    """Return the old card's Somers' D, and what the new one gains."""
    places = cells.scores.astype(np.intp)
    old, new = pairs.old[places], pairs.new[places]
    before = loss_measures.somers_d(replace(cells, scores=old))
    return before.value, loss_measures.somers_d_gain(cells, old, new)


def _ranking(
    spec: Spec, pairs: ScorePairs, sample: Role, rows: int, fitted_on: list[str]
) -> Ranking:
    counted = ScoreTable(pairs.new, pairs.counts[:, :2], pairs.squares[:, :2], pairs.losses)
    cells = as_evidence(spec, counted)
    if cells.losses:
        before, gain = _somers_d_gain(pairs, cells.losses)
        after, evidence = before + gain.value, losses.effective_rows(cells.losses.total)
    else:
        before, after = (metrics.gini(table.counts) for table in _tables(pairs))
        gain = significance.gini_gain(pairs.old, pairs.new, cells.counts, cells.squares)
        evidence = significance.effective_rows(cells).min()
    if fitted_on:
        cards = "both cards were" if len(fitted_on) == 2 else f"the {fitted_on[0]} card was"
        finding = f"No fair test: {cards} fitted on these rows"
    elif evidence < significance.FEWEST_ROWS:
        finding = f"Too few {'rows' if cells.losses else 'goods or bads'} to tell"
    elif gain.p_value >= significance.LEVEL:
        finding = "Neither card ranks better beyond chance"
    else:
        finding = f"The {'new' if gain.value > 0 else 'old'} card ranks better, beyond chance"
    figures = (gain.value, gain.std_error, *gain.interval(-2, 2), gain.z, gain.p_value)
    return Ranking(sample, rows, fitted_on, before, after, *figures, finding)
