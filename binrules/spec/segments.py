"""A segment of a spec as a spec of its own, so that whatever knows one card can work on it."""

from typing import Any

from binrules.errors import BinrulesError, hint, listing
from binrules.spec.cache import kept_with_model
from binrules.spec.digests import spelt_inputs
from binrules.spec.io import from_dict, to_dict
from binrules.spec.models import Spec

OWN_KEYS = ("base_points", "features", "evidence")
_SHARED_KEYS = (
    "format",
    "strip_cells",
    "scaling",
    "calibration",
    "grades",
    "bands",
    "reasons",
    "gates",
)


@kept_with_model
def segment_cards(spec: Spec) -> dict[str, Spec]:
    """Return each segment's card by name. It scores that segment's rows as the whole spec does."""
    document = to_dict(spec)
    return {segment.name: _card(spec, document, at) for at, segment in enumerate(spec.segments)}


def segment_card(spec: Spec, name: str) -> Spec:
    """Return the card of the segment with this name."""
    cards = segment_cards(spec)
    if not cards:
        raise BinrulesError(f"The spec has no segments, so none is called {name!r}.")
    if name not in cards:
        raise BinrulesError(f"The spec has no segment {name!r}. {hint(name, cards)}")
    return cards[name]


def card_of(spec: Spec, segment: str | None) -> Spec:
    """Return a segment's card or, if none is named, the spec itself."""
    return spec if segment is None else segment_card(spec, segment)


def segments_with(spec: Spec, feature: str) -> list[str]:
    """Name the segments that have a feature, of which there must be some."""
    found = [each.name for each in spec.segments if feature in (f.name for f in each.features)]
    if not found:
        names = dict.fromkeys(each.name for each in spec.all_features())
        raise BinrulesError(f"The spec has no feature {feature!r}. {hint(feature, names)}")
    return found


def choose_segment(spec: Spec, feature: str, named: str | None) -> str | None:
    """Return the segment in which a feature is meant: the one named, or the only one with it."""
    if named is not None or not spec.segments:
        return named
    found = segments_with(spec, feature)
    if len(found) > 1:
        raise BinrulesError(
            f"{feature!r} has bins of its own in the segments {listing(found)}. "
            "Name one with --segment (in Python, segment=)."
        )
    return found[0]


def feature_title(feature: str, segment: str | None) -> str:
    """Name a feature for people, after its segment if it has one."""
    return feature if segment is None else f"{segment}: {feature}"


def _card(spec: Spec, document: dict[str, Any], position: int) -> Spec:
    segment, own = spec.segments[position], document["segments"][position]
    binned = (split.tested for feature in segment.features for split in feature.splits())
    read = set(spec.formulas().names_behind(binned))
    card = {key: document[key] for key in _SHARED_KEYS if key in document}
    card |= {key: own[key] for key in OWN_KEYS if key in own}
    lists = {key: document.get(key, ()) for key in ("derived", "sql_columns")}
    for key, entries in (lists | {"inputs": spelt_inputs(spec)}).items():
        card[key] = [each for each in entries if each["name"] in read]
    return from_dict(card | {"name": f"{spec.name}: {segment.name}"})
