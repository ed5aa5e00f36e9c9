"""`tune`: a seeded, cross-validated search over fit options."""

import math
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any, Literal, Unpack, get_args

import numpy as np

from binrules import progress
from binrules.data.columns.table import Table
from binrules.data.counts.draws import shuffled_ranks
from binrules.data.counts.labelling import Labelling
from binrules.data.counts.sample import RowSample, RowSource
from binrules.data.open import Holdout, as_given, open_table
from binrules.data.population import conditions_of, narrowed
from binrules.errors import BinrulesError, DataError, hint, holding_warnings, warn
from binrules.evidence.performance import count_scores
from binrules.files import PathLike, write_text
from binrules.fitting.binning.options import Method
from binrules.fitting.fit import fit_with_trail
from binrules.fitting.population import settle_population
from binrules.fitting.recipe import (
    Recipe,
    build_recipe,
    cleanings_asked_by,
    recipe_text,
    with_file_options,
)
from binrules.fitting.scorecard.options import NO_HOLDOUT
from binrules.fitting.scorecard.scaling import woe_of
from binrules.keywords import FitOptions
from binrules.measures import metrics, stats
from binrules.public import public
from binrules.render.grid import GINI, IV, KS, PSI, Field, Grid
from binrules.render.result import Result, Tables
from binrules.rules import Card, lower
from binrules.scoring import outcome_positions
from binrules.spec.rejects import RejectOptions

Metric = Literal["gini", "ks", "iv"]

MOST_FOLDS = 100
MOST_TRIALS = 10_000
_FIXED = (
    "target",
    "target_kind",
    *RejectOptions.model_fields,
    "event",
    "non_event",
    "weight",
    "where",
    "na",
    "trim",
    *NO_HOLDOUT,
)

_ROWS_COMPARED = 10_000


@dataclass(frozen=True)
class Fold:
    training: RowSample
    holdout: RowSample


@dataclass(frozen=True)
class Figures:
    """How a recipe does on rows that it was not fitted to, as means over the folds.

    Gini, KS and bins are those of the card; the rest cover every binned column.

    `iv` is the part of the holdout's IV that the training WOE captures (the Donsker-Varadhan
    bound): all of it where the two WOEs agree, and less for bins fitted to noise, which the plain
    IV would reward. `psi` is the columns' mean between training and holdout. `stability` is the
    share of the variance in WOE on which the folds agree.
    """

    gini: float
    gini_error: float
    ks: float
    iv: float
    psi: float
    stability: float
    bins: float


@dataclass(frozen=True)
class Trial:
    options: dict[str, Any]
    figures: Figures


@dataclass(frozen=True, repr=False)
class Tuning(Result):
    """The trials of a search, best first. `recipe` holds the best one's options, for `fit`."""

    trials: list[Trial]
    recipe: Recipe
    metric: Metric
    folds: int

    def save(self, path: PathLike) -> None:
        """Write the recipe."""
        write_text(path, recipe_text(self.recipe))

    def headline(self) -> str:
        best = self.trials[0]
        figure = f"{self.metric} {getattr(best.figures, self.metric):z.3f}"
        return f"the best of {len(self.trials):,} is {_describe(best.options)}, with {figure}"

    def _tables(self) -> Tables:
        return {"trials": self._trials_grid}

    def _trials_grid(self) -> Grid:
        fields = [
            Field("options", "Options"),
            GINI,
            Field("gini_error", "SE", "ratio"),
            KS,
            IV,
            PSI,
            Field("stability", "Stability", "ratio"),
            Field("bins", "Bins", "score"),
        ]
        rows = [{"options": _describe(each.options), **vars(each.figures)} for each in self.trials]
        return Grid(f"Holdout means of {self.folds} folds, best {self.metric} first", fields, rows)


@public
def tune(
    data: Any,
    target: str | None = None,
    *,
    search: Mapping[str, Iterable[Any]] | None = None,
    metric: Metric = "gini",
    folds: int = 5,
    trials: int = 50,
    recipe: Recipe | PathLike | None = None,
    **options: Unpack[FitOptions],
) -> Tuning:
    """Compare fit options by cross-validation; by default, the binning methods.

    The options below are those of `fit`, and hold in every trial. A holdout that they ask for is
    set aside first and never looked at. Trials infer no rejects, as only accepts can judge them.

    Args:
        data: A frame, a file's path or a DataFile.
        target: The column of labels.
        search: The values to try for each fit option, or for each `feature.option`.
        metric: What wins: "gini", "ks" or "iv".
        folds: The number of folds.
        trials: The most combinations to try. Of more, a seeded random choice is tried.
        recipe: A Recipe, or a TOML file of options. Keywords win over it.

    Example:
        >>> search = {"max_bins": [2, 6]}
        >>> tuning = binrules.tune("loans.csv", "bad", search=search, features=["age"])
        >>> tuning.recipe.max_bins
        6
    """
    if metric not in get_args(Metric):
        raise BinrulesError(f"There is no metric {metric!r}. {hint(metric, get_args(Metric))}")
    if not (2 <= folds <= MOST_FOLDS and 1 <= trials <= MOST_TRIALS):
        raise BinrulesError(f"Give 2 to {MOST_FOLDS} folds and 1 to {MOST_TRIALS:,} trials.")
    if not all(isinstance(each, str | int | None) for each in (target, options.get("weight"))):
        raise BinrulesError("A recipe names columns: give the target and the weight by name.")
    base = with_file_options(build_recipe(recipe, {**options, "target": target}), as_given(data))
    choices = _combinations(search or {"method": get_args(Method)}, trials, base.seed)
    recipes = [_with_choice(base, choice) for choice in choices]
    parts = _folds(data, base, folds)
    compared = _rows_to_compare(parts)

    done: list[tuple[Trial, Recipe]] = []
    failures: dict[str, BinrulesError] = {}
    steps = progress.track(zip(choices, recipes, strict=True), "Tuning", len(choices))
    for choice, candidate in steps:
        try:
            done.append((Trial(choice, _quietly(parts, compared, candidate)), candidate))
        except DataError as error:
            failures[_describe(choice)] = error
    if not done:
        raise next(iter(failures.values()))
    for name, failure in failures.items():
        warn(f"The trial {name} is left out. {failure}")
    done.sort(key=lambda each: (-getattr(each[0].figures, metric), each[0].figures.bins))
    return Tuning([trial for trial, _ in done], done[0][1], metric, folds)


def _describe(choice: Mapping[str, Any]) -> str:
    return " ".join(f"{key}={value}" for key, value in choice.items())


def _combinations(
    search: Mapping[str, Iterable[Any]], most: int, seed: int
) -> list[dict[str, Any]]:
    """Return all of the grid, or a sample of it that is drawn without listing it."""
    grid = {}
    for key, given in search.items():
        if key in _FIXED:
            raise BinrulesError(f"{key} can't be searched: all trials must predict the same rows.")
        is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
        grid[key] = [getattr(v, "tolist", lambda v=v: v)() for v in given] if is_list else []
        if not grid[key]:
            raise BinrulesError(f"To search {key}, give a list of the values to try.")
    size = math.prod(map(len, grid.values()))
    drawn, numbers = random.Random(seed), set(range(size)) if size <= most else set()
    while len(numbers) < min(size, most):
        numbers.add(drawn.randrange(size))
    choices = []
    for number in sorted(numbers):
        choice = {}
        for key, values in grid.items():
            number, position = divmod(number, len(values))
            choice[key] = values[position]
        choices.append(choice)
    return choices


def _with_choice(base: Recipe, choice: Mapping[str, Any]) -> Recipe:
    for key, value in choice.items():
        feature, _, option = key.rpartition(".")
        base = build_recipe(
            base, {"overrides": {feature: {option: value}}} if feature else {key: value}
        )
    return base


def _folds(data: Any, recipe: Recipe, count: int) -> list[Fold]:
    if recipe.target_kind == "fraction":
        raise BinrulesError(
            "tune compares goods with bads, so it can't take a loss (target_kind 'fraction'). "
            "Fit each choice with test_share, and compare the R² of their holdouts."
        )
    labelling = Labelling.of(recipe.event, recipe.non_event)
    table = open_table(data, cleanings=cleanings_asked_by(recipe))
    source = RowSource(table)
    inside = narrowed(source, conditions_of(settle_population(recipe, source)))
    labelled = inside.labelled(recipe.target, labelling, recipe.weight)
    rows, _ = Holdout.of(recipe, recipe.seed).split(labelled)
    assert isinstance(rows, RowSample)
    rarest = rows.class_rows.min()
    if rarest < count:
        raise DataError(f"{count} folds need {count} rows of each class, but one has {rarest}.")
    numbers = np.floor(shuffled_ranks(rows.order, rows.labels, recipe.seed) * count)
    return [Fold(*rows.split(numbers == at)) for at in range(count)]


def _quietly(folds: list[Fold], compared: Table, recipe: Recipe) -> Figures:
    """Cross-validate without the warnings and progress bars of single folds."""
    dates = (recipe.date_column,) if recipe.date_column else ()
    recipe = recipe.model_copy(update=NO_HOLDOUT | {"where": (), "exclude": recipe.exclude + dates})
    recipe = recipe.model_copy(update=dict.fromkeys(RejectOptions.model_fields))
    token = progress.display.set(None)
    try:
        with holding_warnings([]):
            return _cross_validate(folds, compared, recipe)
    finally:
        progress.display.reset(token)


def _rows_to_compare(folds: Sequence[Fold]) -> Table:
    """Draw the rows on which `stability` is measured."""
    rows = folds[0].training
    return rows.split_at_random(_ROWS_COMPARED / rows.size, 0)[1].table


def _cross_validate(folds: Sequence[Fold], compared: Table, recipe: Recipe) -> Figures:
    """Fit the recipe on each fold's training rows, and measure it on that fold's holdout."""
    binnings, results = [], []
    for fold in folds:
        fitted = fit_with_trail(fold.training.table, recipe, {}, bins_only=False, measured=False)
        binnings.append(lower(fitted.bins))
        counts = count_scores(fitted.spec, fold.holdout).counts
        outcomes = [each for feature in lower(fitted.spec).features for each in feature.outcomes]
        filled = sum(any(outcome.counts or ()) for outcome in outcomes)
        results.append(
            (metrics.gini(counts), metrics.ks(counts), *_iv_psi(binnings[-1], fold), filled)
        )
    gini, ks, iv, psi, bins = map(fmean, zip(*results, strict=True))
    error = stdev(result[0] for result in results) / math.sqrt(len(folds))
    figures = (gini, error, ks, iv, psi, _stability(binnings, compared), bins)
    return Figures(*(round(each, stats.DECIMALS) for each in figures))


def _iv_psi(binning: Card, fold: Fold) -> tuple[float, float]:
    iv, psis = 0.0, []
    for tally in fold.holdout.bins(binning):
        # A segment has no counts of its own, and nor have the rows outside a feature's segments.
        outcomes = tally.feature.outcomes
        binned = [at for at, outcome in enumerate(outcomes) if outcome.counts]
        if not (held := tally.by_outcome[0][binned]).any():
            continue
        trained = np.array([outcomes[at].counts for at in binned]).sum(axis=1)
        goods, bads = stats.class_shares(held).T
        woe = woe_of(tally.feature)[binned]
        iv += (goods - bads) @ woe - np.log((bads @ np.exp(woe)) * (goods @ np.exp(-woe)))
        in_rows = fold.holdout.size / held.sum()
        psis.append(stats.psi_parts(trained * in_rows, held.sum(axis=1) * in_rows).sum())
    return float(iv), fmean(psis)


def _stability(binnings: Sequence[Card], table: Table) -> float:
    by_name = [{feature.name: feature for feature in each.features} for each in binnings]
    disputed = total = 0.0
    for name in dict.fromkeys(name for features in by_name for name in features):
        woe = np.zeros((len(binnings), table.rows))
        for at, features in enumerate(by_name):
            if feature := features.get(name):
                woe[at] = woe_of(feature)[outcome_positions(feature, table)]
        disputed += woe.var(axis=0).mean()
        total += woe.var()
    return float(1 - disputed / total)
