"""`cutoff`: what each cut-off would approve, lose and earn, and the one that meets a goal."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from binrules.data.counts.samples import Sample
from binrules.data.coverage import Coverage
from binrules.data.open import OpenData, open_data
from binrules.errors import BinrulesError, DataError, listing, warn
from binrules.evidence.fitted_rows import unseen_applicants
from binrules.files import PathLike
from binrules.formulas.forms import Call, Finite, IsNull, Name, Number
from binrules.measures import metrics
from binrules.measures.stats import Floats
from binrules.public import public
from binrules.render.chart import NAVY, RED, SERIES, Axis, Chart, Line
from binrules.render.grid import SHARE, Field, Grid, filled, ratio
from binrules.render.page import Page, Section
from binrules.render.result import Result, Tables
from binrules.render.saving import write_page
from binrules.review.approvals import Approvals
from binrules.review.evaluation.tables import sample_notes
from binrules.rules import Card, Derived, Value, lower
from binrules.spec import Spec, fingerprint, from_dict, to_dict
from binrules.spec.fields import plain_number
from binrules.spec.io import as_spec
from binrules.spec.target_kind import refuse_loss_card

_GOODS, _BADS = 0, 1
_MOST_POINTS_DRAWN = 200
_ROUNDING_ERROR = 1e-12
_FIELDS = [
    Field("cutoff", "Cut-off", "exact"),
    Field("approved", "Approved", "count"),
    Field("approval_rate", "Share", "share"),
    Field("event_rate", "Event rate", "share"),
    Field("goods_lost", "Goods lost", "count"),
    Field("bads_avoided", "Bads avoided", "count"),
    Field("profit", "Profit", "count"),
]


@dataclass(frozen=True)
class Cutoff:
    """What follows from approving this score and higher. With weights, each count is a weight."""

    cutoff: float
    approved: float
    approval_rate: float
    event_rate: float | None
    goods_lost: float | None
    bads_avoided: float | None
    profit: float | None


@dataclass(frozen=True, repr=False)
class Strategy(Result):
    """Every cut-off, the highest first, and the one that was `chosen` for a goal."""

    spec: Spec
    sample: str
    cutoffs: tuple[Cutoff, ...]
    chosen: Cutoff | None
    notes: tuple[str, ...]
    ranges: int
    population: Coverage | None

    def headline(self) -> str:
        if (chosen := self.chosen) is None:
            return f"{len(self.cutoffs):,} cut-offs on the {self.sample} rows"
        said = f"A cut-off of {chosen.cutoff} approves {chosen.approval_rate:.1%}"
        if chosen.event_rate is not None:
            said += f", of which {chosen.event_rate:.1%} are bad"
        return said if chosen.profit is None else f"{said}, for a profit of {chosen.profit:,.0f}"

    def to_dict(self) -> dict[str, Any]:
        """Give what `binrules cutoff --json` prints."""
        chosen, cutoffs = self.chosen and asdict(self.chosen), list(map(asdict, self.cutoffs))
        population = self.population and asdict(self.population)
        return {
            "sample": self.sample,
            "population": population,
            "chosen": chosen,
            "cutoffs": cutoffs,
        }

    def to_spec(self) -> Spec:
        """Return the spec with its highest band starting at the chosen cut-off.

        A middle band that would lie wholly above the cut-off is dropped, with a warning.
        """
        if self.chosen is None:
            raise BinrulesError("No cut-off was chosen. Give a goal, such as an approval rate.")
        document, start = to_dict(self.spec), self.chosen.cutoff
        *beneath, highest = document.get("bands") or [{"name": "decline"}, {"name": "approve"}]
        if not beneath:
            beneath = [{"name": "other" if highest["name"] == "decline" else "decline"}]
        ends = [band.get("below", band.get("upto")) for band in beneath[:-1]]
        *kept, moved = beneath[: 1 + sum(end < start for end in ends)]
        if dropped := [band["name"] for band in beneath[len(kept) + 1 :]]:
            warn(
                f"{highest['name']!r} now starts at {start}, which leaves no score to "
                f"{listing(dropped)}. The spec keeps only the bands that have some."
            )
        moved = {"name": moved["name"], "below": start}
        return from_dict(document | {"bands": [*kept, moved, highest]})

    def save(self, path: PathLike) -> None:
        """Write the table and the trade-off's chart as HTML or Excel."""
        page = Page("Cut-off strategy", self.spec.name, fingerprint(self.spec), [self.section()])
        write_page(page, path)

    def section(self) -> Section:
        return Section("Cut-off", f"{self.headline()}.", [self._chart(), *self.grids()])

    def grids(self) -> list[Grid]:
        """Give the cut-offs at even steps of the approval rate, and the chosen one."""
        return [self._grid(self._evenly(self.ranges))]

    def _tables(self) -> Tables:
        return {"cutoffs": lambda: self._grid(self.cutoffs)}

    def _evenly(self, steps: int) -> list[Cutoff]:
        rates = np.array([each.approval_rate for each in self.cutoffs])
        places = rates[:-1].searchsorted(np.arange(1, steps + 1) / steps)
        picked = {self.cutoffs[at] for at in places} | ({self.chosen} if self.chosen else set())
        return sorted(picked, key=lambda each: -each.cutoff)

    def _grid(self, cutoffs: Sequence[Cutoff]) -> Grid:
        rows = [vars(e) | {"chosen": "chosen" if e is self.chosen else None} for e in cutoffs]
        fields = filled([*_FIELDS, Field("chosen", "Goal")], rows)
        return Grid(f"Cut-offs: {self.sample}", fields, rows, notes=self.notes)

    def _chart(self) -> Chart:
        drawn = self._evenly(_MOST_POINTS_DRAWN)
        shares, rates, profits = np.array(
            [(each.approval_rate, each.event_rate, each.profit) for each in drawn], float
        ).T
        lines = [Line("Event rate of the approved", shares, rates, NAVY)]
        has_profit = drawn[0].profit is not None
        if has_profit:
            lines.append(Line("Profit", shares, profits, *SERIES[1], on_right=True))
        if self.chosen and self.chosen.event_rate is not None:
            point = [self.chosen.approval_rate], [self.chosen.event_rate]
            lines.append(Line("Chosen", *point, RED, "none", marker="o", marker_size=7))
        x, y = Axis("Approval rate", (0, 1), True), Axis("Event rate", in_percent=True)
        return Chart("The trade-off", lines, x, y, Axis("Profit") if has_profit else None)


@public
def cutoff(
    spec: Spec | PathLike,
    data: Any,
    target: Any = None,
    *,
    approval_rate: float | None = None,
    event_rate: float | None = None,
    gain: float | str | None = None,
    loss: float | str | None = None,
    approve: str | None = None,
    event: Any = None,
    non_event: Any = None,
    weight: Any = None,
    all_rows: bool = False,
    ranges: int = 10,
) -> Strategy:
    """Give the strategy table after the policy rules, and find the cut-off that meets a goal.

    With a gain and a loss and no other goal, the goal is the most profit. Given the data of the
    fit, only the holdout is used.

    Args:
        spec: A spec with points, or its path.
        data: A frame, a file's path, a DataFile or a DatabaseTable.
        target: The labels, as a column's name or an array. By default, the fit's column.
        approval_rate: Choose the highest cut-off that approves at least this share.
        event_rate: Choose the lowest cut-off whose approved rows have at most this event rate.
        gain: What an approved good earns: a number, or a column's name.
        loss: What an approved bad costs: a number, or a column's name.
        approve: The decision of the policy rules that approve. By default, the highest band's name.
        event: The label or labels that mean bad. By default, the fit's.
        non_event: The label or labels that mean good. By default, the fit's.
        weight: The rows' weights, as a column's name or an array. By default, the fit's column.
        all_rows: Take every row, and not just those that meet the fit's `where`.
        ranges: The number of cut-offs that are shown. `to_frame` gives them all.

    Example:
        >>> found = binrules.cutoff("loans.json", "later.csv", event_rate=0.06)
        >>> found.chosen.event_rate <= 0.06
        True
    """
    spec = as_spec(spec)
    refuse_loss_card(spec, "cutoff")
    card = lower(spec)
    _check_options(card, approval_rate, event_rate, gain, loss, ranges)
    roles = {"target": target, "event": event, "non_event": non_event, "weight": weight}
    opened = open_data(spec, data, all_rows=all_rows, **roles)
    if not opened.every_row().size:
        raise DataError("The data has no rows to choose a cut-off on.")
    sample, rows = unseen_applicants(opened)
    tally = _Tally(card, rows, Approvals(card, approve))
    scores, counts = tally.scores, tally.counts
    is_labelled = counts.shape[1] > 1
    if not is_labelled and (event_rate is not None or gain is not None):
        raise DataError("An event rate or a profit needs outcomes. Name the target column.")
    profits = None
    if gain is not None and loss is not None:
        profits = tally.amounts(opened, gain, _GOODS) - tally.amounts(opened, loss, _BADS)
    cutoffs = _cutoffs(scores, counts, profits)
    notes = opened.coverage.sentences() if opened.coverage else []
    notes += sample_notes([sample])
    if card.policy:
        ruled = counts[~np.isfinite(scores)].sum() / counts.sum()
        notes.append(f"Policy rules decide {SHARE.show(ruled)} of the rows, whatever the cut-off.")
    if is_labelled and (unknown := counts[:, 2:].sum() / counts.sum()):
        notes.append(
            f"{unknown:.1%} of the rows have no outcome, and count only as approved or not."
        )
    chosen = _choose(cutoffs, approval_rate, event_rate)
    return Strategy(spec, sample, tuple(cutoffs), chosen, tuple(notes), ranges, opened.coverage)


def _check_options(
    card: Card,
    approval_rate: float | None,
    event_rate: float | None,
    gain: Any,
    loss: Any,
    ranges: int,
) -> None:
    if not card.has_points:
        raise BinrulesError("A cut-off needs points, and this spec has only bins.")
    if approval_rate is not None and event_rate is not None:
        raise BinrulesError("Give one goal: an approval rate or an event rate.")
    for name, rate in (("approval", approval_rate), ("event", event_rate)):
        if rate is not None and not 0 < rate <= 1:
            raise BinrulesError(f"The {name} rate is a share such as 0.05, not {rate:g}.")
    if (gain is None) != (loss is None):
        raise BinrulesError("A profit needs both a gain and a loss.")
    for name, amount in (("gain", gain), ("loss", loss)):
        if not isinstance(amount, str | None) and not 0 <= amount < math.inf:
            raise BinrulesError(f"The {name} is a size of 0 or more, not {amount:g}.")
    if ranges < 1:
        raise BinrulesError(f"ranges must be 1 or more, not {ranges}.")


class _Tally:
    """Sums by score, where the rows that a rule decides stand as `Approvals.standing` has them."""

    def __init__(self, card: Card, rows: Sample, approvals: Approvals) -> None:
        self.card, self.rows, self.approvals = card, rows, approvals
        scores, _, counts = self._count()
        table = metrics.merged([metrics.ScoreTable(scores, counts)])
        self.scores, self.counts = table.scores, table.counts

    def amounts(self, data: OpenData, amount: float | str, outcome: int) -> Floats:
        """Sum a number, or a column, over the goods or the bads at each score."""
        if not isinstance(amount, str):
            return self.counts[:, outcome] * amount
        known = {each.name: each for each in self.card.values if each.type == "number"}
        name = amount if amount in known else data.source.find(amount)
        column = known.get(name) or Value(name, data.source.input(name, "number"))
        value = Finite(Name(name, "number"))
        # A row with no amount keeps its weight, so that such rows can be counted.
        times = Derived("(amount)", "number", Call("coalesce", (value, Number(1.0))), (column,))
        scores, (is_lacking,), sums = self._count(
            Derived.of_condition(IsNull(value), [column]), times=times
        )
        if lacking := sums[is_lacking == 1, outcome].sum():
            kind = "bads" if outcome == _BADS else "goods"
            raise DataError(f"{lacking:,.0f} of the {kind} have no {name!r}. Fill those in.")
        places = self.scores.searchsorted(scores)
        return np.bincount(places, sums[:, outcome], len(self.scores)).astype(float)

    def _count(
        self, *more: Derived, times: Derived | None = None
    ) -> tuple[Floats, Sequence[Floats], Floats]:
        policy = [self.card.policy.first_true] if self.card.policy else []
        numbers = [(self.card, each) for each in (None, *policy, *more)]
        found = self.rows.combinations(numbers, (self.card, times) if times else None)
        scores, *others = found.numbers
        if policy:
            scores = self.approvals.standing(scores, others.pop(0))
        return scores, others, found.counts


def _cutoffs(scores: Floats, counts: Floats, profits: Floats | None) -> list[Cutoff]:
    approved = counts[::-1].cumsum(axis=0)
    total = approved[-1]  # Weights that are added in another order would leave a remainder.
    earned = [None] * len(scores) if profits is None else profits[::-1].cumsum().tolist()
    declined, weight = np.maximum(total - approved, 0).tolist(), float(total.sum())
    cutoffs = []
    for score, own, rest, profit in zip(
        scores[::-1].tolist(), approved.tolist(), declined, earned, strict=True
    ):
        if math.isfinite(score):
            known: tuple[Any, Any, Any] = (None, None, None)
            if len(own) > 1:
                known = ratio(own[_BADS], own[_GOODS] + own[_BADS]), rest[_GOODS], rest[_BADS]
            share = min(sum(own) / weight, 1)
            cutoffs.append(Cutoff(plain_number(score), sum(own), share, *known, profit))
    if not cutoffs:
        raise DataError("Policy rules decide every row, so no cut-off changes anything.")
    return cutoffs


def _choose(
    cutoffs: Sequence[Cutoff], approval_rate: float | None, event_rate: float | None
) -> Cutoff | None:
    if approval_rate is not None:
        enough = [each for each in cutoffs if each.approval_rate >= approval_rate - _ROUNDING_ERROR]
        if not enough:
            most = cutoffs[-1].approval_rate
            raise DataError(f"After the policy rules, no cut-off approves more than {most:.1%}.")
        return enough[0]
    if event_rate is not None:
        rates = {each: each.event_rate for each in cutoffs if each.event_rate is not None}
        safe = [each for each, rate in rates.items() if rate <= event_rate + _ROUNDING_ERROR]
        if not safe:
            least = min(rates.values(), default=1)
            raise DataError(f"No cut-off has an event rate below {least:.2%}.")
        return safe[-1]
    return None if cutoffs[0].profit is None else max(cutoffs, key=lambda each: each.profit or 0)
