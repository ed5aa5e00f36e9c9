"""The tables that describe a spec as a whole."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from binrules.errors import plural
from binrules.evidence.binning import binnings
from binrules.render.grid import (
    BIN,
    FEATURE,
    ID,
    IV,
    KS,
    P_VALUE,
    POINTS,
    Field,
    Grid,
    facts,
    filled,
    warning,
)
from binrules.review.tables.binning import STALE, total_cells
from binrules.review.tables.decisions import in_each_segment
from binrules.review.tables.means import R2, in_means
from binrules.rules import Card, lower
from binrules.rules.labels import own_reasons, values_label
from binrules.spec import Spec
from binrules.spec.evidence import Training
from binrules.spec.fields import plain_number
from binrules.spec.segments import segment_cards
from binrules.spec.staleness import has_stale_performance

_SEGMENTS_ABREAST = 3
_ORIGINS = {"edited": "edited by hand", "kept": "kept from an earlier spec"}


def summary(spec: Spec) -> Grid:
    """List the facts about the spec as a whole: its data, its scale and its bands."""
    card, evidence, scaling = lower(spec), spec.evidence, spec.scaling
    dropped, warnings = (evidence.dropped, evidence.warnings) if evidence else ((), ())
    for own in spec.segments:
        warnings += tuple(
            f"{own.name}: {w}" for w in (own.evidence.warnings if own.evidence else ())
        )
    values = {
        "Description": spec.description,
        "Note": spec.note,
        "Fingerprint": card.fingerprint,
        "Features": f"{len({each.name for each in spec.all_features()}):,}"
        + (f" ({len(dropped):,} more dropped)" if dropped else ""),
        "Special codes": _special_codes(spec),
        "Read as missing": _missing_values(spec),
        "Spaces count in": _untrimmed(spec),
        **(_training(spec.training) if spec.training else {}),
    }
    if card.base_points is not None:
        low, high = score_ends(spec)
        base = "" if spec.segments else f", with {card.base_points} base points"
        values["Score"] = f"{low:.10g} to {high:.10g}{base}"
    if scaling and spec.is_loss:
        values["Scaling"] = (
            f"{scaling.base_score} means an estimate of {1 / (1 + scaling.base_odds):.2%}; "
            f"{scaling.pdo} more points halve estimate / (1 − estimate)"
        )
    elif scaling:
        values["Scaling"] = (
            f"{scaling.base_score} means odds of {scaling.base_odds:g} to 1; "
            f"{scaling.pdo} more points double them"
            + (", before calibrating" if spec.calibration else "")
        )
    if spec.bands:
        values["Bands"] = ", ".join(
            band.name
            + (f" (up to {band.upto})" if band.upto is not None else "")
            + (f" (below {band.below})" if band.below is not None else "")
            for band in spec.bands
        )
    if spec.reasons:
        values["Reason codes"] = f"{spec.reasons.count}, by points lost against " + (
            f"the {spec.reasons.baseline} points"
            if spec.reasons.cutoff is None
            else f"applicants at or just above {spec.reasons.cutoff}"
        )
    return facts(spec.name, values, [warning(each) for each in warnings])


def score_ends(spec: Spec) -> tuple[float, float]:
    """Give the lowest and the highest score, in any segment."""
    ends = []
    for card in map(lower, segment_cards(spec).values() or [spec]):
        points = [[each.points or 0 for each in feature.outcomes] for feature in card.features]
        ends += [(card.base_points or 0) + sum(map(pick, points)) for pick in (min, max)]
    return min(ends), max(ends)


def _missing_values(spec: Spec) -> str:
    """Name each set of values that mean missing, but for the empty text, with its columns."""
    return _with_their_columns(
        {
            name: [*map(plain_number, cleaning.codes), *filter(None, cleaning.words)]
            for name, cleaning in spec.cleanings().items()
        }
    )


def _special_codes(spec: Spec) -> str:
    """Name each set of special codes, with its features."""
    codes: dict[str, dict[Any, None]] = {}
    for feature in spec.all_features():
        own = (code for group in feature.special for code in group.values)
        codes.setdefault(feature.name, {}).update(dict.fromkeys(own))
    return _with_their_columns({name: list(each) for name, each in codes.items()})


def _with_their_columns(values_by_column: Mapping[str, list[Any]]) -> str:
    columns: dict[str, list[str]] = {}
    for name, values in values_by_column.items():
        if values:
            columns.setdefault(values_label(values), []).append(name)
    return "; ".join(f"{values} in {values_label(names)}" for values, names in columns.items())


def _untrimmed(spec: Spec) -> str:
    cleanings, types = spec.cleanings(), spec.input_types()
    return values_label([n for n in types if types[n] == "text" and not cleanings[n].trim])


def _training(training: Training) -> dict[str, str | None]:
    training = training.as_known
    rows = f"{training.rows:,} rows"
    if len(training.counts) == 2:
        share = f"{training.counts[1] / (sum(training.counts) or 1):.1%}"
        rows += f", with a mean of {share}" if training.is_loss else f", {share} bad"
    if training.weight:
        rows += f", weighted by {training.weight}"
    if training.unlabelled_rows:
        rows += f"; {training.unlabelled_rows:,} unlabelled rows left out"
    if left_out := training.indeterminate_rows:
        rows += f"; {left_out:,} indeterminate {plural('row', left_out)} left out"
    if by_label := [f"{each.label!r}: {each.rows:,}" for each in training.indeterminate]:
        rows += f" ({', '.join(by_label)})"
    lists = (training.event, "bad"), (training.non_event, "good")
    meanings = "; ".join(_meaning(labels, word) for labels, word in lists if labels is not None)
    meanings = "a loss from 0 to 1" if training.is_loss else meanings
    return {
        "Target": training.target + (f" ({meanings})" if meanings else ""),
        "Training data": rows,
        "Reading": "; ".join(training.reading),
    }


def _meaning(labels: object, word: str) -> str:
    listed = labels if isinstance(labels, tuple) else (labels,)
    return f"{', '.join(map(repr, listed))} {'is' if len(listed) == 1 else 'are'} {word}"


@in_each_segment
def features(spec: Spec) -> Grid:
    """Give a line to each feature, with its strength and the range of its points."""
    counted, rows = binnings(spec), []
    for each in counted:
        evidence = each.feature.evidence
        stored = evidence.model_dump() if evidence and not each.is_stale else {}
        points = [outcome.points for outcome in each.rules.outcomes if outcome.points is not None]
        row = {
            "feature": each.name,
            "kind": each.feature.kind,
            "bins": sum(outcome.id >= 0 for outcome in each.rules.outcomes),
            "min_points": min(points, default=None),
            "max_points": max(points, default=None),
        }
        rows.append(stored | total_cells(each) | row)
    fields = [
        FEATURE,
        Field("kind", "Kind", detail=True),
        Field("bins", "Bins", "count"),
        Field("trend", "Trend"),
        Field("missing_share", "Missing", "share", detail=True),
        IV,
        R2,
        Field("strength", "Strength"),
        KS,
        Field("min_points", "Min pts", "exact"),
        Field("max_points", "Max pts", "exact"),
    ]
    notes = [warning(f"{each.name}: {STALE}") for each in counted if each.is_stale]
    if all(each.counts is None and not each.is_stale for each in counted):
        notes.append("The spec has no counts. `binrules recount` adds them from labelled data.")
    return in_means(Grid("Features", filled(fields, rows), rows, notes=notes), spec.is_loss)


def points(spec: Spec) -> list[Grid]:
    """List the points of every bin, which is enough to score an applicant by hand."""
    card = lower(spec)
    if not card.has_points:
        return []
    if spec.segments:
        cards = [(name, lower(own)) for name, own in segment_cards(spec).items()]
        starts = range(0, len(cards), _SEGMENTS_ABREAST)
        return [_side_by_side(dict(cards[at : at + _SEGMENTS_ABREAST])) for at in starts]
    rows: list[dict[str, Any]] = [{"bin": "base points", "points": card.base_points}]
    rows += [
        {"feature": feature.name, "id": each.id, "bin": each.label, "points": each.points}
        for feature in card.features
        for each in feature.outcomes
    ]
    return [Grid("Points", [FEATURE, ID, BIN, POINTS], rows, is_compact=True)]


def _side_by_side(cards: Mapping[str, Card]) -> Grid:
    """Give each segment a column of bins and one of points, so that a feature is named once."""
    fields, base = [FEATURE], dict[str, Any]()
    lines: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
    for place, (segment, card) in enumerate(cards.items()):
        label, points = f"bin_{place}", f"points_{place}"
        fields += [Field(label, segment), replace(POINTS, key=points)]
        base |= {label: "base points", points: card.base_points}
        for feature in card.features:
            for line, each in enumerate(feature.outcomes):
                row = lines[feature.name].setdefault(line, {"feature": feature.name})
                row |= {label: each.label, points: each.points}
    return Grid("Points", fields, [base, *(row for own in lines.values() for row in own.values())])


@in_each_segment
def reasons(spec: Spec) -> Grid:
    """List each feature's reason, and then those of its bins that have their own."""
    rows: list[dict[str, Any]] = []
    for feature, rules in zip(spec.features, lower(spec).features, strict=True):
        code, text, baseline = rules.reason_code, rules.reason_text, rules.baseline_points
        rows.append({"feature": feature.name, "code": code, "text": text, "baseline": baseline})
        rows += [
            {"feature": feature.name, "bin": label, "code": own.code or code, "text": own.text}
            for label, own in own_reasons(feature)
        ]
    fields = [
        FEATURE,
        BIN,
        Field("code", "Code"),
        Field("text", "Text"),
        Field("baseline", "Baseline points", "score"),
    ]
    return Grid("Reason codes", filled(fields, rows), rows if spec.reasons else [])


@in_each_segment
def coefficients(spec: Spec) -> Grid:
    """List the regression's coefficients, unless the card has changed since it was fitted."""
    rows = [
        {"feature": feature.name, **feature.evidence.model_dump()}
        for feature in (() if has_stale_performance(spec) else spec.features)
        if feature.evidence and feature.evidence.coefficient is not None
    ]
    if rows and spec.evidence and spec.evidence.intercept is not None:
        rows.insert(0, {"feature": "(intercept)", "coefficient": spec.evidence.intercept})
    fields = [
        FEATURE,
        Field("coefficient", "Coefficient", "ratio"),
        Field("std_error", "Std error", "ratio"),
        P_VALUE,
        Field("vif", "VIF", "ratio"),
    ]
    return Grid("Coefficients", filled(fields, rows), rows)


def dropped(spec: Spec) -> Grid:
    """List what was left out: of the whole spec, and then of each segment."""
    own, in_segments = _dropped(spec), in_each_segment(_dropped)(spec)
    return replace(in_segments, rows=[*own.rows, *in_segments.rows]) if spec.segments else own


def _dropped(spec: Spec) -> Grid:
    rows = [
        {"feature": each.name, "iv": each.iv, "reason": each.reason}
        for each in (spec.evidence.dropped if spec.evidence else ())
    ]
    fields = [FEATURE, IV, Field("reason", "Why")]
    return Grid("Dropped features", fields, rows)


def settings(spec: Spec) -> Grid:
    """List the fit options and the quality gates."""
    values = _spelt(spec.fit_options)
    shared = set(values.items())
    for segment in spec.segments:
        own = _spelt(segment.evidence.options if segment.evidence else None)
        values |= {f"{segment.name}: {k}": own[k] for k in own if (k, own[k]) not in shared}
    for each in binnings(spec):
        evidence = each.feature.evidence
        own = _spelt(evidence.options if evidence and not each.is_stale else None)
        if origin := "edited" if each.is_stale else evidence and evidence.origin:
            own["bins"] = f"{_ORIGINS[origin]}, so the shared settings for bins don't describe them"
        values |= {f"{each.title}: {name}": value for name, value in own.items()}
    gates = _spelt(spec.gates.model_dump() if spec.gates else None)
    return facts("Settings", values | {f"gate: {name}": value for name, value in gates.items()})


def _spelt(options: Mapping[str, Any] | None) -> dict[str, str]:
    def spelt(value: Any) -> str:
        is_names = isinstance(value, list) and value and all(isinstance(e, str) for e in value)
        return "; ".join(value) if is_names else str(value)

    return {name: spelt(value) for name, value in (options or {}).items() if value is not None}
