"""The dynamic programme against every possible binning."""

from itertools import combinations, pairwise
from math import log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from binrules.measures import stats
from tests.binning.checks import meets
from tests.binning.tables import NO_MINIMUMS, counts, cuts, drawn, fitted


def value(bins, options, cells):
    if options["objective"] == "iv":
        return float(stats.iv_parts(bins).sum())
    likelihood = sum(count * log(count / sum(each)) for each in bins for count in each if count)
    return likelihood - options["bin_cost"] * len(bins) - 1.5 * log(cells) * (len(bins) > 1)


@pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")
@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)).filter(any), min_size=3, max_size=8),
    st.fixed_dictionaries(
        {
            "objective": st.sampled_from(["iv", "likelihood"]),
            "bin_cost": st.sampled_from([0, 0.5, 2]),
            "trend": st.sampled_from(
                ["ascending", "descending", "monotonic", "peak", "valley", "none"]
            ),
            "min_bins": st.sampled_from([1, 1, 3]),
            "max_bins": st.integers(3, 8),
            "min_rows": st.sampled_from([0, 25]),
            "min_per_class": st.sampled_from([0, 3]),
            "p_value": st.sampled_from([1, 0.2]),
            "forced_cuts": st.sampled_from([[], [], [1]]),
        }
    ),
)
def test_no_allowed_binning_is_better(table, options):
    table, options = [*table, (5, 5)], NO_MINIMUMS | options
    allowed = []
    for size in range(len(table)):
        for edges in combinations(range(1, len(table)), size):
            bins = [
                np.sum(table[a:b], axis=0).tolist() for a, b in pairwise([0, *edges, len(table)])
            ]
            if set(options["forced_cuts"]) <= set(edges) and meets(bins, options, bins):
                allowed.append(value(bins, options, len(table)))
    feature = fitted(dict(enumerate(table, start=1)), **options)
    assert set(options["forced_cuts"]) <= set(cuts(feature))
    assert bool(feature.evidence.warnings) == (not allowed)
    if allowed:
        assert meets(counts(feature), options, table)
        assert value(counts(feature), options, len(table)) == pytest.approx(max(allowed), abs=1e-5)


@pytest.mark.parametrize("kind", ["numbers", "categories"])
def test_noise_yields_one_bin(kind):
    sizes = []
    for seed in range(40):
        values = np.random.default_rng(100 + seed).normal(size=4000)
        column = values if kind == "numbers" else [f"c{each:.0f}" for each in values * 10]
        sizes.append(len(fitted(drawn(column, 0.2, seed)).bins))
    assert sizes.count(1) >= 37
