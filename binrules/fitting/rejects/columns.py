"""The columns that rejects lack, such as those that are filled in only when a loan is made."""

from collections.abc import Set

import numpy as np

from binrules.data.counts.counter import Need
from binrules.data.counts.samples import Sample
from binrules.data.rejects import Rejects
from binrules.errors import DataError, listing
from binrules.rules import Card, Input, Value, lower
from binrules.scoring import Texts
from binrules.spec import Spec

# A few rejects may all miss a value that many accepts miss too.
_LEAST_CHANCE = 0.001


def lacking_columns(card: Spec, accepts: Sample, rejects: Rejects) -> set[str]:
    """Return the columns behind the card's score that no reject has a value of."""
    rules = lower(card)
    for_segments = {each.name for each in rules.segment.inputs} if rules.segment else set()
    scored = for_segments.union(card.formulas().names_behind(_binned(card)))
    read = [each for each in rules.inputs if each.name in scored]
    lacking = {each.name for each in read} & rejects.absent
    settled = lacking | _seen_in_bins(rules, rejects.rows)
    in_doubt = [each for each in read if each.name not in settled]
    shares = _missing_shares(rejects.rows, in_doubt)
    blank = [each for each in in_doubt if shares[each.name] == 1]
    for name, share in _missing_shares(accepts, blank).items():
        if share**rejects.rows.size < _LEAST_CHANCE:
            lacking.add(name)
    if needed := sorted(lacking & for_segments):
        raise DataError(f"The rejects have no values of {listing(needed)}, which segments need.")
    return lacking


def names_resting_on(card: Spec, columns: Set[str]) -> set[str]:
    """Return the columns and derived names that the card bins and that rest on these columns."""
    behind = card.formulas().names_behind
    return {name for name in _binned(card) if not columns.isdisjoint(behind([name]))}


def _binned(card: Spec) -> list[str]:
    return [split.tested for split in card.all_splits()]


def _seen_in_bins(card: Card, rows: Sample) -> set[str]:
    """Return the columns of which the bins show a value. Bins are quicker to count than values."""
    return {
        tree.value.column.name
        for each in rows.bins(card)
        if not (tree := each.feature.tree).is_nested
        and isinstance(tree.value, Value)
        and np.delete(each.by_leaf, tree.missing_position, axis=1).any()
    }


def _missing_shares(rows: Sample, columns: list[Input]) -> dict[str, float]:
    needs = {
        each.name: Need("numeric" if each.type == "number" else "categorical")
        for each in columns
        if each.type != "date"
    }
    counter, shares = rows.counter(needs), {}
    for each in columns:
        if each.type == "date":
            days, counts = rows.days(each.name)
            shares[each.name] = float(np.average(np.isnat(days), weights=counts))
        else:
            found = counter.occurrences(each.name, each.type)
            values = found.column
            is_missing = values.codes < 0 if isinstance(values, Texts) else np.isnan(values)
            shares[each.name] = float(np.average(is_missing, weights=found.rows))
    return shares
