"""The tables of reject inference: known beside inferred, and the swap set."""

from typing import Any

from binrules.measures.stats import Floats
from binrules.render.grid import EVENT_RATE, ROWS, SHARE, Field, Grid, filled, ratio
from binrules.spec import Spec
from binrules.spec.digests import score_digest
from binrules.spec.evidence import RejectInference, Swapped, holdout_first
from binrules.spec.fields import plain_number
from binrules.spec.staleness import has_stale_performance

KNOWN = [Field("known_rows", "Known", "count"), Field("known_rate", "Known rate", "share")]
INFERRED = [
    Field("inferred_rows", "Inferred", "count"),
    Field("inferred_rate", "Inferred rate", "share"),
]
_SWAPS = {
    "both": "approved by both",
    "swap_in": "swap in",
    "swap_out": "swap out",
    "neither": "declined by both",
}
# Counts are stored to ten digits, so a smaller share of one is what rounding left.
_NOISE = 1e-8


def known_and_inferred(counts: Floats, known: Floats) -> dict[str, Any]:
    """Fill the cells that divide goods and bads into those that were seen and the rest."""
    goods, bads = (counts - known) * (counts - known > _NOISE * counts)
    return {
        "known_rows": plain_number(known.sum()),
        "known_rate": ratio(known[1], known.sum()),
        "inferred_rows": plain_number(goods + bads),
        "inferred_rate": ratio(bads, goods + bads),
    }


def inference(spec: Spec) -> Grid:
    """Show the accepts beside the rejects, and how the accepts-only card ranks the known rows."""
    fields = [Field("group", "Applicants"), ROWS, SHARE, EVENT_RATE]
    found, training = spec.reject_inference, spec.training
    if not (found and training and training.known_counts):
        return Grid("Reject inference", fields, [])
    known = training.known_counts
    rows: list[dict[str, Any]] = [
        {"group": "accepts, known", "rows": training.rows, "share": 1 - found.reject_rate}
        | {"event_rate": ratio(known[1], sum(known))},
        {"group": "rejects" if found.event_rate is None else "rejects, inferred"}
        | {"rows": found.rows, "share": found.reject_rate, "event_rate": found.event_rate},
    ]
    total = {"group": "all", "rows": training.rows + found.rows, "share": 1.0}
    total["event_rate"] = ratio(training.counts[1], sum(training.counts))
    notes = [
        f"A reject weighs {found.weight:.4g}. Tests and performance are of the accepts alone.",
        *_ginis(spec, found),
    ]
    return Grid(f"Reject inference: {found.method}", fields, rows, total, notes)


def _ginis(spec: Spec, found: RejectInference) -> list[str]:
    if not spec.evidence or has_stale_performance(spec):
        return []
    before = {each.sample: each.gini for each in found.accepts_only}
    return [
        f"Gini on the {each.sample} accepts is {each.gini:z.3f}, and {before[each.sample]:z.3f} "
        "for the accepts-only card."
        for each in holdout_first(spec.evidence.performance)[:1]
        if each.sample in before
    ]


def swap_set(spec: Spec) -> Grid:
    """Show whom this card and the accepts-only card decide otherwise, if its points still hold."""
    title, found = "Swap set against the accepts-only card", spec.reject_inference
    fields = [Field("group", "Applicants"), *KNOWN, *INFERRED]
    if not found or found.scored != score_digest(spec):
        return Grid(title, fields, [])
    swaps = found.swap_set
    rows = [{"group": label, **_cells(getattr(swaps, key))} for key, label in _SWAPS.items()]
    note = (
        f"This card approves from {swaps.cutoff:g} and the other from {swaps.accepts_only_cutoff:g}"
        ", so that each takes about as many as were accepted."
    )
    return Grid(title, filled(fields, rows), rows, notes=[note])


def _cells(group: Swapped) -> dict[str, Any]:
    bads = group.inferred_bads
    return {
        "known_rows": plain_number(sum(group.known)),
        "known_rate": ratio(group.known[1], sum(group.known)),
        "inferred_rows": plain_number(group.rejects),
        "inferred_rate": None if bads is None else ratio(bads, group.rejects),
    }
