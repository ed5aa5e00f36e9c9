"""What an applicant can change: columns and derived values, each in some direction."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from binrules.errors import BinrulesError, hint, listing
from binrules.formulas.forms import listed_values
from binrules.rules import Card, Derived, Outcome, Tree, Value
from binrules.spec import Spec

DIRECTIONS = ("up", "down", "any")
_UNLISTED = "(any other)"

Tested = Value | Derived


@dataclass(frozen=True)
class Lever:
    """A value that can change. It is never given one of its special `codes`.

    One that has no order can become any of its `categories`.
    """

    value: Tested
    direction: str
    codes: tuple[Any, ...]
    categories: tuple[Any, ...] | None

    @property
    def name(self) -> str:
        return self.value.name


def levers_of(spec: Spec, card: Card, can_change: Mapping[str, str] | Iterable[str]) -> list[Lever]:
    """Find the values that the user's names stand for, in the card's order."""
    listed = [can_change] if isinstance(can_change, str) else can_change
    asked = dict(listed) if isinstance(listed, Mapping) else dict.fromkeys(listed, "any")
    if not asked:
        raise BinrulesError("Name at least one feature that can change.")
    read = beneath(value for feature in card.features for value in feature.values)
    meanings: dict[str, Sequence[Tested]] = {
        feature.name: [each for each in feature.values if each is not card.segment]
        for feature in card.binned_features
    }
    meanings |= {each.name: [each] for each in read if each is not card.segment}
    directions: dict[Tested, str] = {}
    for name, direction in asked.items():
        if name not in meanings:
            raise BinrulesError(f"The score reads no {name!r}. {hint(name, meanings)}")
        if direction not in DIRECTIONS:
            raise BinrulesError(f"{name!r} can't go {direction!r}. {hint(direction, DIRECTIONS)}")
        if len(meanings[name]) > 1 and direction != "any":
            parts = listing([each.name for each in meanings[name]])
            raise BinrulesError(f"{name!r} has no one direction. Give one for each of {parts}.")
        for value in meanings[name]:
            if directions.setdefault(value, direction) != direction:
                raise BinrulesError(f"{value.name!r} is given two directions. Give it one.")
    return [
        _lever(spec, card, each, directions[each]) for each in card.values if each in directions
    ]


def beneath(values: Iterable[Tested], but: Tested | None = None) -> list[Tested]:
    """Return these values and all that they are worked out from, unless only through `but`."""
    found = list(dict.fromkeys(values))
    for value in found:
        if isinstance(value, Derived) and value != but:
            found += [each for each in value.reads if each not in found]
    return found


def trees_in(nodes: Iterable[Tree | Outcome]) -> Iterator[Tree]:
    return (tree for node in nodes if isinstance(node, Tree) for tree in node.walk())


def require_own_column(lever: Lever, tested: Sequence[Tested]) -> None:
    """Refuse a derived value that can't change unless another of the `tested` ones does."""
    value = lever.value
    others = {each.name for each in beneath(tested, but=value)}
    if isinstance(value, Derived) and all(each.name in others for each in value.inputs):
        raise BinrulesError(
            f"{value.name!r} can't change alone, as the score also reads "
            f"{listing([each.name for each in value.inputs])}. Name the columns that can change."
        )


def _lever(spec: Spec, card: Card, value: Tested, direction: str) -> Lever:
    if value.type == "date":
        raise BinrulesError(
            f"{value.name!r} holds dates. Name the number that is derived from it instead."
        )
    splits = [each for each in spec.all_splits() if each.tested == value.name]
    codes = [each for split in splits for group in split.special for each in group.values]
    codes += [*spec.special_codes().get(value.name, ()), *value.cleaning.codes]
    categories = _categories(card, value, codes)
    if categories is not None and direction != "any":
        raise BinrulesError(f"The bins of {value.name!r} have no order, so it can go 'any'.")
    return Lever(value, direction, tuple(codes), categories)


def _categories(card: Card, value: Tested, codes: Sequence[Any]) -> tuple[Any, ...] | None:
    """Return one of each set of categories that the card can tell apart, or None for a range."""
    trees = [each for each in card.trees[value] if each.is_categorical]
    if value.type == "boolean":
        return 0.0, 1.0
    if not trees and value.type != "text":
        return None
    readers = [each for each in card.computed if value in each.reads]
    named = [v for each in readers for name, v in listed_values(each.formula) if name == value.name]
    groups = [group for tree in trees for group in tree.listed_groups]
    places: dict[Any, list[Any]] = {each: [] for each in (*named, *([] if trees else [_UNLISTED]))}
    for at, group in enumerate(groups):
        for each in group:
            places.setdefault(each, []).append(at)
    stands_alone = bool(readers) or len(trees) < len(card.trees[value])
    kinds: dict[Any, Any] = {}
    for each in (each for each in places if each not in codes):
        kinds.setdefault(each if stands_alone else tuple(places[each]), each)
    return tuple(kinds.values())
