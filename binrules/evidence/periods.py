"""Each bin's goods and bads by the periods of `stable_by`, and on the holdout, as evidence."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from binrules.data.counts.samples import NO_GROUP, Grouping, Sample
from binrules.errors import Concern, warn
from binrules.evidence.binning import binnings
from binrules.evidence.draft import Draft
from binrules.measures.stability import Periods
from binrules.measures.stats import Floats, tidy_counts
from binrules.rules import Card, lower
from binrules.spec import Spec

# A smaller segment says nothing alone, and its name may be a person's.
FEWEST_ROWS = 30
_SMALL_SEGMENTS = "(small)"
# The recorded option with the formulas behind a derived `stable_by`. The card doesn't read them.
PERIOD_FORMULAS = "stable_by_derived"
# As in 2024, 202401 and 2024-Q1, which sort in the order of time.
_STARTS_WITH_A_YEAR = re.compile(r"(19|20)\d\d")


def grouping_of(options: Mapping[str, Any] | None) -> Grouping | None:
    """Return the grouping that a fit's recorded options ask for, if any."""
    if not (options and (by := options.get("stable_by"))):
        return None
    return Grouping(by, options.get("stable_period"), period_flag="--stable-period")


def count_periods(rows: Sample, card: Card, grouping: Grouping) -> tuple[Periods, list[Floats]]:
    """Return the periods, and each feature's weights by period, outcome and class.

    Rows with no date are in no period. Small segments count as one.
    """
    tallies = rows.tallies(card, grouping, scores=False)
    known = [name for name in tallies.groups if name != NO_GROUP]
    in_order = bool(grouping.period) or all(map(_STARTS_WITH_A_YEAR.match, known))
    members: dict[str, list[int]] = {}
    for at, (name, size) in enumerate(zip(tallies.groups, tallies.rows, strict=True)):
        is_small = not in_order and size < FEWEST_ROWS
        if size and not (in_order and name == NO_GROUP):
            members.setdefault(_SMALL_SEGMENTS if is_small else name, []).append(at)
    marks = np.zeros((len(members), len(tallies.groups)))
    for own, groups in zip(marks, members.values(), strict=True):
        own[groups] = 1
    tables = [np.tensordot(marks, each.by_outcome[..., :2], 1) for each in tallies.bins]
    return Periods(list(members), in_order), tables


def with_periods(spec: Spec, training: Sample, grouping: Grouping) -> Spec:
    """Return the spec with each feature's counts in each period of the training rows."""
    if not spec.features:
        return spec
    draft = Draft.open(spec)
    write_periods(draft, grouping, *count_periods(training, lower(spec), grouping))
    return draft.close()


def write_periods(
    draft: Draft, grouping: Grouping, periods: Periods, tables: Iterable[Floats]
) -> None:
    """Record each feature's weights by period, outcome and class, if there is any period."""
    if periods.names:
        for feature, table in zip(draft.features, tables, strict=True):
            counts = dict(zip(periods.names, map(_tidy, table), strict=True))
            feature.record_periods(grouping.by, counts, in_order=periods.in_order)


def with_holdout(spec: Spec, holdout: Sample) -> Spec:
    """Return the spec with each feature's counts on the holdout."""
    if not (spec.features and lower(spec).has_woe):
        return spec
    draft = Draft.open(spec)
    for feature, tally in zip(draft.features, holdout.bins(lower(spec)), strict=True):
        feature.record_holdout(_tidy(tally.by_outcome[0, :, :2]))
    return draft.close()


def warn_of_unstable_effects(spec: Spec) -> None:
    """Warn of each feature whose effect fades or flips."""
    for each in binnings(spec):
        if each.unstable_effect:
            warn(f"{each.title!r}: {each.unstable_effect}.", Concern.BINS, each.name)


def _tidy(table: Floats) -> list[list[float]]:
    return list(map(tidy_counts, table.tolist()))
