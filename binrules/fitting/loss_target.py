"""The recipe and the rows of a fit of a loss target."""

import math
import shlex
from collections.abc import Sequence

from binrules import formulas
from binrules.data.counts.counter import Counter
from binrules.data.counts.samples import Source
from binrules.data.target_formula import target_formula
from binrules.errors import listing, warn
from binrules.fitting.binning.features import FittedSplit
from binrules.fitting.binning.repair import best_shape
from binrules.fitting.recipe import Recipe
from binrules.fitting.scorecard.scaling import units_per_log_odds
from binrules.formulas import FormulaError
from binrules.spec.formulas import Formulas, parsed
from binrules.spec.trends import TURNING

# A loss follows its causes closely enough that eight steps would cost accuracy on large data.
LOSS_DEFAULTS = {"max_bins": 16, "trend": "monotonic"}
# With a standard deviation of this many units of the last decimal, rounding costs no accuracy.
_FEWEST_UNITS = 20
_MOST_DECIMALS = 9
# A clear turn adds more log-likelihood than luck would, and at least this much R².
_TURN_BEYOND_LUCK = 12
_TURN_THAT_MATTERS = 0.002


def with_loss_target(recipe: Recipe, source: Source) -> tuple[Recipe, Source]:
    """Fill in a loss's defaults, and make a target that is a formula a column of the rows.

    The columns that it reads give the loss away, so neither they nor any formula of them is a
    feature unless it is named.
    """
    unset = LOSS_DEFAULTS.keys() - recipe.model_fields_set
    recipe = recipe.model_copy(update={key: LOSS_DEFAULTS[key] for key in unset})
    if (name := recipe.target) in recipe.derived:
        recipe = _as_target(recipe, str(name))
    if (value := target_formula(source, recipe.target)) is None:
        return recipe, source
    chosen = {*(recipe.features or ()), *recipe.force}
    named = set(map(source.find_if_present, chosen))
    read = [each.name for each in value.inputs if each.name not in named]
    forms = Formulas.of_derived(recipe.derived)
    built_on_them = [
        name
        for name in recipe.derived
        if name not in chosen
        and {*map(source.find_if_present, forms.names_behind([name], ()))} & {*read}
    ]
    recipe = recipe.model_copy(update={"exclude": (*recipe.exclude, *read, *built_on_them)})
    return recipe, source.with_derived([value])


def with_loss_decimals(recipe: Recipe, counter: Counter) -> Recipe:
    """Give the points of a loss the decimals that its spread needs, unless some were asked for."""
    if not counter.is_loss or "decimals" in recipe.model_fields_set:
        return recipe
    rest, mean = (counter.totals / counter.totals.sum()).tolist()
    in_log_odds = math.sqrt(counter.dispersion / (mean * rest))
    needed = math.ceil(math.log10(_FEWEST_UNITS / (in_log_odds * units_per_log_odds(recipe))))
    return recipe.model_copy(update={"decimals": min(max(needed, 0), _MOST_DECIMALS)})


def warn_of_turns(splits: Sequence[FittedSplit], counter: Counter) -> None:
    """Name the columns whose mean loss clearly turns, while their bins are held monotone."""
    if not counter.is_loss:
        return
    cost = max(_TURN_BEYOND_LUCK, _TURN_THAT_MATTERS * counter.cases / 2)
    turning = [
        each.source.name
        for each in splits
        if each.column.limits.trend == "monotonic"
        and (partition := each.column.cutting.partition).size > 2
        and best_shape(partition.cells.tolist(), "auto", cost)[0] in TURNING
    ]
    if turning:
        warn(
            f"The mean has a clear peak or valley in {listing(turning)}, which monotone bins miss.",
            remedy=f"To allow it, fit with --set {shlex.quote(f'{turning[0]}.trend=auto')} or, for "
            "all columns, with --trend auto (in Python, trend='auto').",
        )


def _as_target(recipe: Recipe, name: str) -> Recipe:
    """Move a derived name's formula to the target, since the card must not work it out."""
    others = {key: text for key, text in recipe.derived.items() if key != name}
    if used := others.keys() & set(formulas.names_read(parsed(recipe.derived[name]))):
        raise FormulaError(
            f"derived.{name}: the target's formula may read only columns, not {min(used)!r}."
        )
    return recipe.model_copy(update={"target": recipe.derived[name], "derived": others})
