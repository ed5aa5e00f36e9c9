"""What the page shows of the whole card, beside the card that is saved."""

import math
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from binrules.compiling import compile
from binrules.data.counts.combinations import CardNumber
from binrules.data.open import open_data
from binrules.evidence.binning import Binning, binnings
from binrules.evidence.draft import Draft
from binrules.evidence.fitted_rows import applicants
from binrules.measures import metrics
from binrules.measures.stats import Floats
from binrules.review.approvals import Approvals
from binrules.review.diff.impact import count_swap
from binrules.review.edit.features import alone
from binrules.rules import lower
from binrules.spec import Spec
from binrules.spec.cells import cell_at
from binrules.spec.evidence import Performance
from binrules.spec.fields import plain_number
from binrules.spec.segments import card_of
from binrules.ui.counted import Counted
from binrules.ui.feature_view import place_of
from binrules.ui.fine_classes import round_step

_MOST_BARS = 45
_USUAL_APPROVAL = 0.7


@dataclass(frozen=True)
class Scores:
    """Rows by their score on the saved card and on the edited one, and by class.

    `deciding` has the same scores, but with inf and -inf where a policy rule approves or declines.
    """

    sample: str
    scores: tuple[Floats, Floats]
    deciding: tuple[Floats, Floats]
    counts: Floats


_scores: WeakKeyDictionary[Counted, Scores] = WeakKeyDictionary()


def measures(saved: Spec, edited: Spec) -> list[dict[str, Any]]:
    """Give the Gini on each sample, or a loss's gAUC, with that of the saved card on those rows."""

    def figures(spec: Spec) -> dict[str, Performance]:
        return {each.sample: each for each in spec.evidence.performance} if spec.evidence else {}

    def figure(measured: Performance) -> float:
        return measured.loss.gauc if measured.loss else measured.gini

    before = figures(saved)
    return [
        {"sample": name, "name": "gAUC" if each.loss else "Gini", "rows": each.rows}
        | {"now": figure(each), "before": figure(before.get(name, each))}
        for name, each in figures(edited).items()
    ]


def points_tables(saved: Spec, edited: Spec, segment: str | None) -> list[dict[str, Any]]:
    """Give each feature's points, with the saved card's for a bin of the same label."""
    before = {
        (binning.name, each.label): each.points
        for binning in binnings(card_of(saved, segment))
        for each in binning.rules.outcomes
    }
    features = binnings(card_of(edited, segment))
    widest = max(abs(e.points or 0) for own in features for e in own.rules.outcomes) or 1
    return [_points_table(each, before, widest) for each in features]


def _points_table(binning: Binning, before: dict[Any, Any], widest: float) -> dict[str, Any]:
    assert binning.counts is not None
    shares = (binning.counts.sum(axis=1) / binning.counts.sum()).tolist()
    rows = [
        {"label": each.label, "points": each.points, "share": share}
        | {"before": before.get((binning.name, each.label)), "place": place_of(binning, each)}
        | {"is_pinned": cell_at(binning.feature, each.path).pin is not None}
        | {"bar": 50 * (each.points or 0) / widest}
        for each, share in zip(binning.rules.outcomes, shares, strict=True)
    ]
    return {"name": binning.name, "pattern": binning.feature.pattern, "rows": rows}


def code_of(card: Spec, name: str, dialect: str | None) -> str:
    """Compile a feature alone: as the SQL of its points or, with no dialect, as Python."""
    draft, has_points = Draft.open(alone(card, name)), lower(card).has_points
    draft.document["base_points"] = 0 if has_points else None
    spec, emit = draft.close(), "points" if has_points else "woe"
    if dialect is None:
        return compile(spec, "python")
    return compile(spec, "sql", dialect=dialect, table="applications", emit=[emit])


def strategy_view(saved: Spec, edited: Counted, cutoff: float | None) -> dict[str, Any]:
    """Give the distribution of scores, and what a cut-off approves with each card."""
    if edited not in _scores:
        _scores[edited] = _count_scores(saved, edited)
    found, card = _scores[edited], lower(edited.spec)
    old, new = found.scores
    low, high = float(min(old.min(), new.min())), float(max(old.max(), new.max()))
    step = round_step(max((high - low) / _MOST_BARS, 1 if card.whole_points else 1e-6))
    first, bars = math.floor(low / step), math.floor(high / step) - math.floor(low / step) + 1
    start, end = (plain_number(round(each * step, 9)) for each in (first, first + bars))

    def by_bar(scores: Floats) -> Floats:
        return metrics.sum_by((np.floor(scores / step) - first).astype(np.intp), found.counts, bars)

    before, after = by_bar(old).sum(axis=1), by_bar(new)
    tallest = max(before.max(), after.sum(axis=1).max())
    if cutoff is None:
        cutoff = _usual_cutoff(edited.spec, found)
    was, now = (each >= cutoff for each in found.deciding)
    every = max(bars // 8, 1)
    return {
        "sample": found.sample,
        "rows": float(found.counts.sum()),
        "ruled": float(found.counts[np.isinf(found.deciding[1])].sum()),
        "bars": (
            100 * np.column_stack([after.sum(axis=1), after[:, 1], before]) / tallest
        ).tolist(),
        "ticks": [
            (100 * at / bars, plain_number(round((first + at) * step, 9)))
            for at in range(bars + 1)
            if (first + at) % every == 0
        ],
        "range": (start, end, 1 if card.whole_points else step / 10),
        "cutoff": plain_number(cutoff),
        "position": float(np.clip(100 * (cutoff - start) / (end - start), 0, 100)),
        "swap": count_swap("approved", was, now, found.counts),
    }


def _usual_cutoff(spec: Spec, found: Scores) -> float:
    """Return where the highest band starts or, with no bands, a score that approves most rows."""
    if len(spec.bands) > 1:
        beneath = spec.bands[-2]
        if beneath.upto is None:
            return beneath.below or 0
        higher = found.scores[1][found.scores[1] > beneath.upto]
        return float(higher.min()) if len(higher) else beneath.upto
    rows = found.counts.sum(axis=1)
    return float(
        np.quantile(found.scores[1], 1 - _USUAL_APPROVAL, weights=rows, method="inverted_cdf")
    )


def _count_scores(saved: Spec, edited: Counted) -> Scores:
    """Score the holdout, or else all rows. Those with no outcome count, as they are decided too."""
    given = edited.rows
    opened = open_data(
        edited.spec, given.data if given.test is None else given.test, others=[saved]
    )
    is_split = edited.has_holdout and given.test is None
    rows = applicants(opened, "holdout") if is_split else opened.every_row()
    cards = lower(saved), lower(edited.spec)
    numbers: list[CardNumber] = [(each, None) for each in cards]
    numbers += [(each, each.policy.first_true) for each in cards if each.policy]
    found = rows.combinations(numbers)
    old, new, *rules = found.numbers
    deciding = [old, new]
    for at, (card, rule) in enumerate(zip(cards, rules, strict=False)):  # No edit adds a rule.
        deciding[at] = Approvals(card).standing(deciding[at], rule)
    sample = "the holdout" if edited.has_holdout else "all rows"
    return Scores(sample, (old, new), (deciding[0], deciding[1]), found.counts)
