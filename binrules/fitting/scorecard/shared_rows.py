"""Counting once a special code or a missing value that several features have on the same rows.

An applicant with no bureau record has a code in every bureau field. The WOE of each such bin holds
the whole of that one fact, so points in proportion to WOE would count it once for each field.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

import numpy as np

from binrules.fitting.scorecard.design import Design
from binrules.fitting.scorecard.logistic import Prior, maximise
from binrules.fitting.scorecard.options import CardOptions
from binrules.fitting.scorecard.scaling import point_units, units_per_log_odds
from binrules.fitting.scorecard.terms import Term
from binrules.measures.stats import DECIMALS, Floats
from binrules.rules import FeatureRules

# Two bins overlap if they have this part of the most rows in common that they could have, beyond
# those of independent bins, and if their chi-square is far beyond chance.
_LEAST_OVERLAP = 0.5
_BEYOND_CHANCE = 25
_FEWEST_ROWS = 4.5
# From this correlation, two bins say the same thing.
_SAME_FACT = 0.7
# From this one, too few rows tell them apart for either to make up for the other.
_SAME_ROWS = 0.95
# Before the data is seen, a bin is expected within this many log-odds of its even share.
_PRIOR_SPREAD = 1.0
_BLOCK_ROWS = 2**13


@dataclass(frozen=True)
class SharedBin:
    """A bin of codes or missing values, many of whose rows are in such a bin of another feature.

    `twins` are the terms that have a bin of much the same rows. Such bins have the same `group`.
    """

    term: int
    position: int
    woe: float
    twins: frozenset[int]
    group: int
    has_own_rows: bool


def find_shared(
    design: Design, features: Sequence[FeatureRules], among: Container[int] | None = None
) -> list[SharedBin]:
    """Find the bins of codes and missing values that overlap, in all terms or `among` some.

    A neutral bin stays out of it.
    """
    bins = [
        (term, position, outcome.woe)
        for term, feature in enumerate(features)
        if among is None or term in among
        for position, outcome in enumerate(feature.outcomes)
        if outcome.woe and not outcome.is_bin and outcome.path[-1] != "other"
    ]
    terms = np.array([term for term, _, _ in bins])
    if len(set(terms)) < 2:
        return []
    rows = len(design.signs) if design.weights is None else design.weights.sum()
    together = _rows_together(design, [each[:2] for each in bins])
    shares = together.diagonal() / rows
    independent = np.outer(shares, shares)
    excess = together / rows - independent
    with np.errstate(all="ignore"):  # A sample may have no row of a bin.
        correlation = excess / np.sqrt(independent * np.outer(1 - shares, 1 - shares))
        overlaps = excess / (np.minimum.outer(shares, shares) - independent) >= _LEAST_OVERLAP
    overlaps &= (rows * correlation**2 >= _BEYOND_CHANCE) & (together >= _FEWEST_ROWS)
    overlaps &= terms[:, None] != terms
    are_twins = overlaps & (correlation >= _SAME_FACT)
    groups = (are_twins | np.eye(len(bins), dtype=np.bool_)).argmax(axis=1).tolist()
    are_own = (~(overlaps & (correlation >= _SAME_ROWS)).any(axis=1)).tolist()
    return [
        SharedBin(*each, frozenset(terms[are_twins[at]].tolist()), groups[at], are_own[at])
        for at, each in enumerate(bins)
        if overlaps[at].any()
    ]


def _rows_together(design: Design, bins: Sequence[tuple[int, int]]) -> Floats:
    """Count the rows that each two bins have in common. A bin is a term and a position in it."""
    together = np.zeros((len(bins), len(bins)))
    if design.weights is None:
        bits = np.array([np.packbits(design.terms[term].positions == at) for term, at in bins])
        words = np.pad(bits, [(0, 0), (0, -bits.shape[1] % 8)]).view(np.uint64)
        for at, own in enumerate(words):
            together[at, at:] = together[at:, at] = np.bitwise_count(words[at:] & own).sum(axis=1)
        return together
    for start in range(0, len(design.signs), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        inside = np.array([design.terms[term].positions[block] == at for term, at in bins])
        together += (inside * design.weights[block]) @ inside.T
    return together


def counted_once(design: Design, shared: Sequence[SharedBin]) -> Design:
    """Return the design in which, of bins of the same rows, only the first term's has its WOE.

    The others take the mean WOE of their feature's remaining rows, and so say nothing. Selection
    then judges each feature by what it adds.
    """
    terms = list(design.terms)
    repeated = [each for each in shared if any(twin < each.term for twin in each.twins)]
    for at in {each.term for each in repeated}:
        silent = [each.position for each in repeated if each.term == at]
        woe = terms[at].basis.copy()
        rows = np.bincount(terms[at].positions, design.weights, woe.shape[1])
        rows[silent] = 0
        woe[0, silent] = np.average(woe[0], weights=rows) if rows.any() else 0
        terms[at] = Term(terms[at].positions, woe)
    return replace(design, terms=terms)


def refit_shared(
    design: Design,
    shared: Sequence[SharedBin],
    intercept: float,
    log_odds: dict[int, Floats],
    options: CardOptions,
) -> tuple[float, dict[int, Floats]]:
    """Fit the shared bins' log-odds together, so that their rows are predicted as observed.

    `log_odds` are by term, and those of every other bin stay as they are. Unless points are
    joint, a bin with rows of its own stays on its WOE's side of its feature's other bins.
    """
    bins = [each for each in shared if each.term in log_odds]
    if not bins:
        return intercept, log_odds
    levels, sides = np.array([_among_the_rest(design, each, bins, log_odds) for each in bins]).T
    shares = np.array([_even_share(each, log_odds) for each in bins])
    start = np.array([intercept, *sides * (shares - levels)])
    bounded = np.array([False, *(each.has_own_rows and options.points == "woe" for each in bins)])
    start[bounded] = start[bounded].clip(0)
    tables = {at: each.copy() for at, each in log_odds.items()}
    for each, level in zip(bins, levels, strict=True):
        tables[each.term][each.position] = level
    offset = np.zeros(len(design.signs)) if design.offset is None else design.offset.copy()
    for at, table in tables.items():
        offset += table.take(design.terms[at].positions)
    flags = [
        _flag(design.terms[e.term], e.position, side) for e, side in zip(bins, sides, strict=True)
    ]
    precision = np.diag([0, *[_PRIOR_SPREAD**-2] * len(bins)])
    flagged = replace(design, terms=flags, offset=offset)
    prior, nearby = Prior(start, precision), flagged.likelihood(start)
    found = maximise(flagged, start, bounded, prior, nearby=nearby).coefficients.round(DECIMALS)
    for each, value in zip(bins, (levels + sides * found[1:]).round(DECIMALS), strict=True):
        tables[each.term][each.position] = value
    return float(found[0]), tables


def round_together(
    shared: Sequence[SharedBin], log_odds: dict[int, Floats], options: CardOptions
) -> None:
    """Round the bins of the same rows to whole points in place, so that their sum stays right.

    Equal parts would otherwise all be rounded the same way.
    """
    carried: dict[int, float] = {}
    for each in shared:
        if each.twins & log_odds.keys() and each.term in log_odds:
            table = log_odds[each.term]
            exact = table[each.position] + carried.get(each.group, 0.0)
            table[each.position] = point_units(exact, options) / units_per_log_odds(options)
            carried[each.group] = exact - table[each.position]


def _even_share(shared: SharedBin, log_odds: dict[int, Floats]) -> float:
    """Return a bin's part of the WOE of its rows, which it shares with its twins in the card."""
    if not shared.twins:
        return float(log_odds[shared.term][shared.position])
    return shared.woe / (1 + len(shared.twins & log_odds.keys()))


def _among_the_rest(
    design: Design, own: SharedBin, shared: Sequence[SharedBin], log_odds: dict[int, Floats]
) -> tuple[float, float]:
    """Return the mean log-odds of a feature's unshared bins, and 1 if `own` is safer or -1."""
    term, table = design.terms[own.term], log_odds[own.term]
    rows = np.bincount(term.positions, design.weights, len(table))
    rows[[each.position for each in shared if each.term == own.term]] = 0
    level, woe = np.average([table, term.basis[0]], 1, rows) if rows.any() else (0, 0)
    return level, 1 if own.woe > woe else -1


def _flag(term: Term, position: int, value: float) -> Term:
    return Term(term.positions, value * np.eye(1, term.basis.shape[1], position))
