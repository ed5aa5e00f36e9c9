import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2, chi2_contingency
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.tree import DecisionTreeClassifier

import binrules
from binrules import BinrulesError
from binrules.measures import stats
from tests.binning.tables import (
    NO_MINIMUMS,
    SUPERVISED,
    counts,
    cuts,
    drawn,
    fitted,
    frame,
    rates,
    with_rates,
)


def first_column(load):
    values, labels = load(return_X_y=True)
    return pd.DataFrame({"x": values[:, 0], "y": labels})


@pytest.mark.parametrize("minimums", [NO_MINIMUMS, {}])
def test_chimerge_reproduces_kerbers_iris_table(minimums):
    options = {"method": "chimerge", "candidates": "all", "p_value": 0.1}
    feature = fitted(first_column(load_iris), **options, **minimums)
    assert counts(feature) == [(45, 6, 1), (4, 15, 2), (1, 15, 10), (0, 14, 25), (0, 0, 12)]


@pytest.mark.parametrize("method", ["chimerge", "optimal", "tree", "ks"])
def test_four_plateaus_are_recovered(method):
    random = np.random.default_rng(0)
    ranges = [(1, 10), (10, 30), (30, 45), (45, 80)]
    values = np.concatenate([random.integers(*each, 10_000) for each in ranges])
    data = drawn(values, np.repeat([0.1, 0.3, 0.5, 0.7], 10_000), seed=1)
    assert cuts(fitted(data, method=method, max_bins=4)) == [9, 29, 44]


def test_best_ks_reproduces_the_breast_cancer_table():
    options = NO_MINIMUMS | {"candidates": "all", "min_rows": 20, "max_bins": 6}
    feature = fitted(first_column(load_breast_cancer), method="ks", trend="monotonic", **options)
    assert counts(feature) == [(3, 147), (10, 105), (10, 39), (28, 55), (44, 10), (117, 1)]


def textbook_chi_square(left, right):
    observed = np.array([left, right], float)
    expected = np.outer(observed.sum(1), observed.sum(0)) / observed.sum()
    return round(float(((observed - expected) ** 2 / np.maximum(expected, 0.5)).sum()), 9)


def count_tables(classes):
    cell = st.tuples(*[st.integers(0, 6)] * classes).filter(any)
    return st.lists(cell, min_size=2, max_size=14).filter(lambda t: np.sum(t, axis=0).all())


@given(
    count_tables(2) | count_tables(3),
    st.sampled_from([0.05, 0.3, 1]),
    st.integers(1, 2),
    st.integers(2, 8),
)
def test_chimerge_equals_the_textbook_loop(table, p_value, fewest, most):
    bins = list(table)
    while len(bins) > fewest:
        statistics = list(map(textbook_chi_square, bins, bins[1:]))
        if len(bins) <= most and chi2.sf(min(statistics), len(bins[0]) - 1) <= p_value:
            break
        at = statistics.index(min(statistics))
        bins[at : at + 2] = [tuple(np.add(bins[at], bins[at + 1]))]
    limits = {"p_value": p_value, "min_bins": fewest, "max_bins": most, "trend": "none"}
    feature = fitted(
        dict(enumerate(table)), method="chimerge", candidates="all", **limits, **NO_MINIMUMS
    )
    assert counts(feature) == bins


@given(count_tables(2) | count_tables(4))
def test_both_forms_of_chi_square_agree_with_the_definition(table):
    expected = list(map(textbook_chi_square, table, table[1:]))
    assert list(map(stats.chi_square, table, table[1:])) == pytest.approx(expected, abs=1e-8)
    assert stats.chi_squares(table[:-1], table[1:]) == pytest.approx(expected, abs=1e-8)


def test_neighbour_p_values_agree_with_scipy_whatever_the_weights():
    table = np.array([[90, 10], [80, 25], [50, 50]])
    expected = [chi2_contingency(table[at : at + 2], correction=False).pvalue for at in (0, 1)]
    assert stats.neighbour_p_values(table * 2.5, 2.5) == pytest.approx(expected)


def test_psi_shows_rows_that_move_into_an_empty_bin():
    assert stats.psi_parts([60, 40], [50, 50]).sum() == pytest.approx(0.040546511)
    parts = stats.psi_parts([500, 500, 0, 0], [450, 450, 100, 0])
    assert (parts.argmax(), parts[3]) == (2, 0)
    assert parts.sum() > 0.25


def test_the_tree_is_scikit_learns():
    data = first_column(load_breast_cancer)
    theirs = DecisionTreeClassifier(max_leaf_nodes=6, min_samples_leaf=30).fit(data[["x"]], data.y)
    leaves = data.groupby(theirs.apply(data[["x"]])).x.agg(["min", "size"]).sort_values("min")
    feature = fitted(data, method="tree", candidates="all", max_bins=6, trend="none")
    assert list(map(sum, counts(feature))) == leaves["size"].tolist()


def test_mdlp_finds_the_known_iris_cuts():
    feature = fitted(first_column(load_iris), method="mdlp", **NO_MINIMUMS)
    assert cuts(feature) == [5.5, 6.1]


@pytest.mark.parametrize("method", ["chimerge", "tree", "mdlp"])
def test_three_classes_give_bin_ids_and_labels_without_woe(method):
    data = frame({"a": (80, 10, 10), "b": (10, 80, 10), "c": (81, 9, 10), "d": (5, 5, 90)})
    spec = binrules.fit_bins(data, "y", method=method, p_value=0.05)
    assert sorted(each.values for each in spec.features[0].bins) == [("a", "c"), ("b",), ("d",)]
    assert spec.features[0].bins[0].woe is None
    assert binrules.transform(spec, data, "bin").x.nunique() == 3
    assert binrules.verify(spec).ok


@pytest.mark.parametrize("options", [{}, {"method": "ks"}, {"method": "tree", "trend": "peak"}])
def test_what_needs_two_classes_says_so(options):
    with pytest.raises(BinrulesError, match="needs two classes"):
        fitted(first_column(load_iris), **options)


def test_quantile_bins_are_even_and_round():
    values = np.random.default_rng(0).lognormal(8, 1, 20_000)
    feature = fitted(drawn(values, 0.2), method="quantile", max_bins=5)
    assert all(0.17 < sum(each) / 20_000 < 0.23 for each in counts(feature))
    assert all(cut % 50 == 0 for cut in cuts(feature))


def test_outliers_dont_empty_equal_width_bins():
    values = np.append(np.linspace(0, 100, 1000), [1e9, -np.inf, np.inf])
    assert cuts(fitted(drawn(values, 0.2), method="width", max_bins=4)) == [25, 50, 75]


@pytest.mark.parametrize("method", ["optimal", "chimerge"])
@pytest.mark.parametrize("source", ["quantile", "width", "tree", "mdlp"])
def test_any_source_of_candidates_finds_a_step(method, source):
    values = np.random.default_rng(0).uniform(0, 100, 20_000)
    data = drawn(values, np.where(values > 70, 0.6, 0.1), seed=1)
    options = {"candidates_from": source, "candidates": 20, "max_bins": 2}
    assert cuts(fitted(data, method=method, **options)) == [pytest.approx(70, abs=1)]


@pytest.mark.parametrize("method", SUPERVISED)
def test_auto_trend_turns_only_on_strong_evidence(method):
    percents = [10, 30, 60, 50]
    weak = fitted(with_rates(percents, 100), method=method, p_value=1)
    strong = fitted(with_rates(percents, 3000), method=method)
    assert (weak.evidence.trend, strong.evidence.trend) == ("ascending", "peak")
    assert rates(strong) == [0.1, 0.3, 0.6, 0.5]


@pytest.mark.parametrize("method", [*SUPERVISED[:4], "quantile"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_heavy_value_gets_a_bin_and_leaves_candidates_for_the_rest(method, sign):
    tail = np.random.default_rng(0).uniform(0, 1, 5_000)
    data = drawn(
        np.append(np.zeros(95_000), sign * tail),
        np.append(np.full(95_000, 0.1), 0.1 + tail * 0.8),
        seed=1,
    )
    sizes = list(map(sum, counts(fitted(data, method=method, min_share=0.005))))
    assert 95_000 in sizes
    assert len(sizes) >= 5


def test_candidates_all_is_refused_at_once_above_its_limits():
    data = drawn(np.arange(100_001), 0.2)
    with pytest.raises(BinrulesError, match=r"'x'.*limit of 100,000"):
        fitted(data, method="chimerge", candidates="all")
    with pytest.raises(BinrulesError, match="limit of 1,000"):
        fitted(data[:5000], candidates="all")
