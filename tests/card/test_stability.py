"""`stable_by`: bins and effects that hold in every period."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import binrules
from benchmarks.stability import DRIFTS, applications, out_of_time_ginis
from binrules import BinrulesError, BinrulesWarning
from binrules.evidence.binning import binning_of
from binrules.review.charts import bins_chart
from binrules.spec import to_dict
from binrules.spec.trail import load_trail

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

YEARS = ["2021-06-01", "2022-06-01", "2023-06-01"]


def counted(cells):
    """Make rows from each period's (rows, bads) for x = 0, 1, 2…, where a fifth is missing."""
    rows = [
        (period, np.nan if x == 4 else x, int(row < bads))
        for period, own in cells.items()
        for x, (size, bads) in enumerate(own)
        for row in range(size)
    ]
    return pd.DataFrame(rows, columns=["when", "x", "bad"])


def by_year(usual, last):
    return counted(dict(zip(YEARS, [usual, usual, last], strict=True)))


def cuts(spec):
    return [each.upto for each in spec.feature("x").bins[:-1]]


def reasons(spec):
    return {each.name: each.reason for each in spec.evidence.dropped}


USUAL = [(1000, 20), (1000, 80), (1000, 200), (1000, 400)]
SWAPPED = [(1000, 20), (1000, 170), (1000, 100), (1000, 400)]


def test_bins_that_swap_their_order_are_merged_and_the_trail_says_why(tmp_path):
    data = by_year(USUAL, SWAPPED)
    assert len(cuts(binrules.fit(data, "bad"))) == 3
    spec = binrules.fit(data, "bad", stable_by="when", trail=tmp_path / "trail.json")
    assert [each.counts for each in spec.feature("x").bins] == [
        (2940, 60),
        (5170, 830),
        (1800, 1200),
    ]
    (trail,) = load_trail(tmp_path / "trail.json").of("x")
    assert "stable_by: the order of risk flips in 2023" in [each.reason for each in trail.steps]
    assert trail.replay() == cuts(spec)


@pytest.mark.parametrize("weight", [None, "weight"])
def test_the_periods_of_merged_and_joined_bins_are_those_of_a_recount(weight):
    data = by_year(USUAL, SWAPPED)
    random = np.random.default_rng(0)
    data = data.assign(
        weight=random.integers(1, 4, len(data)),
        text=data.x.map(dict(enumerate("abcd"))).mask(data.index % 1500 == 0, "rare"),
        coded=(data.x * 10 + random.integers(12, size=len(data))).mask(data.index % 40 == 0, -9),
        sparse=data.x.mask(data.index % 900 == 0),
        noise=random.random(len(data)),
        noisy_text=random.choice([*"pqr"], len(data)),
        names=[f"name {at}" for at in data.index],
        empty=np.nan,
    )
    spec = binrules.fit_bins(data, "bad", stable_by="when", weight=weight)
    assert len(spec.features) >= 8
    for own, again in zip(spec.features, binrules.recount(spec, data).features, strict=True):
        assert len(own.evidence.stability.periods) == 3
        assert own.evidence.stability == again.evidence.stability


def test_categories_that_swap_are_merged():
    data = by_year(USUAL, SWAPPED)
    spec = binrules.fit(data.assign(x=data.x.map(dict(enumerate("dcba")))), "bad", stable_by="when")
    assert [each.values for each in spec.feature("x").bins] == [("d",), ("b", "c"), ("a",)]


def test_a_swap_that_chance_explains_is_kept():
    data = by_year(USUAL, [(1000, 20), (1000, 140), (1000, 130), (1000, 400)])
    assert len(cuts(binrules.fit(data, "bad", stable_by="when"))) == 3


def test_a_bin_that_empties_is_merged():
    data = by_year(USUAL, [*USUAL[:3], (5, 2)])
    assert len(cuts(binrules.fit(data, "bad", stable_by="when"))) == 2


def test_cuts_given_by_hand_stay_with_a_warning():
    with pytest.warns(BinrulesWarning, match="not met by bins 1 and 2: .* flips in 2023"):
        spec = binrules.fit(by_year(USUAL, SWAPPED), "bad", stable_by="when", cuts={"x": [0, 1, 2]})
    assert cuts(spec) == [0, 1, 2]


def test_missing_values_whose_risk_flips_are_neutral():
    data = by_year([*USUAL, (200, 90)], [*USUAL, (200, 4)])
    assert binrules.fit(data, "bad").feature("x").missing.woe < 0
    assert binrules.fit(data, "bad", stable_by="when").feature("x").missing.woe == 0


def test_a_column_that_was_not_yet_collected_keeps_its_cuts():
    data = by_year(USUAL, USUAL)
    data.loc[data.when == YEARS[0], "x"] = np.nan
    assert len(cuts(binrules.fit(data, "bad", stable_by="when"))) == 3


@pytest.mark.parametrize(("drift", "word"), [("fades", "fades"), ("flips", "flips")])
def test_a_drifting_feature_is_dropped_with_its_reason(drift, word):
    spec = binrules.fit(applications(20_000, DRIFTS[drift], 0), "bad", stable_by="opened")
    assert [name for name, why in reasons(spec).items() if f"effect {word}" in why] == ["d0", "d1"]


def test_an_effect_that_cancels_out_is_said_to_flip():
    data = applications(10_000, lambda time: np.where(time < 0.5, 0.6, -0.6), 0)
    assert "flips" in reasons(binrules.fit(data, "bad", stable_by="opened"))["d0"]


def test_a_forced_feature_stays_with_a_warning():
    data = applications(10_000, DRIFTS["flips"], 0)
    with pytest.warns(BinrulesWarning, match="'d0': its effect flips"):
        spec = binrules.fit(data, "bad", stable_by="opened", force=["d0"])
    assert "d0" not in reasons(spec)


def test_a_segment_in_which_the_effect_flips():
    data = applications(10_000, DRIFTS["flips"], 0)
    data["channel"] = np.where(data.opened > "2024-06-01", "web", "branch")
    data.loc[:2, "channel"] = "Ann Smith"
    spec = binrules.fit(data, "bad", stable_by="channel")
    assert reasons(spec)["d0"].endswith("reversed in web")
    assert "Ann Smith" not in str(to_dict(spec))


def test_drift_gains_out_of_time_and_none_loses_nothing():
    plain, stable = out_of_time_ginis(10_000, DRIFTS["stops"], 0)
    assert stable > plain + 0.03
    plain, stable = out_of_time_ginis(10_000, DRIFTS["none"], 0)
    assert stable == plain


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("drift", ["none", "grows"])
def test_an_effect_that_holds_or_grows_is_kept(drift, seed):
    data = applications(3_000, DRIFTS[drift], seed)
    plain, stable = (binrules.fit(data, "bad", stable_by=by) for by in (None, "opened"))
    assert [each.name for each in stable.features] == [each.name for each in plain.features]


def test_pairs_have_rates_by_period_and_no_unstable_column():
    data = applications(6_000, DRIFTS["flips"], 0)
    is_hit = (data.x0 > 0) & (data.x2 > 0) & (data.index % 2 == 0)
    spec = binrules.fit(data.assign(bad=data.bad | is_hit), "bad", stable_by="opened", pairs=1)
    (pair,) = (each for each in spec.features if "_x_" in each.name)
    assert {each.name for each in pair.splits()}.isdisjoint({"d0", "d1"})
    assert len(pair.evidence.stability.periods) == 8


def test_kept_bins_stay_and_are_counted_by_period():
    data = by_year(USUAL, SWAPPED)
    plain = binrules.fit(data, "bad")
    spec = binrules.fit(data, "bad", stable_by="when", keep_bins=plain)
    assert cuts(spec) == cuts(plain)
    assert binrules.binning_table(spec, "x")["rate_2023"][1] == 0.17


def test_tables_and_charts_show_each_period_and_the_holdout(tmp_path):
    data = pd.concat([by_year(USUAL, USUAL), counted({"2024-06-01": SWAPPED})])
    spec = binrules.fit(data, "bad", stable_by="when", date_column="when", test_from="2024-01-01")
    table = binrules.binning_table(spec, "x")[:4]
    assert table["rate_2022"].tolist() == [0.02, 0.08, 0.2, 0.4]
    assert table["holdout_rate"].tolist() == [0.02, 0.17, 0.1, 0.4]
    binrules.report(spec, tmp_path / "report.html")
    assert "By period" in (tmp_path / "report.html").read_text()
    binrules.report(spec, tmp_path / "report.xlsx")
    lines = {each.name: each for each in bins_chart(binning_of(spec, "x")).marks}
    assert lines["2023"].y[:4].tolist() == [0.02, 0.08, 0.2, 0.4]
    assert lines["Holdout"].y[:4].tolist() == [0.02, 0.17, 0.1, 0.4]


def test_an_edit_removes_the_rates_and_a_recount_restores_them():
    data = by_year(USUAL, USUAL)
    spec = binrules.fit(data, "bad", stable_by="when", test_share=0.3)
    assert binrules.recount(spec, data).feature("x").evidence == spec.feature("x").evidence
    edited = binrules.edit(spec, "x").merge(0, 1)
    assert "rate_2021" not in binrules.binning_table(edited, "x")
    assert "rate_2021" in binrules.binning_table(binrules.recount(edited, data), "x")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stable_by": "wen"}, "when"),
        ({"stable_by": "bad"}, "target"),
        ({"stable_period": "year"}, "needs stable_by"),
        ({"stable_by": "when", "features": ["when"]}, "can't also be a feature"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(BinrulesError, match=message):
        binrules.fit(by_year(USUAL, USUAL), "bad", **options)


def test_too_many_periods_name_the_option_that_sets_them():
    with pytest.raises(BinrulesError, match="a longer --stable-period"):
        binrules.fit(
            applications(3_000, DRIFTS["none"], 0), "bad", stable_by="opened", stable_period="day"
        )


def test_noise_is_not_said_to_flip():
    data, random = applications(3_000, DRIFTS["none"], 0), np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(len(data), 400))).add_prefix("n")
    spec = binrules.fit(pd.concat([data, noise], axis=1), "bad", stable_by="opened")
    assert not [why for why in reasons(spec).values() if "flips" in why]


@pytest.mark.parametrize("in_database", [False, True])
def test_a_derived_name_gives_the_periods_and_the_card_does_not_read_it(in_database):
    data = by_year(USUAL, SWAPPED).rename(columns={"when": "opened"})
    if in_database:
        connection = duckdb.connect()
        connection.execute("CREATE TABLE loans AS SELECT * FROM data")
        data = binrules.DatabaseTable(connection, "loans")
    derived = {
        "late": "opened > date '2023-01-01'",
        "era": "case when late then 2023 else 2021 end",
    }
    spec = binrules.fit(data, "bad", stable_by="era", derived=derived, features=["x"])
    assert (len(cuts(spec)), spec.derived, list(spec.input_types())) == (2, (), ["x"])
    for each in (spec, binrules.recount(spec, data), binrules.fit(data, keep_bins=spec)):
        assert binrules.binning_table(each, "x")["rate_2023"][1] == 0.135


@pytest.mark.parametrize("fit", [binrules.fit, binrules.fit_bins])
@pytest.mark.parametrize("segments", [None, [{"name": "all", "when": "x < 9"}, {"name": "rest"}]])
def test_any_holdout_is_in_the_tables_and_charts(fit, segments):
    data = pd.concat([by_year(USUAL, USUAL), counted({"2024-06-01": SWAPPED})])
    if segments:
        data = pd.concat([data, data.assign(x=data.x + 10)])
    spec = fit(data, "bad", date_column="when", test_from="2024-01-01", segments=segments)
    segment, rates = segments and "all", [0.02, 0.17, 0.1, 0.4]
    for each in (spec, binrules.recount(spec, data)):
        assert binrules.binning_table(each, "x", segment=segment).holdout_rate[:4].tolist() == rates
    lines = {each.name: each for each in bins_chart(binning_of(spec, "x", segment)).marks}
    assert lines["Holdout"].y[:4].tolist() == rates
    edited = binrules.edit(spec, "x", segment=segment).merge(0, 1)
    assert "holdout_rate" not in binrules.binning_table(edited, "x", segment=segment)


@pytest.mark.parametrize("late", [1, 0, -0.5])
def test_a_pair_stays_only_if_its_interaction_holds(late):
    random = np.random.default_rng(0)
    (a, b), year = random.normal(size=(2, 18_000)), np.repeat([2020, 2021, 2022], 6_000)
    risk = 0.8 * (a + b) + 0.6 * a * b * np.where(year == 2022, late, 1) - 1.5
    bad = random.random(len(a)) < 1 / (1 + np.exp(-risk))
    data = pd.DataFrame({"a": a, "b": b, "year": year, "bad": bad})
    spec = binrules.fit(data, "bad", pairs=1, stable_by="year")
    assert len(spec.features) == (3 if late == 1 else 2)
    assert all("its effect f" in why for why in reasons(spec).values())
