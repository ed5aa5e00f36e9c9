import json
import math

import duckdb
import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len
from sklearn.metrics import roc_auc_score

import binrules
from binrules import BinrulesError, monitor
from binrules.data.synthetic import loans
from binrules.spec import from_dict, to_dict
from tests.report.cards import like_training


@pytest.fixture
def rows():
    return like_training()


def feature_row(drift, name, group="(all)"):
    return drift.table("features").set_index(["group", "feature"]).loc[group, name]


def alerts(drift):
    table = drift.table("alerts")
    return {(row.group, row.feature, row.measure): list(row.bins) for row in table.itertuples()}


def test_the_training_rows_have_not_drifted(fitted, training):
    drift = monitor(fitted, training)
    assert drift.ok
    assert (drift.table("bins")["psi"] == 0).all()
    features = drift.table("features")
    assert features["iv"].tolist() == features["training_iv"].tolist()
    assert drift.table("reversals").empty
    overview = drift.table("overview").set_index("group")
    for figure in ("rows", "mean_score", "gini", "ks"):
        assert overview[figure]["(all)"] == pytest.approx(overview[figure]["(training)"], abs=1e-6)


@pytest.mark.parametrize(("value", "label"), [(95, "(90, inf)"), (np.nan, "missing")])
def test_a_tenth_of_rows_move_into_a_bin_that_was_empty(counted, rows, value, label):
    rows.loc[::10, "age"] = value
    drift = monitor(counted, rows.drop(columns="bad"))
    parts = drift.table("bins").query("feature == 'age'").set_index("bin")["psi"]
    half_a_row = 0.5 / 5000
    assert parts[label] == pytest.approx((0.1 - half_a_row) * math.log(0.1 / half_a_row))
    assert feature_row(drift, "age")["psi"] == pytest.approx(
        parts[label] + 0.09 * math.log(1 / 0.9) / 0.9
    )
    assert alerts(drift)["(all)", "age", "psi"] == [label]


@pytest.mark.parametrize(("value", "kind"), [(None, "missing"), ("boat", "unseen")])
def test_a_shared_bin_does_not_hide_missing_or_unseen_values(counted, rows, value, kind):
    rows.loc[rows.index[rows.housing == "rent"][:500], "housing"] = value
    drift = monitor(counted, rows)
    assert feature_row(drift, "housing")[["psi", kind]].tolist() == [0, 0.1]
    assert list(alerts(drift)) == [("(all)", "housing", f"{kind}_rise")]
    assert monitor(counted, rows, **{f"max_{kind}_rise": 0.1}).ok


def test_points_add_up_to_the_change_in_the_mean_score(fitted, training):
    later = loans(3000, 2024, downturn=1)
    drift = monitor(fitted, later, max_points_shift=2)
    scores = binrules.score(fitted, later)
    change = scores.mean() - binrules.score(fitted, training).mean()
    assert drift.table("features")["points_shift"].sum() == pytest.approx(change)
    assert ("(all)", "utilisation", "points_shift") in alerts(drift)
    gini = 2 * roc_auc_score(later.bad, -scores) - 1
    assert drift.table("overview")["gini"].iloc[-1] == pytest.approx(gini)


def test_score_psi_by_hand(fitted, training):
    later = loans(3000, 2024, downturn=1)
    drift = monitor(fitted, later)
    labels = drift.table("bins").query("feature == '(score)'")["bin"]
    edges = [-np.inf, *(float(label.split()[1][:-1]) for label in labels)]
    assert len(edges) == 11
    before, now = (
        pd.cut(binrules.score(fitted, each), edges).value_counts(normalize=True, sort=False)
        for each in (training, later)
    )
    psi = ((now - before) * np.log(now / before)).sum()
    assert drift.table("overview")["psi"].iloc[-1] == pytest.approx(psi)


def test_each_group_equals_its_rows_alone(fitted):
    later = loans(4000, 2024, downturn=2)
    drift = monitor(fitted, later, by="opened", period="quarter")
    alone = monitor(fitted, later[later.opened >= "2024-10-01"])
    for name in ("features", "bins", "overview"):
        ours = drift.table(name).query("group == '2024-Q4'").drop(columns="group")
        theirs = alone.table(name).query("group == '(all)'").drop(columns="group")
        pd.testing.assert_frame_equal(ours.reset_index(drop=True), theirs.reset_index(drop=True))
    assert ("2024-Q4", "utilisation", "psi") in alerts(drift)
    assert ("2024-Q1", "utilisation", "psi") not in alerts(drift)


def test_a_database_gives_the_same_json(counted, rows):
    rows["region"] = ["north", "south"] * 2500
    ours, theirs = (monitor(counted, each, by="region") for each in (rows, duckdb.from_df(rows)))
    assert json.dumps(ours.to_dict()) == json.dumps(theirs.to_dict())


def test_labelled_and_unlabelled_groups_each_equal_their_rows_alone(fitted):
    later = loans(4000, 2024, downturn=2).assign(g=list("abcd") * 1000, w=[1, 2, 3, 0.1, 5] * 800)
    later["bad"] = later.bad.where(later.g != "a").mask(later.g == "c", 0)
    drift = monitor(fitted, later, by="g", weight="w")
    assert not drift.table("reversals").empty
    for group, own in later.groupby("g"):
        alone = monitor(fitted, own, weight="w").to_dict()
        for name in ("features", "reversals"):
            ours = [row for row in drift.to_dict()[name] if row["group"] == group]
            for row, wanted in zip(ours, alone[name], strict=True):
                assert row == dict.fromkeys(row) | wanted | {"group": group}


def test_rows_without_a_label_or_a_group_still_count(counted, rows, recwarn):
    rows["region"] = ["north", None] * 2500
    rows["bad"] = rows.bad.where(rows.region == "north")
    overview = monitor(counted, rows, by="region").table("overview").set_index("group")
    assert overview["rows"].to_dict() == {"north": 2500, "(missing)": 2500, "(all)": 5000}
    np.testing.assert_array_equal(overview["event_rate"], [0.2, np.nan, 0.2])
    assert not recwarn.list


@pytest.mark.parametrize("label", [0, np.nan])
def test_outcomes_that_have_not_matured(counted, rows, label):
    drift = monitor(counted, rows.assign(bad=label))
    assert drift.ok
    assert "iv" not in drift.table("features")
    with pytest.raises(BinrulesError, match="both goods and bads"):
        monitor(counted, rows.assign(bad=label), max_reversals=0)


def test_weights_count_like_repeated_rows(counted, rows):
    rows["w"] = np.where(rows.age == 20, 3, np.arange(5000) % 2)
    repeated = monitor(counted, rows.loc[rows.index.repeat(rows.w)]).table("bins")
    pd.testing.assert_frame_equal(monitor(counted, rows, weight="w").table("bins"), repeated)
    scaled = monitor(counted, rows.assign(w=rows.w / 1024), weight="w").table("bins")
    assert scaled["psi"].tolist() == repeated["psi"].tolist()


def test_a_reversed_trend_names_its_bins(counted, rows):
    rows["age"] = rows.age.replace({30: 50, 50: 30})
    assert monitor(counted, rows).ok
    drift = monitor(counted, rows, max_reversals=0)
    assert alerts(drift) == {("(all)", "age", "reversals"): ["(25, 35]", "(35, 90]"]}
    assert drift.table("reversals")[["left_rate", "right_rate"]].to_numpy().tolist() == [[0.1, 0.2]]


def test_a_fall_in_gini(fitted, training):
    shuffled = training.assign(bad=training.bad.to_numpy()[::-1])
    assert list(alerts(monitor(fitted, shuffled, max_gini_drop=0.1))) == [
        ("(all)", "(score)", "gini_drop")
    ]


def test_few_rows_alert_only_beyond_chance(counted):
    few = pd.DataFrame({"age": [20, 20, 20, 30], "housing": "own"})
    drift = monitor(counted, few)
    assert drift.ok
    assert feature_row(drift, "age")["status"] == "few rows"
    assert not monitor(counted, pd.concat([few] * 10)).ok


def test_grouping_by_a_feature_is_not_its_drift(counted, rows):
    drift = monitor(counted, rows, by="housing")
    assert "housing" not in {key[1] for key in alerts(drift)}
    top = drift.table("overview").set_index("group")["highest_psi"]
    assert top["own"] == feature_row(drift, "age", "own")["psi"]


def test_bins_only_and_many_classes(training):
    spec = binrules.fit_bins(training, target="housing", features=["age"], method="quantile")
    drift = monitor(spec, training.assign(age=training.age + 15))
    assert list(alerts(drift)) == [("(all)", "age", "psi")]
    assert "points_shift" not in drift.table("features")


def test_the_command(cli, counted, saved, rows, tmp_path):
    data = tmp_path / "rows.csv"
    rows.to_csv(data, index=False)
    run = cli("monitor", saved(counted), data)
    assert (run.status, run.err) == (0, "")
    rows.assign(age=rows.age - 6).to_csv(data, index=False)
    run = cli("monitor", saved(counted), data, "--bins", "-o", tmp_path / "drift.xlsx")
    assert run.status == 1
    assert "(-inf, 25]: 20.0% to 60.0%" in " ".join(run.out.split())
    assert max(map(cell_len, run.out.splitlines())) <= 80
    assert (tmp_path / "drift.xlsx").exists()
    result = json.loads(cli("monitor", saved(counted), data, "--json").out)
    assert (result["ok"], result["alerts"][0]["measure"]) == (False, "psi")
    assert cli("monitor", saved(counted), data, "--max-psi", 9).status == 0


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda rows: rows.drop(columns="age"), {}, "age"),
        (lambda rows: rows[:0], {}, "no rows"),
        (lambda rows: rows.assign(id=range(5000)), {"by": "id"}, "limit is 500"),
        (None, {"by": "housin"}, "Did you mean 'housing'"),
        (None, {"period": "week"}, "column of dates"),
        (None, {"max_psi": float("nan")}, "finite"),
        (None, {"max_missing_rise": 5}, "give 0.05"),
        (None, {"max_pis": 1}, "Did you mean 'max_psi'"),
        (None, {"max_gini_drop": 0.1}, "records the Gini"),
    ],
)
def test_bad_input(counted, rows, change, options, message):
    with pytest.raises(BinrulesError, match=message):
        monitor(counted, change(rows) if change else rows, **options)


def test_absent_or_stale_counts_are_refused(credit, fitted, rows, training):
    with pytest.raises(BinrulesError, match="recount"):
        monitor(credit, rows)
    document = to_dict(fitted)
    document["features"][0]["bins"][0]["upto"] -= 0.5
    with pytest.raises(BinrulesError, match=repr(fitted.features[0].name)):
        monitor(from_dict(document), training)


def test_a_score_distribution_older_than_the_points_is_refused(fitted, training):
    with pytest.raises(BinrulesError, match="the card has changed since"):
        monitor(from_dict(to_dict(fitted) | {"base_points": 1}), training)


def test_a_segment_named_like_the_total_stays_apart(fitted, training):
    groups = monitor(fitted, training.assign(g="(all)"), by="g").table("overview").group
    assert list(groups)[-2:] == ["'(all)'", "(all)"]
