import json
import random
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import product

import duckdb
import numpy as np
import pandas as pd
import pytest

import binrules
from binrules.errors import BinrulesError
from binrules.spec import from_dict
from tests.examples import DECISIONS

VALUES = (0.5, 1.5, 2.5, 3.5)


def random_card(draw, unit):
    def points():
        return {"points": round(draw.randint(-20, 20) * unit, 1)}

    features = [
        {
            "name": name,
            "kind": "numeric",
            "bins": [*({"upto": cut} | points() for cut in (1, 2, 3)), points()],
            "missing": points(),
        }
        for name in "abcd"
    ]
    bands = [{"name": "no", "below": 100 + 15 * unit}, {"name": "yes"}]
    return from_dict(
        {"format": 2, "name": "card", "base_points": 100, "bands": bands, "features": features}
    )


def is_allowed(old, new, way):
    if new == old:
        return True
    if way is None or new is None:
        return False
    return way == "any" or (old is not None and (new > old) == (way == "up"))


def counted(found):
    """Return the routes, once they agree with the counts that were made without them."""
    assert [len(each.moves) for each in found.routes] == found.routes.fewest.tolist()
    ways = Counter(
        ", ".join(sorted(move.name for move in each.moves)) or "(out of reach)"
        for each in found.routes
    )
    assert found.to_dict()["ways"] == ways
    return found.routes


@pytest.mark.parametrize("seed", range(8))
def test_no_fewer_changes_reach_the_band(seed):
    draw = random.Random(seed)
    spec = random_card(draw, (1, 0.5, 0.1, 1)[seed % 4])
    ways = {name: draw.choice(["up", "down", "any"]) for name in draw.sample("abcd", 3)}
    rows = list(product((*VALUES, None), repeat=4))
    frame = pd.DataFrame(rows, columns=list("abcd"), dtype=float)
    scored = binrules.score(spec, frame, emit=["score", "band", "label"])
    approved = [row for row, band in zip(rows, scored["band"], strict=True) if band == "yes"]
    labels = scored[[f"{name}_label" for name in "abcd"]].astype(str).apply(tuple, axis=1)
    score_of = dict(zip(labels, scored["score"], strict=True))

    routes = {each.row: each for each in counted(binrules.recourse(spec, frame, ways))}
    assert set(routes) == set(scored.index[scored["band"] == "no"])
    for at in draw.sample(sorted(routes), 60):
        counts = [
            sum(old != new for old, new in zip(rows[at], other, strict=True))
            for other in approved
            if all(map(is_allowed, rows[at], other, map(ways.get, "abcd")))
        ]
        route = routes[at]
        assert len(route.changes) == min(counts, default=0)
        if route.changes:
            moved = dict(zip("abcd", labels[at], strict=True))
            moved |= {each.feature: each.to_bin for each in route.changes}
            assert score_of[tuple(moved.values())] == route.new_score >= spec.bands[0].below


def test_routes_are_the_same_on_every_page_and_after_the_data_changes():
    spec, ways = random_card(random.Random(0), 1), {"a": "any", "b": "up", "c": "down"}
    frame = pd.DataFrame(list(product(VALUES, repeat=4)), columns=list("abcd"))
    few = [replace(each, row=0) for each in binrules.recourse(spec, frame, ways).routes]
    many = pd.concat([frame] * 12, ignore_index=True)
    found = binrules.recourse(spec, many, ways)
    many.iloc[:, :] = 0.0
    assert len(found.routes) > 1_024
    assert replace(found.routes[-1], row=0) == few[-1]
    assert [replace(each, row=0) for each in found.routes] == few * 12


APPLICANTS = pd.DataFrame(
    {
        "amount": [900, 900, 9_000, 100],
        "income": [1_000, 1_000, 1_000, 1_000],
        "first_credit": ["2023-06-01", "2010-01-01", "2010-01-01", "2010-01-01"],
        "opened": ["2024-01-01"] * 4,
        "housing": ["rent"] * 4,
        "bureau": [550, 550, 550, 700],
    }
)


def test_each_row_is_searched_in_its_segment_and_a_rule_is_final():
    ways = {"loan_to_income": "down", "housing": "any", "bureau": "up"}
    thin, other, ruled = binrules.recourse(from_dict(DECISIONS), APPLICANTS, ways).routes
    assert [(each.feature, each.gain) for each in thin.changes] == [
        ("loan_to_income", 22),
        ("housing", 13),
    ]
    assert (thin.score, thin.new_score) == (471, 506)
    assert [(each.feature, each.to_bin) for each in other.changes] == [("bureau", "(600, inf)")]
    assert (ruled.rule, ruled.changes) == ("P01", ())


@pytest.mark.parametrize(
    ("ways", "options", "words"),
    [
        (["burea"], {}, "Did you mean 'bureau'"),
        ({"housing": "up"}, {}, "have no order"),
        ({"bureau": "higher"}, {}, "can't go 'higher'"),
        (["bureau"], {"band": "decline"}, "no band above the lowest"),
        (["bureau"], {"band": "approve", "cutoff": 1}, "not both"),
        ([], {}, "at least one"),
    ],
)
def test_a_wrong_request_is_refused(ways, options, words):
    with pytest.raises(BinrulesError, match=words):
        binrules.recourse(from_dict(DECISIONS), APPLICANTS, ways, **options)


GRID = np.arange(1, 65) / 8
GRIDS = {"a": GRID, "b": GRID, "c": np.array([0.5, 1, 1.5, 2, 2.5, 3, 3.5]), "k": ["x", "y", "z"]}
FORMULAS = [
    "a / b",
    "a - b",
    "(a - b) / b",
    "a / (a + b) * 4",
    "case when k = 'x' then a / b else 2 * a / b end",
    "floor(a / b * 2)",
    "coalesce(a / nullif(b, 0), 0)",
]
FORMULAS_OF_B = ["abs(b - a)", "least(b, a) + b / 4", "a / (b * b) * 2"]


def tangled_card(draw, formula):
    """Two features on one column, a pair, a derived feature, and segments that read them too."""

    def points():
        return {"points": draw.randint(-20, 20)}

    def ranges(name, cuts, cell=points, **more):
        bins = [*({draw.choice(["upto", "below"]): cut} | cell() for cut in cuts), cell()]
        return {"name": name, "kind": "numeric", "bins": bins, "missing": points(), **more}

    def features():
        groups = [{"values": list(each)} | points() for each in ("x", "yz")]
        return [
            ranges("a", (2, 4)),
            ranges("a again", (3,), column="a"),
            ranges("b", (2, 4)),
            ranges("d", (0.5, 1, 2)),
            ranges("pair", (3,), lambda: {"split": ranges("c", (1, 2))}, column="b"),
            {"name": "k", "kind": "categorical", "bins": groups}
            | {"missing": points(), "other": points()},
        ]

    when = draw.choice(["c < 3", "c >= 3 and k <> 'z'", "b between 1 and 5", "d > 1.5 or k = 'y'"])
    segments = [{"name": "one", "when": when}, {"name": "two"}]
    cards = {"segments": [e | {"base_points": 0, "features": features()} for e in segments]}
    if draw.random() < 0.3:
        cards = {"base_points": 0, "features": features()}
    derived = [{"name": "d", "formula": formula}]
    cards["policy"] = [{"when": "c > 2.5 and b < 3", "decision": "decline", "code": "P1"}]
    return from_dict({"format": 2, "name": "tangled", "derived": derived, **cards})


@pytest.mark.parametrize("seed", range(20))
def test_no_fewer_changes_of_tangled_columns_reach_the_score(seed):
    draw = random.Random(seed)
    formula = [*FORMULAS, *FORMULAS_OF_B][seed % 10]
    spec = tangled_card(draw, formula)
    names = "abck" if formula in FORMULAS and "case" not in formula else "bck"
    ways = {name: draw.choice(["up", "down", "any", "any"]) for name in names[:-1]} | {"k": "any"}
    every = pd.MultiIndex.from_product(GRIDS.values(), names=list(GRIDS)).to_frame(index=False)
    every = every.query("not (c > 2.5 and b < 3)")
    scores = binrules.score(spec, every)
    goal = scores.quantile(draw.choice([0.8, 0.97, 1]))
    approved, rows = every[scores >= goal], every.sample(30, random_state=seed)

    for route in counted(binrules.recourse(spec, rows, ways, cutoff=goal)):
        row = rows.iloc[route.row]
        differs, is_open = approved != row, True
        for name, way in (dict.fromkeys(GRIDS) | ways).items():
            rises = approved[name] > row[name]
            is_open &= ~differs[name] | {None: False, "up": rises, "down": ~rises, "any": True}[way]
        # A route may be shorter than the grid's, by a value between its points.
        if is_open.any():
            assert 1 <= len(route.moves) <= differs[is_open].sum(axis=1).min()
        if route.moves:
            assert all(is_allowed(e.from_value, e.to_value, ways[e.name]) for e in route.moves)
            moved = row.to_dict() | {each.name: each.to_value for each in route.moves}
            (found,) = binrules.score(spec, [moved], emit=["score", "decision"])
            assert found["score"] == route.new_score >= goal
            assert found["decision"] is None
            assert sum(each.gain for each in route.changes) == route.new_score - route.score


def test_a_column_moves_its_formula_and_its_segment():
    spec = from_dict(DECISIONS)
    thin = binrules.recourse(spec, APPLICANTS[:1], {"income": "up"}, cutoff=490).routes[0]
    assert [vars(each) for each in thin.moves] == [
        {"name": "income", "from_value": 1_000, "to_value": 2_250}
    ]
    ways = {"months_on_file": "up", "bureau": "up"}
    (thin,) = binrules.recourse(spec, APPLICANTS[:1], ways).routes
    assert [(each.name, each.to_value) for each in thin.moves] == [
        ("bureau", 601),
        ("months_on_file", 24),
    ]
    assert ("segment", "others") in [(each.feature, each.to_bin) for each in thin.changes]


@pytest.mark.parametrize(
    ("formulas", "names", "words"),
    [
        (["a * a * a"], ["a"], "formula of 'd0' can't be solved for 'a'"),
        (["floor(a) * b"], ["a"], "formula of 'd0' can't be solved for 'a'"),
        (["a / b", "a - b"], ["a", "b"], "'a', 'b' are tied together"),
        (["a / b", "a - b"], ["d0"], "'d0' can't change alone"),
        (["days_between(a, b)"], ["a"], "'a' holds dates"),
    ],
)
def test_what_cannot_be_solved_is_refused_by_name(formulas, names, words):
    derived = [{"name": f"d{at}", "formula": each} for at, each in enumerate(formulas)]
    bins = {"bins": [{"upto": 1, "points": 0}, {"points": 9}], "missing": {"points": 0}}
    features = [{"name": each["name"], "kind": "numeric", **bins} for each in derived]
    spec = from_dict({"format": 2, "name": "a", "derived": derived, "features": features})
    with pytest.raises(BinrulesError, match=words):
        binrules.recourse(spec, {"a": [None], "b": [None]}, names, cutoff=5)


@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
def test_a_database_gives_the_same_routes(engine):
    rows = APPLICANTS.assign(id=[2**60 + 1, 2**60 + 2, 2**60 + 3, 2**60 + 4])
    spec, ways = from_dict(DECISIONS), {"amount": "down", "housing": "any", "bureau": "up"}
    with closing(duckdb.connect() if engine == "duckdb" else sqlite3.connect(":memory:")) as db:
        stored = rows[::-1].rename(columns={"bureau": "b"})
        if engine == "duckdb":
            db.from_df(stored).create("rows")
        else:
            stored.to_sql("rows", db, index=False)
        table = binrules.DatabaseTable(db, "rows", columns={"bureau": "b"})
        found = binrules.recourse(spec, table, ways, id_column="id")
        assert found == binrules.recourse(spec, rows, ways, id_column="id")
        assert [each.row for each in found.routes] == rows.id[:3].tolist()
        assert not binrules.recourse(spec, table, ways, cutoff=0, id_column="id").routes
        with pytest.raises(BinrulesError, match="--id-column"):
            binrules.recourse(spec, table, ways)


def test_the_command(cli, tmp_path):
    binrules.save(from_dict(DECISIONS), tmp_path / "card.json")
    APPLICANTS.to_csv(tmp_path / "rows.csv", index=False)
    command = ["recourse", tmp_path / "card.json", tmp_path / "rows.csv", "--up", "bureau"]
    assert "3 of 4 rows are below 'approve', and 1 of those" in cli(*command).out
    assert json.loads(cli(*command, "--json").out)["routes"][1]["new_score"] == 514
