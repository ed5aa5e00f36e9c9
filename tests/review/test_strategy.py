import fcntl
import io
import json
import math
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import binrules
from binrules.cli import main
from binrules.errors import BinrulesError
from binrules.evidence.gates import evidence_problems
from binrules.review.validation_sections import Validation
from binrules.review.verdicts import verdicts
from binrules.spec import from_dict, to_dict

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")


@pytest.fixture(scope="module")
def rows():
    random, size = np.random.default_rng(5), 4_000
    is_other = random.random(size) < 0.3
    frame = pd.DataFrame({"x": random.normal(size=size) - is_other, "y": random.normal(size=size)})
    frame["bad"] = 1.0 * (random.random(size) < 1 / (1 + np.exp(1.5 + frame.x + frame.y)))
    frame.loc[random.random(size) < 0.1, "bad"] = None
    return frame.assign(
        amount=random.integers(100, 900, size),
        side=np.where(is_other, "b", "a"),
        w=random.integers(1, 4, size),
    )


@pytest.fixture(scope="module")
def card(rows):
    policy = [
        {"when": "amount > 850", "decision": "decline", "code": "P1"},
        {"when": "amount < 130", "decision": "approve", "code": "P2"},
    ]
    bands = ["decline", 520, "approve"]
    return binrules.fit(rows, "bad", features=["x", "y"], policy=policy, bands=bands)


def approved_at(cutoff, scores, rows):
    return (rows.amount <= 850) & ((rows.amount < 130) | (scores >= cutoff))


def test_every_cutoff_agrees_with_the_rows(card, rows):
    found = binrules.cutoff(card, rows, gain=20, loss="amount", weight="w")
    scores, w = binrules.score(card, rows), rows.w
    for each in found.cutoffs:
        taken, good, bad = approved_at(each.cutoff, scores, rows), rows.bad == 0, rows.bad == 1
        assert each.approval_rate == pytest.approx(w[taken].sum() / w.sum())
        assert each.event_rate == pytest.approx(
            w[taken & bad].sum() / w[taken & (good | bad)].sum()
        )
        assert (each.goods_lost, each.bads_avoided) == (
            w[~taken & good].sum(),
            w[~taken & bad].sum(),
        )
        assert each.profit == 20 * w[taken & good].sum() - (w * rows.amount)[taken & bad].sum()
    assert found.chosen.profit == max(each.profit for each in found.cutoffs)


def test_a_goal_is_met_and_written_into_the_bands(card, rows):
    found = binrules.cutoff(card, rows, approval_rate=0.6)
    before = found.cutoffs[found.cutoffs.index(found.chosen) - 1]
    assert before.approval_rate < 0.6 <= found.chosen.approval_rate
    decisions = binrules.score(found.to_spec(), rows, emit=["decision"])["decision"]
    assert (decisions == "approve").mean() == pytest.approx(found.chosen.approval_rate)
    assert not list(evidence_problems(found.to_spec()))

    found = binrules.cutoff(card, rows, event_rate=0.15)
    looser = found.cutoffs[found.cutoffs.index(found.chosen) + 1 :]
    assert found.chosen.event_rate <= 0.15 < min(each.event_rate for each in looser)


@pytest.mark.parametrize(
    ("bands", "names"),
    [
        (["decline", 100, "refer", 900, "approve"], ["decline", "refer", "approve"]),
        (["decline", 800, "refer", 900, "approve"], ["decline", "approve"]),
        (["no", 100, "refer", 800, "review", 900, "yes"], ["no", "refer", "yes"]),
    ],
)
def test_a_band_that_the_cutoff_leaves_empty_is_dropped(rows, bands, names):
    card = binrules.fit(rows, "bad", features=["x", "y"], bands=bands)
    found = binrules.cutoff(card, rows, approval_rate=0.6)
    with warnings.catch_warnings(record=True, action="always") as said:
        spec = found.to_spec()
    assert [each.name for each in spec.bands] == names
    assert len(said) == (len(names) < len(card.bands))
    approved = binrules.score(spec, rows, emit=["band"])["band"] == names[-1]
    assert approved.mean() == pytest.approx(found.chosen.approval_rate)


def test_rows_without_outcomes_give_approval_rates(card, rows):
    found = binrules.cutoff(card, rows.drop(columns="bad"), approval_rate=0.5)
    assert (found.chosen.event_rate, found.chosen.approval_rate >= 0.5) == (None, True)


def test_cutoffs_on_the_training_rows_are_called_optimistic(card, rows):
    seen, fresh = (binrules.cutoff(card, each) for each in (rows, rows[:3_000]))
    assert (seen.sample, fresh.sample) == ("training", "data")
    assert "optimistic" in seen.notes[0]


def test_the_data_of_the_fit_gives_its_holdout(rows):
    card = binrules.fit(rows, "bad", features=["x", "y"], test_share=0.25)
    found = binrules.cutoff(card, rows)
    assert found.sample == "holdout"
    unknown = round(rows.bad.isna().sum() / 4)
    assert found.cutoffs[-1].approved == card.evidence.performance[-1].rows + unknown


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"approval_rate": 60}, "a share such as"),
        ({"approval_rate": 0.99}, "no cut-off approves more than"),
        ({"event_rate": 0.001}, "No cut-off has an event rate below"),
        ({"gain": 5}, "both a gain and a loss"),
        ({"gain": 5, "loss": -5}, "0 or more"),
        ({"gain": 5, "loss": "amout"}, "'amount'"),
        ({"gain": 5, "loss": "gappy"}, "of the bads have no 'gappy'"),
        ({"approve": "accept"}, "No policy rule decides"),
    ],
)
def test_a_wrong_request_is_refused(card, rows, options, words):
    with pytest.raises(BinrulesError, match=words):
        binrules.cutoff(card, rows.assign(gappy=rows.amount.where(rows.y > 0)), **options)


def test_the_command(card, rows, cli, tmp_path):
    binrules.save(card, spec := tmp_path / "card.json")
    rows.to_csv(data := tmp_path / "rows.csv", index=False)
    flags = ["--gain", "90", "--loss", "amount", "--write", "-o", tmp_path / "page.html", "--json"]
    chosen = json.loads(cli("cutoff", spec, data, *flags).out)["chosen"]
    assert binrules.load(spec).bands[0].below == chosen["cutoff"] != 520
    assert "The trade-off" in (tmp_path / "page.html").read_text()


def test_nothing_is_printed_while_the_spec_is_locked(card, rows, here):
    binrules.save(card, "card.json")
    rows.assign(bad=rows.bad.fillna(2)).to_csv("rows.csv", index=False)

    class Watching(io.StringIO):
        def write(self, text):
            with Path("card.json").open() as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return super().write(text)

    printed = Watching()
    with redirect_stdout(printed), redirect_stderr(printed), pytest.raises(SystemExit) as ended:
        main(["cutoff", "card.json", "rows.csv", "--approval-rate", "0.5", "--write"])
    assert ended.value.code == 0
    assert all(each in printed.getvalue() for each in ("Warning:", "A cut-off of", "Wrote"))


def test_no_rows_have_no_cutoff(card, rows):
    with pytest.raises(BinrulesError, match="no rows to choose a cut-off on"):
        binrules.cutoff(card, rows[:0], approval_rate=0.5)


def test_a_loss_is_shown_in_full(card, rows):
    (grid,) = binrules.cutoff(card, rows, gain=0.3, loss=77.7).grids()
    profit, shown = grid.rows[-1]["profit"], next(e for e in grid.fields if e.key == "profit").show
    assert profit < -10_000
    assert profit % 1
    assert shown(profit) == f"{profit:,.0f}"
    assert shown(-123.44) == "-123.4"


def test_each_groups_treatment_agrees_with_the_rows(card, rows):
    found = binrules.evaluate(card, rows.iloc[1:], group="side").fairness
    rows = rows.iloc[1:]
    scored = binrules.score(card, rows, emit=["score", "decision", "points"])
    rates = (scored.decision == "approve").groupby(rows.side).mean()
    sizes, means = (
        rows.side.value_counts(),
        scored.filter(regex="score|points").groupby(rows.side).mean(),
    )
    a, b = found.groups
    assert (found.reference, a.impact_ratio) == ("a", 1)
    assert b.impact_ratio == pytest.approx(rates.b / rates.a)
    margin = 1.959964 * math.sqrt(((1 - rates) / rates / sizes).sum())
    assert b.ratio_high == pytest.approx(b.impact_ratio * math.exp(margin))
    gaps = means.loc["b"] - means.loc["a"]
    assert b.gaps == pytest.approx({"x": gaps.x_points, "y": gaps.y_points})
    assert b.score_difference == pytest.approx(gaps.score / scored.score.std(ddof=0))
    known = rows.bad.notna()
    in_b = known & (rows.side == "b")
    assert b.auc == pytest.approx(roc_auc_score(rows.bad[in_b], -scored.score[in_b]))
    chances = binrules.score(card, rows, emit=["probability"]).probability
    shown = binrules.evaluate(card, rows, group="side").to_frame("fairness")
    assert shown.predicted_rate[1] == pytest.approx(chances[in_b].mean())
    (without_x,) = (each for each in found.omissions if each.feature == "x")
    auc = roc_auc_score(rows.bad[known], -scored.y_points[known])
    assert without_x.gini == pytest.approx(2 * auc - 1)
    assert b.impact_ratio < 0.8 < 0.9 < without_x.impact_ratios["b"]


@pytest.mark.parametrize("divisor", [1, 7])
def test_leaving_a_feature_out_keeps_ties_and_weights_that_are_counts(card, rows, divisor):
    document = {key: to_dict(card)[key] for key in ("format", "name", "features", "policy")}
    for feature in document["features"]:
        for cell in (*feature["bins"], feature["missing"]):
            cell |= {"points": cell["points"] / divisor} if "points" in cell else {}
    spec, options = from_dict(document), {"group": "side", "cutoff": 0}
    found = binrules.evaluate(spec, rows, "bad", weight="w", weights_are_counts=True, **options)
    repeated = rows.loc[rows.index.repeat(rows.w)].reset_index()
    plain = binrules.evaluate(spec, repeated, "bad", **options)
    for name in ("fairness", "fairness by feature"):
        frames = (
            each.to_frame(name).drop(columns="rows", errors="ignore") for each in (found, plain)
        )
        pd.testing.assert_frame_equal(*frames)
    known = repeated.dropna(subset="bad")
    auc = roc_auc_score(known.bad, -binrules.score(spec, known, emit="points").y_points)
    (without_x,) = (each for each in found.fairness.omissions if each.feature == "x")
    assert without_x.gini == pytest.approx(2 * auc - 1)


def test_a_database_gives_the_same(card, rows, tmp_path):
    import duckdb

    with duckdb.connect(tmp_path / "rows.duckdb") as db:
        db.from_arrow(pa.Table.from_pandas(rows.iloc[1:], preserve_index=False)).create("rows")
        sources = rows.iloc[1:], binrules.DatabaseTable(db, table="rows")
        tables = [binrules.cutoff(card, each, gain=9, loss="w").to_frame() for each in sources]
        pd.testing.assert_frame_equal(*tables)
        evaluations = [binrules.evaluate(card, each, group="side") for each in sources]
        for name in ("fairness", "fairness by feature"):
            pd.testing.assert_frame_equal(*(each.to_frame(name) for each in evaluations))


@pytest.mark.parametrize(
    ("cuts", "points", "fails"),
    [
        ([30, 61], [1, 5, 5], False),
        ([30, 61], [1, 5, 4], True),
        ([30, 70], [1, 5, 4], True),
        ([30, 62], [6, 5, 9], True),
        ([30, 61], [5, 1, 9], False),
        ([61, 70], [1, 9, 2], False),
    ],
)
def test_the_gate_for_ages_of_62_and_over(cuts, points, fails):
    bins = [{"upto": cut, "points": each} for cut, each in zip([*cuts, None], points, strict=True)]
    age = {"name": "age", "kind": "numeric", "bins": bins, "missing": {"points": 0}}
    spec = from_dict({"format": 2, "name": "a", "features": [age], "gates": {"age_62": "age"}})
    assert any("fails the gate age_62" in each for each in evidence_problems(spec)) == fails
    misnamed = from_dict(to_dict(spec) | {"gates": {"age_62": "years"}})
    assert "no feature" in next(evidence_problems(misnamed))


def test_the_report_holds_the_validation_and_the_users_words(rows, tmp_path):
    import openpyxl

    words = {"purpose": "<b>Loans</b>", "sign_off": ["Model owner"]}
    plain = binrules.fit(rows, "bad", features=["x", "y"])
    card = binrules.fit(rows, "bad", features=["x", "y"], documentation=words)
    assert binrules.fingerprint(card) == binrules.fingerprint(plain)
    worse = rows.assign(bad=rows.bad.mask(rows.amount < 200, 1))
    for name in ("card.html", "card.xlsx"):
        binrules.report(card, tmp_path / name, data=worse, group="side", gain=9, loss="amount")
    html = (tmp_path / "card.html").read_text()
    assert "&lt;b&gt;Loans" in html
    assert html.index("PD too low") < html.index("<svg") < html.index("Fingerprint</td>")
    book = openpyxl.load_workbook(tmp_path / "card.xlsx")
    assert {"Validation", "Fairness", "Cut-off", "Sign-off"} <= set(book.sheetnames)
    points = binrules.transform(card, worse.dropna(), "points")
    (pair,) = (row for row in book["Features"].values if row[:2] == ("x", "y"))
    assert pair[2] == pytest.approx(points.x.corr(points.y))
    with pytest.raises(BinrulesError, match="'group' needs points, and goods and bads"):
        binrules.report(card, tmp_path / "none.html", data=rows.drop(columns="bad"), group="side")


def test_the_gate_for_ages_does_not_pass_a_pair_that_reads_age():
    def ranges(cut, *points):
        bins = [{"upto": cut, "points": points[0]}, {"points": points[1]}]
        return {"kind": "numeric", "bins": bins, "missing": {"points": 0}}

    bins = [{"upto": 0, "split": {"name": "age", **ranges(61, 9, -9)}}, {"points": 0}]
    pair = {"name": "x_x_age", "column": "x", **ranges(0, 0, 0), "bins": bins}
    features = [{"name": "age", **ranges(61, 1, 2)}, pair]
    spec = from_dict({"format": 2, "name": "a", "features": features, "gates": {"age_62": "age"}})
    assert "can't judge the pair 'x_x_age'" in next(evidence_problems(spec))


def test_the_verdicts_tell_the_fitted_scale_from_the_calibrated_one(rows):
    fitted = binrules.fit(rows, "bad", features=["x", "y"], test_share=0.25)
    calibrated = binrules.calibrate(fitted, rows, rate=0.05).spec
    before, after = (
        [e["item"] for e in verdicts(s, Validation(), []).rows] for s in (fitted, calibrated)
    )
    assert "Calibration, holdout" in set(before) - set(after)
    assert "Before calibrating, holdout" in after


def test_approving_all_loses_nobody_whatever_the_weights(rows):
    spec = binrules.fit(rows, "bad", features=["x", "y"])
    weights = np.random.default_rng(0).uniform(0.3, 3, len(rows))
    lowest = binrules.cutoff(spec, rows[1:], weight=weights[1:]).cutoffs[-1]
    assert (lowest.goods_lost, lowest.bads_avoided) == (0, 0)


def test_the_report_takes_an_asset_correlation_and_says_so(card, rows, tmp_path):
    binrules.report(card, tmp_path / "card.html", data=rows, correlation=0.12)
    assert "allow for an asset correlation of 0.12" in (tmp_path / "card.html").read_text()
