"""Working on each segment as on a card of its own, and gathering the cards on one scale."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from binrules.data.counts.samples import Sample
from binrules.errors import DataError, HeldWarning, holding_warnings, warn
from binrules.evidence.draft import Draft
from binrules.evidence.performance import record_performance
from binrules.rules import Card, lower
from binrules.spec import Spec
from binrules.spec.segments import segment_cards


@dataclass(frozen=True)
class SegmentRows:
    """A segment's part of the training rows and of the holdout."""

    name: str
    training: Sample
    holdout: Sample | None


def route(card: Card, training: Sample, holdout: Sample | None = None) -> list[SegmentRows]:
    """Divide the rows among the card's segments. Each must have training rows of every class."""
    held = holdout.by_segment(card) if holdout else {}
    parts = []
    for name, rows in training.by_segment(card).items():
        _require_every_class(name, rows)
        own = held.get(name)
        if own and own.lacking():
            lack = f"a target {own.lacking()}" if own.is_loss else "goods or bads"
            warn(f"Segment {name!r}: its holdout lacks {lack}, so it isn't measured there.")
            own = None
        parts.append(SegmentRows(name, rows, own))
    return parts


def _require_every_class(name: str, rows: Sample) -> None:
    if not rows.size:
        raise DataError(
            f"No training row is in the segment {name!r}. A row goes to the first segment whose "
            "condition is true, so check their order, or remove this one."
        )
    if lacking := rows.lacking():
        raise DataError(
            f"None of the {rows.size:,} training rows in the segment {name!r} is {lacking}. "
            "Widen its condition, or decide those rows with a policy rule."
        )


@contextmanager
def naming_segment(name: str) -> Iterator[None]:
    """Put a segment's name before the warnings and the errors about its data."""
    held: list[HeldWarning] = []
    try:
        with holding_warnings(held):
            yield
    except DataError as error:
        raise DataError(f"Segment {name!r}: {error}") from None
    for each in held:
        each.give(f"Segment {name!r}: ")


def with_each_segment(
    spec: Spec, training: Sample, holdout: Sample | None, work: Callable[[Spec, SegmentRows], Spec]
) -> Draft:
    """Return a draft in which each segment is what `work` makes of its card and its rows."""
    cards, done = segment_cards(spec), []
    for rows in route(lower(spec), training, holdout):
        with naming_segment(rows.name):
            done.append(work(cards[rows.name], rows))
    draft = Draft.open(spec)
    draft.write_segments(spec, done)
    return draft


def record_all_performance(spec: Spec, training: Sample, holdout: Sample | None) -> Spec:
    """Return the spec with the performance of the whole card, and that of each segment."""

    def measure(card: Spec, rows: SegmentRows) -> Spec:
        return record_performance(card, rows.training, rows.holdout)

    if spec.segments:
        spec = with_each_segment(spec, training.known, holdout, measure).close()
    return record_performance(spec, training, holdout)
