"""A code or a missing value that several features have on the same rows counts once."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import binrules

FIELDS = ["a", "b", "c"]


def loans(seed, share, risk, code, rows=60_000, strays=0.0):
    """Three counts that all hold `code` on the same rows, and each on some `strays` of its own."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({name: rng.poisson(1, rows) * 1.0 for name in FIELDS})
    frame["x"] = rng.normal(size=rows)
    shared = rng.random(rows) < share
    log_odds = np.where(shared, risk, 0.5 * frame[FIELDS].sum(axis=1) - 4.3) + 0.5 * frame.x
    for name in FIELDS:
        frame.loc[shared | (rng.random(rows) < strays), name] = code
    return frame.assign(bad=(rng.random(rows) < 1 / (1 + np.exp(-log_odds))) * 1), shared


def standard_errors_off(spec, rows):
    predicted = np.asarray(binrules.score(spec, rows, emit=["probability"])["probability"])
    return abs(predicted.sum() - rows.bad.sum()) / np.sqrt((predicted * (1 - predicted)).sum())


@pytest.mark.parametrize("points", ["woe", "joint"])
@pytest.mark.parametrize(
    ("share", "risk", "code", "options"),
    [
        (0.002, 0, 98, {"special": [98]}),
        (0.002, 0, 98, {}),
        (0.002, 0, np.nan, {}),
        (0.005, -1.8, np.nan, {}),
        (0.06, -1, -9, {}),
        (0.1, -4.5, np.nan, {}),
        (0.4, 0, np.nan, {}),
    ],
)
def test_shared_rows_are_predicted_as_observed(share, risk, code, options, points):
    for seed in range(3):
        frame, shared = loans(seed, share, risk, code)
        spec = binrules.fit(frame, "bad", points=points, decimals=1, **options)
        assert {each.name for each in spec.features} == {*FIELDS, "x"}
        assert standard_errors_off(spec, frame[shared]) < 1
        assert standard_errors_off(spec, frame[~shared]) < 1


def test_rows_that_are_mostly_shared_are_predicted_as_observed():
    frame, shared = loans(0, 0.05, -0.5, np.nan, strays=0.005)
    assert standard_errors_off(binrules.fit(frame, "bad"), frame[shared]) < 2


def test_the_features_bear_equal_parts():
    spec = binrules.fit(loans(0, 0.06, -1, -9)[0], "bad")
    points = [spec.feature(name).special[0].points for name in FIELDS]
    assert max(points) - 1 <= min(points) < 0


def test_rounding_does_not_add_up_over_many_features():
    for seed in range(4):
        rng = np.random.default_rng(seed)
        values, shared = rng.normal(size=(20_000, 20)), rng.random(20_000) < 0.2
        log_odds = np.where(shared, -1, values.sum(axis=1) / 4 - 2)
        frame = pd.DataFrame(np.where(shared[:, None], np.nan, values)).add_prefix("x")
        frame["bad"] = (rng.random(20_000) < 1 / (1 + np.exp(-log_odds))) * 1
        assert standard_errors_off(binrules.fit(frame, "bad"), frame[shared]) < 2


def test_a_feature_that_only_repeats_the_code_is_left_out():
    frame, shared = loans(0, 0.06, -1, -9)
    spec = binrules.fit(frame.assign(echo=np.where(shared, np.nan, 1)), "bad")
    (dropped,) = spec.evidence.dropped
    assert (dropped.name, dropped.reason[:25]) == ("echo", "it only repeats the codes")


def test_values_missing_independently_keep_points_in_proportion_to_woe():
    spec = binrules.fit(loans(0, 0, 0, np.nan, strays=0.6)[0], "bad", decimals=4)
    for feature in map(spec.feature, FIELDS):
        expected = -feature.evidence.coefficient * feature.missing.woe * 20 / np.log(2)
        assert feature.missing.points == pytest.approx(expected, abs=1e-3)


def test_a_database_gives_the_same_points():
    frame, _ = loans(0, 0.002, 0, 98)
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE loans AS SELECT * FROM frame")
        counted = binrules.fit(binrules.DatabaseTable(connection, "loans"), "bad")
    in_memory = binrules.fit(frame, "bad")
    assert [each.all_points() for each in counted.features] == [
        each.all_points() for each in in_memory.features
    ]


def test_no_shared_bin_runs_against_its_woe():
    """Code -1 in `a` is safe only because most of its rows have the far safer code in `b`."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.poisson(1, 20_000) for name in "ab"})
    in_b = rng.random(len(frame)) < 0.3
    in_a = rng.random(len(frame)) < np.where(in_b, 0.7, 0.05)
    log_odds = 0.4 * (frame.a + frame.b) - 2 - 2.5 * in_b + 0.6 * in_a
    frame.loc[in_a, "a"] = frame.loc[in_b, "b"] = -1
    frame["bad"] = (rng.random(len(frame)) < 1 / (1 + np.exp(-log_odds))) * 1
    spec = binrules.fit(frame, "bad")
    bins, (code,) = spec.feature("a").bins, spec.feature("a").special
    rows = [sum(each.counts) for each in bins]
    assert code.woe > np.average([each.woe for each in bins], weights=rows)
    assert code.points > np.average([each.points for each in bins], weights=rows) - 1
