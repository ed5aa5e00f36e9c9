"""Log-odds to points, with the scale, bands and reason codes that go with them."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from binrules.errors import BinrulesError, hint
from binrules.evidence.baselines import class_factors, mean_points
from binrules.evidence.draft import Draft
from binrules.fitting.scorecard.options import CardOptions
from binrules.measures.stats import Floats
from binrules.rules import FeatureRules, lower
from binrules.spec import Spec


def with_points(
    spec: Spec,
    coefficients: Mapping[str, float],
    intercept: float,
    options: CardOptions | None = None,
) -> Spec:
    """Make the card for a regression of the event's log-odds on WOE, without other features."""
    require_woe(spec)
    if options and options.reason_baseline == "cutoff" and any(coefficients.values()):
        raise BinrulesError(
            "The baseline 'cutoff' needs rows, and a regression has none. Choose "
            "reason_baseline='average', or fit the points with fit_points."
        )
    features = {feature.name: feature for feature in lower(spec).features}
    for name in coefficients:
        if name not in features:
            raise BinrulesError(f"The spec has no feature {name!r}. {hint(name, features)}")
    log_odds = {name: -each * woe_of(features[name]) for name, each in coefficients.items()}
    draft = scaled(spec, log_odds, -intercept, options or CardOptions())
    for feature in draft.features:
        feature.record_coefficient(coefficients[feature.name])
    draft.record_intercept(intercept)
    return draft.close()


def require_woe(spec: Spec) -> None:
    if not lower(spec).has_woe:
        raise BinrulesError(
            f"Points need WOE, and so a target with two classes; the spec {spec.name!r} has none."
        )


def woe_of(feature: FeatureRules) -> Floats:
    return np.array([outcome.woe for outcome in feature.outcomes], np.float64)


def point_units(log_odds: Floats | float, options: CardOptions) -> Floats:
    """Turn log-odds into points, rounded and counted in units of their last decimal place."""
    units: Floats = np.rint(np.multiply(log_odds, units_per_log_odds(options)))
    return units


def units_per_log_odds(options: CardOptions) -> float:
    return options.pdo / math.log(2) * 10.0**options.decimals


def _lost_in_rounding(feature: FeatureRules, log_odds: Floats, options: CardOptions) -> float:
    """Return the log-odds that rounding takes from the average row, which the base gives back."""
    weights = _weights(feature)
    lost = log_odds - point_units(log_odds, options) / units_per_log_odds(options)
    return float(np.average(lost, weights=weights)) if any(weights) else 0.0


def _weights(feature: FeatureRules) -> list[float]:
    return [sum(outcome.counts or ()) for outcome in feature.outcomes]


def scaled(
    spec: Spec,
    log_odds: Mapping[str, Floats],
    intercept: float,
    options: CardOptions,
    held: Collection[str] = (),
) -> Draft:
    """Draft the card of these features, given the log-odds of being good that each outcome adds.

    The regression and the performance of any earlier points are removed. A cut-off's baselines
    start as the averages, until `with_fresh_baselines` has seen the rows. Features whose points
    are `held` take no share of base points that are spread.
    """
    kept = [rules for rules in lower(spec).features if rules.name in log_odds]
    if not kept:
        raise BinrulesError("A card needs at least one feature with a coefficient.")
    draft = Draft.open(spec)
    draft.keep_features(spec, {each.name for each in kept})
    draft.forget_performance()
    document = draft.document

    unit = 10**options.decimals
    at_even_odds = options.base_score * math.log(2) / options.pdo - math.log(options.base_odds)
    lost = sum(_lost_in_rounding(rules, log_odds[rules.name], options) for rules in kept)
    base = int(point_units(intercept + _oversampling(spec, options) + at_even_odds + lost, options))
    # Spread in whole units, so that scores are the same as with separate base points.
    takers = [
        each.name for each in kept if options.base_points == "spread" and each.name not in held
    ]
    share, spare = divmod(base, len(takers) or 1)
    shares = {name: share + (at < spare) for at, name in enumerate(takers)}
    document["base_points"] = (base - sum(shares.values())) / unit
    baseline, factors = _baseline(kept, options), class_factors(spec, options.population_rate)
    for rules, feature in zip(kept, draft.features, strict=True):
        units = point_units(log_odds[rules.name], options) + shares.get(rules.name, 0)
        points = (units / unit).tolist()
        feature.write_points(rules, points)
        average = mean_points(points, [each.counts for each in rules.outcomes], factors)
        feature.write_average_points(None if baseline == "best" else average)

    document["scaling"] = options.model_dump(include={"pdo", "base_score", "base_odds"})
    if (
        spec.scaling
        and (spec.calibration or spec.grades)
        and document["scaling"] != vars(spec.scaling)
    ):
        raise BinrulesError(
            "The spec's calibration and grades hold only on its present scale. To change the "
            "scale, delete 'calibration' and 'grades' from the spec, and calibrate afterwards."
        )
    reasons: dict[str, Any] = {"count": min(options.reasons, len(kept)), "baseline": baseline}
    reasons |= {"cutoff": options.reason_cutoff} if baseline == "cutoff" else {}
    document["reasons"] = reasons if options.reasons else None
    if options.bands:
        names, cuts = options.bands[::2], [*options.bands[1::2], None]
        document["bands"] = [{"name": n, "below": c} for n, c in zip(names, cuts, strict=True)]
    return draft


def _baseline(kept: Sequence[FeatureRules], options: CardOptions) -> str:
    """Return the baseline of reasons. Bins without counts have no average to be the default."""
    uncounted = [rules.name for rules in kept if not any(_weights(rules))]
    if not options.reasons or options.reason_baseline == "best":
        return "best"
    if uncounted and "reason_baseline" in options.model_fields_set:
        raise BinrulesError(
            f"The {options.reason_baseline!r} baseline needs counts, and {uncounted[0]!r} has none."
        )
    return "best" if uncounted else options.reason_baseline


def _oversampling(spec: Spec, options: CardOptions) -> float:
    """Return how much better the log-odds are in the population than in the training data."""
    if options.population_rate is None:
        return 0.0
    if not spec.training:
        raise BinrulesError("population_rate needs the training counts, and the spec has none.")
    goods, bads = spec.training.counts
    return math.log((1 - options.population_rate) / options.population_rate * bads / goods)
