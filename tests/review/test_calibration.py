"""`calibrate`: the rate, the slope, the floor and the grades, and what later steps do to them."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import binrules
from binrules.errors import BinrulesError, BinrulesWarning
from binrules.evidence.gates import evidence_problems
from binrules.spec import from_dict, to_dict

MASTER = "Rating,PD lower,PD upper,PD\n01,0,1%,0.5%\n02,1%,4%,2%\n03,4%,100%,9%\nD,100%,100%,100%\n"


def applicants(seed, steepness=1.0, rows=4000):
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, rows))
    bad = random.random(rows) < 1 / (1 + np.exp(2 - steepness * (x + z / 2)))
    return pd.DataFrame({"x": x, "z": z, "w": random.integers(1, 5, rows), "bad": bad.astype(int)})


OLD, NEW = applicants(1), applicants(2, steepness=0.6)


@pytest.fixture(scope="module")
def card():
    return binrules.fit(OLD, "bad", features=["x", "z"], bands="no,520,yes")


@pytest.fixture(scope="module")
def calibrated(card):
    return binrules.calibrate(card, NEW, rate=0.03, floor=0.008).spec


@pytest.mark.parametrize("rate", [0.0001, 0.01, 0.6])
def test_the_weighted_mean_meets_the_rate_and_no_score_moves(card, rate):
    spec = binrules.calibrate(card, NEW, rate=rate, weight="w").spec
    chances = binrules.score(spec, NEW, "probability")
    assert np.average(chances, weights=NEW.w) == pytest.approx(rate, rel=1e-8)
    kept = ["score", "band", "reasons"]
    assert binrules.score(spec, NEW, kept).equals(binrules.score(card, NEW, kept))
    assert not list(evidence_problems(spec))


def test_a_rate_needs_no_outcomes_but_a_slope_does(card):
    unknown = NEW.drop(columns="bad")
    spec = binrules.calibrate(card, unknown, rate=0.05).spec
    assert binrules.score(spec, NEW, "probability").mean() == pytest.approx(0.05)
    assert len(spec.grades) > 2
    with pytest.raises(BinrulesError, match="needs both goods and bads"):
        binrules.calibrate(card, unknown, slope=True)


def test_declined_rows_stay_out_of_the_mean(card):
    applied = NEW.assign(bad=NEW.bad.mask(NEW.x > 0.5))
    booked = applied.dropna()
    with pytest.warns(BinrulesWarning, match=f"the {len(booked):,} rows that have an outcome"):
        spec = binrules.calibrate(card, applied, rate=0.05).spec
    assert binrules.score(spec, booked, "probability").mean() == pytest.approx(0.05)
    assert spec == binrules.calibrate(card, booked, rate=0.05).spec
    assert "predicted" not in str(binrules.monitor(spec, applied).to_dict()["alerts"])


def test_the_slope_is_that_of_a_logistic_regression(card):
    scores = (binrules.score(card, NEW).to_numpy()[:, None] - 550) / 30
    model = LogisticRegression(C=1e12, tol=1e-10).fit(scores, NEW.bad)
    spec = binrules.calibrate(card, NEW, slope=True).spec
    chances = binrules.score(spec, NEW, "probability").to_numpy()
    assert chances == pytest.approx(model.predict_proba(scores)[:, 1], rel=1e-5)
    with pytest.raises(BinrulesError, match="doesn't rank"):
        binrules.calibrate(card, NEW.assign(bad=1 - NEW.bad), slope=True)


def test_the_floor_holds_for_rows_and_grades(calibrated):
    found = binrules.score(calibrated, NEW, ["probability", "grade"])
    assert found.probability.min() == 0.008 <= found.grade_pd.min()
    assert calibrated.evidence.calibration.mean_after == pytest.approx(
        found.probability.mean(), 1e-5
    )


def test_proposed_grades_are_monotone_distinct_and_spread(card):
    found = binrules.calibrate(card, OLD, rate=0.05)
    grades = found.to_frame()
    assert (np.diff(grades.pd) < 0).all()
    assert len(grades) >= 5
    assert grades.share.max() < 0.3
    rows, rates = grades.rows.to_numpy(), grades.event_rate.to_numpy()
    pooled = ((rows * rates)[:-1] + (rows * rates)[1:]) / (rows[:-1] + rows[1:])
    errors = np.sqrt(pooled * (1 - pooled) * (1 / rows[:-1] + 1 / rows[1:]))
    assert (-np.diff(rates) / errors > 1.645).all()
    assert binrules.score(found.spec, OLD, "grade").grade_pd.mean() == pytest.approx(0.05, 1e-5)


def test_a_master_scale_grades_each_row_by_its_probability(card, tmp_path):
    (tmp_path / "master.csv").write_text(MASTER)
    spec = binrules.calibrate(card, NEW, rate=0.03, grades=tmp_path / "master.csv").spec
    found = binrules.score(spec, NEW, ["probability", "grade"])
    places = np.searchsorted([0.01, 0.04], found.probability)
    assert set(places) == {0, 1, 2}
    assert list(found.grade) == list(np.array(["01", "02", "03"])[places])
    assert list(found.grade_pd) == list(np.array([0.005, 0.02, 0.09])[places])
    tested = binrules.evaluate(spec, NEW).to_frame("grades")
    assert list(tested.pd) == pytest.approx([0.09, 0.02, 0.005])


def test_a_grade_below_the_floor_is_left_out(card):
    master = {"A": 0.001, "B": 0.02, "C": 1}
    spec = binrules.calibrate(card, NEW, rate=0.03, floor=0.002, grades=master).spec
    found = binrules.score(spec, NEW, ["probability", "grade"])
    means = found.groupby("grade", observed=True).probability.mean()
    assert {each.name: each.pd for each in spec.grades} == pytest.approx(dict(means), 1e-5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rate": 3}, "a share such as"),
        ({"rate": float("nan")}, "a share such as"),
        ({"rate": 0.01, "floor": 0.02}, "below the rate"),
        ({"grades": {"A": 0.5, "B": 100}}, "as 2.5%"),
        ({"grades": {"A": 0.01, "B": 0.02}}, "ends at 0.02"),
        ({"grades": {"A": 0.1, "B": 0.1, "C": 1}}, "is empty"),
        ({"grades": {"grade": ["A", "A"], "max_pd": [0.1, 1]}}, "more than once"),
        ({"grades": {"grade": ["A", "B"], "pd": [0.1, 0.2]}}, "has the columns"),
        ({"grades": {"grade": ["A", "B"], "min_pd": [0, 0.2], "max_pd": [0.1, 1]}}, "Make them"),
        ({"grades": {"grade": ["A", "B"], "pd": [0.2, 0.3], "max_pd": [0.1, 1]}}, "from 0 to 0.1"),
        ({"grades": {"A": 1}, "max_grades": 3}, "not both"),
    ],
)
def test_refusals(card, options, cause):
    with pytest.raises(BinrulesError, match=cause):
        binrules.calibrate(card, NEW, **options)


def test_calibrating_again_repeats_the_last_and_never_compounds(calibrated):
    assert binrules.calibrate(calibrated, NEW).spec == calibrated
    bare = binrules.calibrate(calibrated, NEW, floor=0, max_grades=0).spec
    assert (bare.calibration.floor, bare.grades) == (None, ())


def test_a_recount_keeps_it_and_a_refit_says_that_it_is_stale(calibrated):
    assert binrules.recount(calibrated, OLD) == calibrated
    with pytest.warns(BinrulesWarning, match="binrules calibrate"):
        refitted = binrules.recount(calibrated, NEW, points=True)
    assert (refitted.calibration, refitted.grades) == (calibrated.calibration, calibrated.grades)
    assert ["binrules calibrate" in each for each in evidence_problems(refitted)] == [True]
    assert not list(evidence_problems(binrules.calibrate(refitted, NEW).spec))
    with pytest.raises(BinrulesError, match="present scale"):
        binrules.recount(calibrated, NEW, points=True, pdo=40)


def test_a_fit_with_kept_bins_keeps_it(calibrated):
    with pytest.warns(BinrulesWarning, match="binrules calibrate"):
        refitted = binrules.fit(applicants(3), keep_bins=calibrated, features=["x", "z"])
    assert (refitted.calibration, refitted.grades) == (calibrated.calibration, calibrated.grades)
    assert any("binrules calibrate" in each for each in evidence_problems(refitted))
    with pytest.warns(BinrulesWarning, match="can't be kept"):
        assert not binrules.fit(OLD, keep_bins=calibrated, pdo=40).grades


def test_a_database_gives_what_a_frame_does(card, tmp_path):
    with closing(sqlite3.connect(tmp_path / "loans.db")) as connection:
        NEW.to_sql("loans", connection, index=False)
    table = binrules.DatabaseTable(f"sqlite:///{tmp_path / 'loans.db'}", "loans")
    options = {"rate": 0.03, "slope": True, "weight": "w"}
    there, here = (binrules.calibrate(card, data, **options).spec for data in (table, NEW))
    assert (there.calibration, there.grades) == (here.calibration, here.grades)


def test_a_loss_card_is_refused():
    losses = OLD.assign(loss=OLD.bad * OLD.w / 4)
    card = binrules.fit(losses, "loss", target_kind="fraction", features=["x", "z"])
    with pytest.raises(BinrulesError, match="`calibrate` concerns goods and bads"):
        binrules.calibrate(card, losses, rate=0.1)


def test_a_scale_that_was_changed_by_hand_is_stale(calibrated):
    document = to_dict(calibrated)
    document["calibration"]["base_odds"] *= 2
    assert "after it was calibrated" in next(evidence_problems(from_dict(document)))


def test_segments_share_one_calibration():
    segments = [{"name": "few", "when": "w < 3"}, {"name": "many"}]
    card = binrules.fit(OLD, "bad", features=["x", "z"], segments=segments)
    spec = binrules.calibrate(card, NEW, rate=0.02).spec
    assert binrules.score(spec, NEW, "probability").mean() == pytest.approx(0.02)
    assert not list(evidence_problems(spec))
    assert binrules.recount(spec, OLD, points=True).calibration == spec.calibration


def test_the_command_and_what_shows_its_work(card, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    binrules.save(card, "old.json")
    NEW.to_csv("new.csv", index=False)
    done = cli("calibrate", "old.json", "new.csv", "--rate", "0.03", "-o", "new.json", "--json")
    assert json.loads(done.out)["mean_after"] == 0.03
    assert binrules.load("new.json") == binrules.calibrate(card, NEW, rate=0.03).spec
    assert "Long-run rate" in cli("show", "new.json", "--summary").out
    changes = cli("diff", "old.json", "new.json").out
    assert "calibration" in changes
    assert "grade 1 " in changes
    binrules.report("new.json", "new.html")
    assert "Long-run rate" in (tmp_path / "new.html").read_text()
    assert "was calibrated" in cli("fit", "new.csv", "--target", "bad", "-o", "new.json").err
