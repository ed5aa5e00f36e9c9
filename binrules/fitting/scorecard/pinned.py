"""Fitting a feature's other bins around those that are pinned."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from binrules.fitting.scorecard.design import Design
from binrules.fitting.scorecard.logistic import Prior, maximise
from binrules.fitting.scorecard.pair_points import Residuals
from binrules.fitting.scorecard.terms import Term
from binrules.measures.stats import Floats

# This slight pull toward the free fit settles the slopes that the rows leave open.
_PRECISION = 1.0


def around_pins(
    design: Design,
    intercept: float,
    tables: Mapping[str, Term],
    movable: Mapping[str, NDArray[np.bool_]],
) -> dict[str, Floats]:
    """Return each feature's log-odds, with its `movable` outcomes stretched to fit best.

    `tables` have every feature's log-odds with the pins in place. The outcomes that move keep their
    mean, weighted by precision, as they would otherwise follow the pinned ones and undo the pins.
    """
    offset = sum((each.basis[0].take(each.positions) for each in tables.values()), np.zeros(1))
    curvature, spreads = Residuals(replace(design, offset=offset)).curvature, {}
    for name, moves in movable.items():
        table, positions = tables[name].basis[0], tables[name].positions
        weights = np.bincount(positions, curvature, len(table)) * moves
        spreads[name] = (table - weights @ table / (weights.sum() or 1)) * moves
        offset -= spreads[name].take(positions)
    terms = [Term(tables[name].positions, each[None]) for name, each in spreads.items()]
    start = np.array([intercept, *np.ones(len(terms))])
    slopes = np.arange(len(start)) > 0
    prior = Prior(start, np.diag(slopes * _PRECISION))
    found = maximise(replace(design, terms=terms, offset=offset), start, slopes, prior).coefficients
    return {
        name: tables[name].basis[0] + (slope - 1) * spread
        for (name, spread), slope in zip(spreads.items(), found[1:], strict=True)
    }
