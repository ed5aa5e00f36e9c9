"""Two versions of a feature laid over each other: which values go from which outcome to which."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from binrules.rules import SPACE, Derived, Outcome, Tree, Value
from binrules.scoring.columns import Column, Texts
from binrules.scoring.matching import match
from binrules.spec.fields import plain_number

Node = Outcome | Tree
Pair = tuple[Outcome, Outcome]


@dataclass(frozen=True)
class Interval:
    """A range of numbers. An end that is None is unbounded, and takes in infinity."""

    low: float | None
    high: float | None
    includes_low: bool = False
    includes_high: bool = False


@dataclass(frozen=True)
class Values:
    """Some values of one column. With `all_but`, they include all outside that list.

    `padded` stands for each of those texts with any spaces around it.
    """

    column: str
    intervals: tuple[Interval, ...] = ()
    categories: tuple[bool | float | str, ...] = ()
    missing: bool = False
    all_but: tuple[bool | float | str, ...] | None = None
    padded: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Padded:
    """A text with any spaces around it."""

    text: str


Region = tuple[Values, ...]
"""The rows that meet all of these. Only two-level bins need more than one."""


def overlay(old: Tree, new: Tree) -> dict[Pair, list[Region]]:
    """Find every pair of outcomes that some row can have, and exactly the rows that have it."""
    found: dict[Pair, list[Region]] = {}
    for pair, region in _refine(old, new, {}, ()):
        found.setdefault(pair, []).append(region)
    return found


def counterparts(pairs: dict[Pair, list[Region]]) -> set[Pair]:
    """Find the pairs that are one bin before and after, whatever became of its edges and id.

    Of a bin that was split or merged, that is the larger part.
    """

    def preference(pair: Pair) -> tuple[bool, float, int]:
        rows = min(sum(outcome.counts or ()) for outcome in pair)
        shared = [values for region in pairs[pair] for values in region]
        size = sum(len(values.intervals) + len(values.categories) for values in shared)
        return (pair[0].id < 0) != (pair[1].id < 0), -rows, -size

    ranked = sorted(pairs, key=preference)
    ends = [(("old", old.id), ("new", new.id)) for old, new in ranked]
    # The pairs that each outcome can still be part of, by their rank.
    candidates: dict[tuple[str, int], set[int]] = defaultdict(set)
    for rank, (old, new) in enumerate(ends):
        candidates[old].add(rank)
        candidates[new].add(rank)
    found, narrowed = set(), set(candidates)
    for best in range(len(ranked)):
        while best in candidates[ends[best][0]]:
            # An outcome with one candidate goes first, so a sliver never displaces a whole bin.
            forced = [min(candidates[end]) for end in narrowed if len(candidates[end]) == 1]
            narrowed.clear()
            for rank in sorted(forced) or [best]:
                old, new = ends[rank]
                if rank in candidates[old]:
                    found.add(ranked[rank])
                    for rival in candidates[old] | candidates[new]:
                        narrowed.update(ends[rival])
                        for end in ends[rival]:
                            candidates[end].remove(rival)
    return found


def _refine(
    old: Node, new: Node, decided: dict[Tree, Node], region: Region
) -> Iterator[tuple[Pair, Region]]:
    while isinstance(old, Tree) and old in decided:
        old = decided[old]
    while isinstance(new, Tree) and new in decided:
        new = decided[new]
    if isinstance(old, Outcome) and isinstance(new, Outcome):
        yield (old, new), region
        return
    trees = [tree for node in (old, new) if isinstance(node, Tree) for tree in node.walk()]
    # Settle every test of a column at once, at whichever level it is read.
    readers = [tree for tree in trees if _reading(tree.value) == _reading(trees[0].value)]
    for results, values in _partition(readers):
        settled = decided | dict(zip(readers, results, strict=True))
        yield from _refine(old, new, settled, (*region, values))


def _reading(value: Value | Derived) -> tuple[str, bool]:
    return value.name, value.type == "text"


def _partition(trees: Sequence[Tree]) -> Iterator[tuple[list[Node], Values]]:
    """Group the values of the trees' column by the result that each tree gives them."""
    listed = [each for tree in trees for each in tree.listed_values]
    cleanings = [tree.value.cleaning for tree in trees]
    is_text = trees[0].value.type == "text"
    missing: list[set[Any]] = [set(each.words if is_text else each.codes) for each in cleanings]
    always_missing = set.intersection(*missing)
    listed = list(dict.fromkeys([*listed, *sorted(set.union(*missing) - always_missing)]))
    cuts = [cut for tree in trees for cut in tree.cuts]
    atoms: Sequence[Any]
    samples: Column
    if cuts:
        atoms = list(_intervals(sorted({*cuts, *listed})))
        samples = np.array([*map(_inside, atoms), math.nan])
    elif is_text:
        known = list(dict.fromkeys([*listed, *sorted(always_missing)]))
        longest = 1 + max(map(len, known), default=0)
        differ_in_trimming = len({each.trim for each in cleanings}) > 1
        padded = [each for each in known if differ_in_trimming and each == each.strip(SPACE)]
        atoms = [*listed, *map(_Padded, padded), ...]
        texts = [*listed, *(each.ljust(longest) for each in padded), "?" * longest]
        samples = Texts(np.array([*range(len(atoms)), -1]), texts)
    else:
        is_boolean = all(tree.value.type == "boolean" for tree in trees)
        atoms = [*map(bool if is_boolean else plain_number, listed), ...]
        samples = np.array([*listed, math.inf, math.nan])

    answers = [[tree.results[at] for at in match(tree, samples).tolist()] for tree in trees]
    groups: dict[tuple[int, ...], tuple[list[Node], list[Any]]] = {}
    for atom, *results in zip([*atoms, None], *answers, strict=True):
        groups.setdefault(tuple(map(id, results)), (results, []))[1].append(atom)
    for results, members in groups.values():
        yield results, _gather(trees[0].value.name, members, atoms)


def _intervals(marks: list[float]) -> Iterator[Interval]:
    """Cut the number line into the marks and the gaps between them, in which no test changes."""
    for low, high in pairwise([None, *map(plain_number, marks), None]):
        if low is None or high is None or math.nextafter(low, math.inf) < high:
            yield Interval(low, high)
        if high is not None:
            yield Interval(high, high, includes_low=True, includes_high=True)


def _inside(interval: Interval) -> float:
    if interval.low is None:
        return -math.inf
    return interval.low if interval.includes_low else math.nextafter(interval.low, math.inf)


def _gather(column: str, atoms: list[Any], every_atom: Sequence[Any]) -> Values:
    """Join atoms: ascending intervals, categories, `...` for the unlisted and None for missing."""
    intervals: list[Interval] = []
    for atom in (each for each in atoms if isinstance(each, Interval)):
        last = intervals[-1] if intervals else None
        if last and last.high == atom.low and (last.includes_high or atom.includes_low):
            intervals[-1] = replace(last, high=atom.high, includes_high=atom.includes_high)
        else:
            intervals.append(atom)
    categories = tuple(each for each in atoms if isinstance(each, str | int | float))
    listed = (each for each in every_atom[:-1] if not isinstance(each, _Padded))
    all_but = tuple(listed) if ... in atoms else None
    padded = tuple(each.text for each in atoms if isinstance(each, _Padded))
    return Values(column, tuple(intervals), categories, None in atoms, all_but, padded)
