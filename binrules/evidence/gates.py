"""What is wrong with a spec's evidence, and which of its gates fail."""

from collections.abc import Callable, Iterator
from decimal import Decimal

import numpy as np

from binrules.evidence.binning import Binning, binnings
from binrules.evidence.performance_checks import performance_problems
from binrules.evidence.pins import unmet_holds
from binrules.evidence.warnings import NOT_REFITTED
from binrules.measures import stats
from binrules.rules import Tree
from binrules.scoring.matching import Matcher
from binrules.spec import Spec, Split
from binrules.spec.evidence import FeatureEvidence, Gates
from binrules.spec.paths import path_name
from binrules.spec.segments import segment_cards
from binrules.spec.staleness import (
    STALE_CALIBRATION,
    due_for_recount,
    has_stale_calibration,
    has_stale_performance,
)
from binrules.spec.trends import follows_trend, stored_rates

_RECOUNT = "Run `binrules recount`."
# Figures are stored to six decimals, and weighted counts to ten digits.
_TOLERANCE = 2e-6
_NO_DIGEST = f"nothing records which bins were counted. {_RECOUNT}"
_NO_GATES = Gates.model_validate({})
_NO_EVIDENCE = FeatureEvidence.model_validate({})


def evidence_problems(spec: Spec) -> Iterator[str]:
    yield from (f"{stale}. {_RECOUNT}" for stale in due_for_recount(spec))
    if has_stale_calibration(spec):
        yield f"{STALE_CALIBRATION}. Run `binrules calibrate`."
    yield from _in_every_card(spec, _card_problems)
    yield from _segment_problems(spec)
    age = spec.gates.age_62 if spec.gates else None
    if age and all(feature.name != age for feature in spec.all_features()):
        yield f"the gate age_62 names {age!r}, which is no feature of the card."
    for pair in (each for each in spec.all_features() if age and each.is_pair):
        if any(split.tested == age for split in pair.splits()):
            yield f"the gate age_62 can't judge the pair {pair.name!r}, which reads {age!r} too."


def evidence_cautions(spec: Spec) -> Iterator[str]:
    """What a reviewer should know, though it may be intended."""
    return _in_every_card(spec, _card_cautions)


def _in_every_card(spec: Spec, find: Callable[[Spec], Iterator[str]]) -> Iterator[str]:
    yield from find(spec)
    for name, card in segment_cards(spec).items():
        yield from (f"in the segment {name!r}, {each}" for each in find(card))


def _segment_problems(spec: Spec) -> Iterator[str]:
    """Hold the segments' training data to that of the whole."""
    parts = [card.training for card in segment_cards(spec).values()]
    if parts and (whole := spec.training):
        counts = [each.counts for each in parts if each and len(each.counts) == len(whole.counts)]
        if len(counts) < len(parts) or not np.allclose(np.sum(counts, 0), whole.counts, 1e-8, 0):
            yield f"the segments' counts don't add up to those of the training data. {_RECOUNT}"


def _card_problems(spec: Spec) -> Iterator[str]:
    if spec.evidence and spec.evidence.performance and spec.evidence.scored is None:
        yield f"nothing records which points the performance figures are of. {_RECOUNT}"
    elif not has_stale_performance(spec):
        yield from (f"{problem}. {_RECOUNT}" for problem in performance_problems(spec))
    training = spec.training
    if training and not training.is_weighted and training.rows != round(sum(training.counts)):
        yield f"the training data's counts don't add up to its {training.rows:,} rows. {_RECOUNT}"
    if training and sum(training.effective_rows or ()) > training.rows * (1 + _TOLERANCE):
        yield f"the training data's effective rows exceed its {training.rows:,} rows. {_RECOUNT}"
    for binning in binnings(spec) if spec.features else ():
        if spec.gates and spec.gates.age_62 == binning.name:
            yield from (f"{binning.name!r}: {each}" for each in _age_problems(binning.rules.tree))
        for problem in unmet_holds(binning.feature):
            yield f"{binning.name!r}: {problem}. Run `binrules recount --points`."
        if not binning.is_stale:
            problems = [
                *_count_problems(binning),
                *gate_problems(binning.known, spec.gates or _NO_GATES),
            ]
            yield from (f"{binning.name!r}: {problem}" for problem in problems)


def _card_cautions(spec: Spec) -> Iterator[str]:
    warnings = spec.evidence.warnings if spec.evidence else ()
    if NOT_REFITTED.sentence in warnings and not due_for_recount(spec):
        yield NOT_REFITTED.text
    for binning in binnings(spec) if spec.features else ():
        has_digest = (binning.feature.evidence or _NO_EVIDENCE).layout
        if binning.counts is not None and not has_digest and not binning.training:
            yield f"{binning.name!r}: {_NO_DIGEST}"


def _count_problems(binning: Binning) -> Iterator[str]:
    evidence, counts = binning.feature.evidence or _NO_EVIDENCE, binning.counts
    outcomes = binning.rules.outcomes
    if counts is None:
        if evidence.layout or any(any(each.counts or ()) for each in outcomes):
            yield f"some of its bins have no counts. {_RECOUNT}"
        return
    if binning.training and evidence.layout is None:
        yield _NO_DIGEST
    if binning.training and not binning.adds_up:
        yield f"its counts don't add up to those of the training data. {_RECOUNT}"
        return
    yield from _share_problems(binning, counts.sum(axis=1) / counts.sum(), evidence)
    if binning.binary_counts is None:
        return
    for outcome, woe in zip(outcomes, stats.woe(binning.effective_rows), strict=True):
        is_neutral = path_name(outcome.path) in evidence.neutral
        expected = 0.0 if is_neutral else float(woe)
        if outcome.woe is not None and not _agrees(outcome.woe, expected, evidence):
            source = "it is neutral" if is_neutral else f"its counts give {expected}"
            yield f"the WOE of {outcome.label} is {outcome.woe}, but {source}. {_RECOUNT}"
    if binning.known_counts is None:
        yield f"it has no counts of the accepts alone. {_RECOUNT}"
        return
    for name, stored, counted in (("IV", evidence.iv, binning.iv), ("KS", evidence.ks, binning.ks)):
        if stored is not None and not _agrees(stored, counted, evidence):
            yield f"its {name} is {stored}, but its counts give {counted:.6f}. {_RECOUNT}"


def _share_problems(
    binning: Binning, shares: stats.Floats, evidence: FeatureEvidence
) -> Iterator[str]:
    """Hold the shares of missing and unlisted values to those of the outcomes that take them."""
    feature, paths = binning.feature, [each.path for each in binning.rules.outcomes]
    for key, policy, stored in (
        ("missing", feature.missing, evidence.missing_share),
        ("other", feature.other, evidence.other_share),
    ):
        if stored is None or policy is None:
            continue
        is_shared = policy.as_bin is not None
        place = ("bins", policy.as_bin) if is_shared else (key,)
        counted = sum(
            s for path, s in zip(paths, shares, strict=True) if path[: len(place)] == place
        )
        if not _agrees(stored, counted, evidence) and not (is_shared and stored < counted):
            given = f"{'at most ' * is_shared}{counted:.6f}"
            yield f"its {key}_share is {stored}, but its counts give {given}. {_RECOUNT}"


def _agrees(stored: float, exact: float, evidence: FeatureEvidence) -> bool:
    """A figure that was written by hand need only be right to its last decimal, or the second."""
    if evidence.layout:
        return abs(stored - exact) <= _TOLERANCE
    decimals = max(2, -int(Decimal(repr(stored)).as_tuple().exponent))
    return bool(abs(stored - exact) <= 0.5 * 10.0**-decimals + _TOLERANCE)


def _age_problems(tree: Tree) -> Iterator[str]:
    """Hold ages of 62 and over to at least the most points of any younger, by Regulation B."""
    if tree.is_categorical or tree.is_nested or tree.leaves[0].points is None:
        yield "the gate age_62 needs ranges of one level, with points."
        return
    ranges = tree.leaves[-len(tree.cuts) - 1 :]
    # Ages are in completed years, so the oldest of the younger are 61.
    last_younger, first_older = (
        sum(age > each for each in Matcher(tree.tests).limits) for age in (61, 62)
    )
    best = max(ranges[: last_younger + 1], key=lambda each: each.points or 0)
    for older in (each for each in ranges[first_older:] if (each.points or 0) < (best.points or 0)):
        yield (
            f"{older.label} gets {older.points} points and the younger {best.label} gets "
            f"{best.points}, which fails the gate age_62."
        )


def gate_problems(binning: Binning, gates: Gates) -> Iterator[str]:
    """Say which of the gates on counts a feature fails."""
    if binning.counts is None:
        if gates != Gates(age_62=gates.age_62):
            yield f"it has no counts to hold to the gates. {_RECOUNT}"
        return
    rows = binning.effective_rows * ((binning.training and binning.training.dispersion) or 1)
    sizes = {
        "min_share": ("a share of", rows.sum(axis=1) / rows.sum()),
        "min_rows": ("a row count of", rows.sum(axis=1)),
        "min_expected": ("an expected count of", stats.expected_counts(rows).min(axis=1)),
    }
    for gate, (words, figures) in sizes.items():
        least = getattr(gates, gate) or 0
        for outcome, figure in zip(binning.rules.outcomes, figures, strict=True):
            if outcome.is_bin and figure < least * (1 - 1e-8):
                yield f"{outcome.label} has {words} {figure:.4g}, below the gate {gate} = {least}."
    if binning.feature.is_pair:  # Its own event rates don't tell what it adds.
        return
    if binning.binary_counts is None:
        for gate in ("min_iv", "max_iv", "trend"):
            if getattr(gates, gate) is not None:
                yield f"the gate {gate} needs a target with two classes. Remove it."
        return
    iv = round(binning.iv, stats.DECIMALS)
    if gates.min_iv is not None and iv < gates.min_iv:
        yield f"its IV of {iv} is below the gate min_iv = {gates.min_iv}."
    if gates.max_iv is not None and iv > gates.max_iv:
        yield f"its IV of {iv} is above the gate max_iv = {gates.max_iv}."
    feature = binning.feature
    splits: list[Split] = [feature, *(cell.split for cell in feature.bins if cell.split)]
    for split in splits:
        if gates.trend and split.kind == "numeric" and not follows_trend(split, gates.trend):
            rates = ", ".join(f"{rate:.1%}" for rate in stored_rates(split))
            yield f"its event rates along {split.name!r} ({rates}) fail the gate {gates.trend!r}."
