import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import binrules
from binrules.data.counts.labelling import Labelling
from binrules.data.open import open_source
from binrules.errors import BinrulesError
from binrules.fitting.binning.screening import screen
from binrules.spec import dumps

ROWS = 2_000
RANDOM = np.random.default_rng(0)
DAYS = pd.Series(pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(ROWS) % 500, "D"))
IDENTIFIER = "looks like an identifier"


def reasons(spec):
    return {each.name: each.reason for each in spec.evidence.dropped}


def names(spec):
    return [feature.name for feature in spec.features]


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("x", RANDOM.permutation(ROWS) + 10_000, IDENTIFIER),
        ("x", RANDOM.choice(10 * ROWS, ROWS, replace=False), IDENTIFIER),
        ("customer_id", RANDOM.integers(10**9, size=ROWS // 4).repeat(4), IDENTIFIER),
        ("email", [f"{at}@example.com" for at in range(ROWS)], IDENTIFIER),
        ("x", DAYS, "a date"),
        ("x", DAYS.dt.strftime("%Y-%m-%d %H:%M"), "a date"),
        ("x", DAYS.dt.strftime("%d/%m/%Y"), "a date"),
        ("x", DAYS.dt.strftime("%b-%Y"), "a date"),
        ("x", DAYS.dt.strftime("%Y%m%d").astype(int), "a date"),
        ("x", [0.5] * ROWS, "constant"),
        ("x", ["a"] * ROWS, "constant"),
        ("x", [np.nan] * ROWS, "constant"),
        ("x", [0.5, np.nan] * (ROWS // 2), None),
        ("x", ["a", None] * (ROWS // 2), None),
        ("x", [0, np.inf] * (ROWS // 2), None),
        ("x", ["decile01", "decile10"] * (ROWS // 2), None),
        ("x", ["may", "jun"] * (ROWS // 2), None),
        ("x", ["10-20", "20-30"] * (ROWS // 2), None),
        ("product_id", RANDOM.integers(12, size=ROWS), None),
        ("paid", RANDOM.integers(10**9, size=ROWS), None),
        ("income", RANDOM.lognormal(10, 0.5, ROWS).round(), None),
        ("price", RANDOM.integers(20_000_000, 21_000_000, ROWS), None),
        ("ratio", RANDOM.random(ROWS), None),
    ],
)
def test_screening(name, values, reason):
    frame = pd.DataFrame({name: values})
    rows = open_source(frame).labelled(np.arange(len(frame)) % 2, Labelling())
    dropped = screen(rows.counter({}), [name])
    assert [each.reason for each in dropped] == [reason] * bool(reason)


def test_screened_columns_are_recorded_and_can_be_forced_in(loans):
    data = loans.sort_values("debt").assign(row=np.arange(len(loans)), one=1)
    spec = binrules.fit(data, target="bad")
    assert (reasons(spec)["row"], reasons(spec)["one"]) == (IDENTIFIER, "constant")
    assert "row" in names(binrules.fit(data.drop(columns="debt"), target="bad", force=["row"]))


@pytest.mark.parametrize(
    ("option", "name", "reason"),
    [
        ({"max_missing": 0.05}, "debt", "above max_missing 0.05"),
        ({"min_iv": 0.17}, "housing", "below min_iv 0.17"),
        ({"max_correlation": 0.4}, "savings", "with 'income' is above max_correlation 0.4"),
    ],
)
def test_each_limit_drops_with_its_reason_unless_forced(loans, option, name, reason):
    assert reason in reasons(binrules.fit(loans, target="bad", **option))[name]
    assert name in names(binrules.fit(loans, target="bad", force=[name], **option))


def test_vif_drops_the_weaker_until_the_limit_holds(loans):
    spec = binrules.fit(loans, target="bad", max_vif=1.2, features=["savings", "income"])
    assert reasons(spec)["savings"].startswith("VIF 1.")
    assert [feature.evidence.vif for feature in spec.features] == [1]


def test_forcing_an_unknown_feature_is_refused(loans):
    with pytest.raises(BinrulesError, match="'income'"):
        binrules.fit(loans, target="bad", force=["incme"])


def test_a_feature_whose_points_all_round_to_nothing_is_dropped(loans):
    spec = binrules.fit(loans, target="bad", pdo=0.5)
    assert "all its points round to 0" in reasons(spec).values()
    assert all(any(cell.points for cell in feature.bins) for feature in spec.features)


@pytest.fixture
def noisy(loans):
    noise = np.random.default_rng(4).normal(size=(len(loans), 50))
    return loans.join(pd.DataFrame(noise).add_prefix("noise"))


@pytest.mark.parametrize("noise", [6, 50])
@pytest.mark.parametrize("stepwise", ["forward", "backward", "both"])
def test_stepwise_keeps_only_the_real_features(noisy, stepwise, noise):
    data = noisy.iloc[:, : 6 + noise]
    options = {"method": "quantile", "max_bins": 4, "min_iv": 0, "stepwise_p_value": 1e-4}
    spec = binrules.fit(data, target="bad", stepwise=stepwise, force=["noise0"], **options)
    assert names(spec) == ["income", "age", "debt", "housing", "noise0"]
    assert reasons(spec)["noise1"].startswith("stepwise")


def test_backward_elimination_agrees_with_statsmodels(noisy):
    data = noisy.iloc[:, :16]
    bins = binrules.fit_bins(data, target="bad", method="quantile", max_bins=4)
    woe = sm.add_constant(binrules.transform(bins, data, "woe"))
    while True:
        model = sm.Logit(data["bad"], woe).fit(disp=0)
        weakest = model.tvalues.drop("const").idxmax()
        if model.pvalues[weakest] <= 0.05:
            break
        del woe[weakest]
    spec = binrules.fit_points(bins, data, stepwise="backward", min_iv=0)
    assert names(spec) == list(woe)[1:]


def test_forward_selection_agrees_with_statsmodels(noisy):
    data = noisy.iloc[:, :16]
    bins = binrules.fit_bins(data, target="bad", method="quantile", max_bins=4)
    woe, inside = sm.add_constant(binrules.transform(bins, data, "woe")), ["const"]
    while True:
        models = {
            e: sm.Logit(data["bad"], woe[[*inside, e]]).fit(disp=0)
            for e in woe.drop(columns=inside)
        }
        best = min(models, key=lambda each: models[each].tvalues[each])
        if models[best].pvalues[best] > 0.05:
            break
        inside.append(best)
    spec = binrules.fit_points(bins, data, stepwise="forward", min_iv=0)
    assert set(names(spec)) == set(inside[1:])


def test_forward_selection_keeps_a_proxy_that_enters_first():
    random = np.random.default_rng(126)
    factors = random.normal(size=(3, 1_500))
    numbers = random.normal(size=(12, 3)) @ factors / 2 + random.normal(size=(12, 1_500)) * 0.7
    numbers[0] = (numbers[1] + numbers[2]) / 1.4 + 0.6 * random.normal(size=1_500)
    slopes = random.normal(size=12) * (random.random(12) < 0.6) * 1.1
    slopes[:3] = 0, 0.9, 0.9
    data = pd.DataFrame(numbers.T.round(2)).add_prefix("x")
    cuts = {name: sorted(data[name].quantile([0.2, 0.4, 0.6, 0.8]).round(2)) for name in data}
    data["bad"] = random.random(1_500) < 1 / (1 + np.exp(2 - slopes @ numbers))
    bins = binrules.fit_bins(data, "bad", cuts=cuts, special=[])
    options = {"min_iv": 0, "max_vif": 0}
    assert "x0" in names(binrules.fit_points(bins, data, stepwise="forward", **options))
    assert "x0" not in names(binrules.fit_points(bins, data, stepwise="backward", **options))


def test_by_default_no_coefficient_is_smaller_than_its_standard_error(loans):
    random = np.random.default_rng(3)
    for at in range(6):
        loans[f"echo{at}"] = loans["debt"] + random.normal(size=len(loans))
    default, every = (binrules.fit(loans, "bad", **how) for how in ({}, {"stepwise": "none"}))
    assert max(each.evidence.p_value for each in every.features) > 0.32
    assert max(each.evidence.p_value for each in default.features) <= 0.32
    assert {"income", "age", "debt", "housing"} <= set(names(default))


@pytest.fixture(scope="module")
def wide():
    """Bins of enough correlated features that stepwise starts from a provisional regression."""
    random = np.random.default_rng(5)
    numbers = random.normal(size=(8_000, 280)) + random.normal(size=(8_000, 1)) / 3
    risk = numbers @ random.uniform(-0.05, 0.1, 280) / 2 - 1
    data = pd.DataFrame(numbers).add_prefix("x")
    data["bad"] = random.random(8_000) < 1 / (1 + np.exp(-risk))
    return binrules.fit_bins(data, "bad", method="quantile", max_bins=3), data


@pytest.mark.parametrize("stepwise", ["auto", "forward", "backward", "both"])
def test_a_provisional_start_leaves_no_trace_in_the_card(wide, stepwise):
    bins, data = wide
    options = {"min_iv": 0, "stepwise": stepwise}
    card = binrules.fit_points(bins, data, **options)
    assert 20 < len(card.features) < 250
    shuffled = binrules.fit_points(bins, data.sample(frac=1, random_state=0), **options)
    assert dumps(shuffled) == dumps(card)
    # No VIF here is high, and without their limit every regression is exact.
    assert binrules.fit_points(bins, data, max_vif=0, **options).features == card.features


@pytest.mark.filterwarnings("ignore:Regression")
def test_a_provisional_regression_is_finished_where_stepwise_makes_no_move(wide):
    bins, data = wide
    stepped, plain = (
        binrules.fit_points(bins, data, force=names(bins), stepwise=each)
        for each in ("backward", "none")
    )
    assert stepped.features == plain.features
