"""The cleanings with which data is read for a spec, or for several at once."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from binrules.data.columns.cleanings import Cleanings, asked_cleaning, combined
from binrules.data.counts.labelling import Labelling, not_among
from binrules.data.population import population_card
from binrules.data.readers.data_file import DataFile
from binrules.errors import DataError
from binrules.rules import Card, Cleaning, lower
from binrules.spec import Spec
from binrules.spec.evidence import Population


def cleanings_for(data: object, card: Card | None, fitted_na: Iterable[Any] = ()) -> Cleanings:
    """Return the cleanings for a card or, with none, those that a file's options ask for."""
    na, trim = (data.na, data.trim) if isinstance(data, DataFile) else ((), True)
    default = asked_cleaning([*fitted_na, *na], trim)
    if card is None:
        return Cleanings(default, keeps_spaces=not trim)
    is_exact = any(each.type == "text" and not each.cleaning.trim for each in card.inputs)
    return Cleanings(
        default,
        decided={each.name: each.cleaning for each in card.inputs},
        late_na=Cleaning(words=tuple(na)),
        late_na_holds=card.strips_cells,
        kept_as_written=_categories(card) if card.strips_cells else None,
        keeps_spaces=not trim or (is_exact and not card.strips_cells),
    )


def cleanings_as_fitted(
    data: object, spec: Spec, *others: Spec, population: Population | None = None
) -> Cleanings:
    """Return the cleanings for a spec and any `others`, with its fit's `na` for other columns.

    Columns that only the `population` reads are cleaned as it says.
    """
    na = spec.fit_options.get("na")
    cleanings = cleanings_for(data, lower(spec), na if isinstance(na, list) else ())
    if training := spec.training:  # `na` never takes away a label that is in use.
        recorded = Labelling.recorded(training)
        labels = [*training.classes, *recorded.event, *recorded.non_event]
        blanks = not_among(cleanings.default.words, labels)
        cleanings = replace(cleanings, asked={training.target: asked_cleaning(blanks)})
    if others:
        cleanings = _shared(data, cleanings, [lower(each) for each in (spec, *others)])
    if population is None:
        return cleanings
    theirs = cleanings_for(data, population_card(population))
    return replace(
        cleanings,
        decided={**theirs.decided, **cleanings.decided},
        keeps_spaces=cleanings.keeps_spaces or theirs.keeps_spaces,
    )


def _shared(data: object, first: Cleanings, cards: list[Card]) -> Cleanings:
    """Return cleanings for cards that share one reading of the data, each in its own way."""
    alone = [cleanings_for(data, card) for card in cards]
    decided: dict[str, Cleaning] = {}
    for name, theirs in (pair for each in alone for pair in each.decided.items()):
        ours = decided.get(name, theirs)
        if None not in (ours.percent, theirs.percent) and ours.percent != theirs.percent:
            raise DataError(f"The specs differ in how they read per cent in {name!r}.")
        decided[name] = replace(combined(ours, theirs), percent=ours.percent or theirs.percent)
    by_card = {}
    for card, own in zip(cards, alone, strict=True):
        # Text that only one card can read as a number, or as missing, stops neither.
        numbers = {
            each.name: replace(decided[each.name], codes=each.cleaning.codes)
            for each in card.inputs
            if each.type != "text"
        }
        by_card[card.fingerprint] = replace(own, decided={**own.decided, **numbers})
    keeps_spaces = any(each.keeps_spaces for each in alone)
    return replace(first, decided=decided, keeps_spaces=keeps_spaces, by_card=by_card)


def _categories(card: Card) -> dict[str, frozenset[Any]]:
    return {
        column.name: frozenset(
            each for tree in card.trees_testing(column) for each in tree.listed_values
        )
        for column in card.inputs
    }
