"""The population: the rows that meet a fit's `where` conditions, and the waterfall down to them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from binrules.data.counts.labelling import Labelling
from binrules.data.counts.samples import Sample, Source
from binrules.data.coverage import Coverage
from binrules.errors import DataError, holding_warnings, listing, warn
from binrules.formulas.forms import Date, walk
from binrules.measures.stats import DECIMALS
from binrules.rules import Card, Derived
from binrules.rules.lowering import lower_formulas
from binrules.spec import Spec
from binrules.spec.cache import kept_with_model
from binrules.spec.evidence import Population, WaterfallStep


@dataclass(frozen=True)
class Condition:
    """One `where` condition. Its `value` is 1 in the rows that it keeps."""

    text: str
    value: Derived

    @property
    def columns(self) -> list[str]:
        return [each.name for each in self.value.inputs]

    @property
    def names_a_day(self) -> bool:
        """Whether it holds a fixed date, as a condition that sets a sample's period does."""
        return _holds_a_date(self.value)


def _holds_a_date(value: Derived) -> bool:
    return any(isinstance(part, Date) for part in walk(value.formula)) or any(
        isinstance(each, Derived) and _holds_a_date(each) for each in value.reads
    )


@kept_with_model
def population_card(population: Population) -> Card:
    """Lower the conditions as if they were policy rules, which read columns in the same way."""
    document = {"inputs": population.inputs, "derived": population.derived}
    rules = [{"when": text, "decision": "keep", "code": "where"} for text in population.where]
    return lower_formulas(document | {"policy": rules})


def conditions_of(population: Population | None) -> list[Condition]:
    if population is None:
        return []
    card = population_card(population)
    assert card.policy is not None
    pairs = zip(population.where, card.policy.conditions, strict=True)
    return [Condition(text, Derived.of_condition(form, card.values)) for text, form in pairs]


def narrowed(source: Source, conditions: Sequence[Condition]) -> Source:
    """Return the rows of which every condition is true. There must be some."""
    kept = source
    for each in conditions:
        kept = kept.where(each.value)
    if conditions and not size_of(kept):
        _refuse_the_last_rows_going(source, conditions)
    return kept


def _refuse_the_last_rows_going(source: Source, conditions: Sequence[Condition]) -> None:
    for each in conditions:
        before, source = size_of(source), source.where(each.value)
        if before and not size_of(source):
            raise DataError(
                f"No row is in the population: none of the {before:,} that reach the condition "
                f"{each.text!r} meets it. Change `where` or, with a spec, pass --all-rows (in "
                "Python, all_rows=True)."
            )


def size_of(source: Source) -> int:
    return source.every_row(None, Labelling(), None).size


def applicable(conditions: Sequence[Condition], source: Source, *, needed: bool) -> list[Condition]:
    """Return the conditions whose columns the data has. Unless `needed`, others get a warning."""
    found = []
    for each in conditions:
        absent = [name for name in each.columns if source.find_if_present(name) is None]
        problem = f"The data has no column {listing(absent)} for the fit's condition {each.text!r}"
        if not absent:
            found.append(each)
        elif needed:
            raise DataError(
                f"{problem}. Add it, or pass --all-rows (in Python, all_rows=True) if these rows "
                "are the population already."
            )
        else:
            warn(f"{problem}, so that leaves no row out.")
    return found


def at_any_time(conditions: Sequence[Condition], target: str | None) -> list[Condition]:
    """Leave out the conditions on a fixed date or on the outcome, which recent rows never meet."""
    return [each for each in conditions if not each.names_a_day and target not in each.columns]


def monitored_conditions(spec: Spec) -> list[Condition]:
    """Return the conditions of a spec's population that hold for rows of any time."""
    target = spec.training.target if spec.training else None
    return at_any_time(conditions_of(spec.population), target)


def reading_too(card: Card, conditions: Sequence[Condition]) -> Card:
    """Return the card with the conditions' other columns among its inputs."""
    own = {each.name for each in card.inputs}
    read = (column for each in conditions for column in each.value.inputs)
    return replace(card, inputs=(*card.inputs, *{e: None for e in read if e.name not in own}))


def coverage_of(
    population: Population, applied: Sequence[Condition], source: Source, kept: Source
) -> Coverage:
    """Count the rows of the `source`, and those that the `applied` conditions `kept`."""
    rows, where = size_of(source), [each.text for each in applied]
    passed_over = [text for text in population.where if text not in where]
    return Coverage(rows, rows - size_of(kept), where, passed_over)


def with_waterfall(
    population: Population, source: Source, labelled: Sample, target: Any, weight: Any
) -> Population:
    """Count all the `source`'s rows, and those left after each step, which end as `labelled`."""
    summary = labelled.label_summary.but_rejects
    labelling = summary.labelling if labelled.is_loss else Labelling(fitted=summary.labelling)
    if len(labelled.classes) != 2:
        target, labelling = None, Labelling()
    with holding_warnings([]):  # Those about the labels were given for the rows that are left.
        steps = [_step(source, target, labelling, weight)]
        for each in conditions_of(population):
            source = source.where(each.value)
            steps.append(_step(source, target, labelling, weight))
    counted = {"waterfall": tuple(steps), "indeterminate_rows": summary.indeterminate_rows}
    return population.model_copy(update=counted)


def _step(source: Source, target: Any, labelling: Labelling, weight: Any) -> WaterfallStep:
    rows = source.every_row(None if labelling.is_loss else target, labelling, None)
    if target is None:
        return WaterfallStep(rows=rows.size)
    rate = None
    with suppress(DataError):  # Rows that are about to be left out need no usable weight or loss.
        is_same = weight is None and not labelling.is_loss
        weighted = rows if is_same else source.every_row(target, labelling, weight)
        good, bad = weighted.counter({}).totals[:2].tolist()
        rate = round(bad / (good + bad), DECIMALS) if good + bad else None
    if labelling.is_loss:
        return WaterfallStep(rows=rows.size, event_rate=rate)
    goods, bads = map(int, rows.class_rows[:2])
    return WaterfallStep(rows=rows.size, goods=goods, bads=bads, event_rate=rate)
