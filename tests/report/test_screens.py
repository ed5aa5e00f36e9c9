"""Each command prints about a screen by default, and says how to see the rest."""

import json

import numpy as np
import pandas as pd
import pytest

import binrules
from binrules.data.synthetic import loans
from binrules.spec import from_dict, to_dict

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

FEATURES = 24


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two unrelated cards on many features, with their rows and some that have drifted."""
    folder, random = tmp_path_factory.mktemp("wide"), np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(6000, FEATURES)).round(1)).add_prefix("x")
    rows["bad"] = (rows.sum(axis=1) + random.logistic(size=6000) > 2).astype(int)
    rows["opened"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(6000) // 9, "D")
    rows.to_csv(folder / "rows.csv", index=False)
    rows.assign(
        side=rows.x0 > 0, **{name: 1 - rows[name] for name in rows.columns[:FEATURES]}
    ).to_csv(folder / "later.csv", index=False)
    for name, options in {"old": {}, "new": {"method": "quantile", "max_features": 12}}.items():
        binrules.save(binrules.fit(rows, "bad", test_share=0.3, **options), folder / f"{name}.json")
    return folder


@pytest.fixture
def run(cli, folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("COLUMNS", "100")
    return lambda command: cli(*command.split())


@pytest.mark.parametrize(
    "command",
    [
        "fit rows.csv --target bad --test-share 0.3 -o fitted.json",
        "show old.json",
        "diff old.json new.json",
        "diff old.json new.json --data rows.csv --cutoff 500",
        "recount old.json later.csv -o counted.json",
        "monitor old.json later.csv --by opened",
        "evaluate old.json later.csv --by opened",
        "evaluate old.json later.csv --group side",
        "recourse old.json later.csv --cutoff 520 --up x0 --can-change x1",
        "profile rows.csv --target bad --date-column opened",
    ],
)
def test_the_default_is_about_a_screen(run, command):
    brief, whole = run(command), run(f"{command} --all")
    assert brief.status == whole.status < 2
    assert len((brief.err + brief.out).splitlines()) <= 52 < len(whole.out.splitlines())
    assert "--all" in brief.out.splitlines()[-1]
    assert "--all" not in whole.out


def test_many_columns_and_segments_fit_a_screen_too(run, folder):
    rows = pd.read_csv(folder / "rows.csv")
    copies = [rows.iloc[:, :FEATURES].add_suffix(each) for each in "ab"]
    pd.concat([rows, *copies], axis=1).assign(leak=rows.bad).to_csv("wide.csv", index=False)
    lines = run("profile wide.csv --target bad --date-column opened").out.splitlines()
    assert len(lines) <= 44
    assert lines[lines.index("Columns, the most notable first") + 3].startswith("leak")
    segments = '--segments name="low",when="x0<0" --segments name="high"'
    printed = run(f"fit rows.csv --target bad {segments} -o segmented.json").out
    assert len(printed.splitlines()) <= 44
    assert "Features, the strongest first" in printed


def test_a_challenger_leads_with_the_test_and_documents_stay_whole(run):
    command = "diff old.json new.json --data rows.csv"
    lines = run(command).out.splitlines()
    assert "The old card ranks better" in lines[1]
    assert "DeLong" in lines[3]
    assert run(f"{command} --markdown").out.count("values whose outcome changes") == FEATURES
    assert len(json.loads(run(f"{command} --json").out)["features"]) == FEATURES


def test_a_small_card_shows_what_each_feature_adds(run):
    out = run("fit rows.csv --target bad --max-features 6 --test-share 0.3 -o small.json").out
    growth = binrules.load("small.json").to_frame("growth")
    lines = [line.split() for line in out.splitlines()]
    shown = [(each[0], each[-1]) for each in lines if each and each[0] in set(growth.feature)]
    assert shown == [(e.feature, f"{e.holdout_adds:.3f}") for e in growth.itertuples()]


def test_grades_are_listed_one_by_one_and_their_moves_are_counted(fitted):
    rows = loans(3000, 7)
    old = binrules.calibrate(fitted, rows, rate=0.05, max_grades=5).spec
    new = binrules.calibrate(fitted, rows, rate=0.05, max_grades=4).spec
    found = binrules.diff(old, new, rows)
    assert {each.what for each in found.changes} >= {f"grade {number}" for number in range(1, 6)}
    was, now = (binrules.score(each, rows, emit="grade")["grade"] for each in (old, new))
    moves = found.to_frame("grade_moves").set_index(["old_grade", "new_grade"]).rows
    assert moves.to_dict() == pd.Series(list(zip(was, now, strict=True))).value_counts().to_dict()
    assert f"**Change grade:** {(was != now).sum():,} " in found.to_markdown()


def test_no_change_reads_the_same_before_and_after(counted):
    document = to_dict(counted)
    document["features"][0]["bins"][0]["woe"] += 1e-5
    (change,) = binrules.diff(counted, from_dict(document)).changes
    assert change.old != change.new
    assert change.old.startswith("(-inf, 25]: ")


def test_a_shared_bin_is_named_and_is_no_override_when_it_is_only_renumbered(counted):
    shared = binrules.edit(counted, "age").missing(2)
    assert shared.edits[-1].change == "missing: own bin → as bin 2: (35, 90], missing"
    assert binrules.edit(shared, "age").merge(0, 1).edits[-1].change == "cuts: 25 → none"
