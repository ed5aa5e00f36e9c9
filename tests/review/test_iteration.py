"""What a modeller decides by hand survives a refit, and is on record."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

import binrules
from binrules import BinrulesError, edit
from binrules.evidence.gates import evidence_problems
from binrules.review.tables import overview
from binrules.spec import from_dict, layout_digest, to_dict
from binrules.spec.trail import load_trail

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")


def applicants(rows=4_000):
    random = np.random.RandomState(0)
    age = random.randint(18, 75, rows)
    income = (20 + age * 0.6 + random.normal(0, 9, rows)).round()
    home = random.choice(["own", "rent", "free", " n/a"], rows)
    debt = random.gamma(2, 5, rows).round()
    risk = 1.2 - 0.03 * age - 0.04 * income + 0.7 * (home == "rent") + 0.05 * debt
    bad = random.rand(rows) < 1 / (1 + np.exp(-risk))
    income[random.rand(rows) < 0.1] = np.nan
    columns = {"age": age, "income": income, "home": home, "debt": debt, "bad": bad * 1}
    return pd.DataFrame(columns | {"noise": random.rand(rows).round(2)})


ROWS = applicants()
SEGMENTS = [{"name": "young", "when": "age < 45", "max_bins": 3}, {"name": "others"}]


@pytest.fixture(scope="module")
def card():
    return binrules.fit(ROWS, "bad", max_bins=4, decimals=2, bands="decline,520,approve")


def points(spec, name):
    return [cell.points for cell in spec.feature(name).bins]


def names(spec):
    return {each.name for each in spec.features}


def misfit(spec):
    score = binrules.score(spec, ROWS)
    return ROWS.bad - 1 / (1 + 50 * 2 ** ((score - 600) / 20))


def test_the_other_features_are_the_best_fit_around_a_pin(card):
    refitted = binrules.recount(edit(card, "age").pin(10, bin=0), ROWS, points=True)
    assert points(refitted, "age")[0] == 10
    was, now = (points(each, "age")[1:] for each in (card, refitted))
    # Income goes with age and takes up some of it. Following the pin would only undo the pin.
    assert np.ptp(now) < np.ptp(was) - 1
    assert np.mean(now) == pytest.approx(np.mean(was), abs=1)
    assert points(refitted, "income") != points(card, "income")
    # At the maximum of the likelihood, the residuals are orthogonal to each free column.
    woe = binrules.score(refitted, ROWS, emit=["woe"])
    for column in (1, woe.income_woe, woe.debt_woe):
        assert abs((misfit(refitted) * column).mean()) < 2e-4
    assert refitted.feature("age").evidence.coefficient is None
    assert not list(evidence_problems(refitted))
    freed = binrules.recount(edit(refitted, "age").unpin(bin=0), ROWS, points=True)
    assert binrules.fingerprint(freed) == binrules.fingerprint(card)


@pytest.mark.parametrize("kind", ["woe", "joint"])
@pytest.mark.parametrize("base", ["separate", "spread"])
@pytest.mark.parametrize("features", [None, ["noise"], ["age", "noise"]])
def test_a_recipes_pins_are_met_and_survive_a_refit(kind, base, features):
    pins = {"noise": [{"value": 0.1, "points": 7}]}
    options = {"points": kind, "base_points": base, "cuts": {"noise": [0.5]}, "features": features}
    spec = binrules.fit(ROWS, "bad", pins=pins, **options)
    assert points(spec, "noise")[0] == 7
    assert abs(misfit(spec).mean()) < 0.005
    again = binrules.recount(spec, ROWS, points=True)
    assert binrules.fingerprint(again) == binrules.fingerprint(spec)


@pytest.mark.parametrize("missing", [0, 3])
def test_a_recipe_can_pin_missing_values_however_few(missing):
    rows = ROWS.assign(age=ROWS.age.mask(np.arange(len(ROWS)) < missing))
    spec = binrules.fit(rows, "bad", pins={"age": [{"bin": "missing", "points": -9}]})
    assert spec.feature("age").missing.points == -9


def test_a_pattern_holds_at_once_and_after_a_refit(card):
    linear = edit(card, "age").pattern("linear")
    falling = edit(edit(card, "income").pin(-1, bin=1), "income").pattern("falling")
    for refit in (lambda spec: spec, lambda spec: binrules.recount(spec, ROWS, points=True)):
        steps = np.diff(points(refit(linear), "age")).round(6)
        assert len(set(steps)) == 1
        assert steps[0] > 0
        assert points(refit(falling), "income") == [-1] * 4


def test_a_pin_is_not_lost_or_broken_in_silence(card):
    pinned = edit(edit(card, "age").pin(5, bin=0), "age").pin(1, bin=1)
    for change, message in [
        (lambda age: age.merge(0, 1), "Unpin it first"),
        (lambda age: age.pattern("rising"), "No rising points"),
        (lambda age: age.pin(0.001, bin=2), "2 decimals"),
        (lambda age: age.unpin(bin=3), "isn't pinned"),
        (lambda age: age.pin(1), "Name the bin"),
    ]:
        with pytest.raises(BinrulesError, match=message):
            change(edit(pinned, "age"))
    document = to_dict(pinned)
    next(f for f in document["features"] if f["name"] == "age")["bins"][0]["points"] = 6
    assert any("pinned at 5 has 6" in each for each in evidence_problems(from_dict(document)))


def test_a_dropped_feature_comes_back_as_it_was(card):
    dropped = edit(card, "home", why="not verified").drop()
    assert names(dropped) == names(card) - {"home"}
    assert dropped.evidence.dropped[-1].reason == "dropped by hand: not verified"
    means = [binrules.score(each, ROWS).mean() for each in (card, dropped)]
    assert means[0] == pytest.approx(means[1], abs=0.01)
    back = edit(dropped, "home").add(ROWS)
    assert np.allclose(binrules.score(back, ROWS), binrules.score(card, ROWS))
    assert back.evidence.dropped == card.evidence.dropped
    assert not list(evidence_problems(back))


def test_add_takes_what_selection_dropped_and_a_formula(card):
    added = edit(card, "noise").add(ROWS, options={"cuts": [0.5]})
    added = edit(added, "burden").add(ROWS, formula="debt / income")
    assert names(added) == names(card) | {"noise", "burden"}
    assert added.feature("noise").bins[0].upto == 0.5
    assert not list(evidence_problems(added))
    assert not edit(added, "burden").drop().derived
    assert names(binrules.fit(ROWS, keep_bins=added)) == names(added)
    with pytest.raises(BinrulesError, match="already has 'age'"):
        edit(card, "age").add(ROWS)


@pytest.mark.parametrize(
    "options",
    [
        {"test_share": 0.3, "na": ["n/a"], "points": "joint", "pdo": 40},
        {"segments": SEGMENTS, "derived": {"burden": "debt / income"}, "where": "debt < 30"},
    ],
)
def test_keeping_the_bins_of_a_fit_gives_that_card_again(options):
    spec = binrules.fit(ROWS, "bad", **options)
    again = binrules.fit(ROWS, keep_bins=spec)
    assert binrules.score(again, ROWS).equals(binrules.score(spec, ROWS))
    assert not list(evidence_problems(again))


def test_a_fit_keeps_every_edit_and_bins_the_other_columns(tmp_path):
    spec = binrules.fit(ROWS, "bad", features=["age", "home", "income"], bands="low,520,high")
    spec = edit(spec, "age", why="policy").add_cut(21)
    spec = edit(edit(spec, "home").na(["n/a"]), "age").pin(-30, bin=0)
    spec = edit(spec, "income").drop()
    with sqlite3.connect(tmp_path / "loans.db") as connection:
        ROWS.to_sql("loans", connection, index=False)
    connection.close()
    table = binrules.DatabaseTable(f"sqlite:///{tmp_path / 'loans.db'}", table="loans")
    for data in (ROWS, table):
        again = binrules.fit(data, keep_bins=spec, features=["debt", "income"], max_bins=2)
        assert names(again) == {"age", "home", "debt"}
        for name in ("age", "home"):
            assert layout_digest(again.feature(name)) == layout_digest(spec.feature(name))
        assert len(again.feature("debt").bins) == 2
        assert points(again, "age")[0] == -30
        assert again.feature("home").evidence.missing_share == (ROWS.home == " n/a").mean()
        assert (again.edits, again.bands) == (spec.edits, spec.bands)
        assert not list(evidence_problems(again))


def test_each_segment_keeps_its_own_work():
    spec = binrules.fit(ROWS, "bad", segments=SEGMENTS)
    spec = edit(spec, "debt", segment="young").drop()
    spec = edit(spec, "income", segment="others").pin(3, bin=0)
    spec = edit(spec, "noise", segment="others").add(ROWS, options={"cuts": [0.5]})
    for each in (spec, binrules.fit(ROWS, keep_bins=spec)):
        young, others = ({f.name: f for f in own.features} for own in each.segments)
        assert "debt" not in young
        assert {"debt", "noise"} <= others.keys()
        assert others["income"].bins[0].points == 3
        assert not list(evidence_problems(each))


def test_settings_no_longer_describe_an_edited_feature():
    spec = binrules.fit(ROWS, "bad", features=["age", "debt"], max_bins={"age": 2, "debt": 3})
    by_hand = to_dict(spec)
    by_hand["features"][0]["bins"].insert(0, {"upto": 20, "woe": 0, "points": 0})
    for edited in (edit(spec, "age").add_cut(20), from_dict(by_hand)):
        for each in (edited, binrules.recount(edited, ROWS)):
            settings = {row["item"]: row["value"] for row in overview.settings(each).rows}
            assert "age: max_bins" not in settings
            assert settings["age: bins"].startswith("edited by hand")
            assert settings["debt: max_bins"] == "3"


def test_diff_labels_each_changed_value_with_its_bin():
    spec = binrules.fit(ROWS, "bad", features=["age"], cuts={"age": [30, 50]})
    changes = binrules.diff(spec, edit(spec, "age").pin(99, bin=1)).changes
    change = next(each for each in changes if each.what == "points")
    assert (change.old, change.new) == (f"(30, 50]: {points(spec, 'age')[1]}", "(30, 50]: 99")


def test_the_commands_log_why_and_the_report_prints_it(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ROWS.to_csv("loans.csv", index=False)
    for command in [
        "fit loans.csv --target bad --set age.cuts=30,50 -o card.json",
        "edit add-cut card.json age 21 --why <young>",
        "edit pin card.json age -25 --value 25 --why policy",
        "edit pattern card.json debt linear",
        "edit drop card.json home --why unverified",
        "edit add card.json noise loans.csv --set cuts=0.5",
        "fit loans.csv --keep-bins card.json -o card.json",
        "check card.json",
        "report card.json -o card.html",
    ]:
        assert cli(*command.split()).status == 0, command
    log = binrules.load("card.json").to_frame("edits")
    assert log.change.tolist()[:2] == ["cuts: none → 21", "pins: none → (21, 30]: -25"]
    page = (tmp_path / "card.html").read_text()
    for text in ("&lt;young&gt;", "unverified", "-25 points", "linear points"):
        assert text in page
    assert load_trail("card.trail.json").of("income")


@pytest.mark.parametrize("base", ["separate", "spread"])
def test_pairs_are_kept_and_fitted_around_a_pin(base):
    flipped = (ROWS.age < 35) & (ROWS.debt > 9) & (ROWS.noise < 0.7)
    rows = ROWS.assign(bad=ROWS.bad | flipped).drop(columns="noise")
    spec = binrules.fit(rows, "bad", pairs=1, base_points=base)
    (pair,) = (each for each in spec.features if each.is_pair)
    pinned = edit(spec, "home").pin(points(spec, "home")[0], bin=0)
    again = binrules.fit(rows, keep_bins=pinned)
    assert layout_digest(again.feature(pair.name)) == layout_digest(pair)
    assert np.allclose(binrules.score(again, rows), binrules.score(spec, rows), atol=3)
    with pytest.raises(BinrulesError, match="would still read"):
        edit(spec, pair.column).drop()


def test_edits_are_kept_where_rejects_are_inferred():
    accepts, rejects = ROWS[ROWS.noise > 0.3], ROWS[ROWS.noise <= 0.3].drop(columns="bad")
    spec = binrules.fit(accepts, "bad", rejects=rejects, exclude=["noise"])
    spec = edit(edit(spec, "age").add_cut(20.5), "debt").pin(9, bin=0)
    again = binrules.fit(accepts, keep_bins=spec, rejects=rejects)
    assert layout_digest(again.feature("age")) == layout_digest(spec.feature("age"))
    assert points(again, "debt")[0] == 9
    assert again.reject_inference
    with pytest.raises(BinrulesError, match="fitted with a table of rejects"):
        binrules.fit(accepts, keep_bins=spec)


def test_a_loss_card_is_refitted_as_one():
    rows = ROWS.assign(lost=ROWS.bad * ROWS.noise * 50).drop(columns=["bad", "noise"])
    spec = binrules.fit(rows, "lost / 50", target_kind="fraction")
    spec = edit(edit(spec, "age").pin(3, bin=0), "home").drop()
    for each in (binrules.fit(rows, keep_bins=spec), edit(spec, "home").add(rows)):
        assert each.training.target_kind == "fraction"
        assert points(each, "age")[0] == 3
        assert "lost" not in names(each)
        assert not list(evidence_problems(each))


def test_a_calibration_is_kept_and_goes_stale_with_the_points(card):
    spec = binrules.calibrate(card, ROWS, rate=0.1).spec
    again = binrules.fit(ROWS, keep_bins=spec)
    assert (again.calibration, again.grades) == (spec.calibration, spec.grades)
    assert not list(evidence_problems(again))
    other = binrules.fit(ROWS[:2_000], keep_bins=spec)
    assert any("calibrat" in each for each in evidence_problems(other))
