"""Where a value of a pair's second column ends, within a bin of its first."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from binrules.rules.forms import OneOf, Outcome, Tree


def ranges_of(tree: Tree) -> Sequence[Outcome | Tree]:
    """Return the results of a tree's ranges or, for categories, that of the unlisted ones."""
    return tree.results[-len(tree.cuts) - 1 :]


def outcome_of(result: Outcome | Tree, value: Any) -> Outcome:
    """Follow a value to its outcome. None is missing, and infinity is any unlisted category."""
    if isinstance(result, Outcome):
        return result
    if value is None:
        return result.leaves[result.missing_position]
    listing = (r for r in result.rules if isinstance(r.test, OneOf) and value in r.test.values)
    if rule := next(listing, None):
        return outcome_of(rule.result, value)
    return outcome_of(ranges_of(result)[bisect_left(result.cuts, value)], value)
