"""The charts of a feature's bins, of the score and of drift, and `plot`, which draws the first."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from binrules.errors import BinrulesError
from binrules.evidence.binning import Binning, binning_of, event_rates
from binrules.evidence.score_ranges import score_counts
from binrules.files import PathLike
from binrules.measures import metrics, stats
from binrules.measures.stats import Floats
from binrules.public import public
from binrules.render.axes import draw
from binrules.render.chart import (
    GREY,
    NAVY,
    PALE,
    PERCENT,
    RED,
    SERIES,
    Axis,
    Bars,
    Chart,
    Dashes,
    Line,
    level,
    named_axis,
    stacked_bars,
)
from binrules.render.wrapping import shortened
from binrules.review.tables.binning import class_names, traits
from binrules.spec import Spec
from binrules.spec.evidence import Performance
from binrules.spec.io import as_spec

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Samples = Sequence[Performance]
_MOST_BINS_NAMED = 10
_MOST_CLASSES_NAMED = 8
# From dark blue to pale green. Each is lighter than the last, so the order shows in grey print.
_RAMP = np.array([(24, 42, 122), (34, 98, 170), (42, 166, 194), (128, 206, 186), (222, 242, 178)])


@public
def plot(
    spec: Spec | PathLike, feature: str, ax: "Axes | None" = None, *, segment: str | None = None
) -> "Axes":
    """Draw each bin's share of rows and its event rate or, without counts, its points or WOE.

    Args:
        spec: A spec, or its path.
        feature: The feature's name.
        ax: The matplotlib axes to draw on. By default, those of a new figure.
        segment: The segment whose card is meant. A feature that several have needs it.

    Example:
        >>> binrules.plot("loans.json", "age").figure.savefig("age.png")
    """
    spec = as_spec(spec)
    binning = binning_of(spec, feature, segment)
    chart = bins_chart(binning)
    if chart is None:
        raise BinrulesError(
            f"The feature {feature!r} has no counts, points or WOE to plot. "
            "`binrules recount` adds counts from labelled data."
        )
    return draw(chart, f"{shortened(binning.title, 45)}: {traits(binning)}", ax)


def bins_chart(binning: Binning) -> Chart | None:
    """Chart a feature's bins, or give None if it has no counts, points or WOE."""
    outcomes, counts = binning.rules.outcomes, binning.counts
    x, places = named_axis([each.label for each in outcomes]), np.arange(float(len(outcomes)))
    if counts is None:
        name, values = "Points", [each.points for each in outcomes]
        if values[0] is None:
            name, values = "WOE", [each.woe for each in outcomes]
        if values[0] is None:
            return None
        return Chart(f"{name} by bin", [Bars(name, places, np.array(values), PALE)], x, Axis())
    if binning.binary_counts is None:
        names = class_names(binning)
        bars = stacked_bars(names, counts / counts.sum(), [None] * len(names), 0.6)
        has_legend = len(names) <= _MOST_CLASSES_NAMED
        return Chart("Share of rows by bin and class", bars, x, PERCENT, has_legend=has_legend)
    rows, rates = counts.sum(axis=1), event_rates(counts)
    # A gap parts the outcomes that have no order, such as missing, from the line.
    gaps = sorted(set(range(1, len(rows))) - {at + 1 for at in binning.neighbours})
    line_x, line_y = np.insert([places, rates], gaps, np.nan, axis=1)
    name, overall = ("Mean", "Overall mean") if binning.is_loss else ("Event rate", "Overall rate")
    marks: list[Bars | Line] = [
        Bars("Share of rows", places, rows / rows.sum(), PALE),
        Line(name, line_x, line_y, RED, marker="o", marker_size=4, on_right=True),
        level(overall, x, float(counts[:, 1].sum() / rows.sum()), GREY, on_right=True),
    ]
    by_period = _period_lines(binning, line_x, gaps)
    marks[1:1] = by_period
    highest = np.nanmax(np.concatenate([rates, *(each.y for each in by_period)]))
    right = Axis(limits=(0, 1.1 * highest or 1), in_percent=True)
    caption = f"Share of rows (left axis) and {name.lower()} (right axis) by bin"
    return Chart(caption, marks, x, PERCENT, right)


def _period_lines(binning: Binning, x: Floats, gaps: Sequence[int]) -> list[Line]:
    """Draw the event rate in each period, the later the darker, and on the holdout."""

    def line(name: str, counts: Floats, colour: str, dashes: Dashes, width: float) -> Line:
        rates = np.insert(event_rates(counts), gaps, np.nan)
        return Line(name, x, rates, colour, dashes, width, "o", 2, on_right=True)

    periods = binning.by_period
    colours = _ramp(len(periods), _RAMP[-2::-1])
    # The shades between the first period and the last need no names, but segments have no order.
    in_order = binning.stability and binning.stability.in_order
    is_few = not in_order and len(periods) <= _MOST_CLASSES_NAMED
    named = range(len(periods)) if is_few else (0, len(periods) - 1)
    lines = [
        line(name if at in named else "", counts, colours[at], "solid", 0.7)
        for at, (name, counts) in enumerate(periods.items())
    ]
    if binning.on_holdout is not None:
        lines.append(line("Holdout", binning.on_holdout, *SERIES[1], 1.5))
    return lines


def _ramp(count: int, stops: Floats) -> list[str]:
    """Give so many colours, evenly spread along these stops of red, green and blue."""
    along = np.linspace(0, len(stops) - 1, count)
    channels = np.array([np.interp(along, range(len(stops)), each) for each in stops.T], np.uint8)
    return [f"#{each.tobytes().hex()}" for each in channels.T]


def score_charts(samples: Samples, *, is_calibrated: bool) -> list[Chart]:
    """Chart the ROC and KS curves, the calibration and the distribution of the score."""
    is_scaled = any(cell.predicted is not None for cell in samples[0].scores)
    # The stored ranges have the probabilities of the fit.
    caption = "Before calibrating" if is_calibrated else "Calibration"
    calibration = [_calibration(samples, caption)] if is_scaled else []
    if samples[0].loss:
        return [_loss_capture(samples), *calibration]
    return [_roc(samples), _ks(samples), *calibration, _distribution(samples)]


def grades_chart(sample: str, grades: Sequence[tuple[str, float | None, float | None]]) -> Chart:
    """Chart each grade's name, event rate and PD."""
    names, places = [each[0] for each in grades], np.arange(float(len(grades)))
    rates, pds = np.array([each[1:] for each in grades], np.float64).T
    marks: list[Bars | Line] = [
        Bars("Event rate", places, np.nan_to_num(rates), PALE),
        Line("PD", places, pds, RED, marker="o", marker_size=4),
    ]
    return Chart(f"Event rate against PD: {sample}", marks, named_axis(names), PERCENT)


def _roc(samples: Samples) -> Chart:
    lines = [_diagonal(1)]
    for sample, look in zip(samples, SERIES, strict=False):
        goods, bads = metrics.roc(score_counts(sample)).T
        lines.append(Line(f"{sample.sample}, AUC {sample.auc:.3f}", goods, bads, *look))
    return _square("ROC curve", lines, "Goods declined", "Bads declined")


def _loss_capture(samples: Samples) -> Chart:
    lines = [_diagonal(1)]
    for sample, look in zip(samples, SERIES, strict=False):
        counts = score_counts(sample)
        lines.append(Line(sample.sample, _rows_so_far(counts), metrics.roc(counts)[:, 1], *look))
    return _square("Loss capture", lines, "Rows, from the lowest score", "Loss so far")


def _ks(samples: Samples) -> Chart:
    lines = []
    for sample, look in zip(samples, SERIES, strict=False):
        counts = score_counts(sample)
        rows = _rows_so_far(counts)
        curves, widest = metrics.roc(counts), stats.ks_parts(counts).argmax() + 1
        lines += [
            Line(f"{sample.sample}, KS {sample.ks:.3f}", rows, curves[:, 0], *look),
            Line("", rows, curves[:, 1], *look),
            Line("", [rows[widest]] * 2, curves[widest], *look, width=0.8),
        ]
    titles = "Rows, from the lowest score", "Bads (upper) and goods so far"
    return _square("KS curve", lines, *titles)


def _rows_so_far(counts: Floats) -> Floats:
    """Give the share of all rows below each edge of the ranges."""
    return np.append(0, counts.sum(axis=1).cumsum() / counts.sum())


def _calibration(samples: Samples, caption: str) -> Chart:
    dots: list[Line] = []
    top = 0.0
    for sample, (colour, _) in zip(samples, SERIES, strict=False):
        cells = [cell for cell in sample.scores if cell.predicted is not None and any(cell.counts)]
        predicted = [cell.predicted or 0 for cell in cells]
        observed = [cell.counts[1] / sum(cell.counts) for cell in cells]
        name = sample.sample
        dots.append(Line(name, predicted, observed, colour, "none", marker="^" if dots else "o"))
        top = max([top, *predicted, *observed])
    top = 1.05 * top or 1
    titles = "Predicted event rate", "Observed event rate"
    titles = ("Estimate", "Mean") if samples[0].loss else titles
    return _square(caption, [*dots, _diagonal(top)], *titles, top)


def _distribution(samples: Samples) -> Chart:
    """Draw a histogram of the score. The ranges are unequal, so heights are per point."""
    marks: list[Bars | Line] = []
    for sample, (_, dashes) in zip(samples, SERIES, strict=False):
        edges = _edges(sample)
        widths = np.diff(edges)
        heights = stats.class_shares(score_counts(sample)).T / widths
        for name, height, colour in zip(("goods", "bads"), heights, (NAVY, RED), strict=True):
            if sample is samples[0]:
                middles = edges[:-1] + widths / 2
                marks.append(Bars(name, middles, height, colour, widths, opacity=0.35))
            else:
                steps = np.pad(height.repeat(2), 1)
                marks.append(Line("", edges.repeat(2), steps, colour, dashes, 0.9))
    caption = f"Score distribution in {samples[0].sample}"
    caption += "".join(f" (dashed: {each.sample})" for each in samples[1:2])
    y = Axis("Share of class, per point", in_percent=True)
    return Chart(caption, marks, Axis("Score"), y)


def _edges(sample: Performance) -> Floats:
    """Give the edges of the ranges. The two open ones are twice as wide as their neighbours."""
    cuts = np.array([cell.upto for cell in sample.scores[:-1]] or [sample.mean_score], np.float64)
    widths = np.diff(cuts) if len(cuts) > 1 else np.ones(1)
    inner = cuts[: len(sample.scores) - 1]
    return np.concatenate([[cuts[0] - 2 * widths[0]], inner, [cuts[-1] + 2 * widths[-1]]])


def _diagonal(top: float) -> Line:
    return Line("", [0, top], [0, top], GREY, "dotted", 1)


def _square(caption: str, lines: Sequence[Line], x: str, y: str, top: float = 1) -> Chart:
    across, up = (Axis(title, (0, top), in_percent=True) for title in (x, y))
    return Chart(caption, lines, across, up, wide=False)


def shares_chart(labels: Sequence[str], shares: Floats) -> Chart:
    """Chart each bin's share of rows. `shares` is bins × (training, now)."""
    places = np.arange(len(labels), dtype=np.float64)
    bars = [
        Bars("Share in training", places - 0.18, shares[:, 0], PALE, 0.36),
        Bars("Share now", places + 0.18, shares[:, 1], NAVY, 0.36),
    ]
    return Chart("Share of rows by bin", bars, named_axis(labels), PERCENT)


def mix_chart(caption: str, groups: Sequence[str], labels: Sequence[str], shares: Floats) -> Chart:
    """Chart each group as one column of stacked shares. `shares` is groups × bins."""
    used = np.flatnonzero(shares.any(axis=0)).tolist()
    colours = _ramp(len(used), _RAMP)
    bars = stacked_bars([labels[at] for at in used], shares[:, used], colours, 0.8)
    y = Axis(limits=(0, 1), in_percent=True)
    return Chart(caption, bars, named_axis(groups), y, has_legend=len(used) <= _MOST_BINS_NAMED)


def series_chart(
    caption: str,
    groups: Sequence[str],
    series: Mapping[str, Sequence[float | None]],
    against: tuple[str, float | None],
    in_percent: bool = False,
) -> Chart:
    """Chart one line for each series, and a named level to read them `against`."""
    x, places = named_axis(groups), range(len(groups))
    lines = [
        Line(name, places, np.array(values, np.float64), *look, marker="o", marker_size=3)
        for (name, values), look in zip(series.items(), SERIES, strict=False)
    ]
    if against[1] is not None:
        lines.append(level(against[0], x, against[1], RED))
    return Chart(caption, lines, x, Axis(in_percent=in_percent))
