"""What `pairs` gains on generated data that is small, has few bads or has many categories."""

import warnings

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

import binrules

SAMPLES = [(1_000, 0.3), (3_000, 0.15), (10_000, 0.015), (10_000, 0.05)]
HOLDOUT_ROWS = 30_000
RUNS = 6
MOST_LOST = 0.003


def applications(rows: int, event_rate: float, interaction: float, seed: int) -> pd.DataFrame:
    """Ten correlated numbers and three columns of up to 50 categories, with four interactions."""
    random = np.random.default_rng([rows, seed])
    numbers = random.normal(size=(10, rows)) + 0.6 * random.normal(size=rows)
    risk = 0.3 * random.normal(size=10) @ numbers
    frame, sides = pd.DataFrame(numbers.T.round(2)).add_prefix("x"), []
    for levels in (4, 35, 50) if seed % 2 else (20, 12, 24):
        codes = random.choice(levels, rows, p=random.dirichlet([2] * levels))
        frame[f"c{levels}"] = np.char.add("k", codes.astype(str))
        risk += 0.35 * random.normal(size=levels)[codes]
        sides.append(random.normal(size=levels)[codes])
    products = numbers[0] * numbers[1] + sides[0] * numbers[4] + sides[1] * sides[2]
    risk += interaction * (products / 2 + (numbers[2] > 0.5) * (numbers[3] < 0))
    risk += brentq(lambda shift: expit(risk + shift).mean() - event_rate, -20, 20)
    return frame.assign(bad=(random.random(rows) < expit(risk)).astype(np.int64))


def gain(frame: pd.DataFrame, points: str) -> float:
    training, holdout = frame[:-HOLDOUT_ROWS], frame[-HOLDOUT_ROWS:]
    paired = binrules.fit(training, "bad", points=points, pairs="auto")
    if not any(each.is_pair for each in paired.features):
        return 0.0
    plain = binrules.fit(training, "bad", points=points)
    return binrules.evaluate(paired, holdout).gini - binrules.evaluate(plain, holdout).gini


def main() -> None:
    warnings.simplefilter("ignore", binrules.BinrulesWarning)
    print(
        "| Rows | Bads | Interactions | Mean gain in Gini | Worst run | Goal |"
        + "\n|---"
        + "|---" * 5
        + "|"
    )
    for rows, rate in SAMPLES:
        for interaction in (0, 0.7):
            frames = (applications(rows + HOLDOUT_ROWS, rate, interaction, e) for e in range(RUNS))
            gains = [gain(each, ("woe", "joint")[at < RUNS / 2]) for at, each in enumerate(frames)]
            verdict = f"-{MOST_LOST}, {'met' if min(gains) >= -MOST_LOST else 'MISSED'}"
            cells = [f"{rows:,}", f"{rows * rate:.0f}", "yes" if interaction else "no"]
            cells += [f"{np.mean(gains):+.4f}", f"{min(gains):+.4f}", verdict]
            print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
