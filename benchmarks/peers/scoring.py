"""The peers' side of the scoring benchmark."""

from functools import partial

import numpy as np

from benchmarks.common import best_time, numeric_table
from benchmarks.text_table import text_tables


def fastbinning_woe(rows: int) -> float:
    from fastbinning import NumericalBinning

    frame = numeric_table(rows)
    bad = frame.pop("bad").to_numpy(np.int32)
    columns = [np.ascontiguousarray(frame[name]) for name in frame]
    binnings = [NumericalBinning(6, 0.05, 0.2) for _ in columns]
    for binning, column in zip(binnings, columns, strict=True):
        binning.fit(column, bad)

    def transform() -> list[np.ndarray]:
        return [each.transform(column) for each, column in zip(binnings, columns, strict=True)]

    # It gives up on many columns and returns one bin, which only makes its work lighter.
    assert sum(len(np.unique(woe)) > 2 for woe in transform()) >= 5
    return best_time(transform)


def optbinning_numbers(rows: int, fitted_rows: int) -> dict[str, float]:
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    frame = numeric_table(rows)
    bad = frame.pop("bad")
    card = Scorecard(
        BinningProcess(list(frame), max_n_bins=6, min_bin_size=0.05),
        LogisticRegression(),
        scaling_method="pdo_odds",
        scaling_method_params={"pdo": 20, "odds": 50, "scorecard_points": 600},
    ).fit(frame[:fitted_rows], bad[:fitted_rows])
    scores = card.score(frame)
    assert scores[bad == 0].mean() > scores[bad == 1].mean() + 10
    row = frame[:1].copy()
    return {
        "woe": best_time(lambda: card.binning_process_.transform(frame)),
        "score": best_time(lambda: card.score(frame)),
        "row": best_time(lambda: card.score(row), repeats=100),
    }


def optbinning_text(rows: int, fitted_rows: int, levels: int) -> dict[str, float]:
    from optbinning import BinningProcess

    seconds = {}
    for held, table in text_tables(rows, levels):
        bad, frame = table["bad"], table.drop(columns="bad")
        names = list(frame)
        bins = BinningProcess(names, categorical_variables=names, max_n_bins=6, min_bin_size=0.05)
        bins.fit(frame[:fitted_rows], bad[:fitted_rows])
        assert (bins.transform(frame[:1000]).std() > 0).all()
        seconds[held] = best_time(partial(bins.transform, frame))
    return seconds
