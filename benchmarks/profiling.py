"""`profile` beside `fit_bins` on the same rows: with no target, with one, and with dates too."""

from functools import partial

import numpy as np

import binrules
from benchmarks.common import best_time, numeric_table, report

ROWS = 1_000_000


def main() -> None:
    frame = numeric_table(ROWS)
    days = np.random.default_rng(0).integers(0, 730, ROWS)
    dated = frame.assign(opened=(np.datetime64("2023-01-01") + days).astype("datetime64[s]"))
    theirs = best_time(partial(binrules.fit_bins, frame, "bad"))
    jobs = {
        "no target": partial(binrules.profile, frame),
        "a target": partial(binrules.profile, frame, "bad"),
        "a target and 24 months": partial(binrules.profile, dated, "bad", date_column="opened"),
    }
    for name, job in jobs.items():
        report(f"Profile {ROWS:,} × 20, with {name}", best_time(job), "fit_bins", theirs, 1 / 3)
    # Here a column's facts and its bins are of different rows, so it is sorted twice.
    immature = dated.assign(bad=dated["bad"].where(days < 600))
    theirs = best_time(partial(binrules.fit_bins, immature.drop(columns="opened"), "bad"))
    ours = best_time(partial(binrules.profile, immature, "bad", date_column="opened"))
    report(
        f"Profile {ROWS:,} × 20, with the last months unlabelled", ours, "fit_bins", theirs, 1 / 3
    )


if __name__ == "__main__":
    main()
