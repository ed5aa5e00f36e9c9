"""From bins with WOE to a card: select features, regress, scale and measure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from binrules.data.counts.samples import OutcomeRows, Sample
from binrules.data.open import recorded_seed, weights_are_counts
from binrules.errors import BinrulesError, Concern, DataError, hint, warn
from binrules.evidence.baselines import with_fresh_baselines
from binrules.evidence.binning import Binning, binnings
from binrules.evidence.draft import Draft
from binrules.evidence.performance import record_performance
from binrules.evidence.pins import hold_points, is_held
from binrules.evidence.warnings import StoredWarning, Topic
from binrules.fitting.binning.screening import protected_reason
from binrules.fitting.scorecard import best_subset, joint, selection, shared_rows
from binrules.fitting.scorecard.design import Design
from binrules.fitting.scorecard.leaks import sign_of_leak
from binrules.fitting.scorecard.logistic import Regression, regress
from binrules.fitting.scorecard.options import CardOptions
from binrules.fitting.scorecard.pair_points import fit_pair_points
from binrules.fitting.scorecard.pinned import around_pins
from binrules.fitting.scorecard.scaling import (
    point_units,
    require_woe,
    scaled,
    units_per_log_odds,
    woe_of,
)
from binrules.fitting.scorecard.terms import Term
from binrules.measures.stats import DECIMALS, Floats
from binrules.parallel import one_blas_thread
from binrules.rules import FeatureRules, lower
from binrules.spec import Feature, Spec
from binrules.spec.evidence import Dropped
from binrules.spec.paths import cell_of
from binrules.spec.target_kind import refuse_loss_card

_MOST_REASONS_LISTED = 8
_CUSTOMARY_P_VALUE = 0.05
# The p-value of a coefficient as large as its standard error. A smaller one is more noise than not.
_ONE_STANDARD_ERROR = 0.32
# Ten rows of the rarer class for each coefficient is the usual rule of thumb.
_ROWS_A_FEATURE = 10
_FEWEST_OF_A_CLASS = 30
_AGAINST_WOE = "beside the other features, its points would run against its WOE"


class NoPointsError(DataError):
    """Selection left no feature."""


def add_points(
    spec: Spec,
    training: Sample,
    holdout: Sample | None,
    options: CardOptions,
    *,
    select: bool = True,
) -> Spec:
    """Fit the card, and record its performance as evidence."""
    return record_performance(fit_card(spec, training, options, select=select), training, holdout)


def fit_card(spec: Spec, training: Sample, options: CardOptions, *, select: bool = True) -> Spec:
    """Select features and fit their points. Without `select`, every feature stays.

    The spec's WOE and counts must come from `training`.

    Weights are counted in the spec's effective rows, so `training` may also be a sample
    of the counted rows, or those rows aggregated.
    """
    require_woe(spec)
    if options.population_rate:
        refuse_loss_card(spec, "population_rate")
    names = [feature.name for feature in spec.features]
    for name in options.force:
        if name not in names:
            raise BinrulesError(f"Can't force {name!r}: it is not a feature. {hint(name, names)}")
    with one_blas_thread():  # Blocks of rows already run side by side.
        held = [feature.name for feature in spec.features if is_held(feature)]
        if options.max_features:  # A held pair stays, so its columns need places in the card.
            held += [e.tested for name in held for e in spec.feature(name).splits()]
        forced = {*(options.force if select else names), *held}
        card = _Fit(spec, training, options, forced).card()
    return with_fresh_baselines(card, training) if options.reason_baseline == "cutoff" else card


class _Fit:
    """One fit of points, which remembers why each feature was left out.

    Terms are numbered by their place in `features`: forced ones first, then by falling IV.
    """

    def __init__(self, spec: Spec, sample: Sample, options: CardOptions, forced: set[str]) -> None:
        self.spec, self.options, self.forced_names = spec, options, forced
        self.left_out: dict[str, str] = {}
        self.ivs = {each.name: _iv(each) for each in spec.features if not each.is_pair}
        self.pairs = [each for each in binnings(spec) if each.feature.is_pair]
        self.held = {each.name for each in spec.features if is_held(each) and not each.is_pair}
        assert spec.evidence is not None
        assert spec.evidence.training is not None
        min_iv = selection.least_iv(spec.evidence.training, options)
        for binning in (each for each in binnings(spec) if each.name in self.ivs):
            reason = _unnamed_and_protected(spec, binning.feature)
            reason = reason or selection.weakness(binning, min_iv, options)
            if reason and binning.name not in forced:
                self.left_out[binning.name] = reason
        eligible = self.ivs.keys() - self.left_out.keys()
        self.features = sorted(
            (each for each in lower(spec).features if each.name in eligible),
            key=lambda each: (each.name not in options.force, -self.ivs[each.name]),
        )
        self.names = [feature.name for feature in self.features]
        self.forced = {at for at, name in enumerate(self.names) if name in forced}
        with_pairs = [*self.features, *(each.rules for each in self.pairs)]
        rows = sample.outcome_rows(with_pairs, recorded_seed(spec))
        self.drawn = rows.drawn
        row_weights = np.array(spec.evidence.training.row_weights)
        design = design_of(spec, with_pairs, rows)
        self.pair_terms = list(design.terms[len(self.features) :])
        design = design.only(range(len(self.features)))
        self.full_design = design
        self.shared = shared_rows.find_shared(design, self.features)
        self.design = shared_rows.counted_once(design, self.shared)
        # The regression sees effective rows. The classes' weights then move only its intercept.
        self.weighted_log_odds = float(np.log(row_weights[0] / row_weights[1]))

    def card(self) -> Spec:
        model = self._within_size(self._select())
        while True:
            model = self._sharing_within_card(model)
            if not model.kept:
                raise NoPointsError(self._nothing_left())
            intercept, log_odds = self._log_odds(model, self.design)
            useful = [
                at
                for at, each in zip(model.kept, log_odds, strict=True)
                if at in self.forced or point_units(each, self.options).any()
            ]
            if useful == model.kept:
                break
            self._leave_out(model.kept, useful, "all its points round to 0")
            model = self._regress(useful, model)

        by_name = {self.names[at]: np.zeros(len(self.features[at].outcomes)) for at in self.forced}
        by_name |= {self.names[at]: each for at, each in zip(model.kept, log_odds, strict=True)}
        by_name |= self._pair_log_odds(by_name)
        draft = scaled(self.spec, by_name, intercept + self.weighted_log_odds, self.options)
        free = model
        if self.held or self.pairs:
            draft, model = self._around_held(draft, model, intercept, by_name)
        self._record_evidence(draft, model)
        if self.options.max_features or self.pairs:
            self._record_order(draft, free)
        return draft.close()

    def _around_held(
        self, free: Draft, model: Regression, intercept: float, log_odds: dict[str, Floats]
    ) -> tuple[Draft, Regression]:
        """Hold the features of the `free` card to their pins and patterns, and refit the others.

        Pairs keep the points that they have there, but for their own pins.
        """
        per_point = 10**self.options.decimals / units_per_log_odds(self.options)
        rules = [*self.features, *(each.rules for each in self.pairs)]
        by_name = dict(
            zip(
                (e.name for e in rules),
                zip(rules, [*self.design.terms, *self.pair_terms], strict=True),
                strict=True,
            )
        )
        settled = self.held | {each.name for each in self.pairs}
        with_pins, movable = {}, {}
        for feature in free.features:
            (own, term), table = by_name[feature.name], log_odds[feature.name]
            cells = [cell_of(feature.document, each.path) for each in own.outcomes]
            if feature.name in settled:
                hold_points(feature.document, self.options.decimals)
                table = np.array([cell["points"] * per_point for cell in cells])
            with_pins[feature.name] = Term(term.positions, table[None])
            if feature.name in self.ivs and not feature.document.get("pattern"):
                is_free = np.array([cell.get("pin") is None for cell in cells])
                movable[feature.name] = is_free & (woe_of(own) != 0)
        moved = sum(
            np.average(
                (each.basis[0] - log_odds[name]).take(each.positions), weights=self.design.weights
            )
            for name, each in with_pins.items()
            if name in settled
        )
        stretched = (
            around_pins(self.design, intercept - moved, with_pins, movable) if self.held else {}
        )
        tables = {self.names[at]: np.zeros_like(log_odds[self.names[at]]) for at in self.forced}
        offset = np.zeros(len(self.design.signs))
        for name in (name for name in with_pins if name in settled):
            tables[name] = stretched.get(name, with_pins[name].basis[0])
            offset += tables[name].take(with_pins[name].positions)
            if tables[name].any():
                self.left_out.pop(name, None)
        design = replace(self.design, offset=offset)
        others = [at for at in model.kept if self.names[at] not in self.held]
        start = model.coefficients - moved * (np.arange(len(model.coefficients)) == 0)
        model = regress(design, others, replace(model, coefficients=start))
        self._leave_out(others, model.kept, _AGAINST_WOE)
        intercept, refitted = self._log_odds(model, design)
        tables |= {self.names[at]: each for at, each in zip(model.kept, refitted, strict=True)}
        intercept += self.weighted_log_odds
        return scaled(self.spec, tables, intercept, self.options, settled), model

    def _sharing_within_card(self, model: Regression) -> Regression:
        """Fit again until no bin counts as shared with a feature that was left out."""
        while model.kept and {each.term for each in self.shared} - {*model.kept, *self.forced}:
            in_card = {*model.kept, *self.forced}
            self.shared = shared_rows.find_shared(self.full_design, self.features, in_card)
            self.design = shared_rows.counted_once(self.full_design, self.shared)
            model = self._regress(model.kept, model)
        return model

    def _select(self) -> Regression:
        redundant = selection.redundancies(
            self.design.covariance, self.names, self.forced, self.options
        )
        for each in self.shared:
            first = min(each.twins, default=each.term)
            if first < each.term and redundant.get(each.term) == selection.SAME_WOE:
                redundant[each.term] = (
                    f"it only repeats the codes or missing values of {self.names[first]!r}"
                )
        self.left_out |= {self.names[at]: reason for at, reason in redundant.items()}
        terms = [at for at in range(len(self.names)) if at not in redundant]
        direction, level = self.options.stepwise, self.options.stepwise_p_value
        level = level or (_ONE_STANDARD_ERROR if direction == "auto" else _CUSTOMARY_P_VALUE)
        grows = direction in ("forward", "both")
        # Joint points don't rest on the coefficients, and separation makes their tests meaningless.
        steps = direction != "none" and (direction != "auto" or self.options.points == "woe")
        is_start = steps and selection.can_start_provisionally(len(terms), self.options)
        model = self._regress(terms, provisionally=is_start)
        if not steps or (direction == "auto" and model.separated):
            return model
        candidates = terms if grows else model.kept
        model = selection.stepwise(self.design, model, candidates, self.forced, direction, level)
        for at in model.kept:  # It may have had the wrong sign beside features that didn't enter.
            self.left_out.pop(self.names[at], None)
        reason = f"stepwise: beside the other features it adds nothing significant at {level}"
        self._leave_out(candidates, model.kept, reason)
        return model

    def _within_size(self, model: Regression) -> Regression:
        """Keep to `max_features`. A forced feature counts even if it earns no points."""
        most = self.options.max_features
        if most is None or len({*model.kept, *self.forced}) <= most:
            return model
        size = max(most, len(self.forced)) - len(self.forced - set(model.kept))
        if self.options.points == "joint":
            best = best_subset.best_for_joint_points(
                self.design, self.features, model, self.forced, size, self.options.shrinkage
            )
        else:
            best = best_subset.best_of_size(self.design, model, self.forced, size)
        reason = f"the best card within max_features {most} does without it"
        self._leave_out(model.kept, best.kept, reason)
        return best

    def _regress(
        self, terms: list[int], before: Regression | None = None, *, provisionally: bool = False
    ) -> Regression:
        model = regress(self.design, terms, before, provisionally=provisionally)
        self._leave_out(terms, model.kept, _AGAINST_WOE)
        return model

    def _leave_out(self, terms: list[int], kept: list[int], reason: str) -> None:
        self.left_out |= {self.names[at]: reason for at in set(terms) - set(kept)}

    def _log_odds(self, model: Regression, whole: Design) -> tuple[float, list[Floats]]:
        design = whole.only(model.kept)
        if self.options.points == "joint" and model.kept:
            features = [self.features[at] for at in model.kept]
            intercept, tables = joint.refit(design, features, model, self.options.shrinkage)
        else:
            # From the figures as stored, so that a reader can recompute the points.
            intercept, *slopes = model.coefficients.round(DECIMALS)
            tables = [
                slope * each.basis[0] for slope, each in zip(slopes, design.terms, strict=True)
            ]
        by_term = dict(zip(model.kept, tables, strict=True))
        intercept, by_term = shared_rows.refit_shared(
            whole, self.shared, intercept, by_term, self.options
        )
        shared_rows.round_together(self.shared, by_term, self.options)
        return intercept, list(by_term.values())

    def _pair_log_odds(self, card: dict[str, Floats]) -> dict[str, Floats]:
        """Fit the pairs on top of the other features, and leave out those that may not stay."""
        if not self.pairs:
            return {}
        offset = np.zeros(len(self.design.signs))
        for name, table in card.items():
            offset += table.take(self.design.terms[self.names.index(name)].positions)
        design = replace(self.design, terms=self.pair_terms, offset=offset)
        tables = fit_pair_points(design, self.pairs)
        for at, (pair, table) in enumerate(zip(self.pairs, tables, strict=True)):
            reason = pair.unstable_effect or pair.unstable_part(table)
            lacked = [each.tested for each in pair.feature.splits() if each.tested not in card]
            if lacked and self.options.max_features:
                reason = f"it reads {lacked[0]!r}, which max_features leaves out"
            if reason and pair.name not in self.forced_names:
                self.left_out[pair.name] = reason
                del self.pairs[at], self.pair_terms[at]
                return self._pair_log_odds(card)
        return {pair.name: table for pair, table in zip(self.pairs, tables, strict=True)}

    def _record_evidence(self, draft: Draft, model: Regression) -> None:
        """Record the regression, with its signs turned to model the event, and what it left out."""
        features = {feature.name: feature for feature in draft.features}
        singles = [name for name in features if name in self.ivs]
        for name in (name for name in singles if name not in self.held):
            features[name].record_coefficient(0)  # A forced feature may have no term in the model.
        intercept, *slopes = -model.coefficients.round(DECIMALS)
        covariance = self.design.covariance[np.ix_(model.kept, model.kept)]
        inflation, kept = selection.vif(covariance), [self.names[at] for at in model.kept]
        for name, (other, correlation) in zip(kept, selection.closest(covariance), strict=False):
            features[name].record_closest(kept[other], correlation)
        for at, slope, std_error, p_value, vif in zip(
            model.kept, slopes, model.std_errors[1:], model.p_values[1:], inflation, strict=True
        ):
            features[self.names[at]].record_coefficient(slope)
            features[self.names[at]].record_significance(std_error, p_value, vif)
        draft.record_intercept(intercept - self.weighted_log_odds)
        gone = (each for each in self.spec.features if each.name not in features)
        draft.record_dropped(
            (Dropped(name=e.name, reason=self.left_out[e.name], iv=_iv(e)) for e in gone), self.spec
        )
        draft.record_options(self._recorded(draft.options))
        warnings = self._warnings(model, singles)
        draft.record_points_fit(self.drawn, warnings)
        for warning in warnings:
            is_leak = warning.topic is Topic.LEAK
            warn(warning.sentence, Concern.LEAK if is_leak else Concern.REGRESSION)

    def _record_order(self, draft: Draft, free: Regression) -> None:
        """Number the features as forward selection takes them, before any pin or pair."""
        features = {feature.name: feature for feature in draft.features}
        order = [self.names[at] for at in best_subset.entry_order(free, self.forced)]
        names = (name for name in dict.fromkeys([*order, *features]) if name in features)
        for step, name in enumerate(names, 1):
            features[name].record_step(step)

    def _recorded(self, options: dict[str, Any]) -> dict[str, Any]:
        """Return the recorded options, with what this fit did differently."""
        defaults = CardOptions().model_dump(mode="json")
        for key, value in self.options.model_dump(mode="json", include=set(defaults)).items():
            if value != options.get(key, defaults[key]) and (value or key != "bands"):
                options[key] = value
        return options

    def _warnings(self, model: Regression, in_card: list[str]) -> list[StoredWarning]:
        warnings = []
        own = binnings(self.spec, in_card) if in_card else []
        if leaks := list(filter(None, map(self._sign_of_leak, own))):
            text = (
                f"{'; '.join(leaks)}. "
                "Exclude any feature that isn't known at the time of the decision."
            )
            warnings.append(StoredWarning(Topic.LEAK, text))
        if model.separated:
            text = (
                "perfect separation: the features tell some goods from bads without "
                "error, so a ridge penalty keeps the points finite. Look for a leak, or use more "
                "rows or fewer features."
            )
            warnings.append(StoredWarning(Topic.REGRESSION, text))
        if doubt := self._thin_evidence(len(model.kept)):
            warnings.append(StoredWarning(Topic.REGRESSION, doubt))
        for name in in_card:
            if name in self.left_out:
                text = f"{name!r} stays in the card but earns no points: {self.left_out[name]}."
                warnings.append(StoredWarning(Topic.REGRESSION, text))
        return warnings

    def _thin_evidence(self, features: int) -> str | None:
        """Say if the rarer class is too small to tell so many features from noise."""
        assert self.spec.training is not None
        known = self.spec.training.as_known
        goods, bads = known.effective_rows or known.counts
        if known.is_loss or min(goods, bads) >= max(_FEWEST_OF_A_CLASS, _ROWS_A_FEATURE * features):
            return None
        return (
            f"the card rests on {min(goods, bads):.0f} {'bads' if bads <= goods else 'goods'}, so "
            "its features and points may be chance. Use more rows or fewer features."
        )

    def _sign_of_leak(self, binning: Binning) -> str | None:
        name = binning.name
        if (limit := self.options.leak_iv) is not None:
            return f"{name!r} has an IV above {limit}" if self.ivs[name] > limit > 0 else None
        assert self.spec.training is not None
        sign = sign_of_leak(binning.known.effective_rows, self.spec.training.variance)
        return sign and f"{name!r} {sign}"

    def _nothing_left(self) -> str:
        strongest = sorted(self.left_out, key=lambda name: -self.ivs[name])[:_MOST_REASONS_LISTED]
        lines = [f"{name!r}: {self.left_out[name]}" for name in strongest]
        return "\n  ".join(["No feature earns any points, so there is no card:", *lines])


def design_of(spec: Spec, features: Sequence[FeatureRules], rows: OutcomeRows) -> Design:
    """Return the regression on these features' WOE, in the spec's effective rows."""
    assert spec.training is not None
    row_weights = np.array(spec.training.row_weights)
    terms = [
        Term(at, woe_of(each)[None]) for at, each in zip(rows.positions, features, strict=True)
    ]
    if rows.labels.fractions is not None:
        goods, bads = map(np.divide, rows.labels.parts, row_weights)
        design = Design(terms, np.ones(len(goods)), goods + bads, fractions=bads / (goods + bads))
        if not rows.labels.is_loss:
            return design
        moments = rows.labels.loss_moments()
        spread = moments[:, :3] if weights_are_counts(spec) else moments[:, 3:]
        return replace(design, spread=spread / row_weights[0] ** 2)
    weights = rows.labels.weights
    signs = (1 - 2 * rows.labels.codes).astype(np.int8)
    return Design(
        terms, signs, None if weights is None else weights / row_weights[rows.labels.codes]
    )


def _unnamed_and_protected(spec: Spec, feature: Feature) -> str | None:
    """Say why a feature is left out, if it is protected and only binned as every column was."""
    options = spec.fit_options
    if "method" not in options:  # The bins were written by hand, or imported.
        return None
    lists = (options.get(key) for key in ("features", "force", "categorical"))
    is_listed = any(isinstance(each, list) and feature.name in each for each in lists)
    own = feature.evidence
    has_options = feature.description or feature.reason or (own and (own.options or own.origin))
    return None if is_listed or has_options else protected_reason(feature.name)


def _iv(feature: Feature) -> float:
    return (feature.evidence and feature.evidence.iv) or 0.0
