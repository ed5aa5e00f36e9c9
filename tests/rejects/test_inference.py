"""Reject inference follows its definitions, and what is inferred is no evidence."""

import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import chi2_contingency
from sklearn.metrics import roc_auc_score

import binrules
from binrules import BinrulesError
from binrules.evidence.gates import evidence_problems
from tests.rejects.applications import ACCEPTS, ALL, METHODS, REJECTS

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

FEATURES = ["x", "y", "grade"]


@pytest.fixture(scope="module")
def accepts_only():
    return binrules.fit(ACCEPTS, "bad", features=FEATURES)


def fit(**options):
    return binrules.fit(ACCEPTS, "bad", features=FEATURES, rejects=REJECTS, **options)


def column(spec, data, emit="score"):
    return np.asarray(binrules.score(spec, data, emit=emit)).ravel()


def inferred(spec):
    return np.subtract(spec.training.counts, spec.training.known_counts)


@pytest.mark.parametrize("uplift", [1, 1.5])
def test_fuzzy_counts_each_reject_by_its_probability(accepts_only, uplift):
    spec = fit(reject_uplift=uplift)
    chances = np.minimum(column(accepts_only, REJECTS, "probability") * uplift, 1)
    assert inferred(spec) == pytest.approx([(1 - chances).sum(), chances.sum()])
    rows = pd.concat([ACCEPTS, REJECTS.assign(bad=chances)])
    woes = np.asarray(binrules.transform(spec, rows))
    # As with any weights, each class enters the regression as its rows of evidence.
    parts = np.column_stack([1 - rows.bad, rows.bad]) / spec.training.row_weights
    model = sm.GLM(parts[:, ::-1], sm.add_constant(woes), sm.families.Binomial()).fit()
    stored = [each.evidence.coefficient for each in spec.features]
    assert stored == pytest.approx(model.params[1:], abs=1e-4)
    assert column(spec, rows, "probability").mean() == pytest.approx(rows.bad.mean(), abs=0.01)


def test_weighted_accepts_and_rejects_give_the_coefficients_of_statsmodels():
    rows = pd.concat([ACCEPTS, REJECTS], ignore_index=True)
    rows["w"] = np.random.default_rng(0).lognormal(0, 0.7, len(rows))
    accepts, rejects = rows[: len(ACCEPTS)], rows[len(ACCEPTS) :]
    options = {"features": FEATURES, "weight": "w"}
    spec = binrules.fit(accepts, "bad", rejects=rejects, **options)
    chances = column(binrules.fit(accepts, "bad", **options), rejects, "probability")
    bads, woes = np.append(accepts.bad, chances), np.asarray(binrules.transform(spec, rows))
    goods, bads = (
        np.array([1 - bads, bads]) * rows.w.to_numpy() / np.c_[list(spec.training.row_weights)]
    )
    family, sizes = sm.families.Binomial(), goods + bads
    model = sm.GLM(bads / sizes, sm.add_constant(woes), family, var_weights=sizes).fit()
    stored = [each.evidence.coefficient for each in spec.features]
    assert stored == pytest.approx(model.params[1:], abs=1e-4)


def test_the_reject_rate_gives_the_weight_that_sas_does():
    rejects = REJECTS[:291]
    spec = binrules.fit(ACCEPTS[:994], "bad", features=FEATURES, rejects=rejects, reject_rate=0.3)
    assert spec.reject_inference.weight == pytest.approx(1.463917526, abs=1e-9)
    assert inferred(spec).sum() / sum(spec.training.counts) == pytest.approx(0.3)


def test_rejects_below_the_cutoff_are_bad(accepts_only):
    scores = column(accepts_only, REJECTS)
    cutoff = int(np.median(scores))
    spec = fit(reject_inference="cutoff", reject_cutoff=cutoff)
    assert inferred(spec).tolist() == [(scores >= cutoff).sum(), (scores < cutoff).sum()]


def test_the_default_cutoff_makes_as_many_bad_as_are_expected(accepts_only):
    expected = column(accepts_only, REJECTS, "probability").sum()
    assert inferred(fit(reject_inference="cutoff"))[1] == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("method", ["parcelling", "reweighting"])
def test_methods_by_band_follow_their_definitions(method):
    # With three grades for a card, each score is a band.
    uplift = {"reject_uplift": 1.2} if method == "parcelling" else {}
    spec = binrules.fit(
        ALL,
        "bad",
        features=["grade"],
        force=["grade"],
        groups={"grade": [["a"], ["b"], ["c"]]},
        reject_inference=method,
        **uplift,
    )
    rates, rejects = ACCEPTS.groupby("grade").bad.mean(), REJECTS.groupby("grade").size()
    bads = (rates * rejects).sum() * uplift.get("reject_uplift", 1)
    assert inferred(spec) == pytest.approx([len(REJECTS) - bads, bads])


@pytest.mark.parametrize("method", METHODS)
def test_performance_and_tests_are_of_the_accepts_alone(method):
    spec = fit(reject_inference=method, reject_rate=0.8)
    (measured,) = spec.evidence.performance
    assert measured.rows == spec.training.rows == len(ACCEPTS)
    assert measured.auc == pytest.approx(roc_auc_score(ACCEPTS.bad, -column(spec, ACCEPTS)), 1e-5)
    woes = sm.add_constant(np.asarray(binrules.transform(spec, ACCEPTS)))
    z = sm.Logit(ACCEPTS.bad.to_numpy(), woes).fit(disp=0).tvalues[1:]
    found = [each.evidence.coefficient / each.evidence.std_error for each in spec.features]
    assert found == pytest.approx(z, rel=1e-3)
    known = np.array(spec.feature("x").evidence.known_counts)
    expected = chi2_contingency(known[1:3], correction=False).pvalue
    assert binrules.binning_table(spec, "x").p_value[1] == pytest.approx(expected)
    assert not list(evidence_problems(spec))


def test_tables_show_known_beside_inferred_and_the_swaps(accepts_only, tmp_path):
    spec = fit(reject_uplift=1.5)
    bins = binrules.binning_table(spec, "grade")
    assert (bins.known_rows.sum(), bins.inferred_rows.sum()) == pytest.approx(
        (len(ACCEPTS), len(REJECTS))
    )
    swaps, shown = spec.reject_inference.swap_set, spec.to_frame("swap_set").set_index("group")
    for rows, key in ((ACCEPTS, "known_rows"), (REJECTS, "inferred_rows")):
        was = column(accepts_only, rows) >= swaps.accepts_only_cutoff
        now = column(spec, rows) >= swaps.cutoff
        expected = [(was & now).sum(), (now & ~was).sum(), (was & ~now).sum(), (~was & ~now).sum()]
        assert shown[key].tolist() == expected
    binrules.report(spec, tmp_path / "card.html")
    assert "swap out" in (tmp_path / "card.html").read_text()


def test_every_way_to_give_rejects_fits_the_same_card(tmp_path):
    ACCEPTS.to_csv(tmp_path / "accepts.csv", index=False)
    REJECTS.to_csv(tmp_path / "rejects.csv", index=False)
    labels = ALL.bad.map({0: "paid", 1: "lost"}).fillna("declined")
    statuses = pd.concat([ALL.assign(bad=labels), ALL[:50].assign(bad="current")])
    specs = [
        binrules.fit(ACCEPTS, "bad", rejects=REJECTS),
        binrules.fit(tmp_path / "accepts.csv", "bad", rejects=tmp_path / "rejects.csv"),
        binrules.fit(ALL, "bad", reject_inference="fuzzy"),
        binrules.fit(statuses, "bad", event="lost", non_event="paid", reject_label="declined"),
    ]
    assert len({binrules.fingerprint(each) for each in specs}) == 1
    for spec in specs:
        dropped = {each.name: each.reason for each in spec.evidence.dropped}
        assert dropped == {"rate": "the rejects have no values of it"}


def test_rejects_are_not_said_to_be_left_out():
    with warnings.catch_warnings(record=True, action="always") as caught:
        binrules.recount(binrules.fit(ALL, "bad", reject_inference="fuzzy"), ALL)
    assert [str(each.message) for each in caught] == [
        "The card leaves out 'rate', which the rejects lack."
    ]


def test_a_reject_label_is_not_called_indeterminate():
    rows = ALL.drop(columns="rate").assign(bad=ALL.bad.map({0: "paid", 1: "lost"}).fillna("no"))
    spec = binrules.fit(rows, "bad", event="lost", non_event="paid", reject_label="no")
    with warnings.catch_warnings(record=True, action="always") as caught:
        binrules.edit(spec, "x").rebin(rows)
        binrules.evaluate(spec, rows)
    assert [str(each.message) for each in caught if "'no'" in str(each.message)] == [
        f"The target 'bad' marks a reject in {len(REJECTS):,} of {len(ALL):,} rows, which are "
        f"left out: 'no' ({len(REJECTS):,} rows)."
    ]


def test_a_holdout_keeps_its_rows_and_the_reject_rate():
    spec = fit(test_share=0.3)
    plain = binrules.fit(ACCEPTS, "bad", features=FEATURES, test_share=0.3)
    assert spec.training.known_counts == plain.training.counts
    assert spec.reject_inference.reject_rate == pytest.approx(len(REJECTS) / len(ALL), abs=1e-6)
    assert spec.reject_inference.accepts_only[1].gini == plain.evidence.performance[1].gini


def test_rejects_of_the_holdout_period_or_outside_the_population_stay_out():
    dated = ALL.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(ALL.index % 100, "D"))
    accepts, rejects = dated.dropna(subset="bad"), dated[dated.bad.isna()]
    spec = binrules.fit(
        accepts,
        "bad",
        rejects=rejects.drop(columns=["rate", "bad"]),
        where=["x < 2", "rate > 6"],
        date_column="day",
        test_from="2024-03-01",
    )
    assert spec.reject_inference.rows == ((rejects.day < "2024-03-01") & (rejects.x < 2)).sum()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("segments", [[], [{"name": "a", "when": "grade = 'a'"}, {"name": "b"}]])
def test_a_recount_infers_as_the_fit_did(method, segments):
    derived = {"sum": "x + y", "margin": "rate - 1"}
    options = {"derived": derived, "segments": segments, "test_share": 0.2}
    spec = binrules.fit(ALL, "bad", reject_inference=method, **options)
    assert not list(evidence_problems(spec))
    assert binrules.recount(spec, ALL) == spec
    assert binrules.fingerprint(binrules.recount(spec, ALL, points=True)) == binrules.fingerprint(
        spec
    )


def test_a_recount_needs_the_table_or_word_to_do_without():
    spec = fit()
    with pytest.raises(BinrulesError, match="--rejects"):
        binrules.recount(spec, ACCEPTS)
    assert binrules.recount(spec, ACCEPTS, rejects=REJECTS) == spec
    alone = binrules.recount(spec, ACCEPTS, rejects=False)
    assert (alone.reject_inference, alone.training.counts) == (None, spec.training.known_counts)
    assert not list(evidence_problems(alone))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reject_inference": "fuzzy"}, "There are no rejects"),
        ({"reject_label": "declined"}, "No row of the population has the label 'declined'"),
        ({"reject_label": 1}, "both an outcome"),
        ({"rejects": REJECTS[:0]}, "no row"),
        ({"rejects": REJECTS, "reject_cutoff": 500}, "needs reject_inference"),
        ({"rejects": REJECTS, "force": ["rate"]}, "Can't force 'rate'"),
        ({"rejects": REJECTS.assign(x="high")}, "must be numbers"),
        ({"rejects": REJECTS, "reject_rate": 1}, "reject_rate"),
    ],
)
def test_what_cannot_be_inferred_is_refused(options, message):
    with pytest.raises(BinrulesError, match=message):
        binrules.fit(ACCEPTS, "bad", **options)


def test_the_accepts_choose_the_features_and_the_pairs():
    random = np.random.default_rng(1)
    a, b, c = random.normal(size=(3, 4_000)).round(1)
    bad = random.random(len(a)) < 1 / (1 + np.exp(1 - a / 2 - b / 2 - 1.5 * a * b))
    rows = pd.DataFrame({"a": a, "b": b, "c": c, "bad": np.where(a + c > 1, np.nan, bad)})
    options = {"pairs": 1, "max_features": 3}
    plain, spec = (
        binrules.fit(rows, "bad", **options),
        binrules.fit(rows, "bad", reject_uplift=1.3, **options),
    )
    assert any(each.is_pair for each in plain.features)
    assert [each.name for each in spec.features] == [each.name for each in plain.features]
    assert spec.evidence.performance[0].growth[-1].gini == spec.evidence.performance[0].gini
    assert not list(evidence_problems(spec))
    assert binrules.recount(spec, rows) == spec
    assert binrules.fingerprint(binrules.fit(rows, keep_bins=spec)) == binrules.fingerprint(spec)


def test_the_accepts_have_not_drifted_from_themselves():
    spec = fit(reject_rate=0.6)
    psi = binrules.monitor(spec, ACCEPTS).to_frame("features").psi
    assert psi.tolist() == pytest.approx([0] * len(psi), abs=1e-9)


def test_an_edited_card_is_recounted_with_its_rejects():
    edited = binrules.edit(fit(), "x").merge(1, 2)
    spec = binrules.recount(edited, ACCEPTS, rejects=REJECTS, points=True)
    carried, counted = (each.feature("x").evidence for each in (edited, spec))
    assert (carried.known_counts, carried.iv) == (counted.known_counts, counted.iv)
    assert binrules.binning_table(spec, "x").inferred_rows.sum() == pytest.approx(len(REJECTS))
    assert not list(evidence_problems(spec))


@pytest.mark.parametrize("method", METHODS)
def test_a_limit_on_p_values_holds_on_known_outcomes(method):
    spec = fit(reject_inference=method, reject_rate=0.7, p_value=0.05)
    assert binrules.binning_table(spec).p_value.max() <= 0.05
    assert not list(evidence_problems(spec))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "options",
    [
        {"test_share": 0.3},
        {"missing": "neutral", "points": "joint", "derived": {"sum": "x + y"}},
        {"segments": [{"name": "a", "when": "grade = 'a'"}, {"name": "b"}]},
    ],
)
def test_kept_bins_give_the_same_card_again(method, options):
    spec = binrules.fit(ALL, "bad", reject_inference=method, reject_rate=0.6, **options)
    again = binrules.fit(ALL, keep_bins=spec)
    assert binrules.fingerprint(again) == binrules.fingerprint(spec)
    assert again.reject_inference.swap_set == spec.reject_inference.swap_set
