"""A comparison with a number that lies among a column's special codes sees those codes."""

import warnings

import duckdb
import numpy as np
import pandas as pd
import pytest

import binrules


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    rows = 4_000

    def with_code(values, code):
        return np.where(rng.random(rows) < 0.1, code, values)

    frame = pd.DataFrame(
        {
            "status": rng.choice([-2, -1, 0, 1, 2, 8], rows, p=[0.1, 0.2, 0.4, 0.15, 0.1, 0.05]),
            "income": with_code(rng.integers(500, 9_000, rows), -999),
            "age": with_code(rng.integers(18, 80, rows), 999),
            "bureau": with_code(rng.integers(550, 850, rows), 0),
            "balance": with_code(rng.integers(-300, 900, rows), -999_999),
        }
    )
    return frame.assign(bad=(rng.random(rows) < 0.1 + 0.1 * frame.status.clip(0, 4)) * 1)


def fitted(data, **options):
    """The spec, and the warnings as one text."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        spec = binrules.fit(data, "bad", **options)
    return spec, " ".join(str(each.message) for each in caught)


def rule(when):
    return [{"when": when, "decision": "refer", "code": "P01"}]


def emitted(spec, loans, what):
    return binrules.score(spec, loans, emit=[what])


def in_plain_sql(condition, loans):
    return duckdb.from_df(loans).select(condition).df().iloc[:, 0].tolist()


@pytest.mark.parametrize(
    "when",
    [
        "status < 0",
        "status <= 0",
        "-1 <= status",
        "not status >= 0",
        "status between -1 and 2",
        "status not between 0 and 1",
        "status >= -1 and status <= 1",
        "case when status < 0 then 1 else 0 end = 1",
        "income <= 0 or age > 900",
        "bureau < 1",
        "balance < -900000",
    ],
)
def test_a_threshold_among_the_codes_compares_raw_values(loans, when):
    spec, said = fitted(loans, policy=rule(when))
    caught = emitted(spec, loans, "decision")["decision"].notna()
    assert caught.tolist() == in_plain_sql(when, loans)
    assert "P01" not in said
    assert "takes for missing" not in said


@pytest.mark.parametrize("when", ["income < 1000", "balance < 0", "age > 70", "income > 0"])
def test_any_other_comparison_stays_as_written(loans, when):
    assert fitted(loans, policy=rule(when))[0].policy[0].when == when


def test_segments_formulas_and_the_population_see_the_codes(loans):
    options = {
        "where": ["status >= -1"],
        "derived": {"in_use": "status >= 0"},
        "segments": [{"name": "idle", "when": "income < 0"}, {"name": "others"}],
        "features": ["in_use", "status"],
        "force": ["in_use"],
    }
    spec, _ = fitted(loans, **options)
    assert spec.population.waterfall[-1].rows == (loans.status >= -1).sum()
    found = binrules.score(spec, loans, emit=["segment", "derived"])
    assert ((found["segment"] == "idle") == (loans.income < 0)).all()
    inside = loans.status >= -1
    assert (found["in_use"] == (loans.status >= 0))[inside].all()
    for again in ({}, options):
        refitted, _ = fitted(loans, keep_bins=spec, **again)
        assert refitted.derived == spec.derived
        assert refitted.segments[0].when == "income < 0 or income in (-999)"


@pytest.mark.parametrize("options", [{}, {"special": [-2, -1], "categorical": ["status"]}])
def test_a_table_is_read_as_a_frame_is(loans, options):
    connection = duckdb.connect()
    connection.from_df(loans).create("loans")
    policy = [*rule("status < 0"), {"when": "age > 120", "decision": "decline", "code": "P02"}]
    spec, said = fitted(binrules.DatabaseTable(connection, "loans"), policy=policy, **options)
    assert spec.policy[0].when == "status < 0 or status in (-2, -1)"
    assert ("P02" in said) == (not options)


def test_a_found_code_that_one_segment_lacks_is_no_slip(loans):
    segments = [{"name": "idle", "when": "status < 0"}, {"name": "others"}]
    _, said = fitted(loans, segments=segments, force=["status"])
    assert "special lists" not in said


def test_a_threshold_next_to_the_codes_is_questioned(loans):
    spec, said = fitted(loans, policy=rule("status < 2"))
    assert spec.policy[0].when == "status < 2"
    assert "write: status < 2 or status in (-2, -1)" in said
    assert "write:" not in fitted(loans, policy=rule("status < 2 and status is not null"))[1]


@pytest.mark.parametrize(
    ("when", "codes"), [("bureau < 500", "0 in 'bureau'"), ("status + 1 < 1", "-2, -1 in 'status'")]
)
def test_a_rule_that_is_true_of_no_row_is_reported(loans, when, codes):
    _, said = fitted(loans, policy=rule(when))
    assert f"The policy rule P01, {when!r}, is true of no training row" in said
    assert codes in said
