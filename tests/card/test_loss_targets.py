"""A target from 0 to 1 is binned on its mean, and its points are a fractional logit."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import binrules
from binrules import BinrulesError, DataError
from binrules.evidence.gates import evidence_problems
from binrules.review.tables import summary_grids
from binrules.review.tables.screen import briefs
from binrules.sklearn import ScorecardClassifier
from tests.scale.defaults import defaults

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

RAW = defaults().dropna(subset="lgd").reset_index(drop=True)
DATA = RAW.drop(columns="raw")
CLIPPED = "least(greatest(raw, 0), 1)"


def fit(data=DATA, target="lgd", **options):
    return binrules.fit(data, target, target_kind="fraction", **options)


@pytest.mark.parametrize("weight", [None, "ead"])
def test_coefficients_and_robust_errors_agree_with_statsmodels(weight):
    spec = fit(weight=weight, decimals=6)
    woes = sm.add_constant(binrules.transform(spec, DATA).to_numpy(float))
    weights = DATA[weight] if weight else None
    model = sm.GLM(DATA.lgd, woes, sm.families.Binomial(), var_weights=weights).fit(cov_type="HC0")
    terms = [each.evidence for each in spec.features]
    found = [spec.evidence.intercept, *(each.coefficient for each in terms)]
    assert found == pytest.approx(model.params.tolist(), abs=2e-6)
    assert [each.std_error for each in terms] == pytest.approx(model.bse.tolist()[1:], rel=1e-3)
    estimates = binrules.score(spec, DATA, emit="probability")
    assert estimates.tolist() == pytest.approx(model.fittedvalues.tolist(), abs=1e-5)
    assert not list(evidence_problems(spec))


@pytest.mark.parametrize("method", ["optimal", "chimerge", "ks", "tree", "mdlp", "quantile"])
def test_bins_are_monotone_in_the_weighted_mean(method):
    spec = fit(weight="ead", features=["ltv"], method=method, trend="ascending")
    rows = DATA.dropna(subset="ltv")
    places = np.searchsorted([each.upto for each in spec.features[0].bins[:-1]], rows.ltv)
    means = (rows.lgd * rows.ead).groupby(places).sum() / rows.ead.groupby(places).sum()
    assert len(means) > 2
    assert means.is_monotonic_increasing


def test_a_mean_turns_only_where_that_is_asked_for():
    x, noise = np.random.default_rng(0).normal(size=(2, 3_000))
    rows = pd.DataFrame({"x": x, "lgd": np.clip(0.2 + 0.2 * x**2 + 0.1 * noise, 0, 1)})
    assert fit(rows).feature("x").evidence.trend in ("ascending", "descending")
    free = fit(rows, trend="auto")
    assert free.feature("x").evidence.trend == "valley"
    assert binrules.fit(rows, keep_bins=free).evidence.options["trend"] == "auto"


def test_a_clear_turn_is_pointed_out_even_in_a_dropped_column(recwarn):
    x, y, noise = np.random.default_rng(0).normal(size=(3, 3_000))
    lgd = np.clip(0.4 + 0.05 * x**2 + 0.1 * y + 0.2 * noise, 0, 1)
    rows = pd.DataFrame({"x": x, "y": y, "lgd": lgd})
    fit(rows, trend={"x": "auto"})
    assert not recwarn
    with pytest.warns(binrules.BinrulesWarning, match="valley in 'x', which .* x.trend=auto"):
        assert [each.name for each in fit(rows, max_features=1).features] == ["y"]


def test_the_first_screen_has_what_each_feature_adds():
    spec = fit(max_features=2, test_share=0.3)
    (features,) = (e for e in briefs(spec, summary_grids(spec))[0] if e.title == "Features")
    assert [each.heading for each in features.fields[-2:]] == ["Holdout R²", "Adds"]


@pytest.mark.parametrize(("mean", "spread"), [(0.45, 0.03), (0.45, 0.003), (0.99, 0.002)])
@pytest.mark.parametrize("segments", [[], [{"name": "low", "when": "b < 0"}, {"name": "high"}]])
def test_a_narrow_loss_gets_the_decimals_that_it_needs(mean, spread, segments):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 2_000))
    rows = pd.DataFrame({"a": a, "b": b, "lgd": mean + spread * (0.7 * a + 0.3 * b + 0.6 * noise)})
    spec, finest = (fit(rows, segments=segments, decimals=each) for each in (None, 6))
    r2, best = (binrules.evaluate(each, rows).r2 for each in (spec, finest))
    assert r2 == pytest.approx(best, abs=0.001)
    assert spec.evidence.options["decimals"] in (1, 2)
    assert binrules.recount(spec, rows, points=True).features == spec.features


def test_decimals_that_are_given_hold():
    narrow = DATA.assign(lgd=0.4 + DATA.lgd / 10)
    whole = fit(narrow, decimals=0)
    assert all(float(p).is_integer() for each in whole.features for p in each.all_points())
    again = binrules.fit(narrow, keep_bins=whole)
    assert binrules.fingerprint(again) == binrules.fingerprint(whole)
    assert "decimals" not in fit().evidence.options


def test_significance_rests_on_the_real_variance():
    random = np.random.default_rng(0)
    x = random.integers(0, 2, 1_000)
    narrow = pd.DataFrame({"x": x, "y": 0.4 + 0.004 * x + 0.02 * random.normal(size=1_000)})
    bins = binrules.fit_bins(narrow, "y", target_kind="fraction")
    expected = stats.ttest_ind(narrow.y[x == 0], narrow.y[x == 1]).statistic
    found = stats.norm.ppf(binrules.binning_table(bins, "x").p_value[0] / 2)
    assert found == pytest.approx(expected, rel=0.02)


def test_a_minimum_counts_real_rows_however_little_the_loss_varies():
    x = np.arange(1_000)
    data = pd.DataFrame({"x": x / 7, "y": np.where(x < 5, 0.5, 0.4)})
    bins = binrules.fit_bins(data, "y", target_kind="fraction", min_rows=50, candidates="all")
    assert binrules.binning_table(bins, "x").rows[0] == pytest.approx(50)


def test_losses_of_0_and_1_give_the_card_of_goods_and_bads():
    data = DATA.assign(lgd=DATA.lgd.round())
    assert binrules.fingerprint(fit(data, max_bins=8)) == binrules.fingerprint(
        binrules.fit(data, "lgd")
    )


def test_the_order_of_the_rows_changes_nothing():
    shuffled = DATA.sample(frac=1, random_state=0)
    assert fit(shuffled, weight="ead", test_share=0.3) == fit(weight="ead", test_share=0.3)


def test_weights_may_be_counts():
    counted = DATA.assign(n=np.arange(len(DATA)) % 3 + 1)[["ltv", "lgd", "n"]]
    repeated = fit(counted.loc[counted.index.repeat(counted.n)].drop(columns="n"))
    found = fit(counted, weight="n", weights_are_counts=True)
    assert found.features == repeated.features


def test_a_value_out_of_range_is_refused_with_a_formula_that_clips_it():
    data = RAW.drop(columns="lgd")
    with pytest.raises(DataError, match="must be from 0 to 1") as refusal:
        fit(data, "raw")
    assert f"--target '{CLIPPED}'" in str(refusal.value)
    spec = fit(data, CLIPPED)
    assert spec.features == fit().features
    assert fit(data, "clipped", derived={"clipped": CLIPPED}).features == spec.features
    assert fit(data, CLIPPED, derived={"twice": "raw * 2"}).features == spec.features
    assert binrules.recount(spec, data, points=True).features == spec.features
    assert fit(data, CLIPPED, test=data[:500]).evidence.performance[1].rows == 500


def test_a_formula_clips_no_value_that_means_missing():
    data = RAW.drop(columns="lgd").assign(raw=RAW.raw.where(RAW.index >= 100, -999))
    spec = fit(data, CLIPPED, na=[-999])
    assert spec.training.unlabelled_rows == 100
    assert binrules.recount(spec, data).training == spec.training


def test_a_loss_that_is_never_0_can_be_held_out_and_segmented():
    data = DATA.assign(lgd=0.1 + DATA.lgd / 2)
    segments = [{"name": "unsecured", "when": "collateral = 'none'"}, {"name": "secured"}]
    spec = fit(data, test_share=0.3, segments=segments, points="joint")
    assert [len(each.evidence.performance) for each in spec.segments] == [2, 2]
    assert not list(evidence_problems(spec))


def test_a_population_may_leave_out_the_values_out_of_range():
    data = RAW.drop(columns="lgd")
    spec, kept = fit(data, "raw", where=["raw between 0 and 1"]), data[data.raw.between(0, 1)]
    assert spec.features == fit(kept, "raw").features
    assert spec.population.waterfall[-1].event_rate == pytest.approx(kept.raw.mean(), abs=1e-6)
    assert binrules.evaluate(spec, data).rows == len(kept)


def test_a_column_that_gives_the_loss_away_draws_a_warning():
    with pytest.warns(binrules.BinrulesWarning, match="'raw' alone has an R² of"):
        fit(RAW)


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: fit(event=1), "has no labels"),
        (lambda: fit(population_rate=0.1), "population_rate"),
        (lambda: fit(DATA.assign(lgd=0.0)), "no value above 0"),
        (lambda: fit(DATA.assign(lgd=1.0)), "no value below 1"),
        (lambda: fit(DATA.assign(lgd=0.3)), "No feature earns"),
        (lambda: fit(DATA.assign(lgd=np.nan)), "no row with a value"),
        (lambda: fit(DATA.assign(lgd=np.inf)), "from 0 to 1"),
        (lambda: fit(target=RAW.raw.to_numpy()), r"\.clip\(0, 1\)"),
        (lambda: fit(target="collateral"), "collateral"),
        (lambda: fit(target="least(lgdd, 1)"), "lgdd"),
        (lambda: binrules.fit(DATA, "lgd"), "--target-kind fraction"),
        (lambda: binrules.fit_bins(DATA, "lgd"), "--target-kind fraction"),
        (lambda: binrules.tune(DATA, "lgd", target_kind="fraction"), "can't take a loss"),
        (
            lambda: ScorecardClassifier(recipe=binrules.Recipe(target_kind="fraction")).fit(
                DATA[["ltv"]], DATA.lgd.round()
            ),
            "not a loss",
        ),
    ],
)
def test_refusals(job, message):
    with pytest.raises(BinrulesError, match=message):
        job()
