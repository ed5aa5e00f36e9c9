"""NaN is missing on DuckDB, though the statistics of the Parquet file under a view leave it out."""

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import binrules
from binrules.spec import from_dict

ROWS = 2_000


@pytest.fixture
def loans(tmp_path):
    random = np.random.default_rng(0)
    debt = random.integers(100, size=ROWS).astype(float)
    bad = random.random(ROWS) < debt / 200
    debt[::5] = np.nan
    owner = np.where(np.isnan(debt), np.nan, debt % 2)
    columns = {"debt": debt, "owner": owner, "constant": debt * 0 + 1, "bad": bad * 1}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    with duckdb.connect() as connection:
        connection.read_parquet(str(tmp_path / "a.parquet")).create_view("loans")
        yield connection, tmp_path / "a.parquet"


def numeric(name, cuts):
    bins = [*({"upto": cut, "points": at} for at, cut in enumerate(cuts)), {"points": 9}]
    return {"name": name, "kind": "numeric", "bins": bins, "missing": {"points": 100}}


@pytest.mark.parametrize(
    "parts",
    [
        {"features": [numeric("debt", [50])]},
        {"features": [numeric("debt", [50, 500])]},
        {"features": [numeric("debt", [50, 500])], "inputs": [{"name": "debt", "missing": ["?"]}]},
        {
            "features": [numeric("constant", [50])],
            "sql_columns": [{"name": "constant", "type": "decimal"}],
        },
        {
            "features": [numeric("half", [500])],
            "derived": [{"name": "half", "formula": "debt / 2"}],
        },
        {
            "features": [
                {
                    "name": "owner",
                    "kind": "categorical",
                    "bins": [{"values": [True], "points": 1}, {"values": [False], "points": 2}],
                    "missing": {"points": 100},
                    "other": {"points": 3},
                }
            ]
        },
    ],
)
def test_generated_sql_scores_nan_as_missing(loans, parts):
    connection, path = loans
    spec = from_dict({"format": 2, "name": "loans", **parts})
    sql = binrules.compile(spec, "sql", dialect="duckdb", emit="score")
    scores = [score for (score,) in connection.execute(sql).fetchall()]
    assert set(scores[::5]) == {100}
    assert scores == binrules.score(spec, path).tolist()


def test_a_fit_in_the_database_counts_nan_as_missing(loans):
    connection, path = loans
    in_place = binrules.fit_bins(binrules.DatabaseTable(connection, "loans"), "bad")
    assert in_place.features == binrules.fit_bins(path, "bad").features
    assert sum(in_place.features[0].missing.counts) == ROWS / 5


@pytest.mark.parametrize("tested", ["debt", "half"])
def test_a_failing_cast_in_a_view_still_fails_under_a_filter(tested):
    derived = [{"name": "half", "formula": "debt / 2"}] * (tested == "half")
    parts = {"features": [numeric(tested, [50])], "derived": derived}
    spec = from_dict({"format": 2, "name": "loans", **parts})
    sql = binrules.compile(spec, "sql", dialect="duckdb", emit="score")
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE raw AS FROM (VALUES ('1'), ('oops')) v(debt)")
        connection.execute("CREATE VIEW loans AS SELECT CAST(debt AS DOUBLE) AS debt FROM raw")
        connection.execute(f"CREATE VIEW scored AS {sql}")
        with pytest.raises(duckdb.ConversionException, match="oops"):
            connection.execute("SELECT count(*) FROM scored WHERE score > 50").fetchall()
