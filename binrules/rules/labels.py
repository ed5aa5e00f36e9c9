"""What a bin is called. No two outcomes of a feature get the same label."""

import re
from collections.abc import Sequence

from binrules.escaping import quoted
from binrules.spec import Bin, Special, Split
from binrules.spec.models import Wording

MOST_VALUES_SHOWN = 8
_RESERVED = {"missing", "other"}
_PLAIN_TEXT = re.compile(r"[\w<>=][\w .\-/+<>=%]*(?<! )")


def bin_labels(split: Split) -> list[str]:
    """Return one label for each regular bin, which also names whatever shares it."""
    if split.kind == "numeric":
        labels = list(map(_range_label, [None, *split.bins], split.bins))
    else:
        labels = [values_label(each.values or ()) for each in split.bins]
    sharers = [(special_label(group), group.as_bin) for group in split.special]
    sharers.append(("missing", split.missing.as_bin))
    sharers.append(("other", split.other.as_bin if split.other else None))
    for label, position in sharers:
        if position is not None:
            labels[position] += f", {label}"
    return labels


def interval_label(
    low: float | str | None,
    high: float | str | None,
    includes_low: bool = False,
    includes_high: bool = True,
) -> str:
    """Spell a range of numbers, such as `(18, 25]`. An end that is None is unbounded."""
    opening = "(-inf" if low is None else f"{'[' if includes_low else '('}{low}"
    closing = "inf)" if high is None else f"{high}{']' if includes_high else ')'}"
    return f"{opening}, {closing}"


def cell_labels(split: Split) -> list[str]:
    """Return a label for each of `split.cells()`, whether or not it shares a bin."""
    labels = []
    for cell, label in zip(split.bins, bin_labels(split), strict=True):
        inner = cell.split
        labels += [f"{label} & {inner.name}: {e}" for e in cell_labels(inner)] if inner else [label]
    labels += [*map(special_label, split.special), "missing", *["other"] * bool(split.other)]
    return [label_prefix(split) + each for each in labels]


def label_prefix(split: Split) -> str:
    """Return what starts each label of a pair, whose name is not that of its first column."""
    return "" if split.tested == split.name else f"{split.tested}: "


def wording_label(reason: Wording) -> str:
    """Return a reason as a reviewer reads it: R20 (No bureau record)."""
    if reason.code and reason.text:
        return f"{reason.code} ({reason.text})"
    return reason.code or reason.text or ""


def own_reasons(split: Split) -> list[tuple[str, Wording]]:
    """Return the label and the reason of each cell that has a reason of its own."""
    if not any(cell.reason for cell in split.cells()):
        return []
    cells = zip(cell_labels(split), split.cells(), strict=True)
    return [(label, cell.reason) for label, cell in cells if cell.reason]


def special_label(group: Special) -> str:
    if group.name is None:
        return f"special: {values_label(group.values)}"
    return f"special ({_value_label(group.name)})"


def values_label(values: Sequence[object]) -> str:
    shown = ", ".join(map(_value_label, values[:MOST_VALUES_SHOWN]))
    rest = len(values) - MOST_VALUES_SHOWN
    return f"{shown}, … ({rest} more)" if rest > 0 else shown


def _value_label(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return repr(value)
    return value if _PLAIN_TEXT.fullmatch(value) and value not in _RESERVED else quoted(value, "'")


def _range_label(previous: Bin | None, current: Bin) -> str:
    low = None if previous is None else _limit(previous)
    includes_low = previous is not None and previous.upto is None
    return interval_label(low, _limit(current), includes_low, current.upto is not None)


def _limit(cell: Bin) -> float | None:
    return cell.below if cell.upto is None else cell.upto
