"""The evidence of reject inference: what was known, what was inferred, and who swaps."""

from collections.abc import Set
from contextlib import suppress
from typing import Any

import numpy as np

from binrules.data.counts.combinations import Combinations
from binrules.data.counts.counter import Counter
from binrules.data.counts.samples import Sample
from binrules.data.open import weights_are_counts
from binrules.errors import DataError, holding_warnings
from binrules.evidence.draft import Draft
from binrules.evidence.performance import record_performance
from binrules.fitting.rejects.applicants import Applicants
from binrules.fitting.scorecard.fit import fit_card
from binrules.fitting.scorecard.options import CardOptions
from binrules.fitting.segments import SegmentRows, with_each_segment
from binrules.measures.stats import DECIMALS, Floats, significant, tidy_counts
from binrules.rules import lower
from binrules.spec import Spec, to_dict
from binrules.spec.digests import score_digest
from binrules.spec.evidence import FeatureEvidence
from binrules.spec.segments import segment_cards

_NOT_FOR_SCORING = {"evidence", "counts", "woe", "gates", "reason", "reasons"}
_HELD_TO = {"neutral", "trend", "pair_trends"}


def with_choices_of(accepts_only: Spec, spec: Spec) -> Spec:
    """Return the spec with the options and the dropped columns of the fit that chose features."""
    draft = Draft.open(spec)
    parts = [draft, *map(Draft, draft.document.get("segments", ()))]
    for part, card in zip(
        parts, [accepts_only, *segment_cards(accepts_only).values()], strict=True
    ):
        assert card.evidence is not None
        part.record_options(card.fit_options)
        part.record_dropped(card.evidence.dropped)
        for feature, chosen in zip(part.features, card.features, strict=True):
            if chosen.evidence and chosen.evidence.step:
                feature.record_step(chosen.evidence.step)
    return draft.close()


def with_reject_evidence(spec: Spec, applicants: Applicants | None, holdout: Sample | None) -> Spec:
    """Return a spec that was counted on the applicants with its inference and its tests."""
    if applicants is None:
        return spec
    are_counts, accepts = weights_are_counts(spec), applicants.accepts

    def of_segment(card: Spec, rows: SegmentRows) -> Spec:
        draft = Draft.open(card)
        _record_tests(draft, card, rows.training, are_counts)
        return draft.close()

    draft = Draft.open(spec)
    if spec.segments:
        draft = with_each_segment(spec, accepts, None, of_segment)
    _record_tests(draft, spec, accepts, are_counts)
    draft.record_rejects(_inference(spec, applicants, holdout))
    return draft.close()


def record_known_counts(draft: Draft, card: Spec, accepts: Sample, are_counts: bool) -> None:
    """Record the accepts' own counts in a draft of the card."""
    counter = class_counter(accepts, are_counts)
    draft.record_known(counter)
    tallies = accepts.bins(lower(card)) if card.features else ()
    for feature, tally in zip(draft.features, tallies, strict=True):
        feature.record_known(tally.by_outcome[0].tolist(), counter.row_weights)


def class_counter(rows: Sample, are_counts: bool) -> Counter:
    """Return a counter of the rows' classes, given whether their weights are counts."""
    counter = rows.counter({})
    if are_counts:
        counter.take_weights_as_counts()
    return counter


def _record_tests(draft: Draft, card: Spec, accepts: Sample, are_counts: bool) -> None:
    """Test the coefficients on the accepts alone."""
    counter = class_counter(accepts, are_counts)
    draft.record_known(counter)
    if card.features and card.evidence and card.evidence.intercept is not None:
        as_known = Draft.open(card)
        as_known.record_training(counter, "target", None, card.cleanings())
        tests = _regression(as_known.close(), accepts)
        for feature in draft.features:
            feature.take_test(tests.get(feature.name))


def _regression(card: Spec, accepts: Sample) -> dict[str, FeatureEvidence | None]:
    with holding_warnings([]), suppress(DataError):
        fitted = fit_card(card, accepts, CardOptions(), select=False)
        return {each.name: each.evidence for each in fitted.features}
    return {}


def _inference(spec: Spec, applicants: Applicants, holdout: Sample | None) -> dict[str, Any]:
    accepts, rejects, inference = applicants.accepts, applicants.rejects, applicants.inference
    cards = [(inference.card, None), (lower(spec), None)]
    known, unknown = accepts.combinations(cards), rejects.rows.combinations(cards)
    weights = unknown.counts.sum(axis=1) * inference.reject_weight
    rate = float(weights.sum() / (weights.sum() + known.counts.sum()))
    shares = inference.bad_shares
    bads = weights * shares.at(unknown.numbers[0]) if shares else None
    with holding_warnings([]):
        measured = record_performance(applicants.card, accepts, holdout).evidence
    assert measured is not None
    return {
        "method": applicants.options.reject_inference or "fuzzy",
        "has_own_table": rejects.has_own_table,
        "rows": rejects.rows.size,
        "weight": significant(inference.reject_weight, 10),
        "reject_rate": round(rate, DECIMALS),
        "event_rate": None if bads is None else round(float(bads.sum() / weights.sum()), DECIMALS),
        "scored": score_digest(spec),
        "swap_set": _swap_set(known, unknown, weights, bads),
        "accepts_only": [
            each.model_dump(exclude={"scores", "growth"}) for each in measured.performance
        ],
        "accepts_card": _as_stored(applicants.card),
    }


def _as_stored(card: Spec) -> dict[str, Any]:
    """Return what it takes to score with the accepts-only card, or to fit its points again."""
    document: dict[str, Any] = without_keys(to_dict(card), _NOT_FOR_SCORING)
    parts = [document, *document.get("segments", ())]
    stored = (each for part in parts for each in part.get("features", ()))
    for entry, feature in zip(stored, card.all_features(), strict=True):
        own = feature.evidence
        if held := own and own.model_dump(mode="json", include=_HELD_TO, exclude_defaults=True):
            entry["evidence"] = held
    return document


def _swap_set(
    known: Combinations, unknown: Combinations, weights: Floats, bads: Floats | None
) -> dict[str, Any]:
    """Compare the two cards where each approves about as many applicants as were accepted."""
    every = np.concatenate([known.counts.sum(axis=1), weights])
    old, new = (np.concatenate(pair) for pair in zip(known.numbers, unknown.numbers, strict=True))
    old_cutoff = _cutoff(old, every, known.counts.sum())
    new_cutoff = _cutoff(new, every, every[old >= old_cutoff].sum())
    was, now = old >= old_cutoff, new >= new_cutoff
    groups = {"both": was & now, "swap_in": now & ~was, "swap_out": was & ~now}
    found: dict[str, Any] = {"accepts_only_cutoff": old_cutoff, "cutoff": new_cutoff}
    for name, chosen in (groups | {"neither": ~was & ~now}).items():
        accepted, rejected = np.split(chosen, [len(known.counts)])
        found[name] = {
            "known": tidy_counts(known.counts[accepted].sum(axis=0).tolist()),
            "rejects": significant(weights[rejected].sum(), 8),
            "inferred_bads": None if bads is None else significant(bads[rejected].sum(), 8),
        }
    return found


def _cutoff(scores: Floats, weights: Floats, approved: float) -> float:
    """Return the lowest approved score at which the approved weight is closest to that given."""
    distinct, places = np.unique(scores, return_inverse=True)
    from_each = np.bincount(places, weights)[::-1].cumsum()[::-1]
    return float(distinct[np.abs(from_each - approved).argmin()])


def without_keys(part: Any, keys: Set[str]) -> Any:
    """Return part of a spec's plain data without these keys, at any depth."""
    if isinstance(part, dict):
        return {key: without_keys(part[key], keys) for key in part if key not in keys}
    return [without_keys(each, keys) for each in part] if isinstance(part, list) else part
