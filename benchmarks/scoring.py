"""`transform` and `score` on frames, beside copying, fastbinning and optbinning."""

from functools import partial

import polars as pl

import binrules
from benchmarks.common import best_time, in_peer, numeric_table, report
from benchmarks.text_table import text_table, text_tables

ROWS = 1_000_000
FITTED_ROWS = 200_000
BINS = {"target": "bad", "max_bins": 6, "min_share": 0.05}


def numbers() -> None:
    frame = numeric_table(ROWS)
    spec = binrules.fit(frame[:FITTED_ROWS], **BINS)
    assert len(spec.features) == 20
    bad = frame.pop("bad")
    scores = binrules.score(spec, frame)
    assert scores[bad == 0].mean() > scores[bad == 1].mean() + 10

    optbinning = in_peer("optbinning", "scoring.optbinning_numbers", ROWS, FITTED_ROWS)
    fastbinning = in_peer("fastbinning", "scoring.fastbinning_woe", ROWS)
    columns = [frame[name].to_numpy() for name in frame]
    copying = best_time(lambda: [column.copy() for column in columns])
    job, woe = f"To WOE, {ROWS:,} rows", best_time(partial(binrules.transform, spec, frame))
    report(job, woe, "copying the columns", copying, 1 / 4)
    report(job, woe, "fastbinning", fastbinning, 2)
    report(job, woe, "optbinning", optbinning["woe"])

    frames = {
        "pandas": frame,
        "float32": frame.astype("float32"),
        "nullable": frame.convert_dtypes(),
        "Polars": pl.from_pandas(frame),
    }
    for kind, each in frames.items():
        seconds = best_time(partial(binrules.score, spec, each))
        goal = 25 if kind == "pandas" else None
        report(f"Score {ROWS:,} rows, {kind}", seconds, "optbinning", optbinning["score"], goal)
    for kind in ("pandas", "Polars"):
        seconds = best_time(partial(binrules.score, spec, frames[kind][:1]), repeats=1000)
        goal = 47 if kind == "pandas" else None
        report(f"Score a one-row frame, {kind}", seconds, "optbinning", optbinning["row"], goal)


def texts(levels: int) -> None:
    frame = text_table(ROWS, levels)
    spec = binrules.fit_bins(frame[:FITTED_ROWS], min_category_rows=0, **BINS)
    assert (binrules.transform(spec, frame[:1000]).std() > 0).all()
    theirs = in_peer("optbinning", "scoring.optbinning_text", ROWS, FITTED_ROWS, levels)
    for held, each in text_tables(ROWS, levels):
        seconds = best_time(partial(binrules.transform, spec, each), repeats=10)
        job = f"To WOE, {ROWS:,} rows of {levels:,} categories, {held}"
        report(job, seconds, "optbinning", theirs[held], 10)


def main() -> None:
    numbers()
    for levels in (10, 10_000):
        texts(levels)


if __name__ == "__main__":
    main()
