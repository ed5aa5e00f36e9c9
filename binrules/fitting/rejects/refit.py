"""The two fits of reject inference: the accepts choose the features, and all are binned again."""

from collections.abc import Callable
from typing import Any

from binrules.data.counts.samples import Sample
from binrules.data.rejects import Rejects
from binrules.errors import (
    BinrulesError,
    Concern,
    DataError,
    HeldWarning,
    holding_warnings,
    listing,
    warn,
)
from binrules.evidence.draft import Draft
from binrules.fitting.recipe import Recipe
from binrules.fitting.rejects.columns import lacking_columns, names_resting_on
from binrules.fitting.rejects.record import class_counter, record_known_counts, without_keys
from binrules.rules import lower
from binrules.spec import Spec, to_dict

LACKED = "the rejects have no values of it"
# The second fit has its own of these.
_ABOUT_A_CARD = (Concern.LEAK, Concern.REGRESSION, Concern.BINS)


def with_reject_table(recipe: Recipe, table: Any, *, bins_only: bool) -> Recipe:
    """Name the method of a recipe that infers rejects, and refuse what none can be used with."""
    if table is not None and recipe.reject_label is not None:
        raise BinrulesError("Give the rejects as a table or by reject_label, not both.")
    if table is None and not recipe.infers_rejects:
        return recipe
    if recipe.target_kind == "fraction":
        raise BinrulesError("Reject inference needs goods and bads, which a loss doesn't have.")
    if bins_only:
        raise BinrulesError("Reject inference needs points, so it can't be used for bins alone.")
    if recipe.reject_inference == "reweighting" and recipe.weights_are_counts:
        raise BinrulesError("Reweighted accepts are no counts. Leave out weights_are_counts.")
    if recipe.population_rate is not None:
        raise BinrulesError(
            "Rejects can't be inferred from oversampled bads with population_rate. Give the "
            "accepts a column of weights instead."
        )
    return recipe.model_copy(update={"reject_inference": recipe.reject_inference or "fuzzy"})


def accepts_only_card(
    fit_without: Callable[[frozenset[str]], Spec], accepts: Sample, rejects: Rejects
) -> Spec:
    """Fit the accepts until the card reads nothing that the rejects lack.

    Otherwise a missing value would come to mean "rejected".
    """
    left_out: frozenset[str] = frozenset()
    held: list[HeldWarning] = []
    try:
        while True:
            with holding_warnings(held):
                card = fit_without(left_out)
            lacking = lacking_columns(card, accepts, rejects)
            if not lacking:
                break
            names = names_resting_on(card, lacking)
            if names <= left_out:
                raise DataError(f"The rejects have no values of {listing(sorted(lacking))}.")
            left_out |= names
    finally:
        for each in (each for each in held if each.concern not in _ABOUT_A_CARD):
            each.give()
    if left_out:
        warn(f"The card leaves out {listing(sorted(left_out))}, which the rejects lack.")
    return card


def for_features_of(card: Spec, recipe: Recipe) -> Recipe:
    """Return the recipe for just the columns that this card bins."""
    names = [each.name for each in card.features if not each.is_pair]
    names += [split.tested for each in card.features if each.is_pair for split in each.splits()]
    settled = {"force": (), "sample": None, "max_features": None, "pairs": 0}
    return recipe.model_copy(update={"features": tuple(names), **settled})


def counted_on_applicants(card: Spec, bins: Spec, rows: Sample, recipe: Recipe) -> Spec:
    """Return the new `bins` of the card's features, with the counts and WOE of all the `rows`.

    A pair keeps its cells, since held-out outcomes bore them out.
    """
    new = {each["name"]: each for each in to_dict(bins)["features"]}
    chosen = without_keys(to_dict(card)["features"], {"points", "average_points"})
    draft = Draft.open(bins)
    draft.replace_features(bins, [new.get(each["name"], each) for each in chosen])
    uncounted, counter = draft.close(), class_counter(rows, recipe.weights_are_counts)
    for feature, tally in zip(draft.features, rows.bins(lower(uncounted)), strict=True):
        feature.write_tally(tally, counter.row_weights)
        feature.follow_new_trend()
    draft.record_applicants(counter)
    record_known_counts(draft, uncounted, rows.known, recipe.weights_are_counts)
    return draft.close()
