"""Loss targets beside optbinning's continuous scorecard: holdout R², and the time of a fit."""

import warnings
from statistics import fmean
from typing import Any

from sklearn.metrics import r2_score

import binrules
from benchmarks.common import best_time, in_peer, report
from benchmarks.loss_data import FRESH_KINDS, KINDS, loss_table, training_and_holdout

SEEDS = 2


def holdout_r2(kind: str, rows: int, seed: int, **options: Any) -> float:
    training, holdout = training_and_holdout(kind, rows, seed)
    spec = binrules.fit(training, "loss", target_kind="fraction", **options)
    estimates = binrules.score(spec, holdout, emit="probability")
    return float(r2_score(holdout["loss"], estimates))


def compare(kind: str, title: str, trend: str | None = None, their_trend: str = "auto") -> None:
    for rows in (2_000, 50_000):
        ours = fmean(holdout_r2(kind, rows, seed, trend=trend) for seed in range(SEEDS))
        theirs = in_peer("optbinning", "losses.holdout_r2", kind, rows, SEEDS, their_trend)
        verdict = "met" if ours >= theirs else "MISSED"
        print(f"| {title} | {rows:,} | {ours:.4f} | {theirs:.4f} | {verdict} |", flush=True)


def accuracy() -> None:
    print("| Loss | Training rows | Holdout R² | optbinning's | Goal |\n|---|---|---|---|---|")
    for kind in (*KINDS, *FRESH_KINDS):
        compare(kind, kind)
    # optbinning lets a trend turn by default, and a loss card doesn't.
    compare("turning", "turning, both may turn", trend="auto")
    compare("turning", "turning, both monotonic", their_trend="auto_asc_desc")


def speed(rows: int = 1_000_000) -> None:
    frame = loss_table(KINDS[0], rows)
    ours = best_time(lambda: binrules.fit(frame, "loss", target_kind="fraction"))
    theirs = in_peer("optbinning", "losses.fit_seconds", KINDS[0], rows)
    report(f"Fit a loss card, {rows:,} rows", ours, "optbinning", theirs, 20)


def main() -> None:
    warnings.simplefilter("ignore", binrules.BinrulesWarning)
    accuracy()
    print()
    speed()


if __name__ == "__main__":
    main()
