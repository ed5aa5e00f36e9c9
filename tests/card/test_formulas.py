"""Fitting with derived names, policy rules and segments."""

import math

import numpy as np
import pandas as pd
import pytest

import binrules
from binrules.cli import main
from binrules.sklearn import BinningTransformer, ScorecardClassifier
from binrules.spec import from_dict, to_dict
from binrules.spec.staleness import stale_evidence
from binrules.spec.trail import load_trail
from tests.scale.applications import DERIVED, FORMULAS, FRAME, POLICY, SEGMENTED, SEGMENTS

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

ROWS = FRAME.to_pandas()
AGE = {"age": "days_between(born, date '2025-01-01')"}


@pytest.fixture(scope="module")
def card():
    return binrules.fit(ROWS, "bad", **FORMULAS)


@pytest.fixture(scope="module")
def segmented():
    return binrules.fit(ROWS, "bad", **SEGMENTED)


def changed(spec, change):
    document = to_dict(spec)
    change(document)
    return from_dict(document)


def entry(document, name):
    return next(each for each in document["inputs"] if each["name"] == name)


def test_a_ratio_is_binned_as_its_column_would_be(card):
    by_hand = ROWS.assign(ratio=ROWS.amount / ROWS.income.where(ROWS.income > 0))
    (expected,) = binrules.fit_bins(by_hand, "bad", features=["ratio"]).features
    found = card.feature("loan_to_income")
    assert [(b.upto, b.counts) for b in found.bins] == [(b.upto, b.counts) for b in expected.bins]
    assert found.missing.counts == expected.missing.counts


def test_codes_stay_under_inputs_and_unused_names_go(card):
    assert entry(to_dict(card), "income") == {"name": "income", "type": "number", "special": [-1]}
    assert {"noise", "earliest"}.isdisjoint(each.name for each in card.derived)
    reasons = {each.name: each.reason for each in card.evidence.dropped}
    assert (reasons["noise"], reasons["earliest"]) == ("constant", "a date")


@pytest.mark.parametrize(("special", "codes"), [([], ()), ([0], (0,)), ("auto", (-1,))])
def test_given_codes_replace_found_ones(special, codes):
    spec = binrules.fit(ROWS, "bad", **FORMULAS, special=special)
    assert spec.special_codes()["income"] == codes


def test_formulas_that_nothing_uses_leave_the_plain_card():
    plain = binrules.fit(ROWS, "bad", features=["income", "home"], force=["income"])
    options = {"features": ["income", "home"], "force": ["income"], "derived": DERIVED}
    assert binrules.fit(ROWS, "bad", **options) == plain


def test_dropping_a_feature_keeps_the_codes_that_its_bins_listed():
    bins = binrules.fit_bins(ROWS, "bad", derived=DERIVED, features=["income", "loan_to_income"])
    bins = changed(bins, lambda document: document.pop("inputs"))
    spec = binrules.fit_points(bins, ROWS, min_iv=0.3)
    assert [each.name for each in spec.features] == ["loan_to_income"]
    assert spec.special_codes()["income"] == (-1,)
    assert not stale_evidence(spec)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"derived": {"x": "amount / incom"}}, r"derived\.x: .*no column 'incom'.*'income'"),
        ({"derived": {"x": "amount / home"}}, r"(?s)derived\.x: .*It is text"),
        ({"derived": {"x": "opened - first_credit"}}, r"(?s)derived\.x: .*days_between"),
        ({"derived": {"x": "days_between(amount, opened)"}}, "where a date is needed"),
        ({"derived": {"x": "y", "y": "x"}}, "depend on itself"),
        ({"derived": {"x": "amount +"}}, r"derived\.x: "),
        ({"derived": {"x": "bad * 2"}}, "reads the target 'bad'"),
        ({"derived": {"income": "amount"}}, "already has a column"),
        ({"derived": {"ratio": "amount"}, "force": ["ratoi"]}, "'ratio'"),
        ({"policy": [POLICY[0] | {"when": "bureau"}]}, r"(?s)policy\[0\]\.when: .*not a condition"),
        ({"policy": [POLICY[0] | {"when": "home = ' rent'"}]}, r"policy\[0\].*Write 'rent'"),
        ({"derived": {"x": "home not in ('own', 'rent ')"}}, r"derived\.x.*Write 'rent'"),
        ({"where": ["'rent ' <> home"]}, "Write 'rent'"),
        ({"policy": [POLICY[0] | {"when": "home = ''"}]}, "Write home is null"),
        ({"derived": {"x": "income in (-1, 5)"}, "na": [-1]}, "-1 means missing in 'income'"),
        ({"policy": [POLICY[0] | {"decison": "x"}]}, "'decision'"),
        ({"segments": [{"name": "a", "when": "amount < 0"}, {"name": "b"}]}, "No training row"),
        ({"segments": [{"name": "a", "when": "bad = 1"}, {"name": "b"}]}, "reads the target"),
        ({"segments": [{"name": "a", "when": "amount > 9000"}]}, "last segment"),
        ({"segments": [{"name": "a", "pdo": 40}]}, r"segments\[0\]\.pdo: all segments share"),
        ({"segments": [{"name": "a", "max_bin": 4}]}, r"segments\[0\]\.max_bin.*'max_bins'"),
        ({"segments": [{"name": "a", "overrides": {"income": {"na": [0]}}}]}, "clean a column"),
        ({"segments": [{"name": "a", "min_iv": 9}]}, r"(?s)'a': No feature.*rows\. Widen it"),
    ],
)
def test_refusals_name_the_place(options, message):
    with pytest.raises(binrules.BinrulesError, match=message):
        binrules.fit(ROWS, "bad", **options)


@pytest.mark.parametrize(
    ("when", "trim", "expected"),
    [
        ("home is null or home = ''", True, ROWS.home.isna()),
        ("home <> ''", True, ROWS.home.notna()),
        ("home = ' rent'", False, ROWS.home == "rent"),
    ],
)
def test_a_test_that_cleaning_leaves_true_is_kept(when, trim, expected):
    padded, rule = ROWS.assign(home=" " + ROWS.home), POLICY[0] | {"when": when}
    spec = binrules.fit(padded, "bad", features=["amount"], policy=[rule], trim=trim)
    decided = binrules.score(spec, padded, ["decision"]).decision.notna()
    assert decided.tolist() == expected.tolist()


def test_a_segment_of_one_class_is_refused():
    segments = [{"name": "safe", "when": "flag"}, {"name": "others"}]
    with pytest.raises(binrules.BinrulesError, match="in the segment 'safe' is labelled 1"):
        binrules.fit(ROWS.assign(flag=ROWS.bad == 0), "bad", segments=segments)


@pytest.mark.parametrize(
    "change",
    [
        lambda spec: spec["derived"][0].update(formula="amount / (income + 1)"),
        lambda spec: entry(spec, "income").update(special=[-1, 20_000]),
        lambda spec: entry(spec, "amount").update(missing=[5_000]),
    ],
)
def test_what_is_behind_a_feature_makes_it_stale(card, segmented, change):
    for spec in (card, segmented):
        assert not stale_evidence(spec)
        edited = changed(spec, change)
        assert any("behind 'loan_to_income'" in each for each in stale_evidence(edited))
        assert "the card changed after its performance was measured" in stale_evidence(edited)
        assert not stale_evidence(binrules.recount(edited, ROWS))


def test_only_a_condition_that_routes_rows_makes_evidence_stale(segmented):
    def harmless(spec):
        spec["derived"][0]["formula"] = "(amount)/income"
        spec["policy"][0]["when"] = "bureau < 400"

    assert not stale_evidence(changed(segmented, harmless))
    moved = changed(segmented, lambda spec: spec["segments"][0].update(when="months_on_file < 12"))
    assert "the segments' conditions changed" in stale_evidence(moved)[0]
    recounted = binrules.recount(moved, ROWS, points=True)
    assert not stale_evidence(recounted)
    assert not recounted.evidence.single_card
    assert (
        recounted.segments[0].evidence.training.rows < segmented.segments[0].evidence.training.rows
    )


def test_segments_part_one_holdout_and_beat_a_single_card(segmented):
    whole = segmented.evidence.performance
    for at, sample in enumerate(whole):
        assert sum(s.evidence.performance[at].rows for s in segmented.segments) == sample.rows
    options = {key: value for key, value in SEGMENTED.items() if key != "segments"}
    single = binrules.fit(ROWS, "bad", **options).evidence.performance[1]
    assert segmented.evidence.single_card[1].gini == single.gini < whole[1].gini
    assert max(len(each.bins) for each in segmented.segments[0].features) == 3


def test_show_and_the_report_compare_segments_with_a_single_card(card, segmented, tmp_path, cli):
    path, page = tmp_path / "card.json", tmp_path / "card.html"
    for spec in (card, segmented):
        binrules.save(spec, path)
        binrules.report(spec, page)
        for text in (cli("show", str(path)).out, page.read_text()):
            assert ("The segments beat a single card" in text) == (spec is segmented)
    assert list(segmented.to_frame("segments").filter(like="gini")) == [
        "holdout_gini",
        "training_gini",
    ]


@pytest.mark.parametrize("rate", [None, 0.02])
def test_a_score_means_the_same_odds_in_each_segment(rate):
    options = FORMULAS | {"segments": SEGMENTS, "decimals": 4}
    spec = binrules.fit(ROWS, "bad", **options, population_rate=rate)
    scored = binrules.score(spec, ROWS, emit=["score", "segment"])
    shift = (
        0 if rate is None else math.log((1 - rate) / rate * ROWS.bad.sum() / (1 - ROWS.bad).sum())
    )
    chance = 1 / (1 + 50 * np.exp((scored.score - 600) / 20 * math.log(2) - shift))
    errors = (chance - ROWS.bad).groupby(scored.segment, observed=True).mean()
    assert errors.abs().max() < 0.002


def test_recount_and_fit_points_give_the_fitted_card_again(segmented):
    # Selection drops features whose missing rows are those of one that stays.
    for options in (FORMULAS, SEGMENTED, FORMULAS | {"points": "joint", "force": ["home"]}):
        spec = binrules.fit(ROWS, "bad", **options)
        assert binrules.recount(spec, ROWS) == spec
        in_steps = binrules.fit_points(binrules.fit_bins(ROWS, "bad", **options), ROWS)
        for again in (in_steps, binrules.recount(spec, ROWS, points=True)):
            assert binrules.score(again, ROWS).equals(binrules.score(spec, ROWS))
    rescaled = binrules.fit_points(segmented, ROWS, pdo=40, bands="low,500,high")
    assert (rescaled.scaling.pdo, len(rescaled.bands)) == (40, 2)
    assert rescaled.policy == segmented.policy


def test_segments_find_no_codes_of_their_own_behind_a_formula():
    random = np.random.RandomState(0)
    is_young = random.rand(len(ROWS)) < 0.5
    debt = np.where(is_young, random.randint(-1, 30, len(ROWS)), random.randint(-30, 30, len(ROWS)))
    rows = ROWS.assign(young=is_young, debt=debt)
    segments = [{"name": "young", "when": "young"}, {"name": "others"}]
    options = {"derived": {"twice": "debt * 2"}, "features": ["debt", "twice"]}
    bins = binrules.fit_bins(rows, "bad", segments=segments, **options)
    assert bins.special_codes()["debt"] == ()
    assert not stale_evidence(bins)


def test_tune_keeps_the_formulas(tmp_path):
    tuning = binrules.tune(ROWS, "bad", search={"max_bins": [2, 5]}, folds=2, **SEGMENTED)
    assert all(each.figures.gini > 0.3 and each.figures.iv > 0 for each in tuning.trials)
    tuning.save(tmp_path / "recipe.toml")
    spec = binrules.fit(ROWS, recipe=tmp_path / "recipe.toml")
    assert (len(spec.segments), len(spec.policy)) == (2, 2)


def test_the_flags_the_trail_and_the_summary(tmp_path, capsys):
    data, output = tmp_path / "rows.csv", tmp_path / "card.json"
    ROWS.to_csv(data, index=False)
    flags = ["--derived", "months=months_between(First_Credit, opened)", "--test-share", "0.3"]
    flags += ["--policy", 'when="bureau is null", decision="refer", code="P02"']
    flags += ["--segments", 'name="thin", when="months < 24"', "--segments", 'name="others"']
    with pytest.raises(SystemExit, match="0"):
        main(["fit", str(data), "--target", "bad", "-o", str(output), *flags])
    assert "The segments beat a single card by" in capsys.readouterr().out
    assert binrules.load(output).derived[0].formula == "months_between(first_credit, opened)"
    assert len(load_trail(tmp_path / "card.trail.json").of("bureau", "thin")) == 1
    scored = binrules.score_file(output, data, tmp_path / "scores.csv")
    missing = {each.feature: each.missing for each in scored.features}
    assert scored.rules["P02"] == missing["bureau"] == ROWS.bureau.isna().sum()
    assert sum(scored.segments.values()) == len(ROWS)


def ages(texts):
    feature = {"name": "age", "kind": "numeric", "bins": [{}], "missing": {}}
    derived = [{"name": "age", "formula": AGE["age"]}]
    spec = from_dict({"format": 2, "name": "ages", "derived": derived, "features": [feature]})
    return binrules.score(spec, pd.DataFrame({"born": texts}), emit="derived")["age"].tolist()


def test_each_date_is_read_alone():
    assert ages(["2024-12-31", "31 Dec 2024", "31/12/2024", "9999-12-31"]) == [1, 1, 1, -2_912_807]
    for texts in (["01/02/2024", "31/12/2024"], ["31-Dec-60"], [19_000.0]):
        with pytest.raises(binrules.BinrulesError, match="must be dates"):
            ages(texts)


def test_the_estimators(segmented):
    X, y = ROWS.drop(columns="bad"), ROWS["bad"]
    model = ScorecardClassifier(**SEGMENTED).fit(X, y)
    assert model.predict_points(X).tolist() == binrules.score(segmented, X).tolist()
    bins = BinningTransformer(derived=DERIVED, features=["home", "loan_to_income"]).fit(X, y)
    assert bins.get_feature_names_out().tolist() == ["home", "loan_to_income"]
    assert (bins.transform(X) == binrules.transform(bins.spec_, X).to_numpy()).all()
    for option in ("policy", "segments"):
        with pytest.raises(ValueError, match=f"{option} needs a whole card"):
            BinningTransformer(derived=DERIVED, **{option: SEGMENTED[option]}).fit(X, y)
