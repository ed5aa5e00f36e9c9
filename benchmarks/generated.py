"""Generated code beside hscredit's for the same cuts and rows, and what trimming costs SQL."""

import tempfile
from functools import partial

import duckdb
import numpy as np
import pandas as pd

import binrules
from benchmarks.common import best_time, in_peer, numeric_table, report
from benchmarks.text_table import text_table

ROWS = 1_000_000
FITTED_ROWS = 50_000
SINGLE_ROWS = 5_000


def assert_ranks(scores: np.ndarray, frame: pd.DataFrame) -> None:
    assert scores[frame["bad"] == 0].mean() > scores[frame["bad"] == 1].mean() + 10


def sql_seconds(queries: list[str], frame: pd.DataFrame, *, is_stored: bool = False) -> list[float]:
    """Time the queries by turns. DuckDB compresses a table only once it `is_stored` in a file."""
    with tempfile.TemporaryDirectory() as folder:
        place = f"{folder}/loans.duckdb" if is_stored else ":memory:"
        with duckdb.connect(place, config={"autoinstall_known_extensions": False}) as database:
            database.from_df(frame).create("your_table")
            if is_stored:
                database.execute("CHECKPOINT")
            jobs = [
                partial(
                    database.execute, f"CREATE OR REPLACE TEMP TABLE scores AS {sql.rstrip(';')}"
                )
                for sql in queries
            ]
            for job in jobs:
                job()
                assert_ranks(database.table("scores").df()["score"].to_numpy(), frame)
            return np.min([[best_time(job, 3) for job in jobs] for _ in range(8)], axis=0).tolist()


def python_seconds(source: str, function: str, frame: pd.DataFrame) -> float:
    """For one row, as the mean over many different ones."""
    module: dict = {}
    exec(source, module)
    score, rows = module[function], frame.to_dict("records")
    assert_ranks(np.array(list(map(score, rows))), frame)
    return best_time(lambda: list(map(score, rows)), repeats=20) / len(rows)


def trimming() -> None:
    """A card of nothing but text, where trimming costs the most."""
    frame = text_table(ROWS, levels=10)
    specs = (binrules.fit(frame[:FITTED_ROWS], target="bad", trim=trim) for trim in (True, False))
    queries = [
        binrules.compile(each, "sql", dialect="duckdb", table="your_table") for each in specs
    ]
    assert ["TRIM(" in each for each in queries] == [True, False]
    for is_stored in (True, False):
        trimmed, plain = sql_seconds(queries, frame, is_stored=is_stored)
        job = f"Generated SQL on DuckDB, {ROWS:,} rows of trimmed text"
        report(
            f"{job}, {'stored' if is_stored else 'in memory'}",
            trimmed,
            "untrimmed",
            plain,
            1 / 1.25,
        )


def main() -> None:
    trimming()
    spec = binrules.fit(numeric_table(FITTED_ROWS), target="bad", max_bins=6, min_share=0.05)
    assert len(spec.features) == 20
    cuts = {each.name: [cell.upto for cell in each.bins[:-1]] for each in spec.features}
    hscredit = in_peer("hscredit", "generated.hscredit_code", FITTED_ROWS, cuts)
    assert hscredit["sql"].count("WHEN") >= sum(map(len, cuts.values()))

    frame = numeric_table(ROWS)
    sql = binrules.compile(spec, "sql", dialect="duckdb", table="your_table")
    ours, theirs = sql_seconds([sql, hscredit["sql"]], frame)
    report(f"Generated SQL on DuckDB, {ROWS:,} rows", ours, "hscredit", theirs, 2)

    frame = frame[:SINGLE_ROWS]
    ours = python_seconds(binrules.compile(spec, "python"), "score", frame)
    theirs = python_seconds(hscredit["python"], "calculate_score", frame)
    report("Generated Python, one row", ours, "hscredit", theirs, 4)


if __name__ == "__main__":
    main()
