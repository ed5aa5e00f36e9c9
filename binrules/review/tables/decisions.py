"""The tables of a spec's derived names, policy rules and segments."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps

from binrules.evidence.score_ranges import measured_samples
from binrules.render.grid import (
    EVENT_RATE,
    GINI,
    ROWS,
    SEGMENT,
    SHARE,
    Field,
    Grid,
    filled,
    ratio,
    stacked,
)
from binrules.review.tables.means import R2, in_means
from binrules.rules import lower
from binrules.rules.labels import values_label
from binrules.spec import Spec
from binrules.spec.segments import segment_cards

RULE_FIELDS = [Field("code", "Code"), Field("when", "When"), Field("decision", "Decision")]
_REMARKS = [Field("description", "Description"), Field("note", "Note")]


def in_each_segment(table: Callable[[Spec], Grid]) -> Callable[[Spec], Grid]:
    """Extend a table of one card to a spec with segments, whose tables it then stacks."""

    @wraps(table)
    def stacking(spec: Spec) -> Grid:
        if not spec.segments:
            return table(spec)
        grids = {name: table(card) for name, card in segment_cards(spec).items()}
        return stacked(grids[spec.segments[0].name].title, grids, SEGMENT)

    return stacking


def derived(spec: Spec) -> Grid:
    """List each derived name with its formula, and the codes that formulas don't compute on."""
    types = spec.formulas().types
    rows = [vars(each) | {"type": types[each.name]} for each in spec.derived]
    fields = [Field("name", "Name"), Field("formula", "Formula"), Field("type", "Type")]
    return Grid("Derived", fields + filled(_REMARKS, rows), rows, notes=_code_notes(spec))


def _code_notes(spec: Spec) -> list[str]:
    listed = [f"{values_label(own)} in {name}" for name, own in spec.special_codes().items() if own]
    if not listed:
        return []
    return [f"Except in =, <> and in, formulas take these codes for missing: {'; '.join(listed)}."]


def policy(spec: Spec) -> Grid:
    """List the policy rules in the order in which they are tried."""
    rows = list(map(vars, spec.policy))
    otherwise = "the score's band does" if spec.bands else "there is no decision"
    notes = [f"The first that is true decides; otherwise {otherwise}."] if rows else []
    fields = RULE_FIELDS + filled([Field("text", "Text"), *_REMARKS], rows)
    return Grid("Policy rules", fields, rows, notes=notes)


def segments(spec: Spec) -> Grid:
    """Give a line to each segment: its condition, its training rows and its card."""
    cards = segment_cards(spec)
    weight = sum(sum(card.training.as_known.counts) for card in cards.values() if card.training)
    rows = []
    for segment in spec.segments:
        card = cards[segment.name]
        row = {each.key: getattr(segment, each.key) for each in _REMARKS} | {
            "segment": segment.name,
            "when": segment.when or "otherwise",
            "features": len(segment.features),
            "base_points": lower(card).base_points,
        }
        if training := card.training and card.training.as_known:
            row |= {"rows": training.rows, "share": ratio(sum(training.counts), weight)}
            if len(training.counts) == 2:
                row["event_rate"] = ratio(training.counts[1], sum(training.counts))
        for each in measured_samples(card):
            row |= {
                f"{each.sample}_gini": each.gini,
                f"{each.sample}_r2": each.loss and each.loss.r2,
            }
        rows.append(row)
    fields = [
        SEGMENT,
        Field("when", "When"),
        ROWS,
        SHARE,
        EVENT_RATE,
        Field("features", "Features", "count"),
        Field("base_points", "Base pts", "exact"),
        replace(GINI, key="holdout_gini", heading="Holdout Gini"),
        replace(GINI, key="training_gini", heading="Training Gini"),
        replace(R2, key="holdout_r2", heading="Holdout R²"),
        replace(R2, key="training_r2", heading="Training R²"),
        *_REMARKS,
    ]
    notes = ["A row goes to the first segment whose condition is true."] if rows else []
    return in_means(Grid("Segments", filled(fields, rows), rows, notes=notes), spec.is_loss)
