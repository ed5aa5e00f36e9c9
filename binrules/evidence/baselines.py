"""The points that reasons are measured from: the mean of all applicants, or of those at a cut-off.

These are the two methods in comment 9(b)(2)-5 to Regulation B.
"""

from statistics import fmean
from typing import Any

import numpy as np

from binrules.data.counts.samples import Sample
from binrules.errors import DataError
from binrules.evidence.draft import Draft, FeatureDraft
from binrules.measures.stats import Floats
from binrules.rules import FeatureRules, lower
from binrules.spec import Spec
from binrules.spec.fields import plain_number
from binrules.spec.paths import cell_of

# "Just above" a cut-off are the lowest passing scores that hold this share of all applicants.
NEAR_SHARE = 0.05
_EXTRA_DECIMALS = 4
_MOST_DECIMALS = 9


def class_factors(spec: Spec, population_rate: float | None) -> Floats:
    """Return what turns the training weights of goods and bads into those of the population."""
    if population_rate is None or spec.training is None:
        return np.ones(2)
    goods, bads = spec.training.counts
    return np.array([(1 - population_rate) / goods, population_rate / bads])


def mean_points(points: Any, counts: Any, factors: Floats) -> float | None:
    """Return the mean of the outcomes' points, or None if their counts hold no rows."""
    weights = [float(factors @ each) if each is not None else 0.0 for each in counts]
    if not any(weights):
        return None
    decimals = decimals_of(points)
    # Twice, so that an exact half rounds the same way whatever its last bits.
    mean = round(round(fmean(points, weights), 9), decimals + _EXTRA_DECIMALS)
    return float(min(max(mean, min(points)), max(points)))


def decimals_of(points: Any) -> int:
    """Return the fewest decimal places in which all these points can be written."""
    places = (at for at in range(_MOST_DECIMALS) if all(round(each, at) == each for each in points))
    return next(places, _MOST_DECIMALS)


def with_fresh_baselines(spec: Spec, training: Sample) -> Spec:
    """Return the spec with its baselines measured on the rows that its counts came from."""
    if spec.reasons is None or spec.reasons.baseline == "best":
        return spec
    card, factors = lower(spec), _recorded_factors(spec)
    counts: list[Any] = [_counts(each) for each in card.features]
    if (cutoff := spec.reasons.cutoff) is not None:
        near = training.scoring_between(card, cutoff, _top_score(spec, training, cutoff))
        counts = [tally.by_outcome[0] for tally in near.bins(card)]
    draft = Draft.open(spec)
    for feature, rules, own in zip(draft.features, card.features, counts, strict=True):
        feature.write_average_points(mean_points(_points(rules), own, factors))
    return draft.close()


def carry_baseline(spec: Spec, feature: FeatureDraft, rules: FeatureRules) -> None:
    """Make an edited feature's baseline as right as it can be without rows.

    The average follows from counts that were carried over. Otherwise the baseline waits for a
    recount, within the range of the feature's points, as any mean is.
    """
    if spec.reasons is None or spec.reasons.baseline == "best":
        return
    cells = [cell_of(feature.document, each.path) for each in rules.outcomes]
    points, baseline = [cell["points"] for cell in cells], None
    if spec.reasons.baseline == "average":
        counts = [cell.get("counts") for cell in cells]
        baseline = mean_points(points, counts, _recorded_factors(spec))
    if baseline is None and spec.training is not None:
        earlier = feature.document["reason"]["average_points"]
        baseline = float(np.clip(earlier, min(points), max(points)))
    if baseline is not None:
        feature.write_average_points(baseline)


def _top_score(spec: Spec, training: Sample, cutoff: float) -> float:
    """Return the highest score that counts as just above the cut-off."""
    table = training.scores(lower(spec))
    weights, passes = table.counts @ _recorded_factors(spec), table.scores >= cutoff
    if not passes.any():
        raise DataError(
            f"No row reaches the reasons' cut-off of {cutoff}: the highest score is "
            f"{plain_number(table.scores[-1])}. Give a lower reason_cutoff."
        )
    shares = (weights[passes].cumsum() / weights.sum()).round(9)
    return float(table.scores[passes][min(shares.searchsorted(NEAR_SHARE), len(shares) - 1)])


def _recorded_factors(spec: Spec) -> Floats:
    return class_factors(spec, spec.fit_options.get("population_rate"))


def _points(feature: FeatureRules) -> list[float]:
    return [outcome.points or 0 for outcome in feature.outcomes]


def _counts(feature: FeatureRules) -> list[tuple[float, ...] | None]:
    return [outcome.counts for outcome in feature.outcomes]
