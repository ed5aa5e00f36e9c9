"""`evaluate`'s tests, grades, groups and migration."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import binrules
from binrules.errors import BinrulesError
from binrules.spec import from_dict
from tests.card.conftest import make_loans
from tests.card.test_significance import BADS, PDS, ROWS

approx = pytest.approx

# At this scaling, a score is the logarithm of the odds to base 2.
SCORES = np.log2((1 - PDS) / PDS).tolist()


def five_grades(**more):
    bins = [{"upto": at, "points": points} for at, points in enumerate(SCORES)]
    del bins[-1]["upto"]
    feature = {"name": "x", "kind": "numeric", "bins": bins, "missing": {"points": 0}}
    scaling = {"base_score": 0, "base_odds": 1, "pdo": 1}
    card = {"format": 2, "name": "five", "base_points": 0, "scaling": scaling}
    return from_dict(card | {"features": [feature]} | more)


def counted_rows(bads=BADS):
    return pd.DataFrame(
        {"x": [*range(5)] * 2, "bad": [0] * 5 + [1] * 5, "n": [*ROWS - bads, *bads]}
    )


def plain_rows(bads=BADS):
    counted = counted_rows(bads)
    return counted.loc[counted.index.repeat(counted["n"]), ["x", "bad"]]


def panel():
    """Three grades' worth of ids on two dates, in no order, and rows that must not count."""
    moves = [[80, 15, 5], [10, 70, 20], [2, 18, 80]]
    first, last = (each.ravel().repeat(np.ravel(moves)) for each in np.indices((3, 3)))
    ids = pd.DataFrame({"customer": [f"c{at}" for at in range(300)], "w": 2.0})
    rows = [
        ids.assign(day="2024-12-31", x=first, bad=np.arange(300) % 2),
        ids[:50].assign(day="2025-06-30", x=2),
        ids.assign(day="2025-12-31", x=last),
        ids[:9].assign(day="2025-12-31", x=2),
        ids[:9].assign(day=None, x=1),
        ids[:2].assign(customer=None, day=["2024-12-31", "2025-12-31"], x=0),
        ids[:2].assign(customer="once", day="2025-12-31", x=[0, 1]),
    ]
    return pd.concat(rows).sample(frac=1, random_state=0).reset_index(drop=True), moves


THREE_BANDS = [
    {"name": "C", "upto": SCORES[0]},
    {"name": "B", "below": SCORES[2]},
    {"name": "A"},
]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (plain_rows(), {}),
        (plain_rows().assign(w=37.5), {"weight": "w"}),
        (counted_rows(), {"weight": "n", "weights_are_counts": True}),
    ],
)
def test_the_reference_values(rows, options):
    found = binrules.evaluate(five_grades(), rows, "bad", **options)
    assert (found.auc, found.auc_std_error**2) == approx((0.807933020407, 0.00155886538095))
    assert found.auc_high - found.auc == approx(1.959964 * found.auc_std_error)
    grades = found.to_frame("grades")
    assert grades["jeffreys"][0] == approx(0.13320867)
    assert grades["binomial"][4] == approx(0.59467252)
    tests = found.to_frame("tests").set_index("test")[["statistic", "p_value", "passed"]]
    assert [*tests.loc["hosmer_lemeshow"]] == [approx(5.291290925), approx(0.381374352), True]
    assert [*tests.loc["spiegelhalter"]] == [approx(2.090455146), approx(0.036576934), False]
    assert [*tests["statistic"][["variation", "herfindahl"]]] == approx([0.695701085, 0.245266463])


def test_a_pd_that_is_too_low_is_said_to_be():
    found = binrules.evaluate(five_grades(), plain_rows(BADS * [1, 2, 2, 2, 1]), "bad")
    assert [each.finding == "PD too low" for each in found.grades] == [0, 1, 1, 1, 0]
    by_grade = next(each for each in found.tests if each.test == "jeffreys_by_grade")
    assert (by_grade.passed, by_grade.finding) == (False, "PD too low in 3 of 5")


def test_correlation_loosens_the_binomial_test():
    rows = plain_rows(BADS * 2)
    plain, loose = (binrules.evaluate(five_grades(), rows, "bad", correlation=c) for c in (0, 0.1))
    assert plain.grades[1].binomial < 0.001 < 0.01 < loose.grades[1].binomial


def test_bands_are_the_grades_and_may_be_empty():
    bands = [{"name": "none", "upto": -5}, *THREE_BANDS]
    found = binrules.evaluate(five_grades(bands=bands), plain_rows(), "bad")
    assert [(each.grade, each.rows) for each in found.grades] == [
        ("none", 0),
        ("C", 20),
        ("B", 80),
        ("A", 900),
    ]
    json.dumps(found.to_dict(), allow_nan=False)


def test_new_rows_are_tested_against_development(loans):
    spec, fresh = binrules.fit(loans, "bad", test_share=0.3), make_loans(seed=1)
    same, *_ = binrules.evaluate(spec, fresh).tests
    assert (same.test, same.passed) == ("development", True)
    worse = binrules.evaluate(spec, fresh.assign(income=loans["income"], debt=loans["debt"]))
    shortfall = worse.gini - spec.evidence.performance[1].gini
    assert worse.tests[0].statistic == approx(shortfall / worse.gini_std_error)
    assert worse.tests[0].passed is False
    assert "development" not in [each.test for each in binrules.evaluate(spec, loans).tests]


def test_each_group_is_measured_alone(loans):
    spec, fresh = binrules.fit(loans, "bad"), make_loans(seed=1)
    fresh["shop"] = np.where(fresh.index % 2, "north", "south")
    fresh.loc[fresh.index[fresh["bad"] == 0][:3], "shop"] = None
    found = binrules.evaluate(spec, fresh, by="shop")
    north, _, missing = found.groups
    own = fresh[fresh["shop"] == "north"]
    assert north.auc == approx(roc_auc_score(own["bad"], -binrules.score(spec, own)))
    assert north.gini_std_error == approx(binrules.evaluate(spec, own).gini_std_error)
    assert (missing.group, missing.rows, missing.gini) == ("(missing)", 3, None)
    json.dumps(found.to_dict(), allow_nan=False)


@pytest.mark.parametrize("where", ["frame", "file", "database"])
def test_migration_tells_long_ids_apart(where, tmp_path):
    bins = [{"upto": 0, "points": 0}, {"points": 9}]
    feature = {"name": "x", "kind": "numeric", "bins": bins, "missing": {"points": 0}}
    spec = from_dict({"format": 2, "name": "a", "features": [feature]})
    ids, days = [10**18 + 1] * 2 + [10**18 + 2] * 2, ["2025-01-01", "2025-02-01"] * 2
    rows = data = pd.DataFrame({"id": ids, "day": days, "x": [0, 1, 1, 0], "bad": [1, 0, 0, 1]})
    with duckdb.connect() as db:
        if where == "file":
            rows.to_csv(data := tmp_path / "rows.csv", index=False)
        elif where == "database":
            db.from_df(rows).create("rows")
            data = binrules.DatabaseTable(db, "rows")
        found = binrules.evaluate(spec, data, "bad", id_column="id", date_column="day")
    assert found.migration.counts == [[0, 1], [1, 0]]


def test_migration_compares_each_ids_first_and_last_date():
    rows, moves = panel()
    columns = {"id_column": "customer", "date_column": "day"}
    found = binrules.evaluate(five_grades(bands=THREE_BANDS), rows, "bad", **columns)
    assert found.migration.counts == moves
    assert (found.migration.upgrade_bandwidth, found.migration.downgrade_bandwidth) == (0.75, 0.64)
    assert found.to_frame("migration")[f"to: {found.migration.grades[0]}"].tolist() == [
        0.8,
        0.1,
        0.02,
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id_column": "customer"}, "needs both"),
        ({"id_column": "customer", "date_column": "w"}, "date"),
        ({"id_column": "serial", "date_column": "day"}, "No 'serial' has rows on two dates"),
        ({"period": "year"}, "give --by"),
        ({"correlation": 1}, "below 1"),
        ({"weight": "part", "weights_are_counts": True}, "whole weights"),
    ],
)
def test_what_cannot_be_measured_is_refused(options, message):
    rows = panel()[0]
    with pytest.raises(BinrulesError, match=message):
        binrules.evaluate(
            five_grades(), rows.assign(serial=rows.index, part=0.37), "bad", **options
        )


def test_the_command_fits_a_screen_and_keeps_the_rest_behind_flags(cli, loans, tmp_path):
    spec, data = tmp_path / "spec.json", tmp_path / "new.csv"
    binrules.save(binrules.fit(loans, "bad", test_share=0.3), spec)
    make_loans(seed=1).to_csv(data, index=False)
    shown = cli("evaluate", spec, data).out
    assert len(shown.splitlines()) <= 36
    assert "Gains" not in shown
    assert "Confusion" in cli("evaluate", spec, data, "--cutoff", 520).out
    assert "council" in cli("evaluate", spec, data, "--by", "housing").out
