"""Which features enter the card, and why each of the others doesn't."""

from collections.abc import Collection, Sequence
from copy import deepcopy

import numpy as np

from binrules.errors import listing
from binrules.evidence.binning import Binning
from binrules.fitting.binning.constraints import Constraints
from binrules.fitting.binning.options import BinOptions
from binrules.fitting.scorecard.approximation import Approximation, sweep
from binrules.fitting.scorecard.design import Design
from binrules.fitting.scorecard.logistic import Regression, regress
from binrules.fitting.scorecard.options import CardOptions
from binrules.measures.stats import Floats, critical_chi_square, significant
from binrules.rules import MISSING_ID
from binrules.spec.evidence import FeatureEvidence, Training

Reasons = dict[int, str]

SAME_WOE = "every row has the same WOE"

_CUSTOMARY_IV = 0.02
_MOSTLY_MISSING = 0.99
# Eight bins of noise exceed this chi-square less than once in a thousand times.
_BEYOND_CHANCE = 25
# A chi-square this many times another is the larger, however roughly they are approximated.
_AMPLY = 2
# The share of a column's variance, not explained by other columns, that is just rounding.
_COLLINEAR = 1e-8
_CONSTANT = 1e-11
# Among so many features, some always add too little.
_MANY_FEATURES = 250
# A VIF multiplies the rounding errors of a provisional regression.
_HIGHEST_HARMLESS_VIF = 20
# Figures are compared after rounding, so that the order of the rows can't break a tie.
_DECIMALS = 8


def least_iv(training: Training, options: CardOptions) -> float:
    """Return the IV that a feature needs.

    It is the customary limit, unless the sample is so large that a lower IV is far beyond chance.
    """
    if options.min_iv is not None:
        return options.min_iv
    goods, bads = np.divide(training.counts, training.row_weights).tolist()
    # For a weak feature, chi-square is about IV / (1 / goods + 1 / bads).
    customary = significant(_CUSTOMARY_IV * (training.dispersion or 1), 2)
    return min(customary, significant(_BEYOND_CHANCE * (1 / goods + 1 / bads), 2))


def weakness(binning: Binning, min_iv: float, options: CardOptions) -> str | None:
    """Say why a feature fails on its own figures, if it does."""
    evidence = binning.feature.evidence or FeatureEvidence.model_validate({})
    iv, missing_share = evidence.iv or 0, evidence.missing_share or 0
    most = _MOSTLY_MISSING if options.max_missing is None else options.max_missing
    if binning.unstable_effect:
        return binning.unstable_effect
    if missing_share > most and not (options.max_missing is None and _is_rare_flag(binning)):
        return f"missing on {missing_share:.1%} of rows, above max_missing {most}"
    if iv < min_iv:
        cause = f": {evidence.one_bin}" if evidence.one_bin else ""
        return f"IV {iv:.3g} is below min_iv {min_iv}{cause}"
    return None


def _is_rare_flag(binning: Binning) -> bool:
    """Tell whether the rows that have a value would stand as a bin beside those that have none."""
    if binning.counts is None:
        return False
    rows = binning.effective_rows
    is_missing = np.array([each.id == MISSING_ID for each in binning.rules.outcomes])
    limits = Constraints(BinOptions.model_construct(), rows.sum(axis=0), np.ones(2))
    present, missing = (rows[chosen].sum(axis=0).tolist() for chosen in (~is_missing, is_missing))
    return any(missing) and limits.stands(present, [missing])


def redundancies(
    covariance: Floats, names: Sequence[str], forced: Collection[int], options: CardOptions
) -> Reasons:
    """Find the features that add too little to those before them, and say why.

    Features come in order of preference. A forced one fails only if it is exactly redundant.
    """
    correlation = _correlation(covariance)
    # Each row turns the kept features into a part that is uncorrelated with the rows above.
    whitening = np.zeros_like(correlation)
    kept: list[int] = []
    reasons: Reasons = {}
    for at in range(len(names)):
        with_kept, size = correlation[at].take(kept), len(kept)
        strengths, explained = (
            np.abs(with_kept).round(_DECIMALS),
            whitening[:size, :size] @ with_kept,
        )
        slopes = explained @ whitening[:size, :size]
        unexplained = correlation[at, at] - explained @ explained
        if covariance[at, at] < _CONSTANT:
            reasons[at] = SAME_WOE
        elif unexplained < _COLLINEAR:
            sources = [names[kept[each]] for each in np.flatnonzero(np.abs(slopes) > 1e-4)]
            reasons[at] = f"its WOE is collinear with {listing(sources)}"
        elif at not in forced and strengths.max(initial=0) > options.max_correlation:
            reasons[at] = (
                f"WOE correlation {strengths.max():.3f} with {names[kept[strengths.argmax()]]!r} "
                f"is above max_correlation {options.max_correlation}"
            )
        else:
            whitening[size, : size + 1] = np.append(-slopes, 1) / np.sqrt(unexplained)
            kept.append(at)

    whitening = whitening[: len(kept), : len(kept)]
    swept = -whitening.T.dot(whitening)  # Minus the inverse, as when all are swept in.
    # Weakest first, so that of two equal VIFs the weaker feature goes.
    optional = [place for place, at in enumerate(kept) if at not in forced][::-1]
    while optional and options.max_vif:
        inflation = -swept.diagonal()[optional].round(_DECIMALS)
        if inflation.max() <= max(options.max_vif, 1):
            break
        worst = optional.pop(inflation.argmax())
        reasons[kept[worst]] = f"VIF {inflation.max():.2f} is above max_vif {options.max_vif}"
        sweep(swept, worst)
    return reasons


def vif(covariance: Floats) -> Floats:
    return np.asarray(np.linalg.inv(_correlation(covariance)).diagonal(), np.float64)


def closest(covariance: Floats) -> list[tuple[int, float]]:
    """Give, for each of several features, the most correlated other's position and correlation."""
    others = _correlation(covariance) - np.eye(len(covariance))
    # Rounded, so that the order of adding up rows can't decide a tie.
    strengths = np.abs(others).round(6) - np.eye(len(covariance))
    places = strengths.argmax(axis=1).tolist() if len(covariance) > 1 else []
    return [(other, float(others[at, other])) for at, other in enumerate(places)]


def can_start_provisionally(features: int, options: CardOptions) -> bool:
    """Tell whether `stepwise` is all but sure to refit, and can trust a provisional regression."""
    return features >= _MANY_FEATURES and 0 < options.max_vif <= _HIGHEST_HARMLESS_VIF


def stepwise(
    design: Design,
    full: Regression,
    candidates: Sequence[int],
    forced: Collection[int],
    direction: str,
    p_value: float,
) -> Regression:
    """Add features by the score test and remove them by Wald's. `full` was fitted on them all."""
    needed, model = critical_chi_square(p_value), full
    grows = direction in ("forward", "both")
    if grows:
        is_whole = full.kept == candidates
        empty = Approximation.of(full) if is_whole else Approximation.near(full, design, candidates)
        if (chosen := _sure_to_enter(empty, forced, needed)) != full.kept:
            model = regress(design, chosen, full)
    seen = []
    while model.kept not in seen:
        if not model.is_provisional:
            seen.append(model.kept)
        if grows and model.kept != candidates:
            nearby = Approximation.near(model, design, candidates)
            nearby.move(*model.kept)
        else:  # Nothing can enter, so the regression holds all that is needed.
            nearby = Approximation.solved(model)
        # With few columns there is one move between refits; with hundreds, those cost too much.
        for _ in range(max(1, (1 + len(nearby.places)) ** 2 // 1000)):
            optional = [at for at in nearby.inside if at not in forced and direction != "forward"]
            weakest = min(optional, key=nearby.gain, default=None)
            if weakest is not None and nearby.gain(weakest) < needed:
                nearby.move(weakest)
            elif not (grows and nearby.grow(len(nearby.inside) + 1, needed)):
                break
        if (chosen := sorted(nearby.inside)) != model.kept or model.is_provisional:
            model = regress(design, chosen, model)
    return model


def _sure_to_enter(empty: Approximation, forced: Collection[int], needed: float) -> list[int]:
    """Take forward selection's first steps with no refit, while their order can't matter.

    It matters to a doubtful term, which gains little beside all others and may enter before them.
    """
    whole = deepcopy(empty)
    whole.move(*whole.places)
    doubtful = [at for at in whole.places if at not in forced and whole.gain(at) < _AMPLY * needed]
    empty.move(*(at for at in empty.places if at in forced))
    while True:
        rival = max(map(empty.gain, doubtful), default=0)
        if not empty.grow(len(empty.inside) + 1, max(needed + _BEYOND_CHANCE, _AMPLY * rival)):
            return sorted(empty.inside)


def _correlation(covariance: Floats) -> Floats:
    spread = np.sqrt(covariance.diagonal().clip(np.finfo(float).tiny))
    correlation: Floats = covariance / spread / spread[:, None]
    return correlation
