"""Each review function on long and wide data."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import binrules
from benchmarks.common import RELEASED, best_time, numeric_table, report, time_in


def moved(spec: binrules.Spec) -> binrules.Spec:
    feature = next(each for each in spec.features if len(each.bins) > 2)
    first, second = (cell.upto for cell in feature.bins[:2])
    return binrules.edit(spec, feature.name).move_cut(first, (first + second) / 2)


def functions(rows: int, features: int) -> None:
    data = numeric_table(rows, features)
    old = binrules.fit(data, target="bad", min_iv=0)
    new = binrules.recount(moved(old), data, points=True)
    assert binrules.diff(old, new, data).impact.moved
    scoring = best_time(lambda: binrules.score(old, data))
    jobs = {
        "`edit`": lambda: moved(old),
        "`check`": lambda: binrules.check(new),
        "`diff`": lambda: binrules.diff(old, new).to_markdown(),
        "`diff` with data": lambda: binrules.diff(old, new, data),
        "`recount`": lambda: binrules.recount(new, data),
    }
    for name, job in jobs.items():
        size = f"{rows:,} × {len(old.features)}"
        report(f"{name}, {size}", best_time(job, 3), "our `score`", scoring)


def validation(rows: int, features: int) -> None:
    """Each job may take three times as long as 0.2.0's `evaluate`."""
    data = numeric_table(rows, features)
    spec, split = (binrules.fit(data, target="bad", test_share=share) for share in (None, 0.3))
    challenger = binrules.fit(data, target="bad", max_bins=5)
    random = np.random.default_rng(0)
    wider = data.assign(
        day=np.datetime64("2025-01-01") + random.integers(0, 365, rows).astype("timedelta64[D]"),
        customer=random.integers(0, rows // 2, rows),
        group=pd.Categorical.from_codes(random.integers(0, 3, rows), ["a", "b", "c"]),
        amount=random.uniform(100, 5_000, rows),
    )
    losses = data.assign(bad=random.normal(0.3 + 0.3 * data["bad"], 0.3).clip(0, 1))
    loss_card = binrules.fit(losses, target="bad", target_kind="fraction")
    median = binrules.score(spec, data).median()
    ways = dict.fromkeys((each.name for each in spec.features[:5]), "any")
    jobs = {
        "`evaluate`": lambda: binrules.evaluate(spec, data),
        "`evaluate`, finding the holdout": lambda: binrules.evaluate(split, data),
        "`evaluate` by month": lambda: binrules.evaluate(spec, wider, by="day"),
        "`evaluate` with migration": lambda: binrules.evaluate(
            spec, wider, id_column="customer", date_column="day"
        ),
        "`evaluate` by group": lambda: binrules.evaluate(spec, wider, group="group"),
        "`evaluate` of a loss card": lambda: binrules.evaluate(loss_card, losses),
        "`diff` of a challenger": lambda: binrules.diff(spec, challenger, data),
        "`calibrate`": lambda: binrules.calibrate(spec, data, rate=0.05, slope=True),
        "`cutoff`": lambda: binrules.cutoff(spec, data, gain=1, loss=5),
        "`cutoff` with amounts": lambda: binrules.cutoff(spec, wider, gain=400, loss="amount"),
        "`cutoff`, finding the holdout": lambda: binrules.cutoff(split, data, gain=1, loss=5),
        "`recourse` by 5 features, with a screen of routes": lambda: binrules.recourse(
            spec, data, ways, cutoff=median
        ).grids(),
    }
    if RELEASED:
        setup = f"data = numeric_table({rows}, {features}); spec = binrules.fit(data, 'bad')"
        theirs = time_in(RELEASED, setup, "binrules.evaluate(spec, data)", repeats=9)
        other = "0.2.0's `evaluate`"
    else:
        other, theirs = "our `evaluate`", best_time(jobs["`evaluate`"])
    for name, job in jobs.items():
        ours = best_time(job)
        said = f"{name}, {rows:,} × {features}: {ours / theirs:.1f} times as long"
        report(said, ours, other, theirs, goal=1 / 3)
    some = data[:10_000]
    seconds = best_time(lambda: binrules.recourse(spec, some, ways, cutoff=median).to_frame())
    report(f"`recourse` as a frame of every route, {len(some):,} rows", seconds, other, theirs)
    with tempfile.TemporaryDirectory() as folder:
        seconds = best_time(lambda: binrules.report(spec, Path(folder, "card.html"), data=data))
    said = f"`report` with data, {rows:,} × {features}: {seconds / theirs:.1f} times as long"
    report(said, seconds, other, theirs, goal=1 / 3)


def main() -> None:
    warnings.simplefilter("ignore", binrules.BinrulesWarning)
    functions(1_000_000, 20)
    functions(30_000, 300)
    validation(1_000_000, 20)


if __name__ == "__main__":
    main()
