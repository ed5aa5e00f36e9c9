"""Where everything stands in a feature's chart. Positions are per cent of the plot's size."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from rich.cells import cell_len

from binrules.evidence.binning import Binning, event_rates
from binrules.measures import stats
from binrules.measures.stats import Floats
from binrules.render.grid import ROWS
from binrules.render.wrapping import shortened
from binrules.rules import Tree
from binrules.rules.labels import interval_label, special_label
from binrules.spec.fields import plain_number
from binrules.ui.counted import Comparison
from binrules.ui.fine_classes import round_step
from binrules.ui.subject import Overlay, Subject

_MOST_CATEGORIES = 32
# The characters that fit side by side under the chart.
_LINE_LENGTH = 120
_MOST_TICKS = 11
_ASIDE_WIDTH, _MOST_ASIDE, _GAP = 7.0, 30.0, 1.5
# A cut's label is this wide for each character, and two more. Those that would overlap take turns.
_CHARACTER_WIDTH = 1.15
_LONGEST_PLAIN_NUMBER = 9


@dataclass(frozen=True)
class Slot:
    """A fine class: the place of the outcome that takes it, its counts, and where it is drawn."""

    label: str
    counts: Floats
    place: int
    left: float = 0.0
    width: float = 0.0

    @property
    def middle(self) -> float:
        return self.left + self.width / 2


@dataclass
class Scale:
    """The fine classes of the regular bins, those that stand `aside`, and any numeric `edges`."""

    regular: list[Slot]
    aside: list[Slot]
    edges: list[float] = field(default_factory=list)
    width: float = 100.0

    def __post_init__(self) -> None:
        aside = min(_ASIDE_WIDTH * len(self.aside), _MOST_ASIDE)
        self.width = 100 - aside - _GAP * bool(self.aside)
        self.regular = _spread(self.regular, 0, self.width)
        self.aside = _spread(self.aside, 100 - aside, aside)

    def position(self, value: float) -> float:
        """Return where a number lies. Each class is as wide as the next."""
        at = bisect_right(self.edges, value)
        if not 0 < at < len(self.edges):
            return self.regular[max(at, 1)].left
        low, high = self.edges[at - 1 : at + 1]
        # The slope that `np.interp` takes would overflow between tiny numbers.
        return self.regular[at].left + self.regular[at].width * ((value - low) / (high - low))


def _spread(slots: Sequence[Slot], start: float, width: float) -> list[Slot]:
    step = width / max(len(slots), 1)
    return [Slot(e.label, e.counts, e.place, start + at * step, step) for at, e in enumerate(slots)]


def spelt(value: Any, tree: Tree) -> str:
    """Return a category or a code as the command line takes it."""
    if tree.value.type == "boolean":
        return "true" if value else "false"
    return value if isinstance(value, str) else str(plain_number(float(value)))


def brief(number: float) -> str:
    """Spell a number exactly, and with an exponent if it is long and that makes it shorter."""
    plain = str(plain_number(number))
    if len(plain) <= _LONGEST_PLAIN_NUMBER:
        return plain
    return min(plain, np.format_float_scientific(number, trim="-", exp_digits=1), key=len)


def feature_chart(standing: Subject, shown: Subject, over: Overlay) -> dict[str, Any]:
    """Lay out the bins that are `shown` on the axes of the `standing` ones, which a drag keeps."""
    binning = shown.binning
    assert binning.counts is not None
    assert binning.training is not None
    is_numeric = not binning.rules.tree.is_categorical
    scale = _numeric_scale(standing) if is_numeric else _category_scale(shown)
    slots = [*scale.regular, *scale.aside]
    counts = np.array([each.counts for each in slots]).reshape(-1, 2)
    rates, sizes = event_rates(counts), counts.sum(axis=1)
    lows, highs = stats.rate_intervals(counts, binning.training.row_weights)
    ticks = _rate_ticks(standing.binning, standing.compared(over), rates, highs)

    # Missing values or a code may outnumber every class, and would flatten their bars.
    tallest = sizes[: len(scale.regular)].max(initial=0) or sizes.max()

    def height(rate: float) -> float:
        return round(100 - 100 * min(rate / ticks[-1], 1), 2)

    classes = [
        {"left": each.left, "width": each.width, "x": round(each.middle, 2), "label": each.label}
        | {"size": 100 * min(size / tallest, 1), "is_aside": at >= len(scale.regular)}
        | {"overflow": ROWS.show(size) if size > tallest else ""}
        | {"y": height(rate), "low": height(low), "high": height(high)}
        | {"is_above": rate > ticks[-1]}
        | {"title": f"{each.label}: {ROWS.show(size)} rows, {rate:.1%} ({low:.1%} to {high:.1%})"}
        for at, (each, size, rate, low, high) in enumerate(
            zip(slots, sizes.tolist(), rates.tolist(), lows.tolist(), highs.tolist(), strict=True)
        )
        if size
    ]
    spans = _spans(scale, binning) if is_numeric else _groups(scale, binning)
    bin_rates = event_rates(binning.counts).tolist()
    bins = [
        {"at": at, "left": left, "width": right - left, "rate": None, "y": None}
        | ({} if math.isnan(bin_rates[at]) else {"rate": bin_rates[at], "y": height(bin_rates[at])})
        for at, (left, right) in enumerate(spans)
    ]
    lines, laid = [], shown.compared(over)
    for name, table in zip(laid.periods.names, laid.tables[0], strict=True) if laid else ():
        own = zip(spans, event_rates(table).tolist(), strict=False)
        points = [(round((a + b) / 2, 2), height(r)) for (a, b), r in own if not math.isnan(r)]
        lines.append({"name": name, "points": points})
    overall = float(event_rates(binning.counts.sum(axis=0, keepdims=True))[0])
    return {
        "classes": classes,
        "bins": bins,
        "lines": lines,
        "width": scale.width,
        "overall": height(overall),
        "most_rows": ROWS.show(tallest),
        "y_ticks": [(height(each), f"{each * 100:.3g}%") for each in ticks],
        "x_ticks": _x_ticks(scale, is_numeric),
        "is_slanted": not is_numeric and _is_crowded(scale.regular),
        "aside": [(each.middle, each.width, each.label) for each in scale.aside],
        "cuts": _cuts(scale, standing, shown) if is_numeric else [],
        "stops": _stops(scale, standing) if is_numeric else [],
    }


def _numeric_scale(subject: Subject) -> Scale:
    fine, feature, tree = subject.fine, subject.binning.feature, subject.binning.rules.tree
    assert fine is not None
    assert fine.ruler is not None
    inner = fine.ruler.edges.tolist()
    beyond = [cut for cut in tree.cuts if not (inner and inner[0] <= cut <= inner[-1])]
    edges = sorted({*inner, *beyond})
    first = 1 + len(tree.listed_groups)
    starts = [0, *np.searchsorted(fine.rules.tree.cuts, edges, "right").tolist()]
    counts = np.add.reduceat(fine.counts[first:], starts)
    ends = pairwise([None, *map(plain_number, edges), None])
    regular = [Slot(interval_label(*e), own, 0) for e, own in zip(ends, counts, strict=True)]
    labels = ["missing", *(each.name or _codes(each.values, tree) for each in feature.special)]
    aside = [Slot(e, own, 0) for e, own in zip(labels, fine.counts[:first], strict=True)]
    return Scale(regular, [each for each in aside if each.counts.any()], edges)


def _codes(values: Sequence[object], tree: Tree) -> str:
    return ", ".join(spelt(each, tree) for each in values)


def _category_scale(subject: Subject) -> Scale:
    """Put each bin's categories in order of risk. Where there are many, the smallest are pooled."""
    fine, binning = subject.fine, subject.binning
    assert fine is not None
    tree, feature = binning.rules.tree, binning.feature
    rows = dict(zip(fine.rules.tree.listed_values, fine.counts[1:-1], strict=True))
    room = max(_MOST_CATEGORIES // max(len(feature.bins), 1), 1)
    is_crowded = sum(len(each.values or ()) for each in feature.bins) > _MOST_CATEGORIES
    regular = []
    for at, cell in enumerate(feature.bins):
        members = sorted(cell.values or (), key=lambda each: -rows[each].sum())
        rest = members[room - 1 :] if is_crowded and len(members) > room else []
        named = [Slot(spelt(e, tree), rows[e], at) for e in members[: len(members) - len(rest)]]
        regular += sorted(named, key=lambda each: each.counts[1] / (each.counts.sum() or 1))
        if rest:
            regular.append(Slot(f"{len(rest):,} more", np.sum([rows[e] for e in rest], 0), at))
    listed = {*tree.listed_values}
    other = fine.counts[-1] + sum(own for each, own in rows.items() if each not in listed)
    aside = [Slot("missing", fine.counts[0], 0), Slot("other", other, 0)]
    for group in feature.special:
        own = np.sum([rows[each] for each in group.values], axis=0)
        aside.append(Slot(group.name or special_label(group), own, 0))
    return Scale(regular, [each for each in aside if each.counts.any()])


def _spans(scale: Scale, binning: Binning) -> list[tuple[float, float]]:
    return list(pairwise([0, *map(scale.position, binning.rules.tree.cuts), scale.width]))


def _groups(scale: Scale, binning: Binning) -> list[tuple[float, float]]:
    members = (
        [e for e in scale.regular if e.place == at] for at in range(len(binning.feature.bins))
    )
    return [(each[0].left, each[-1].left + each[-1].width) for each in members]


def _rate_ticks(
    binning: Binning, laid: Comparison | None, rates: Floats, highs: Floats
) -> list[float]:
    """Return round rates from 0 that reach every bin, and all but the wildest fine classes."""
    assert binning.counts is not None
    seen = ~np.isnan(rates)
    usual = [np.quantile(rates[seen], 0.97), np.quantile(highs[seen], 0.8)] if seen.any() else []
    if laid and (theirs := laid.tables[0][:, : len(binning.feature.bins)].reshape(-1, 2)).any():
        usual.append(np.nanquantile(event_rates(theirs), 0.98) * 1.05)
    top = min(max(np.nanmax(event_rates(binning.counts)) * 1.2, *usual, 1e-4), 1)
    step = round_step(top / 5)
    return [at * step for at in range(math.ceil(top / step - 1e-9) + 1)]


def _x_ticks(scale: Scale, is_numeric: bool) -> list[tuple[float, float, str]]:
    if not is_numeric:
        return [(each.middle, each.width, shortened(each.label, 24)) for each in scale.regular]
    texts = list(map(brief, scale.edges))
    least = max(math.ceil(len(texts) / _MOST_TICKS), 1)
    choices = (slice(at, None, every) for every in range(least, 2 * least) for at in range(every))
    roundest = min(choices, key=lambda each: _mean_digits(texts[each]))
    places = zip(scale.edges[roundest], texts[roundest], strict=True)
    return [(scale.position(edge), 9.0, text) for edge, text in places]


def _is_crowded(slots: Sequence[Slot]) -> bool:
    longest = max((cell_len(each.label) + 1 for each in slots), default=0)
    return len(slots) > 5 and longest * len(slots) > _LINE_LENGTH


def _mean_digits(texts: Sequence[str]) -> float:
    digits = [each.replace(".", "").strip("-0") for each in texts]
    return sum(len(each) - each.endswith("5") / 2 for each in digits) / max(len(texts), 1)


def _cuts(scale: Scale, standing: Subject, shown: Subject) -> list[dict[str, Any]]:
    cuts, taken = [], -math.inf
    for was, now in zip(
        standing.binning.rules.tree.cuts, shown.binning.rules.tree.cuts, strict=True
    ):
        x = scale.position(now)
        reach = (len(brief(now)) + 2) * _CHARACTER_WIDTH / 2
        is_low = x - reach < taken
        taken = taken if is_low else x + reach
        cuts.append({"was": brief(was), "now": brief(now), "x": x, "is_low": is_low})
    return cuts


def _stops(scale: Scale, subject: Subject) -> list[tuple[float, float, str]]:
    """Return each number that a cut may snap to, the cuts too, with its position and label."""
    assert subject.fine is not None
    assert subject.fine.ruler is not None
    stops = sorted({*subject.fine.ruler.stops.tolist(), *subject.binning.rules.tree.cuts})
    return [(each, round(scale.position(each), 3), brief(each)) for each in stops]


def sparkline(binning: Binning) -> list[dict[str, Any]]:
    """Give a bar for each outcome with rows: as wide as its share, and as high as its risk."""
    if binning.counts is None:
        return []
    sizes, rates = binning.counts.sum(axis=1), event_rates(binning.counts)
    widths = 100 * (0.7 * sizes / sizes.sum() + 0.3 * (sizes > 0) / np.count_nonzero(sizes))
    heights = 100 * rates / (np.nanmax(rates) or 1)
    bars = zip(binning.rules.outcomes, widths.cumsum() - widths, widths, heights, strict=True)
    return [
        {"left": round(left, 1), "width": round(width, 1), "height": round(max(height, 4), 1)}
        | {"is_bin": outcome.is_bin}
        for outcome, left, width, height in bars
        if width
    ]
