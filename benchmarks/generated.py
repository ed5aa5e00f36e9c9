"""Generated code beside hscredit's for the same cuts and rows, and what trimming costs SQL."""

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


def sql_seconds(sql: str, frame: pd.DataFrame) -> float:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.from_df(frame).create("your_table")
    job = partial(database.execute, f"CREATE OR REPLACE TEMP TABLE scores AS {sql.rstrip(';')}")
    seconds = best_time(job, repeats=10)
    assert_ranks(database.table("scores").df()["score"].to_numpy(), frame)
    return seconds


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
    seconds = {}
    for trim in (True, False):
        spec = binrules.fit(frame[:FITTED_ROWS], target="bad", trim=trim)
        sql = binrules.compile(spec, "sql", dialect="duckdb", table="your_table")
        assert ("TRIM(" in sql) == trim
        seconds[trim] = sql_seconds(sql, frame)
    job = f"Generated SQL on DuckDB, {ROWS:,} rows of trimmed text"
    report(job, seconds[True], "untrimmed", seconds[False], 1 / 1.25)


def main() -> None:
    trimming()
    spec = binrules.fit(numeric_table(FITTED_ROWS), target="bad", max_bins=6, min_share=0.05)
    assert len(spec.features) == 20
    cuts = {each.name: [cell.upto for cell in each.bins[:-1]] for each in spec.features}
    hscredit = in_peer("hscredit", "generated.hscredit_code", FITTED_ROWS, cuts)
    assert hscredit["sql"].count("WHEN") >= sum(map(len, cuts.values()))

    frame = numeric_table(ROWS)
    ours = sql_seconds(binrules.compile(spec, "sql", dialect="duckdb", table="your_table"), frame)
    theirs = sql_seconds(hscredit["sql"], frame)
    report(f"Generated SQL on DuckDB, {ROWS:,} rows", ours, "hscredit", theirs, 2)

    frame = frame[:SINGLE_ROWS]
    ours = python_seconds(binrules.compile(spec, "python"), "score", frame)
    theirs = python_seconds(hscredit["python"], "calculate_score", frame)
    report("Generated Python, one row", ours, "hscredit", theirs, 4)


if __name__ == "__main__":
    main()
