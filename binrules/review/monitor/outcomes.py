"""Whether the score ranks or predicts worse than at development, materially and beyond chance."""

import math
from dataclasses import dataclass, replace

from binrules.evidence.development import Development, ranking_name, stored_table
from binrules.evidence.fitted_rows import Role
from binrules.measures import loss_measures, metrics, significance
from binrules.measures.losses import LossTable
from binrules.measures.metrics import ScoreTable
from binrules.measures.significance import EventRate
from binrules.review.monitor.findings import FEW_ROWS, Finding, percent
from binrules.rules import Card
from binrules.scoring import probability
from binrules.spec import Spec

_WIDEST_GAP_SHOWN = 9


@dataclass(frozen=True)
class Outcomes:
    """The goods and bads that a group's Gini is measured on, and what they are to the card."""

    table: ScoreTable
    role: Role


def measure_ranking(
    finding: Finding,
    outcomes: Outcomes,
    card: Card,
    development: Development | None,
    level: float | None,
) -> None:
    """Measure Gini and KS or, for a loss card, gAUC and R².

    A fall is beyond chance below this `level`, and isn't tested at None.
    """
    table = outcomes.table
    if not table.has_both_classes:
        return
    if table.losses:
        ranking = loss_measures.somers_d(table.losses)
        gini, finding.figures["gauc"] = ranking.value, loss_measures.generalised_auc(ranking).value
        if card.probability:
            errors = loss_measures.accuracy(table.losses, probability(card, table.losses.scores))
            finding.figures |= {"r2": errors.r2, "rmse": errors.rmse}
    else:
        gini = metrics.gini(table.counts)
        finding.figures |= {"gini": gini, "ks": metrics.ks(table.counts)}
    if outcomes.role != "data":
        finding.figures["measured_on"] = outcomes.role
    if development is None:
        return
    before, name = development.gini.value, ranking_name(development.spec)
    what = f"{name} fell from {before:z.3f} ({development.sample.sample}) to {gini:z.3f}"
    if finding.limits.max_gini_drop is not None:
        if finding.passes("gini_drop", before - gini):
            finding.alert("gini_drop", before - gini, what)
    elif level is not None and (expected := development.expected_gini) > 0:
        loss = 1 - gini / expected
        if finding.passes("ranking_loss", loss):
            is_chance = development.p_of_worse_ranking(table) > level
            what += f", a loss of {loss:.0%} of the expected {name}"
            finding.alert("ranking_loss", loss, what, is_chance=is_chance)


def measure_calibration(
    finding: Finding, outcomes: Outcomes, card: Card, development: Development | None, level: float
) -> None:
    """Test the event rate against the predicted one, for a gap that development didn't have.

    A card that is scaled to another rate than its sample's was never meant to close that gap.
    """
    table = outcomes.table
    if development is None or not development.event_rates or not table.counts.any():
        return
    if table.losses:
        rate = _as_rate(table.losses, card, development)
    else:
        rate = significance.event_rate(table, probability(card, table.scores))
    if not 0 < rate.predicted < 1:
        return
    known = [1.0, *map(_odds_ratio, development.event_rates.values()), *_intended(development.spec)]
    now = _odds_ratio(rate)
    nearest = min(max(now, min(known)), max(known))
    gap = max(now / nearest, nearest / now) - 1
    if finding.passes("calibration_gap", gap):
        size = f"{gap:.0%}" if gap < _WIDEST_GAP_SHOWN else f"over {_WIDEST_GAP_SHOWN:.0%}"
        what = (
            f"The {'mean' if table.losses else 'event rate'} is {percent(rate.observed)} against "
            f"{percent(rate.predicted)} predicted, a gap of {size} in odds"
        )
        what += "" if nearest == 1 else " beyond the gap that the card already had"
        if now < nearest and not table.losses:
            rate = replace(rate, rows=min(rate.rows, _rows_by_the_goods(table, development)))
        is_chance = _p_value(rate, nearest, development) > level
        finding.alert("calibration_gap", gap, what, is_chance=is_chance)


def _as_rate(table: LossTable, card: Card, development: Development) -> EventRate:
    """Express a mean loss as a bad rate. A few like losses are worth no more than in training."""
    errors = loss_measures.accuracy(table, probability(card, table.scores))
    rate = loss_measures.as_event_rate(errors.mean, errors.gap)
    training = development.spec.training
    rows = errors.rows / ((training and training.dispersion) or 1)
    shows_its_spread = errors.rows >= FEW_ROWS and 0 < errors.mean < 1
    return replace(rate, rows=min(rate.rows, rows) if shows_its_spread else rows)


def _odds_ratio(rate: EventRate) -> float:
    """Divide the observed odds by the predicted. Half a row of each class keeps them finite."""
    observed = (rate.events + 0.5) / (rate.rows - rate.events + 0.5)
    return observed * max(1 - rate.predicted, 1e-12) / rate.predicted


def _intended(spec: Spec) -> list[float]:
    """Return the ratio of the odds that `calibrate` left on purpose, as by a long-run rate."""
    if not (spec.calibration and spec.evidence and (record := spec.evidence.calibration)):
        return []
    rate = record.observed_rate or record.mean_before
    return [_odds_ratio(EventRate(rate, record.mean_after, record.rows))]


def _rows_by_the_goods(table: ScoreTable, development: Development) -> float:
    """Judge the evidence from the goods alone, in the proportion that development had.

    A rate is often low just because the few bads weigh little, which makes it seem exact too.
    """
    goods, goods_then = (
        significance.effective_rows(each)[0] for each in (table, stored_table(development.sample))
    )
    rate_then = development.event_rates.get(development.sample.sample)
    return float(goods / goods_then * rate_then.rows) if rate_then else math.inf


def _p_value(rate: EventRate, odds_ratio: float, development: Development) -> float:
    """Test a rate on both sides against its prediction, moved by this ratio of the odds."""
    odds = odds_ratio * rate.predicted / (1 - rate.predicted)
    expected = odds / (1 + odds)
    # The card's own level is known only as well as the training rows told it.
    noise = 1 / (rate.rows * expected * (1 - expected))
    inherited = 0.0
    if training := development.event_rates.get("training"):
        inherited = 1 / (training.rows * training.observed * (1 - training.observed))
    events = replace(rate, predicted=expected, rows=rate.rows * noise / (noise + inherited))
    others = EventRate(1 - events.observed, 1 - expected, events.rows)
    return 2 * min(events.binomial(), others.binomial())
