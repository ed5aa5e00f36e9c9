"""What a spec's stored performance promises of new rows, and how surely."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from binrules.evidence.score_ranges import measured_samples, score_counts
from binrules.measures import loss_measures, losses, metrics, significance
from binrules.measures.metrics import ScoreTable
from binrules.measures.significance import Estimate, EventRate
from binrules.rules import lower
from binrules.spec import Spec
from binrules.spec.evidence import Performance, holdout_first

# A cut that was searched for fits noise about as well as three free parameters (Hinkley, 1970).
_PARAMETERS_IN_A_CUT = 3
_NORMAL = NormalDist()


def stored_table(sample: Performance) -> ScoreTable:
    """Give a sample's stored ranges, each under its position.

    A spec that records no effective rows was counted in rows of the mean weight.
    """
    counts = score_counts(sample)
    row_weights = counts.sum() / sample.rows
    if sample.effective_rows is not None:
        row_weights = counts.sum(axis=0) / np.maximum(sample.effective_rows, 1)
    return ScoreTable(np.arange(len(counts), dtype=np.float64), counts, counts * row_weights)


def stored_gini(sample: Performance) -> Estimate | None:
    """Give a sample's Gini with the standard error that its ranges imply, if it has them.

    For a loss, Somers' D stands in its place.
    """
    if sample.loss:
        return Estimate(2 * sample.loss.gauc - 1, 2 * sample.loss.gauc_std_error)
    if not sample.scores or score_counts(sample).shape[1] != 2 or sample.rows <= 0:
        return None
    table = stored_table(sample)
    if not table.has_both_classes:
        return None
    return Estimate(sample.gini, significance.gini(table).std_error)


def ranking_name(spec: Spec) -> str:
    """Name the measure of ranking that `stored_gini` gives for this spec."""
    return "Somers' D" if spec.is_loss else "Gini"


def holdout_gap(spec: Spec) -> str | None:
    """Say that the holdout's Gini differs from training's beyond chance, if it does."""
    ginis = {each.sample: stored_gini(each) for each in measured_samples(spec)}
    training, holdout = ginis.get("training"), ginis.get("holdout")
    if not training or not holdout or (holdout - training).p_value >= significance.LEVEL:
        return None
    cause = "The card is overfitted, or the" if holdout.value < training.value else "The"
    return (
        f"{ranking_name(spec)} is {holdout.value:z.3f} on the holdout and {training.value:z.3f} in "
        f"training, a gap beyond chance. {cause} two samples differ."
    )


@dataclass(frozen=True)
class Development:
    """The development sample is the holdout or, if there was none, the training data."""

    spec: Spec
    sample: Performance
    gini: Estimate

    @classmethod
    def of(cls, spec: Spec) -> "Development | None":
        """Give the spec's development sample, unless the card as it stands was never measured."""
        for sample in holdout_first(measured_samples(spec)):
            if gini := stored_gini(sample):
                return (LossDevelopment if sample.loss else cls)(spec, sample, gini)
        return None

    @cached_property
    def expected_gini(self) -> float:
        """The Gini to expect on new rows of the same kind, which is less than a training figure."""
        if self.sample.sample != "training" or self.gini.value <= 0:
            return self.gini.value
        # As for two normal classes: each parameter adds `noise` to their squared distance in
        # training, and takes about as much from it on new rows.
        noise = float((1 / significance.effective_rows(stored_table(self.sample))).sum())
        distance = math.sqrt(2) * _NORMAL.inv_cdf(min((self.gini.value + 1) / 2, 1 - 1e-9))
        distance = max(distance - self._parameters() * noise / max(distance, 1e-9), 0)
        return 2 * _NORMAL.cdf(distance / math.sqrt(2)) - 1

    def _parameters(self) -> float:
        """Count the choices that the fit made: its cuts, and its features among the candidates."""
        assert self.spec.evidence is not None
        features = lower(self.spec).features
        cuts = sum(len({each.points for each in feature.outcomes}) - 1 for feature in features)
        candidates = len(features) + len(self.spec.evidence.dropped)
        selection = 2 * len(features) * math.log(candidates / len(features))
        return _PARAMETERS_IN_A_CUT * cuts + selection

    def shortfall(self, gini: Estimate) -> Estimate:
        """Set a Gini against development's as the ECB does, which takes that figure as exact."""
        return gini - Estimate(self.gini.value, 0.0)

    def p_of_worse_ranking(self, table: ScoreTable) -> float:
        """Return the chance of new rows falling so far below the expected Gini, if nothing changed.

        It allows for the error of both samples, and for how little a few bads say of that error.
        """
        from scipy.special import stdtr

        sides = table, stored_table(self.sample)
        rows = np.array([significance.effective_rows(each) for each in sides])
        of_means = np.array([significance.auc_variances(each) for each in sides])
        # A sample whose Gini is high by luck seems sure of it too, so both take the wider spread.
        variances = 4 * (of_means * rows).max(axis=0) / rows + 1e-24
        degrees = variances.sum() ** 2 / (variances**2 / np.maximum(rows - 1, 1)).sum()
        change = metrics.gini(table.counts) - self.expected_gini
        return float(stdtr(degrees, change / math.sqrt(variances.sum())))

    @cached_property
    def event_rates(self) -> dict[str, EventRate]:
        """The observed and the predicted event rate of each sample that has predictions."""
        rates = {}
        for sample in measured_samples(self.spec):
            if stored_gini(sample) and any(cell.predicted for cell in sample.scores):
                predicted = np.array([cell.predicted or 0.0 for cell in sample.scores])
                rates[str(sample.sample)] = significance.event_rate(stored_table(sample), predicted)
        return rates


class LossDevelopment(Development):
    """The development sample of a loss card, whose `gini` is Somers' D."""

    @cached_property
    def expected_gini(self) -> float:
        r2 = self.sample.loss.r2 if self.sample.loss else None
        if self.sample.sample != "training" or r2 is None or r2 <= 0:
            return self.gini.value
        # Each parameter adds a row's share of the unexplained variance to R² in training, and
        # takes as much from it on new rows. Somers' D grows with the square root of R².
        rows = sum(self.sample.effective_rows or [self.sample.rows])
        return self.gini.value * math.sqrt(
            max(1 - 2 * self._parameters() * (1 - r2) / rows / r2, 0)
        )

    def p_of_worse_ranking(self, table: ScoreTable) -> float:
        now = loss_measures.somers_d(table.loss_table)
        # A few rows can seem sure of their figure, so it is no surer than development's would be.
        rows = sum(self.sample.effective_rows or [self.sample.rows])
        least = self.gini.std_error * math.sqrt(
            rows / losses.effective_rows(table.loss_table.total)
        )
        now = Estimate(now.value, max(now.std_error, least))
        return (now - Estimate(self.expected_gini, self.gini.std_error)).p_below_zero

    @cached_property
    def event_rates(self) -> dict[str, EventRate]:
        rates = {}
        for sample in measured_samples(self.spec):
            if sample.scores and (loss := sample.loss) and loss.gap is not None:
                counts, gap = score_counts(sample), Estimate(loss.gap, loss.gap_std_error or 0)
                mean = float(counts[:, 1].sum() / counts.sum())
                rates[str(sample.sample)] = loss_measures.as_event_rate(mean, gap)
        return rates
