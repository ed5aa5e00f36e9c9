"""The main functions on inputs of many shapes. Times are per million cells, so that a job that
grows faster than its input stands out."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

import binrules
from benchmarks.common import RELEASED, ROOT, best_time, numeric_table, report, time_in
from benchmarks.text_table import text_table

ROWS = 500_000


def inputs() -> Iterator[tuple[str, Any, dict[str, Any]]]:
    frame, random = numeric_table(ROWS, seed=7), np.random.default_rng(7)
    yield "500,000 × 20 doubles", frame, {}
    yield "as Polars", pl.from_pandas(frame), {}
    yield "as float32", frame.astype("float32"), {}
    yield "as integers", (frame.fillna(0) * 100).astype("int32").assign(bad=frame["bad"]), {}
    yield "as nullable", frame.convert_dtypes(), {}
    yield "as Python objects", frame.astype(object), {}
    yield "with weights", frame.assign(w=random.uniform(0.5, 2, ROWS)), {"weight": "w"}
    yield "with class weights", frame.assign(w=np.where(frame["bad"], 1, 20)), {"weight": "w"}
    yield "sorted", frame.sort_values(["bad", "x0"]), {}
    yield "heavily tied", (frame > frame.quantile(0.9)).astype(float).assign(bad=frame["bad"]), {}
    yield "1% events", frame.assign(bad=frame["bad"] * (random.random(ROWS) < 0.05)), {}
    yield "text, 50 levels", text_table(ROWS, 50), {}
    yield "5,000 × 20", frame[:5_000], {}
    yield "5,000,000 × 20", numeric_table(10 * ROWS, seed=7), {}
    yield "50,000 × 1,000", numeric_table(50_000, 1_000, seed=7), {}


def wide_fit_beside(released: str, turns: int = 4) -> None:
    setup, job = "data = numeric_table(50_000, 1_000, 7)", "binrules.fit(data, 'bad', min_iv=0)"
    times = [[time_in(each, setup, job, 1) for each in (ROOT, released)] for _ in range(turns)]
    ours, theirs = np.min(times, axis=0)
    report("`fit`, 50,000 × 1,000", ours, "0.2.0's", theirs, goal=3)


def main() -> None:
    warnings.simplefilter("ignore", binrules.BinrulesWarning)
    names = ["fit_bins", "fit", "transform", "score", "reasons", "evaluate", "recount", "monitor"]
    print(f"| ms per million cells | {' | '.join(names)} |\n" + "|---" * (len(names) + 1) + "|")
    for shape, data, options in inputs():
        fit = partial(binrules.fit, data, "bad", min_iv=0, **options)
        spec = fit()
        assert binrules.evaluate(spec, data).auc > 0.6
        jobs = [
            partial(binrules.fit_bins, data, "bad", **options),
            fit,
            partial(binrules.transform, spec, data),
            partial(binrules.score, spec, data),
            partial(binrules.score, spec, data, emit="reasons"),
            partial(binrules.evaluate, spec, data),
            partial(binrules.recount, spec, data),
            partial(binrules.monitor, spec, data),
        ]
        cells = len(data) * (len(data.columns) - 1 - len(options))
        times = [best_time(job, repeats=3, budget=2) * 1e9 / cells for job in jobs]
        print(f"| {shape} | {' | '.join(f'{each:.1f}' for each in times)} |", flush=True)

    frame = numeric_table(50_000, seed=7)
    spec = binrules.fit(frame, "bad")
    print("\n| Job, 50,000 × 20 | Time |\n|---|---|")
    slow_jobs = {
        "`verify` on Python, JSON and SQL": partial(
            binrules.verify, spec, frame, targets="python,json,sql"
        ),
        "`tune`": partial(binrules.tune, frame, "bad"),
    }
    for name, job in slow_jobs.items():
        print(f"| {name} | {best_time(job, repeats=1):.1f} s |", flush=True)
    if RELEASED:
        wide_fit_beside(RELEASED)


if __name__ == "__main__":
    main()
