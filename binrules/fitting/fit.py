"""Fitting a card, or its bins alone, from data and a recipe."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

from binrules.collector import collecting_seldom
from binrules.data.cleanings import cleanings_as_fitted
from binrules.data.counts.counter import Counter
from binrules.data.counts.labelling import Labelling
from binrules.data.counts.samples import Sample, Source
from binrules.data.open import Holdout, as_given, open_source, open_test
from binrules.data.population import conditions_of, narrowed, with_waterfall
from binrules.data.rejects import Rejects, open_rejects, rejects_among
from binrules.errors import BinrulesError, DataError, HeldWarning, hint, holding_warnings, warn
from binrules.evidence.draft import Draft
from binrules.evidence.performance import record_performance
from binrules.evidence.periods import grouping_of, with_periods
from binrules.files import PathLike
from binrules.fitting.binning.features import FittedSplit
from binrules.fitting.binning.screening import screen
from binrules.fitting.binning.trail import build_trail
from binrules.fitting.bins import (
    bin_columns,
    columns_to_fit,
    counter_for,
    gather_segments,
    named_by_user,
    needs_of,
)
from binrules.fitting.formulas import (
    SettledFormulas,
    columns_read,
    settle_formulas,
    warn_of_idle_rules,
    with_formula_columns,
)
from binrules.fitting.kept_bins import KeptBins, KeptCard
from binrules.fitting.loss_target import with_loss_decimals, with_loss_target
from binrules.fitting.pairs.features import with_pairs
from binrules.fitting.periods import settle_periods, with_all_holdouts
from binrules.fitting.population import settle_population
from binrules.fitting.recipe import Recipe, build_recipe, cleanings_asked_by, with_file_options
from binrules.fitting.rejects.applicants import Applicants, for_training
from binrules.fitting.rejects.record import class_counter, with_choices_of, with_reject_evidence
from binrules.fitting.rejects.refit import (
    LACKED,
    accepts_only_card,
    counted_on_applicants,
    for_features_of,
    with_reject_table,
)
from binrules.fitting.scorecard.fit import fit_card
from binrules.fitting.scorecard.segments import fit_segment_cards
from binrules.fitting.segments import naming_segment, record_all_performance, route
from binrules.fitting.unreadable import naming_all_unreadable
from binrules.fitting.warnings import give_warnings
from binrules.keywords import FitOptions
from binrules.public import public
from binrules.rules import lower
from binrules.spec import Spec
from binrules.spec.evidence import Dropped
from binrules.spec.segments import segment_cards
from binrules.spec.trail import FeatureTrail, Trail, save_trail

_ROLES = ("target", "weight")


@public
def fit(
    data: Any,
    target: Any = None,
    *,
    recipe: Recipe | PathLike | None = None,
    test: Any = None,
    keep_bins: Spec | PathLike | None = None,
    trail: PathLike | None = None,
    **options: Unpack[FitOptions],
) -> Spec:
    """Fit bins, select features and fit their points.

    The options below are those of a recipe. Most that shape bins may be given by feature, as in
    `max_bins={"age": 4}`.

    Args:
        data: A frame, a file's path, a DataFile or a DatabaseTable.
        target: The labels, as a column's name or an array.
        recipe: A Recipe, or a TOML file of options. Keywords win over it.
        test: Holdout data, in any form that `data` takes.
        keep_bins: A spec, or its path, whose bins, pins and edits are kept. Without a recipe, its
            options are the defaults.
        trail: A file in which to save the audit trail.

    Example:
        >>> spec = binrules.fit("loans.csv", "bad", features=["age", "income"], max_bins=4, pdo=40)
        >>> spec.scaling.pdo
        40
    """
    given = {**options, "target": target}
    fitted = fit_with_trail(data, recipe, given, bins_only=False, test=test, keep_bins=keep_bins)
    return _finish(fitted, trail)


@public
def fit_bins(
    data: Any,
    target: Any = None,
    *,
    recipe: Recipe | PathLike | None = None,
    keep_bins: Spec | PathLike | None = None,
    trail: PathLike | None = None,
    **options: Unpack[FitOptions],
) -> Spec:
    """Fit bins and WOE for every column, with no selection and no points.

    It takes the options of `fit`. `fit_points` adds the points later.

    Args:
        data: A frame, a file's path, a DataFile or a DatabaseTable.
        target: The labels, as a column's name or an array.
        recipe: A Recipe, or a TOML file of options. Keywords win over it.
        keep_bins: A spec, or its path, whose bins, pins and edits are kept. Without a recipe, its
            options are the defaults.
        trail: A file in which to save the audit trail.

    Example:
        >>> bins = binrules.fit_bins("loans.csv", "bad", features=["age"], cuts={"age": [25, 40]})
        >>> len(bins.feature("age").bins)
        3
    """
    given = {**options, "target": target}
    return _finish(fit_with_trail(data, recipe, given, bins_only=True, keep_bins=keep_bins), trail)


@dataclass(frozen=True)
class Fitted:
    """The result of a fit. `bins` is the spec as it was before selection and points."""

    spec: Spec
    bins: Spec
    splits: Mapping[str | None, Sequence[FittedSplit]]  # By segment, or under None.
    kept_trail: Sequence[FeatureTrail] = ()

    def trail(self) -> Trail:
        return build_trail(self.spec, self.splits, self.kept_trail)


@collecting_seldom()
def fit_with_trail(
    data: Any,
    base: Recipe | PathLike | None,
    options: dict[str, Any],
    *,
    bins_only: bool,
    test: Any = None,
    measured: bool = True,
    keep_bins: KeptBins | Spec | PathLike | None = None,
) -> Fitted:
    """Fit a spec, and keep what its audit trail is built from.

    `options` include the target. Unless `measured`, the card's performance is not recorded.
    Warnings wait until it is known which columns the spec reads.
    """
    held: list[HeldWarning] = []
    kept = None if keep_bins is None else KeptBins.open(keep_bins)
    try:
        with holding_warnings(held):
            fitted = _fit(
                data, base, options, kept, bins_only=bins_only, test=test, measured=measured
            )
    except BinrulesError:
        give_warnings(held, None)  # One of them may explain the error.
        raise
    give_warnings(held, {*fitted.spec.input_types(), *(each.name for each in fitted.spec.derived)})
    return fitted


def _fit(
    data: Any,
    base: Recipe | PathLike | None,
    options: dict[str, Any],
    kept: KeptBins | None,
    *,
    bins_only: bool,
    test: Any,
    measured: bool,
) -> Fitted:
    arrays = {role: options[role] for role in _ROLES if is_array(options.get(role))}
    options, reject_table = {**options, "rejects": None}, options.get("rejects")
    given = {key: options[key] for key in options if key not in arrays}
    recipe = (
        kept.recipe(base, given, has_test=test is not None) if kept else build_recipe(base, given)
    )
    reject_table = recipe.rejects if reject_table is None else reject_table
    earlier = kept and kept.spec.reject_inference
    if earlier and earlier.has_own_table and recipe.infers_rejects and reject_table is None:
        raise BinrulesError(
            "The kept spec was fitted with a table of rejects. Give it with --rejects (in Python, "
            "rejects=)."
        )
    recipe = with_reject_table(recipe, reject_table, bins_only=bins_only)
    recipe = with_file_options(recipe, as_given(data))
    cleanings = cleanings_asked_by(recipe)
    if kept:
        cleanings = kept.cleanings(cleanings, as_given(data))
    source = open_source(data, cleanings=cleanings)
    if kept:
        recipe = kept.without_absent(recipe, source)
    recipe = recipe.model_copy(update=dict.fromkeys(arrays))
    if recipe.target_kind == "fraction":
        recipe, source = with_loss_target(recipe, source)
    recipe = recipe.with_columns(partial(find_column, source, recipe))
    target, weight = (arrays.get(role, getattr(recipe, role)) for role in _ROLES)
    labelling = Labelling.of(recipe.event, recipe.non_event, recipe.target_kind)
    if recipe.infers_rejects and reject_table is None:
        labelling = labelling.with_rejects(recipe.reject_label)
    elif kept and kept.rejected is not None:
        labelling = labelling.with_rejects(kept.rejected)
    population = settle_population(recipe, source)
    inside = narrowed(source, conditions_of(population))
    rows = inside.labelled(target, labelling, weight, multiclass=bins_only)
    holdout = Holdout.of(recipe, recipe.seed)
    holdout.refuse_beside(test)
    training, held_out = holdout.split(rows)

    recipe = with_sources(recipe, source, as_given(data), arrays)
    recipe = with_formula_columns(recipe, source, {recipe.target, getattr(target, "name", None)})
    recipe = settle_periods(recipe, training)
    fit = _Fit(recipe, source, training, bins_only, kept)

    def holdout_for(card: Spec) -> Sample | None:
        if test is None:
            return held_out
        # Only now is it known how the card reads each column.
        as_fitted = cleanings_as_fitted(as_given(test), card, population=population)
        return open_test(test, target, weight, rows, lower(card), as_fitted, population)

    applicants = None
    if recipe.infers_rejects:
        if reject_table is None:
            rejects = rejects_among(inside, rows, target, weight)
        else:
            reading = source, rows, weight, cleanings, conditions_of(population)
            rejects = open_rejects(reject_table, as_given(data), *reading)
        fitted, applicants = fit.with_rejects(for_training(rejects, holdout, rows, training))
    else:
        fitted = fit.card()
    warn_of_idle_rules(fitted.spec, training)
    if population:
        draft = Draft.open(fitted.spec)
        draft.record_population(with_waterfall(population, source, rows, target, weight))
        fitted = replace(fitted, spec=draft.close())
    if kept:
        fitted = replace(fitted, spec=kept.with_remarks(fitted.spec), kept_trail=kept.trail)
    if bins_only:
        return replace(fitted, spec=with_all_holdouts(fitted.spec, training, held_out))
    if not measured:
        return fitted
    held = holdout_for(fitted.spec)
    spec = record_all_performance(fitted.spec, training, held)
    if recipe.segments and held and not applicants:
        spec = _beside_a_single_card(spec, fit, holdout_for)
    return replace(fitted, spec=with_reject_evidence(spec, applicants, held))


class _Fit:
    """The fit of one recipe to the training rows, whose formulas are settled first."""

    selects = True

    def __init__(
        self,
        recipe: Recipe,
        source: Source,
        training: Sample,
        bins_only: bool,
        kept: KeptBins | None,
    ) -> None:
        self.recipe, self.training, self.bins_only = recipe, training, bins_only
        self.kept = kept
        self.names = [*source.names, *recipe.derived]
        self.by_segment = {
            each.name: recipe.for_segment(each).with_columns(partial(find_column, source, recipe))
            for each in recipe.segments
        }
        self.lacked_by_rejects: frozenset[str] = frozenset()
        self.counters: dict[str | None, Counter] = {}  # Each segment's first, of the accepts.
        self.formulas = SettledFormulas()
        if recipe.derived or recipe.policy or recipe.segments:
            columns = columns_read(recipe.derived, recipe.condition_texts())
            counter = training.counter(needs_of(columns, recipe), recipe.seed)
            self.recipe, self.formulas = settle_formulas(
                recipe, list(self.by_segment.values()), counter, kept.spec if kept else None
            )
        if kept:
            self.formulas = replace(self.formulas, kept_inputs=kept.inputs)

    def card(self) -> Fitted:
        return self.segments() if self.recipe.segments else self.single_card()

    def with_rejects(self, rejects: Rejects) -> tuple[Fitted, Applicants]:
        """Fit the accepts, infer the rejects from that card, and fit its features to both."""

        kept, self.kept = self.kept, self.kept and self.kept.of_accepts()

        def fit_without(names: frozenset[str]) -> Spec:
            self.lacked_by_rejects = names
            return self.card().spec

        first = accepts_only_card(fit_without, self.training, rejects)
        self.kept = kept
        applicants = Applicants.infer(first, self.training, rejects, self.recipe)
        fitted = _Refit(self, first, applicants.rows).card()
        return replace(fitted, spec=with_choices_of(first, fitted.spec)), applicants

    def single_card(self) -> Fitted:
        """Fit one card to all the rows."""
        bins, splits = self._bins(self.training, None)
        card = bins
        if not self.bins_only:
            options = self._kept_card(None).forcing_edited(self.recipe).for_card()
            card = fit_card(bins, self.training, options, select=self.selects)
        return Fitted(card, bins, {None: splits})

    def segments(self) -> Fitted:
        """Fit a card to each segment's rows."""
        assert self.formulas.card is not None
        counter = class_counter(self.training, self.recipe.weights_are_counts)
        self.recipe = with_loss_decimals(self.recipe, counter)
        self.by_segment = {k: with_loss_decimals(e, counter) for k, e in self.by_segment.items()}
        cards, splits = [], {}
        for rows in route(self.formulas.card, self.training):
            with naming_segment(rows.name):
                card, splits[rows.name] = self._bins(rows.training, rows.name)
            cards.append(card)
        spec = bins = gather_segments(cards, counter, self.recipe, self.formulas)
        if not self.bins_only:
            options = {
                name: self._kept_card(name).forcing_edited(each).for_card()
                for name, each in self.by_segment.items()
            }
            spec = fit_segment_cards(bins, self.training, options, select=self.selects)
        return Fitted(spec, bins, dict(splits.items()))

    def _kept_card(self, segment: str | None) -> KeptCard:
        return self.kept.card(segment) if self.kept else KeptCard()

    def _counted(self, rows: Sample, names: list[str], recipe: Recipe) -> tuple[Sample, Counter]:
        """Return the rows to which these columns' bins are fitted, and their counter."""
        derived = self.formulas.derived
        counted = _drawn(rows.with_derived(derived) if derived else rows, recipe)
        return counted, _counter(counted, names, recipe)

    def _bins(self, rows: Sample, segment: str | None) -> tuple[Spec, list[FittedSplit]]:
        recipe = self.recipe if segment is None else self.by_segment[segment]
        kept = self._kept_card(segment)
        by_hand = kept.left_out(recipe)
        settled = {*kept.names(recipe), *(each.name for each in by_hand)}
        names = [name for name in columns_to_fit(self.names, recipe) if name not in settled]
        lacked = [Dropped(name=e, reason=LACKED) for e in names if e in self.lacked_by_rejects]
        for verb, wanted in (("force", recipe.force), ("keep", kept.names(recipe))):
            for name in (name for name in wanted if name in self.lacked_by_rejects):
                raise DataError(f"Can't {verb} {name!r}: {LACKED}.")
        names = [name for name in names if name not in self.lacked_by_rejects]
        counted, counter = self._counted(rows, names, recipe)
        if segment in self.counters:
            counter.take_over_from(self.counters[segment])
        elif recipe.infers_rejects:
            self.counters[segment] = counter
        if segment is None:
            recipe = self.recipe = with_loss_decimals(recipe, counter)
        named = set(names) if self.bins_only else named_by_user(recipe)
        screened = [name for name in names if name not in named]
        with naming_all_unreadable(counter, names, recipe, screened):
            dropped = [*screen(counter, screened), *lacked]
            unfit = {each.name for each in dropped}
            usable = [name for name in names if name not in unfit]
            every = counter.applicants
            frozen = kept.counted(rows if every else counted, every or counter, recipe)
            dropped = [*by_hand, *dropped]
            bins, splits = bin_columns(
                counter, usable, recipe, self.formulas, counted, dropped, frozen
            )
        if recipe.pairs and not self.bins_only:
            if frozen:
                warn("No new pairs are sought beside kept bins. Any that the spec has are kept.")
            else:
                bins = with_pairs(bins, splits, counted, recipe)
        return bins, splits


class _Refit(_Fit):
    """The fit of the features that the accepts chose to the rows that stand for all applicants."""

    selects = False

    def __init__(self, first: _Fit, card: Spec, applicants: Sample) -> None:
        vars(self).update(vars(first))
        self.training = applicants
        self.cards: dict[str | None, Spec] = {None: card}
        self.cards.update(segment_cards(card).items())
        self.recipe = for_features_of(card, first.recipe)
        self.by_segment = {
            name: for_features_of(self.cards[name], own) for name, own in first.by_segment.items()
        }

    def _kept_card(self, segment: str | None) -> KeptCard:
        chosen = frozenset(each.name for each in self.cards[segment].features)
        return replace(super()._kept_card(segment), among=chosen)

    def _counted(self, rows: Sample, names: list[str], recipe: Recipe) -> tuple[Sample, Counter]:
        """Return the accepts, with a counter of them that also leads to all the `rows`."""
        applicants = super()._counted(rows, names, recipe)[1]
        accepts, own = super()._counted(rows.known, names, recipe)
        # Where it can, one table gives both their types and their cleaning. A copy makes no cycle.
        counter = copy(applicants.known or own)
        counter.applicants = applicants
        return accepts, counter

    def _bins(self, rows: Sample, segment: str | None) -> tuple[Spec, list[FittedSplit]]:
        bins, splits = super()._bins(rows, segment)
        recipe = self.recipe if segment is None else self.by_segment[segment]
        spec = counted_on_applicants(self.cards[segment], bins, rows, recipe)
        if grouping := grouping_of(vars(recipe)):
            grouping = replace(grouping, derived=tuple(self.formulas.derived))
            spec = with_periods(spec, rows.known, grouping)
        return spec, splits


def _beside_a_single_card(
    spec: Spec, fit: _Fit, holdout_for: Callable[[Spec], Sample | None]
) -> Spec:
    """Record how one card, fitted with the options that the segments share, does on their rows."""
    try:
        with holding_warnings([]):
            single = fit.single_card().spec
            measured = record_performance(single, fit.training, holdout_for(single)).evidence
    except DataError as error:
        warn(f"The segments can't be compared with a single card. {error}")
        return spec
    draft = Draft.open(spec)
    draft.record_single_card(measured.performance if measured else ())
    return draft.close()


def find_column(source: Source, recipe: Recipe, name: str) -> str:
    """Return the derived name or the column that an option means."""
    if name in recipe.derived:
        return name
    if recipe.derived and not source.find_if_present(name):
        names = [*source.names, *recipe.derived]
        raise DataError(f"There is no column or derived name {name!r}. {hint(name, names)}")
    return source.find(name)


def _finish(fitted: Fitted, trail: PathLike | None) -> Spec:
    if trail is not None:
        save_trail(fitted.trail(), trail)
    return fitted.spec


def is_array(given: Any) -> bool:
    return hasattr(given, "__len__") and not isinstance(given, str | tuple)


def with_sources(recipe: Recipe, source: Source, frame: Any, arrays: dict[str, Any]) -> Recipe:
    """Keep the column that an array of labels or weights came from out of the features.

    Neither `target=frame.bad` nor `target=frame.bad == 2` may leave `bad` among them.
    """
    update: dict[str, Any] = {}
    for role, series in arrays.items():
        name = getattr(series, "name", None)
        if not isinstance(name, str) or name not in source.names:
            continue
        if (
            hasattr(frame, "columns")
            and type(frame[name]) is type(series)
            and series.equals(frame[name])
        ):
            update[role] = name
        elif role == "target" and name not in (recipe.features or ()):
            update["exclude"] = (*recipe.exclude, name)
    return recipe.model_copy(update=update)


def _drawn(rows: Sample, recipe: Recipe) -> Sample:
    """Return all rows, or the seeded sample, which has each class in its own proportion."""
    if recipe.sample is not None and recipe.sample < rows.size:
        _, rows = rows.split_at_random(recipe.sample / rows.size, recipe.seed)
        if rows.drawn_how:
            warn(
                f"The sample{rows.drawn_how}, has {rows.size:,} rows. They are not those that the "
                "same seed draws in memory."
            )
    return rows


def _counter(rows: Sample, names: list[str], recipe: Recipe) -> Counter:
    counter = counter_for(rows, names, recipe)
    if not counter.totals.all():
        raise DataError(f"sample = {recipe.sample} leaves a class out. Take a larger one.")
    return counter
