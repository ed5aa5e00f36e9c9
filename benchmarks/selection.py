"""The speed of `max_features` and `stepwise` beside a plain fit, and of `pairs` beside LightGBM."""

import warnings
from functools import partial

import binrules
from benchmarks.common import best_time, in_peer, numeric_table, report, with_interactions

ROWS = 1_000_000


def main() -> None:
    warnings.simplefilter("ignore", binrules.BinrulesWarning)
    fit = partial(binrules.fit, numeric_table(ROWS), "bad")
    for points in ("woe", "joint"):
        plain = best_time(partial(fit, points=points))
        for option, value in (("max_features", 10), ("stepwise", "forward")):
            ours = best_time(partial(fit, points=points, **{option: value}))
            job = f"{option}={value}, points={points}, 1,000,000 × 20"
            report(job, ours, "a plain fit", plain, 0.5)

    fit = partial(binrules.fit, with_interactions(numeric_table(ROWS)), "bad", pairs="auto")
    assert any(each.is_pair for each in fit().features)
    theirs = in_peer("lightgbm", "boosting.fit_seconds", ROWS)
    report("pairs=auto, 1,000,000 × 20", best_time(fit), "LightGBM", theirs, 1)

    fit = partial(binrules.fit, with_interactions(numeric_table(200_000, 500)), "bad")
    for name, job in (
        ("max_features=10", partial(fit, max_features=10)),
        ("pairs=auto", partial(fit, pairs="auto")),
    ):
        report(f"{name}, 200,000 × 500", best_time(job, repeats=1), "a minute", 60, 1)


if __name__ == "__main__":
    main()
