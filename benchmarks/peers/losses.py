"""optbinning's side of the benchmark of loss targets: its scorecard for a continuous target."""

import pandas as pd
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from benchmarks.common import best_time
from benchmarks.loss_data import loss_table, training_and_holdout


def fitted(frame: pd.DataFrame, trend: str = "auto") -> Scorecard:
    columns = frame.drop(columns="loss")
    trends = {name: {"monotonic_trend": trend} for name in columns.select_dtypes("number")}
    card = Scorecard(BinningProcess(list(columns), binning_fit_params=trends), LinearRegression())
    return card.fit(columns, frame["loss"], metric_missing="empirical")


def holdout_r2(kind: str, rows: int, seeds: int, trend: str = "auto") -> float:
    """The mean over the seeds. Estimates are clipped to 0 to 1, which can only help."""
    total = 0.0
    for seed in range(seeds):
        training, holdout = training_and_holdout(kind, rows, seed)
        total += r2_score(holdout["loss"], fitted(training, trend).predict(holdout).clip(0, 1))
    return total / seeds


def fit_seconds(kind: str, rows: int) -> float:
    frame, cards = loss_table(kind, rows), []
    seconds = best_time(lambda: cards.append(fitted(frame)))
    assert r2_score(frame["loss"], cards[0].predict(frame)) > 0.2
    return seconds
