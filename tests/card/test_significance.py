"""The statistics against published and independently computed values."""

import numpy as np
import pytest

from binrules.measures import metrics, significance
from binrules.measures.metrics import ScoreTable
from binrules.measures.significance import EventRate

approx = pytest.approx

# Five grades, the riskiest first.
ROWS, BADS = np.array([20, 80, 200, 300, 400.0]), np.array([6, 9, 9, 5, 2.0])
PDS = np.array([0.2, 0.08, 0.03, 0.01, 0.005])
GRADES = ScoreTable(np.arange(5.0), np.column_stack([ROWS - BADS, BADS]))


def grade_rates(table=GRADES):
    return significance.event_rates(table, PDS, np.arange(5), 5)


def test_jeffreys_binomial_and_hosmer_lemeshow():
    rates = grade_rates()[::-1]
    jeffreys = [0.45094480, 0.12562713, 0.11110836, 0.14251765, 0.13320867]
    binomial = [0.59467252, 0.18388883, 0.14959623, 0.18875435, 0.19579221]
    assert [each.jeffreys for each in rates] == approx(jeffreys, abs=1e-8)
    assert [each.binomial() for each in rates] == approx(binomial, abs=1e-8)
    assert sum(each.chi_square for each in rates) == approx(5.291290925)


def test_spiegelhalter():
    found = significance.spiegelhalter(GRADES, PDS)
    assert (found.z, found.p_value) == approx((2.090455146, 0.036576934))


def test_the_variance_of_auc_and_the_test_against_development():
    gini = significance.gini(GRADES)
    assert ((gini.value + 1) / 2, gini.std_error**2 / 4) == approx(
        (0.807933020407, 0.00155886538095)
    )
    assert (gini - significance.Estimate(0.7, 0)).p_below_zero == approx(0.143333978)


def test_delongs_paired_test():
    merged = np.array([0, 1, 1, 2, 2.0])
    gain = significance.gini_gain(merged, GRADES.scores, GRADES.counts, GRADES.counts)
    assert (gain.z, gain.p_value) == approx((2.258800766, 0.023895781))


def test_concentration_and_bandwidths():
    assert significance.concentration(ROWS) == approx((0.695701085, 0.245266463))
    moves = np.array([[80, 15, 5], [10, 70, 20], [2, 18, 80.0]])
    assert significance.bandwidths(moves) == approx((0.75, 0.64))
    assert significance.bandwidths(np.eye(3)) == (None, None)


@pytest.mark.parametrize(
    ("rows", "critical"), [(1_000, [19, 35, 49, 63, 77]), (10_000, [125, 322, 470, 613, 755])]
)
def test_the_critical_defaults_of_working_paper_14(rows, critical):
    for correlation, defaults in zip([0, 0.05, 0.1, 0.15, 0.2], critical, strict=True):
        fewer, enough = (EventRate(each / rows, 0.01, rows) for each in (defaults - 1, defaults))
        assert enough.binomial(correlation) <= 0.01 < fewer.binomial(correlation)


@pytest.mark.parametrize("weight", [1e-60, 0.01, 50, 1e60])
def test_scaling_the_weights_changes_nothing(weight):
    table = ScoreTable(GRADES.scores, GRADES.counts * weight, GRADES.counts * weight**2)
    assert significance.gini(table).std_error == approx(significance.gini(GRADES).std_error)
    assert [each.rows for each in grade_rates(table)] == approx(ROWS)
    assert significance.spiegelhalter(table, PDS).z == approx(2.090455146)


@pytest.mark.parametrize("design", ["varied", "sampled goods", "sampled by score"])
def test_weighted_errors_are_as_wide_as_repeated_samples_show(design):
    random = np.random.default_rng(0)
    ginis, errors, rate_zs, brier_zs = [], [], [], []
    for _ in range(300):
        places = random.integers(0, 5, 6_000)
        bad = random.random(6_000) < PDS[places]
        weights = {
            "varied": random.lognormal(0, 0.7, 6_000),
            "sampled goods": np.where(bad, 1, 8.0),
            "sampled by score": 1.0 + places,
        }[design]
        if design != "varied":
            weights = weights * (random.random(6_000) < 1 / weights)
        cells = np.column_stack([~bad, bad]) * weights[:, None]
        table = metrics.merged([ScoreTable(places.astype(float), cells, cells**2)])
        gini, rate = significance.gini(table), significance.event_rate(table, PDS)
        ginis.append(gini.value)
        errors.append(gini.std_error)
        rate_zs.append(np.sign(rate.observed - rate.predicted) * rate.chi_square**0.5)
        brier_zs.append(significance.spiegelhalter(table, PDS).z)
    assert np.mean(errors) == approx(np.std(ginis), rel=0.12)
    assert (np.std(rate_zs), np.std(brier_zs)) == approx((1, 1), abs=0.15)
