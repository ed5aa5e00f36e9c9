"""Out-of-time Gini with and without `stable_by`, on synthetic drift and without any.

Run `python -m benchmarks.stability [RUNS]`. A card is fitted on two years, and tested on the next.
"""

import sys
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

import binrules
from binrules.measures.stats import Floats

# The slope of the two drifting columns, by time: 0 to 1 in training, and 1 to 1.5 after it.
Drift = Callable[[Floats], Floats]
DRIFTS: dict[str, Drift] = {
    "none": lambda time: np.full(len(time), 0.5),
    "fades": lambda time: 0.9 * np.maximum(1 - time, 0),
    "stops": lambda time: np.where(time < 0.65, 0.7, 0),
    "flips": lambda time: np.where(time < 0.7, 0.7, -0.5),
    "grows": lambda time: 0.6 * np.minimum(time, 1),
}
_STEADY_SLOPES = np.array([0.7, 0.5, 0.4, 0.3, 0.2, 0, 0, 0])
_TEST_ROWS = 20_000


def applications(rows: int, drift: Drift, seed: int, *, later: bool = False) -> pd.DataFrame:
    """Draw columns x0 to x7, which hold, d0 and d1, which drift, `opened` and `bad`."""
    random = np.random.default_rng([seed, later])
    time = random.uniform(*((1, 1.5) if later else (0, 1)), rows)
    steady, drifting = random.normal(size=(rows, 8)), random.normal(size=(rows, 2))
    season = 0.3 * np.sin(4 * np.pi * time)
    risk = -2.4 + season + steady @ _STEADY_SLOPES + drift(time) * drifting.sum(axis=1)
    steady[random.random(rows) < 0.1, 1] = np.nan
    columns = {f"x{at}": each.round(2) for at, each in enumerate(steady.T)}
    columns |= {f"d{at}": each.round(2) for at, each in enumerate(drifting.T)}
    opened = np.datetime64("2023-01-01") + (time * 731).astype("timedelta64[D]")
    bad = random.random(rows) < 1 / (1 + np.exp(-risk))
    return pd.DataFrame(columns).assign(opened=opened, bad=bad.astype(int))


def out_of_time_ginis(rows: int, drift: Drift, seed: int) -> list[float]:
    """Return the later year's Gini of a plain card, and of a stable one."""
    training = applications(rows, drift, seed)
    test = applications(_TEST_ROWS, drift, seed, later=True)
    cards = (binrules.fit(training, "bad", test=test, stable_by=by) for by in (None, "opened"))
    return [card.evidence.performance[-1].gini for card in cards if card.evidence]


def main(runs: int = 10) -> None:
    warnings.simplefilter("ignore", binrules.BinrulesWarning)
    print("| Drift | Rows | Plain | `stable_by` | Gain | Worst run |\n|---|--:|--:|--:|--:|--:|")
    for name, drift in DRIFTS.items():
        for rows in (3_000, 30_000):
            plain, stable = np.array([out_of_time_ginis(rows, drift, e) for e in range(runs)]).T
            gains = stable - plain
            figures = f"{plain.mean():.3f} | {stable.mean():.3f} | {gains.mean():+z.3f}"
            print(f"| {name} | {rows:,} | {figures} | {gains.min():+z.3f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
