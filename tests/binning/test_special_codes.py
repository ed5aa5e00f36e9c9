"""Special codes are found by default, and values that only look like codes are not."""

import warnings

import duckdb
import numpy as np
import pandas as pd
import pytest

import binrules
from binrules.cli.fit_options import option_value
from binrules.data.counts.distributions import ValueCounts
from binrules.data.database import counter
from binrules.fitting.binning.special_codes import likely_codes


def drawn(shares):
    weights = np.array(list(shares.values()), float)
    return lambda rng, n: rng.choice(list(shares), n, p=weights / weights.sum())


def between(low, high):
    return lambda rng, n: rng.integers(low, high + 1, n)


def amounts(rng, n):
    return rng.lognormal(10, 0.8, n).round(2)


def counts(rng, n):
    return rng.geometric(0.55, n) - 1


def balances(rng, n):
    return (rng.lognormal(6.5, 1.3, n) - 200).round()


def changes(rng, n):
    return rng.poisson(1, n) - rng.poisson(1, n)


# Each column is its real values, and the share of rows that each code takes.
CODED = {
    "bureau score": (between(33, 94), {-9: 0.06}),
    "months since": (between(0, 24), {-9: 0.05, -8: 0.05, -7: 0.2}),
    "late payments": (counts, {96: 0.01, 98: 0.02}),
    "count with -1": (counts, {-1: 0.02}),
    "count with -1 to -3": (counts, {-3: 0.03, -2: 0.02, -1: 0.05}),
    "open accounts": (lambda rng, n: rng.poisson(3, n), {-1: 0.04}),
    "months with -1": (between(0, 24), {-1: 0.02}),
    "mostly coded": (between(1, 870), {-1: 0.8}),
    "income": (amounts, {99999998: 0.01, 99999999: 0.02}),
    "both ends": (between(0, 20), {-99999: 0.02, 99: 0.02}),
    "days employed": (lambda rng, n: -rng.gamma(1.2, 2000, n).round(), {365243: 0.18}),
    "real negatives too": (balances, {-9999999: 0.02}),
    "changes": (changes, {-999: 0.02}),
    "score of 0 or 999": (between(300, 850), {0: 0.03, 999: 0.02}),
    "score of 9001": (between(300, 850), {9001: 0.02, 9002: 0.02, 9003: 0.02}),
    "ratio": (lambda rng, n: rng.random(n), {-1: 0.02, 999.99: 0.02}),
    "flag": (between(0, 1), {-9: 0.05}),
    "repayment status": (drawn({0: 147, 1: 37, 2: 27, 3: 3, 4: 2, 8: 2}), {-2: 0.09, -1: 0.19}),
}
PLAIN = {
    "balance": balances,
    "amount": amounts,
    "heavy tail": lambda rng, n: np.floor(rng.pareto(0.8, n)),
    "age to 98": between(18, 98),
    "a few aged 98": lambda rng, n: np.where(rng.random(n) < 0.01, 98, rng.integers(18, 76, n)),
    "capped share": lambda rng, n: rng.gamma(2, 25, n).round().clip(0, 100),
    "share of 100": lambda rng, n: np.where(rng.random(n) < 0.1, 100, rng.integers(0, 11, n)),
    "capped score": lambda rng, n: rng.normal(800, 120, n).round().clip(0, 999),
    "often zero": lambda rng, n: amounts(rng, n) * (rng.random(n) < 0.4),
    "changes": changes,
    "rating": between(-2, 2),
    "sign": between(-1, 1),
    "plus or minus": drawn({-1: 1, 1: 1}),
    "steps of five": drawn({-10: 1, -5: 2, 0: 4, 5: 2, 10: 1}),
    "temperature": lambda rng, n: rng.normal(8, 4, n).round(),
    "offset": between(-12, 30),
    "terms": drawn({12: 3, 36: 5, 60: 4, 360: 1}),
    "prices": drawn({199: 3, 299: 5, 499: 4, 999: 1}),
    "spaced amounts": drawn({0: 1, 1: 1, 2_000: 4, 20_000: 4, 40_000: 3}),
    "zero or one amount": drawn({0: 9, 9999: 1}),
    "refunds": lambda rng, n: np.append(amounts(rng, n), [-250, -17, -1200]),
    "infinite": lambda rng, n: np.append(counts(rng, n), [np.inf, -np.inf] * 9),
    "nothing": lambda rng, n: np.empty(0),
}


def coded(name, rng, rows):
    real, codes = CODED[name]
    chosen = rng.choice([*codes, np.nan], rows, p=[*codes.values(), 1 - sum(codes.values())])
    return np.where(np.isnan(chosen), real(rng, rows), chosen)


def codes_in(column):
    values, rows = np.unique(np.asarray(column, float), return_counts=True)
    return likely_codes(ValueCounts(values, rows[:, None] * 1.0, np.zeros(1), np.ones(1)))


def listed(spec, name):
    return [code for group in spec.feature(name).special for code in group.values]


@pytest.mark.parametrize("rows", [2_000, 30_000])
@pytest.mark.parametrize("name", CODED)
def test_codes_are_found(name, rows):
    for seed in range(20):
        assert codes_in(coded(name, np.random.default_rng(seed), rows)) == list(CODED[name][1])


@pytest.mark.parametrize("rows", [2_000, 30_000])
@pytest.mark.parametrize("name", PLAIN)
def test_real_values_are_no_codes(name, rows):
    for seed in range(20):
        assert codes_in(PLAIN[name](np.random.default_rng(seed), rows)) == []


def test_an_outlier_beyond_a_code_does_not_hide_it():
    assert codes_in([*range(10)] * 50 + [98] * 20 + [5000.5]) == [98]
    assert codes_in([*range(60)] * 50 + [-9] * 90 + [-3.5]) == [-9]


@pytest.fixture(scope="module")
def bureau():
    rng = np.random.default_rng(0)
    score, months = coded("bureau score", rng, 20_000), coded("months since", rng, 20_000)
    risk = np.where(score < 0, 0.3, (60 - score) / 15) + 1.5 * (months == -9) - (months == -8) - 1
    bad = rng.random(len(risk)) < 1 / (1 + np.exp(-risk))
    return pd.DataFrame({"score": score, "months": months, "bad": bad * 1})


def test_each_code_has_a_bin_and_the_rest_is_monotone(bureau):
    spec = binrules.fit(bureau, "bad")
    score, months = spec.feature("score"), spec.feature("months")
    assert [(each.values, each.as_bin) for each in score.special] == [((-9,), None)]
    assert score.evidence.trend == "descending"
    assert listed(spec, "months") == [-9, -8, -7]
    assert months.special[0].points < months.special[2].points < months.special[1].points


def with_a_code(goods, bads, columns=("months",)):
    """The event rate rises from 5% to 50% with each column, and these rows hold -9 in all."""
    rng = np.random.default_rng(0)
    months = rng.integers(0, 60, (3_000, len(columns)))
    frame = pd.DataFrame(months, columns=list(columns))
    frame["bad"] = (rng.random(3_000) < 0.05 + 0.45 * months.mean(axis=1) / 60) * 1
    coded_rows = pd.DataFrame({**dict.fromkeys(columns, -9), "bad": [0] * goods + [1] * bads})
    return pd.concat([frame, coded_rows], ignore_index=True)


@pytest.mark.parametrize("special", ["auto", [-9], {"no record": [-9, -8]}])
@pytest.mark.parametrize(("goods", "bads"), [(32, 0), (46, 1), (0, 4), (1, 6)])
def test_a_code_earns_no_extreme_points_on_luck(goods, bads, special):
    frame = with_a_code(goods, bads)
    scores = binrules.score(binrules.fit(frame, "bad", special=special), frame)
    regular = scores[frame["months"] >= 0]
    assert scores.iloc[-1] == (regular.max() if goods > bads else regular.min())
    asked = binrules.fit_bins(frame, "bad", special=special, special_to="own")
    assert asked.feature("months").special[0].as_bin is None


@pytest.mark.parametrize(("goods", "bads"), [(4, 0), (6, 2), (400, 0), (0, 40)])
def test_a_code_that_is_moderate_or_beyond_doubt_keeps_its_bin(goods, bads):
    spec = binrules.fit_bins(with_a_code(goods, bads), "bad")
    assert spec.feature("months").special[0].as_bin is None


def test_a_feature_that_joins_kept_bins_earns_no_points_on_luck():
    frame = with_a_code(0, 4).assign(age=lambda rows: rows.index % 50)
    kept = binrules.fit_bins(frame, "bad", features=["age"])
    spec = binrules.fit_bins(frame, keep_bins=kept, features=["age", "months"])
    assert spec.feature("months").special[0].as_bin is not None


def test_a_rare_code_that_features_share_keeps_its_bins():
    spec = binrules.fit_bins(with_a_code(2, 4, ("a", "b", "c")), "bad")
    assert [each.special[0].as_bin for each in spec.features] == [None] * 3


def test_given_codes_or_cuts_turn_the_search_off(bureau):
    assert listed(binrules.fit_bins(bureau, "bad", special=[]), "months") == []
    assert listed(binrules.fit_bins(bureau, "bad", special=[-9]), "months") == [-9]
    assert listed(binrules.fit_bins(bureau, "bad", cuts={"months": [3]}), "months") == []
    own = {"months": {"special": "auto"}}
    spec = binrules.fit_bins(bureau, "bad", special=[], overrides=own)
    assert (listed(spec, "score"), listed(spec, "months")) == ([], [-9, -8, -7])


def test_the_flag_tells_auto_from_a_code_of_that_name():
    given = (["auto"], ['["auto"]'], ["[]"])
    assert [option_value("special", each) for each in given] == ["auto", ["auto"], []]


def test_codes_that_were_found_go_where_special_to_says(bureau):
    spec = binrules.fit_bins(bureau, "bad", special_to="riskiest")
    assert spec.feature("score").special[0].as_bin == 0
    with pytest.warns(binrules.BinrulesWarning, match="list -9 under special"):
        binrules.fit_bins(bureau, "bad", features=["score"], special_to="missing")


@pytest.mark.parametrize("most_values", [200_000, 8_000])
def test_a_database_finds_the_same_codes(most_values, monkeypatch):
    monkeypatch.setattr(counter, "MOST_VALUES", most_values)
    rng, rows = np.random.default_rng(1), 30_000
    frame = pd.DataFrame({name: coded(name, rng, rows) for name in CODED})
    frame["rare"] = np.append(amounts(rng, rows - 240), [-9, -8, 99999998, 99999999] * 60)
    frame["plain"] = amounts(rng, rows) - 5_000
    frame["bad"] = rng.integers(0, 2, rows)
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE loans AS SELECT * FROM frame")
        with warnings.catch_warnings(action="ignore", category=binrules.BinrulesWarning):
            spec = binrules.fit_bins(binrules.DatabaseTable(connection, "loans"), "bad")
    expected = {name: list(codes) for name, (_, codes) in CODED.items()}
    expected |= {"rare": [-9, -8, 99999998, 99999999], "plain": []}
    assert {name: listed(spec, name) for name in expected} == expected
