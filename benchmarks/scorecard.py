"""The whole `fit`: its speed beside `fit_bins` and optbinning, and its memory on a wide table."""

import tracemalloc
import warnings
from functools import partial

import numpy as np

import binrules
from benchmarks.common import best_time, in_peer, numeric_table, report


def beside_optbinning(rows: int, goal: float | None) -> None:
    frame = numeric_table(rows)
    theirs = in_peer("optbinning", "scorecard.fit_seconds", rows)
    for points in ("woe", "joint"):
        fit = partial(binrules.fit, frame, target="bad", points=points)
        assert binrules.evaluate(fit(), frame).auc > 0.75
        job = f"Fit a card, {rows:,} × 20, points={points}"
        report(job, best_time(fit), "optbinning", theirs, goal if points == "woe" else None)


def beside_fit_bins() -> None:
    frame = numeric_table(1_000_000)
    spread = np.random.default_rng(0).uniform(0.5, 2, len(frame))
    weighted = partial(binrules.fit_bins, target="bad", weight="w")
    jobs = {
        "Fit a card, 1,000,000 × 20": (partial(binrules.fit, frame, "bad"), 2.5),
        "Fit bins with weights": (partial(weighted, frame.assign(w=spread)), 2),
        "With a weight for each class": (
            partial(weighted, frame.assign(w=20 - 19 * frame["bad"])),
            1.2,
        ),
    }
    # A shared machine's pace drifts, so they take turns.
    timed = [partial(binrules.fit_bins, frame, "bad"), *(job for job, _ in jobs.values())]
    plain, *times = np.min(
        [[best_time(job, repeats=3) for job in timed] for _ in range(10)], axis=0
    )
    for (name, (_, most)), seconds in zip(jobs.items(), times, strict=True):
        report(name, seconds, "plain `fit_bins`", plain, 1 / most)


def wide() -> None:
    frame = numeric_table(200_000, 500)
    for stepwise in ("auto", "both"):
        fit = partial(binrules.fit, frame, target="bad", stepwise=stepwise)
        job = f"Fit a card, 200,000 × 500, stepwise={stepwise}"
        report(job, best_time(fit, repeats=1), "a minute", 60, 1)
    tracemalloc.start()  # numpy reports its arrays to it.
    spec = fit()
    ratio = 1 + tracemalloc.get_traced_memory()[1] / frame.memory_usage().sum()
    tracemalloc.stop()
    assert binrules.evaluate(spec, frame).auc > 0.75
    verdict = "met" if ratio <= 3 else "MISSED"
    print(f"| Its peak memory, table included | {ratio:.2f}× the table | | | | 3×, {verdict} |")


def main() -> None:
    warnings.simplefilter("ignore", binrules.BinrulesWarning)
    beside_fit_bins()
    beside_optbinning(10_000, None)
    beside_optbinning(1_000_000, 10)
    wide()


if __name__ == "__main__":
    main()
