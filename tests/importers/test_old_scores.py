"""`--check` finds the rows and the features in which a card differs from the old system."""

import numpy as np
import pandas as pd
import pytest

import binrules
from binrules.importers import check_scores, from_table

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

CARD = (
    "feature,bin,points / base,,500 / age,<25,-12 / age,25-<60,3 / age,60+,10 / age,missing,-2 / "
    "debt,<1000,8 / debt,1000+,-7 / home,own,4 / home,rent,-9 / home,else,0"
)


@pytest.fixture
def spec(importer):
    return importer.spec(CARD)


@pytest.fixture
def rows(spec):
    draw = np.random.default_rng(1)
    rows = pd.DataFrame(
        {
            "age": draw.choice([np.nan, -9, *range(18, 75)], 2000),
            "debt": draw.uniform(0, 4000, 2000),
            "home": draw.choice(["own", "rent", "OWN", "boat"], 2000),
        }
    )
    return rows.assign(score=binrules.score(spec, rows))


# Which rows the old system treats otherwise, by how many points, and the cause that is named.
FAULTS = {
    "boundary": ("age == 25", -15, "'age', 25 in bin [25, 60): the old system gave 15 fewer"),
    "cut": ("1000 <= debt < 1100", 15, "'debt', 100"),
    "points": ("home == 'rent'", 18, "'home', bin rent: the old system gave 18 more"),
    "category": ("home == 'OWN'", 4, "'home', 'OWN' in bin other"),
    "code": ("age == -9", 31, "'age', -9 in bin"),
    "missing": ("age != age", 2, "'age', bin missing"),
    "base": ("debt >= 0", 14, "the base points: the old system gave 14 more"),
}


@pytest.mark.parametrize(
    "names", [*([name] for name in FAULTS), ["boundary", "points", "cut"], ["base", "category"]]
)
def test_causes_are_found_from_total_scores_alone(spec, rows, names):
    old = rows.score + sum(rows.eval(FAULTS[name][0]) * FAULTS[name][1] for name in names)
    check = check_scores(spec, rows.assign(score=old))
    assert not check
    assert [row.position for row in check.differences] == list(np.flatnonzero(old != rows.score))
    assert len(check.causes) == len(names)
    assert [name for name in names if FAULTS[name][2] not in str(check)] == []


def test_noise_is_blamed_on_no_feature(spec, rows):
    rows["score"] += np.random.default_rng(2).normal(0, 9, len(rows))
    check = check_scores(spec, rows)
    assert check.features == []
    assert "No feature explains 2,000" in str(check)


def test_a_features_old_points_show_faults_that_cancel(spec, rows):
    rows = rows.join(binrules.score(spec, rows, ["points"]))
    assert check_scores(spec, rows)
    rows.loc[7, ["age_points", "home_points"]] += [5, -5]
    (row,) = check_scores(spec, rows).differences
    assert (row.position, row.features) == (7, ("age", "home"))


def test_a_row_without_an_old_score_differs(spec, rows):
    check = check_scores(spec, rows.assign(score=rows.score.mask(rows.index == 3)))
    assert [(row.position, row.old_score) for row in check.differences] == [(3, None)]


def test_bins_that_no_row_tests_are_named(spec, rows):
    check = check_scores(spec, rows.query("home != 'rent'"))
    assert check
    assert ("home", "rent") in check.untested


def test_rounded_scores_need_the_advised_tolerance():
    spec = from_table({"feature": ["x", "x"], "bin": ["<5", "5+"], "points": [1.4, 2.5]})
    rows = {"x": [1, 9], "score": [1, 3]}
    assert "--tolerance 0.5" in str(check_scores(spec, rows))
    assert check_scores(spec, rows, tolerance=0.5)
    assert not check_scores(spec, rows | {"score": [2, 3]}, tolerance=0.5)


CARDS = {
    "table": "feature,bin,points / x,<5,1 / x,5+,2",
    "scorecardpy": 'variable,bin,points / x,"[-inf,5)",1 / x,"[5,inf)",2',
    "toad": "name,value,score / x,[-inf ~ 5),1 / x,[5 ~ inf),2",
    "optbinning": 'Variable,Bin,Points / x,"(-inf, 5.00)",1 / x,"[5.00, inf)",2 / x,Special,1 / '
    "x,Missing,1",
}


@pytest.mark.parametrize("tool", [*CARDS, "pmml"])
def test_every_importer_checks_and_exits_with_1_on_a_difference(cli, importer, tmp_path, tool):
    old, output = tmp_path / "old.csv", tmp_path / "card.json"

    def run(last_score):
        old.write_text(f"x,score\n4,1\n6,2\n5,{last_score}\n")
        if tool != "pmml":
            return importer.run(CARDS[tool], "--check", old, "-o", output, tool=tool)
        (path := tmp_path / "card.pmml").write_text(
            binrules.compile(importer.spec(CARDS["table"]), "pmml")
        )
        return cli("import", "pmml", path, "--check", old, "-o", output)

    assert run(2).status == 0
    differing = run(1)
    assert differing.status == 1
    assert "line 4: old score 1, new 2, in 'x'" in differing.out


def test_the_advice_about_the_file_of_old_scores(cli, importer, tmp_path):
    (old := tmp_path / "old.csv").write_text("x,Punkte\n4,1\n")
    assert "--score COL" in importer.run(CARDS["table"], "--check", old).err
    run = importer.run(CARDS["table"], "--check", old, "--score", "Punkte")
    assert (run.status, run.out[0]) == (0, "{")
    old.write_text("x,score\n4%,1\n")
    output = tmp_path / "card.json"
    assert (
        "import check SPEC FILE" in importer.run(CARDS["table"], "--check", old, "-o", output).err
    )
    assert cli("import", "check", output, old, "--percent", "number").status == 0
    assert importer.run(CARDS["table"], "--check", old, "-o", old).status == 2
    old.write_text("x,score\n")
    assert cli("import", "check", output, old).status == 2


def test_the_column_of_totals_is_not_taken_for_a_features_points():
    card = {"feature": ["credit"] * 2, "bin": ["<25", "else"], "points": [1, 9]}
    rows = {"credit": [20, 30], "credit_score": [501, 509]}
    assert check_scores(from_table(card, base_points=500), rows, score="credit_score")
