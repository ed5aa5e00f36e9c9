"""A column as one side of a pair: fine levels that a table may join, and the limits it keeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from binrules.fitting.binning.constraints import Constraints
from binrules.fitting.binning.features import FittedSplit
from binrules.spec.evidence import Trend
from binrules.spec.trends import MONOTONE

Document = dict[str, Any]

_QUANTILES = 16
_MOST_CATEGORIES = 24
_UNDECLARED = ("auto", "none")


@dataclass(frozen=True)
class Axis:
    """A column's levels, as the `document` of a feature in which each is an outcome.

    The regular levels come first, and then the special codes, missing and other. `is_grouped`
    says that the levels are groups of categories that were formed on the labels.
    """

    document: Document
    is_ordered: bool
    is_grouped: bool
    trend: Trend | None
    limits: Constraints
    reason: Document

    @classmethod
    def of(cls, fitted: FittedSplit) -> "Axis | None":
        """Return a binned column's axis, or None if a pair could undo what its options ask."""
        own, options = fitted.document, fitted.options
        is_numeric = own["kind"] == "numeric"
        is_ordered = is_numeric or bool(options.order)
        placements = (options.missing, options.other, options.special_to)
        is_placed = any(each not in ("auto", "own") for each in placements)
        if is_placed or options.split_by or options.pattern:
            return None
        trend = None
        if is_ordered and options.trend not in _UNDECLARED:
            trend = own["evidence"].get("trend")
            if trend not in MONOTONE or not is_numeric:
                return None
        bins = _ranges(fitted) if is_numeric else _groups(fitted)
        if len(bins) < 2:
            return None
        document = {"name": own["name"], "kind": own["kind"], "bins": bins, "missing": {}}
        document["special"] = [
            {"name": each["name"], "values": each["values"]} for each in own.get("special", ())
        ]
        document |= {} if is_numeric else {"other": {}}
        reason = {"code": options.reason_code or own["name"], "text": options.reason_text}
        is_grouped = not options.groups and any(len(each.get("values", ())) > 1 for each in bins)
        return cls(document, is_ordered, is_grouped, trend, fitted.column.limits, reason)

    @property
    def name(self) -> str:
        return str(self.document["name"])

    @property
    def regular(self) -> int:
        return len(self.document["bins"])

    @property
    def size(self) -> int:
        return self.regular + len(self.document["special"]) + 1 + ("other" in self.document)

    def joined(self, places: Sequence[int]) -> Document:
        """Return the split in which each level is in the bin at its place."""
        levels, bins = self.document["bins"], list[Document]()
        for place in range(max(places) + 1):
            members = [each for each, at in zip(levels, places, strict=False) if at == place]
            if self.document["kind"] == "numeric":
                bins.append(dict(members[-1]))
            else:
                bins.append({"values": [value for each in members for value in each["values"]]})
        rest = ({"as_bin": at} for at in places[self.regular :])
        split = self.document | {"bins": bins}
        split["special"] = [each | next(rest) for each in self.document["special"]]
        return split | dict(zip(("missing", "other"), rest, strict=False))


def _ranges(fitted: FittedSplit) -> list[Document]:
    """Return the column's own ranges, cut again at quantiles unless its cuts were given."""
    cuts = {each["upto"] for each in fitted.document["bins"][:-1]}
    if fitted.options.cuts is None:
        cutting = fitted.column.cutting
        edges = np.arange(1, cutting.partition.size)
        below = [sum(cutting.partition.counts(0, at)) for at in range(1, len(edges) + 2)]
        if len(edges) > _QUANTILES:
            wanted = np.arange(1, _QUANTILES) / _QUANTILES * below[-1]
            edges = np.unique(edges.take(np.searchsorted(below, wanted), mode="clip"))
        cuts |= set(cutting.cuts_at(edges.tolist()))
    return [*({"upto": cut} for cut in sorted(cuts)), {}]


def _groups(fitted: FittedSplit) -> list[Document]:
    """Return each category alone or, if they are many or were grouped by hand, their bins."""
    groups = [each["values"] for each in fitted.document["bins"]]
    if not fitted.options.groups and sum(map(len, groups)) <= _MOST_CATEGORIES:
        groups = [[value] for group in groups for value in group]
    return [{"values": each} for each in groups]
