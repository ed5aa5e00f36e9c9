"""Fresh counts, WOE, points and performance for bins that stay as they are."""

from typing import Any, Literal, Unpack

from binrules.data.counts.labelling import Labelling
from binrules.data.counts.samples import Sample
from binrules.data.counts.tally import Tally
from binrules.data.open import Holdout, open_data, recorded_seed, weights_are_counts
from binrules.errors import BinrulesError, HeldWarning, hint, holding_warnings, listing, warn
from binrules.evidence.baselines import with_fresh_baselines
from binrules.evidence.draft import Draft, FeatureDraft, neutral_names
from binrules.evidence.periods import warn_of_unstable_effects, with_periods
from binrules.files import PathLike
from binrules.fitting.periods import recorded_grouping, with_all_holdouts
from binrules.fitting.rejects.applicants import Applicants
from binrules.fitting.rejects.record import class_counter, record_known_counts, with_reject_evidence
from binrules.fitting.scorecard.fit import add_points
from binrules.fitting.scorecard.options import NO_HOLDOUT, CardOptions, stored_options
from binrules.fitting.scorecard.segments import fit_segment_cards
from binrules.fitting.segments import SegmentRows, record_all_performance, with_each_segment
from binrules.fitting.warnings import give_warnings
from binrules.keywords import PointsOptions, RecountOptions
from binrules.measures.stats import Floats
from binrules.public import public
from binrules.rules import lower
from binrules.spec import Feature, Spec
from binrules.spec.io import as_spec
from binrules.spec.paths import cell_of, path_name
from binrules.spec.segments import segment_cards
from binrules.spec.staleness import has_stale_calibration, has_stale_counts, has_stale_performance

# With fewer rows than this, a WOE is mostly noise.
_FEWEST_ROWS_TO_LEAVE_NEUTRAL = 30


@public
def recount(
    spec: Spec | PathLike,
    data: Any,
    target: Any = None,
    *,
    event: Any = None,
    non_event: Any = None,
    weight: Any = None,
    points: bool | Literal["woe", "joint"] = False,
    test: Any = None,
    all_rows: bool = False,
    rejects: Any = None,
    **options: Unpack[RecountOptions],
) -> Spec:
    """Refresh counts, WOE and performance from `data`, keeping every bin, policy and note.

    The options below replace the fit's. All but those of the holdout need `points`.

    Args:
        spec: A spec, or its path.
        data: A frame, a file's path, a DataFile or a DatabaseTable.
        target: The labels, as a column's name or an array. By default, the fit's column.
        event: The label or labels that mean bad. By default, the fit's.
        non_event: The label or labels that mean good. By default, the fit's.
        weight: The rows' weights, as a column's name or an array. By default, the fit's column.
        points: True refits the points as they were fitted; "woe" or "joint" is as for `fit`.
        test: Holdout data, in any form that `data` takes.
        all_rows: Take every row, and not just those that meet the fit's `where`.
        rejects: The table of rejects, if the fit had one, or False to count the accepts alone.

    Example:
        >>> recent = binrules.recount("loans.json", "later.csv", points=True)
        >>> binrules.diff("loans.json", recent).decisions_differ
        True
    """
    spec = as_spec(spec)
    given: dict[str, Any] = (
        {**options, "points": points} if isinstance(points, str) else {**options}
    )
    if not points and (unused := sorted(options.keys() - {*NO_HOLDOUT, "seed"})):
        raise BinrulesError(f"The option {unused[0]!r} would have no effect without points=True.")
    labelling = Labelling.of(event, non_event)
    counted, training, held_out, card_options, applicants = _count_again(
        spec, data, target, labelling, weight, test, given, all_rows=all_rows, rejects=rejects
    )
    measured = spec.evidence.performance if spec.evidence else ()
    if held_out is None and any(each.sample == "holdout" for each in measured):
        warn("The holdout figures were removed. To measure them again, give the test data too.")
    if held_out and not points and _is_other_draw(spec, counted, training.known, held_out):
        warn(
            "The holdout was drawn anew, so it has rows that the points were fitted on.",
            remedy="For a true holdout, recount where the spec was fitted, or add --points.",
        )
    if points:
        fitted = _with_points(counted, training, held_out, card_options, given, select=False)
        return warning_of_calibration(with_reject_evidence(fitted, applicants, held_out))
    if not lower(spec).has_points:
        return with_all_holdouts(counted, training, held_out)
    pairs = zip(spec.all_features(), counted.all_features(), strict=True)
    if moved := list({was.name: None for was, now in pairs if _woes(was) != _woes(now)}):
        warn(
            f"The points of {listing(moved)} were kept, not refitted.",
            remedy="To refit them, add --points (in Python, points=True).",
        )
    if moved or has_stale_performance(spec):
        draft = Draft.open(counted)
        draft.forget_regression()
        counted = draft.close()
    if has_stale_performance(spec) or (spec.reasons and spec.reasons.baseline == "cutoff"):
        counted = _with_all_baselines(counted, training)
    counted = _with_same_comparison(spec, record_all_performance(counted, training, held_out))
    return warning_of_calibration(with_reject_evidence(counted, applicants, held_out))


@public
def fit_points(
    spec: Spec | PathLike,
    data: Any,
    target: Any = None,
    *,
    event: Any = None,
    non_event: Any = None,
    weight: Any = None,
    test: Any = None,
    select: bool | None = None,
    all_rows: bool = False,
    rejects: Any = None,
    **options: Unpack[PointsOptions],
) -> Spec:
    """Count `data` in the spec's bins and fit points to them. No cut or group moves.

    The options below default to those that the spec was fitted with.

    Args:
        spec: A spec, or its path.
        data: A frame, a file's path, a DataFile or a DatabaseTable.
        target: The labels, as a column's name or an array. By default, the fit's column.
        event: The label or labels that mean bad. By default, the fit's.
        non_event: The label or labels that mean good. By default, the fit's.
        weight: The rows' weights, as a column's name or an array. By default, the fit's column.
        test: Holdout data, in any form that `data` takes.
        select: Whether to select features. By default, only if the spec has no points yet.
        all_rows: Take every row, and not just those that meet the fit's `where`.
        rejects: The table of rejects, if the fit had one, or False to count the accepts alone.

    Example:
        >>> bins = binrules.fit_bins("loans.csv", "bad", features=["age", "income"])
        >>> binrules.fit_points(bins, "loans.csv", base_score=500).scaling.base_score
        500
    """
    spec = as_spec(spec)
    select = not lower(spec).has_points if select is None else select
    if select and spec.reject_inference and rejects is not False:
        raise BinrulesError(
            "Inferred rejects are no evidence for selecting features. To let the accepts select "
            "among these bins, use `fit` with --keep-bins (in Python, keep_bins=)."
        )
    counted, training, held_out, card_options, applicants = _count_again(
        spec,
        data,
        target,
        Labelling.of(event, non_event),
        weight,
        test,
        {**options},
        all_rows=all_rows,
        rejects=rejects,
    )
    fitted = _with_points(counted, training, held_out, card_options, {**options}, select=select)
    return warning_of_calibration(with_reject_evidence(fitted, applicants, held_out))


def warning_of_calibration(spec: Spec) -> Spec:
    if has_stale_calibration(spec):
        warn(
            "The calibration and grades are of earlier points.",
            remedy="Run `binrules calibrate` again.",
        )
    return spec


def _with_points(
    spec: Spec,
    training: Sample,
    holdout: Sample | None,
    options: CardOptions,
    given: dict[str, Any],
    *,
    select: bool,
) -> Spec:
    """Fit and measure the points. Each segment keeps its own options, but for those `given`."""
    if not spec.segments:
        return add_points(spec, training, holdout, options, select=select)
    changed = options.model_dump(mode="json", include={*given})
    shared = options.model_dump(mode="json", include={"population_rate", *NO_HOLDOUT})
    names = {each.name for each in spec.all_features()}
    for name in (each for each in options.force if each not in names):
        raise BinrulesError(f"Can't force {name!r}: it is not a feature. {hint(name, names)}")
    by_segment = {}
    for segment, card in segment_cards(spec).items():
        own = stored_options(card, **changed | shared)
        forced = tuple(each.name for each in card.features if each.name in own.force)
        by_segment[segment] = own.model_copy(update={"force": forced})
    draft = Draft.open(fit_segment_cards(spec, training, by_segment, select=select))
    draft.record_options(draft.options | changed)
    return record_all_performance(draft.close(), training, holdout)


def _with_same_comparison(was: Spec, now: Spec) -> Spec:
    """Keep the comparison of the segments with a single card, if they measure as they did."""
    before, after = was.evidence, now.evidence
    if not (before and after and before.single_card and before.performance == after.performance):
        return now
    draft = Draft.open(now)
    draft.record_single_card(before.single_card)
    return draft.close()


def _with_all_baselines(spec: Spec, training: Sample) -> Spec:
    """Measure the baselines of reasons again, each segment's on its own rows."""
    if not spec.segments:
        return with_fresh_baselines(spec, training)
    return with_each_segment(
        spec, training, None, lambda card, rows: with_fresh_baselines(card, rows.training)
    ).close()


def _is_other_draw(spec: Spec, counted: Spec, training: Sample, held: Sample) -> bool:
    """Tell whether a random holdout has another share, seed or drawer, or parts the rows anew."""
    measured = spec.evidence.performance if spec.evidence else ()
    was = next((each for each in measured if each.sample == "holdout"), None)
    if was is None or not all(Holdout.recorded(each).is_random for each in (spec, counted)):
        return False
    are_as_many = sum(each.rows for each in measured) == training.size + held.size
    return was.description != held.description or (are_as_many and was.rows != held.size)


def _woes(feature: Feature) -> list[float | None]:
    return [cell.woe for cell in feature.cells()]


def _count_again(
    spec: Spec,
    data: Any,
    target: Any,
    labelling: Labelling,
    weight: Any,
    test: Any,
    options: dict[str, Any],
    *,
    all_rows: bool,
    rejects: Any,
) -> tuple[Spec, Sample, Sample | None, CardOptions, Applicants | None]:
    """Count the spec's bins on the training rows.

    Return the recounted spec, those rows, the holdout, the options in force and any inference.
    """
    card = lower(spec)
    options = {**(NO_HOLDOUT if test is not None else {}), **options}
    seed = options.pop("seed", recorded_seed(spec))
    card_options = stored_options(spec, **options)
    opened = open_data(
        spec,
        data,
        target=target,
        event=labelling.event,
        non_event=labelling.non_event,
        weight=weight,
        for_evidence=True,
        all_rows=all_rows,
    )
    source, target, weight = opened.source, opened.target, opened.weight
    multiclass = not (card.has_woe or card.has_points)
    holdout = Holdout.of(card_options, seed)
    training, held_out = opened.sides(holdout, test, multiclass=multiclass)
    if applicants := Applicants.recorded(spec, opened, rejects, holdout, training):
        training = applicants.rows

    roles = (
        source.find(target) if isinstance(target, str) else "target",
        source.find(weight) if isinstance(weight, str) else None if weight is None else "weight",
    )
    # The holdout is recorded so that the next recount, and `evaluate`, hold out the same rows.
    recorded = card_options.model_dump(mode="json", include={*NO_HOLDOUT})
    if seed != recorded_seed(spec):
        recorded["seed"] = seed
    grouping = recorded_grouping(spec, source, training.known)

    def count(own: Spec, rows: Sample, draft: Draft) -> Spec:
        counter = class_counter(rows, weights_are_counts(spec))
        tallies = rows.bins(lower(own)) if own.features else ()
        held: list[HeldWarning] = []
        with holding_warnings(held):
            for was, feature, tally in zip(own.features, draft.features, tallies, strict=True):
                recount_feature(was, feature, tally, counter.row_weights)
        give_warnings(held, None)
        draft.record_training(counter, *roles, own.cleanings())
        draft.record_options(draft.options | recorded)
        if applicants:
            record_known_counts(draft, own, rows.known, weights_are_counts(spec))
        counted = draft.close("The recounted spec")
        if grouping and own.features:
            counted = with_periods(counted, rows.known, grouping)
            warn_of_unstable_effects(counted)
        return counted

    def count_segment(own: Spec, rows: SegmentRows) -> Spec:
        return count(own, rows.training, Draft.open(own))

    whole = (
        with_each_segment(spec, training, None, count_segment)
        if spec.segments
        else Draft.open(spec)
    )
    whole.record_population(opened.counted_population(multiclass=multiclass))
    if spec.reject_inference and not applicants:
        whole.forget_rejects()
    return count(spec, training, whole), training, held_out, card_options, applicants


def recount_feature(was: Feature, feature: FeatureDraft, tally: Tally, row_weights: Floats) -> None:
    """Write a feature's fresh counts, and warn of whatever a reviewer would not expect."""
    outcomes, name = tally.feature.outcomes, tally.feature.name
    counts = dict(zip((each.path for each in outcomes), tally.by_outcome[0].tolist(), strict=True))
    recorded_neutral = was.evidence.neutral if was.evidence else ()
    neutral = neutral_names(was, tally.feature)
    for outcome in outcomes:
        place, rows = path_name(outcome.path), (counts[outcome.path] / row_weights).sum()
        if outcome.is_bin:
            if not rows:
                warn(f"No row falls in the bin {outcome.label} of {name!r}.")
        elif place in neutral:
            if place not in recorded_neutral:
                warn(f"{name!r}: {outcome.label} stays neutral, as its WOE was set to 0.")
        elif (
            outcome.woe == 0
            and not any(outcome.counts or ())
            and 0 < rows < _FEWEST_ROWS_TO_LEAVE_NEUTRAL
        ):
            neutral.append(place)
            warn(f"{name!r}: {outcome.label} stays neutral, as it has only {rows:.3g} rows.")
    if {*neutral} != {*recorded_neutral}:
        feature.hold_neutral(neutral)
    if has_stale_counts(was):
        feature.backdate_warnings()
        feature.record_origin("edited")
    before = feature.other_share
    feature.write_counts(counts, row_weights, tally.missing.sum(), tally.unlisted.sum())
    now = feature.other_share or 0
    if before is not None and now > 2 * before:
        warn(
            f"{name!r}: {now:.2%} of the rows hold a category that no bin lists, against "
            f"{before:.2%} before. They count as 'other'; check their spelling."
        )
    if any(cell_of(feature.document, each.path).get("woe") != each.woe for each in outcomes):
        feature.forget_broken_trend()
