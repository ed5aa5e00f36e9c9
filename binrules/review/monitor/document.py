"""Drift as a page of its own, and as a section of the model's documentation."""

from collections.abc import Sequence

import numpy as np

from binrules.render.chart import SERIES, Chart
from binrules.render.grid import FEATURE, Field, Grid
from binrules.render.page import Page, Section
from binrules.review.charts import mix_chart, series_chart, shares_chart
from binrules.review.monitor import tables
from binrules.review.monitor.comparison import Comparison
from binrules.review.monitor.findings import Finding
from binrules.spec import fingerprint
from binrules.spec.segments import feature_title

_GROUPS_A_TABLE = 12
_PSI = (
    "PSI compares the share of rows in each bin with its share in training: the sum of "
    "(now − training) × ln(now / training). The score's bins are its deciles in training."
)


def drift_page(drift: Comparison) -> Page:
    """Assemble the monitoring report."""
    parts = _feature_sections(drift, None)
    parts += [each for name, own in drift.segments.items() for each in _feature_sections(own, name)]
    sections = [
        Section("Summary", _PSI, [tables.summary(drift), tables.all_alerts(drift)]),
        Section("Score", blocks=_score_blocks(drift)),
        Section("Features", blocks=_feature_blocks(drift)),
        Section("Segments", blocks=_segment_blocks(drift)),
        Section("Each feature", parts=parts),
    ]
    return Page("Monitoring report", drift.spec.name, fingerprint(drift.spec), sections)


def stability_section(drift: Comparison) -> Section:
    """Assemble the section on stability for the model's documentation."""
    opening = [tables.summary(drift), tables.all_alerts(drift)]
    blocks = [*_score_blocks(drift), *(_segment_blocks(drift) or _feature_blocks(drift))]
    return Section("Stability", _PSI, [*opening, *blocks])


def _feature_sections(drift: Comparison, segment: str | None) -> list[Section]:
    everyone, *groups = drift.groups
    sections = []
    for at, finding in enumerate(everyone.features):
        blocks = _spread_blocks(drift, [group.features[at] for group in drift.groups])
        title = feature_title(finding.name, segment)
        sections.append(Section(title, blocks=[*blocks, tables.history(groups, at)]))
    return sections


def _segment_blocks(drift: Comparison) -> list[Grid | Chart]:
    if not drift.segments:
        return []
    return [tables.mix(drift), *tables.of_each_segment(drift, tables.main_tables)]


def _score_blocks(drift: Comparison) -> list[Grid | Chart]:
    overview = tables.overview(drift)
    blocks: list[Grid | Chart] = [overview]
    names = [group.name for group in drift.groups[1:]]
    rows = overview.rows[-len(drift.groups) : -1]
    # The holdout, if there is one, and otherwise the training data.
    baseline = overview.rows[0] if len(overview.rows) > len(drift.groups) else {}
    baseline_name = baseline.get("sample", "").capitalize()

    def add_chart(caption: str, series: dict[str, str], level: tuple[str, float | None]) -> None:
        values = {name: [row.get(key) for row in rows] for key, name in series.items()}
        known = {name: line for name, line in values.items() if set(line) - {None}}
        if known:
            in_percent = "event_rate" in series
            blocks.append(series_chart(f"{caption} by {drift.by}", names, known, level, in_percent))

    add_chart("PSI of the score", {"psi": "Score PSI"}, ("Limit", drift.limits.max_psi))
    for caption, series in {
        "Mean score": {"mean_score": "Mean score"},
        "Mean" if drift.spec.is_loss else "Event rate": {
            "event_rate": "Observed",
            "predicted_rate": "Predicted",
        },
        "Gini": {"gini": "Gini"},
        "R²": {"r2": "R²"},
        "gAUC": {"gauc": "gAUC"},
    }.items():
        add_chart(caption, series, (baseline_name, baseline.get(next(iter(series)))))
    scores = [group.score for group in drift.groups if group.score and group.score.spread]
    return blocks + (_spread_blocks(drift, scores, "Score deciles") if scores else [])


def _feature_blocks(drift: Comparison) -> list[Grid | Chart]:
    everyone, *groups = drift.groups
    blocks: list[Grid | Chart] = [tables.features(everyone), tables.reversals(everyone)]
    psi = {
        finding.name: [group.features[at].figures["psi"] for group in groups]
        for at, finding in enumerate(everyone.features)
        if groups and groups[0].features[at].figures
    }
    if not psi:
        return blocks
    highest = sorted(psi, key=lambda name: -max(psi[name]))[: len(SERIES)]
    names = [group.name for group in groups]
    series = {name: psi[name] for name in highest}
    caption = f"PSI of the features that moved most, by {drift.by}"
    blocks.append(series_chart(caption, names, series, ("Limit", drift.limits.max_psi)))
    alerted = {
        (at, alert.feature)
        for at, group in enumerate(groups)
        for finding in group.features
        for alert in finding.alerts
        if alert.measure == "psi"
    }
    for start in range(0, len(groups), _GROUPS_A_TABLE):
        places = range(len(groups))[start : start + _GROUPS_A_TABLE]
        fields = [FEATURE, *(Field(str(at), names[at], "ratio") for at in places)]
        rows = [
            {"feature": name, "flagged": [str(at) for at in places if (at, name) in alerted]}
            | {str(at): psi[name][at] for at in places}
            for name in psi
        ]
        blocks.append(Grid(f"PSI by {drift.by}", fields, rows))
    return blocks


def _spread_blocks(
    drift: Comparison, findings: Sequence[Finding], title: str = "Bins"
) -> list[Grid | Chart]:
    """Give a chart and a table of the bins. `findings` has all rows first, then each group."""
    everyone, *spreads = (each.spread for each in findings if each.spread)
    if spreads:
        names = ["training", *(group.name for group in drift.groups[1:])]
        shares = np.array([everyone.shares[:, 0], *(each.shares[:, 1] for each in spreads)])
        caption = f"Share of rows in each bin by {drift.by}, with the first bin at the bottom"
        chart = mix_chart(caption, names, everyone.labels, shares)
    else:
        chart = shares_chart(everyone.labels, everyone.shares)
    return [chart, tables.bins(findings[0], title)]
