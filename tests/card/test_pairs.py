"""Pairs: two-level features for the interactions that a card misses."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import binrules
from binrules.evidence.binning import binning_of
from binrules.evidence.gates import evidence_problems
from binrules.review.tables.pairs import pair_grid
from binrules.rules import lower
from binrules.verification.runners import RUNNERS

pytestmark = pytest.mark.filterwarnings("ignore:No pair")


def loans(rows, seed, interaction=1.0):
    """Risk rises with `debt` for renters, and falls with it for the others."""
    random = np.random.default_rng(seed)
    debt, age, noise = random.normal(size=(3, rows))
    home = random.choice(["rent", "own", "family", "other"], rows)
    slope = 0.4 + np.where(home == "rent", 1.5, -0.8) * interaction
    risk = -1.5 + slope * debt - 0.6 * age + 0.4 * (home == "rent")
    frame = pd.DataFrame({"debt": debt, "age": age, "noise": noise}).round(2).assign(home=home)
    frame.loc[::20, "debt"] = np.nan
    frame.loc[::33, "home"] = None
    return frame.assign(bad=(random.random(rows) < 1 / (1 + np.exp(-risk))).astype(int))


def pairs_of(spec):
    return [each for each in spec.all_features() if each.is_pair]


@pytest.fixture(scope="module")
def frame():
    return loans(8_000, 0)


@pytest.fixture(scope="module")
def spec(frame):
    overrides = {"debt": {"reason_code": "D1"}, "home": {"reason_code": "H1"}}
    return binrules.fit(frame, "bad", pairs="auto", overrides=overrides, min_share=0.03)


def test_a_pair_finds_the_interaction(frame, spec):
    (pair,) = pairs_of(spec)
    assert {each.tested for each in pair.splits()} == {"debt", "home"}
    later = loans(8_000, 1)
    plain = binrules.evaluate(binrules.fit(frame, "bad"), later).gini
    assert binrules.evaluate(spec, later).gini > plain + 0.1
    assert list(evidence_problems(spec)) == []
    assert spec.to_frame("growth").feature.iloc[-1] == pair.name


def test_cells_keep_the_minimum_size(spec):
    sizes = [sum(each.counts) for each in lower(spec).features[-1].outcomes]
    assert min(sizes) >= 0.03 * 8_000


def test_reasons_are_the_columns_own(spec):
    assert set(lower(spec).features[-1].reason_codes) <= {"D1", "H1"}


@pytest.mark.parametrize("seed", range(4))
def test_noise_earns_no_pair(seed):
    frame = loans(3_000, seed, interaction=0)
    frame["branch"] = np.random.default_rng(seed).integers(24, size=len(frame)).astype(str)
    with pytest.warns(binrules.BinrulesWarning, match="No pair"):
        spec = binrules.fit(frame, "bad", pairs=4, categorical=["branch"])
    assert not pairs_of(spec)


@pytest.mark.parametrize("copied", ["all rows", "bads"])
def test_rows_that_repeat_earn_no_pair(copied):
    random = np.random.default_rng(0)
    numbers = random.normal(size=(2_000, 6)).round(2)
    is_bad = random.logistic(size=2_000) < 0.5 * numbers.sum(axis=1) - 2
    frame = pd.DataFrame(numbers).add_prefix("x").assign(bad=is_bad)
    copies = frame[is_bad] if copied == "bads" else frame
    assert not pairs_of(binrules.fit(pd.concat([frame, *[copies] * 3]), "bad", pairs="auto"))


@pytest.mark.parametrize("trend", ["monotonic", {"debt": "ascending"}], ids=str)
def test_the_score_keeps_a_declared_trend(frame, trend):
    fitted = binrules.fit(frame, "bad", pairs="auto", trend=trend)
    assert pairs_of(fitted)
    debts = np.linspace(-3, 3, 200)
    for spec in (fitted, binrules.recount(fitted, loans(8_000, 2), points=True)):
        for home in ("rent", "own", "family", "other", "unseen", None):
            rows = pd.DataFrame({"debt": debts, "age": 0.0, "noise": 0.0, "home": home})
            rows["home"] = rows["home"].astype("string")
            assert binrules.score(spec, rows).is_monotonic_decreasing


def test_a_recount_gives_the_same_card(frame, spec):
    again = binrules.recount(spec, frame, points=True)
    assert binrules.score(again, frame).equals(binrules.score(spec, frame))


@pytest.mark.parametrize("target", ["python", "sql", "json", "javascript", "java", "pmml"])
def test_targets_agree(spec, target, require):
    lacking = target in RUNNERS and RUNNERS[target].lacking()
    require(not lacking, lacking)
    assert binrules.verify(spec, targets=target).ok


def test_a_database_finds_the_pair(frame):
    connection = duckdb.connect()
    connection.execute("CREATE TABLE loans AS SELECT * FROM frame")
    spec = binrules.fit(binrules.DatabaseTable(connection, "loans"), "bad", pairs=1)
    assert {each.tested for each in pairs_of(spec)[0].splits()} == {"debt", "home"}


def test_pairs_of_a_derived_value_within_segments(frame):
    segments = [{"name": "young", "when": "age < 0"}, {"name": "others"}]
    spec = binrules.fit(
        frame, "bad", pairs=1, derived={"owed": "debt * 2"}, exclude=["debt"], segments=segments
    )
    assert [{each.tested for each in pair.splits()} for pair in pairs_of(spec)] == [
        {"owed", "home"}
    ] * 2
    assert list(evidence_problems(spec)) == []


def test_pairs_beside_inferred_rejects(frame):
    rejects = loans(2_000, 3).drop(columns="bad")
    spec = binrules.fit(frame, "bad", pairs=1, rejects=rejects, reject_rate=0.2)
    assert {each.tested for each in pairs_of(spec)[0].splits()} == {"debt", "home"}


def test_cleaning_through_a_pair_is_its_columns(spec):
    (pair,) = pairs_of(spec)
    value = -999 if pair.kind == "numeric" else "unknown"
    edited = binrules.edit(spec, pair.name).na([value])
    assert edited.cleanings() == binrules.edit(spec, pair.tested).na([value]).cleanings()
    assert edited.cleanings() != spec.cleanings()


def test_a_pair_does_not_undo_a_pin(frame, spec):
    pinned = binrules.recount(binrules.edit(spec, "home").pin(-60, bin=0), frame, points=True)
    assert pinned.feature("home").bins[0].points == -60
    assert pairs_of(pinned)[0].all_points() == pairs_of(spec)[0].all_points()


def test_a_pair_does_not_undo_a_pattern(frame):
    held = binrules.fit(frame, "bad", pairs="auto", pattern={"debt": "falling"})
    rising = pd.DataFrame({"debt": np.linspace(-3, 3, 61), "age": 0.0, "noise": 0.0, "home": "own"})
    assert binrules.score(held, rising).is_monotonic_decreasing


def test_a_pinned_feature_keeps_its_place_in_the_order_of_entry(frame):
    pins = {"age": [{"bin": 0, "points": -30}]}
    held = binrules.fit(frame, "bad", max_features=2, pins=pins)
    assert held.to_frame("growth").feature.iloc[0] == "age"


def test_tuning_compares_counts_of_pairs(frame):
    assert binrules.tune(frame, "bad", search={"pairs": [0, 1]}, folds=2).recipe.pairs == 1


def test_a_pair_reads_as_a_two_way_table(spec, tmp_path):
    (pair,) = pairs_of(spec)
    binning = binning_of(spec, pair.name)
    assert all(each.label.startswith(f"{pair.tested}: ") for each in binning.rules.outcomes)
    grid = pair_grid(binning)
    assert (pair.tested, grid.fields[0].heading) == ("debt", "home")
    homes = [row["home:"].split(", ")[0].strip("'") for row in grid.rows[:-2]]
    for field, cell in zip(grid.fields[1:], pair.bins, strict=True):
        debt = 9 if cell.upto is None else cell.upto
        rows = pd.DataFrame({"debt": debt, "age": 0.0, "home": [*homes, "unseen", None]})
        points = binrules.score(spec, rows, emit="points")[f"{pair.name}_points"]
        assert [row[field.key] for row in grid.rows] == points.tolist()
    binrules.report(spec, tmp_path / "card.xlsx")
    binrules.report(spec, tmp_path / "card.html")
    assert f"{grid.fields[1].heading}</th>" in (tmp_path / "card.html").read_text()


def test_a_pairs_cell_can_be_pinned(frame, spec):
    (pair,) = pairs_of(spec)
    pinned = binrules.edit(spec, pair.name, within=0).pin(3, bin=0)
    for refitted in (
        binrules.recount(pinned, frame, points=True),
        binrules.fit(frame, keep_bins=pinned),
    ):
        assert refitted.feature(pair.name).bins[0].split.bins[0].points == 3
        assert refitted.feature("debt").all_points() != spec.feature("debt").all_points()
        assert list(evidence_problems(refitted)) == []


def test_no_pair_reads_a_column_beyond_max_features(frame, spec):
    for small in (
        binrules.fit(frame, "bad", pairs="auto", max_features=2),
        binrules.fit(frame, keep_bins=spec, max_features=2),
        binrules.fit_points(spec, frame, select=True, max_features=2),
    ):
        assert len(small.input_types()) == 2
    assert (
        "max_features" in {e.name: e.reason for e in small.evidence.dropped}[pairs_of(spec)[0].name]
    )


def test_two_columns_that_the_card_refused_do_not_come_back_as_a_pair():
    random = np.random.default_rng(0)
    score, echo, other = random.normal(size=(3, 20_000))
    # Beside `blend`, both run against their WOE, and nothing interacts.
    data = pd.DataFrame({"blend": score + echo + other, "echo": echo, "other": other}).round(2)
    data["bad"] = (random.random(len(data)) < 1 / (1 + np.exp(2 - 0.4 * score))).astype(int)
    assert not pairs_of(binrules.fit(data, "bad", pairs="auto"))
